"""List the OpenCL devices, under their TensorFlow names."""

import argparse
from typing import Any

from tf_opencl import _native, diagnosis
from tf_opencl.commands import Report, table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(arguments: argparse.Namespace) -> Report:
    _native.check_settings()
    devices = describe_all()
    header = ("DEVICE", "NAME", "TYPE", "DRIVER", "MEMORY", "COMPUTE UNITS", "FP16", "FP64")
    left_out = _native.skipped_devices()
    text = "\n".join([table([header, *map(_row, devices)]), *left_out])
    return Report({"devices": devices, "left_out": left_out}, text)


def describe_all() -> list[dict[str, Any]]:
    return [
        {
            "device": f"/OPENCL:{index}",
            "name": info.name,
            "type": "GPU" if info.is_gpu else "CPU" if info.is_cpu else "other",
            "vendor": info.vendor,
            "platform": info.platform,
            "driver": info.driver_version,
            "opencl": info.opencl_version,
            "memory": info.global_memory,
            "max_allocation": info.max_allocation,
            "local_memory": info.local_memory,
            "compute_units": info.compute_units,
            "fp16": info.has_fp16,
            "fp64": info.has_fp64,
            "extensions": info.extensions.split(),
        }
        for index, info in enumerate(diagnosis.require_devices())
    ]


def _row(device: dict[str, Any]) -> list[object]:
    return [
        *(device[key] for key in ("device", "name", "type")),
        f"{device['platform']} {device['driver']}",
        f"{device['memory'] / 2**30:.1f} GiB",
        device["compute_units"],
        *("yes" if device[key] else "no" for key in ("fp16", "fp64")),
    ]
