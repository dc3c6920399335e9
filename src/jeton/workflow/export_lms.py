"""The files that an LMS imports."""

from jeton.workflow.export_canvas import to_canvas
from jeton.workflow.export_job import Job, Output
from jeton.workflow.export_moodle import to_moodle

__all__ = ["Job", "Output", "to_canvas", "to_moodle"]
