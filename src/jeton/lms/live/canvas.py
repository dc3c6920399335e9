"""One course on Canvas, through its REST API."""

import unicodedata
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any

import httpx

from jeton.course.students.people import Person
from jeton.lms.intake.entries import Entry
from jeton.lms.intake.handins import Delivery, HandIn, Origin, Team
from jeton.lms.live.link import EXCUSED, Assignment, Declined, Held, LinkDown, Parcel, page_name
from jeton.lms.live.wire import Wire


class CanvasLink:
    """A student's key is their user id, as in Canvas's zip and gradebook."""

    channel: Origin = "canvas"
    excuses = True

    def __init__(self, wire: Wire, course: int) -> None:
        self._wire = wire
        self._course = f"{wire.url}/api/v1/courses/{course}"
        self._bearer = {"Authorization": f"Bearer {wire.token}"}

    def account(self) -> str:
        return str(self._call("GET", f"{self._wire.url}/api/v1/users/self")["name"])

    def people(self) -> list[Person]:
        asked = {
            "enrollment_type[]": "student",
            "enrollment_state[]": ["active", "invited"],
            "include[]": "email",
        }
        return [
            Person(
                str(user["id"]),
                user.get("sortable_name") or user["name"],
                tuple(
                    dict.fromkeys(filter(None, map(user.get, ("sis_user_id", "login_id", "email"))))
                ),
                canvas_id=str(user["id"]),
            )
            for user in self._pages(f"{self._course}/users", asked)
        ]

    def assignments(self) -> list[Assignment]:
        listed = self._pages(f"{self._course}/assignments", {"override_assignment_dates": "false"})
        return [
            Assignment(
                number=found["id"],
                id=found["id"],
                title=found["name"],
                maximum=(found.get("points_possible") or None)
                if found["grading_type"] not in ("pass_fail", "not_graded")
                else None,
                due=_time(found.get("due_at")),
                teams=(teams := bool(found.get("group_category_id"))),
                one_grade=teams and not found.get("grade_group_students_individually"),
                anonymous=bool(found.get("anonymize_students")),
                staged=bool(found.get("post_manually")),
                deducts=self._deducts,
            )
            for found in listed
        ]

    def work(self, assignment: Assignment, people: list[Person]) -> Delivery:
        delivery = Delivery("canvas", people={p.key: p for p in people}, lists_teams=True)
        seen = set[tuple[str, int]]()
        asked = {"include[]": ["group", "submission_history"]}
        for found in self._pages(self._submissions(assignment), asked):
            if (key := str(found["user_id"])) not in delivery.people:  # The test student.
                continue
            until = _time(found.get("cached_due_date"))
            later = until and (assignment.due is None or until > assignment.due)
            delivery.deadlines[key] = until if later else None
            if team := _team(assignment, found):
                name = found["group"]["name"]
                delivery.teams[team] = Team(
                    name, (*delivery.teams.get(team, Team(name)).people, key)
                )
                delivery.people[key := team] = Person(
                    team, name, doubt="no member is on the roster"
                )
            for attempt in [*(found.get("submission_history") or ()), found]:
                files = attempt.get("attachments") or []
                last = max((file["id"] for file in files), default=0)
                if files and (key, last) not in seen:
                    seen.add((key, last))
                    entries, time = list(map(self._entry, files)), _time(attempt["submitted_at"])
                    label = f"{delivery.people[key].name}_{key}"
                    delivery.handins.append(HandIn(key, label, entries, time, last))
        delivery.handins.sort(key=lambda handin: handin.time.timestamp() if handin.time else 0)
        return delivery

    def held(self, assignment: Assignment, key: str) -> Held:
        asked = {"include[]": ["group", "submission_comments"]}
        found = self._call("GET", f"{self._submissions(assignment)}/{key}", params=asked)
        comments = sorted(found.get("submission_comments") or (), key=lambda comment: comment["id"])
        names = [page_name(f["display_name"]) for c in comments for f in c.get("attachments") or ()]
        return Held(
            EXCUSED if found.get("excused") else found.get("entered_score", found.get("score")),
            next(filter(None, reversed(names)), ""),
            _time(found.get("submitted_at")) if found.get("attachments") else None,
            bool(found.get("points_deducted") or assignment.deducts and found.get("late")),
            _team(assignment, found),
        )

    def obstacle(self, assignment: Assignment, key: str, parcel: Parcel) -> str:
        return ""

    def send(self, assignment: Assignment, key: str, parcel: Parcel) -> None:
        url, form = f"{self._submissions(assignment)}/{key}", dict[str, Any]()
        if parcel.score == EXCUSED:
            form["submission[excuse]"] = "true"
        elif parcel.score is not None:
            form |= {"submission[posted_grade]": parcel.score, "prefer_points_over_scheme": "true"}
        if parcel.lift_deduction:
            form["submission[late_policy_status]"] = "none"
        if parcel.page:
            form["comment[file_ids][]"] = self._upload(url, parcel)
            form |= {"comment[text_comment]": parcel.note} if parcel.note else {}
        self._call("PUT", url, repeatable=False, data=form)

    @cached_property
    def _deducts(self) -> bool:
        """A token that may not read the policy must assume that there is one."""
        response = self._wire.request("GET", f"{self._course}/late_policy", headers=self._bearer)
        if not response.is_success:
            return response.status_code != 404
        return bool(self._wire.json(response)["late_policy"]["late_submission_deduction_enabled"])

    def _submissions(self, assignment: Assignment) -> str:
        return f"{self._course}/assignments/{assignment.id}/submissions"

    def _entry(self, file: Any) -> Entry:
        name = unicodedata.normalize("NFC", file["display_name"]).replace("/", "_")
        headers = self._bearer if self._wire.is_own(file["url"]) else {}
        opener = self._wire.file(name, file["size"], "GET", file["url"], headers=headers)
        return Entry((), file["size"], opener).at(name)

    def _upload(self, submission: str, parcel: Parcel) -> int:
        about = {"name": parcel.page_name, "size": len(parcel.page), "content_type": "text/html"}
        slot = self._call("POST", f"{submission}/comments/files", data=about)
        files = {"file": (parcel.page_name, parcel.page, "text/html")}
        response = self._wire.request(
            "POST", slot["upload_url"], data=slot["upload_params"], files=files
        )
        if response.is_error:
            raise Declined(f"Canvas's file store refuses the page, with {response.status_code}.")
        if response.is_success and response.content and "id" in (file := self._wire.json(response)):
            return int(file["id"])
        return int(self._call("GET", str(response.url.join(response.headers["Location"])))["id"])

    def _pages(self, url: str, asked: dict[str, Any]) -> Iterator[Any]:
        response = self._ask("GET", url, params=asked | {"per_page": 100})
        while True:
            yield from self._wire.json(response)
            if "next" not in (
                links := {rel.lower(): link for rel, link in response.links.items() if rel}
            ):
                return
            response = self._ask("GET", str(response.url.join(links["next"]["url"])))

    def _call(self, method: str, url: str, **options: Any) -> Any:
        return self._wire.json(self._ask(method, url, **options))

    def _ask(self, method: str, url: str, **options: Any) -> httpx.Response:
        response = self._wire.request(method, self._wire.own(url), headers=self._bearer, **options)
        if not response.is_error:
            return response
        answer = self._wire.json(response)
        errors = answer.get("errors") or answer.get("error") or answer
        errors = (
            "; ".join(str(e.get("message", e)) for e in errors)
            if isinstance(errors, list)
            else errors
        )
        cause = f"{self._wire.told(errors)} ({response.status_code})"
        if response.status_code == 401 and "WWW-Authenticate" in response.headers:
            raise LinkDown(
                f"Canvas refuses the token in `{self._wire.variable}`: {cause}. Make a new one."
            )
        raise Declined(
            f"Canvas refuses `{self._wire.told(response.url.path)}`: {cause}. Check that the token "
            "is a teacher's in this `course`, and that the work is published and assigned."
        )


def _team(assignment: Assignment, submission: Any) -> str:
    group = (submission.get("group") or {}).get("id") if assignment.teams else None
    return f"g{group}" if group else ""


def _time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
