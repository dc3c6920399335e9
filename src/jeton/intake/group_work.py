"""What follows when a member of a group hands in."""

from collections.abc import Collection

from jeton.course import Workspace
from jeton.db.records import writing_log
from jeton.grades.flags import rival_hand_ins
from jeton.grading.notebook.files import submission_digest
from jeton.reports.feedback_files import remove_feedback
from jeton.roster.groups import Groups, counted_work, has_groups


def note_hand_ins(
    workspace: Workspace, lab: str, students: Collection[str], groups: Groups
) -> list[str]:
    """Record each one's present group and drop its outdated pages. Gives notes for staff."""
    if not has_groups(workspace, lab) or not students:
        return []
    if workspace.gradebook.exists():
        with writing_log(workspace) as log:
            for student in students:
                work = submission_digest(workspace.submitted(student, lab), workspace.course.limits)
                group = groups.of(student)
                log.add_team(lab, work, groups.members(student), group.name if group else "")
    notes: list[str] = []
    for student in filter(groups.of, students):
        notes += rival_hand_ins(counted_work(workspace, lab, student, groups))
        for member in groups.members(student):
            remove_feedback(workspace, member, lab)
    return list(dict.fromkeys(notes))
