"""Truncated Taylor series of a scalar expression, with ball coefficients.

Coefficient k encloses f⁽ᵏ⁾(x)/k! for every x in the ball around which the series is taken. A series
is returned only if f is defined and smooth near each such x, so a kink, a jump or a pole is refused.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import factorial
from typing import Any

from flint import arb, arb_series, ctx, fmpq

from verify.evaluate.point import scalars
from verify.evaluate.point.ball import BallArithmetic, Maker
from verify.evaluate.point.derivatives import Differentiating
from verify.evaluate.point.interpreter import Scope
from verify.evaluate.point.scalars import Scalar
from verify.language.errors import TooCostly, Undecided
from verify.language.functions import FUNCTIONS, SMOOTH
from verify.language.tree import Expr, node, var


@contextmanager
def _length(terms: int) -> Iterator[None]:
    """flint silently cuts every series at a global cap."""
    previous, ctx.cap = ctx.cap, terms
    try:
        yield
    finally:
        ctx.cap = previous


def _head(x: Any) -> Scalar:
    return x[0] if isinstance(x, arb_series) else x


def _composed(outer: list[arb], x: arb_series) -> arb_series:
    """f(x), from the Taylor coefficients of f at the constant term of x."""
    return arb_series(outer)(arb_series([0, *x.coeffs()[1:]]))


class TaylorArithmetic(Differentiating, BallArithmetic):
    """Ball arithmetic in which a scalar may also be a series in one variable.

    ``constants`` makes the arithmetic for sums, integrals and roots that do not depend on that variable.
    """

    def __init__(self, *, steps: int = 200_000, constants: Maker = BallArithmetic) -> None:
        super().__init__(steps=steps)
        self.constants = constants

    def tidy(self, x: Any) -> Any:
        if not isinstance(x, arb_series):
            return super().tidy(x)
        if x.prec < ctx.cap or not all(map(arb.is_finite, x.coeffs())):
            raise Undecided("a series is not finite")
        return x

    def compare(self, op: str, a: Any, b: Any) -> bool | None:
        if not isinstance(a, arb_series) and not isinstance(b, arb_series):
            return super().compare(op, a, b)
        # Only a strict inequality goes on holding nearby.
        a, b = _head(a), _head(b)
        return op != "eq" if a < b else False if a > b else None

    def whole(self, x: Any) -> int | None:
        if isinstance(x, arb_series) and x[0].contains_integer():
            raise Undecided("whether a number is an integer")
        return super().whole(_head(x))

    def either(self, values: list[Any]) -> Any:
        if any(isinstance(x, arb_series) for x in values):
            raise Undecided("a branch")
        return super().either(values)

    def _piecewise(self, e: Expr, scope: Scope) -> Any:
        # Even between constant branches, a test that may flip is a jump.
        for test in e.args[1::2] if self._moves(e, scope) else ():
            taken = self.value(test, scope)
            if taken is None:
                raise Undecided("a branch")
            if taken:
                break
        return super()._piecewise(e, scope)

    def spectral(self, op: str, args: list[Any]) -> Any:
        if any(isinstance(x, arb_series) for x in (*args[0].flat, *args[1:])):
            raise TooCostly(op)
        return super().spectral(op, args)

    def analytic(self, e: Expr, scope: Scope) -> Any:
        if self._moves(e, scope):
            raise TooCostly(e.op)
        balls = self.constants(steps=self.steps)
        try:
            return balls.value(e, scope)
        finally:
            self.steps = balls.steps

    def _sum(self, e: Expr, scope: Scope) -> Any:
        return super()._sum(e, scope) if self._moves(e, scope) else self.analytic(e, scope)

    _product = _sum

    def _recur(self, e: Expr, scope: Scope) -> Any:
        return super()._recur(e, scope) if self._moves(e, scope) else self.analytic(e, scope)

    @staticmethod
    def _moves(e: Expr, scope: Scope) -> bool:
        """Whether ``e`` may depend on the variable of the series."""
        return not all(isinstance(scope[name], fmpq | arb) for name in e.free)

    def scalar(self, op: str, args: list[Any], datum: Any = None) -> Any:
        if not any(isinstance(x, arb_series) for x in args):
            return super().scalar(op, args, datum)
        try:
            return self.tidy(self._series(op, args, datum))
        except (ValueError, ZeroDivisionError) as error:
            raise Undecided(f"the series of {op}") from error

    def _series(self, op: str, args: list[Any], datum: Any) -> Any:
        x = args[0]
        match op:
            case "div":
                return x * (args[1].inv() if isinstance(args[1], arb_series) else 1 / args[1])
            case "pow":
                return self._power(x, args[1])
            case "min" | "max" | "abs" | "sign":
                other = args[1] if len(args) > 1 else fmpq(0)
                less = self.compare("lt", x, other)
                if less is None:
                    raise Undecided(f"a kink of {op}")
                if op in ("min", "max"):
                    return x if less == (op == "min") else other
                return (x if op == "abs" else fmpq(1)) * (-1 if less else 1)
            case "floor":
                self.whole(x)
                return x[0].floor()
            case "sinh" | "cosh":
                pair = x[0].sinh_cosh()
                return _composed([pair[(k + (op == "cosh")) % 2] / factorial(k) for k in range(ctx.cap)], x)
            case "tanh":
                sign = -1 if x[0].mid() < 0 else 1
                return (1 - 2 * ((x * (2 * sign)).exp() + 1).inv()) * sign
            case "polygamma":
                values = [arb(scalars.apply(op, [x[0]], datum + k)) / factorial(k) for k in range(ctx.cap)]
                return _composed(values, x)
            case "binomial":
                return self._binomial_of(x, args[1])
        if op not in SMOOTH:
            raise TooCostly(op)
        known = getattr(x, FUNCTIONS[op].called("arb"), None)
        return known() if known else _composed(self._integrated(op, x[0]), x)

    def _integrated(self, op: str, at: arb) -> list[arb]:
        """The coefficients of a function, from its value and the shorter series of its derivative."""
        u, terms = var("u"), ctx.cap
        slope = FUNCTIONS[op].derivative(u, node(op, u))
        if terms > 2:
            rest = coefficients(slope, "u", {"u": at}, terms - 2, arithmetic=self)
        else:
            rest = [self.value(slope, Scope({"u": at}))]
        return [arb(scalars.apply(op, [at])), *(arb(c) / k for k, c in enumerate(rest, 1))]

    def _power(self, x: Any, y: Any) -> Any:
        if isinstance(y, fmpq) and y.q == 1:
            if y == 0:
                return fmpq(1)
            outer, choose = [], fmpq(1)
            for k in range(ctx.cap if y < 0 else min(ctx.cap, int(y.p) + 1)):
                outer.append(arb(choose * scalars.apply("pow", [x[0], y - k])))
                choose *= (y - k) / (k + 1)
            return _composed(outer, x)
        if isinstance(x, fmpq) and x == 0 and _head(y) > 0:
            return x
        if not _head(x) > 0:
            raise Undecided("a power of a base that may not be positive")
        return ((x if isinstance(x, arb_series) else arb(x)).log() * y).exp()

    def _binomial_of(self, n: Any, k: Any) -> Any:
        if not _head(n) > -1:
            raise Undecided("a binomial coefficient of a negative number")
        one = arb_series([1])
        return (one + n).gamma() * (one + k).rgamma() * (one + n - k).rgamma()


def coefficients(
    e: Expr, name: str, at: Mapping[str, Scalar], order: int, *, arithmetic: TaylorArithmetic | None = None
) -> list[arb]:
    """Taylor coefficients 0 to ``order`` in one variable, at flint's current precision.

    ``at`` gives a rational or a ball for each variable, this one included. Raises ``Undecided`` unless
    ``e`` is seen to be smooth in that variable there, or ``Undefined``.

    >>> [int(c.fmpz()) for c in coefficients(1 / (1 - 2 * var("x")), "x", {"x": fmpq(0)}, 3)]
    [1, 2, 4, 8]
    """
    with _length(max(order, 1) + 1):
        scope = Scope({**at, name: arb_series([arb(at[name]), 1])})
        result = (arithmetic or TaylorArithmetic()).value(e, scope)
    known = result.coeffs() if isinstance(result, arb_series) else [arb(result)]
    return [*known, *[arb(0)] * (order + 1)][: order + 1]
