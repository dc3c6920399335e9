"""`jeton export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from jeton.cli.collect import Matches, read_matches, tell_lines
from jeton.cli.options import CohortName, workspace
from jeton.cli.output import tell


def export(
    out: Annotated[Path, typer.Option(metavar="PATH", help="A .csv file, or a folder for it.")],
    lab: Annotated[
        str | None, typer.Argument(metavar="[LAB]", help="Default: every released lab.")
    ] = None,
    format: Annotated[
        Literal["csv", "moodle", "canvas"], typer.Option(help="What will read the file.")
    ] = "csv",
    sheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Moodle's grading worksheet or Canvas's gradebook."),
    ] = None,
    language: Annotated[
        Literal["en", "fr"] | None,
        typer.Option(help="Of the spreadsheet that opens the CSV. Default: the cohort's."),
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="TITLE", help="The lab's assignment in Canvas.")
    ] = None,
    match: Matches = None,
    cohort: CohortName = None,
) -> None:
    """Write the grades, after the whole policy, and rebuild the feedback."""
    from jeton.course.text import some
    from jeton.lms.intake.matches import ADVICE
    from jeton.workflow import export as workflow

    course, matches = workspace(cohort), read_matches(match)
    result = workflow.export(
        course, lab, out, format, sheet, language=language, column=column, matches=matches
    )
    tell(f"Wrote {' and '.join(map(str, result.files))}, from {result.grades} finished grade(s).")
    tell(f"Rebuilt {result.pages} feedback page(s) in {course.shown(course.folder('feedback'))}.")
    if result.finals is not None:
        none = [student for student, term in result.finals.items() if term.final is None]
        tell(f"Final grades: {len(result.finals) - len(none)}.")
        tell_lines("No final grade, as the column `notes` explains", [some(none)] * bool(none))
    empty = [f"{name}, {state}: {some(ids)}" for (name, state), ids in result.empty.items()]
    tell_lines("Left empty", empty)
    tell_lines("Late", result.late)
    tell_lines("Notes", result.notes)
    tell_lines("Not absent", result.refused)
    tell_lines("In doubt, so not exported", result.doubts)
    tell_lines("Unmatched, so not exported", result.unmatched, ADVICE)
    if result.needs_a_person:
        raise typer.Exit(1)
