"""Whole models against the CPU, and the commands that a training step takes."""

import subprocess
import sys
from pathlib import Path

import pytest
from workloads import WORKLOADS

from tf_opencl import _native

QUICK = ("lenet", "lstm")
# The most launches that a step may take.
BUDGETS = {"lenet": 40, "transformer": 250, "mobilenet_v2": 750, "resnet50": 800}


def cases(names):
    return [pytest.param(n, marks=[] if n in QUICK else [pytest.mark.slow]) for n in names]


def check(script, *arguments):
    command = [sys.executable, Path(__file__).with_name(script), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=3600)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", cases(WORKLOADS))
def test_trains_and_predicts_as_the_cpu_does(name):
    check("check_workloads.py", name)


@pytest.mark.slow
@pytest.mark.parametrize("name", BUDGETS)
def test_a_step_takes_few_launches_and_downloads_nothing(name):
    if _native.devices()[0].platform != "Portable Computing Language":
        pytest.skip("the commands are counted from PoCL's log")
    check("count_commands.py", name, "--launches", str(BUDGETS[name]))
