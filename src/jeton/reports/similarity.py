"""Find answers that are more alike than chance explains.

Each answer is first reduced to its shape: a tuple of tokens that stays the same when a copy is
renamed, reformatted or commented. Shapes are then compared across the class, one question at a time
(`matches`) and for all the code together (`notebook_matches`).
"""

import builtins
import keyword
import math
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

Shape = tuple[str, ...]

_STRING = r"""[rbfuRBFU]{0,2}(?:"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')"""
_DOCSTRING = r"""[rR]?(?:"{3}[\s\S]*?(?:"{3}|\Z)|'{3}[\s\S]*?(?:'{3}|\Z))"""
_COMMENT = re.compile(rf"(?=[\"'#])(?:{_DOCSTRING}|({_STRING})|#.*)")
_SIGNATURE = re.compile(r"\bdef\s+\w+\s*\([^()]*\)[^:\n]*:")
_IGNORED_LINE = re.compile(r"print\(|pass$|import |from \S+ import |raise NotImplementedError|[%!]")
_TOKEN = re.compile(rf"({_STRING}|\d[\w.]*)|(\.?)([^\W\d]\w*)(\(?)|([-+*/%<>=!&|^~]+|[\[{{])")
_KEYWORDS = frozenset(keyword.kwlist)

SHORTEST = {"code": 70, "written": 25}
"""An answer with fewer tokens or words than this is no sign of copying by itself."""
LONGEST = 2000
"""Only this many tokens of an answer are compared."""
LIKENESS = {"code": 1.0, "written": 0.95}
"""How alike two answers must be, from 0 to 1."""
GAP = {"code": 0.45, "written": 0.1}
"""By how much a group's answers must be more like each other than like anyone else's."""
LARGE_CLASS, LARGE_CLASS_GAP = 300, 0.2
"""Among more students than this, chance alone brings answers closer, so the least gap is wider."""

TRIVIAL = 12
"""Code of fewer tokens does not count even together with other answers."""
SHORTEST_TOGETHER = 150
"""How many tokens two notebooks must share, over all their code answers."""
COPIED_SHARE = 0.85
"""How many of a copied notebook's answers are expected to have kept their shape."""
RING_SHARE = 0.55
"""Students who share this much of someone's code are left out when judging what is usual."""
ODDS = 300
"""How many times likelier copying must be than chance, for each pair that the class has."""


def _code_lines(code: str) -> Iterator[str]:
    """Yield the lines that do something, without comments, signatures or indentation."""
    bare = _SIGNATURE.sub("def\n", _COMMENT.sub(r"\1", code))
    return (line for line in map(str.strip, bare.splitlines()) if not _IGNORED_LINE.match(line))


@cache
def _given_lines(stub: str) -> tuple[str, ...]:
    return tuple(line for line in _code_lines(stub) if line)


class CodeReader:
    """Reads Python word by word, so that an answer with a syntax error has a shape too."""

    def __init__(self, released: Iterable[str]) -> None:
        called = re.findall(r"(\w+)\(", "\n".join(released))
        self._functions = frozenset([*dir(builtins), *called])

    def shape(self, code: str, given: str = "") -> Shape:
        """Return the shape of `code`, leaving out the lines of the starter code `given`.

        Keywords, operators, methods and known functions stay. Any other name becomes `x`.

        >>> " ".join(CodeReader([]).shape("total += len(word.strip())  # Count it."))
        'x += len x strip'
        """
        shape = "\0" + "".join(f"{token}\0" for token in self._tokens("\n".join(_code_lines(code))))
        for line in _given_lines(given):  # By their shape, as a copy may rename or wrap them.
            shape = shape.replace("\0".join(["", *self._tokens(line), ""]), "\0", 1)
        return tuple(shape.split("\0")[1:-1])

    def _tokens(self, code: str) -> list[str]:
        shape: list[str] = []
        in_data = False
        for literal, dot, name, call, operator in _TOKEN.findall(code):
            if name:
                known = dot or name in _KEYWORDS or (call and name in self._functions)
                shape.append(name if known else "x")
            elif not (in_data and (literal or operator in "[{")):  # Typed-in data counts once.
                shape.append(operator or (literal if literal[0].isdigit() else '""'))
            in_data = bool(literal) or (in_data and not name and operator in "[{")
        return shape


def prose_shape(text: str, given: Container[str] = ()) -> Shape:
    """Return a text's words in lower case, leaving out the lines that are in `given`."""
    lines = (line.lstrip("> ").strip() for line in text.splitlines())
    own = " ".join(line for line in lines if line not in given)
    return tuple(re.findall(r"\w+", own.casefold()))


@dataclass(frozen=True)
class Match:
    """Students whose answers are alike."""

    students: tuple[str, ...]
    likeness: float
    """The lowest, over the students, of the likeness to their nearest neighbour."""
    length: int
    widespread: bool = False
    """Whether so many wrote this that it is the usual answer."""


def largest_group(class_size: int) -> int:
    """Return how many students may share an answer before it is simply the usual one."""
    return min(max(math.ceil(class_size / 8), 6), 12)


def matches(shapes: Mapping[str, Shape], kind: str) -> list[Match]:
    """Return the groups of one question's answers that are long, alike, and unlike all others.

    `shapes` is by student, and `kind` is "code" or "written".
    """
    authors: dict[Shape, list[str]] = defaultdict(list)
    for student, shape in shapes.items():
        if len(shape) >= SHORTEST[kind] / 2:
            authors[shape[:LONGEST]].append(student)
    texts, writers = _as_strings(authors), list(authors.values())
    likeness = cdist(texts, texts, scorer=Indel.normalized_similarity)
    long = np.array([len(text) >= SHORTEST[kind] for text in texts], dtype=bool)
    gap = max(GAP[kind], LARGE_CLASS_GAP if len(shapes) > LARGE_CLASS else 0)
    found = []
    for group in _components((likeness >= LIKENESS[kind]) & long & long[:, None]):
        students = tuple(sorted(student for index in group for student in writers[index]))
        if len(students) > largest_group(len(shapes)):
            found += [
                Match(tuple(sorted(writers[index])), 1, len(texts[index]), widespread=True)
                for index in group
                if len(writers[index]) > largest_group(len(shapes))
            ]
        elif len(students) > 1 and long[group[0]]:
            within = min(
                max(likeness[a, b] for b in group if a != b or len(writers[a]) > 1) for a in group
            )
            if within - np.delete(likeness[group], group, axis=1).max(initial=0) >= gap:
                found.append(Match(students, float(within), min(len(texts[i]) for i in group)))
    return found


def notebook_matches(shapes: Mapping[str, Sequence[Shape]]) -> list[Match]:
    """Return the groups who share too many answers, given each student's code answers.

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
        # A ring of copiers must not make its own answers look usual, so it is left out.
        ring = same.sum(axis=1) >= RING_SHARE * written.sum()
        ring &= ring.sum() <= largest_group(size)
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
        if 1 < len(group) <= largest_group(size):
            texts = _as_strings(whole[index] for index in group)
            likeness = cdist(texts, texts, scorer=Indel.normalized_similarity) - np.eye(len(group))
            members = tuple(sorted(students[index] for index in group))
            found.append(Match(members, float(likeness.max(axis=1).min()), min(map(len, texts))))
    authors: dict[Shape, list[str]] = defaultdict(list)
    for student, shape in zip(students, whole, strict=True):
        authors[shape].append(student)
    return found + [
        Match(tuple(sorted(writers)), 1, len(shape), widespread=True)
        for shape, writers in authors.items()
        if len(writers) > largest_group(size) and len(shape) >= SHORTEST_TOGETHER
    ]


def _numbered(shapes: Iterable[Shape]) -> list[int]:
    """Number the shapes, with the same number for equal ones and -1 for a trivial one."""
    numbers: dict[Shape, int] = {}
    return [numbers.setdefault(s, len(numbers)) if len(s) >= TRIVIAL else -1 for s in shapes]


def _as_strings(shapes: Iterable[Shape]) -> list[str]:
    """Spell each token as one character, since rapidfuzz compares strings fastest."""
    letters: dict[str, str] = {}
    return [
        "".join([letters.setdefault(token, chr(len(letters) % 0x110000)) for token in shape])
        for shape in shapes
    ]


def _components(linked: np.ndarray) -> Iterator[list[int]]:
    """Yield the connected components of a graph, given its symmetric adjacency matrix."""
    unseen = np.ones(len(linked), dtype=bool)
    for start in range(len(linked)):
        if unseen[start]:
            unseen[start], group = False, [start]
            for member in group:
                reached = np.flatnonzero(linked[member] & unseen)
                unseen[reached] = False
                group.extend(reached.tolist())
            yield group
