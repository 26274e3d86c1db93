"""Calls of `tf.config` and `tf.test` that overlook plug-in devices.

`set_visible_devices([], "OPENCL")` hides nothing, `get_device_details` fails before the first op,
`get_memory_info` gives zeros, `reset_memory_stats` fails, and `sync_devices` returns at once, or
in a job of several workers fails on the others' devices.
"""

from typing import Any

import tensorflow as tf

from tf_opencl import _native, placement
from tf_opencl.compatibility import private, replace
from tf_opencl.placement import DEVICE_TYPE

Context = private(
    "tensorflow.python.eager.context:Context",
    "_collective_ops_server_def",
    "config",
    "get_device_details",
    "get_memory_info",
    "host_address_space",
    "reset_memory_stats",
)
sync_ops = private("tensorflow.python.framework.test_util:gen_sync_ops", "SyncDevice")
async_wait = private("tensorflow.python.eager.context:async_wait")


def install() -> None:
    _count_hidden_devices()
    _describe_devices()
    _report_memory()
    _wait_for_devices()


def _count_hidden_devices() -> None:
    stock = Context.config.fget

    def config(self: Any) -> Any:
        proto = stock(self)
        # A type that has no count gets all its devices.
        proto.device_count.setdefault(DEVICE_TYPE, 0)
        return proto

    Context.config = property(config)


def _describe_devices() -> None:
    stock = Context.get_device_details

    @replace(Context, "get_device_details")
    def get_device_details(self: Any, device: Any) -> Any:
        if device not in tf.config.list_physical_devices(DEVICE_TYPE):
            return stock(self, device)
        info = _native.devices()[placement.physical_index(device)]
        return {
            "device_name": info.name,
            "vendor": info.vendor,
            "platform": info.platform,
            "driver_version": info.driver_version,
            "compute_units": info.compute_units,
            "memory": info.global_memory,
        }


def _report_memory() -> None:
    stock_info, stock_reset = Context.get_memory_info, Context.reset_memory_stats

    def native_index(context: Any, name: str) -> int | None:
        _, is_ours, number = name.rpartition(f"{DEVICE_TYPE}:")
        if not is_ours:
            return None
        stock_info(context, name)  # Raises TensorFlow's error for a device that doesn't exist.
        return placement.native_index(int(number))

    @replace(Context, "get_memory_info")
    def get_memory_info(self: Any, dev: str) -> Any:
        if (index := native_index(self, dev)) is None:
            return stock_info(self, dev)
        stats = _native.memory_stats(index)
        return {"current": stats["bytes_in_use"], "peak": stats["peak_bytes_in_use"]}

    @replace(Context, "reset_memory_stats")
    def reset_memory_stats(self: Any, dev: str) -> Any:
        if (index := native_index(self, dev)) is None:
            return stock_reset(self, dev)
        return _native.reset_peak_memory(index)


def _wait_for_devices() -> None:
    stock = sync_ops.SyncDevice

    @replace(sync_ops, "SyncDevice")
    def sync_device(**options: Any) -> Any:
        if tf.executing_eagerly() and _in_scope_of_a_peer():
            return None
        if not (tf.executing_eagerly() and placement.in_opencl_scope()):
            return stock(**options)
        async_wait()
        return _native.synchronize(placement.current_native_index())


def _in_scope_of_a_peer() -> bool:
    """Workers that share collectives list each other's devices, but can't run ops on them."""
    context = placement.context()
    if context._collective_ops_server_def is None or context.device_spec.job is None:
        return False
    return not context.device_name.startswith(f"{context.host_address_space()}/")
