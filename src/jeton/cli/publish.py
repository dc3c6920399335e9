"""`jeton publish`."""

from typing import Annotated

import typer

from jeton.cli import options, output
from jeton.cli.options import CohortName, LabName


def publish(
    lab: LabName,
    force: Annotated[bool, typer.Option("--force", help="Even if a deadline is open.")] = False,
    cohort: CohortName = None,
) -> None:
    """Write the model solution for students, once every deadline has passed."""
    from jeton.workflow import publish as workflow

    workspace = options.workspace(cohort)
    path = workflow.publish(workspace, lab, force)
    if lab not in workspace.cohort.deadlines:
        output.tell(f"`{lab}` has no deadline in `{workspace.name}`: check that all work is in.")
    output.tell(f"The solution is in {workspace.shown(path)}. It has no rubric or hidden check.")
