"""Functions that are convex by the way they are built, with any number of terms, and the signs they take."""

from __future__ import annotations

from typing import Literal

from verify.judge.kernel import Goal, Refused, Step, require, rule
from verify.judge.rules.conditions import is_comparison
from verify.language.calculus import derivative
from verify.language.domains import interval
from verify.language.rewrite import fresh, substitute
from verify.language.tree import Expr, all_of, infinity, integer, le, lt, node, num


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


def _descent(x: Expr, domain: Expr, small: Expr, large: Expr) -> list[Expr]:
    """A function that starts at or below 0 with a negative slope is negative just afterwards."""
    (low, high), f = domain.args, small - large
    require(not infinity(low), "the range has no start")
    slope, start = (substitute(e, {x.value: low}) for e in (derivative(f, x.value), f))
    everywhere = node("forall", x, interval(low, high, closed=(True, False)), node("defined", f))
    return [lt(slope, 0), lt(low, high), le(start, 0), everywhere]


def _one_term(x: Expr, domain: Expr, small: Expr, large: Expr) -> list[Expr]:
    """Let f = Σ wᵢ bᵢˣ − c on x > 0, with no w or b negative, and look at one term of positive weight.

    If its base exceeds 1, f tends to infinity. If its base is 0, f drops by that weight on leaving x = 0.
    """
    require(
        domain is interval(0, closed=(False, False)) and num(0) in (small, large), "not a sign on (0, oo)"
    )
    f = large if small is num(0) else small
    whole = f.args[0] if f.op == "sub" and x.value not in f.args[1].free else f
    finite = whole.op == "sum" and not any(infinity(e) or x.value in e.free for e in whole.args[1:3])
    require(finite, "not a finite sum")
    index, indices = fresh(whole.args[0], whole.free | x.free), interval(*whole.args[1:3], integers=True)
    body, start = substitute(whole.args[3], {whole.args[0].value: index}), substitute(f, {x.value: num(0)})
    for weight, power in (body.args, body.args[::-1]) if body.op == "mul" else [(num(1), body)]:
        if power.op == "pow" and power.args[1] is x and x.value not in weight.free | power.args[0].free:
            base = power.args[0]
            special = all_of([lt(0, weight), lt(1, base) if f is large else le(base, 0)])
            return [
                node("exists", index, indices, special),
                *(node("forall", index, indices, le(0, e)) for e in (weight, base)),
                node("defined", start) if f is large else le(start, 0),
            ]
    raise Refused("not a sum of powers")


@rule("convexity.somewhere", "signs near an end")
def somewhere(goal: Goal, *, by: Literal["descent", "one term"]) -> Step:
    """A strict inequality holds near an end of its range, by the first slope or by one term of a sum."""
    claim = goal.conclusion
    require(claim.op == "exists" and claim.args[1].op == "reals", "not a claim that a real number exists")
    x, domain, body = claim.args
    require(body.op == "lt" and is_comparison(body), "not a strict inequality")
    y = fresh(x, goal.domains)
    criterion = _descent if by == "descent" else _one_term
    return Step(tuple(map(goal.showing, criterion(y, domain, *substitute(body, {x.value: y}).args))))
