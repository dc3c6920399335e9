"""Match a lab, such as `lab1_bpe`, with the title of an assignment in an LMS, such as `Lab 1`."""

import re
from collections.abc import Collection, Mapping

from jeton.roster.spreadsheets import fold, words


def named_after(lab: str, titles: Mapping[int, str]) -> list[int]:
    """Return the keys of titles that equal the lab's name, contain it, or have its number.

    The first of these three tests that finds anything decides.
    """
    return (
        [i for i in titles if fold(titles[i]) == fold(lab)]
        or [i for i in titles if _holds(titles[i], lab)]
        or [i for i in titles if _number(lab) and _number(titles[i]) == _number(lab)]
    )


def names_a_lab(title: str, lab: str, labs: Collection[str]) -> bool:
    """Return whether a title seems to name any of the course's labs."""
    numbered = _number(title) is not None and _number(lab) is not None
    return numbered or any(fold(other) in fold(title) for other in labs)


def _holds(title: str, lab: str) -> bool:
    """Return whether the title has the lab's name. `Lab 10` does not have `lab1`."""
    end = r"(?!\d)" if lab[-1].isdecimal() else ""
    return bool(re.search(" ?".join(fold(lab)) + end, " ".join(words(title))))


def _number(title: str) -> int | None:
    """Return the lab number in a title, such as 1 for `lab1_bpe`, `Lab 01` or `TP1 : BPE`."""
    found = re.match(r"(?:lab|labo|tp) ?(\d+)\b", " ".join(words(title)))
    return int(found[1]) if found else None
