"""An OpenCL device for TensorFlow. Importing this package adds `/OPENCL:0`, `/OPENCL:1`, ..."""

import importlib
from typing import TYPE_CHECKING, Any

from tf_opencl import loader
from tf_opencl.errors import FallbackError as FallbackError
from tf_opencl.gpu_mode import as_gpu as as_gpu
from tf_opencl.profiling import profile as profile

if TYPE_CHECKING:
    from tf_opencl import distribute as distribute
    from tf_opencl.fallback_log import fallbacks as fallbacks
    from tf_opencl.user_kernel import kernel as kernel

__version__ = "0.1.0"

# Public names whose modules need TensorFlow, which the package itself can do without.
_NEED_TENSORFLOW: dict[str, str] = {
    "fallbacks": "tf_opencl.fallback_log",
    "kernel": "tf_opencl.user_kernel",
}


def __getattr__(name: str) -> Any:
    if name == "distribute":
        return importlib.import_module("tf_opencl.distribute")
    if name not in _NEED_TENSORFLOW:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_NEED_TENSORFLOW[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_NEED_TENSORFLOW, "distribute"})


loader.load_on_import()
