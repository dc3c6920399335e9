"""The command `jeton report`, which writes the class report."""

from pathlib import Path
from typing import Annotated

import typer

from jeton.cli import options, output
from jeton.cli.options import CohortName, LabName


def report(
    lab: LabName,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: exports/COHORT/LAB-report.html.")
    ] = None,
    cohort: CohortName = None,
) -> None:
    """Write one page on the class: scores, questions, mistakes and alike answers."""
    from jeton.reports.class_report import write_report

    workspace = options.workspace(cohort)
    output.tell(f"The report is in {workspace.shown(write_report(workspace, lab, out))}.")
