"""Plain data as JSON. Decoding runs no code of the sender's choosing, unlike pickle.

Lists, strings, numbers, booleans and None stand for themselves. Any other value is an object
with one key, its tag: the tuple `(1, 2)` is `{"tuple": [1, 2]}`.
"""

import base64
import io
import json
from collections import Counter, deque
from collections.abc import Callable, Iterator, MappingView
from fractions import Fraction
from itertools import chain, islice
from types import MappingProxyType
from typing import Any

import numpy as np

MAX_DEPTH = 100
MAX_ITERATED = 1_000_000

Tagged = dict[str, Any]

_ATOMS = frozenset({str, int, float, bool, type(None)})
_SEQUENCES = frozenset({list, tuple, set, frozenset})
_MAPPINGS = frozenset({dict, Counter})
_NUMERIC = "biuf"


class NotPlain(ValueError):
    """The bytes are not plain data, or the value cannot be sent as such."""


def encode(value: object, refer: Callable[[Any], Tagged]) -> bytes:
    """Write `value`. `refer` gives the tag for whatever is not plain data."""

    def walk(item: Any, depth: int) -> Any:
        if type(item) in _ATOMS:
            return item
        if depth > MAX_DEPTH:
            raise NotPlain(f"the value is nested more than {MAX_DEPTH} deep")
        if isinstance(item, list):
            return each(item, depth)
        if isinstance(item, tuple):
            return {"tuple": each(item, depth)}
        if isinstance(item, dict | MappingProxyType):
            tag = "counter" if isinstance(item, Counter) else "dict"
            return {tag: [each(item.keys(), depth), each(item.values(), depth)]}
        if isinstance(item, bytes | bytearray):
            return {"bytes": item.decode("latin-1")}
        if isinstance(item, set | frozenset):
            return {"set" if isinstance(item, set) else "frozenset": each(item, depth)}
        if isinstance(item, np.ndarray) and item.dtype.kind in _NUMERIC:
            return {
                "array": [item.dtype.str, item.shape, base64.b64encode(item.tobytes()).decode()]
            }
        if isinstance(item, np.ndarray | np.generic):
            return walk(item.tolist(), depth + 1)
        if isinstance(item, str | int | float):
            return item  # JSON writes a subclass by its value and drops its methods.
        if isinstance(item, Fraction):
            return {"fraction": [item.numerator, item.denominator]}
        if isinstance(item, Iterator | MappingView | range | deque) and not isinstance(
            item, io.IOBase
        ):
            items = list(islice(item, MAX_ITERATED + 1))  # type: ignore[arg-type]
            if len(items) > MAX_ITERATED:
                raise NotPlain(f"the value has more than {MAX_ITERATED} items")
            return each(items, depth)
        return refer(item)

    def each(items: Any, depth: int) -> list[Any]:
        return [x if type(x) in _ATOMS else walk(x, depth + 1) for x in items]

    return json.dumps(walk(value, 0), separators=(",", ":"), check_circular=False).encode()


def _array(parts: Any) -> Any:
    dtype, shape, content = parts
    if not isinstance(dtype, str) or np.dtype(dtype).kind not in _NUMERIC:
        raise NotPlain("only numeric arrays are plain data")
    array = np.frombuffer(base64.b64decode(content), dtype).reshape(shape)
    if any(length > max(array.size, MAX_ITERATED) for length in array.shape):
        raise NotPlain("an empty array with a huge side")
    return array.copy()


_READERS: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": lambda parts: dict(zip(*parts, strict=True)),
    "counter": lambda parts: Counter(dict(zip(*parts, strict=True))),
    "bytes": lambda text: text.encode("latin-1"),
    "fraction": lambda parts: Fraction(parts[0], parts[1]),
    "array": _array,
}


def decode(data: bytes, resolve: Callable[[str, Any], object]) -> Any:
    """Read a value. `resolve` turns a tag made by `refer`, and its content, into an object."""

    def read(tagged: Tagged) -> Any:
        ((tag, content),) = tagged.items()
        return _READERS[tag](content) if tag in _READERS else resolve(tag, content)

    try:
        value = json.loads(data.decode(), object_hook=read)
    except Exception as error:
        raise NotPlain(f"not plain data ({type(error).__name__})") from None
    if data.count(b"[") > MAX_DEPTH:
        _refuse_deep(value)
    return value


def _refuse_deep(value: object) -> None:
    level: list[Any] = [[value]]
    for _ in range(MAX_DEPTH + 3):
        inside = (chain(x, x.values()) if isinstance(x, dict) else x for x in level)
        below = chain.from_iterable(inside)
        level = [x for x in below if type(x) in _SEQUENCES or type(x) in _MAPPINGS]
        if not level:
            return
    raise NotPlain(f"the value is nested more than {MAX_DEPTH} deep")
