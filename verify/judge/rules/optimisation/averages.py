"""The best iterate and the averaged one, against sums over the run."""

from __future__ import annotations

from verify.judge.kernel import Goal, Refused, Step, require, rule, term
from verify.judge.rules.logic import defined
from verify.language.classes import CLASSES
from verify.language.domains import interval
from verify.language.rewrite import fresh, substitute
from verify.language.tree import Expr, all_of, eq, le, node, num
from verify.symbolic.gram.laws import some_index


def _scaled(e: Expr) -> tuple[Expr, Expr]:
    """An array as a number times another."""
    if e.op == "div":
        return 1 / e.args[1], e.args[0]
    if e.op == "mul":
        return (e.args[1], e.args[0]) if e.args[0].shape else (e.args[0], e.args[1])
    return num(1), e


@rule("optimisation.jensen", "Jensen's inequality")
def jensen(goal: Goal, *, value: Expr) -> Step:
    """A finite convex function's value at a weighted mean is at most the weighted mean of its values."""
    value = term(goal, value)
    require(value.op == "call" and value.args[0].op == "fvar", "not a value of a function variable")
    f, (scale, summed) = value.args[0], _scaled(value.args[1])
    record = CLASSES.get(goal.domains[f.value].op)
    require(record and record.monotone and record.answers("grad"), "not a finite convex function")
    require(summed.op == "sum" and "oo" not in summed.ops, "not a finite sum")
    old, low, high, body = summed.args
    k = fresh(old, goal.domains)
    w, x = _scaled(substitute(body, {old.value: k}))
    fact = le(value, scale * node("sum", k, low, high, w * node("call", f, x)))
    signs = node("forall", k, interval(low, high, integers=True), le(0, scale * w))
    whole = eq(scale * node("sum", k, low, high, w), 1)
    return Step((goal.assuming(fact), goal.showing(signs), goal.showing(whole), *defined(goal, fact)))


@rule("optimisation.best_term")
def best_term(goal: Goal) -> Step:
    """An inequality holds at some index of a range if its sum over the range does."""
    if (found := some_index(goal.conclusion)) is None:
        raise Refused("not a claim about some index")
    k, low, high, claim = found
    ends = all_of([node("is_integer", low), node("is_integer", high), le(low, high)])
    sides = (node("sum", k, low, high, e) if k.value in e.free else (high - low + 1) * e for e in claim.args)
    added = node(claim.op, *sides)
    return Step((goal.showing(added), goal.showing(ends)))
