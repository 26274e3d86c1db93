"""The KerasHub example stays on the device, and gives the CPU's tokens."""

import re
from pathlib import Path

import numpy as np
import processes

from libraries.installed import marks_for

pytestmark = marks_for("keras_hub", "huggingface_hub")

EXAMPLE = Path(__file__).parents[2] / "examples/keras_hub_gpt2.py"
RUN = f"""
import contextlib, runpy, sys, tensorflow as tf, tf_opencl
tf.config.experimental.enable_tensor_float_32_execution(False)
sys.argv[1:] = ["--length=14", "--steps=3"]
has_device = tf.config.list_physical_devices("OPENCL")
with tf_opencl.fallbacks() if has_device else contextlib.nullcontext([]) as log:
    with contextlib.suppress(SystemExit):
        runpy.run_path({str(EXAMPLE)!r}, run_name="__main__")
# The tokenizer works on strings.
print([str(fallback) for fallback in log if "string" not in fallback.types])
"""


def test_generation_lora_and_int8(monkeypatch):
    monkeypatch.setattr(processes, "TIMEOUT", 3600)
    *texts, losses, placement = processes.run_python(RUN).stdout.splitlines()
    assert placement == "[]"
    # Without a device, the package installs no shim that touches a model.
    stock = processes.run_python(RUN, TF_OPENCL_VISIBLE_DEVICES="").stdout.splitlines()
    assert texts[-3:-1] == stock[-5:-3]
    # In int8 the CPU itself picks other tokens after a change in the last place: see the docs.
    assert re.fullmatch(r"int8: .The best way to train a network is( \S+){3,}", texts[-1])
    ours, expected = (np.float64(line.split()[1:]) for line in (losses, stock[-2]))
    np.testing.assert_allclose(ours, expected, rtol=1e-3)
    assert ours[1] < ours[0]
