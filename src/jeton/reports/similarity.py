"""Who wrote the same thing, where the rest of the class shows that chance would not do it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from jeton.reports.shapes import Shape

SHORTEST = {"code": 70, "written": 25}
"""The tokens or words below which one answer says nothing by itself."""
LONGEST = 2000
"""Only so many are compared."""
LIKENESS = {"code": 1.0, "written": 0.95}
APART = {"code": 0.45, "written": 0.1}
"""By how much a group's answers must be more like each other than like anyone else's."""
CROWD, APART_IN_A_CROWD = 300, 0.2
"""Among more students than this, chance alone brings answers closer, so the least gap is wider."""

TRIVIAL = 12
"""Code of fewer tokens does not count even together with other answers."""
SHORTEST_TOGETHER = 150
COPIED_SHARE = 0.85
"""How many of a copied notebook's answers are expected to have kept their shape."""
RING_SHARE = 0.55
"""Who shares so much of a student's code is no witness of what is usual."""
ODDS = 300
"""How many times likelier copying must be than chance, for each pair that the class has."""


@dataclass(frozen=True)
class Match:
    """Students whose answers are alike."""

    students: tuple[str, ...]
    likeness: float
    """The lowest, over the students, of the likeness to their nearest neighbour."""
    length: int
    widespread: bool = False
    """Too many wrote this for it to say anything of one of them."""


def few(class_size: int) -> int:
    """How many students may share an answer before it is simply the usual one."""
    return min(max(math.ceil(class_size / 8), 6), 12)


def matches(shapes: Mapping[str, Shape], kind: str) -> list[Match]:
    """The groups among one question's answers: long, nearly the same, and far from all others."""
    authors: dict[Shape, list[str]] = defaultdict(list)
    for student, shape in shapes.items():
        if len(shape) >= SHORTEST[kind] / 2:
            authors[shape[:LONGEST]].append(student)
    texts, writers = _spelled(authors), list(authors.values())
    likeness = cdist(texts, texts, scorer=Indel.normalized_similarity)
    long = np.array([len(text) >= SHORTEST[kind] for text in texts], dtype=bool)
    apart = max(APART[kind], APART_IN_A_CROWD if len(shapes) > CROWD else 0)
    found = []
    for group in _components((likeness >= LIKENESS[kind]) & long & long[:, None]):
        students = tuple(sorted(student for index in group for student in writers[index]))
        if len(students) > few(len(shapes)):
            found += [
                Match(tuple(sorted(writers[index])), 1, len(texts[index]), widespread=True)
                for index in group
                if len(writers[index]) > few(len(shapes))
            ]
        elif len(students) > 1 and long[group[0]]:
            within = min(
                max(likeness[a, b] for b in group if a != b or len(writers[a]) > 1) for a in group
            )
            if within - np.delete(likeness[group], group, axis=1).max(initial=0) >= apart:
                found.append(Match(students, float(within), min(len(texts[i]) for i in group)))
    return found


def notebook_matches(shapes: Mapping[str, Sequence[Shape]]) -> list[Match]:
    """The groups who share too many answers, given each student's code question by question.

    Sharing an answer that half the class wrote weighs little, sharing a rare one weighs much, and
    each answer that differs weighs against. The weights are logarithms of likelihood ratios.
    """
    students, size = list(shapes), len(shapes)
    columns = [_numbered(column) for column in zip(*shapes.values(), strict=True)]
    if size < 2 or not columns:
        return []
    answers = np.array(columns).T
    lengths = np.array([[len(shape) for shape in own] for own in shapes.values()]) * (answers >= 0)
    weights = np.zeros((size, size), dtype=np.float32)
    for row in range(size):
        written = answers[row] >= 0
        same = (answers == answers[row]) & written
        # A ring must not make its own answers look usual, so its members count for nothing.
        ring = same.sum(axis=1) >= RING_SHARE * written.sum()
        ring &= ring.sum() <= few(size)
        others = (same[~ring].sum(axis=0) - max(2 - ring.sum(), 0)).clip(min=0)
        unseen = np.minimum(1, 30 / lengths[row].clip(min=1))
        chance = (others + unseen) / (size - max(ring.sum(), 2) + 1)
        weight = np.log(COPIED_SHARE / chance + 1 - COPIED_SHARE)
        different = (written & (answers >= 0) & ~same).sum(axis=1)
        total = same @ weight + different * math.log(1 - COPIED_SHARE)
        enough = same @ lengths[row] >= SHORTEST_TOGETHER
        weights[row] = np.where(enough, total, 0)
    linked = np.minimum(weights, weights.T) >= math.log(ODDS * size * (size - 1) / 2)
    np.fill_diagonal(linked, False)
    whole = [sum(own, ())[:LONGEST] for own in shapes.values()]
    found = []
    for group in _components(linked):
        if 1 < len(group) <= few(size):
            texts = _spelled(whole[index] for index in group)
            likeness = cdist(texts, texts, scorer=Indel.normalized_similarity) - np.eye(len(group))
            members = tuple(sorted(students[index] for index in group))
            found.append(Match(members, float(likeness.max(axis=1).min()), min(map(len, texts))))
    authors: dict[Shape, list[str]] = defaultdict(list)
    for student, shape in zip(students, whole, strict=True):
        authors[shape].append(student)
    return found + [
        Match(tuple(sorted(writers)), 1, len(shape), widespread=True)
        for shape, writers in authors.items()
        if len(writers) > few(size) and len(shape) >= SHORTEST_TOGETHER
    ]


def _numbered(shapes: Iterable[Shape]) -> list[int]:
    """The same number for the same shape, and -1 for a trivial one."""
    numbers: dict[Shape, int] = {}
    return [numbers.setdefault(s, len(numbers)) if len(s) >= TRIVIAL else -1 for s in shapes]


def _spelled(shapes: Iterable[Shape]) -> list[str]:
    """Each token as one character: strings are what rapidfuzz compares fastest."""
    letters: dict[str, str] = {}
    return [
        "".join([letters.setdefault(token, chr(len(letters) % 0x110000)) for token in shape])
        for shape in shapes
    ]


def _components(linked: np.ndarray) -> Iterator[list[int]]:
    """The sets of rows that a symmetric matrix links, directly or not."""
    unseen = np.ones(len(linked), dtype=bool)
    for start in range(len(linked)):
        if unseen[start]:
            unseen[start], group = False, [start]
            for member in group:
                reached = np.flatnonzero(linked[member] & unseen)
                unseen[reached] = False
                group.extend(reached.tolist())
            yield group
