"""The bounds of Hoeffding and Bernstein on the mean of an exponential."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

from verify.judge.kernel import Goal, Step, require, rule
from verify.judge.rules.conditions import is_inequality, scalar
from verify.judge.rules.logic import defined
from verify.judge.rules.noise.conditioning import outcomes
from verify.language.domains import everywhere
from verify.language.means import averaged, mean
from verify.language.rewrite import substitute
from verify.language.tree import Expr, all_of, eq, le, lt, node, total
from verify.symbolic.noise.chains import STREAMS

# c and Y in c exp(Y), the bound to use, and two numbers a and b. Y lies in [a, a + b], or only below a + b.
Term: TypeAlias = tuple[Expr, Expr, Literal["range", "variance"], Expr, Expr]


@rule("noise.exponential", "Hoeffding's and Bernstein's bounds")
def exponential(goal: Goal, *, terms: Sequence[Term]) -> Step:
    """The mean of a sum of terms c exp(Y) is at most the sum of the c, if each E Y is negative enough.

    log E exp(Y) - E Y is at most b²/8 by the range, and E (Y - a)²/(2 - 2b/3) by the variance.
    """
    claim = goal.conclusion
    require(is_inequality(claim) and claim.args[0].op == "expect", "not a bound on a mean")
    laws, body = averaged(claim.args[0])
    names = {z.value for z, _ in laws}
    require(len(names) == len(laws) and names.isdisjoint(goal.domains), "a draw has another's name")
    require(all(law.op not in STREAMS and law.free.isdisjoint(names) for _, law in laws), "not plain draws")
    wider = goal
    for z, _ in laws:
        wider = wider.introducing(z, everywhere(*z.shape))[0]
    fixed, pointwise, parts = list[Expr](), list[Expr](), list[tuple[Expr, Expr]]()
    for given, exponent, bound, *ends in terms:
        (c, a, b), y = (scalar(goal, e) for e in (given, *ends)), scalar(wider, exponent)
        slack = b**2 / 8 if bound == "range" else mean(laws, (y - a) ** 2) / (2 - 2 * b / 3)
        fixed += [le(0, c), le(mean(laws, y) + slack, 0), *([] if bound == "range" else [le(0, b), lt(b, 3)])]
        pointwise += [le(y, a + b), *([le(a, y)] if bound == "range" else [])]
        parts.append((c, y))
    pointwise.append(eq(body, total(c * node("exp", y) for c, y in parts)))
    fixed.append(node(claim.op, total(c for c, _ in parts), claim.args[1]))
    cases = outcomes(goal, [(z, node("iid", law)) for z, law in laws])
    each = (inner.showing(substitute(all_of(pointwise), values)) for inner, values in cases)
    return Step(
        (*map(goal.showing, fixed), *each, *defined(goal, *(law for _, law in laws))), ("exponential-means",)
    )
