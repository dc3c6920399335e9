"""Matching the people named in an LMS's download or grade sheet to the students on the roster."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from jeton.course.text import shorten
from jeton.roster.known_ids import id_key
from jeton.roster.roster import Student
from jeton.roster.spreadsheets import fold, words

NOBODY = "-"
"""Staff write `--match KEY=-` to say that someone is not in this cohort."""
STRANGER = "it is not on the roster"
"""The reason given when nothing about a person fits any student."""


@dataclass(frozen=True)
class Person:
    """Someone as an LMS or a file name describes them."""

    key: str
    """What `--match` calls them: Moodle's or Canvas's number, a login or a file name."""
    name: str = ""
    ids: tuple[str, ...] = ()
    """Student numbers, logins and e-mail addresses."""
    canvas_id: str = ""
    doubt: str = ""
    """If not empty, why only staff may match this person."""

    def __str__(self) -> str:
        details = dict.fromkeys(text for text in (self.name, *self.ids) if text not in self.key)
        key = f"`{shorten(self.key, 300)}`"
        return f"{key} ({shorten(', '.join(details), 300)})" if details else key


@dataclass(frozen=True)
class Identity:
    """The outcome for one person: a student and how they were found, or why none was."""

    student: Student | None = None
    by: Literal["staff", "id", "name"] | None = None
    reason: str = ""


def match_people(
    people: Iterable[Person], roster: list[Student], settled: Mapping[str, str]
) -> dict[str, Identity]:
    """Return, by key, which student each person is.

    `settled` has the student ids that staff gave for some keys, and comes first. Then come ids and
    e-mail addresses, then a name that only one student has. If several people fit one student,
    only a match that is stronger than all the others stands.
    """
    index = _Index(roster)
    matches = {person.key: index.find(person, settled.get(person.key)) for person in people}
    keys_by_student = defaultdict(list)
    for key, match in matches.items():
        if match.student:
            keys_by_student[match.student.id].append(key)
    for student_id, keys in keys_by_student.items():
        strength = {key: ("name", "id", "staff").index(matches[key].by or "") for key in keys}
        for key in keys:
            rivals = [other for other in keys if other != key and strength[other] >= strength[key]]
            if rivals and matches[key].by != "staff":
                matches[key] = Identity(reason=f"`{rivals[0]}` also stands for {student_id}")
    return matches


def needs_confirming(match: Identity) -> Identity:
    """Turn a match by name alone into no match, since two people may share a name."""
    assert match.student
    return Identity(reason=f"only its name fits {match.student.id}")


def roster_ids(texts: Iterable[str], roster: list[Student]) -> dict[str, str]:
    """Return the student id for each text that is exactly one student's id, login or address."""
    index = _Index(roster)
    found = {text: {text} if text in index.students else index.ids[id_key(text)] for text in texts}
    return {text: min(ids) for text, ids in found.items() if len(ids) == 1}


class _Index:
    """The roster's student ids, by every id, name and Canvas id that could refer to them."""

    def __init__(self, roster: list[Student]) -> None:
        self.students = {student.id: student for student in roster}
        self.ids: dict[str, set[str]] = defaultdict(set)
        self.names: dict[str, set[str]] = defaultdict(set)
        self.canvas: dict[str, set[str]] = defaultdict(set)
        for student in roster:
            for text in filter(None, (student.id, student.email, *student.other_ids)):
                self.ids[id_key(text)].add(student.id)
            if student.canvas_id:
                self.canvas[student.canvas_id].add(student.id)
            parts = words(student.name)
            for start in range(len(parts)):  # Every rotation, so the first name may come last.
                self.names["".join(parts[start:] + parts[:start])].add(student.id)

    def find(self, person: Person, settled: str | None) -> Identity:
        """Return the student whom this person is. `settled` is the id that staff gave, if any."""
        if settled == NOBODY or settled in self.students:
            return Identity(self.students.get(settled), "staff")
        if person.doubt:
            return Identity(reason=person.doubt)
        found = self._by_id(person)
        if len(found) == 1:
            return Identity(self.students[found[0]], "id")
        if found:
            return Identity(reason=f"its ids or e-mail address fit {' and '.join(found)}")
        found = sorted(self.names[fold(person.name)])
        if len(found) != 1:
            reason = f"{' and '.join(found)} have this name" if found else STRANGER
            return Identity(reason=reason)
        student = self.students[found[0]]
        if _has_another_address(person, student):
            return Identity(reason=f"{student.id} has this name, but the address {student.email}")
        if student.canvas_id and person.canvas_id:
            return Identity(reason=f"{student.id} has this name, but another Canvas id")
        return Identity(student, "name")

    def _by_id(self, person: Person) -> list[str]:
        """Return the students who share an id or an address with this person."""
        found = self.canvas[person.canvas_id].union(
            *(self.ids[id_key(text)] for text in person.ids)
        )
        if person.canvas_id and not found:
            # Canvas's number may equal a student number by chance, so the name must not differ.
            for student_id in self.ids[id_key(person.canvas_id)]:
                parts = words((student := self.students[student_id]).name)
                alike = not parts or any(part in fold(person.name) for part in parts)
                if alike and not _has_another_address(person, student):
                    found.add(student_id)
        return sorted(found)


def _has_another_address(person: Person, student: Student) -> bool:
    """Return whether a person, whose ids fit nobody, has an address at the student's domain.

    Two addresses at one domain belong to two people, even if the names are the same.
    """
    domain = student.email.casefold().partition("@")[1:]
    return bool(student.email) and any(
        i.casefold().partition("@")[1:] == domain for i in person.ids
    )
