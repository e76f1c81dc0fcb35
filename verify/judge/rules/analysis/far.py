"""Quantified claims that are settled by what happens towards the end of an interval."""

from __future__ import annotations

from collections.abc import Sequence

from verify.evaluate.asymptotics.partial_sums import PartialSums
from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.analysis.binders import OPEN
from verify.judge.rules.analysis.limits import approaching, expansions, resting_on
from verify.judge.rules.conditions import continuous, rewriting
from verify.judge.rules.logic import defined
from verify.language.domains import SCALAR_DOMAINS, interval
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, all_of, eq, infinity, le, lt, ne, node
from verify.symbolic.scalars.rewriting import Instances, Rewriting


def towards(goal: Goal, claim: Expr, upper: bool, order: int, algebra: Rewriting) -> tuple[PartialSums, Expr]:
    """Expansions in y, and a claim's body at an x that tends to one end of its interval as y tends to +oo."""
    require(claim.op == "forall" and claim.args[1].op in SCALAR_DOMAINS, "not a claim about an interval")
    x, domain, body = claim.args
    end, whole, sign = domain.args[upper], domain.op == "integers", 1 if upper else -1
    require(infinity(end) == sign or not (whole or infinity(end)), "the end cannot be approached")
    require(infinity(domain.args[not upper]) != sign, "the interval is empty")
    germs = expansions(goal, claim, order, algebra, integers=whole)
    (path,) = approaching(end, "-" if upper else "+", germs.y)
    return germs, core(substitute(body, {x.value: path}))


@rule("far.near", "asymptotic expansion")
def near(goal: Goal, *, claim: Expr, upper: bool, order: int, identities: Instances = ()) -> Step:
    """What expansions show near an end of an interval holds from some point inside it up to that end."""
    claim = term(goal, claim, "truth")
    germs, moved = towards(goal, claim, upper, order, rewriting(goal, identities))
    require(germs.eventually(moved), "the claim fails near that end")
    x, domain, body = claim.args
    (low, high), whole = domain.args, domain.op == "integers"
    wider, t = goal.introducing(x, interval(low, high, closed=OPEN, integers=whole))
    onward = interval(*((t, high) if upper else (low, t)), closed=(upper, not upper), integers=whole)
    inhabited = [] if infinity(low) or infinity(high) else [goal.showing(lt(low, high))]
    subgoals = [wider.assuming(node("forall", x, onward, body)), *inhabited, *defined(goal, domain)]
    return resting_on(goal, [germs], subgoals)


@rule("far.bounded", "compactness")
def bounded(goal: Goal, *, size: Expr, scale: Expr, points: Sequence[Expr] = ()) -> Step:
    """One constant serves for all x if |f| < C g is enough, and f/g is continuous and bounded at open ends.

    f and g are the functions ``size`` and ``scale``. At the given points f/g need only be bounded nearby.
    """
    claim = goal.conclusion
    require(claim.op == "exists" and claim.args[2].op == "forall", "not a claim of a uniform constant")
    (c, range_, _), (x, domain, body) = claim.args, claim.args[2].args
    require(range_.op in SCALAR_DOMAINS and domain.op in SCALAR_DOMAINS, "not intervals")
    require([infinity(e) == 1 for e in range_.args] == [False, True], "the constant cannot be large")
    require(c.value not in domain.free | {x.value}, "the interval depends on the constant")
    functions, points = [term(goal, e, "function") for e in (size, scale)], [term(goal, e) for e in points]
    require(all(e.op == "lambda" for e in functions), "not functions")
    line, z = goal.introducing(x, domain)
    f, g = (substitute(e.args[1], {e.args[0].value: z}) for e in functions)
    wider, constant = line.introducing(c, range_)
    body, apart = substitute(body, {x.value: z, c.value: constant}), [ne(z, p) for p in points]
    regular, whole = line.assuming(*apart), domain.op == "integers"
    rates = [
        node("bigO", z, p, f, g, value=("", False)) for p in points if p not in domain.args and not whole
    ]
    for end, closed, side in zip(domain.args, domain.value, "+-", strict=True):
        if infinity(end):
            rates.append(node("bigO", z, end, f, g, value=("", whole)))
        elif not whole and (not closed or end in points):
            rates.append(node("bigO", z, end, f, g, value=(side, False)))
    # A point that is written otherwise than an end may still equal it, and then has its rate on both sides.
    enough = wider.assuming(*apart, lt(0, g), lt(node("abs", f), constant * g)).showing(body)
    special = (
        wider.assuming(le(1, constant), eq(z, p)).showing(substitute(body, {z.value: p})) for p in points
    )
    quotient = [regular.showing(all_of([lt(0, g), node("defined", f)]))]
    quotient += () if whole else continuous(regular, f / g, z.value)
    return Step(
        (*map(goal.showing, rates), enough, *special, *quotient, *defined(goal, range_, domain, *points))
    )
