"""`tf_opencl.as_gpu()`: the OpenCL devices answer to "GPU", here and in child processes."""

import functools
import os
from pathlib import Path

from tf_opencl import loader, shims

_STARTUP = str(Path(__file__).with_name("startup"))


def as_gpu() -> None:
    """Lets a program written for CUDA run unedited. Call it before that program's first line.

    Raises:
        RuntimeError: There is no OpenCL device, or TensorFlow has a CUDA card of its own.
    """
    loader.load()
    _enter()


def pass_on() -> None:
    """Has every Python that this process starts call `as_gpu` once it has imported TensorFlow."""
    folders = [folder for folder in [os.environ.get("PYTHONPATH")] if folder]
    if not (folders and folders[0].split(os.pathsep)[0] == _STARTUP):
        os.environ["PYTHONPATH"] = os.pathsep.join([_STARTUP, *folders])


@functools.cache
def _enter() -> None:
    import tensorflow as tf

    if cards := tf.config.list_physical_devices("GPU"):
        raise RuntimeError(
            f'TensorFlow has a GPU of its own ({cards[0].name}), so "GPU" can\'t also mean an '
            "OpenCL device. To use that card, run the program without tf-opencl. To use OpenCL, "
            'replace the package `tensorflow` with `tensorflow-cpu`, or name "/OPENCL:0" after a '
            "plain `import tf_opencl`."
        )
    shims.check("as_gpu")
    shims.install("as_gpu")
    pass_on()
