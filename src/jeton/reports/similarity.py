"""Groups of answers that are long, nearly the same, and unlike the rest of the class."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, groupby

from rapidfuzz.distance import Indel

from jeton.reports.shapes import Shape

SHORTEST = {"code": 70, "written": 25, "notebook": 200}
"""The tokens or words below which two honest answers may well be the same."""
LONGEST = 2000
"""Only so many are compared."""
LIKENESS = {"code": 0.8, "written": 0.8, "notebook": 0.92}
RUN = 5
RARE_RUNS = 15
"""How many runs of `RUN` tokens two answers must share with each other and with few others."""


@dataclass(frozen=True)
class Match:
    """Students whose answers to one question are alike."""

    students: tuple[str, ...]
    likeness: float
    """The lowest, over the students, of the likeness to their nearest neighbour."""
    length: int
    widespread: bool = False
    """Too many wrote this for it to say anything of one of them."""


def few(class_size: int) -> int:
    """How many students may share a turn of phrase before it is simply the usual one."""
    return min(max(math.ceil(class_size / 8), 3), 12)


def matches(shapes: Mapping[str, Shape], kind: str) -> list[Match]:
    """The groups among one question's answers, which are given by student."""
    authors: dict[Shape, list[str]] = defaultdict(list)
    for student, shape in shapes.items():
        if len(shape) >= SHORTEST[kind]:
            authors[shape[:LONGEST]].append(student)
    limit = few(len(shapes))
    found = [
        Match(tuple(sorted(students)), 1, len(shape), widespread=True)
        for shape, students in authors.items()
        if len(students) > limit
    ]
    distinct, writers = list(authors), list(authors.values())
    least = LIKENESS[kind]
    groups: dict[int, set[int]] = {}
    nearest: dict[int, float] = defaultdict(float)
    for a, b in _candidates(distinct, [len(students) for students in writers], limit):
        if likeness := Indel.normalized_similarity(distinct[a], distinct[b], score_cutoff=least):
            nearest[a], nearest[b] = max(nearest[a], likeness), max(nearest[b], likeness)
            if b not in groups.get(a, ()):
                joined = groups.get(a, {a}) | groups.get(b, {b})
                groups |= dict.fromkeys(joined, joined)
    for group in {id(group): group for group in groups.values()}.values():
        students = sorted(student for index in group for student in writers[index])
        length = min(len(distinct[index]) for index in group)
        found.append(Match(tuple(students), min(nearest[index] for index in group), length))
    return found


def _candidates(shapes: list[Shape], writers: list[int], limit: int) -> Iterator[tuple[int, int]]:
    """The pairs that share enough rare runs. A shape with several writers pairs with itself.

    A rare run has at most `limit` holders, so the work grows with the class and not its square.
    """
    runs = [
        list(map(hash, zip(*(shape[start:] for start in range(RUN)), strict=False)))
        for shape in shapes
    ]
    uses: Counter[int] = Counter()
    for own, count in zip(runs, writers, strict=True):
        for _ in range(min(count, limit + 1)):
            uses.update(set(own))
    holders: dict[int, list[int]] = defaultdict(list)
    for index, own in enumerate(runs):
        rare = _rare(own, uses, limit)
        for run in rare:
            holders[run].append(index)
        for other, shared in Counter(chain.from_iterable(holders[run] for run in rare)).items():
            if shared >= RARE_RUNS and (other != index or writers[index] > 1):
                yield other, index


def _rare(runs: list[int], uses: Counter[int], limit: int) -> set[int]:
    """The runs that few hold, but for those that merely join two usual phrases."""
    stretches = groupby(runs, lambda run: uses[run] <= limit)
    unusual = (list(stretch) for rare, stretch in stretches if rare)
    return {run for stretch in unusual if len(stretch) >= RUN for run in stretch if uses[run] > 1}
