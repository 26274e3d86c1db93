"""Falls back on Intel's CPU runtime, which the `[cpu]` extra installs where no loader looks."""

import ctypes
import os
import site
import sys
from pathlib import Path

_ALL_DEVICE_TYPES = 0xFFFFFFFF


def use_if_needed() -> None:
    """Must come before the native library reads its settings, which it does once."""
    libraries = (Path(prefix, "lib/libintelocl.so") for prefix in (sys.prefix, site.getuserbase()))
    library = next(filter(Path.exists, libraries), None)
    if library and not os.environ.get("TF_OPENCL_LIBRARY") and not system_has_a_device():
        os.environ["TF_OPENCL_LIBRARY"] = str(library)


def system_has_a_device() -> bool:
    """The scripts ask this before the build, so this file imports nothing of the package."""
    try:
        loader = ctypes.CDLL("libOpenCL.so.1")
    except OSError:
        return False
    platforms, count = (ctypes.c_void_p * 64)(), ctypes.c_uint()
    loader.clGetPlatformIDs(len(platforms), platforms, ctypes.byref(count))
    if drivers := os.environ.get("OCL_ICD_FILENAMES"):
        os.putenv("OCL_ICD_FILENAMES", drivers)  # Some loaders cut it short for child processes.
    types = ctypes.c_uint64(_ALL_DEVICE_TYPES)
    return any(
        loader.clGetDeviceIDs(ctypes.c_void_p(platform), types, 0, None, ctypes.byref(count)) == 0
        for platform in platforms[: count.value]
    )
