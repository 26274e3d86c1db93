"""tf_opencl.profile(), and the device's part in TensorFlow's profiler."""

import json

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.tsl.profiler.protobuf import xplane_pb2

import tf_opencl
from tf_opencl import _native

X = np.ones((16, 16), "float32")


@pytest.fixture(scope="module")
def work():
    step = tf.function(lambda x: tf.tanh(x, name="my_tanh"), autograph=False)
    step(tf.identity(X))
    return lambda: [step(tf.identity(X)).numpy() for _ in range(3)]


def test_rows_count_launches_and_transfers(work):
    launches = _native.counters()["launches"]
    with tf_opencl.profile() as p:
        work()
    assert p.launches == _native.counters()["launches"] - launches == 3
    assert 0 < p.device_seconds <= p.wall_seconds
    rows = {row.kernel: row for row in p.rows("ops")}
    assert (rows[""].count, rows["upload"].bytes, rows["download"].bytes) == (3, 3072, 3072)
    assert "my_tanh" in rows[""].ops and "my_tanh" in str(p)
    assert "in 2 more rows" in p.table(limit=1) and "my_tanh" not in p.table(by="kernel")
    with pytest.raises(ValueError, match="both, kernel, ops"):
        p.rows("op")


def test_it_counts_plans_programs_and_waits(work):
    with tf_opencl.profile() as warm:
        work()
    assert (warm.plans, warm.programs, warm.waits) == (0, 0, 3)
    step = tf.function(lambda x: tf.cos(tf.sin(x) * x) * x, autograph=False)
    with tf_opencl.profile() as cold:
        for rows in 3, 5:  # A new shape needs a plan, but no program.
            step(tf.identity(X[:rows]))
    assert cold.plans >= 2 and (cold.programs, cold.waits) == (1, 0)
    assert f"{cold.plans} plans made, 1 programs built, 0 waits" in str(cold)


def test_the_trace_has_an_event_for_each_command(work, tmp_path):
    with tf_opencl.profile() as p:
        work()
    p.save_trace(tmp_path / "trace.json")
    title, *entries = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert title["args"]["name"].startswith("OPENCL:0")
    lanes = {entry["tid"]: entry["args"]["name"] for entry in entries if entry["ph"] == "M"}
    events = sorted((entry for entry in entries if entry["ph"] == "X"), key=lambda e: e["ts"])
    assert [event["cat"] for event in events] == ["transfer", "kernel", "transfer"] * 3
    assert [lanes[event["tid"]] for event in events] == ["Transfers", "Kernels", "Transfers"] * 3


def test_an_exception_ends_the_profile(work):
    with pytest.raises(KeyError), tf_opencl.profile() as failed:
        raise KeyError
    work()
    assert failed.launches == 0 and "0 launches" in str(failed)


def test_tensorflows_profiler_has_the_kernels_on_the_hosts_clock(work, tmp_path):
    profiler = tf.profiler.experimental
    with profiler.Profile(str(tmp_path)), tf_opencl.profile() as p, profiler.Trace("the work"):
        work()
    space = xplane_pb2.XSpace.FromString(next(tmp_path.glob("**/*.xplane.pb")).read_bytes())
    spans = {}
    for plane in space.planes:
        for line in plane.lines:
            for event in line.events:
                start = line.timestamp_ns + event.offset_ps / 1000
                name = plane.event_metadata[event.metadata_id].name
                spans.setdefault((plane.name, name), []).append((start, event.duration_ps / 1000))
    ((begin, length),) = spans["/host:CPU", "the work"]
    (kernels,) = (v for (plane, name), v in spans.items() if "OPENCL" in plane and "tanh" in name)
    assert len(kernels) == p.launches == 3
    assert all(begin <= start <= begin + length for start, _ in kernels)
