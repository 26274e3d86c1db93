"""`tf.searchsorted` reshapes its int32 result, which TensorFlow does on the host.

Run eagerly, that download takes ten times as long as the search. Here it is one op.
"""

import functools
from typing import Any

import tensorflow as tf

from tf_opencl.compatibility import known
from tf_opencl.shims.eager_calls import are_plain, body_of, try_op

known("tensorflow.python.ops.array_ops:searchsorted.__wrapped__", "4c8d69f2", "31b85240")
_body = body_of(tf.searchsorted)


def install() -> None:
    stock = _body.cell_contents

    @functools.wraps(stock)
    def searchsorted(
        sorted_sequence: Any,
        values: Any,
        side: Any = "left",
        out_type: Any = tf.int32,
        name: Any = None,
    ) -> Any:
        if (
            are_plain(sorted_sequence, values)
            and sorted_sequence.dtype is values.dtype
            and side in ("left", "right")
            and out_type is tf.int32
        ):
            result = try_op("OpenclSearchSorted", [sorted_sequence, values], side=side)
            if result is not None:
                return result
        return stock(sorted_sequence, values, side, out_type, name)

    _body.cell_contents = searchsorted
