"""Finding the line at fault in a wrong answer, by trying small edits to it.

This is the trusted side. It records what the hidden checks ask, starts the `explorer` in the
student's process, and tests each edit that it proposes with the real checks. Students are told the
line and the kind of edit, never the edit.
"""

import ast
import difflib
import hashlib
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, get_args

from jeton.course.messages import Message, reason
from jeton.course.report import EditKind, QuestionResult, Repair, Report
from jeton.db.engine import ENGINE
from jeton.grading.checking.proxy import Code, StudentFailure
from jeton.grading.checking.student import Exchange
from jeton.grading.notebook.cells import with_student_id
from jeton.grading.notebook.dependencies import Dependencies
from jeton.grading.notebook.rebuild import Rebuilt
from jeton.grading.running.clean_run import CleanRun
from jeton.grading.running.notebook_run import GradingContext, NotebookRun
from jeton.grading.scoring.outcomes import earned
from jeton.grading.scoring.second_run import RunChecks

EXPLORER = "jeton.grading.hints.explorer"
_MAX_PROOFS = 30
_MAX_SOURCE = 20_000
_MAX_CALLS = 100
_MEMORY_MB = 256  # An edit may well make a list that doubles for ever.
_TOKEN = re.compile(r"\w+|[<>=!/*+-]+|\S")


def search_key(result: QuestionResult, run: NotebookRun, variant: int) -> str:
    """Return a digest of all that a search of this question reads. Empty if it needs none.

    Students with the same key share one search. It quotes only the question's own cells, which
    are in the key letter for letter.
    """
    graph = run.dependencies
    unexplained = any(finding.basis != "known mistake" for finding in result.findings)
    cells = [graph.steps[p].cell for p in graph.own_cells(result.name)] if unexplained else []
    if result.review or not cells or not all(c.tree.body and not c.includes for c in cells):
        return ""
    behind = [graph.steps[p] for p in (*graph.cells_of(result.name), *graph.setup)]
    on_data = not any(cell.definitions for cell in cells)
    parts = [
        ENGINE,
        run.context.bundle.manifest.digest,
        result.name,
        variant if on_data else None,
        result.checked_with,
        run.work.files.digest,
        [cell.source for cell in cells],
        [with_student_id(step.cell, "").source for step in behind if step.by_student],
    ]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


class Search(ExitStack):
    """Searches one question of one graded notebook. Closing it ends the processes."""

    def __init__(
        self, context: GradingContext, work: Rebuilt, report: Report, question: str, run: RunChecks
    ) -> None:
        super().__init__()
        limits = context.limits
        limits = limits.model_copy(update={"memory_mb": min(limits.memory_mb, _MEMORY_MB)})
        self._context = replace(context, limits=limits)
        self._work, self._report, self._question, self._run_checks = work, report, question, run
        (self._result,) = (result for result in report.questions if result.name == question)
        self._graph = Dependencies(work.steps, context.template)
        self._cells = self._graph.own_cells(question)
        self._prover: NotebookRun | None = None

    def run(self) -> tuple[Repair | None, list[Message]]:
        """Return an edit that makes the checks pass, if any, and what else was observed."""
        sources = {p: ast.unparse(self._work.steps[p].cell.tree) for p in self._cells}
        if sum(map(len, sources.values())) > _MAX_SOURCE:
            return None, []
        run = self._prepare()
        run.lend(self._own_names())
        exchanges = self._record(run)
        repair, observations = None, list[Message]()
        with suppress(StudentFailure):  # The student's code may end the process.
            explorer = self._explorer(run, exchanges)
            observations += _observed(explorer.observe(), exchanges)
            repair = next(filter(None, map(self._prove, self._proposals(explorer))), None)
            if not repair and isinstance(start := explorer.best_start(), dict):
                repair = self._prove(start, whole=False)
        return repair, observations

    def _prepare(self) -> NotebookRun:
        """Run what the question relies on, with stand-ins for the wrong answers."""
        student = self._report.declared_id or ""
        run = self.enter_context(NotebookRun(self._context, self._work, student, started=False))
        clean = CleanRun(run, self._question)
        for question, names in self._context.template.questions.items():
            clean.advance(question, self._graph.needs[self._question])
            if question == self._question:
                break
            if lent := names.intersection(self._result.checked_with):
                run.lend(lent)
            clean.protect(question)
        return run

    def _record(self, run: NotebookRun) -> list[Exchange]:
        """Run the checks on the solution, and return their requests with its replies."""
        run.find_variant()
        run.student.exchanges = exchanges = list[Exchange]()
        self._run_checks(run, [self._question])
        run.student.exchanges = None
        return exchanges

    def _explorer(self, run: NotebookRun, exchanges: list[Exchange]) -> Any:
        """Start the search in the student's process. Of the solution it gets only step counts."""
        template, asked = self._context.template, sorted(self._own_names())
        cells = (c for c in template.solution if template.question_in(c.id) == self._question)
        requests = [[e.check, e.body, e.reply, e.tolerance, e.callbacks] for e in exchanges]
        run.solution.begin()
        calibrate = run.solution.request(Code(str), "module", EXPLORER).calibrate
        calibration = calibrate("\n".join(cell.python for cell in cells), requests)
        run.begin()
        return run.student.request(Code(str), "module", EXPLORER).Explorer(
            {p: self._work.steps[p].cell.python for p in self._cells},
            asked,
            template.variables.issuperset(asked),
            sorted(self._suggested()),
            requests,
            calibration,
        )

    def _suggested(self) -> set[str]:
        """Return the lab's global names that the exercise's text mentions."""
        template = self._context.template
        first = min(i for i, question in template.question_of.items() if question == self._question)
        cells = template.cells[max(0, first - 1) : first + 1]
        words = {word for cell in cells for word in re.findall(r"\w+", cell.source)}
        given = {name for cell in template.cells[:first] for name in cell.names}
        asked = {name for i, names in template.asked_for.items() if i < first for name in names}
        return words & (given | asked)

    def _proposals(self, explorer: Any) -> Iterator[dict[Any, Any]]:
        ask, unsure = explorer.next, 0
        for _ in range(_MAX_CALLS + _MAX_PROOFS):
            proposal = ask()
            if proposal is False:
                return
            if isinstance(proposal, dict):
                unsure += proposal.get("sure") is not True
                if proposal.get("sure") is True or unsure <= _MAX_PROOFS:
                    yield proposal

    def _prove(self, proposal: dict[Any, Any], whole: bool = True) -> Repair | None:
        """Run the real checks on the edited cells. Nothing of that run is kept but its verdict."""
        sources, places = proposal.get("sources"), proposal.get("places")
        if not isinstance(sources, dict) or not isinstance(places, list):
            return None
        if list(sources) != self._cells or not all(
            isinstance(source, str) and len(source) < 2 * _MAX_SOURCE for source in sources.values()
        ):
            return None
        run = self._prover = self._prover or self._prepare()
        run.session.run("\n".join(f"globals().pop({n!r}, None)" for n in sorted(self._own_names())))
        for position, source in sources.items():
            run.session.run(source, (), position)
        run.find_variant()
        outcomes = self._run_checks(run, [self._question])
        enough = not any(outcome.failure for outcome in outcomes)
        if not enough and (whole or earned(outcomes) <= (self._result.points or 0)):
            return None
        found = {
            line: place[2]
            for place in places[:2]
            if isinstance(place, list) and list(map(type, place)) == [int, int, str]
            if place[0] in sources and place[2] in get_args(EditKind)
            if (line := run.execution.line(place[0], place[1]))
        }
        before = "\n".join(ast.unparse(self._work.steps[p].cell.tree) for p in self._cells)
        return _repair(found, before, "\n".join(sources.values()), enough) if found else None

    def _own_names(self) -> frozenset[str]:
        return self._context.template.questions[self._question]


def _repair(found: dict[Any, Any], before: str, after: str, enough: bool) -> Repair:
    ordered = sorted(found, key=lambda line: line.number)
    old, new = before.splitlines(), after.splitlines()
    changes = [c for c in difflib.SequenceMatcher(None, old, new).get_opcodes() if c[0] != "equal"]
    removed = [line for _, start, end, _, _ in changes for line in old[start:end]]
    added = [line for _, _, _, start, end in changes for line in new[start:end]]
    local = set(re.findall(r"(\w+)(?= [+-]?= |, \w+ = | in )", before))
    left, right = (
        ["_" if token in local else token for token in _TOKEN.findall(" ".join(lines))]
        for lines in (removed, added)
    )
    pattern = "; ".join(
        f"{' '.join(left[a:b])} → {' '.join(right[c:d])}".strip()
        for tag, a, b, c, d in difflib.SequenceMatcher(None, left, right).get_opcodes()
        if tag != "equal"
    )
    return Repair(
        enough=enough,
        lines=ordered,
        kinds=[found[line] for line in ordered],
        removed=[_short(line) for line in removed[:12]],
        added=[_short(line) for line in added[:12]],
        pattern=_short(pattern or f"{', '.join(found.values())}: {' '.join(left)}"),
    )


def _short(text: str) -> str:
    return text[:200].encode(errors="replace").decode()


def _observed(seen: object, exchanges: list[Exchange]) -> Iterator[Message]:
    """Yield the sentence for what the explorer observed.

    It names calls by number, so no text of its own is shown.
    """
    match seen:
        case [str(kind), int(one), int(other)] if {one, other} <= set(range(len(exchanges))):
            call, earlier = exchanges[one].code, exchanges[other].code
            if kind == "argument":
                yield reason("argument_changed", call=call)
            elif one == other:
                yield reason("right_only_once", call=call)
            else:
                yield reason("right_only_first", call=call, earlier=earlier)
