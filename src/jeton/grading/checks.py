"""The functions that a lab's hidden checks import, such as `check`, `expect` and `agree`.

A hidden check is a pytest test. Its fixtures `student` and `reference` stand for the student's
notebook and the instructor's, which run in other processes. The manual's page on writing a lab
shows them in use.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Self, TypeVar

import pytest

from jeton.course.messages import reason, say
from jeton.grading.checking.compare import WrongShape, differ_in_kind, in_shape, same
from jeton.grading.checking.display import spell, zoom
from jeton.grading.checking.proxy import Code, Function, Namespace, StudentFailure
from jeton.grading.checking.reference import ReferenceFault
from jeton.grading.checking.shrinking import smallest_failure, variations
from jeton.grading.running.notebook_run import current_student
from jeton.sandbox.session import Raised

__all__ = [
    "StudentFailure",
    "agree",
    "arguments_after",
    "check",
    "expect",
    "fail",
    "functions_run",
    "imported",
    "raises",
    "same",
    "shaped",
    "steps",
    "timed",
]

Test = TypeVar("Test", bound=Callable[..., object])


@dataclass(frozen=True)
class Check:
    question: str
    points: float
    hint: str
    uses: Sequence[str]
    other_inputs: bool = True


class _ExceptionName(str):
    """As in an `except` clause, a subclass of ValueError is a ValueError."""

    _kinds: set[str]

    def __new__(cls, error: Raised) -> Self:
        name = super().__new__(cls, error.name)
        name._kinds = error.kinds
        return name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and str(other) in self._kinds

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


def check(
    question: str,
    points: float = 1,
    hint: str = "",
    uses: Sequence[str] = (),
    other_inputs: bool = True,
) -> Callable[[Test], Test]:
    """Mark a test as a check that earns `points` of `question`.

    With `other_inputs`, its calls are also tried with other letters or numbers.
    """
    mark = pytest.mark.jeton_check(Check(question, points, hint, uses, other_inputs))
    return lambda test: mark(pytest.mark.usefixtures("jeton_run")(test))


def expect(
    got: object,
    want: object,
    about: str | None = None,
    known: Mapping[str, object] | None = None,
    tolerance: float = 0,
) -> None:
    """Fail unless `got` is `want`. `known` gives the value that each known mistake would have."""
    if same(got, want, tolerance):
        if student := current_student.get(None):
            student.note_comparison(got, tolerance)
        return
    fitting = [name for name, value in (known or {}).items() if same(got, value, tolerance)]
    mistake = fitting[0] if len(fitting) == 1 else None  # One value proves neither of two.
    last, misshapen = current_student.get().last, differ_in_kind(got, want)
    path, got, want = zoom(got, want, tolerance)
    values = {"code": f"{about or last}{path}", "got": spell(got), "want": spell(want)}
    what = (
        reason("wrong_result", **values)
        if last.is_call and not about and not path
        else reason("wrong_value", **values)
    )
    raise StudentFailure(what, mistake, misshapen=misshapen)


def agree(
    theirs: Callable[..., object],
    ours: Callable[..., object],
    cases: Iterable[Sequence[object]],
    tolerance: float = 0,
    shrink: int | None = None,
) -> None:
    """Expect the same result from both functions for each tuple of arguments, smallest first.

    `shrink` is the place of an argument that is still a valid input when it loses items.
    """
    student = current_student.get()
    ordered = sorted(cases, key=lambda case: len(spell(case, 100_000)))

    def compare(arguments: Sequence[object]) -> None:
        expect(theirs(*arguments), ours(*arguments), tolerance=tolerance)

    for done, arguments in enumerate(ordered, 1):
        try:
            compare(arguments)
        except StudentFailure as failure:
            if student.shrinking and shrink is not None:
                raise smallest_failure(compare, arguments, shrink, failure) from None
            student.record_further_answers(theirs, [*ordered[done:], *variations(ordered, shrink)])
            raise


def shaped(value: object, shape: Any) -> Any:
    """Return a student's value as exactly `shape`, so that a check can compute with it."""
    try:
        return in_shape(value, shape)
    except WrongShape:
        wanted = (
            shape.__name__
            if isinstance(shape, type)
            else str(shape).replace("collections.abc.", "")
        )
        code = current_student.get().last
        what = reason("wrong_type", code=code, got=spell(value), shape=wanted)
        raise StudentFailure(what, misshapen=value is not None) from None


def fail(template: str, /, mistake: str | None = None, **values: object) -> NoReturn:
    """Fail with a sentence of your own. `{call}` is the student's last call or variable."""
    spelled = {"call": str(current_student.get().last)} | {
        name: spell(v) for name, v in values.items()
    }
    raise StudentFailure(say(template, **spelled), mistake)


def raises(function: Callable[..., object], *args: object, **kwargs: object) -> str | None:
    """Return the name of the exception that the call raises, or None.

    It equals its bases' names too.
    """
    try:
        function(*args, **kwargs)
    except (StudentFailure, ReferenceFault) as error:
        if error.raised in (None, "NotImplementedError"):
            raise
        return _ExceptionName(error.error) if error.error else error.raised
    return None


def arguments_after(function: Function, *args: object) -> Any:
    """Call a notebook's function, and return its arguments as the call left them."""
    return _watch("arguments_after", function, args)


def functions_run(function: Function, *args: object) -> list[str]:
    """Call a notebook's function, and return the file and name of each function that ran."""
    return list(shaped(_watch("functions_run", function, args), list[str]))


def steps(function: Function, *args: object, limit: int) -> tuple[Any, int]:
    """Call a notebook's function, and return its result and the lines of Python that it ran.

    Past `limit` lines the call is ended, and its result is None.
    """
    result, count = shaped(_watch("steps", function, args, limit), tuple[object, int])
    return result, count


def _watch(operation: str, function: Function, args: tuple[object, ...], *more: object) -> Any:
    side = shaped(function, Callable)._side
    return side.request(function._call_code(args, {}), operation, function, args, *more)


def timed(function: Function, *args: object, **kwargs: object) -> tuple[Any, float]:
    """Return the result of a call and its CPU seconds. If the check then fails, a person looks."""
    current_student.get().timed = True
    meter = shaped(function, Callable)._side.session.meter
    start = meter.cpu_seconds()
    result = function(*args, **kwargs)
    return result, meter.cpu_seconds() - start


def imported(notebook: Namespace, module: str) -> Any:
    """Return a handle on a module in the process of `student` or `reference`."""
    return notebook._side.request(Code(lambda: module), "module", module)
