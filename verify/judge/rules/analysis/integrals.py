"""Integrals and expectations: closed forms, antiderivatives, integrability and comparison."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace as updated
from typing import Any

from verify.evaluate.analysis.arithmetic import settle
from verify.evaluate.analysis.series import closed_form as summed
from verify.evaluate.point.ball import NOWHERE, Outcome
from verify.judge.kernel import Goal, Refused, Step, require, rule, term
from verify.judge.rules.conditions import is_comparison, left_to_define
from verify.judge.rules.logic import defined
from verify.language.calculus import derivative
from verify.language.domains import interval
from verify.language.laws import LAWS
from verify.language.logic import normal
from verify.language.operators import OPERATORS
from verify.language.rewrite import canonical, core, fresh, rebuild, replace, substitute, transform
from verify.language.tree import Expr, eq, infinity, le, lt, ne, node, num, total, var, walk
from verify.symbolic.scalars.signs import Signs
from verify.symbolic.tables.integrability import EXPONENTIAL, continuous, growth
from verify.symbolic.tables.integrands import Setting
from verify.symbolic.tables.linearity import by_terms
from verify.symbolic.tables.moments import closed_form

NEAR_A_POINT = ("limit", "diverges", "bigO", "littleo", "asymptotic")
OPEN = (False, False)


def scalar(goal: Goal, e: object) -> Expr:
    found = term(goal, e)
    require(not found.shape, "expected a scalar")
    return found


def replaced(goal: Goal, old: Expr, new: Expr) -> Goal:
    hypotheses = tuple(replace(h, {old: new}) for h in goal.hypotheses)
    return updated(goal, hypotheses=hypotheses, conclusion=replace(goal.conclusion, {old: new}))


def looked_up(goal: Goal, part: Expr, table: Callable[[Setting, Expr], Expr]) -> Step:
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
    return Step((*dict.fromkeys(needs), replaced(goal, part, value)), tuple(sorted(setting.trusts)))


@rule("integrals.enclose", "evaluation")
def enclose(goal: Goal) -> Step:
    """A conclusion without variables is true by the values of its integrals, means, series and roots."""
    require(not goal.conclusion.free, "the conclusion has variables")
    outcome, rounded = settle(goal.conclusion, NOWHERE)
    require(outcome is Outcome.TRUE, f"the conclusion evaluates to {outcome.value}")
    facts = {LAWS[op].fact for op in goal.conclusion.ops & LAWS.keys()}
    return Step((), tuple(sorted(filter(None, facts))), rounded)


@rule("integrals.evaluate", "integration in closed form")
def evaluate(goal: Goal, part: Expr) -> Step:
    """Replace an integral or an expectation by its value from the table."""
    part = term(goal, part)
    require(part.op in ("integral", "expect"), "not an integral or an expectation")
    return looked_up(goal, part, closed_form)


@rule("integrals.series", "summation in closed form")
def series(goal: Goal, part: Expr) -> Step:
    """Replace an infinite series by its value from the table."""
    part = scalar(goal, part)
    require(part.op == "sum", "not a sum")
    return looked_up(goal, part, summed)


@rule("integrals.linear", "linearity and independence")
def linear(goal: Goal, part: Expr) -> Step:
    part = scalar(goal, part)
    require(part.op == "expect", "not an expectation")
    return looked_up(goal, part, by_terms)


@rule("integrals.telescope", "telescoping")
def telescope(goal: Goal, data: tuple[Expr, Expr, Expr]) -> Step:
    """If the terms are F(k + 1) - F(k) and F has a limit, the series is that limit less the first F."""
    part, value = scalar(goal, data[0]), scalar(goal, data[2])
    require(part.op == "sum" and infinity(part.args[2]) > 0 and isinstance(data[1], Expr), "not a series")
    k, low, _, body = part.args
    wider, j = goal.introducing(k, support(part))
    f = scalar(wider, substitute(data[1], {k.value: j}))
    require(not infinity(low) and not infinity(value), "an infinite value")
    step = eq(substitute(f, {j.value: j + 1}) - f, substitute(body, {k.value: j}))
    limit = eq(node("limit", j, node("oo"), f, value=("", True)), value)
    rest = replaced(goal, part, value - substitute(f, {j.value: low}))
    return Step((goal.showing(node("is_integer", low)), wider.showing(step), goal.showing(limit), rest))


@rule("integrals.integral_test", "the integral test")
def integral_test(goal: Goal, data: tuple[Expr, bool]) -> Step:
    """A series of falling terms lies between its integral and that plus its first term, if the integral
    exists. With the flag the terms fall from one step earlier, and the integral from there is the bound."""
    part = scalar(goal, data[0])
    require(part.op == "sum" and infinity(part.args[2]) > 0 and not infinity(part.args[1]), "not a series")
    k, low, high, body = part.args
    start = core(low - 1) if data[1] else low
    wider, y = goal.introducing(k, interval(start))
    f = substitute(body, {k.value: y})
    lower, upper = (node("integral", y, end, high, f) for end in (low, start))
    bounds = le(lower, part), le(part, upper if data[1] else upper + substitute(f, {y.value: low}))
    falling = (wider.showing(c) for c in (le(0, f), le(derivative(f, y.value), 0)))
    needs = (goal.showing(c) for c in (node("is_integer", low), node("defined", upper)))
    return Step((*falling, *needs, goal.assuming(*bounds)))


def increases(hypothesis: Expr) -> Expr | None:
    """The function variable of which a hypothesis says that it is strictly increasing on the whole line."""
    f = next((e for e in walk(hypothesis) if e.op == "fvar" and not e.args), None)
    if f is None or hypothesis.op != "forall":
        return None
    s, t = (fresh(var(name), [f.value]) for name in "st")
    above = node("forall", t, interval(s, closed=OPEN), lt(node("call", f, s), node("call", f, t)))
    return f if canonical(hypothesis) is canonical(node("forall", s, interval(), above)) else None


@rule("integrals.increasing")
def increasing(goal: Goal, index: int) -> Step:
    """For a strictly increasing f, f(a) - f(b) has the sign of a - b, under an integral or anywhere."""
    f = increases(goal.hypotheses[index])
    require(f is not None, "the hypothesis does not say that a function increases")
    require(not any(e.args[0] is f for e in walk(goal.conclusion) if OPERATORS[e.op].binds), "it is rebound")

    def change(e: Expr) -> Expr:
        sides = e.args[0].args if e.op == "sign" and e.args[0].op == "sub" else ()
        if sides and all(side.op == "call" and side.args[0] is f for side in sides):
            return node("sign", sides[0].args[1] - sides[1].args[1])
        return e

    return Step((goal.showing(transform(goal.conclusion, change)),))


def beneath(goal: Goal, binder: Expr, reach: Expr) -> tuple[Goal, Expr, tuple[Goal, ...]]:
    """The goal with a variable for all the places where a binder looks at its body, and what that needs.

    ``reach`` is the radius of a neighbourhood, or where one of infinity begins.
    """
    x, outside = binder.args[0], binder.args[1 : -OPERATORS[binder.op].bodies]
    if binder.op in ("forall", "exists") and not x.shape and x.op == "var":
        return *goal.introducing(x, outside[0]), ()
    if binder.op in ("sum", "product"):
        return *goal.introducing(x, interval(*outside, integers=True)), ()
    if binder.op in ("integral", "root"):
        return *goal.introducing(x, interval(*outside, closed=OPEN)), (goal.showing(le(*outside)),)
    require(binder.op in (*NEAR_A_POINT, "diff"), "no such binder")
    require(reach.op == "num" and reach.value > 0, "the reach is not a positive number")
    (point,), (side, whole) = outside, ("", False) if binder.op == "diff" else binder.value
    if infinity(point):
        ends = (reach, None) if infinity(point) > 0 else (None, core(-reach))
        return *goal.introducing(x, interval(*ends, integers=whole)), ()
    low, high = point if side == "+" else core(point - reach), point if side == "-" else core(point + reach)
    wider, y = goal.introducing(x, interval(low, high, closed=OPEN))
    return wider if side or binder.op == "diff" else wider.assuming(ne(y, point)), y, ()


@rule("integrals.inside")
def inside(goal: Goal, data: tuple[Expr, Expr, Expr, Expr]) -> Step:
    """Replace part of a binder's body by what equals it wherever the binder looks."""
    binder, old, new, reach = data
    require(all(isinstance(e, Expr) for e in data) and binder.kind in ("number", "truth"), "not expressions")
    require(term(goal, binder, binder.kind) is binder and OPERATORS[binder.op].binds == 1, "not a binder")
    wider, y, needs = beneath(goal, binder, reach)
    sides = [term(wider, substitute(e, {binder.args[0].value: y})) for e in (old, new)]
    require((old.free | new.free) <= {*goal.domains, binder.args[0].value}, "an unknown variable")
    bound, outside, bodies = OPERATORS[binder.op].split(binder.args)
    changed = rebuild(binder, [*bound, *outside, *(replace(body, {old: new}) for body in bodies)])
    return Step((*needs, wider.showing(eq(*sides)), replaced(goal, binder, changed)))


@rule("integrals.antiderivative", "a checked antiderivative")
def antiderivative(goal: Goal, data: tuple[Expr, Expr, Expr | None, Expr | None]) -> Step:
    """The fundamental theorem on the open range. At each end, a limit is given or None for the value there.

    A derivative from the table is continuous where it is defined, so the integral is the difference.
    """
    part = scalar(goal, data[0])
    require(part.op == "integral" and isinstance(data[1], Expr), "not an integral and a function")
    x, low, high, body = part.args
    wider, y = goal.introducing(x, interval(low, high, closed=OPEN))
    require(data[1].free <= {*goal.domains, x.value}, "an unknown variable")
    primitive = scalar(wider, substitute(data[1], {x.value: y}))
    slope = derivative(primitive, y.value)
    require("diff" not in slope.ops, "the derivative may not be continuous")
    subgoals = [goal.showing((le if data[2] is data[3] is None else lt)(low, high))]
    values = []
    for end, side, given in zip((low, high), "+-", data[2:], strict=True):
        if given is None:
            require(not infinity(end) and continuous(primitive, y.value), "a limit is needed at this end")
            values.append(substitute(primitive, {y.value: end}))
            subgoals += left_to_define(goal, values[-1])
        else:
            values.append(scalar(goal, given))
            limit = node("limit", y, end, primitive, value=("" if infinity(end) else side, False))
            require(not infinity(values[-1]), "the limit is not finite")
            subgoals.append(goal.showing(eq(limit, values[-1])))
    subgoals += (wider.showing(eq(slope, substitute(body, {x.value: y}))), *left_to_define(wider, primitive))
    return Step((*subgoals, replaced(goal, part, values[1] - values[0])))


@rule("integrals.fundamental", "the fundamental theorem of calculus")
def fundamental(goal: Goal, part: Expr) -> Step:
    """The derivative of an integral whose integrand is continuous on the whole line and has no parameter
    that moves. Its ends have to be differentiable."""
    part = scalar(goal, part)
    require(part.op == "diff" and part.value == 1 and part.args[2].op == "integral", "no such derivative")
    x, point, (t, low, high, body) = *part.args[:2], part.args[2].args
    require(x.value not in body.free - {t.value} and continuous(body, t.value), "the integrand may jump")
    require(not infinity(low) and not infinity(high), "an infinite range")
    wider, y = goal.introducing(t, interval())
    upper, lower = (
        substitute(body, {t.value: substitute(end, {x.value: point})}) * node("diff", x, point, end, value=1)
        for end in (high, low)
    )
    needs = (*defined(wider, substitute(body, {t.value: y})), *defined(goal, upper, lower))
    return Step((*needs, replaced(goal, part, upper - lower)))


def support(part: Expr, *, closed: bool = False) -> Expr:
    """A domain that holds almost every value of the variable of an integral, a series or an expectation."""
    if part.op in ("integral", "sum"):
        whole = part.op == "sum"
        return interval(*part.args[1:3], closed=(closed or whole,) * 2, integers=whole)
    require(part.op == "expect", "not an integral, a sum or an expectation")
    law = part.args[1]
    if law.op == "uniform":
        return interval(*law.args, closed=(closed, closed))
    if law.shape:
        return node("unit" if law.op == "sphere" else ("vectors", "matrices")[len(law.shape) - 1], *law.shape)
    return interval()


@rule("integrals.integrable", "integrability")
def integrable(goal: Goal, _: Any) -> Step:
    """The integrand is defined throughout, and grows slowly or is continuous on a closed bounded range."""
    require(goal.conclusion.op == "defined", "not a claim of definedness")
    part = goal.conclusion.args[0]
    require(part.op in ("integral", "expect"), "not an integral or an expectation")
    wider, names, subgoals = goal, list[str](), list[Goal]()
    while not names or (part.op == "expect" and goal.conclusion.args[0].op == "expect"):
        outside = part.args[1:-1]
        require(all(e.free.isdisjoint(names) for e in outside), "a law depends on another random variable")
        require(not any(map(infinity, outside)), "an infinite range")
        subgoals += defined(goal, *outside) if part.op == "expect" else (goal.showing(le(*outside)),)
        domain = support(part, closed=True)
        wider, y = wider.introducing(part.args[0], domain)
        names.append(y.value)
        part = substitute(part.args[-1], {part.args[0].value: y})
    compact = len(names) == 1 and domain.op == "reals" and all(domain.value) and continuous(part, names[0])
    require(compact or growth(part, names) <= EXPONENTIAL, "the integrand may grow too fast")
    return Step((*subgoals, *defined(wider, part)))


@rule("integrals.unfold")
def unfold(goal: Goal, data: tuple[Expr, int]) -> Step:
    """An expectation is the integral against its density, if it exists or its integrand keeps one sign."""
    part, sign = scalar(goal, data[0]), data[1]
    require(
        part.op == "expect" and part.args[1].op in ("normal", "uniform") and sign in (-1, 0, 1), "no density"
    )
    x, law, body = part.args
    require(not part.value, "a joint law")
    wider, y = goal.introducing(x, support(part))
    (a, b), body = law.args, substitute(body, {x.value: y})
    if law.op == "uniform":
        value, spread = node("integral", y, a, b, body) / (b - a), lt(a, b)
    else:
        density = node("exp", -(((y - a) / b) ** 2) / 2) / (b * node("sqrt", 2 * node("pi")))
        value, spread = node("integral", y, -node("oo"), node("oo"), body * density), lt(0, b)
    absolute = wider.showing(le(0, sign * body)) if sign else goal.showing(node("defined", part))
    return Step((goal.showing(spread), *defined(goal, law), absolute, replaced(goal, part, value)))


@rule("integrals.compare", "comparison of integrands")
def compare(goal: Goal, data: tuple[list[Expr], list[Expr], Expr, Expr | None]) -> Step:
    """Given integrals of f_i over one measure, weights w_i and a level: if Σ w_i f_i is at least the level
    throughout, then so is its mean. What is left of the conclusion is then about the rest.

    Under a normal law, s² g' − (x − m) g has mean 0 for a smooth g of slow growth, and may be added.
    """
    claim, level = goal.conclusion, scalar(goal, data[2])
    parts, weights = ([scalar(goal, e) for e in listed] for listed in data[:2])
    require(
        is_comparison(claim) and claim.op != "ne" and parts and len(parts) == len(weights), "no comparison"
    )
    first, domain = parts[0], support(parts[0])
    require(all(p.op == first.op and p.args[1:-1] == first.args[1:-1] for p in parts), "the measures differ")
    wider, y = goal.introducing(first.args[0], domain)
    bodies = [substitute(p.args[-1], {p.args[0].value: y}) for p in parts]
    pointwise, trusts = total(map(Expr.__mul__, weights, bodies)), ()
    subgoals = list(defined(goal, claim, *parts))
    mass = num(1)
    if first.op != "expect":
        low, high = first.args[1:3]
        subgoals.append(goal.showing((lt if claim.op == "lt" else le)(low, high)))
        if infinity(low) or infinity(high):
            require(level is num(0), "a constant over an infinite range")
        else:
            mass = high - low + int(first.op == "sum")
    if data[3] is not None:
        if first.op != "expect" or first.args[1].op != "normal" or not isinstance(data[3], Expr):
            raise Refused("integration by parts needs a normal law")
        g = scalar(wider, substitute(data[3], {first.args[0].value: y}))
        slope, (mean, sd) = derivative(g, y.value), first.args[1].args
        require(max(growth(e, [y.value]) for e in (g, slope)) <= EXPONENTIAL, "g may grow too fast")
        pointwise, trusts = pointwise + sd**2 * slope - (y - mean) * g, ("gaussian-moments",)  # type: ignore[assignment]
    rest = claim.args[1] - claim.args[0] - total(map(Expr.__mul__, weights, parts)) + level * mass
    remainder = goal.showing((eq if claim.op == "eq" else le)(0, rest))
    return Step((wider.showing(node(claim.op, level, pointwise)), remainder, *subgoals), trusts)
