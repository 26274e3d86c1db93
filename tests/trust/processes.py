"""Runs a function of a test module in a new process, for what a process can do only once."""

import os
import subprocess
import sys
from pathlib import Path

TIMEOUT = 600


def start(function, *arguments, **environment):
    module = function.__module__
    root = Path(sys.modules[module].__file__).parents[module.count(".")]
    code = (
        f"import sys; sys.path.insert(0, {str(root)!r}); "
        f"import {module} as module; module.{function.__name__}(*sys.argv[1:])"
    )
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)],
        env={**os.environ, **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process, status=0):
    """Returns what the process wrote to its output and to its error stream."""
    try:
        output, errors = process.communicate(timeout=TIMEOUT)
    finally:
        process.kill()
    assert process.returncode == status, errors[-6000:]
    return output, errors


def run(function, *arguments, **environment):
    return finish(start(function, *arguments, **environment))
