"""A whole report, checked again. The work is done in workers, since a certificate can run for ever."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from verify.judge.recheck import Recheck, guarded, recheck
from verify.run.upgrade import upgraded
from verify.run.workers import map_guarded

Json = dict[str, Any]


@dataclass(frozen=True)
class Rechecked:
    """``result`` is what the judge was given: for a report of format 1, the upgraded entry."""

    result: Json
    fault: str
    rests_on: tuple[str, ...] = ()


def _one(result: Json, old: bool) -> Rechecked:
    def upgrade_and_check() -> Recheck:
        nonlocal result
        result = upgraded(result) if old else result
        return recheck(result)

    outcome = guarded(upgrade_and_check)
    return Rechecked(result, outcome.fault, outcome.rests_on)


def recheck_report(report: Json, seconds: float, jobs: int | None = None) -> list[Rechecked]:
    """What the judge makes of each result, with so many seconds for each."""
    results = report["results"]
    found = map_guarded(_one, [(r, report["format"] == 1) for r in results], seconds, workers=jobs)
    stopped = f"the check passed the limit of {seconds:g} s, or that on memory"
    return [outcome or Rechecked(r, stopped) for r, outcome in zip(results, found, strict=True)]
