"""`jeton restore`: replace a lost database with a backup, or take marks back from one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jeton.cli import options, output
from jeton.cli.options import CohortName

if TYPE_CHECKING:
    from jeton.course import Workspace


def restore(
    marks: Annotated[
        Path | None,
        typer.Option(metavar="BACKUP", help="Take only the marks from this backup."),
    ] = None,
    lab: Annotated[str | None, typer.Option(help="With --marks: only in this lab.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="With --marks: also replace marks given since.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="With --marks: do not ask first.")] = False,
    cohort: CohortName = None,
) -> None:
    """Replace a lost database with its newest backup, or take marks back from a backup."""
    workspace = options.workspace(cohort)
    if marks:
        _restore_marks(workspace, marks, lab, overwrite, yes)
    else:
        _restore_database(workspace)


def _restore_database(workspace: "Workspace") -> None:
    from jeton.db import backups

    database = workspace.shown(workspace.gradebook)
    if not backups.is_lost(workspace):
        output.tell(f"`{database}` is not lost or damaged, so nothing was changed.")
        for path in reversed(backups.list_backups(workspace)):
            output.tell(f"To take earlier marks back: --marks {workspace.shown(path)}")
        return
    source, missing = backups.replace_lost_database(workspace)
    output.tell(f"Restored `{database}` from `{workspace.shown(source)}`.")
    if missing == 0:
        output.tell("No record was lost.")
    else:
        output.tell(
            "It lacks what was recorded after that copy was made. Run `jeton grade` on each lab, "
            "which takes later hand-ins from `submitted/`. Then give any later marks again."
        )


def _restore_marks(
    workspace: "Workspace", backup: Path, lab: str | None, overwrite: bool, yes: bool
) -> None:
    from jeton.marking.restoring import plan_restoring, restore_marks

    plan = plan_restoring(workspace, backup, lab, overwrite)
    for line in plan.skipped:
        output.tell(f"Not restored: {line}")
    if not plan.changes:
        output.tell("There is no mark to restore.")
        return
    output.tell("\n".join(map(str, plan.changes)))
    if not yes:
        typer.confirm("Restore these marks?", abort=True)
    refused = restore_marks(workspace, backup, plan)
    output.tell(f"Restored {len(plan.changes) - len(refused)} mark(s). Export again.")
    for line in refused:
        output.complain(f"Not restored: {line}")
    if refused:
        raise typer.Exit(1)
