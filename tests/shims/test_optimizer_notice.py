from processes import run_python

SCRIPT = """
import tensorflow as tf, tf_opencl
print(tf.function(lambda x: tf.tanh(x * 2) + 1)(tf.zeros([])).device)
"""


def test_a_function_on_the_device_logs_no_warning():
    written = run_python(SCRIPT, TF_CPP_MIN_LOG_LEVEL="0")
    assert written.stdout.strip().endswith("OPENCL:0")
    assert "plugin's config" not in written.stderr
