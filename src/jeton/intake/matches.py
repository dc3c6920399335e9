"""The matches that staff settled with `--match`, kept so that each is said once."""

import re
from collections.abc import Collection, Mapping
from typing import Literal

from pydantic import BaseModel

from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.db.stored import Damaged, read_stored, set_aside
from jeton.errors import UsageError
from jeton.intake.entries import Entry
from jeton.intake.handins import Origin
from jeton.roster.known_ids import id_key
from jeton.roster.matching import NOBODY, Identity, Person, match_people
from jeton.roster.roster import Student

ADVICE = f"Mend the roster, or add `--match KEY=ID` (`KEY={NOBODY}` if not of this cohort)."
_DECLARED_ID = re.compile(r"""STUDENT_ID *= *(?:\\"|')? *([\w.@+-][\w.@'+-]*(?<!'))""")


class Settled(BaseModel):
    version: Literal[1] = 1
    matches: dict[str, dict[str, str]] = {}
    """From key to student id, for Canvas, the exchange and each lab on Moodle."""


def identify(
    workspace: Workspace,
    lab: str,
    channel: Origin,
    people: Collection[Person],
    roster: list[Student],
    given: Mapping[str, str],
    problems: list[str],
    scope: str = "",
) -> dict[str, Identity]:
    """Match `people` with the help of what staff say now and said before.

    If what they said before is lost, that is added to `problems`, and a name alone matches nobody.
    `scope` keeps apart the numbers of one LMS that count different things.
    """
    given = _checked(given, people, roster)
    if (
        channel == "folder" and not scope
    ):  # The next file of the same name may be another student's.
        return match_people(people, roster, given)
    path = workspace.folder("state") / "matches.json"
    try:
        settled = read_stored(workspace, path, Settled)
    except Damaged as error:
        if not given:
            problems.append(
                f"{error} Give each earlier `--match` again, or remove it if none matters."
            )
            unsure = Identity(reason="only its name fits, and the earlier matches are lost")
            found = match_people(people, roster, {})
            return {key: unsure if match.by == "name" else match for key, match in found.items()}
        kept = workspace.shown(set_aside(path))
        problems.append(f"{error} It is now `{kept}`. Give any other earlier `--match` again.")
        settled = Settled()
    scope = scope or (f"moodle/{lab}" if channel == "moodle" else channel)
    known = settled.matches.setdefault(scope, {})
    if given:
        known.update(given)
        write_file(path, settled.model_dump_json(indent=1))
    return match_people(people, roster, known)


def declares_id(entries: list[Entry], student: Student) -> bool:
    """Return whether a notebook among these files sets `STUDENT_ID` to an id of this student."""
    own = set(map(id_key, (student.id, student.email, *student.other_ids)))
    for entry in entries:
        if entry.suffix == ".ipynb":
            text = b"".join(entry.chunks()).decode(errors="replace")
            if own.intersection(map(id_key, _DECLARED_ID.findall(text))):
                return True
    return False


def _checked(
    given: Mapping[str, str], people: Collection[Person], roster: list[Student]
) -> dict[str, str]:
    ids = {student.id.casefold(): student.id for student in roster} | {NOBODY: NOBODY}
    keys = {person.key for person in people}
    for key, student_id in given.items():
        if key not in keys:
            raise UsageError(
                f"`--match {key}={student_id}`: nobody here has the key `{key}`. "
                "Run the command without it to see the keys of the unmatched."
            )
        if student_id.casefold() not in ids:
            raise UsageError(f"`--match {key}={student_id}`: `{student_id}` is not on the roster.")
    return {key: ids[student_id.casefold()] for key, student_id in given.items()}
