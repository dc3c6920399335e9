"""Writing a student's feedback page."""

from pathlib import Path

from jeton.course import Workspace
from jeton.course.deadlines import lateness
from jeton.course.files import write_file
from jeton.course.standing import Standing
from jeton.grading.bundle import Bundle
from jeton.reports.feedback import feedback_page


def write_feedback(workspace: Workspace, bundle: Bundle, standing: Standing) -> Path | None:
    """Build the page with the present marks and comments. None if there is nothing to tell yet."""
    if standing.report is None or standing.state == "grader_error":
        return None
    student, lab = standing.student.id, bundle.manifest.lab
    path = workspace.feedback(student, lab)
    write_file(path, feedback_page(bundle.manifest, standing, lateness(workspace, student, lab)))
    return path
