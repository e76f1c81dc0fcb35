"""The range of an expression, and the truth of a condition, over a box of intervals.

>>> from verify.language.tree import node, var
>>> IntervalArithmetic().value(node("exp", -var("x")), Scope({"x": ranges.POSITIVE}))
(0, 1.000000000)
"""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from flint import ctx

from verify.evaluate.boxes import ranges
from verify.evaluate.boxes.ranges import INF, REALS, Interval, hull
from verify.evaluate.point.ball import BallArithmetic, Maker
from verify.evaluate.point.derivatives import Differentiating
from verify.evaluate.point.interpreter import Array, Scope
from verify.language.domains import SCALAR_DOMAINS
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, infinity, le, total
from verify.symbolic.scalars.field import Algebra

Box: TypeAlias = Mapping[str, Interval]
PRECISION = 128


class IntervalArithmetic(Differentiating):
    """A value encloses the expression over the whole box, and shows that it is defined there.

    It is ``Undefined`` only if it is so throughout. ``constants`` makes the arithmetic for integrals, roots
    and the like. ``rounded`` records whether any irrational value was enclosed in a ball.
    """

    def __init__(self, *, steps: int = 3_000_000, constants: Maker = BallArithmetic) -> None:
        super().__init__(steps=steps)
        self.constants, self.rounded = constants, False

    def constant(self, value: Fraction) -> Interval:
        return Interval.of(value)

    def tidy(self, x: Interval) -> Interval:
        return x.short()

    def scalar(self, op: str, args: list[Interval], datum: Any = None) -> Interval:
        exact = op in ("div", "abs", "sign", "floor", "min", "max")
        exact = exact or (op == "pow" and args[1].integral and args[1].is_point)
        self.rounded = self.rounded or not exact
        return ranges.apply(op, args, datum)

    def compare(self, op: str, a: Interval, b: Interval) -> bool | None:
        gap = b - a
        if op == "eq":
            return False if gap.positive or gap.negative else True if gap.is_point else None
        if op == "lt":
            return True if gap.positive else False if gap.high <= 0 else None
        return True if gap.low >= 0 else False if gap.negative else None

    def whole(self, x: Interval) -> int | None:
        if not x.integral and x.meet(REALS._replace(integral=True)) is None:
            return None
        if not x.is_point:
            raise Undecided("an integer that varies over the box")
        return int(x.low.p)

    def either(self, values: list[Interval]) -> Interval:
        return hull(values)

    def analytic(self, e: Expr, scope: Scope) -> Interval:
        """Integrals, roots and the like are left to ball arithmetic, if their variables are bounded."""
        values = scope.only(e.free).values
        if e.kind != "number" or e.shape or not all(isinstance(x, Interval) for x in values.values()):
            raise TooCostly(e.op)
        balls = self.constants(steps=self.steps)
        point = {name: x.low if x.is_point else x.ball() for name, x in values.items()}
        self.rounded = True
        try:
            return Interval.of(balls.value(e, Scope(point)))
        finally:
            self.steps = balls.steps

    def require(self, e: Expr, scope: Scope) -> None:
        # Intervals cannot see that weights such as p and 1 - p add up to 1.
        if e.op == "discrete" and e.args[1].op == "array" and e.args[1].free:
            weights = e.args[1].args
            if Algebra().is_zero(total(weights) - 1) and self.value(all_of(le(0, w) for w in weights), scope):
                return
        super().require(e, scope)

    def _mul(self, e: Expr, scope: Scope) -> Interval | Array:
        a, b = e.args
        return self.value(a**2, scope) if a is b and not a.shape else self._strict(e, scope)

    def _is_integer(self, e: Expr, scope: Scope) -> bool | None:
        return True if self.value(e.args[0], scope).integral else super()._is_integer(e, scope)

    def members(self, domain: Expr, scope: Scope) -> Interval | None:
        """An enclosure of a scalar domain's members, or None if it has none."""
        found = REALS._replace(integral=domain.op == "integers")
        (low, high), (low_closed, high_closed) = domain.args, domain.value
        for sign, end, closed in ((1, low, low_closed), (-1, high, high_closed)):
            try:
                bound = REALS if infinity(end) else self.value(end if sign > 0 else -end, scope)
            except (Undecided, Undefined):
                continue
            side = Interval(bound.low, INF, bound.low_open or not closed, True)
            narrowed = found.meet(side if sign > 0 else -side)
            if narrowed is None:
                return None
            found = narrowed
        return found


def box_of(
    statement: Statement, constants: Maker = BallArithmetic, within: Box | None = None
) -> dict[str, Interval] | None:
    """A box around the domains of a core statement's scalar variables, or None if one is empty.

    ``within`` is a part of such a box, in which the domains that depend on other variables may be narrower.
    """
    box = dict(within or {})
    with ctx.workprec(PRECISION):
        for name, domain in statement.variables:
            if domain.op in SCALAR_DOMAINS and (domain.free or name not in box):
                members = IntervalArithmetic(steps=20_000, constants=constants).members(domain, Scope(box))
                if (members := members and members.meet(box.get(name, members))) is None:
                    return None
                box[name] = members
    return box
