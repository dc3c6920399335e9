"""F-strings as calls of `str.format`. From Python 3.12 they may hold any quote or backslash."""

from collections.abc import Sequence
from typing import cast

import libcst


def without_f_strings(source: str) -> str | None:
    """Return the same program with no f-string, or None if no version of Python can read it.

    >>> without_f_strings('f"{" ".join(words)!r:>{width}}"')
    '"{!r:>{}}".format((" ".join(words)), (width))'
    """
    try:
        return libcst.parse_module(source).visit(_FormatCalls()).code
    except (libcst.ParserSyntaxError, libcst.CSTValidationError, RecursionError, ValueError):
        return None


class _FormatCalls(libcst.CSTTransformer):
    def visit_ConcatenatedString(self, node: libcst.ConcatenatedString) -> bool:
        return False

    def leave_ConcatenatedString(
        self, original_node: libcst.ConcatenatedString, updated_node: libcst.ConcatenatedString
    ) -> libcst.BaseExpression:
        """Join the parts with `+`, since calls cannot stand side by side as strings do."""
        left = cast(libcst.BaseExpression, original_node.left.visit(self))
        right = cast(libcst.BaseExpression, original_node.right.visit(self))
        plus = libcst.Add(whitespace_before=original_node.whitespace_between)
        return libcst.BinaryOperation(
            left, plus, right, [libcst.LeftParen()], [libcst.RightParen()]
        )

    def leave_FormattedString(
        self, original_node: libcst.FormattedString, updated_node: libcst.FormattedString
    ) -> libcst.BaseExpression:
        values: list[str] = []
        start = updated_node.start.lower().replace("f", "")
        template = _template(updated_node.parts, values)
        call = f"{start}{template}{updated_node.end}.format({', '.join(values)})"
        parentheses = {"lpar": updated_node.lpar, "rpar": updated_node.rpar}
        return libcst.parse_expression(call).with_changes(**parentheses)


def _template(parts: Sequence[libcst.BaseFormattedStringContent], values: list[str]) -> str:
    """Return the text with an empty field for each expression, whose code is added to `values`."""
    text = ""
    for part in parts:
        if isinstance(part, libcst.FormattedStringText):
            text += part.value
        elif isinstance(part, libcst.FormattedStringExpression):
            value = f"({libcst.Module([]).code_for_node(part.expression)})"
            conversion = part.conversion
            if part.equal:
                values.append(repr(f"{value[1:-1]}="))
                text += "{}"
                conversion = conversion or (None if part.format_spec else "r")
            values.append(value)
            field = f"!{conversion}" if conversion else ""
            if part.format_spec:
                field += f":{_template(part.format_spec, values)}"
            text += f"{{{field}}}"
    return text
