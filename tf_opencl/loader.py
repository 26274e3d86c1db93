"""Loads the plug-in into TensorFlow, or says why that can't be done."""

import ctypes
import functools
import sys
import warnings
from pathlib import Path
from typing import Any

from tf_opencl import _native, compatibility, cpu_runtime, diagnosis, shims, tuning_tables
from tf_opencl.errors import UnavailableError
from tf_opencl.shims import absent_device

PLUGIN = Path(__file__).with_name("libtf_opencl.so")


@functools.cache
def load() -> None:
    """Adds the OpenCL devices to TensorFlow.

    Raises:
        ValueError: A TF_OPENCL_* setting is mistyped.
        UnavailableError: There is no device, or no supported TensorFlow. TensorFlow is unchanged.
        RuntimeError: TensorFlow has already fixed its list of devices.
    """
    _native.check_settings()
    tf = compatibility.import_tensorflow()
    diagnosis.require_devices()
    if tf.config.list_physical_devices("OPENCL"):
        return  # Another copy of this module has loaded it, and a second load aborts.
    context = compatibility.private("tensorflow.python.eager.context:context")()
    compatibility.private(
        "tensorflow.python.eager.context:Context", "_context_handle", "_memory_growth_map"
    )
    if context._context_handle is not None:
        # Not an ImportError, which scripts that treat this package as optional would swallow.
        raise RuntimeError(
            "tf_opencl was imported after TensorFlow had started its devices, so all work would "
            "stay on the CPU. Move `import tf_opencl` above the first op, tensor or model; in a "
            "notebook, restart the kernel first."
        )
    _require_a_matching_plugin(tf)
    shims.check("required")
    _load_plugin(tf, context)
    tuning_tables.install()
    shims.install("required")
    shims.install("speed")


def load_on_import() -> None:
    """Loads the plug-in. Where that can't be done, warns and leaves TensorFlow on the CPU."""
    cpu_runtime.use_if_needed()
    if _is_command_line():
        return
    try:
        load()
    except UnavailableError as error:
        warnings.warn(f"tf_opencl adds no device. {error}", RuntimeWarning, stacklevel=3)
        absent_device.install(str(error))


def _is_command_line() -> bool:
    """Each command loads only what it needs, and reports a failure in its own way."""
    program = sys.argv[0] if sys.argv else ""
    if program == "-m":
        return sys.orig_argv[-len(sys.argv)] in ("tf_opencl", "-mtf_opencl")
    return Path(program).name == "tf-opencl"


def _require_a_matching_plugin(tf: Any) -> None:
    try:
        # A missing symbol is an exception here, but the end of the process in TensorFlow's loader.
        ask = ctypes.CDLL(str(PLUGIN)).TF_OpenclMismatch
    except OSError as error:
        mismatch = f"The plug-in doesn't load into this build of TensorFlow ({error})"
    else:
        ask.restype = ctypes.c_char_p
        mismatch = ask(tf.__version__.encode()).decode()
    if mismatch:
        raise UnavailableError(
            f"{mismatch}. Rebuild it from its source folder, with "
            "`pip install --force-reinstall --no-deps .`"
        )


def _load_plugin(tf: Any, context: Any) -> None:
    load_library = compatibility.private(
        "tensorflow.python.framework.load_library:load_pluggable_device_library"
    )
    # Loading makes TensorFlow forget what the user has set for the other devices.
    visible, growth = tf.config.get_visible_devices(), dict(context._memory_growth_map)
    load_library(str(PLUGIN))
    tf.config.set_visible_devices(visible + tf.config.list_physical_devices("OPENCL"))
    context._memory_growth_map.update(growth)
