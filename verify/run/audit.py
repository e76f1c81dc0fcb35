"""Could a check have failed, and is each hypothesis needed? Both are answered by checking other claims."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from verify.judge.evidence import Survey, Witness
from verify.judge.storage import restored
from verify.judge.support import trials
from verify.judge.support.measuring import Trial
from verify.judge.verdicts import Verdict
from verify.notation.text.printer import to_text
from verify.run.claim import Claim, restated, simulators
from verify.run.constants import bracketed, estimated
from verify.run.necessity import BROKEN, Checker, Row, needs, outcome, proved
from verify.run.options import Options
from verify.run.result import Result
from verify.run.workers import map_guarded
from verify.search.classes.settings import has_classes
from verify.search.classes.stages import generic_points
from verify.search.mutants import Mutant, mutants
from verify.search.probe import Probe
from verify.search.tightness import tightest
from verify.simulate import points
from verify.simulate.lab import Lab, instrument

_ACCEPTED = (Verdict.PROVED, Verdict.CERTIFIED, Verdict.SUPPORTED)


def audit(
    claims: Sequence[Claim],
    results: Sequence[Result],
    options: Options,
    check: Checker,
    *,
    hypotheses: bool = True,
    jobs: int | None = None,
) -> list[Row]:
    """An audit for each claim. It is empty unless the claim was accepted, or is a false bound over a class.

    Without ``hypotheses`` it has only the mutants. ``stopped`` names the parts that passed a limit.
    """
    options = dataclasses.replace(options, plots=False)
    audits = {result.id: _blank(result) for result in results}
    accepted = [c for c, r in zip(claims, results, strict=True) if r.verdict in _ACCEPTED]
    certificates = {result.id: result.certificate for result in results}

    def of_each(part: str, find: Callable[..., list[Any]], chosen: list[Claim]) -> list[tuple[Claim, Any]]:
        arguments = [(certificates[claim.id], options) for claim in chosen]
        found = map_guarded(find, arguments, options.seconds, claims=chosen, workers=jobs)
        for claim, items in zip(chosen, found, strict=True):
            audits[claim.id]["stopped"] += [part] * (items is None)
        return [(claim, item) for claim, items in zip(chosen, found, strict=True) for item in items or ()]

    changed = of_each("mutations", _mutants, accepted)
    verdicts = check([restated(claim, mutant.statement) for claim, mutant in changed], options)
    for (claim, mutant), result in zip(changed, verdicts, strict=True):
        status = "killed" if result.verdict in BROKEN else "true" if proved(result) else "undecided"
        entry = audits[claim.id]
        row = {"kind": mutant.kind, "show": to_text(mutant.statement.conclusion), "status": status}
        entry["mutations"].append(row | outcome(result))
        for count in ("mutants", status) if status != "true" else ():
            entry[count] += 1
    if hypotheses:
        for claim, row in needs(accepted, options, check):
            audits[claim.id]["hypotheses" if row["drop"].isdecimal() else "bounds"].append(row)
        for claim, row in of_each(
            "tightest", _tightest, [c for c in accepted if not has_classes(c.statement)]
        ):
            audits[claim.id]["tightest"].append(row)
        refuted = [c for c, r in zip(claims, results, strict=True) if r.verdict == Verdict.REFUTED]
        bounds = [claim for claim in accepted + refuted if has_classes(claim.statement)]
        for claim, row in bracketed(of_each("constants", estimated, bounds), options, check):
            audits[claim.id]["constants"].append(row)
    return list(audits.values())


def _blank(result: Result) -> Row:
    lists: Row = {
        key: [] for key in ("mutations", "hypotheses", "bounds", "tightest", "constants", "stopped")
    }
    counts = dict.fromkeys(("mutants", "killed", "undecided"), 0)
    return {"id": result.id, "verdict": result.verdict, "cut_off": result.cut_off, **counts, **lists}


def _probe(claim: Claim, certificate: dict[str, Any], options: Options) -> Probe:
    """The points at which the claim was checked, with its simulators if only they know some of its values."""
    if "measured" in claim.statement.ops:
        domain = trials.without_measurements(claim.statement.core())
        trial = Trial((), instrument(simulators(claim), Lab(options.seed, options.thorough)))
        return Probe(tuple(points.usual(domain, claim.at, (), options.seed)), trials.reader(trial))
    if has_classes(claim.statement):
        return Probe(tuple(generic_points(claim.statement.core(), options.seed)))
    findings = restored(certificate)[1]
    surveyed = [point for f in findings if isinstance(f, Survey) for point in f.points[::-1]]
    examples = [f.point for f in findings if isinstance(f, Witness)]
    return Probe.of(claim.statement, options.seed, surveyed + examples)


def _mutants(claim: Claim, certificate: dict[str, Any], options: Options) -> list[Mutant]:
    return mutants(claim.statement, options.seed, _probe(claim, certificate, options))


def _tightest(claim: Claim, certificate: dict[str, Any], options: Options) -> list[Row]:
    found = tightest(claim.statement, options.seed, _probe(claim, certificate, options), claim.functions)
    return [
        vars(t) | {"inequality": to_text(t.inequality), "point": {x: to_text(v) for x, v in t.point.items()}}
        for t in found
    ]
