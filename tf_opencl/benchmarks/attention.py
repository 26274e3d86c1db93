"""Attention as a case: written out in products and a softmax, for the compiler to recognise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tf_opencl._native import Lazy
from tf_opencl.benchmarks.cases import Case, Shape


@dataclass(frozen=True)
class Attention(Case):
    """The output, and with `backward` the gradients of the queries, keys and values."""

    heads: int
    length: int
    depth: int
    backward: bool = True

    def __str__(self) -> str:
        passes = "both passes" if self.backward else "forward"
        return f"attention {self.heads} of {self.length}x{self.depth}, {passes}"

    def input_shapes(self) -> list[Shape]:
        return [(self.heads, self.length, self.depth)] * (3 + self.backward)

    def flops(self) -> int:
        """Without the products that are computed again."""
        return (12 if self.backward else 4) * self.heads * self.length**2 * self.depth

    def record(self, inputs: Sequence[Lazy], dtype: str) -> Lazy:
        return self.record_all(inputs, dtype)[0]

    def record_all(
        self, inputs: Sequence[Lazy], dtype: str, mask: Lazy | None = None
    ) -> list[Lazy]:
        query, key, value = inputs[:3]
        scale = self.depth**-0.5
        logits = (query @ key.transpose()).cast(dtype).scale(scale)
        if mask is not None:
            logits = logits + mask
        powers = (logits - logits.max([2], keep_dims=True)).exp()
        softmax = powers / powers.sum([2], keep_dims=True)
        weights = softmax.cast(dtype)
        if not self.backward:
            return [weights @ value]
        slopes = (inputs[3] @ value.transpose()).cast(dtype)
        slopes = (slopes - (slopes * softmax).sum([2], keep_dims=True)) * softmax
        slopes = slopes.scale(scale).cast(dtype)
        gradients = [slopes @ key, slopes.transpose() @ query, weights.transpose() @ inputs[3]]
        return [weights @ value, *gradients]

    def element(self, inputs: Sequence[np.ndarray], index: Shape) -> float:
        which, head = divmod(index[0], self.heads)
        matrices, (row, column) = [x[head] for x in inputs], index[1:]
        if which < 2:  # These rows depend on no other query.
            matrices[::3] = [x[row : row + 1] for x in matrices[::3]]
            row = 0
        return float(reference(*matrices)[which][row, column])

    def in_torch(self, torch: Any, inputs: Sequence[Any]) -> Callable[[], Any]:
        operands = [x[None].requires_grad_(self.backward) for x in inputs[:3]]

        def run() -> list[Any]:
            results = [torch.nn.functional.scaled_dot_product_attention(*operands)]
            if self.backward:
                results += torch.autograd.grad(results[0], operands, inputs[3][None])
            return [x.detach()[0] for x in results]

        return run


def reference(*inputs: np.ndarray, mask: np.ndarray | float = 0) -> list[np.ndarray]:
    """The results in float64, for queries, keys, values and perhaps the output's gradient."""
    query, key, value, *gradient = (x.astype(np.float64) for x in inputs)
    scale = query.shape[-1] ** -0.5
    weights = query @ key.swapaxes(-1, -2) * scale + mask
    weights = np.exp(weights - weights.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    if not gradient:
        return [weights @ value]
    slopes = gradient[0] @ value.swapaxes(-1, -2)
    slopes = (slopes - (slopes * weights).sum(-1, keepdims=True)) * weights * scale
    by_keys = [slopes.swapaxes(-1, -2) @ query, weights.swapaxes(-1, -2) @ gradient[0]]
    return [weights @ value, slopes @ key, *by_keys]
