"""`jeton publish`: when it refuses, and what students get."""

import json
from datetime import UTC, datetime

import nbformat
import pytest
from courses import REPOSITORY
from term.commands import adjust, jeton, set_policy

from jeton.grading.frozen.bundle import open_bundle
from jeton.grading.notebook.cells import read_cells
from jeton.release.solution import model_answer, solved_notebook
from jeton.workflow.publish import open_deadlines, published_solution


def test_extensions_and_slip_days_keep_it_open(marked):
    def waiting(day):
        return "".join(open_deadlines(marked.workspace, "toy", datetime(2026, 10, day, tzinfo=UTC)))

    assert "the whole cohort" in waiting(5)
    assert "`demo`: s03, until 2026-10-06 23:59" in waiting(6) and not waiting(7)
    adjust(marked, "s07", "--extend", 3)
    assert "`demo`: s07," in waiting(7)
    adjust(marked, "s07", "--excuse")
    assert not waiting(7)
    set_policy(marked, "slip_days=2")
    assert "s08" in waiting(7) and not waiting(9)


def test_another_cohort_holds_it_back_and_the_solution_is_run(marked):
    later = 'timezone="UTC", deadlines={"toy": "2999-01-01"}'
    cohort = f'"next": Cohort(roster="none.csv", seed=2, tokenizers=[], {later}),'
    marked.edit("course_config.py", "cohorts={", "cohorts={" + cohort)
    assert "`next`: the whole cohort" in jeton(marked, "publish", "toy", status=1)
    assert published_solution(marked.workspace, "toy") is None
    jeton(marked, "publish", "toy", "--force")
    text = published_solution(marked.workspace, "toy").read_text(encoding="utf-8")
    nbformat.validate(notebook := nbformat.reads(text, 4))
    cells = {cell.id: cell for cell in notebook.cells}
    assert "word.lower()" in cells["split_answer"].source and "Fewer forms" in cells["why"].source
    assert "Your text" in cells["picture"].outputs[0].data["text/plain"]
    for secret in ("Rubric", "One point for", "SOLUTION", "test_", "Le chat", "staff", "nbgrader"):
        assert secret not in text


def test_the_answers_take_the_translations(marked):
    bundle = open_bundle(marked.workspace, "toy")
    bundle.manifest.language = "fr"
    words = {"The words of `text`, in lower case.": "Les mots.", "my_length = ...": "à vous"}
    cells = {cell["id"]: cell["source"] for cell in solved_notebook(bundle, words)["cells"]}
    assert '"""Les mots."""' in cells["split_answer"]
    assert cells["my_length_answer"] == "# à vous\nmy_length = len(MY_TEXT)"
    assert cells["why"].startswith("**Réponse type, en anglais**")


@pytest.mark.parametrize("lab", sorted(p.name for p in (REPOSITORY / "source").glob("lab*")))
def test_each_model_answer_comes_without_its_rubric(lab):
    cells = read_cells(json.loads((REPOSITORY / "source" / lab / f"{lab}.ipynb").read_bytes()))
    for answer in (model_answer(cell.source) for cell in cells if cell.role == "written"):
        assert len(answer) > 100
        assert not [word for word in ("Rubric", "- 0.", "Accept") if word in answer]
