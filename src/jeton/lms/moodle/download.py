"""Read Moodle's zip of submissions, and write the zip of feedback files that goes back.

Moodle names each folder like `Ada Example_1318_assignsubmission_file`, with the number of a
participant or of a group. The grading worksheet says who has that number.
"""

import io
import re
import zipfile
from collections.abc import Collection, Mapping
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from jeton.course.entries import Entry
from jeton.course.settings import Cohort
from jeton.errors import UsageError
from jeton.grades.deadlines import in_zone
from jeton.intake.handins import Delivery, HandIn, Team
from jeton.lms.moodle.worksheet import NAME, Worksheet
from jeton.roster.groups import Groups
from jeton.roster.matching import Person
from jeton.roster.spreadsheets import Row, fold

DRAFT = "Moodle calls this work a draft. It is collected all the same."

# A folder, which ends in `_` before Moodle 4.1, or the start of a file's name.
_PREFIX = re.compile(r"(.*?)_(\d+)_assignsubmission_[a-z]+(?:_(.*))?", re.DOTALL)
_DEFAULT_GROUP = re.compile(r"[^_]+_assignsubmission_[a-z]+(_.*)?", re.DOTALL)


def is_moodle(entries: list[Entry]) -> bool:
    """Return whether any of these files is named as in Moodle's zip."""
    return any(p.fullmatch(e.parts[0]) for e in entries for p in (_PREFIX, _DEFAULT_GROUP))


def read_moodle(
    entries: list[Entry],
    sheet: Worksheet | None,
    cohort: Cohort,
    zone: ZoneInfo | None = None,
    groups: Groups | None = None,
) -> Delivery:
    """Sort the files by participant or group. The worksheet adds addresses, members and times.

    `zone` is that of the worksheet's times, and `groups` are those that the lab already has.
    """
    delivery = Delivery("moodle")
    known = {group.name: group.members for group in (groups or Groups()).by_student.values()}
    handins: dict[str, HandIn] = {}
    for entry in entries:
        found = _PREFIX.fullmatch(entry.parts[0])
        if not found or not (parts := (*filter(None, [found[3]]), *entry.parts[1:])):
            delivery.strays.append(entry)
            continue
        name, key = found[1], found[2]
        if sheet and _is_of_a_group(sheet, name, key):
            key = f"g{key}"
        elif not sheet and (group := group_named(name, known)):
            delivery.teams[key := f"g{key}"] = Team(group, students=known[group])
        doubt = "no one group of the worksheet has this name" if key.startswith("g") else ""
        delivery.people[key] = Person(key, name, doubt=doubt)
        handin = handins.setdefault(key, HandIn(key, f"{name}_{found[2]}"))
        handin.entries.append(entry.at(*parts))
    delivery.handins = list(handins.values())
    if sheet:
        _add_worksheet(delivery, sheet, cohort, zone)
    else:
        delivery.notes.append(
            "A Moodle zip has only names. Add `--sheet` with the grading worksheet "
            "to match by e-mail address and to learn when each was handed in, and by which group."
        )
    return delivery


def check_sheet_zone(sheet: Worksheet, cohort: Cohort, lab: str) -> None:
    """Refuse a worksheet that may not be in the cohort's zone, if that could change a grade."""
    if cohort.penalises(lab):
        sheet.check_zone(in_zone(cohort.deadlines[lab], cohort.zone), cohort.zone)


def group_named(folder: str, groups: Collection[str]) -> str | None:
    """Return the one group that a folder is named after. Moodle drops some signs from names."""
    fits = [group for group in groups if group.replace("_", " ") == folder]
    fits = fits or [group for group in groups if fold(group) == fold(folder)]
    return fits[0] if len(fits) == 1 else None


def _is_of_a_group(sheet: Worksheet, name: str, key: str) -> bool:
    """Return whether a folder's number is a group's, and not a participant's.

    The two can be equal, and earlier Moodles give each member a copy of the group's work.
    """
    if sheet.group is None:
        return False
    row = sheet.rows.get(key)
    own = fold(row[sheet.table.column(NAME)]) if row else ""
    return not (row and own and fold(name) in (own, fold(row[sheet.group]) + own))


def _add_worksheet(
    delivery: Delivery, sheet: Worksheet, cohort: Cohort, zone: ZoneInfo | None
) -> None:
    """Add the worksheet's addresses, groups, times and extensions to `delivery`."""
    named = delivery.people
    delivery.people = named | {person.key: person for person in sheet.people()}
    rows = sheet.rows | _add_teams(delivery, sheet)
    if delivery.handins and not named.keys() & rows.keys():
        raise UsageError(
            f"`{sheet.table.name}` has none of the zip's participant numbers or groups. "
            "Download the zip and the grading worksheet from the same assignment."
        )
    for handin in delivery.handins:
        name, listed = named[handin.key].name, delivery.people[handin.key].name
        if (row := rows.get(handin.key)) is None:
            handin.doubts["undated"] = "the work is not in the worksheet"
            continue
        if handin.key in sheet.rows and _differ(name, listed):
            doubt = f"the worksheet gives this number to {listed}"
            delivery.people[handin.key] = Person(handin.key, name, doubt=doubt)
            continue
        if fold(row[sheet.status]).startswith(("draft", "brouillon")):
            handin.notes.append(DRAFT)
        if time := sheet.handed_in(row):
            handin.time, guessed = in_zone(time, zone or cohort.zone), in_zone(time, cohort.zone)
            handin.corrects = None if _same(guessed, handin.time) else guessed
        else:
            handin.doubts["undated"] = "the worksheet gives no time for the work"
    for key, until in sheet.extensions().items():
        delivery.deadlines[key] = in_zone(until, zone or cohort.zone)
    if zone is None and cohort.timezone is None:
        delivery.notes.append(
            "The cohort has no `timezone`: the worksheet's times are read as UTC."
        )


def _add_teams(delivery: Delivery, sheet: Worksheet) -> dict[str, Row]:
    """Add the worksheet's groups to `delivery`. Return a member's row for each group's key."""
    groups, folders = sheet.groups(), dict[str, list[str]]()
    for key in (handin.key for handin in delivery.handins if handin.key.startswith("g")):
        if name := group_named(delivery.people[key].name, groups):
            folders.setdefault(name, []).append(key)
    delivery.lists_teams, rows = True, {}
    for name, members in groups.items():
        keys = folders.get(name, [f"group {name}"])
        if len(keys) == 1:  # Else two groups share a name, and their members cannot be told apart.
            delivery.teams[keys[0]] = Team(name, tuple(members))
            rows[keys[0]] = sheet.rows[members[0]]
        else:
            rows |= dict.fromkeys(keys, Row(0, [""] * len(sheet.table.header)))
    return rows


def _same(one: datetime, other: datetime) -> bool:
    return one.timestamp() == other.timestamp()


def _differ(in_zip: str, in_sheet: str) -> bool:
    """Return whether two names share no word. Moodle may add a group or a login to a name."""
    parts = [fold(part) for part in in_sheet.split()]
    hidden = fold(in_zip).endswith("participant")
    return bool(parts) and not hidden and not any(part in fold(in_zip) for part in parts)


def feedback_zip(pages: Mapping[Person, Path]) -> bytes:
    """Return a zip of feedback pages, in folders named as every Moodle version accepts."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for person, page in pages.items():
            name = " ".join(re.findall(r"(?:[^\W_]|-)+", person.name))[:50] or "Participant"
            folder = f"{name}_{person.key}_assignsubmission_file_"
            archive.write(page, f"{folder}/{page.stem}-feedback.html")
    return data.getvalue()
