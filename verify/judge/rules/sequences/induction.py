"""Induction, and the steps that take finite sums, products and recursions apart."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.logic import defined, replacing
from verify.language.domains import SCALAR_DOMAINS, everywhere, interval, membership
from verify.language.operators import OPERATORS
from verify.language.rewrite import canonical, rebuild, strict, substitute, transform
from verify.language.tree import Expr, all_of, eq, infinity, le, lt, node, num, var, walk
from verify.symbolic.scalars.field import Algebra

RANGED = ("sum", "product", "recur")
_POLYNOMIAL = frozenset(["num", "var", "add", "sub", "mul", "neg"])


@lru_cache(maxsize=5000)
def index_form(e: Expr) -> Expr:
    """A polynomial written in one fixed way, and anything else as it is."""
    if not e.ops <= _POLYNOMIAL or e.shape or e.size > 60:
        return e
    algebra = Algebra()
    for name in sorted(e.free):
        algebra.atom(var(name))
    return algebra.simplified(e)


def tidied(goal: Goal) -> Goal:
    """The goal with bounds and indices in that form, so that equal terms of a sequence look equal."""

    def change(e: Expr) -> Expr:
        if e.op in RANGED:
            return rebuild(e, [*e.args[:-3], *map(index_form, e.args[-3:-1]), e.args[-1]])
        if e.op == "system":
            bound, outside, steps = OPERATORS[e.op].split(e.args)
            return rebuild(e, [*bound, *outside[:-1], index_form(outside[-1]), *steps])
        return rebuild(e, [e.args[0], *map(index_form, e.args[1:])]) if e.op in ("call", "entry") else e

    return goal.core().mapped(lambda e: transform(e, change))


@rule("induction.tidy")
def tidy(goal: Goal) -> Step:
    """Polynomial bounds and indices are written in one fixed way."""
    return Step((tidied(goal),))


def _whole(*ends: Expr) -> list[Expr]:
    require(not any(map(infinity, ends)), "the range is infinite")
    return [node("is_integer", end) for end in ends]


@rule("induction.induct", "induction")
def induct(goal: Goal, *, name: str, first: Expr, invariants: Sequence[Expr] = ()) -> Step:
    """The conclusion holds, together with some invariants, by induction on a variable from a first value.

    The other variables stay fixed. What is assumed of the variable must pass from n + 1 down to n.
    """
    first = term(goal, first)
    require(name in goal.domains and goal.domains[name].op == "integers", "not an integer variable")
    require(name not in first.free and not first.shape, "not a first value")
    claim = all_of([*(term(goal, e, "truth") for e in invariants), goal.conclusion])
    variables, moving = [], []
    for other, domain in goal.variables:
        if other == name or name in domain.free:
            require(domain.op in SCALAR_DOMAINS, "the variable is a size")
            moving += membership(var(other), domain)
            domain = interval(integers=domain.op == "integers")
        variables += [(other, domain)] * (other != name)
    moving += (h for h in goal.hypotheses if name in h.free)
    rest = Goal(tuple(variables), tuple(h for h in goal.hypotheses if name not in h.free), eq(0, 0))
    n = var(name)
    later = Goal((*variables, (name, interval(first, integers=True))), rest.hypotheses, claim)
    later = later.assuming(*(substitute(h, {name: n + 1}) for h in moving))
    base = rest.assuming(*(substitute(h, {name: first}) for h in moving))
    subgoals = (
        later.assuming(*moving, claim).showing(substitute(claim, {name: n + 1})),
        goal.showing(all_of([*_whole(first), le(first, n)])),
        later.showing(all_of(moving)),
        base.showing(substitute(claim, {name: first})),
    )
    return Step(tuple(map(tidied, subgoals)))


def _unfold_system(goal: Goal, part: Expr, *, start: bool) -> Step:
    """The earlier terms that the step names are shown to be defined, since it may not evaluate them."""
    (*states, t), (*starts, first, last), steps = OPERATORS[part.op].split(part.args)
    step, before = steps[part.value], index_form(last - 1)
    named = {
        a.value: node("system", *states, t, *starts, first, before, *steps, value=i)
        for i, a in enumerate(states)
        if a.value in step.free and not start
    }
    new = starts[part.value] if start else substitute(step, {**named, t.value: before})
    needed = all_of([*_whole(first, last), (eq if start else lt)(first, last)])
    return Step((tidied(replacing(goal, part, new)), goal.showing(needed), *defined(goal, *named.values())))


@rule("induction.unfold")
def unfold(goal: Goal, *, part: Expr, how: Literal["first", "last", "empty"]) -> Step:
    """The first or the last term is taken off a range, or one that is empty is replaced by its value.

    The two expressions are defined at the same points.
    """
    part = term(goal, part)
    if part.op == "system":
        return _unfold_system(goal, part, start=how == "empty")
    require(part.op in RANGED, "nothing to unfold")
    low, high, body = part.args[-3:]
    whole = _whole(low, high)
    if part.op == "recur":
        a, t, start = part.args[:3]
        previous = rebuild(part, [a, t, start, low, high - 1, body])
        following = strict(substitute(body, {a.value: previous, t.value: index_form(high - 1)}), previous)
        needed, new = (eq(low, high), start) if how == "empty" else (lt(low, high), following)
    elif how == "empty":
        needed = lt(high, low)
        new = node("zeros", *part.shape) if part.shape else num(int(part.op == "product"))
    else:
        k, (end, *others) = part.args[0], (low, low + 1, high) if how == "first" else (high, low, high - 1)
        taken, remaining = substitute(body, {k.value: end}), rebuild(part, [k, *others, body])
        needed, new = le(low, high), remaining + taken if part.op == "sum" else remaining * taken
    return Step((tidied(replacing(goal, part, new)), goal.showing(all_of([*whole, needed]))))


@rule("induction.total_step")
def total_step(goal: Goal) -> Step:
    """A term of a recursion is defined if each step before it is, whatever it starts from."""
    claim = goal.conclusion
    recursion = claim.op == "defined" and claim.args[0].op in ("recur", "system")
    require(recursion, "not the definedness of a recursion")
    (*states, t), (*starts, first, last), steps = OPERATORS[claim.args[0].op].split(claim.args[0].args)
    wider, index = goal.introducing(t, interval(first, last, closed=(True, False), integers=True))
    values = {t.value: index}
    for a in states:
        wider, values[a.value] = wider.introducing(a, everywhere(*a.shape))
    ends = goal.showing(all_of([*_whole(first, last), le(first, last)]))
    return Step((ends, *defined(goal, *starts), *defined(wider, *(substitute(e, values) for e in steps))))


@rule("induction.generalise")
def generalise(goal: Goal, *, parts: Sequence[Expr]) -> Step:
    """What holds of any real numbers holds of the values of some expressions."""
    chosen = [term(goal, e) for e in parts]
    require(not any(e.shape for e in chosen), "not a real number")
    wider = goal
    for e in chosen:
        wider, s = wider.introducing(var("s"), interval())
        for same in [f for f in walk(*wider.formulas) if f.op == e.op and canonical(f) is canonical(e)]:
            wider = replacing(wider, same, s)
    return Step((wider, *(goal.showing(node("defined", e)) for e in chosen)))
