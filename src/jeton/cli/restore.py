"""`jeton restore`: replace a lost database with a backup."""

from jeton.cli import options, output
from jeton.cli.options import CohortName


def restore(cohort: CohortName = None) -> None:
    """Replace a lost or damaged database with its newest backup."""
    from jeton.db import backups

    workspace = options.workspace(cohort)
    database = workspace.shown(workspace.gradebook)
    if not backups.is_lost(workspace):
        output.tell(f"`{database}` is sound, so nothing was changed.")
        return
    source, missing = backups.replace_lost_database(workspace)
    output.tell(f"Restored `{database}` from `{workspace.shown(source)}`.")
    if missing == 0:
        output.tell("No record was lost.")
    else:
        output.tell(
            "It lacks what was recorded after that copy was made. Run `jeton grade` on each lab, "
            "and give any later marks and adjustments again."
        )
