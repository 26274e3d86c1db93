"""A Session's `device_count["GPU"]` and `visible_device_list` would choose among no devices."""

from typing import Any

import tensorflow as tf

from tf_opencl.compatibility import private, replace
from tf_opencl.placement import DEVICE_TYPE

Session = private("tensorflow.python.client.session:BaseSession")


def install() -> None:
    stock = Session.__init__

    @replace(Session, "__init__")
    def initialize(self: Any, target: Any = "", graph: Any = None, config: Any = None) -> None:
        is_config = isinstance(config, tf.compat.v1.ConfigProto)
        stock(self, target, graph, _translated(config) if is_config else config)


def _translated(given: Any) -> Any:
    config = type(given)()
    config.CopyFrom(given)
    if "GPU" in config.device_count:
        config.device_count.setdefault(DEVICE_TYPE, config.device_count["GPU"])
    if chosen := config.gpu_options.visible_device_list:
        names = (f"{DEVICE_TYPE}:{index.strip()}" for index in chosen.split(","))
        config.pluggable_device_options.visible_device_list = ",".join(names)
        config.gpu_options.visible_device_list = ""
    return config
