"""`tf.signal.rfft` makes a tensor of the signal's own length, and then works out that it needs no
padding. Run eagerly, that takes the host longer than the device needs for millions of samples.
"""

from typing import Any

import numpy as np
import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import known, private, replace

_MODULE = "tensorflow.python.ops.signal.fft_ops"
fft_ops = private(_MODULE)
known(f"{_MODULE}:_rfft_wrapper", "df56c5f5", "690caab4")
stock_length = known(f"{_MODULE}:_infer_fft_length_for_rfft", "6c542b6c")
stock_pad = known(f"{_MODULE}:_maybe_pad_for_rfft", "b72fc82b", "f56aa5b6")


def install() -> None:
    @replace(fft_ops, "_infer_fft_length_for_rfft")
    def infer_length(input_tensor: Any, fft_rank: int) -> Any:
        if tf.executing_eagerly() and placement.in_opencl_scope():
            return np.array(tuple(input_tensor.shape)[-fft_rank:], np.int32)
        return stock_length(input_tensor, fft_rank)

    @replace(fft_ops, "_maybe_pad_for_rfft")
    def pad(input_tensor: Any, fft_rank: int, fft_length: Any, is_reverse: bool = False) -> Any:
        if isinstance(fft_length, np.ndarray):  # The user's own has been made a tensor.
            return input_tensor
        return stock_pad(input_tensor, fft_rank, fft_length, is_reverse)
