"""Inequalities under a mean, for numbers and arrays of any size, and the kernel of a Gaussian pair."""

from __future__ import annotations

from math import factorial

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.analysis.binders import beneath
from verify.judge.rules.conditions import is_comparison, scalar
from verify.judge.rules.logic import defined
from verify.language.domains import interval
from verify.language.means import averaged
from verify.language.rewrite import fresh, rebuild, substitute
from verify.language.tree import Expr, eq, le, lt, ne, node, num, total, var
from verify.symbolic.tables.linearity import unaveraged

MAX_ORDER = 6


def _independent(e: Expr) -> list[Expr]:
    """The laws of a mean, none of which may mention its variables."""
    pairs = averaged(e)[0]
    names = {x.value for x, _ in pairs}
    plain = all(x.op == "var" and law.free.isdisjoint(names) for x, law in pairs)
    require(plain and len(names) == len(pairs), "not independent draws")
    return [law for _, law in pairs]


@rule("means.dominate", "comparison of integrands")
def dominate(goal: Goal, *, part: Expr, off: Expr | None = None) -> Step:
    """A comparison that is linear in means under one law holds if it does at almost every draw.

    The lesser side may be a norm or an absolute value. If ``part`` is then its first term, that mean exists
    because the rest do. A Gaussian vector is almost never orthogonal to ``off``, unless that is 0.
    """
    claim, part = goal.conclusion, term(goal, part)
    require(
        is_comparison(claim) and claim.op in ("le", "eq") and part.op == "expect", "no comparison of means"
    )
    laws = _independent(part)
    wider, draws = beneath(goal, part, num(1))
    needs = list(defined(goal, *laws))
    if off is not None:
        off = term(goal, off)
        require(laws[0].op == "gaussian", "a hyperplane may have mass")
        wider = wider.assuming(ne(node("dot", off, next(iter(draws.values()))), 0))
        needs.append(goal.showing(lt(0, node("dot", off, off))))
    small, large = claim.args
    sized = claim.op == "le" and small.op in ("abs", "fro")
    inner = leading = small.args[0] if sized else small
    while leading.op in ("add", "sub"):
        leading = leading.args[0]
    found: list[Expr] = []

    def opened(e: Expr) -> Expr:
        if _independent(e) != laws:
            return e
        found.append(e)
        pairs, body = averaged(e)
        return substitute(body, dict(zip((x.value for x, _ in pairs), draws.values(), strict=True)))

    lesser = unaveraged(inner, opened)
    pointwise = node(claim.op, rebuild(small, [lesser]) if sized else lesser, unaveraged(large, opened))
    # The leading mean is opened first. Any other occurrence of it is listed, and so has to exist beforehand.
    existing = dict.fromkeys(found[sized and leading is part :])
    return Step((wider.showing(pointwise), *needs, *(goal.showing(node("defined", e)) for e in existing)))


def _along(f: Expr, *axes: Expr) -> Expr:
    """The mean product of f at the inner products of a standard Gaussian with one or two unit vectors."""
    x = fresh(var("x", *axes[0].shape), f.free.union(*(a.free for a in axes)))
    values = [substitute(f.args[1], {f.args[0].value: node("dot", a, x)}) for a in axes]
    body = values[0] * values[1] if values[1:] else values[0] ** 2
    return node("expect", x, node("gaussian", *x.shape), body)


def _units(goal: Goal, *axes: Expr) -> list[Goal]:
    return [goal.showing(eq(node("dot", a, a), 1)) for a in axes]


def _function(goal: Goal, function: Expr) -> Expr:
    function = term(goal, function, "function")
    require(
        function.op == "lambda" and not function.shape and not function.args[1].shape,
        "not a function of one number",
    )
    return function


def slope(f: Expr, order: int) -> Expr:
    """A derivative as a function. That of a derivative is written as one of higher order."""
    z, body = f.args
    if not order:
        return f
    if body.op == "diff" and body.args[1] is z and z.value not in body.args[2].free - {body.args[0].value}:
        return node("lambda", z, node("diff", *body.args, value=body.value + order))
    return node("lambda", z, node("diff", z, z, body, value=order))


@rule("means.price", "Price's identity")
def price(
    goal: Goal, *, function: Expr, first: Expr, second: Expr, order: int, about: Expr | None = None
) -> Step:
    """E f(u) f(v) has a Taylor expansion in the correlation ρ, by the same means of f's derivatives.

    u and v are the inner products of a standard Gaussian with two unit vectors. The centre is ρ = 1, or the
    correlation with a third, ``about``. The derivative in ρ is that mean for f′, which is greatest at 1.
    """
    f, a, b = _function(goal, function), term(goal, first), term(goal, second)
    require(0 <= order <= MAX_ORDER and len(a.shape) == 1, "no such expansion")
    centre = [a] if about is None else [a, term(goal, about)]
    slopes = [slope(f, k) for k in range(order + 1)]
    squares = [_along(g, a) for g in slopes]
    gap = node("dot", a, b) - (1 if about is None else node("dot", *centre))
    terms = (gap**k / factorial(k) * _along(g, *centre) for k, g in enumerate(slopes[:-1]))
    rest = (-gap if about is None else node("abs", gap)) ** order / factorial(order) * squares[-1]
    bound = le(node("abs", _along(f, a, b) - total(terms)), rest)
    line, y = goal.introducing(f.args[0], interval())
    smooth = defined(line, *(substitute(g.args[1], {g.args[0].value: y}) for g in slopes))
    needs = (*_units(goal, a, b, *centre[1:]), *smooth, *defined(goal, *squares))
    return Step((*needs, goal.assuming(bound)), ("price",))


@rule("means.positive", "continuity")
def positive(goal: Goal, *, function: Expr, axis: Expr, point: Expr) -> Step:
    """A function of a normal that is differentiable and not 0 at a point has a positive mean square, if any.

    The normal is the inner product of a standard Gaussian with a unit vector.
    """
    f, a, point = _function(goal, function), term(goal, axis), scalar(goal, point)
    require(len(a.shape) == 1, "the axis is no vector")
    square, units = _along(f, a), _units(goal, a)
    value, change = (substitute(g.args[1], {g.args[0].value: point}) for g in (f, slope(f, 1)))
    return Step(
        (*units, goal.showing(ne(value, 0)), *defined(goal, change, square), goal.assuming(lt(0, square)))
    )
