"""Which ops run on the device: of all that TensorFlow has, or of those in one model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Page:
    """A report, whatever form it is then given. A row's first cell names an op."""

    title: str
    summary: list[str]
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
