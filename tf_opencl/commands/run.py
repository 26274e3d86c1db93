"""Run a script that was written for a CUDA card.

The OpenCL devices answer to the name "GPU", in the script and in the processes that it starts.
"""

import argparse
import os
import sys
from pathlib import Path

from tf_opencl import _native, diagnosis, gpu_mode
from tf_opencl.commands import Report
from tf_opencl.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] (SCRIPT | -m MODULE) [ARGUMENT ...]"
    parser.add_argument("-m", action="store_true", dest="is_module", help="run a module")
    parser.add_argument(
        "program",
        nargs=argparse.REMAINDER,
        metavar="SCRIPT",
        help="the script or module, and its own arguments",
    )


def run(arguments: argparse.Namespace) -> Report:
    program = arguments.program[1:] if arguments.program[:1] == ["--"] else arguments.program
    if not program:
        raise ValueError("name a script, or a module after -m")
    if not arguments.is_module and program[0] != "-":
        program[0] = os.path.expanduser(program[0])
        if not Path(program[0]).exists():
            raise InputError(f"{program[0]} does not exist")
    _native.check_settings()
    diagnosis.require_devices()
    gpu_mode.pass_on()
    # The program gets a Python of its own, with its usual arguments, signals and exit status.
    os.execv(sys.executable, [sys.executable, "-m" if arguments.is_module else "--", *program])
