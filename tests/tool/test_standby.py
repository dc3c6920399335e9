"""Between two dry runs, a lab's warm process waits with its tokenizers loaded."""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from courses import copy_toy
from faults.running import wait_until

from jeton.authoring.demo_tokenizers import write_stand_in
from jeton.authoring.release import release
from jeton.sandbox.standby import Standby

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="grading needs Linux")


@pytest.fixture
def course(tmp_path):
    course = copy_toy(tmp_path / "course")
    write_stand_in("gpt2", ["le chat et le chien"], course.root / "small")
    tokenizer = 'tokenizers=["our/small"], tokenizer_folders={"our/small": "small"}'
    course.edit("course_config.py", "tokenizers=[]", tokenizer)
    yield course
    (course.root / "state/demo/gate/toy.warm").unlink(missing_ok=True)


def waiting(course):
    """The ids of the course's warm processes."""
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            command = " ".join(process.cmdline())
            if "jeton.sandbox.fork_server" in command and str(course.root) in command:
                found.add(process.pid)
    return found


def test_one_process_serves_dry_runs_until_it_is_out_of_date_or_dismissed(course):
    assert "stay loaded for 15 minutes" in course.jeton("release", "toy", "--dry-run").stdout
    (first,) = waiting(course)
    home = Path((course.root / "state/demo/gate/toy.warm").read_text())
    assert not psutil.Process(first).children()

    course.edit("tests/hidden/toy/test_toy.py", "(6, 3), 2", "(6, 3), 3")
    assert "expected `3`" in course.jeton("release", "toy", "--dry-run", status=1).stderr
    assert waiting(course) == {first}

    course.edit("tests/hidden/toy/test_toy.py", "(6, 3), 3", "(6, 3), 2")
    course.edit("source/toy/data/text.txt", "e", "é")
    course.jeton("release", "toy", "--dry-run")
    wait_until(lambda: first not in waiting(course))
    assert len(waiting(course)) == 1 and not home.exists()

    assert "loaded" not in course.jeton("release", "toy", "--dry-run", "--keep-warm", 0).stdout
    wait_until(lambda: not waiting(course))


def test_it_ends_by_itself_and_the_next_dry_run_starts_another(course):
    for old, new in [("(6, 3), 2", "(9, 3), 3"), ("(9, 3), 3", "(6, 3), 2")]:
        course.edit("tests/hidden/toy/test_toy.py", old, new)
        assert release(course.workspace, "toy", dry_run=True, keep_warm=0.01).stays_warm
        wait_until(lambda: not waiting(course))


def test_a_lab_without_tokenizers_leaves_no_process(toy):
    toy.edit("tests/hidden/toy/test_toy.py", "(6, 3), 2", "(9, 3), 3")
    assert "loaded" not in toy.jeton("release", "toy", "--dry-run").stdout
    assert not waiting(toy)


def test_a_folder_of_another_user_is_not_called(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # A socket's path must be short.
    standby, home = Standby("note", "key", 1), Path("home")
    home.mkdir()
    standby.announce(home)
    with socket.socket(socket.AF_UNIX) as door:
        door.bind("home/key")
        door.listen()
        connection, _ = standby.call()
        connection.close()
        monkeypatch.setattr(os, "getuid", lambda: home.stat().st_uid + 1)
        assert standby.call() is None
