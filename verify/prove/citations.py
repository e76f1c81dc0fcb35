"""Proofs that begin by using other claims."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.language.statement import Statement
from verify.language.tree import Expr
from verify.prove.engine import Cost, Prover


@dataclass(frozen=True)
class Use:
    """Another claim at given values of its variables, with the help that its own proof needs."""

    id: str
    statement: Statement
    values: dict[str, Expr]
    hints: tuple[Expr, ...] = ()
    uses: tuple[Use, ...] = ()


def prove_using(prover: Prover, goal: Goal, uses: Sequence[Use], *, steps: int, cost: Cost) -> Proof | None:
    if not uses:
        return prover.run(goal, steps=steps, cost=cost)
    use, data = uses[0], (uses[0].statement.core(), uses[0].values)
    try:
        other, admissible, rest = apply("citations.use", goal, data).subgoals
    except Refused:
        return None
    own_hints, prover.hints = prover.hints, use.hints
    try:
        first = prove_using(prover, other, use.uses, steps=steps, cost=cost)
        prover.hints = tuple(hint for hint in own_hints if hint.kind != "truth")
        second = first and prover.run(admissible, steps=steps, cost=cost)
    finally:
        prover.hints = own_hints
    third = second and prove_using(prover, rest, uses[1:], steps=steps, cost=cost)
    return Proof("citations.use", data, (first, second, third)) if first and second and third else None
