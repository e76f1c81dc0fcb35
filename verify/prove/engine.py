"""The search for a proof: tactics tried in order, under an allowance of steps.

A step stands for about a millisecond of work, but is counted and never timed, so that a run does not
depend on the machine. Each module of this package adds its tactics with the :func:`tactic` decorator.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from importlib import import_module
from typing import Any, TypeAlias

from verify.estimate.glances import Samples
from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.language.tree import Expr

MAX_DEPTH = 48
_SLOW_TO_SAMPLE = frozenset(["integral", "expect", "limit", "root", "measured"])


class Cost(IntEnum):
    """The class of a tactic. A pass at one level uses the tactics up to it."""

    CHEAP = 0
    MODERATE = 1
    HEAVY = 2


class GiveUp(Exception):
    """Raised by a tactic that has reduced the goal to equivalent ones and failed: try nothing else."""


class OutOfSteps(Exception):
    """The allowance is used up."""


Attempt: TypeAlias = Callable[[Goal, "Prover"], "Proof | None"]


@dataclass(frozen=True)
class Tactic:
    attempt: Attempt
    order: int
    cost: Cost


@dataclass(frozen=True)
class Lemma:
    """A proved statement with values for some of its variables. The others are chosen to fit a goal."""

    statement: Goal
    values: dict[str, Expr]
    proof: Proof


_TACTICS: list[Tactic] = []


def tactic(order: int, cost: Cost = Cost.CHEAP) -> Callable[[Attempt], Attempt]:
    """Declare a tactic. Lower orders go first: logic below 100, removal of operators from 100, closing
    methods from 300, and open-ended search from 600. It must return None at once on a goal not for it.
    """

    def declare(attempt: Attempt) -> Attempt:
        _TACTICS.append(Tactic(attempt, order, cost))
        return attempt

    return declare


@cache
def _tactics() -> list[Tactic]:
    package = import_module(__package__)
    for module in pkgutil.walk_packages(package.__path__, f"{__package__}."):
        import_module(module.name)
    return sorted(_TACTICS, key=lambda t: (t.order, t.attempt.__module__.split(".")[-1], t.attempt.__name__))


class Prover:
    """``hints`` are expressions that a theorem file suggests, such as lemmas, invariants or constants."""

    def __init__(self, *, hints: Sequence[Expr] = ()) -> None:
        self.hints = tuple(hints)
        self.lemmas: list[Lemma] = []
        self.remarks: list[str] = []  # for the user, if no proof is found
        self.exhausted: set[Hashable] = set()  # attempts that more steps would not help
        self.cost = Cost.HEAVY
        self.used = 0
        self.limit = 0
        self._open: list[Goal] = []
        self._proved: dict[Goal, Proof] = {}
        self._failed: dict[Goal, tuple[Cost, int]] = {}
        self._false: dict[Goal, bool] = {}
        self._samples = Samples()
        # For each goal, the subgoal that its most successful rule left open, after so many closed ones.
        self._stuck: dict[Goal, tuple[int, Goal]] = {}

    @property
    def remaining(self) -> int:
        return self.limit - self.used

    @property
    def depth(self) -> int:
        return len(self._open)

    def spend(self, steps: int) -> None:
        self.used += steps
        if self.used > self.limit:
            raise OutOfSteps

    def run(self, goal: Goal, *, steps: int, cost: Cost = Cost.HEAVY) -> Proof | None:
        """Look for a proof with a fresh allowance. What earlier runs learned is kept."""
        self.limit, self.cost = self.used + steps, cost
        try:
            return self.prove(goal.core())
        except OutOfSteps:
            return None

    def within(
        self, steps: int, attempt: Callable[[], Proof | None], *, cost: Cost | None = None
    ) -> Proof | None:
        """Make a speculative attempt on a smaller allowance, and optionally with cheaper tactics only."""
        outer = self.limit, self.cost
        self.limit = min(self.limit, self.used + steps)
        self.cost = self.cost if cost is None else min(cost, self.cost)
        try:
            return attempt()
        except OutOfSteps:
            if self.used > outer[0]:
                raise
            return None
        finally:
            self.limit, self.cost = outer

    def by(
        self, goal: Goal, rule: str, given: dict[str, Any] | None = None, /, **fields: Any
    ) -> Proof | None:
        """Apply a rule with the fields of a table or of the keywords, and prove what it leaves."""
        data = (given or {}) | fields or None
        self.spend(1)
        if data is None and (rule, goal) in self.exhausted:
            return None
        try:
            subgoals = apply(rule, goal, data).subgoals
        except Refused:
            if data is None:
                self.exhausted.add((rule, goal))
            return None
        if any(subgoal in self._open or self.looks_false(subgoal) for subgoal in subgoals):
            return None
        premises: list[Proof] = []
        for subgoal in subgoals:
            if len(premises) > self._stuck.get(goal, (-1,))[0] or self._stuck[goal][1] in self._proved:
                self._stuck[goal] = len(premises), subgoal
            premise = self.prove(subgoal)
            if premise is None:
                return None
            premises.append(premise)
        return Proof(rule, data, tuple(premises))

    def prove(self, goal: Goal) -> Proof | None:
        """Try each tactic on a core goal."""
        if goal in self._proved:
            return self._proved[goal]
        cost, allowance = self._failed.get(goal, (-1, 0))
        tried = cost >= self.cost and 2 * allowance >= self.remaining
        if tried or goal in self._open or self.depth >= MAX_DEPTH or self.looks_false(goal):
            return None
        self.spend(1)
        allowance = self.remaining
        self._open.append(goal)
        try:
            for candidate in _tactics():
                proof = candidate.attempt(goal, self) if candidate.cost <= self.cost else None
                if proof is not None:
                    self._proved[goal] = proof
                    return proof
        except GiveUp:
            pass
        finally:
            self._open.pop()
        self._failed[goal] = self.cost, allowance
        return None

    def trail(self, goal: Goal) -> list[Goal]:
        """The subgoals that stayed open beneath a goal, each reduced to the next."""
        found: list[Goal] = []
        while goal in self._stuck and (goal := self._stuck[goal][1]) not in (*found, *self._proved):
            found.append(goal)
        return found

    def looks_false(self, goal: Goal) -> bool:
        """Whether one of a few sample points breaks the goal, which makes work on it pointless."""
        if goal not in self._false:
            self._false[goal] = False
            if goal.ops.isdisjoint(_SLOW_TO_SAMPLE):
                self.spend(2)
                self._false[goal] = self._samples.refute(goal)
        return self._false[goal]
