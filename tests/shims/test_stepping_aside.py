"""A shim that meets code it doesn't know steps aside, and the device stays."""

import functools
import json

import keras
import pytest
from processes import run_python

from tf_opencl import compatibility, shims

ANOTHER_KERAS = """
import json, keras
from keras.src.backend.tensorflow import trainer
del trainer.potentially_ragged_concat
stock = keras.optimizers.SGD.update_step
keras.optimizers.SGD.update_step = lambda self, g, *rest: stock(self, g * 2, *rest)
import numpy as np, tf_opencl
model = keras.Sequential([keras.Input([1]), keras.layers.Dense(1, None, False, "ones")])
model.compile(keras.optimizers.SGD(0.125), "mse")
model.train_on_batch(np.ones((1, 1)), np.zeros((1, 1)))
weight = model.weights[0].value
print(json.dumps([weight.device, weight.numpy().item(), tf_opencl.shims.stepped_aside()]))
"""
NO_KERAS = """
import sys
sys.modules["keras"] = None
import tf_opencl, tf_opencl.distribute, tensorflow as tf
from tf_opencl import cli, self_checks
assert "OPENCL" in tf.function(lambda x: x * 2)(tf.ones(2)).device
self_checks.CHECKS = {name: self_checks.CHECKS[name] for name in ("copy", "training")}
sys.exit(cli.main(["verify"]))
"""


def test_all_are_in_force_on_the_known_keras():
    if not keras.__version__.startswith(f"{compatibility.KERAS}."):
        pytest.skip(f"Keras is {keras.__version__}")
    assert shims.stepped_aside() == {}


def test_no_required_shim_steps_aside():
    assert [name for name in shims.stepped_aside() if not name.startswith("speed.")] == []


@pytest.mark.slow
def test_a_keras_with_a_missing_name_and_other_arithmetic():
    device, weight, aside = json.loads(run_python(ANOTHER_KERAS).stdout)
    assert "OPENCL" in device and weight == 0.5
    assert "potentially_ragged_concat" in aside["required.keras_predict"]
    assert "SGD.update_step" in aside["speed.keras_updates"]


def test_without_keras():
    assert "so training is not checked" in run_python(NO_KERAS).stdout


def test_someone_elses_wrapper_is_not_the_code_that_it_wraps(monkeypatch):
    path = "keras.optimizers:Adam.update_step"
    with pytest.raises(compatibility.MismatchError, match="doesn't know") as raised:
        compatibility.known(path)
    digest = raised.value.cause[-9:-1]
    stock = compatibility.known(path, digest)
    monkeypatch.setattr(keras.optimizers.Adam, "update_step", functools.wraps(stock)(lambda: 0))
    with pytest.raises(compatibility.MismatchError):
        compatibility.known(path, digest)
