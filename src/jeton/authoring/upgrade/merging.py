"""Three-way merges. `base` is what both began from, `yours` the instructor's, `new` Jeton's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher, unified_diff
from typing import TypeVar

Key = TypeVar("Key")


@dataclass(frozen=True)
class Clash:
    """A place that both sides changed, each in its own way."""

    place: str
    base: str
    yours: str
    new: str

    def __str__(self) -> str:
        lines = [f"==== {self.place}"]
        for title, side in (("You changed:", self.yours), ("Jeton changed:", self.new)):
            changes = unified_diff(self.base.splitlines(), side.splitlines(), lineterm="")
            lines += ["", title, *list(changes)[2:]]
        return "\n".join(lines)


@dataclass(frozen=True)
class Merged:
    """A whole, valid file. Wherever there is a clash, it has the instructor's side."""

    text: str
    clashes: list[Clash] = field(default_factory=list)


def merge_lines(base: str, yours: str, new: str) -> Merged:
    """Both sides' changes, or `yours` whole if any two touch: half a change can break code."""
    old, mine, ours = (text.splitlines(keepends=True) for text in (base, yours, new))
    in_mine, in_ours = _kept(old, mine), _kept(old, ours)
    anchors = [(i, in_mine[i], in_ours[i]) for i in in_mine if i in in_ours]
    merged, clashes = [], []
    a = b = c = 0
    for i, j, k in [*anchors, (len(old), len(mine), len(ours))]:
        was, left, right = "".join(old[a:i]), "".join(mine[b:j]), "".join(ours[c:k])
        if len({was, left, right}) == 3:
            clashes.append(Clash(f"line {b + 1}", was, left, right))
        merged += [right if left == was else left, *old[i : i + 1]]
        a, b, c = i + 1, j + 1, k + 1
    return Merged(yours if clashes else "".join(merged), clashes)


def _kept(old: list[str], changed: list[str]) -> dict[int, int]:
    blocks = SequenceMatcher(None, old, changed, autojunk=False).get_matching_blocks()
    return {i + n: j + n for i, j, size in blocks for n in range(size)}


def reordered(base: Mapping[Key, object], side: Mapping[Key, object]) -> bool:
    return [key for key in base if key in side] != [key for key in side if key in base]


def interleave(first: Sequence[Key], second: Sequence[Key]) -> Iterator[Key]:
    """The keys of `first`, with each that only `second` has after the one that it follows there.

    >>> "".join(interleave("abc", "axc"))
    'axbc'
    """
    following: dict[Key | None, list[Key]] = {key: [] for key in (None, *first)}
    last = None
    for key in second:
        if key in following:
            last = key
        else:
            following[last].append(key)
    yield from following[None]
    for key in first:
        yield from (key, *following[key])
