"""Proofs that begin by using other claims."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.sequences.induction import RANGED
from verify.language.codec import encode
from verify.language.rewrite import canonical, core
from verify.language.statement import Statement
from verify.language.tree import Expr, num
from verify.prove.engine import Cost, Lemma, Prover
from verify.prove.ranges import first_integer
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
    def is_open(self) -> bool:
        """Whether some variables are left without a value, for the provers to choose."""
        return len(self.values) < len(self.statement.variables)

    @cached_property
    def key(self) -> str:
        """A digest of all that the other claim's proof depends on."""
        used = [(use.key, use.values) for use in self.uses]
        described = encode([self.id, self.statement, self.hints, used])
        return hashlib.sha256(json.dumps(described).encode()).hexdigest()

    def closure(self) -> list[Use]:
        """This claim and all that it rests on, each once and after those that it uses."""
        found: dict[str, Use] = {}
        waiting = [self]
        while waiting:
            missing = [use for use in waiting[-1].uses if use.key not in found]
            waiting += reversed(missing)
            if not missing:
                use = waiting.pop()
                found.setdefault(use.key, use)
        return list(found.values())


def prove_using(
    prover: Prover, goal: Goal, uses: Sequence[Use], proofs: Mapping[str, Proof], *, steps: int, cost: Cost
) -> Proof | None:
    """``proofs`` has a proof of each claim that is used, or a reference to one, by its key."""
    if any(use.is_open for use in uses):
        prover.lemmas = [Lemma(u.statement.core(), u.values, proofs[u.key]) for u in uses if u.is_open]
        uses = [use for use in uses if not use.is_open]
    if not uses:
        return prover.run(goal, steps=steps, cost=cost)
    arguments = (prover, goal, uses, proofs, steps, cost)
    return _in_each_step(*arguments) or _at_once(*arguments)


def _ranges(*formulas: Expr) -> set[Expr]:
    return {canonical(e) for e in indexed(*map(core, formulas)) if e.op in RANGED}


def _in_each_step(
    prover: Prover, goal: Goal, uses: Sequence[Use], proofs: Mapping[str, Proof], steps: int, cost: Cost
) -> Proof | None:
    """A claim used at the very sums, products or states of the conclusion is the step of an induction."""
    ranges = _ranges(*uses[0].values.values())
    names = {name for e in ranges for name in e.args[-2].free}
    if len(names) != 1 or ranges != _ranges(goal.conclusion):
        return None
    (name,) = names
    if (first := first_integer(goal.domains[name])) is None:
        return None
    data = {"name": name, "first": num(first)}
    try:
        step, *others = apply("induction.induct", goal.core(), data).subgoals
    except Refused:
        return None
    premises = [_at_once(prover, step, uses, proofs, steps, cost)]
    for other in others:
        premises.append(premises[-1] and prover.run(other, steps=steps, cost=cost))
    return Proof("induction.induct", data, tuple(filter(None, premises))) if premises[-1] else None


def _at_once(
    prover: Prover, goal: Goal, uses: Sequence[Use], proofs: Mapping[str, Proof], steps: int, cost: Cost
) -> Proof | None:
    use, data = uses[0], {"statement": uses[0].statement.core(), "values": uses[0].values}
    try:
        _, admissible, rest = apply("citations.use", goal, data).subgoals
    except Refused:
        return None
    own_hints, prover.hints = prover.hints, tuple(hint for hint in prover.hints if hint.kind != "truth")
    try:
        second = prover.run(admissible, steps=steps, cost=cost)
    finally:
        prover.hints = own_hints
    third = second and prove_using(prover, rest, uses[1:], proofs, steps=steps, cost=cost)
    return Proof("citations.use", data, (proofs[use.key], second, third)) if second and third else None
