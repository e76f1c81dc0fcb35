"""Steps that cite laws, and the choice of the few laws that a proof needs among the many that apply."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.arrays.matrix_laws import Use
from verify.language.tree import Expr
from verify.prove.engine import Prover
from verify.prove.solvers.selection import needed, scalar_proof

Finish: TypeAlias = Callable[[Goal], "Proof | None"]
Sources: TypeAlias = Mapping[Expr, Callable[[], list[Use]]]  # for a fact, the laws that give it

STEPS_PER_LAW = 3


def through(goal: Goal, prover: Prover, rule: str, finish: Finish, /, **fields: Any) -> Proof | None:
    """Apply a rule, close its first subgoal as told, and leave the others to all the tactics."""
    prover.spend(1)
    try:
        main, *others = apply(rule, goal, fields or None).subgoals
    except Refused:
        return None
    premises = []
    for attempt in (partial(finish, main), *(partial(prover.prove, other) for other in others)):
        if (proof := attempt()) is None:
            return None
        premises.append(proof)
    return Proof(rule, fields or None, tuple(premises))


def citing(goal: Goal, prover: Prover, laws: Sequence[Use], finish: Finish) -> Proof | None:
    """Assume instances of laws, with a new variable for whatever they say exists."""

    def named(wider: Goal) -> Proof | None:
        if any(h.op == "exists" for h in wider.hypotheses):
            return through(wider, prover, "logic.normalise", finish)
        return finish(wider)

    return through(goal, prover, "matrix_laws.cite", named, laws=laws) if laws else finish(goal)


def by_law(goal: Goal, prover: Prover, name: str, *operands: Expr) -> Proof | None:
    """The goal is the conclusion of a law, which leaves its premises."""
    return citing(goal, prover, [(name, operands)], lambda wider: prover.by(wider, "logic.assumption"))


def in_scalars(goal: Goal, prover: Prover, steps: int, rule: str, /, **fields: Any) -> Proof | None:
    """Apply a rule whose first subgoal is about scalars, and give that subgoal only so many steps."""

    def close(scalar: Goal) -> Proof | None:
        return prover.within(steps, partial(scalar_proof, scalar, prover, steps))

    return through(goal, prover, rule, close, **fields)


def listings(draft: Goal, sources: Sources, prover: Prover, steps: int) -> Iterable[list[Use]]:
    """If the draft, which has every fact that applies, can be proved: longer and longer lists of laws.

    The judge names its scalars afresh, so the shortest list may turn out to lack something.
    """
    proof = prover.within(steps, partial(scalar_proof, draft, prover, steps))
    if proof is None:
        return
    kept = proof.data["kept"] if proof.rule == "logic.forget" and proof.data else draft.hypotheses
    tried = []
    for facts in (needed(draft, kept, sources.keys()), kept, draft.hypotheses):
        uses = (use for fact, source in sources.items() if fact in facts for use in source())
        laws = list(dict.fromkeys((name, tuple(operands)) for name, operands in uses))
        if laws not in tried:
            tried.append(laws)
            prover.spend(STEPS_PER_LAW * len(laws))
            yield list(laws)
