"""Arithmetics that work a costly value out once, and charge for it each time as if they had no memory."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

import numpy as np
from flint import arb, ctx, fmpq

from verify.estimate.quick import Quick
from verify.evaluate.point.interpreter import Scope
from verify.judge.support.estimates import Estimating
from verify.language.tree import Expr

# For each piece of work, its result and its cost in steps. A result can depend on the steps that were left
# for it, so a memory serves one search or one survey, and no other.
Memory: TypeAlias = dict[Hashable, tuple[Any, int]]


def _written(value: Any) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.shape, *map(_written, value.flat)
    if isinstance(value, arb):
        return value.mid().man_exp(), value.rad().man_exp()
    return value.p, value.q


class Recalling(Quick):
    """Encloses an integral, mean, series or root once for all the points that agree on its variables."""

    def __init__(self, memory: Memory | None = None, *, steps: int) -> None:
        super().__init__(steps=steps)
        self.memory = {} if memory is None else memory

    def rigorous(self, *, steps: int) -> Recalling:  # type: ignore[override]
        return Recalling(self.memory, steps=steps)

    def _recalled(self, key: Hashable, task: Callable[[], Any]) -> Any:
        """An exception or a None is not kept, since it may be for want of steps."""
        found, cost = self.memory.get(key, (None, 0))
        if found is not None and cost <= self.steps:
            self.spend(cost)
            return found
        before, found = self.steps, task()
        self.memory[key] = found, before - self.steps
        return found

    def _enclosed(self, e: Expr, scope: Scope, enclose: Callable[[Expr, Scope], Any]) -> Any:
        values = scope.only(e.free).values.values()
        if not all(isinstance(x, fmpq | arb | np.ndarray) for x in values):
            return enclose(e, scope)  # the draws of a path
        return self._recalled((e, ctx.prec, *map(_written, values)), lambda: enclose(e, scope))

    def analytic(self, e: Expr, scope: Scope) -> Any:
        return self._enclosed(e, scope, super().analytic)

    def _root(self, e: Expr, scope: Scope) -> Any:
        return self._enclosed(e, scope, super()._root)


class Seeming(Estimating, Recalling):
    """Also estimates a closed quantifier once, such as a hypothesis on a function that many points share."""

    def __init__(self, memory: Memory, *, steps: int, estimate: bool = True) -> None:
        super().__init__(steps=steps, estimate=estimate)
        self.memory = memory

    def _forall(self, e: Expr, scope: Scope) -> bool | None:
        if e.free or not (self.estimate and self._far and self._lenient):
            return super()._forall(e, scope)
        found = self._recalled(("estimated", e, ctx.prec), lambda: self._alone(e))
        if found is None:
            return None
        answer, digits, tied, liberties = found
        self.digits, self.tied = min(self.digits, digits), self.tied or tied
        self.liberties |= liberties
        return bool(answer)

    _exists = _forall

    def _alone(self, e: Expr) -> tuple[bool, int, bool, dict[str, None]] | None:
        """The answer, with all that an estimate has to own up to."""
        alone = Seeming(self.memory, steps=self.steps)
        try:
            answer = Estimating._forall(alone, e, Scope({}))
        finally:
            self.steps = alone.steps
        return None if answer is None else (answer, alone.digits, alone.tied, alone.liberties)
