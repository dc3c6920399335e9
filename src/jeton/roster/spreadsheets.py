"""Reading a table, such as a class list, from a CSV or xlsx file as people really save them.

The separator, the encoding and the row of headers are found from the content. Errors name the file
and the line.
"""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

from charset_normalizer import from_bytes

from jeton.course.archives import may_unpack_past
from jeton.course.text import shorten
from jeton.errors import UsageError

MAX_MB = 20
MAX_ROWS = 50_000
MAX_CELL = csv.field_size_limit()
MAX_COLUMNS = 1_000
TITLE_ROWS = 30
"""How many rows are searched for the headers: a title may come before them."""

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))
_ERROR_VALUE = re.compile(
    r"""
    \#[¡¿]?[^\W\d][\w/ .]{0,30}[!?]                 # REF!, NOM?, DIV/0!, ¡VALOR!, ЗНАЧ!
    | \#[^\W\d][/.][^\W\d]{1,4}\.?                  # N/A, N/D, Н/Д, N/DISP
    | \#(N[ADV]|YOK|HIÁNYZIK|NEDOSTUPNÝ|NENÍ_K_DISPOZICI|GETTING_DATA|ERROR|ERREUR|FEHLER)
    | \#{3,}                                        # A column that was too narrow
    | (Err[^\W\d]*|Fehler|Fout|Fel|Feil|Fejl|Virhe|Hiba|Hata|Chyba|Błąd|Ошибка|エラー|错误)
      \s?:\s?[57]\d\d                               # LibreOffice
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MERGED = "is merged with others. Unmerge them, and write a value in each."
_NOT_CALCULATED = "holds a formula with no stored value. Open and save the file in a spreadsheet."


def words(text: str) -> list[str]:
    """Return the words of `text`, without case or accents."""
    if text.isascii():
        return re.findall(r"[a-z0-9]+", text.lower())
    letters = unicodedata.normalize("NFKD", text.casefold().replace("œ", "oe").replace("æ", "ae"))
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """Return a header or a name without its case, accents, spaces and punctuation.

    >>> fold("N° Étudiant"), fold("first_name")
    ('netudiant', 'firstname')
    """
    return "".join(words(text))


def whole(text: str) -> str:
    """Return a numeric id without the `.0` that some programs add to it.

    >>> whole("2100123.0"), whole("a.0")
    ('2100123', 'a.0')
    """
    return re.sub(r"^(\d+)[.,]00?$", r"\1", text)


def is_error_value(text: str) -> bool:
    """Return whether a spreadsheet shows this text where a formula failed, in any language.

    >>> [is_error_value(text) for text in ("#N/A", "#NOM?", "Err:502", "#12", "#zoe")]
    [True, True, True, False, False]
    """
    return bool(_ERROR_VALUE.fullmatch(text))


@dataclass(frozen=True)
class Row:
    """One row and the line on which it starts.

    `row[column]` refuses a cell that cannot be read, so that only a cell in use refuses a file.
    `cells` has the bare text, for looking at columns that may not be in use.
    """

    line: int
    cells: list[str]
    faults: Mapping[int, str] = field(default_factory=dict)
    """By column, why its cell cannot be read."""

    def __getitem__(self, column: int | None) -> str:
        if column is None:
            return ""
        if column in self.faults:
            raise UsageError(self.faults[column])
        return self.cells[column]


@dataclass(frozen=True)
class Table:
    """A row of headers and the filled rows below it. `name` is the file's name in messages."""

    name: str
    header: list[str]
    rows: list[Row]

    def columns(self, names: Collection[str]) -> list[int]:
        """Return the columns with one of these headers, in the order of `names`."""
        return [i for name in names for i in self._places.get(fold(name), ())]

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for i, cell in enumerate(self.header):
            places.setdefault(fold(cell), []).append(i)
        return places

    def filled(self, columns: Iterable[int]) -> list[int]:
        """Return those of `columns` that hold anything."""
        return [i for i in columns if any(row.cells[i] or i in row.faults for row in self.rows)]

    def records(self, key: int) -> list[Row]:
        """Return the rows, without those that have no `key` and only formulas that failed."""
        return [
            row
            for row in self.rows
            if row[key] or any(cell for i, cell in enumerate(row.cells) if i not in row.faults)
        ]

    def column(self, names: Collection[str], advice: str = "Rename one.") -> int | None:
        """Return the column with one of these headers. Refuse two that say different things."""
        found = self.columns(names)
        if not found:
            return None
        first, *others = self.filled(found) or found
        for other in others:
            for row in self.rows:
                if row[other].casefold() != row[first].casefold():
                    raise self.conflict(first, other, row, advice)
        return first

    def require(self, names: Sequence[str], why: str) -> int:
        """Return the column with one of these headers. `why` says what its absence would cost."""
        if (column := self.column(names)) is None:
            raise self.error(f"it has no column `{names[0]}`. {why}")
        return column

    def conflict(self, first: int, second: int, row: Row, advice: str) -> UsageError:
        """Return the error for two columns that could serve one purpose, and differ in `row`."""
        return self.error(
            f"the columns `{self.header[first]}` and `{self.header[second]}` could mean the same "
            f"thing, but hold `{row.cells[first]}` and `{row.cells[second]}`. {advice}",
            row,
        )

    def error(self, cause: str, row: Row | None = None) -> UsageError:
        """Return an error that names the file, and the row's line if there is one."""
        cause = shorten(cause, 1_000)
        return UsageError(f"`{self.name}`{f', line {row.line}' if row else ''}: {cause}")


def read_table(path: Path, headers: Collection[str], advice: str, name: str = "") -> Table:
    """Read the table under the row that has the most of `headers`.

    `advice` is the next step if no row has any, and `name` is how messages call the file.
    """
    name = name or str(path)
    if not path.is_file():
        raise UsageError(f"There is no file `{name}`. {advice}")
    if path.stat().st_size > MAX_MB * 1e6:
        raise UsageError(f"`{name}` is over the limit of {MAX_MB} MB for a table. {advice}")
    data = path.read_bytes()
    known = set(map(fold, headers))
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        sheets = _xlsx_sheets(data, name)
        filled = [title for title, rows in sheets.items() if _header(rows, known)[0] > 1]
        if len(filled) > 1:
            raise UsageError(
                f"`{name}` has such a table on several sheets: {', '.join(filled)}. Keep one."
            )
        rows = max(sheets.values(), key=lambda rows: _header(rows, known)[0], default=[])
    else:
        rows = _csv_rows(data, known, name)
    count, index = _header(rows, known)
    if not count:
        widest = max((row.cells for row in rows[:TITLE_ROWS]), key=_filled, default=[])
        found = f" It has: {shorten(', '.join(filter(None, widest)), 500)}." if widest else ""
        raise UsageError(f"`{name}` has no row of headers that Jeton knows.{found} {advice}")
    return _table(name, rows[index:])


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _csv_rows(data: bytes, known: set[str], name: str) -> list[Row]:
    """Return the rows of a CSV file, split on the separator that finds the most known headers."""
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if text is None:
        raise UsageError(f"`{name}` is not text that Jeton can read. Save it as CSV UTF-8.")
    lines = io.StringIO(str(text).translate(_INVISIBLE).rstrip("\0"), newline=None).readlines()
    top = [line for line in lines if line.strip(" ,;\t\n")][:TITLE_ROWS]

    def headers_found(separator: str) -> tuple[int, int]:
        rows = csv.reader([line[:50_000] for line in top], delimiter=separator)
        count = _header([Row(0, cells) for cells in rows], known)[0]
        return count, 0 if count else sum(line.count(separator) for line in top)

    try:
        return list(_split(lines, max(",;\t|", key=headers_found), name))
    except csv.Error as error:
        raise UsageError(
            f"`{name}` is not a table ({error}). Shorten any such cell, and save it as CSV UTF-8."
        ) from None


def _split(lines: list[str], separator: str, name: str) -> Iterator[Row]:
    """Yield the rows that hold anything."""
    ending = "\0end"  # An extra line: if it ends up inside a cell, a quotation was left open.
    reader = csv.reader([*lines, ending], delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        if cells == [ending]:
            return
        if cells and cells[-1].endswith(ending):
            raise UsageError(f"`{name}`, line {line}: a quotation mark is never closed. Mend it.")
        if line > MAX_ROWS:
            raise UsageError(f"`{name}` is over the limit of {MAX_ROWS} rows. Keep one class.")
        if any(cell.strip() for cell in cells):
            yield Row(line, [cell.strip() for cell in cells])
        line = reader.line_num + 1


def _header(rows: list[Row], known: set[str]) -> tuple[int, int]:
    """Return the most known headers that a row has, and the index of the first such row."""
    counts = [len(known.intersection(map(fold, row.cells))) for row in rows[:TITLE_ROWS]]
    return (max(counts), counts.index(max(counts))) if counts else (0, 0)


def _table(name: str, rows: list[Row]) -> Table:
    """Build a table from its header and rows. Drop empty columns and repeated headers."""
    body, header = rows[1:], Row(rows[0].line, rows[0].cells)
    width = len(header.cells)
    table = Table(name, header.cells, [])
    for row in body:
        if any(row.cells[width:]):
            raise table.error(
                f"it has more cells than the {width} headers. "
                "Put quotation marks around a cell that holds the separator.",
                row,
            )
    body = [replace(row, cells=(row.cells + [""] * width)[:width]) for row in body]
    body = [row for row in body if row.cells != header.cells]
    used = [i for i in range(width) if header[i] or any(row.cells[i] for row in body)]
    kept = []
    for row in body:
        faults = {
            place: str(table.error(f"the cell under `{header[i]}` {fault}", row))
            for place, i in enumerate(used)
            if (fault := _fault(row, i))
        }
        kept.append(Row(row.line, [row.cells[i] for i in used], faults))
    return Table(name, [header[i] for i in used], kept)


def _fault(row: Row, column: int) -> str:
    """Return why a cell cannot be read, or an empty string."""
    if is_error_value(text := row.cells[column]):
        return f"holds the spreadsheet error `{text}`. Write its value, or empty it."
    return row.faults.get(column, "")


def _xlsx_sheets(data: bytes, name: str) -> dict[str, list[Row]]:
    """Return the filled rows of each visible sheet of an xlsx workbook, by title."""
    import openpyxl  # It is slow to import, and most tables are CSV.

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if may_unpack_past(archive, 5 * MAX_MB):
                raise UsageError(f"`{name}` unpacks past {5 * MAX_MB} MB. Save one sheet as CSV.")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {
                s.title: _sheet_rows(s, name) for s in book.worksheets if s.sheet_state == "visible"
            }
    except UsageError:
        raise
    except Exception:  # A damaged workbook can make openpyxl raise nearly anything.
        raise UsageError(
            f"`{name}` is not an xlsx workbook, or is damaged or has a password. "
            "Save it as xlsx or CSV."
        ) from None


def _sheet_rows(sheet: Any, name: str) -> list[Row]:
    """Return a sheet's filled rows. A merged or uncalculated cell gets a fault."""
    sheet.reset_dimensions()  # Some programs declare a wrong size.
    rows: dict[int, list[str]] = {}
    size = 0
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if any(texts := [_cell_text(cell) for cell in cells[:MAX_COLUMNS]]):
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
        faults[line][column - 1] = _NOT_CALCULATED
    last = max(rows, default=0)
    for left, top, right, bottom in merged:
        columns = range(left - 1, min(right, width))
        # A header that spans several columns names each of them.
        for column in columns if top in rows else ():
            rows[top][column] = rows[top][left - 1]
        for line in range(top, min(bottom, last) + 1):
            faults[line] |= dict.fromkeys(columns, _MERGED)
    for line, column in not_calculated:  # A row of nothing but such formulas is not empty.
        if line not in rows and column <= width:
            rows[line] = [""] * width
    return [Row(line, texts, faults[line]) for line, texts in sorted(rows.items())]


def _special_cells(sheet: Any) -> tuple[list[tuple[Any, ...]], list[tuple[int, int]]]:
    """Return the bounds of each merged range, and the place of each formula that has no value.

    In read-only mode openpyxl reports neither, and shows both as empty cells.
    """
    from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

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


def _cell_text(cell: Any) -> str:
    """Return what an xlsx cell shows: a student number keeps leading zeros and has no `.0`."""
    value = cell.value
    if cell.data_type == "e" and not is_error_value(str(value)):
        return "#VALUE!"
    if type(value) in (int, float) and value == int(value):
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
        return str(int(value)).zfill(digits)
    return "" if value is None else str(value).strip()
