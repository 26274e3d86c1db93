"""`tf_opencl.kernel()`: an op from a few lines of OpenCL C."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_opencl import _native, loader, placement
from tf_opencl.compatibility import private

_execute = private("tensorflow.python.eager:execute", "execute", "record_gradient")
_apply_op = private("tensorflow.python.framework.op_def_library:apply_op")

_OP = "OpenclRoutine"
_C_TYPES = {
    **dict.fromkeys((tf.float16, tf.bfloat16, tf.float32), "float"),
    **{tf.float64: "double", tf.complex64: "float2", tf.complex128: "double2", tf.bool: "uchar"},
    **{tf.int8: "char", tf.int16: "short", tf.int32: "int", tf.int64: "long"},
    **{tf.uint8: "uchar", tf.uint16: "ushort", tf.uint32: "uint", tf.uint64: "ulong"},
}
# Few devices compute in half precision, and TensorFlow would keep int32 in host memory.
_CARRIERS = {tf.float16: tf.float32, tf.bfloat16: tf.float32, tf.int32: tf.uint32}
_TAKEN_NAMES = ("i", "T", "shape", "dtype", "items")


class Kernel:
    """An op that runs `body` once for each `long i` below `items`. `docs/api.md` has examples.

    Args:
        body: OpenCL C statements. `T` is the element type of the first output.
        inputs: The names under which the body reads tensors, as pointers in row-major order.
        outputs: The names under which it writes them. They start as zeros.
        sizes: The names of its `long` arguments.
        header: Functions and macros for the body.
        name: For profiles and error messages.
    """

    def __init__(
        self,
        body: str,
        inputs: Sequence[str],
        outputs: Sequence[str],
        *,
        sizes: Sequence[str] = (),
        header: str = "",
        name: str = "kernel",
    ) -> None:
        loader.load()
        self._inputs, self._outputs, self._sizes = map(_as_names, (inputs, outputs, sizes))
        _check_names(name, [*self._inputs, *self._outputs, *self._sizes])
        if not self._outputs:
            raise ValueError(f"{name} needs at least one output")
        self._name, self._entry = name, f"user_{name}"
        self._texts = {name: textwrap.dedent(body), f"{name}_header": textwrap.dedent(header)}
        self._sources: dict[tuple[tf.DType, ...], str] = {}

    @tf.autograph.experimental.do_not_convert
    def __call__(
        self, *inputs: Any, shape: Any = None, dtype: Any = None, items: Any = None, **sizes: Any
    ) -> Any:
        """Returns the output, or a tuple of several.

        Args:
            inputs: A tensor for each name of `inputs`.
            shape: The output's shape; for several, a list of shapes. Default: the first input's.
            dtype: The output's dtype; for several, a list of them. Default: the first input's.
            items: How often the body runs. Default: once for each element of the first output.
            sizes: An integer for each name of `sizes`.
        """
        if len(inputs) != len(self._inputs) or set(sizes) != set(self._sizes):
            raise TypeError(
                f"{self._name} takes the inputs {self._inputs} and the sizes {self._sizes}, but "
                f"got {len(inputs)} input(s) and the sizes {list(sizes)}"
            )
        if not inputs and (shape is None or dtype is None):
            raise TypeError(f"{self._name} has no inputs, so it needs `shape` and `dtype`")
        tensors = [tf.convert_to_tensor(value) for value in inputs]
        dtypes = [tf.as_dtype(t or tensors[0].dtype) for t in self._for_each_output(dtype, "dtype")]
        shapes = self._for_each_output(shape, "shape")
        integers = [tf.shape(tensors[0]) if given is None else given for given in shapes]
        integers += [[] if items is None else items, *(sizes[name] for name in self._sizes)]
        results = self._run(tensors, list(map(_as_integers, integers)), dtypes)
        for result, given in zip(results, shapes, strict=True):
            result.set_shape(tensors[0].shape if given is None else _static_shape(given))
        return tuple(results) if len(results) > 1 else results[0]

    def _for_each_output(self, given: Any, what: str) -> list[Any]:
        count = len(self._outputs)
        if given is None or count == 1:
            return [given] * count
        if not isinstance(given, list | tuple) or len(given) != count:
            raise TypeError(f"{self._name} has {count} outputs, so `{what}` must list {count}")
        return list(given)

    def _run(self, tensors: list[Any], integers: list[Any], dtypes: list[tf.DType]) -> list[Any]:
        attributes = {
            "source": self._source((*(tensor.dtype for tensor in tensors), *dtypes)),
            "entry": self._entry,
            "num_sizes": len(self._sizes),
            "Tout": [_CARRIERS.get(t, t).as_datatype_enum for t in dtypes],
        }
        carried = [tf.cast(tensor, _CARRIERS.get(tensor.dtype, tensor.dtype)) for tensor in tensors]
        attributes["Tin"] = [tensor.dtype.as_datatype_enum for tensor in carried]
        attributes["Tintegers"] = [tensor.dtype.as_datatype_enum for tensor in integers]
        flat = tuple(part for pair in attributes.items() for part in pair)
        operands = carried + integers
        if tf.executing_eagerly():
            results = _execute.execute(_OP, len(dtypes), operands, flat, placement.context())
        else:
            del attributes["Tin"], attributes["Tintegers"]  # A graph infers them.
            results = _apply_op(_OP, self._name, inputs=carried, integers=integers, **attributes)
        # So that a missing gradient is an error, and not silently None.
        _execute.record_gradient(_OP, operands, flat, results)
        return [tf.cast(result, dtype) for result, dtype in zip(results, dtypes, strict=True)]

    def _source(self, dtypes: tuple[tf.DType, ...]) -> str:
        if dtypes not in self._sources:
            if odd := [dtype.name for dtype in dtypes if dtype not in _C_TYPES]:
                raise TypeError(f"{self._name} can't take tensors of {', '.join(odd)}")
            source = self._write([_C_TYPES[dtype] for dtype in dtypes])
            self._check(source)
            self._sources[dtypes] = source
        return self._sources[dtypes]

    def _write(self, types: list[str]) -> str:
        """The function that cc/ir/routine.h describes."""
        count, names = len(self._inputs), [*self._inputs, *self._outputs]
        spaces = ["__global const"] * count + ["__global"] * len(self._outputs)
        parameters = [f"{space} void* tensor_{n}_" for n, space in enumerate(spaces)]
        parameters += [f"const long {size}" for size in self._sizes]
        body, header = (
            f'#line 1 "{file}"\n{text}\n#line 1 "generated"' for file, text in self._texts.items()
        )
        return "\n".join(
            [
                f"typedef {types[count]} T;",
                header,
                f"void {self._entry}(const long i, {', '.join(parameters)}) {{",
                *(f"{spaces[n]} {types[n]}* {name} = tensor_{n}_;" for n, name in enumerate(names)),
                body,
                "}\n",
            ]
        )

    def _check(self, source: str) -> None:
        """Compiles now: inside a `tf.function` the error would come from deep in a cluster."""
        pointers = ["p"] * (len(self._inputs) + len(self._outputs))
        arguments = ", ".join(["0", *pointers, *["1"] * len(self._sizes)])
        trial = f"{source}__kernel void trial(__global char* p) {{ {self._entry}({arguments}); }}"
        try:
            _native.build_program(placement.current_native_index(), trial, "trial")
        except RuntimeError as error:
            log = str(error)
            raise ValueError(f"{self._name} does not compile.\n{self._quote(log)}{log}") from None

    def _quote(self, log: str) -> str:
        """The user's lines that the driver's log points at. Few drivers show them."""
        quotes = {}
        for file, number in re.findall(r"(\w+):(\d+):\d+", log):
            lines = self._texts.get(file, "").splitlines()
            if 0 < int(number) <= len(lines):
                quotes[file, number] = (
                    f"  {file}, line {number}: {lines[int(number) - 1].strip()}\n"
                )
        return "".join(quotes.values())


kernel = Kernel


def _as_names(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _check_names(name: str, arguments: list[str]) -> None:
    for word in (name, *arguments):
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", word):
            raise ValueError(f"{word!r} is no name in C: use a letter, then letters, digits or _")
    for word in arguments:
        if word in _TAKEN_NAMES or arguments.count(word) > 1:
            raise ValueError(f"{name} can't have an argument {word!r}: that name is taken")


def _as_integers(value: Any) -> Any:
    """int32 where it fits, since that stays in host memory and is read without waiting."""
    if any(map(tf.is_tensor, tf.nest.flatten(value))):
        return tf.convert_to_tensor(value)
    array = np.asarray(value)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"shapes, items and sizes must be integers, not {value!r}")
    return tf.constant(array, tf.int32 if np.all(np.abs(array) < 2**31) else tf.int64)


def _static_shape(shape: Any) -> tf.TensorShape:
    if tf.is_tensor(shape):
        return tf.TensorShape([None] * shape.shape[0] if shape.shape[:1].num_elements() else None)
    return tf.TensorShape(
        [None if tf.is_tensor(size) else size for size in tf.nest.flatten(list(shape))]
    )
