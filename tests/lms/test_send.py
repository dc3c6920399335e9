"""`jeton export --to-lms`."""

import sqlite3
from contextlib import closing
from datetime import timedelta

from lms.linked import GRADES, command, linked, send
from lms.serving import DUE

from jeton.db.adjustments import Adjustment, add_adjustments
from jeton.workflow.doctor import Diagnosis, check_link
from jeton.workflow.send_to_lms import export_to_lms


def grades(site, title="toy"):
    return {who: site.grade(who, title) for who in GRADES}


def is_save(request):
    return request.method == "PUT" or request.form.get("wsfunction") == "mod_assign_save_grade"


def test_it_shows_asks_sends_and_then_has_nothing_to_send(site, marked):
    workspace = linked(marked, site)
    for answer in ("n\n", ""):
        said = command(marked.root, "export", "toy", "--to-lms", answer=answer).stdout
        assert "s04: no grade becomes 14, the page" in said and "Nothing was sent." in said
    assert set(grades(site).values()) == {None}
    assert (
        "read back 4 of 4" in command(marked.root, "export", "toy", "--to-lms", answer="y\n").stdout
    )
    assert grades(site) == GRADES | ({"s01": 20} if site.kind == "Moodle" else {})
    assert list(site.files("s02").values()) == [workspace.feedback("s02", "toy").read_bytes()]
    again = send(workspace)
    assert (again.changes, again.unchanged, again.sent) == ([], 4, [])

    add_adjustments(workspace, "toy", "s04", Adjustment("bonus", 0.5, "Well argued"))
    assert send(workspace).changes == ["s04: 14 becomes 15, a new page"]
    [page] = site.files("s04").values()
    assert site.grade("s04") == 15 and page == workspace.feedback("s04", "toy").read_bytes()


def test_a_teachers_grade_is_not_overwritten_unasked(site, marked):
    workspace = linked(marked, site)
    site.give("s01", 3)

    def teacher_types_meanwhile(_):
        site.give("s03", 4)
        return True

    result = export_to_lms(workspace, "toy", teacher_types_meanwhile)
    assert result.sent == ["s02", "s04"] and result.needs_a_person
    assert result.waiting[0].startswith("s01: someone set it to 3 there, and it is 2")
    assert result.failed[0].startswith("s03: someone set it to 4")
    site.give("s02", 5)
    assert send(workspace, overwrite=["S01"]).sent == ["s01"]
    assert grades(site) == {"s01": 20 + (site.kind == "Canvas"), "s02": 5, "s03": 4, "s04": 14}


def test_members_of_a_group_get_their_own_grade_and_page(site, marked):
    workspace = linked(marked, site, "pairs")
    add_adjustments(workspace, "toy", "s01", Adjustment("waive", why="Ill"))
    assert send(workspace).sent == ["s01", "s02"]
    assert site.grade("s01", "pairs") > site.grade("s02", "pairs") == 14.88
    assert list(site.files("s01", "pairs").values()) == [
        workspace.feedback("s01", "toy").read_bytes()
    ]


def test_moodle_keeps_a_teachers_comment_and_files(moodle, marked):
    words = '<p>See <a href="https://example.org/?a=1&amp;b=2">this</a></p>'
    moodle.give("s02", -1, comment=words, file=("notes.txt", b"mine"))
    send(workspace := linked(marked, moodle))
    assert moodle.comment("s02").startswith(f"{words}<p>[Jeton: 1 day(s) late")
    add_adjustments(workspace, "toy", "s02", Adjustment("waive", why="Ill"))
    send(workspace)
    assert moodle.comment("s02") == words
    assert len(files := moodle.files("s02")) == 2 and files["notes.txt"] == b"mine"


def test_the_doctor_checks_the_link(site, marked):
    check_link(linked(marked, site), ["toy"], found := Diagnosis())
    assert "5 students in the course" in found.fine[0] and not found.problems
    marked.edit("course_config.py", "2026-10-05 23:59", "2026-10-06 23:59")
    check_link(marked.workspace, ["toy"], found)
    assert "`toy` is due on 2026-10-05 23:59" in found.problems[0]


def test_an_interrupted_run_goes_on_and_nothing_arrives_twice(local_site, marked):
    workspace, down = linked(marked, local_site), (503, b"", {})
    local_site.faults += [(is_save, local_site.lose_answer)] * 2 + [(bool, down)] * 4
    result = send(workspace)
    assert result.sent == ["s01"] and "run the command again" in result.failed[0]
    add_adjustments(workspace, "toy", "s02", Adjustment("waive", why="Ill"))
    assert send(workspace).sent == ["s02", "s03", "s04"]  # The unseen grade of s02 was ours.
    assert not send(workspace).changes
    assert local_site.saves == 5


def test_a_lost_record_overwrites_nothing_and_resends_nothing(local_site, marked):
    send(workspace := linked(marked, local_site))
    with closing(sqlite3.connect(workspace.gradebook)) as db, db:
        db.execute("DELETE FROM jeton_sent")
    add_adjustments(workspace, "toy", "s04", Adjustment("bonus", 1, "Why not"))
    result = send(workspace)
    assert (result.changes, result.unchanged, len(result.waiting)) == ([], 3, 1)


def test_what_moodle_drops_in_silence_is_reported(local_moodle, marked):
    local_moodle.overridden, local_moodle.rubric = {5}, True
    result = send(linked(marked, local_moodle))
    assert "s01: this grade is locked or overridden" in result.waiting[0]
    assert not result.sent and "this did not stay (no grade becomes 14)" in result.failed[-1]


def test_moodles_own_penalty_and_unreleased_feedback_hold_a_grade_back(local_moodle, marked):
    local_moodle.give("s01", -1, comment="Unseen")
    local_moodle.settings = {"markingworkflow": 1, "gradepenalty": 1}
    result = send(workspace := linked(marked, local_moodle))
    assert result.sent == ["s03", "s04"]
    assert "not released" in result.waiting[0] and "own late penalty" in result.waiting[1]
    assert not send(workspace).changes


def test_nobody_pays_for_lateness_twice_nor_escapes_it(canvas, marked):
    canvas.deduction = 2
    workspace = linked(marked, canvas)
    marked.edit("course_config.py", "percent_per_day=7.5", "percent_per_day=0")
    send(marked.workspace)
    assert canvas.grade("s02") == 17.5 - 2 and not send(marked.workspace).changes
    assert "no second late penalty" in send(workspace).changes[0]
    assert grades(canvas) == GRADES and not send(workspace).changes


def test_excuses_go_both_ways_and_later_work_is_not_graded_unseen(canvas, marked):
    workspace = linked(marked, canvas)
    add_adjustments(workspace, "toy", "s01", Adjustment("excuse", why="Ill"))
    canvas.submissions[1, 6]["excused"] = True
    canvas.hand_in(1, 7, b"{}", DUE + timedelta(9))
    result = send(workspace)
    assert canvas.submissions[1, 5]["excused"] and result.sent == ["s01", "s04"]
    assert "s02: someone set it to excused" in result.waiting[0]
    assert "s03: work was handed in after" in result.waiting[1]


def test_one_grade_for_a_canvas_group_must_be_every_members(canvas, marked):
    canvas.individually = False
    workspace = linked(marked, canvas, "pairs")
    assert send(workspace).sent == ["s01", "s02"]
    add_adjustments(workspace, "toy", "s01", Adjustment("bonus", 1, "Why not"))
    result = send(workspace)
    assert not result.sent and "each student individually" in result.waiting[0]
    assert canvas.grade("s01", "pairs") == canvas.grade("s02", "pairs") == 14.88
