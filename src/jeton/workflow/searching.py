"""The searches for the line at fault, made once the scores are stored."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

from jeton.db.records import Record, writing_records
from jeton.reports.feedback_files import write_pages
from jeton.workflow.status import ClassSheet

if TYPE_CHECKING:
    from jeton.grading.grader import Grader


def awaits_search(sheet: ClassSheet, record: Record) -> bool:
    questions = record.report.questions if record.report and not record.problem else []
    return sheet.workspace.course.search and any(question.search_key for question in questions)


def search_recorded(
    sheet: ClassSheet,
    grader: "Grader",
    todo: list[tuple[str, Record]],
    jobs: int | None = None,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> None:
    """Add what is found to each student's record and page. Hold the cohort's lock."""
    from jeton.grading.grader import all_cores

    workspace, lab = sheet.workspace, sheet.lab

    def searched(student: str, record: Record) -> tuple[str, Record]:
        folder = workspace.submitted(student, lab)
        report = record.report and grader.search_all(folder, record.report)
        return student, replace(record, report=report)

    pool = ThreadPoolExecutor(jobs or all_cores())
    try:
        for done, (student, record) in enumerate(pool.map(lambda job: searched(*job), todo), 1):
            with writing_records(workspace) as stored:
                stored.save(lab, student, record)
                write_pages(sheet, stored, student, record.work)
            progress(done, len(todo))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
