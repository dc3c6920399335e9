"""Digests of everything that decides how a trial of the gate is graded."""

import ast
import hashlib
import json
import re
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import jeton
from jeton.course import Course
from jeton.grading.frozen.bundle import Bundle
from jeton.grading.frozen.seal import file_names, hash_of
from jeton.grading.notebook.cells import Cell

_LISTS = {"mistakes", "correct", "equivalent"}


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


@cache
def installation_digest() -> str:
    """Of Python, the libraries and Jeton."""
    return digest(
        sys.version,
        [sorted(path.name for path in Path(place).glob("*.dist-info")) for place in sys.path],
        [hash_of(path.read_bytes()) for path in sorted(Path(jeton.__file__).parent.rglob("*.py"))],
    )


def ground_digest(course: Course, draft: Bundle) -> str:
    """Of the installation, limits, data, seed, tokenizers, and the notebook but its prose."""
    room = min(course.limits.source_kb, 1000 * course.limits.notebook_mb) * 1000
    cells = []
    for path in (draft.notebook, draft.solution):
        near_a_limit = 2 * path.stat().st_size > room
        for cell in json.loads(path.read_bytes())["cells"]:
            cell["metadata"].get("nbgrader", {}).pop("checksum", None)
            prose = cell["cell_type"] != "code" and not near_a_limit
            cells.append([cell["id"], cell["cell_type"], cell["metadata"]] if prose else cell)
    files = set(file_names(draft.files)) - {draft.notebook.name, "README.md"}
    return digest(
        installation_digest(),
        course.limits.model_dump(),
        course.protections_off,
        {name: hash_of((draft.files / name).read_bytes()) for name in files},
        cells,
    )


def check_digests(folder: Path) -> tuple[str, dict[str, str]]:
    """One digest of what the checks share, and one of each check, by `file::name` and in order.

    The files that list answers count only if another file names them. A check that changes a global
    variable is shared, since the next check may read it.
    """
    content = {name: (folder / name).read_bytes() for name in file_names(folder)}
    lists = {f"{stem}.py" for stem in _LISTS}
    trees = {n: ast.parse(c) for n, c in content.items() if re.fullmatch(r"test_[^/]*\.py", n)}
    code = b"\n".join(c for n, c in content.items() if n.endswith(".py") and n not in lists)
    words = Counter(re.findall(r"\w+", code.decode(errors="replace")))
    imports = re.findall(rb"^\s*(?:from|import) (?:[^\n(]*\([^)]*\)|.*)", code, re.MULTILINE)
    imported = set(re.findall(r"\w+", b" ".join(imports).decode(errors="replace")))
    unread = set() if imported & _LISTS else lists
    shared = {n: hash_of(c) for n, c in content.items() if n not in unread and n not in trees}
    words.subtract(getattr(node, "name", "") for tree in trees.values() for node in tree.body)
    checks = {}
    for name, tree in trees.items():
        rest = []
        for node in tree.body:
            own = node.name if isinstance(node, ast.FunctionDef) else ""
            if own.startswith("test") and not words[own] and not _changes_a_global(node):
                checks[f"{name}::{own}"] = digest(ast.dump(_without_hint(node)))
            else:
                rest.append(ast.dump(node))
        shared[name] = digest(rest)
    return digest(shared), checks


def _changes_a_global(check: ast.stmt) -> bool:
    cell = Cell(True, ast.unparse(check))
    return bool(cell.changes - cell.names)


def _without_hint(check: ast.stmt) -> ast.stmt:
    """A hint that is written out changes what is said, and nothing that the gate demands."""
    for decorator in getattr(check, "decorator_list", ()):
        match decorator:
            case ast.Call(ast.Name("check"), _, keywords):
                keywords[:] = [
                    k for k in keywords if k.arg != "hint" or not isinstance(k.value, ast.Constant)
                ]
    return check
