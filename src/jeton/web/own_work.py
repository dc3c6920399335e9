"""What a student's own pages read. Each function checks that it is theirs to see."""

import io
import json
import logging
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from jeton.authoring.student_folder import CLUTTER
from jeton.course.messages import say
from jeton.db.attempts import Attempt, add_solution_download
from jeton.db.connection import transaction
from jeton.db.published import published_solution
from jeton.db.requests import RegradeRequest, read_requests
from jeton.errors import JetonError
from jeton.grades.class_sheet import ClassSheet
from jeton.grades.standing import Standing
from jeton.marking.rules import LONGEST_TEXT, MarkRefused
from jeton.marking.service import request_regrade
from jeton.reports.feedback_files import has_feedback
from jeton.web.access import Access, access_of
from jeton.web.config_cache import OpenLab
from jeton.web.errors import HttpError
from jeton.web.service import Service, is_late
from jeton.web.uploads import missing_modules


@dataclass(frozen=True)
class OwnAttempt:
    """One line of a student's list of attempts."""

    student: str
    time: datetime | None
    receipt: str | None
    """None for work that staff collected elsewhere."""
    late: bool


@dataclass(frozen=True)
class OwnLab:
    """One lab's part of a student's home page."""

    name: str
    lab: OpenLab | None
    """None if its release is damaged. Work is still taken."""
    access: Access
    attempts: list[OwnAttempt]
    """The group's, latest first."""
    missing: list[str]
    """The modules that the hand-in with the new receipt imports and lacks."""
    checks_left: int
    standing: Standing | None
    """None until there is feedback that they may read."""
    requests: list[RegradeRequest]


def own_labs(service: Service, student: str, new_receipt: str = "") -> list[OwnLab]:
    """Return what the home page shows of each released lab."""
    workspace, labs = service.config.workspace, []
    for name in service.config.labs():
        access = access_of(workspace, name, student)
        lab, standing, requests, missing = None, None, [], []
        try:
            lab = service.config.lab(name)
            standing = _standing(service, lab, student) if access.feedback else None
        except JetonError as error:
            logging.getLogger("jeton").warning("%s", error)
        if lab and standing:
            with transaction(workspace) as db:
                asked = read_requests(db, name, standing.owner)
            requests = [request for request in asked if request.question in lab.titles]
        if lab and new_receipt and (attempt := _with_receipt(service, name, access, new_receipt)):
            with suppress(OSError):
                missing = missing_modules(lab, _files_of(service, attempt))
        attempts, left = _attempts(service, name, access), service.checker.left(name, student)
        labs.append(OwnLab(name, lab, access, attempts, missing, left, standing, requests))
    return labs


def _attempts(service: Service, lab: str, access: Access) -> list[OwnAttempt]:
    group = service.group_attempts(lab, access)
    lines: dict[object, OwnAttempt] = {}
    for own in group:
        dated = {attempt.files for attempt in own.uncorrected if attempt.time}
        for attempt in own.uncorrected:
            if attempt.time or attempt.files not in dated:
                late = is_late(attempt, group, access)
                line = OwnAttempt(own.student, attempt.time, attempt.receipt, late)
                # An edit by staff keeps the time of the attempt that it mends.
                lines.setdefault((own.student, attempt.time or attempt.files), line)
    return sorted(lines.values(), key=lambda a: a.time.timestamp() if a.time else 0, reverse=True)


def _with_receipt(service: Service, lab: str, access: Access, receipt: str) -> Attempt | None:
    attempts = (attempt for own in service.group_attempts(lab, access) for attempt in own.rows)
    return next((attempt for attempt in attempts if attempt.receipt == receipt), None)


def _files_of(service: Service, attempt: Attempt) -> dict[str, bytes]:
    folder = attempt.folder(service.config.workspace)
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _standing(service: Service, lab: OpenLab, student: str) -> Standing | None:
    sheet = ClassSheet(service.config.workspace, lab.name)
    standing = sheet.standing(sheet.student(student)) if sheet.work(student).attempt else None
    return standing if standing and has_feedback(standing) else None


def released_standing(service: Service, lab: OpenLab, student: str) -> Standing:
    """Return what the student's feedback page shows, or refuse."""
    if not access_of(service.config.workspace, lab.name, student).feedback:
        raise HttpError(403, say("The feedback of this lab is not released yet."))
    if not (standing := _standing(service, lab, student)):
        raise HttpError(404, say("No work of yours is graded in this lab yet."))
    return standing


def solution(service: Service, lab: OpenLab, student: str) -> bytes:
    """Return the published solution, unless this student can still hand in. They then cannot."""
    workspace = service.config.workspace
    notebook = published_solution(workspace, lab.name)
    if not notebook or not access_of(workspace, lab.name, student).solution:
        raise HttpError(403, say("The solution of this lab is not published yet."))
    with transaction(workspace, write=True) as db:
        add_solution_download(db, lab.name, student)
    return notebook


def ask_again(service: Service, lab: OpenLab, student: str, question: str, text: str) -> None:
    """Store a student's regrade request."""
    owner = released_standing(service, lab, student).owner
    try:
        request_regrade(service.config.workspace, lab.name, owner, question, text)
    except MarkRefused:
        why = say(
            "Choose a question, and say what to look at in at most {limit} characters.",
            limit=LONGEST_TEXT,
        )
        raise HttpError(400, why) from None


def handed_in_notebook(service: Service, lab: str, student: str, receipt: str) -> bytes:
    """Return the notebook behind a receipt of the student's, or of a partner's."""
    workspace = service.config.workspace
    service.config.require_released(lab)
    attempt = _with_receipt(service, lab, access_of(workspace, lab, student), receipt)
    if attempt is None:
        raise HttpError(404, say("You have no such receipt."))
    return (attempt.folder(workspace) / f"{lab}.ipynb").read_bytes()


def lab_archive(lab: OpenLab, server: str) -> bytes:
    """Return the released folder as a zip. Its `lab.json` has the server's address and no token."""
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
