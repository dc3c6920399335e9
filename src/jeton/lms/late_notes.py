"""The sentence about a late penalty that Jeton adds to a feedback comment in the LMS."""

import re

from jeton.course.messages import DECIMAL_MARKS, say, tool_catalogue
from jeton.course.text import number
from jeton.grades.tables import Grade
from jeton.roster.csv_writer import as_text

OUR_NOTE = r"\[Jeton(?:\s|&nbsp;)?:[^\]]*\]"


def late_note(grade: Grade, language: str) -> str:
    """Return the sentence for this grade, or "" if it has no penalty."""
    if not (grade.late and grade.late.percent):
        return ""
    note = say("[Jeton: {days} day(s) late, so {percent}% of the score is taken off.]").text
    percent = number(grade.late.percent, DECIMAL_MARKS[language])
    return tool_catalogue(language).get(note, note).format(days=grade.late.days, percent=percent)


def replace_note(comment: str, note: str) -> str:
    """Return a teacher's comment with `note` in place of Jeton's earlier one.

    The note goes last, unless a spreadsheet would take the comment for a formula.
    """
    words = re.sub(f" ?{OUR_NOTE}", "", comment).strip()
    return " ".join((words, note) if as_text(words) == words else (note, words)).strip()
