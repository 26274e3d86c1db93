"""Which ops of a `.keras` file or a SavedModel would fall back to the CPU. Nothing is run."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tf_opencl import kernel_registry
from tf_opencl.coverage import Page
from tf_opencl.coverage.model_files import read_nodes


@dataclass(frozen=True)
class Use:
    op: str
    types: str
    reason: str | None  # Why it would fall back; None if it wouldn't.
    nodes: list[str]


@dataclass(frozen=True)
class ModelCoverage:
    model: str
    uses: list[Use]

    def fallbacks(self) -> list[Use]:
        return [use for use in self.uses if use.reason]

    def page(self) -> Page:
        count, kinds = len(self.fallbacks()), len(self.uses)
        verdict = f"{count} of its {kinds} kinds of op would fall back to the CPU."
        rows = [
            (use.op, use.types, use.reason or "on the device", str(len(use.nodes)), use.nodes[0])
            for use in self.uses
        ]
        return Page(
            f"Op coverage of {self.model}",
            [verdict if count else f"All its {kinds} kinds of op run on the device."],
            ("Op", "Dtypes", "Placement", "Nodes", "First node"),
            list(rows),
        )


def measure(path: Path, modules: Iterable[str] = ()) -> ModelCoverage:
    nodes = defaultdict(list)
    for node in read_nodes(path, modules):
        if not kernel_registry.belongs_on_host(node.op):
            nodes[node.op, tuple(kernel_registry.node_types(node).items())].append(node.name)
    uses = []
    for (op, pairs), names in nodes.items():
        reason = kernel_registry.why_no_kernel(op, dict(pairs))
        uses.append(Use(op, kernel_registry.describe(dict(pairs)), reason, names))
    return ModelCoverage(str(path), sorted(uses, key=lambda use: (not use.reason, use.op)))
