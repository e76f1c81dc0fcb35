"""Proofs of format 1, made to fit today's rules. Nothing here is trusted: the judge checks what comes out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from types import UnionType
from typing import Any, get_args, get_origin

from verify.judge.catalogue import fields
from verify.judge.kernel import Goal, Proof, Refused, all_rules, apply
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, num
from verify.prove.engine import Cost, Prover
from verify.prove.ranges import peel

Move = tuple[str, Any]

# Each pass goes over what is still open, so that no long search is spent on a goal whose parent is easy.
PASSES = ((600, Cost.CHEAP), (2500, Cost.MODERATE), (8000, Cost.HEAVY), (32_000, Cost.HEAVY))
MAX_HINTS = 12

# A step keeps its rule, and its data fills the fields in order. These steps become another as well.
RENAMED: dict[str, Callable[[Any], Move]] = {
    "algebra.identity": lambda _: ("identities.equal", None),
    "pointwise.integrand": lambda data: ("integrals.inside", [data[0], data[0].args[2], data[1]]),
    "logic.evaluate": lambda _: ("integrals.enclose", None),
    "algebra.z3": lambda method: ("algebra.z3", [method[0], method[2]]),
    "monotone.logarithms": lambda sides: ("monotone.factor", [num(1), *sides[::-1], "log"]),
    "matrices.traces": lambda level: ("matrices.traces", level or None),
    "induction.telescope": lambda data: ("averages.combination", [data[0], data[2] == "eq", data[1]]),
    "logic.definedness": lambda _: ("logic.split", None),
    "monotone.divide": lambda data: ("logic.divide", [data[0], [data[1]]]),
    "logic.absurd": lambda index: ("logic.conflict", index),
}

# What a rule raises on data that no prover would have written for it.
_MISFIT = (Refused, ShapeError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError)


def _by_content(value: Any, wanted: Any, goal: Goal) -> Any:
    """An integer where a field holds an expression was the position of a hypothesis."""
    origin, inner = get_origin(wanted), get_args(wanted)
    if wanted is Expr and type(value) is int:
        return goal.hypotheses[value]
    if origin is UnionType:
        return value if int in inner else _by_content(value, inner[0], goal)
    if not isinstance(value, list) or not inner:
        return value
    kinds = inner if origin is tuple and ... not in inner else inner[:1] * len(value)
    return [_by_content(item, kind, goal) for item, kind in zip(value, kinds, strict=True)]


def _readings(rule: str, data: Any, goal: Goal) -> Iterator[Any]:
    """The ways in which a step's data can be the fields of its rule."""
    wanted = fields(rule)
    if data is None or isinstance(data, dict) or not wanted:
        yield data
    orders = [data, [data]] if isinstance(data, list) else [[data]] if data is not None else []
    for values in orders:
        if 0 < len(values) <= len(wanted):
            pairs = zip(wanted.items(), values, strict=False)
            try:
                yield {name: _by_content(value, kind, goal) for (name, kind), value in pairs}
            except _MISFIT:
                continue
    if data is not None and not wanted:
        yield None


def _expressions(data: Any) -> Iterator[Expr]:
    if isinstance(data, Expr):
        yield data
    elif isinstance(data, dict | list | tuple):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _expressions(item)


def _hints(old: Proof, goal: Goal) -> tuple[Expr, ...]:
    """The lemmas, instances and invariants in a proof that make sense at its goal, the outermost first."""
    found: dict[Expr, None] = {}
    waiting, seen = [old], {id(old)}
    for step in waiting:
        found |= dict.fromkeys(_expressions(step.data))
        cited = any(isinstance(item, Statement) for item in step.data) if type(step.data) is list else False
        for premise in step.premises[cited:]:
            if id(premise) not in seen:
                seen.add(id(premise))
                waiting.append(premise)
    usable = (e for e in found if e.kind in ("truth", "number") and e.free <= goal.domains.keys())
    return tuple(e for e in usable if e is not goal.conclusion)[:MAX_HINTS]


class Mender:
    """Keeps each step that still applies, and has the provers do the rest.

    ``filled`` has the goals whose proofs have a step that is not the stored one.
    """

    def __init__(self) -> None:
        self.filled: set[Goal] = set()
        self._provers: dict[tuple[Expr, ...], Prover] = {}
        self._moves: dict[tuple[int, Goal], tuple[Move, tuple[Goal, ...]] | None] = {}
        self._proved: dict[Goal, Proof] = {}
        self._failed: set[tuple[int, Goal]] = set()
        self._pass = PASSES[0]

    def mended(self, old: Proof, goal: Goal) -> Proof | None:
        for self._pass in PASSES:
            self._failed.clear()
            if proof := self._mend(old, goal.core()):
                return proof
        return None

    def _mend(self, old: Proof | None, goal: Goal) -> Proof | None:
        if goal not in self._proved and (id(old), goal) not in self._failed:
            proof = (old and self._kept(old, goal)) or self._afresh(old, goal)
            if proof is None:
                self._failed.add((id(old), goal))
            else:
                self._proved[goal] = proof
        return self._proved.get(goal)

    def _kept(self, old: Proof, goal: Goal) -> Proof | None:
        if (id(old), goal) not in self._moves:
            self._moves[id(old), goal] = _applied(old, goal)
        found = self._moves[id(old), goal]
        if found is None:
            return None
        (rule, data), subgoals = found
        premises, stored = [], old.premises
        if old.rule == "induction.telescope":  # its main subgoal is now the third
            stored = (*stored[1:3], *stored[:1], *stored[3:])
        # A rule that has gained or lost a side condition has most likely done so at the end.
        for subgoal, premise in zip(subgoals, (*stored, *[None] * len(subgoals)), strict=False):
            if (proof := self._mend(premise, subgoal)) is None:
                return None
            premises.append(proof)
        if rule != old.rule or not self.filled.isdisjoint(subgoals):
            self.filled.add(goal)
        return Proof(rule, data, tuple(premises))

    def _afresh(self, old: Proof | None, goal: Goal) -> Proof | None:
        steps, cost = self._pass
        for hints in dict.fromkeys([(), _hints(old, goal) if old else ()]):
            prover = self._provers.setdefault(hints, Prover(hints=hints))
            if proof := prover.run(goal, steps=steps, cost=cost):
                self.filled.add(goal)
                return proof
        return None


def _applied(old: Proof, goal: Goal) -> tuple[Move, tuple[Goal, ...]] | None:
    """The step as today's rule takes it, with its subgoals."""
    moves = [(old.rule, old.data)]
    try:
        moves += [RENAMED[old.rule](old.data)] if old.rule in RENAMED else []
        moves += [peel(goal, *old.data)] if old.rule == "logic.peel" else []
    except _MISFIT:
        return None
    for rule, data in moves:
        for reading in _readings(rule, data, goal) if rule in all_rules() else ():
            try:
                return (rule, reading), apply(rule, goal, reading).subgoals
            except _MISFIT:
                continue
    return None
