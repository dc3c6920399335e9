"""Which files of `source/<lab>/` a release may hold."""

import json
import mimetypes
import re
from collections.abc import Iterator
from pathlib import Path

from jeton.authoring.allowed import links
from jeton.course import Workspace
from jeton.grading.frozen.seal import file_names
from jeton.grading.notebook.cells import read_cells
from jeton.labkit.own_files import _KIT_FILES, _named_files

TEXT_SUFFIXES = (".txt", ".md", ".csv", ".tsv", ".json", ".jsonl", ".py")
# Text in which a search for the solutions would miss them: markup, a notebook, or base 64.
_OPAQUE = re.compile(
    r"\A\s*(?:<[!?a-z]|%|\{?\\[a-z]|MIME-Version:)|\0|\"cell_type\"\s*:"
    r"|(?:[a-z0-9+/]{60,76}\s{0,2}){4}",
    re.IGNORECASE,
)


def unlisted_files(workspace: Workspace, lab: str, files: Path) -> Iterator[str]:
    """Yield a refusal for each file of the draft `files` that students are not known to need.

    They get plain text that is in `data/` or that their notebook names, the pictures that it
    shows, and what the lab's setting `files` lists.
    """
    notebook = f"{lab}.ipynb"
    cells = read_cells(json.loads((files / notebook).read_bytes()))
    linked = {link for cell in cells if not cell.code for link in links(cell.source)}
    in_code = _named_files(files, (cell.source for cell in cells if cell.code))
    named = linked | {path.relative_to(files).as_posix() for path in in_code}
    listed = {Path(name).as_posix() for name in workspace.lab(lab).files}
    present = file_names(files)
    for name in sorted(listed.difference(present)):
        yield f"`course_config.py` lists `{name}` in `files`, but `source/{lab}/` lacks it."
    for name in present:
        if name in listed or name.split("/")[0] in (notebook, *_KIT_FILES):
            continue
        if name in linked and (mimetypes.guess_type(name)[0] or "").startswith("image/"):
            continue
        if not _is_plain_text(files / name):
            cause = (
                f"is not plain text in UTF-8 ({', '.join(TEXT_SUFFIXES)}), so the gate cannot tell "
                "whether it holds a solution"
            )
        elif not name.startswith("data/") and name not in named:
            cause = "is outside `data/`, and the students' notebook does not name it"
        else:
            continue
        if (workspace.source(lab) / name).exists():
            remedy = f"Take it out of `source/{lab}/`"
        else:
            remedy = "It comes from the first release: pass `--new-data` to drop it"
        yield (
            f"`{name}` {cause}. {remedy}. If students are meant to have it, add "
            f'`files=["{name}"]` to the `Lab` of `{lab}` in `course_config.py`.'
        )


def _is_plain_text(path: Path) -> bool:
    if path.suffix.lower() not in TEXT_SUFFIXES:
        return False
    try:
        return not _OPAQUE.search(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        return False
