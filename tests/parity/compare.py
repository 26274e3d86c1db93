"""Runs one row on the device and on the CPU, and compares the results."""

import contextlib
import inspect
import zlib

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import ops

from . import registry
from .device import DEVICE, REFERENCE, assert_on_device, must_launch, strictly_on
from .rows import HALVES, INTEGERS, Generator

# Relative, and also absolute, as arguments are of the order of 1. Other dtypes must be equal.
TOLERANCES = {tf.float16: 2e-3, tf.bfloat16: 1.6e-2, tf.float32: 1e-5, tf.float64: 1e-12}
# A gradient is a chain of ops, each of which rounds.
GRADIENT_TOLERANCE_FACTOR = 5

_WIDER = {
    **dict.fromkeys(HALVES, tf.float32),
    **dict.fromkeys((*INTEGERS, tf.bool), tf.int64),
    tf.int32: tf.int32,
}


def _wider_types(op, choice):
    """Widens the op's data. A product of mixed types has a wide kernel only for equal ones."""
    main = choice.get(registry.main_attr(op))
    narrow = choice.values() if op == "BatchMatMulV3" else [main]
    return dict.fromkeys(narrow, _WIDER[main]) if main in _WIDER else {}


class Call:
    """A row with its dtypes chosen and its arguments drawn.

    With `widen`, the same values are given to the op in a wider dtype.
    """

    def __init__(self, row, choice, widen=False):
        self.row = row
        self._choice = choice
        self._wider = _wider_types(row.op, choice) if widen else {}
        self._definition = registry.definition(row.op)
        self._rng = np.random.default_rng(zlib.crc32(row.op.encode()))
        self._leaves = []  # A (generator or None, array) for each tensor.
        self._structure = [self._add_argument(i, arg) for i, arg in enumerate(row.args)]

    def _widened(self, dtype):
        return self._wider.get(dtype, dtype)

    def _add_argument(self, position, arg):
        inputs = self._definition.input_arg
        spec = inputs[min(position, len(inputs) - 1)]
        if spec.number_attr or spec.type_list_attr:
            return [self._add_leaf(spec, item) for item in arg]
        return self._add_leaf(spec, arg)

    def _add_leaf(self, spec, arg):
        generator = arg if isinstance(arg, Generator) else None
        attr = spec.type_attr
        if spec.type == tf.resource:
            attr = "dtype" if "dtype" in self._choice else registry.main_attr(self.row.op)
        if generator and generator.dtype:
            dtype = wide = generator.dtype
        elif attr:
            dtype = self._choice[attr]
            wide = self._widened(dtype)
        else:
            dtype = wide = tf.as_dtype(spec.type)
        array = np.asarray(generator.draw(self._rng, dtype) if generator else arg)
        self._leaves.append((generator, _cast(_cast(array, dtype), wide)))
        return len(self._leaves) - 1

    def _attributes(self):
        parameters = inspect.signature(getattr(tf.raw_ops, self.row.op)).parameters
        types = {name: self._widened(t) for name, t in self._choice.items() if name in parameters}
        return {k: v for k, v in self.row.attrs.items() if k not in self._choice} | types

    def _raw_op(self, *inputs, **attrs):
        op = getattr(tf.raw_ops, self.row.op)
        return op(**dict(zip(inspect.signature(op).parameters, inputs, strict=False)), **attrs)

    def arrays(self):
        return [array for _, array in self._leaves]

    def feeds(self):
        """The run-time arguments, by position, on the current device."""
        feeds = {
            i: tf.Variable(array) if generator.is_variable else tf.identity(array)
            for i, (generator, array) in enumerate(self._leaves)
            if generator
        }
        # With nothing fed, Grappler would fold the op away.
        return feeds or {i: tf.identity(array) for i, (_, array) in enumerate(self._leaves)}

    def forward(self, feeds, function=None):
        """The op's outputs as a flat list."""

        def tensor(i):
            value = feeds[i] if i in feeds else tf.constant(self._leaves[i][1])
            return value.handle if isinstance(value, tf.Variable) else value

        function = function or self.row.fn or self._raw_op
        outputs = function(*tf.nest.map_structure(tensor, self._structure), **self._attributes())
        return [
            tf.convert_to_tensor(output)
            for output in tf.nest.flatten(outputs)
            if output is not None and not isinstance(output, tf.Operation)
        ]

    def takes_references(self):
        return any(argument.is_ref for argument in self._definition.input_arg)

    def run_in_session(self, device, watch):
        """The outputs and then the variables, which exist as references only in a Session."""
        v1, ops = tf.compat.v1, tf.raw_ops
        with tf.Graph().as_default(), tf.device(device):
            # No shape is known, so that it is the kernel that checks them.
            fed = [v1.placeholder(array.dtype) for array in self.arrays()]
            inputs, variables, initializers = dict(enumerate(fed)), [], []
            for i, (generator, array) in enumerate(self._leaves):
                if generator and generator.is_variable:
                    inputs[i] = ops.VariableV2(shape=None, dtype=array.dtype, name=f"v{i}")
                    variables.append(inputs[i])
                    initializers += [ops.Assign(ref=inputs[i], value=fed[i], validate_shape=False)]
            outputs = self.forward(inputs)
            feeds = dict(zip(fed, self.arrays(), strict=True))
            with v1.Session() as session:
                session.run(initializers, feeds)
                with watch():
                    results = session.run(outputs, feeds)
                return [np.asarray(x) for x in results + session.run(variables)]

    def differentiate(self, forward, feeds, order):
        """forward()'s outputs, followed by a list of gradients for each order."""
        if order == 0:
            return [forward()]
        sources = [x for i, x in feeds.items() if self._leaves[i][0] and _is_continuous(x)]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            results = self.differentiate(forward, feeds, order - 1)
        targets = [y for y in results[-1] if _is_continuous(y)]
        if not (sources and targets):
            return [*results, []]
        gradients = tape.gradient(targets, sources, [_cotangent(y) for y in targets])
        return [*results, [tf.convert_to_tensor(g) for g in gradients if g is not None]]


def _cast(array, dtype):
    with np.errstate(all="ignore"):
        return (array if dtype.is_complex else array.real).astype(dtype.as_numpy_dtype)


def _is_continuous(x):
    return x.dtype.is_floating or x.dtype.is_complex


def _cotangent(y):
    """Uneven weights for y's elements. A graph may know y's size only when it runs."""
    rng = np.random.default_rng(0)

    def weights(size):
        return tf.constant(_cast(rng.standard_normal((size, 2)) @ [1, 1j], y.dtype))

    if y.shape.is_fully_defined():
        return tf.reshape(weights(y.shape.num_elements()), y.shape)
    return tf.reshape(tf.slice(weights(1 << 16), [0], [tf.size(y)]), tf.shape(y))


def _has_gradient(row):
    try:
        return bool(row.fn or ops._gradient_registry.lookup(row.op))
    except LookupError:
        return False


def run(call, device, order, graph=False, launches=False):
    """Lists of arrays: the outputs and the variables, then the gradients of each order."""
    function = call.row.reference if device == REFERENCE else None
    if "seed" in call.row.attrs:
        tf.random.set_seed(None)  # Drops the cached kernels, and so restarts their streams.
    watch = must_launch if launches else contextlib.nullcontext
    if call.takes_references():
        return [call.run_in_session(device, watch)]

    def eager(feeds):
        def forward():
            with watch():
                return call.forward(feeds, function)

        return call.differentiate(forward, feeds, order)

    @tf.function(autograph=False)
    def traced(feeds):
        return call.differentiate(lambda: call.forward(feeds), feeds, order)

    with strictly_on(device):
        feeds = call.feeds()
        with watch() if graph else contextlib.nullcontext():
            results = (traced if graph else eager)(feeds)
        results[0] += [x.read_value() for x in feeds.values() if isinstance(x, tf.Variable)]
    if device == DEVICE:
        for tensor in results[0]:
            # A function returns int32 from the host.
            if not (graph and tensor.dtype == tf.int32):
                assert_on_device(tensor)
    return [[np.asarray(tensor.numpy()) for tensor in group] for group in results]


def assert_close(got, want, factor=1, label=""):
    assert (got.shape, got.dtype) == (want.shape, want.dtype), label
    dtype = tf.as_dtype(got.dtype)
    if dtype.real_dtype not in TOLERANCES:
        np.testing.assert_array_equal(got, want, err_msg=label)
        return
    wide = np.complex128 if dtype.is_complex else np.float64
    tolerance = factor * TOLERANCES[dtype.real_dtype]
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(
            got.astype(wide), want.astype(wide), rtol=tolerance, atol=tolerance, err_msg=label
        )


def _assert_same(row, got, want, mode):
    assert got[0], "the row has nothing to compare"
    for order, (gots, wants) in enumerate(zip(got, want, strict=True)):
        assert len(gots) == len(wants), f"{mode}: number of results of order {order}"
        if row.post:
            gots, wants = (tf.nest.flatten(row.post(*arrays)) for arrays in (gots, wants))
        for i, (g, w) in enumerate(zip(gots, wants, strict=True)):
            factor = row.tol * GRADIENT_TOLERANCE_FACTOR**order
            what = f"gradient {i} of order {order}" if order else f"output {i}"
            assert_close(np.asarray(g), np.asarray(w), factor, f"{mode}: {what}")


def _narrowed(want, like):
    return [
        [_cast(w, tf.as_dtype(g.dtype)) for g, w in zip(gots, wants, strict=True)]
        for gots, wants in zip(like, want, strict=True)
    ]


def _error(call, device):
    try:
        run(call, device, 0)
    except tf.errors.OpError as error:
        return error
    return None


def check_error(row, choice):
    call = Call(row, choice)
    want, got = _error(call, REFERENCE), _error(call, DEVICE)
    assert want, "the CPU accepts this call"
    assert type(got) is type(want), f"the CPU says: {want}; the device says: {got}"
    assert "Could not satisfy device" not in got.message
    assert row.fn or row.op in got.message


def check_values(row, choice, gradients=True, graph=True):
    """Compares with the CPU's kernel for this dtype, or for a wider one if there is none.

    The CPU rounds halves after each step and the device only once, so a half result may
    instead match the CPU's float32 one.
    """
    order = row.diff if gradients and _has_gradient(row) else 0
    call = Call(row, choice)
    is_native = row.reference or choice in registry.choices(row.op, "CPU")
    want = run(call if is_native else Call(row, choice, widen=True), REFERENCE, order)
    # Small int32 results are computed on the host.
    launches = (
        row.launches
        and choice.get(registry.main_attr(row.op)) != tf.int32
        and any(y.size and y.dtype != np.int32 for y in want[0])
    )
    for mode in ("eager", "graph") if graph and not call.takes_references() else ("eager",):
        got = run(call, DEVICE, order, mode == "graph", launches)
        try:
            _assert_same(row, got, want if is_native else _narrowed(want, got), mode)
        except AssertionError:
            if choice.get(registry.main_attr(row.op)) not in HALVES or not row.tol:
                raise
            exact = run(Call(row, choice, widen=True), REFERENCE, order)
            _assert_same(row, got, _narrowed(exact, got), mode)
