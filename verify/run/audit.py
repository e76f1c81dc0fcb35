"""Could a check have failed, and is each hypothesis needed? Both are answered by checking other claims."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from verify.judge.verdicts import Verdict
from verify.language.domains import SCALAR_DOMAINS
from verify.language.text import to_text
from verify.language.tree import walk
from verify.run.claim import Claim, dropping, restated, unbounded
from verify.run.options import Options
from verify.run.result import Result
from verify.run.workers import map_guarded
from verify.search.mutants import mutants
from verify.search.tightness import tightest

Checker: TypeAlias = Callable[[list[Claim], Options], list[Result]]

_ACCEPTED = (Verdict.PROVED, Verdict.CERTIFIED, Verdict.SUPPORTED)
_BROKEN = (Verdict.REFUTED, Verdict.REJECTED, Verdict.ILL_DEFINED)


def audit(
    claims: Sequence[Claim],
    results: Sequence[Result],
    options: Options,
    check: Checker,
    *,
    hypotheses: bool = True,
) -> list[dict[str, Any]]:
    """An audit for each claim. Only a claim that was proved, certified or supported has anything in it.

    Without ``hypotheses`` it has only the mutants.
    """
    options = dataclasses.replace(options, plots=False)
    accepted = [c for c, r in zip(claims, results, strict=True) if r.verdict in _ACCEPTED]
    jobs = [(claim.statement, options.seed) for claim in accepted]
    changes = [found or [] for found in map_guarded(mutants, jobs, options.seconds)]
    cores = [(statement.core(), seed) for statement, seed in jobs if hypotheses]
    tight = map_guarded(tightest, cores, options.seconds)
    variants: list[tuple[str, str, dict[str, str], Claim]] = []
    for claim, found in zip(accepted, changes, strict=True):
        for mutant in found:
            row = {"kind": mutant.kind, "show": to_text(mutant.statement.conclusion)}
            variants.append((claim.id, "mutations", row, restated(claim, mutant.statement)))
        if not hypotheses:
            continue
        for number, hypothesis in enumerate(claim.statement.hypotheses, 1):
            variants.append(
                (claim.id, "hypotheses", {"hypothesis": to_text(hypothesis)}, dropping(claim, [str(number)]))
            )
        for name in _bounded(claim):
            row = {"hypothesis": f"{name}: {to_text(claim.statement.domains[name])}"}
            variants.append((claim.id, "bounds", row, dropping(claim, [name])))
    audits = {r.id: _blank(r) for r in results}
    for (id, key, row, _), result in zip(variants, check([v[-1] for v in variants], options), strict=True):
        audits[id][key].append(row | _outcome(result, mutant=key == "mutations"))
    for claim, items in zip(accepted, tight, strict=hypotheses):
        audits[claim.id]["tightest"] = [
            vars(t)
            | {"inequality": to_text(t.inequality), "point": {x: to_text(v) for x, v in t.point.items()}}
            for t in items or ()
        ]
    for entry in audits.values():
        statuses = [mutation["status"] for mutation in entry["mutations"]]
        entry["killed"], entry["undecided"] = statuses.count("killed"), statuses.count("undecided")
        entry["mutants"] = entry["killed"] + entry["undecided"]
    return list(audits.values())


def _blank(result: Result) -> dict[str, Any]:
    lists: dict[str, Any] = {key: [] for key in ("mutations", "hypotheses", "bounds", "tightest")}
    return {"id": result.id, "verdict": result.verdict, "mutants": 0, "killed": 0, "undecided": 0, **lists}


def _bounded(claim: Claim) -> list[str]:
    """The variables that a domain restricts. A size stays positive anyway, and a simulator has its range."""
    statement = claim.statement
    sizes = {name for e in walk(*statement.domains.values()) for size in e.shape for name in size.free}
    return [
        name
        for name, domain in statement.variables
        if "measured" not in statement.ops and name not in sizes
        if (domain.op in SCALAR_DOMAINS or (domain.shape and domain.op != "functions"))
        and unbounded(name, domain) is not domain
    ]


def _outcome(result: Result, *, mutant: bool) -> dict[str, Any]:
    broken, holds, open_ = ("killed", "true", "undecided") if mutant else ("needed", "unneeded", "unknown")
    # The proof of a special case earns only `supported`, but settles the statement that was changed.
    proved = result.verdict in _ACCEPTED and any(item["shows"] == "proof" for item in result.evidence)
    status = broken if result.verdict in _BROKEN else holds if proved else open_
    evidence = [{"method": item["method"], "scope": item["scope"]} for item in result.evidence[:1]]
    row = {"status": status, "verdict": result.verdict, "witness": result.witness, "evidence": evidence}
    return row | ({"error": result.error} if result.error else {})
