"""What there is to mark in one lab: a queue for each written question, and one of flagged ones."""

import hashlib
import sqlite3
import threading
from dataclasses import dataclass
from typing import NamedTuple

from jeton.course import Workspace
from jeton.course.settings import QuestionRule
from jeton.db.records import Records
from jeton.db.requests import second_looks
from jeton.grades.deadlines import Calendar
from jeton.grading.frozen.bundle import Manifest
from jeton.marking.answer import answer_ids
from jeton.marking.order import similar_first
from jeton.roster.groups import has_groups

FLAGGED = "+flagged"
"""No cell's id can be this."""

_CELLS = """
SELECT cell.name, cell.id FROM notebook n JOIN base_cell cell ON cell.notebook_id = n.id
JOIN grade_cells g ON g.id = cell.id WHERE n.name = ?"""
# A blank answer has its 0 and waits for nobody.
_MARKABLE = """
SELECT id, needs_manual_grade FROM grade
WHERE cell_id = ? AND (needs_manual_grade OR manual_score IS NOT NULL OR extra_credit)"""


class Place(NamedTuple):
    """An answer in a queue. Those with one `twins` have the same text."""

    id: str
    waiting: bool
    twins: str


@dataclass(frozen=True)
class Tally:
    done: int
    total: int


class Queues:
    """It remembers the answers' texts and their order, and reads the marks afresh each time."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._superseded: tuple[object, set[str]] = None, set()
        self._lock = threading.Lock()
        self._stamps: dict[str, int] = {}
        self._texts: dict[str, str] = {}
        """By the id of a written answer, with its white space made plain."""
        self._ranks: dict[str, dict[str, int]] = {}

    def places(self, connection: sqlite3.Connection, manifest: Manifest, queue: str) -> list[Place]:
        """The queue in its order, with what is already marked."""
        rows = self._counted(connection, manifest, queue)
        if queue == FLAGGED:
            return [Place(key, waiting, key) for key, waiting in rows.items()]
        with self._lock:
            self._catch_up(connection, manifest.lab)
            texts = {key: self._texts[key] for key in rows if key in self._texts}
            ranks = self._ranks.setdefault(queue, {})
            if new := set(texts.values()) - ranks.keys():
                if 10 * len(new) > len(ranks):  # A few latecomers only go to the end.
                    new = set(texts.values())
                    ranks.clear()
                shuffled = sorted(new, key=lambda text: hashlib.sha256(text.encode()).digest())
                ranks |= {text: n for n, text in enumerate(similar_first(shuffled), len(ranks))}
            ordered = sorted((ranks[text], key) for key, text in texts.items())
        return [Place(key, rows[key], texts[key] or key) for _, key in ordered]

    def tally(self, connection: sqlite3.Connection, manifest: Manifest, queue: str) -> Tally:
        rows = self._counted(connection, manifest, queue)
        return Tally(len(rows) - sum(rows.values()), len(rows))

    def _counted(self, db: sqlite3.Connection, manifest: Manifest, queue: str) -> dict[str, bool]:
        """Without a member's own earlier notebook, once a partner's counts for the group."""
        lab = manifest.lab
        stamp = db.execute("SELECT max(rowid) FROM jeton_result").fetchone()
        if stamp != self._superseded[0] and has_groups(self._workspace, lab):
            calendar = Calendar(self._workspace)
            members = calendar.groups(lab).by_student
            others = [who for who in members if calendar.work(who, lab).owner != who]
            keys = {key for who in others for key in answer_ids(db, lab, who).values()}
            self._superseded = stamp, keys
        rows = _rows(db, manifest, queue, self._workspace.cohort.questions.get(lab, {}))
        return {key: waits for key, waits in rows.items() if key not in self._superseded[1]}

    def _catch_up(self, connection: sqlite3.Connection, lab: str) -> None:
        """Read the reports that were stored since the last time: each has a new rowid."""
        query = "SELECT student, rowid FROM jeton_result WHERE lab = ?"
        stamps, records = dict(connection.execute(query, (lab,))), Records(connection)
        for student, _ in stamps.items() - self._stamps.items():
            report, ids = records.record(lab, student).report, answer_ids(connection, lab, student)
            for key in ids.values():
                self._texts.pop(key, None)
            for question in report.questions if report else []:
                if question.kind == "written" and question.name in ids:
                    self._texts[ids[question.name]] = " ".join(question.answer.split())
        self._stamps = stamps


def queue_names(manifest: Manifest) -> list[str]:
    return [*(q.name for q in manifest.questions if q.kind == "written"), FLAGGED]


def _rows(
    connection: sqlite3.Connection, manifest: Manifest, queue: str, rules: dict[str, QuestionRule]
) -> dict[str, bool]:
    """By answer, whether it waits. None waits for a mark that the cohort's rules set aside."""
    cells = dict(connection.execute(_CELLS, (manifest.lab,)))
    code = [question.name for question in manifest.questions if question.kind == "code"]
    rows = {
        key: bool(waiting) and rules.get(name) not in ("drop", "full")
        for name in (code if queue == FLAGGED else [queue])
        for key, waiting in sorted(connection.execute(_MARKABLE, (cells.get(name),)))
    }
    if queue == FLAGGED:
        for look in second_looks(connection, manifest.lab):
            if look.question in cells:
                rows[look.grade_row] = rows.get(look.grade_row, False) or look.open
    return rows
