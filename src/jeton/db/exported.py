"""The list of exported files that name students, so that `jeton erase` finds them anywhere."""

from pathlib import Path

from jeton.course.workspace import Workspace
from jeton.db.connection import transaction


def exported_files(workspace: Workspace) -> list[Path]:
    """Return every path that an export was written to."""
    with transaction(workspace) as db:
        return [workspace.root / name for (name,) in db.execute("SELECT path FROM jeton_export")]


def note_export(workspace: Workspace, path: Path) -> None:
    """Remember an export: by its path from the course folder, if it is inside."""
    name = workspace.shown(path.resolve())
    if name.isprintable():
        with transaction(workspace, write=True) as db:
            db.execute("INSERT OR IGNORE INTO jeton_export VALUES (?)", (name,))
