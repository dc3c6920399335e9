"""Marking one lab. Every method reads the disk, so a server calls it from a thread."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from jeton.course import Workspace
from jeton.db.marks import MarkChange, MarkLog, has_table
from jeton.db.requests import RegradeRequest, add_second_look, second_looks
from jeton.errors import UsageError
from jeton.grading.frozen.bundle import Bundle, open_bundle
from jeton.marking.answer import MarkedAnswer, answer_ids, read_answer, transaction
from jeton.marking.claims import open_claims
from jeton.marking.queues import Place, Queues, Tally, queue_names
from jeton.marking.rules import MarkRefused, Stale, read_text
from jeton.marking.saving import MarkWriter, decide, undo

Move = Literal["stay", "waiting", "forward", "back"]
_COMMENTS = """
SELECT json_extract(decision, '$.comment') FROM jeton_mark
WHERE lab = ? AND question = ? AND kind = 'mark' AND comment != '' ORDER BY id DESC LIMIT 500"""


@dataclass(frozen=True)
class MarkerSession:
    """One open page: who marks there, and which queue."""

    marker: str
    page: str
    queue: str


@dataclass(frozen=True)
class Form:
    """What a page sends for one answer, as it was typed."""

    answer: str
    seen: str
    items: Sequence[str] = ()
    points: str = ""
    extra: str = ""
    comment: str = ""
    accept: bool = True
    """Whether no mark at all means that the automatic score is right."""
    together: bool = False
    """Whether the identical answers that wait get the same."""


@dataclass(frozen=True)
class AnswerView:
    """An answer to show, with all that a marker should know of it."""

    answer: MarkedAnswer
    number: int
    """Its place in the queue, or 0 if it is no longer there."""
    twins: int
    held_by: str | None
    history: list[MarkChange]
    requests: list[RegradeRequest]
    comments: list[str]
    """Those given before on this question, the most used first."""


@dataclass(frozen=True)
class NextAnswer:
    """With no card, nothing in the queue is both waiting and free."""

    card: AnswerView | None
    progress: Tally
    colleagues: list[str]


@dataclass(frozen=True)
class Saved:
    batch: str | None
    """None if the gradebook held this very mark already."""
    answers: int
    answer: MarkedAnswer


class MarkingService:
    """Keep one for each lab: it remembers the order of the answers."""

    def __init__(self, workspace: Workspace, lab: str) -> None:
        self.workspace, self.lab = workspace, lab
        self._queues = Queues(workspace)
        self._opened: tuple[object, Bundle] | None = None

    @property
    def bundle(self) -> Bundle:
        """The present release, verified again only when it was replaced."""
        stamp = None
        with suppress(OSError):
            status = Bundle(self.workspace.bundle(self.lab)).manifest_file.stat()
            stamp = status.st_ino, status.st_mtime_ns
        if not (stamp and self._opened and self._opened[0] == stamp):
            self._opened = stamp, open_bundle(self.workspace, self.lab)
        return self._opened[1]

    def overview(self) -> dict[str, Tally]:
        manifest = self.bundle.manifest
        with transaction(self.workspace) as db:
            return {
                queue: self._queues.tally(db, manifest, queue) for queue in queue_names(manifest)
            }

    def turn(self, seat: MarkerSession, start: str = "", move: Move = "waiting") -> NextAnswer:
        """Go from the answer `start` to another, and claim it with those that are the same."""
        manifest = self.bundle.manifest
        if seat.queue not in queue_names(manifest):
            raise UsageError(f"`{self.lab}` has no written question `{seat.queue}`.")
        with transaction(self.workspace, write=True) as db:
            places = self._queues.places(db, manifest, seat.queue)
            with open_claims(self.workspace, seat.page) as claims:
                found = None
                for key in _candidates(places, start, move, claims.others):
                    with suppress(Stale):
                        found = read_answer(db, manifest, key)
                        break
                number = next((n for n, p in enumerate(places, 1) if found and p.id == key), 0)
                twins = _twins(places, key) if found else []
                claims.hold([key, *twins] if found else [], seat.marker)
            card = (
                None
                if found is None
                else AnswerView(
                    found,
                    number,
                    len(twins),
                    claims.others.get(key),
                    MarkLog(db).entries("grade_row = ?", key),
                    [look for look in second_looks(db, self.lab) if look.grade_row == key],
                    self._comments(db, found.question.name),
                )
            )
        done = Tally(sum(not place.waiting for place in places), len(places))
        colleagues = {claims.others[p.id] for p in places if p.id in claims.others}
        return NextAnswer(card, done, sorted(colleagues))

    def save(self, marker: str, form: Form) -> Saved:
        """Store the form, or raise `MarkRefused` and store nothing."""
        with transaction(self.workspace, write=True) as db:
            manifest = self.bundle.manifest  # A release reprices within a transaction too.
            answer = read_answer(db, manifest, form.answer)
            answer.require_seen(form.seen, mark=False, comment=False)
            decision = decide(
                answer, form.items, form.points, form.extra, form.comment, form.accept
            )
            asked = any(r.open and r.grade_row == form.answer for r in second_looks(db, self.lab))
            twins = self._unmarked_twins(db, answer) if form.together else []
            if decision == answer.present.decision and not (asked or twins):
                return Saved(None, 0, answer)  # Also a retry of a save whose reply was lost.
            answer.require_seen(form.seen)
            pen = MarkWriter(db, marker)
            pen.write(answer, decision, "Looked at again, as the student asked." * asked)
            for twin in twins:
                pen.write(twin, decision, "Marked together with an identical answer.")
            return Saved(pen.batch, 1 + len(twins), read_answer(db, manifest, form.answer))

    def undo(self, marker: str, batch: str) -> str:
        """Undo one save, and give the answer that it was made on."""
        with transaction(self.workspace, write=True) as db:
            return undo(db, self.bundle.manifest, batch, marker)

    def _unmarked_twins(self, db: sqlite3.Connection, answer: MarkedAnswer) -> list[MarkedAnswer]:
        """Not those to which someone has already given a comment or extra credit."""
        manifest = self.bundle.manifest
        if answer.question.kind != "written":
            return []
        places = self._queues.places(db, manifest, answer.question.name)
        twins = (read_answer(db, manifest, key) for key in _twins(places, answer.row.id))
        return [
            twin
            for twin in twins
            if twin.digest == answer.digest
            and not (twin.present.decision.comment or twin.row.extra or twin.row.manual is not None)
        ]

    def _comments(self, db: sqlite3.Connection, question: str) -> list[str]:
        rows = db.execute(_COMMENTS, (self.lab, question)) if has_table(db, "jeton_mark") else []
        return [text for text, _ in Counter(text for (text,) in rows if text).most_common(100)]


def _twins(places: Sequence[Place], key: str) -> list[str]:
    text = next((place.twins for place in places if place.id == key), None)
    return [p.id for p in places if p.waiting and p.twins == text and p.id != key]


def _candidates(places: list[Place], start: str, move: Move, taken: dict[str, str]) -> list[str]:
    here = next((n for n, place in enumerate(places) if place.id == start), -1)
    ahead = places[here + 1 :] + places[: here + 1]
    if move == "forward":
        return [place.id for place in ahead]
    if move == "back":
        return [place.id for place in reversed(ahead) if place.id != start] + [start]
    free = [place.id for place in ahead if place.waiting and place.id not in taken]
    return [start, *free] if move == "stay" else free


def ask_to_look_again(
    workspace: Workspace, lab: str, student: str, question: str, text: str
) -> None:
    """Put a student's question in the flagged queue, with their text. The grade stays as it is.

    For a group, `student` is the member under whose id the work was graded.
    """
    if not (text := read_text(text)):
        raise MarkRefused("Say what should be looked at again.")
    with transaction(workspace, write=True) as db:
        row = MarkLog(db).row(answer_ids(db, lab, student).get(question, ""))
        if row is None:
            raise MarkRefused(f"`{student}` has no graded question `{question[:80]}` in `{lab}`.")
        if not any(
            r.open and (r.grade_row, r.text) == (row.id, text) for r in second_looks(db, lab)
        ):
            add_second_look(db, row, text)
