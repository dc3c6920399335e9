"""`labkit.check()` and `labkit.hand_in()`: in JupyterLab, in plain Python and under the grader."""

import io
import json
import os
import secrets
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect
from serve.servers import FLOOR, ONE_TOO_MANY, graded, until

from jeton import labkit


@pytest.fixture
def folder(student, tmp_path, monkeypatch):
    """The lab as the student downloaded it."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    zipfile.ZipFile(io.BytesIO(student.http.get("/labs/toy/download").content)).extractall(tmp_path)
    return tmp_path / "toy"


def python(folder, code, **variables):
    """With the standard library alone."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", f"import labkit; {code}"],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def with_cells(notebook, *sources):
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook["cells"] += [blank | {"id": f"own{n}", "source": s} for n, s in enumerate(sources)]
    return json.dumps(notebook)


def test_in_plain_python_with_a_module_of_ones_own(student, folder):
    notebook = student.notebook(n_chunks_answer=FLOOR, split_answer="from mine import split")
    (folder / "toy.ipynb").write_bytes(notebook)
    (folder / "mine.py").write_text("def split(text):\n    return text.lower().split()")
    token = student.link["token"]
    told = python(folder, "labkit.check(); labkit.hand_in()", JETON_TOKEN=token)
    assert "7 of 8 automatic points" in told and "Your code rounds down." in told
    assert "toy.ipynb, mine.py" in told and token not in told
    assert "The questions are" in python(folder, "labkit.check('nope')", JETON_TOKEN=token)
    assert "Open your personal link" in python(folder, "labkit.hand_in()", JETON_TOKEN="jt_x")


def test_with_no_server_they_say_how_to_hand_in(student, folder, capsys):
    told = python(student.course.workspace.release("toy"), "labkit.check(); labkit.hand_in()")
    assert told.count("upload it on your course's site") == 2
    labkit.check()
    labkit.hand_in()
    assert capsys.readouterr().out.count("To hand in") == 2


def test_under_a_grader_they_do_nothing(student, folder):
    assert python(folder, "labkit.hand_in()", NBGRADER_EXECUTION="autograde") == ""
    calls = "labkit.check()\nlabkit.hand_in()\nlabkit.sign_in()"
    student.post("submissions", with_cells(student.course.notebook(student.name, why="So."), calls))
    standing = graded(student.course, student.name)
    assert (standing.auto_score, standing.report.notes) == (8, [])
    executed = json.loads(student.course.workspace.autograded(student.name, "toy").read_text())
    assert executed["cells"][-1]["outputs"] == []


@pytest.fixture
def jupyter(folder, tmp_path):
    """The address of a JupyterLab on the lab's folder."""
    token, runtime = secrets.token_hex(16), tmp_path / "runtime"
    places = {"JUPYTER_RUNTIME_DIR": runtime, "JUPYTER_CONFIG_DIR": tmp_path / "jupyter"}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--core-mode"]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options += ["--expose-app-in-browser"]
    process = subprocess.Popen(
        [Path(sys.executable).with_name("jupyter-lab"), *options],
        cwd=folder,
        env=os.environ | {n: str(p) for n, p in places.items()} | {"JUPYTER_TOKEN": token},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        written = until(lambda: "".join(p.read_text() for p in runtime.glob("jpserver-*.json")))
        yield f"{json.loads(written)['url']}lab/tree/copy.ipynb?token={token}"
    finally:
        process.terminate()
        process.wait()


def test_in_jupyterlab_what_is_sent_is_what_is_seen(student, folder, jupyter, browser):
    notebook = student.course.notebook(student.name, n_chunks_answer=ONE_TOO_MANY, why="Saved.")
    (folder / "copy.ipynb").write_text(with_cells(notebook, "labkit.check()", "labkit.hand_in()"))
    page = browser.new_page(viewport={"width": 1100, "height": 2600})
    page.set_default_timeout(90_000)
    page.goto(jupyter)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'"
    )
    check, hand_in = (page.locator(".jp-CodeCell").nth(n) for n in (-2, -1))

    def run(cell):
        page.wait_for_timeout(700)  # As a person does.
        cell.locator(".cm-content").click()
        page.keyboard.press("Control+Enter")

    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => {})")
    for cell in (check, hand_in):
        expect(cell).to_contain_text("was skipped", timeout=90_000)
    assert "20 of 20" in (home := student.http.get("/").text) and "Nothing is handed in" in home

    run(check)
    check.locator("input[type=password]").fill(student.link["url"])
    page.keyboard.press("Enter")
    expect(check).to_contain_text("7 of 8 automatic points", timeout=90_000)
    expect(check).to_contain_text("return (n_tokens + size) // size", timeout=90_000)

    written = page.locator(".jp-MarkdownCell", has_text="Saved.")
    written.locator(".jp-RenderedMarkdown").dblclick()
    written.locator(".cm-content").fill("Typed, and neither run nor saved.")
    run(hand_in)
    expect(hand_in).to_contain_text("Your receipt is", timeout=90_000)
    answers = [q.answer for q in graded(student.course, student.name).report.questions]
    assert "Typed, and neither run nor saved." in answers
    token = student.link["token"].encode()
    assert not [p for p in folder.rglob("*") if p.is_file() and token in p.read_bytes()]
    assert (folder.parent / "config/jeton/links.json").stat().st_mode & 0o077 == 0


def test_an_editor_that_does_not_save_is_told_to_save_first(student, folder):
    """A real kernel with no page behind it, so that nothing presses Ctrl+S."""
    from jupyter_client.manager import start_new_kernel

    (folder / "toy.ipynb").write_bytes(student.notebook())
    variables = os.environ | {"JETON_TOKEN": student.link["token"]}
    manager, kernel = start_new_kernel(cwd=folder, env=variables)
    told = []
    try:
        kernel.execute_interactive(
            "import labkit; labkit._SAVE_SECONDS = 0.2; labkit.hand_in()",
            output_hook=lambda message: told.append(str(message["content"])),
        )
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)
    assert "Nothing was sent: save first." in "".join(told)
    assert "Nothing is handed in" in student.http.get("/").text
