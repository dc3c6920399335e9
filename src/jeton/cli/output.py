"""Printing. Names and flags come from users, so nothing here reads markup or control codes."""

import sys
from collections.abc import Iterable, Sequence


def _harmless(text: str) -> str:
    return "".join(c if c.isprintable() or c in "\n\u00a0\u202f" else " " for c in text)


def tell(text: str = "") -> None:
    print(_harmless(text), flush=True)


def complain(text: str) -> None:
    print(_harmless(text), file=sys.stderr, flush=True)


def points(value: float | None) -> str:
    return "-" if value is None else f"{value:g}"


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print aligned columns, a row a line, so that `grep` finds a student."""
    lines = [headers, *rows]
    widths = [max(len(line[i]) for line in lines) for i in range(len(headers))]
    for line in lines:
        cells = (cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        tell("  ".join(cells).replace("\n", " ").rstrip())
