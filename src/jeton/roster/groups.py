"""The groups of students who hand in a lab together, from the staff's file or from an LMS."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from jeton.course.files import file_version
from jeton.course.workspace import Workspace
from jeton.db.connection import has_database, transaction
from jeton.roster.group_files import Memberships, read_memberships
from jeton.roster.matching import roster_ids
from jeton.roster.roster import read_roster, roster_version

ERASED = "erased"
"""Earlier versions wrote this and a number over the id of an erased partner in a notebook."""


@dataclass(frozen=True)
class Group:
    """Students who share one notebook and its marks."""

    name: str
    members: tuple[str, ...]
    """Their ids, sorted."""


@dataclass(frozen=True)
class Groups:
    """All the groups of one lab."""

    by_student: dict[str, Group] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    """Faults in the file of groups, such as a line that names nobody on the roster."""
    unlisted: frozenset[str] = frozenset()
    """If a line names nobody, the students whom it may have meant: those who have no line."""

    def of(self, student: str) -> Group | None:
        """Return a student's group, or None if they work alone."""
        return self.by_student.get(student)

    def members(self, student: str) -> tuple[str, ...]:
        """Return the student and any partners."""
        return group.members if (group := self.of(student)) else (student,)


def has_groups(workspace: Workspace, lab: str) -> bool:
    """Return whether a lab is done in groups, from a file of the staff's or from an LMS."""
    return lab in workspace.cohort.groups or _lms_groups_version(workspace, lab) is not None


def read_groups(workspace: Workspace, lab: str) -> Groups:
    """Return a lab's groups: those of the file that the settings name, or else the LMS's.

    They are read again only when they or the roster change. A student in no group works alone.
    """
    version: object
    if path := workspace.cohort.groups.get(lab):
        version = file_version(workspace.root / path)
        read = read_memberships
    elif version := _lms_groups_version(workspace, lab):
        read = _read_lms_groups
    else:
        return Groups()
    versions = (version, roster_version(workspace))
    return workspace.cached(f"groups of {lab}", versions, lambda: _grouped(read(workspace, lab)))


def set_lms_groups(workspace: Workspace, lab: str, names: Mapping[str, str]) -> None:
    """Replace the groups that an LMS gave. `names` has each student's group, by student id."""
    with transaction(workspace, write=True) as db:
        db.execute("DELETE FROM jeton_lms_group WHERE lab = ?", (lab,))
        db.executemany(
            "INSERT INTO jeton_lms_group VALUES (NULL, ?, ?, ?)",
            [(lab, student, name) for student, name in names.items()],
        )


def _lms_groups_version(workspace: Workspace, lab: str) -> object:
    """Return a value that changes with the LMS's groups, or None if it gave none."""
    if not has_database(workspace):
        return None
    with transaction(workspace) as db:
        query = "SELECT max(id), count(*) FROM jeton_lms_group WHERE lab = ? GROUP BY lab"
        return db.execute(query, (lab,)).fetchone()


def _read_lms_groups(workspace: Workspace, lab: str) -> Memberships:
    """Return the LMS's groups. Someone who left the roster stays only if they handed in."""
    with transaction(workspace) as db:
        names = dict(db.execute("SELECT student, name FROM jeton_lms_group WHERE lab = ?", (lab,)))
    ids = {student: student for student in workspace.submitters(lab)}
    ids |= roster_ids(names, read_roster(workspace))
    groups = {ids[student]: name for student, name in names.items() if student in ids}
    return Memberships(groups, [], frozenset())


def _grouped(file: Memberships) -> Groups:
    """Gather the students who have the same group name."""
    members = defaultdict(list)
    for student, name in sorted(file.groups.items()):
        members[name].append(student)
    groups = [Group(name, tuple(own)) for name, own in members.items()]
    by_student = {student: group for group in groups for student in group.members}
    return Groups(by_student, file.warnings, file.unlisted)


def group_of(workspace: Workspace, lab: str, student: str) -> Group | None:
    """Return a student's group in a lab, or None if they work alone."""
    return read_groups(workspace, lab).of(student)
