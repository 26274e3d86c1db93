"""`tf-opencl run`, and what `as_gpu` refuses."""

import json
import os
import subprocess
import sys

import pytest
import tensorflow as tf
from processes import TIMEOUT

import tf_opencl

CHILD = "import tensorflow as tf; print(tf.test.gpu_device_name())"
ASKS_FOR_A_GPU = f"""
import os, subprocess, sys
os.environ["TF_OPENCL_MEMORY_LIMIT"] = "48M"
import keras
import tensorflow as tf
from tensorflow.python.client import device_lib
model = keras.Sequential([keras.Input([1]), keras.layers.Dense(1)])
model.compile()
with tf.device("/GPU:0"):
    print(tf.ones(1).device, device_lib.list_local_devices()[1].memory_limit, model.jit_compile)
if sys.argv[1:]:
    subprocess.run([sys.executable, "-c", {CHILD!r}], check=True)
"""


def launch(folder, *arguments, **environment):
    return subprocess.run(
        [sys.executable, "-m", "tf_opencl", "run", *arguments],
        cwd=folder,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
    )


@pytest.mark.parametrize("program", [["job.py"], ["-m", "job"]])
def test_a_program_gets_its_arguments_status_and_sitecustomize(program, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("OWN = True")
    (tmp_path / "job.py").write_text(
        "import json, sitecustomize, sys\n"
        "is_loaded = 'tensorflow' in sys.modules\n"
        "print(json.dumps([__name__, sitecustomize.OWN, is_loaded, sys.argv[1:]]))\n"
        "sys.exit(3)"
    )
    arguments = ["--json", "-m", "--help", "--", "a b"]
    path = os.pathsep.join([str(tmp_path / "site"), *sys.path])
    done = launch(tmp_path, *program, *arguments, PYTHONPATH=path)
    assert done.returncode == 3, done.stderr
    assert json.loads(done.stdout) == ["__main__", True, False, arguments]


@pytest.mark.parametrize("child", [[], pytest.param(["child"], marks=pytest.mark.slow)])
def test_the_device_comes_with_the_scripts_own_import(child, tmp_path):
    (tmp_path / "job.py").write_text(ASKS_FOR_A_GPU)
    done = launch(tmp_path, "job.py", *child)
    assert done.returncode == 0, done.stderr
    assert f"OPENCL:0 {48 * 2**20} False" in done.stdout
    assert ("/device:GPU:0" in done.stdout) == bool(child)


def test_bad_starts_name_the_cause(command, tmp_path):
    assert "name a script" in command("run", status=1)
    assert "absent.py does not exist" in command("run", tmp_path / "absent.py", status=1)
    done = launch(tmp_path, "-m", "site", TF_OPENCL_VISIBLE_DEVICES="")
    assert done.returncode == 1 and "No OpenCL device" in done.stderr


def test_a_cuda_card_is_not_hidden(monkeypatch):
    card = tf.config.PhysicalDevice("/physical_device:GPU:0", "GPU")
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind=None: [card])
    with pytest.raises(RuntimeError, match="TensorFlow has a GPU of its own"):
        tf_opencl.as_gpu()
