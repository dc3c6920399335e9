"""Whether this machine may run students' code."""

from jeton.course import Workspace
from jeton.errors import JetonError


def require_protections(workspace: Workspace, missing: dict[str, str]) -> None:
    """Refuse to run students' code without a protection, unless the settings allow it."""
    if missing and not workspace.course.allow_missing_protections:
        causes = "; ".join(f"{name} ({cause})" for name, cause in missing.items())
        raise JetonError(
            f"Students' code would run without these protections: {causes}. Grade on a Linux "
            "machine that has them, or accept the risk with `allow_missing_protections=True` in "
            "`course_config.py`."
        )
