"""Writing a student's feedback page, and removing one that no longer speaks of the work."""

import hashlib
from pathlib import Path

from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.db.records import Records
from jeton.grades.standing import Standing
from jeton.grading.frozen.bundle import Bundle
from jeton.workflow.status import ClassSheet


def write_feedback(workspace: Workspace, bundle: Bundle, standing: Standing) -> Path | None:
    """Build the page with the present marks. With nothing to tell, there is no page, and None."""
    student, lab = standing.student.id, bundle.manifest.lab
    if not has_feedback(standing):
        remove_feedback(workspace, student, lab)
        return None
    from jeton.reports.feedback import feedback_page

    page = feedback_page(bundle, standing) + _stamp(standing)
    write_file(path := workspace.feedback(student, lab), page)
    return path


def write_pages(sheet: ClassSheet, records: Records, student: str, work: str) -> None:
    """The feedback of a student whose work has the digest `work`, and that of any partners."""
    for member in sheet.groups.members(student):
        own = work if member == student else sheet.work_digest(member)
        standing = sheet.standing(records, sheet.students[member], own)
        write_feedback(sheet.workspace, sheet.bundle, standing)


def has_feedback(standing: Standing) -> bool:
    if standing.owner_in_doubt:
        return False
    return standing.report is not None and standing.state != "grader_error"


def is_stale(workspace: Workspace, lab: str, standing: Standing) -> bool:
    """Whether the page is missing, needless, or from before a mark or the policy changed."""
    path = workspace.feedback(standing.student.id, lab)
    if not (path.is_file() and has_feedback(standing)):
        return path.is_file() or has_feedback(standing)
    return not path.read_bytes().endswith(_stamp(standing).encode())


def _stamp(standing: Standing) -> str:
    told = (standing.state, standing.marks, standing.terms, standing.group, standing.partner)
    return f"<!-- {hashlib.sha256(ascii(told).encode()).hexdigest()[:16]} -->\n"


def remove_feedback(workspace: Workspace, student: str, lab: str) -> None:
    workspace.feedback(student, lab).unlink(missing_ok=True)
