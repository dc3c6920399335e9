"""What staff have opened to a cohort's students: a lab's feedback, and its model solution."""

from datetime import UTC, datetime

from jeton.course.workspace import Workspace
from jeton.db.connection import transaction


def is_feedback_open(workspace: Workspace, lab: str) -> bool:
    """Return whether staff have run `jeton feedback` on this lab."""
    with transaction(workspace) as db:
        query = "SELECT 1 FROM jeton_open_feedback WHERE lab = ?"
        return db.execute(query, (lab,)).fetchone() is not None


def set_feedback_open(workspace: Workspace, lab: str, is_open: bool) -> None:
    """Open a lab's feedback to the class, or hide it again."""
    with transaction(workspace, write=True) as db:
        db.execute("DELETE FROM jeton_open_feedback WHERE lab = ?", (lab,))
        if is_open:
            now = datetime.now(UTC).isoformat()
            db.execute("INSERT INTO jeton_open_feedback VALUES (?, ?)", (lab, now))


def is_published(workspace: Workspace, lab: str) -> bool:
    """Return whether staff have published this lab's solution."""
    with transaction(workspace) as db:
        query = "SELECT 1 FROM jeton_solution WHERE lab = ?"
        return db.execute(query, (lab,)).fetchone() is not None


def published_solution(workspace: Workspace, lab: str) -> bytes | None:
    """Return the solution's notebook, or None until staff publish it."""
    with transaction(workspace) as db:
        row = db.execute("SELECT notebook FROM jeton_solution WHERE lab = ?", (lab,)).fetchone()
    return row[0] if row else None


def set_solution(workspace: Workspace, lab: str, notebook: bytes | None) -> None:
    """Publish a notebook as the lab's solution. None withdraws it."""
    with transaction(workspace, write=True) as db:
        db.execute("DELETE FROM jeton_solution WHERE lab = ?", (lab,))
        if notebook is not None:
            db.execute("INSERT INTO jeton_solution VALUES (?, ?)", (lab, notebook))
