"""Copies of functions without the marks that `jit_compile=True` leaves.

A twin's parts are inlined and fused like any others. Parts placed on another device keep their
marks, unless they take a variable of an OpenCL device: XLA can't reach that, so they move there.
"""

import weakref
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from tf_opencl import graphs, placement
from tf_opencl.compatibility import private

AtomicFunction = private(
    "tensorflow.python.eager.polymorphic_function.atomic_function:AtomicFunction",
    *("call_flat", "call_options", "cached_definition", "children", "definition"),
    *("function_type", "_cached_graph"),
)
private("tensorflow.python.eager.context:Context", "add_function_def", "has_function")

_MUST_COMPILE = "_XlaMustCompile"
_MARKS = (_MUST_COMPILE, "_noinline")
_CONTROL_FLOW = {"If", "StatelessIf", "While", "StatelessWhile", "Case", "StatelessCase"}


class Setting(NamedTuple):
    """Where and how a function is called."""

    on_device: bool
    homes: tuple[str, ...]  # For each input, the OpenCL device whose variable it is, or "".
    under_mark: bool = False


_has_marks: weakref.WeakKeyDictionary[Any, bool] = weakref.WeakKeyDictionary()
_twins: weakref.WeakKeyDictionary[Any, dict[Setting, Any]] = weakref.WeakKeyDictionary()


def is_marked(function: Any) -> bool:
    attributes = function.cached_definition.attr
    return _MUST_COMPILE in attributes and attributes[_MUST_COMPILE].b


def holds_marks(function: Any) -> bool:
    known = _has_marks.get(function)
    if known is None:
        known = _has_marks[function] = is_marked(function) or calls_marks(function)
    return known


def calls_marks(function: Any) -> bool:
    return any(map(holds_marks, _children(function)))


def homes_of(tensors: Sequence[Any]) -> tuple[str, ...]:
    return tuple(map(_home_of, tensors))


def twin_of(function: Any, setting: Setting) -> Any:
    """Returns `function` itself if it can run as it is."""
    if is_marked(function):
        if not setting.on_device:
            return function
        setting = Setting(True, setting.homes, under_mark=True)
    elif not (setting.under_mark or holds_marks(function)):
        return function
    twins = _twins.setdefault(function, {})
    if setting not in twins:
        twins[setting] = _make_twin(function, setting)
    return twins[setting]


def redirect(node: Any, functions: Mapping[str, Any], caller: Setting) -> list[Any]:
    """Has the NodeDef `node` call twins, and returns them. `caller.homes` are of its inputs."""
    twins = []
    for reference in graphs.callees(node):
        if not isinstance(callee := functions.get(reference.name), AtomicFunction):
            continue
        own_inputs = len(caller.homes) - len(callee.cached_definition.signature.input_arg)
        homes = caller.homes[own_inputs:]  # A condition's first input is its own.
        on_device = graphs.runs_on_device(node, caller.on_device)
        if not on_device and is_marked(callee) and any(homes):
            node.device, on_device = max(homes), True
        twin = twin_of(callee, Setting(on_device, homes, caller.under_mark))
        if twin is not callee:
            reference.name = twin.name.decode()
            _unmark(node)
            twins.append(twin)
    return twins


def _home_of(value: Any) -> str:
    if not (isinstance(value, tf.Tensor) and value.dtype == tf.resource):
        return ""
    if placement.DEVICE_TYPE in value.device:
        return str(value.device)
    # In a graph, a variable that names no device goes to the default one.
    is_default = not value.device and placement.means_opencl(None)
    return f"/device:{placement.DEVICE_TYPE}:0" if is_default else ""


def _make_twin(function: Any, setting: Setting) -> Any:
    definition = function.definition
    definition.signature.name += f"_without_xla_{zlib.crc32(repr(setting).encode())}"
    if is_marked(function):
        _unmark(definition)
    callees = dict(_descendants(function))
    children = list(function.children)  # A graph expects all descendants here.
    names = (argument.name for argument in definition.signature.input_arg)
    home_of = dict(zip(names, setting.homes, strict=False))
    for node in definition.node_def:
        if setting.under_mark and node.op in _CONTROL_FLOW:
            # Tracing for XLA leaves this out, but only lowered loops and branches are fused.
            node.attr["_lower_using_switch_merge"].b = True
        homes = tuple(home_of.get(name, "") for name in node.input if not name.startswith("^"))
        caller = Setting(setting.on_device, homes, setting.under_mark)
        for callee in redirect(node, callees, caller):
            children += [callee, *callee.children]
    context = placement.context()
    if not context.has_function(definition.signature.name):
        context.add_function_def(definition)
    twin = AtomicFunction(
        definition.signature.name,
        context,
        function.function_type,
        list(dict.fromkeys(children)),
        function.call_options,
        function._cached_graph,
    )
    _has_marks[twin] = False
    return twin


def _unmark(proto: Any) -> None:
    for mark in _MARKS:
        proto.attr.pop(mark, None)


def _children(function: Any) -> list[Any]:
    """Without TensorFlow 1's `Defun`s, which `tf.nn.ctc_loss` still makes and which stay as is."""
    return [child for child in function.children if isinstance(child, AtomicFunction)]


def _descendants(function: Any) -> Iterator[tuple[str, Any]]:
    seen, waiting = set(), _children(function)
    while waiting:
        child = waiting.pop()
        if child.name not in seen:
            seen.add(child.name)
            waiting += _children(child)
            yield child.name.decode(), child
