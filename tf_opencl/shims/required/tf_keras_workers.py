"""Lets a `Sequence` with forked workers run ops. See `shims/data_workers.py`."""

from tf_opencl.compatibility import private
from tf_opencl.shims import data_workers

data_utils = private("tf_keras.src.utils.data_utils", "get_pool_class", "get_index")


def install() -> None:
    data_workers.install(data_utils)
