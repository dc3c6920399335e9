"""Saves through formgrader's API, which writes a mark and a comment apart. The rules are ours."""

import sqlite3
from collections.abc import Mapping

from jeton.db.connection import transaction
from jeton.db.gradebook import answer_ids
from jeton.db.marks import MarkLog, joined
from jeton.marking.answer import MarkedAnswer, read_answer
from jeton.marking.rules import Stale, read_points, read_text
from jeton.marking.saving import MarkWriter, decide
from jeton.marking.service import MarkingService

_COMMENT = """
SELECT sa.student_id, cell.name FROM comment c
JOIN base_cell cell ON cell.id = c.cell_id
JOIN submitted_notebook sn ON sn.id = c.notebook_id
JOIN submitted_assignment sa ON sa.id = sn.assignment_id WHERE c.id = ?"""


def seen_of(desk: MarkingService, key: str) -> str:
    """For the id of a grade or of a comment. Empty if the question waits for `jeton grade`."""
    with transaction(desk.workspace) as db:
        try:
            return _answer(db, desk, key).seen
        except Stale:
            return ""


def save_grade(
    desk: MarkingService, marker: str, key: str, seen: str, body: Mapping[str, object]
) -> str:
    """Gives what the next save must have seen."""
    with transaction(desk.workspace, write=True) as db:
        answer = _answer(db, desk, key)
        answer.require_seen(seen, comment=False)
        before, points = answer.present.decision, body.get("manual_score")
        same = read_points(points, answer.question.points) == answer.row.manual
        items, points = (before.items, before.points) if same else ((), points)
        decision = decide(answer, items, points, body.get("extra_credit"), "")
        decision = decision.model_copy(update={"comment": before.comment})
        MarkWriter(db, marker, "formgrader").write(answer, decision)
        # The comment stays as the caller saw it, unless this very save changed it.
        after = _answer(db, desk, key).seen
        stale_comment = seen.rpartition(".")[2] != answer.seen.rpartition(".")[2]
        return f"{after.rpartition('.')[0]}." if stale_comment else after


def save_comment(
    desk: MarkingService, marker: str, key: str, seen: str, body: Mapping[str, object]
) -> str:
    """With nothing `seen`, as older programs send it, only a colleague's newer words refuse it."""
    with transaction(desk.workspace, write=True) as db:
        answer, text = _answer(db, desk, key), read_text(body.get("manual_comment"))
        if seen:
            answer.require_seen(seen, mark=False)
        elif joined(answer.present.comments) and text != answer.present.comments[key]:
            for last in MarkLog(db).entries("grade_row = ?", answer.row.id)[-1:]:
                if (last.marker, last.kind) != (marker, "formgrader"):
                    raise Stale(
                        f"`{answer.question.name}` has a comment from {last.marker}. Read it, and "
                        "send the `X-Jeton-Seen` of that reply."
                    )
        MarkWriter(db, marker, "formgrader").write_comment(answer, key, text)
        after = _answer(db, desk, key).seen
        return f"{seen.rpartition('.')[0]}.{after.rpartition('.')[2]}" if seen else after


def _answer(db: sqlite3.Connection, desk: MarkingService, key: str) -> MarkedAnswer:
    manifest = desk.bundle.manifest
    for student, cell in db.execute(_COMMENT, (key,)).fetchall():
        name = next((q.name for q in manifest.questions if cell in q.cells), "")
        key = answer_ids(db, desk.lab, student).get(name, "")
    return read_answer(db, manifest, key)
