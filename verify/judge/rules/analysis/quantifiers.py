"""Existence without a formula, and the use of universal hypotheses."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.conditions import is_comparison, left_to_define
from verify.judge.rules.logic import belongs, defined, known
from verify.language.definedness import conditions
from verify.language.domains import interval
from verify.language.logic import normal, parts
from verify.language.rewrite import canonical, core, substitute
from verify.language.tree import Expr, all_of, any_of, implies, infinity, le, lt, node, walk
from verify.symbolic.scalars.signs import Signs

_CONTINUOUS = frozenset(
    "var add sub mul div neg pow sqrt abs min max exp log sin cos tan asin acos atan sinh cosh tanh "  # noqa: SIM905
    "erf erfc gamma loggamma polygamma".split()
)


def _continuity(f: Expr, name: str) -> list[Expr]:
    """Conditions under which ``f`` is continuous in a variable on an interval where it is defined."""
    moving = [e for e in walk(f) if name in e.free]
    require(all(e.op in _CONTINUOUS and not e.shape for e in moving), "the function may jump")
    return [lt(0, e.args[0]) for e in moving if e.op == "pow" and name in e.args[1].free]


@rule("quantifiers.crossing", "intermediate values")
def crossing(goal: Goal, ends: tuple[Expr, Expr]) -> Step:
    """A continuous function with both signs on an interval has a zero there.

    The other parts of the body must hold on the whole interval.
    """
    require(goal.conclusion.op == "exists" and goal.conclusion.args[1].op == "reals", "not a claim of a real")
    x, domain, body = goal.conclusion.args
    a, b = (term(goal, end) for end in ends)
    equation = next((p for p in parts(body, "and") if p.op == "eq" and is_comparison(p)), None)
    require(equation is not None and not a.shape and not b.shape, "no equation, or no interval")
    assert equation is not None
    f = equation.args[0] - equation.args[1]
    span = [node("min", a, b), node("max", a, b)]
    wider, y = goal.introducing(x, interval(*(core(e) for e in _ordered(goal, a, b) or span)))
    throughout = [
        node("defined", f),
        *_continuity(f, x.value),
        *(p for p in parts(body, "and") if p is not equation),
    ]
    return Step(
        (
            goal.showing(le(substitute(f, {x.value: a}), 0)),
            goal.showing(le(0, substitute(f, {x.value: b}))),
            goal.showing(all_of([*belongs(a, domain), *belongs(b, domain)])),
            wider.showing(substitute(all_of(throughout), {x.value: y})),
        )
    )


def _ordered(goal: Goal, a: Expr, b: Expr) -> list[Expr]:
    signs = Signs(goal)
    return [a, b] if signs.holds(le(a, b)) else [b, a] if signs.holds(le(b, a)) else []


@rule("quantifiers.beyond")
def beyond(goal: Goal, threshold: Expr) -> Step:
    """What holds of every large enough integer holds of one."""
    require(goal.conclusion.op == "exists", "not an existential claim")
    x, domain, body = goal.conclusion.args
    require(domain.op == "integers" and infinity(domain.args[1]) == 1, "not an unbounded range of integers")
    require(infinity(domain.args[0]) != 1, "an empty range")
    threshold = term(goal, threshold)
    require(not infinity(threshold), "the threshold is not finite")
    wider, y = goal.introducing(x, domain)
    large = wider.assuming(le(threshold, y)).showing(substitute(body, {x.value: y}))
    return Step((large, *defined(goal, threshold, domain)))


@rule("quantifiers.total_call")
def total_call(goal: Goal, _: Any) -> Step:
    """A function variable that ranges over all functions has a value at every argument."""
    claim = goal.conclusion
    require(claim.op == "defined" and claim.args[0].op == "call", "not the definedness of a call")
    function, argument = claim.args[0].args
    require(function.op == "fvar" and goal.domains[function.value].op == "functions", "not a total function")
    return Step(left_to_define(goal, argument))


def universal_part(hypothesis: Expr) -> Expr | None:
    """The universal claim that a hypothesis is, or that it ends with as an implication."""
    last = parts(hypothesis, "or")[-1]
    return last if last.op == "forall" else None


@rule("quantifiers.instances")
def instances(goal: Goal, uses: list[tuple[int, list[Expr]]]) -> Step:
    """Replace universal hypotheses by instances, each under the condition that its value is admissible."""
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
    for index, values in uses:
        require(0 <= index < len(goal.hypotheses), "no such hypothesis")
        instance = goal.hypotheses[index]
        for value in values:
            universal = universal_part(instance)
            require(universal is not None and universal.args[0].op == "var", "not a universal hypothesis")
            assert universal is not None
            x, domain, body = universal.args
            value = term(goal, value)
            # Each guard is defined where those before it hold, so a true one can be left out.
            guards = [c for c in belongs(value, domain) if not evident(c)]
            body = substitute(body, {x.value: value})
            instance = any_of(
                [*parts(instance, "or")[:-1], implies(all_of(guards), body) if guards else body]
            )
        found.append(instance)
    used = {index for index, _ in uses}
    kept = tuple(h for index, h in enumerate(goal.hypotheses) if index not in used)
    return Step((replace(goal, hypotheses=kept).assuming(*found),))
