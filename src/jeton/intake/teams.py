"""The groups of an LMS's assignment: keeping them, and choosing whose folder takes their work."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.errors import JetonError
from jeton.intake.handins import Delivery
from jeton.intake.history import read_history
from jeton.roster.csv_writer import csv_text
from jeton.roster.group_files import is_plain_name
from jeton.roster.groups import Groups, read_groups, set_lms_groups
from jeton.roster.matching import Identity

TEAM_KEY = re.compile(r"g\d+")


def known_groups(workspace: Workspace, lab: str) -> Groups:
    """The lab's groups, or none if their file is yet to be written."""
    path = workspace.cohort.groups.get(lab)
    if path and not (workspace.root / path).exists():
        return Groups()
    return read_groups(workspace, lab)


def team_members(delivery: Delivery, found: Mapping[str, Identity]) -> dict[str, list[str]]:
    """By team, the ids of its members who are on the roster."""
    return {
        key: sorted({*team.students, *(s.id for p in team.people if (s := found[p].student))})
        for key, team in delivery.teams.items()
    }


def keep_teams(
    workspace: Workspace, lab: str, delivery: Delivery, found: Mapping[str, Identity]
) -> list[str]:
    """Make the LMS's groups the lab's, unless staff keep a file of their own. Gives notes."""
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


def standing_team(workspace: Workspace, lab: str, student: str) -> str:
    """The key of the team whose work is in this student's folder, if any."""
    with suppress(JetonError):  # Collecting deals with a damaged record.
        attempt = read_history(workspace, student, lab).standing_attempt
        if attempt and TEAM_KEY.fullmatch(attempt.key):
            return attempt.key if workspace.submitted(student, lab).is_dir() else ""
    return ""


def keeper(workspace: Workspace, lab: str, key: str, members: list[str]) -> str:
    """The member under whom a team's work is filed. It stays the same, and so do the marks."""

    def rank(member: str) -> tuple[bool, bool, bool]:
        held = standing_team(workspace, lab, member)
        return held != key, bool(held), not workspace.submitted(member, lab).is_dir()

    return min(members, key=rank)
