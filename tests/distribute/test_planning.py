"""Packs and cluster addresses, which need no second device."""

import numpy as np
import pytest
import tensorflow as tf

from tf_opencl.distribute import all_reduce, launchers

SLURM = {
    "SLURM_STEP_NODELIST": "node[09-10],big",
    "SLURM_STEP_TASKS_PER_NODE": "2(x2),1",
    "SLURM_NODEID": "1",
    "SLURM_LOCALID": "1",
    "SLURM_JOB_ID": "77",
    "SLURM_STEP_ID": "0",
}


@pytest.mark.parametrize("seed", range(5))
def test_packs_are_few_and_hold_each_tensor_once_starting_from_the_last(seed):
    sizes = np.random.default_rng(seed).lognormal(10, 3, 200).astype(int)
    packs = all_reduce.plan_packs([tf.TensorSpec([size]) for size in sizes])
    assert 1 < len(packs) <= all_reduce.PACKS
    assert [position for pack in packs for position in pack] == list(range(199, -1, -1))


def test_packs_keep_dtypes_and_unknown_shapes_apart():
    specs = [tf.TensorSpec([2]), tf.TensorSpec([2], tf.half), tf.TensorSpec([None])] * 2
    assert all_reduce.plan_packs(specs) == [[5], [4, 1], [3, 0], [2]]


def test_bytes_per_pack_is_obeyed():
    assert all_reduce.plan_packs([tf.TensorSpec([2])] * 5, 16) == [[4, 3], [2, 1], [0]]


def test_slurm_tasks_are_numbered_node_by_node():
    launch = launchers.detect(SLURM)
    port = int(launch.addresses[0].partition(":")[2])
    assert launch.addresses == [
        *(f"{host}:{port + task}" for host in ("node09", "node10") for task in range(2)),
        f"big:{port}",
    ]
    assert (launch.rank, launch.local_rank) == (3, 1)
    assert launchers.detect(SLURM | {"SLURM_JOB_ID": "78"}).addresses != launch.addresses


def test_tf_config_comes_before_a_launcher():
    assert launchers.detect(SLURM | {"TF_CONFIG": '{"cluster": {}}'}) is None


def test_a_batch_script_without_srun_is_one_worker():
    assert launchers.detect({"SLURM_JOB_ID": "77", "SLURM_PROCID": "0"}) is None


def test_a_missing_variable_is_named():
    with pytest.raises(ValueError, match="SLURM_NODEID"):
        launchers.detect({name: value for name, value in SLURM.items() if name != "SLURM_NODEID"})
