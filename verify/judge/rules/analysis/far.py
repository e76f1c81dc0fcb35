"""Quantified claims that are settled by what happens towards the end of an interval."""

from __future__ import annotations

from collections.abc import Sequence

from verify.evaluate.asymptotics.partial_sums import PartialSums
from verify.judge.kernel import Goal, Refused, Step, require, rule, term
from verify.judge.rules.analysis.binders import OPEN
from verify.judge.rules.analysis.limits import approaching, expansions, resting_on
from verify.judge.rules.conditions import continuous
from verify.judge.rules.logic import defined
from verify.language.domains import SCALAR_DOMAINS, interval
from verify.language.logic import parts
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, all_of, any_of, eq, infinity, le, lt, ne, node


def towards(
    goal: Goal, x: Expr, domain: Expr, claim: Expr, upper: bool, order: int
) -> tuple[PartialSums, Expr]:
    """Expansions in y, and the claim at an x that tends to one end of its interval as y tends to +oo."""
    end, whole, sign = domain.args[upper], domain.op == "integers", 1 if upper else -1
    require(infinity(end) == sign or not (whole or infinity(end)), "the end cannot be approached")
    require(infinity(domain.args[not upper]) != sign, "the interval is empty")
    germs = expansions(goal, node("forall", x, domain, claim), order, integers=whole)
    (path,) = approaching(end, "-" if upper else "+", germs.y)
    return germs, core(substitute(claim, {x.value: path}))


def _shown_near(goal: Goal, view: tuple[Expr, Expr, Expr, bool], order: int, needs: list[Goal]) -> Step:
    germs, claim = towards(goal, *view, order)
    require(germs.eventually(claim), "the claim fails near that end")
    return resting_on(goal, [germs], [*needs, *defined(goal, view[1])])


@rule("far.somewhere", "asymptotic expansion")
def somewhere(goal: Goal, *, upper: bool, order: int, end: Expr | None = None) -> Step:
    """What holds everywhere near an end of an interval holds somewhere in it.

    An inner point may be given to take as that end.
    """
    claim = goal.conclusion
    require(claim.op == "exists" and claim.args[1].op in SCALAR_DOMAINS, "not a claim about an interval")
    x, domain, body = claim.args
    needed = [] if any(map(infinity, domain.args)) else [lt(*domain.args)]
    if end is not None:
        end = term(goal, end)
        needed, domain = [lt(domain.args[0], end), lt(end, domain.args[1])], ending_at(domain, end, upper)
    return _shown_near(goal, (x, domain, body, upper), order, [*map(goal.showing, needed)])


def ending_at(domain: Expr, point: Expr, upper: bool) -> Expr:
    ends = (domain.args[0], point) if upper else (point, domain.args[1])
    return interval(*ends, closed=OPEN, integers=domain.op == "integers")


def beyond_a_threshold(claim: Expr) -> tuple[Expr, Expr, Expr, bool] | None:
    """For "there is an N such that P(x) for all x > N", or "a δ > 0 … for all x < δ" with x > 0: x, its
    domain without the threshold, P, and whether x is large.
    """
    if claim.op != "exists" or claim.args[2].op != "forall":
        return None
    (threshold, range_, _), (x, domain, body) = claim.args, claim.args[2].args
    if range_.op not in SCALAR_DOMAINS or domain.op not in SCALAR_DOMAINS or x is threshold:
        return None
    ends, options = list(domain.args), parts(body, "or")
    large = infinity(ends[1]) == infinity(range_.args[1]) == 1
    small = ends[0].op == "num" and ends[0] is range_.args[0] and not domain.value[0]
    for upper in [True] * large + [False] * (small and range_.op == domain.op == "reals"):
        near = (x, threshold) if upper else (threshold, x)
        if ends[not upper] is threshold:
            ends[not upper] = -node("oo") if upper else node("oo")
        elif options[1:] and options[0] in (lt(*near), le(*near)):
            options = options[1:]
        else:
            continue
        free = interval(*ends, closed=OPEN, integers=domain.op == "integers")
        return (
            None if threshold.value in any_of(options).free | free.free else (x, free, any_of(options), upper)
        )
    return None


@rule("far.threshold", "asymptotic expansion")
def threshold(goal: Goal, *, order: int) -> Step:
    """What holds everywhere near an end of an interval holds beyond some threshold."""
    found = beyond_a_threshold(goal.conclusion)
    if found is None:
        raise Refused("not a claim about all points beyond a threshold")
    range_ = goal.conclusion.args[1]
    return _shown_near(goal, found, order, [goal.showing(lt(*range_.args)), *defined(goal, range_)])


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
