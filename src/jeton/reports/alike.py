"""Group the students whose answers look alike, for the class report.

`similarity.py` does the comparing. This module feeds it a lab's answers, allows for students who
work in teams, and gathers the matches by group of students.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from jeton.grades.standing import Standing
from jeton.grading.frozen.bundle import Bundle, Question
from jeton.grading.notebook.cells import Cell, read_cells
from jeton.reports.similarity import (
    SHORTEST,
    SHORTEST_TOGETHER,
    CodeReader,
    Match,
    Shape,
    matches,
    notebook_matches,
    prose_shape,
)
from jeton.roster.roster import Student


@dataclass(frozen=True)
class Passage:
    """One question that a group answered alike, or all their code if `kind` is "notebook"."""

    question: str
    kind: str
    match: Match
    answers: list[tuple[Student, str]]


@dataclass(frozen=True)
class Alike:
    """The similar answers of a class. `widespread` ones are too common to mean anything."""

    groups: list[list[Passage]]
    """Each set of students with its questions, those with the most in common first."""
    widespread: list[Passage]
    too_short: list[str] = field(default_factory=list)
    """The questions where most answers are too short for one of them to show a copy."""
    code_too_short: bool = False
    """Whether the same is true of most students' code taken all together."""


@dataclass(frozen=True)
class Work:
    """One student's answers, by question."""

    student: Student
    answers: Mapping[str, str]


def alike_answers(
    bundle: Bundle, graded: Sequence[Standing], partners: Iterable[Collection[str]] = ()
) -> Alike:
    """Return a class's similar answers. No group has two ids from one set of `partners`."""
    works = [
        Work(standing.student, {q.name: q.answer for q in standing.report.questions})
        for standing in graded
        if standing.report
    ]
    cells = read_cells(json.loads(bundle.notebook.read_bytes()))
    return compare_works(cells, bundle.manifest.questions, works, partners)


def compare_works(
    released: Sequence[Cell],
    questions: Sequence[Question],
    works: Sequence[Work],
    partners: Iterable[Collection[str]] = (),
) -> Alike:
    """Compare each question, then all the code together, ignoring the `released` text."""
    mates: dict[str, set[str]] = defaultdict(set)
    for team in partners:
        for member in team:
            mates[member].update(team)
    by_id: dict[str, Work] = {}
    for work in sorted(works, key=lambda work: work.student.id):  # A team's notebook counts once.
        if all(by_id[m].answers != work.answers for m in mates[work.student.id] if m in by_id):
            by_id[work.student.id] = work
    shapes = _shapes(released, questions, by_id)
    code = [question.name for question in questions if question.kind == "code"]
    whole = {student: [shapes[name][student] for name in code] for student in by_id}
    found: list[tuple[str, str, Match]] = [
        (q.name, q.kind, match) for q in questions for match in matches(shapes[q.name], q.kind)
    ]
    found += [("", "notebook", match) for match in notebook_matches(whole)]
    groups: dict[tuple[str, ...], list[Passage]] = defaultdict(list)
    widespread = []
    for name, kind, match in found:
        members = match.students if match.widespread else _one_for_each_team(match.students, mates)
        names = [name] if name else code
        shown = [
            (by_id[s].student, "\n\n".join(by_id[s].answers.get(q, "") for q in names))
            for s in members
        ]
        passage = Passage(name, kind, replace(match, students=members), shown)
        if match.widespread:
            widespread.append(passage)
        elif len(members) > 1:
            groups[members].append(passage)
    return Alike(
        sorted(groups.values(), key=lambda group: -sum(p.match.length for p in group)),
        widespread,
        [q.name for q in questions if _mostly_under(SHORTEST[q.kind], shapes[q.name].values())],
        _mostly_under(SHORTEST_TOGETHER, (sum(own, ()) for own in whole.values())),
    )


def _shapes(
    released: Sequence[Cell], questions: Sequence[Question], works: Mapping[str, Work]
) -> dict[str, dict[str, Shape]]:
    """Return the shape of each answer, by question and then by student."""
    reader = CodeReader(cell.source for cell in released if cell.code)
    prose = {line.strip() for c in released if not c.code for line in c.source.splitlines()}
    shapes = {}
    for question in questions:
        stub = "\n".join(cell.source for cell in released if cell.id in question.cells)
        shape = cache(
            partial(reader.shape, given=stub)
            if question.kind == "code"
            else partial(prose_shape, given=prose)
        )
        shapes[question.name] = {
            student: shape(work.answers.get(question.name, "")) for student, work in works.items()
        }
    return shapes


def _one_for_each_team(students: Iterable[str], mates: Mapping[str, set[str]]) -> tuple[str, ...]:
    """Return the students, keeping only the first member of each team."""
    kept: list[str] = []
    for student in students:
        if mates[student].isdisjoint(kept):
            kept.append(student)
    return tuple(kept)


def _mostly_under(least: int, shapes: Iterable[Shape]) -> bool:
    """Return whether most of the answers that are not blank have under `least` tokens."""
    short = [len(shape) < least for shape in shapes if shape]
    return 2 * sum(short) > len(short)
