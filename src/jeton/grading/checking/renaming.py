"""Inputs of the same form as a check's own, with other letters or numbers.

The change keeps order and equality. So ties stay ties, a sorted list stays sorted, and a word stays
in its vocabulary: an input that the exercise allows becomes another one that it allows.
"""

import random
import re
import string
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import accumulate
from typing import Any

# A marker such as `</w>` or `[UNK]` has a fixed spelling.
_MARKER = re.compile(r"(<[^<>\s]*>|\[\w+\])")


Change = Callable[[list[Any]], list[Any]]
"""Turns the arguments of one call into others."""


def changes(calls: list[list[Any]], fixed: Collection[str], rng: random.Random) -> list[Change]:
    """Return ways to change the arguments of these calls. Each treats all the calls alike.

    Letters change if there are any, but not in the `fixed` strings. Else whole numbers are
    shifted, and then multiplied, which also keeps their ratios.
    """
    texts = (_text(leaf) for leaf in _leaves(calls) if isinstance(leaf, str | bytes))
    free = "".join(_MARKER.sub("", text) for text in texts if text not in fixed)
    if old := "".join(sorted(set(free.lower()).intersection(string.ascii_lowercase))):
        new = "".join(sorted(rng.sample(string.ascii_lowercase, len(old))))
        table = str.maketrans(old + old.upper(), new + new.upper())
        return [lambda arguments: _mapped(arguments, lambda leaf: _respelled(leaf, table, fixed))]

    numbers = sorted({leaf for leaf in _leaves(calls) if type(leaf) is int and leaf > 0})
    shifts = accumulate((rng.randint(0, 2) for _ in numbers), initial=rng.randint(1, 5))
    shifted = {number: number + shift for number, shift in zip(numbers, shifts, strict=False)}
    doubled = {number: 2 * number for number in numbers}
    return [partial(_renumbered, numbers=shifted), partial(_renumbered, numbers=doubled)]


def _renumbered(arguments: list[Any], numbers: dict[int, int]) -> list[Any]:
    """Replace numbers, but not one that may be a position or a size in another argument."""

    def replaced(leaf: object) -> object:
        return numbers.get(leaf, leaf) if type(leaf) is int else leaf

    only_numbers = all(isinstance(argument, int | float) for argument in arguments)
    return [a if type(a) is int and not only_numbers else _mapped(a, replaced) for a in arguments]


def _text(leaf: str | bytes) -> str:
    return leaf.decode("latin-1") if isinstance(leaf, bytes) else leaf


def _respelled(leaf: object, table: dict[int, int], fixed: Collection[str]) -> object:
    if not isinstance(leaf, str | bytes) or _text(leaf) in fixed:
        return leaf
    parts = _MARKER.split(_text(leaf))
    parts[::2] = [part.translate(table) for part in parts[::2]]
    return "".join(parts).encode("latin-1") if isinstance(leaf, bytes) else "".join(parts)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple | set | frozenset | dict):
        for part in value.items() if isinstance(value, dict) else value:
            yield from _leaves(part)
    else:
        yield value


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """Return a copy of nested containers, with `change` applied to what they hold."""
    if isinstance(value, dict):
        changed = {_mapped(key, change): _mapped(item, change) for key, item in value.items()}
        return Counter(changed) if isinstance(value, Counter) else changed
    for kind in (list, tuple, set, frozenset):
        if isinstance(value, kind):
            return kind(_mapped(item, change) for item in value)
    return change(value)
