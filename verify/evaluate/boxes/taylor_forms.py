"""Whether a condition holds throughout a box, by intervals and then by Taylor forms.

Intervals overestimate a range in proportion to the width of the box, and a Taylor form in proportion to
a higher power of it. Where the form shows a function to be monotone in a variable, that variable moves
to an end, which settles a bound that is attained there.
"""

from __future__ import annotations

from functools import lru_cache

from flint import arb

from verify.evaluate.boxes.intervals import Box, Interval
from verify.evaluate.boxes.iterated import StagewiseArithmetic
from verify.evaluate.boxes.taylor import TaylorArithmetic, coefficients
from verify.evaluate.point.ball import Maker
from verify.evaluate.point.interpreter import Scope
from verify.evaluate.point.scalars import Scalar
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.logic import normal
from verify.language.tree import Expr, infinity, node

ORDER = 6
STEPS = 100_000


@lru_cache(maxsize=5000)
def _denial(e: Expr) -> Expr:
    return normal(e, negated=True)


@lru_cache(maxsize=5000)
def _gaps(small: Expr, large: Expr) -> tuple[Expr, ...]:
    """Expressions whose least is ``large - small``, without the outer kinks."""
    if small.op in ("abs", "max"):
        options = small.args if small.op == "max" else (small.args[0], -small.args[0])
        return tuple(gap for option in options for gap in _gaps(option, large))
    if large.op == "min":
        return tuple(gap for option in large.args for gap in _gaps(small, option))
    return (node("sub", large, small),)


def _tightest(centre: list[arb], whole: list[arb], radius: arb) -> tuple[arb, arb]:
    """Bounds on g(c + d) - g(c) for |d| ≤ radius, by Taylor's theorem at each order.

    ``centre`` holds the coefficients of g at c, and ``whole`` those anywhere within the radius.
    """
    low = high = arb(0)
    lows, highs, power = [], [], arb(1)
    for k in range(1, len(whole)):
        power *= radius
        terms = []
        for c in (whole[k], centre[k]):
            up, down = (c.abs_upper(),) * 2 if k % 2 else (max(c.upper(), arb(0)), max((-c).upper(), arb(0)))
            terms.append((low - down * power, high + up * power))
        lows.append(terms[0][0].lower())
        highs.append(terms[0][1].upper())
        low, high = terms[1]
    return max(lows), min(highs)


class TaylorForms:
    """Works at flint's current precision. ``work`` counts the nodes evaluated.

    ``losses`` says, of the last Taylor form that fell short, how much each variable's width took from it.
    """

    def __init__(self, constants: Maker) -> None:
        self.constants = constants
        self.work = 0
        self.rounded = False
        self.losses: dict[str, arb] = {}

    def plain(self, e: Expr, scope: Scope) -> Interval | bool | None:
        """The value in intervals. Raises ``Undefined`` or ``Undecided``."""
        arithmetic = StagewiseArithmetic(steps=STEPS, constants=self.constants)
        try:
            return arithmetic.value(e, scope)
        finally:
            self.work += STEPS - arithmetic.steps
            self.rounded = self.rounded or arithmetic.rounded

    def holds(self, e: Expr, scope: Scope) -> bool:
        """Whether a condition is seen to be defined and true at every point of the scope's box."""
        if e.op == "and":
            return all(self.holds(part, scope) for part in e.args)
        try:
            answer = self.plain(e, scope)
        except TooCostly:
            raise
        except (Undecided, Undefined):
            return False
        if answer is not None:
            return answer is True
        # The condition is defined throughout, so one true part of a disjunction makes it true.
        if e.op == "or":
            return any(self.holds(part, scope) for part in e.args)
        if e.op not in ("lt", "le", "ne") or e.args[0].shape or any(map(infinity, e.args)):
            return False
        sides = [e.args, e.args[::-1]] if e.op == "ne" else [e.args]
        return any(all(self._above(g, scope, e.op != "le") for g in _gaps(*pair)) for pair in sides)

    def excludes(self, e: Expr, scope: Scope) -> bool:
        """Whether a condition is seen to be false or undefined at each point."""
        if e.op in ("and", "or"):
            return (any if e.op == "and" else all)(self.excludes(part, scope) for part in e.args)
        try:
            answer = self.plain(e, scope)
        except Undefined:
            return True
        except Undecided:
            return False
        return answer is False or (answer is None and self.holds(_denial(e), scope))

    def _series(self, e: Expr, name: str, at: dict[str, Scalar]) -> list[arb]:
        arithmetic = TaylorArithmetic(steps=STEPS, constants=self.constants)
        self.rounded = True
        try:
            return coefficients(e, name, at, ORDER, arithmetic=arithmetic)
        finally:
            self.work += 2 * (STEPS - arithmetic.steps) + 20

    def slope(self, e: Expr, name: str, box: Box) -> tuple[arb, arb, arb]:
        """Bounds on ∂e/∂name over a bounded box, and on how far below its value at the middle e can be."""
        at = {n: box[n].low if box[n].is_point else box[n].ball() for n in e.free | {name}}
        x = box[name]
        middle, radius = (x.low + x.high) / 2, arb((x.high - x.low) / 2)
        whole, centre = self._series(e, name, at), self._series(e, name, at | {name: middle})
        inner, outer = ([k * c for k, c in enumerate(series)][1:] for series in (centre, whole))
        low, high = _tightest(inner, outer, radius)
        least = max((inner[0] + low).lower(), outer[0].lower())
        return least, min((inner[0] + high).upper(), outer[0].upper()), _tightest(centre, whole, radius)[0]

    def _above(self, e: Expr, scope: Scope, strict: bool) -> bool:
        """Whether e > 0, or e ≥ 0, throughout the scope's box."""
        try:
            return self._signed(e, dict(scope.only(e.free).values), strict)
        except (Undecided, Undefined):
            return False

    def _signed(self, e: Expr, box: dict[str, Interval], strict: bool) -> bool:
        # Variables are fixed one by one, at the worse end or else at the middle. Throughout, e on the
        # original box is at least `margin` plus its value somewhere in the current one.
        margin = arb(0)
        self.losses = {}
        for name, x in list(box.items()):
            if x.is_point:
                continue
            least, most, drop = self.slope(e, name, box)
            if least >= 0 or most <= 0:
                end, is_open = (x.low, x.low_open) if least >= 0 else (x.high, x.high_open)
                strict = strict and not (is_open and (least > 0 or most < 0))
            else:
                end, margin = (x.low + x.high) / 2, margin + drop
                self.losses[name] = -drop
            box[name] = Interval.of(end)
        value = self.plain(e, Scope(box))
        if not isinstance(value, Interval):
            return False
        bound = value + Interval.of(margin)
        return bound.positive or (not strict and bool(bound.low >= 0))
