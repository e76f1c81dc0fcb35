"""Greatest entries and finite sums, compared with the entries and terms at particular indices."""

from __future__ import annotations

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.language.domains import interval
from verify.language.rewrite import core, replace, substitute
from verify.language.tree import Expr, eq, infinity, le, lt, node, total, var


def _entry(v: Expr, index: Expr) -> Expr:
    if v.op == "tabulate":
        return substitute(v.args[-1], {v.args[0].value: index})
    return node(v.op, _entry(v.args[0], index)) if v.op in ("neg", "abs") else node("entry", v, index)


def _members(goal: Goal, indices: Expr) -> list[Expr]:
    return [goal.variable(name) for name, domain in goal.variables if domain is indices]


@rule("averages.extremes", "greatest entries")
def extremes(goal: Goal, data: tuple[list[Expr], list[Expr]]) -> Step:
    """The greatest entry of a vector is at least any entry. For those of the second list, name its index."""
    bounding, attained = ([term(goal, e) for e in listed] for listed in data)
    tops = list(dict.fromkeys(bounding + attained))
    require(all(top.op == "largest" for top in tops), "not the greatest entry of a vector")
    ranges = {top: interval(0, core(top.args[0].shape[0] - 1), integers=True) for top in tops}
    wider = goal
    for top in attained:
        wider, index = wider.introducing(var("k"), ranges[top])
        wider = wider.assuming(eq(top, _entry(top.args[0], index)))
    bounds = [le(_entry(top.args[0], index), top) for top in tops for index in _members(wider, ranges[top])]
    return Step((*(goal.showing(node("defined", top)) for top in tops), wider.assuming(*bounds)))


@rule("averages.combination", "term by term")
def combination(goal: Goal, data: tuple[list[tuple[Expr, Expr]], bool]) -> Step:
    """A linear combination of sums over one range is the sum of the combined terms.

    If those are all nonnegative, it is too and is at least each of them. With the flag they are all zero.
    """
    pairs = [(term(goal, c), term(goal, s)) for c, s in data[0]]
    require(pairs and all(s.op == "sum" and not s.shape and not c.shape for c, s in pairs), "not sums")
    ends = pairs[0][1].args[1:3]
    require(all(s.args[1:3] == ends for _, s in pairs), "the ranges differ")
    require(not any(map(infinity, (*ends, *(c for c, _ in pairs)))), "something is infinite")

    def at(index: Expr) -> Expr:
        return total(c * substitute(s.args[3], {s.args[0].value: index}) for c, s in pairs)

    whole, indices = total(c * s for c, s in pairs), interval(*ends, integers=True)
    relation = eq if data[1] else le
    each, index = goal.introducing(var("k"), indices)
    terms = [] if data[1] else [le(at(member), whole) for member in _members(goal, indices)]
    return Step(
        (
            each.showing(relation(0, at(index))),
            *(goal.showing(node("defined", e)) for pair in pairs for e in pair if e.op != "num"),
            goal.assuming(relation(0, whole), *terms),
        )
    )


@rule("averages.power_of_product")
def power_of_product(goal: Goal, power: Expr) -> Step:
    """(ab)ʳ = aʳbʳ for a, b ≥ 0 and r > 0, which unlike the normal form allows a factor to vanish."""
    power = term(goal, power)
    require(power.op == "pow" and power.args[0].op == "mul", "not a power of a product")
    (a, b), r = power.args[0].args, power.args[1]
    split = replace(goal.conclusion, {power: a**r * b**r})
    return Step(tuple(map(goal.showing, (le(0, a), le(0, b), lt(0, r), split))))
