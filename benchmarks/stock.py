"""Stock nbgrader, with none of Jeton's configuration, on a sample of the same notebooks."""

import shutil
from pathlib import Path

from classroom import LAB
from measure import run

from jeton.course import Workspace


def stock_seconds(workspace: Workspace, folder: Path, sample: int) -> tuple[float, float]:
    """The start-up of its two commands, and the time of `autograde` and `generate_feedback`."""
    shutil.copytree(workspace.release(LAB), folder / "source" / LAB)
    shutil.copy(workspace.source(LAB) / f"{LAB}.ipynb", folder / "source" / LAB)
    for student in workspace.submitters(LAB)[:sample]:
        shutil.copytree(workspace.submitted(student, LAB), folder / "submitted" / student / LAB)
    run(folder, "nbgrader", "generate_assignment", LAB)
    steps = ("autograde", "generate_feedback")
    total = sum(run(folder, "nbgrader", step, LAB).seconds for step in steps)
    if len(list(folder.glob(f"feedback/*/{LAB}/*.html"))) != sample:
        raise SystemExit("Stock nbgrader did not grade the whole sample.")
    # Run again, each command finds its work done, which leaves its start-up.
    return sum(run(folder, "nbgrader", step, LAB).seconds for step in steps), total
