"""nbgrader's own commands give our scores, or refuse."""

import os

import nbformat
from nbgrader.api import Gradebook
from nbgrader.utils import determine_grade, is_grade


def test_autograde_gives_the_same_scores(new_toy):
    ours, stock = new_toy(), new_toy()
    for course in (ours, stock):
        notebook = course.notebook("s01", n_chunks_answer="n_chunks = lambda n, s: n // s")
        notebook["cells"].append(notebook["cells"][4] | {"id": "pasted-twice"})
        course.hand_in("s01", notebook)
        doubtful = course.notebook("s02")
        next(c for c in doubtful["cells"] if c["id"] == "count_answer")["cell_type"] = "markdown"
        course.hand_in("s02", doubtful)
        course.hand_in("s03")
    assert "s02: A person must check the score of `count`" in ours.grade(status=1).stderr
    backups = stock.workspace.folder("state") / "backups"
    before = len(list(backups.glob("*.db")))
    stock.run("nbgrader", "autograde", "toy")
    assert len(list(backups.glob("*.db"))) == before + 1
    assert stock.status() == ours.status()
    expected = {"split": 2, "count": 2, "n_chunks": 1, "my_length": 2, "why": 0}
    assert stock.status()["s01"]["questions"] == expected
    for course in (ours, stock):
        with Gradebook(f"sqlite:///{course.workspace.gradebook}", "demo") as book:
            grades = book.find_submission_notebook("toy", "toy", "s01").grades
            assert {grade.name: grade.score for grade in grades} == expected
        cells = nbformat.read(course.workspace.autograded("s01", "toy"), 4).cells
        assert {c.id: determine_grade(c)[0] for c in cells if is_grade(c)} == expected


def test_commands_that_would_skip_the_gate_or_leak_refuse(toy):
    toy.hand_in("s01")
    toy.grade()
    kept = [toy.workspace.release("toy") / "toy.ipynb", toy.workspace.feedback("s01", "toy")]
    before = [path.read_bytes() for path in kept]
    for command, instead in [
        ("generate_assignment", "jeton release"),
        ("generate_feedback", "jeton grade"),
    ]:
        assert instead in toy.run("nbgrader", command, "toy", "--force", status=1).stderr
    assert [path.read_bytes() for path in kept] == before


def test_wrong_cohort_stops_nbgrader(toy):
    done = toy.run("nbgrader", "autograde", "toy", status=1, env=os.environ | {"JETON_COHORT": "x"})
    assert "has no cohort `x`" in done.stderr
