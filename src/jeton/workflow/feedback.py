"""Writing a student's feedback page, and removing one that no longer speaks of the work."""

from pathlib import Path

from jeton.course import Workspace
from jeton.course.deadlines import due_at, handed_in_at, lateness
from jeton.course.files import write_file
from jeton.course.store.standing import Standing
from jeton.grading.frozen.bundle import Bundle


def write_feedback(workspace: Workspace, bundle: Bundle, standing: Standing) -> Path | None:
    """Build the page with the present marks. With nothing to tell, there is no page, and None."""
    student, lab = standing.student.id, bundle.manifest.lab
    if not has_feedback(standing):
        remove_feedback(workspace, student, lab)
        return None
    from jeton.reports.feedback import feedback_page

    page = feedback_page(
        bundle,
        standing,
        lateness(workspace, student, lab),
        due_at(workspace, lab, student),
        handed_in_at(workspace, student, lab),
    )
    write_file(path := workspace.feedback(student, lab), page)
    return path


def has_feedback(standing: Standing) -> bool:
    return standing.report is not None and standing.state != "grader_error"


def remove_feedback(workspace: Workspace, student: str, lab: str) -> None:
    workspace.feedback(student, lab).unlink(missing_ok=True)
