"""The plug-in turns off three of TensorFlow's graph optimizers (see cc/plugin/graph_optimizer.cc).

TensorFlow then logs a table of 25 lines for each function, unless the call's own configuration has
them off as well. So calls on the device say so, while those on the CPU keep their optimizers. The
functions of tf.data, which reach the device through a layer's variables, have no configuration of
their own and take the context's.
"""

import functools
from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import private, replace

Options = private("tensorflow.python.eager.context:FunctionCallOptions", "as_attrs")
c_api = private("tensorflow.python.pywrap_tfe", "TFE_ContextOptionsSetConfig")


def install() -> None:
    stock, stock_set_config = Options.as_attrs, c_api.TFE_ContextOptionsSetConfig

    @replace(c_api, "TFE_ContextOptionsSetConfig")
    def set_config(options: Any, config: bytes) -> None:
        has_device = tf.config.get_visible_devices(placement.DEVICE_TYPE)
        stock_set_config(options, _agreeing_with_plugin(config) if has_device else config)

    @replace(Options, "as_attrs")
    def as_attrs(self: Any) -> Any:
        attributes = stock(self)
        # While a function is traced, these end up in the graph, and so in exports.
        if tf.executing_eagerly() and placement.in_opencl_scope():
            attributes["config_proto"] = _agreeing_with_plugin(attributes["config_proto"])
        return attributes


@functools.lru_cache(maxsize=8)
def _agreeing_with_plugin(serialized: bytes) -> bytes:
    config = tf.compat.v1.ConfigProto.FromString(serialized)
    rewrites = config.graph_options.rewrite_options
    rewrites.remapping = rewrites.layout_optimizer = rewrites.OFF
    rewrites.memory_optimization = rewrites.NO_MEM_OPT
    return bytes(config.SerializeToString())
