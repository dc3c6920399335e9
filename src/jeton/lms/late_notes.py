"""The sentence that tells a student of a late penalty, beside a teacher's own comment."""

import re

from jeton.course.messages import DECIMAL_MARKS, say, tool_catalogue
from jeton.grades.tables import Grade
from jeton.roster.csv_writer import as_text, number

OUR_NOTE = r"\[Jeton(?:\s|&nbsp;)?:[^\]]*\]"


def late_note(grade: Grade, language: str) -> str:
    """Empty if there is no penalty."""
    if not (grade.late and grade.late.percent):
        return ""
    note = say("[Jeton: {days} day(s) late, so {percent}% of the score is taken off.]").text
    percent = number(grade.late.percent, DECIMAL_MARKS[language])
    return tool_catalogue(language).get(note, note).format(days=grade.late.days, percent=percent)


def renewed(comment: str, note: str) -> str:
    """The teacher's words, then `note`. Words that look like a formula come second."""
    words = re.sub(f" ?{OUR_NOTE}", "", comment).strip()
    return " ".join((words, note) if as_text(words) == words else (note, words)).strip()
