"""A dry run repeats only what an edit touched, and refuses what a whole gate refuses."""

import pytest

from jeton.errors import JetonError
from jeton.grading.grader import Grader
from jeton.release.memory.spread import may_differ
from jeton.workflow.release import release

CHECKS = "tests/hidden/toy/test_toy.py"
EXACT = "expect(student.n_chunks(6, 3), 2)"


@pytest.fixture
def graded(monkeypatch):
    """The notebooks that were really graded."""
    seen, grade = [], Grader.grade
    monkeypatch.setattr(Grader, "grade", lambda *call: seen.append(call[1]) or grade(*call))
    return seen


@pytest.mark.parametrize(
    ("name", "old", "new", "trials"),
    [
        ("source/toy/toy.ipynb", "Small and quick", "Short and quick", 0),
        ("tests/hidden/toy/mistakes.py", '1)": "n_tokens"', '1)": "(n_tokens + 0)"', 1),
        (CHECKS, EXACT, "expect(student.n_chunks(9, 3), 3)", 7),
        ("source/toy/data/text.txt", "e", "é", 12),
    ],
)
def test_only_what_an_edit_touched_is_graded_again(toy, graded, name, old, new, trials):
    toy.edit(name, old, new)
    assert release(toy.workspace, "toy", dry_run=True, new_data=True).checks == 6
    assert len(graded) == trials


def test_an_edited_check_that_reads_another_answer_is_refused_each_time(toy):
    toy.edit(CHECKS, EXACT, f'{EXACT}; expect(student.split("A"), ["a"])')
    for _ in range(2):
        with pytest.raises(JetonError, match="`capitals_kept` also costs `n_chunks`"):
            release(toy.workspace, "toy", dry_run=True)


def test_a_difference_spreads_through_calls_arguments_and_errors():
    cells = ["END = 1\nwords = []", "f(words)\nlater = 2", "def g(): return END", "n = len(words)"]
    spread = may_differ(["def f(x): pass", *cells], ["def f(x): x.append(END)", *cells])
    assert spread >= {"f", "words", "later", "n"}
    assert not spread & {"g", "END"}
