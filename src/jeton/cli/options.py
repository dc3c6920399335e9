"""The arguments that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from jeton.course import Workspace

LabName = Annotated[str, typer.Argument(metavar="LAB", help="A lab named in course_config.py.")]
CohortName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", envvar="JETON_COHORT", help="Default: the one in course_config.py."
    ),
]


def workspace(cohort: str | None) -> "Workspace":
    """The course in the current folder."""
    from jeton.course import Workspace

    return Workspace.open(".", cohort)
