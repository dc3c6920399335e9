"""A server written from Canvas's source code, and the separate host that stores its files."""

import math
import re
from collections import defaultdict
from datetime import datetime
from itertools import count
from urllib.parse import quote_plus

from lms.serving import DUE, EXTENDED, HANDED_IN, NOTEBOOKS, PEOPLE, TEAMS, Site, team_of

USERS = {email[:3]: user for user, (_, _, email) in PEOPLE.items()}
ASSIGNMENTS = {"toy": 1, "pairs": 2}
PAGE_CAP = 2


class Storage(Site):
    def __init__(self, canvas):
        super().__init__()
        self.canvas, self.files = canvas, []
        self.filenames, self.folders = [], defaultdict(set)

    def keep(self, name, content, filename=None):
        self.files.append((name, content))
        self.filenames.append(filename or name)
        return self.described(len(self.files))

    def keep_upload(self, user, name, content):
        """A user's uploads to a course share a folder, where each needs a name of its own."""
        stem, dot, extension = name.partition(".")
        names = (f"{stem}-{n}{dot}{extension}" if n else name for n in count())
        unique = next(name for name in names if name not in self.folders[user])
        self.folders[user].add(unique)
        return self.keep(unique, content, name)

    def described(self, number):
        name, content = self.files[number - 1]
        return {
            "id": number,
            "display_name": name,
            "filename": quote_plus(self.filenames[number - 1]),
            "size": len(content),
            "url": f"{self.canvas.url}/files/{number}/download",
        }

    def answer(self, request):
        if request.method == "GET":
            return 200, self.files[int(request.path[1:]) - 1][1], {}
        assert request.form == {"signature": "untouched"}
        number = self.keep(*request.files[0])["id"]
        return 303, b"", {"Location": f"{self.canvas.url}/api/v1/files/{number}/create_success"}


class CanvasSite(Site):
    """It is its own teacher. With `deduction`, it takes that many points off for each day late."""

    kind, course = "Canvas", 2

    def __init__(self):
        super().__init__()
        self.storage, self.deduction, self.individually = Storage(self), 0, True
        self.teams = {user: team_of(user) for user in PEOPLE}
        self.clear()
        for user in PEOPLE:
            self.hand_in(1, user, NOTEBOOKS[user], HANDED_IN[user])
        for user in (5, 8):
            self.hand_in(2, user, NOTEBOOKS[user], HANDED_IN[user])

    def clear(self):
        self.storage.folders.clear()
        self.submissions = {
            (assignment, user): {"submitted_at": None, "submission_history": []}
            for assignment in ASSIGNMENTS.values()
            for user in PEOPLE
        }

    def members(self, team):
        return [user for user in PEOPLE if self.teams[user] == team]

    def group(self, assignment, user):
        """What a hand-in or a grade writes on a submission. A change of group does not."""
        team = self.teams[user] if assignment == 2 else None
        return {"group": {"id": team, "name": TEAMS[team][0] if team else None}}

    def stop(self):
        self.storage.stop()
        super().stop()

    def hand_in(self, assignment, user, content, time, others=None):
        files = {"toy.ipynb": content} | (others or {})
        attempt = self.group(assignment, user) | {
            "attachments": [self.storage.keep_upload(user, *file) for file in files.items()],
            "submitted_at": time.isoformat(),
        }
        for member in self.members(self.teams[user]) if assignment == 2 else [user]:
            found = self.submissions[assignment, member]
            found["submission_history"].append(dict(attempt))
            found |= attempt

    def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            errors = {"errors": [{"message": "Invalid access token."}]}
            return 401, errors, {"WWW-Authenticate": 'Bearer realm="canvas-lms"'}
        path = request.path.removeprefix("/api/v1").removeprefix("/courses/2")
        numbers = tuple(map(int, re.findall(r"\d+", path)))
        match request.method, re.sub(r"\d+", "N", path):
            case "GET", "/users/self":
                return {"name": "Tess Assistant"}
            case "GET", "/users":
                users = [
                    {"id": u, "sortable_name": f"{p[1]}, {p[0]}", "email": p[2]}
                    for u, p in PEOPLE.items()
                ]
                return self.page(request, users)
            case "GET", "/group_categories/N/groups":
                return self.page(request, [{"id": n, "name": t[0]} for n, t in TEAMS.items()])
            case "GET", "/groups/N/users":
                return self.page(request, [{"id": user} for user in self.members(*numbers)])
            case "GET", "/assignments":
                return self.page(request, [self.assignment(*pair) for pair in ASSIGNMENTS.items()])
            case "GET", "/late_policy" if self.deduction:
                return {"late_policy": {"late_submission_deduction_enabled": True}}
            case "GET", "/assignments/N/submissions":
                return self.page(request, [self.submission(*numbers, user) for user in PEOPLE])
            case "GET", "/assignments/N/submissions/N":
                return self.submission(*numbers)
            case "PUT", "/assignments/N/submissions/N":
                return self.update(*numbers, request.form)
            case "POST", "/assignments/N/submissions/N/comments/files":
                return {"upload_url": self.storage.url, "upload_params": {"signature": "untouched"}}
            case "GET", "/files/N/create_success":
                return self.storage.described(*numbers)
            case "GET", "/files/N/download":
                return 302, b"", {"Location": f"{self.storage.url}/{numbers[0]}"}
        return 404, {"errors": [{"message": "The specified resource does not exist."}]}, {}

    def page(self, request, rows):
        start = int(request.form.get("bookmark", 0))
        link = f'<{self.url}{request.path}?bookmark={start + PAGE_CAP}>; rel="next"'
        more = {"link": link} if rows[start + PAGE_CAP :] else {}
        return 200, rows[start : start + PAGE_CAP], more

    def assignment(self, name, number):
        return {
            "id": number,
            "name": name,
            "points_possible": 20.0,
            "grading_type": "points",
            "due_at": DUE.isoformat(),
            "group_category_id": 3 if number == 2 else None,
            "grade_group_students_individually": self.individually,
        }

    def submission(self, assignment, user):
        found = self.submissions[assignment, user]
        due = DUE if (assignment, user) == (2, 8) else EXTENDED.get(user, DUE)
        time = datetime.fromisoformat(found["submitted_at"] or due.isoformat())
        seconds = {
            None: max(0, (time - due).total_seconds()),
            "late": int(found.get("seconds_late_override", 0)),
            "none": 0,
        }[found.get("late_policy_status")]
        entered, deducted = found.get("entered_score"), self.deduction * math.ceil(seconds / 86400)
        return (
            {"grader_id": None, "group": {"id": None, "name": None}}
            | found
            | {
                "user_id": user,
                "cached_due_date": due.isoformat(),
                "late": seconds > 0,
                "seconds_late": seconds,
                "entered_score": entered,
                "score": entered and entered - deducted,
                "points_deducted": entered and deducted,
            }
        )

    def update(self, assignment, user, form):
        own = self.submissions[assignment, user]
        shared = assignment == 2 and not self.individually
        for member in self.members(self.teams[user]) if shared else [user]:
            found = self.submissions[assignment, member]
            if "submission[posted_grade]" in form and (found is own or not found.get("excused")):
                points = float(form["submission[posted_grade]"])
                found |= {"entered_score": points, "excused": False, "grader_id": 3}
                for version in [found, *found["submission_history"][-1:]]:
                    version |= self.group(assignment, member)
            for field in ("late_policy_status", "seconds_late_override"):
                if f"submission[{field}]" in form:
                    found[field] = form[f"submission[{field}]"]
        if "submission[excuse]" in form:
            own |= {"entered_score": None, "excused": True, "grader_id": 3}
        if file := form.get("comment[file_ids][]"):
            comment = {"id": self.saves, "attachments": [self.storage.described(int(file))]}
            own.setdefault("submission_comments", []).append(comment)
        self.saves += 1
        return self.submission(assignment, user)

    def give(self, who, grade, title="toy"):
        self.update(ASSIGNMENTS[title], USERS[who], {"submission[posted_grade]": grade})

    def grade(self, who, title="toy"):
        """As the student sees it."""
        return self.submission(ASSIGNMENTS[title], USERS[who])["score"]

    def files(self, who, title="toy"):
        comments = self.submissions[ASSIGNMENTS[title], USERS[who]].get("submission_comments", ())
        return dict(self.storage.files[c["attachments"][0]["id"] - 1] for c in comments[-1:])
