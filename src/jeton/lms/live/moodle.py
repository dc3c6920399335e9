"""One course on Moodle, through its web services. Errors come as HTTP 200."""

import html
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from typing import Any

from jeton.course.students.people import Person
from jeton.lms.intake.entries import Entry
from jeton.lms.intake.handins import Delivery, HandIn, Origin, Team
from jeton.lms.live.link import Assignment, Declined, Held, LinkDown, Parcel, page_name
from jeton.lms.live.wire import Wire
from jeton.lms.sites.late_notes import OUR_NOTE
from jeton.lms.sites.moodle import DRAFT

PAGE_SIZE = 200
FUNCTIONS = (
    "core_enrol_get_enrolled_users",
    *(f"mod_assign_get_{what}" for what in ("assignments", "submissions", "submission_status")),
    *(f"mod_assign_get_{what}" for what in ("user_flags", "participant", "grades")),
    *("mod_assign_list_participants", "mod_assign_save_grade"),
)
_FATAL = ("invalidtoken", "accessexception", "sitemaintenance", "servicenotavailable")
# Without these, a comment comes rendered, and could not be sent back as it was.
_RAW = {"moodlewssettingraw": "1", "moodlewssettingfileurl": "0", "moodlewssettingfilter": "0"}


class MoodleLink:
    """A student's key is `u` and their user id, which is not their participant number."""

    channel: Origin = "moodle"
    excuses = False

    def __init__(self, wire: Wire, course: int) -> None:
        self._wire, self._course = wire, course

    def account(self) -> str:
        site = self._call("core_webservice_get_site_info")
        offered = {function["name"] for function in site["functions"]}
        lacking = [name for name in FUNCTIONS if name not in offered]
        if lacking := lacking + [n for n in ("downloadfiles", "uploadfiles") if not site.get(n)]:
            raise LinkDown(
                f"The token's service lacks `{'`, `'.join(lacking)}`. Use a token of Moodle's "
                "mobile web service, or ask the site's administrator to add them."
            )
        return str(site["fullname"])

    def people(self) -> list[Person]:
        try:
            users = list(self._users(onlyactive=1))
        except Declined:  # An assistant may not ask who is suspended.
            users = list(self._users())
        return [
            Person(
                f"u{user['id']}",
                ", ".join(filter(None, (user.get("lastname"), user.get("firstname"))))
                or user["fullname"],
                tuple(filter(None, map(user.get, ("idnumber", "username", "email")))),
            )
            for user in users
        ]

    def assignments(self) -> list[Assignment]:
        answer = self._call(
            "mod_assign_get_assignments", courseids=[self._course], includenotenrolledcourses=1
        )
        if not answer["courses"]:
            raise LinkDown(
                f"Moodle shows no course {self._course} to this token. Check `course`, which is "
                "the `id` in the course page's address, and that the token is a teacher's."
            )
        return [_assignment(found) for found in answer["courses"][0]["assignments"]]

    def work(self, assignment: Assignment, people: list[Person]) -> Delivery:
        delivery = Delivery("moodle", lists_teams=True)
        listed = self._call(
            "mod_assign_list_participants",
            assignid=assignment.id,
            groupid=0,
            filter="",
            onlyids=1,
            includeenrolments=0,
        )
        # Of anyone else, this token is told neither the group nor the deadline.
        seen = {f"u{user['id']}" for user in listed}
        delivery.people = {person.key: person for person in people if person.key in seen}
        flags = {f["userid"]: f for f in self._listing("user_flags", "userflags", assignment)}
        for user in listed:
            if (key := f"u{user['id']}") not in delivery.people:
                continue
            extension = flags.get(user["id"], {}).get("extensionduedate")
            until = _time(extension or self._overridden(assignment, user["id"]))
            later = until and (assignment.due is None or until > assignment.due)
            delivery.deadlines[key] = until if later else None
            if assignment.teams and user.get("groupid"):
                name, team = html.unescape(user["groupname"]), f"g{user['groupid']}"
                members = delivery.teams.get(team, Team(name)).people
                delivery.teams[team] = Team(name, (*members, key))
                delivery.people[team] = Person(team, name, doubt="no member is on the roster")
        for found in self._listing("submissions", "submissions", assignment):
            files = [self._entry(file) for file in _files(found.get("plugins", ()), "file")]
            if not files or bool(found["userid"]) == assignment.teams:
                continue
            key = f"g{found['groupid']}" if assignment.teams else f"u{found['userid']}"
            if key == "g0":
                doubt = "all who have no group share this work, and Moodle does not say whose it is"
                delivery.people[key] = Person(key, "Default group", doubt=doubt)
            elif key not in delivery.people:
                delivery.notes.append(
                    f"The work of `{key}` is left out: this token sees no such participant."
                )
                continue
            label = f"{delivery.people[key].name.replace('_', ' ')}_{key.removeprefix('g')}"
            notes = [DRAFT] * (found["status"] != "submitted")
            delivery.handins.append(
                HandIn(key, label, files, _time(found["timemodified"]), notes=notes)
            )
        return delivery

    def held(self, assignment: Assignment, key: str) -> Held:
        status = self._status(assignment, key)
        grade, hidden = self._grade(assignment, key, status)
        pages = [page_name(f["filename"]) for f in _files(_feedback(status), "file")]
        last = status.get("lastattempt", {})
        work = last.get("teamsubmission" if assignment.teams else "submission") or {}
        sent = any(_files(work.get("plugins", ()), "file"))
        return Held(
            _points(grade),
            None if hidden else max(pages, key=len, default=""),
            _time(work["timemodified"]) if sent else None,
        )

    def obstacle(self, assignment: Assignment, key: str, parcel: Parcel) -> str:
        if assignment.deducts and parcel.note:
            return "Moodle would take its own late penalty too. Turn off one of the two"
        if assignment.staged:
            grade, hidden = self._grade(assignment, key, self._status(assignment, key))
            if hidden and grade:
                return (
                    "Moodle hides feedback that is not released, and saving would replace it "
                    "unseen. Release it first, or export a worksheet"
                )
        with suppress(Declined):  # Reading back still tells, where the token may not ask.
            report = self._call(
                "gradereport_user_get_grade_items", courseid=self._course, userid=key[1:]
            )
            for item in (item for user in report["usergrades"] for item in user["gradeitems"]):
                fixed = item.get("gradeislocked") or item.get("gradeisoverridden")
                if item.get("cmid") == assignment.number and fixed:
                    return "this grade is locked or overridden in Moodle's gradebook. Free it there"
        return ""

    def send(self, assignment: Assignment, key: str, parcel: Parcel) -> None:
        """Moodle replaces the comment and every file, so a teacher's go back with ours."""
        status = self._status(assignment, key)
        feedback, data = _feedback(status), dict[str, Any]()
        if assignment.takes_comments:
            fields = [
                f for p in feedback if p["type"] == "comments" for f in p.get("editorfields", ())
            ]
            text = (
                re.sub(rf"<p>{OUR_NOTE}</p>| ?{OUR_NOTE}", "", fields[0]["text"] or "")
                if fields
                else ""
            )
            text += f"<p>{html.escape(parcel.note)}</p>" * bool(parcel.note)
            # Moodle calls every comment's format 0, whereas its editor stores HTML, which is 1.
            data["assignfeedbackcomments_editor"] = {"text": text, "format": 1}
        if parcel.page:
            draft = self._upload(0, "/", parcel.page_name, parcel.page)
            for file in _files(feedback, "file"):
                if not page_name(file["filename"]):
                    with self._entry(file).open() as content:
                        self._upload(draft, file["filepath"], file["filename"], content.read())
            data["files_filemanager"] = draft
        score = parcel.score
        if score is None:
            score = _points(self._grade(assignment, key, status)[0])
        self._call(
            "mod_assign_save_grade",
            repeatable=False,
            assignmentid=assignment.id,
            userid=key[1:],
            grade=-1 if score is None else score,
            attemptnumber=-1,
            addattempt=0,
            workflowstate=self._stage(status) if assignment.staged else "",
            applytoall=0,
            plugindata=data,
        )

    def _users(self, **options: int) -> Iterator[Any]:
        fields = "id,firstname,lastname,fullname,email,idnumber,username"
        for start in count(0, PAGE_SIZE):
            asked = options | {"limitfrom": start, "limitnumber": PAGE_SIZE}
            named = {"withcapability": "mod/assign:submit", "userfields": fields, **asked}
            listed = [{"name": name, "value": value} for name, value in named.items()]
            users = self._call(
                "core_enrol_get_enrolled_users", courseid=self._course, options=listed
            )
            if not users:  # A page may be short of people whom this token may not see.
                return
            yield from users

    def _overridden(self, assignment: Assignment, user: int) -> int:
        found = self._call("mod_assign_get_participant", assignid=assignment.id, userid=user)
        return int(found["duedate"] or 0)

    def _status(self, assignment: Assignment, key: str) -> Any:
        return self._call(
            "mod_assign_get_submission_status", assignid=assignment.id, userid=key[1:]
        )

    def _stage(self, status: Any) -> str:
        return str(status.get("lastattempt", {}).get("gradingstatus") or "notmarked")

    def _grade(self, assignment: Assignment, key: str, status: Any) -> tuple[Any, bool]:
        """The grade's record if there is one, and whether a marking workflow hides it."""
        if not assignment.staged or self._stage(status) == "released":
            return status.get("feedback", {}).get("grade"), False
        grades = self._listing("grades", "grades", assignment)
        return next((grade for grade in grades if f"u{grade['userid']}" == key), None), True

    def _listing(self, what: str, field: str, assignment: Assignment) -> list[Any]:
        """A missing right is only a warning beside an empty list."""
        answer = self._call(f"mod_assign_get_{what}", assignmentids=[assignment.id])
        for warning in answer.get("warnings", ()):
            if str(warning["warningcode"]) != "3":
                cause = self._wire.told(warning["message"])
                raise LinkDown(
                    f"Moodle hides `{assignment.title}`: {cause}. Use a teacher's token."
                )
        return [row for found in answer["assignments"] for row in found[field]]

    def _entry(self, file: Any) -> Entry:
        path = unicodedata.normalize("NFC", file["filepath"] + file["filename"])
        # Asked for raw text, Moodle gives the address that needs a browser's session.
        url = re.sub(
            r"(/webservice)?/pluginfile\.php",
            "/webservice/pluginfile.php",
            file["fileurl"],
            count=1,
        )
        size, body = file["filesize"], {"token": self._wire.token}
        opener = self._wire.file(path, size, "POST", self._wire.own(url), data=body)
        return Entry((), size, opener).at(*filter(None, path.split("/")))

    def _upload(self, draft: int, folder: str, name: str, content: bytes) -> int:
        fields = {"token": self._wire.token, "itemid": draft, "filepath": folder}
        url = f"{self._wire.url}/webservice/upload.php"
        response = self._wire.request(
            "POST", url, not draft, data=fields, files={"file_1": (name, content)}
        )
        return int(
            self._checked(self._checked(self._wire.json(response), "the upload")[0], f"`{name}`")[
                "itemid"
            ]
        )

    def _call(self, function: str, repeatable: bool = True, **arguments: Any) -> Any:
        form = {"wstoken": self._wire.token, "wsfunction": function, "moodlewsrestformat": "json"}
        form |= _RAW if function == "mod_assign_get_submission_status" else {}
        form |= dict(field for name, value in arguments.items() for field in _fields(name, value))
        url = f"{self._wire.url}/webservice/rest/server.php"
        answer = self._wire.json(self._wire.request("POST", url, repeatable, data=form))
        return self._checked(answer, f"`{function}`")

    def _checked(self, answer: Any, asked: str) -> Any:
        if not isinstance(answer, dict) or not answer.keys() & {"exception", "error", "errors"}:
            return answer
        code = answer.get("errorcode") or answer.get("errortype")
        cause = self._wire.told(f"{answer.get('message') or answer.get('error')} ({code})")
        if code in _FATAL and "gradereport" not in asked:
            advice = f"Check the site, and the token in `{self._wire.variable}`."
            raise LinkDown(f"Moodle refuses {asked}: {cause}. {advice}")
        raise Declined(f"Moodle refuses {asked}: {cause}.")


def _fields(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """A value as PHP reads it from a form: `options[0][name]`."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _fields(f"{name}[{key}]", item)
    else:
        yield name, str(value)


def _assignment(found: Any) -> Assignment:
    feedback = {
        config["plugin"]
        for config in found["configs"]
        if (config["subtype"], config["name"], config["value"])
        == ("assignfeedback", "enabled", "1")
    }
    return Assignment(
        number=found["cmid"],
        id=found["id"],
        title=html.unescape(found["name"]),
        maximum=found["grade"] if found["grade"] > 0 else None,
        due=_time(found["duedate"]),
        teams=bool(found["teamsubmission"]),
        takes_pages="file" in feedback,
        takes_comments="comments" in feedback,
        anonymous=bool(found["blindmarking"] and not found.get("revealidentities")),
        staged=bool(found["markingworkflow"]),
        deducts=bool(found.get("gradepenalty")),
    )


def _feedback(status: Any) -> list[Any]:
    return list(status.get("feedback", {}).get("plugins", ()))


def _files(plugins: Any, kind: str) -> Iterator[Any]:
    for plugin in plugins:
        for area in plugin.get("fileareas", ()) if plugin["type"] == kind else ():
            yield from area.get("files", ())


def _points(grade: Any) -> float | None:
    """Moodle writes `-1.00000`, or nothing, for no grade."""
    points = float(grade["grade"]) if grade and grade["grade"] not in (None, "") else -1
    return None if points < 0 else points


def _time(seconds: int | None) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None
