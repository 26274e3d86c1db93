"""`tf.config` and `tf.test` list no GPU, and take none.

Programs are shown each OpenCL device as a GPU. TensorFlow and Keras themselves are not, or they
would reach for cuDNN, NCCL and XLA.
"""

import inspect
from typing import Any

import tensorflow as tf

from tf_opencl import _native, placement
from tf_opencl.compatibility import private, replace
from tf_opencl.placement import DEVICE_TYPE
from tf_opencl.shims.as_gpu.device_names import translate

_LISTS = ("list_physical_devices", "list_logical_devices", "get_visible_devices")
_TAKING_A_DEVICE = ("get_device_details", "get_memory_growth", "set_memory_growth")
_TAKING_A_NAME = ("get_memory_info", "reset_memory_stats")
Context = private(
    "tensorflow.python.eager.context:Context",
    *(*_LISTS, *_TAKING_A_DEVICE, *_TAKING_A_NAME, "set_visible_devices"),
)
device_lib = private("tensorflow.python.client.device_lib", "list_local_devices")

_TOLD_THE_TRUTH = ("tensorflow", "keras", "tf_keras", "tf_opencl")
# These only pass on their caller's question.
_MESSENGERS = (
    __name__,
    "tensorflow.python.autograph.",
    "tensorflow.python.framework.config",
    "tensorflow.python.framework.test_util",
    "tensorflow.python.util.deprecation",
)


def install() -> None:
    for name in _LISTS:
        _show_gpus(name)
    for name in _TAKING_A_DEVICE:
        _translate_argument(name, as_opencl)
    for name in _TAKING_A_NAME:
        _translate_argument(name, lambda device: str(translate(device)).removeprefix("device:"))
    _choose_gpus()
    _show_local_gpus()


def as_opencl(device: Any) -> Any:
    return _retyped(device, "GPU", DEVICE_TYPE)


def _retyped(device: Any, old: str, new: str) -> Any:
    if getattr(device, "device_type", None) != old:
        return device
    return type(device)(device.name.replace(old, new), new)


def _a_program_asks() -> bool:
    frame, module = inspect.currentframe(), __name__
    while frame and module.startswith(_MESSENGERS):
        frame = frame.f_back
        module = str(frame.f_globals.get("__name__")) if frame else ""
    return module.partition(".")[0] not in _TOLD_THE_TRUTH


def _show_gpus(method: str) -> None:
    stock = getattr(Context, method)

    @replace(Context, method)
    def list_devices(self: Any, device_type: str | None = None) -> Any:
        if device_type not in (None, "GPU") or not _a_program_asks():
            return stock(self, device_type)
        devices = stock(self, device_type and DEVICE_TYPE)
        return [_retyped(device, DEVICE_TYPE, "GPU") for device in devices]


def _translate_argument(method: str, translation: Any) -> None:
    stock = getattr(Context, method)

    @replace(Context, method)
    def call(self: Any, device: Any, *arguments: Any) -> Any:
        return stock(self, translation(device), *arguments)


def _choose_gpus() -> None:
    stock = Context.set_visible_devices

    @replace(Context, "set_visible_devices")
    def set_visible_devices(self: Any, devices: Any, device_type: str | None = None) -> None:
        listed = devices if isinstance(devices, list) else [devices]
        stock(self, [*map(as_opencl, listed)], DEVICE_TYPE if device_type == "GPU" else device_type)


def _show_local_gpus() -> None:
    """`tf.test.gpu_device_name` and `is_gpu_available` rest on this."""
    stock = device_lib.list_local_devices

    @replace(device_lib, "list_local_devices")
    def list_local_devices(session_config: Any = None) -> Any:
        if not _a_program_asks():
            return stock(session_config)
        # Making devices anew would fix their numbering before the program has chosen.
        on_cpu = tf.compat.v1.ConfigProto(device_count={DEVICE_TYPE: 0})
        devices = stock(on_cpu)
        for number, index in enumerate(placement.visible_indices()):
            gpu = type(devices[0])(name=f"/device:GPU:{number}", device_type="GPU")
            gpu.memory_limit = _native.memory_stats(index)["bytes_limit"]
            gpu.physical_device_desc = f"device: {index}, name: {_native.devices()[index].name}"
            devices.append(gpu)
        return devices
