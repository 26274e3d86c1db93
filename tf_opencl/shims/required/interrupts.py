"""Ctrl-C would wait for the end of a loop, which may never come.

So the device ends such a loop with an error. Python then sees the signal while TensorFlow is making
its exception, and pybind11 puts a RuntimeError in the place of both.
"""

import signal
from typing import Any

from tf_opencl import _native
from tf_opencl.compatibility import private, replace

Context = private("tensorflow.python.eager.context:Context", "call_function")
BaseSession = private("tensorflow.python.client.session:BaseSession", "_do_call")


def install() -> None:
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return
    _native.note_interrupts()
    _restore_interrupts(Context, "call_function")
    _restore_interrupts(BaseSession, "_do_call")


def _restore_interrupts(owner: type, name: str) -> None:
    stock = getattr(owner, name)

    @replace(owner, name)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            return stock(*arguments, **options)
        except RuntimeError as error:
            if "REPLACED BY KeyboardInterrupt" in str(error):
                raise KeyboardInterrupt from None
            raise
