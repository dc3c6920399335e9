"""Where the copies of the gradebook are, and what to say when the gradebook itself fails."""

import sqlite3
from datetime import UTC, datetime
from pathlib import Path

from jeton.course.workspace import Workspace
from jeton.errors import JetonError

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def new_backup(workspace: Workspace) -> Path:
    name = f"gradebook-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.db"
    return workspace.folder("state") / "backups" / name


def newest_backup(workspace: Workspace) -> Path | None:
    return max(workspace.folder("state").glob("backups/gradebook-*.db"), default=None)


def trouble(workspace: Workspace, error: BaseException | None) -> JetonError:
    """What an error of SQLite means for the marks."""
    if not workspace.gradebook.exists():
        return lost(workspace, "is gone")
    if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE or "no such table" in str(error):
        return lost(workspace, f"is damaged ({error})")
    return JetonError(
        f"`{workspace.shown(workspace.gradebook)}`: {error}. What was recorded is kept. Mend the "
        "cause and run the command again."
    )


def lost(workspace: Workspace, how: str) -> JetonError:
    if backup := newest_backup(workspace):
        advice = (
            f"Copy the newest backup, `{workspace.shown(backup)}`, in its place and run "
            "`jeton grade` on each lab. Marks given after that backup must be given again."
        )
    else:
        advice = (
            "There is no backup. Move away what is left of it, then run `jeton release` and "
            "`jeton grade` on each lab. Marks must be given again."
        )
    return JetonError(f"`{workspace.shown(workspace.gradebook)}` {how}. {advice}")
