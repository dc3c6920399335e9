"""Writing CSV files for spreadsheets, with rounded numbers and no text that runs as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from jeton.course.text import number, readable

SheetValue = str | float | None


def as_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula.

    >>> as_text("=1+1"), as_text("-2,5")
    ("'=1+1", '-2,5')
    """
    plain = re.fullmatch(r"-(\d+([.,]\d+)?)?", text)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) and not plain else text


def csv_text(
    rows: Iterable[Sequence[SheetValue]],
    separator: str = ",",
    decimal_mark: str = ".",
    bom: bool = True,
) -> str:
    """Return the rows as CSV. `bom` adds the byte-order mark that Excel needs to read UTF-8."""

    def text(cell: SheetValue) -> str:
        if not isinstance(cell, str):
            return "" if cell is None else number(cell, decimal_mark)
        cell = as_text(readable(cell))
        # A spreadsheet may split on another separator than ours, so a formula could start after
        # any of them, even inside quotation marks.
        return re.sub(r"(?<=[,;\t\r\n])([\s\"]*)(?==|[+@-][^<\n]*[(|!])", r"\1'", cell)

    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(map(text, row) for row in rows)
    return "\ufeff" + file.getvalue() if bom else file.getvalue()
