"""A server that answers as Moodle 4.5.6 did to an assistant, and a teacher for it or a real one."""

from collections import defaultdict

import httpx
from lms.serving import DUE, EXTENDED, HANDED_IN, NOTEBOOKS, PEOPLE, TEAMS, Site, team_of

from jeton.lms.live.moodle import FUNCTIONS

COMMENT = "plugindata[assignfeedbackcomments_editor][text]"
FORMAT = "plugindata[assignfeedbackcomments_editor][format]"
FILES = "plugindata[files_filemanager]"


def error(code, message):
    return {"exception": "core\\exception\\moodle_exception", "errorcode": code, "message": message}


class MoodleSite(Site):
    """Its assignment 1 is `toy`, and 2 is `pairs`."""

    course = 2

    def __init__(self):
        super().__init__()
        self.stored, self.drafts, self.grades = [], defaultdict(list), {}
        self.settings, self.stage = {}, "notmarked"
        self.overridden, self.rubric = set(), False
        self.extensions, self.teams = {7: EXTENDED[7]}, {user: team_of(user) for user in PEOPLE}
        self.work = {
            (1, user): (self.file("toy.ipynb", NOTEBOOKS[user]), HANDED_IN[user]) for user in PEOPLE
        } | {
            (2, team): (self.file("toy.ipynb", NOTEBOOKS[user]), HANDED_IN[user])
            for team, user in {1: 5, 2: 8}.items()
        }

    def file(self, name, content):
        self.stored.append(content)
        url = f"{self.url}/webservice/pluginfile.php/{len(self.stored) - 1}"
        return {"filename": name, "filepath": "/", "filesize": len(content), "fileurl": url}

    def answer(self, request):
        form = request.form
        if request.path == "/webservice/rest/server.php":
            if form["wstoken"] != self.token:
                return error("invalidtoken", "Invalid token - token not found")
            return getattr(self, form["wsfunction"].removeprefix("mod_assign_"))(form)
        if form.get("token") != self.token:
            return {"error": "Invalid token - token not found", "errorcode": "invalidtoken"}
        if request.path == "/webservice/upload.php":
            draft = int(form.get("itemid", 0)) or len(self.drafts) + 1
            self.drafts[draft] += [self.file(*file) for file in request.files]
            return [{"itemid": draft}]
        return 200, self.stored[int(request.path.rpartition("/")[2])], {}

    def core_webservice_get_site_info(self, _):
        functions = [{"name": name} for name in FUNCTIONS]
        return {
            "fullname": "Tess Assistant",
            "functions": functions,
            "downloadfiles": 1,
            "uploadfiles": 1,
        }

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
        }
        usual["configs"] = [on | {"plugin": "file"}, on | {"plugin": "comments"}]
        listed = [
            usual | {"id": n, "cmid": 40 + n, "name": name, "teamsubmission": n - 1} | self.settings
            for n, name in {1: "toy", 2: "pairs"}.items()
        ]
        return {"courses": [{"assignments": listed}], "warnings": []}

    def list_participants(self, form):
        teams = self.teams if form["assignid"] == "2" else {}
        return [
            {"id": user} | ({"groupid": team, "groupname": TEAMS[team][0]} if team else {})
            for user in PEOPLE
            for team in [teams.get(user)]
        ]

    def get_participant(self, form):
        overridden = (form["assignid"], form["userid"]) == ("1", "8")
        return {"duedate": int((EXTENDED[8] if overridden else DUE).timestamp())}

    def get_user_flags(self, _):
        flags = [
            {"userid": u, "extensionduedate": int(t.timestamp())}
            for u, t in self.extensions.items()
        ]
        return self.listing("userflags", flags)

    def get_submissions(self, form):
        asked = int(form["assignmentids[0]"])
        return self.listing(
            "submissions", [self.submission(*k) for k in self.work if k[0] == asked]
        )

    def get_grades(self, form):
        asked = int(form["assignmentids[0]"])
        return self.listing("grades", [g[0] for key, g in self.grades.items() if key[0] == asked])

    def get_submission_status(self, form):
        assignment, user = key = int(form["assignid"]), int(form["userid"])
        field, owner = (
            ("submission", user) if assignment == 1 else ("teamsubmission", self.teams[user])
        )
        status = {"lastattempt": {"gradingstatus": self.stage}}
        if (assignment, owner) in self.work:
            status["lastattempt"][field] = self.submission(assignment, owner)
        if key in self.grades and not (
            self.settings.get("markingworkflow") and self.stage != "released"
        ):
            grade, comment, files = self.grades[key]
            text = comment if form.get("moodlewssettingraw") else f"<div>{comment}</div>"
            plugins = [
                {"type": "comments", "editorfields": [{"text": text, "format": 0}]},
                {"type": "file", "fileareas": [{"files": files}]},
            ]
            status["feedback"] = {"grade": grade, "plugins": plugins}
        return status

    def gradereport_user_get_grade_items(self, form):
        item = {"cmid": 41, "gradeisoverridden": int(form["userid"]) in self.overridden}
        return {"usergrades": [{"gradeitems": [item]}]}

    def save_grade(self, form):
        """A grade that Moodle will not have is dropped, with the same answer as for any other."""
        key = int(form["assignmentid"]), int(form["userid"])
        if key in self.grades and COMMENT not in form:
            return error("dmlwriteexception", "Error writing to database")
        grade, _, files = self.grades.get(key, ({"userid": key[1], "grade": "-1.00000"}, "", []))
        if float(form["grade"]) <= 20 and key[1] not in self.overridden and not self.rubric:
            grade = grade | {"grade": f"{float(form['grade']):.5f}"}
        files = self.drafts[int(form[FILES])] if FILES in form else files
        self.grades[key] = grade, form.get(COMMENT, ""), files
        self.saves += 1
        return None

    def submission(self, assignment, owner):
        file, time = self.work[assignment, owner]
        return {
            "userid": owner if assignment == 1 else 0,
            "groupid": 0 if assignment == 1 else owner,
            "status": "submitted",
            "timemodified": int(time.timestamp()),
            "plugins": [{"type": "file", "fileareas": [{"files": [file]}]}, {"type": "comments"}],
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
