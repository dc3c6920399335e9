"""One student's answer to one question, with its present mark, read in one transaction."""

import hashlib
import json
import sqlite3
from dataclasses import dataclass

from jeton.course.report import QuestionResult
from jeton.db.connection import transaction as transaction
from jeton.db.marks import GradeRow, MarkLog, SavedMark, joined
from jeton.db.records import Record, Records
from jeton.grading.frozen.bundle import Manifest, Question
from jeton.marking.rules import Stale

_GRADES = """
FROM assignment a
CROSS JOIN notebook n ON n.assignment_id = a.id
CROSS JOIN base_cell cell ON cell.notebook_id = n.id
CROSS JOIN submitted_assignment sa ON sa.assignment_id = a.id AND sa.student_id = ?
CROSS JOIN submitted_notebook sn ON sn.notebook_id = n.id AND sn.assignment_id = sa.id
CROSS JOIN grade g ON g.cell_id = cell.id AND g.notebook_id = sn.id
WHERE a.name = ?"""


def answer_ids(connection: sqlite3.Connection, lab: str, student: str) -> dict[str, str]:
    """By question. Empty for a student who was never graded."""
    return dict(connection.execute(f"SELECT cell.name, g.id {_GRADES}", (student, lab)))


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class MarkedAnswer:
    row: GradeRow
    question: Question
    record: Record
    result: QuestionResult
    present: SavedMark

    @property
    def digest(self) -> str:
        """Of what there is to judge."""
        return _digest(self.result.answer.split(), self.result.points, self.result.max_points)

    @property
    def seen(self) -> str:
        """What a page sends back with a save: digests of the answer, the mark and the comment."""
        mark = _digest(self.row.manual, self.row.extra or None, self.row.pending)
        return f"{self.digest}.{mark}.{_digest(joined(self.present.comments))}"

    def require_seen(self, seen: str, mark: bool = True, comment: bool = True) -> None:
        """Refuse a page that does not show this answer, and the parts that it would replace."""
        theirs, ours = [*seen.split("."), "", ""], self.seen.split(".")
        name = f"`{self.question.name}` changed while this page was open"
        if theirs[0] != ours[0]:
            raise Stale(f"{name}: the answer was replaced or regraded.")
        if (mark and theirs[1] != ours[1]) or (comment and theirs[2] != ours[2]):
            raise Stale(f"{name}: someone else marked it.")


def read_answer(connection: sqlite3.Connection, manifest: Manifest, key: str) -> MarkedAnswer:
    log = MarkLog(connection)
    row = log.row(key)
    questions = {q.name: q for q in manifest.questions}
    if row is None or row.lab != manifest.lab or row.question not in questions:
        raise Stale("This answer is no longer in the lab. Reload the page.")
    record = Records(connection).record(row.lab, row.student)
    results = {q.name: q for q in record.report.questions} if record.report else {}
    if row.question not in results:
        raise Stale(f"This answer is not graded yet. Run `jeton grade {row.lab}`.")
    question = questions[row.question]
    present = log.present(row, question.cells)
    return MarkedAnswer(row, question, record, results[row.question], present)
