"""The cells of an xlsx workbook as text. Apart from `tables`, as openpyxl is slow to import."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from typing import Any
from xml.etree.ElementTree import iterparse

import openpyxl
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

from jeton.course.archives import may_unpack_past
from jeton.errors import UsageError
from jeton.roster.rows import MAX_CELL, MAX_MB, MAX_ROWS, Row, is_error_value

MAX_COLUMNS = 1_000
MERGED = "is merged with others. Unmerge them, and write a value in each."
NOT_CALCULATED = "holds a formula with no stored value. Open the file in a spreadsheet and save it."


def read_sheets(data: bytes, name: str) -> dict[str, list[Row]]:
    """Return the filled rows of each visible sheet of an xlsx workbook, by title."""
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
    """Return a sheet's filled rows. A merged or uncalculated cell gets a fault."""
    sheet.reset_dimensions()  # Some programs declare a wrong size.
    rows: dict[int, list[str]] = {}
    size = 0
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if any(texts := [_text(cell) for cell in cells[:MAX_COLUMNS]]):
            rows[line] = texts
        if max(map(len, texts), default=0) > MAX_CELL:
            raise UsageError(
                f"`{name}`, line {line}: a cell is over the limit of {MAX_CELL} characters. "
                "Shorten it."
            )
        if (size := size + sum(map(len, texts))) > MAX_MB * 1e6:  # Cells can share one text.
            raise UsageError(f"`{name}` holds over {MAX_MB} MB of text. Keep the class's table.")
        if len(rows) > MAX_ROWS:
            raise UsageError(f"`{name}` is over the limit of {MAX_ROWS} rows. Keep one class.")
    width = max(map(len, rows.values()), default=0)
    rows = {line: texts + [""] * (width - len(texts)) for line, texts in rows.items()}
    merged, not_calculated = _special_cells(sheet)
    faults: dict[int, dict[int, str]] = defaultdict(dict)
    for line, column in not_calculated:
        faults[line][column - 1] = NOT_CALCULATED
    last = max(rows, default=0)
    for left, top, right, bottom in merged:
        columns = range(left - 1, min(right, width))
        # A header that spans several columns names each of them.
        for column in columns if top in rows else ():
            rows[top][column] = rows[top][left - 1]
        for line in range(top, min(bottom, last) + 1):
            faults[line] |= dict.fromkeys(columns, MERGED)
    for line, column in not_calculated:  # A row of nothing but such formulas is not empty.
        if line not in rows and column <= width:
            rows[line] = [""] * width
    return [Row(line, texts, faults[line]) for line, texts in sorted(rows.items())]


def _special_cells(sheet: Any) -> tuple[list[tuple[Any, ...]], list[tuple[int, int]]]:
    """Return the bounds of each merged range, and the place of each formula that has no value.

    In read-only mode openpyxl reports neither, and shows both as empty cells.
    """
    merged: list[tuple[Any, ...]] = []
    not_calculated = []
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            tag = element.tag.rpartition("}")[2]
            if tag == "mergeCell":
                merged.append(range_boundaries(element.attrib["ref"]))
            elif tag == "c" and element.find("{*}f") is not None:
                value = element.findtext("{*}v")
                if value is None or not value and element.get("t") != "str":
                    not_calculated.append(coordinate_to_tuple(element.attrib["r"]))
            elif tag == "row":
                element.clear()
    return merged, not_calculated


def _text(cell: Any) -> str:
    """Return what an xlsx cell shows: a student number keeps leading zeros and has no `.0`."""
    value = cell.value
    if cell.data_type == "e" and not is_error_value(str(value)):
        return "#VALUE!"
    if type(value) in (int, float) and value == int(value):
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
        return str(int(value)).zfill(digits)
    return "" if value is None else str(value).strip()
