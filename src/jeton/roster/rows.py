"""A row of a table, which of its cells cannot be read, and how large a table may be."""

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from jeton.errors import UsageError

MAX_MB = 20
MAX_ROWS = 50_000
MAX_CELL = csv.field_size_limit()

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
