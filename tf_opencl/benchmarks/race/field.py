"""Starts cells side by side, and lets them run against the clock one at a time."""

import contextlib
import json
import math
import os
import queue
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from tf_opencl.benchmarks.race import cell

# XLA times its candidates while it compiles, and so wants a quiet card.
_CUDA_LANES = 3
_CACHES = ("TF_OPENCL_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR", "XDG_CACHE_HOME")
# Of the error's norm, as a share of the result's. Adam moves a weight whose gradient is only
# rounding as far as any other, so the weights' change agrees less well than the loss.
_TOLERANCES = {"float32": {"change": 0.05, "loss": 1e-4, "output": 1e-3}}
_HALF_TOLERANCES = {"change": 0.5, "loss": 2e-2}


@dataclass(frozen=True)
class Rules:
    seconds: float  # Of a timing.
    limit: int  # Seconds for any one request to a cell.
    small: bool
    profile: bool
    cold_cores: int | None = None  # For each process, which then also starts with empty caches.


class CellError(Exception):
    pass


class _Process:
    def __init__(
        self, job: str, stack: str, limit: int, is_cold: bool, exits: contextlib.ExitStack
    ) -> None:
        self.job, self.stack, self._limit = job, stack, limit
        folder = exits.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        self._log = exits.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._child = subprocess.Popen(
            [sys.executable, "-P", cell.__file__, job, stack],
            env={
                "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
                **os.environ,
                **dict.fromkeys(_CACHES if is_cold else (), folder),
                "JAX_PLATFORMS": "cuda" if stack == "cuda" else "cpu",
                "KERAS_BACKEND": "jax" if stack == "cuda" else "tensorflow",
            },
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        exits.enter_context(self._child)
        exits.callback(self._child.kill)
        assert self._child.stdin and self._child.stdout
        self._requests, self._answers = self._child.stdin, self._child.stdout

    def send(self, line: Sequence[Any]) -> None:
        with contextlib.suppress(BrokenPipeError):
            os.write(self._requests.fileno(), f"{json.dumps(line)}\n".encode())

    def ask(self, *request: Any) -> Any:
        self.send([self._limit, *request])
        if answer := self._answers.readline():
            return json.loads(answer)
        if (status := self._child.wait()) == -signal.SIGALRM:
            raise CellError(f"it took over {self._limit} s")
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        errors = [line for line in lines if re.match(r"[\w.]*(Error|Exception)\b", line)]
        raise CellError((errors or lines or [f"status {status}"])[-1])


@contextlib.contextmanager
def _started(
    jobs: Sequence[str],
    stacks: Sequence[str],
    limit: int,
    first: Callable[[_Process], Any],
    cold_cores: int | None = None,
) -> Iterator[list[tuple[_Process, Any]]]:
    """Gives each process with the result of `first`, or with the CellError that it raised."""
    cores = sorted(os.sched_getaffinity(0))
    shares = [cores] * (len(jobs) * len(stacks))
    if cold_cores:
        shares = [cores[i * cold_cores :][:cold_cores] for i in range(len(cores) // cold_cores)]
    free: queue.SimpleQueue[list[int]] = queue.SimpleQueue()
    for share in shares:
        free.put(share)

    def attempt(process: _Process) -> Any:
        share = free.get()
        try:
            process.send(share)
            return first(process)
        except CellError as error:
            return error
        finally:
            free.put(share)

    # The processes end before the threads are joined, so an interrupt needn't wait for them.
    with ThreadPoolExecutor(len(jobs) * len(stacks)) as pool, contextlib.ExitStack() as exits:
        processes = [
            _Process(job, stack, limit, bool(cold_cores), exits) for job in jobs for stack in stacks
        ]
        yield list(zip(processes, pool.map(attempt, processes), strict=True))


def race(
    jobs: Sequence[str], stacks: Sequence[str], rules: Rules
) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Gives each job and stack with its times, or with its error."""
    lanes = threading.Semaphore(_CUDA_LANES)

    def prepare(process: _Process) -> Any:
        with lanes if process.stack == "cuda" else contextlib.nullcontext():
            return process.ask("prepare", rules.small)

    def times(process: _Process, first_step: Any) -> dict[str, Any]:
        if isinstance(first_step, CellError):
            raise first_step
        result = {"first_step": first_step, **process.ask("time", rules.seconds)}
        if rules.profile and process.stack == "opencl":
            result["profile"] = process.ask("profile")
        return result

    with _started(jobs, stacks, rules.limit, prepare, rules.cold_cores) as started:
        for process, first_step in started:
            try:
                yield process.job, process.stack, times(process, first_step)
            except CellError as error:
                yield process.job, process.stack, {"error": str(error)}


def check(jobs: Sequence[str], limit: int) -> dict[str, dict[str, Any]]:
    """Compares each job, at its small size, with TensorFlow's CPU in a process of its own."""
    with _started(jobs, ("opencl", "cpu"), limit, lambda one: one.ask("results")) as started:
        results = [result for _, result in started]
    return dict(zip(jobs, map(compare, results[::2], results[1::2]), strict=True))


def compare(ours: Any, stock: Any) -> dict[str, Any]:
    for stack, result in ("opencl", ours), ("cpu", stock):
        if isinstance(result, CellError):
            return {"right": False, "error": f"{stack}: {result}"}
    tolerances = _TOLERANCES.get(stock["dtype"], _HALF_TOLERANCES)
    errors = {name: _error(ours["arrays"][name], want) for name, want in stock["arrays"].items()}
    return {"right": all(errors[name] <= tolerances[name] for name in errors), "errors": errors}


def _error(got: list[float], want: list[float]) -> float:
    """Results that are all zeros would show nothing, and count as wrong."""
    size = float(np.linalg.norm(want))
    error = float(np.linalg.norm(np.subtract(got, want))) / size if size else math.inf
    return error if error < 1e9 else 1e9  # JSON has no NaN.
