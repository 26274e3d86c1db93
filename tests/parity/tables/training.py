"""The optimizers' update rules, dense and sparse."""

import numpy as np
import tensorflow as tf

from ..rows import Row, data, normal, positive, uniform, variable

VAR = variable(normal(6, 5))
SUM = variable(positive(6, 5))
SMALL = variable(uniform(6, 5, low=-0.3, high=0.3))
GRAD = normal(6, 5)
DISTINCT_ROWS = data([4, 0, 5, 2])
REPEATED_ROWS = data([4, 1, 4, 0, 4, 1])
LR, L1, L2, DECAY, EPSILON = 0.125, 0.75, 0.5, 0.875, 0.0625


def dense(name, *args, **options):
    return Row(f"ResourceApply{name}", *args, **options)


def sparse(name, *args, indices, **options):
    """The dense op's arguments, with a gradient for `indices` in the place of GRAD."""
    at = args.index(GRAD)
    grad = normal(len(indices.draw(None, None)), 5)
    return Row(f"ResourceSparseApply{name}", *args[:at], grad, indices, *args[at + 1 :], **options)


def both(name, *args, **options):
    return [dense(name, *args, **options), sparse(name, *args, indices=DISTINCT_ROWS, **options)]


ADAM = (0.5, 0.75, LR, DECAY, 0.9375, EPSILON, GRAD)
MOMENTUM = (VAR, SMALL, LR, GRAD, DECAY)
FTRL = (VAR, SUM, SMALL, GRAD, LR, L1, L2)

ROWS = [
    dense("GradientDescent", VAR, LR, GRAD),
    dense("GradientDescent", variable(normal(0, 5)), LR, normal(0, 5)),
    dense("GradientDescent", VAR, [LR], GRAD, error=True),
    dense("GradientDescent", VAR, LR, normal(5), error=True),
    *both("ProximalGradientDescent", VAR, LR, L1, L2, GRAD),
    *both("Momentum", *MOMENTUM),
    *both("Momentum", *MOMENTUM, use_nesterov=True, slow=True),
    *both("KerasMomentum", *MOMENTUM),
    *both("KerasMomentum", *MOMENTUM, use_nesterov=True, slow=True),
    dense("Momentum", VAR, variable(normal(5)), LR, GRAD, DECAY, error=True),
    sparse("Momentum", *MOMENTUM, indices=REPEATED_ROWS),
    sparse("Momentum", *MOMENTUM, indices=data(np.zeros(0)), launches=False),
    sparse("Momentum", *MOMENTUM, indices=data([0, 6]), error=True),
    sparse("Momentum", *MOMENTUM, indices=data([-1]), Tindices=tf.int64, error=True),
    *both("Adagrad", VAR, SUM, LR, GRAD),
    *both("Adagrad", VAR, SUM, LR, GRAD, update_slots=False, slow=True),
    *both("AdagradV2", VAR, SUM, LR, EPSILON, GRAD),
    *both("ProximalAdagrad", VAR, SUM, LR, L1, L2, GRAD),
    *both("AdagradDA", VAR, SMALL, SUM, GRAD, LR, 0.125, L2, 3),
    *both("Adadelta", VAR, SUM, SUM, LR, DECAY, EPSILON, GRAD),
    *both("RMSProp", VAR, SUM, SMALL, LR, DECAY, 0.5, EPSILON, GRAD),
    *both("CenteredRMSProp", VAR, SMALL, SUM, SMALL, LR, DECAY, 0.5, EPSILON, GRAD),
    dense("Adam", VAR, SMALL, SUM, *ADAM),
    dense("Adam", VAR, SMALL, SUM, *ADAM, use_nesterov=True),
    dense("AdamWithAmsgrad", VAR, SMALL, SUM, SUM, *ADAM),
    dense("AdaMax", VAR, SMALL, SUM, *ADAM[1:]),
    dense("AddSign", VAR, SMALL, LR, 1.5, 0.5, DECAY, GRAD),
    dense("PowerSign", VAR, SMALL, LR, 1.5, 0.5, DECAY, GRAD),
    *both("Ftrl", *FTRL, -0.5),
    *both("Ftrl", *FTRL, -0.25, multiply_linear_by_lr=True, slow=True),
    *both("FtrlV2", *FTRL, 0.25, -0.75, multiply_linear_by_lr=True),
    *both("FtrlV2", *FTRL, 0.25, -0.5, slow=True),
]
