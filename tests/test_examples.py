"""The examples, at small size. Each ends by printing a figure that shows whether it worked."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    ("command", "figure", "low", "high"),
    [
        ("first_steps.py", "loss", 0, 1e-4),
        ("custom_kernel.py", "error", 0, 1e-5),
        ("lenet.py --samples 1280 --epochs 1", "accuracy", 0.4, 1),
        # Guessing evenly gives ln 256 = 5.5.
        ("gpt.py --steps 20 --width 32 --blocks 1 --length 5", "loss", 1, 5.2),
        # Random frozen features can't beat guessing, ln 10 = 2.3, but float16 must stay finite.
        ("transfer_learning.py --weights= --samples 32 --size 32 --width 0.25", "loss", 2, 2.6),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
def test_example(command, figure, low, high):
    done = subprocess.run(
        [sys.executable, *command.split()], cwd=EXAMPLES, capture_output=True, timeout=900
    )
    assert done.returncode == 0, done.stderr.decode()
    name, value = done.stdout.splitlines()[-1].decode().split()
    assert name == figure and low <= float(value) <= high
