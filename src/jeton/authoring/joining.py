"""The one `labkit.py` that students receive: `jeton.labkit`, then the modules of `kit/`."""

import ast
from functools import cache
from pathlib import Path

from jeton import labkit
from jeton.authoring.messages import translate_cell
from jeton.course.messages import read_catalogue
from jeton.grading.notebook.cells import Cell

KIT = Path(labkit.__file__).parent
_PARTS = ["notices", "outline", "watch", "failures", "guide", "starting", "viewer"]
_PARTS += ["own_files", "saved", "line", "sending"]
SOURCES = [Path(labkit.__file__), *(KIT / f"{part}.py" for part in _PARTS)]
_MAIN = '\nif __name__ == "__main__":'


@cache
def joined_kit(language: str) -> str:
    """The source. What `help(labkit)` shows is translated through `kit/<language>.po`."""
    imports: set[str] = set()
    titles, bodies = [], []
    for path in SOURCES:
        source = path.read_text(encoding="utf-8")
        tree = ast.parse(source)
        heading = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        imports.update(map(ast.unparse, heading))
        titles.append(ast.get_docstring(tree) or "")
        bodies.append("\n".join(source.split("\n")[heading[-1].end_lineno :]).strip())
    core, main = bodies[0].split(_MAIN)
    core = core.partition("\ndef __getattr__(")[0]
    parts = [
        f"# {title.splitlines()[0]}\n\n{body}"
        for title, body in zip(titles[1:], bodies[1:], strict=True)
    ]
    outside = sorted(line for line in imports if not line.startswith("from jeton"))
    outside.sort(key=lambda line: "__future__" not in line)
    code = "\n\n\n".join(["\n".join(outside), core.strip(), *parts, f"{_MAIN.strip()}{main}\n"])
    if language == "en":
        return f'"""{titles[0]}\n"""\n\n{code}'
    catalogue = read_catalogue(KIT / f"{language}.po")
    code = translate_cell(Cell(True, code), lambda text: catalogue.get(text, text))
    return f'"""{catalogue[titles[0]]}\n"""\n\n{code}'
