"""Looking for solutions, rubrics and hidden checks in the files that students get."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from jeton.course import Workspace
from jeton.grading.cells import read_cells

RUN_LINES = 5
RUN_CHARACTERS = 120
LEAST_CHARACTERS = 20

_REGION = re.compile(r"BEGIN SOLUTION.*?\n(.*?)^[^\n]*END SOLUTION", re.DOTALL | re.MULTILINE)
_CHECK = re.compile(r"^def (test_\w+\(.*?\):)", re.MULTILINE)


def find_leaks(workspace: Workspace, lab: str, files: Path) -> Iterator[str]:
    """Name each secret of any lab that a file in `files` holds, comments and spacing aside.

    A solution counts from RUN_LINES lines in a row. In its own lab, so does a whole short one.
    """
    released = {
        path: "".join(_lines(_text(path))) for path in sorted(files.rglob("*")) if path.is_file()
    }
    for other in workspace.course.labs:
        for secret, pieces in _secrets(workspace, other, own=other == lab):
            for path, text in released.items():
                if found := next((piece for piece in pieces if piece in text), None):
                    yield (
                        f"`{path.relative_to(files)}` gives away {secret}: {found[:60]!r}. Take "
                        f"it out of `source/{lab}/`."
                    )


def _secrets(workspace: Workspace, lab: str, own: bool) -> Iterator[tuple[str, list[str]]]:
    notebook = workspace.source(lab) / f"{lab}.ipynb"
    for cell in read_cells(json.loads(notebook.read_bytes())) if notebook.is_file() else []:
        regions = [_lines(region) for region in _REGION.findall(cell.source) or [cell.source]]
        if cell.role == "answer":
            whole = ["".join(lines) for lines in regions if own]
            pieces = [p for p in whole if len(p) >= LEAST_CHARACTERS] + [
                p for lines in regions for p in _runs(lines)
            ]
            yield f"the solution `{cell.id}` of `{lab}`", pieces
        elif cell.role == "written":
            yield (
                f"the rubric `{cell.id}` of `{lab}`",
                [line for lines in regions for line in lines if len(line) >= 60],
            )
    for path in sorted(workspace.checks(lab).glob("*.py")):
        text = _text(path)
        pieces = ["".join(_lines(name)) for name in _CHECK.findall(text)]
        yield (
            f"`{workspace.shown(path)}`",
            pieces + (["".join(_lines(text))] if len(text) > RUN_CHARACTERS else []),
        )


def _runs(lines: list[str]) -> Iterator[str]:
    runs = (
        "".join(lines[start : start + RUN_LINES]) for start in range(len(lines) - RUN_LINES + 1)
    )
    return (run for run in runs if len(run) >= RUN_CHARACTERS)


def _lines(text: str) -> list[str]:
    """The lines without spaces. A comment goes too, but not code that is commented out."""
    lines = (re.sub(r"(?<=\S) +# .*|^[\s#>]+|\s", "", line) for line in text.splitlines())
    return [line for line in lines if line]


def _text(path: Path) -> str:
    if path.name == "tokenizer.json":
        return ""
    text = path.read_text(encoding="utf-8", errors="replace")
    with suppress(ValueError, LookupError, TypeError):  # A notebook, whatever its name.
        return "\n".join(cell.source for cell in read_cells(json.loads(text)))
    return text
