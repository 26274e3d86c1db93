""" "/GPU:1" would mean the default device, or under strict placement none. Here it is /OPENCL:1."""

import re
from typing import Any

from tf_opencl.compatibility import private, replace
from tf_opencl.placement import DEVICE_TYPE

specs = private("tensorflow.python.framework.device_spec", "_as_device_str_or_none")
ops = private("tensorflow.python.framework.ops", "_device_string")
Tensor = private("tensorflow.python.framework.ops:_EagerTensorBase", "_copy_nograd")
_CACHES = (
    private("tensorflow.python.eager.context:_device_parsing_cache"),
    private("tensorflow.python.framework.device:_cached_mergers"),
)
_GPU = re.compile(r"(^|/)(?:device:)?gpu(?=:|/|$)", re.IGNORECASE)


def translate(name: Any) -> Any:
    return _GPU.sub(rf"\1device:{DEVICE_TYPE}", name) if isinstance(name, str) else name


def install() -> None:
    stock_type, stock_string = specs._as_device_str_or_none, ops._device_string
    stock_copy = Tensor._copy_nograd

    @replace(specs, "_as_device_str_or_none")
    def device_type(name: Any) -> Any:
        """Every name that is parsed passes here."""
        return DEVICE_TYPE if (found := stock_type(name)) == "GPU" else found

    @replace(ops, "_device_string")
    def device_string(device: Any) -> Any:
        """What a device function returns is not parsed."""
        return translate(stock_string(device))

    @replace(Tensor, "_copy_nograd")
    def copy(self: Any, ctx: Any = None, device_name: Any = None) -> Any:
        """Nor is the name that `Tensor.gpu` makes."""
        return stock_copy(self, ctx, device_name and re.sub("^GPU", DEVICE_TYPE, device_name))

    for cache in _CACHES:
        cache.clear()
