"""Sums values over the replicas by way of the host.

Two OpenCL devices share no memory, so every byte between them passes through the host anyway.
Adding there moves each value once in each direction, gives all replicas the same bits whoever made
their devices, and leaves the sum where TensorFlow's collectives can take it to other machines.
"""

import math
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tf_opencl.compatibility import private
from tf_opencl.distribute.overlap import Stages

Mirrored = private("tensorflow.python.distribute.values:Mirrored")
devices_of = private("tensorflow.python.distribute.cross_device_ops:get_devices_from")
add_all = private(
    "tensorflow.python.distribute.cross_device_utils:aggregate_tensors_or_indexed_slices"
)
divide = private(
    "tensorflow.python.distribute.cross_device_utils:divide_by_n_tensors_or_indexed_slices"
)
private("tensorflow:distribute.CrossDeviceOps", "_num_between_graph_workers", "_gather")

# Enough packs that one can travel while the next is computed, and few and large enough that the
# cost of starting a transfer doesn't count.
PACKS = 3
SMALLEST_PACK_BYTES = 1 << 20


def plan_packs(tensors: Sequence[Any], bytes_per_pack: int = 0) -> list[list[int]]:
    """Groups the positions of `tensors` into packs of one dtype.

    The last tensors come first, as the gradients of the last layers are the first to be ready.
    A sparse tensor, or one of unknown shape, is a pack by itself.
    """
    sizes = {i: size for i, size in enumerate(map(_bytes, tensors)) if size is not None}
    target = bytes_per_pack or max(math.ceil(sum(sizes.values()) / PACKS), SMALLEST_PACK_BYTES)
    packs: list[list[int]] = []
    unfilled: dict[Any, tuple[list[int], int]] = {}
    for position in reversed(range(len(tensors))):
        if position not in sizes:
            packs.append([position])
            continue
        dtype = tensors[position].dtype
        pack, filled = unfilled.pop(dtype, ([], 0))
        if not pack:
            packs.append(pack)
        pack.append(position)
        if filled + sizes[position] < target:
            unfilled[dtype] = pack, filled + sizes[position]
    return packs


class HostAllReduce(tf.distribute.CrossDeviceOps):
    """Reduces on the device `host`, and then with `across_workers`, which works on that device."""

    def __init__(self, host: str, across_workers: Any = None, workers: int = 1) -> None:
        super().__init__()
        self._host = host
        self._across_workers = across_workers
        self._workers = workers

    @property
    def _num_between_graph_workers(self) -> int:
        return self._workers

    def reduce_implementation(
        self, reduce_op: Any, per_replica_value: Any, destinations: Any, options: Any
    ) -> Any:
        total = self._reduce(reduce_op, per_replica_value.values, options)
        return self.broadcast(total, destinations)

    def batch_reduce_implementation(
        self, reduce_op: Any, value_destination_pairs: Any, options: Any
    ) -> list[Any]:
        by_tensor = [value.values for value, _ in value_destination_pairs]
        targets = [devices_of(destinations) for _, destinations in value_destination_pairs]
        is_uniform = len(set(targets)) == 1 and len(set(map(len, by_tensor))) == 1
        if is_uniform:
            packs = plan_packs([values[0] for values in by_tensor], options.bytes_per_pack)
        else:
            packs = [[position] for position in range(len(by_tensor))]

        # For each pack, each replica's tensors.
        contents = [list(zip(*(by_tensor[i] for i in pack), strict=True)) for pack in packs]
        arrivals = [[self._to_host(_join(tensors)) for tensors in pack] for pack in contents]
        last_arrivals = _overlap(arrivals) if is_uniform and not tf.executing_eagerly() else []

        results: dict[int, Any] = {}
        for pack, replicas, values in zip(packs, contents, arrivals, strict=True):
            total = self._reduce(reduce_op, values, options)
            with tf.control_dependencies(last_arrivals):
                by_target = [_split(total, replicas[0], device) for device in targets[pack[0]]]
            results.update(zip(pack, map(Mirrored, zip(*by_target, strict=True)), strict=True))
        return [results[position] for position in range(len(by_tensor))]

    def _gather_implementation(
        self, per_replica_value: Any, destinations: Any, axis: int, options: Any
    ) -> Any:
        with tf.device(self._host):
            whole = tf.concat(per_replica_value.values, axis)
            if self._workers > 1:
                whole = _only(self._across_workers._gather(whole, whole, axis, options))
        return self.broadcast(whole, destinations)

    def _to_host(self, value: Any) -> Any:
        with tf.device(self._host):
            return tf.identity(value)

    def _reduce(self, reduce_op: Any, values: Sequence[Any], options: Any) -> Any:
        with tf.device(self._host):
            total = add_all(values)
            if self._workers > 1:
                plus = tf.distribute.ReduceOp.SUM
                total = _only(self._across_workers.reduce(plus, total, self._host, options))
            if reduce_op == tf.distribute.ReduceOp.MEAN:
                total = divide(total, len(values) * self._workers)
        return total


def _overlap(arrivals: Sequence[Sequence[Any]]) -> list[Any]:
    """Lets each large pack leave early. Returns what the users of the sums must wait for, so that
    they don't join a stage and hold it up."""
    dense = [pack for pack in arrivals if _bytes(pack[0]) is not None]
    ends = [(_bytes(pack[0]) or 0) >= SMALLEST_PACK_BYTES for pack in dense]
    if not any(ends[:-1]):
        return []
    for packs in zip(*dense, strict=True):
        stages = Stages(tf.compat.v1.get_default_graph())
        for pack, ends_stage in zip(packs, ends, strict=True):
            stages.add(pack, ends_stage)
    return list(dense[-1])


def _bytes(tensor: Any) -> int | None:
    if isinstance(tensor, tf.IndexedSlices) or not tensor.shape.is_fully_defined():
        return None
    return int(tensor.shape.num_elements() * tensor.dtype.size)


def _only(value: Any) -> Any:
    return value.values[0] if isinstance(value, Mirrored) else value


def _join(tensors: Sequence[Any]) -> Any:
    if len(tensors) == 1:
        return tensors[0]
    with tf.device(tensors[0].device):
        return tf.concat([tf.reshape(tensor, [-1]) for tensor in tensors], 0)


def _split(joined: Any, like: Sequence[Any], device: str) -> list[Any]:
    with tf.device(device):
        if len(like) == 1:
            return [tf.identity(joined)]
        pieces = tf.split(joined, [tensor.shape.num_elements() for tensor in like])
        return [tf.reshape(piece, tensor.shape) for piece, tensor in zip(pieces, like, strict=True)]
