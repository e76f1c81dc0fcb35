"""Existence without a formula, and the use of universal hypotheses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verify.judge.kernel import Goal, Step, assumed, require, rule, term
from verify.judge.rules.conditions import continuous, is_comparison
from verify.judge.rules.logic import known
from verify.judge.rules.points import belongs
from verify.language.definedness import conditions
from verify.language.domains import interval
from verify.language.logic import normal, parts
from verify.language.rewrite import canonical, core, substitute
from verify.language.tree import Expr, all_of, any_of, implies, le
from verify.symbolic.scalars.signs import Signs


@rule("quantifiers.crossing", "intermediate values")
def crossing(goal: Goal, *, low: Expr, high: Expr, rising: bool) -> Step:
    """A continuous function with both signs on an interval has a zero there.

    The function is the gap of the body's first equation. The other parts must hold on the whole interval.
    """
    require(goal.conclusion.op == "exists" and goal.conclusion.args[1].op == "reals", "not a claim of a real")
    x, domain, body = goal.conclusion.args
    equations = [p for p in parts(body, "and") if p.op == "eq" and is_comparison(p)]
    require(equations, "no equation")
    low, high, f = term(goal, low), term(goal, high), equations[0].args[0] - equations[0].args[1]
    below, above = (substitute(f, {x.value: end}) for end in ((low, high) if rising else (high, low)))
    ends = [
        le(below, 0),
        le(0, above),
        all_of([*belongs(low, domain), *belongs(high, domain), le(low, high)]),
    ]
    wider, y = goal.introducing(x, interval(low, high))
    others = all_of(substitute(p, {x.value: y}) for p in parts(body, "and") if p is not equations[0])
    throughout = continuous(wider, substitute(f, {x.value: y}), y.value)
    return Step((*map(goal.showing, ends), wider.showing(others), *throughout))


@rule("quantifiers.instances")
def instances(goal: Goal, *, uses: Sequence[tuple[Expr, Sequence[Expr]]]) -> Step:
    """Universal hypotheses are replaced by instances, each on condition that its value is admissible."""
    signs, facts = Signs(goal), known(goal)

    def evident(condition: Expr) -> bool:
        condition = normal(core(condition))
        if canonical(condition) in facts:
            return True
        if condition.op == "defined":
            needed = conditions(condition.args[0])
            return condition not in needed and all(map(evident, needed))
        return signs.holds(condition)

    found = []
    for hypothesis, values in uses:
        instance = assumed(goal, hypothesis)
        for value in values:
            *options, universal = parts(instance, "or")
            require(universal.op == "forall" and universal.args[0].op == "var", "not a universal hypothesis")
            x, domain, body = universal.args
            value = term(goal, value)
            # Each guard is defined where those before it hold, so a true one can be left out.
            guards = [c for c in belongs(value, domain) if not evident(c)]
            body = substitute(body, {x.value: value})
            instance = any_of([*options, implies(all_of(guards), body) if guards else body])
        found.append(instance)
    kept = tuple(h for h in goal.hypotheses if h not in dict(uses))
    return Step((replace(goal, hypotheses=kept).assuming(*found),))
