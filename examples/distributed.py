"""Trains one model on several OpenCL devices. Every way gives the same weights.

python examples/distributed.py                 # all devices of this machine
mpirun -np 2 python examples/distributed.py    # a process for each device; or srun, or TF_CONFIG
"""

import argparse
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import tf_opencl

GLOBAL_BATCH = 64


def make_dataset() -> tf.data.Dataset:
    """Noisy copies of ten patterns. Every worker builds all of it, and is dealt its share."""
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 10, 8 * GLOBAL_BATCH)
    features = rng.normal(size=(10, 32))[labels] + rng.normal(size=(len(labels), 32))
    dataset = tf.data.Dataset.from_tensor_slices((features.astype("float32"), labels))
    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
    return dataset.batch(GLOBAL_BATCH).with_options(options)


def make_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [keras.Input((32,)), keras.layers.Dense(64, activation="tanh"), keras.layers.Dense(10)]
    )
    model.compile(
        keras.optimizers.SGD(0.05, momentum=0.9),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        metrics=["accuracy"],
    )
    return model


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--backup", metavar="DIR", help="resume from here after a failure")
    parser.add_argument("--weights", type=Path, metavar="FILE.npz", help="save the result")
    arguments = parser.parse_args()

    # Without a launcher this is one worker with every device, like MirroredStrategy().
    strategy = tf_opencl.distribute.MultiWorkerMirroredStrategy()
    is_chief = strategy.extended.should_checkpoint
    print(f"{strategy.num_replicas_in_sync} replicas; here {strategy.extended.worker_devices}")
    with strategy.scope():
        model = make_model()
    callbacks = [keras.callbacks.BackupAndRestore(arguments.backup)] if arguments.backup else []
    model.fit(
        make_dataset(),
        epochs=arguments.epochs,
        callbacks=callbacks,
        shuffle=False,
        verbose=2 if is_chief else 0,
    )
    if is_chief and arguments.weights:
        np.savez(arguments.weights, *model.get_weights())


if __name__ == "__main__":
    main()
