"""Connectives, quantifiers, definedness and plain evaluation."""

from __future__ import annotations

from dataclasses import replace as updated
from typing import Any

from verify.evaluate.analysis.arithmetic import settle
from verify.evaluate.point.ball import NOWHERE, Outcome
from verify.judge.kernel import Goal, Step, require, rule, term
from verify.language.calculus import expand_derivatives
from verify.language.definedness import conditions, consequences
from verify.language.domains import FUNCTION_DOMAINS, interval, membership
from verify.language.logic import normal, parts
from verify.language.rewrite import canonical, core, replace, substitute, unguarded
from verify.language.tree import Expr, all_of, any_of, eq, infinity, integer, le, lt, node, num, truth

MAX_CASES = 2000
_LAW_FACTS = dict.fromkeys(["normal", "gaussian", "mvnormal"], "gaussian-moments") | {
    "sphere": "beta-integral"
}


def defined(goal: Goal, *expressions: Expr) -> tuple[Goal, ...]:
    """Subgoals saying that the expressions are defined at every admissible point."""
    needed = dict.fromkeys(c for e in expressions for c in conditions(core(e)))
    return tuple(goal.showing(c) for c in needed)


def belongs(value: Expr, domain: Expr) -> list[Expr]:
    """Conditions saying that a value is defined and lies in a domain."""
    if domain.op not in FUNCTION_DOMAINS:
        return [node("defined", value), *membership(value, domain)]
    require(value.op == "lambda", "a function must be given by a formula")
    if domain.op == "sequences":
        return membership(value, domain)
    x, body = value.args
    everywhere = node(("vectors", "matrices")[len(x.shape) - 1], *x.shape) if x.shape else interval()
    return [node("forall", x, everywhere, node("defined", body))]


@rule("logic.evaluate", "evaluation")
def evaluate(goal: Goal, _: Any) -> Step:
    """A conclusion without variables is true, exactly or in balls."""
    require(not goal.conclusion.free, "the conclusion has variables")
    outcome, rounded = settle(goal.conclusion, NOWHERE)
    require(outcome is Outcome.TRUE, f"the conclusion evaluates to {outcome.value}")
    return Step((), tuple(fact for law, fact in _LAW_FACTS.items() if law in goal.conclusion.ops), rounded)


@rule("logic.absurd")
def absurd(goal: Goal, index: int) -> Step:
    """A hypothesis without variables is false or undefined, so no point is admissible."""
    hypothesis = goal.hypotheses[index]
    require(not hypothesis.free, "the hypothesis has variables")
    outcome, rounded = settle(hypothesis, NOWHERE)
    require(outcome in (Outcome.FALSE, Outcome.UNDEFINED), "the hypothesis may hold")
    return Step(numeric=rounded)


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
def assumption(goal: Goal, _: Any) -> Step:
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
def normalise(goal: Goal, _: Any) -> Step:
    return Step((normalised(goal),))


@rule("logic.forget")
def forget(goal: Goal, kept: list[int] | None) -> Step:
    """Keep only the listed hypotheses, or by default all that is linked to the conclusion."""
    if kept is not None:
        goal = updated(goal, hypotheses=tuple(goal.hypotheses[i] for i in kept))
    return Step((goal.relevant(),))


@rule("logic.split")
def split(goal: Goal, _: Any) -> Step:
    """Each part of a conjunction, on its own."""
    require(goal.conclusion.op == "and", "not a conjunction")
    return Step(tuple(map(goal.showing, goal.conclusion.args)))


@rule("logic.choose")
def choose(goal: Goal, index: int) -> Step:
    """A disjunction holds if the parts before one are defined and, where they are false, it is true."""
    options = goal.conclusion.args
    require(goal.conclusion.op == "or" and 0 <= index < len(options), "no such part of a disjunction")
    earlier = options[:index]
    last = goal.assuming(*(normal(e, negated=True) for e in earlier)).showing(options[index])
    return Step((last, *defined(goal, any_of(earlier))))


@rule("logic.reorder")
def reorder(goal: Goal, index: int) -> Step:
    """Move one part of a disjunction to the end. Where the original is defined, it has the same value."""
    options = goal.conclusion.args
    require(goal.conclusion.op == "or" and 0 <= index < len(options), "no such part of a disjunction")
    moved = any_of([*options[:index], *options[index + 1 :], options[index]])
    return Step((goal.showing(moved), *defined(goal, goal.conclusion)))


@rule("logic.contradiction")
def contradiction(goal: Goal, _: Any) -> Step:
    """The conclusion is defined, and its negation cannot hold."""
    refuting = goal.assuming(normal(goal.conclusion, negated=True)).showing(truth(False))
    return Step((refuting, *defined(goal, goal.conclusion)))


@rule("logic.conflict")
def conflict(goal: Goal, index: int) -> Step:
    """One hypothesis is false wherever the others hold, so no point is admissible."""
    others = tuple(h for h in goal.hypotheses if h is not goal.hypotheses[index])
    denial = normal(goal.hypotheses[index], negated=True)
    return Step((updated(goal, hypotheses=(*others, *consequences(denial)), conclusion=denial),))


@rule("logic.definedness")
def definedness(goal: Goal, _: Any) -> Step:
    require(goal.conclusion.op == "defined", "not a claim of definedness")
    return Step(defined(goal, goal.conclusion.args[0]))


@rule("logic.introduce")
def introduce(goal: Goal, _: Any) -> Step:
    require(goal.conclusion.op == "forall", "not a universal claim")
    x, domain, body = goal.conclusion.args
    wider, y = goal.introducing(x, domain)
    bounds = () if domain.op in FUNCTION_DOMAINS else defined(goal, domain)
    return Step((wider.showing(substitute(body, {x.value: y})), *bounds))


@rule("logic.exhibit")
def exhibit(goal: Goal, value: Expr) -> Step:
    require(goal.conclusion.op == "exists", "not an existential claim")
    x, domain, body = goal.conclusion.args
    value = term(goal, value, x.kind)
    return Step(
        (goal.showing(substitute(body, {x.value: value})), goal.showing(all_of(belongs(value, domain))))
    )


@rule("logic.instantiate")
def instantiate(goal: Goal, data: tuple[int, Expr]) -> Step:
    """Use a universal hypothesis at a member of its domain."""
    hypothesis = goal.hypotheses[data[0]]
    require(hypothesis.op == "forall", "not a universal hypothesis")
    x, domain, body = hypothesis.args
    value = term(goal, data[1], x.kind)
    return Step(
        (goal.showing(all_of(belongs(value, domain))), goal.assuming(substitute(body, {x.value: value})))
    )


@rule("logic.cases")
def cases(goal: Goal, condition: Expr) -> Step:
    condition = term(goal, condition, "truth")
    return Step(
        (goal.assuming(condition), goal.assuming(normal(condition, negated=True)), *defined(goal, condition))
    )


@rule("logic.alternatives")
def alternatives(goal: Goal, index: int) -> Step:
    """A case for each part of a disjunction among the hypotheses."""
    hypothesis = goal.hypotheses[index]
    require(hypothesis.op == "or", "not a disjunction")
    rest = updated(goal, hypotheses=tuple(h for h in goal.hypotheses if h is not hypothesis))
    return Step(tuple(rest.assuming(option) for option in hypothesis.args))


@rule("logic.lemmas")
def lemmas(goal: Goal, statements: list[Expr]) -> Step:
    """Show some conditions in turn, each from those before it, and then the goal from them all."""
    shown = [term(goal, statement, "truth") for statement in statements]
    steps = [goal.assuming(*shown[:i]).showing(lemma) for i, lemma in enumerate(shown)]
    return Step((*steps, goal.assuming(*shown)))


@rule("logic.rewrite")
def rewrite(goal: Goal, data: tuple[Expr, Expr]) -> Step:
    """Replace a subexpression, in the conclusion and the hypotheses, by one shown to equal it."""
    old, new = (term(goal, e) for e in data)
    hypotheses = tuple(replace(h, {old: new}) for h in goal.hypotheses)
    changed = updated(goal, hypotheses=hypotheses, conclusion=replace(goal.conclusion, {old: new}))
    return Step((goal.showing(eq(old, new)), changed))


@rule("logic.between")
def between(goal: Goal, data: tuple[Expr, bool]) -> Step:
    """a ≤ b through a middle term. For a < b, the flag says that the first half is the strict one."""
    require(goal.conclusion.op in ("lt", "le"), "not an inequality")
    (a, b), middle, strict = goal.conclusion.args, term(goal, data[0]), goal.conclusion.op == "lt"
    first, second = (lt if strict and data[1] else le), (lt if strict and not data[1] else le)
    return Step((goal.showing(first(a, middle)), goal.showing(second(middle, b))))


def first_integer(domain: Expr) -> int | None:
    """The least member of an integer range whose lower bound is a literal integer."""
    low = integer(domain.args[0]) if domain.op == "integers" else None
    return None if low is None else low + (not domain.value[0])


def last_integer(domain: Expr) -> int | None:
    high = integer(domain.args[1]) if domain.op == "integers" else None
    return None if high is None else high - (not domain.value[1])


@rule("logic.peel", "case by case")
def peel(goal: Goal, data: tuple[str, int]) -> Step:
    """The first few values of an integer variable one by one, and then the rest, if any are left."""
    name, count = data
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


@rule("logic.differentiate")
def differentiate(goal: Goal, _: Any) -> Step:
    """Work out the derivatives in the conclusion. That can only shrink the set where it is defined."""
    claim = goal.conclusion
    inner = claim.args[0] if claim.op == "defined" else claim
    require("defined" not in inner.ops, "the conclusion may depend on a derivative being undefined")
    return Step((goal.showing(expand_derivatives(claim)),))
