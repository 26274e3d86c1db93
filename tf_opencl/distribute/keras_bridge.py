"""Where Keras 3 fails or stalls under a distribution strategy, as it does under the stock ones.

Only this package's strategies are affected.
"""

import contextlib
import json
import os
import uuid
from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from tf_opencl.compatibility import private, replace
from tf_opencl.distribute.strategies import ManyWorkers, is_ours

trainer = private("keras.src.backend.tensorflow.trainer", "reduce_per_replica")
Model = private("keras:Model", "_maybe_symbolic_build")
Backup = private(
    "keras.src.callbacks.backup_and_restore:BackupAndRestore",
    *("_save_model", "_weights_path", "_training_metadata_path"),
    *("_current_epoch", "_last_batch_seen"),
)
Batches = private(
    "tensorflow.python.distribute.input_lib:DistributedIteratorBase",
    *("get_next_as_optional", "_strategy"),
)


def install() -> None:
    _build_from_one_replica()
    _average_logs_together()
    _share_backups()
    _count_batches_on_host()


def _build_from_one_replica() -> None:
    """To learn its shapes, Keras averages the first batch over the replicas. That fails across
    workers, and wherever the batch doesn't divide evenly."""
    stock = Model._maybe_symbolic_build

    @replace(Model, "_maybe_symbolic_build")
    def maybe_symbolic_build(self: Any, iterator: Any = None, data_batch: Any = None) -> None:
        strategy = self.distribute_strategy
        if iterator is not None and is_ours(strategy):
            _, _, batches = next(iter(iterator))
            iterator, data_batch = None, strategy.experimental_local_results(next(batches))[0]
        stock(self, iterator, data_batch)


def _average_logs_together() -> None:
    """Across workers Keras averages each log along axis 0, which a scalar lacks. On one machine it
    spends a transfer on each."""
    stock = trainer.reduce_per_replica

    @replace(trainer, "reduce_per_replica")
    def reduce_per_replica(values: Any, strategy: Any, reduction: str) -> Any:
        has_replicas = is_ours(strategy) and strategy.num_replicas_in_sync > 1
        logs = tf.nest.flatten(values)
        if not (has_replicas and reduction == "auto" and logs):
            return stock(values, strategy, reduction)
        device = strategy.extended.worker_devices[0]
        means = strategy.extended.batch_reduce_to("MEAN", [(log, device) for log in logs])
        local = [strategy.experimental_local_results(mean)[0] for mean in means]
        return tf.nest.pack_sequence_as(values, local)


def _count_batches_on_host() -> None:
    """Keras asks eagerly whether there is another batch. On the default device, the answer would
    have to wait for the step before."""
    stock = Batches.get_next_as_optional

    @replace(Batches, "get_next_as_optional")
    def get_next_as_optional(self: Any) -> Any:
        on_host = is_ours(self._strategy) and tf.executing_eagerly()
        with tf.device("/device:CPU:0") if on_host else contextlib.nullcontext():
            return stock(self)


def _share_backups() -> None:
    """Every worker saves and restores. In a shared folder they would write into one open file, and
    delete it under each other."""
    stock_save, stock_end = Backup._save_model, Backup.on_train_end

    @replace(Backup, "_save_model")
    def save_model(self: Any) -> None:
        if not isinstance(self.model.distribute_strategy.extended, ManyWorkers):
            return stock_save(self)
        tf.io.gfile.makedirs(os.fspath(self.backup_dir))
        with (
            _draft_of(self._training_metadata_path) as notes,
            _draft_of(self._weights_path) as path,
        ):
            self.model.save_weights(path)
            with tf.io.gfile.GFile(notes, "w") as file:
                json.dump({"epoch": self._current_epoch, "batch": self._last_batch_seen}, file)

    @replace(Backup, "on_train_end")
    def on_train_end(self: Any, logs: Any = None) -> None:
        strategy = self.model.distribute_strategy
        if not isinstance(strategy.extended, ManyWorkers):
            return stock_end(self, logs)
        strategy.reduce("SUM", tf.zeros([]), axis=None).numpy()  # Waits until all have saved.
        with contextlib.suppress(FileNotFoundError, tf.errors.NotFoundError):
            stock_end(self, logs)


@contextlib.contextmanager
def _draft_of(path: Any) -> Iterator[str]:
    """A name to write to. The finished file then replaces `path` in one step."""
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f"{uuid.uuid4().hex}.{name}")
    yield draft
    tf.io.gfile.rename(draft, os.fspath(path), overwrite=True)
