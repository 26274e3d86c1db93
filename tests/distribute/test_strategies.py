"""Several devices and several workers give what one device gives."""

import json
import re
import signal
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from jobs import MPIRUN, run, run_workers, slurm_tasks, started, tf_configs

from tf_opencl import _native

EXAMPLE = Path(__file__).parents[2] / "examples" / "distributed.py"
PROGRAMS = Path(__file__).with_name("programs.py")
DRIVERS = Path("/etc/OpenCL/vendors")
TWO_DEVICES = {"POCL_DEVICES": "pthread pthread", "TF_OPENCL_VISIBLE_DEVICES": "0,1"}
ONE_DEVICE = {"TF_OPENCL_VISIBLE_DEVICES": "0"}
# What docs/distributed.md promises.
SECONDS_TO_NOTICE_A_DEATH = 30

pytestmark = pytest.mark.skipif(
    _native.devices()[0].platform != "Portable Computing Language", reason="needs PoCL's devices"
)


@pytest.fixture(scope="module")
def one_device_weights(tmp_path_factory):
    path = tmp_path_factory.mktemp("reference") / "weights.npz"
    assert "1 replicas" in run(EXAMPLE, "--weights", path, environment=ONE_DEVICE)
    return np.load(path)


@pytest.fixture
def weights(tmp_path):
    return tmp_path / "weights.npz"


def assert_same_weights(path, expected):
    found = np.load(path)
    assert found.files == expected.files and found.files
    for name in expected.files:
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-5, atol=1e-6)


def test_example_on_two_devices(weights, one_device_weights):
    assert "2 replicas" in run(EXAMPLE, "--weights", weights, environment=TWO_DEVICES)
    assert_same_weights(weights, one_device_weights)


@pytest.mark.needs("mpirun")
def test_example_under_mpirun(weights, one_device_weights):
    output = run(EXAMPLE, "--weights", weights, environment=TWO_DEVICES, launcher=MPIRUN)
    assert output.count("2 replicas") == 2
    assert_same_weights(weights, one_device_weights)


@pytest.mark.slow
@pytest.mark.parametrize(("describe_job", "replicas"), [(slurm_tasks, 2), (tf_configs, 4)])
def test_example_on_two_workers_with_two_devices_each(
    describe_job, replicas, weights, one_device_weights
):
    arguments = EXAMPLE, "--weights", weights
    outputs = run_workers(*arguments, environments=describe_job(), devices=TWO_DEVICES)
    assert all(f"{replicas} replicas" in output for output in outputs)
    assert_same_weights(weights, one_device_weights)


@pytest.mark.slow
@pytest.mark.needs(str(DRIVERS / "rusticl.icd"))
def test_example_on_devices_of_two_makes(weights, one_device_weights):
    two_makes = {
        "OCL_ICD_VENDORS": str(DRIVERS),
        "RUSTICL_ENABLE": "llvmpipe",
        "TF_OPENCL_VISIBLE_DEVICES": "pthread,llvmpipe",
    }
    assert "2 replicas" in run(EXAMPLE, "--weights", weights, environment=two_makes)
    assert_same_weights(weights, one_device_weights)


def test_custom_loops_and_keras_on_two_devices():
    run(PROGRAMS, "compare_with_one_device", "MirroredStrategy", environment=TWO_DEVICES)


@pytest.mark.slow
def test_custom_loops_and_keras_on_two_workers():
    arguments = PROGRAMS, "compare_with_one_device", "MultiWorkerMirroredStrategy"
    run_workers(*arguments, environments=tf_configs(), devices=ONE_DEVICE)


@pytest.mark.slow
def test_packs_overlap_with_a_fused_backward_pass():
    run(PROGRAMS, "count_commands", environment=TWO_DEVICES)


@pytest.mark.slow
def test_the_driver_gets_the_few_transfers_that_the_benchmark_reports(tmp_path):
    log = tmp_path / "commands.txt"
    tracing = {"POCL_TRACING": "text", "POCL_TRACING_OPT": str(log)}
    command = "-m tf_opencl allreduce --json --batch 2 --size 32 --steps 1"
    output = run(*command.split(), environment=TWO_DEVICES | tracing)
    reported = json.loads(output[output.rindex('{\n  "replicas"') :])["transfers"]

    # The counted step comes last, and starts on a queue of its own.
    lines = [line.split(" | ") for line in log.read_text().splitlines() if "| queued" in line]
    commands = [fields[2:5] for fields in lines]
    last_queues = {device: queue for device, queue, _ in commands}
    first = next(i for i, (device, queue, _) in enumerate(commands) if queue == last_queues[device])
    counts = Counter((device, kind) for device, _, kind in commands[first:])
    for way, kind in (("uploads", "write_buffer"), ("downloads", "read_buffer")):
        assert 3 <= max(counts[device, kind] for device in last_queues) == reported[way] <= 10


@pytest.mark.needs("mpirun")
@pytest.mark.slow
def test_the_benchmark_under_mpirun():
    command = "-m tf_opencl allreduce --batch 2 --size 32 --steps 1"
    output = run(*command.split(), environment=TWO_DEVICES, launcher=MPIRUN)
    counts = re.findall(r"loads a step and device +at most (\d+)", output)
    assert len(counts) == 2 and all(3 <= int(count) <= 10 for count in counts), output


@pytest.mark.slow
def test_overlap_changes_no_weights():
    run(PROGRAMS, "train_in_stages", environment=TWO_DEVICES)


@pytest.mark.parametrize("victim", [1, pytest.param(0, marks=pytest.mark.slow)])
def test_a_killed_worker_fails_the_job_and_it_resumes(
    victim, tmp_path, weights, one_device_weights
):
    options = "--backup", tmp_path / "backup", "--weights", weights
    configs = [config | ONE_DEVICE for config in tf_configs()]
    with (
        started(PROGRAMS, "die_in_second_epoch", *options, environment=configs[victim]) as killed,
        started(EXAMPLE, *options, environment=configs[1 - victim]) as survivor,
    ):
        killed.finish(-signal.SIGKILL)
        output = survivor.finish(status=None, seconds=SECONDS_TO_NOTICE_A_DEATH)
    assert "UnavailableError" in output and not weights.exists()

    chief, _ = run_workers(EXAMPLE, *options, environments=tf_configs(), devices=ONE_DEVICE)
    assert "Epoch 1/3" not in chief and "Epoch 2/3" in chief
    assert_same_weights(weights, one_device_weights)
    assert not (tmp_path / "backup").exists()
