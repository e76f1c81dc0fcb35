"""Ball arithmetic in which quantities are read from their simulators."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from flint import arb

from numerics.errors import InputError
from verify.estimate.samples import midpoint
from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.point.ball import Outcome, Point
from verify.evaluate.point.interpreter import Scope
from verify.evaluate.point.scalars import Scalar, compare
from verify.judge.evidence import Witness
from verify.judge.sides import shown_value
from verify.judge.support import intervals, ladders, power, readings
from verify.judge.support.power import EXACT, WEAKEST
from verify.language.errors import TooCostly, Undecided
from verify.language.rewrite import core, substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity

_TOWARDS_INFINITY = tuple(Fraction(10**k) for k in range(1, 6))
_TOWARDS_A_POINT = tuple(Fraction(1, 10**k) for k in range(1, 6))

Instrument: TypeAlias = Mapping[str, Callable[..., Any]]
"""For each quantity that has a simulator: from its inputs to a reading, or to None if it declines them."""


@dataclass(frozen=True)
class Trial:
    """``examples`` are points of ``without_measurements(statement)``. ``ladders`` gives, for the variable
    that a rate binds, its values towards infinity or its distances from a finite point.
    """

    examples: tuple[Witness, ...]
    instrument: Instrument
    ladders: Mapping[str, Sequence[Fraction]] = field(default_factory=dict)


@dataclass
class Log:
    """What the measurements at the points have shown so far."""

    readings: dict[tuple[str, str], Any] = field(default_factory=dict)
    blurs: dict[tuple[str, str], float] = field(default_factory=dict)
    flaws: dict[str, str] = field(default_factory=dict)  # why a quantity's readings counted for nothing
    assumptions: dict[str, str] = field(default_factory=dict)  # what its intervals take on trust
    estimates: int = 0
    matched: dict[str, float] = field(default_factory=dict)
    matched_points: int = 0
    mismatches: dict[str, str] = field(default_factory=dict)
    rates: dict[str, dict[str, Any]] = field(default_factory=dict)


class Measuring(AnalyticArithmetic):
    """Evaluates with readings as balls. If ``lenient``, an equation that they cannot break holds."""

    def __init__(self, trial: Trial, log: Log, *, lenient: bool) -> None:
        super().__init__(steps=1_000_000)
        self.trial, self.log, self.lenient = trial, log, lenient
        self.resolution = 0.0
        self.consulted = False
        self.blurs: dict[str, float] = {}
        self.relied: set[str] = set()  # the quantities whose readings stood for them
        self.defined: set[str] = set()  # those that have a simulator, and whose definitions were evaluated
        self.compared: set[str] = set()  # those of them that a strong enough reading matched

    def _take(self, key: tuple[str, str], reading: Any) -> None:
        log = self.log
        if flaw := readings.flaw(reading):
            log.readings[key] = None
            log.flaws.setdefault(key[0], flaw)
            return
        balls = log.readings[key] = readings.enclosure(reading)
        log.blurs[key] = readings.blur(reading, balls)
        log.estimates += balls.size if readings.is_random(reading) else 0
        if log.estimates > intervals.MAX_ESTIMATES:
            raise InputError(f"a claim may rest on at most {intervals.MAX_ESTIMATES} statistical estimates")
        if isinstance(reading, readings.Estimate) and reading.assumes:
            log.assumptions[key[0]] = reading.assumes

    def _read(self, name: str, inputs: Sequence[Expr], e: Expr, scope: Scope) -> Any:
        if name not in self.trial.instrument:
            return None
        values = tuple(x if x.kind == "function" else _rational(self.value(x, scope)) for x in inputs)
        key = name, repr([v.tolist() if isinstance(v, np.ndarray) else v for v in values])
        if key not in self.log.readings:
            self._take(key, self.trial.instrument[name](*values))
        balls = self.log.readings[key]
        if balls is None:
            return None
        self.blurs[name] = max(self.log.blurs[key], self.blurs.get(name, 0.0))
        shape = self.sizes(e.shape, scope) if e.shape else ()
        if [n for n in balls.shape if n != 1] != [n for n in shape if n != 1]:
            raise InputError(f"the simulator of {name} returned the shape {balls.shape}, not {shape}")
        self.consulted = True
        return balls.reshape(shape)[()]

    def _measured(self, e: Expr, scope: Scope) -> Any:
        name, rank = e.value
        reading = self._read(name, e.args[rank:], e, scope)
        if reading is None:
            raise TooCostly(f"{name} was not measured")
        self.relied.add(name)
        return reading

    def _quantity(self, e: Expr, scope: Scope) -> Any:
        """The definition's value, held against the reading; or the reading, if the first is out of reach."""
        try:
            defined = self.value(e.args[0], scope)
        except Undecided:
            defined = None
        reading = self._read(e.value, e.args[1:], e, scope) if e.kind == "number" else None
        if reading is not None and defined is None:
            self.relied.add(e.value)
            return reading
        if defined is not None and e.value in self.trial.instrument:
            self.defined.add(e.value)
        if reading is not None:
            pairs = zip(*(np.ravel(np.array(side, dtype=object)) for side in (defined, reading)), strict=True)
            if any(compare("eq", x, y) is False for x, y in pairs):
                shown = map(shown_value, (defined, reading))
                self.log.mismatches.setdefault(
                    e.value, "{} is {} by definition but measures {}".format(e.value, *shown)
                )
            elif (resolution := power.resolution([reading], defined, self.blurs[e.value])) <= WEAKEST:
                self.compared.add(e.value)
                self.log.matched[e.value] = max(resolution, self.log.matched.get(e.value, 0.0))
            else:
                self.log.flaws[e.value] = "was measured too roughly to test its definition"
        if defined is None:
            raise Undecided(e.value)
        return defined

    def require(self, e: Expr, scope: Scope) -> None:
        """An operator's needs are stated by definitions alone, so the quantities get their values first."""
        for argument in e.args if "quantity" in e.ops else ():
            scope.home(argument.free).known.setdefault(core(argument), self.value(argument, scope))
        super().require(e, scope)

    def _eq(self, e: Expr, scope: Scope) -> bool | None:
        answer = super()._eq(e, scope)
        if answer is not None or not self.lenient:
            return answer
        blurs = {name: self.blurs[name] for name in self.relied}
        resolution = power.of_comparison(e, lambda part: self.value(part, scope), blurs)
        if e.op in ("lt", "ne") and resolution > EXACT:
            return None
        self.resolution = max(self.resolution, resolution)
        return e.op in ("eq", "le")

    _ne = _lt = _le = _eq

    def analytic(self, e: Expr, scope: Scope) -> Any:
        if e.op in ("bigO", "littleo", "asymptotic"):
            return self._rate(e, scope)
        if "measured" in e.ops:
            raise TooCostly(f"a measurement under {e.op}")
        return self.value(core(e), scope) if "quantity" in e.ops else super().analytic(e, scope)

    def _rate(self, e: Expr, scope: Scope) -> bool | None:
        x, point, f, g = e.args
        end = infinity(point)
        rungs = sorted(
            self.trial.ladders.get(x.value, _TOWARDS_INFINITY if end else _TOWARDS_A_POINT), reverse=not end
        )
        centre = self.constant(Fraction(0)) if end else self.value(point, scope)
        ratio = f / g - 1 if e.op == "asymptotic" else f / g
        answers = set()
        for side in [end] if end else {"+": [1], "-": [-1], "": [1, -1]}[e.value[0]]:
            ratios = [
                arb(self.value(ratio, scope.bind((x, centre + side * self.constant(r))))) for r in rungs
            ]
            scales = [math.log(r if end else 1 / r) for r in rungs]
            noisy = self.log.estimates > 0
            found = ladders.shape(scales, ratios, vanishing=e.op != "bigO", noisy=noisy)
            answer = found.holds
            lost = answer is None and all(r.contains(0) for r in ratios[-2:])
            if e.op == "asymptotic" and (answer or lost):
                # This ratio is a relative error, so how small it is seen to be is the trial's resolution.
                # That of an o(·) has units, and only its shape counts.
                answer = True
                self.resolution = max(self.resolution, float(ratios[-1].abs_upper()))
            answers.add(answer)
            record = _ladder(x.value, [side * r for r in rungs], ratios, found, e.op)
            self.log.rates[repr(record)] = record
        return False if False in answers else None if None in answers else True


def _rational(value: Scalar | np.ndarray) -> Any:
    return np.frompyfunc(midpoint, 1, 1)(value) if isinstance(value, np.ndarray) else midpoint(value)


def _ladder(
    name: str, rungs: list[Fraction], ratios: list[arb], found: ladders.Shape, op: str
) -> dict[str, Any]:
    def finite(x: Any) -> float | None:
        return float(f"{float(x):.6g}") if math.isfinite(float(x)) else None

    return {
        "variable": name,
        "rate": op,
        "rungs": list(map(finite, rungs)),
        "ratios": [[finite(r.mid()), finite(r.rad())] for r in ratios],
        "growth_exponent": list(map(finite, found.growth)),
        "holds": found.holds,
    }


def run(statement: Statement, point: Point, arithmetic: Measuring) -> Outcome:
    """The conclusion at an admissible point; unknown if a measured hypothesis is not seen to hold."""

    def outcome(e: Expr) -> Outcome:
        return arithmetic.outcome(core(substitute(e, point), keep=("quantity",)))

    try:
        # The example's own proof covers the other hypotheses, which evaluation may be unable to decide.
        for h in statement.hypotheses:
            if "measured" in h.ops:
                if outcome(h) is not Outcome.TRUE:
                    return Outcome.UNKNOWN
            elif "quantity" in h.ops and not arithmetic.lenient:
                with suppress(TooCostly):
                    outcome(h)  # holds its quantities against the simulators
        return outcome(statement.conclusion)
    except TooCostly:
        return Outcome.UNKNOWN
