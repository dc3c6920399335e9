"""What the server lets a student see and do in a lab: read feedback or the solution, or hand in.

Feedback and the solution give answers away. So they are hidden until the student's own deadline has
passed, and once they are shown the student can no longer hand in.
"""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime

from jeton.course import Workspace
from jeton.db.attempts import solution_downloaded
from jeton.db.connection import transaction
from jeton.db.published import is_feedback_open, is_published, set_feedback_open
from jeton.errors import JetonError
from jeton.grades.deadlines import Calendar, Timing, in_zone
from jeton.grading.frozen.bundle import open_bundle


@dataclass(frozen=True)
class Access:
    """One student's rights in one lab, at this moment."""

    timing: Timing
    members: tuple[str, ...]
    """The student and any partners."""
    feedback: bool = False
    """Whether they may read their feedback page."""
    solution: bool = False
    """Whether they may download the solution."""
    closed: bool = False
    """Whether the server takes no more work from them."""

    @property
    def full_checks(self) -> bool:
        """Whether a self-check may tell all that feedback does."""
        return self.closed and self.feedback


def access_of(workspace: Workspace, lab: str, student: str) -> Access:
    """Return what a student may see and do in a lab now."""
    solution = is_published(workspace, lab)
    open_to_class = is_feedback_open(workspace, lab)
    try:
        calendar = Calendar(workspace)
        timing, members = calendar.timing(student, lab), calendar.groups(lab).members(student)
        ends = [calendar.timing(m, lab).closes if m != student else timing.closes for m in members]
    except (JetonError, OSError) as error:
        # Partners and extensions are unknown. Show nothing, and take work only if nothing is out.
        logging.getLogger("jeton").warning("%s", error)
        due = workspace.cohort.deadlines.get(lab)
        timing = Timing(due and in_zone(due, workspace.cohort.zone))
        return Access(timing, (student,), closed=solution or open_to_class)
    on_time = any(end and datetime.now(UTC) < end for end in ends)
    opened = open_to_class and not on_time
    # A fault in the file of groups may hide a partner who has handed in for this student.
    groups = calendar.groups(lab)
    may_have_partner = student in groups.unlisted or bool(groups.warnings and not groups.by_student)
    has_work = may_have_partner or calendar.work(student, lab).attempt is not None
    with transaction(workspace) as db:  # An extension does not take back what was downloaded.
        has_solution = solution_downloaded(db, lab, members) is not None
    shown = solution and not on_time
    closed = shown or has_solution or (opened and has_work)
    return Access(timing, members, feedback=shown or opened, solution=shown, closed=closed)


def open_feedback(workspace: Workspace, lab: str, shown: bool = True) -> None:
    """Let each student read their feedback page, once their own deadline has passed."""
    open_bundle(workspace, lab)
    set_feedback_open(workspace, lab, shown)
