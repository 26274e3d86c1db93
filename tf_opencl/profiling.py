"""`tf_opencl.profile()`: where the device's time goes."""

import contextlib
import json
import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tf_opencl import _native

_LONGEST_LABEL = 90

# The kernel and the ops under which each way of grouping files a command.
_GROUPINGS: dict[str, Callable[[_native.TraceEvent], tuple[str, str]]] = {
    "both": lambda event: (event.name, event.label),
    "kernel": lambda event: (event.name, ""),
    "ops": lambda event: ("" if event.is_kernel else event.name, event.label),
}


@dataclass(frozen=True)
class Row:
    """The total over one group of commands."""

    kernel: str  # Or "upload", "download", "copy" or "fill".
    ops: str
    count: int
    seconds: float
    bytes: int  # Moved by transfers.


@dataclass
class Profile:
    """Filled in when its block ends."""

    events: dict[int, list[_native.TraceEvent]] = field(default_factory=dict)  # By device.
    wall_seconds: float = 0.0
    plans: int = 0  # Made for shapes or values that no cached plan served.
    programs: int = 0  # Built by the driver, or loaded from the disk cache.
    waits: int = 0  # Of the host for a device: to download, or to synchronise.

    @property
    def device_seconds(self) -> float:
        return sum(event.duration_ns for event in self._all()) / 1e9

    @property
    def launches(self) -> int:
        return sum(event.is_kernel for event in self._all())

    def rows(self, by: str = "both") -> list[Row]:
        """Totals for each "kernel", each set of "ops" or "both", the slowest first."""
        if by not in _GROUPINGS:
            raise ValueError(f"`by` is {by!r}, but it must be one of {', '.join(_GROUPINGS)}")
        groups = defaultdict(list)
        for event in self._all():
            groups[_GROUPINGS[by](event)].append(event)
        rows = [
            Row(
                *key,
                count=len(events),
                seconds=sum(event.duration_ns for event in events) / 1e9,
                bytes=sum(event.bytes for event in events),
            )
            for key, events in groups.items()
        ]
        return sorted(rows, key=lambda row: -row.seconds)

    def table(self, by: str = "both", limit: int | None = 25) -> str:
        """The first `limit` of `rows(by)` as text, under two lines of totals."""
        rows, total = self.rows(by), self.device_seconds
        shown, rest = rows[:limit], rows[len(rows[:limit]) :]
        width = max([len("kernel")] + [len(row.kernel) for row in shown])
        lines = [
            f"{self.launches} launches; the device worked for {total * 1e3:.3f} ms "
            f"of {self.wall_seconds * 1e3:.3f} ms",
            f"{self.plans} plans made, {self.programs} programs built, "
            f"{self.waits} waits for the device",
            f"{'ms':>10} {'share':>6} {'count':>6} {'µs each':>9} {'bytes':>13}  "
            f"{'kernel':{width}}  ops",
        ]
        for row in shown:
            moved = f"{row.bytes:,}" if row.bytes else ""
            lines.append(
                f"{row.seconds * 1e3:10.3f} {row.seconds / (total or 1):6.1%} {row.count:6} "
                f"{row.seconds / row.count * 1e6:9.1f} {moved:>13}  "
                f"{row.kernel:{width}}  {_shorten(row.ops)}".rstrip()
            )
        if rest:
            lines.append(f"{sum(row.seconds for row in rest) * 1e3:10.3f} in {len(rest)} more rows")
        return "\n".join(lines)

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes a timeline in the Trace Event format, which Perfetto and Chrome open."""
        origin = min((event.start_ns for event in self._all()), default=0)
        entries = []
        for index, events in self.events.items():
            title, pid = f"OPENCL:{index} {_native.devices()[index].name}", 3 * index + 1
            entries.append(_title("process_name", title) | {"pid": pid})
            for tid, name, of_kernels in (pid + 1, "Kernels", True), (pid + 2, "Transfers", False):
                lane = {"pid": pid, "tid": tid}
                entries.append(_title("thread_name", name) | lane)
                own = (event for event in events if event.is_kernel == of_kernels)
                entries.extend(_timeline_entry(event, origin) | lane for event in own)
        Path(path).expanduser().write_text(json.dumps({"traceEvents": entries}))

    def __str__(self) -> str:
        return self.table()

    def _all(self) -> Iterator[_native.TraceEvent]:
        return (event for events in self.events.values() for event in events)


@contextlib.contextmanager
def profile() -> Iterator[Profile]:
    """Times every kernel and transfer of every thread, by the devices' own clocks.

    It waits for the devices on entry and on exit. Run the work once beforehand, or compiling will
    fill most of the wall time.
    """
    result = Profile()

    def end(index: int, mark: int) -> None:
        if events := _native.end_trace(index, mark):
            result.events[index] = events

    with contextlib.ExitStack() as traces:
        indices = range(len(_native.devices()))
        for index in indices:
            traces.callback(end, index, _native.begin_trace(index))
        before, started = _totals(), time.perf_counter()
        yield result
        added = _totals() - before
        result.plans, result.waits = added["plans"], added["waits"]
        result.programs = added["programs_compiled"] + added["programs_loaded"]
        for index in indices:
            _native.synchronize(index)
        result.wall_seconds = time.perf_counter() - started


def _totals() -> Counter[str]:
    return sum((Counter(_native.counters(i)) for i in range(len(_native.devices()))), Counter())


def _shorten(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def _title(kind: str, text: str) -> dict[str, Any]:
    return {"ph": "M", "name": kind, "args": {"name": text}}


def _timeline_entry(event: _native.TraceEvent, origin_ns: int) -> dict[str, Any]:
    launch = {"kernel": event.name, "work-groups": event.groups, "group size": event.group_size}
    return {
        "ph": "X",
        "name": event.label or event.name,
        "cat": "kernel" if event.is_kernel else "transfer",
        "ts": (event.start_ns - origin_ns) / 1e3,
        "dur": event.duration_ns / 1e3,
        "args": launch if event.is_kernel else {"bytes": event.bytes},
    }
