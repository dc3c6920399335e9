"""The cells of an xlsx workbook as text. Apart from `tables`, as openpyxl is slow to import."""

import io
import re
import warnings
import zipfile
from typing import Any

import openpyxl

from jeton.course.archives import may_unpack_past
from jeton.course.sheets.rows import MAX_CELL, MAX_MB, MAX_ROWS, Row
from jeton.errors import UsageError

MAX_COLUMNS = 1_000


def read_sheets(data: bytes, name: str) -> dict[str, list[Row]]:
    """The filled rows of each visible sheet, by title."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if may_unpack_past(archive, 5 * MAX_MB):
                raise UsageError(f"`{name}` unpacks past {5 * MAX_MB} MB. Save one sheet as CSV.")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {s.title: _rows(s, name) for s in book.worksheets if s.sheet_state == "visible"}
    except UsageError:
        raise
    except Exception:  # A damaged workbook can make openpyxl raise nearly anything.
        raise UsageError(
            f"`{name}` is not an xlsx workbook, or is damaged or has a password. "
            "Save it as xlsx or CSV."
        ) from None


def _rows(sheet: Any, name: str) -> list[Row]:
    sheet.reset_dimensions()  # Some programs declare a wrong size.
    rows, size = [], 0
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if any(texts := [_text(cell) for cell in cells[:MAX_COLUMNS]]):
            rows.append(Row(line, texts))
        if max(map(len, texts), default=0) > MAX_CELL:
            raise UsageError(
                f"`{name}`, line {line}: a cell is over the limit of {MAX_CELL} characters. "
                "Shorten it."
            )
        if (size := size + sum(map(len, texts))) > MAX_MB * 1e6:  # Cells can share one text.
            raise UsageError(f"`{name}` holds over {MAX_MB} MB of text. Keep the class's table.")
        if len(rows) > MAX_ROWS:
            raise UsageError(f"`{name}` is over the limit of {MAX_ROWS} rows. Keep one class.")
    width = max((len(row.cells) for row in rows), default=0)
    return [Row(row.line, row.cells + [""] * (width - len(row.cells))) for row in rows]


def _text(cell: Any) -> str:
    """What the cell shows: a student number has no `.0`, and keeps its leading zeros."""
    value = cell.value
    if type(value) in (int, float) and value == int(value):
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
        return str(int(value)).zfill(digits)
    return "" if value is None else str(value).strip()
