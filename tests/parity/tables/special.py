"""Special functions, on both sides of each point where the method changes."""

import numpy as np
import tensorflow as tf

from ..rows import Row, data, positive, uniform

EDGES = [0, 1, -1, -2, np.inf, -np.inf, np.nan]
SIZES = np.concatenate([np.geomspace(1e-4, 60, 150), [1, 1.5, 2]])
BOTH_SIGNS = data([*SIZES, *-SIZES, *EDGES])
GRID = np.array([-2, -1.5, 0, 0.25, 0.5, 1, 2, 3, 7.5, 13, 30, np.nan])
SHAPES = data(GRID[:, None])
POINTS = data([*GRID, 1e-3, 25, 35, np.inf])
FRACTIONS = np.concatenate([np.linspace(0, 1, 41), np.geomspace(1e-30, 0.02, 20)])
FRACTIONS_AND_EDGES = data([*FRACTIONS, *(1 - FRACTIONS), *-FRACTIONS, 2, *EDGES])


def _precise(op, *args, **options):
    """Compared with the CPU's float64 kernel, as its float32 one is often less exact than ours."""
    raw_op = getattr(tf.raw_ops, op)

    def reference(*inputs):
        names = raw_op.__signature__.parameters
        wide = {name: tf.cast(x, tf.float64) for name, x in zip(names, inputs, strict=False)}
        return tf.cast(raw_op(**wide), inputs[0].dtype)

    return Row(op, *args, reference=reference, diff=0, **options)


_UNARY = ["Dawsn", "Expint", "FresnelCos", "FresnelSin", "Spence"]
_UNARY += [f"Bessel{kind}{order}" for kind in "IJKY" for order in "01"]
_UNARY += [f"Bessel{kind}{order}e" for kind in "IK" for order in "01"]

ROWS = [
    *(_precise(op, BOTH_SIGNS) for op in _UNARY),
    *(Row(op, positive(7), slow=True) for op in [*_UNARY, "Digamma"]),
    _precise("Digamma", BOTH_SIGNS),
    _precise("Erfinv", data([*np.linspace(-1, 1, 81), 0.999, 1e-20, 2, *EDGES])),
    Row("Erfinv", uniform(7, low=-0.9, high=0.9), slow=True),
    _precise("Ndtri", FRACTIONS_AND_EDGES),
    Row("Ndtri", uniform(7, low=0.1, high=0.9), slow=True),
    _precise("Polygamma", data([[-1], [0], [0.5], [1], [2], [3], [6]]), data([*GRID[2:], -0.75])),
    Row("Polygamma", [1, 2], positive(3, 2), slow=True),
    Row("Polygamma", positive(3), positive(2), error=True),
    _precise("Zeta", SHAPES, data([-100.5, -2, -2.25, 0, 0.25, 1, 2.5, 30, 1e6, np.inf, np.nan])),
    Row("Zeta", [2, 3.5], positive(3, 2), slow=True),
    _precise("Igamma", SHAPES, POINTS),
    _precise("Igamma", data([[900], [1100], [5000]]), data([850, 900, 1000, 1150, 4950, 5100])),
    Row("Igamma", positive(3, 1), positive(4), slow=True),
    _precise("Igammac", SHAPES, POINTS),
    _precise("Igammac", data([[900], [1100], [5000]]), data([850, 900, 1000, 1150, 4950, 5100])),
    _precise("IgammaGradA", SHAPES, POINTS),
    _precise("RandomGammaGrad", SHAPES, POINTS),
    _precise("RandomGammaGrad", data([[900], [1100], [1500]]), data([850, 1000, 1150, 1550])),
    _precise("Betainc", *map(data, np.meshgrid(GRID[1:], GRID[1:], [-1, 0, 0.05, 0.5, 0.9, 1, 2]))),
    _precise("Betainc", data(300), data(200), data(np.linspace(0.5, 0.7, 9))),
    Row("Betainc", positive(5), positive(5), uniform(5, low=0.1, high=0.9), slow=True),
    Row("Betainc", positive(3, 1), positive(3, 2), uniform(3, 2), error=True),
]
