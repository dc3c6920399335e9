"""`jeton status`: where each student stands in a lab. It runs no notebook."""

from collections.abc import Iterator

from jeton.course import Workspace
from jeton.grades.class_sheet import ClassSheet
from jeton.grades.standing import Standing


def standings(workspace: Workspace, lab: str) -> Iterator[Standing]:
    """Yield everyone on the roster, then anyone else who has handed in."""
    yield from ClassSheet(workspace, lab).standings()
