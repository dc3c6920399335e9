"""What the class's reports have in common: who made each mistake, and who used another's id."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from jeton.course.report import QuestionResult
from jeton.grades.standing import Standing
from jeton.grading.frozen.bundle import Manifest
from jeton.grading.scoring.wording import SLIPS
from jeton.labkit import plain_id
from jeton.roster.roster import Student


@dataclass(frozen=True)
class CommonMistake:
    """A known mistake or a Python slip."""

    name: str
    hint: str
    slip: bool
    students: list[Student]
    questions: list[str]
    author: Student
    example: QuestionResult
    """The shortest answer among those with the fewest other mistakes."""


@dataclass(frozen=True)
class BorrowedId:
    student: Student
    declared: str
    owner: Student | None


def common_mistakes(manifest: Manifest, graded: Sequence[Standing]) -> list[CommonMistake]:
    """Commonest first. A student counts once, however many questions the mistake cost."""
    known = {mistake.name: mistake.hint for mistake in manifest.mistakes}
    made: dict[str, list[tuple[Student, QuestionResult]]] = defaultdict(list)
    for standing in graded:
        for result in standing.report.questions if standing.report else []:
            for name in result.mistakes:
                made[name].append((standing.student, result))
    mistakes = [
        CommonMistake(
            name,
            hint,
            name not in known,
            list({student.id: student for student, _ in cases}.values()),
            list(dict.fromkeys(result.name for _, result in cases)),
            *min(cases, key=lambda c: (not c[1].answer, len(c[1].mistakes), len(c[1].answer))),
        )
        for name, hint in (SLIPS | known).items()
        if (cases := made[name])
    ]
    return sorted(mistakes, key=lambda mistake: -len(mistake.students))


def borrowed_ids(standings: Sequence[Standing]) -> list[BorrowedId]:
    """A partner's id is not borrowed, nor is another of one's own."""
    by_id = {plain_id(standing.student.id): standing.student for standing in standings}
    found = []
    for standing in standings:
        declared = standing.report and standing.report.declared_id
        student, partners = standing.student, standing.group.members if standing.group else ()
        own = (student.id, *student.other_ids, student.email, *partners)
        if declared and plain_id(declared) not in map(plain_id, own):
            found.append(BorrowedId(student, declared, by_id.get(plain_id(declared))))
    return sorted(found, key=lambda case: case.owner is None)
