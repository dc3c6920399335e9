"""IPython's compiler, which names a student's cells and compiles the lab's own only once."""

import ast
from collections.abc import Callable
from types import CodeType
from typing import Any

from IPython.core.compilerop import CachingCompiler


class Compiler(CachingCompiler):
    """What it compiles while `remembering`, in the fork server, is ready in every fork."""

    def __init__(self) -> None:
        super().__init__()
        self.remembering = False
        self.own_number: Callable[[], int | None] = lambda: None
        """Gives the number of the student's cell that is running, if one is."""
        self._trees: dict[tuple[str, str, int], ast.AST] = {}
        self._codes: dict[tuple[ast.AST, str, int], CodeType] = {}
        self._plain: set[str] = set()
        self._just_read: dict[str, ast.AST] = {}

    def is_plain(self, source: str) -> bool:
        """Tell whether it is Python with no magic. If so, its tree is ready for `ast_parse`."""
        if source not in self._plain:
            try:
                self._just_read = {source: super().ast_parse(source)}
            except (SyntaxError, ValueError):
                return False
            if self.remembering:
                self._plain.add(source)
        return True

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        """Name a student's cell so that a traceback tells which one it is."""
        if (own := self.own_number()) is not None:
            return f"<cell {own}>"
        return str(super().get_code_name(raw_code, transformed_code, number))

    def ast_parse(self, source: str, filename: str = "<unknown>", symbol: str = "exec") -> ast.AST:
        key = source, filename, self.flags
        tree = self._trees.get(key) or (symbol == "exec" and self._just_read.pop(source, None))
        tree = tree or super().ast_parse(source, filename, symbol)
        if self.remembering:
            self._trees[key] = tree
        return tree

    def __call__(self, source: Any, filename: str, symbol: str, **options: Any) -> CodeType:
        """Compile one statement, or return the code that the fork server already made of it."""
        if len(statements := list(getattr(source, "body", ()))) != 1:
            return super().__call__(source, filename, symbol, **options)
        key = statements[0], symbol, self.flags
        code = self._codes.get(key) or super().__call__(source, filename, symbol, **options)
        # A `from __future__` import changes the flags, and must do so in each fork.
        if self.remembering and self.flags == key[2]:
            self._codes[key] = code
        return code
