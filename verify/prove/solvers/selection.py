"""Goals about scalars with many generated hypotheses, of which a linear program picks the few that matter."""

from __future__ import annotations

from collections.abc import Container, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from verify.estimate.questions import Cores, Session
from verify.judge.kernel import Goal, Proof, apply
from verify.judge.rules.conditions import is_comparison, is_inequality
from verify.judge.rules.scalars.squares import Term
from verify.language.errors import Undecided, Undefined
from verify.language.logic import normal
from verify.language.rewrite import core, unguarded
from verify.language.tree import Expr, eq, integer, lt, negation, walk
from verify.prove.engine import Cost, Prover
from verify.prove.scalars.algebra import ask_z3, identity
from verify.prove.scalars.identities import equal, modulo_equations
from verify.prove.scalars.weights import Effort, NeedsSign, System, Unknowns
from verify.symbolic.scalars.signs import Signs

FEW_FACTS = 12
LONG = 300
EFFORTS: tuple[Effort, ...] = ((1, 3, 300), (1, 8, 1500))
MAX_SUPPOSED = 4
_ALGEBRAIC = frozenset("num var add sub mul div neg sqrt abs sign min max piecewise".split())  # noqa: SIM905


def _weights(goal: Goal) -> tuple[list[Term], bool] | None:
    """Terms for ``squares.weighted``, and whether they suppose that some unknowns are not zero."""
    facts = [h for h in goal.hypotheses if is_comparison(h) and h.op != "ne"]
    roots = dict.fromkeys(e for f in (*facts, goal.conclusion) for e in unguarded(f) if e.op == "sqrt")
    facts += [*(eq(root * root, root.args[0]) for root in roots), normal(goal.conclusion, negated=True)]
    algebra, signs, supposed = Unknowns(facts), Signs(goal), dict[Expr, Expr]()
    with suppress(Undecided, Undefined, OverflowError):
        while len(supposed) <= MAX_SUPPOSED:
            system = System(facts, algebra, signs, supposed)
            try:
                terms = next(filter(None, (system.terms(effort, lambda _: None) for effort in EFFORTS)), None)
            except NeedsSign as need:
                if need.term in supposed:
                    break
                supposed[need.term] = core(lt(0, need.term))
            else:
                return (terms, bool(supposed)) if terms else None
    return None


def _around(goal: Goal, terms: list[Term]) -> list[Expr]:
    """The hypotheses that have a weight, and those that tell the signs and the cases of their unknowns."""
    used = [fact for _, facts in terms for fact in facts]
    names = goal.conclusion.free.union(*(fact.free for fact in used))
    return [
        h
        for h in goal.hypotheses
        if h in used or (h.free <= names and (len(h.free) < 2 or h.op in ("ne", "or")))
    ]


def _directly(goal: Goal, prover: Prover, steps: int) -> Proof | None:
    """Real algebra decides most of these goals, so the other provers are asked only about the rest."""
    if prover.looks_false(goal):
        return None
    proof = prover.by(goal, "algebra.signs") or identity(goal, prover)
    if proof is None and goal.conclusion.op == "eq":
        proof = equal(goal, prover) or modulo_equations(goal, prover)
    if proof is None and all(map(_algebraic, walk(*goal.formulas))):
        return ask_z3(goal, prover, min(steps, prover.remaining) // 4 + 1)
    return (
        proof
        or ask_z3(goal, prover, 15)
        or prover.within(steps, partial(prover.prove, goal), cost=None if steps > LONG else Cost.CHEAP)
    )


def _algebraic(e: Expr) -> bool:
    return e.kind != "number" or e.op in _ALGEBRAIC or (e.op == "pow" and integer(e.args[1]) is not None)


def scalar_proof(goal: Goal, prover: Prover, steps: int) -> Proof | None:
    """Try the hypotheses that seem to matter, and then all of them."""
    claim = goal.conclusion
    if claim.op == "true":
        return prover.prove(goal)
    near = [h for h in goal.hypotheses if h.free <= claim.free]
    many = sum(len(h.free) > 1 for h in goal.hypotheses) > FEW_FACTS
    if many and is_inequality(claim) and not prover.looks_false(goal):
        prover.spend(30)
        if found := _weights(goal):
            terms, supposing = found
            near = _around(goal, terms)
            smaller = apply("logic.forget", goal, {"kept": near}).subgoals[0]
            if not supposing and (proof := prover.by(smaller, "squares.weighted", terms=terms)):
                return proof if smaller == goal else Proof("logic.forget", {"kept": near}, (proof,))
    options = [near] if many or (steps > LONG and not all(map(_algebraic, walk(claim)))) else []
    for kept in [*options, None] if not many or prover.cost > Cost.CHEAP else options:
        data = None if kept is None else {"kept": kept}
        smaller = goal if kept is None and not claim.free else apply("logic.forget", goal, data).subgoals[0]
        if (proof := _directly(smaller, prover, steps)) is not None:
            return proof if smaller == goal else Proof("logic.forget", data, (proof,))
    return None


def needed(goal: Goal, kept: Sequence[Expr], optional: Container[Expr]) -> list[Expr]:
    """Hypotheses that are enough, less each optional one that z3 can do without. This only suggests."""
    doubted = [h for h in kept if h in optional]
    if not doubted:
        return list(kept)
    with suppress(Undecided, Undefined), closing(Session()) as session:
        goal = replace(goal, hypotheses=tuple(kept))
        goal = goal.relevant() if goal.conclusion.free else goal
        cores = Cores(goal, session, lambda _: None)
        given = [core(f) for f in (*goal.facts(), negation(goal.conclusion)) if f not in optional]
        doubted = [h for h in reversed(goal.hypotheses) if h in optional]
        cores.define([*given, *doubted])
        if cores.core(given, doubted) is not None:
            found = cores.needed(given, doubted, doubted)
            return [h for h in kept if h in found or h not in optional]
    return list(kept)
