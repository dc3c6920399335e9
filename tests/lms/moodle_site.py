"""A server that answers as Moodle 5.1 does to an assistant, and a teacher for it or a real one."""

from collections import defaultdict
from datetime import timedelta

import httpx
from lms.serving import DUE, EXTENDED, HANDED_IN, NOTEBOOKS, PEOPLE, TEAMS, Site, team_of

from jeton.lms.moodle.api import FUNCTIONS

COMMENT = "plugindata[assignfeedbackcomments_editor][text]"
FORMAT = "plugindata[assignfeedbackcomments_editor][format]"
FILES = "plugindata[files_filemanager]"
OPTIONAL = [
    "core_group_get_activity_allowed_groups",
    "core_user_get_user_preferences",
    "core_user_set_user_preferences",
]
NOW = DUE + timedelta(days=9)
PENALTY = 0.1


def error(code, message):
    return {"exception": "core\\exception\\moodle_exception", "errorcode": code, "message": message}


class MoodleSite(Site):
    """Its assignment 1 is `toy`, and 2 is `pairs`."""

    course = 2

    def __init__(self):
        super().__init__()
        self.stored, self.drafts = [], defaultdict(list)
        self.grades = {}  # By assignment, user and attempt.
        self.gradebook = {}  # By assignment and user.
        self.settings, self.stage = {}, "notmarked"
        self.functions, self.preferences = [*FUNCTIONS, *OPTIONAL], {}
        self.own_groups = None  # The assistant's, if the assignments have separate groups.
        self.overridden, self.rubric = set(), False
        self.extensions, self.teams = {7: EXTENDED[7]}, {user: team_of(user) for user in PEOPLE}
        self.attempts = {}  # By assignment and user or team, each attempt's files and time.
        for user in PEOPLE:
            self.hand_in(1, user, NOTEBOOKS[user], HANDED_IN[user])
        for team, user in {1: 5, 2: 8}.items():
            self.hand_in(2, team, NOTEBOOKS[user], HANDED_IN[user])

    def hand_in(self, assignment, owner, content, time):
        attempts = self.attempts.setdefault((assignment, owner), [None])
        attempts[-1] = [self.file("toy.ipynb", content)], time

    def reopen(self, assignment, owner):
        self.attempts[assignment, owner].append(([], NOW))

    def owner(self, assignment, user):
        return user if assignment == 1 else self.teams[user]

    def attempts_of(self, assignment, user):
        """Moodle makes an empty first attempt as soon as it needs one."""
        return self.attempts.setdefault((assignment, self.owner(assignment, user)), [([], NOW)])

    def due(self, assignment, user):
        return EXTENDED[8] if (assignment, user) == (1, 8) else DUE

    def file(self, name, content):
        self.stored.append(content)
        url = f"{self.url}/webservice/pluginfile.php/{len(self.stored) - 1}"
        return {"filename": name, "filepath": "/", "filesize": len(content), "fileurl": url}

    def answer(self, request):
        form = request.form
        if request.path == "/webservice/rest/server.php":
            if form["wstoken"] != self.token:
                return error("invalidtoken", "Invalid token - token not found")
            if form["wsfunction"] in OPTIONAL and form["wsfunction"] not in self.functions:
                return error("accessexception", "Access control exception")
            return getattr(self, form["wsfunction"].removeprefix("mod_assign_"))(form)
        if form.get("token") != self.token:
            return {"error": "Invalid token - token not found", "errorcode": "invalidtoken"}
        if request.path == "/webservice/upload.php":
            draft = int(form.get("itemid", 0)) or len(self.drafts) + 1
            self.drafts[draft] += [self.file(*file) for file in request.files]
            return [{"itemid": draft}]
        return 200, self.stored[int(request.path.rpartition("/")[2])], {}

    def core_webservice_get_site_info(self, _):
        functions = [{"name": name} for name in self.functions]
        return {
            "fullname": "Tess Assistant",
            "userid": 3,
            "functions": functions,
            "downloadfiles": 1,
            "uploadfiles": 1,
        }

    def core_user_get_user_preferences(self, _):
        return {"preferences": [{"name": n, "value": v} for n, v in self.preferences.items()]}

    def core_user_set_user_preferences(self, form):
        for field, name in form.items():
            if field.endswith("[name]"):
                self.preferences[name] = form[field.replace("[name]", "[value]")]
        return {"saved": [], "warnings": []}

    def core_group_get_activity_allowed_groups(self, _):
        return {"groups": [{"id": group} for group in self.own_groups]}

    def core_enrol_get_enrolled_users(self, form):
        options = {v: form[k.replace("name", "value")] for k, v in form.items() if "[name]" in k}
        if "onlyactive" in options:
            return error("nopermissions", "Sorry, but you do not currently have permissions")
        users = [
            {
                "id": user,
                "firstname": first,
                "lastname": last,
                "fullname": f"{first} {last}",
                "email": email,
            }
            for user, (first, last, email) in PEOPLE.items()
        ]
        return users[int(options.get("limitfrom", 0)) :][: int(options.get("limitnumber", 99))]

    def get_assignments(self, form):
        if form["courseids[0]"] != "2":
            return {
                "courses": [],
                "warnings": [{"warningcode": "2", "message": "User is not enrolled"}],
            }
        on = {"subtype": "assignfeedback", "name": "enabled", "value": "1"}
        usual = {
            "grade": 20,
            "duedate": int(DUE.timestamp()),
            "blindmarking": 0,
            "markingworkflow": 0,
            "attemptreopenmethod": "manual",
            "maxattempts": 3,
        }
        usual["configs"] = [on | {"plugin": "file"}, on | {"plugin": "comments"}]
        listed = [
            usual | {"id": n, "cmid": 40 + n, "name": name, "teamsubmission": n - 1} | self.settings
            for n, name in {1: "toy", 2: "pairs"}.items()
        ]
        return {"courses": [{"assignments": listed}], "warnings": []}

    def list_participants(self, form):
        teams, group = self.teams if form["assignid"] == "2" else {}, int(form["groupid"])
        if self.own_groups is not None and group not in self.own_groups:
            return []
        return [
            {"id": user} | ({"groupid": team, "groupname": TEAMS[team][0]} if team else {})
            for user in PEOPLE
            for team in [teams.get(user)]
            if group in (0, self.teams[user])
        ]

    def get_participant(self, form):
        """The grading table has the saved filter, and only an assistant's first group."""
        assignment, user = int(form["assignid"]), int(form["userid"])
        submitted = bool(self.attempts_of(assignment, user)[-1][0])
        shown = {"": True, "submitted": submitted, "notsubmitted": not submitted}
        in_group = self.own_groups is None or self.teams[user] == self.own_groups[0]
        if not (shown[self.preferences.get("assign_filter", "")] and in_group):
            return error("userisfilteredout", "error/userisfilteredout")
        return {"duedate": int(self.due(assignment, user).timestamp())}

    def get_user_flags(self, _):
        flags = [
            {"userid": u, "extensionduedate": int(t.timestamp())}
            for u, t in self.extensions.items()
        ]
        return self.listing("userflags", flags)

    def get_submissions(self, form):
        asked = int(form["assignmentids[0]"])
        latest = [
            self.submission(assignment, owner, len(attempts) - 1)
            for (assignment, owner), attempts in self.attempts.items()
            if assignment == asked
        ]
        return self.listing("submissions", latest)

    def get_grades(self, form):
        asked = int(form["assignmentids[0]"])
        latest = [
            grade
            for (assignment, user, attempt), (grade, _, _) in self.grades.items()
            if assignment == asked and attempt == len(self.attempts_of(asked, user)) - 1
        ]
        return self.listing("grades", latest)

    def get_submission_status(self, form):
        assignment, user = int(form["assignid"]), int(form["userid"])
        attempts = []
        for number in reversed(range(len(self.attempts_of(assignment, user)))):
            submission = self.submission(assignment, self.owner(assignment, user), number)
            attempts.append({"attemptnumber": number, "submission": submission})
            if (assignment, user, number) in self.grades:
                grade, comment, files = self.grades[assignment, user, number]
                text = comment if form.get("moodlewssettingraw") else f"<div>{comment}</div>"
                attempts[-1]["grade"] = grade
                attempts[-1]["feedbackplugins"] = [
                    {"type": "comments", "editorfields": [{"text": text, "format": 0}]},
                    {"type": "file", "fileareas": [{"files": files}]},
                ]
        latest, *previous = attempts
        last = {
            "submission" if assignment == 1 else "teamsubmission": latest["submission"],
            "gradingstatus": self.stage,
            "extensionduedate": user in self.extensions and self.extensions[user].timestamp(),
        }
        status = {"lastattempt": last} | ({"previousattempts": previous} if previous else {})
        if "grade" in latest and not self.is_unreleased():
            status["feedback"] = {"grade": latest["grade"], "plugins": latest["feedbackplugins"]}
        return status

    def is_unreleased(self):
        return self.settings.get("markingworkflow") and self.stage != "released"

    def gradereport_user_get_grade_items(self, form):
        user = int(form["userid"])
        items = [
            {
                "cmid": 40 + assignment,
                "graderaw": self.gradebook.get((assignment, user)),
                "gradeisoverridden": user in self.overridden,
            }
            for assignment in (1, 2)
        ]
        return {"usergrades": [{"gradeitems": items}]}

    def save_grade(self, form):
        """A grade that Moodle will not have is dropped, with the same answer as for any other."""
        assignment, user = int(form["assignmentid"]), int(form["userid"])
        attempts = self.attempts_of(assignment, user)
        key = assignment, user, int(form["attemptnumber"]) % len(attempts)
        if key in self.grades and COMMENT not in form:
            return error("dmlwriteexception", "Error writing to database")
        blank = {"userid": user, "grade": "-1.00000", "grader": 3}
        grade, _, files = self.grades.get(key, (blank, "", []))
        if float(form["grade"]) <= 20 and user not in self.overridden and not self.rubric:
            grade = grade | {"grade": f"{float(form['grade']):.5f}"}
        files = self.drafts[int(form[FILES])] if FILES in form else files
        self.grades[key] = grade, form.get(COMMENT, ""), files
        self.saves += 1
        if key[2] == len(attempts) - 1:  # Saving an earlier attempt does nothing more.
            self.update_gradebook(assignment, user, float(grade["grade"]))
            automatic = self.settings.get("attemptreopenmethod") == "automatic"
            if automatic and len(attempts) != self.settings.get("maxattempts", 3):
                self.reopen(assignment, self.owner(assignment, user))
        return None

    def update_gradebook(self, assignment, user, points):
        due = max(self.due(assignment, user), self.extensions.get(user, DUE))
        if self.settings.get("gradepenalty") and self.attempts_of(assignment, user)[-1][1] > due:
            points -= 20 * PENALTY
        self.gradebook[assignment, user] = None if points < 0 or self.is_unreleased() else points

    def submission(self, assignment, owner, number):
        files, time = self.attempts[assignment, owner][number]
        return {
            "userid": owner if assignment == 1 else 0,
            "groupid": 0 if assignment == 1 else owner or 0,
            "attemptnumber": number,
            "status": "submitted" if files else "reopened" if number else "new",
            "timemodified": int(time.timestamp()),
            "plugins": [{"type": "file", "fileareas": [{"files": files}]}, {"type": "comments"}],
        }

    def listing(self, field, rows):
        if not rows:
            return {"assignments": [], "warnings": [{"warningcode": "3", "message": "None found"}]}
        return {"assignments": [{field: rows}], "warnings": []}


class MoodleTeacher:
    """Sees and changes grades without Jeton. Students go by the start of their address."""

    kind = "Moodle"

    def __init__(self, url, course, token):
        self.url, self.course, self.token = url, course, token
        self.client = httpx.Client(base_url=url, timeout=60, verify=url.startswith("https"))
        [found] = self.call("mod_assign_get_assignments", {"courseids[0]": course})["courses"]
        self.assignments = {a["name"]: a["id"] for a in found["assignments"]}
        users = self.call("core_enrol_get_enrolled_users", {"courseid": course})
        self.users = {user["email"][:3]: user["id"] for user in users}

    def call(self, function, form):
        form = form | {"wstoken": self.token, "wsfunction": function, "moodlewsrestformat": "json"}
        answer = self.client.post("/webservice/rest/server.php", data=form).json()
        assert "exception" not in (answer or ()), answer
        return answer

    def give(self, who, grade, title="toy", comment="", file=None):
        form = {"assignmentid": self.assignments[title], "userid": self.users[who], "grade": grade}
        form |= {"attemptnumber": -1, "addattempt": 0, "workflowstate": "", "applytoall": 0}
        if file:
            sent = self.client.post(
                "/webservice/upload.php", data={"token": self.token}, files={"f": file}
            )
            form[FILES] = sent.json()[0]["itemid"]
        self.call("mod_assign_save_grade", form | {COMMENT: comment, FORMAT: 1})

    def clear(self):
        for title in ("toy", "pairs"):
            for who in ("s01", "s02", "s03", "s04"):
                self.give(who, -1, title, file=("blank.txt", b"-"))

    def feedback(self, who, title="toy"):
        form = {
            "assignid": self.assignments[title],
            "userid": self.users[who],
            "moodlewssettingraw": 1,
        }
        return self.call("mod_assign_get_submission_status", form).get("feedback", {})

    def grade(self, who, title="toy"):
        points = float(self.feedback(who, title).get("grade", {}).get("grade", -1))
        return None if points < 0 else points

    def comment(self, who):
        [plugin] = [p for p in self.feedback(who)["plugins"] if p["type"] == "comments"]
        return plugin["editorfields"][0]["text"]

    def files(self, who, title="toy"):
        plugins = [p for p in self.feedback(who, title).get("plugins", ()) if p["type"] == "file"]
        return {
            file["filename"]: self.client.post(file["fileurl"], data={"token": self.token}).content
            for plugin in plugins
            for file in plugin["fileareas"][0]["files"]
            if file["filename"] != "blank.txt"
        }
