"""A statement against the dynamics: quantities are measured, and the conclusion is read off them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from flint import arb, ctx

from numerics.errors import InputError
from verify.estimate.samples import midpoint
from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.point.ball import Outcome, Point
from verify.evaluate.point.interpreter import Scope
from verify.evaluate.point.scalars import Scalar, compare
from verify.judge import witnesses
from verify.judge.evidence import Evidence, Shows, Witness
from verify.judge.sides import shown_value
from verify.judge.support import intervals, ladders, power, readings
from verify.judge.support.power import EXACT, WEAKEST
from verify.language.errors import TooCostly, Undecided
from verify.language.rewrite import core, substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, node, walk
from verify.notation.text.printer import to_text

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


def without_measurements(statement: Statement) -> Statement:
    """The domains and those hypotheses that can be decided without a simulator."""
    hypotheses = tuple(h for h in statement.hypotheses if "measured" not in h.ops)
    return Statement(statement.variables, hypotheses, node("true"))


@dataclass
class _Log:
    """What the measurements at the points have shown so far."""

    readings: dict[tuple[str, str], Any] = field(default_factory=dict)
    blurs: dict[tuple[str, str], float] = field(default_factory=dict)
    flaws: dict[str, str] = field(default_factory=dict)  # why a quantity's readings counted for nothing
    assumptions: dict[str, str] = field(default_factory=dict)  # what its intervals take on trust
    estimates: int = 0
    matched: dict[str, float] = field(default_factory=dict)
    matched_points: int = 0
    mismatches: list[str] = field(default_factory=list)
    rates: dict[str, dict[str, Any]] = field(default_factory=dict)


class _Measuring(AnalyticArithmetic):
    """Evaluates with readings as balls. If ``lenient``, an equation that they cannot break holds."""

    def __init__(self, trial: Trial, log: _Log, *, lenient: bool) -> None:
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
                self.log.mismatches.append("{} is {} by definition but measures {}".format(e.value, *shown))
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


def _run(statement: Statement, point: Point, arithmetic: _Measuring) -> Outcome:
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


def _where(point: Point) -> str:
    shown = ", ".join(f"{name} = {to_text(value)}" for name, value in point.items() if value.size < 40)
    return f" at {shown}" if shown else ""


def _power(resolution: float) -> str:
    if resolution <= EXACT:
        return f"to {readings.DIGITS} digits"
    return f"with power to catch a relative error of {resolution:.2g}"


def _count(points: int) -> str:
    return f"{points} point{'s' * (points != 1)}"


def _span(reading: Scalar) -> str:
    ends = (f"{float(end):.4g}" for end in (arb(reading).lower(), arb(reading).upper()))
    return " to ".join(dict.fromkeys(ends))


def _ranges(rates: Sequence[dict[str, Any]]) -> str:
    spans = (f"{r['variable']} from {r['rungs'][0]:g} to {r['rungs'][-1]:g}" for r in rates)
    return f"; rates over {', '.join(dict.fromkeys(spans))}" if rates else ""


def examine(statement: Statement, trial: Trial) -> list[Evidence]:
    """Evidence on the definitions and on the conclusion, whichever the simulators bear on."""
    log = _Log()
    agreeing: list[float] = []
    contradicted = None
    consulted = False
    defined: set[str] = set()
    at_failures: set[str] = set()
    for example in trial.examples:
        witnesses.examine(without_measurements(statement), example)
        with ctx.workprec(320):
            strict, lenient = (_Measuring(trial, log, lenient=flag) for flag in (False, True))
            outcome = _run(statement, example.point, strict)
            log.matched_points += bool(strict.compared)
            consulted = consulted or strict.consulted
            defined |= strict.defined
            if outcome in (Outcome.FALSE, Outcome.UNDEFINED):
                at_failures |= strict.defined - strict.compared
            # Only a conclusion that rests on a reading, or a rate that was measured, is simulated.
            simulated = strict.relied or (strict.consulted and log.rates)
            if simulated and outcome is Outcome.FALSE:
                contradicted = example.point
            elif simulated and outcome is Outcome.TRUE:
                agreeing.append(strict.resolution)
            elif simulated and _run(statement, example.point, lenient) is Outcome.TRUE:
                agreeing.append(lenient.resolution)
        if log.mismatches:
            return [_assuming(log, Shows.MISMATCH, log.mismatches[0] + _where(example.point))]
        if contradicted is not None:
            break
    found = []
    if log.matched:
        resolution = max(log.matched.values())
        scope = (
            f"the real dynamics match the definitions {_power(resolution)} at {_count(log.matched_points)}"
        )
        found.append(
            _assuming(log, Shows.DYNAMICS, scope, quantities=list(log.matched), resolution=resolution)
        )
    if contradicted is not None or agreeing or log.rates or not found or "measured" in statement.ops:
        found.append(_conclusion(log, agreeing, contradicted, len(trial.examples), consulted))
    return found + _silences(statement, trial, log, defined, at_failures)


def _assuming(log: _Log, shows: Shows, scope: str, **details: Any) -> Evidence:
    """Evidence that rests on readings, with what their intervals take on trust."""
    names = details.get("quantities", log.assumptions)
    if assumed := sorted({text for name, text in log.assumptions.items() if name in names}):
        scope += f", assuming that {', and that '.join(assumed)}"
        details["assumes"] = assumed
    return Evidence(shows, "simulation", scope, details=details)


def _silences(
    statement: Statement, trial: Trial, log: _Log, defined: set[str], at_failures: set[str]
) -> list[Evidence]:
    """The definitions that have a simulator, and that it did not bear out."""
    named = {e.value for e in walk(*statement.formulas) if e.op == "quantity"} & trial.instrument.keys()
    found = []
    if silent := sorted(defined - log.matched.keys()):
        reasons = (f"{name} {log.flaws.get(name, 'could not be measured')}" for name in silent)
        scope = f"no simulation bears out a definition that the claim rests on: {'; '.join(reasons)}"
        found.append(Evidence(Shows.UNCONFIRMED, "simulation", scope, details={"quantities": silent}))
    untested = dict.fromkeys(sorted(named - defined), "")
    untested |= dict.fromkeys(sorted(at_failures & log.matched.keys()), " where the conclusion fails")
    if untested:
        listed = "; ".join(name + where for name, where in untested.items())
        scope = f"definitions taken on trust, since no simulation tested them: {listed}"
        found.append(Evidence(Shows.UNTESTED, "simulation", scope, details={"quantities": list(untested)}))
    return found


def examine_beyond(statement: Statement, trial: Trial) -> list[Evidence]:
    """As :func:`examine`, outside the domain for which the simulators and the ladders were written.

    There a simulator may fail or model something else, and a rate may set in later than its ladder ends.
    So only a plain contradiction counts, and anything else that goes wrong is a doubt.
    """
    try:
        found = examine(statement, trial)
    except MemoryError:
        raise
    except Exception as error:
        scope = f"a simulator does not reach beyond the claim's own domain ({type(error).__name__})"
        return [Evidence(Shows.NOTHING, "simulation", scope)]

    def doubtful(item: Evidence) -> bool:
        by_rate = any(rate["holds"] is False for rate in item.details.get("ladders", ()))
        return item.shows is Shows.MISMATCH or (item.shows is Shows.CONTRADICTION and by_rate)

    found = [replace(item, shows=Shows.DOUBT) if doubtful(item) else item for item in found]
    return [
        replace(item, shows=Shows.UNTESTED) if item.shows is Shows.UNCONFIRMED else item for item in found
    ]


def reader(trial: Trial) -> Callable[[Expr], Any]:
    """Values of closed expressions, with the simulators' readings for what only they know."""
    log = _Log()

    def read(e: Expr) -> Any:
        log.estimates = 0  # no verdict rests on these, so there is no false alarm to bound
        with ctx.workprec(128):
            return _Measuring(trial, log, lenient=False).value(core(e, keep=("quantity",)), Scope({}))

    return read


def _conclusion(
    log: _Log, agreeing: list[float], contradicted: Point | None, tried: int, consulted: bool
) -> Evidence:
    flaws = "".join(f"; {name} {flaw}" for name, flaw in log.flaws.items())
    if not consulted:
        return Evidence(Shows.NOTHING, "simulation", f"nothing could be measured{flaws}")
    rates = list(log.rates.values())
    details: dict[str, Any] = {"ladders": rates} if rates else {}
    # A quantity without inputs has one value, which a reader will want to see.
    lone = {name: balls for (name, inputs), balls in log.readings.items() if inputs == "[]"}
    if shown := {name: _span(x[()]) for name, x in lone.items() if x is not None and not x.shape}:
        details["readings"] = shown
    if contradicted is not None:
        scope = f"the simulation contradicts the conclusion{_where(contradicted)}"
        scope += _ranges([r for r in rates if r["holds"] is False])
        details["point"] = {name: to_text(value) for name, value in contradicted.items()}
        return _assuming(log, Shows.CONTRADICTION, scope, **details)
    # One point left open is as likely to hide a failure as any other, so every point has to agree.
    if len(agreeing) < tried or not agreeing or max(agreeing) > WEAKEST:
        strong = sum(resolution <= WEAKEST for resolution in agreeing)
        scope = f"the simulation settles the conclusion at only {strong} of {_count(tried)}{_ranges(rates)}"
        return Evidence(Shows.NOTHING, "simulation", scope + flaws, details=details)
    resolution = max(agreeing)
    strength = f" {_power(resolution)}" if resolution else "" if rates else ", beyond its error bars,"
    scope = f"the simulation agrees with the conclusion{strength} at {_count(tried)}{_ranges(rates)}"
    if rates:
        scope += f", where an exponent wrong by {ladders.STEEP} would have shown"
    return _assuming(log, Shows.AGREEMENT, scope, **details, resolution=resolution)
