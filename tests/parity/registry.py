"""Which dtypes a row runs in, read from TensorFlow's live kernel registry.

A *choice* maps each type attribute of an op to a dtype.
"""

import collections
import functools
import itertools
import re

import tensorflow as tf
from tensorflow.python.framework import kernels, op_def_registry

from .device import DEVICE_TYPE
from .rows import ALL_TYPES

_MAIN_ORDER = (tf.float32, tf.complex64, tf.int64, tf.uint32, tf.uint8, tf.bool, *ALL_TYPES)
_OTHER_ORDER = (tf.float32, tf.complex64, tf.int32, tf.int64, *ALL_TYPES)
# These keep state from one op to the next, so whole programs test them.
_ON_CONTAINERS = re.compile(
    "TensorArray.*|Variable(V2)?|.*TemporaryVariable|IsVariableInitialized|.*Ref(Select|Identity)"
    "|.*Iterator.*|Stack(Push|Pop)V2"
)


def definition(op):
    op_def = op_def_registry.get(op)
    assert op_def is not None, f"TensorFlow has no op named {op}"
    return op_def


def type_attrs(op):
    return {attr.name: attr for attr in definition(op).attr if attr.type == "type"}


@functools.cache
def _kernels(device_type):
    by_op = collections.defaultdict(list)
    for kernel in kernels.get_all_registered_kernels().kernel:
        # Kernels that are borrowed from the CPU have a negative priority.
        if kernel.device_type == device_type and not kernel.label and kernel.priority >= 0:
            by_op[kernel.op].append(kernel)
    return dict(by_op)


def registered_ops():
    """The public ops on plain tensors that have a kernel of the device's own, not a DEFAULT one."""

    def is_plain(op):
        arguments = [*definition(op).input_arg, *definition(op).output_arg]
        has_variant = any(argument.type == tf.variant.as_datatype_enum for argument in arguments)
        return not has_variant and not _ON_CONTAINERS.fullmatch(op)

    return sorted(op for op in _kernels(DEVICE_TYPE) if hasattr(tf.raw_ops, op) and is_plain(op))


@functools.cache
def choices(op, device_type=DEVICE_TYPE):
    """Every choice of numeric dtypes for which the op has a kernel."""
    attrs = type_attrs(op)
    found = {}
    for kernel in _kernels(device_type).get(op, []):
        limits = [(a.name, a.allowed_values.list.type) for a in attrs.values()]
        limits += [(c.name, c.allowed_values.list.type) for c in kernel.constraint]
        allowed = dict.fromkeys(attrs, ALL_TYPES)
        for name, enums in limits:
            if enums and name in allowed:
                allowed[name] = [t for t in allowed[name] if t.as_datatype_enum in enums]
        found.update(dict.fromkeys(itertools.product(*allowed.values())))
    return [dict(zip(attrs, dtypes, strict=True)) for dtypes in found]


@functools.cache
def main_attr(op):
    """The type attribute of the op's data, as opposed to its indices; None if it has none."""

    def weight(name):
        dtypes = {choice[name] for choice in choices(op)}
        return any(not t.is_integer for t in dtypes), len(dtypes), name in ("T", "dtype")

    return max(type_attrs(op), key=weight, default=None)


def admitted_choices(row):
    """The choices that a row allows, with the most usual one first."""
    attrs, main = type_attrs(row.op), main_attr(row.op)
    limits = [(name, tf.nest.flatten(row.attrs[name])) for name in attrs if name in row.attrs]
    if main:
        limits.append((main, tf.nest.flatten(row.only)))

    def oddness(choice):
        others = [
            (dtype != attrs[name].default_value.type, _OTHER_ORDER.index(dtype))
            for name, dtype in choice.items()
            if name != main
        ]
        return _MAIN_ORDER.index(choice[main]) if main else 0, others

    admitted = [c for c in choices(row.op) if all(c[name] in ts for name, ts in limits)]
    return sorted(admitted, key=oddness)


def covering_choices(row):
    """Enough admitted choices to try each dtype of each attribute, the most usual one first."""
    seen, covering = set(), []
    for choice in admitted_choices(row):
        if row.combinations or not covering or not seen.issuperset(choice.items()):
            seen.update(choice.items())
            covering.append(choice)
    return covering
