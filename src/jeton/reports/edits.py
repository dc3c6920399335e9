"""Students whose answers need the same edit, and a known mistake drafted from them."""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from jeton.course.report import QuestionResult, Repair
from jeton.grades.standing import Standing
from jeton.grading.frozen.bundle import Manifest, Question
from jeton.roster.roster import Student

DRAFT_FROM = 3
"""The number of answers from which a group is worth a known mistake."""
_HINT = "One line does not do what the exercise asks."


@dataclass(frozen=True)
class SharedEdit:
    question: str
    students: list[Student]
    repair: Repair
    """That of the shortest answer."""
    draft: str
    """A `Mistake(...)` for `mistakes.py`. Empty for a small group."""


def shared_edits(manifest: Manifest, graded: Sequence[Standing]) -> list[SharedEdit]:
    """Largest first. Partners who hand in together count as one answer."""
    groups: dict[tuple[str, str], list[tuple[Standing, QuestionResult, Repair]]] = defaultdict(list)
    for standing in graded:
        for result in standing.report.questions if standing.report else []:
            if result.repair and result.repair.enough:
                groups[result.name, result.repair.pattern].append((standing, result, result.repair))
    questions = {question.name: question for question in manifest.questions}
    found = []
    for (name, _), cases in groups.items():
        answers = len({standing.owner for standing, _, _ in cases})
        _, result, repair = min(cases, key=lambda c: (len(c[1].checked_with), len(c[1].answer)))
        draft = _draft(questions[name], result.answer, repair) if answers >= DRAFT_FROM else ""
        if answers > 1:
            found.append(SharedEdit(name, [case[0].student for case in cases], repair, draft))
    return sorted(found, key=lambda edit: -len(edit.students))


def _draft(question: Question, answer: str, repair: Repair) -> str:
    try:
        code = _bare(answer)
    except (SyntaxError, ValueError, RecursionError):  # A magic, or an answer that was cut short.
        return ""
    name = f"{question.name}_{hashlib.sha256(repair.pattern.encode()).hexdigest()[:4]}"
    lines = "".join(f"            {line + chr(10)!r}\n" for line in code.splitlines())
    others = "".join(f'        {cell!r}: "",\n' for cell in question.cells[1:])
    return (
        f"Mistake(\n    {name!r},\n    [{question.name!r}],\n    {_HINT!r},\n    cells={{\n"
        f"        {question.cells[0]!r}: (\n{lines}        ),\n{others}    }},\n),"
    )


def _bare(answer: str) -> str:
    """Without comments and docstrings, where a name or a remark may stand."""
    tree = ast.parse(answer)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    return ast.unparse(tree)
