"""Measure tilings for products and convolutions, and save those that beat the defaults.

Later runs on the same device and driver use the table by themselves. Running this again adds to
it. TensorFlow is not needed.
"""

import argparse
import math
import time
from typing import Any

from tf_opencl import _native, tuning_tables
from tf_opencl.benchmarks import options, tuner
from tf_opencl.benchmarks.opencl import OpenCL
from tf_opencl.commands import Report, add_device_argument, chosen_device, table, typed_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_arguments(parser, default="quick")
    add_device_argument(parser)
    parser.add_argument(
        "--seconds", type=options.positive, default=120, help="the time budget (default: 120)"
    )
    parser.add_argument(
        "--tilings",
        type=options.positive,
        default=24,
        metavar="N",
        help="try at most N for each case (default: 24)",
    )
    parser.add_argument(
        "--output", type=typed_path, metavar="FILE", help="write the table here instead"
    )


def run(arguments: argparse.Namespace) -> Report:
    _native.check_settings()
    device = chosen_device(arguments.device)
    work = options.chosen_work(arguments, device.is_gpu)
    jobs = list(dict.fromkeys((case, precision) for _, precision, suite in work for case in suite))
    path = arguments.output or tuning_tables.users_path(device)
    tilings = tuning_tables.read_to_rewrite(path)
    tuning_tables.write(path, device, tilings)  # Fails now if it is going to.

    runner, end = OpenCL(arguments.device), time.monotonic() + arguments.seconds
    rows: list[dict[str, Any]] = []
    untried = len(jobs)
    with options.progress(len(jobs), "case") as progress:
        for case, precision in jobs:
            if (now := time.monotonic()) > end:
                break
            # The first cases get more than their share, since later ones reuse their programs.
            deadline = now + (end - now) / math.sqrt(untried)
            found = tuner.search(runner, case, precision, math.ceil(arguments.tilings), deadline)
            untried -= 1
            progress.update()
            if not found.tilings and not found.rejected:
                continue
            if found.winner:
                tilings |= dict.fromkeys(found.products, found.winner)
            else:
                tilings = {key: name for key, name in tilings.items() if key not in found.products}
            tuning_tables.write(path, device, tilings)
            about = {"case": str(case), "precision": precision.name, "winner": found.winner}
            rows.append(about | vars(found))

    notes = [
        table([("CASE", "PRECISION", "TRIED", "REJECTED", "GAIN", "TILING"), *map(_row, rows)])
    ]
    if not rows:
        notes = ["No other tiling was tried: these cases have none here, or too little time."]
    if untried:
        notes.append(f"The time ran out with {untried} cases left; raise --seconds.")
    notes.append(f"{path} has {len(tilings)} entries.")
    data = {"device": device.name, "table": str(path), "untried": untried, "cases": rows}
    return Report(data, "\n".join(notes))


def _row(row: dict[str, Any]) -> list[object]:
    winner = row["winner"]
    gain = f"{row['untuned'] / row['tilings'][winner]:.2f}x" if winner else ""
    counts = len(row["tilings"]), len(row["rejected"])
    return [row["case"], row["precision"], *counts, gain, winner or "the default"]
