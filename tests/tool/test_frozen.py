"""Grading reads the release as it was published, whatever happens to the sources."""

import zipfile

from jeton.workflow.grade import grade
from jeton.workflow.release import release


def test_release_has_no_solution_and_its_zip_is_the_folder(toy):
    folder = toy.workspace.release("toy")
    names = {p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file()}
    assert names == {
        "toy.ipynb",
        "labkit.py",
        "lab.json",
        "README.md",
        "requirements.txt",
        "data/text.txt",
    }
    notebook = (folder / "toy.ipynb").read_text()
    assert notebook.count("YOUR CODE HERE") == 4
    assert "SOLUTION" not in notebook and "Rubric" not in notebook and "labkit.tr" not in notebook
    with zipfile.ZipFile(folder.with_suffix(".zip")) as archive:
        assert {n.removeprefix("toy/") for n in archive.namelist() if n[-1] != "/"} == names


def test_edits_move_no_grade_until_released_and_the_data_stays(toy):
    toy.hand_in("s01", toy.notebook("s01", n_chunks_answer="n_chunks = lambda n, s: n // s + 1"))
    text = (toy.root / "source/toy/data/text.txt").read_text()
    toy.edit("tests/hidden/toy/test_toy.py", "n_chunks(6, 3), 2", "n_chunks(8, 3), 3")
    toy.edit("source/toy/data/text.txt", "chat", "perroquet")
    toy.edit("course_config.py", "seed=1", "seed=2")
    grade(toy.workspace, "toy")
    assert toy.status()["s01"]["questions"]["n_chunks"] == 1

    assert release(toy.workspace, "toy").kept_data
    assert (toy.workspace.release("toy") / "data/text.txt").read_text() == text
    assert '"seed": "1/toy"' in (toy.workspace.release("toy") / "lab.json").read_text()
    assert toy.status()["s01"]["state"] == "submitted"
    run = grade(toy.workspace, "toy")
    assert [(c.student, c.question, c.before, c.after) for c in run.changes] == [
        ("s01", "n_chunks", 1, 2)
    ]
    assert run.backup.is_file()

    release(toy.workspace, "toy")
    assert grade(toy.workspace, "toy").unchanged == 1


def test_cohort_may_have_its_own_text(toy):
    (toy.root / "ours.txt").write_text("\ufeff" + "Une cigale chante. " * 9, encoding="utf-8")
    toy.edit("course_config.py", "seed=1", 'seed=1, texts={"toy": {"text.txt": "ours.txt"}}')
    folder = release(toy.workspace, "toy").folder
    assert (folder / "data/text.txt").read_text(encoding="utf-8") == "Une cigale chante. " * 9
