"""A dry run repeats only what an edit touched, and refuses what a whole gate refuses."""

import json
import shutil
import sys

import pytest

from jeton.authoring.memory.digests import check_digests
from jeton.authoring.release import release
from jeton.errors import JetonError
from jeton.grading.grader import Grader
from jeton.grading.notebook.cells import Cell
from jeton.grading.notebook.part import cells_behind

CHECKS = "tests/hidden/toy/test_toy.py"
EXACT = "expect(student.n_chunks(6, 3), 2)"
ONE_WORD = 'expect(student.count("chat"), 1)'
CAPITALS = 'assert student.split("Le Chat") == ["le", "chat"]'
LENGTH = "expect(student.my_length, reference.my_length"
NOTEBOOK = "source/toy/toy.ipynb"
MISTAKES = "tests/hidden/toy/mistakes.py"


@pytest.fixture
def graded(monkeypatch):
    """The notebooks that were really graded."""
    seen, grade = [], Grader.grade
    monkeypatch.setattr(Grader, "grade", lambda *call: seen.append(call[1]) or grade(*call))
    return seen


def dry_run(toy):
    """The refusal, if any, and how each trial met each check."""
    try:
        release(toy.workspace, "toy", dry_run=True)
        refusal = ""
    except JetonError as error:
        refusal = str(error)
    path = toy.root / "state/demo/gate/toy.json"
    results = json.loads(path.read_bytes())["results"] if path.exists() else {}
    facts = ("check", "points", "signature", "evidence")
    return refusal, {
        trial: [(bool(o["failure"]), *(o[fact] for fact in facts)) for o in result["outcomes"]]
        for trial, result in results.items()
    }


@pytest.mark.parametrize(
    ("name", "old", "new", "whole", "in_part"),
    [
        (NOTEBOOK, "Small and quick", "Short and quick", 0, 0),
        (CHECKS, "Mind the capitals.", "Mind capital letters.", 0, 0),
        (MISTAKES, '1)": "n_tokens"', '1)": "(n_tokens + 0)"', 1, 0),
        (CHECKS, EXACT, "expect(student.n_chunks(9, 3), 3)", 0, 7),
        ("source/toy/data/text.txt", "e", "é", 12, 0),
    ],
)
def test_only_what_an_edit_touched_is_graded_again(
    toy, graded, monkeypatch, name, old, new, whole, in_part
):
    monkeypatch.setattr("jeton.authoring.memory.recall.all_cores", lambda: 1)
    toy.edit(name, old, new)
    assert release(toy.workspace, "toy", dry_run=True, new_data=True).checks == 6
    parts = [submission.part.questions for submission in graded if submission.part]
    assert (len(graded) - len(parts), parts) == (whole, [("n_chunks",)] * in_part)


@pytest.mark.parametrize(
    ("old", "new", "refusal"),
    [
        (ONE_WORD, 'expect(student.count("A a"), 1)', ""),
        (CAPITALS, 'assert student.split("Un Chien") == ["un", "chien"]', ""),
        (LENGTH, f"expect(student.MY_TEXT, reference.MY_TEXT); {LENGTH}", ""),
        (CAPITALS, 'assert student.split("le chat") == ["le", "chat"]', "loses no point"),
        (EXACT, "pass", "The blank notebook earns points"),
        (EXACT, f'{EXACT}; expect(student.split("A"), ["a"])', "also costs `n_chunks`"),
        (ONE_WORD, f"{ONE_WORD}; expect(student.n_chunks(1, 2), 1)", "also costs `count`"),
        ('("",)])', '("",)]); assert reference.VARIANT.number != 2', "solution on variant 2"),
        (EXACT, f"{EXACT}; assert student.VARIANT.number != 2", "solution on variant 2"),
        (
            '"n_chunks", points=1)\ndef test_exact_multiple(student):',
            '"n_chunks", points=0.5)\ndef test_new(student):\n    student.my_length\n'
            '@check("n_chunks", points=0.5)\ndef test_exact_multiple(student):',
            "earns points from `test_toy.py::test_new`",
        ),
    ],
)
def test_after_an_edit_to_a_check_it_finds_what_a_whole_gate_finds(toy, old, new, refusal):
    toy.edit(CHECKS, old, new)
    revised, again = dry_run(toy), dry_run(toy)
    shutil.rmtree(toy.root / "state/demo/gate")
    whole = dry_run(toy)
    assert revised[0] == again[0] == whole[0]
    assert refusal in whole[0] and bool(refusal) == bool(whole[0])
    assert revised[1] == whole[1] or "solution" in refusal  # Such a run is not remembered.


def test_a_notebook_with_no_stand_in_meets_only_the_edited_check(toy, graded):
    toy.edit(CHECKS, EXACT, "expect(student.n_chunks(9, 3), 3)")
    assert dry_run(toy)[0] == ""
    solutions = [s.part.checks for s in graded[:2]]
    assert solutions == [("test_toy.py::test_exact_multiple",)] * 2
    assert {s.part.checks for s in graded} == set(solutions)


def test_a_check_that_imports_a_library_is_spared_the_mistakes_of_other_questions(
    toy, graded, monkeypatch
):
    monkeypatch.setattr("jeton.authoring.memory.recall.all_cores", lambda: 1)
    toy.edit(CHECKS, "check, expect\n", "check, expect, imported\n")
    toy.edit(CHECKS, EXACT, f'{EXACT}; imported(student, "math").ceil(1)')
    assert dry_run(toy)[0] == ""
    graded.clear()
    toy.edit(CHECKS, "ceil(1)", "ceil(2)")
    assert dry_run(toy)[0] == ""
    assert len(graded) == 7  # One solution, `floor`, the blank and four of nonsense.


THROUGH_A_MODULE = """
    from contextlib import suppress
    from jeton.grading.checks import StudentFailure, imported
    found = ["a"]
    with suppress(StudentFailure):
        found = imported(student, "{module}").split("a")
    expect(found, ["a"])"""
IN_A_FILE = r"""
MISTAKES[0] = Mistake("in_a_file", ["split", "count"], "Your code keeps capitals.", cells={
    "split_answer": "%%writefile own.py\ndef split(text): return text.split()",
    "count_answer": "from own import split\ndef count(text): return len(set(split(text)))",
})
CORRECT = ["""


@pytest.mark.parametrize("module", ["__main__", "own"])
def test_a_wrong_answer_is_seen_through_a_module(toy, module):
    toy.edit(MISTAKES, "CORRECT = [", IN_A_FILE)
    toy.edit(CHECKS, EXACT, EXACT + THROUGH_A_MODULE.format(module=module))
    assert dry_run(toy)[0] == ""
    toy.edit(CHECKS, '.split("a")', '.split("A")')
    revised = dry_run(toy)[0]
    shutil.rmtree(toy.root / "state/demo/gate")
    assert revised == dry_run(toy)[0]
    assert "`in_a_file` also costs `n_chunks`" in revised


def test_a_helper_of_the_same_question_still_gets_its_stand_in(toy):
    size = r"### BEGIN SOLUTION\ndef size(words): return len(words)\n### END SOLUTION\n"
    toy.edit(NOTEBOOK, "def count(text):", f"{size}def count(text):")
    toy.edit(NOTEBOOK, "len(set(split(text)))", "size(set(split(text)))")
    first = '@check("count", points=1)\ndef test_size(student): expect(student.size([0]), 1)\n'
    second = '@check("count", points=1, uses=["size"])'
    toy.edit(CHECKS, '@check("count", points=2, uses=["split"])', first + second)
    added = """Mistake("no_size", ["count"], "No.", edits={"len(words)": "0"}),"""
    toy.edit(MISTAKES, "MISTAKES = [", f"MISTAKES = [{added}")
    assert dry_run(toy)[0] == ""
    toy.edit(CHECKS, ONE_WORD, 'expect(student.count("chien"), 1)')
    revised = dry_run(toy)
    shutil.rmtree(toy.root / "state/demo/gate")
    assert revised == dry_run(toy)


def test_a_value_computed_later_from_a_wrong_answer_has_no_stand_in(toy):
    toy.edit(NOTEBOOK, "assert my_length > 0", "later = split('A')")
    assert dry_run(toy)[0] == ""
    toy.edit(CHECKS, ONE_WORD, f"{ONE_WORD}; expect(student.later, ['a'])")
    assert "`capitals_kept` also costs `count`" in dry_run(toy)[0]


def imports_nbgrader(toy):
    """Whether a dry run in a new process does."""
    code = (
        "import pathlib, sys, jeton.course, jeton.authoring.release as r\n"
        "r.release(jeton.course.Workspace.open(pathlib.Path.cwd()), 'toy', dry_run=True)\n"
        "print('nbgrader' in sys.modules)"
    )
    return {"True": True, "False": False}[toy.run(sys.executable, "-c", code).stdout.strip()]


def test_nbgrader_is_loaded_only_for_a_changed_notebook_or_a_damaged_memory(toy):
    assert imports_nbgrader(toy)
    toy.edit(CHECKS, EXACT, "expect(student.n_chunks(9, 3), 3)")
    assert not imports_nbgrader(toy)
    (toy.root / "state/demo/gate/toy.notebook.json").write_text('{"results": {"')
    assert imports_nbgrader(toy)
    toy.edit(NOTEBOOK, "Small and quick", "Short and quick")
    assert imports_nbgrader(toy)


def test_a_fault_put_into_a_remembered_notebook_is_found(toy):
    assert dry_run(toy)[0] == ""
    toy.edit(NOTEBOOK, "return len(set(split(text)))", "return len(set(split(text))")
    assert "cell `count_answer` (number 8): line 3 is not Python" in dry_run(toy)[0]
    toy.edit(NOTEBOOK, "return len(set(split(text))", "return len(split(text))")
    assert "fails `test_toy.py::test_different_words`" in dry_run(toy)[0]


def test_a_check_that_another_relies_on_is_not_graded_alone(toy):
    toy.edit(CHECKS, "check, expect\n", "check, expect\nSEEN = []\n")
    toy.edit(CHECKS, CAPITALS, f"SEEN.append(1); {CAPITALS}")
    toy.edit(CHECKS, EXACT, f"{EXACT}; assert SEEN")
    assert dry_run(toy)[0] == ""
    toy.edit(CHECKS, "SEEN.append(1); ", "")
    assert "fails `test_toy.py::test_exact_multiple`" in dry_run(toy)[0]


def test_checks_of_one_name_in_two_files_are_told_apart_unless_one_is_called(tmp_path):
    for name in ("test_a.py", "test_b.py"):
        (tmp_path / name).write_text("def test_size(student): ...")
    assert list(check_digests(tmp_path)[1]) == ["test_a.py::test_size", "test_b.py::test_size"]
    (tmp_path / "helper.py").write_text("from .test_a import test_size")
    assert check_digests(tmp_path)[1] == {}


def test_a_part_has_what_functions_call_later_and_no_other_loop_of_the_same_name():
    sources = ["for x in a: pass", "g = 1", "def f(): return g", "for x in b: y = f()", "g = 2"]
    assert cells_behind([Cell(True, source) for source in sources], ["y"]) == {1, 2, 3, 4}
