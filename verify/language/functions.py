"""The functions of one number, a record each. Readers, printers, arithmetics and provers read the records.

>>> from verify.language.tree import var
>>> x = var("x")
>>> FUNCTIONS["tanh"].derivative(x, node("tanh", x))
sub(1, pow(tanh(x), 2))
>>> bounds(x, FUNCTIONS["log"].domain)
[lt(0, x)]
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from verify.language.domains import bounds, interval
from verify.language.operators import OPERATORS, like_first, no_pole
from verify.language.shapes import signature
from verify.language.tree import Expr, Operator, ne, node

_OPEN, _PI = (False, False), node("pi")
_REALS, _POSITIVE, _WITHIN_1 = interval(), interval(0, closed=_OPEN), interval(-1, 1)


@dataclass(frozen=True)
class Function:
    """What is known of y = f(x). The judge takes every field as true."""

    name: str
    meaning: str
    # In terms of x and y. It is undefined wherever f has no derivative from both sides.
    derivative: Callable[[Expr, Expr], Expr]
    _: KW_ONLY
    # f is defined on this interval, except where the condition `no_pole` fails.
    domain: Expr = _REALS
    no_pole: Callable[[Expr], Expr] | None = None
    # An interval that holds every value.
    values: Expr = _REALS
    # 1 if f is even, -1 if it is odd.
    parity: Literal[-1, 0, 1] = 0
    # 1 if f strictly increases on all of `domain`, -1 if it strictly decreases.
    direction: Literal[-1, 0, 1] = 0
    # On the set where f is defined; and infinitely differentiable inside that set.
    continuous: bool = True
    smooth: bool = True
    # Its complex extension has no branch cut.
    meromorphic: bool = False
    # It applies to each entry of an array too.
    entrywise: bool = False
    # How others name it, if not by `name`: a method of Arb's balls, a function of NumPy or of
    # scipy.special, of mpmath and of SymPy, and what LaTeX puts before the argument.
    arb: str = ""
    numpy: str = ""
    mpmath: str = ""
    sympy: str = ""
    latex: str = ""

    def called(self, library: Literal["arb", "numpy", "mpmath", "sympy"]) -> str:
        return getattr(self, library) or self.name

    def needs(self, x: Expr) -> list[Expr]:
        """Conditions that all hold exactly where f(x) is defined."""
        return bounds(x, self.domain) + ([self.no_pole(x)] if self.no_pole else [])


_RECORDS = [
    Function(
        "exp", "The exponential.", lambda _, y: y,
        values=_POSITIVE, direction=1, meromorphic=True, latex=r"\exp",
    ),
    Function(
        "log", "The natural logarithm of a positive number.", lambda x, _: 1 / x,
        domain=_POSITIVE, direction=1, latex=r"\log",
    ),
    Function(
        "sqrt", "The square root of a nonnegative number.", lambda _, y: 1 / (2 * y),
        domain=interval(0), values=interval(0), direction=1,
    ),
    Function(
        "sin", "The sine.", lambda x, _: node("cos", x),
        values=_WITHIN_1, parity=-1, meromorphic=True, latex=r"\sin",
    ),
    Function(
        "cos", "The cosine.", lambda x, _: -node("sin", x),
        values=_WITHIN_1, parity=1, meromorphic=True, latex=r"\cos",
    ),
    Function(
        "tan", "The tangent.", lambda _, y: 1 + y**2,
        no_pole=lambda x: ne(node("cos", x), 0), parity=-1, meromorphic=True, latex=r"\tan",
    ),
    Function(
        "asin", "The inverse sine, on [-1, 1].", lambda x, _: 1 / node("sqrt", 1 - x**2),
        domain=_WITHIN_1, values=interval(-_PI / 2, _PI / 2), parity=-1, direction=1,
        numpy="arcsin", latex=r"\arcsin",
    ),
    Function(
        "acos", "The inverse cosine, on [-1, 1].", lambda x, _: -1 / node("sqrt", 1 - x**2),
        domain=_WITHIN_1, values=interval(0, _PI), direction=-1, numpy="arccos", latex=r"\arccos",
    ),
    Function(
        "atan", "The inverse tangent.", lambda x, _: 1 / (1 + x**2),
        values=interval(-_PI / 2, _PI / 2, closed=_OPEN), parity=-1, direction=1,
        numpy="arctan", latex=r"\arctan",
    ),
    Function(
        "sinh", "The hyperbolic sine.", lambda x, _: node("cosh", x),
        parity=-1, direction=1, meromorphic=True, latex=r"\sinh",
    ),
    Function(
        "cosh", "The hyperbolic cosine.", lambda x, _: node("sinh", x),
        values=interval(1), parity=1, meromorphic=True, latex=r"\cosh",
    ),
    Function(
        "tanh", "The hyperbolic tangent.", lambda _, y: 1 - y**2,
        values=interval(-1, 1, closed=_OPEN), parity=-1, direction=1, meromorphic=True, latex=r"\tanh",
    ),
    Function(
        "erf", "The error function.", lambda x, _: 2 * node("exp", -(x**2)) / node("sqrt", _PI),
        values=interval(-1, 1, closed=_OPEN), parity=-1, direction=1, meromorphic=True,
    ),
    Function(
        "erfc", "1 - erf(x).", lambda x, _: -2 * node("exp", -(x**2)) / node("sqrt", _PI),
        values=interval(0, 2, closed=_OPEN), direction=-1, meromorphic=True,
    ),
    Function(
        "gamma", "The gamma function.", lambda x, y: y * node("polygamma", x, value=0),
        no_pole=no_pole, meromorphic=True, latex=r"\Gamma",
    ),
    Function(
        "loggamma", "log(gamma(x)) for positive x.", lambda x, _: node("polygamma", x, value=0),
        domain=_POSITIVE, arb="lgamma", latex=r"\log\Gamma",
    ),
    Function(
        "abs", "The absolute value, entry by entry.", lambda x, y: x / y,
        values=interval(0), parity=1, smooth=False, entrywise=True, arb="__abs__", mpmath="fabs", sympy="Abs",
    ),
    Function(
        "sign", "The sign, entry by entry; 0 at 0.", lambda x, _: node("piecewise", 0, ne(x, 0)),
        values=_WITHIN_1, parity=-1, continuous=False, smooth=False, entrywise=True, arb="sgn",
    ),
    Function(
        "floor", "The greatest integer at most x.", lambda x, y: node("piecewise", 0, ne(x, y)),
        continuous=False, smooth=False,
    ),
]  # fmt: skip

FUNCTIONS = {f.name: f for f in _RECORDS}
SMOOTH = frozenset(f.name for f in _RECORDS if f.smooth)
OPERATORS.update(
    {f.name: Operator(signature("N" if f.entrywise else "x", shape=like_first), f.needs) for f in _RECORDS}
)
