"""What `jeton collect` does so that no group's work counts for someone outside it."""

from collections.abc import Mapping

from jeton.course import Workspace
from jeton.intake.attempts import Attempts
from jeton.intake.doubts import open_doubts
from jeton.intake.handins import Delivery, Team
from jeton.intake.teams import keeper, standing_team, team_members
from jeton.reports.feedback_files import remove_feedback
from jeton.roster.groups import Groups
from jeton.roster.matching import Identity


def team_owner(
    workspace: Workspace,
    lab: str,
    key: str,
    team: Team,
    members: list[str],
    groups: Groups,
    refused: list[str],
) -> str | None:
    """Nobody if the lab's file of groups would give this work to other people."""
    owner = keeper(workspace, lab, key, members)
    if set(groups.members(owner)) == set(members):
        return owner
    path = workspace.cohort.groups.get(lab)
    refused.append(
        f"The group `{team.name}` is {', '.join(members)}, but `{path}` "
        f"makes it {', '.join(groups.members(owner))}. Its work is not collected. Mend that file, "
        "or take it out of `groups` to follow the LMS."
    )
    return None


def doubt_former_teams(
    workspace: Workspace,
    lab: str,
    delivery: Delivery,
    found: Mapping[str, Identity],
    refused: list[str],
) -> None:
    """Whoever left a team with its work in their folder would carry that work to the next."""
    teams = team_members(delivery, found)
    for student in (match.student.id for match in found.values() if match.student) if teams else ():
        key = standing_team(workspace, lab, student)
        if key not in teams or student in teams[key] or found[key].by == "staff":
            continue
        cause = f"the work in this folder is that of `{delivery.teams[key].name}`, a former group"
        attempts = Attempts(workspace, student, lab)
        attempts.set_refusal(cause)
        if open_doubts(workspace, student, lab, ""):
            remove_feedback(workspace, student, lab)
            folders = map(workspace.shown, (attempts.submitted, attempts.record.parent))
            refused.append(
                f"{student}: {cause}. Remove `{'` and `'.join(folders)}`, and collect again."
            )
