"""Lets `pytest tests/hidden` run the checks on the instructor's notebooks, or on a student's."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

import pytest

pytest_plugins = ["jeton.grading.plugin"]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("jeton")
    group.addoption("--notebook", metavar="FILE", help="run the hidden checks on this notebook")
    group.addoption("--cohort", metavar="NAME", help="use the data and tokenizers of this cohort")


@pytest.fixture(scope="session")
def jeton_sittings(pytestconfig: pytest.Config) -> Iterator[Callable[[Path], Any]]:
    """The sitting of each folder of checks, or the reason that there is none."""
    from jeton.errors import JetonError
    from jeton.grading.files import Unreadable
    from jeton.workflow.rehearsal import rehearse

    notebook = pytestconfig.getoption("notebook")
    if notebook and not Path(notebook).is_file():
        pytest.exit(f"There is no file `{notebook}`.", pytest.ExitCode.USAGE_ERROR)

    @cache
    def sitting(checks: Path) -> Any:
        try:
            return stack.enter_context(rehearse(checks, pytestconfig.getoption("cohort"), notebook))
        except (JetonError, Unreadable) as error:
            return error

    with ExitStack() as stack:
        yield sitting


@pytest.fixture(scope="module")
def jeton_sitting(request: pytest.FixtureRequest, jeton_sittings: Callable[[Path], Any]) -> Any:
    sitting = jeton_sittings(request.path.parent)
    if isinstance(sitting, Exception):
        pytest.fail(str(sitting), pytrace=False)
    return sitting
