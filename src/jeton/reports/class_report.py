"""`jeton report`: the class at a glance. It changes no grade."""

import os
from pathlib import Path
from urllib.parse import quote

from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.db.exported import note_export
from jeton.db.self_checks import last_checks
from jeton.errors import UsageError
from jeton.grades.standing import Standing
from jeton.grading.frozen.bundle import open_bundle
from jeton.reports.overview import PageOf, class_page
from jeton.workflow.status import standings


def write_report(workspace: Workspace, lab: str, out: Path | None = None) -> Path:
    """Write the page to `out`, or else under `exports/`, and give its path."""
    workspace.lab(lab)
    path = out or workspace.folder("exports") / f"{lab}-report.html"
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"`{path}`: the report is a web page. Name a file that ends in `.html`.")

    def feedback(standing: Standing) -> str | None:
        page = workspace.feedback(standing.student.id, lab)
        return quote(os.path.relpath(page, path.resolve().parent)) if page.is_file() else None

    write_file(path, report_page(workspace, lab, feedback))
    note_export(workspace, path)
    return path


def report_page(workspace: Workspace, lab: str, page_of: PageOf) -> str:
    bundle = open_bundle(workspace, lab)
    checks = last_checks(workspace, lab)
    return class_page(bundle, workspace.name, list(standings(workspace, lab)), page_of, checks)
