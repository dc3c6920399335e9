"""Record what a read-only cell does, so that a failed `assert` can be explained to the student.

`_Rewriter` changes the cell's syntax tree before it runs. The cell then reports to a `_Watch` each
call to the student's code, and the values that each `assert` compares.
"""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from jeton.labkit.given_cells import _is_given

_WATCH = "_labkit_watch"  # The name under which a rewritten cell finds its `_Watch`.
_UNFINISHED = object()


@dataclass
class _Watch:
    """What one cell has done so far."""

    tests: list[ast.expr] = field(default_factory=list)
    test: ast.expr | None = None  # That of the assert under way.
    values: dict[str, Any] = field(default_factory=dict)  # Its operands, by their code.
    call: str = ""  # The latest call to the student's code.
    result: Any = _UNFINISHED
    function: Callable[..., Any] | None = None
    passed: set[ast.expr] = field(default_factory=set)

    def begin(self, number: int) -> bool:
        """Note that a condition of an `assert` starts. Return True, so that it goes on."""
        self.test, self.values = self.tests[number], {}
        return True

    def end(self) -> bool:
        """Note that the condition held. Return True, so that the `assert` goes on."""
        if self.test:
            self.passed.add(self.test)
        self.test = None
        return True

    def note(self, code: str, value: Any) -> Any:
        """Record the value of one side of a comparison, and return it."""
        self.values[code] = value
        return value

    def calling(self, code: str, function: Callable[..., Any]) -> Callable[..., Any]:
        """Return `function`, wrapped to record its result if the student wrote it."""
        if getattr(function, "__module__", None) != "__main__":
            return function
        compiled = getattr(inspect.unwrap(function), "__code__", None)
        if compiled and _is_given(compiled.co_filename):
            return function

        def watched(*arguments: Any, **options: Any) -> Any:
            self.call, self.result = code, _UNFINISHED
            self.result, self.function = function(*arguments, **options), function
            return self.result

        return watched


class _Rewriter(ast.NodeTransformer):
    """Makes a cell report to a `_Watch`. What the cell computes and raises does not change."""

    def __init__(self, watch: _Watch) -> None:
        self.watch = watch

    def _report(self, method: str, *arguments: ast.expr | str | int) -> ast.expr:
        """Return the syntax tree of a call to this method of the `_Watch`."""
        target = ast.Attribute(ast.Name(_WATCH, ast.Load()), method, ast.Load())
        nodes = [a if isinstance(a, ast.expr) else ast.Constant(a) for a in arguments]
        return ast.Call(target, nodes, [])

    def visit_FunctionDef(self, node: ast.AST) -> ast.AST:
        return node  # It runs later, from other cells.

    visit_Lambda = visit_ClassDef = visit_FunctionDef

    def visit_Call(self, node: ast.Call) -> ast.AST:
        code = ast.unparse(node)
        self.generic_visit(node)
        node.func = self._report("calling", code, node.func)
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        test, steps = node.test, []
        both = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And)
        for part in test.values if both and isinstance(test, ast.BoolOp) else [test]:
            steps.append(self._report("begin", len(self.watch.tests)))
            self.watch.tests.append(ast.parse(f"({ast.unparse(part)})", mode="eval").body)
            steps += [self._noted(part), self._report("end")]
        node.test = ast.BoolOp(ast.And(), steps)
        return node

    def _noted(self, test: ast.expr) -> ast.expr:
        """Return a condition, rewritten to record each value that it compares."""
        if not isinstance(test, ast.Compare):
            visited: ast.expr = self.visit(test)
            return visited
        test.left, *test.comparators = (
            self._report("note", ast.unparse(operand), self.visit(operand))
            for operand in [test.left, *test.comparators]
        )
        return test
