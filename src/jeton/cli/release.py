"""The instructor's commands for writing and releasing a lab."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from jeton.cli import options, output
from jeton.cli.options import CohortName, LabName

if TYPE_CHECKING:
    from jeton.authoring.release import Released
    from jeton.course import Workspace


def release(
    lab: LabName,
    cohort: CohortName = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Run the gate and publish nothing.")
    ] = False,
    new_data: Annotated[
        bool,
        typer.Option(
            "--new-data",
            help="Replace the data, seed, variants and tokenizers that the first release froze. "
            "Points lost by work done on the old ones then go to review.",
        ),
    ] = False,
    drop_marks: Annotated[
        bool,
        typer.Option(
            "--drop-marks", help="Delete the marks and comments of renamed or removed cells."
        ),
    ] = False,
) -> None:
    """Run the gate, then write the student folder and its zip."""
    done = run_release(options.workspace(cohort), lab, dry_run, new_data, drop_marks)
    _tell_of_data(lab, done, dry_run)


def run_release(
    workspace: "Workspace",
    lab: str,
    dry_run: bool = False,
    new_data: bool = False,
    drop_marks: bool = False,
) -> "Released":
    """Release a lab with a progress bar, and print the result."""
    from jeton.authoring.release import release

    with output.progress_bar(f"Gate of {lab}") as progress:
        done = release(workspace, lab, dry_run, progress, new_data, drop_marks)
    output.tell(
        f"{lab} passed the gate: {done.checks} checks, {done.variants} variants, {done.mistakes} "
        "known mistakes."
    )
    if not dry_run:
        output.tell(
            f"For students: {workspace.shown(done.folder)}/ and {workspace.shown(done.archive)}"
        )
    return done


def _tell_of_data(lab: str, done: "Released", dry_run: bool) -> None:
    """Say whether the release kept the data of the last one, or replaced it."""
    if done.kept_data:
        output.tell("The data, seed, variants and tokenizers stay as first released.")
    if done.unapplied:
        output.tell(
            f"Changed since then, and not applied: {', '.join(done.unapplied)}. "
            f"`jeton release {lab} --new-data` applies them."
        )
    if done.replaced_data:
        output.tell(
            f"The data, seed, variants and tokenizers {'would be' if dry_run else 'are'} taken "
            f"anew. All work is then graded on them, the {done.handed_in} already in and any still "
            "to collect. If they changed, a person reviews each point lost by a notebook from an "
            "earlier zip. Give students the new zip."
        )
    if done.handed_in and not dry_run:
        output.tell(f"Work is in: `jeton grade {lab}` regrades it.")


def new_lab(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Such as lab5_words.")],
    cohort: CohortName = None,
) -> None:
    """Write a small working lab, with its checks, to edit into your own."""
    from jeton.authoring.draft import listing
    from jeton.authoring.new_lab import new_lab

    workspace = options.workspace(cohort)
    made = new_lab(workspace, name)
    for path in made.files:
        output.tell(f"Wrote {workspace.shown(path)}")
    output.tell(
        f"`{name}` is in the `labs` of course_config.py."
        if made.listed
        else f"Add this line to the `labs` of course_config.py: {listing(name)}"
    )
    output.tell(f"Next: `jeton prepare {name}`, edit, and `jeton release {name} --dry-run`.")


def prepare(lab: LabName, cohort: CohortName = None) -> None:
    """Make the instructor's notebook runnable in Jupyter."""
    from jeton.authoring.release import prepare

    workspace = options.workspace(cohort)
    output.tell(f"Ready to open: {workspace.shown(prepare(workspace, lab))}")


def translate(
    lab: LabName,
    language: Annotated[Literal["fr"], typer.Option(help="The catalogue's language.")] = "fr",
    cohort: CohortName = None,
) -> None:
    """Bring a lab's catalogue of translations up to date."""
    from jeton.authoring.release import translate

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
    from jeton.lms.gradescope.autograder import build_autograder

    points = build_autograder(options.workspace(cohort), lab, out)
    output.tell(f"Wrote {out}. It holds the solution. Set the autograder's points to {points:g}.")
