"""`set_logical_device_configuration` refuses a plug-in's device. Here it caps the memory pool."""

import warnings
from typing import Any

import tensorflow as tf

from tf_opencl import _native, placement
from tf_opencl.compatibility import private, replace
from tf_opencl.shims.as_gpu.device_lists import as_opencl

Context = private(
    "tensorflow.python.eager.context:Context",
    *("get_logical_device_configuration", "set_logical_device_configuration", "_context_handle"),
)

_configurations: dict[Any, list[Any]] = {}


def install() -> None:
    stock_get = Context.get_logical_device_configuration
    stock_set = Context.set_logical_device_configuration

    @replace(Context, "get_logical_device_configuration")
    def get_configuration(self: Any, dev: Any) -> Any:
        return _configurations.get(as_opencl(dev)) or stock_get(self, as_opencl(dev))

    @replace(Context, "set_logical_device_configuration")
    def set_configuration(self: Any, dev: Any, virtual_devices: Any) -> None:
        device = as_opencl(dev)
        if device not in tf.config.list_physical_devices(placement.DEVICE_TYPE):
            return stock_set(self, dev, virtual_devices)
        limits = [part.memory_limit for part in virtual_devices]
        if not limits or any(limit is None or limit <= 0 for limit in limits):
            raise ValueError("A GPU's logical device needs a memory_limit above 0, in MiB.")
        if _configurations.get(device) == list(virtual_devices):
            return None
        if self._context_handle is not None:
            raise RuntimeError("Virtual devices cannot be modified after being initialized")
        if len(limits) > 1:
            warnings.warn(
                f"An OpenCL device can't be split, so {dev.name} stays one logical device, with "
                f"the {sum(limits)} MiB of all {len(limits)}.",
                stacklevel=3,
            )
        _native.limit_memory(placement.physical_index(device), int(sum(limits) * 2**20))
        _configurations[device] = list(virtual_devices)
