"""`jeton audit`: whether the checks catch mistakes that nobody listed, and charge each once."""

import random
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from jeton.authoring.draft import Source, build_draft
from jeton.authoring.gate import Gate, Progress
from jeton.authoring.mutants import Mutant, changes_to, grade_changes
from jeton.authoring.refusal import refuse
from jeton.authoring.samples import SampleNotebooks
from jeton.course import Workspace
from jeton.errors import JetonError, UsageError
from jeton.grading.grader import Grader

STEP_SECONDS = 1.5
"""Many changes never end, and the solution's steps are far shorter than this."""


@dataclass(frozen=True)
class Audit:
    """What became of each change that was tried."""

    changes: list[Mutant]

    @property
    def uncaught(self) -> list[Mutant]:
        return [change for change in self.changes if change.is_free and not change.reason]

    @property
    def equivalent(self) -> list[Mutant]:
        return [change for change in self.changes if change.is_free and change.reason]

    @property
    def spreading(self) -> list[Mutant]:
        return [change for change in self.changes if change.elsewhere]

    @property
    def broken(self) -> list[Mutant]:
        return [change for change in self.changes if change.error]

    @property
    def is_clean(self) -> bool:
        return not (self.uncaught or self.spreading or self.broken)


def audit(
    workspace: Workspace,
    lab: str,
    questions: Collection[str] = (),
    sample: int | None = None,
    progress: Progress = lambda *_: None,
) -> Audit:
    """Grade the changes to `questions`, or to all, on the lab as it stands. Nothing is published.

    `sample` takes only so many, always the same ones.
    """
    source = Source(workspace, lab)
    refuse(lab, source.misfits)
    with tempfile.TemporaryDirectory(prefix="jeton-draft-") as name:
        scratch = Path(name)
        draft = build_draft(workspace, lab, source, scratch / "bundle")
        attempts = SampleNotebooks(draft)
        if unknown := set(questions) - attempts.template.questions.keys():
            known = ", ".join(attempts.template.questions)
            raise UsageError(f"`{lab}` has no code question `{min(unknown)}`. It has: {known}.")
        changes = [c for c in changes_to(attempts) if not questions or c.question in questions]
        if sample is not None and sample < len(changes):
            chosen = sorted(random.Random(lab).sample(range(len(changes)), sample))
            changes = [changes[number] for number in chosen]
        for change in changes:
            reasons = source.hidden.equivalent.get(change.question, {})
            change.reason = reasons.get(change.edit.label, "")
        for limited in (_hurried(workspace), workspace):
            with Grader(limited, draft) as grader:
                grader.ready()
                gate = Gate(draft, source.hidden, scratch / "trials", lambda *_: None)
                if not (problems := gate.solution_problems(grader, variants=1)):
                    grade_changes(changes, attempts, grader, scratch / "changes", progress)
                    return Audit(changes)
    raise JetonError("\n- ".join([f"`{lab}` cannot be audited:", *problems]))


def _hurried(workspace: Workspace) -> Workspace:
    limits = workspace.course.limits
    limits = limits.model_copy(update={"cpu_seconds": min(limits.cpu_seconds, STEP_SECONDS)})
    return replace(workspace, course=workspace.course.model_copy(update={"limits": limits}))
