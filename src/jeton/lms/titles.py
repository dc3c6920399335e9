"""Which assignment of an LMS a lab is, told from the titles."""

import re
from collections.abc import Collection, Mapping

from jeton.roster.spreadsheets import fold, words


def named_after(lab: str, titles: Mapping[int, str]) -> list[int]:
    """The titles that are the lab's name, else those that hold it, else those with its number."""
    return (
        [i for i in titles if fold(titles[i]) == fold(lab)]
        or [i for i in titles if _holds(titles[i], lab)]
        or [i for i in titles if _number(lab) and _number(titles[i]) == _number(lab)]
    )


def names_a_lab(title: str, lab: str, labs: Collection[str]) -> bool:
    numbered = _number(title) is not None and _number(lab) is not None
    return numbered or any(fold(other) in fold(title) for other in labs)


def _holds(title: str, lab: str) -> bool:
    """Return whether the title has the lab's name. `Lab 10` does not have `lab1`."""
    end = r"(?!\d)" if lab[-1].isdecimal() else ""
    return bool(re.search(" ?".join(fold(lab)) + end, " ".join(words(title))))


def _number(title: str) -> int | None:
    """1 for `lab1_bpe`, `Lab 01` and `TP1 : BPE`."""
    found = re.match(r"(?:lab|labo|tp) ?(\d+)\b", " ".join(words(title)))
    return int(found[1]) if found else None
