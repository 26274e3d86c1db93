"""Writes the routines of a family of chips as `tf-opencl kernels` writes its products.

    write_routines.py FAMILY DIR

Routines are recorded only through TensorFlow. So this runs the ops of `tf-opencl bench ops` at
several sizes, with the family's kernels, which takes PoCL a few minutes.
"""

import itertools
import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

# A factorisation's panels and groups depend on its size.
DIVISORS = 1, 2, 4, 16


def shrunk_by(divisor: int) -> Callable[[int], int]:
    return lambda size: size // divisor


def dumped_routines(family: str, dumps: Path) -> dict[str, str]:
    """The text of each program, and the first op that has it."""
    os.environ |= {"TF_OPENCL_TARGET": family, "TF_OPENCL_DUMP": str(dumps)}
    import tensorflow as tf

    from tf_opencl.benchmarks.ops import OPS

    routines: dict[str, str] = {}
    for (name, op), divisor in itertools.product(OPS.items(), DIVISORS):
        arrays = op.arguments(shrunk_by(divisor))
        if any(array.dtype == "float64" for array in arrays):  # Not every family has it.
            continue
        with tf.device("/OPENCL:0"):
            op.in_tensorflow(tf, *map(tf.identity, arrays))
            tf.test.experimental.sync_devices()
        for dump in sorted(dumps.glob("*.cl")):
            for text in re.split(r"^// Program \d+\n", dump.read_text("utf-8"), flags=re.M)[1:]:
                if "#define ENTRY run_" in text:
                    routines.setdefault(text.strip(), name)
            dump.unlink()
    return routines


def main(family: str, folder: str) -> None:
    with tempfile.TemporaryDirectory() as dumps:
        routines = dumped_routines(family, Path(dumps))
    if not routines:
        sys.exit("No routine was recorded: that needs an OpenCL device")
    from tf_opencl import _native

    _, options = _native.Recording().input("float32", [1]).exp().sources(family, False)
    for number, (text, op) in enumerate(routines.items()):
        entry = re.findall(r"#define ENTRY run_(\w+)", text)[0]
        Path(folder, f"{family}_{number:03}_routine_{entry}.cl").write_text(
            f"// options: {options}\n// first for: {op}\n{text}\n", "utf-8"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
