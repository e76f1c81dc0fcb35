"""Claims about every number of steps, by induction on an invariant that is hinted or found."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.sequences.induction import tidied
from verify.language.domains import interval
from verify.language.errors import Undecided, Undefined
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, fresh, replace, substitute
from verify.language.tree import Expr, integer, le, node, num, var, walk
from verify.prove.engine import GiveUp, Prover, tactic
from verify.prove.instances import with_instance
from verify.prove.optimisation.ansatz import at, states
from verify.prove.optimisation.orthant import Split
from verify.prove.optimisation.potentials import potentials
from verify.prove.optimisation.steps import about_classes, directly, indices
from verify.prove.ranges import first_integer, peel
from verify.symbolic.gram import laws
from verify.symbolic.gram.norms import normed
from verify.symbolic.gram.reader import RUNS

Closer: TypeAlias = Callable[[Goal], "Proof | None"]


def _through(
    goal: Goal, prover: Prover, rule: str, fields: dict[str, Any], closers: dict[int, Closer]
) -> Proof | None:
    """Apply a rule, and close some of its subgoals in a given way, those first."""
    try:
        subgoals = apply(rule, goal, fields or None).subgoals
    except Refused:
        return None
    proofs: dict[int, Proof] = {}
    for i in dict.fromkeys([*closers, *range(len(subgoals))]):
        if (proof := closers.get(i, prover.prove)(subgoals[i])) is None:
            return None
        proofs[i] = proof
    return Proof(rule, fields or None, tuple(proofs[i] for i in range(len(subgoals))))


def inductively(
    goal: Goal,
    prover: Prover,
    n: Expr,
    first: int,
    invariant: Expr,
    base: Closer,
    step: Closer,
    rest: Callable[[Goal, Expr], Proof | None],
) -> Proof | None:
    """Prove an invariant from a first index on, and go on with it as a hypothesis."""
    always = core(node("forall", n, interval(first, integers=True), invariant))
    fields = {"name": n.value, "first": num(first)}
    induct = partial(
        _through, prover=prover, rule="induction.induct", fields=fields, closers={3: base, 0: step}
    )
    lemma = partial(_through, prover=prover, rule="logic.introduce", fields={}, closers={0: induct})
    closers: dict[int, Closer] = {0: lemma, 1: lambda wider: rest(wider, always)}
    return _through(goal, prover, "logic.lemmas", {"statements": [always]}, closers)


def _by_potential(goal: Goal, prover: Prover, N: Expr, first: int, depth: int, plain: bool) -> Proof | None:
    def weighing(fields: dict[str, Any]) -> Closer:
        return lambda subgoal: prover.by(subgoal, "optimisation.weigh", **fields)

    for found in potentials(goal, N, first, depth, plain, prover):

        def final(wider: Goal, always: Expr, fields: dict[str, Any] = found.final) -> Proof | None:
            return with_instance(wider, prover, always, N, weighing(fields))

        base, step = weighing(found.base), weighing(found.step)
        if proof := inductively(goal, prover, found.index, first, found.invariant, base, step, final):
            return proof
    return None


def _by_hint(goal: Goal, prover: Prover, N: Expr, first: int, hint: Expr) -> Proof | None:
    """A condition in the index is an invariant, and a number is a potential that never grows."""
    n = fresh(var("n"), goal.domains)
    (index,) = hint.free - goal.domains.keys()
    said = core(substitute(hint, {index: n}))
    begin = min(first, *_firsts(said))
    invariant = said if said.kind == "truth" else le(said, at(said, n, begin))
    failed = []

    def closer(words: str) -> Closer:
        def close(subgoal: Goal) -> Proof | None:
            proof = prover.within(prover.remaining // 2, partial(_stepwise, subgoal, prover))
            failed.extend([words] * (proof is None))
            return proof

        return close

    def final(wider: Goal, always: Expr) -> Proof | None:
        return with_instance(wider, prover, always, N, closer("to imply the claim"))

    for start in dict.fromkeys([begin, first]):
        base, step = closer(f"to hold at {index} = {start}"), closer(f"to pass from {index} to {index} + 1")
        if proof := inductively(goal, prover, n, start, invariant, base, step, final):
            return proof
    prover.remarks += [f"hint {prover.hints.index(hint) + 1} was not shown {words}" for words in failed[-1:]]
    return None


def _stepwise(goal: Goal, prover: Prover) -> Proof | None:
    """Without a further induction."""
    if goal.conclusion.op == "and":
        closers: dict[int, Closer] = dict.fromkeys(
            range(len(goal.conclusion.args)), partial(_stepwise, prover=prover)
        )
        return _through(goal, prover, "logic.split", {}, closers)
    tidy = apply("logic.normalise", goal).subgoals[0]
    proof = prover.prove(tidy) if tidy.conclusion.op == "member" else directly(tidy, prover)
    return proof and Proof("logic.normalise", None, (proof,))


def _firsts(e: Expr) -> list[int]:
    """The first indices of the runs in an expression."""
    ends = (OPERATORS[part.op].split(part.args)[1][-2] for part in walk(e) if part.op in RUNS)
    return [integer(end) or 0 for end in ends] or [0]


def _staying(goal: Goal, prover: Prover, first: int) -> Proof | None:
    """Show first that a sequence stays in a set whose points it mixes in, or in a ball where it starts."""
    n = fresh(var("n"), goal.domains)
    known = {h.args[2] for h in goal.hypotheses if h.op == "forall"}
    for term in states(goal.conclusion, n):
        begin, start = min(first, *_firsts(term)), OPERATORS[term.op].split(term.args)[1][term.value or 0]
        sets = [e.args[0] for e in walk(term) if e.op == "lmo" and e.args[0].value in goal.domains]
        balls = [h for h in goal.hypotheses if h.op == "le" and (normed(h.args[0]) or ("", None))[1] is start]
        for inside in [*(node("member", term, C) for C in sets), *(replace(h, {start: term}) for h in balls)]:
            close = partial(_stepwise, prover=prover)
            if inside not in known and (
                proof := inductively(
                    goal, prover, n, begin, inside, close, close, lambda g, _: prover.prove(g)
                )
            ):
                return proof
    return None


def _by_jensen(goal: Goal, prover: Prover) -> Proof | None:
    """Bound the value at an average by the average of the values."""
    for value in walk(goal.conclusion):
        if value.op == "call" and value.free <= goal.domains.keys() and "sum" in value.args[1].ops:

            def rest(wider: Goal, value: Expr = value) -> Proof | None:
                stronger = replace(goal.conclusion, {value: wider.hypotheses[-1].args[1]})
                return _through(
                    wider,
                    prover,
                    "logic.lemmas",
                    {"statements": [stronger]},
                    {1: partial(directly, prover=prover)},
                )

            if proof := _through(goal, prover, "optimisation.jensen", {"value": value}, {0: rest}):
                return proof
    return None


def _every_length(goal: Goal, prover: Prover, N: Expr, first: int) -> Proof | None:
    if tidied(goal) != goal:
        # Induction writes indices in one way, and a term has to look the same before it and after.
        return prover.by(goal, "induction.tidy")
    for hint in prover.hints:
        if (
            len(hint.free - goal.domains.keys()) == 1
            and not hint.shape
            and (proof := _by_hint(goal, prover, N, first, hint))
        ):
            return proof
    if laws.some_index(goal.conclusion):
        return prover.by(goal, "optimisation.best_term")
    if proof := _staying(goal, prover, first) or _by_jensen(goal, prover):
        return proof
    earliest = min(integer(at(index, N, first)) or 0 for index in indices(goal, goal.conclusion))
    # What a proximal step says of a point shows only if that step is unrolled too.
    implicit = not goal.conclusion.ops.isdisjoint(["prox", "project", "resolvent"])
    # The plain inequalities of a smooth strongly convex function are weaker, and of much lower degree.
    ways = [
        (depth, plain)
        for plain in (True, False)[("smooth_strongly_convex" not in goal.ops) :]
        for depth in range(1 + implicit)
    ]
    begin = max(_firsts(goal.conclusion))
    geometric = any(e.op == "pow" and N.value in e.args[1].free for e in walk(goal.conclusion))
    for left, (depth, plain) in zip(range(len(ways), 0, -1), ways, strict=True):
        if earliest - depth < begin:
            return prover.by(goal, *peel(goal, N.value, 1))
        start = first - (earliest - depth - begin) * geometric
        try:
            attempt = partial(_by_potential, goal, prover, N, start, depth, plain)
            if proof := prover.within(prover.remaining // left, attempt):
                return proof
        except Split as split:
            return prover.by(goal, "logic.cases", condition=split.condition)
        except (Undecided, Undefined):
            continue
    return None


@tactic(24)
def every_length(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op not in ("le", "exists") or not about_classes(goal, claim) or claim.ops.isdisjoint(RUNS):
        return None
    found = laws.some_index(claim)
    names = found[2].free if found else frozenset().union(*(index.free for index in indices(goal, claim)))
    for name in sorted(names)[:1]:
        if (first := first_integer(goal.domains[name])) is not None:
            with suppress(Undecided, Undefined):
                if proof := _every_length(goal, prover, var(name), first):
                    return proof
    if claim.op == "le" or found:
        # The general tactics know nothing of classes, and would only unroll the run.
        raise GiveUp
    return None
