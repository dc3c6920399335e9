"""`jeton status`."""

import json
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from jeton.cli import options, output
from jeton.cli.options import CohortName, LabName

if TYPE_CHECKING:
    from jeton.course import Workspace


def status(
    lab: LabName,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with each question's points.")
    ] = False,
    cohort: CohortName = None,
) -> None:
    """Show who stands where."""
    from jeton.workflow.status import standings

    workspace = options.workspace(cohort)
    if as_json:
        output.tell(
            json.dumps({"students": [standing.as_json() for standing in standings(workspace, lab)]})
        )
    else:
        show_status(workspace, lab)


def show_status(workspace: "Workspace", lab: str) -> None:
    from jeton.workflow.status import standings

    rows, flags = [], []
    for standing in standings(workspace, lab):
        automatic = f"{output.points(standing.auto_score)}/{standing.auto_max:g}"
        total = f"{output.points(standing.score)}/{standing.max_score:g}"
        rows.append([standing.student.id, standing.student.name, standing.state, automatic, total])
        flags += [f"{standing.student.id}: {flag}" for flag in standing.flags]
    output.table(["id", "name", "state", "automatic", "total"], rows)
    states = ", ".join(
        f"{count} {state}" for state, count in Counter(row[2] for row in rows).most_common()
    )
    output.tell("\n".join([f"{states or 'Nobody is on the roster'}.", *flags]))
