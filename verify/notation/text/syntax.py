"""From text to a syntax tree. Python's parser does the parsing; nothing is ever compiled or run.

Each name, number and string is replaced by a placeholder before parsing. So keywords are ordinary
names, decimals never pass through floating point, and only the language's own operators get in.
"""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches
from fractions import Fraction

from numerics.errors import InputError
from verify.language.shapes import ShapeError
from verify.notation import caps

RESERVED = ("and", "or", "not", "oo", "True", "False")

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TOKEN = re.compile(
    rf"""(?P<number>{_NUMBER})|(?P<name>[^\W\d]\w*)|(?P<string>"[^"]*"|'[^']*')"""
    r"|(?P<symbol>\*\*|->|<=(?!>)|>=|==(?!>)|!=|\.T\b|//|[-+*/^@<>(),\[\]≤≥≠−])|(?P<other>\S)"
)
_SPELLINGS = {"^": "**", "≤": "<=", "≥": ">=", "≠": "!=", "−": "-"}
_ADVICE = {
    "=": "write == for equality, <= or >= for order, and implies(a, b) or iff(a, b) for arrows",
    "!": "write factorial(n)",
    "%": "write mod(a, b)",
    "//": "write floor(a/b)",
    "|": "write abs(x), norm(v), or the word or",
    "&": "write the word and",
    "~": "write the word not",
    ".": "only .T may follow a value",
    **dict.fromkeys("·×", "write *"),
    **dict.fromkeys("{}", "group with ( )"),
    **dict.fromkeys("\\$", "formulas are plain text, not LaTeX: write a/b, sqrt(x), eta"),
    **dict.fromkeys(
        "\"'", "a quotation mark needs its partner; a transpose is A.T and a derivative diff(f, x)"
    ),
    "∞": "write oo",
    "√": "write sqrt(x)",
}


class LocatedError(InputError):
    """An error in a formula that already names its place."""


@dataclass(frozen=True)
class Source:
    """A formula and where it came from. ``start`` and ``end`` mark the part to be read."""

    text: str
    place: str = ""
    start: int = 0
    end: int | None = None

    def error(self, position: int, message: str) -> LocatedError:
        first = max(0, position - 60)
        excerpt = "".join(c if c.isprintable() else " " for c in self.text[first : position + 40])
        where = f"{self.place}, " * bool(self.place) + f"column {position + 1}"
        return LocatedError(f"{where}: {message}\n    {excerpt}\n    {' ' * (position - first)}^")


@dataclass(frozen=True)
class Token:
    kind: str
    text: str
    position: int


def suggestion(word: str, known: Iterable[str]) -> str:
    """A clause that offers the nearest known word, or nothing."""
    by_case = {name.lower(): name for name in known}
    close = get_close_matches(word.lower()[:100], by_case, n=1)
    return f"; did you mean {by_case[close[0]]}?" if close else ""


def decimal(text: str) -> Fraction:
    """The exact value of a decimal numeral."""
    if not re.fullmatch(f"[-+]?{_NUMBER}", text):
        raise ShapeError(f'expected a decimal such as "0.682", got "{text[:40]}"')
    exponent = text.lower().partition("e")[2].lstrip("+-0")
    if len(exponent) > 9 or int(exponent or 0) > caps.DECIMAL_EXPONENT:
        raise ShapeError(f"the exponent of a decimal exceeds the limit of {caps.DECIMAL_EXPONENT:,}")
    return Fraction(Decimal(text))


class Syntax:
    """A parsed formula: ``root`` is its tree, in which every leaf is an ``ast.Name`` for a token."""

    def __init__(self, source: Source, *, interval: bool = False) -> None:
        """With ``interval``, the outer brackets need not match."""
        self.source = source
        if len(source.text) > caps.FORMULA_CHARACTERS:
            raise source.error(0, f"the formula exceeds the limit of {caps.FORMULA_CHARACTERS:,} characters")
        found = _TOKEN.finditer(source.text, source.start, source.end or len(source.text))
        self.tokens = [Token(str(m.lastgroup), _SPELLINGS.get(m[0], m[0]), m.start()) for m in found]
        if not self.tokens:
            raise source.error(source.start, "the formula is empty")
        if interval:
            self.tokens[0] = Token("symbol", "(", self.tokens[0].position)
            self.tokens[-1] = Token("symbol", ")", self.tokens[-1].position)
        self._check_tokens()
        self.offsets: list[int] = []
        line = ""
        for token, after in zip(self.tokens, [*self.tokens[1:], None], strict=True):
            self.offsets.append(len(line))
            if token.kind == "name" and after is not None and after.text == "->":
                line += "lambda "
            line += ("x" if _is_leaf(token) else ":" if token.text == "->" else token.text) + " "
        try:
            self.root = ast.parse(line, mode="eval").body
        except SyntaxError as error:
            token = self._at(error.offset - 1) if error.offset else self.tokens[-1]
            message = f"the formula cannot be read at {token.text[:40]}; an operand is missing or misplaced"
            raise source.error(token.position, message) from None
        except (RecursionError, MemoryError):
            raise source.error(source.start, caps.TOO_DEEP) from None

    def _check_tokens(self) -> None:
        error = self.source.error
        opened: list[Token] = []
        for before, token in zip([None, *self.tokens], self.tokens, strict=False):
            text, at = token.text, token.position
            if token.kind == "other" or text == "//":
                advice = f"; {_ADVICE[text]}" if text in _ADVICE else ""
                raise error(at, f"{text!r} is not part of the language{advice}")
            if token.kind == "name" and not text.isidentifier():
                raise error(at, f"{text} is not a name; write a power as x^2")
            if before is not None and (_is_leaf(before) or before.text in (")", "]", ".T")):
                if text in ("if", "in", "for", "is"):
                    raise error(at, f"there is no {text}; use Piecewise, Sum, forall or a comparison")
                if _is_leaf(token) or (text == "(" and before.kind != "name"):
                    raise error(at, "an operator is missing here; write a product with *")
            if text in ("(", "["):
                opened.append(token)
                if len(opened) > caps.BRACKETS:
                    raise error(at, f"brackets are nested beyond the limit of {caps.BRACKETS}")
            elif text in (")", "]") and (not opened or opened.pop().text + text not in ("()", "[]")):
                raise error(at, f"this {text} closes no matching bracket")
        if opened:
            raise error(opened[-1].position, f"this {opened[-1].text} is never closed")

    def _at(self, offset: int) -> Token:
        return self.tokens[max(0, bisect_right(self.offsets, offset) - 1)]

    def token(self, part: ast.expr) -> Token:
        """The first token of a part of the tree."""
        return self._at(part.col_offset)

    def error(self, part: ast.expr, message: str) -> LocatedError:
        """An error at a part of the tree: at its operator, if it is an arithmetic operation."""
        token = self.token(part)
        if isinstance(part, ast.BinOp):
            rest = self.tokens[bisect_right(self.offsets, (part.left.end_col_offset or 1) - 1) :]
            token = next(t for t in rest if t.text != ")")
        return self.source.error(token.position, message)


def _is_leaf(token: Token) -> bool:
    return token.kind != "symbol" and token.text not in ("and", "or", "not")
