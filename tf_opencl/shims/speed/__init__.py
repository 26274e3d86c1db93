"""Shims that only save time. None may change what is computed.

One that stands in for code of TensorFlow's or Keras's names that code with `compatibility.known`.
"""
