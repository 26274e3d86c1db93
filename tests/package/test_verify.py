"""`tf-opencl devices` and `tf-opencl verify`."""

import json

import numpy as np
import tensorflow as tf
from processes import run_python

from tf_opencl import _native, self_checks, shims

MAIN = "import runpy, sys; sys.argv = {}; runpy.run_module('tf_opencl', run_name='__main__')"


def test_devices(command):
    listed = command("devices", "--json")["devices"]
    assert [d["name"] for d in listed] == [d.name for d in _native.devices()]
    assert len(listed) == len(tf.config.list_physical_devices("OPENCL"))
    assert f"/OPENCL:0  {listed[0]['name']}" in command("devices")


def test_verify_passes(command):
    report = command("verify", "--json")
    computed = [step for step in report["steps"] if step["name"] in self_checks.CHECKS]
    assert report["ok"] and len(computed) == len(self_checks.CHECKS)
    assert all(step["launches"] > 0 for step in computed if step["name"] != "copy")


def test_verify_catches_wrong_answers_and_idle_devices(command, monkeypatch):
    def off_by(error):
        return self_checks._against_cpu(lambda x: x + (error if "OPENCL" in x.device else 0), (5,))

    checks = {"wrong": off_by(0.01), "nan": off_by(np.nan), "right": off_by(0.0)}
    checks["idle"] = self_checks._against_cpu(lambda x: x, (5,))
    monkeypatch.setattr(self_checks, "CHECKS", checks)
    steps = command("verify", "--json", status=1)["steps"]
    assert [step["name"] for step in steps if step["remedy"] and not step["ok"]] == [
        "wrong",
        "nan",
        "idle",
    ]


def test_verify_names_the_step_that_fails(tmp_path):
    def last_step(**environment):
        code = MAIN.format(["tf-opencl", "verify", "--json"])
        step = json.loads(run_python(code, status=1, **environment).stdout)["steps"][-1]
        assert step["detail"] and step["remedy"] and not step["ok"]
        return step["name"]

    assert last_step(TF_OPENCL_CHECKS="always") == "settings"
    assert last_step(TF_OPENCL_LIBRARY=str(tmp_path / "none.so")) == "loader"
    assert last_step(TF_OPENCL_VISIBLE_DEVICES="") == "driver"
    assert last_step(TF_OPENCL_VISIBLE_DEVICES="no such card") == "driver"


def test_verify_lists_idle_shims_and_two_tensorflows(command, monkeypatch, tmp_path):
    for name in ("tensorflow", "tensorflow_cpu"):
        (folder := tmp_path / f"{name}-2.22.0.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: 2.22.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(self_checks, "CHECKS", {})
    monkeypatch.setattr(shims, "stepped_aside", lambda: {"speed.keras_step": "It has moved"})
    output = command("verify")
    assert "speed.keras_step stepped aside. It has moved" in output
    assert "pip uninstall tensorflow tensorflow-cpu" in output
