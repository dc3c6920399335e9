"""`jeton publish`."""

from typing import Annotated

import typer

from jeton.cli import options, output
from jeton.cli.options import CohortName, LabName


def publish(
    lab: LabName,
    force: Annotated[
        bool, typer.Option("--force", help="Even if a deadline is open, or not set.")
    ] = False,
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="Take a published solution back.")
    ] = False,
    cohort: CohortName = None,
) -> None:
    """Write the model solution for students, once every deadline has passed."""
    from jeton.authoring import publish as workflow

    workspace = options.workspace(cohort)
    if withdraw:
        workflow.withdraw(workspace, lab)
        output.tell(f"The solution of {lab} is no longer published.")
        return
    path = workflow.publish(workspace, lab, force)
    for question, text in workflow.withheld_texts(workspace, lab).items():
        output.tell(
            f"`{question}`: the text from {text[:40]!r} on is kept for markers. To publish it, "
            "put a line `**End of model answer**` below it and release again."
        )
    output.tell(f"The solution is in {workspace.shown(path)}. It has no rubric or hidden check.")
