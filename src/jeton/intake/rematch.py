"""Moving work that was collected under the wrong student, once the match is corrected."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from jeton.course import Workspace
from jeton.errors import JetonError
from jeton.intake.attempts import Attempts, digests_of
from jeton.intake.doubts import settle_doubts
from jeton.intake.entries import Refused
from jeton.intake.handins import Delivery, Origin, screen
from jeton.intake.history import Attempt, read_history
from jeton.intake.settle import graded_work
from jeton.intake.teams import known_groups
from jeton.reports.feedback_files import remove_feedback
from jeton.roster.matching import Identity
from jeton.roster.roster import Student


def rematch_delivery(
    workspace: Workspace,
    lab: str,
    delivery: Delivery,
    found: Mapping[str, Identity],
    roster: list[Student],
    given: Collection[str],
) -> list[str]:
    """Move earlier work of this delivery's people to the students whom they now match.

    `given` has the keys that staff match in this command. Returns notes for staff.
    """
    handins = {handin.key: handin for handin in delivery.handins}

    def is_theirs(attempt: Attempt) -> bool:
        if delivery.channel != "folder":
            return True
        # The next file of the same name may be another student's.
        with suppress(Refused):
            entries, _ = screen(handins[attempt.key], workspace.course.limits)
            return attempt.work == digests_of(entries).work
        return False

    sure = {key: found[key] for key in handins if found[key].by in ("id", "staff")}
    notes = rematch(workspace, [lab], delivery.channel, sure, roster, is_theirs)
    if given and delivery.channel != "folder":
        labs = labs_sharing_keys(workspace, lab, delivery.channel, delivery.scope)
        corrected = {key: found[key] for key in given}
        notes += rematch(workspace, labs, delivery.channel, corrected, roster)
    return notes


def labs_sharing_keys(workspace: Workspace, lab: str, channel: Origin, scope: str) -> list[str]:
    """Return the labs in which a key means the same person. Moodle's files number each anew."""
    return [lab] if channel == "moodle" and scope != "moodle" else list(workspace.course.labs)


def rematch(
    workspace: Workspace,
    labs: list[str],
    channel: Origin,
    found: Mapping[str, Identity],
    roster: list[Student],
    is_theirs: Callable[[Attempt], bool] = lambda _: True,
) -> list[str]:
    """Move each attempt that came under a key of `found` to that key's student.

    Hold the cohort's lock. Returns notes for staff.
    """
    notes = []
    for lab in labs:
        for holder in roster:
            try:
                attempts = read_history(workspace, holder.id, lab).attempts
            except JetonError:  # The student's standing says so, and has no grade.
                continue
            for attempt in attempts:
                if attempt.channel != channel or attempt.key not in found:
                    continue
                owner = found[attempt.key].student
                if owner != holder and is_theirs(attempt):
                    _move(workspace, lab, attempt, holder, owner)
                    outcome = f"moves to {owner.id}" if owner else "is set aside"
                    notes.append(
                        f"{lab}: the work of `{attempt.key}`, which was filed under {holder.id}, "
                        f"{outcome}."
                    )
    return list(dict.fromkeys(notes))


def _move(
    workspace: Workspace, lab: str, attempt: Attempt, holder: Student, owner: Student | None
) -> None:
    groups = known_groups(workspace, lab)
    for student in filter(None, (holder, owner)):
        for member in groups.members(student.id):
            remove_feedback(workspace, member, lab)
    attempts = Attempts(workspace, holder.id, lab)
    if attempts.history.standing == attempt.number:
        workspace.autograded(holder.id, lab).unlink(missing_ok=True)
    try:
        attempts.give_away(attempt, Attempts(workspace, owner.id, lab) if owner else None)
    except Refused as error:
        raise JetonError(f"The work of `{attempt.key}` cannot be moved: {error}.") from None
    settle_doubts(workspace, holder.id, lab, graded_work(workspace, lab, holder.id), "gone")
