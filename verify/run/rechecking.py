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
from verify.run.processes import Pool, cores
from verify.run.upgrade import upgraded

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
    needs = list(map(_needs, results))
    checked: dict[str, Checked] = {}
    faults: dict[str, str] = {}
    pool: Pool[Any] = Pool(min(jobs or cores(), len(table) + len(results)), seconds, report)
    with contextlib.closing(pool):
        steps = {name: pool.submit(_steps, name) for name in table}
        # The results that refer to no proof keep the workers busy while the others wait for the table.
        futures = {i: pool.submit(_one, i, {}) for i, names in enumerate(needs) if not names}
        for name, future in steps.items():
            try:
                if not isinstance(found := pool.answer(future), Pending):
                    raise Refused(found or stopped)
                checked[name] = found.given(checked)
            except Refused as error:
                faults[name] = f"the proof of {name} fails: {error}"
        for i, names in enumerate(needs):
            if names and not names & faults.keys():
                futures[i] = pool.submit(_one, i, {name: checked[name] for name in names & checked.keys()})
        return [
            Rechecked(result, faults[min(needs[i] & faults.keys())])
            if i not in futures
            else pool.answer(futures[i]) or Rechecked(result, stopped)
            for i, result in enumerate(results)
        ]


def _needs(result: Json) -> set[str]:
    with contextlib.suppress(*DAMAGE):  # the judge will say what is wrong with it
        return {name for part in holders(result) for name in references(part["certificate"])}
    return set()


def _steps(report: Json, name: str) -> Pending | str:
    try:
        return stored_proof(report["proofs"][name])
    except DAMAGE as error:
        return damage(error)


def _one(report: Json, index: int, checked: Mapping[str, Checked]) -> Rechecked:
    result = report["results"][index]
    try:
        result = upgraded(result) if report["format"] == 1 else result
    except DAMAGE as error:
        return Rechecked(result, damage(error))
    outcome = recheck(result, checked)
    return Rechecked(result, outcome.fault, outcome.rests_on)
