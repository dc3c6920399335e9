"""`jeton upgrade` and `jeton --version`."""

from pathlib import Path
from typing import Annotated

import typer

from jeton.cli import output


def _show_version(asked: bool) -> None:
    if asked:
        from jeton.authoring.init import installed_version

        output.tell(f"jeton {installed_version()}")
        raise typer.Exit


def version(
    asked: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """The options that come before a command."""


def upgrade(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")
    ] = False,
) -> None:
    """Bring this course up to the installed labs, keeping your edits."""
    from jeton.authoring.upgrade import CONFLICTS, upgrade

    done = upgrade(Path(), dry_run=dry_run)
    for step in done.steps:
        detail = f": {step.detail}" if step.detail else ""
        output.tell(f"{step.action:<9}{step.name}{detail}")
    for lab in done.own_labs:
        output.tell(f"Jeton has a lab named {lab} too. Yours is left alone: rename it to get both.")
    if not done.steps:
        output.tell("The course is up to date.")
    elif dry_run:
        output.tell("Nothing was changed. Run `jeton upgrade` to do the above.")
        return
    if done.conflicts:
        output.tell("\nThese notes show each conflict, and both versions are beside them:")
        output.tell("\n".join(f"  {note}" for note in done.conflicts))
        output.tell(f"Edit the course's files as you want them, then delete `{CONFLICTS}`.")
    for lab in done.new_labs:
        output.tell(f"{lab} is new. To teach it, add it to `labs` in course_config.py.")
    if done.changed_labs:
        output.tell(
            f"\nChanged: {', '.join(done.changed_labs)}. Check each with `jeton release LAB "
            "--dry-run`. Students and grades see no change until you release it again."
        )
    raise typer.Exit(1 if done.conflicts and not dry_run else 0)
