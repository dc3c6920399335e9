"""The command `jeton audit`, which looks for weaknesses in a lab's hidden checks."""

from collections import Counter
from typing import Annotated

import typer

from jeton.cli import options, output
from jeton.cli.options import CohortName, LabName


def audit(
    lab: LabName,
    question: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this question; may be repeated.")
    ] = None,
    sample: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only N changes, always the same ones.")
    ] = None,
    cohort: CohortName = None,
) -> None:
    """Grade small changes to the solution, to find weak checks and knock-on losses."""
    from jeton.authoring.audit import audit

    with output.progress_bar(f"Auditing {lab}") as progress:
        found = audit(options.workspace(cohort), lab, question or (), sample, progress)
    for title, changes in [
        ("Lose nothing, and are listed in `EQUIVALENT`", found.equivalent),
        ("Lose nothing. Add a check, or list the change in `EQUIVALENT`", found.uncaught),
        ("Lose points, or need a person, outside their own question", found.spreading),
        ("Break a check", found.broken),
    ]:
        if changes:
            output.tell(f"{title}:")
        for change in changes:
            detail = change.error or ", ".join(change.elsewhere) or change.reason
            output.tell(f"  {change.question}, line {change.edit.line}: {change.edit.label}")
            if detail:
                output.tell(f"      {detail}")
    fates = Counter(c.is_free for c in found.changes if not c.elsewhere and not c.error)
    output.tell(
        f"{lab}: {len(found.changes)} changes. {fates[False]} lose points only in their own "
        f"question, {len(found.spreading)} reach other questions, and {fates[True]} lose nothing "
        f"({len(found.equivalent)} of them listed as equivalent)."
    )
    raise typer.Exit(0 if found.is_clean else 1)
