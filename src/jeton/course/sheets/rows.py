"""A row of a table, and how large a table may be."""

import csv
from dataclasses import dataclass

MAX_MB = 20
MAX_ROWS = 50_000
MAX_CELL = csv.field_size_limit()


@dataclass(frozen=True)
class Row:
    """One row and the line on which it starts."""

    line: int
    cells: list[str]

    def __getitem__(self, column: int | None) -> str:
        return "" if column is None else self.cells[column]
