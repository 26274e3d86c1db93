"""Bad starts: the import says what is wrong, and TensorFlow still works on the CPU."""

import re
from pathlib import Path

import pytest
from processes import run_python

import tf_opencl
from tf_opencl import compatibility
from tf_opencl.errors import UnavailableError

STILL_WORKS = """
import tensorflow as tf
assert not tf.config.list_physical_devices("OPENCL")
assert tf.constant(2.0) * 3 == 6
try:
    with tf.device("/OPENCL:0"):
        pass
except ValueError as error:
    print(error)
"""


def test_without_a_device(tmp_path):
    done = run_python("import tf_opencl" + STILL_WORKS, **hide_drivers(tmp_path))
    for output in (done.stderr, done.stdout):
        assert "names no driver" in output and "pocl-opencl-icd" in output


def test_without_a_loader():
    done = run_python("import tf_opencl" + STILL_WORKS, TF_OPENCL_LIBRARY="/nowhere/libOpenCL.so")
    assert "/nowhere/libOpenCL.so" in done.stderr and "Remedy" in done.stderr


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("import tensorflow; tensorflow.__version__ = '2.20.0'", "TensorFlow 2.20.0 is installed"),
        (
            "from tensorflow.python.eager import context; del context.async_wait",
            "async_wait",
        ),
    ],
)
def test_with_an_unsupported_version(damage, cause):
    done = run_python(f"{damage}\nimport tf_opencl" + STILL_WORKS)
    assert cause in done.stderr and "supports TensorFlow 2.22" in done.stderr


def test_with_another_tensorflow_than_the_plugin_was_built_for():
    done = run_python(
        "import tensorflow; tensorflow.__version__ = '2.22.0-dev20000101'\nimport tf_opencl"
        + STILL_WORKS
    )
    assert "built for TensorFlow 2.2" in done.stderr and "Rebuild it" in done.stderr


def test_without_tensorflow():
    done = run_python(
        "import sys; sys.modules['tensorflow'] = None\n"
        "from tf_opencl import cli\n"
        "sys.exit(cli.main(['devices']))"
    )
    assert "/OPENCL:0" in done.stdout and "pip install" in done.stderr


def test_after_the_first_op():
    done = run_python("import tensorflow as tf; tf.constant(1.0); import tf_opencl", status=1)
    assert "RuntimeError" in done.stderr and "Move `import tf_opencl` above" in done.stderr


def test_with_a_mistyped_setting():
    done = run_python("import tf_opencl", status=1, TF_OPENCL_FUSION="of")
    assert "TF_OPENCL_FUSION is 'of', but it must be 0 or 1" in done.stderr


def test_with_a_mistyped_name_of_a_setting():
    done = run_python("import tf_opencl", status=1, TF_OPENCL_FUSON="0")
    assert "ValueError: TF_OPENCL_FUSON is not a setting" in done.stderr
    assert "Did you mean TF_OPENCL_FUSION?" in done.stderr
    page = Path(__file__).parents[2] / "docs/settings.md"
    documented = re.findall(r"^\| `(TF_OPENCL_\w+)`", page.read_text(), re.MULTILINE)
    assert f"The settings are {', '.join(sorted(documented))}." in done.stderr


def test_a_name_that_is_far_from_every_setting_gets_a_warning():
    done = run_python("import tf_opencl", TF_OPENCL_VERSION="1")
    assert done.stderr.count("TF_OPENCL_VERSION is not a setting. The settings are") == 1


def test_a_second_copy_of_the_package_does_not_load_the_plugin_again():
    run_python(
        "import importlib, tf_opencl, tensorflow as tf\n"
        "importlib.reload(tf_opencl.loader), importlib.reload(tf_opencl)\n"
        "assert 'OPENCL' in (tf.constant(1.0) + 1).device"
    )


def test_names_that_load_on_first_use_can_be_completed():
    assert {"distribute", "fallbacks", "kernel", "profile"} <= set(dir(tf_opencl))


def test_private_names_may_be_fields():
    assert compatibility.private("argparse:Action", "option_strings", "format_usage")
    for arguments in (("argparse:Action", "gone"), ("argparse:gone",), ("gone:gone",)):
        with pytest.raises(UnavailableError, match=r"has no .*gone.* supports TensorFlow"):
            compatibility.private(*arguments)


def hide_drivers(folder):
    return {"OCL_ICD_VENDORS": str(folder), "TF_OPENCL_LIBRARY": "libOpenCL.so.1"}
