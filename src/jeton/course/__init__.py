"""Settings, rosters, deadlines and the gradebook. `course_config.py` imports from here."""

from jeton.course.settings import Cohort, Course, FinalGrade, Lab, LatePolicy, Limits
from jeton.course.workspace import Workspace

__all__ = ["Cohort", "Course", "FinalGrade", "Lab", "LatePolicy", "Limits", "Workspace"]
