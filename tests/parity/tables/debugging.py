"""The debugger's summaries."""

from ..rows import Row, awkward, normal


def summary(x, mode, **options):
    return Row("DebugNumericSummaryV2", x, tensor_debug_mode=mode, tensor_id=7, diff=0, **options)


ROWS = [
    *(summary(awkward(5, 9), mode) for mode in (4, 2, 3, 8)),
    summary(normal(3), 8),
    summary(normal(2, 3), 5, launches=False),
    summary(normal(2, 1, 1, 1, 3, 1, 2), 5, launches=False),
    summary(normal(3), 6, error=True),
]
