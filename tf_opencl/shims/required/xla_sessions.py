"""In a Session, `jit_compile=True` fails with "No JIT device registered".

The plug-in's graph optimizer removes the marks from a graph's own nodes, so TensorFlow is told not
to skip it for a small graph. A call that it can't mend, such as one with marks further in, is given
a twin before the Session first sees it.
"""

import weakref
from typing import Any

import tensorflow as tf

from tf_opencl import graphs, placement
from tf_opencl.compatibility import private, replace
from tf_opencl.shims import twins

Session = private("tensorflow.python.client.session:BaseSession", "_extend_graph", "_config")
private("tensorflow.python.framework.ops:Graph", "_functions", "_add_function_recursive")
private("tensorflow.python.framework.ops:Operation", "_set_attr", "_clear_attr", "_set_device")
_EVERY_GRAPH = -1

_ops_seen: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()


def install() -> None:
    stock, stock_extend = Session.__init__, Session._extend_graph

    @replace(Session, "__init__")
    def initialize(self: Any, target: Any = "", graph: Any = None, config: Any = None) -> None:
        given = placement.context().config if config is None else config
        if isinstance(given, tf.compat.v1.ConfigProto):
            config = tf.compat.v1.ConfigProto()
            config.CopyFrom(given)
            rewrites = config.graph_options.rewrite_options
            rewrites.min_graph_nodes = rewrites.min_graph_nodes or _EVERY_GRAPH
        stock(self, target, graph, config)

    @replace(Session, "_extend_graph")
    def extend_graph(self: Any) -> None:
        graph, seen = self.graph, _ops_seen.get(self.graph, 0)
        has_device = self._config.device_count.get(placement.DEVICE_TYPE, 1) and not self.sess_str
        if has_device and seen < graph.version:
            _ops_seen[graph] = graph.version
            if any(map(_holds_marks, graph._functions.values())):
                rewrites = self._config.graph_options.rewrite_options
                is_off = rewrites.disable_meta_optimizer or rewrites.min_graph_nodes > 0
                for op in graph.get_operations()[seen:]:
                    _mend(op, is_optimized=not is_off)
        stock_extend(self)


def _holds_marks(function: Any) -> bool:
    return isinstance(function, twins.AtomicFunction) and twins.holds_marks(function)


def _mend(op: Any, is_optimized: bool) -> None:
    stock, functions = op.node_def, op.graph._functions
    callees = [functions.get(reference.name) for reference in graphs.callees(stock)]
    if not (callees := list(filter(_holds_marks, callees))):
        return
    is_call = op.type.endswith("PartitionedCall") and graphs.runs_on_device(stock)
    if is_optimized and is_call and not twins.calls_marks(callees[0]):
        return
    node = op.node_def
    for twin in twins.redirect(node, functions, twins.Setting(True, twins.homes_of(op.inputs))):
        op.graph._add_function_recursive(twin)
    op._set_device(node.device)
    for name, value in stock.attr.items():
        if name not in node.attr:
            op._clear_attr(name)
        elif node.attr[name] != value:
            op._set_attr(name, node.attr[name])
