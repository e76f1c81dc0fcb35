"""Bounds on log Γ and its derivatives from Stirling's series."""

from __future__ import annotations

from verify.judge.kernel import Goal, Step, require, rule
from verify.judge.rules.conditions import scalar
from verify.judge.rules.scalars.monotone import gap
from verify.language.tree import Expr, le, lt
from verify.symbolic.tables.series import stirling

MAX_TERMS = 12
MAX_SHIFT = 20
MAX_ORDER = 6


def gamma_value(e: Expr) -> tuple[Expr, int] | None:
    """u and n, if ``e`` is the n-th derivative of log Γ at u when u is positive."""
    if e.op == "log" and e.args[0].op == "gamma":
        return e.args[0].args[0], 0
    if e.op in ("loggamma", "polygamma"):
        return e.args[0], 0 if e.op == "loggamma" else e.value + 1
    return None


@rule("stirling.bound", "Stirling's series")
def bound(goal: Goal, *, value: Expr, weight: Expr, shift: int, terms: int) -> Step:
    """Replace a value g of log Γ or of a derivative, with its weight c, by m terms of Stirling's series.

    On the positive axis, (-1)ᵐ times the remainder after m terms is strictly completely monotone. So for
    the n-th derivative, g less its series S has the sign of (-1)ᵐ⁺ⁿ. If c has that sign too, then
    f > f + c (S - g), from which a well chosen c removes g.
    """
    f, value, weight = gap(goal), scalar(goal, value), scalar(goal, weight)
    found = gamma_value(value)
    require(found is not None and found[1] <= MAX_ORDER, "not a value of log Γ")
    require(shift in range(-MAX_SHIFT, MAX_SHIFT + 1) and terms in range(MAX_TERMS + 1), "no such series")
    u, order = found or (value, 0)
    needed = (
        lt(0, u + min(shift, 0)),
        lt(0, -weight if (terms + order) % 2 else weight),
        le(0, f + weight * (stirling(u, order, shift, terms) - value)),
    )
    return Step(tuple(map(goal.showing, needed)), ("stirling",))
