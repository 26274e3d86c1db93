"""The ops that have kernels for the device, beside those of TensorFlow's CUDA build."""

import csv
from collections import Counter
from dataclasses import dataclass
from importlib import resources

import tensorflow as tf

from tf_opencl import kernel_registry
from tf_opencl.coverage import Page, reasons
from tf_opencl.kernel_registry import Kernel, Kind

MISSING = "missing"
_MEANINGS = {
    Kind.OWN.value: "have kernels of our own",
    Kind.DEFAULT.value: "only hold or pass on tensors, with TensorFlow's own kernels",
    Kind.HOST.value: "are host fallbacks, which don't count",
    MISSING: "are missing, each for the reason that the table gives",
}


@dataclass(frozen=True)
class Op:
    name: str
    kernel: str  # A Kind's value, or MISSING.
    dtypes: dict[str, list[str]]  # By type attribute. One that isn't listed takes any type.
    in_cuda: bool
    reason: str  # Why it is missing.


@dataclass(frozen=True)
class Coverage:
    ops: list[Op]

    def counts(self) -> dict[str, int]:
        """Of the CUDA build's ops."""
        kinds = Counter(op.kernel for op in self.ops if op.in_cuda)
        covered = kinds[Kind.OWN.value] + kinds[Kind.DEFAULT.value]
        return {"cuda": kinds.total(), "covered": covered, **{k: kinds[k] for k in _MEANINGS}}

    def missing(self) -> list[str]:
        return [op.name for op in self.ops if op.kernel == MISSING]

    def page(self) -> Page:
        counts = self.counts()
        others = sum(op.kernel == Kind.OWN.value and not op.in_cuda for op in self.ops)
        summary = [
            f"{counts['covered']} of the {counts['cuda']} ops of TensorFlow's CUDA build "
            f"({counts['covered'] / counts['cuda']:.0%}) run on the device.",
            *(f"{counts[kind]} {meaning}." for kind, meaning in _MEANINGS.items()),
            f"{others} ops outside the CUDA build's list have kernels of our own too.",
        ]
        rows = [
            (o.name, o.kernel, "yes" if o.in_cuda else "no", o.reason or _dtypes(o))
            for o in self.ops
        ]
        return Page(
            "Op coverage",
            summary,
            ("Op", "Kernel", "In CUDA", "Dtypes, or why it is missing"),
            list(rows),
        )


def measure() -> Coverage:
    lines = (resources.files("tf_opencl") / "data/ops_cuda.tsv").read_text("utf-8").splitlines()
    cuda = {row["op"] for row in csv.DictReader(lines, delimiter="\t")}
    kernels = kernel_registry.kernels()
    own = {op for op in dir(tf.raw_ops) if _best_kind(kernels.get(op, [])) == Kind.OWN.value}
    return Coverage([_op(name, kernels.get(name, []), name in cuda) for name in sorted(cuda | own)])


def _best_kind(kernels: list[Kernel]) -> str:
    return next((kind.value for kind in Kind if any(k.kind == kind for k in kernels)), MISSING)


def _op(name: str, kernels: list[Kernel], in_cuda: bool) -> Op:
    dtypes: dict[str, set[str]] = {}
    for kernel in kernels:
        if kernel.kind != Kind.HOST:
            for attribute, names in kernel.constraints.items():
                dtypes.setdefault(attribute, set()).update(names)
    kind = _best_kind(kernels)
    reason = reasons.why_missing(name) if kind == MISSING else ""
    return Op(name, kind, {k: sorted(dtypes[k]) for k in sorted(dtypes)}, in_cuda, reason)


def _dtypes(op: Op) -> str:
    return "; ".join(f"{attribute}: {' '.join(names)}" for attribute, names in op.dtypes.items())
