"""Where exports were written, so that `jeton erase` finds them outside `exports/` too."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from jeton.course.files import write_file
from jeton.course.workspace import Workspace
from jeton.db.stored import Damaged, read_stored, set_aside


class ExportList(BaseModel):
    version: Literal[1] = 1
    files: list[str] = []
    """From the course folder if they are inside it, else absolute."""


def exported_files(workspace: Workspace) -> list[Path]:
    return [workspace.root / name for name in _read(workspace).files]


def note_export(workspace: Workspace, path: Path) -> None:
    """Remember a file that names students."""
    known, name = _read(workspace), workspace.shown(path.resolve())
    if name not in known.files and name.isprintable():
        known.files.append(name)
        write_file(_file(workspace), known.model_dump_json(indent=1))


def _read(workspace: Workspace) -> ExportList:
    try:
        return read_stored(workspace, _file(workspace), ExportList)
    except Damaged:  # No reason to keep anyone from their grades.
        set_aside(_file(workspace))
        return ExportList()


def _file(workspace: Workspace) -> Path:
    return workspace.folder("state") / "exports.json"
