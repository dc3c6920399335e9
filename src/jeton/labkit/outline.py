"""Recognising a released cell from its code, since only some editors send a cell's id."""

import ast
import hashlib
import linecache
from functools import cache

from jeton.labkit import settings


def _outline(tree: ast.Module) -> str:
    """A digest of the code's names: the same in each language, and with or without `labkit.tr`."""
    names = {
        getattr(node, field, None) for node in ast.walk(tree) for field in ("id", "attr", "name")
    }
    kept = sorted(name for name in names - {"labkit", "tr"} if isinstance(name, str))
    statements = [type(node).__name__ for node in tree.body]
    return hashlib.sha256(repr((kept, statements)).encode()).hexdigest()[:12]


def _role(tree: ast.Module) -> str | None:
    """A read-only cell is "test" or "locked". The student's own have no role."""
    role: str | None = settings()["cells"].get(_outline(tree))
    return role


@cache
def _is_given(filename: str) -> bool:
    """Whether the cell that IPython compiled under this name is a read-only one."""
    try:
        return _role(ast.parse("".join(linecache.getlines(filename)))) is not None
    except SyntaxError:
        return False
