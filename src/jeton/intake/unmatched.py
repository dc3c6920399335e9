"""Work that `jeton collect` found but could give to no student.

While a lab has any, a student with nothing handed in may be its author, and gets no zero.
"""

import sqlite3
from collections.abc import Collection

_OPEN = """
SELECT DISTINCT key FROM jeton_unmatched WHERE lab = ?1 AND NOT dismissed
AND work NOT IN (SELECT work FROM jeton_attempt WHERE lab = ?1) ORDER BY key"""


def unmatched_keys(db: sqlite3.Connection, lab: str) -> list[str]:
    """Return what the downloads call the work that is still nobody's."""
    return [key for (key,) in db.execute(_OPEN, (lab,))]


def add_unmatched(db: sqlite3.Connection, lab: str, key: str, work: str = "") -> None:
    """Record unmatched work. With its digest, it is also found if it comes under another key."""
    db.execute("INSERT OR IGNORE INTO jeton_unmatched VALUES (?, ?, ?, 0)", (lab, _text(key), work))


def dismiss_unmatched(db: sqlite3.Connection, lab: str, keys: Collection[str]) -> None:
    """Record that staff said whose this work is, or that it is nobody's."""
    query = "UPDATE jeton_unmatched SET dismissed = 1 WHERE lab = ? AND key = ? AND NOT dismissed"
    db.executemany(query, [(lab, _text(key)) for key in keys])


def _text(key: str) -> str:
    return key.encode(errors="replace").decode()
