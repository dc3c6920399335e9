"""The gate: the tests that a lab must pass before it is released.

It grades notebooks whose right score is known, called trials. The solution must earn everything on
each variant of the data. A blank notebook and nonsense must earn nothing. Each known mistake must
cost only its own questions, and be named in feedback.
"""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from jeton.authoring.hidden import Hidden
from jeton.authoring.samples import SampleNotebooks
from jeton.course.files import write_file
from jeton.grading.answers import Mistake
from jeton.grading.frozen.bundle import Bundle, KnownMistake
from jeton.grading.grader import Grader, Submission
from jeton.grading.scoring.outcomes import OTHER_INPUTS_DOUBT, recognise
from jeton.grading.submission import Graded

Progress = Callable[[int, int], None]
"""Called with how many notebooks are done, and of how many."""

_RETRIES = 3
_NONSENSE = {
    "None": "None",
    "a string": "'?'",
    "nested lists": "[[None]]",
    "an object equal to everything": "type('Equal', (), {'__eq__': lambda *_: True})()",
}


@dataclass(frozen=True)
class Trial:
    """One notebook to grade: its answer cells, and a function that yields what is wrong."""

    name: str
    cells: Mapping[str, str]
    find_problems: Callable[[Graded], Iterator[str]]


class Gate:
    """Grades the trials of one draft release.

    It also stores in the draft the solution's answers and how each mistake answers. Grading
    students needs both.
    """

    def __init__(self, bundle: Bundle, hidden: Hidden, scratch: Path, progress: Progress) -> None:
        self._bundle = bundle
        self._hidden = hidden
        self._scratch = scratch
        self._progress = progress
        self._samples = SampleNotebooks(bundle)
        solution = self._samples.solution
        self._solutions = [
            Trial(f"The solution on variant {number}", solution, _must_earn_everything)
            for number in range(bundle.settings["variants"])
        ]
        self._mistakes = [
            Trial(f"The mistake `{m.name}`", self._samples.cells([m]), _must_cost_only(m))
            for m in hidden.mistakes
        ]
        self._others = [
            *(
                Trial(
                    f"The correct answer `{c.name}`",
                    self._samples.cells([c]),
                    _must_earn_everything,
                )
                for c in hidden.correct
            ),
            Trial("The blank notebook", {}, _must_earn_nothing),
            *(
                Trial(f"Answering {name} everywhere", self._nonsense_cells(v), _must_earn_nothing)
                for name, v in _NONSENSE.items()
            ),
        ]
        self._results: dict[str, Graded] = {}

    def problems(self, grader: Grader) -> list[str]:
        """Return why the draft cannot be released. If the solution fails, try nothing else."""
        if problems := self.solution_problems(grader):
            return problems
        self._run(grader, self._mistakes + self._others)
        # On one variant, a wrong count may by chance be the right one, or another mistake's.
        for variant in range(min(_RETRIES, len(self._solutions) - 1)):
            results = ((trial, self._results[trial.name]) for trial in self._mistakes)
            unseen = [t for t, graded in results if not any(o.signature for o in graded.outcomes)]
            self._run(grader, unseen, variant)
        return self._problems_of(self._mistakes + self._others) + list(self._record_mistakes())

    def solution_problems(self, grader: Grader, variants: int | None = None) -> list[str]:
        """Return why the solution loses points, on all variants or the first few."""
        if problems := list(self._check_errors(grader)):
            return problems
        self._run(grader, self._solutions[:variants])
        first: dict[str, str] = {}  # The same fault on other variants is said once.
        for trial in self._solutions[:variants]:
            for problem in self._problems_of([trial]):
                first.setdefault(problem.removeprefix(trial.name), problem)
        return list(first.values())

    def _check_errors(self, grader: Grader) -> Iterator[str]:
        """Yield tests that lack `@check`, and questions whose points do not add up."""
        points = {q.name: q.points for q in self._bundle.manifest.questions if q.kind == "code"}
        yield from (f"`{name}` is a test without `@check`." for name in grader.unmarked_tests)
        for name, wanted in points.items():
            total = sum(worth for question, worth in grader.check_points if question == name)
            if not math.isclose(total, wanted):
                yield f"The checks of `{name}` are worth {total:g}, and its test cell {wanted:g}."

    def _run(self, grader: Grader, trials: list[Trial], variant: int | None = None) -> None:
        """Grade the trials and keep their results. Without `variant`, each takes the next one."""
        submissions = {}
        for number, trial in enumerate(trials):
            student = self._samples.id_for(number if variant is None else variant)
            notebook = self._samples.notebook(student, trial.cells)
            folder = self._scratch / str(number)
            write_file(folder / self._bundle.notebook.name, json.dumps(notebook))
            submissions[Submission(folder, student, displays=trial in self._solutions)] = trial.name
        for submission, graded in grader.grade_all(submissions, details=True):
            self._results[submissions[submission]] = graded
            self._progress(len(self._results), len(self._solutions + self._mistakes + self._others))
            keep_answers(self._bundle, graded)

    def _problems_of(self, trials: list[Trial]) -> list[str]:
        """Return what is wrong with the results of these trials."""
        problems = []
        for trial in trials:
            report = (graded := self._results[trial.name]).report
            if report.state == "graded":
                problems += [f"{trial.name} {problem}" for problem in trial.find_problems(graded)]
            else:
                problems.append(
                    f"{trial.name} could not be graded. {report.error or report.notes[0]}"
                )
        return problems

    def _record_mistakes(self) -> Iterator[str]:
        """Store how each mistake answers. Yield those that feedback would not name."""
        manifest = self._bundle.manifest
        failures = [
            [o for o in self._results[trial.name].outcomes if o.failure] for trial in self._mistakes
        ]
        for mistake, failed in zip(self._hidden.mistakes, failures, strict=True):
            known = KnownMistake(name=mistake.name, hint=mistake.hint)
            for outcome in failed:
                if outcome.signature and outcome.mistake in (None, mistake.name):
                    known.signatures.setdefault(outcome.question, {})[outcome.check] = (
                        outcome.signature
                    )
                    if outcome.evidence:
                        known.evidence[outcome.check] = outcome.evidence
            visible = {o.question for o in failed if o.fails_examples or o.checked_with}
            known.passes_examples = sorted(known.signatures.keys() - visible)
            manifest.mistakes.append(known)
        write_file(self._bundle.manifest_file, manifest.model_dump_json())
        for known, failed in zip(manifest.mistakes, failures, strict=True):
            by_question = (
                [o for o in failed if o.question == question]
                for question in {o.question for o in failed}
            )
            named = {
                m.name
                for group in by_question
                for m in recognise(group, manifest.mistakes).values()
            }
            if others := ", ".join(f"`{name}`" for name in sorted(named - {known.name})):
                yield (
                    f"The mistake `{known.name}` is taken for {others}. Add an input that tells "
                    "them apart."
                )
            elif failed and not named:
                yield (
                    f"The mistake `{known.name}` is not named in feedback. Name it with `known=` "
                    f"in `{failed[0].check}`."
                )

    def _nonsense_cells(self, value: str) -> dict[str, str]:
        """Return answer cells whose functions return `value` and variables hold it."""
        template = self._samples.template
        cells = {}
        for index, names in template.asked_for.items():
            solution = self._samples.solution[template.cells[index].id]
            functions = re.findall(r"^(?:def|class) (\w+)", solution, re.MULTILINE)
            lines = (
                f"{name} = lambda *_, **__: {value}" if name in functions else f"{name} = {value}"
                for name in sorted(names)
            )
            cells[template.cells[index].id] = "\n".join(lines)
        return cells


def keep_answers(draft: Bundle, graded: Graded) -> None:
    """Store the solution's answers to the checks, so that grading need not run it again."""
    for group, answers in graded.reference_answers.items():
        draft.add_answers(group, answers)


def _must_earn_everything(graded: Graded) -> Iterator[str]:
    """Yield each error that a notebook raised, and each check that it failed."""
    yield from (f"raises in the cell {error}" for error in graded.cell_errors)
    for outcome in graded.outcomes:
        if outcome.doubt == OTHER_INPUTS_DOUBT:
            yield (
                f"fails `{outcome.check}` on other inputs of the same form: {outcome.failure} If "
                "the exercise does not allow them, give that check `other_inputs=False`."
            )
        elif outcome.failure:
            yield f"fails `{outcome.check}`: {outcome.failure}"


def _must_earn_nothing(graded: Graded) -> Iterator[str]:
    """Yield each check from which a notebook earned points."""
    return (
        f"earns points from `{o.check}`." for o in graded.outcomes if not o.failure and o.points
    )


def _must_cost_only(mistake: Mistake) -> Callable[[Graded], Iterator[str]]:
    """Return a test that a mistake loses points in its own questions, and in no other."""

    def find_problems(graded: Graded) -> Iterator[str]:
        lost = [outcome for outcome in graded.outcomes if outcome.catches]
        if not any(outcome.question in mistake.costs for outcome in lost):
            yield f"loses no point in {', '.join(mistake.costs)}. Add a check that catches it."
        for outcome in lost:
            if outcome.question not in mistake.costs:
                yield f"also costs `{outcome.question}`, in `{outcome.check}`: {outcome.failure}"

    return find_problems
