"""Train Caffe's LeNet on the device.

By default it runs one epoch of Fashion-MNIST. `--dataset mnist --steps 10000` repeats Caffe's
classic run.
"""

import argparse
import sys
from dataclasses import asdict

from tf_opencl import _native
from tf_opencl.commands import Report, add_device_argument, chosen_device, load_plugin, typed_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_device_argument(parser)
    parser.add_argument("--dataset", choices=("fashion-mnist", "mnist"), default="fashion-mnist")
    parser.add_argument(
        "--data", type=typed_path, metavar="DIR", help="a folder with the four IDX files"
    )
    parser.add_argument("--steps", type=int, help="batches of 64 to train on (default: one epoch)")
    parser.add_argument("--seed", type=int, default=0, help="for the initial weights (default: 0)")


def run(arguments: argparse.Namespace) -> Report:
    from tf_opencl.demo import datasets

    if arguments.steps is not None and arguments.steps < 1:
        raise ValueError(f"--steps is {arguments.steps}, but it must be at least 1")
    name, info = f"/OPENCL:{arguments.device}", chosen_device(arguments.device)
    load_plugin()
    training, test = datasets.load(arguments.dataset, arguments.data)

    import tensorflow as tf

    from tf_opencl.demo import lenet

    print(f"Training LeNet on {arguments.data or arguments.dataset}")
    with tf.device(name):
        result = lenet.train(training, test, arguments.steps, arguments.seed, _verbosity())
    launches = _native.counters(arguments.device)["launches"]
    lines = [
        f"device {name}: {info.name} ({info.platform}), {launches} kernels launched",
        f"{result.samples_per_second:.0f} samples/s, after a first step of "
        f"{result.first_step_seconds:.1f} s",
        f"test accuracy {result.accuracy:.4f}",
    ]
    data = {"device": name, "name": info.name, "dataset": arguments.dataset, "launches": launches}
    return Report(data | asdict(result), "\n".join(lines))


def _verbosity() -> int:
    """Keras's progress bar on a terminal; in a log, where it would fill pages, one line."""
    return 1 if sys.stdout.isatty() else 2
