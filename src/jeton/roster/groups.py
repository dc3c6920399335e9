"""Who works with whom in a lab, and whose notebook counts for them all."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from jeton.course.times import read_timestamp
from jeton.course.workspace import Workspace
from jeton.roster.group_files import read_memberships

ERASED = "erased"
"""With a number, it replaces the id of an erased partner in a notebook."""


@dataclass(frozen=True)
class Group:
    name: str
    members: tuple[str, ...]
    """Their ids, sorted."""


@dataclass(frozen=True)
class Groups:
    by_student: dict[str, Group] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    """Such as a line that names nobody on the roster: a dropout, or a mistyped id."""
    unlisted: frozenset[str] = frozenset()
    """If there is such a line, the students whom it may have meant."""

    def of(self, student: str) -> Group | None:
        return self.by_student.get(student)

    def members(self, student: str) -> tuple[str, ...]:
        """The student and any partners."""
        return group.members if (group := self.of(student)) else (student,)


@dataclass(frozen=True)
class CountedWork:
    """The notebook that counts for a student."""

    owner: str
    """The id under which it is kept, graded and marked."""
    handed_in: datetime | None = None
    passed_over: tuple[str, ...] = ()
    """The members who handed in something else."""
    unordered: bool = False
    """Whether an unknown time hides which of the members' notebooks is the latest."""


def read_groups(workspace: Workspace, lab: str) -> Groups:
    """The lab's groups. Whoever the file leaves out, or gives no group, works alone."""
    if lab not in workspace.cohort.groups:
        return Groups()
    file = read_memberships(workspace, lab)
    members = defaultdict(list)
    for student, name in sorted(file.groups.items()):
        members[name].append(student)
    groups = [Group(name, tuple(own)) for name, own in members.items()]
    by_student = {student: group for group in groups for student in group.members}
    return Groups(by_student, file.warnings, file.unlisted)


def group_of(workspace: Workspace, lab: str, student: str) -> Group | None:
    return read_groups(workspace, lab).of(student)


def counted_work(
    workspace: Workspace, lab: str, student: str, groups: Groups | None = None
) -> CountedWork:
    """The group's latest notebook, as for one student who hands in twice.

    The same notebook from several members has the earliest of their times. Among equals, the one
    already graded counts, then the first id.
    """
    members = (groups or read_groups(workspace, lab)).members(student)
    folders = {member: workspace.submitted(member, lab) for member in members}
    zone = workspace.cohort.zone
    times = {m: read_timestamp(folder, zone) for m, folder in folders.items() if folder.is_dir()}
    if len(times) < 2:
        return CountedWork(*next(iter(times.items()), (student, None)))
    copies = defaultdict(list)
    for member in sorted(times, key=lambda m: not workspace.autograded(m, lab).is_file()):
        copies[_notebooks(folders[member])].append(member)
    works = [
        CountedWork(
            same[0],
            min(filter(None, (times[member] for member in same)), default=None),
            tuple(member for member in times if member not in same),
        )
        for same in copies.values()
    ]
    latest = max(works, key=lambda work: work.handed_in.timestamp() if work.handed_in else 0)
    return replace(latest, unordered=len(works) > 1 and not all(w.handed_in for w in works))


def _notebooks(folder: Path) -> frozenset[bytes]:
    digests = set()
    for path in folder.rglob("*"):
        if path.suffix.lower() in (".ipynb", ".zip") and path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                digests.add(hashlib.file_digest(file, "sha256").digest())
    return frozenset(digests)
