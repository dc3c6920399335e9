"""Jeton and stock nbgrader on the same class of lab 1, in one run. See README.md here."""

import argparse
import compileall
import platform
import shutil
import sysconfig
import tempfile
from pathlib import Path
from statistics import mean, median

from classroom import LAB, course_with_class, released_course
from measure import Cost, run
from stock import stock_seconds

import jeton
from jeton.course import Workspace
from jeton.grading.grader import all_cores
from jeton.workflow.status import standings

QUICK = [["grade", LAB], ["status", LAB], ["export", LAB, "--out", "grades.csv"], ["--help"]]


def show(label: str, seconds: float, size: int | None = None, more: str = "") -> None:
    each = f"{seconds / size:7.3f} s each" if size else ""
    print(f"{label:<46}{seconds:8.2f} s  {each}  {more}".rstrip(), flush=True)


class Benchmark:
    """One class. Each timed run of `jeton grade` gets a new copy of it, with nothing graded."""

    def __init__(self, scratch: Path, size: int) -> None:
        self.scratch, self.size, self.cores = scratch, size, all_cores()
        self.released = released_course(scratch / "released")
        self.graded = course_with_class(self.released, scratch / "first", size)
        # Every later run must give these reports. Reading memory takes time, so only this does.
        first = run(self.graded.root, "jeton", "grade", LAB, memory=True)
        show("jeton grade, watched for memory", first.seconds, size, f"{first.peak_mb:.0f} MB")
        self.start_up = median(self.grade(1, 1)[0].seconds for _ in range(3))
        show("jeton grade, start-up and one submission", self.start_up)

    def grade(self, size: int, jobs: int, memory: bool = False) -> tuple[Cost, Workspace]:
        shutil.rmtree(self.scratch / "timed", ignore_errors=True)
        workspace = course_with_class(self.released, self.scratch / "timed", size)
        return run(workspace.root, "jeton", "grade", LAB, "--jobs", jobs, memory=memory), workspace

    def again(self, jobs: int) -> Cost:
        cost, workspace = self.grade(self.size, jobs)
        if list(standings(workspace, LAB)) != list(standings(self.graded, LAB)):
            raise SystemExit(f"With {jobs} at a time, the reports differ from the first run's.")
        show(f"jeton grade, {jobs} at a time", cost.seconds, self.size, f"steal {cost.stolen:.0%}")
        return cost

    def stock(self, sample: int) -> float:
        """Stock nbgrader's time for the whole class, worked out from a sample."""
        shutil.rmtree(self.scratch / "stock", ignore_errors=True)
        start_up, total = stock_seconds(self.graded, self.scratch / "stock", sample)
        whole = start_up + (total - start_up) / sample * self.size
        show(f"stock nbgrader, from {sample}", whole, self.size, f"start-up {start_up:.1f} s")
        return whole

    def in_turns(self, rounds: int, sample: int) -> None:
        """A machine's speed drifts, so each run of Jeton stands between two of stock nbgrader."""
        stock, ratios = [self.stock(sample)], []
        for _ in range(rounds):
            seconds = self.again(self.cores).seconds
            stock.append(self.stock(sample))
            ratios.append(mean(stock[-2:]) / seconds)
        each = ", ".join(f"{ratio:.1f}" for ratio in ratios)
        print(f"Jeton has {median(ratios):.1f} times stock nbgrader's throughput ({each}).")

    def all_graded(self) -> None:
        for command in QUICK:
            seconds = median(run(self.graded.root, "jeton", *command).seconds for _ in range(3))
            show(f"jeton {command[0]}, all graded", seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3, help="how many runs on all cores")
    parser.add_argument("--sample", type=int, default=6, help="how many stock grades each time")
    parser.add_argument("--large", type=int, default=0, help="also grade a class of this size")
    options = parser.parse_args()
    if not 0 < options.sample <= options.students >= 3 or options.rounds < 1:
        parser.error("Give at least 3 students, 1 round, and a sample no larger than the class.")
    print(f"Python {platform.python_version()}, {all_cores()} cores, {options.students} students")
    for folder in (sysconfig.get_path("purelib"), Path(jeton.__file__).parent):
        compileall.compile_dir(folder, quiet=2, workers=0)

    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
        benchmark = Benchmark(Path(scratch), options.students)
        cores = benchmark.cores
        benchmark.in_turns(options.rounds, options.sample)
        benchmark.all_graded()
        if size := options.large:
            cost, _ = benchmark.grade(size, cores, memory=True)
            show(f"jeton grade, {size} students", cost.seconds, size, f"{cost.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
