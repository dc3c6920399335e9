"""Finding out what can truly be said of a failed check."""

from jeton.course.messages import say
from jeton.grading.explanations import explain_refusal
from jeton.grading.outcomes import STAND_IN_DOUBT, Outcome, recognise
from jeton.grading.proxy import StudentFailure
from jeton.grading.second_run import RunChecks
from jeton.grading.sitting import Sitting
from jeton.grading.slips import find_slip


def observe(outcome: Outcome, failure: StudentFailure, sitting: Sitting) -> None:
    """Note on `outcome` all that its failure showed."""
    execution, graph = sitting.execution, sitting.dependencies
    slip = find_slip(failure, execution, graph.answers_to(outcome.question), sitting.hall.template)
    outcome.failure, outcome.mistake = failure.what, failure.mistake
    outcome.signature = failure.mistake or failure.signature
    outcome.evidence = None if failure.mistake else failure.evidence
    outcome.slip, outcome.line = slip.name, slip.line
    outcome.stopped, outcome.is_number = failure.stopped, failure.is_number
    outcome.blamed, outcome.attempted = failure.blamed, failure.attempted
    outcome.fails_examples = not outcome.checked_with and any(
        result.error and execution.steps[position].cell.id == outcome.question
        for position, result in execution.results.items()
    )
    if failure.error:
        outcome.raised, outcome.obstacle = failure.error.name, explain_refusal(failure.error)
    if sitting.upset:
        outcome.doubt = STAND_IN_DOUBT
    elif failure.doubtful:
        outcome.doubt = say("The cause may be on the grader's side.")


def investigate(sitting: Sitting, outcomes: list[Outcome], run_checks: RunChecks) -> None:
    """Run again the failed checks of one question that nothing explains, to learn more.

    This finds a helper at fault or a smaller input. It changes what is said, and never a score.
    """
    failed = [outcome for outcome in outcomes if outcome.failure]
    explained = recognise(failed, sitting.hall.bundle.manifest.mistakes)
    for outcome in failed:
        if outcome.check in explained or outcome.stopped or not outcome.attempted:
            continue
        if outcome.slip not in (None, "index_past_the_end", "wrong_type"):
            continue
        sitting.investigating = True
        (closer,) = run_checks(sitting, [outcome.check])
        sitting.investigating = False
        if closer.failure and not closer.stopped:
            outcome.unshrunk, outcome.failure = outcome.failure, closer.failure
            outcome.slip, outcome.line, outcome.blamed = closer.slip, closer.line, closer.blamed
        if closer.blamed:
            outcome.hint = ""
            return
