"""Jeton, stock nbgrader and the floor on lab 1, in one run. See docs/performance.md."""

import argparse
import compileall
import platform
import shutil
import sysconfig
import tempfile
from pathlib import Path
from statistics import median

from classroom import LAB, course_with_class, released_course
from floor import floor_seconds, record
from inside import cpu_by_process, with_endless_loop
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
        self.first = run(self.graded.root, "jeton", "grade", LAB, memory=True)
        show("jeton grade, on all cores", self.first.seconds, size, f"{self.first.peak_mb:.0f} MB")
        self.start_up = median(self.grade(1, 1)[0].seconds for _ in range(3))
        show("jeton grade, start-up and one submission", self.start_up)

    def grade(self, size: int, jobs: int) -> tuple[Cost, Workspace]:
        shutil.rmtree(self.scratch / "timed", ignore_errors=True)
        workspace = course_with_class(self.released, self.scratch / "timed", size)
        return run(workspace.root, "jeton", "grade", LAB, "--jobs", jobs, memory=True), workspace

    def again(self, jobs: int) -> Cost:
        cost, workspace = self.grade(self.size, jobs)
        if list(standings(workspace, LAB)) != list(standings(self.graded, LAB)):
            raise SystemExit(f"With {jobs} at a time, the reports differ from the first run's.")
        show(f"jeton grade, {jobs} at a time", cost.seconds, self.size, f"{cost.peak_mb:.0f} MB")
        return cost

    def beside_the_floor(self, jobs: int) -> Cost:
        """Grade the class, then time its floor at once: a machine's speed drifts."""
        cost = self.again(jobs)
        floor = floor_seconds(self.graded, self.scratch / "recordings", jobs)
        whole, apart = cost.seconds / floor, (cost.seconds - self.start_up) / floor
        show("  floor", floor, self.size, f"jeton: {whole:.2f} times, {apart:.2f} start-up apart")
        return cost

    def beside_stock(self, sample: int, seconds_by_jobs: dict[int, float]) -> None:
        start_up, total = stock_seconds(self.graded, self.scratch / "stock", sample)
        each = (total - start_up) / sample
        show("stock nbgrader, start-up", start_up)
        show(f"stock nbgrader, {sample} submissions, start-up apart", total - start_up, sample)
        for jobs, seconds in seconds_by_jobs.items():
            ratio = (start_up + each * self.size) / seconds
            print(f"  jeton, {jobs} at a time: {ratio:.1f} times its throughput")
        for command in QUICK:
            seconds = median(run(self.graded.root, "jeton", *command).seconds for _ in range(3))
            share = f"{seconds / each:.0%} of one stock submission"
            show(f"jeton {command[0]}, all graded", seconds, more=share)

    def from_inside(self) -> None:
        for name, seconds in cpu_by_process(self.graded).items():
            show(f"CPU: {name}", seconds, self.size)
        seconds, wait = with_endless_loop(self.graded)
        show("jeton grade, one endless trainer", seconds, more=f"longest wait {wait:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3, help="how many runs on all cores")
    parser.add_argument("--sample", type=int, default=10, help="how many stock nbgrader grades")
    parser.add_argument("--large", type=int, default=0, help="also grade a class of this size")
    parser.add_argument("--brief", action="store_true", help="only all cores, beside nbgrader")
    options = parser.parse_args()
    if not 0 < options.sample <= options.students >= 3 or options.rounds < 1:
        parser.error("Give at least 3 students, 1 round, and a sample no larger than the class.")
    print(f"Python {platform.python_version()}, {all_cores()} cores, {options.students} students")
    for folder in (sysconfig.get_path("purelib"), Path(jeton.__file__).parent):
        compileall.compile_dir(folder, quiet=2, workers=0)

    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
        benchmark = Benchmark(Path(scratch), options.students)
        cores = benchmark.cores
        if options.brief:
            again = [benchmark.again(cores).seconds for _ in range(options.rounds - 1)]
            seconds = median([benchmark.first.seconds, *again])
            benchmark.beside_stock(options.sample, {cores: seconds})
            return
        record(benchmark.graded, benchmark.scratch / "recordings")
        one_job = benchmark.beside_the_floor(1).seconds
        many = median(benchmark.beside_the_floor(cores).seconds for _ in range(options.rounds))
        print("The reports of all these runs are identical.")
        benchmark.beside_stock(options.sample, {1: one_job, cores: many})
        benchmark.from_inside()
        if size := options.large:
            cost, _ = benchmark.grade(size, cores)
            show(f"jeton grade, {size} students", cost.seconds, size, f"{cost.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
