"""Who is in a cohort."""

import csv
from dataclasses import dataclass

from jeton.course.workspace import Workspace


@dataclass(frozen=True)
class Student:
    """One line of a roster."""

    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


def read_roster(workspace: Workspace) -> list[Student]:
    """The cohort's students, in the roster's order."""
    with (workspace.root / workspace.cohort.roster).open(encoding="utf-8-sig", newline="") as file:
        return [Student(**row) for row in csv.DictReader(file)]
