"""Functions such as `tf.math.reduce_std` are made of many ops, and each is a pass through memory.

An eager call of one on a large tensor here runs as a graph of those same ops, which is fused. The
graph is traced once for all shapes of a rank, and Grappler leaves its arithmetic as it is.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import private
from tf_opencl.shims.eager_calls import are_plain, body_of

Options = private("tensorflow.python.eager.context:FunctionCallOptions")
private("tensorflow.python.eager.context:Context", "function_call_options", "config")
private("tensorflow.python.framework.ops:EagerTensor", "_num_elements")

# None has state, or a result whose shape depends on data.
_FUNCTIONS = """
    clip_by_norm clip_by_value norm
    image.per_image_standardization image.psnr image.sobel_edges image.total_variation
    math.count_nonzero math.l2_normalize math.log_sigmoid math.reduce_logsumexp math.reduce_std
    math.reduce_variance
    nn.batch_normalization nn.gelu nn.moments nn.sigmoid_cross_entropy_with_logits
    signal.dct signal.fftshift signal.frame signal.ifftshift signal.inverse_stft
    signal.overlap_and_add signal.stft
"""
_BODIES = [body_of(operator.attrgetter(name)(tf)) for name in _FUNCTIONS.split()]

# A call of a graph costs the host as much as several ops.
_FEWEST_ELEMENTS = 1 << 21
# For each function. Its other arguments may be new numbers in every call.
_MOST_GRAPHS = 8
_CONSTANTS = (bool, int, float, str, type(None), tf.DType)


def install() -> None:
    for body in _BODIES:
        body.cell_contents = _with_graphs(body.cell_contents)


def _with_graphs(stock: Callable[..., Any]) -> Callable[..., Any]:
    graphs: dict[str, Callable[..., Any] | None] = {}

    @functools.wraps(stock)
    def function(*arguments: Any, **options: Any) -> Any:
        if not (arguments and _is_large(arguments[0])):
            return stock(*arguments, **options)
        given = arguments, options
        leaves = tf.nest.flatten(given)
        tensors = [leaf for leaf in leaves if type(leaf) not in _CONSTANTS]
        if not are_plain(*tensors) or not all(_is_data(tensor.dtype) for tensor in tensors):
            return stock(*arguments, **options)
        # Where shapes differ, the function's own checks must see them.
        keeps_shapes = len({tensor.shape for tensor in tensors if tensor.ndim}) > 1
        specs = tf.nest.pack_sequence_as(given, [_spec_of(leaf, keeps_shapes) for leaf in leaves])
        key = repr(specs)
        if key not in graphs and len(graphs) < _MOST_GRAPHS:
            graphs[key] = _trace(stock, specs)
        if graph := graphs.get(key):
            try:
                return _call(graph, tensors)
            except tf.errors.OpError:
                pass  # The ops raise it in their own way.
        return stock(*arguments, **options)

    return function


def _is_large(x: Any) -> bool:
    return type(x) is tf.__internal__.EagerTensor and x._num_elements() >= _FEWEST_ELEMENTS


def _is_data(dtype: tf.DType) -> bool:
    """An integer tensor may be an axis or a size, which a trace would want to know."""
    return bool(dtype.is_floating or dtype.is_complex)


def _spec_of(leaf: Any, keeps_shape: bool) -> Any:
    if type(leaf) in _CONSTANTS:
        return leaf
    return tf.TensorSpec(leaf.shape if keeps_shape else [None] * leaf.ndim, leaf.dtype)


def _trace(stock: Callable[..., Any], given: Any) -> Callable[..., Any] | None:
    """None if the arguments are wrong, or the function needs to know the shapes."""
    specs = tf.nest.flatten(given)

    def call(*tensors: Any) -> Any:
        rest = iter(tensors)
        leaves = [next(rest) if isinstance(spec, tf.TensorSpec) else spec for spec in specs]
        arguments, options = tf.nest.pack_sequence_as(given, leaves)
        return stock(*arguments, **options)

    inputs = [spec for spec in specs if isinstance(spec, tf.TensorSpec)]
    try:
        graph: Callable[..., Any] = tf.function(call, autograph=False).get_concrete_function(
            *inputs
        )
    except (TypeError, ValueError, NotImplementedError):
        return None
    return graph


def _call(graph: Callable[..., Any], tensors: list[Any]) -> Any:
    context = placement.context()
    before = context.function_call_options
    config = _without_rewrites(before.config_proto_serialized)
    context.function_call_options = Options(before.executor_type, config)
    try:
        return graph(*tensors)
    finally:
        context.function_call_options = before


@functools.cache
def _without_rewrites(serialized: bytes) -> Any:
    config = tf.compat.v1.ConfigProto.FromString(serialized)
    rewrites = config.graph_options.rewrite_options
    rewrites.arithmetic_optimization = rewrites.constant_folding = rewrites.OFF
    rewrites.min_graph_nodes = -1
    return config
