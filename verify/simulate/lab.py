"""The conditions under which simulators run."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np

from numerics.errors import InputError
from verify.evaluate.point.ball import Point
from verify.judge.support.measuring import Instrument
from verify.judge.support.readings import DIGITS, is_random
from verify.language.rewrite import canonical, core
from verify.language.tree import Expr
from verify.notation.text.printer import to_text

T = TypeVar("T")
GUARD_DIGITS = 40

Measure: TypeAlias = Callable[..., Any]
"""``measure(lab, *inputs)`` runs the dynamics and returns a reading, or None for inputs that it declines.

A scalar input is a ``Fraction``, or an ``int`` if it is whole; an array is a NumPy array of fractions;
a function is a ``numerics.activations.Activation``. mpmath's precision is raised for the call.
"""

Spread: TypeAlias = Callable[[Callable[[int], Any], range], Iterable[Any]]
"""Does what ``map`` does with numbered shards of work, perhaps on other machines."""


@dataclass(frozen=True)
class Lab:
    """A run's seed and effort. It is hashable, so that a simulator can cache what several claims share."""

    seed: int = 0
    thorough: bool = False
    spread: Spread = field(default=map, compare=False, repr=False)

    def rng(self, *stream: int) -> np.random.Generator:
        """A generator that starts afresh at each call, which gives a ladder common random numbers."""
        return np.random.default_rng([self.seed, *stream])

    def pick(self, quick: T, thorough: T) -> T:
        return thorough if self.thorough else quick

    def pooled(self, draw: Callable[[np.random.Generator], Any], shards: int) -> np.ndarray:
        """The arrays ``draw(rng)`` of independent shards, joined. A cluster shares the shards out."""
        from mpmath import mp

        return np.concatenate(list(self.spread(partial(_shard, draw, self.seed, mp.dps), range(shards))))


def _shard(draw: Callable[[np.random.Generator], Any], seed: int, digits: int, index: int) -> Any:
    from mpmath import mp

    with mp.workdps(digits):
        return draw(np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[index])))


def _argument(value: Any) -> Any:
    if isinstance(value, Expr):
        from verify.estimate.activation import activation_from_tree

        return activation_from_tree(value.args[1], to_text(value))
    return int(value) if isinstance(value, Fraction) and value.denominator == 1 else value


class Meter:
    """Simulators, with whether any reading was random and the processor time that they took.

    Those of ``lenient`` decline the inputs on which they fail, for which they may not have been written.
    """

    def __init__(self, simulators: Instrument) -> None:
        self.random, self.seconds = False, 0.0
        self.instrument = {name: partial(self._read, read) for name, read in simulators.items()}
        self.lenient = {name: partial(self._tried, read) for name, read in simulators.items()}

    def _read(self, read: Callable[..., Any], *inputs: Any) -> Any:
        start = time.process_time()
        try:
            reading = read(*inputs)
        finally:
            self.seconds += time.process_time() - start
        self.random = self.random or is_random(reading)
        return reading

    def _tried(self, read: Callable[..., Any], *inputs: Any) -> Any:
        try:
            with np.errstate(all="raise", under="ignore"):
                reading = self._read(read, *inputs)
            return None if is_random(reading) else reading
        except MemoryError:
            raise
        except Exception:
            return None

    def allowing(self, seconds: float) -> Callable[[], bool]:
        """A test of whether the simulators have taken less than this so far."""
        return lambda: self.seconds < seconds


def instrument(measures: Mapping[str, Measure], lab: Lab, given: Sequence[Point] = ()) -> Instrument:
    """A function that is no activation is declined, unless it is from the author's own ``given`` points."""
    own = {canonical(core(value)) for point in given for value in point.values()}

    def read(measure: Measure, *inputs: Any) -> Any:
        from mpmath import mp

        arguments = []
        with mp.workdps(DIGITS + GUARD_DIGITS):
            for value in inputs:
                try:
                    arguments.append(_argument(value))
                except InputError:
                    if canonical(core(value)) in own:
                        raise
                    return None
            return measure(lab, *arguments)

    return {name: partial(read, measure) for name, measure in measures.items()}
