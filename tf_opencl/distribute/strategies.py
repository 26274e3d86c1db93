"""TensorFlow's two mirrored strategies, on OpenCL devices. Left alone they would pick the CPU."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import private
from tf_opencl.distribute import launchers
from tf_opencl.distribute.all_reduce import HostAllReduce
from tf_opencl.placement import DEVICE_TYPE

MirroredExtended = private(
    "tensorflow.python.distribute.mirrored_strategy:MirroredExtended", "_update"
)
CollectiveExtended = private(
    "tensorflow.python.distribute.collective_all_reduce_strategy:CollectiveAllReduceExtended",
    *("_initialize_local_devices", "_get_variable_creator_initial_value", "_get_cross_device_ops"),
    *("_cross_device_ops", "_host_cross_device_ops", "_num_workers", "_worker_device"),
)


class MirroredStrategy(tf.distribute.MirroredStrategy):
    """A replica on each of `devices`; by default, on every visible OpenCL device."""

    def __init__(self, devices: Sequence[str] | None = None, cross_device_ops: Any = None) -> None:
        # The parent's constructor would only do this with its own class of `extended`.
        tf.distribute.Strategy.__init__(self, one_worker(self, devices, cross_device_ops))


class MultiWorkerMirroredStrategy(tf.distribute.MultiWorkerMirroredStrategy):
    """Replicas in several processes. Create it before the first op, tensor or model.

    Under mpirun or srun, each process takes one OpenCL device. With TF_CONFIG or a
    `cluster_resolver`, and without any of them, it takes all that are visible.
    """

    def __init__(self, cluster_resolver: Any = None, communication_options: Any = None) -> None:
        launch = None if cluster_resolver else launchers.detect()
        if launch:
            _keep_one_device(launch.local_rank)
            cluster_resolver = launch.resolver()
        options = communication_options or tf.distribute.experimental.CommunicationOptions()
        tf.distribute.Strategy.__init__(self, ManyWorkers(self, cluster_resolver, options))


class _OneWorker(MirroredExtended):  # type: ignore[misc, valid-type]
    def _update(self, var: Any, fn: Any, args: Any, kwargs: Any, group: bool) -> Any:
        """Reads an optimizer's variables only once their gradient is there. A value read before
        the all-reduce would still be in use at the update, which would have to copy it."""

        def update(*arguments: Any, **options: Any) -> Any:
            tensors = [x for x in arguments if tf.is_symbolic_tensor(x)]
            with tf.control_dependencies(tensors):
                return fn(*arguments, **options)

        return super()._update(var, update, args, kwargs, group)


class ManyWorkers(_OneWorker, CollectiveExtended):  # type: ignore[misc, valid-type]
    """Runs the replicas on OpenCL devices, and every collective op on the host."""

    def __init__(self, strategy: Any, cluster_resolver: Any, options: Any) -> None:
        super().__init__(strategy, cluster_resolver, options)
        host = tf.DeviceSpec.from_string(self.worker_devices[0])
        self._host = host.replace(device_type="CPU", device_index=0).to_string()
        self._cross_device_ops = HostAllReduce(
            self._host, self._host_cross_device_ops, self._num_workers
        )

    def _initialize_local_devices(self, cluster_resolver: Any, worker_device: str) -> Any:
        return tuple(worker_device + device for device in _local_devices()), DEVICE_TYPE

    def _get_cross_device_ops(self, value: Any) -> Any:
        return self._cross_device_ops

    def _get_variable_creator_initial_value(
        self, replica_id: int, device: str, primary_var: Any, **options: Any
    ) -> Any:
        # The first replica's value is broadcast from the chief.
        return super()._get_variable_creator_initial_value(
            replica_id, device if replica_id else self._host, primary_var, **options
        )


def one_worker(strategy: Any, devices: Sequence[str] | None, cross_device_ops: Any) -> Any:
    all_reduce = cross_device_ops or HostAllReduce("/device:CPU:0")
    return _OneWorker(strategy, devices or _local_devices(), all_reduce)


def is_ours(strategy: Any) -> bool:
    """After `as_gpu()`, so are TensorFlow's own mirrored strategies."""
    return isinstance(strategy.extended, _OneWorker)


def _visible_devices() -> list[Any]:
    devices: list[Any] = tf.config.get_visible_devices(DEVICE_TYPE)
    if not devices:
        raise RuntimeError("No OpenCL device is visible. `tf-opencl devices` tells why.")
    return devices


def _local_devices() -> list[str]:
    return [f"/device:{DEVICE_TYPE}:{index}" for index in range(len(_visible_devices()))]


def _keep_one_device(local_rank: int) -> None:
    """Hides the rest, so that ops outside the replicas don't all land on the first card."""
    if placement.context()._context_handle is not None:
        raise RuntimeError(
            "Create MultiWorkerMirroredStrategy before the first op, tensor or model."
        )
    devices = _visible_devices()
    tf.config.set_visible_devices(devices[local_rank % len(devices)], DEVICE_TYPE)
