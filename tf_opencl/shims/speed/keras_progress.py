"""The progress bar reads the logs of every step, and so waits for the device, but seldom draws."""

import time
from typing import Any

from tf_opencl.compatibility import known, private, replace
from tf_opencl.shims.speed.keras_logs import LazyLogs

ProgbarLogger = private("keras.callbacks:ProgbarLogger", "_update_progbar")
private("keras.utils:Progbar", "_last_update")
known("keras.callbacks:ProgbarLogger._update_progbar", "ce9ff8e6")
# Before 3.15 the bar shows the mean over all steps, so none can be left out.
known("keras.callbacks:ProgbarLogger._maybe_init_progbar", "ff249420")
known("keras.utils:Progbar.update", "420142ee", "1031f6a7")


def install() -> None:
    stock = ProgbarLogger._update_progbar

    @replace(ProgbarLogger, "_update_progbar")
    def update_progbar(self: Any, batch: int, logs: Any = None) -> None:
        if isinstance(logs, LazyLogs) and not logs.fetched and not _would_draw(self):
            self.seen = batch + 1
        else:
            stock(self, batch, logs)


def _would_draw(logger: Any) -> bool:
    bar = logger.progbar
    is_stock = type(logger) is ProgbarLogger and bar is not None
    return not is_stock or (logger.verbose == 1 and time.time() - bar._last_update >= bar.interval)
