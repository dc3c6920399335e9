"""Parse one student's attempts and grades from Moodle's `mod_assign_get_submission_status`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class MoodleAttempt:
    """One attempt, in Moodle's own records. A record that does not exist is empty."""

    submission: dict[str, Any]
    grade: dict[str, Any]
    feedback: list[Any]

    @property
    def number(self) -> int:
        return int(self.submission.get("attemptnumber", 0))

    @property
    def files(self) -> list[Any]:
        return list(files_of(self.submission.get("plugins", ())))

    @property
    def points(self) -> float | None:
        """Return the grade. Moodle writes `-1.00000`, or nothing, for no grade."""
        points = float(self.grade.get("grade") or -1)
        return None if points < 0 else points

    @property
    def comment(self) -> str:
        for plugin in self.feedback:
            if plugin["type"] == "comments" and plugin.get("editorfields"):
                return str(plugin["editorfields"][0]["text"] or "")
        return ""


@dataclass(frozen=True)
class MoodleStatus:
    """One student's state in a Moodle assignment."""

    latest: MoodleAttempt
    """The only attempt whose grade Moodle passes to the gradebook. It is empty once reopened."""
    work: MoodleAttempt
    """The last attempt that has files, or else the first."""
    stage: str
    """The state in a marking workflow."""
    extension: int

    @property
    def reopened(self) -> bool:
        """Return whether an empty attempt was opened after the one that has the work."""
        return self.work.number != self.latest.number

    @property
    def points(self) -> float | None:
        return self.work.points if self.latest.points is None else self.latest.points


def read_status(answer: Any, teams: bool) -> MoodleStatus:
    """Parse the web service's answer. `teams` says whether it is a group assignment."""
    last, feedback = answer.get("lastattempt", {}), answer.get("feedback", {})
    submission = last.get("teamsubmission" if teams else "submission") or {}
    attempts = [MoodleAttempt(submission, feedback.get("grade", {}), feedback.get("plugins", []))]
    attempts += [
        MoodleAttempt(found["submission"], found.get("grade", {}), found.get("feedbackplugins", []))
        for found in answer.get("previousattempts", ())  # Newest first.
    ]
    return MoodleStatus(
        latest=attempts[0],
        work=next((attempt for attempt in attempts if attempt.files), attempts[-1]),
        stage=last.get("gradingstatus") or "notmarked",
        extension=last.get("extensionduedate") or 0,
    )


def files_of(plugins: Any) -> Iterator[Any]:
    """Yield the files of a submission's or a feedback's plugins."""
    for plugin in plugins:
        if plugin["type"] == "file":
            for area in plugin.get("fileareas", ()):
                yield from area.get("files", ())
