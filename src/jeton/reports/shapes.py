"""An answer reduced to what disguising a copy leaves as it was."""

import builtins
import keyword
import re
from collections.abc import Container, Iterable, Iterator
from functools import cache

Shape = tuple[str, ...]

_STRING = r"""[rbfuRBFU]{0,2}(?:"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')"""
_DOCSTRING = r"""[rR]?(?:"{3}[\s\S]*?(?:"{3}|\Z)|'{3}[\s\S]*?(?:'{3}|\Z))"""
_REMARK = re.compile(rf"(?=[\"'#])(?:{_DOCSTRING}|({_STRING})|#.*)")
_SIGNATURE = re.compile(r"\bdef\s+\w+\s*\([^()]*\)[^:\n]*:")
_ASIDE = re.compile(r"print\(|pass$|import |from \S+ import |raise NotImplementedError|[%!]")
_TOKEN = re.compile(rf"({_STRING}|\d[\w.]*)|(\.?)([^\W\d]\w*)(\(?)|([-+*/%<>=!&|^~]+|[\[{{])")
_KEYWORDS = frozenset(keyword.kwlist)


def _lines(code: str) -> Iterator[str]:
    """The lines that do something, without comments, docstrings, signatures or indentation."""
    bare = _SIGNATURE.sub("def\n", _REMARK.sub(r"\1", code))
    return (line for line in map(str.strip, bare.splitlines()) if not _ASIDE.match(line))


@cache
def _given_lines(stub: str) -> tuple[str, ...]:
    return tuple(line for line in _lines(stub) if line)


class CodeReader:
    """Reads Python word by word, so that an answer with a syntax error has a shape too."""

    def __init__(self, released: Iterable[str]) -> None:
        called = re.findall(r"(\w+)\(", "\n".join(released))
        self._functions = frozenset([*dir(builtins), *called])

    def shape(self, code: str, given: str = "") -> Shape:
        """Keywords, operators, methods and known functions. Any other name reads `x`.

        >>> " ".join(CodeReader([]).shape("total += len(word.strip())  # Count it."))
        'x += len x strip'
        """
        shape = "\0" + "".join(f"{token}\0" for token in self._tokens("\n".join(_lines(code))))
        for line in _given_lines(given):  # By their shape, as a copy may rename or wrap them.
            shape = shape.replace("\0".join(["", *self._tokens(line), ""]), "\0", 1)
        return tuple(shape.split("\0")[1:-1])

    def _tokens(self, code: str) -> list[str]:
        shape: list[str] = []
        in_data = False
        for literal, dot, name, call, operator in _TOKEN.findall(code):
            if name:
                known = dot or name in _KEYWORDS or (call and name in self._functions)
                shape.append(name if known else "x")
            elif not (in_data and (literal or operator in "[{")):  # Typed-in data counts once.
                shape.append(operator or (literal if literal[0].isdigit() else '""'))
            in_data = bool(literal) or (in_data and not name and operator in "[{")
        return shape


def prose_shape(text: str, given: Container[str] = ()) -> Shape:
    """The words, without case or punctuation, and without lines repeated from the notebook."""
    lines = (line.lstrip("> ").strip() for line in text.splitlines())
    own = " ".join(line for line in lines if line not in given)
    return tuple(re.findall(r"\w+", own.casefold()))
