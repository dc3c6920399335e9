"""A lab's near-identical answers, gathered by the students who wrote them."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from jeton.course.roster import Student
from jeton.course.standing import Standing
from jeton.grading.bundle import Bundle
from jeton.grading.cells import read_cells
from jeton.reports.shapes import CodeReader, Shape, prose_shape
from jeton.reports.similarity import Match, matches


@dataclass(frozen=True)
class Passage:
    """One question that a group answered alike, or all their code if `kind` is "notebook"."""

    question: str
    kind: str
    match: Match
    answers: list[tuple[Student, str]]


@dataclass(frozen=True)
class Alike:
    groups: list[list[Passage]]
    """Each set of students with its questions, those with the most in common first."""
    widespread: list[Passage]


def alike_answers(bundle: Bundle, graded: Sequence[Standing]) -> Alike:
    """Compare each question, then all the code together, leaving aside what the release gave."""
    cells = read_cells(json.loads(bundle.notebook.read_bytes()))
    reader = CodeReader(cell.source for cell in cells if cell.code)
    prose = {line.strip() for cell in cells if not cell.code for line in cell.source.splitlines()}
    students = {standing.student.id: standing.student for standing in graded}
    answers: dict[str, dict[str, str]] = defaultdict(dict)
    for standing in graded:
        for result in standing.report.questions if standing.report else []:
            answers[result.name][standing.student.id] = result.answer
    passages: list[Passage] = []

    def compare(name: str, kind: str, shapes: dict[str, Shape], text: Callable[[str], str]) -> None:
        for match in matches(shapes, kind):
            shown = [(students[student], text(student)) for student in match.students]
            passages.append(Passage(name, kind, match, shown))

    whole: dict[str, Shape] = dict.fromkeys(students, ())
    for question in bundle.manifest.questions:
        stub = "\n".join(cell.source for cell in cells if cell.id in question.cells)
        shape = cache(
            partial(reader.shape, given=stub)
            if question.kind == "code"
            else partial(prose_shape, given=prose)
        )
        shapes = {student: shape(text) for student, text in answers[question.name].items()}
        compare(question.name, question.kind, shapes, answers[question.name].__getitem__)
        if question.kind == "code":
            whole = {student: code + shapes.get(student, ()) for student, code in whole.items()}
    code = [answers[q.name] for q in bundle.manifest.questions if q.kind == "code"]
    compare("", "notebook", whole, lambda student: "\n\n".join(a.get(student, "") for a in code))
    groups: dict[tuple[str, ...], list[Passage]] = defaultdict(list)
    for passage in passages:
        if not passage.match.widespread:
            groups[passage.match.students].append(passage)
    ranked = sorted(groups.values(), key=lambda group: -sum(p.match.length for p in group))
    return Alike(ranked, [passage for passage in passages if passage.match.widespread])
