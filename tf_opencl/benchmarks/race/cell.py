"""The process of one cell: python cell.py JOB STACK.

It runs as a script, so that only the stack `opencl` loads the plug-in. Its input is JSON. The
first line lists the cores that it may use. Each other names a method of Cell and its arguments, and
gets one line in answer.
"""

import importlib
import json
import os
import signal
import sys
import types
from pathlib import Path
from typing import Any


class Cell:
    def __init__(self, name: str, stack: str) -> None:
        if stack == "opencl":
            importlib.import_module("tf_opencl.loader").load()  # Raises if there is no device.
        else:
            # The jobs can be imported through this, without the package's own start-up.
            package = sys.modules["tf_opencl"] = types.ModuleType("tf_opencl")
            package.__path__ = [str(Path(__file__).parents[2])]
        self._job = importlib.import_module("tf_opencl.benchmarks.race.jobs").JOBS[name]
        self._stack = stack

    def prepare(self, small: bool) -> float:
        """Returns the seconds of the first step."""
        self._work = self._job(self._stack, small)
        return float(self._work.seconds_for(1))

    def time(self, seconds: float) -> dict[str, float]:
        seconds_for, steps = self._work.seconds_for, 2
        while (elapsed := seconds_for(steps)) < seconds / 8:
            steps *= 4
        steps = max(2, round(steps * seconds / elapsed))
        each = min(seconds_for(steps), seconds_for(steps)) / steps
        return {"seconds": each, "rate": self._work.samples / each}

    def profile(self) -> str:
        import tf_opencl

        with tf_opencl.profile() as profile:
            self._work.seconds_for(1)
        return profile.table(limit=40)

    def results(self) -> dict[str, Any]:
        import keras
        import tensorflow as tf

        keras.utils.set_random_seed(0)
        tf.config.experimental.enable_tensor_float_32_execution(False)
        results = self._job(self._stack, True).results()
        arrays = {name: array.ravel().tolist() for name, array in results.items()}
        return {"dtype": keras.config.dtype_policy().compute_dtype, "arrays": arrays}


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    os.sched_setaffinity(0, json.loads(sys.stdin.readline()))
    cell = Cell(*sys.argv[1:])
    for line in sys.stdin:
        limit, method, *arguments = json.loads(line)
        signal.alarm(limit)
        print(json.dumps(getattr(cell, method)(*arguments)), file=answers, flush=True)
        signal.alarm(0)


if __name__ == "__main__":
    main()
