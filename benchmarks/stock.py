"""Stock nbgrader, with none of Jeton's configuration, on a sample of the same notebooks."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from classroom import LAB
from measure import Cost, run

from jeton.course import Workspace


@dataclass(frozen=True)
class Estimate:
    """The seconds that nbgrader needs to start, and then for each notebook."""

    start_up: float
    each: float

    def for_class(self, size: int) -> float:
        return self.start_up + self.each * size


def time_stock(workspace: Workspace, folder: Path, sample: int) -> tuple[Estimate, Estimate]:
    """Run `autograde` and `generate_feedback`. Return their wall time and their CPU time."""
    shutil.copytree(workspace.release(LAB), folder / "source" / LAB)
    shutil.copy(workspace.source(LAB) / f"{LAB}.ipynb", folder / "source" / LAB)
    for student in workspace.submitters(LAB)[:sample]:
        shutil.copytree(workspace.submitted(student, LAB), folder / "submitted" / student / LAB)
    run(folder, "nbgrader", "generate_assignment", LAB)
    first = _grade(folder)
    if len(list(folder.glob(f"feedback/*/{LAB}/*.html"))) != sample:
        raise SystemExit("Stock nbgrader did not grade the whole sample.")
    # Run again, each command finds its work done, which leaves its start-up.
    second = _grade(folder)

    def estimate(field: str) -> Estimate:
        total, start_up = (sum(getattr(cost, field) for cost in costs) for costs in (first, second))
        return Estimate(start_up, (total - start_up) / sample)

    return estimate("seconds"), estimate("cpu_seconds")


def _grade(folder: Path) -> list[Cost]:
    return [run(folder, "nbgrader", step, LAB) for step in ("autograde", "generate_feedback")]
