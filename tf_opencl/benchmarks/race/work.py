"""What a job is, and what the jobs share."""

import itertools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

RNG = np.random.default_rng(0)
_CHECKED_STEPS = 2
_CHECKED_OF_A_WEIGHT = 4096


@dataclass(frozen=True)
class Work:
    seconds_for: Callable[[int], float]  # Takes that many steps, and waits for them.
    samples: int  # In a step.
    results: Callable[[], dict[str, np.ndarray]]  # For the check, which takes no other steps.


Job = Callable[[str, bool], Work]
"""Takes the name of the stack, and whether to be small."""


def tokens(vocabulary: int, *shape: int) -> np.ndarray:
    return RNG.integers(1, vocabulary, size=shape, dtype=np.int32)


def normal(*shape: int) -> np.ndarray:
    return RNG.standard_normal(shape, dtype=np.float32)


def pixels(*shape: int) -> np.ndarray:
    return RNG.integers(256, size=shape, dtype=np.uint8)


def use_policy(name: str) -> None:
    import keras

    keras.mixed_precision.set_global_policy(name)


def calls(function: Callable[[], Any], samples: int = 1) -> Work:
    """A step is one call of `function`, which waits for its result."""

    def seconds_for(steps: int) -> float:
        start = time.perf_counter()
        for _ in range(steps):
            function()
        return time.perf_counter() - start

    return Work(seconds_for, samples, lambda: {"output": np.asarray(function())})


def training(stack: str, model: Any, x: Any, y: Any, optimizer: Any, loss: Any = None) -> Work:
    """`fit` with default arguments. The loss defaults to cross-entropy on logits."""
    import keras

    model.compile(optimizer, loss or keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    where = str(model.trainable_weights[0].value.device).lower()
    if stack not in where:
        raise RuntimeError(f"the weights are on {where}")
    if stack == "cuda":
        resident = keras.tree.map_structure(keras.ops.convert_to_tensor, (x, y))
        data = (resident for _ in itertools.count())
    else:
        import tensorflow as tf

        with tf.device("/CPU:0"):
            data = tf.data.Dataset.from_tensors((x, y)).repeat()
    losses = []

    def seconds_for(steps: int) -> float:
        marks = []

        def end(_: int, logs: dict[str, float]) -> None:
            if not math.isfinite(logs["loss"]):  # Reading the loss waits for the device.
                raise ArithmeticError("the loss is not finite")
            marks.append(time.perf_counter())
            losses.append(logs["loss"])

        clock = keras.callbacks.LambdaCallback(
            on_epoch_begin=lambda *_: marks.append(time.perf_counter()), on_epoch_end=end
        )
        model.fit(data, steps_per_epoch=steps, callbacks=[clock], shuffle=False, verbose=0)
        return marks[1] - marks[0]

    def weights() -> np.ndarray:
        flat = (weight.numpy().ravel() for weight in model.trainable_weights)
        return np.concatenate([w[:: -(-w.size // _CHECKED_OF_A_WEIGHT)] for w in flat])

    def results() -> dict[str, np.ndarray]:
        if isinstance(model.optimizer, keras.optimizers.LossScaleOptimizer):
            model.optimizer.initial_scale = 64.0  # The default overflows, which skips the steps.
        before = weights()
        seconds_for(_CHECKED_STEPS)
        return {"loss": np.array(losses), "change": weights() - before}

    return Work(seconds_for, len(y), results)
