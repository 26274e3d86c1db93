"""Where TensorFlow puts work, in terms of this package's devices."""

import tensorflow as tf

from tf_opencl.compatibility import private

DEVICE_TYPE = "OPENCL"

context = private("tensorflow.python.eager.context:context")
private("tensorflow.python.eager.context:Context", "device_spec")


def means_opencl(device_type: str | None) -> bool:
    """Whether work that asks for `device_type` goes to an OpenCL device. As the default, it also
    gets what asks for none, or for an absent one, like the "/GPU:0" of a program made for CUDA."""
    if device_type in (DEVICE_TYPE, "CPU"):
        return device_type == DEVICE_TYPE
    if device_type and tf.config.get_visible_devices(device_type):
        return False
    return bool(tf.config.get_visible_devices(DEVICE_TYPE))


def in_opencl_scope() -> bool:
    """Whether an eager op goes to an OpenCL device."""
    return means_opencl(context().device_spec.device_type)


def physical_index(device: tf.config.PhysicalDevice) -> int:
    """The position of a physical device in `_native.devices()`."""
    return int(device.name.rpartition(":")[2])


def visible_indices() -> list[int]:
    """The positions of /OPENCL:0, /OPENCL:1, ... in `_native.devices()`; some may be hidden."""
    return sorted(map(physical_index, tf.config.get_visible_devices(DEVICE_TYPE)))


def native_index(logical_index: int) -> int:
    return visible_indices()[logical_index]


def current_native_index() -> int:
    """The position in `_native.devices()` of the scope's OpenCL device, else of the default one."""
    device = context().device_spec
    return native_index((device.device_type == DEVICE_TYPE and device.device_index) or 0)


def has_other_accelerators() -> bool:
    types = {device.device_type for device in tf.config.get_visible_devices()}
    return not types <= {"CPU", DEVICE_TYPE}
