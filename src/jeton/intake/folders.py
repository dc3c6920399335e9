"""Reading students' work from a plain folder or zip, with one file or subfolder for each."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import PurePosixPath
from zoneinfo import ZoneInfo

from jeton.course.entries import Entry, Refused
from jeton.course.times import TIMESTAMP_FILE, parse_timestamp
from jeton.intake.handins import Delivery, HandIn
from jeton.roster.matching import Person


def read_folder(
    entries: list[Entry], lab: str, labs: Collection[str], zone: ZoneInfo | None = None
) -> Delivery:
    """Read `s01.ipynb`, `s01_lab1.zip`, `s01/…`, and nbgrader's `s01/<lab>/…`."""
    delivery = Delivery("folder")
    groups = defaultdict(list)
    for entry in entries:
        if entry.parts[0] == ".." or len(entry.parts) == 1 and not _may_be_work(entry):
            delivery.strays.append(entry)
        else:
            groups[entry.parts[0]].append(entry)
    for key, group in groups.items():
        if len(group[0].parts) == 1:
            name, files = PurePosixPath(key).stem, group
        else:
            name, files = (
                key,
                _files_of_lab([e.at(*e.parts[1:] or e.parts) for e in group], lab, labs),
            )
        of_other_lab = lab not in name and any(other in name for other in labs)
        if files and not of_other_lab:
            delivery.people[key] = _person(key, name, lab)
            delivery.handins.append(_dated(HandIn(key, key, files), zone))
    return delivery


def _may_be_work(entry: Entry) -> bool:
    return entry.suffix in (".ipynb", ".zip") or bool(entry.fault)


def _files_of_lab(files: list[Entry], lab: str, labs: Collection[str]) -> list[Entry]:
    """Return a student's files, without those in the folder of another lab."""
    inside = [e.at(*e.parts[1:]) for e in files if e.parts[0] == lab and len(e.parts) > 1]
    outside = [e for e in files if e.parts[0] not in labs]
    if inside and not any(e.suffix == ".ipynb" for e in outside):
        return inside
    return [e for e in files if e.parts[0] == lab or e.parts[0] not in labs]


def _person(key: str, name: str, lab: str) -> Person:
    """Return whom a file or folder's name may mean, with each part that looks like an id."""
    name = re.sub(rf"{re.escape(lab)}| ?\(\d+\)$", "", name, flags=re.IGNORECASE).strip(" _-.")
    # A short number in a file name is more likely a lab's or a version's than a student's.
    parts = [part for part in re.split(r"[_ ]+", name) if re.search(r"\d{5}|@|[^\W\d]\d", part)]
    return Person(key, name, tuple(filter(None, (name, *parts))))


def _dated(handin: HandIn, zone: ZoneInfo | None) -> HandIn:
    """Give a hand-in the time in its `timestamp.txt`, if it has one."""
    for entry in handin.entries:
        if entry.name == TIMESTAMP_FILE and not entry.fault:
            try:
                text = next(entry.chunks(), b"")[:100].decode("utf-8-sig", errors="replace")
            except Refused:
                text = ""
            handin.stamp, handin.time = text, parse_timestamp(text, zone)
            break
    return handin
