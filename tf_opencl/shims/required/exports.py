"""Freezing and TFLite conversion run the graph optimizers too, and would keep our clusters.

What users export must hold stock ops only. The TFLite converter would also restore variables on the
device, and crash when it reads them.
"""

from typing import Any

from tf_opencl import _native
from tf_opencl.compatibility import private, replace

tf_optimizer = private("tensorflow.python.grappler:tf_optimizer", "OptimizeGraph")
converter = private("tensorflow.lite.python.convert:wrap_converter", "wrapped_convert")


def install() -> None:
    _suspend_during(tf_optimizer, "OptimizeGraph")
    _suspend_during(converter, "wrapped_convert")


def _suspend_during(module: Any, name: str) -> None:
    stock = getattr(module, name)

    @replace(module, name)
    def suspended(*arguments: Any, **options: Any) -> Any:
        _native.suspend_clustering(True)
        try:
            return stock(*arguments, **options)
        finally:
            _native.suspend_clustering(False)
