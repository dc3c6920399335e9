"""What the marking pages ask for: the next answer to show, saving a mark, and undoing one.

Every method reads the disk, so a server calls it from a thread.
"""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from jeton.course import Workspace
from jeton.course.files import file_version
from jeton.db.connection import transaction
from jeton.db.gradebook import answer_ids
from jeton.db.marks import MarkChange, MarkLog
from jeton.db.requests import RegradeRequest, add_request, read_requests
from jeton.errors import UsageError
from jeton.grading.frozen.bundle import Bundle, open_bundle
from jeton.marking.answer import MarkedAnswer, read_answer
from jeton.marking.claims import open_claims
from jeton.marking.queues import Queue, Queues, Tally, queue_names
from jeton.marking.rules import MarkRefused, Stale, read_text
from jeton.marking.saving import MarkWriter, decide, undo

Move = Literal["stay", "waiting", "forward", "back"]
"""Which answer to show: this one, the next that waits and is free, the next, or the previous."""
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
    """Whether the identical answers that wait get the same mark."""


@dataclass(frozen=True)
class AnswerView:
    """An answer to show, with all that a marker should know of it."""

    answer: MarkedAnswer
    number: int
    """Its place in the queue, or 0 if it is no longer there."""
    duplicates: int
    held_by: str | None
    """Another marker who has it open."""
    history: list[MarkChange]
    requests: list[RegradeRequest]
    comments: list[str]
    """Those given before on this question, the most used first."""


@dataclass(frozen=True)
class NextAnswer:
    """What a marker's page shows next."""

    card: AnswerView | None
    """None if nothing in the queue is both waiting and free."""
    progress: Tally
    colleagues: list[str]


@dataclass(frozen=True)
class Saved:
    """What one save did."""

    batch: str | None
    """What `undo` takes. None if the gradebook held this very mark already."""
    answers: int
    answer: MarkedAnswer


class MarkingService:
    """Keep one for each lab: it remembers the order of the answers."""

    def __init__(self, workspace: Workspace, lab: str) -> None:
        self.workspace = workspace
        self.lab = lab
        self._queues = Queues(workspace)

    @property
    def bundle(self) -> Bundle:
        """Return the present release, which is verified again only when it was replaced."""
        workspace, lab = self.workspace, self.lab
        version = file_version(Bundle(workspace.bundle(lab)).manifest_file)
        return workspace.cached(f"release of {lab}", version, lambda: open_bundle(workspace, lab))

    def overview(self) -> dict[str, Tally]:
        """Return the progress of each queue."""
        manifest = self.bundle.manifest
        with transaction(self.workspace) as db:
            return {name: self._queues.tally(db, manifest, name) for name in queue_names(manifest)}

    def turn(self, session: MarkerSession, start: str = "", move: Move = "waiting") -> NextAnswer:
        """Go from the answer `start` to another, and claim it with those that are the same."""
        manifest = self.bundle.manifest
        if session.queue not in queue_names(manifest):
            raise UsageError(f"`{self.lab}` has no written question `{session.queue}`.")
        with transaction(self.workspace) as db:  # A first reading is slow: let no writer wait.
            self._queues.tally(db, manifest, session.queue)
        with (
            transaction(self.workspace, write=True) as db,
            open_claims(self.workspace, session.page) as claims,
        ):
            queue = self._queues.read(db, manifest, session.queue)
            card, claimed = None, []
            for key in _candidates(queue, start, move, claims.others):
                with suppress(Stale):
                    answer = read_answer(db, manifest, key)
                    claimed = [key, *queue.duplicates(key)]
                    card = AnswerView(
                        answer,
                        queue.order.index(key) + 1 if key in queue.order else 0,
                        len(claimed) - 1,
                        claims.others.get(key),
                        MarkLog(db).entries("grade_row = ?", key),
                        _requests(db, answer),
                        _earlier_comments(db, self.lab, answer.question.name),
                    )
                    break
            claims.hold(claimed, session.marker)
        colleagues = {claims.others[key] for key in claims.others.keys() & queue.order}
        return NextAnswer(card, queue.tally, sorted(colleagues))

    def save(self, marker: str, form: Form) -> Saved:
        """Store the form, or raise `MarkRefused` and store nothing."""
        with transaction(self.workspace, write=True) as db:
            manifest = self.bundle.manifest  # A release is installed within a transaction too.
            answer = read_answer(db, manifest, form.answer)
            answer.require_seen(form.seen, mark=False, comment=False)
            decision = decide(
                answer, form.items, form.points, form.extra, form.comment, form.accept
            )
            asked = any(request.open for request in _requests(db, answer))
            duplicates = self._unmarked_duplicates(db, answer) if form.together else []
            if decision == answer.present.decision and not (asked or duplicates):
                return Saved(None, 0, answer)  # Also a retry of a save whose reply was lost.
            answer.require_seen(form.seen)
            writer = MarkWriter(db, marker)
            writer.write(
                answer, decision, "Looked at again, as the student asked." if asked else ""
            )
            for duplicate in duplicates:
                writer.write(duplicate, decision, "Marked together with an identical answer.")
            return Saved(writer.batch, 1 + len(duplicates), read_answer(db, manifest, form.answer))

    def undo(self, marker: str, batch: str) -> str:
        """Undo one save, and return the answer that it was made on."""
        with transaction(self.workspace, write=True) as db:
            return undo(db, self.bundle.manifest, batch, marker)

    def _unmarked_duplicates(
        self, db: sqlite3.Connection, answer: MarkedAnswer
    ) -> list[MarkedAnswer]:
        """Return the identical written answers that have no mark, comment or extra credit yet."""
        manifest = self.bundle.manifest
        if answer.question.kind != "written":
            return []
        keys = self._queues.read(db, manifest, answer.question.name).duplicates(answer.row.id)
        others = (read_answer(db, manifest, key) for key in keys)
        return [
            other
            for other in others
            if other.digest == answer.digest and other.row.manual is None
            if not (other.present.decision.comment or other.row.extra)
        ]


def request_regrade(workspace: Workspace, lab: str, student: str, question: str, text: str) -> None:
    """Put a student's question in the flagged queue, with their text. The grade stays as it is.

    For a group, `student` is the member under whose id the work was graded.
    """
    if not (text := read_text(text)):
        raise MarkRefused("Say what should be looked at again.")
    with transaction(workspace, write=True) as db:
        row = MarkLog(db).row(answer_ids(db, lab, student).get(question, ""))
        if row is None:
            raise MarkRefused(f"`{student}` has no graded question `{question[:80]}` in `{lab}`.")
        waiting = [(r.grade_row, r.text) for r in read_requests(db, lab, student) if r.open]
        if (row.id, text) not in waiting:
            add_request(db, row, text)


def _requests(db: sqlite3.Connection, answer: MarkedAnswer) -> list[RegradeRequest]:
    row = answer.row
    return [r for r in read_requests(db, row.lab, row.student) if r.grade_row == row.id]


def _earlier_comments(db: sqlite3.Connection, lab: str, question: str) -> list[str]:
    texts = Counter(text for (text,) in db.execute(_COMMENTS, (lab, question)) if text)
    return [text for text, _ in texts.most_common(100)]


def _candidates(queue: Queue, start: str, move: Move, taken: Collection[str]) -> Iterator[str]:
    """Yield the answers that a move from `start` may lead to, the best first."""
    here = queue.order.index(start) if start in queue.order else -1
    ahead = queue.order[here + 1 :] + queue.order[: here + 1]
    if move == "forward":
        yield from ahead
    elif move == "back":
        yield from (key for key in reversed(ahead) if key != start)
        yield start
    else:
        if move == "stay":
            yield start
        yield from (key for key in ahead if key in queue.waiting and key not in taken)
