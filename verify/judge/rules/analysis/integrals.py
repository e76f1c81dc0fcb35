"""Integrals, series and means: closed forms, antiderivatives, integrability and comparison."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from verify.evaluate.analysis.arithmetic import settle
from verify.evaluate.point.ball import NOWHERE, Outcome
from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.analysis.binders import support
from verify.judge.rules.conditions import continuous, is_comparison, left_to_define, scalar
from verify.judge.rules.logic import defined, replacing
from verify.language.calculus import continuity, derivative
from verify.language.domains import interval
from verify.language.laws import LAWS
from verify.language.logic import normal
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, eq, infinity, integer, le, lt, node, num, product, total
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.scalars.signs import Signs
from verify.symbolic.tables.integrability import grows_slowly
from verify.symbolic.tables.integrands import Setting
from verify.symbolic.tables.linearity import by_terms
from verify.symbolic.tables.moments import closed_form
from verify.symbolic.tables.series import MAX_ORDER, any_product, finite_sum, gamma_form, power_series, series

# A formula's name, its parameters, its weight or power, and how many terms of a series are skipped.
Citation: TypeAlias = tuple[str, Sequence[Expr], Expr, int]
_TABLES = {"integral": closed_form, "expect": closed_form, "sum": power_series}
_TABLES |= dict.fromkeys(["binomial", "gamma", "polygamma"], gamma_form)


@rule("integrals.enclose", "evaluation")
def enclose(goal: Goal) -> Step:
    """A conclusion without variables is true by the values of its integrals, means, series and roots."""
    require(not goal.conclusion.free, "the conclusion has variables")
    outcome, rounded = settle(goal.conclusion, NOWHERE)
    require(outcome is Outcome.TRUE, f"the conclusion evaluates to {outcome.value}")
    facts = {LAWS[op].fact for op in goal.conclusion.ops & LAWS.keys()}
    return Step((), tuple(sorted(filter(None, facts))), rounded)


def _looked_up(goal: Goal, part: Expr, table: Callable[[Setting, Expr], Expr]) -> Step:
    known = Signs(goal)
    setting = Setting(known.holds, part, goal.domains)
    value = table(setting, part)
    needs: list[Goal] = []
    for need, granted in setting.needs.items():
        if granted:
            goal = goal if known.holds(need) else goal.assuming(need)
        elif need.op == "defined" or known.holds(normal(need)):
            needs += left_to_define(goal, need.args[0] if need.op == "defined" else need, known=known)
        else:
            needs.append(goal.showing(need))
    return Step((*dict.fromkeys(needs), replacing(goal, part, value)), tuple(sorted(setting.trusts)))


@rule("integrals.evaluate", "closed forms")
def evaluate(goal: Goal, *, part: Expr) -> Step:
    """An integral, a mean, a power series or a value of the gamma function's kin is replaced from a table."""
    require(part.op in _TABLES, "not an integral, a mean, a series or a special value")
    return _looked_up(goal, term(goal, part), _TABLES[part.op])


@rule("series.cite", "closed forms")
def cite(goal: Goal, *, part: Expr, formulas: Sequence[Citation]) -> Step:
    """A sum is term by term a combination of sums from the table, or a product one of whole powers."""
    part = scalar(goal, part)
    require(part.op in ("sum", "product"), "not a sum or a product")
    x, low, high, body = part.args
    require(not infinity(low) and infinity(high) >= 0, "no first term")
    n = None if infinity(high) else high if low is num(0) else Algebra().simplified(high - low)
    wider, k = goal.introducing(x, interval(0, n, integers=True))
    needs = [node("is_integer", low), *([] if n is None else [node("is_integer", high), le(0, n + 1)])]
    terms, values = list[Expr](), list[Expr]()
    for name, given, factor, skipped in formulas:
        weight, *parameters = (scalar(goal, e) for e in (factor, *given))
        require(0 <= skipped <= MAX_ORDER * (part.op == "sum" and n is None), "no such terms to skip")
        if part.op == "product":
            require(integer(weight) is not None, "not a whole power")
            own, value, wanted = any_product(name, parameters, k, n)
        else:
            own, value, wanted = (
                series(name, parameters, k) if n is None else finite_sum(name, parameters, k, n)
            )
        if skipped:
            value -= total(substitute(own, {k.value: num(i)}) for i in range(skipped))
            own = substitute(own, {k.value: k + skipped})
        needs += wanted
        for found, e in ((terms, own), (values, value)):
            found.append(e if weight is num(1) else weight * e if part.op == "sum" else e**weight)
    general, whole = map(total if part.op == "sum" else product, (terms, values))
    same = wider.showing(eq(substitute(body, {x.value: k if low is num(0) else k + low}), general))
    subgoals = (*map(goal.showing, dict.fromkeys(needs)), *left_to_define(goal, whole), same)
    return Step((*subgoals, replacing(goal, part, Algebra().simplified(core(whole)))), ("classical-sums",))


@rule("integrals.linear", "linearity and independence")
def linear(goal: Goal, *, part: Expr) -> Step:
    """A mean is split into the means of its terms and independent factors, of which the odd ones are 0."""
    require(part.op == "expect", "not a mean")
    return _looked_up(goal, scalar(goal, part), by_terms)


@rule("integrals.integral_test", "the integral test")
def integral_test(goal: Goal, *, part: Expr, earlier: bool) -> Step:
    """A series of falling terms lies between its integral and that plus its first term.

    With ``earlier`` the terms fall from one step before, and the integral from there is the upper bound.
    """
    part = scalar(goal, part)
    require(part.op == "sum" and [*map(infinity, part.args[1:3])] == [0, 1], "not a series")
    k, low, high, body = part.args
    start = core(low - 1) if earlier else low
    wider, y = goal.introducing(k, interval(start))
    f = substitute(body, {k.value: y})
    lower, upper = (node("integral", y, end, high, f) for end in (low, start))
    bounds = le(lower, part), le(part, upper if earlier else upper + substitute(f, {y.value: low}))
    # A falling function whose integral converges is never negative.
    falling = wider.showing(le(derivative(f, y.value), 0))
    needs = (goal.showing(c) for c in (node("is_integer", low), node("defined", upper)))
    return Step((falling, *needs, goal.assuming(*bounds)))


@rule("integrals.antiderivative", "a checked antiderivative")
def antiderivative(
    goal: Goal, *, part: Expr, primitive: Expr, at_low: Expr | None, at_high: Expr | None
) -> Step:
    """The integral of a derivative, or the series of differences, is the change of the function.

    The function is in the part's own variable. At each end its limit is given, or None for its value there.
    A derivative from the table is continuous where it is defined.
    """
    part = scalar(goal, part)
    series = part.op == "sum" and infinity(part.args[2]) > 0 and at_low is None
    require(series or part.op == "integral", "not an integral or a series")
    x, low, high, body = part.args
    wider, y = goal.introducing(x, support(part))
    f = scalar(wider, substitute(primitive, {x.value: y}))
    slope = substitute(f, {y.value: y + 1}) - f if series else derivative(f, y.value)
    require(series or "diff" not in slope.ops, "the derivative may not be continuous")
    needs = [node("is_integer", low) if series else (le if at_low is at_high is None else lt)(low, high)]
    values = []
    for end, side, given in ((low, "+", at_low), (high, "-", at_high)):
        if given is None:
            require(not infinity(end) and (series or continuity(f, y.value) == []), "an end needs a limit")
            values.append(substitute(f, {y.value: end}))
        else:
            values.append(scalar(goal, given))
            limit = node("limit", y, end, f, value=("" if infinity(end) else side, series))
            needs.append(eq(limit, values[-1]))
    same = wider.showing(eq(slope, substitute(body, {x.value: y})))
    subgoals = (*map(goal.showing, needs), *left_to_define(goal, *values), same, *left_to_define(wider, f))
    return Step((*subgoals, replacing(goal, part, values[1] - values[0])))


@rule("integrals.fundamental", "the fundamental theorem of calculus")
def fundamental(goal: Goal, *, part: Expr) -> Step:
    """The integral of a continuous function changes with its ends at the rate of its values there."""
    part = scalar(goal, part)
    require(part.op == "diff" and part.value == 1 and part.args[2].op == "integral", "no such derivative")
    x, point, (t, low, high, body) = *part.args[:2], part.args[2].args
    require(x.value not in body.free - {t.value}, "the integrand moves too")
    require(not infinity(low) and not infinity(high), "an infinite range")
    wider, y = goal.introducing(t, interval())
    f = substitute(body, {t.value: y})
    upper, lower = (
        substitute(f, {y.value: substitute(end, {x.value: point})}) * node("diff", x, point, end, value=1)
        for end in (high, low)
    )
    needs = (*continuous(wider, f, y.value), *defined(goal, upper, lower))
    return Step((*needs, replacing(goal, part, upper - lower)))


@rule("integrals.integrable", "integrability")
def integrable(goal: Goal) -> Step:
    """The integrand is defined throughout, and grows slowly or is continuous on a closed bounded range."""
    claim = goal.conclusion
    require(
        claim.op == "defined" and claim.args[0].op in ("integral", "expect"), "not a claim of convergence"
    )
    wider, part, names, laws, subgoals = goal, claim.args[0], list[str](), list[Expr](), list[Goal]()
    while not names or (laws and part.op == "expect"):
        outside, domain = part.args[1:-1], support(part, closed=True)
        require(all(e.free.isdisjoint(names) for e in outside), "a law depends on another random variable")
        require(not any(map(infinity, outside)), "an infinite range")
        laws += outside * (part.op == "expect")
        subgoals += defined(goal, *outside) if laws else (goal.showing(le(*outside)),)
        wider, y = wider.introducing(part.args[0], domain)
        names.append(y.value)
        part = substitute(part.args[-1], {part.args[0].value: y})
    if grows_slowly(part, names, laws):
        return Step((*subgoals, *defined(wider, part)))
    require(len(names) == 1 and domain.op == "reals" and all(domain.value), "it may grow too fast")
    return Step((*subgoals, *continuous(wider, part, y.value)))


@rule("integrals.unfold")
def unfold(goal: Goal, *, part: Expr, sign: Literal[-1, 0, 1] = 0) -> Step:
    """A mean is the integral against its density, or the sum against weights that a formula gives.

    For an integral, the mean has to exist or its integrand to keep one sign.
    """
    part = scalar(goal, part)
    require(part.op == "expect" and part.args[1].op in ("normal", "uniform", "discrete"), "no density")
    require(not part.value, "a joint law")
    (x, law, body), (a, b) = part.args, part.args[1].args
    if law.op == "discrete":
        weights, *guards = b.args[:2] if b.op == "piecewise" else [b]
        require(a.op == weights.op == "tabulate", "no formulas")
        last = core(a.shape[0] - 1)
        wider, k = goal.introducing(a.args[0], interval(0, last, integers=True))
        outcome, weight = (substitute(e.args[2], {e.args[0].value: k}) for e in (a, weights))
        value = node("sum", k, 0, last, weight * substitute(body, {x.value: outcome}))
        whole = map(goal.showing, [*guards, eq(node("sum", k, 0, last, weight), 1)])
        return Step(
            (*whole, wider.showing(le(0, weight)), *defined(goal, a, value), replacing(goal, part, value))
        )
    wider, y = goal.introducing(x, support(part))
    body = substitute(body, {x.value: y})
    if law.op == "uniform":
        value, spread = node("integral", y, a, b, body) / (b - a), lt(a, b)
    else:
        density = node("exp", -(((y - a) / b) ** 2) / 2) / (b * node("sqrt", 2 * node("pi")))
        value, spread = node("integral", y, -node("oo"), node("oo"), body * density), lt(0, b)
    absolute = wider.showing(le(0, sign * body)) if sign else goal.showing(node("defined", part))
    return Step((goal.showing(spread), *defined(goal, law), absolute, replacing(goal, part, value)))


@rule("integrals.compare", "comparison of integrands")
def compare(
    goal: Goal, *, parts: Sequence[Expr], weights: Sequence[Expr], level: Expr, by_parts: Expr | None = None
) -> Step:
    """If a weighted sum of integrands over one measure is at least a level throughout, then so is its mean.

    What is left of the conclusion is then about the rest. Under a normal law, s² g' − (x − m) g has mean 0
    for a smooth g of slow growth, which is ``by_parts``, and may be added.
    """
    claim, level = goal.conclusion, scalar(goal, level)
    parts, weights = ([scalar(goal, e) for e in listed] for listed in (parts, weights))
    require(is_comparison(claim) and claim.op != "ne" and len(parts) == len(weights) > 0, "no comparison")
    first = parts[0]
    require(first.op in ("integral", "sum", "expect"), "not an integral, a sum or a mean")
    require(all(p.op == first.op and p.args[1:-1] == first.args[1:-1] for p in parts), "the measures differ")
    wider, y = goal.introducing(first.args[0], support(first))
    bodies = [substitute(p.args[-1], {p.args[0].value: y}) for p in parts]
    pointwise, mass = total(map(Expr.__mul__, weights, bodies)), num(1)
    subgoals = list(defined(goal, claim, *parts))
    if first.op != "expect":
        low, high = first.args[1:3]
        subgoals.append(goal.showing((lt if claim.op == "lt" else le)(low, high)))
        if infinity(low) or infinity(high):
            require(level is num(0), "a constant over an infinite range")
        else:
            mass = high - low + int(first.op == "sum")
    if by_parts is not None:
        law, g = first.args[1], scalar(wider, substitute(by_parts, {first.args[0].value: y}))
        require(law.op == "normal", "integration by parts needs a normal law")
        slope, (mean, sd) = derivative(g, y.value), law.args
        require(grows_slowly(g + slope, [y.value], [law]), "g may grow too fast")
        pointwise = pointwise + sd**2 * slope - (y - mean) * g
    rest = claim.args[1] - claim.args[0] - total(map(Expr.__mul__, weights, parts)) + level * mass
    remainder = goal.showing((eq if claim.op == "eq" else le)(0, rest))
    trusts = () if by_parts is None else ("gaussian-moments",)
    return Step((wider.showing(node(claim.op, level, pointwise)), remainder, *subgoals), trusts)
