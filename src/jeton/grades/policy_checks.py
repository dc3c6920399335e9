"""Finding mistakes in a cohort's grading settings, such as a mistyped id or a past deadline."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

from jeton.course import Workspace
from jeton.course.settings import CONFIG_FILE, QuestionRule
from jeton.course.wrong_settings import at_line, nearest
from jeton.errors import UsageError
from jeton.grades.deadlines import in_zone
from jeton.grading.frozen.bundle import is_released
from jeton.roster.roster import Student


def question_rules(
    workspace: Workspace, lab: str, maxima: Mapping[str, float]
) -> dict[str, QuestionRule]:
    """Return the cohort's rules for a lab's questions. Refuse one that names no question."""
    rules = workspace.cohort.questions.get(lab, {})
    for name, rule in rules.items():
        if name not in maxima:
            cause = f"`{lab}` has no question `{name}`. {nearest(name, maxima)}"
        elif not maxima[name] and not isinstance(rule, str):
            cause = f"`{name}` was released with no points, so it cannot be scaled. Remove this."
        else:
            continue
        raise UsageError(f"{_place(workspace, 'questions', lab, name)}: {cause}")
    return rules


def check_extensions(workspace: Workspace, labs: list[str], roster: list[Student]) -> None:
    """Refuse an extension for an id that is not on the roster and has no work."""
    for lab in labs:
        if given := workspace.cohort.extensions.get(lab):
            others = (
                name for any_lab in workspace.course.labs for name in workspace.submitters(any_lab)
            )
            ids = {i.casefold() for i in (*(s.id for s in roster), *others)}
            for student in (name for name in given if name.casefold() not in ids):
                raise UsageError(
                    f"{_place(workspace, 'extensions', lab, student)} gives `{student}` an "
                    f"extension for {lab}, but `{workspace.cohort.roster}` has no such id. Mend or "
                    f"remove it. {nearest_id(student, roster)}".strip()
                )


def check_new_release(workspace: Workspace, lab: str) -> None:
    """Refuse a lab's first release to a cohort that was copied with its past deadline."""
    if not (problem := past_deadline(workspace, lab)):
        return
    cohort = workspace.cohort
    for name, other in workspace.course.cohorts.items():
        began = bool(replace(workspace, name=name).submitters(lab))
        same_dates = began and other.deadlines.get(lab) == cohort.deadlines[lab]
        if name != workspace.name and (str(other.seed) == str(cohort.seed) or same_dates):
            shared = "deadline" if same_dates else "seed"
            raise UsageError(
                f"{problem} The cohort has the {shared} of `{name}`, so it looks like a copy: give "
                "it its own `seed` and `deadlines`. Nothing was released."
            )


def past_deadline(workspace: Workspace, lab: str) -> str:
    """Return a message if the lab is already due though the cohort has yet to receive it."""
    cohort = workspace.cohort
    if lab not in cohort.deadlines or is_released(workspace, lab):
        return ""
    if (due := in_zone(cohort.deadlines[lab], cohort.zone)) > datetime.now(UTC):
        return ""
    return (
        f"{_place(workspace, 'deadlines', lab)}: `{lab}` is not released to `{workspace.name}` "
        f"yet, but was due on {due:%F}, so all work would be late."
    )


def shared_seed(workspace: Workspace) -> str:
    """Return a message if a cohort that has not begun has another's seed."""
    if any(is_released(workspace, lab) for lab in workspace.course.labs):
        return ""
    for name, other in workspace.course.cohorts.items():
        if name != workspace.name and str(other.seed) == str(workspace.cohort.seed):
            return f"{_place(workspace, 'seed')}: `{name}` has the same seed. Choose a new one."
    return ""


def nearest_id(student: str, roster: list[Student]) -> str:
    """Return a question that suggests the closest id on the roster, or nothing."""
    advice = nearest(student, [s.id for s in roster])
    return advice if advice.endswith("?") else ""


def _place(workspace: Workspace, *place: str) -> str:
    return at_line(workspace.root / CONFIG_FILE, ("cohorts", workspace.name, *place))
