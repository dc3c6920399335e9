"""Packages that the student's machine has and the grader lacks.

Most are imported to display something. An inert object stands for them, so the answer beside that
display still runs.
"""

import ast
import copy
import importlib.util
from collections.abc import Iterator
from typing import Any, Self

_OPERATORS = "add sub mul truediv floordiv mod pow matmul and or xor"


class MissingPackage:
    """Whatever is asked of it, it does nothing and gives itself."""

    def __call__(self, *_: object, **__: object) -> Self:
        return self

    def __getattr__(self, name: str) -> Self:
        if name.startswith("_"):  # IPython asks every value how it wants to be displayed.
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def __len__(self) -> int:
        return 0

    def __exit__(self, *_: object) -> None:
        pass

    def __repr__(self) -> str:
        return "<a package that the grader lacks>"

    def __format__(self, _: str) -> str:
        return repr(self)

    __getitem__ = __setitem__ = __enter__ = __lt__ = __le__ = __gt__ = __ge__ = __call__


for _name in _OPERATORS.split():
    setattr(MissingPackage, f"__{_name}__", MissingPackage.__call__)
    setattr(MissingPackage, f"__r{_name}__", MissingPackage.__call__)


def is_absent(module: str) -> bool:
    """Tell whether the package of this dotted name is not installed."""
    try:
        return importlib.util.find_spec(module.partition(".")[0]) is None
    except (ImportError, ValueError):
        return False


def stand_in(module: str) -> MissingPackage:
    """Call this while handling the failed import of `module`."""
    if not module.startswith("google.colab") and not is_absent(module):
        raise  # The package is there, so the student has misspelled a part of it.
    return MissingPackage()


class WithInertPackages(ast.NodeTransformer):
    """Binds the names of a failed import to stand-ins."""

    def visit_Try(self, node: ast.Try) -> ast.Try:
        """Leave a `try` as it is: its author is testing whether the import fails."""
        return node

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> list[ast.stmt]:
        package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        if package == "__future__.":
            return [node]
        guarded: list[ast.stmt] = []
        for alias in node.names:
            name = alias.asname or alias.name.split(".")[0].strip("*") or "_"
            guard: Any = ast.parse(
                "try: pass\nexcept ImportError: "
                f"{name} = get_ipython().stand_in({package + alias.name!r})"
            ).body[0]
            guard.body = [copy.copy(node)]
            guard.body[0].names = [alias]
            guarded += [guard]
            for part in ast.walk(guard):
                ast.copy_location(part, node)
        return guarded

    visit_ImportFrom = visit_Import
