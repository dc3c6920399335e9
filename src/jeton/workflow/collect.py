"""`jeton collect`: from a download, a folder or the exchange to `submitted/`."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path

from jeton.course import Workspace
from jeton.errors import JetonError
from jeton.grades.deadlines import timestamp_fault
from jeton.intake.attempts import Attempts, Effect
from jeton.intake.collect_teams import doubt_former_teams, team_owner
from jeton.intake.doubts import open_doubts
from jeton.intake.entries import Refused
from jeton.intake.extensions import keep_deadlines
from jeton.intake.group_work import note_hand_ins
from jeton.intake.handins import Delivery, HandIn, Origin, screen
from jeton.intake.matches import declares_id, identify
from jeton.intake.rematch import rematch_delivery
from jeton.intake.teams import keep_teams, team_members
from jeton.lms.downloads import open_download, sheet_zone
from jeton.lms.link import LinkDown
from jeton.reports.feedback_files import remove_feedback
from jeton.roster.groups import read_groups
from jeton.roster.matching import needs_confirming
from jeton.roster.roster import Student, read_roster

_BY_WEIGHT: tuple[Effect, ...] = ("unchanged", "older", "dated", "replaced", "new")


@dataclass
class Collected:
    """What one run did. `unmatched`, `refused` and `doubts` need a person."""

    channel: Origin
    outcomes: dict[str, Effect] = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    source: str = ""
    """Where the work came from, if `channel` does not say."""
    doubts: list[str] = field(default_factory=list)
    """Why work that was collected gets no grade until a person has looked."""


def collect(
    workspace: Workspace,
    lab: str,
    path: Path | None = None,
    sheet: Path | None = None,
    matches: Mapping[str, str] | None = None,
    sheet_timezone: str | None = None,
) -> Collected:
    """Keep every attempt found at `path`, or in the exchange, and let each student's latest stand.

    `matches` maps the keys of unmatched people to student ids, and `sheet_timezone` is the zone
    of whoever downloaded Moodle's worksheet.
    """
    workspace.lab(lab)
    roster, zone = read_roster(workspace), sheet_zone(sheet, sheet_timezone)
    with open_download(workspace, lab, path, sheet, roster, zone) as delivery:
        return take_delivery(workspace, lab, delivery, roster, matches or {})


def take_delivery(
    workspace: Workspace,
    lab: str,
    delivery: Delivery,
    roster: list[Student],
    matches: Mapping[str, str],
) -> Collected:
    result = Collected(delivery.channel, notes=list(delivery.notes), source=delivery.source)
    people = delivery.people
    with workspace.lock():
        found = identify(
            workspace,
            lab,
            delivery.channel,
            people.values(),
            roster,
            matches,
            delivery.scope,
        )
        # A notebook cannot vouch for each member of a group, as it does for one student.
        members = {key for team in delivery.teams.values() for key in team.people}
        found |= {key: needs_confirming(found[key]) for key in members if found[key].by == "name"}
        result.notes += rematch_delivery(workspace, lab, delivery, found, roster, matches)
        result.notes += keep_teams(workspace, lab, delivery, found)
        groups = read_groups(workspace, lab)
        result.notes += [*groups.warnings, *keep_deadlines(workspace, lab, delivery, found)]
        teams = team_members(delivery, found)
        by_key: dict[str, list[HandIn]] = {}
        for handin in delivery.handins:
            by_key.setdefault(handin.key, []).append(handin)
        for key, handins in by_key.items():
            team = delivery.teams.get(key) if found[key].by != "staff" else None
            owner = student.id if (student := found[key].student) else None
            if team and teams[key]:
                owner = team_owner(workspace, lab, key, team, teams[key], groups, result.refused)
            for person in team.people or [key] * (not teams[key]) if team else [key]:
                if (match := found[person]).by is None:
                    faults = [
                        f"`{e.name}` {e.fault}" for h in handins for e in h.entries if e.fault
                    ]
                    reasons = "; ".join([match.reason, *faults[:1]])
                    result.unmatched.append(f"{people[person]}: {reasons}.")
            if owner:
                named = found[key].student if found[key].by == "name" and not team else None
                _store(workspace, lab, owner, handins, result, named)
        doubt_former_teams(workspace, lab, delivery, found, result.refused)
        fresh = [s for s, effect in result.outcomes.items() if effect not in ("unchanged", "older")]
        result.notes += note_hand_ins(workspace, lab, fresh, groups)
    for entry in delivery.strays:
        if entry.fault or entry.suffix in (".ipynb", ".zip"):
            cause = entry.fault or "does not say whose it is. Collect it alone, with `--match`"
            result.refused.append(f"`{entry.name[:200]}` {cause}.")
        else:
            result.notes.append(f"`{entry.name}` is nobody's notebook and is left out.")
    present = {m for student in workspace.submitters(lab) for m in groups.members(student)}
    result.absent = [student.id for student in roster if student.id not in present]
    return result


def _store(
    workspace: Workspace,
    lab: str,
    student_id: str,
    handins: list[HandIn],
    result: Collected,
    named: Student | None,
) -> None:
    try:
        _take(workspace, lab, student_id, handins, result, named)
    except LinkDown:
        raise
    except JetonError as error:
        result.refused.append(f"{student_id}: {error}")
    except OSError as error:
        raise JetonError(
            f"The work of {student_id} could not be stored in `{workspace.root}`: "
            f"{error.strerror or error}. What was collected is kept. Mend the cause and run the "
            "command again."
        ) from error


def _take(
    workspace: Workspace,
    lab: str,
    student_id: str,
    handins: list[HandIn],
    result: Collected,
    named: Student | None,
) -> None:
    """Take one student's hand-ins, oldest first. A refusal that later work made good is dropped.

    `named` is the student, if only their name matched.
    """
    attempts = Attempts(workspace, student_id, lab)
    outcomes: list[Effect] = []
    for handin in handins:
        refusal, left_out = "", list[str]()
        try:
            entries, left_out = screen(handin, workspace.course.limits)
            if named and not declares_id(entries, named):
                handin.doubts["name"] = "only the name matches"
            if handin.stamp is not None and (
                fault := timestamp_fault(workspace, student_id, lab, handin.stamp)
            ):
                handin.time, handin.doubts["undated"] = None, fault
            outcomes.append(attempts.take(handin, entries, result.channel))
        except Refused as error:
            refusal = str(error)
        result.notes += [f"{student_id}: {note}" for note in handin.notes]
    changed = {"new", "replaced"}.intersection(outcomes)
    superseded = bool(refusal) and attempts.precedes_standing(handins[-1])
    if refusal and not superseded:
        attempts.set_refusal(f"{refusal} ({_upload(handins[-1])})")
    elif changed:
        attempts.set_refusal("")
    doubts = open_doubts(workspace, student_id, lab, "")
    of_refusal = [doubt for doubt in doubts if doubt.key == attempts.history.refused]
    in_doubt = bool(refusal and of_refusal) and not superseded
    if outcomes:
        result.doubts += [f"{student_id}: {d.text}" for d in doubts if d not in of_refusal]
    if changed or in_doubt or "dated" in outcomes:
        remove_feedback(workspace, student_id, lab)
    if attempts.damaged:
        (result.refused if "replaced" in outcomes else result.notes).append(
            f"{student_id}: the record of attempts was damaged, and starts again. The earlier ones "
            f"are in `{workspace.shown(attempts.damaged)}`: check that none is later work."
        )
    if in_doubt:
        rest = (
            "Earlier work stands, with no grade until you collect a mended copy or run "
            f"`jeton collect {lab} --settle {shlex.quote(student_id)}`."
            if attempts.submitted.is_dir()
            else "Nothing is collected."
        )
        result.refused.append(f"{student_id}: {refusal}. {rest}")
    elif refusal:
        why = "Later work stands." if superseded else "This was settled."
        result.notes.append(f"{student_id}: {refusal}. {why}")
    elif left_out:
        result.refused.append(f"{student_id}: {'; '.join(left_out)}. The rest is collected.")
    if outcomes:
        result.outcomes[student_id] = max(outcomes, key=_BY_WEIGHT.index)


def _upload(handin: HandIn) -> str:
    """What tells a refused upload from the student's next one, which is a new doubt."""
    size = f"an upload of {sum(entry.size for entry in handin.entries)} bytes"
    return f"{size}, {handin.time.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if handin.time else size
