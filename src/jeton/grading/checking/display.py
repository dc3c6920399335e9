"""Values as feedback writes them: short, and never cut where they differ."""

from typing import Any

import numpy as np

from jeton.grading.checking.compare import same

WIDTH = 240


def spell(value: Any, width: int = WIDTH) -> str:
    """Return Python's spelling of a value, with its end left out past `width`."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):  # A Counter is the `same` as a dict, so its name would mislead.
        value = dict(value)
    if isinstance(value, list | tuple) and len(value) > width:
        value = value[:width]
    if callable(value) and hasattr(type(value), "__code__"):
        return str(value.__name__).replace("<lambda>", "function")
    text = repr(value)
    return text if len(text) <= width else f"{text[:width]}…"


def spell_call(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    width = max(60, 400 // max(1, len(args) + len(kwargs)))
    named = [f"{key}={spell(value, width)}" for key, value in kwargs.items()]
    return f"{name}({', '.join([*(spell(value, width) for value in args), *named])})"


def zoom(got: Any, want: Any, tolerance: float = 0) -> tuple[str, Any, Any]:
    """Return for two long values, the index or slice at which they part, and what each has there.

    >>> zoom(list(range(100)), [*range(99), 7])
    ('[99:]', [99], [7])
    """
    if not spell(got).endswith("…") and not spell(want).endswith("…"):
        return "", got, want
    got, want = (v.tolist() if isinstance(v, np.ndarray) else v for v in (got, want))
    if isinstance(got, dict) and isinstance(want, dict):
        for key in [*want, *got]:
            if key not in got or key not in want:
                return f".get({spell(key)})", got.get(key), want.get(key)
            if not same(got[key], want[key], tolerance):
                path, got, want = zoom(got[key], want[key], tolerance)
                return f"[{spell(key)}]{path}", got, want
    if any(isinstance(got, kind) and isinstance(want, kind) for kind in (list | tuple, str, bytes)):
        shared = min(len(got), len(want))
        index = next((i for i in range(shared) if not same(got[i], want[i], tolerance)), shared)
        if index < shared and spell(want[index]).endswith("…"):
            path, got, want = zoom(got[index], want[index], tolerance)
            return f"[{index}]{path}", got, want
        if index:
            return f"[{index}:]", got[index:], want[index:]
    return "", got, want
