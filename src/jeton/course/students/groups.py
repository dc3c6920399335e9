"""Who works with whom in a lab, and whose notebook counts for them all."""

import hashlib
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from jeton.course.sheets.reading import read_table, whole
from jeton.course.students.people import roster_ids
from jeton.course.students.roster import EMAIL, ID, MAX_NAME, read_roster
from jeton.course.text import readable, shorten
from jeton.course.times import read_timestamp
from jeton.course.workspace import Workspace

GROUP = (
    *("group", "group name", "group id", "team", "pair"),
    *("groupe", "nom du groupe", "binôme", "équipe"),
)
ERASED = "erased"
"""With a number, it replaces the id of an erased partner in a notebook."""
ADVICE = "A file of groups has the columns `id` and `group`: see docs/groups.md."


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


def read_groups(workspace: Workspace, lab: str) -> Groups:
    """The lab's groups. Whoever the file leaves out, or gives no group, works alone."""
    if lab not in workspace.cohort.groups:
        return Groups()
    path = workspace.root / workspace.cohort.groups[lab]
    table = read_table(path, ID + EMAIL + GROUP, ADVICE, workspace.shown(path))
    ids, column = table.columns(ID + EMAIL), table.column(GROUP)
    ids = [i for i in ids if any(row[i] for row in table.rows)] or ids
    if not ids or column is None:
        raise table.error(f"its columns are: {', '.join(table.header)}. {ADVICE}")
    written = [whole(unicodedata.normalize("NFKC", row[ids[0]])) for row in table.rows]
    known = roster_ids(written, read_roster(workspace))
    names: dict[str, str] = {}
    places: dict[str, tuple[str, int]] = {}
    warnings = []
    for row, text in zip(table.rows, written, strict=True):
        name = shorten(readable(whole(" ".join(row[column].replace("\0", "").split()))), MAX_NAME)
        if name in ("", "-"):
            continue
        if not text:
            raise table.error(f"`{table.header[ids[0]]}` is empty. Give an id.", row)
        name = names.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
        if text not in known:
            cause = f"`{text}` of the group `{name}` is not on the roster. Mend or remove the line."
            warnings.append(str(table.error(cause, row)))
            if text not in workspace.submitters(lab):  # A dropout's notebook still counts.
                continue
        first, line = places.setdefault(known.get(text, text), (name, row.line))
        if first != name:
            raise table.error(
                f"`{text}` is in the group `{name}`, and in `{first}` on line {line}. A student "
                "has one group in a lab: remove one of the lines.",
                row,
            )
    if not names:
        warnings.append(str(table.error("it puts nobody in a group, so everyone works alone.")))
    members = defaultdict(list)
    for student, (name, _) in sorted(places.items()):
        members[name].append(student)
    groups = [Group(name, tuple(own)) for name, own in members.items()]
    return Groups({student: group for group in groups for student in group.members}, warnings)


def group_of(workspace: Workspace, lab: str, student: str) -> Group | None:
    return read_groups(workspace, lab).of(student)


def counted_work(
    workspace: Workspace, lab: str, student: str, groups: Groups | None = None
) -> CountedWork:
    """The group's latest notebook, as for one student who hands in twice.

    The same notebook from several members has the earliest of their times. Undated work gives way
    to dated work. Among equals, the one already graded counts, then the first id.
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
    return max(works, key=lambda work: work.handed_in.timestamp() if work.handed_in else 0)


def _notebooks(folder: Path) -> frozenset[bytes]:
    digests = set()
    for path in folder.rglob("*"):
        if path.suffix.lower() in (".ipynb", ".zip") and path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                digests.add(hashlib.file_digest(file, "sha256").digest())
    return frozenset(digests)
