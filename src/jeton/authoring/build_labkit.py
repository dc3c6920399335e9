"""Build the single `labkit.py` that students receive, from the package `jeton.labkit`.

The modules are pasted one after the other, without their imports of each other. So they must
import nothing else from Jeton, import each other's names with `from`, and never define one twice.
"""

import ast
from functools import cache
from pathlib import Path

from jeton import labkit
from jeton.authoring.messages import translate_cell
from jeton.course.messages import read_catalogue
from jeton.grading.notebook.cells import Cell

_PACKAGE = Path(labkit.__file__).parent
# Each module comes after those that it imports.
_MODULES = [
    "__init__",
    "notices",
    "given_cells",
    "watch",
    "failures",
    "hooks",
    "startup",
    "viewer",
    "own_files",
    "open_notebook",
    "client",
    "sending",
]
SOURCES = [_PACKAGE / f"{module}.py" for module in _MODULES]
_MAIN = '\nif __name__ == "__main__":'


@cache
def joined_kit(language: str) -> str:
    """Return the source of `labkit.py`, with its docstrings translated by `<language>.po`."""
    imports: set[str] = set()
    docstrings, bodies = [], []
    for path in SOURCES:
        source = path.read_text(encoding="utf-8")
        tree = ast.parse(source)
        heading = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        imports.update(map(ast.unparse, heading))
        docstrings.append(ast.get_docstring(tree) or "")
        bodies.append("\n".join(source.split("\n")[heading[-1].end_lineno :]).strip())
    # The `__main__` block goes last. `__getattr__` only serves the package, so it is left out.
    core, main = bodies[0].split(_MAIN)
    core = core.partition("\ndef __getattr__(")[0]
    parts = [
        f"# {docstring.splitlines()[0]}\n\n{body}"
        for docstring, body in zip(docstrings[1:], bodies[1:], strict=True)
    ]
    libraries = sorted(line for line in imports if not line.startswith("from jeton"))
    libraries.sort(key=lambda line: "__future__" not in line)
    code = "\n\n\n".join(["\n".join(libraries), core.strip(), *parts, f"{_MAIN.strip()}{main}\n"])
    if language == "en":
        return f'"""{docstrings[0]}\n"""\n\n{code}'
    catalogue = read_catalogue(_PACKAGE / f"{language}.po")
    code = translate_cell(Cell(True, code), lambda text: catalogue.get(text, text))
    return f'"""{catalogue[docstrings[0]]}\n"""\n\n{code}'
