"""What the commands `bench`, `tune` and `kernels` have in common."""

import argparse
import math
from typing import Any

from tf_opencl.benchmarks import suites
from tf_opencl.benchmarks.measure import PRECISIONS, Precision


def add_arguments(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "suites",
        nargs="*",
        default=[default],
        metavar="SUITE",
        help=f"{', '.join(suites.SUITES)}; or a product MxNxK[:NT] (default: {default})",
    )
    parser.add_argument(
        "--precision",
        action="append",
        choices=PRECISIONS,
        help="may be repeated (default: all on a GPU, else float32)",
    )


def chosen_work(
    arguments: argparse.Namespace, is_gpu: bool
) -> list[tuple[str, Precision, suites.Suite]]:
    precisions = arguments.precision or (list(PRECISIONS) if is_gpu else ["float32"])
    return [
        (name, PRECISIONS[precision], suites.named(name))
        for name in arguments.suites
        for precision in precisions
    ]


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return float(text)


def progress(total: int, unit: str) -> Any:
    """A bar on a terminal, and nothing elsewhere."""
    from tqdm import tqdm  # Here, so that the other commands don't wait for it.

    return tqdm(total=total, unit=unit, disable=None, leave=False)
