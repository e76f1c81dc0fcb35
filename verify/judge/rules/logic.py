"""Connectives, quantifiers and definedness."""

from __future__ import annotations

from dataclasses import replace as updated

from verify.evaluate.point.ball import NOWHERE, Outcome, settle
from verify.judge.kernel import Goal, Step, assumed, require, rule, term
from verify.judge.rules.points import as_member, belongs
from verify.language.definedness import conditions, consequences
from verify.language.domains import interval
from verify.language.logic import normal, parts
from verify.language.rewrite import canonical, core, replace, substitute, unguarded
from verify.language.tree import Expr, all_of, any_of, eq, infinity, integer, le, negation, node, num, truth

MAX_CASES = 2000


def defined(goal: Goal, *expressions: Expr) -> tuple[Goal, ...]:
    """Subgoals saying that the expressions are defined at every admissible point."""
    needed = dict.fromkeys(c for e in expressions for c in conditions(core(e)))
    return tuple(goal.showing(c) for c in needed)


def known(goal: Goal) -> set[Expr]:
    """Conditions that visibly hold at every admissible point, in canonical form."""
    facts = [p for fact in goal.facts() for p in parts(normal(core(fact)), "and")]
    found = [*facts, truth(True)]
    for fact in facts:
        found += map(normal, consequences(fact))
        found += (node("defined", e) for e in unguarded(fact) if e.kind == "number" and not infinity(e))
    for fact in list(found):
        if fact.op in ("eq", "ne"):
            found.append(node(fact.op, *fact.args[::-1]))
        if fact.op == "lt":
            found += [le(*fact.args), node("ne", *fact.args), node("ne", *fact.args[::-1])]
    return set(map(canonical, found))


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
    """A conjunction holds if each of its parts does."""
    require(goal.conclusion.op == "and", "not a conjunction")
    return Step(tuple(map(goal.showing, goal.conclusion.args)))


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


@rule("logic.definedness")
def definedness(goal: Goal) -> Step:
    """An expression is defined if each operator in it gets the arguments that it needs."""
    require(goal.conclusion.op == "defined", "not a claim of definedness")
    (e,) = goal.conclusion.args
    # A variable that ranges over all functions has a value at every argument.
    total = e.op == "call" and e.args[0].op == "fvar" and goal.domains[e.args[0].value].op == "functions"
    return Step(defined(goal, e.args[1] if total else e))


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


def first_integer(domain: Expr) -> int | None:
    """The least member of an integer range whose lower bound is a literal integer."""
    low = integer(domain.args[0]) if domain.op == "integers" else None
    return None if low is None else low + (not domain.value[0])


def last_integer(domain: Expr) -> int | None:
    high = integer(domain.args[1]) if domain.op == "integers" else None
    return None if high is None else high - (not domain.value[1])


@rule("logic.peel", "case by case")
def peel(goal: Goal, *, name: str, count: int) -> Step:
    """The first few values of an integer variable are taken one by one, and then the rest together."""
    require(name in goal.domains, "no such variable")
    domain = goal.domains[name]
    first, last = first_integer(domain), last_integer(domain)
    require(first is not None and 0 < count <= MAX_CASES, "no first value, or too many cases")
    values = range(first or 0, (first or 0) + count)
    subgoals = [goal.fixing({name: num(k)}) for k in values]
    if last is None or last >= values.stop:
        rest = interval(values.stop, domain.args[1], closed=(True, domain.value[1]), integers=True)
        subgoals.append(
            updated(goal, variables=tuple((n, rest if n == name else d) for n, d in goal.variables))
        )
    return Step(tuple(subgoals))
