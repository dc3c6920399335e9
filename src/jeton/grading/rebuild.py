"""A student's cells in their order, with the release's own cells put back among them."""

import re
from dataclasses import dataclass, field, replace

from jeton.course.messages import Message, say
from jeton.grading.cells import ID_NAME, Cell
from jeton.grading.matching import Match, match_cells
from jeton.grading.template import Template
from jeton.grading.written import written_answers

_SKIPPED = re.compile(
    r"^\s*(![^=]|%(pip|conda|mamba|uv)\b|(from|import) google\.colab).*", re.MULTILINE
)


@dataclass(frozen=True)
class Step:
    """One cell of the rebuilt notebook."""

    cell: Cell
    released: Cell | None = None
    keep: frozenset[str] = frozenset()
    """Names that the cell must leave as they were."""

    @property
    def by_student(self) -> bool:
        return self.cell is not self.released


@dataclass
class Rebuilt:
    """The notebook to run, and what was learned while rebuilding it."""

    steps: list[Step] = field(default_factory=list)
    written: dict[str, str | None] = field(default_factory=dict)
    code: dict[str, str] = field(default_factory=dict)
    """The student's code, by question."""
    missing: list[str] = field(default_factory=list)
    """The question of each answer cell that was not found."""
    review: set[str] = field(default_factory=set)
    notes: list[Message] = field(default_factory=list)

    @property
    def answered(self) -> int:
        return len(self.code) + sum(map(bool, self.written.values()))


def rebuild(cells: list[Cell], template: Template) -> Rebuilt:
    """Rebuild one notebook. Nothing of the student's metadata or outputs is kept."""
    work = Rebuilt()
    matches = match_cells(cells, template)
    work.written = written_answers(matches, template)
    matches = _read_code_answers(matches, template, work)
    present = {match.index for match in matches}
    absent = [index for index in range(len(template.cells)) if index not in present]
    work.missing = [
        template.question_of[index] for index in absent if index in template.question_of
    ]
    defined = {ID_NAME}.union(
        *(m.cell.names for m in matches if m.cell.code and _is_own(m, template))
    )

    def released(index: int) -> Step:
        """A released cell. A blank answer or a restored free cell must not undo any work."""
        cell = template.cells[index]
        if index in template.asked_for:
            return Step(cell, cell, template.asked_for[index] & defined)
        restored = cell.code and cell.role == "free" and index not in present
        return Step(cell, cell, cell.names & defined if restored else frozenset())

    placed: set[int] = set()
    for match in matches:
        if match.index is None:
            work.steps.append(Step(match.cell))
            continue
        first = match.index
        while first > 0 and first - 1 not in present:
            first -= 1
        work.steps += [
            released(index) for index in range(first, match.index) if index not in placed
        ]
        if _is_own(match, template) and template.cells[match.index].role != "written":
            work.steps.append(Step(match.cell, template.cells[match.index]))
        elif match.index not in placed:
            work.steps.append(released(match.index))
        placed.update(range(first, match.index + 1))
    work.steps += [released(index) for index in absent if index not in placed]
    work.notes += _repairs(cells, matches, absent, template, work)
    return work


def _is_own(match: Match, template: Template) -> bool:
    return match.index is None or match.cell is not template.cells[match.index]


def _read_code_answers(matches: list[Match], template: Template, work: Rebuilt) -> list[Match]:
    """Note each question's code. An answer that is only in a text cell is run, and reviewed."""
    in_code = {m.index for m in matches if m.cell.code and _is_own(m, template)}
    result = []
    for match in matches:
        if match.index in template.question_of and _is_own(match, template):
            question = template.question_of[match.index]
            if match.index not in in_code:
                match = Match(replace(match.cell, code=True), match.index)
                work.review.add(question)
                work.notes.append(
                    say(
                        "The answer to {question} is in a text cell. It was run as code, and a "
                        "person will review it.",
                        question=question,
                    )
                )
            if match.cell.code:
                work.code[question] = f"{work.code.get(question, '')}\n{match.cell.source}".lstrip(
                    "\n"
                )
        result.append(match)
    return result


def _repairs(
    cells: list[Cell], matches: list[Match], absent: list[int], template: Template, work: Rebuilt
) -> list[Message]:
    notes = []
    if not any(cell.role != "free" for cell in cells):
        notes.append(
            say(
                "The notebook had lost its grading metadata. Its cells were recognised by their "
                "content."
            )
        )
    if restored := [
        template.cells[i].id
        for i in absent
        if template.cells[i].code and template.cells[i].role in ("locked", "test")
    ]:
        notes.append(
            say(
                "Read-only cells that were changed or missing were restored: {cells}.",
                cells=", ".join(restored),
            )
        )
    ids = [cell.id for cell in cells if cell.role != "free" and cell.id in template.by_id]
    if twice := [name for name in dict.fromkeys(ids) if ids.count(name) > 1]:
        notes.append(
            say(
                "Some cells were there more than once: {cells}. As in Jupyter, the last "
                "definition counts.",
                cells=", ".join(twice),
            )
        )
    if skipped := [
        line[0].strip() for m in matches if m.cell.code for line in _SKIPPED.finditer(m.cell.source)
    ]:
        notes.append(
            say(
                "Lines such as {line} were skipped: the grader installs nothing and runs no "
                "command.",
                line=skipped[0][:80],
            )
        )
    notes += [
        say(
            "No answer to {question} was found in its place. A person will look for it.",
            question=name,
        )
        for name, answer in work.written.items()
        if answer is None
    ]
    return notes
