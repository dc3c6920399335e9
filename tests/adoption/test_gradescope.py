"""The autograder zip, run by its own two scripts in Gradescope's layout."""

import json
import os
import shutil
import subprocess

import pytest

# A network namespace with nothing in it, where the system lets us make one.
NO_NETWORK = ["unshare", "--net", "--map-root-user"]


@pytest.fixture
def autograder(demo_course, once, tmp_path):
    def build(root):
        built = demo_course.jeton("gradescope", "lab1_bpe", "--out", root / "a.zip")
        assert "points to 16" in built.stdout
        subprocess.run(["unzip", "-q", root / "a.zip", "-d", root / "source"], check=True)
        subprocess.run(["bash", "source/setup.sh"], cwd=root, check=True)

    (tmp_path / "source").symlink_to(once("autograder", build) / "source")
    shutil.copy(tmp_path / "source/run_autograder", tmp_path)
    return tmp_path


def run(root, files):
    if subprocess.run([*NO_NETWORK, "true"]).returncode:
        pytest.skip("this system cannot run a program without its network")
    for name in ("submission", "results"):
        (root / name).mkdir()
    for name, content in files.items():
        (root / "submission" / name).write_bytes(content)
    users = [{"id": 1, "name": "Invented", "email": "invented@example.org"}]
    (root / "submission_metadata.json").write_text(json.dumps({"id": 1, "users": users}))
    bare = {"PATH": os.defpath, "HOME": str(root / "home")}
    subprocess.run([*NO_NETWORK, "./run_autograder"], cwd=root, env=bare, check=True)
    return json.loads((root / "results/results.json").read_bytes())


def test_scores_are_those_of_jeton_grade_and_wait_for_publication(autograder, demo_course):
    status = demo_course.status()["s05"]
    work = (demo_course.workspace.submitted("s05", "lab1_bpe") / "lab1_bpe.ipynb").read_bytes()
    results = run(autograder, {"lab1_bpe (1).ipynb": work})
    tests = {test["name"]: test for test in results["tests"] if test["max_score"]}
    scores = {name: test["score"] for name, test in tests.items()}
    assert scores.items() <= status["questions"].items()
    assert 0 < sum(scores.values()) == status["auto_score"] < status["auto_max"]
    assert all(test["output"] for test in tests.values() if test["score"] < test["max_score"])
    assert {test["visibility"] for test in results["tests"]} == {"after_published"}
    assert "score" not in results
    assert "was read" in results["output"]


def test_unreadable_work_is_explained_at_once(autograder):
    assert "is a `PDF` file" in run(autograder, {"lab1_bpe.ipynb": b"%PDF-1.7"})["output"]


def test_zip_holds_nothing_about_students(autograder):
    assert "roster" in (settings := (autograder / "source/course/course.json").read_text())
    assert "demo.csv" not in settings and "spring" not in settings
    assert not [p for p in (autograder / "source/course").rglob("*") if p.suffix in (".db", ".csv")]
