"""Quantified claims that are settled by what happens towards the end of an interval."""

from __future__ import annotations

from verify.evaluate.asymptotics.partial_sums import PartialSums
from verify.judge.kernel import Goal, Refused, Step, require, rule, term
from verify.judge.rules.analysis.limits import MAX_ORDER, resting_on
from verify.judge.rules.conditions import continuous
from verify.judge.rules.logic import defined
from verify.language.domains import SCALAR_DOMAINS, interval
from verify.language.logic import parts
from verify.language.rewrite import core, fresh, substitute
from verify.language.tree import Expr, all_of, any_of, eq, infinity, le, lt, ne, node, var, walk


def towards(
    goal: Goal, x: Expr, domain: Expr, claim: Expr, upper: bool, order: int
) -> tuple[PartialSums, Expr]:
    """Expansions in y, and the claim at an x that tends to one end of its domain as y tends to +oo."""
    end, whole = domain.args[upper], domain.op == "integers"
    require(domain.op in SCALAR_DOMAINS and order in range(2, MAX_ORDER + 1), "no such expansion")
    sign = 1 if upper else -1
    require(infinity(end) == sign or not (whole or infinity(end)), "the end cannot be approached")
    require(infinity(domain.args[not upper]) != sign, "the interval is empty")
    y = fresh(var("y"), goal.domains.keys() | {e.value for e in walk(x, claim) if e.op in ("var", "fvar")})
    germs = PartialSums(goal.introducing(y, interval(1, integers=whole))[0], y, order)
    return germs, core(substitute(claim, {x.value: sign * y if infinity(end) else end - sign / y}))


@rule("far.somewhere", "asymptotic expansion")
def somewhere(goal: Goal, data: tuple[bool, int, Expr | None]) -> Step:
    """What holds everywhere near an end of an interval holds somewhere in it.

    The data are which end, an order of expansion, and optionally an inner point to take as that end.
    """
    require(goal.conclusion.op == "exists", "not an existential claim")
    (x, domain, body), upper = goal.conclusion.args, bool(data[0])
    require(domain.op in SCALAR_DOMAINS, "not an interval")
    needed = [] if any(map(infinity, domain.args)) else [lt(*domain.args)]
    if data[2] is not None:
        inner = term(goal, data[2])
        needed = [lt(domain.args[0], inner), lt(inner, domain.args[1])]
        domain = ending_at(domain, inner, upper)
    germs, claim = towards(goal, x, domain, body, upper, data[1])
    require(germs.eventually(claim), "the claim fails near that end")
    return resting_on(goal, [germs], [*map(goal.showing, needed), *defined(goal, domain)])


def ending_at(domain: Expr, point: Expr, upper: bool) -> Expr:
    ends = (domain.args[0], point) if upper else (point, domain.args[1])
    return interval(*ends, closed=(False, False), integers=domain.op == "integers")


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
        free = interval(*ends, closed=(False, False), integers=domain.op == "integers")
        return (
            None if threshold.value in any_of(options).free | free.free else (x, free, any_of(options), upper)
        )
    return None


@rule("far.threshold", "asymptotic expansion")
def threshold(goal: Goal, order: int) -> Step:
    """What holds everywhere near an end of an interval holds beyond some threshold."""
    found = beyond_a_threshold(goal.conclusion)
    if found is None:
        raise Refused("not a claim about all points beyond a threshold")
    germs, claim = towards(goal, *found, order)
    require(germs.eventually(claim), "the claim fails near that end")
    range_ = goal.conclusion.args[1]
    return resting_on(goal, [germs], [goal.showing(lt(*range_.args)), *defined(goal, range_, found[1])])


@rule("far.bounded", "compactness")
def bounded(goal: Goal, data: tuple[Expr, Expr, list[Expr]]) -> Step:
    """There is a C such that for all x: by |f| < C g, where f/g is continuous, and bounded at open ends.

    The data are the functions f and g, and some points where f/g need only be bounded nearby.
    """
    claim = goal.conclusion
    require(claim.op == "exists" and claim.args[2].op == "forall", "not a claim of a uniform constant")
    (c, range_, _), (x, domain, body) = claim.args, claim.args[2].args
    require(range_.op in SCALAR_DOMAINS and domain.op in SCALAR_DOMAINS, "not intervals")
    require([infinity(e) == 1 for e in range_.args] == [False, True], "the constant cannot be large")
    require(c.value not in domain.free | {x.value}, "the interval depends on the constant")
    functions, points = [term(goal, e, "function") for e in data[:2]], [term(goal, e) for e in data[2]]
    require(all(e.op == "lambda" for e in functions) and not any(map(infinity, points)), "not functions")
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
    return Step(
        (
            *map(goal.showing, rates),
            wider.assuming(*apart, lt(0, g), lt(node("abs", f), constant * g)).showing(body),
            *(
                wider.assuming(le(1, constant), eq(z, p)).showing(substitute(body, {z.value: p}))
                for p in points
            ),
            regular.showing(all_of([lt(0, g), node("defined", f)])),
            *(() if whole else continuous(regular, f / g, z.value)),
            *defined(goal, range_, domain, *points),
        )
    )
