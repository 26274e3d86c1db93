"""Updates of variables."""

from ..rows import Row, normal, variable

ROWS = [
    *(
        row
        for op in ("AssignAddVariableOp", "AssignSubVariableOp")
        for row in (
            Row(op, variable(normal(3, 7)), normal(3, 7)),
            Row(op, variable(normal(3, 7)), normal(7), error=True),
        )
    ),
]
