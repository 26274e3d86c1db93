"""Check and measure the device for about two minutes, and write it all into one file.

Attach the file to a bug report, or contribute the tuning table in it. It names no user, machine or
folder of yours, and nothing is sent anywhere.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tf_opencl.benchmarks.options import positive
from tf_opencl.commands import Report, add_device_argument, typed_path

# Raise it when a key changes its meaning.
VERSION = 1
_PATIENCE_SECONDS = 600
# Any path but the system's own. "/OPENCL:0" and "/job:localhost/replica:0" are names of devices.
_OWN_PATH = re.compile(
    r"(?<![\w./])(~|/(?!(usr|etc|lib|dev|sys)/|\w+:))[^\s'\",:()]*/[^\s'\",:()]*"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_device_argument(parser)
    parser.add_argument(
        "--output",
        type=typed_path,
        default=Path("tf-opencl-report.json"),
        metavar="FILE",
        help="default: %(default)s",
    )
    parser.add_argument(
        "--suite", default="quick", help="what to time and tune, as for `bench` (default: quick)"
    )
    parser.add_argument(
        "--seconds", type=positive, default=60, help="the time for tuning (default: 60)"
    )


def run(arguments: argparse.Namespace) -> Report:
    arguments.output.touch()  # Fails now if it is going to.
    device = f"--device={arguments.device}"
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "table.json")
        budget = f"--seconds={arguments.seconds}"
        parts = {
            "verify": _run("verify", device),
            "bench": _run("bench", arguments.suite, device, "--untuned", "--seconds=0.05"),
            "tune": _run("tune", arguments.suite, device, budget, f"--output={table}"),
        }
        tuning = json.loads(table.read_bytes()) if table.exists() else None
    content = without_paths({"version": VERSION, **parts, "tuning_table": tuning})
    arguments.output.write_text(json.dumps(content, indent=1) + "\n", "utf-8")
    failed = [name for name, part in parts.items() if part["status"] != 0]
    verdict = f"Failed: {', '.join(failed)}." if failed else "All checks passed."
    data = {"file": str(arguments.output), "failed": failed}
    return Report(data, f"{verdict} The report is in {arguments.output}.", not failed)


def without_paths(data: Any) -> Any:
    if isinstance(data, dict):
        return {without_paths(key): without_paths(value) for key, value in data.items()}
    if isinstance(data, list):
        return [without_paths(item) for item in data]
    if isinstance(data, str):
        # The name of a home folder may have spaces in it.
        return _OWN_PATH.sub("PATH", re.sub(rf"{re.escape(str(Path.home()))}\b/?", "~/", data))
    return data


def _run(*command: str) -> dict[str, Any]:
    """In a process of its own, since a driver that crashes or hangs is most worth reporting."""
    print(f"Running {command[0]}", flush=True)
    try:
        done = subprocess.run(
            [sys.executable, "-m", "tf_opencl", *command, "--json"],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return {"status": f"still running after {_PATIENCE_SECONDS} s"}
    try:
        return {"status": done.returncode, "result": json.loads(done.stdout)}
    except ValueError:
        return {"status": done.returncode or "no result", "last_words": done.stderr[-4000:]}
