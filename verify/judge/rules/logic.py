"""Connectives, quantifiers and definedness."""

from __future__ import annotations

from dataclasses import replace as updated
from functools import lru_cache
from itertools import pairwise

from verify.evaluate.point.ball import NOWHERE, Outcome, settle
from verify.judge.kernel import Goal, Step, assumed, require, rule, term
from verify.judge.rules.points import as_member, belongs
from verify.language.definedness import conditions, consequences
from verify.language.domains import SCALAR_DOMAINS, interval
from verify.language.logic import normal, parts
from verify.language.rewrite import canonical, core, replace, substitute, unguarded
from verify.language.tree import Expr, all_of, any_of, eq, infinity, integer, le, negation, node, num, truth


def defined(goal: Goal, *expressions: Expr) -> tuple[Goal, ...]:
    """Subgoals saying that the expressions are defined at every admissible point."""
    needed = dict.fromkeys(c for e in expressions for c in conditions(core(e)))
    return tuple(goal.showing(c) for c in needed)


def known(goal: Goal) -> set[Expr]:
    """Conditions that visibly hold at every admissible point, in canonical form."""
    facts = (p for fact in goal.facts() for p in parts(normal(core(fact)), "and"))
    return {truth(True)}.union(*map(_visible, facts))


@lru_cache(maxsize=5000)
def _visible(fact: Expr) -> frozenset[Expr]:
    found = [fact, *map(normal, consequences(fact.args[0] if fact.op == "defined" else fact))]
    found += (node("defined", e) for e in unguarded(fact) if e.kind == "number" and not infinity(e))
    for c in list(found):
        if c.op in ("eq", "ne"):
            found.append(node(c.op, *c.args[::-1]))
        if c.op == "lt":
            found += [le(*c.args), node("ne", *c.args), node("ne", *c.args[::-1])]
    return frozenset(map(canonical, found))


@rule("logic.assumption")
def assumption(goal: Goal) -> Step:
    """The conclusion is among the hypotheses, or among what they visibly imply."""
    facts = known(goal)
    require(canonical(normal(goal.conclusion)) in facts or truth(False) in facts, "not among the hypotheses")
    return Step()


def _trivial(hypothesis: Expr) -> bool:
    if hypothesis.free or hypothesis.size > 30:
        return False
    return settle(hypothesis, NOWHERE, precisions=(64,), steps=200) == (Outcome.TRUE, False)


def normalised(goal: Goal) -> Goal:
    """Negations pushed inward, conjunctions among the hypotheses split, and their ``exists`` named."""
    result = updated(goal, hypotheses=(), conclusion=normal(goal.conclusion))
    waiting = [normal(h) for h in reversed(goal.hypotheses)]
    while waiting:
        h = waiting.pop()
        if h.op == "and":
            waiting += reversed(h.args)
        elif h.op == "exists":
            result, x = result.introducing(*h.args[:2])
            waiting.append(substitute(h.args[2], {h.args[0].value: x}))
        elif not _trivial(h):
            result = result.assuming(h)
    return result


@rule("logic.normalise")
def normalise(goal: Goal) -> Step:
    """Negations move inward, hypotheses are split, and what they say exists gets a name."""
    return Step((normalised(goal),))


@rule("logic.forget")
def forget(goal: Goal, *, kept: list[Expr] | None = None) -> Step:
    """The goal is shown from the listed hypotheses alone, or from those linked to its conclusion."""
    if kept is not None:
        goal = updated(goal, hypotheses=tuple(assumed(goal, h) for h in kept))
    return Step((goal.relevant(),))


@rule("logic.split")
def split(goal: Goal) -> Step:
    """A conjunction holds if each part does, and an expression is defined if its operators' needs are met."""
    claim = goal.conclusion
    require(claim.op in ("and", "defined"), "not a conjunction or a claim of definedness")
    if claim.op == "and":
        return Step(tuple(map(goal.showing, claim.args)))
    (e,) = claim.args
    # A variable that ranges over all functions has a value at every argument.
    total = e.op == "call" and e.args[0].op == "fvar" and goal.domains[e.args[0].value].op == "functions"
    return Step(defined(goal, e.args[1] if total else e))


@rule("logic.choose")
def choose(goal: Goal, *, index: int) -> Step:
    """A disjunction holds if the parts before one are defined and, where they are false, it is true."""
    options = goal.conclusion.args
    require(goal.conclusion.op == "or" and 0 <= index < len(options), "no such part of a disjunction")
    earlier = options[:index]
    last = goal.assuming(*(normal(e, negated=True) for e in earlier)).showing(options[index])
    return Step((last, *defined(goal, any_of(earlier))))


def _without(goal: Goal, hypothesis: Expr) -> Goal:
    assumed(goal, hypothesis)
    return updated(goal, hypotheses=tuple(h for h in goal.hypotheses if h is not hypothesis))


@rule("logic.conflict")
def conflict(goal: Goal, *, hypothesis: Expr, undefined: bool = False) -> Step:
    """One hypothesis is false, or is undefined, wherever the others hold, so no point is admissible."""
    others = _without(goal, hypothesis)
    if undefined:
        return Step((others.showing(negation(node("defined", hypothesis))),))
    denial = normal(hypothesis, negated=True)
    return Step((others.assuming(*consequences(denial)).showing(denial),))


@rule("logic.introduce")
def introduce(goal: Goal) -> Step:
    """A universal claim holds if its domain is defined and its body holds at an arbitrary member."""
    require(goal.conclusion.op == "forall", "not a universal claim")
    x, domain, body = goal.conclusion.args
    wider, y = goal.introducing(x, domain)
    return Step((wider.showing(substitute(body, {x.value: y})), *defined(goal, domain)))


@rule("logic.exhibit")
def exhibit(goal: Goal, *, value: Expr) -> Step:
    """An existential claim holds if its body does at a given member of its domain."""
    require(goal.conclusion.op == "exists", "not an existential claim")
    x, domain, body = goal.conclusion.args
    value = as_member(term(goal, value, x.kind), domain)
    member = all_of(belongs(value, domain))
    return Step((goal.showing(substitute(body, {x.value: value})), goal.showing(member)))


@rule("logic.cases")
def cases(goal: Goal, *, condition: Expr) -> Step:
    """The goal is shown where a defined condition holds, and where it fails."""
    condition = term(goal, condition, "truth")
    return Step(
        (goal.assuming(condition), goal.assuming(normal(condition, negated=True)), *defined(goal, condition))
    )


@rule("logic.alternatives")
def alternatives(goal: Goal, *, hypothesis: Expr) -> Step:
    """The goal is shown from each part of a disjunction among the hypotheses."""
    rest = _without(goal, hypothesis)
    require(hypothesis.op == "or", "not a disjunction")
    return Step(tuple(rest.assuming(option) for option in hypothesis.args))


@rule("logic.lemmas")
def lemmas(goal: Goal, *, statements: list[Expr]) -> Step:
    """Some conditions are shown in turn, each from those before it, and then the goal from them all."""
    shown = [term(goal, statement, "truth") for statement in statements]
    steps = [goal.assuming(*shown[:i]).showing(lemma) for i, lemma in enumerate(shown)]
    return Step((*steps, goal.assuming(*shown)))


def replacing(goal: Goal, old: Expr, new: Expr) -> Goal:
    """An equivalent goal, if the two are defined at the same admissible points and are equal there."""
    hypotheses = tuple(replace(h, {old: new}) for h in goal.hypotheses)
    return updated(goal, hypotheses=hypotheses, conclusion=replace(goal.conclusion, {old: new}))


@rule("logic.rewrite")
def rewrite(goal: Goal, *, old: Expr, new: Expr) -> Step:
    """A subexpression is replaced, in the conclusion and the hypotheses, by one shown to equal it."""
    old, new = term(goal, old), term(goal, new)
    return Step((goal.showing(eq(old, new)), replacing(goal, old, new)))


def _between(domain: Expr, low: Expr, high: Expr, closed: tuple[bool, bool]) -> list[Expr]:
    """The range of this kind between two ends, unless it is visibly empty."""
    whole = domain.op == "integers"
    first, last = (integer(end) if whole else None for end in (low, high))
    if first is not None and not closed[0]:
        return _between(domain, num(first + 1), high, (True, closed[1]))
    empty = low is high and not all(closed) if first is None or last is None else first >= last + closed[1]
    return [] if empty else [interval(low, high, closed=closed, integers=whole)]


@rule("logic.divide", "case by case")
def divide(goal: Goal, *, name: str, points: list[Expr]) -> Step:
    """A variable is at one of some points, or lies between two neighbours among them and its ends."""
    require(name in goal.domains and goal.domains[name].op in SCALAR_DOMAINS, "no such scalar variable")
    domain, points = goal.domains[name], [term(goal, point) for point in points]
    require(points and all(name not in p.free for p in points), "no point, or one moves with the variable")
    order = [*goal.domains]
    if any(point.free for point in points):
        # Then it is declared last, which a statement refuses if another domain mentions it.
        order.sort(key=name.__eq__)

    def over(new: Expr) -> Goal:
        return updated(goal, variables=tuple((n, new if n == name else goal.domains[n]) for n in order))

    ends = [
        (domain.args[0], domain.value[0]),
        *((p, False) for p in points),
        (domain.args[1], domain.value[1]),
    ]
    pieces = [piece for (a, s), (b, t) in pairwise(ends) for piece in _between(domain, a, b, (s, t))]
    at = (over(domain).fixing({name: point}) for point in points)
    return Step((*defined(goal, *points), *at, *map(over, pieces)))
