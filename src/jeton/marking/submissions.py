"""Finding graded notebooks and going from one to the next, to mark student by student."""

from dataclasses import dataclass

from jeton.course import Workspace
from jeton.db.connection import transaction

_SUBMISSIONS = """
FROM submitted_notebook sn
JOIN notebook n ON n.id = sn.notebook_id
JOIN submitted_assignment sa ON sa.id = sn.assignment_id"""
_GRADES = "AND sn.id IN (SELECT notebook_id FROM grade g JOIN grade_cells c ON c.id = g.cell_id "
_ONLY = {
    "": "",
    "incorrect": f"{_GRADES} WHERE c.cell_type = 'code' AND g.auto_score < c.max_score)",
    "unmarked": f"{_GRADES} WHERE g.needs_manual_grade)",
}


@dataclass(frozen=True)
class MarkedSubmission:
    """One student's graded notebook. Its `id` is formgrader's."""

    id: str
    lab: str
    student: str


def find_submission(workspace: Workspace, key: str) -> MarkedSubmission | None:
    """Return the graded notebook that has this id, if any."""
    with transaction(workspace) as db:
        query = f"SELECT sn.id, n.name, sa.student_id {_SUBMISSIONS} WHERE sn.id = ?"
        return next((MarkedSubmission(*row) for row in db.execute(query, (key,))), None)


def list_submissions(workspace: Workspace, lab: str, only: str = "") -> list[MarkedSubmission]:
    """Return a lab's graded notebooks in the order of their ids, which hides the names.

    `only` may be `incorrect` or `unmarked`.
    """
    with transaction(workspace) as db:
        query = f"SELECT sn.id, n.name, sa.student_id {_SUBMISSIONS} WHERE n.name = ? {_ONLY[only]}"
        return [MarkedSubmission(*row) for row in sorted(db.execute(query, (lab,)))]


def neighbour(
    workspace: Workspace, here: MarkedSubmission, forward: bool, only: str
) -> MarkedSubmission | None:
    """Return the next or previous notebook. Only the search for an unmarked one wraps around."""
    others = list_submissions(workspace, here.lab, only)
    before, after = [s for s in others if s.id < here.id], [s for s in others if s.id > here.id]
    ahead = after + before * (only == "unmarked") if forward else before[::-1]
    return next((s for s in ahead if workspace.autograded(s.student, s.lab).is_file()), None)
