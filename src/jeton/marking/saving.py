"""Saving a marker's input in the gradebook, and undoing a save."""

import sqlite3
from collections.abc import Iterable
from dataclasses import replace
from uuid import uuid4

from jeton.db.marks import EntryKind, MarkInput, MarkLog, SavedMark, joined
from jeton.grading.frozen.bundle import Manifest
from jeton.marking.answer import MarkedAnswer, read_answer
from jeton.marking.rules import (
    MarkRefused,
    Stale,
    mark_from,
    read_points,
    read_text,
    sentences,
)


def decide(
    answer: MarkedAnswer,
    items: Iterable[str],
    points: object,
    extra: object,
    comment: object,
    accept: bool = True,
) -> MarkInput:
    """Read a marking form. With no mark, a code question keeps its automatic score."""
    most, before = answer.question.points, answer.present.decision
    kept = before.extra and str(extra).strip() in (f"{before.extra:g}", str(before.extra))
    decision = MarkInput(
        items=tuple(sorted(set(items))),
        points=read_points(points, most),
        # An earlier Jeton had no limit on extra credit, and what it stored may stay.
        extra=before.extra if kept else read_points(extra, most, "extra credit") or None,
        comment=read_text(comment),
    )
    unmarked = decision.points is None and not decision.items
    waits = unmarked and (answer.row.auto is None or (before.pending and not accept))
    return decision.model_copy(update={"pending": waits})


class MarkWriter:
    """One save by one marker, in a transaction. All that it writes is undone together."""

    def __init__(self, connection: sqlite3.Connection, marker: str, kind: EntryKind = "mark"):
        self._log, self._marker, self._kind = MarkLog(connection), marker, kind
        self.batch = uuid4().hex

    def write(self, answer: MarkedAnswer, decision: MarkInput, why: str = "") -> None:
        """Save a mark on an answer. `why` goes in the student's history."""
        mark = mark_from(answer.question, decision, dict(answer.present.comments))
        self._add(answer, mark, why)

    def write_comment(self, answer: MarkedAnswer, comment_row: str, text: object) -> None:
        """Replace the text of one answer cell's comment, as formgrader does."""
        before = answer.present.decision
        comments = {**answer.present.comments, comment_row: read_text(text)}
        told = "\n".join(sentences(answer.question, before))
        if joined(comments).startswith(told):
            own = joined(comments).removeprefix(told).strip()
            decision = before.model_copy(update={"comment": own})
        else:  # The items' sentences were rewritten, so the mark is now a free one.
            free = {"items": (), "points": answer.row.manual, "comment": joined(comments)}
            decision = before.model_copy(update=free)
        self._add(answer, replace(answer.present, decision=decision, comments=comments), "")

    def _add(self, answer: MarkedAnswer, mark: SavedMark, why: str) -> None:
        self._log.add(
            *(answer.row, mark, answer.present.decision),
            marker=self._marker,
            kind=self._kind,
            batch=self.batch,
            answer=answer.digest,
            why=why,
        )


def undo(connection: sqlite3.Connection, manifest: Manifest, batch: str, marker: str) -> str:
    """Put back what one save replaced, and return its answer. Refuse if any has changed since."""
    entries = MarkLog(connection).entries("batch = ? AND lab = ?", batch, manifest.lab)
    if not entries or any(entry.kind not in ("mark", "formgrader") for entry in entries):
        raise MarkRefused("There is no such mark to undo.")
    writer = MarkWriter(connection, marker, "undo")
    writer.batch = batch
    for entry in entries:
        answer = read_answer(connection, manifest, entry.grade_row)
        if (answer.digest, answer.present.decision) != (entry.answer, entry.decision):
            raise Stale("That mark cannot be undone: the answer or its mark has changed since.")
        writer.write(answer, entry.previous, f"Undoes the mark of {entry.marker}.")
    return entries[0].grade_row
