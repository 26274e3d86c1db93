"""Lets a `PyDataset` with forked workers run ops. See `shims/data_workers.py`."""

from tf_opencl.compatibility import private
from tf_opencl.shims import data_workers

adapter = private(
    "keras.src.trainers.data_adapters.py_dataset_adapter", "get_pool_class", "get_index"
)


def install() -> None:
    data_workers.install(adapter)
