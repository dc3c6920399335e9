"""What a student's own pages read. Each function checks that it is theirs to see."""

import io
import json
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from jeton.authoring.student_folder import CLUTTER
from jeton.course.messages import say
from jeton.db.published import published_solution
from jeton.db.receipts import Receipt, receipts_of, spooled_files
from jeton.db.records import open_records
from jeton.db.requests import RegradeRequest, second_looks
from jeton.errors import JetonError
from jeton.grades.standing import Standing
from jeton.intake.history import history_file, read_history
from jeton.marking.answer import transaction
from jeton.marking.rules import LONGEST_TEXT, MarkRefused
from jeton.marking.service import ask_to_look_again
from jeton.reports.feedback_files import has_feedback
from jeton.web.access import Access, access_of
from jeton.web.config_cache import OpenLab
from jeton.web.errors import HttpError
from jeton.web.service import Service
from jeton.workflow.status import ClassSheet

_UNDATED: list[datetime | None] = [None]


@dataclass(frozen=True)
class OwnAttempt:
    student: str
    time: datetime | None
    receipt: Receipt | None = None
    """None for work that staff collected elsewhere."""


@dataclass(frozen=True)
class OwnLab:
    lab: OpenLab
    access: Access
    attempts: list[OwnAttempt]
    """The group's, latest first."""
    checks_left: int
    standing: Standing | None
    """None until there is feedback that they may read."""
    requests: list[RegradeRequest]


def own_labs(service: Service, student: str) -> list[OwnLab]:
    present, labs = service.present, []
    for name in present.labs():
        lab, access = present.lab(name), access_of(present.workspace, name, student)
        standing, requests = None, []
        with suppress(JetonError):  # The lab can still be fetched and handed in.
            standing = _standing(service, lab, student) if access.feedback else None
            if standing:
                with transaction(present.workspace) as db:
                    requests = [r for r in second_looks(db, name) if r.student == standing.owner]
        attempts, left = _attempts(service, name, access), service.checker.left(name, student)
        asked = [request for request in requests if request.question in lab.titles]
        labs.append(OwnLab(lab, access, attempts, left, standing, asked))
    return labs


def _attempts(service: Service, lab: str, access: Access) -> list[OwnAttempt]:
    workspace = service.present.workspace
    attempts = [
        OwnAttempt(r.student, r.time, r) for r in receipts_of(service.store, lab, access.members)
    ]
    stamped = {attempt.time for attempt in attempts}
    for member in access.members:
        with suppress(JetonError):
            kept = read_history(workspace, member, lab).attempts
            times = [time for attempt in kept for time in [*attempt.times] or _UNDATED]
            if not kept and workspace.submitted(member, lab).is_dir():
                times = [access.timing.handed_in]
            attempts += [OwnAttempt(member, time) for time in times if time not in stamped]
    return sorted(attempts, key=lambda a: a.time.timestamp() if a.time else 0, reverse=True)


def _standing(service: Service, lab: OpenLab, student: str) -> Standing | None:
    sheet = ClassSheet(service.present.workspace, lab.name)
    with open_records(sheet.workspace) as records:
        standing = sheet.standing(records, sheet.students[student], sheet.work_digest(student))
    return standing if has_feedback(standing) else None


def released_standing(service: Service, lab: OpenLab, student: str) -> Standing:
    if not access_of(service.present.workspace, lab.name, student).feedback:
        raise HttpError(403, say("The feedback of this lab is not released yet."))
    if not (standing := _standing(service, lab, student)):
        raise HttpError(404, say("No work of yours is graded in this lab yet."))
    return standing


def solution(service: Service, lab: OpenLab, student: str) -> bytes:
    """Return the published solution, unless this student can still hand in."""
    workspace = service.present.workspace
    notebook = published_solution(workspace, lab.name)
    if not notebook or not access_of(workspace, lab.name, student).solution:
        raise HttpError(403, say("The solution of this lab is not published yet."))
    return notebook


def ask_again(service: Service, lab: OpenLab, student: str, question: str, text: str) -> None:
    owner = released_standing(service, lab, student).owner
    try:
        ask_to_look_again(service.present.workspace, lab.name, owner, question, text)
    except MarkRefused:
        why = say(
            "Choose a question, and say what to look at in at most {limit} characters.",
            limit=LONGEST_TEXT,
        )
        raise HttpError(400, why) from None


def handed_in_notebook(service: Service, lab: OpenLab, student: str, receipt_id: str) -> bytes:
    """The notebook behind a receipt of the student's, or of a partner's."""
    workspace, name = service.present.workspace, f"{lab.name}.ipynb"
    members = access_of(workspace, lab.name, student).members
    for receipt in receipts_of(service.store, lab.name, members):
        if receipt.id != receipt_id:
            continue
        if content := spooled_files(service.store, receipt).get(name):
            return content
        record = history_file(workspace, receipt.student, lab.name)
        for attempt in read_history(workspace, receipt.student, lab.name).attempts:
            if receipt.time in attempt.times:
                for path in record.with_name(str(attempt.number)).glob(name):
                    return path.read_bytes()
    raise HttpError(404, say("You have no such receipt."))


def lab_archive(lab: OpenLab, server: str) -> bytes:
    """The released folder as a zip, whose `lab.json` has the server's address and no token."""
    files, content = lab.bundle.files, io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(files.rglob("*")):
            inner = path.relative_to(files)
            if inner.as_posix() == "lab.json":
                settings = json.dumps(lab.bundle.settings | {"server": server}, indent=1)
                archive.writestr(f"{lab.name}/lab.json", settings)
            elif path.is_file() and not CLUTTER("", list(inner.parts)):
                archive.write(path, f"{lab.name}/{inner.as_posix()}")
    return content.getvalue()
