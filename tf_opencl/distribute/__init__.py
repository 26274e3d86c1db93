"""Data-parallel training on several OpenCL devices and machines, with `tf.distribute`."""

from tf_opencl.distribute import keras_bridge
from tf_opencl.distribute.strategies import MirroredStrategy, MultiWorkerMirroredStrategy

__all__ = ["MirroredStrategy", "MultiWorkerMirroredStrategy"]

keras_bridge.install()
