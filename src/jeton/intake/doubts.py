"""Doubts on whether `submitted/` holds the work that counts, and how staff settle them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.course.staff import login
from jeton.course.times import TIMESTAMP_FILE, parse_timestamp, timestamp_text
from jeton.db.stored import Damaged, read_stored, set_aside
from jeton.errors import JetonError
from jeton.grades.deadlines import timestamp_fault
from jeton.intake.history import History, history_file, read_history


@dataclass(frozen=True)
class Doubt:
    key: str
    """Differs for each new occurrence, so that settling one does not settle the next."""
    text: str
    of_owner: bool = False
    """Whether the work may be someone else's, so that its page must be withheld."""


class Decision(BaseModel):
    key: str
    by: str
    at: AwareDatetime


class Decisions(BaseModel):
    version: Literal[1] = 1
    settled: list[Decision] = []


def open_doubts(workspace: Workspace, student: str, lab: str, graded: str) -> list[Doubt]:
    """Those that nobody has settled. `graded` is the digest of the last work graded, if any."""
    present = workspace.submitted(student, lab).is_dir()
    outcome = "let the work in `submitted/` stand" if present else "count the student absent"
    advice = f"`jeton collect {lab} --settle {student}` to {outcome}."
    try:
        history = read_history(workspace, student, lab)
    except Damaged as error:
        return [Doubt("", f"{error} Collect this student's latest work again, or run {advice}")]
    except JetonError as error:
        return [Doubt("", str(error))]
    doubts = list(_attempt_doubts(workspace, student, lab, history)) if present else []
    if history.refused:
        text = f"`jeton collect` refused work: {history.refused}. Collect a mended copy, or run"
        doubts.append(Doubt(history.refused, f"{text} {advice}"))
    if not present and (graded or history.standing):
        text = (
            f"The work that was {'graded' if graded else 'collected'} is no longer in "
            "`submitted/`. Put it back or collect it again, or run"
        )
        doubts.append(Doubt(f"gone {history.standing} {graded}", f"{text} {advice}"))
    with suppress(JetonError):  # If the decisions are lost, a person decides again.
        if doubts:
            decisions = read_stored(workspace, _file(workspace, student, lab), Decisions)
            doubts = [d for d in doubts if all(d.key != s.key for s in decisions.settled)]
    return doubts


def _attempt_doubts(
    workspace: Workspace, student: str, lab: str, history: History
) -> Iterator[Doubt]:
    """Yield the doubts on whose the work in `submitted/` is, and on when it was handed in."""
    cohort, folder = workspace.cohort, workspace.submitted(student, lab)
    settle = f"run `jeton collect {lab} --settle {student}`"
    attempt = history.standing_attempt
    stored = attempt.doubts if attempt else {}
    occurrence = attempt.files if attempt else ""
    if attempt and "name" in stored:
        text = (
            f"Only a name says that `{attempt.label}` is this student's work. If it is, {settle}. "
            f"Else collect again with `--sheet`, or with `--match '{attempt.key}=ID'`."
        )
        yield Doubt(f"name {occurrence}", text, of_owner=True)
    if "group" in stored:
        text = (
            f"This may be a group's work: {stored['group']}. Name a file of `groups` and collect "
            f"again, or {settle} to count it for this student alone."
        )
        yield Doubt(f"group {occurrence}", text)
    if lab not in cohort.deadlines:
        return
    stamp = timestamp_text(folder)
    if stamp is not None:
        cause = timestamp_fault(workspace, student, lab, stamp)
        if not cause and cohort.penalises(lab):
            time = parse_timestamp(stamp, cohort.zone)
            stamped = [a for a in history.attempts if time in a.times]
            cause = stamped[0].doubts.get("backdated", "") if stamped else ""
    elif history.marked_late and cohort.penalises(lab):
        cause = "Canvas marks the work late, but its zip gives no time"
    else:
        cause = stored.get("undated", "")
    if cause:
        text = (
            f"Lateness is unknown: {cause}. Write the time like `2027-02-15 09:30 +0100` in "
            f"`{workspace.shown(folder / TIMESTAMP_FILE)}`, or {settle} to leave it as it is."
        )
        yield Doubt(f"time {occurrence} {cause}", text)


def settle_doubts(
    workspace: Workspace, student: str, lab: str, graded: str, kind: str = ""
) -> None:
    """Record that `submitted/` is right as it stands. Hold the cohort's lock.

    With `kind`, settle only the doubts whose key starts so.
    """
    try:
        read_history(workspace, student, lab)
    except Damaged:
        set_aside(history_file(workspace, student, lab).parent)
    path = _file(workspace, student, lab)
    try:
        decisions = read_stored(workspace, path, Decisions)
    except Damaged:
        set_aside(path)
        decisions = Decisions()
    decisions.settled += [
        Decision(key=doubt.key, by=login(), at=datetime.now(UTC))
        for doubt in open_doubts(workspace, student, lab, graded)
        if doubt.key.startswith(kind)
    ]
    write_file(path, decisions.model_dump_json(indent=1))


def decisions_of(workspace: Workspace, student: str, lab: str) -> list[Decision]:
    return read_stored(workspace, _file(workspace, student, lab), Decisions).settled


def _file(workspace: Workspace, student: str, lab: str) -> Path:
    return history_file(workspace, student, lab).with_name("settled.json")
