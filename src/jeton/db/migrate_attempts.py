"""Migration to format 4: the tables of attempts, results and marks.

Earlier formats kept attempts in an `attempts.json` for each student, and the server's hand-ins in
a queue. They graded whatever was in `submitted/`, so that work must be the one that counts here.
"""

import hashlib
import io
import json
import os
import re
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from jeton.course.entries import Entry
from jeton.course.settings import Limits
from jeton.course.times import format_timestamp, parse_timestamp, timestamp_text
from jeton.course.workspace import Workspace
from jeton.db.attempt_files import attempts_folder, copy_files, digests_of, draft_folder, unpack
from jeton.db.attempts import (
    Attempt,
    add_attempt,
    add_choice,
    insert_attempt,
    read_attempts,
    set_refusal,
)

OLD_FILES = ("attempts/*/*/attempts.json", "attempts/*/*/settled.json")
"""Patterns, under `state/<cohort>/`, of the files that this step makes needless."""

_TABLES = """
ALTER TABLE jeton_result RENAME TO old_result;
CREATE TABLE IF NOT EXISTS receipt (id, lab, student, time, late, digest_id, stage);
CREATE TABLE IF NOT EXISTS upload (receipt_id, lab, student, name, content);
CREATE TABLE jeton_attempt (
    id INTEGER PRIMARY KEY AUTOINCREMENT, lab TEXT NOT NULL, student TEXT NOT NULL,
    number INTEGER NOT NULL, files TEXT NOT NULL, work TEXT NOT NULL, source TEXT NOT NULL,
    key TEXT, label TEXT, time TEXT, collected_at TEXT NOT NULL, sequence INTEGER,
    marked_late INTEGER, doubts TEXT, stamp TEXT, corrects TEXT, receipt TEXT);
CREATE INDEX jeton_attempt_of ON jeton_attempt (lab, student);
CREATE TABLE jeton_choice (
    lab TEXT, student TEXT, attempt INTEGER, last_attempt INTEGER, author TEXT, time TEXT);
CREATE INDEX jeton_choice_of ON jeton_choice (lab, student);
CREATE TABLE jeton_settled (lab TEXT, student TEXT, doubt TEXT, author TEXT, time TEXT);
CREATE INDEX jeton_settled_of ON jeton_settled (lab, student);
CREATE TABLE jeton_refusal (lab TEXT, student TEXT, cause TEXT, PRIMARY KEY (lab, student));
CREATE TABLE jeton_unmatched (
    lab TEXT, key TEXT, work TEXT, dismissed INTEGER, PRIMARY KEY (lab, key, work));
CREATE TABLE jeton_solution_download (
    lab TEXT, student TEXT, time TEXT, PRIMARY KEY (lab, student));
CREATE INDEX jeton_member_work ON jeton_member (lab, work, time);
CREATE TABLE jeton_result (
    id INTEGER PRIMARY KEY AUTOINCREMENT, lab TEXT NOT NULL, student TEXT NOT NULL, work TEXT,
    files TEXT, rules TEXT, engine INTEGER, report TEXT, time TEXT, author TEXT, why TEXT);
CREATE INDEX jeton_result_of ON jeton_result (lab, student);
CREATE TABLE IF NOT EXISTS jeton_mark (
    id INTEGER PRIMARY KEY AUTOINCREMENT, version INTEGER NOT NULL,
    lab TEXT, student TEXT, question TEXT, time TEXT, marker TEXT, points REAL, comment TEXT,
    why TEXT, kind TEXT, batch TEXT, answer TEXT, decision TEXT, previous TEXT,
    grade_row TEXT, comment_row TEXT);
CREATE INDEX IF NOT EXISTS jeton_mark_row ON jeton_mark (grade_row);
CREATE INDEX IF NOT EXISTS jeton_mark_batch ON jeton_mark (batch);
CREATE INDEX IF NOT EXISTS jeton_mark_student ON jeton_mark (lab, student);
CREATE INDEX jeton_mark_question ON jeton_mark (lab, question);
DROP TRIGGER IF EXISTS jeton_mark_set_aside;
CREATE TABLE IF NOT EXISTS jeton_request (
    id INTEGER PRIMARY KEY, version INTEGER NOT NULL, lab TEXT, student TEXT, question TEXT,
    time TEXT, text TEXT, grade_row TEXT, after_mark INTEGER);
CREATE INDEX jeton_request_of ON jeton_request (lab, student);
CREATE INDEX jeton_grade_state ON grade (
    cell_id, needs_manual_grade, manual_score, extra_credit, id)
"""
_SET_ASIDE = """
INSERT INTO jeton_mark (version, lab, student, question, time, marker, points, comment, why, kind,
    batch, answer, decision, previous, grade_row)
SELECT 1, a.name, sa.student_id, cell.name, :time, '', :points, '', '', 'aside', '', '', '{}', '{}',
    g.id
FROM assignment a
JOIN submitted_assignment sa ON sa.assignment_id = a.id
JOIN submitted_notebook sn ON sn.assignment_id = sa.id
JOIN base_cell cell ON cell.notebook_id = sn.notebook_id
JOIN grade g ON g.notebook_id = sn.id AND g.cell_id = cell.id
WHERE a.name = :lab AND sa.student_id = :student AND cell.name = :question"""
_OLD_CLUTTER = re.compile(
    r"__MACOSX|\.ipynb_checkpoints|\.virtual_documents|\._.*|\.?venv|site-packages|\.git"
    r"|timestamp\.txt"
)
_OLD_HASHED = re.compile(
    r"(?i:\.ipynb(\.txt|\.json)?$|\.zip$)|(?:^|/)(?!labkit\.)([^\W\d]\w*)\.py$"
)


def migrate(db: sqlite3.Connection, workspace: Workspace) -> None:
    """Create the tables, and fill them from what an earlier Jeton stored."""
    for statement in _TABLES.split(";"):
        db.execute(statement)
    state = workspace.folder("state")
    known = {(path.parent.name, path.name) for path in state.glob("attempts/*/*") if path.is_dir()}
    known |= set(db.execute("SELECT lab, student FROM old_result"))
    known |= set(db.execute("SELECT lab, student FROM receipt"))
    for lab, student in sorted(known):
        if ".damaged-" not in student:
            _migrate_student(db, workspace, lab, student)
    for table in ("old_result", "jeton_grading", "receipt", "upload"):
        db.execute(f"DROP TABLE {table}")


def _migrate_student(db: sqlite3.Connection, workspace: Workspace, lab: str, student: str) -> None:
    folder, view = attempts_folder(workspace, lab, student), workspace.submitted(student, lab)
    query = "SELECT id, time, digest_id, stage FROM receipt WHERE lab = ? AND student = ?"
    receipts = db.execute(f"{query} ORDER BY time", (lab, student)).fetchall()
    history = _read_json(folder / "attempts.json")
    for attempt in _old_attempts(folder, history, receipts):
        insert_attempt(db, attempt)
    set_refusal(db, lab, student, history.get("refused", ""))
    settled = _read_json(folder / "settled.json").get("settled", [])
    db.executemany(
        "INSERT INTO jeton_settled VALUES (?, ?, ?, ?, ?)",
        [(lab, student, entry["key"], entry["by"], entry["at"]) for entry in settled],
    )
    if view.is_dir():
        _let_view_count(db, workspace, lab, student)
    elif any(entry["key"].startswith("gone") for entry in settled):
        add_choice(db, lab, student, None, by_staff=False)
    _migrate_queue(db, workspace, lab, student, receipts)
    folders = [path for path in (*_numbered(folder), view) if path.is_dir()]
    digests = {_old_digest(path, workspace.course.limits): digests_of(path) for path in folders}
    _migrate_results(db, lab, student, digests)
    for old, new in digests.items():
        query = "UPDATE OR IGNORE jeton_member SET work = ? WHERE lab = ? AND work = ?"
        db.execute(query, (new["work"], lab, old))


def _read_json(path: Path) -> dict[str, Any]:
    """Return a file's content, or nothing if it is missing or damaged."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    return {}


def _numbered(folder: Path) -> list[Path]:
    paths = [path for path in folder.glob("*") if path.name.isdecimal() and path.is_dir()]
    return sorted(paths, key=lambda path: int(path.name))


def _old_attempts(folder: Path, history: dict[str, Any], receipts: list[Any]) -> Iterator[Attempt]:
    """Yield an attempt for each time of each folder. If the record is lost, receipts give times."""
    recorded = {old["number"]: old for old in history.get("attempts", [])}
    receipt_at = {datetime.fromisoformat(time): name for name, time, _, _ in receipts}
    for path in _numbered(folder):
        old = recorded.get(int(path.name))
        if old is None and recorded:  # A killed command left it.
            continue
        if old is None:
            notebook = path / f"{folder.parent.name}.ipynb"
            own = [time for _, time, digest, _ in receipts if digest == _hash_of(notebook)]
            old = {"channel": "server" if own else "folder", "times": own}
        times: list[datetime | None] = [datetime.fromisoformat(text) for text in old["times"]]
        if old.get("first_undated") or not times:
            times.insert(0, None)
        fields = old | digests_of(path)
        fields |= {"lab": folder.parent.name, "student": folder.name, "number": int(path.name)}
        for time in times:
            receipt = receipt_at.get(time) if time else None
            more = {"source": old["channel"], "time": time, "receipt": receipt}
            if old["channel"] == "hand" and time:
                more["stamp"] = format_timestamp(time)
            yield Attempt.model_validate(fields | more)


def _hash_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""


def _let_view_count(db: sqlite3.Connection, workspace: Workspace, lab: str, student: str) -> None:
    """Make the files and the time in `submitted/` those of the attempt that counts."""
    view, attempts = workspace.submitted(student, lab), read_attempts(db, lab, student)
    digests, stamp = digests_of(view), timestamp_text(view)
    time = parse_timestamp(stamp or "", workspace.cohort.zone)
    same = [
        attempt
        for attempt in attempts.rows
        if attempt.files == digests["files"]
        and attempts.handed_in(attempt) == time
        and (stamp is None or (time and stamp == format_timestamp(time)))
    ]
    if not same:
        with draft_folder(workspace, lab, student) as draft:
            copy_files(view, draft)
            fields = {
                "lab": lab,
                "student": student,
                "source": "hand",
                "stamp": stamp,
                "time": time,
            }
            add_attempt(db, workspace, Attempt.model_validate(fields | digests), draft)
    elif attempts.rivals or not attempts.counted or attempts.counted.files != digests["files"]:
        add_choice(db, lab, student, same[-1], by_staff=False)


def _migrate_queue(
    db: sqlite3.Connection, workspace: Workspace, lab: str, student: str, receipts: list[Any]
) -> None:
    """Make an attempt of each hand-in that was still waiting in the server's queue."""
    recorded = {attempt.receipt for attempt in read_attempts(db, lab, student).rows}
    for receipt, time, _, _ in receipts:
        query = "SELECT name, content FROM upload WHERE receipt_id = ?"
        entries = [
            Entry(tuple(name.split("/")), len(content), partial(io.BytesIO, content))
            for name, content in db.execute(query, (receipt,))
        ]
        if entries and receipt not in recorded:
            with draft_folder(workspace, lab, student) as draft:
                unpack(entries, draft)
                fields = {"lab": lab, "student": student, "source": "server", "key": student}
                fields |= {"time": time, "receipt": receipt, **digests_of(draft)}
                add_attempt(db, workspace, Attempt.model_validate(fields), draft)


def _migrate_results(
    db: sqlite3.Connection, lab: str, student: str, digests: dict[str, dict[str, str]]
) -> None:
    """Join the old log of gradings and the old last result into one list."""
    key = (lab, student)
    last = db.execute(
        "SELECT work, rules, engine, CAST(report AS BLOB), CAST(problem AS BLOB), "
        "CAST(set_aside AS BLOB) FROM old_result WHERE lab = ? AND student = ?",
        key,
    ).fetchone()
    if last is None:
        return
    work, rules, engine, report, problem, set_aside = last
    log = db.execute(
        "SELECT work, CAST(report AS BLOB), time, author, why, points FROM jeton_grading "
        "WHERE lab = ? AND student = ? ORDER BY rowid",
        key,
    ).fetchall()
    rows: list[tuple[Any, ...]] = [(row[0], "", *row[1:5]) for row in log]
    if report and problem and all(row[5] == "null" for row in log):
        rows.insert(0, ("", "", report, None, "", ""))
    logged = rows.pop()[3:] if log and log[-1][0] == work else (None, "", "")
    rows.append((work, rules, problem or report, *logged))
    for old_work, its_rules, content, time, author, why in rows:
        new = digests.get(old_work, {"work": old_work, "files": old_work})
        text = (content or b"").decode(errors="replace")
        db.execute(
            "INSERT INTO jeton_result VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (lab, student, new["work"], new["files"], its_rules, engine, text, time, author, why),
        )
    with suppress(ValueError, TypeError, AttributeError):
        for question, points in json.loads(set_aside).items():
            values = {"lab": lab, "student": student, "question": question, "points": points}
            db.execute(_SET_ASIDE, values | {"time": datetime.now(UTC).isoformat()})


def _old_digest(folder: Path, limits: Limits) -> str:
    """Return the digest by which earlier formats tied a result to a folder."""
    digest = hashlib.sha256()
    for name, path in islice(_old_walk(folder, ""), limits.archive_files + 1):
        status = path.lstat()
        digest.update(os.fsencode(f"{name}/{stat.S_IFMT(status.st_mode)}/{status.st_size}/"))
        small = stat.S_ISREG(status.st_mode) and status.st_size <= limits.archive_mb * 1e6
        if small and _OLD_HASHED.search(name):
            readable = os.access(path, os.R_OK)
            digest.update(hashlib.sha256(path.read_bytes()).digest() if readable else b"forbidden")
    return digest.hexdigest()


def _old_walk(path: Path, name: str) -> Iterator[tuple[str, Path]]:
    if path.is_symlink() or not path.is_dir() or not os.access(path, os.R_OK):
        yield name or path.name, path
        return
    for inner in sorted(path.iterdir()):
        if not _OLD_CLUTTER.fullmatch(inner.name):
            yield from _old_walk(inner, f"{name}/{inner.name}".lstrip("/"))
