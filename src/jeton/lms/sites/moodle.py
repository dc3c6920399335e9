"""Moodle's zip of submissions, and the zip of feedback files that goes back."""

import io
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

from jeton.course.settings import Cohort
from jeton.course.sheets.reading import fold
from jeton.course.students.people import Person
from jeton.errors import UsageError
from jeton.lms.intake.entries import Entry
from jeton.lms.intake.handins import Delivery, HandIn
from jeton.lms.sites.moodle_sheet import Worksheet, parse_date

# A folder, which ends in `_` before Moodle 4.1, or the start of a file's name.
_PREFIX = re.compile(r"(.*?)_(\d+)_assignsubmission_[a-z]+(?:_(.*))?", re.DOTALL)


def is_moodle(entries: list[Entry]) -> bool:
    return any(_PREFIX.fullmatch(entry.parts[0]) for entry in entries)


def read_moodle(entries: list[Entry], sheet: Worksheet | None, cohort: Cohort) -> Delivery:
    """Sort the files by participant. The worksheet adds e-mail addresses and times."""
    delivery = Delivery("moodle")
    handins: dict[str, HandIn] = {}
    for entry in entries:
        found = _PREFIX.fullmatch(entry.parts[0])
        if not found or not (parts := (*filter(None, [found[3]]), *entry.parts[1:])):
            delivery.strays.append(entry)
            continue
        name, key = found[1], found[2]
        delivery.people[key] = Person(key, name)
        handin = handins.setdefault(key, HandIn(key, f"{name}_{key}"))
        handin.entries.append(entry.at(*parts))
    delivery.handins = list(handins.values())
    if sheet:
        _add_worksheet(delivery, sheet, cohort)
    else:
        delivery.notes.append(
            "A Moodle zip has only names. Add `--sheet` with the grading worksheet "
            "to match by e-mail address and to learn when each was handed in."
        )
    return delivery


def _add_worksheet(delivery: Delivery, sheet: Worksheet, cohort: Cohort) -> None:
    if delivery.handins and not delivery.people.keys() & sheet.rows.keys():
        raise UsageError(
            f"`{sheet.table.name}` has none of the zip's participant numbers. "
            "Download the zip and the grading worksheet from the same assignment."
        )
    named = delivery.people
    delivery.people = named | {person.key: person for person in sheet.people()}
    for handin in delivery.handins:
        name, listed = named[handin.key].name, delivery.people[handin.key].name
        if (row := sheet.rows.get(handin.key)) is None:
            handin.notes.append("not in the worksheet, so the time is unknown.")
            continue
        if fold(name) == fold(row[sheet.group]) != fold(listed) or _differ(name, listed):
            # The number in a group's folder is the group's, and may equal a participant's.
            doubt = f"the worksheet gives this number to {listed}"
            delivery.people[handin.key] = Person(handin.key, name, doubt=doubt)
            continue
        if fold(row[sheet.status]).startswith(("draft", "brouillon")):
            handin.notes.append("Moodle calls this work a draft. It is collected all the same.")
        if (text := row[sheet.modified]) in ("", "-"):
            continue
        if time := parse_date(text):
            handin.time = time if time.tzinfo else time.replace(tzinfo=cohort.zone)
        else:
            handin.notes.append(
                f"the time is unknown: `{text}` (worksheet, line {row.line}) is not one clear "
                "date. Use the worksheet as Moodle wrote it, or write `2027-02-14 23:59`."
            )
    if sheet.modified is None:
        delivery.notes.append("The worksheet has no times of submission, so they are unknown.")
    elif cohort.timezone is None:
        delivery.notes.append(
            "The cohort has no `timezone`: the worksheet's times are read as UTC."
        )


def _differ(in_zip: str, in_sheet: str) -> bool:
    """Whether two names share no word. Moodle may add a group or a login, and drops some signs."""
    parts = [fold(part) for part in in_sheet.split()]
    hidden = fold(in_zip).endswith("participant")
    return bool(parts) and not hidden and not any(part in fold(in_zip) for part in parts)


def feedback_zip(pages: Mapping[Person, Path]) -> bytes:
    """Moodle finds a participant by the number. Every version accepts the final `_`."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for person, page in pages.items():
            name = " ".join(re.findall(r"(?:[^\W_]|-)+", person.name))[:50] or "Participant"
            folder = f"{name}_{person.key}_assignsubmission_file_"
            archive.write(page, f"{folder}/{page.stem}-feedback.html")
    return data.getvalue()
