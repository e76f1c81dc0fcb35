"""The zero of a function that is convex by the way it is built, with any number of terms."""

from __future__ import annotations

from typing import Any

from verify.evaluate.smt.axioms import same_sign
from verify.judge.kernel import Goal, Refused, Step, require, rule, term
from verify.language.calculus import derivative
from verify.language.domains import interval
from verify.language.rewrite import fresh, replace, substitute
from verify.language.tree import Expr, all_of, eq, implies, infinity, integer, le, lt, node, num


def _affine(e: Expr, name: str) -> bool:
    if name not in e.free or (e.op == "var" and not e.shape):
        return True
    moving = [a for a in e.args if name in a.free]
    scaled = len(moving) == 1 and (e.op == "mul" or (e.op == "div" and name not in e.args[1].free))
    return (scaled or e.op in ("add", "sub", "neg")) and all(_affine(a, name) for a in moving)


def convex_if(e: Expr, name: str) -> list[Expr]:
    """Conditions, free of the variable, under which a scalar is convex on an interval where it is defined."""
    if _affine(e, name):
        return []
    fixed = [name not in a.free for a in e.args]
    match e.op, e.args:
        case "add" | "max", (a, b):
            return convex_if(a, name) + convex_if(b, name)
        case "sub", (a, b) if _affine(b, name):
            return convex_if(a, name)
        case "mul" | "div", (a, b) if fixed[1]:
            return [le(0, b), *convex_if(a, name)]
        case "mul", (a, b) if fixed[0]:
            return [le(0, a), *convex_if(b, name)]
        case "exp", (a,):
            return convex_if(a, name)
        case "abs", (a,) if _affine(a, name):
            return []
        case "pow", (a, b) if _affine(a, name) and (k := integer(b)) is not None and k > 0 and k % 2 == 0:
            return []
        # 0**x is convex too: it is 1 at the end of its domain, and 0 elsewhere.
        case "pow", (a, b) if fixed[0] and _affine(b, name):
            return [le(0, a)]
        case "sum", (old, low, high, body) if (
            fixed[1] and fixed[2] and not infinity(low) and not infinity(high)
        ):
            index = fresh(old, e.free)
            needed = convex_if(substitute(body, {old.value: index}), name)
            return [node("forall", index, interval(low, high, integers=True), c) for c in needed]
    raise Refused("the function is not seen to be convex")


def _from_the_start(goal: Goal, x: Expr, low: Expr, high: Expr, f: Expr) -> tuple[Goal, ...]:
    """Subgoals saying that f is defined from the lower end on, and is not positive there."""
    require(not infinity(low) and not x.shape and not f.shape, "not a scalar function with a finite start")
    line, y = goal.introducing(x, interval(low, high, closed=(True, False)))
    return (
        goal.showing(lt(low, high)),
        goal.showing(le(substitute(f, {x.value: low}), 0)),
        line.showing(node("defined", substitute(f, {x.value: y}))),
    )


@rule("convexity.descent", "derivatives")
def descent(goal: Goal, _: Any) -> Step:
    """A function that starts at or below 0 with a negative slope is negative just afterwards."""
    claim = goal.conclusion
    require(
        claim.op == "exists" and claim.args[1].op == "reals" and claim.args[2].op == "lt", "no such claim"
    )
    x, domain, body = claim.args
    require(not any(map(infinity, body.args)), "a side is infinite")
    (low, high), f = domain.args, body.args[0] - body.args[1]
    start = _from_the_start(goal, x, low, high, f)
    return Step((goal.showing(lt(substitute(derivative(f, x.value), {x.value: low}), 0)), *start))


def exponentials(f: Expr, x: Expr) -> tuple[Expr, Expr, Expr, Expr] | None:
    """For f = Σ wᵢ bᵢˣ − c with finitely many terms: the index, its range, w and b."""
    whole = f.args[0] if f.op == "sub" and x.value not in f.args[1].free else f
    if whole.op != "sum" or whole.shape or any(infinity(e) or x.value in e.free for e in whole.args[1:3]):
        return None
    index = fresh(whole.args[0], whole.free | x.free)
    body = substitute(whole.args[3], {whole.args[0].value: index})
    for weight, power in (body.args, body.args[::-1]) if body.op == "mul" else [(num(1), body)]:
        if power.op == "pow" and power.args[1] is x and x.value not in weight.free | power.args[0].free:
            return index, interval(*whole.args[1:3], integers=True), weight, power.args[0]
    return None


@rule("convexity.one_term", "limits of powers")
def one_term(goal: Goal, _: Any) -> Step:
    """Let f = Σ wᵢ bᵢˣ − c on x > 0, with no w or b negative, and look at one term of positive weight.

    If its base exceeds 1, f tends to infinity. If its base is 0, f drops by that weight on leaving x = 0.
    """
    claim = goal.conclusion
    require(claim.op == "exists" and claim.args[2].op == "lt", "not the existence of a sign")
    x, domain, body = claim.args
    require(domain is interval(0, closed=(False, False)) and num(0) in body.args, "not a sign on (0, oo)")
    positive = body.args[0] is num(0)
    f = body.args[positive]
    found = exponentials(f, x)
    require(found is not None, "not a sum of powers")
    assert found is not None
    index, indices, weight, base = found
    start = substitute(f, {x.value: num(0)})
    special = all_of([lt(0, weight), lt(1, base) if positive else le(base, 0)])
    return Step(
        (
            goal.showing(node("exists", index, indices, special)),
            *(goal.showing(node("forall", index, indices, le(0, e))) for e in (weight, base)),
            goal.showing(node("defined", start) if positive else le(start, 0)),
        )
    )


@rule("convexity.crossing", "convexity")
def crossing(goal: Goal, data: tuple[Expr, list[Expr]]) -> Step:
    """A convex function that starts at or below 0, and takes both signs afterwards, has one zero there.

    Up to a negative value it lies below a chord. From there it is continuous and so reaches 0, and by
    chords again it is negative before that zero and positive after it. The zero is named, and compared
    with each of the listed points.
    """
    root, points = term(goal, data[0]), [term(goal, point) for point in data[1]]
    require(root.op == "root" and not any(p.shape or infinity(p) for p in points), "no root, or not points")
    x, low, high, f = root.args
    start, inside = _from_the_start(goal, x, low, high, f), interval(low, high, closed=(False, False))
    wider, y = goal.introducing(x, inside)
    facts = [eq(substitute(f, {x.value: y}), 0)]
    for point in points:
        value = substitute(f, {x.value: point})
        facts.append(implies(all_of([lt(low, point), lt(point, high)]), same_sign(value, point - y)))
        facts.append(implies(eq(point, low), le(value, 0)))
    *hypotheses, claim = (replace(e, {root: y}) for e in goal.formulas)
    return Step(
        (
            *map(goal.showing, convex_if(f, x.value)),
            *start,
            *(goal.showing(node("defined", point)) for point in points),
            goal.showing(node("exists", x, inside, lt(f, 0))),
            goal.showing(node("exists", x, inside, lt(0, f))),
            Goal(wider.variables, (*hypotheses, *facts), claim),
        )
    )
