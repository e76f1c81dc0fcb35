"""Proofs that begin by using other claims."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.logic import first_integer
from verify.judge.rules.sequences.induction import RANGED
from verify.language.rewrite import canonical, core
from verify.language.statement import Statement
from verify.language.tree import Expr, num
from verify.prove.engine import Cost, Prover
from verify.prove.sequences.indexed import indexed


@dataclass(frozen=True)
class Use:
    """Another claim at given values of its variables, with the help that its own proof needs."""

    id: str
    statement: Statement
    values: dict[str, Expr]
    hints: tuple[Expr, ...] = ()
    uses: tuple[Use, ...] = ()

    @property
    def proofs(self) -> int:
        """How many claims have to be proved for this use, with repeats."""
        return 1 + sum(use.proofs for use in self.uses)


def prove_using(prover: Prover, goal: Goal, uses: Sequence[Use], *, steps: int, cost: Cost) -> Proof | None:
    if not uses:
        return prover.run(goal, steps=steps, cost=cost)
    return _in_each_step(prover, goal, uses, steps, cost) or _at_once(prover, goal, uses, steps, cost)


def _ranges(*formulas: Expr) -> set[Expr]:
    return {canonical(e) for e in indexed(*map(core, formulas)) if e.op in RANGED}


def _in_each_step(prover: Prover, goal: Goal, uses: Sequence[Use], steps: int, cost: Cost) -> Proof | None:
    """A claim used at the very sums, products or states of the conclusion is the step of an induction."""
    ranges = _ranges(*uses[0].values.values())
    names = {name for e in ranges for name in e.args[-2].free}
    if len(names) != 1 or ranges != _ranges(goal.conclusion):
        return None
    (name,) = names
    if (first := first_integer(goal.domains[name])) is None:
        return None
    data: tuple[str, Expr, list[Expr]] = (name, num(first), [])
    try:
        step, *others = apply("induction.induct", goal.core(), data).subgoals
    except Refused:
        return None
    premises = [_at_once(prover, step, uses, steps, cost)]
    for other in others:
        premises.append(premises[-1] and prover.run(other, steps=steps, cost=cost))
    return Proof("induction.induct", data, tuple(filter(None, premises))) if premises[-1] else None


def _at_once(prover: Prover, goal: Goal, uses: Sequence[Use], steps: int, cost: Cost) -> Proof | None:
    use, data = uses[0], {"statement": uses[0].statement.core(), "values": uses[0].values}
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
