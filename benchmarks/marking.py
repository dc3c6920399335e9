"""How long Enter takes to bring the next answer, in Chromium, in a class of invented students.

    python benchmarks/marking.py [--students 3000] [--answers 100]

One notebook of lab 1 is graded. Each student gets its report, with written answers of their own.
"""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from classroom import LAB, course_with_class, released_course
from playwright.sync_api import sync_playwright

from jeton.course import Workspace
from jeton.db.attempts import insert_attempt, read_attempts
from jeton.db.connection import transaction
from jeton.db.gradebook import save_student
from jeton.db.results import add_result, read_results
from jeton.grading.frozen.bundle import open_bundle
from jeton.marking.new_scores import record_scores
from jeton.workflow.grade import grade

# From the key to the first frame with the next answer.
TIMER = """() => { window.took = new Promise((done) => addEventListener("keydown", (key) => {
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - key.timeStamp)));
    }).observe(document.querySelector("#card"), { childList: true });
}, { once: true, capture: true })); }"""


def enlarge(workspace: Workspace, size: int) -> str:
    """Copy the one graded student, and give a written question."""
    written = [q for q in open_bundle(workspace, LAB).manifest.questions if q.kind == "written"]
    words, chance = " ".join(q.rubric for q in written).split(), random.Random(0)
    manifest = open_bundle(workspace, LAB).manifest
    with transaction(workspace, write=True) as db:
        model = read_attempts(db, LAB, "b0000").counted
        result = read_results(db, LAB, "b0000").latest
        for student in (f"b{number:04}" for number in range(1, size)):
            report = result.report.model_copy(deep=True)
            for question in report.questions:
                if question.kind == "written":
                    question.answer = " ".join(chance.choices(words, k=70))
            attempt = insert_attempt(db, model.model_copy(update={"student": student}))
            save_student(db, student, "", "", "")
            record_scores(db, manifest, attempt, None, report, None)
            add_result(db, attempt, result.rules, result.engine, report, "first grading")
            (path := workspace.autograded(student, LAB)).parent.mkdir(parents=True)
            path.hardlink_to(workspace.autograded("b0000", LAB))
    return written[0].name


def measure(workspace: Workspace, question: str, answers: int) -> None:
    command = [Path(sys.executable).with_name("jeton"), "review", "--no-browser"]
    with subprocess.Popen(command, cwd=workspace.root, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = [server.stdout.readline().strip() for _ in range(3)][-1]
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page()
                page.goto(address)
                start = time.perf_counter()
                page.goto(f"{page.url}/{LAB}/questions/{question}")
                page.wait_for_selector("form.marks")
                print(f"The first answer, with the sorting: {time.perf_counter() - start:.1f} s")
                times = []
                for _ in range(answers):
                    page.keyboard.press("a")
                    page.evaluate(TIMER)
                    page.keyboard.press("Enter")
                    times.append(page.evaluate("window.took"))
                print(page.inner_text("#tally"))
        finally:
            server.terminate()
    median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(f"Enter to the next answer: median {median:.0f} ms, 95th percentile {slow:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=3000)
    parser.add_argument("--answers", type=int, default=100)
    parser.add_argument("--released", type=Path, help="a course with lab 1 released and no work")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        released = options.released or released_course(Path(name, "released"))
        workspace = course_with_class(released, Path(name, "course"), 1)
        grade(workspace, LAB)
        measure(workspace, enlarge(workspace, options.students), options.answers)


if __name__ == "__main__":
    main()
