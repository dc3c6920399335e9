"""The staff's page that shows one student's whole notebook, with a form for each mark."""

import asyncio
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode

from jeton.db.connection import transaction
from jeton.db.gradebook import answer_ids
from jeton.grades.class_sheet import ClassSheet
from jeton.grading.scoring.wording import remarks
from jeton.marking.answer import read_answer
from jeton.marking.rules import Stale, sentences
from jeton.marking.submissions import MarkedSubmission, find_submission, list_submissions, neighbour
from jeton.web.handler import StaffHandler, refusal
from jeton.web.notebooks import graded_cells, outline


class SubmissionHandler(StaffHandler):
    """A handler whose address has the id of a graded notebook."""

    async def submission(self, key: str) -> MarkedSubmission:
        """Return the graded notebook that has this id, or answer 404."""
        if submission := await asyncio.to_thread(find_submission, self.site.opened, key):
            return submission
        raise refusal(404, "The gradebook has no such submission.")


class WorkPage(SubmissionHandler):
    """Shows the notebook."""

    async def get(self, key: str) -> None:
        render = self.renderer("work.html")
        values = await asyncio.to_thread(self._values, await self.submission(key))
        self.write(await asyncio.to_thread(render, **values))

    def _values(self, submission: MarkedSubmission) -> dict[str, Any]:
        workspace, lab = self.site.workspace(), submission.lab
        sheet = ClassSheet(workspace, lab)
        student = sheet.student(submission.student)
        standing = sheet.standing(student)
        answers = {}
        with transaction(workspace) as db:
            ids = answer_ids(db, lab, student.id)
            for question in sheet.bundle.manifest.questions:
                with suppress(Stale):
                    key = ids.get(question.name, "")
                    answers[question.name] = read_answer(db, sheet.bundle.manifest, key)
        cells = graded_cells(self.site.graded_notebook(lab, student.id))
        if not answers or cells is None:
            again = f"jeton grade {lab} --student {student.id} --force"
            raise refusal(404, f"The graded notebook is missing or damaged. Run `{again}`.")
        everyone = list_submissions(workspace, lab)
        return {
            "submission": submission,
            "number": everyone.index(submission) + 1,
            "total": len(everyone),
            "standing": standing,
            "titles": outline(sheet.bundle).titles,
            "cells": cells,
            "answers": answers,
            "remarks": remarks,
            "sentences": sentences,
        }


class Navigation(SubmissionHandler):
    """Redirects to the next or previous student's notebook."""

    async def get(self, key: str, way: str, only: str | None) -> None:
        here, base = await self.submission(key), f"{self.site.prefix}/formgrader"
        there = await asyncio.to_thread(
            neighbour, self.site.opened, here, way == "next", only or ""
        )
        kept = {n: v for n in ("index", "question") if (v := self.get_query_argument(n, ""))}
        if there:
            self.redirect(f"{base}/submissions/{there.id}" + f"?{urlencode(kept)}" * bool(kept))
        else:
            self.redirect(f"{base}/gradebook/{quote(here.lab)}/{quote(here.lab)}")


ROUTES = [
    (r"/formgrader/submissions/([^/]+)/?", WorkPage),
    (r"/formgrader/submissions/([^/]+)/(next|prev)(?:_(incorrect|unmarked))?/?", Navigation),
]
