"""`jeton grade`."""

from typing import TYPE_CHECKING, Annotated

import typer

from jeton.cli import options, output
from jeton.cli.options import CohortName, LabName

if TYPE_CHECKING:
    from jeton.course import Workspace
    from jeton.workflow.grade import GradingRun


def grade(
    lab: LabName,
    student: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this student; may be repeated.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Default: one for each core.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Also grade what has not changed.")
    ] = False,
    cohort: CohortName = None,
) -> None:
    """Grade what has changed, and write its feedback."""
    from jeton.workflow.grade import grade

    workspace = options.workspace(cohort)
    with output.progress_bar(f"Grading {lab}") as progress:
        run = grade(workspace, lab, student or (), jobs, force, progress=progress)
    show_run(workspace, run)


def show_run(workspace: "Workspace", run: "GradingRun") -> None:
    """Print what a run did, and exit with 1 if someone has no grade or a doubtful one."""
    if run.missing_protections is not None:
        output.protections(run.missing_protections)
    if run.changes and run.backup:
        output.tell(f"Changed scores (the gradebook as it was: {workspace.shown(run.backup)}):")
        rows = (
            [c.student, c.question, output.points(c.before), output.points(c.after)]
            for c in run.changes
        )
        output.table(["id", "question", "before", "after"], rows)
    output.tell(
        f"Graded {run.graded}, unchanged {run.unchanged}. Feedback is in "
        f"{workspace.shown(workspace.folder('feedback'))}/."
    )
    for note in run.notes:
        output.tell(note)
    for student, cause in sorted([*run.problems.items(), *run.doubts.items()]):
        output.complain(f"{student}: {cause}")
    if run.problems or run.doubts:
        raise typer.Exit(1)
