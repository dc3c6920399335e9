"""Writing CSV that a spreadsheet opens as it is meant, and in which no text becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal

from jeton.course.text import readable

SheetValue = str | float | None


def number(value: float, decimal_mark: str = ".") -> str:
    """At most two decimals, halves rounded up.

    >>> number(2.675, ","), number(10.0)
    ('2,68', '10')
    """
    rounded = Decimal(f"{value:.6f}").quantize(Decimal("0.01"), ROUND_HALF_UP)
    return f"{rounded.normalize():f}".replace(".", decimal_mark)


def as_text(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would work out. `-` and `-2,5` need none."""
    plain = re.fullmatch(r"-(\d+([.,]\d+)?)?", text)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) and not plain else text


def csv_text(
    rows: Iterable[Sequence[SheetValue]],
    separator: str = ",",
    decimal_mark: str = ".",
    bom: bool = True,
) -> str:
    """The rows, after a byte-order mark: without one Excel does not read UTF-8."""

    def text(cell: SheetValue) -> str:
        if not isinstance(cell, str):
            return "" if cell is None else number(cell, decimal_mark)
        cell = as_text(readable(cell))
        # A spreadsheet that splits on the other separator starts a cell there, quoted or not.
        return re.sub(r"(?<=[,;\t\r\n])([\s\"]*)(?==|[+@-][^<\n]*[(|!])", r"\1'", cell)

    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(map(text, row) for row in rows)
    return "\ufeff" * bom + file.getvalue()
