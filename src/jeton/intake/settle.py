"""`jeton collect --settle`: staff decide that what is in `submitted/`, or its absence, is right."""

from collections.abc import Collection

from jeton.course import Workspace
from jeton.db.records import open_records
from jeton.errors import UsageError
from jeton.intake.doubts import open_doubts, settle_doubts
from jeton.reports.feedback_files import remove_feedback
from jeton.roster.groups import read_groups


def settle(workspace: Workspace, lab: str, students: Collection[str]) -> None:
    """Close these students' doubts about which work counts, whose it is and when it came."""
    workspace.lab(lab)
    with workspace.lock():
        graded = {student: graded_work(workspace, lab, student) for student in students}
        for student, work in graded.items():
            if not open_doubts(workspace, student, lab, work):
                raise UsageError(
                    f"`--settle {student}`: no upload or record of `{student}` is in doubt for "
                    f"{lab}. See `jeton status {lab}`. A question is settled in `jeton review`."
                )
        for student, work in graded.items():
            for member in read_groups(workspace, lab).members(student):
                remove_feedback(workspace, member, lab)
            settle_doubts(workspace, student, lab, work)


def graded_work(workspace: Workspace, lab: str, student: str) -> str:
    """Return the digest of the student's work that was last graded, if any."""
    if not workspace.bundle(lab).exists():
        return ""
    with open_records(workspace) as records:
        return records.record(lab, student).work
