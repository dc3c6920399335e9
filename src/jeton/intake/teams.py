"""Group assignments of an LMS: storing its groups (teams), and choosing who keeps their work."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.db.attempts import Attempts
from jeton.intake.handins import Delivery, Team
from jeton.intake.submit import current_attempts
from jeton.roster.csv_writer import csv_text
from jeton.roster.group_files import is_plain_name
from jeton.roster.groups import Groups, read_groups, set_lms_groups
from jeton.roster.matching import Identity

TEAM_KEY = re.compile(r"g\d+")


def known_groups(workspace: Workspace, lab: str) -> Groups:
    """Return the lab's groups, or none if their file is yet to be written."""
    path = workspace.cohort.groups.get(lab)
    if path and not (workspace.root / path).exists():
        return Groups()
    return read_groups(workspace, lab)


def team_members(delivery: Delivery, found: Mapping[str, Identity]) -> dict[str, list[str]]:
    """Return, by team, the ids of its members who are on the roster."""
    return {
        key: sorted({*team.students, *(s.id for p in team.people if (s := found[p].student))})
        for key, team in delivery.teams.items()
    }


def keep_teams(
    workspace: Workspace, lab: str, delivery: Delivery, found: Mapping[str, Identity]
) -> list[str]:
    """Make the LMS's groups the lab's, unless staff have their own file. Return notes for staff."""
    path = workspace.cohort.groups.get(lab)
    if not delivery.lists_teams:
        return []
    if path and ((workspace.root / path).exists() or not delivery.teams):
        return []
    before = {who: group.name for who, group in known_groups(workspace, lab).by_student.items()}
    # A download may cover a part of the class.
    listed = {match.student.id for match in found.values() if match.student}
    rows = {who: name for who, name in before.items() if who not in listed}
    uses = Counter(team.name.casefold() for team in delivery.teams.values())
    for key, members in team_members(delivery, found).items():
        name = delivery.teams[key].name
        clear = uses[name.casefold()] == 1 and is_plain_name(name)
        rows |= dict.fromkeys(members, name if clear else f"{name} ({key})")
    if rows == before:
        return []
    if path:
        write_file(workspace.root / path, csv_text([("id", "group"), *sorted(rows.items())]))
    else:
        set_lms_groups(workspace, lab, rows)
    if not rows:
        return ["The assignment has no groups any more."]
    place = f" in `{path}`" if path else ""
    return [f"The {len(set(rows.values()))} group(s) are kept{place}."]


def team_owner(
    workspace: Workspace, lab: str, key: str, team: Team, members: list[str], refused: list[str]
) -> str | None:
    """Return the member under whom a team's work is kept. That stays the same, and so do the marks.

    Return None, and add why to `refused`, if the lab's file of groups has other members.
    """

    def rank(member: str) -> tuple[bool, bool, bool]:
        attempts = current_attempts(workspace, lab, member)
        held = _team_of(attempts)
        return held != key, bool(held), attempts.counted is None

    owner = min(members, key=rank)
    listed = read_groups(workspace, lab).members(owner)
    if set(listed) == set(members):
        return owner
    refused.append(
        f"The group `{team.name}` is {', '.join(members)}, but "
        f"`{workspace.cohort.groups.get(lab)}` makes it {', '.join(listed)}. Its work is not "
        "collected. Mend that file, or take it out of `groups` to follow the LMS."
    )
    return None


def former_teams(
    workspace: Workspace, lab: str, delivery: Delivery, found: Mapping[str, Identity]
) -> Iterator[tuple[str, Team]]:
    """Yield each student whose counted attempt is the work of a team that they have left."""
    teams = team_members(delivery, found)
    for student in (match.student.id for match in found.values() if match.student) if teams else ():
        key = _team_of(current_attempts(workspace, lab, student))
        if key in teams and student not in teams[key] and found[key].by != "staff":
            yield student, delivery.teams[key]


def _team_of(attempts: Attempts) -> str:
    """Return the key of the team whose work counts for this student, if any."""
    key = attempts.received.key if attempts.received else ""
    return key if TEAM_KEY.fullmatch(key) else ""
