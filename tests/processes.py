"""Runs code or a test module's function in a new process, for what a process can do only once."""

import os
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

TIMEOUT = 600

Written = namedtuple("Written", ["stdout", "stderr"])


def start(function, *arguments, **environment):
    module = function.__module__
    root = Path(sys.modules[module].__file__).parents[module.count(".")]
    code = (
        f"import sys; sys.path.insert(0, {str(root)!r}); "
        f"import {module} as module; module.{function.__name__}(*sys.argv[1:])"
    )
    return _start(code, arguments, environment)


def _start(code, arguments, environment):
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
    assert process.returncode == status, output[-2000:] + errors[-6000:]
    return Written(output, errors)


def run(function, *arguments, **environment):
    return finish(start(function, *arguments, **environment))


def run_python(code, *, status=0, **environment):
    return finish(_start(code, (), environment), status)


def run_tests(*arguments, **environment):
    """Runs pytest, for as long as it takes: whole files with their slow tests take many minutes."""
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *map(str, arguments)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def rerun_with_gpu_kernels(request):
    """Runs the other tests of the caller's file again, and the slow ones if this run has them."""
    options = ["--slow"] if request.config.getoption("--slow") else []
    others = ["-k", f"not {request.node.name}"]
    run_tests(request.path, *others, *options, TF_OPENCL_DEVICE_CLASS="gpu")
