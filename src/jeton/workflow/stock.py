"""What the `nbgrader_config.py` of a course made by release 0.1 imports.

nbgrader goes on without a config file that fails, and would then run students' code unconfined.
"""

from jeton.workflow.nbgrader_bridge import configure

__all__ = ["configure"]
