"""A different or missing tokenizer is an error for student and grader, never a substitute."""

import shutil
import subprocess
import sys

from jeton import labkit
from jeton.workflow.release import release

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
    folder = release(toy.workspace, "toy").folder
    shutil.rmtree(toy.root / "gpt2")
    toy.hand_in("s01", toy.notebook("s01", my_length_answer=OWN_LOADING))
    toy.grade()
    assert toy.status()["s01"]["auto_score"] == 8

    for files in (folder, toy.workspace.bundle("toy") / "files"):
        with (files / "tokenizers/our--gpt2/tokenizer.json").open("a") as file:
            file.write(" ")
    assert "are not the tokenizer our/gpt2" in student_error(folder)
    assert "are not the tokenizer our/gpt2" in toy.grade("--force", status=1).stderr
    assert toy.status()["s01"]["auto_score"] == 8
    shutil.rmtree(folder / "tokenizers")
    assert "our/gpt2 could not be fetched" in student_error(folder)


def test_tokenizer_that_the_hub_lacks_is_named(toy, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    toy.edit("course_config.py", "tokenizers=[]", 'tokenizers=["nobody/nothing"]')
    message = toy.jeton("release", "toy", status=1).stderr
    assert "`nobody/nothing` of the cohort `demo` could not be fetched" in message
