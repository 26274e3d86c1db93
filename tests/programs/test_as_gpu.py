"""Programs written for CUDA cards, after `tf_opencl.as_gpu()`, on two devices."""

import importlib
import warnings

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.client import device_lib

from programs.keras_parts import X, Y, dense, fit
from programs.stock import OURS, Process, assert_as_stock

v1, slow = tf.compat.v1, pytest.mark.slow
MIB = 2**20


def the_preamble():
    importlib.import_module("tf_opencl").as_gpu()
    if len(gpus := tf.config.list_physical_devices("GPU")) < 2:
        return None
    assert tf.test.gpu_device_name() == "/device:GPU:0" and tf.test.is_gpu_available()
    tf.config.set_visible_devices([], "GPU")
    assert not tf.config.get_visible_devices("GPU") and not tf.test.is_gpu_available()
    tf.config.experimental.set_visible_devices(gpus[:2], "GPU")
    for gpu in gpus:
        tf.config.experimental.set_memory_growth(gpu, True)
    limit = [tf.config.LogicalDeviceConfiguration(memory_limit=64)]
    tf.config.set_logical_device_configuration(gpus[1], limit)
    assert tf.config.get_logical_device_configuration(gpus[1]) == limit
    assert tf.config.experimental.get_memory_growth(gpus[0])
    assert tf.config.experimental.get_device_details(gpus[0])["device_name"]
    return [gpu.name for gpu in gpus[:2]]


@pytest.fixture(scope="module")
def gpus():
    with Process(with_package=True, POCL_DEVICES="pthread pthread") as process:
        names = process.run(the_preamble)
        if names is None:
            pytest.skip("needs two devices, as PoCL can give")
        assert names == ["/physical_device:GPU:0", "/physical_device:GPU:1"]
        yield process


def lists():
    found = [
        [(device.name, device.device_type) for device in devices]
        for devices in (tf.config.list_logical_devices(), device_lib.list_local_devices())
    ]
    in_a_function = tf.function(lambda: len(tf.config.list_logical_devices("GPU")))()
    return found, in_a_function, len(tf.config.list_logical_devices("OPENCL"))


def test_lists(gpus):
    both = [("/device:CPU:0", "CPU"), ("/device:GPU:0", "GPU"), ("/device:GPU:1", "GPU")]
    assert gpus.run(lists) == ([both, both], 2, 2)


def strict_placement():
    def doubled(device):
        with tf.device(device):
            return tf.ones(3) * 2

    tf.config.set_soft_device_placement(False)
    try:
        second = tf.config.list_logical_devices("GPU")[1]
        spec = tf.DeviceSpec(device_type="gpu", device_index=1)
        names = ["/GPU:1", "gpu:1", "/job:localhost/device:GPU:1", second, second.name, spec]
        found = [*map(doubled, names), tf.ones(3).gpu(1)]
        trace = tf.function(doubled).get_concrete_function("/GPU:1")
        assert trace()[0] == 2
        found.append(trace.outputs[0].op.inputs[0])
        with keras.device("gpu:1"):
            found.append(keras.Variable(np.ones(3, "float32")).value)
        with pytest.raises((RuntimeError, tf.errors.InvalidArgumentError), match="OPENCL:2"):
            doubled("/GPU:2")
        return [x.device for x in found]
    finally:
        tf.config.set_soft_device_placement(True)


def test_strict_placement(gpus):
    assert all(device.endswith("OPENCL:1") for device in gpus.run(strict_placement))


def memory():
    tf.config.experimental.reset_memory_stats("GPU:1")
    with tf.device("/GPU:1"):
        held = tf.ones([MIB])
        with pytest.raises(tf.errors.ResourceExhaustedError, match=r"of 64.*memory_limit"):
            tf.ones([32 * MIB])
    with pytest.raises(RuntimeError, match="cannot be modified"):
        limit = [tf.config.LogicalDeviceConfiguration(memory_limit=128)]
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("GPU")[1], limit)
    names = ("GPU:1", "/device:GPU:1", "/gpu:1")
    return held.shape[0], [tf.config.experimental.get_memory_info(n)["current"] for n in names]


def test_memory(gpus):
    elements, in_use = gpus.run(memory)
    assert all(4 * elements <= size < 8 * elements for size in in_use)


def sessions():
    def place(device, **options):
        config = v1.ConfigProto(**options) if options else None
        with tf.Graph().as_default(), v1.Session(config=config) as session:
            x = v1.placeholder(tf.float32, [])
            with v1.device(device):
                y = tf.square(x)
            report, wish = v1.RunMetadata(), v1.RunOptions(output_partition_graphs=True)
            assert session.run(y, {x: 3}, wish, report) == 9
        (node,) = (n for g in report.partition_graphs for n in g.node if n.name == y.op.name)
        return node.device.partition("device:")[2]

    return [
        place("/gpu:1"),
        place(lambda op: "/gpu:1"),
        place("", device_count={"GPU": 0}),
        place("/gpu:0", gpu_options=v1.GPUOptions(allow_growth=True, visible_device_list="0")),
    ]


def test_sessions(gpus):
    assert gpus.run(sessions) == ["OPENCL:1", "OPENCL:1", "CPU:0", "OPENCL:0"]


def replicas():
    strategies = [
        tf.distribute.MirroredStrategy(),
        tf.distribute.MirroredStrategy(["GPU:0", "/gpu:1"], tf.distribute.NcclAllReduce()),
        tf.distribute.MirroredStrategy(tf.config.list_logical_devices("GPU")),
        tf.distribute.OneDeviceStrategy("/gpu:1"),
        tf.distribute.MirroredStrategy(["/cpu:0"]),
    ]
    return [
        (
            [device.partition("device:")[2] for device in strategy.extended.worker_devices],
            strategy.reduce("SUM", strategy.run(lambda: tf.ones([])), None),
        )
        for strategy in strategies
    ]


def test_stock_strategies(gpus):
    both = (["OPENCL:0", "OPENCL:1"], 2)
    assert gpus.run(replicas) == [both, both, both, (["OPENCL:1"], 1), (["CPU:0"], 1)]


def warnings_of_two_strategies():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tf.distribute.MirroredStrategy(), tf.distribute.MirroredStrategy()
    return [str(warning.message) for warning in caught], tf.config.list_physical_devices("GPU")


def test_a_plain_import_shows_no_gpu_and_warns_of_the_stock_strategy_once():
    (message,), found = OURS.run(warnings_of_two_strategies)
    assert "using the CPU" in message and "tf_opencl.distribute.MirroredStrategy" in message
    assert not found


def a_mirrored_fit():
    with tf.distribute.MirroredStrategy().scope():
        model = dense()
        model.compile("adam", "mse")
    return fit(model, X[:12], Y[:12]), model.predict(X, verbose=0)


def recurrent_layers(policy):
    keras.config.set_dtype_policy(policy)
    keras.utils.set_random_seed(0)
    use_cudnn = bool(tf.config.list_physical_devices("GPU")) or "auto"
    lstm = keras.layers.LSTM(2, return_sequences=True, dropout=0.2, use_cudnn=use_cudnn)
    model = keras.Sequential([keras.Input([2, 2]), lstm, keras.layers.GRU(2)])
    model.compile("sgd", "mse")
    return fit(model, X[:8].reshape(8, 2, 2), Y[:8]), model.jit_compile


def batches_sent_ahead():
    data = tf.data.Dataset.range(3, output_type=tf.float32)
    gpu = tf.test.gpu_device_name() or "/cpu:0"
    return list(data.apply(tf.data.experimental.prefetch_to_device(gpu)))


@slow
@pytest.mark.parametrize("program", [a_mirrored_fit, batches_sent_ahead])
def test_as_stock(gpus, program):
    assert_as_stock(program, ours=gpus, atol=1e-5)


@slow
@pytest.mark.parametrize(("policy", "tolerance"), [("float32", 1e-5), ("mixed_float16", 1e-2)])
def test_recurrent_layers_train_without_cudnn(gpus, policy, tolerance):
    assert_as_stock(recurrent_layers, policy, ours=gpus, atol=tolerance)
