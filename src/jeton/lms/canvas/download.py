"""Read Canvas's zip of submissions.

Canvas names each file like `exampleada_LATE_123_4567_lab.ipynb`: the student's name, a mark if it
is late, their user id, the upload's id, and the file's own name.
"""

import re

from jeton.course.entries import Entry
from jeton.intake.handins import Delivery, HandIn, Team
from jeton.lms.canvas.file_names import restore_names
from jeton.lms.canvas.gradebook import CanvasSheet
from jeton.roster.groups import Groups
from jeton.roster.matching import Person
from jeton.roster.spreadsheets import fold, words

_END = r"_(?:(?P<upload>\d+)_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
_ANONYMOUS = re.compile(rf"(?P<name>)(?P<late>LATE_)?(?P<key>anon_[A-Za-z0-9]{{5}}){_END}", re.S)
_NAMED = re.compile(rf"(?P<name>.*?)_(?P<late>(?i:LATE)_)?(?P<key>\d+){_END}", re.S)


def _parse(entry: Entry) -> re.Match[str] | None:
    if len(entry.parts) > 1:
        return None
    return _ANONYMOUS.fullmatch(entry.name) or _NAMED.fullmatch(entry.name)


def is_canvas(entries: list[Entry]) -> bool:
    """Return whether half the top-level names are Canvas's, and each user id has one name.

    The second test is needed since any file may have two numbers, as `ana_2027_02_14.ipynb` has.
    """
    named = [found for entry in entries if (found := _parse(entry))]
    people = {(found["key"], found["name"]) for found in named}
    top = {entry.parts[0] for entry in entries if not entry.fault}
    return 2 * len(named) >= max(len(top), 1) and len(dict(people)) == len(people)


def read_canvas(
    entries: list[Entry], sheet: CanvasSheet | None, groups: Groups | None = None
) -> Delivery:
    """Sort the files by user. The gradebook adds their logins and student numbers."""
    delivery = Delivery("canvas")
    handins: dict[str, HandIn] = {}
    for entry in entries:
        if not (found := _parse(entry)):
            delivery.strays.append(entry)
            continue
        key = found["key"]
        delivery.people[key] = Person(key, found["name"], canvas_id=key)
        handin = handins.setdefault(key, HandIn(key, f"{found['name']}_{key}".lstrip("_")))
        handin.entries.append(entry.at(found["file"] or found["page"]))
        handin.sequence = max(handin.sequence or 0, int(found["upload"] or 0)) or None
        handin.marked_late |= bool(found["late"])
    delivery.handins = list(handins.values())
    listed = {person.key: person for person in (sheet.people() if sheet else ())}
    known = {group.name: group.members for group in (groups or Groups()).by_student.values()}
    for handin in delivery.handins:
        handin.entries = restore_names(handin.entries, {})
        # A group's files bear its name and the number of any one member.
        name, person = delivery.people[handin.key].name, listed.get(handin.key)
        fits = [group for group in known if fold(group) == fold(name)]
        if len(fits) == 1 and not person:
            del delivery.people[handin.key]
            handin.key = f"u{handin.key}"
            delivery.people[handin.key] = Person(handin.key, name, doubt="it is a group")
            delivery.teams[handin.key] = Team(fits[0], students=known[fits[0]])
        elif person and name and not fits and not any(w in fold(name) for w in words(person.name)):
            handin.doubts["group"] = f"its files are named `{name}`"
    delivery.people |= listed
    return delivery
