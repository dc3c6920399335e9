"""Saving marks that come through the API of formgrader, nbgrader's marking tool.

That API saves a mark and its comment in two requests. Each sends back `seen`, which tells what the
marker's page showed, and is refused if that has changed. `seen` has a part for the mark and a part
for the comment, joined by a dot.
"""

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


def seen_of(marking: MarkingService, key: str) -> str:
    """Return `seen` for the id of a grade or a comment, or nothing if it is not graded yet."""
    with transaction(marking.workspace) as db:
        try:
            return _answer(db, marking, key).seen
        except Stale:
            return ""


def save_grade(
    marking: MarkingService, marker: str, key: str, seen: str, body: Mapping[str, object]
) -> str:
    """Save a mark and its extra credit, and return `seen` for the next save."""
    with transaction(marking.workspace, write=True) as db:
        answer = _answer(db, marking, key)
        answer.require_seen(seen, comment=False)
        before, points = answer.present.decision, body.get("manual_score")
        same = read_points(points, answer.question.points) == answer.row.manual
        items, points = (before.items, before.points) if same else ((), points)
        decision = decide(answer, items, points, body.get("extra_credit"), "")
        decision = decision.model_copy(update={"comment": before.comment})
        MarkWriter(db, marker, "formgrader").write(answer, decision)
        # If the page showed an outdated comment, its next save of the comment must be refused.
        after = _answer(db, marking, key).seen
        stale_comment = seen.rpartition(".")[2] != answer.seen.rpartition(".")[2]
        return f"{after.rpartition('.')[0]}." if stale_comment else after


def save_comment(
    marking: MarkingService, marker: str, key: str, seen: str, body: Mapping[str, object]
) -> str:
    """Save a comment, and return `seen` for the next save.

    A program may send no `seen`. It is then refused only if it would replace a colleague's comment.
    """
    with transaction(marking.workspace, write=True) as db:
        answer, text = _answer(db, marking, key), read_text(body.get("manual_comment"))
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
        after = _answer(db, marking, key).seen
        return f"{seen.rpartition('.')[0]}.{after.rpartition('.')[2]}" if seen else after


def _answer(db: sqlite3.Connection, marking: MarkingService, key: str) -> MarkedAnswer:
    """Return the answer that the id of a grade row or of a comment row belongs to."""
    manifest = marking.bundle.manifest
    for student, cell in db.execute(_COMMENT, (key,)).fetchall():
        name = next((q.name for q in manifest.questions if cell in q.cells), "")
        key = answer_ids(db, marking.lab, student).get(name, "")
    return read_answer(db, manifest, key)
