"""Time products, convolutions, attention and reductions beside other libraries.

CLBlast takes part if it is installed, and cuBLAS and cuDNN if PyTorch runs on the same card. Every
result is checked against float64. TensorFlow is not needed, except by the suite `ops`, which times
single ops as a user calls them and checks them against TensorFlow's CPU. With --sweep it instead
times every op against the device's roofline, worst first.
"""

import argparse
import fnmatch
import statistics
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from tf_opencl import _native, tuning_tables
from tf_opencl.benchmarks import llama, ops, options, plot
from tf_opencl.benchmarks.cases import Case
from tf_opencl.benchmarks.clblast import CLBlast
from tf_opencl.benchmarks.measure import Contestant, Precision, bytes_moved, error_of, inputs_of
from tf_opencl.benchmarks.opencl import OpenCL
from tf_opencl.benchmarks.pytorch import PyTorch
from tf_opencl.commands import (
    Report,
    add_device_argument,
    chosen_device,
    load_plugin,
    table,
    typed_path,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_arguments(parser, default="quick")
    add_device_argument(parser)
    parser.add_argument(
        "--seconds", type=options.positive, default=0.2, help="for each timing (default: 0.2)"
    )
    parser.add_argument("--alone", action="store_true", help="leave the other libraries out")
    parser.add_argument("--untuned", action="store_true", help="ignore the tuning tables")
    parser.add_argument(
        "--sweep", action="store_true", help="with ops: all of them, or those that match patterns"
    )
    parser.add_argument(
        "--plot", type=typed_path, metavar="FILE", help="also draw a chart (SVG or PNG)"
    )


def run(arguments: argparse.Namespace) -> Report:
    _native.check_settings()
    device = chosen_device(arguments.device)
    if "ops" in arguments.suites:
        return (_sweep if arguments.sweep else _single_ops)(arguments, device)
    if arguments.sweep:
        raise ValueError("--sweep is for the suite ops: run `tf-opencl bench ops --sweep`")
    if "llama" in arguments.suites:
        return _language_model(arguments, device)
    work = options.chosen_work(arguments, device.is_gpu)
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


def _language_model(arguments: argparse.Namespace, device: _native.DeviceInfo) -> Report:
    modes = [name for name in arguments.suites if name != "llama"] or list(llama.MODES)
    if unknown := [name for name in modes if name not in llama.MODES]:
        raise ValueError(
            f"'{unknown[0]}' is not one of the suite's types: {', '.join(llama.MODES)}"
        )
    load_plugin()
    bandwidth, rows = llama.copy_bandwidth(arguments.device, device.is_gpu), {}
    with options.progress(len(modes), "model") as progress:
        for mode in modes:
            rows[mode] = llama.Decoding(mode, arguments.device, device.is_gpu).measure(
                arguments.seconds
            )
            progress.update()
    note = (
        f"{device.name}, driver {device.driver_version}; a copy moves {bandwidth / 1e9:,.0f} GB/s"
    )
    report = {"device": device.name, "driver": device.driver_version, "copy_bandwidth": bandwidth}
    return Report(report | {"llama": rows}, f"{note}\n\n{table(llama.cells(rows, bandwidth))}")


def _single_ops(arguments: argparse.Namespace, device: _native.DeviceInfo) -> Report:
    names = [name for name in arguments.suites if name != "ops"] or list(ops.OPS)
    if unknown := [name for name in names if name not in ops.OPS]:
        raise ValueError(f"'{unknown[0]}' is not one of the suite's ops: {', '.join(ops.OPS)}")
    load_plugin()
    notes, torch = [f"{device.name}, driver {device.driver_version}"], None
    try:
        torch = None if arguments.alone else PyTorch(device).torch
    except (ImportError, OSError) as error:
        notes.append(f"Without {PyTorch.name}: {error}")

    rows, shares = {}, {}
    with options.progress(len(names), "op") as progress:
        for name in names:
            rows[name] = row = ops.measure(
                ops.OPS[name], arguments.device, torch, device.is_gpu, arguments.seconds
            )
            if torch:
                shares[name] = row["cuda_seconds"] / row["seconds"]
            progress.update()

    def cells(name: str, row: dict[str, Any]) -> list[str]:
        shapes = ", ".join("x".join(map(str, shape)) for shape in row["shapes"])
        cuda = [f"{row['cuda_seconds'] * 1e3:.3f}", f"{shares[name]:.2f}"] if torch else []
        return [name, shapes, f"{row['seconds'] * 1e3:.3f}", *cuda, "" if row["right"] else "WRONG"]

    if shares:  # A weak spot of CUDA's must not hide one of ours.
        mean = statistics.geometric_mean(min(share, 2) for share in shares.values())
        notes.append(f"{mean:.2f} of CUDA's speed in the mean, {min(shares.values()):.2f} at worst")
    header = ["OP", "ARGUMENTS", "MS", *(["CUDA, MS", "SPEED / CUDA"] if torch else []), ""]
    text = "\n".join([*notes, "", table([header, *map(cells, rows, rows.values())])])
    report = {"device": device.name, "driver": device.driver_version, "ops": rows}
    return Report(report, text, all(row["right"] for row in rows.values()))


def _sweep(arguments: argparse.Namespace, device: _native.DeviceInfo) -> Report:
    load_plugin()
    import tensorflow as tf

    from tf_opencl.benchmarks import sweep

    names: list[str] = []
    for pattern in [name for name in arguments.suites if name != "ops"] or ["*"]:
        if not (matches := fnmatch.filter(sweep.own_ops(), pattern)):
            raise ValueError(f"no op of ours is named like '{pattern}'; see `tf-opencl coverage`")
        names += [name for name in matches if name not in names]
    rows = {}
    with tf.device(f"/OPENCL:{arguments.device}"), options.progress(len(names), "op") as progress:
        sweeper = sweep.Sweep(device.is_gpu, arguments.seconds)
        for name in names:
            rows[name] = sweeper.measure(name)
            progress.update()
    rows = dict(sorted(rows.items(), key=lambda item: item[1].get("share", -1)))

    roof = sweeper.roofline
    lines = [
        f"{device.name}, driver {device.driver_version}",
        f"Roofline: {roof.bytes_per_second / 1e9:,.0f} GB/s, {roof.flops / 1e9:,.0f} GFLOP/s, "
        f"{roof.dispatch_seconds * 1e6:.0f} µs an op",
        *(f"{name} FAILED: {row['error'][:200]}" for name, row in rows.items() if "error" in row),
    ]
    for reason in sorted({row["skipped"] for row in rows.values() if "skipped" in row}):
        skipped = [name for name, row in rows.items() if row.get("skipped") == reason]
        lines.append(f"Left out ({reason}): {', '.join(skipped)}")
    timed = [
        [
            name,
            "x".join(map(str, row["shape"])),
            *(f"{row[time] * 1e3:.3f}" for time in ("seconds", "device_seconds")),
            row["launches"],
            f"{row['share']:.3f}",
        ]
        for name, row in rows.items()
        if "share" in row
    ]
    header = ["OP", "LARGEST TENSOR", "MS", "ON THE DEVICE", "LAUNCHES", "SPEED / ROOFLINE"]
    report = {"device": device.name, "driver": device.driver_version, "roofline": asdict(roof)}
    ok = not any("error" in row for row in rows.values())
    return Report(report | {"ops": rows}, "\n".join([*lines, "", table([header, *timed])]), ok)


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
