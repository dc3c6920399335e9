"""`jeton collect --from-lms`: the work, its times, extensions and groups, with no file by hand."""

from collections.abc import Mapping

from jeton.course import Workspace
from jeton.course.text import some
from jeton.errors import UsageError
from jeton.intake.handins import Delivery
from jeton.intake.matches import identify
from jeton.lms.connect import assignment_of, deadline_notes, open_link
from jeton.lms.enrolment import enrol
from jeton.roster.matching import STRANGER, Person
from jeton.roster.roster import read_roster
from jeton.workflow.collect import Collected, take_delivery


def collect_from_lms(
    workspace: Workspace,
    lab: str,
    matches: Mapping[str, str] | None = None,
    write_roster: bool = False,
) -> Collected:
    """As `collect` does. `write_roster` first adds the course's students to the roster."""
    workspace.lab(lab)
    with open_link(workspace) as link:
        if not write_roster and not (workspace.root / workspace.cohort.roster).exists():
            raise UsageError(
                f"There is no roster `{workspace.cohort.roster}`. Add `--write-roster` to make it."
            )
        assignment = assignment_of(workspace, lab, link.assignments())
        people = link.people()
        delivery = link.work(assignment, people)
        delivery.scope = link.channel  # A user keeps one number in every assignment.
        delivery.source = f"`{assignment.title}` on {link.channel.title()}"
        delivery.notes += deadline_notes(workspace, lab, assignment)
        if write_roster:
            delivery.notes += _write_roster(workspace, lab, delivery, people, matches or {})
        result = take_delivery(workspace, lab, delivery, read_roster(workspace), matches or {})
    result.refused += delivery.problems
    return result


def _write_roster(
    workspace: Workspace,
    lab: str,
    delivery: Delivery,
    people: list[Person],
    matches: Mapping[str, str],
) -> list[str]:
    path, notes = workspace.cohort.roster, list[str]()
    with workspace.lock():
        roster = read_roster(workspace) if (workspace.root / path).exists() else []
        everyone = ({person.key: person for person in people} | delivery.people).values()
        found = identify(
            workspace, lab, delivery.channel, everyone, roster, matches, delivery.scope
        )
        if new := [person for person in people if found[person.key].reason == STRANGER]:
            notes.append(f"Added to `{path}`: {some(enrol(workspace, new))}.")
    notes += [
        f"Not added to the roster: {person}: {found[person.key].reason}."
        for person in people
        if found[person.key].reason not in ("", STRANGER)
    ]
    there = {match.student.id for match in found.values() if match.student}
    if gone := [student.id for student in roster if student.id not in there]:
        notes.append(f"On the roster, but not in the course: {some(gone)}. They stay.")
    return notes
