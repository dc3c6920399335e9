"""The options and the printing of `jeton grade`."""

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
    draw: Annotated[
        bool, typer.Option("--draw", help="Draw the plots now, not when a marker opens them.")
    ] = False,
) -> None:
    """Grade what has changed, and write its feedback."""
    from jeton.workflow.grade import grade

    workspace = options.workspace(cohort)
    with output.progress_bars(f"Grading {lab}", "Scores are stored. Finding lines") as bars:
        run = grade(
            workspace,
            lab,
            student or (),
            jobs,
            force,
            progress=bars[0],
            draw=draw,
            searching=bars[1],
        )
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
