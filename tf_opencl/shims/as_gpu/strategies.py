"""TensorFlow's mirrored strategies would pick the CPU, and NCCL. Here they work as ours do."""

from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import private, replace
from tf_opencl.distribute import strategies

CardToCard = private("tensorflow.python.distribute.cross_device_ops:AllReduceCrossDeviceOps")
Options = tf.distribute.experimental.CommunicationOptions


def install() -> None:
    _mirror(tf.distribute.MirroredStrategy)
    _mirror(tf.compat.v1.distribute.MirroredStrategy)
    _mirror_across_workers(tf.distribute.MultiWorkerMirroredStrategy)


def _mirror(strategy_class: Any) -> None:
    stock = strategy_class.__init__

    @replace(strategy_class, "__init__")
    def initialize(self: Any, devices: Any = None, cross_device_ops: Any = None) -> None:
        names = [getattr(device, "name", device) for device in devices or ()]
        types = {tf.DeviceSpec.from_string(str(name)).device_type for name in names}
        if not placement.visible_indices() or (types and placement.DEVICE_TYPE not in types):
            return stock(self, devices, cross_device_ops)
        all_reduce = None if isinstance(cross_device_ops, CardToCard) else cross_device_ops
        super(strategy_class, self).__init__(strategies.one_worker(self, names, all_reduce))


def _mirror_across_workers(strategy_class: Any) -> None:
    stock = strategy_class.__init__

    @replace(strategy_class, "__init__")
    def initialize(
        self: Any, cluster_resolver: Any = None, communication_options: Any = None
    ) -> None:
        if not placement.visible_indices():
            return stock(self, cluster_resolver, communication_options)
        given = communication_options or Options()
        without_nccl = Options(given.bytes_per_pack, given.timeout_seconds)
        extended = strategies.ManyWorkers(self, cluster_resolver, without_nccl)
        super(strategy_class, self).__init__(extended)
