"""What hidden checks import. `docs/adding-a-lab.md` shows it in use."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

import pytest

from jeton.course.messages import say
from jeton.grading.compare import WrongShape, in_shape, same
from jeton.grading.proxy import Code, Function, Namespace, StudentFailure
from jeton.grading.reference import ReferenceFault
from jeton.grading.sitting import current_student
from jeton.grading.spelling import spell, zoom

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
    "timed",
]

Test = TypeVar("Test", bound=Callable[..., object])


@dataclass(frozen=True)
class Check:
    question: str
    points: float
    hint: str
    uses: Sequence[str]


def check(
    question: str, points: float = 1, hint: str = "", uses: Sequence[str] = ()
) -> Callable[[Test], Test]:
    """Mark a test as a check that earns `points` of `question`."""
    mark = pytest.mark.jeton_check(Check(question, points, hint, uses))
    return lambda test: mark(pytest.mark.usefixtures("jeton_sitting")(test))


def expect(
    got: object,
    want: object,
    about: str | None = None,
    known: Mapping[str, object] | None = None,
    tolerance: float = 0,
) -> None:
    """Fail unless `got` is `want`. `known` gives the value that each known mistake would have."""
    if same(got, want, tolerance):
        return
    mistake = next(
        (name for name, value in (known or {}).items() if same(got, value, tolerance)), None
    )
    last = current_student.get().last
    path, got, want = zoom(got, want, tolerance)
    values = {"code": f"{about or last}{path}", "got": spell(got), "want": spell(want)}
    if last.is_call and not about and not path:
        raise StudentFailure(say("{code} returned {got}; expected {want}.", **values), mistake)
    raise StudentFailure(say("{code} is {got}; expected {want}.", **values), mistake)


def agree(
    theirs: Callable[..., object],
    ours: Callable[..., object],
    cases: Iterable[Sequence[object]],
    tolerance: float = 0,
) -> None:
    """Expect the same result from both functions for each tuple of arguments, smallest first."""
    for arguments in sorted(cases, key=lambda case: len(spell(case, 100_000))):
        expect(theirs(*arguments), ours(*arguments), tolerance=tolerance)


def shaped(value: object, shape: Any) -> Any:
    """A student's value as exactly `shape`, so that a check can compute with it."""
    try:
        return in_shape(value, shape)
    except WrongShape:
        wanted = (
            shape.__name__
            if isinstance(shape, type)
            else str(shape).replace("collections.abc.", "")
        )
        code = current_student.get().last
        what = say(
            "{code} gives {got}; expected a value of type {shape}.",
            code=code,
            got=spell(value),
            shape=wanted,
        )
        raise StudentFailure(what) from None


def fail(template: str, /, mistake: str | None = None, **values: object) -> NoReturn:
    """Fail with a sentence of your own. `{call}` is the student's last call or variable."""
    spelled = {"call": str(current_student.get().last)} | {
        name: spell(v) for name, v in values.items()
    }
    raise StudentFailure(say(template, **spelled), mistake)


def raises(function: Callable[..., object], *args: object, **kwargs: object) -> str | None:
    """The name of the exception that the call raises, or None."""
    try:
        function(*args, **kwargs)
    except (StudentFailure, ReferenceFault) as error:
        if error.raised in (None, "NotImplementedError"):
            raise
        return error.raised
    return None


def arguments_after(function: Function, *args: object) -> Any:
    """Call a notebook's function, and return its arguments as the call left them."""
    return _watch("arguments_after", function, args)


def functions_run(function: Function, *args: object) -> list[str]:
    """Call a notebook's function, and return the file and name of each function that ran."""
    return list(shaped(_watch("functions_run", function, args), list[str]))


def _watch(operation: str, function: Function, args: tuple[object, ...]) -> Any:
    side = shaped(function, Callable)._side
    return side.request(function._call_code(args, {}), operation, function, args)


def timed(function: Function, *args: object, **kwargs: object) -> tuple[Any, float]:
    """The result of a call and its CPU seconds, which the notebook's process cannot forge."""
    meter = shaped(function, Callable)._side.session.meter
    start = meter.cpu_seconds()
    result = function(*args, **kwargs)
    return result, meter.cpu_seconds() - start


def imported(notebook: Namespace, module: str) -> Any:
    """A handle on a module in the process of `student` or `reference`."""
    return notebook._side.request(Code(lambda: module), "module", module)
