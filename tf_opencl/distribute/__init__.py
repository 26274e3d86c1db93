"""Data-parallel training on several OpenCL devices and machines, with `tf.distribute`."""

from tf_opencl import shims
from tf_opencl.distribute.strategies import MirroredStrategy, MultiWorkerMirroredStrategy

__all__ = ["MirroredStrategy", "MultiWorkerMirroredStrategy"]

shims.install_module(f"{__name__}.keras_bridge")
