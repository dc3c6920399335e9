"""Looking for solutions, rubrics and hidden checks in the files that students get."""

import base64
import html
import json
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from jeton.authoring.allowed import links
from jeton.authoring.student_version import read_notebook
from jeton.course import Workspace
from jeton.grading.notebook.cells import read_cells

RUN_LINES = 5
RUN_CHARACTERS = 120
LEAST_CHARACTERS = 20

_REGION = re.compile(r"BEGIN SOLUTION.*?\n(.*?)^[^\n]*END SOLUTION", re.DOTALL | re.MULTILINE)
_STAFF_ONLY = re.compile(r"BEGIN (SOLUTION|MARK SCHEME).*?END \1", re.DOTALL)
_MARKER = re.compile(r"BEGIN(SOLUTION|HIDDENTESTS|MARKSCHEME)")
_CHECK = re.compile(r"^def (test_\w+\(.*?\):)", re.MULTILINE)


def find_leaks(workspace: Workspace, lab: str, files: Path) -> Iterator[str]:
    """Name each secret of any lab that a file in `files` holds, comments and spacing aside.

    A solution counts from RUN_LINES lines in a row. In its own lab, so does a whole short one.
    """
    released = {
        path: _searchable(path)
        for path in sorted(files.rglob("*"))
        if path.is_file() and not path.is_relative_to(files / "tokenizers")
    }
    for path, text in released.items():
        if path != files / f"{lab}.ipynb" and _MARKER.search(text):
            yield (
                f"`{path.relative_to(files)}` has nbgrader's markers, so it comes from a notebook "
                f"with solutions. Take it out of `source/{lab}/`."
            )
    for other in workspace.course.labs:
        for secret, pieces in _secrets(workspace, other, own=other == lab):
            for path, text in released.items():
                if found := next((piece for piece in pieces if piece in text), None):
                    yield (
                        f"`{path.relative_to(files)}` gives away {secret}: {found[:60]!r}. Take "
                        f"it out of `source/{lab}/`."
                    )
        yield from _leaked_pictures(workspace, other, lab, files, released)


def _leaked_pictures(
    workspace: Workspace, owner: str, lab: str, files: Path, released: dict[Path, str]
) -> Iterator[str]:
    """A picture that only a rubric shows, as a file or inside a notebook."""
    for (cell, name), picture in _rubric_pictures(workspace.source(owner), owner).items():
        inline = base64.b64encode(picture).decode()
        for path, text in released.items():
            if inline in text or path.read_bytes() == picture:
                yield (
                    f"`{path.relative_to(files)}` gives away `{name}`, which only the rubric "
                    f"`{cell}` of `{owner}` shows. Take it out of `source/{lab}/`; a picture "
                    "pasted into the rubric is safe."
                )


def _notebook(folder: Path, lab: str) -> Any:
    """A lab that is not written yet has no secret. One that cannot be read may have some."""
    path = folder / f"{lab}.ipynb"
    return read_notebook(path) if path.is_file() else {"cells": []}


def _rubric_pictures(folder: Path, lab: str) -> dict[tuple[str, str], bytes]:
    """By cell and name."""
    content = _notebook(folder, lab)
    secret, public = {}, set()
    for raw, cell in zip(content["cells"], read_cells(content), strict=True):
        shown = links(_STAFF_ONLY.sub("", cell.source))
        if cell.role == "written" and not _REGION.search(cell.source):
            shown = set()  # nbgrader replaces the whole cell.
        for link in () if cell.code else links(cell.source):
            picture = _picture(folder, raw, link)
            if link in shown:
                public.add(picture)
            elif picture:
                secret[cell.id, link] = picture
    return {key: picture for key, picture in secret.items() if picture not in public}


def _picture(folder: Path, cell: dict[str, Any], link: str) -> bytes:
    """Empty unless `link` leads to an attachment or to a picture beside the notebook."""
    with suppress(OSError, ValueError, LookupError):
        if link.startswith("attachment:"):
            forms = cell["attachments"][link.removeprefix("attachment:")]
            return base64.b64decode("".join([*forms.values()][0]))
        if (mimetypes.guess_type(link)[0] or "").startswith("image/"):
            return (folder / link).read_bytes()
    return b""


def _secrets(workspace: Workspace, lab: str, own: bool) -> Iterator[tuple[str, list[str]]]:
    for cell in read_cells(_notebook(workspace.source(lab), lab)):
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


def _searchable(path: Path) -> str:
    """Return a file's text without spaces: as it is, then as a browser would show it."""
    text = _text(path)
    shown = html.unescape(re.sub(r"</?\w[^<>]*>", "", text))
    return "".join(_lines(text if shown == text else f"{text}\n{shown}"))


def _text(path: Path) -> str:
    text = path.read_text(encoding="utf-8", errors="replace")
    try:
        content = json.loads(text)
    except ValueError:
        return text
    sources = []
    with suppress(LookupError, TypeError):  # A notebook, whatever its name.
        sources = [cell.source for cell in read_cells(content)]
    return "\n".join([*sources, *_strings(content)])


def _strings(content: object) -> Iterator[str]:
    """All the text in parsed JSON: in a notebook, outputs, attachments and metadata too."""
    if isinstance(content, str):
        yield content
    elif isinstance(content, list):
        for item in content:
            yield from _strings(item)
    elif isinstance(content, dict):
        for key, value in content.items():
            yield key
            if key.startswith("text/") and isinstance(value, str):  # An attachment is in base 64.
                with suppress(ValueError):
                    yield base64.b64decode(value, validate=True).decode()
            yield from _strings(value)
