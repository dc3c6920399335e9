"""`jeton report`: the class at a glance. It changes no grade."""

from pathlib import Path

from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.errors import UsageError
from jeton.grading.frozen.bundle import open_bundle
from jeton.reports.overview import class_page
from jeton.workflow.status import standings


def write_report(workspace: Workspace, lab: str, out: Path | None = None) -> Path:
    """Write the page to `out`, or else under `exports/`, and give its path."""
    bundle = open_bundle(workspace, lab)
    path = out or workspace.folder("exports") / f"{lab}-report.html"
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"`{path}`: the report is a web page. Name a file that ends in `.html`.")
    write_file(path, class_page(bundle, workspace.name, list(standings(workspace, lab))))
    return path
