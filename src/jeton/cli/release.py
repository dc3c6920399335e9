"""The instructor's commands for writing and releasing a lab."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from jeton.cli import options, output
from jeton.cli.options import CohortName, LabName

if TYPE_CHECKING:
    from jeton.course import Workspace


def release(
    lab: LabName,
    cohort: CohortName = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Run the gate and publish nothing.")
    ] = False,
) -> None:
    """Run the gate, then write the student folder and its zip."""
    run_release(options.workspace(cohort), lab, dry_run)


def run_release(workspace: "Workspace", lab: str, dry_run: bool = False) -> None:
    from jeton.workflow.release import release

    with output.progress_bar(f"Gate of {lab}") as progress:
        done = release(workspace, lab, dry_run, progress)
    output.tell(
        f"{lab} passed the gate: {done.checks} checks, {done.variants} variants, {done.mistakes} "
        "known mistakes."
    )
    if done.kept_data:
        output.tell(
            f"Work is in, so the data, seed and tokenizers stay. `jeton grade {lab}` regrades it."
        )
    if not dry_run:
        output.tell(
            f"For students: {workspace.shown(done.folder)}/ and {workspace.shown(done.archive)}"
        )


def prepare(lab: LabName, cohort: CohortName = None) -> None:
    """Make the instructor's notebook runnable in Jupyter."""
    from jeton.workflow.release import prepare

    workspace = options.workspace(cohort)
    output.tell(f"Ready to open: {workspace.shown(prepare(workspace, lab))}")


def translate(
    lab: LabName,
    language: Annotated[Literal["fr"], typer.Option(help="The catalogue's language.")] = "fr",
    cohort: CohortName = None,
) -> None:
    """Bring a lab's catalogue of translations up to date."""
    from jeton.workflow.release import translate

    workspace = options.workspace(cohort)
    path, waiting = translate(workspace, lab, language)
    output.tell(f"{workspace.shown(path)}: {waiting} empty or fuzzy entries.")
    raise typer.Exit(1 if waiting else 0)


def gradescope(
    lab: LabName,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The zip to write.")],
    cohort: CohortName = None,
) -> None:
    """Build a released lab's autograder for Gradescope."""
    from jeton.workflow.gradescope import build_autograder

    points = build_autograder(options.workspace(cohort), lab, out)
    output.tell(f"Wrote {out}. It holds the solution. Set the autograder's points to {points:g}.")
