"""Recognise the lab's read-only cells by their code, since only some editors send a cell's id.

A release lists the hash of each such cell in `lab.json`.
"""

import ast
import hashlib
import linecache
from functools import cache

from jeton.labkit import settings


def _outline(tree: ast.Module) -> str:
    """Return a hash of a cell's names and statement types. Translation does not change it."""
    names = {
        getattr(node, field, None) for node in ast.walk(tree) for field in ("id", "attr", "name")
    }
    kept = sorted(name for name in names - {"labkit", "tr"} if isinstance(name, str))
    statements = [type(node).__name__ for node in tree.body]
    return hashlib.sha256(repr((kept, statements)).encode()).hexdigest()[:12]


def _role(tree: ast.Module) -> str | None:
    """Return "test" or "locked" for a read-only cell, and None for the student's own."""
    role: str | None = settings()["cells"].get(_outline(tree))
    return role


@cache
def _is_given(filename: str) -> bool:
    """Return whether the cell that IPython compiled under this name is a read-only one."""
    try:
        return _role(ast.parse("".join(linecache.getlines(filename)))) is not None
    except SyntaxError:
        return False
