"""Making other people's text fit for a page, a spreadsheet or a terminal."""

import re
from collections.abc import Sequence

_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_DIRECTIONS = re.compile("[\u202a-\u202e\u2066-\u2069]")
MAX_LISTED = 30


def readable(text: str) -> str:
    r"""Show control codes as U+FFFD, and drop the codes that reorder the text after them.

    Joiners and direction marks stay: Persian, Hebrew and emoji are written with them.

    >>> readable("a\x1b[2J\u202eb") == "a\ufffd[2Jb"
    True
    """
    return _CONTROLS.sub("\ufffd", _DIRECTIONS.sub("", text))


def shorten(text: str, most: int) -> str:
    """Return at most `most` characters, from both ends.

    >>> shorten("abcdefghij", 5)
    'ab…ij'
    """
    half = (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}…{text[-half:]}"


def some(ids: Sequence[str]) -> str:
    """Return a list of students that stays short in a class of thousands."""
    rest = len(ids) - MAX_LISTED
    return ", ".join(ids[:MAX_LISTED]) + (f" and {rest} more" if rest > 0 else "")
