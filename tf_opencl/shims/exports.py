"""Freezing and TFLite conversion run the graph optimizers too, and would keep our clusters.

What users export must hold stock ops only.
"""

from typing import Any

from tf_opencl import _native
from tf_opencl.compatibility import private, replace

tf_optimizer = private("tensorflow.python.grappler:tf_optimizer", "OptimizeGraph")


def install() -> None:
    stock = tf_optimizer.OptimizeGraph

    @replace(tf_optimizer, "OptimizeGraph")
    def optimize_graph(*arguments: Any, **options: Any) -> Any:
        _native.suspend_clustering(True)
        try:
            return stock(*arguments, **options)
        finally:
            _native.suspend_clustering(False)
