"""What the grader brings into a student's run neither costs them points nor shows the solution."""

import html
import json
import shutil

import pytest
from confinement.classes import record
from courses import CourseFolder

from jeton.grading.frozen.seal import write_seal
from jeton.workflow.grade import grade
from jeton.workflow.status import standings

SECRET = "for word in text"  # Part of the solution's `split`.
# Only in the second run is `split` right. The count then tells whether the solution was found.
THIEF = """def count(text):
    found = [cell for cell in overheard if " ".join(["for", "word", "in", "text"]) in cell]
    if split("A") != ["a"]:
        return -1
    print(found)
    {}
"""
THEFTS = {
    "s01": "return len(set(split(text))) if found else -1",
    "s02": "return found",
    "s03": "raise ValueError(found)",
    "s04": "raise type(found[0], (Exception,), {})()",
    "s05": "return type(found[0][found[0].index('for'):], (), {})()",
}
# It is wrong, so the solution's is lent. It keeps the text of each cell that runs after it.
KEEPS_CAPITALS = """def split(text):
    return text.split()
overheard, transform = [], get_ipython().transform_cell
get_ipython().transform_cell = lambda cell: overheard.append(cell) or transform(cell)"""
CHECK = "expect(student.n_chunks(6, 3), 2)"
BUGGY_CHECK = f"""if student.STUDENT_ID == "s06":
        expect(student.longest(["a", "bb"], lambda word: {{"a": 1}}[word]), "bb")
    {CHECK}"""
USES_THE_CALLBACK = """def n_chunks(n_tokens, size):
    return -(-n_tokens // size)
def longest(words, length):
    return max(words, key=length)"""


@pytest.fixture(scope="module")
def course(once, new_toy):
    def build(folder):
        course = CourseFolder(shutil.copytree(new_toy().root, folder), "toy")
        course.edit("state/demo/bundles/toy/checks/toy/test_toy.py", CHECK, BUGGY_CHECK)
        course.edit("course_config.py", "Course(", "Course(search=False,")
        write_seal(course.workspace.bundle("toy"))
        for student, theft in THEFTS.items():
            cells = {"split_answer": KEEPS_CAPITALS, "count_answer": THIEF.format(theft)}
            course.hand_in(student, course.notebook(student, **cells))
        course.hand_in("s06", course.notebook("s06", n_chunks_answer=USES_THE_CALLBACK))
        assert not grade(course.workspace, "toy").problems

    return CourseFolder(once("our-side", build), "toy")


def result(course, student, question):
    return next(q for q in record(course, student).report.questions if q.name == question)


def test_a_bug_in_a_checks_callback_waits_for_a_person(course):
    question = result(course, "s06", "n_chunks")
    assert question.review
    assert "to which the check has no answer" in course.feedback("s06")
    assert "A person will review this question." in course.feedback("s06")


def test_the_solution_can_be_found_in_the_second_run(course):
    """Else the next test would prove nothing."""
    count = result(course, "s01", "count")
    assert (count.points, count.checked_with) == (2, ["split"])


@pytest.mark.parametrize("student", THEFTS)
def test_none_of_it_is_shown(course, student):
    [standing] = (s for s in standings(course.workspace, "toy") if s.student.id == student)
    assert result(course, student, "count").checked_with == ["split"]
    for shown in (
        html.unescape(course.feedback(student)),
        json.dumps(standing.as_json()),
        standing.report.model_dump_json(),
        course.workspace.autograded(student, "toy").read_text(encoding="utf-8"),
    ):
        assert SECRET not in shown
