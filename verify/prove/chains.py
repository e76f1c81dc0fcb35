"""Proofs that begin with fixed steps."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.language.tree import Expr
from verify.prove.engine import Prover

Move: TypeAlias = tuple[str, Any]
Rest: TypeAlias = Callable[[Goal], "Proof | None"]


def then(prover: Prover, goal: Goal, move: Move, rest: Rest, main: int = 0) -> Proof | None:
    """As ``prover.by``, but one subgoal is left to ``rest``, after the others."""
    prover.spend(2)
    try:
        subgoals = apply(move[0], goal, move[1]).subgoals
    except Refused:
        return None
    main %= len(subgoals)
    premises = {}
    for i in sorted(range(len(subgoals)), key=lambda i: i == main):
        premise = rest(subgoals[i]) if i == main else prover.prove(subgoals[i])
        if premise is None:
            return None
        premises[i] = premise
    return Proof(*move, tuple(premises[i] for i in sorted(premises)))


def each_by(prover: Prover, goal: Goal, move: Move, ways: Mapping[int, Rest]) -> Proof | None:
    """As ``prover.by``, but the subgoals at some places are left to the given ways."""
    prover.spend(2)
    try:
        subgoals = apply(move[0], goal, move[1]).subgoals
    except Refused:
        return None
    premises = []
    for i, subgoal in enumerate(subgoals):
        if (premise := ways.get(i, prover.prove)(subgoal)) is None:
            return None
        premises.append(premise)
    return Proof(*move, tuple(premises))


def main_subgoal(move: Move) -> int:
    """Which of a move's subgoals carries on the argument."""
    return -1 if move[0] in ("logic.rewrite", "logic.lemmas") else 0


def following(prover: Prover, goal: Goal, moves: Sequence[Move], rest: Rest) -> Proof | None:
    if not moves:
        return rest(goal)
    return then(
        prover, goal, moves[0], lambda g: following(prover, g, moves[1:], rest), main_subgoal(moves[0])
    )


def each_part(goal: Goal, rest: Rest) -> Proof | None:
    if goal.conclusion.op != "and":
        return rest(goal)
    premises = []
    for part in apply("logic.split", goal).subgoals:
        if (premise := each_part(part, rest)) is None:
            return None
        premises.append(premise)
    return Proof("logic.split", None, tuple(premises))


def with_lemma(goal: Goal, lemma: Expr, show: Rest, rest: Rest) -> Proof | None:
    """Go on from a lemma, and show it only if that succeeds."""
    data = {"statements": [lemma]}
    shown, wider = apply("logic.lemmas", goal, data).subgoals
    second = rest(wider)
    first = second and show(shown)
    return Proof("logic.lemmas", data, (first, second)) if first and second else None
