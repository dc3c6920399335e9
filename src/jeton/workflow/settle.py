"""`jeton collect --settle`: staff decide that what is in `submitted/`, or its absence, is right."""

from collections.abc import Collection

from jeton.course import Workspace
from jeton.course.store.records import open_records
from jeton.course.students.groups import read_groups
from jeton.errors import UsageError
from jeton.lms.intake.doubts import open_doubts, settle_doubts
from jeton.workflow.feedback import remove_feedback


def settle(workspace: Workspace, lab: str, students: Collection[str]) -> None:
    """Close these students' doubts about a refused upload, lost work or a damaged record."""
    workspace.lab(lab)
    with workspace.lock():
        graded = dict.fromkeys(students, "")
        if workspace.bundle(lab).exists():
            with open_records(workspace) as records:
                graded = {student: records.record(lab, student).work for student in students}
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
