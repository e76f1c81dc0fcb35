"""A statement against the dynamics: quantities are measured, and the conclusion is read off them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from flint import arb, ctx

from verify.evaluate.point.ball import Outcome, Point
from verify.evaluate.point.interpreter import Scope
from verify.evaluate.point.scalars import Scalar
from verify.judge import witnesses
from verify.judge.evidence import Evidence, Shows
from verify.judge.support import ladders, probing, readings
from verify.judge.support.measuring import Log, Measuring, Trial, run
from verify.judge.support.power import EXACT, WEAKEST
from verify.language.rewrite import core
from verify.language.statement import Statement
from verify.language.tree import Expr, node, walk
from verify.notation.text.printer import to_text


def without_measurements(statement: Statement) -> Statement:
    """The domains and those hypotheses that can be decided without a simulator."""
    hypotheses = tuple(h for h in statement.hypotheses if "measured" not in h.ops)
    return Statement(statement.variables, hypotheses, node("true"))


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
    log = Log()
    agreeing: list[float] = []
    contradicted = None
    consulted = False
    defined: set[str] = set()
    at_failures: set[str] = set()
    for example in trial.examples:
        witnesses.examine(without_measurements(statement), example)
        with ctx.workprec(320):
            strict, lenient = (Measuring(trial, log, lenient=flag) for flag in (False, True))
            outcome = run(statement, example.point, strict)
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
            elif simulated and run(statement, example.point, lenient) is Outcome.TRUE:
                agreeing.append(lenient.resolution)
        if log.mismatches:
            return [
                _assuming(log, Shows.MISMATCH, next(iter(log.mismatches.values())) + _where(example.point))
            ]
        if contradicted is not None:
            break
    named = {e.value for e in walk(*statement.formulas) if e.op == "quantity"} & trial.instrument.keys()
    probed = probing.probe(statement, trial, log, named - defined)
    found = _dynamics(log, probed)
    if contradicted is not None or agreeing or log.rates or not found or "measured" in statement.ops:
        found.append(_conclusion(log, agreeing, contradicted, len(trial.examples), consulted))
    return found + _silences(log, probed, named, defined, at_failures)


def _dynamics(log: Log, probed: Log) -> list[Evidence]:
    """The definitions that the simulators bore out, in the statement itself or when probed."""
    if not (matched := log.matched | probed.matched):
        return []
    parts = []
    if log.matched:
        parts.append(f"the definitions {_power(max(log.matched.values()))} at {_count(log.matched_points)}")
    if probed.matched:
        strength = _power(max(probed.matched.values()))
        parts.append(f"{', '.join(probed.matched)} as defined, with bound variables sampled, {strength}")
    both = replace(log, assumptions=log.assumptions | probed.assumptions)
    scope, resolution = f"the real dynamics match {', and '.join(parts)}", max(matched.values())
    return [_assuming(both, Shows.DYNAMICS, scope, quantities=list(matched), resolution=resolution)]


def _assuming(log: Log, shows: Shows, scope: str, **details: Any) -> Evidence:
    """Evidence that rests on readings, with what their intervals take on trust."""
    names = details.get("quantities", log.assumptions)
    if assumed := sorted({text for name, text in log.assumptions.items() if name in names}):
        scope += f", assuming that {', and that '.join(assumed)}"
        details["assumes"] = assumed
    return Evidence(shows, "simulation", scope, details=details)


def _silences(
    log: Log, probed: Log, named: set[str], defined: set[str], at_failures: set[str]
) -> list[Evidence]:
    """The definitions that have a simulator, and that it did not bear out."""
    found = []
    silent = sorted(defined - log.matched.keys())
    reasons = {name: f"{name} {log.flaws.get(name, 'could not be measured')}" for name in silent}
    if reasons := reasons | probed.mismatches:
        scope = f"no simulation bears out a definition that the claim rests on: {'; '.join(reasons.values())}"
        found.append(Evidence(Shows.UNCONFIRMED, "simulation", scope, details={"quantities": list(reasons)}))
    untested = dict.fromkeys(sorted(named - defined - probed.matched.keys() - reasons.keys()), "")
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
    log = Log()

    def read(e: Expr) -> Any:
        log.estimates = 0  # no verdict rests on these, so there is no false alarm to bound
        with ctx.workprec(128):
            return Measuring(trial, log, lenient=False).value(core(e, keep=("quantity",)), Scope({}))

    return read


def _conclusion(
    log: Log, agreeing: list[float], contradicted: Point | None, tried: int, consulted: bool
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
