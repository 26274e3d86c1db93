"""Time products, convolutions, attention and reductions beside other libraries.

CLBlast takes part if it is installed, and cuBLAS and cuDNN if PyTorch runs on the same card. Every
result is checked against float64. TensorFlow is not needed.
"""

import argparse
from collections.abc import Sequence
from typing import Any

from tf_opencl import _native, tuning_tables
from tf_opencl.benchmarks import options, plot
from tf_opencl.benchmarks.cases import Case
from tf_opencl.benchmarks.clblast import CLBlast
from tf_opencl.benchmarks.measure import Contestant, Precision, bytes_moved, error_of, inputs_of
from tf_opencl.benchmarks.opencl import OpenCL
from tf_opencl.benchmarks.pytorch import PyTorch
from tf_opencl.commands import Report, add_device_argument, chosen_device, table, typed_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_arguments(parser, default="quick")
    add_device_argument(parser)
    parser.add_argument(
        "--seconds", type=options.positive, default=0.2, help="for each timing (default: 0.2)"
    )
    parser.add_argument("--alone", action="store_true", help="leave the other libraries out")
    parser.add_argument("--untuned", action="store_true", help="ignore the tuning tables")
    parser.add_argument(
        "--plot", type=typed_path, metavar="FILE", help="also draw a chart (SVG or PNG)"
    )


def run(arguments: argparse.Namespace) -> Report:
    _native.check_settings()
    device = chosen_device(arguments.device)
    work = options.chosen_work(arguments, device)
    if arguments.plot:
        plot.require_matplotlib()
    if not arguments.untuned:
        tuning_tables.install()
    rivals, absent = ([], {}) if arguments.alone else _rivals(device)
    ours = OpenCL(arguments.device)
    contestants: list[Contestant] = [ours, *rivals]

    suites = []
    with options.progress(sum(len(suite) for _, _, suite in work), "case") as progress:
        for name, precision, suite in work:
            rows = []
            for case, count in suite.items():
                rows.append(
                    {"count": count} | _row(case, precision, contestants, arguments.seconds)
                )
                progress.update()
            suites.append(_summary(name, precision, rows))

    data = {"device": device.name, "driver": device.driver_version, "absent": absent}
    report: dict[str, Any] = {**data, "matrix_units": ours.matrix_units(), "suites": suites}
    if arguments.plot:
        plot.draw(report, arguments.plot)
    notes = [f"{device.name}, driver {device.driver_version}"]
    units = ", ".join(f"{form} for {name}" for name, form in report["matrix_units"].items())
    notes.append(f"Matrix units: {units or 'none'}")
    notes += [f"Without {name}: {reason}" for name, reason in absent.items()]
    ok = all(row["runs"][OpenCL.name]["right"] for suite in suites for row in suite["cases"])
    return Report(report, "\n\n".join(["\n".join(notes), *map(_text, suites)]), ok)


def _rivals(device: _native.DeviceInfo) -> tuple[list[Contestant], dict[str, str]]:
    present: list[Contestant] = []
    absent = {}
    for rival in (CLBlast, PyTorch):
        try:
            present.append(rival(device))
        except (ImportError, OSError) as error:
            absent[rival.name] = str(error)
    return present, absent


def _row(
    case: Case, precision: Precision, contestants: Sequence[Contestant], budget: float
) -> dict[str, Any]:
    runs, moved = {}, 0
    for contestant in contestants:
        if timing := contestant.measure(case, precision, budget):
            right = error_of(timing.result, case, precision) <= precision.tolerance
            runs[contestant.name] = {"seconds": timing.seconds, "right": right}
            moved = bytes_moved(inputs_of(case, precision), timing.result)
    return {"case": str(case), "flops": case.flops(), "bytes": moved, "runs": runs}


def _summary(name: str, precision: Precision, rows: list[dict[str, Any]]) -> dict[str, Any]:
    """A rival is compared on the total time of the cases that it ran."""

    def total(contestant: str, rival: str) -> float:
        shared = [row for row in rows if rival in row["runs"]]
        return float(sum(row["count"] * row["runs"][contestant]["seconds"] for row in shared))

    rivals = sorted({rival for row in rows for rival in row["runs"]} - {OpenCL.name})
    return {
        "suite": name,
        "precision": precision.name,
        "seconds": total(OpenCL.name, OpenCL.name),
        "relative_speed": {x: total(x, x) / total(OpenCL.name, x) for x in rivals},
        "cases": rows,
    }


def _text(suite: dict[str, Any]) -> str:
    rivals = suite["relative_speed"]

    def cells(row: dict[str, Any]) -> list[str]:
        runs = row["runs"]
        seconds = runs[OpenCL.name]["seconds"]
        amount, unit = (row["flops"], "GFLOP/s") if row["flops"] else (row["bytes"], "GB/s")
        wrong = [name for name, run in runs.items() if not run["right"]]
        return [
            row["case"],
            row["count"],
            f"{seconds * 1e3:.4f}",
            f"{amount / seconds / 1e9:,.1f} {unit}",
            *(f"{runs[x]['seconds'] / seconds:.2f}" if x in runs else "" for x in rivals),
            f"WRONG: {', '.join(wrong)}" if wrong else "",
        ]

    title = f"{suite['suite']}, {suite['precision']}"
    header = [title, "COUNT", "MS", "RATE", *(f"SPEED / {rival}" for rival in rivals), ""]
    shares = (f"{speed:.2f}" for speed in rivals.values())
    total = ["total", "", f"{suite['seconds'] * 1e3:.4f}", "", *shares, ""]
    return table([header, *map(cells, suite["cases"]), total])
