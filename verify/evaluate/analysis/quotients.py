"""Sharper tails for functions of the tail's own variable.

A quotient of polynomials is reduced exactly, so nothing is lost where its terms cancel. In a series, a
binomial coefficient is bounded through the ratio of one term to the one before.
"""

from __future__ import annotations

from typing import Any

from flint import fmpq, fmpq_poly

from verify.evaluate.analysis.tails import FLAT, Bound, Tail, power_of_y
from verify.evaluate.boxes import ranges
from verify.evaluate.boxes.ranges import Interval, hull
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Scope
from verify.language.errors import Undecided
from verify.language.tree import Expr

MAX_DEGREE = 40
_ONE = fmpq_poly([1])


class QuotientTail(Tail):
    """The variable ``k`` is y with a sign. With ``whole``, it takes only the integers from the start."""

    def __init__(
        self, k: Expr, sign: int, start: fmpq, constants: BallArithmetic, scope: Scope, *, whole: bool
    ) -> None:
        super().__init__(start, constants, scope)
        self.k, self.sign, self.whole = k, sign, whole
        self._quotients: dict[Expr, tuple[fmpq_poly, fmpq_poly] | None] = {k: (fmpq_poly([0, sign]), _ONE)}

    def of(self, e: Expr) -> Bound:
        return self.bound(e, {self.k: power_of_y(1, self.sign)})

    def _quotient(self, e: Expr) -> tuple[fmpq_poly, fmpq_poly] | None:
        """The numerator and denominator of what is defined, if their coefficients are rational."""
        if e not in self._quotients:
            found = self._combined(e)
            small = found is not None and max(p.degree() for p in found) <= MAX_DEGREE and found[1] != 0
            self._quotients[e] = found if small else None
        return self._quotients[e]

    def _combined(self, e: Expr) -> tuple[fmpq_poly, fmpq_poly] | None:
        if self.k.value not in e.free:
            value = self.constants.value(e, self.scope)
            return (fmpq_poly([value]), _ONE) if isinstance(value, fmpq) else None
        match e.op, list(map(self._quotient, e.args)) if e.op in _FIELD else []:
            case "neg", [(a, b)]:
                return -a, b
            case "add" | "sub", [(a, b), (c, d)]:
                return a * d + (c if e.op == "add" else -c) * b, b * d
            case "mul" | "div", [(a, b), (c, d)]:
                return (a * c, b * d) if e.op == "mul" else (a * d, b * c)
            case "pow", [(a, b), (c, _)] if self.k.value not in e.args[1].free and c[0].q == 1:
                n = int(c[0])
                return None if abs(n) > MAX_DEGREE else (a**n, b**n) if n >= 0 else (b**-n, a**-n)
        return None

    def _over_its_power(self, p: fmpq_poly) -> Interval:
        found = Interval.of(0)
        for c in p.coeffs():
            found = found * Interval(fmpq(0), 1 / self.start) + Interval.of(c)
        return found

    def _apply(self, e: Expr, visit: Any) -> Bound:
        if e.op == "binomial" and self.whole:
            for part in e.args:
                visit(part)
            return self._binomial(e)
        # This shows that the expression is defined, which its reduced form would not.
        plain = super()._apply(e, visit)
        if e.op not in ("add", "sub", "div") or (found := self._quotient(e)) is None:
            return plain
        top, bottom = found
        offset = top.leading_coefficient() / bottom.leading_coefficient() * (top.degree() == bottom.degree())
        top, below = top - offset * bottom, self._over_its_power(bottom)
        if bottom.degree() < 1 or not (below.positive or below.negative):
            return plain
        scale = FLAT if top == 0 else power_of_y(top.degree() - bottom.degree()).scale
        return Bound((self._over_its_power(top) / below).short(), scale, offset)

    def _line(self, e: Expr) -> tuple[int, fmpq]:
        """The slope, which is a small integer, and the value at the start."""
        found = self._quotient(e)
        if found is not None and found[0].degree() <= 1 and found[1].degree() == 0:
            line = found[0] / found[1][0]
            if line[1].q == 1 and 0 <= line[1] <= MAX_DEGREE:
                return int(line[1]), line(self.start)
        raise Undecided("a binomial coefficient whose arguments are not linear")

    def _binomial(self, e: Expr) -> Bound:
        """From one integer to the next, it is multiplied by quotients of two positive linear functions.

        Each is monotone, so it lies between its value at the start and its limit.
        """
        (a, n), (c, k) = map(self._line, e.args)
        bottom = [(c, k + 1 + j) for j in range(c)]
        alternating = a < c
        if not alternating:
            top = [(a, n + 1 + j) for j in range(a)]
            bottom += [(a - c, n - k + 1 + j) for j in range(a - c)]
        elif a == 0 and k.q == 1:
            top = [(c, k + j - n) for j in range(c)]
        else:
            raise Undecided("a binomial coefficient whose lower argument outgrows the upper one")
        if any(value <= 0 for _, value in top + bottom):
            raise Undecided("a binomial coefficient that may yet change sign")
        ratio = Interval.of(1)
        for (s, u), (t, v) in zip(top, bottom, strict=True):
            ratio = ratio * hull([Interval.of(u / v), Interval.of(fmpq(s, t))])
        rate = ranges.apply("log", [ratio.short()])
        first = Interval.of(self.constants.value(e, self.scope.bind((self.k, self.start))))
        factor = first * ranges.apply("exp", [-rate * Interval.of(self.start)])
        factor = hull([factor, -factor]) if alternating else factor
        return Bound(factor.short(), (*FLAT[:2], rate, *FLAT[3:]))


_FIELD = ("neg", "add", "sub", "mul", "div", "pow")
