"""`jeton review`, used in a real browser as an assistant uses it."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import quote

import pytest
from courses import copy_toy
from playwright.sync_api import expect, sync_playwright

from jeton.course import Workspace
from jeton.course.store.backups import newest_backup
from jeton.errors import UsageError
from jeton.workflow.grade import grade
from jeton.workflow.review import review
from jeton.workflow.status import standings

SCRIPT = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'
ODD_ID = "o'b<img src=x onerror=window.ran=1>"
ANSWER = "Fewer forms: le</w> serves for <unk> too.\n\nBut $5 and *names* are lost."
FLOOR = "def n_chunks(n_tokens, size):\n    return n_tokens // size"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def course(new_toy):
    course = new_toy()
    roster = [f"s0{n},Invented,Student {n},s0{n}@example.org" for n in range(1, 7)]
    quoted = '"' + SCRIPT.replace('"', '""') + '"'
    rows = ["id,first_name,last_name,email", *roster, f"s07,{quoted},{quoted},s07@example.org"]
    (course.root / "rosters/demo.csv").write_text("\n".join(rows))
    for student in ("s01", "s02", "s03", "s05", "s06", ODD_ID):
        course.hand_in(student, course.notebook(student, why=ANSWER))
    course.hand_in("s04", course.notebook("s04", why=ANSWER, n_chunks_answer=FLOOR))
    notebook = course.notebook("s07", why=f"answer {SCRIPT} le</w> [x](javascript:window.ran=1)")
    code = f"""from IPython.display import HTML, SVG, Javascript, Markdown, display
print("printed", {SCRIPT!r})
display(HTML({SCRIPT!r}), Markdown({SCRIPT!r}), Javascript("window.ran=1"))
display(SVG('<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"/>'))
raise ValueError("raised " + {SCRIPT!r})"""
    notebook["cells"][3:3] = [
        {"cell_type": kind, "metadata": {"tags": [f'">{SCRIPT}']}, "source": source}
        for kind, source in [
            ("code", code),
            ("markdown", f"markdown {SCRIPT}"),
            ("raw", f"raw {SCRIPT}"),
        ]
    ]
    for name in (
        "<img src=x onerror=window.ran=1>.ipynb",
        "<img src=y onerror=window.ran=1>.ipynb",
    ):
        course.hand_in("s07", notebook, name)
    assert not grade(course.workspace, "toy").problems
    return course


@contextmanager
def serving(course, *arguments, **environment):
    """Gives the process and the lines that it printed."""
    command = ["jeton", "review", *arguments]
    options = {"cwd": course.root, "stdout": subprocess.PIPE, "env": os.environ | environment}
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process, [process.stdout.readline().strip() for _ in range(3)]
        finally:
            process.send_signal(signal.SIGINT)


@pytest.fixture(scope="module")
def printed(course):
    with serving(course, "--no-browser") as (process, lines):
        yield lines
    assert process.returncode == 0


@pytest.fixture(scope="module")
def origin(printed):
    return printed[-1].partition("/?")[0]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@contextmanager
def tab(browser, origin):
    """A page that can reach only `origin`, and must neither try another host nor throw."""
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    with closing(browser.new_context(base_url=origin)) as context:
        context.route(lambda url: not url.startswith(f"{origin}/"), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        yield page
    assert not faults


@pytest.fixture(scope="module")
def page(browser, origin, printed):
    with tab(browser, origin) as page:
        page.goto(printed[-1])
        yield page


def standing(course, student):
    return next(s for s in standings(course.workspace, "toy") if s.student.id == student)


def open_work(page, student):
    rows = page.request.get("/formgrader/api/submitted_notebooks/toy/toy").json()
    submission = next(row["id"] for row in rows if row["student"] == student)
    assert page.goto(f"/formgrader/submissions/{submission}").ok
    page.wait_for_selector("body[data-ready]")


def enter(page, field, text):
    """Type in a field and leave it. Gives the status of the request that saves it."""
    with page.expect_response(lambda response: response.request.method == "PUT") as saved:
        page.fill(field, text)
        page.keyboard.press("Escape")
    return saved.value.status


def test_nothing_is_served_without_the_token(course, browser, origin):
    assert origin.startswith("http://127.0.0.1:")
    with tab(browser, origin) as stranger:
        for path in ("/", "/?token=wrong", "/formgrader/gradebook", "/formgrader/api/students"):
            assert stranger.goto(path).status == 403
            assert "jeton review" in stranger.inner_text("body")
        button = stranger.request.post("/formgrader/api/submission/toy/s01/autograde")
        assert button.status == 403


def test_the_gradebook_is_backed_up_first(course, printed):
    backup = course.root / printed[0].split()[-1].rstrip(".")
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("SELECT count(*) FROM jeton_result").fetchone() == (8,)


def test_an_assistant_marks_with_the_rubric_in_sight(course, page):
    page.goto("/")
    page.get_by_role("link", name="toy").click()
    page.get_by_role("link", name="Submission #1").wait_for()
    open_work(page, "s01")
    expect(page.locator("#why")).to_be_focused()
    expect(page.get_by_text("One point for a smaller vocabulary")).to_be_in_viewport(ratio=1)
    assert page.locator(".nbgrader_cell:has(#why) pre").inner_text() == ANSWER
    expect(page.get_by_text("Student 1")).to_be_hidden()
    page.keyboard.type("1.5")
    page.keyboard.press("Tab")
    page.keyboard.type("Say what is lost.")
    page.get_by_text("Next to mark").click()
    expect(page.locator(".question[data-name=why] b")).to_have_text("to mark")
    expect(page.locator("#why-comment")).to_have_value("")
    row = course.status()["s01"]
    assert (row["state"], row["questions"]["why"], row["score"]) == ("graded", 1.5, 9.5)
    assert standing(course, "s01").marks["why"].comment == "Say what is lost."


@pytest.fixture(scope="module")
def regraded(course, page, browser, origin, printed):
    """Marks, then new work and a regrade with formgrader open. Gives two pages from before it."""
    for student in ("s02", "s03"):
        open_work(page, student)
        assert enter(page, "#why", "2") == enter(page, "#why-comment", "Good.") == 200
    open_work(page, "s04")
    assert enter(page, "#n_chunks", "0.5") == enter(page, "#split", "1") == 200
    with tab(browser, origin) as changed:
        changed.goto(printed[-1])
        open_work(changed, "s05")
        same = changed.context.new_page()
        open_work(same, "s06")
        for student in ("s03", "s05"):
            course.hand_in(student, course.notebook(student, why="Another answer."))
        course.hand_in("s02", course.notebook("s02", why=ANSWER, n_chunks_answer=FLOOR))
        course.hand_in("s04", course.notebook("s04", why=ANSWER))
        assert grade(course.workspace, "toy", force=True).graded == 8
        yield {"s05": changed, "s06": same}


def test_a_mark_and_its_comment_survive_a_regrade(course, page, regraded):
    marks = standing(course, "s02").marks
    assert (marks["why"].points, marks["why"].comment, marks["n_chunks"].points) == (2, "Good.", 1)
    assert "Good." in course.feedback("s02")
    open_work(page, "s02")
    expect(page.locator("#why")).to_have_value("2")
    expect(page.locator(".question[data-name=n_chunks] b")).to_have_text("1 / 2")


def test_a_changed_answer_goes_back_to_review(course, page, regraded):
    assert (standing(course, "s03").state, standing(course, "s03").score) == ("needs_review", None)
    open_work(page, "s03")
    expect(page.locator(".flag")).to_contain_text("changed after it was marked 2")
    expect(page.locator("#why")).to_have_value("")
    assert enter(page, "#why", "1") == 200
    assert (standing(course, "s03").score, standing(course, "s03").flags) == (9, [])


def test_an_override_does_not_hide_a_new_score(course, page, regraded):
    marks = standing(course, "s04").marks
    assert (marks["n_chunks"].points, marks["n_chunks"].pending) == (2, True)
    assert marks["split"].points == 1  # This answer and its score are as they were.
    open_work(page, "s04")
    expect(page.locator("#n_chunks")).to_be_focused()
    with page.expect_navigation():
        page.keyboard.press("Control+.")  # Passing over a question decides nothing.
    assert standing(course, "s04").marks["n_chunks"].pending
    open_work(page, "s04")
    page.get_by_text("Accept the automatic score").filter(visible=True).click()
    expect(page.locator(".question[data-name=n_chunks] b")).to_have_text("2 / 2")
    assert not standing(course, "s04").marks["n_chunks"].pending


def test_a_page_left_open_cannot_mark_an_answer_that_it_does_not_show(course, regraded):
    assert enter(regraded["s05"], "#why", "2") == 409
    expect(regraded["s05"].get_by_role("alert")).to_contain_text("Not saved. `why` changed")
    assert standing(course, "s05").marks["why"].points is None
    assert enter(regraded["s06"], "#why", "2") == 200
    assert standing(course, "s06").score == 10


def test_a_stale_mark_is_refused_and_ones_own_saves_follow_each_other(course, page, regraded):
    open_work(page, "s06")
    stale = regraded["s06"]
    open_work(stale, "s06")
    assert enter(page, "#count", "1") == enter(page, "#count", "1.5") == 200
    assert enter(stale, "#count_extra_credit", "0.25") == 409
    expect(stale.get_by_role("alert")).to_contain_text("someone else marked it")
    assert standing(course, "s06").marks["count"].points == 1.5
    assert enter(stale, "#split", "1") == 200  # Nobody else touched this question.
    page.evaluate("""() => {
        $("#count").val("0.5").trigger("change");
        $("#count_extra_credit").val("0.25").trigger("change");
        $("#count").val("1").trigger("change");
    }""")
    expect(page.locator(".question[data-name=count] b")).to_have_text("1.25 / 2")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert standing(course, "s06").marks["count"].points == 1.25


def assert_inert(page):
    """No element was made from a student's text, whether or not the page's policy would run it."""
    assert page.evaluate("window.ran") is None
    assert not page.locator("[onerror], [onload], [href^=javascript], img[src=x]").count()
    assert not page.evaluate("[...document.scripts].some(s => s.text.trim() == 'window.ran=1')")


def test_a_notebook_stays_text(page):
    open_work(page, "s07")
    page.get_by_text("Show the name").click()
    assert_inert(page)
    shown = page.inner_text("main")
    for source in ("printed", "raised", "markdown", "raw", "answer"):
        assert f"{source} {SCRIPT}" in shown
    assert "le</w> [x](javascript:" in shown
    assert "onerror=window.ran=1>.ipynb" in shown
    assert SCRIPT in page.inner_text("aside")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("gradebook/toy/toy", SCRIPT),
        ("manage_submissions/toy", SCRIPT),
        ("manage_students", SCRIPT),
        (f"manage_students/{quote(ODD_ID)}", ODD_ID),
        (f"manage_students/{quote(ODD_ID)}/toy", ODD_ID),
    ],
)
def test_names_stay_text_in_lists(page, path, text):
    page.goto(f"/formgrader/{path}")
    page.locator("input[type=search]").fill("o")
    assert text in page.text_content("body")
    expect(page.locator("#main-table a").first).to_be_attached()
    assert_inert(page)


def test_names_stay_text_in_the_api_and_in_dialogues(page):
    page.goto("/formgrader/api/students")
    assert_inert(page)
    page.goto("/formgrader/manage_students")
    page.locator("tr", has_text="s07@").locator(".edit a").click()
    expect(page.locator(".modal-first-name")).to_have_value(SCRIPT)
    assert_inert(page)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("read from the roster")


def test_the_autograde_button_reaches_our_grader(course, page):
    course.hand_in(ODD_ID, course.notebook(ODD_ID, why=ANSWER, n_chunks_answer=FLOOR))
    page.goto("/formgrader/manage_submissions/toy")
    page.locator("tr", has_text=ODD_ID).locator(".autograde a").click()
    expect(page.locator("#success-modal")).to_contain_text("n_chunks: 2.0 before, 1.0 now")
    assert "Your code rounds down." in course.feedback(ODD_ID)
    assert_inert(page)


def test_the_other_buttons_name_a_command_and_change_nothing(course, page):
    def files():
        return {path: path.read_bytes() for path in course.root.rglob("*") if path.is_file()}

    before = files()
    for path, button, command in [
        ("manage_assignments", ".assign a", "jeton release toy"),
        ("manage_assignments", ".generate-feedback a", "jeton export toy"),
        ("manage_submissions/toy", ".generate-feedback a", "jeton export toy"),
        ("manage_submissions/toy", ".release-feedback a", "jeton export toy"),
    ]:
        page.goto(f"/formgrader/{path}")
        page.locator(button).first.click()
        expect(page.locator("#error-modal")).to_contain_text(command)
    for action in ("release", "unrelease", "collect", "release_feedback"):
        reply = page.evaluate("url => $.post(url)", f"/formgrader/api/assignment/toy/{action}")
        assert not json.loads(reply)["success"]
        assert "`jeton " in json.loads(reply)["log"]
    assert files() == before


def test_there_is_no_way_to_a_kernel(course, page):
    notebook = "autograded/demo/s01/toy/toy.ipynb"
    for path in (
        "lab",
        "api/kernels",
        "api/terminals",
        f"notebooks/{notebook}",
        f"files/{notebook}",
    ):
        assert page.request.get(f"/{path}").status == 404
    graded = json.loads((course.root / notebook).read_text())
    assert graded["metadata"]["kernelspec"]["name"] == "do-not-run"
    assert "Do not run" in graded["cells"][0]["source"]


def test_the_browser_opens_on_the_cohort_and_a_stopped_server_is_noticed(course, browser, tmp_path):
    opener = tmp_path / "browser"
    opener.write_text(
        f'#!/bin/sh\nstat -c %a "${{1#file://}}" | cat - "${{1#file://}}" > {opener}.log'
    )
    opener.chmod(0o755)
    course.edit("course_config.py", 'default_cohort="demo"', 'default_cohort="other"')
    other = '"other": Cohort(roster="rosters/demo.csv", seed=2, tokenizers=[]),'
    course.edit("course_config.py", "cohorts={", "cohorts={" + other)
    with (
        serving(course, "--cohort", "demo", BROWSER=str(opener)) as (process, lines),
        tab(browser, lines[-1].partition("/?")[0]) as page,
    ):
        page.goto(lines[-1])
        open_work(page, "s07")
        assert enter(page, "#why-comment", "The last word.") == 200
        process.terminate()
        assert process.wait() == 0
        backup = newest_backup(Workspace.open(course.root, "demo"))
        assert b"The last word." in backup.read_bytes()
        page.fill("#why", "1")
        page.keyboard.press("Escape")
        expect(page.get_by_role("alert")).to_contain_text("Not saved. Is `jeton review` still")
    course.edit("course_config.py", 'default_cohort="other"', 'default_cohort="demo"')
    mode, link = opener.with_suffix(".log").read_text().split("\n")
    assert mode == "600"
    assert lines[-1] in link


def test_a_busy_port_and_an_empty_cohort_are_refused(course, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(UsageError, match="--port"):
        review(course.workspace, busy.getsockname()[1], False, print)
    with pytest.raises(UsageError, match="jeton release"):
        review(copy_toy(tmp_path / "new").workspace, 0, False, print)
