"""The subcommands of `tf-opencl`, one module each, and what they share.

A module's docstring is its help. It defines `add_arguments(parser)` and `run(arguments) -> Report`.
It imports TensorFlow only inside `run`, after `load_plugin()`, so that the others start quickly and
work without it. A ValueError, RuntimeError or OSError from `run` becomes a one-line message.
"""

import argparse
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tf_opencl import _native, diagnosis, loader


@dataclass(frozen=True)
class Report:
    data: Any  # Printed with --json.
    text: str = ""  # Printed without.
    ok: bool = True


def load_plugin() -> None:
    if "tensorflow" not in sys.modules:
        # TensorFlow's start-up notes would bury the answer, and oneDNN's ignores the log level.
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
        os.environ["KERAS_BACKEND"] = "tensorflow"
    loader.load()


def typed_path(text: str) -> Path:
    """The type of an argument. A shell leaves the `~` of `--output=~/file` alone."""
    return Path(os.path.expanduser(text))


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", type=int, default=0, metavar="N", help="use /OPENCL:N (default: 0)"
    )


def chosen_device(index: int) -> _native.DeviceInfo:
    devices = diagnosis.require_devices()
    if not 0 <= index < len(devices):
        raise ValueError(f"there is no /OPENCL:{index}; `tf-opencl devices` lists {len(devices)}")
    return devices[index]


def table(rows: Iterable[Sequence[object]]) -> str:
    """Aligns rows in columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
