"""A small graded class with marks, which costs no grading: the course that version 1 stored."""

import zipfile

import pytest
from courses import REPOSITORY, CourseFolder


@pytest.fixture
def marked(tmp_path):
    """s01 has extra credit, s02 is late with an override, s05 is unreadable, s07 waits."""
    with zipfile.ZipFile(REPOSITORY / "tests/compatibility/version1/course.zip") as archive:
        archive.extractall(tmp_path / "course")
    return CourseFolder(tmp_path / "course", "toy")
