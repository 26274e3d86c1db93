"""An LSTM or GRU with `use_cudnn=True` refuses to run without a CUDA card."""

from typing import Any

from tf_opencl.compatibility import private, replace

_LAYERS = [private(f"keras.layers:{name}", "use_cudnn", "inner_loop") for name in ("LSTM", "GRU")]


def install() -> None:
    for layer in _LAYERS:
        _waive_cudnn(layer)


def _waive_cudnn(layer: Any) -> None:
    stock = layer.inner_loop

    @replace(layer, "inner_loop")
    def inner_loop(self: Any, *arguments: Any, **options: Any) -> Any:
        if self.use_cudnn is True:
            self.use_cudnn = "auto"
        return stock(self, *arguments, **options)
