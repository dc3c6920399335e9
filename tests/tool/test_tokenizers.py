"""A different or missing tokenizer is an error for student and grader, never a substitute."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from courses import copy_toy
from huggingface_hub import constants
from tokenizers import Tokenizer

from jeton import labkit
from jeton.errors import JetonError
from jeton.grading.frozen.bundle import open_bundle
from jeton.release.pins import locate
from jeton.release.stand_ins import write_stand_in
from jeton.workflow.demo import with_stand_ins
from jeton.workflow.release import release

GPT2 = "openai-community/gpt2"
OWN_LOADING = """
from transformers import AutoTokenizer
assert AutoTokenizer.from_pretrained("our/gpt2").tokenize("3,14") == ["3", ",", "14"]
my_length = len(MY_TEXT)
"""


def student_error(folder):
    code = "import labkit; labkit.tokenizer()"
    return subprocess.run(
        [sys.executable, "-c", code], cwd=folder, capture_output=True, text=True
    ).stderr


def test_tokenizer_from_a_folder_is_shipped_and_verified(toy):
    toy.edit(
        "course_config.py",
        "tokenizers=[]",
        'tokenizers=["our/gpt2"], tokenizer_folders={"our/gpt2": "gpt2"}',
    )
    assert "has no `tokenizer.json`" in toy.jeton("doctor", status=1).stdout
    labkit.copy_tokenizer(labkit.download("openai-community/gpt2", None), toy.root / "gpt2")
    folder = release(toy.workspace, "toy", new_data=True).folder
    shutil.rmtree(toy.root / "gpt2")
    toy.hand_in("s01", toy.notebook("s01", my_length_answer=OWN_LOADING))
    toy.grade()
    assert toy.status()["s01"]["auto_score"] == 8

    for files in (folder, toy.workspace.bundle("toy") / "files"):
        with (files / "tokenizers/our--gpt2/tokenizer.json").open("a") as file:
            file.write(" ")
    assert "are not the tokenizer our/gpt2" in student_error(folder)
    assert "our--gpt2/tokenizer.json` has changed" in toy.grade("--force", status=1).stderr
    shutil.rmtree(folder / "tokenizers")
    assert "our/gpt2 could not be fetched" in student_error(folder)


def test_tokenizer_that_the_hub_lacks_is_named(toy, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    toy.edit("course_config.py", "tokenizers=[]", 'tokenizers=["nobody/nothing"]')
    message = toy.jeton("release", "toy", "--new-data", status=1, env=os.environ).stderr
    assert "`nobody/nothing` of the cohort `demo` could not be fetched" in message
    assert "offline mode is enabled" in message


@pytest.fixture
def course(tmp_path):
    """The toy course with GPT-2, and nothing released."""
    course = copy_toy(tmp_path / "course")
    course.edit("course_config.py", "tokenizers=[]", f'tokenizers=["{GPT2}"]')
    return course


def test_only_the_demo_gets_stand_ins_and_only_offline(course, tmp_path, monkeypatch):
    with monkeypatch.context() as offline:
        offline.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
        offline.setenv("HF_HUB_OFFLINE", "1")
        assert "stand-in tokenizers" in course.jeton("demo", env=os.environ).stdout
        bundle = open_bundle(course.workspace, "toy")
        assert bundle.settings["tokenizers"][GPT2]["stand_in"]
        assert {"tokenizers", "transformers"} < bundle.manifest.environment.keys()
        offline.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
        offline.setattr(constants, "HF_HUB_OFFLINE", True)
        with pytest.raises(JetonError, match="offline mode is enabled"):
            release(course.workspace, "toy")
    assert with_stand_ins(course.workspace, "toy") == (course.workspace, [])


@pytest.mark.parametrize("name", [GPT2, "a/xlm-roberta", "a/bert", "a/other"])
def test_a_stand_in_is_the_same_each_time_and_gives_numbers_back(tmp_path, name):
    texts = ["Le chat et le chien chantent, chacun chez soi, en 2014."] * 2
    for folder in ("first", "second"):
        write_stand_in(name, texts, tmp_path / folder)
    assert labkit.fingerprint(tmp_path / "first") == labkit.fingerprint(tmp_path / "second")
    tokenizer = Tokenizer.from_file(str(tmp_path / "first/tokenizer.json"))
    assert tokenizer.decode(tokenizer.encode("chat 1789").ids) == "chat 1789"
    if name == GPT2:
        model = json.loads((tmp_path / "first/tokenizer.json").read_bytes())["model"]
        made = [merge.replace(" ", "") for merge in model["merges"]] + ["<|endoftext|>"]
        assert [model["vocab"][token] for token in made] == list(range(256, 256 + len(made)))


def test_a_partial_cache_is_completed_and_never_pinned(course, tmp_path, monkeypatch):
    whole, _ = locate(course.workspace, GPT2)
    model = tmp_path / "cache" / whole.parents[1].name
    shutil.copytree(whole.parents[1] / "refs", model / "refs")
    (partial := model / "snapshots" / whole.name).mkdir(parents=True)
    shutil.copy(whole / "tokenizer.json", partial)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(model.parent))
    with monkeypatch.context() as offline:
        offline.setattr(constants, "HF_HUB_OFFLINE", True)
        with pytest.raises(JetonError, match="its cache has only part of it"):
            locate(course.workspace, GPT2)
    if constants.HF_HUB_OFFLINE:
        pytest.skip("completing the cache needs the hub")
    assert locate(course.workspace, GPT2) == (partial, whole.name)
    assert labkit.fingerprint(partial) == labkit.fingerprint(whole)

    (partial / "config.json").unlink()  # As on a student's machine.
    pin = {"revision": whole.name, "fingerprint": labkit.fingerprint(whole)}
    monkeypatch.setattr(labkit, "settings", lambda: {"tokenizers": {GPT2: pin}})
    assert labkit.fingerprint(labkit.tokenizer_folder.__wrapped__(GPT2)) == pin["fingerprint"]
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert locate(course.workspace, GPT2) == (partial, whole.name)
