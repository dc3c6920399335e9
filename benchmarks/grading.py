"""Jeton, stock nbgrader and the floor on lab 1, in one run. See docs/performance.md."""

import argparse
import compileall
import platform
import sysconfig
import tempfile
from pathlib import Path

from classroom import LAB, course_with_class, released_course
from floor import floor_seconds, record
from measure import run
from stock import stock_seconds

import jeton
from jeton.course import Workspace
from jeton.grading.grader import all_cores
from jeton.workflow.status import standings


def show(label: str, seconds: float, size: int | None = None, more: str = "") -> None:
    each = f"{seconds / size:7.3f} s each" if size else ""
    print(f"{label:<46}{seconds:8.2f} s  {each}  {more}".rstrip(), flush=True)


def grade(workspace: Workspace, jobs: int):
    return run(workspace.root, "jeton", "grade", LAB, "--jobs", jobs, memory=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--sample", type=int, default=10, help="how many stock nbgrader grades")
    parser.add_argument("--large", type=int, default=0, help="also grade a class of this size")
    options = parser.parse_args()
    size, cores = options.students, all_cores()
    print(f"Python {platform.python_version()}, {cores} cores, {size} submissions", flush=True)
    for folder in (sysconfig.get_path("purelib"), Path(jeton.__file__).parent):
        compileall.compile_dir(folder, quiet=2, workers=0)

    with tempfile.TemporaryDirectory(prefix="benchmark-") as name:
        scratch = Path(name)
        released = released_course(scratch / "released")
        start_up = grade(course_with_class(released, scratch / "one", 1), 1).seconds
        show("jeton grade, start-up and one submission", start_up)
        classes = {
            jobs: course_with_class(released, scratch / f"jobs{jobs}", size) for jobs in (cores, 1)
        }
        costs = {}
        for jobs, workspace in classes.items():
            cost = costs[jobs] = grade(workspace, jobs)
            show(
                f"jeton grade, {jobs} at a time, with start-up",
                cost.seconds,
                size,
                f"{cost.peak_mb:.0f} MB",
            )
        if list(standings(classes[1], LAB)) != list(standings(classes[cores], LAB)):
            raise SystemExit("The reports differ between one job and many.")
        print("The reports of the two runs are identical.")

        workspace = classes[cores]
        begin, total = stock_seconds(workspace, scratch / "stock", options.sample)
        each = (total - begin) / options.sample
        show("stock nbgrader, start-up", begin)
        show(
            f"stock nbgrader, {options.sample} submissions, start-up apart",
            total - begin,
            options.sample,
        )
        for jobs, cost in costs.items():
            print(
                f"  {jobs} at a time: {(begin + each * size) / cost.seconds:.1f} times stock's "
                "throughput"
            )
        for command in (
            ["grade", LAB],
            ["status", LAB],
            ["export", LAB, "--out", "grades.csv"],
            ["--help"],
        ):
            seconds = run(workspace.root, "jeton", *command).seconds
            show(
                f"jeton {command[0]}, all graded",
                seconds,
                more=f"{seconds / each:.0%} of one stock submission",
            )

        record(workspace, scratch / "recordings")
        for jobs, cost in costs.items():
            floor = floor_seconds(workspace, scratch / "recordings", jobs)
            ratios = (
                f"{cost.seconds / floor:.2f} times, {(cost.seconds - start_up) / floor:.2f} "
                "start-up apart"
            )
            show(f"floor, {jobs} at a time", floor, size, f"jeton takes {ratios}")

        if options.large:
            cost = grade(course_with_class(released, scratch / "large", options.large), cores)
            show(
                f"jeton grade, {options.large} submissions",
                cost.seconds,
                options.large,
                f"{cost.peak_mb:.0f} MB",
            )


if __name__ == "__main__":
    main()
