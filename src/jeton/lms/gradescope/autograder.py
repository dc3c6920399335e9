"""Build a lab's autograder for Gradescope (`jeton gradescope`), and run it there.

On Gradescope, this module is the script that grades each submission.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

from jeton import labkit
from jeton.course import Cohort, Course, Workspace
from jeton.course.files import write_file
from jeton.course.reasons import REASONS
from jeton.course.report import Report
from jeton.errors import JetonError
from jeton.grades.policy import Terms
from jeton.grades.policy_checks import question_rules
from jeton.grading.frozen.bundle import Bundle, open_bundle
from jeton.grading.frozen.titles import question_titles
from jeton.grading.grader import Grader, Submission
from jeton.grading.protections import require_protections
from jeton.lms.gradescope.formats import autograder_zip, results
from jeton.sandbox import launch, unprivileged

_SECRETS = ("source/course", "source/src", "submission", "submission_metadata.json", "results")


def build_autograder(workspace: Workspace, lab: str, out: Path) -> float:
    """Write the zip, and return the lab's automatic points. Nothing about students goes in."""
    bundle = open_bundle(workspace, lab)
    terms = _terms(workspace, bundle)
    nobody = Cohort(roster=Path("none"), seed="", tokenizers=[], questions={lab: dict(terms.rules)})
    course = workspace.course.model_copy(
        update={"cohorts": {workspace.name: nobody}, "default_cohort": workspace.name}
    )
    write_file(out, autograder_zip(bundle, course))
    code = [question for question in bundle.manifest.questions if question.kind == "code"]
    return round(sum(terms.worth(question.name) for question in code), 6)


def run_autograder(root: Path) -> None:
    """Grade `<root>/submission`. After a grader error or an unsure score, write no result.

    Gradescope has no result without a score, and would take any score for the grade.
    """
    folder = root / "source" / "course"
    course = Course.model_validate_json((folder / "course.json").read_bytes())
    workspace, bundle = Workspace(folder, course, course.default_cohort), Bundle(folder / "bundle")
    details = root / "submission_metadata.json"
    users = json.loads(details.read_bytes()).get("users") if details.is_file() else None
    users = users or []
    numbered = all(user.get("sid") for user in users)
    student = str(users[0]["sid"]) if users and numbered else ""
    _close_secrets(root)
    with Grader(workspace, bundle) as grader:
        grader.ready()
        require_protections(workspace, grader.missing_protections)
        report = grader.grade(Submission(root / "submission", student, displays=False)).report
        if course.search:
            report = grader.search_all(root / "submission", report)
    if report.state == "grader_error":
        raise JetonError(report.error)
    terms = _terms(workspace, bundle)
    _refuse_doubts(bundle.manifest.lab, report, terms)
    if _is_among(report.declared_id or "", users):
        notes = [note for note in report.notes if note.text != REASONS["other_id"]]
        report = report.model_copy(update={"notes": notes})
    elif report.declared_id is not None and not student:  # Only staff see what is printed.
        print(
            f"The notebook has the id {report.declared_id!a}. It was not checked: Gradescope gave "
            "no student id, and it is not the address of anyone who handed in."
        )
    content = results(bundle.manifest, report, question_titles(bundle), terms)
    write_file(root / "results" / "results.json", json.dumps(content))


def _terms(workspace: Workspace, bundle: Bundle) -> Terms:
    """Return the cohort's rules for the lab's questions. The rest of its policy is personal."""
    maxima = {question.name: question.points for question in bundle.manifest.questions}
    return Terms(maxima, question_rules(workspace, bundle.manifest.lab, maxima))


def _refuse_doubts(lab: str, report: Report, terms: Terms) -> None:
    """Raise if a person must check a score, with what staff need to do so."""
    code = [question for question in report.questions if question.kind == "code"]
    if not (doubtful := [q for q in code if q.review and terms.needs_mark(q.name)]):
        return
    lines = [
        f"No score is written: a person must check `{'`, `'.join(q.name for q in doubtful)}`.",
        *(f"{q.name}: {finding.what}" for q in doubtful for finding in q.findings),
        *map(str, report.notes),
        f"Give the zip of `Export Submissions` to `jeton collect {lab}`, then run "
        f"`jeton grade {lab}` and `jeton review`.",
    ]
    raise JetonError("\n".join(lines))


def _is_among(declared: str, users: list[dict[str, Any]]) -> bool:
    """Return whether `declared` is the id, address or login of a member of the group."""
    emails = [str(user.get("email") or "") for user in users]
    own = [*(user.get("sid") for user in users), *emails, *(e.partition("@")[0] for e in emails)]
    return labkit.plain_id(declared) in map(labkit.plain_id, filter(None, own))


def _close_secrets(root: Path) -> None:
    """Make the solution unreadable to other users, since the kernel may lack Landlock.

    Without Landlock, the notebook then runs as an unprivileged user.
    """
    if os.geteuid():
        return
    (root / "results").mkdir(exist_ok=True)
    for folder in (root, root / "source"):  # Else a folder inside could be renamed and replaced.
        folder.chmod(folder.stat().st_mode & 0o7755)
    for name in _SECRETS:
        if (root / name).exists():
            unprivileged.close(root / name)
    for archive in (*root.glob("*.zip"), *root.glob("source/*.zip")):
        unprivileged.close(archive)
    os.environ[launch.BY_MODES] = "1"


if __name__ == "__main__":
    try:
        run_autograder(Path(sys.argv[1]))
    except JetonError as error:
        sys.exit(str(error))
