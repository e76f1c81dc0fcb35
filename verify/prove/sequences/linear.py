"""Limits and rates of affine recursions, from the least recurrence that each sequence obeys."""

from __future__ import annotations

from functools import partial
from math import comb, factorial

from verify.judge.kernel import Goal, Proof, Refused
from verify.judge.rules.sequences.linear import Trend, filtered, first_terms
from verify.language.errors import Undecided, Undefined
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, fresh, rebuild, substitute
from verify.language.tree import Expr, infinity, num, product, var, walk
from verify.prove.analysis.limits import local_parts
from verify.prove.engine import Prover, tactic
from verify.symbolic.scalars.field import Algebra, Ratio, coefficients, factors

MAX_STATES = 12


def _characteristic(algebra: Algebra, run: Expr, z: Ratio) -> Ratio:
    """det(z - A) for the linear part A of the step."""
    (*states, _), _, steps = OPERATORS[run.op].split(run.args)

    def at(step: Expr, unit: Expr | None) -> Ratio:
        return algebra.form(core(substitute(step, {s.value: num(int(s is unit)) for s in states})))

    rows = [[at(step, None) - at(step, s) for s in states] for step in steps]
    found = algebra.number(1)
    for i, row in enumerate(rows):
        row[i] += z
    for i, row in enumerate(rows):
        found *= row[i]
        for lower in rows[i + 1 :]:
            ratio = lower[i] / row[i]
            lower[:] = [a - ratio * b for a, b in zip(lower, row, strict=True)]
    return found


def _trend(run: Expr, prover: Prover) -> Trend:
    algebra, z = Algebra(), fresh(var("z"), run.free)
    bound, (*outside, _), steps = OPERATORS[run.op].split(run.args)
    shift, zero, one = algebra.form(z), algebra.number(0), algebra.number(1)
    terms, order, _ = first_terms(algebra, rebuild(run, [*bound, *outside, num(0), *steps]), len(bound))
    prover.spend(5 + sum(len(u.top) for u in terms) // 100)
    monic = [[-one]]
    for f, k in factors(_characteristic(algebra, run, shift).top)[1]:
        *lower, lead = map(Ratio.whole, coefficients(f, 0))
        monic += [[c / lead for c in lower]] * k * bool(lower)

    def under(chosen: list[list[Ratio]]) -> list[Ratio]:
        found = terms
        for factor in chosen:
            found = filtered(found, factor)
        return found

    for i in reversed(range(len(monic))):
        if all(u == zero for u in under(monic[:i] + monic[i + 1 :])[:order]):
            del monic[i]
    stable = [factor for factor in monic if factor != [-one]]
    # What the stable part leaves is a polynomial. Undo it in the basis of binomial coefficients.
    count, left, q = len(monic) - len(stable), under(stable), one
    for factor in stable:
        q *= sum((c * (shift + one) ** j for j, c in enumerate(factor)), (shift + one) ** len(factor))
    slopes, shares = [Ratio.of(c, q.bottom) for c in coefficients(q.top, 0)], [zero] * count
    for i in reversed(range(count)):
        change = sum((algebra.number((-1) ** (i - j) * comb(i, j)) * left[j] for j in range(i + 1)), zero)
        shares[i] = (change - sum((c * x for c, x in zip(slopes, shares[i:], strict=False)), zero)) / slopes[
            0
        ]
    whole = sum(
        (c * algebra.form(product(z - j for j in range(i)) / factorial(i)) for i, c in enumerate(shares)),
        zero,
    )
    trend = [algebra.expression(Ratio.of(c, whole.bottom)) for c in coefficients(whole.top, 0)]
    return run, trend, [[algebra.expression(c) for c in factor] for factor in stable]


@tactic(119)
def linear_recursions(goal: Goal, prover: Prover) -> Proof | None:
    if goal.conclusion.ops.isdisjoint(("recur", "system")):
        return None
    if goal.conclusion.op == "not" and (proof := prover.by(goal, "linear.grows")):
        return proof
    for part in local_parts(goal, ("limit", "bigO", "littleo"))[:1]:
        x, point, f = part.args[:3]
        runs = [e for e in walk(f) if e.op in ("recur", "system") and x.value in e.free]
        if not runs or infinity(point) != 1 or "fvar" in f.ops or len(runs[0].args) > 3 * MAX_STATES + 3:
            continue
        try:
            trends = [_trend(run, prover) for run in runs]
        except (Refused, Undecided, Undefined):
            continue
        return prover.within(
            prover.remaining * 3 // 4, partial(prover.by, goal, "linear.settles", part=part, trends=trends)
        )
    return None
