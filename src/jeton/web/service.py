"""Everything that a running server keeps for one cohort."""

import asyncio
import logging
import time
from collections import defaultdict, deque
from contextlib import suppress
from datetime import datetime

from jeton.course import Workspace
from jeton.course.messages import say
from jeton.db.receipts import Receipt, Stage, receipts_of, spool
from jeton.db.server import ServerStore
from jeton.errors import JetonError
from jeton.web.access import access_of
from jeton.web.config_cache import ConfigCache, OpenLab
from jeton.web.errors import HttpError
from jeton.web.grader_pool import GraderPool
from jeton.web.self_checks import Checker
from jeton.web.submission_worker import SubmissionWorker
from jeton.web.uploads import Upload

PER_MINUTE = {"hand-in": 20, "check": 120, "request": 10, "download": 30, "page": 300}
IDLE_SECONDS = 1_800
FILING_SECONDS = 0.2
"""How long a receipt waits for its work to reach `submitted/`. It is on disk before that."""


class Service:
    def __init__(self, workspace: Workspace) -> None:
        self.present = ConfigCache(workspace)
        self.store = ServerStore(workspace)
        self._graders = GraderPool(self.present)
        self.checker = Checker(self.present, self._graders)
        self._clerk = SubmissionWorker(self.present, self.store, self._graders)
        self._recent: dict[tuple[str, str], deque[float]] = defaultdict(deque)

    def start(self) -> None:
        self._clerk.start()

    def warm_up(self) -> None:
        """Start the grader of the newest lab, so that its first check is quick too."""
        try:
            for name in self.present.labs()[-1:]:
                with self._graders.lend(self.present.lab(name)):
                    pass
        except JetonError as error:
            logging.getLogger("jeton").warning("%s\nHand-ins are still taken.", error)

    def tidy(self) -> None:
        self._graders.dismiss_idle(IDLE_SECONDS)

    def close(self) -> None:
        with suppress(JetonError, OSError):
            self._clerk.stop()
        self.checker.close()
        self._graders.close()

    def pace(self, student: str, kind: str) -> None:
        """Count one request of this kind, or refuse it."""
        now, recent = time.monotonic(), self._recent[student, kind]
        while recent and recent[0] <= now - 60:
            recent.popleft()
        if len(recent) >= PER_MINUTE[kind]:
            why = say("That is too many requests in one minute. Wait a little, and try again.")
            raise HttpError(429, why, int(recent[0] + 60 - now) + 1)
        recent.append(now)

    async def hand_in(self, lab: OpenLab, student: str, upload: Upload, came: datetime) -> Receipt:
        """Once this returns, the work is on disk. It waits for no lock and no grading."""

        def keep() -> Receipt:
            access = access_of(self.present.workspace, lab.name, student)
            if access.closed:
                why = say(
                    "This lab takes no more work, since its feedback or solution is out. Ask your "
                    "instructor."
                )
                raise HttpError(409, why)
            return spool(self.store, lab.name, student, upload.files, came, access.timing.closes)

        def spooled() -> bool:
            own = receipts_of(self.store, lab.name, [student])
            return any(r.id == receipt.id and r.stage is Stage.SPOOLED for r in own)

        receipt = await asyncio.to_thread(keep)
        self._clerk.nudge()
        until = time.monotonic() + FILING_SECONDS
        with suppress(JetonError):
            while time.monotonic() < until and await asyncio.to_thread(spooled):
                await asyncio.sleep(0.025)
        return receipt
