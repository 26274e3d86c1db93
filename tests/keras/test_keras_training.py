"""Every public loss, metric and optimizer."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import losses, metrics, optimizers
from keras_sweep import (
    assert_matches_cpu,
    forward_and_backward,
    integers,
    names,
    normal,
    public_classes,
    uniform,
    values_of,
)

CLASS_COUNT = 6
LABELS = integers(24, high=CLASS_COUNT)
ONE_HOT = np.eye(CLASS_COUNT, dtype=np.float32)[LABELS]
SCORES = 0.05 + uniform(24, CLASS_COUNT) + 0.4 * ONE_HOT
PROBABILITIES = SCORES / SCORES.sum(axis=1, keepdims=True)

# Each is the truth, the prediction and the constructor's arguments.
REGRESSION = normal(24, 3), normal(24, 3, seed=1)
BINARY = ONE_HOT, SCORES / 1.5
CATEGORICAL = ONE_HOT, PROBABILITIES
SPARSE = LABELS, PROBABILITIES
PREDICTED_LABELS = LABELS, PROBABILITIES.argmax(axis=1)


def each(case, class_names):
    return dict.fromkeys(class_names.split(), case)


SHARED = {
    **each(BINARY, "BinaryCrossentropy Hinge SquaredHinge"),
    **each(CATEGORICAL, "CategoricalCrossentropy CategoricalHinge KLDivergence Poisson"),
    **each(REGRESSION, "CosineSimilarity MeanAbsoluteError MeanAbsolutePercentageError"),
    **each(REGRESSION, "MeanSquaredError MeanSquaredLogarithmicError"),
    "SparseCategoricalCrossentropy": SPARSE,
}

LOSSES = {
    **SHARED,
    **each(BINARY, "BinaryFocalCrossentropy Dice Tversky"),
    **each(REGRESSION, "Huber LogCosh"),
    **each(SPARSE, "CategoricalGeneralizedCrossEntropy SparseCategoricalFocalCrossentropy"),
    "CategoricalFocalCrossentropy": CATEGORICAL,
    "Circle": (LABELS, 0.3 * normal(24, 4)),
    "CTC": (1 + integers(2, 3, high=4), normal(2, 8, 5)),
}

METRICS = {
    **SHARED,
    **each(BINARY, "AUC BinaryAccuracy BinaryIoU F1Score FBetaScore Precision Recall"),
    **each(BINARY, "FalseNegatives FalsePositives TrueNegatives TruePositives"),
    **each((*BINARY, 0.6), "PrecisionAtRecall RecallAtPrecision"),
    **each((*BINARY, 0.6), "SensitivityAtSpecificity SpecificityAtSensitivity"),
    **each(REGRESSION, "ConcordanceCorrelation PearsonCorrelation"),
    **each(REGRESSION, "LogCoshError R2Score RootMeanSquaredError"),
    **each((None, normal(24)), "Mean Sum"),
    "Accuracy": PREDICTED_LABELS,
    "CategoricalAccuracy": CATEGORICAL,
    "SparseCategoricalAccuracy": SPARSE,
    "TopKCategoricalAccuracy": (*CATEGORICAL, 2),
    "SparseTopKCategoricalAccuracy": (*SPARSE, 2),
    "IoU": (*PREDICTED_LABELS, CLASS_COUNT, [0, 2]),
    "MeanIoU": (*PREDICTED_LABELS, CLASS_COUNT),
    "OneHotIoU": (*CATEGORICAL, CLASS_COUNT, [0, 2]),
    "OneHotMeanIoU": (*CATEGORICAL, CLASS_COUNT),
    "MeanMetricWrapper": (*REGRESSION, losses.huber),
}

OPTIMIZERS = {
    **each(lambda cls: cls(0.1), "Adadelta Adafactor Adagrad Adamax AdamW Ftrl Lamb Lion"),
    **each(lambda cls: cls(0.1), "Muon Nadam ScheduleFreeAdamW"),
    "Adam": lambda cls: cls(0.1, amsgrad=True, global_clipnorm=1.0),
    "RMSprop": lambda cls: cls(0.1, momentum=0.5, centered=True, use_ema=True),
    "SGD": lambda cls: cls(0.1, momentum=0.9, nesterov=True, gradient_accumulation_steps=2),
    "LossScaleOptimizer": lambda cls: cls(optimizers.SGD(0.1), 4.0, dynamic_growth_steps=2),
    "MultiOptimizer": lambda cls: cls(
        optimizers.OptimizerMap(optimizers.SGD(0.1), {".*bias": optimizers.Adam(0.1)})
    ),
}


@pytest.mark.parametrize(
    ("table", "module", "base"),
    [
        (LOSSES, losses, losses.Loss),
        (METRICS, metrics, metrics.Metric),
        (OPTIMIZERS, optimizers, optimizers.Optimizer),
    ],
    ids=["losses", "metrics", "optimizers"],
)
def test_every_public_class_has_a_case(table, module, base):
    assert sorted(public_classes(module, base)) == sorted([*table, base.__name__])


@pytest.mark.parametrize("name", names(LOSSES, ["Huber"]))
def test_loss(name):
    truth, prediction = LOSSES[name]
    loss = getattr(losses, name)()
    assert_matches_cpu(lambda: forward_and_backward(lambda pair: loss(*pair), [truth, prediction]))


@pytest.mark.parametrize("name", names(METRICS, ["AUC"]))
def test_metric(name):
    truth, prediction, *arguments = METRICS[name]

    def run():
        metric = getattr(metrics, name)(*arguments)
        batch = [tf.identity(x) for x in (truth, prediction) if x is not None]

        @tf.function
        def update(batch):
            metric.update_state(*batch)
            return metric.result()

        return [update(batch) for _ in range(2)] + values_of(metric.variables)

    assert_matches_cpu(run)


@pytest.mark.parametrize("name", names(OPTIMIZERS, ["Lamb"]))
def test_optimizer(name):
    def run():
        optimizer = OPTIMIZERS[name](getattr(optimizers, name))
        shapes = {"embedding": (CLASS_COUNT, 4), "kernel": (4, 3), "bias": (3,)}
        variables = [keras.Variable(normal(*shape), name=key) for key, shape in shapes.items()]
        optimizer.build(variables)

        @tf.function
        def step(tokens):
            # The table's gradient is sparse.
            table, kernel, bias = (variable.value for variable in variables)
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(tf.square(tf.gather(table, tokens) @ kernel + bias))
            optimizer.apply(tape.gradient(loss, [table, kernel, bias]), variables)
            return loss

        history = [step(tf.identity(LABELS[i : i + 4])) for i in range(4)]
        return history + values_of(variables + optimizer.variables)

    assert_matches_cpu(run)
