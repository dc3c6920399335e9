"""`jeton gradescope`, and what its zip runs for each submission."""

import json
import sys
from pathlib import Path

from jeton.course import Cohort, Course, Workspace
from jeton.course.files import write_file
from jeton.errors import JetonError
from jeton.grading.frozen.bundle import Bundle, open_bundle
from jeton.grading.frozen.titles import question_titles
from jeton.grading.grader import Grader, Submission
from jeton.lms.sites.gradescope import autograder_zip, results
from jeton.workflow.protections import require_protections


def build_autograder(workspace: Workspace, lab: str, out: Path) -> float:
    """Write the zip, and return the lab's automatic points. Nothing about students goes in."""
    bundle = open_bundle(workspace, lab)
    nobody = Cohort(roster=Path("none"), seed="", tokenizers=[])
    course = workspace.course.model_copy(
        update={"cohorts": {workspace.name: nobody}, "default_cohort": workspace.name}
    )
    write_file(out, autograder_zip(bundle, course))
    return bundle.manifest.total("code")


def run_autograder(root: Path) -> None:
    """Grade `<root>/submission`. A fault of ours writes no result, so Gradescope shows no zero."""
    folder = root / "source" / "course"
    course = Course.model_validate_json((folder / "course.json").read_bytes())
    workspace, bundle = Workspace(folder, course, course.default_cohort), Bundle(folder / "bundle")
    details = root / "submission_metadata.json"
    users = json.loads(details.read_bytes()).get("users") if details.is_file() else None
    student = str(users[0].get("sid") or "") if users else ""
    with Grader(workspace, bundle) as grader:
        grader.ready()
        require_protections(workspace, grader.missing_protections)
        report = grader.grade(Submission(root / "submission", student)).report
    if report.state == "grader_error":
        raise JetonError(report.error)
    content = results(bundle.manifest, report, question_titles(bundle))
    write_file(root / "results" / "results.json", json.dumps(content))


if __name__ == "__main__":
    try:
        run_autograder(Path(sys.argv[1]))
    except JetonError as error:
        sys.exit(str(error))
