"""A worker that Keras forks to read a `PyDataset` can't use the device, so its first op fails.

Moving its ops to the CPU there isn't safe: they would wait for threads and locks that only the
parent has. So the parent reads such batches itself, one at a time and on the CPU.
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_opencl.compatibility import replace

# How the runtime and `required/forks.py` refuse. A worker's error may arrive inside another.
_REFUSAL = "in a forked process"


class _Reader:
    """Stands between Keras and one pool of workers."""

    def __init__(self, pool: Any, read: Callable[..., Any]) -> None:
        self._submit, self._read = pool.apply_async, read
        self._workers_refuse = False

    def apply_async(self, function: Any, arguments: Any) -> Any:
        if function is not self._read:  # Only a batch with an index can be asked for twice.
            return self._submit(function, arguments)
        result = None if self._workers_refuse else self._submit(function, arguments)
        return _Batch(functools.partial(self._get, result, arguments))

    def _get(self, result: Any, arguments: Any) -> Any:
        try:
            if result is not None:
                return result.get()
        except Exception as error:
            if _REFUSAL not in str(error):
                raise
            self._workers_refuse = True
            _warn_once()
        with tf.device("/CPU:0"):
            return self._read(*arguments)


class _Batch:
    def __init__(self, get: Callable[[], Any]) -> None:
        self.get = get


def install(module: Any) -> None:
    """`module` holds `get_pool_class`, and the `get_index` that the workers run."""
    stock = module.get_pool_class

    @replace(module, "get_pool_class")
    def get_pool_class(use_multiprocessing: bool) -> Any:
        def make_pool(*arguments: Any, **options: Any) -> Any:
            pool = stock(use_multiprocessing)(*arguments, **options)
            pool.apply_async = _Reader(pool, module.get_index).apply_async
            return pool

        return make_pool if use_multiprocessing else stock(use_multiprocessing)


@functools.cache
def _warn_once() -> None:
    warnings.warn(
        "This dataset runs TensorFlow ops, which its forked workers can't do beside an OpenCL "
        "device, so the main process reads its batches one at a time. To read them in parallel, "
        "pass use_multiprocessing=False.",
        RuntimeWarning,
        stacklevel=1,
    )
