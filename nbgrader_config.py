"""Hands `course_config.py` to stock nbgrader. `JETON_COHORT` picks the cohort."""

from pathlib import Path

from jeton.workflow.nbgrader_bridge import configure

configure(get_config(), Path(__file__).parent)  # noqa: F821 - nbgrader provides it
