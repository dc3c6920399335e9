"""Doubts on whether `submitted/` holds the work that counts, and how staff settle them."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from jeton.course import Workspace
from jeton.course.files import write_file
from jeton.course.staff import login
from jeton.course.store.stored import Damaged, read_stored, set_aside
from jeton.errors import JetonError
from jeton.lms.intake.history import history_file, read_history


@dataclass(frozen=True)
class Doubt:
    key: str
    """Differs for each new occurrence, so that settling one does not settle the next."""
    text: str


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
    doubts = []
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


def settle_doubts(workspace: Workspace, student: str, lab: str, graded: str) -> None:
    """Record that `submitted/` is right as it stands. Hold the cohort's lock."""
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
    ]
    write_file(path, decisions.model_dump_json(indent=1))


def decisions_of(workspace: Workspace, student: str, lab: str) -> list[Decision]:
    return read_stored(workspace, _file(workspace, student, lab), Decisions).settled


def _file(workspace: Workspace, student: str, lab: str) -> Path:
    return history_file(workspace, student, lab).with_name("settled.json")
