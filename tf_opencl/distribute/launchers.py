"""Finds the other workers of a job that was started with TF_CONFIG, mpirun or srun."""

import os
import socket
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from tf_opencl.compatibility import private
from tf_opencl.distribute import open_mpi

_SLURM = "tensorflow.python.distribute.cluster_resolver.slurm_cluster_resolver"
expand_hosts = private(f"{_SLURM}:expand_hostlist")
expand_task_counts = private(f"{_SLURM}:expand_tasks_per_node")

LOOPBACK = "127.0.0.1"
# Below the ports that Linux hands to outgoing connections.
SLURM_PORTS = range(20000, 32000, 64)


@dataclass(frozen=True)
class Launch:
    """Where the workers listen, which of them this is, and which it is on its own machine."""

    addresses: list[str]
    rank: int
    local_rank: int

    def resolver(self) -> Any:
        cluster = tf.train.ClusterSpec({"worker": self.addresses})
        return tf.distribute.cluster_resolver.SimpleClusterResolver(
            cluster, task_type="worker", task_id=self.rank, rpc_layer="grpc"
        )


def detect(environment: Mapping[str, str] = os.environ) -> Launch | None:
    """None if there is no launcher, or if TF_CONFIG leaves the matter to TensorFlow."""
    if environment.get("TF_CONFIG"):
        return None
    # First, since mpirun is often run inside a Slurm job.
    if "OMPI_COMM_WORLD_RANK" in environment:
        return _from_open_mpi(environment)
    if "SLURM_STEP_NODELIST" in environment:
        return _from_slurm(environment)
    return None


def _from_open_mpi(environment: Mapping[str, str]) -> Launch:
    rank, size, local_rank, local_size = (
        int(_required(environment, f"OMPI_COMM_WORLD_{name}"))
        for name in ("RANK", "SIZE", "LOCAL_RANK", "LOCAL_SIZE")
    )
    host = LOOPBACK if size == local_size else socket.gethostname()
    # Held until every rank has chosen, so that no two choose the same port.
    with socket.socket() as reservation:
        reservation.bind((LOOPBACK, 0))
        addresses = open_mpi.all_gather(f"{host}:{reservation.getsockname()[1]}", size)
    return Launch(addresses, rank, local_rank)


def _from_slurm(environment: Mapping[str, str]) -> Launch:
    nodes, tasks, node, local_rank, job, step = (
        _required(environment, f"SLURM_{name}")
        for name in (
            "STEP_NODELIST",
            "STEP_TASKS_PER_NODE",
            "NODEID",
            "LOCALID",
            "JOB_ID",
            "STEP_ID",
        )
    )
    hosts, counts = expand_hosts(nodes), expand_task_counts(tasks)
    # The tasks can't talk yet. Ports that follow from the step's name keep two jobs apart.
    first_port = SLURM_PORTS[zlib.crc32(f"{job}.{step}".encode()) % len(SLURM_PORTS)]
    addresses = [
        f"{host if len(hosts) > 1 else LOOPBACK}:{first_port + task}"
        for host, count in zip(hosts, counts, strict=True)
        for task in range(count)
    ]
    # Not SLURM_PROCID, which a cyclic distribution deals out across the nodes.
    return Launch(addresses, sum(counts[: int(node)]) + int(local_rank), int(local_rank))


def _required(environment: Mapping[str, str], name: str) -> str:
    if name not in environment:
        raise ValueError(f"The launcher has not set {name}. Describe the job in TF_CONFIG instead.")
    return environment[name]
