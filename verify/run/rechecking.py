"""A whole report, checked again. The work is done in workers, since a certificate can run for ever."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from verify.judge.certificates import stored_proof
from verify.judge.kernel import Checked, Pending, Refused
from verify.judge.recheck import DAMAGE, damage, recheck
from verify.run.lemmas import holders, references
from verify.run.upgrade import upgraded
from verify.run.workers import map_guarded

Json = dict[str, Any]


@dataclass(frozen=True)
class Rechecked:
    """``result`` is what the judge was given: for a report of format 1, the upgraded entry."""

    result: Json
    fault: str
    rests_on: tuple[str, ...] = ()


def recheck_report(report: Json, seconds: float, jobs: int | None = None) -> list[Rechecked]:
    """What the judge makes of each result, with so many seconds for each and for each shared proof."""
    stopped = f"the check passed the limit of {seconds:g} s, or that on memory"
    table, results = report.get("proofs", {}), report["results"]
    checked: dict[str, Checked] = {}
    faults: dict[str, str] = {}
    steps = map_guarded(_steps, [(proof,) for proof in table.values()], seconds, workers=jobs)
    for name, found in zip(table, steps, strict=True):
        try:
            if not isinstance(found, Pending):
                raise Refused(found or stopped)
            checked[name] = found.given(checked)
        except Refused as error:
            faults[name] = f"the proof of {name} fails: {error}"
    needs = list(map(_needs, results))
    arguments = [
        (result, report["format"] == 1, {name: checked[name] for name in names & checked.keys()})
        for result, names in zip(results, needs, strict=True)
    ]
    outcomes = map_guarded(_one, arguments, seconds, workers=jobs)
    return [
        Rechecked(result, faults[min(names & faults.keys())])
        if names & faults.keys()
        else outcome or Rechecked(result, stopped)
        for result, names, outcome in zip(results, needs, outcomes, strict=True)
    ]


def _needs(result: Json) -> set[str]:
    with contextlib.suppress(*DAMAGE):  # the judge will say what is wrong with it
        return {name for part in holders(result) for name in references(part["certificate"])}
    return set()


def _steps(proof: Json) -> Pending | str:
    try:
        return stored_proof(proof)
    except DAMAGE as error:
        return damage(error)


def _one(result: Json, old: bool, checked: Mapping[str, Checked]) -> Rechecked:
    try:
        result = upgraded(result) if old else result
    except DAMAGE as error:
        return Rechecked(result, damage(error))
    outcome = recheck(result, checked)
    return Rechecked(result, outcome.fault, outcome.rests_on)
