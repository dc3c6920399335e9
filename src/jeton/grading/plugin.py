"""The pytest plugin behind `check`. Whoever loads it provides the fixture `jeton_run`.

pytest loads this module in every run, so it imports the grader only when a check needs it.
"""

import inspect
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from jeton.grading.checks import Check
    from jeton.grading.running.notebook_run import NotebookRun

_compared: list[tuple[object, object]] = []


def check_of(item: pytest.Item) -> "Check | None":
    mark = item.get_closest_marker("jeton_check")
    return mark.args[0] if mark else None


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "jeton_check: a hidden check of a lab")


@pytest.fixture(scope="module")
def student(jeton_run: "NotebookRun") -> Any:
    """The namespace of the notebook being graded."""
    return jeton_run.student.namespace


@pytest.fixture(scope="module")
def reference(jeton_run: "NotebookRun") -> Any:
    """The namespace of the instructor's notebook, on the same variant."""
    return jeton_run.reference.namespace


def pytest_assertrepr_compare(op: str, left: object, right: object) -> None:
    """Keep both sides of a failed `==`, for feedback."""
    _compared[:] = [(left, right)] if op == "==" else []


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    check = check_of(pyfuncitem)
    if check is None:
        return None
    from jeton.course.reasons import REASONS
    from jeton.grading.checks import StudentFailure, expect, fail

    notebook_run: Any = pyfuncitem.funcargs["jeton_run"]
    wanted = inspect.signature(pyfuncitem.obj).parameters
    arguments = {name: value for name, value in pyfuncitem.funcargs.items() if name in wanted}

    def run() -> None:
        _compared.clear()
        try:
            result = pyfuncitem.obj(**arguments)
        except (StudentFailure, pytest.xfail.Exception):
            raise
        except (AssertionError, pytest.fail.Exception):  # Its own text would quote the check.
            for left, right in _compared:
                if right is notebook_run.student.last_value is not left:
                    left, right = right, left
                expect(left, right, about=None if left is notebook_run.student.last_value else "…")
            fail(REASONS["not_right"], got=notebook_run.student.last_value)
        except (TypeError, AttributeError) as error:
            if not notebook_run.student.explains(error):
                raise
            fail(
                REASONS["wrong_kind"],
                got=notebook_run.student.last_value,
            )
        if result is not None:  # A coroutine or a generator: nothing was checked.
            raise TypeError("a check must be a plain function that returns nothing")

    notebook_run.run_check(run, check.uses)
    return True
