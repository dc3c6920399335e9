"""The list of commands. Each imports its workflow when it runs, so that `--help` is quick."""

import typer

from jeton.cli import (
    audit,
    collect,
    export,
    grade,
    options,
    publish,
    release,
    report,
    restore,
    review,
    serve,
    setup,
    status,
    students,
    upgrade,
)

app = typer.Typer(
    help="Release, grade and return the labs of the Jeton course. Run it in the course folder.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

app.callback()(upgrade.version)

for command in (
    setup.demo,
    setup.init,
    upgrade.upgrade,
    setup.doctor,
    release.new_lab,
    release.prepare,
    release.translate,
    audit.audit,
    release.release,
    serve.links,
    serve.serve,
    collect.collect,
    grade.grade,
    status.status,
    review.review,
    report.report,
    students.adjust,
    students.history,
    export.export,
    serve.feedback,
    publish.publish,
    students.erase,
    restore.restore,
    release.gradescope,
):
    app.command()(options.with_backup(command))
