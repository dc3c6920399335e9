"""Read the zip from Gradescope's `Export Submissions`.

It has a folder for each submission, and one YAML file that says whose they are.
"""

from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from jeton.course.entries import Entry, Refused
from jeton.course.times import parse_timestamp
from jeton.errors import UsageError
from jeton.intake.handins import Delivery, HandIn, Team
from jeton.roster.matching import Person

METADATA = "submission_metadata.yml"


class _Submitter(BaseModel):
    name: str = Field("", alias=":name")
    sid: str = Field("", alias=":sid")
    email: str = Field("", alias=":email")


class _Exported(BaseModel):
    submitters: list[_Submitter] = Field(alias=":submitters")
    created_at: str = Field("", alias=":created_at")


def is_gradescope(entries: list[Entry]) -> bool:
    return any(entry.name == METADATA for entry in entries)


def read_gradescope(entries: list[Entry]) -> Delivery:
    """Return the submissions, each with its students and its time."""
    listed = _read_metadata(next(entry for entry in entries if entry.name == METADATA))
    delivery = Delivery("folder", lists_teams=True, scope="gradescope", source="Gradescope")
    handins = {}
    for folder, work in listed.items():
        people = [
            Person(s.email or s.sid or s.name, s.name, tuple(filter(None, (s.sid, s.email))))
            for s in work.submitters
        ]
        delivery.people |= {person.key: person for person in people}
        if len(people) != 1:
            delivery.people[folder] = Person(folder, doubt="none of its members is on the roster")
            delivery.teams[folder] = Team(folder, tuple(person.key for person in people))
        time = parse_timestamp(work.created_at)
        handins[folder] = HandIn(people[0].key if len(people) == 1 else folder, folder, time=time)
        if time is None:
            cause = f"Gradescope's time `{work.created_at}` cannot be read"
            handins[folder].doubts["undated"] = cause
    for entry in entries:
        if entry.parts[0] in handins and len(entry.parts) > 1:
            handins[entry.parts[0]].entries.append(entry.at(*entry.parts[1:]))
        elif entry.name != METADATA:
            delivery.strays.append(entry)
    delivery.handins = [handin for handin in handins.values() if handin.entries]
    return delivery


def _read_metadata(entry: Entry) -> dict[str, _Exported]:
    """Return who made each submission and when, by the name of its folder."""
    import yaml

    try:
        # This loader leaves every value as text, so an id keeps its leading zeros.
        content: Any = yaml.load(b"" if entry.fault else b"".join(entry.chunks()), yaml.BaseLoader)
        return TypeAdapter(dict[str, _Exported]).validate_python(content)
    except (Refused, yaml.YAMLError, ValidationError):
        raise UsageError(
            f"`{METADATA}` does not list each submission's `:submitters`. "
            "Use Gradescope's `Export Submissions` again, and give that zip as it is."
        ) from None
