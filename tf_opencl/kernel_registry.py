"""Which ops have a kernel for OpenCL devices, according to TensorFlow's live registry."""

import enum
import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from tf_opencl.compatibility import private
from tf_opencl.placement import DEVICE_TYPE

_all_kernels = private("tensorflow.python.framework.kernels:get_all_registered_kernels")
op_definition = private("tensorflow.python.framework.op_def_registry:get")

# These move data, run input pipelines, read and write files or report. They belong on the host.
_HOST_OPS = {"Assert", "Const", "Identity", "IdentityN", "NoOp", "Placeholder", "StringFormat"}
_HOST_OPS |= {"_Arg", "_DeviceArg", "_DeviceRetval", "_EagerConst", "_Retval"}
_HOST_OPS |= {"_HostRecv", "_HostSend", "_Recv", "_Send"}
_HOST_OPS |= {"MergeV2Checkpoints", "RestoreV2", "SaveV2", "ShardedFilename"}
_HOST_OPS |= {"GetOptions", "DummyMemoryCache"}
# These steer a loop or read a shape, wherever the tensor happens to be.
_HOST_OPS |= {"Enter", "Exit", "Merge", "NextIteration", "Switch"}
_HOST_OPS |= {"Rank", "Shape", "ShapeN", "Size"}
_HOST_WORDS = ("Dataset", "Iterator", "Optional", "Print", "SeedGenerator", "Summary")

# cc/plugin/borrowed_kernels.cc lends the device more of TensorFlow's kernels for containers.
_BORROWED = re.compile(
    "(TensorList|Optional|TensorArray(V3|Grad|Size|Close)).*|Variable(V2)?|.*TemporaryVariable"
    "|IsVariableInitialized|RefSelect|DebugGradientRefIdentity"
    "|.*(Iterator|Dataset).*|GetOptions|Stack(Push|Pop)V2"
)

# For each type attribute of an op, the names of its types.
Types = Mapping[str, tuple[str, ...]]


class Kind(enum.Enum):
    OWN = "own"
    DEFAULT = "default"  # TensorFlow's kernel for any device, which does no device arithmetic.
    HOST = "host"  # Registered for the device only so that it can be run on the CPU.


@dataclass(frozen=True)
class Kernel:
    kind: Kind
    constraints: Types

    def accepts(self, types: Types) -> bool:
        return all(set(types.get(k, ())) <= set(v) for k, v in self.constraints.items())


@functools.cache
def kernels() -> dict[str, list[Kernel]]:
    """The kernels that an OpenCL device can use, by op."""
    found = defaultdict(list)
    for kernel in _all_kernels().kernel:
        if kernel.device_type in (DEVICE_TYPE, "DEFAULT") and not kernel.label:
            constraints = {c.name: _names(c.allowed_values.list.type) for c in kernel.constraint}
            found[kernel.op].append(Kernel(_kind(kernel), constraints))
    return dict(found)


def _kind(kernel: Any) -> Kind:
    if kernel.device_type == "DEFAULT" or _BORROWED.fullmatch(kernel.op):
        return Kind.DEFAULT
    return Kind.HOST if kernel.priority < 0 else Kind.OWN


def why_no_kernel(op: str, types: Types) -> str | None:
    """Why the device can't run `op`, or None if it can."""
    if op_definition(op) is None:
        return "this TensorFlow does not know the op"
    candidates = [kernel for kernel in kernels().get(op, []) if kernel.kind != Kind.HOST]
    if any(kernel.accepts(types) for kernel in candidates):
        return None
    if "string" in argument_types(op, types):
        return "strings live on the host"
    if candidates:
        return f"no OpenCL kernel for {describe(types)}"
    return "no OpenCL kernel"


def belongs_on_host(op: str) -> bool:
    return op in _HOST_OPS or any(word in op for word in _HOST_WORDS)


def node_types(node: Any) -> Types:
    """The type attributes of a NodeDef."""
    given = {name: _attribute_types(value) for name, value in node.attr.items()}
    return op_types(node.op, given)


def op_types(op: str, attributes: Mapping[str, Any]) -> Types:
    """The type attributes among `attributes`, with the op's defaults for those left out."""
    types = {}
    definition = op_definition(op)
    for attribute in definition.attr if definition else ():
        if attribute.type in ("type", "list(type)"):
            value = attributes.get(attribute.name)
            if value is None:
                value = _attribute_types(attribute.default_value)
            types[attribute.name] = _names(tf.nest.flatten(value))
    return types


def argument_types(op: str, types: Types) -> set[str]:
    """The types of all inputs and outputs."""
    definition = op_definition(op)
    fixed = [a.type for a in (*definition.input_arg, *definition.output_arg) if a.type]
    return {*_names(fixed), *(name for names in types.values() for name in names)}


def describe(types: Types) -> str:
    return " ".join(f"{name}={','.join(names)}" for name, names in types.items() if names)


def _attribute_types(value: Any) -> list[int]:
    return [value.type] if value.type else list(value.list.type)


def _names(dtypes: Iterable[Any]) -> tuple[str, ...]:
    return tuple(tf.as_dtype(dtype).base_dtype.name for dtype in dtypes)
