"""Shortening a failing input for feedback, by taking items out of one argument."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from jeton.grading.checking.proxy import StudentFailure
from jeton.grading.checking.reference import ReferenceFault

Case = Sequence[Any]

_MAX_TRIES = 150


def smaller(case: Case, place: int) -> Iterator[Case]:
    """Yield the case without a half of that argument, then a quarter, and so on.

    It never goes empty.

    >>> ["".join(word) for word, _ in smaller(("abcd", 1), 0)]
    ['cd', 'ab', 'bcd', 'acd', 'abd', 'abc']
    """
    value = case[place]
    items = list(value.items()) if isinstance(value, dict) else value
    size = len(items) // 2
    while size:
        for start in range(0, len(items), size):
            rest = type(value)(items[:start] + items[start + size :])
            yield (*case[:place], rest, *case[place + 1 :])
        size //= 2


def variations(cases: Sequence[Case], place: int | None) -> Iterator[Case]:
    """Yield a few more inputs for each case, always the same ones."""
    for case in cases if place is not None else ():
        yield from (less for less, _ in zip(smaller(case, place or 0), range(6), strict=False))


def smallest_failure(
    compare: Callable[[Case], None], case: Case, place: int, failure: StudentFailure
) -> StudentFailure:
    """Shrink `case` for as long as `compare` fails on it in the same way."""
    tries = iter(range(_MAX_TRIES))
    while True:
        for less, _ in zip(smaller(case, place), tries, strict=False):
            try:
                compare(less)
            except ReferenceFault:
                continue
            except StudentFailure as other:
                if other.stopped:
                    return failure
                if other.raised == failure.raised:
                    case, failure = less, other
                    break
        else:
            return failure
