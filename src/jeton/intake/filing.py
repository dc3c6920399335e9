"""From the server's spool to `submitted/`, as an ordinary attempt."""

import io
import os
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from jeton.course import Workspace
from jeton.db.receipts import Receipt, Stage, advance, receipts_at, spooled_files
from jeton.db.server import ServerStore
from jeton.errors import JetonError
from jeton.intake.attempts import Attempts
from jeton.intake.entries import Entry, Refused
from jeton.intake.group_work import note_hand_ins
from jeton.intake.handins import HandIn
from jeton.reports.feedback_files import remove_feedback
from jeton.roster.groups import read_groups


def file_waiting(workspace: Workspace, lab: str | None = None) -> None:
    """File what a server has received and not filed. Hold the cohort's lock."""
    if workspace.gradebook.exists():
        with closing(ServerStore(workspace)) as store:
            if troubles := list(file_spooled(workspace, store, lab)):
                raise JetonError("\n".join(troubles))


def file_spooled(workspace: Workspace, store: ServerStore, lab: str | None = None) -> Iterator[str]:
    """Hold the cohort's lock. Yields why any hand-in stays in the spool."""
    for receipt in receipts_at(store, Stage.SPOOLED):
        if lab in (None, receipt.lab):
            try:
                _file(workspace, receipt, spooled_files(store, receipt))
            except (JetonError, Refused, OSError) as error:
                yield (
                    f"The hand-in {receipt.id} of `{receipt.student}` is kept, but is not in "
                    f"`submitted/` yet: {error}"
                )
            else:
                advance(store, [receipt], Stage.FILED)


def _file(workspace: Workspace, receipt: Receipt, files: dict[str, bytes]) -> None:
    """Doing it twice changes nothing, so a kill at any point is mended by doing it again."""
    lab, student = receipt.lab, receipt.student
    entries = [
        Entry(tuple(name.split("/")), len(data), partial(io.BytesIO, data))
        for name, data in files.items()
    ]
    attempts = Attempts(workspace, student, lab)
    handin = HandIn(student, f"receipt {receipt.id}", entries, receipt.time)
    if attempts.take(handin, entries, "server") not in ("unchanged", "older"):
        attempts.set_refusal("")
        remove_feedback(workspace, student, lab)
    kept = [a.number for a in attempts.history.attempts if receipt.time in a.times]
    folders = [attempts.submitted, *(attempts.record.with_name(str(number)) for number in kept)]
    _flush(workspace.root, [attempts.record, *(p for folder in folders for p in folder.rglob("*"))])
    note_hand_ins(workspace, lab, [student], read_groups(workspace, lab))


def _flush(root: Path, files: list[Path]) -> None:
    """The spool's copy goes next, so these must outlast a power cut."""
    for path in {p for file in files for p in (file, *file.parents) if p.is_relative_to(root)}:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
