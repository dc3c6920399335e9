"""Where students are stuck now, from each one's last check on the server."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from jeton.db.self_checks import LastCheck
from jeton.grades.standing import Standing
from jeton.grading.frozen.bundle import Manifest
from jeton.grading.scoring.wording import SLIPS
from jeton.roster.roster import Student

RECENT_DAYS = 3


@dataclass
class Hurdle:
    """One question, and those whose answer to it loses points."""

    question: str
    students: list[tuple[Student, int]] = field(default_factory=list)
    """Each with the number of answers in a row that lost some, most first."""
    hints: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Stuck:
    students: int
    """How many have checked lately, and not handed in since."""
    hurdles: list[Hurdle]
    days: int = RECENT_DAYS


def stuck_now(
    manifest: Manifest, standings: Sequence[Standing], checks: Mapping[str, LastCheck]
) -> Stuck:
    hints = SLIPS | {mistake.name: mistake.hint for mistake in manifest.mistakes}
    hurdles = {question.name: Hurdle(question.name) for question in manifest.questions}
    since, working = datetime.now(UTC) - timedelta(RECENT_DAYS), 0
    for standing in standings:
        check = checks.get(standing.student.id)
        if not check or check.time < max(since, standing.terms.timing.handed_in or since):
            continue
        working += 1
        for result in check.report.questions:
            if result.name in check.tries and (hurdle := hurdles.get(result.name)):
                hurdle.students.append((standing.student, check.tries[result.name]))
                hurdle.hints.update(hints[name] for name in result.mistakes if name in hints)
    for hurdle in hurdles.values():
        hurdle.students.sort(key=lambda case: -case[1])
    met = [hurdle for hurdle in hurdles.values() if hurdle.students]
    return Stuck(working, sorted(met, key=lambda hurdle: -len(hurdle.students)))
