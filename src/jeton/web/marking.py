"""The staff's pages for marking a lab question by question, and the requests that they make."""

import asyncio
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from jeton.errors import JetonError, UsageError
from jeton.grades.class_sheet import released_labs
from jeton.grading.frozen.rubric import starting_points, without_items
from jeton.grading.scoring.wording import remarks
from jeton.marking.queues import FLAGGED, queue_names
from jeton.marking.service import AnswerView, Form, MarkerSession, MarkingService, Move
from jeton.marking.submissions import list_submissions
from jeton.reports.class_report import report_page
from jeton.web.handler import Site, StaffHandler, exact, refusal
from jeton.web.notebooks import evidence, graded_cells, outline

Body = TypeVar("Body")


class TurnRequest(BaseModel):
    """What a marking page sends to get an answer to show."""

    page: str
    queue: str
    start: str = ""
    move: Move = "waiting"
    draw: bool = True
    """False where the page only renews its claim."""


class UndoRequest(BaseModel):
    """What a marking page sends to undo a save."""

    batch: str


class Entrance(StaffHandler):
    """Redirects to the list of labs, which takes the token out of the address."""

    def get(self) -> None:
        self.redirect(f"{self.site.prefix}/marking")


class LabList(StaffHandler):
    """Lists each lab's queues of answers, with their progress."""

    async def get(self) -> None:
        self.write(await asyncio.to_thread(self._page, self.renderer("labs.html")))

    def _page(self, render: Any) -> Any:
        labs, troubles = [], []
        for lab in released_labs(self.site.workspace()):
            try:
                marking = self.site.marking(lab)
                labs.append(
                    (marking.bundle.manifest, outline(marking.bundle).titles, marking.overview())
                )
            except JetonError as error:  # The other labs can still be marked.
                troubles.append(str(error))
        return render(labs=labs, troubles=troubles, flagged=FLAGGED)


class QueuePage(StaffHandler):
    """The page on which one queue is marked. Its script fetches each answer."""

    async def get(self, lab: str, queue: str) -> None:
        marking, render = self.site.marking(lab), self.renderer("queue.html")

        def page() -> str:
            manifest = marking.bundle.manifest
            if queue not in queue_names(manifest):
                raise UsageError(f"`{lab}` has no written question `{queue}`.")
            titles = outline(marking.bundle).titles
            return render(manifest=manifest, queue=queue, titles=titles, flagged=FLAGGED)

        self.write(await asyncio.to_thread(page))


class ReportPage(StaffHandler):
    """The class report of a lab."""

    async def get(self, lab: str) -> None:
        def page() -> str:
            workspace, base = self.site.workspace(), f"{self.site.prefix}/formgrader/submissions"
            links = {
                found.student: f"{base}/{found.id}" for found in list_submissions(workspace, lab)
            }
            return report_page(workspace, lab, lambda standing: links.get(standing.owner))

        self.write(await asyncio.to_thread(page))


class MarkingCall(StaffHandler):
    """A request with a JSON body."""

    def body(self, kind: type[Body]) -> Body:
        """Return the body as an object of this class, or refuse it."""
        try:
            return TypeAdapter(kind).validate_python(self.json_body())
        except ValidationError as error:
            first = error.errors()[0]
            raise refusal(400, f"`{first['loc'][0]}`: {first['msg']}.") from None


class TurnCall(MarkingCall):
    """Gives the answer to show next, as HTML, with the progress of the queue."""

    async def post(self, lab: str) -> None:
        asked, marking = self.body(TurnRequest), self.site.marking(lab)
        session, render = (
            MarkerSession(self.visitor.name, asked.page, asked.queue),
            self.renderer("card.html"),
        )

        def reply() -> dict[str, Any]:
            turn = marking.turn(session, asked.start, asked.move)
            if turn.card:
                values = _card(self.site, marking, turn.card) if asked.draw else {}
            else:
                waiting = [q for q, tally in marking.overview().items() if tally.done < tally.total]
                values = {
                    "card": None,
                    "onward": next((q for q in waiting if q != session.queue), ""),
                }
            return {
                "html": render(lab=lab, turn=turn, **values) if asked.draw else "",
                "answer": turn.card.answer.row.id if turn.card else "",
                "done": turn.progress.done,
                "total": turn.progress.total,
                "colleagues": turn.colleagues,
            }

        self.write(await asyncio.to_thread(reply))


def _card(site: Site, marking: MarkingService, card: AnswerView) -> dict[str, Any]:
    """Return what the template of one answer needs."""
    question, lab = card.answer.question, outline(marking.bundle)
    cells = graded_cells(site.graded_notebook(marking.lab, card.answer.row.student))
    return {
        "card": card,
        "title": lab.titles[question.name],
        "prompt": lab.prompts[question.name],
        "guidance": without_items(question.rubric, question.items),
        "start": starting_points(question.items, question.points),
        "evidence": None if cells is None else evidence(cells, question),
        "remarks": list(remarks(card.answer.result)),
    }


class MarkCall(MarkingCall):
    """Saves a mark."""

    async def put(self, lab: str) -> None:
        saved = await asyncio.to_thread(
            self.site.marking(lab).save, self.visitor.name, self.body(Form)
        )
        row = saved.answer.row
        points = row.auto if row.manual is None else row.manual
        self.write(
            {
                "batch": saved.batch,
                "answers": saved.answers,
                "seen": saved.answer.seen,
                "waiting": row.pending,
                "points": exact(None if points is None else points + (row.extra or 0)),
            }
        )


class UndoCall(MarkingCall):
    """Undoes a save."""

    async def post(self, lab: str) -> None:
        marking, batch = self.site.marking(lab), self.body(UndoRequest).batch
        self.write({"answer": await asyncio.to_thread(marking.undo, self.visitor.name, batch)})


ROUTES = [
    (r"/?", Entrance),
    (r"/marking/?", LabList),
    (r"/marking/([^/]+)/report", ReportPage),
    (r"/marking/([^/]+)/questions/([^/]+)", QueuePage),
    (r"/marking/([^/]+)/turn", TurnCall),
    (r"/marking/([^/]+)/mark", MarkCall),
    (r"/marking/([^/]+)/undo", UndoCall),
]
