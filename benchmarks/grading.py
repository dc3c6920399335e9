"""Jeton and stock nbgrader on the same class of lab 1, in one run. See README.md here."""

import argparse
import compileall
import platform
import shutil
import sysconfig
import tempfile
from pathlib import Path
from statistics import mean

from classroom import LAB, MIX, course_with_class, released_course
from floor import floor_seconds
from measure import Cost, run
from stock import time_stock

import jeton
from jeton.course import Workspace
from jeton.grading.grader import all_cores
from jeton.workflow.status import standings

FLOOR_SAMPLE = 40
QUICK = [["grade", LAB], ["status", LAB], ["export", LAB, "--out", "grades.csv"]]


class Benchmark:
    """One class. Each timed run gets a new copy of it, with nothing graded."""

    def __init__(self, scratch: Path, size: int, mix: dict[str, int]) -> None:
        self.scratch, self.size, self.mix = scratch, size, mix
        self.released = released_course(scratch / "released")

    def new_class(self, size: int) -> Workspace:
        folder = Path(tempfile.mkdtemp(dir=self.scratch), "course")
        return course_with_class(self.released, folder, size, self.mix)

    def grade(self, *flags: str, size: int = 0, memory: bool = False) -> tuple[Cost, Workspace]:
        """Time `jeton grade` on a new copy of the class, and print the result."""
        size = size or self.size
        workspace = self.new_class(size)
        cost = run(workspace.root, "jeton", "grade", LAB, *flags, memory=memory)
        line = f"{' '.join(['jeton grade', *flags])}, {size}: {cost.seconds:.1f} s"
        line += f", {cost.cpu_seconds / size:.3f} CPU s each, steal {cost.stolen:.0%}"
        print(line + (f", {cost.peak_mb:.0f} MB" if memory else ""), flush=True)
        return cost, workspace

    def stock(self, sample: int) -> tuple[float, float]:
        """Return stock nbgrader's wall and CPU seconds for the class, worked out from a sample."""
        shutil.rmtree(self.scratch / "stock", ignore_errors=True)
        wall, cpu = time_stock(self.new_class(sample), self.scratch / "stock", sample)
        seconds, cpu_seconds = wall.for_class(self.size), cpu.for_class(self.size)
        print(
            f"stock nbgrader, from {sample}: {seconds:.0f} s, "
            f"{cpu_seconds / self.size:.2f} CPU s each, start-up {wall.start_up:.1f} s",
            flush=True,
        )
        return seconds, cpu_seconds

    def compare(self, sample: int) -> Workspace:
        """Run Jeton between two runs of nbgrader, since a machine's speed drifts."""
        before = self.stock(sample)
        default, graded = self.grade()
        floor = floor_seconds(self.new_class(FLOOR_SAMPLE), self.scratch / "recordings")
        drawing, drawn = self.grade("--draw", memory=True)
        after = self.stock(sample)
        if _scores(graded) != _scores(drawn):
            raise SystemExit("The two runs of Jeton gave different scores.")
        seconds, cpu_seconds = map(mean, zip(before, after, strict=True))
        print(f"Equal work: nbgrader takes {cpu_seconds / drawing.cpu_seconds:.1f} times the CPU.")
        print(f"The default run: nbgrader takes {seconds / default.seconds:.1f} times as long.")
        times = default.cpu_seconds / self.size / floor
        print(f"The floor is {floor:.3f} CPU s each, and the default run {times:.1f} times that.")
        return graded


def _scores(workspace: Workspace) -> list[float | None]:
    return [standing.auto_score for standing in standings(workspace, LAB)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--sample", type=int, default=4, help="how many stock grades each time")
    parser.add_argument("--right", action="store_true", help="a class with only right answers")
    options = parser.parse_args()
    if not 0 < options.sample <= options.students:
        parser.error("Give a sample of at least 1, and no larger than the class.")
    print(f"Python {platform.python_version()}, {all_cores()} cores, {options.students} students")
    for folder in (sysconfig.get_path("purelib"), Path(jeton.__file__).parent):
        compileall.compile_dir(folder, quiet=2, workers=0)

    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
        mix = {"right": 1} if options.right else MIX
        benchmark = Benchmark(Path(scratch), options.students, mix)
        benchmark.grade(size=1)
        graded = benchmark.compare(options.sample)
        for command in QUICK:
            seconds = run(graded.root, "jeton", *command).seconds
            print(f"jeton {command[0]}, all graded: {seconds:.1f} s")


if __name__ == "__main__":
    main()
