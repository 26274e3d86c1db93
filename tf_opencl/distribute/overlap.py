"""Cuts a traced backward pass into stages, one for each pack of gradients.

Left alone, the whole pass becomes one cluster, and no gradient leaves the device until the last is
ready. A control edge from the host ends a cluster. So each stage is made to wait until the pack
before it has reached the host, where that pack is then summed and sent while the stage runs.
"""

from collections.abc import Iterable
from typing import Any

from tf_opencl.compatibility import private

private("tensorflow:Operation", "_add_control_input", "_is_stateful")


class Stages:
    """The stages of one replica, in a graph that is being traced."""

    def __init__(self, graph: Any) -> None:
        # After tracing, TensorFlow chains the stateful ops. Delaying one might close a cycle.
        self._staged: set[Any] = set()
        self._claim(op for op in graph.get_operations() if op._is_stateful)
        self._gate: Any = None

    def add(self, pack: Any, ends_stage: bool) -> None:
        """`pack` is on the host. What only it needs is delayed until the last stage has ended."""
        ops = self._claim([pack.op])
        if self._gate is not None:
            for op in ops:
                # Shapes are left early, or tensors would have to be kept for their shapes alone.
                is_work = any(output.dtype.is_floating for output in op.outputs)
                if is_work and any(tensor.op not in ops for tensor in op.inputs):
                    op._add_control_input(self._gate)
        if ends_stage:
            self._gate = pack.op

    def _claim(self, roots: Iterable[Any]) -> set[Any]:
        """Those of `roots` and their ancestors that belong to no stage yet."""
        claimed, pending = set(), list(roots)
        while pending:
            op = pending.pop()
            if op not in self._staged:
                self._staged.add(op)
                claimed.add(op)
                pending += [tensor.op for tensor in op.inputs] + op.control_inputs
        return claimed
