"""Which of a claim's hypotheses and bounds it needs, found by checking it without each."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from verify.judge.evidence import SIMULATION, Certificate, Shows, Witness
from verify.judge.recheck import dropped_text
from verify.judge.storage import restored, stored
from verify.judge.verdicts import Verdict
from verify.language.domains import FUNCTION_DOMAINS, SCALAR_DOMAINS
from verify.language.dropping import unbounded, without
from verify.language.tree import walk
from verify.run.claim import Claim, dropping
from verify.run.options import Options
from verify.run.result import Result

Checker: TypeAlias = Callable[[list[Claim], Options], list[Result]]
Row: TypeAlias = dict[str, Any]

BROKEN = (Verdict.REFUTED, Verdict.REJECTED, Verdict.ILL_DEFINED)


def needs(claims: Sequence[Claim], options: Options, check: Checker) -> list[tuple[Claim, Row]]:
    """A row for each hypothesis and each bounded variable of each claim.

    Where the claim is neither broken nor proved without one, that one may still follow from the others.
    """
    items = [(c, item) for c in claims for item in (*range(len(c.statement.hypotheses)), *_bounded(c))]
    results = check([dropping(claim, [_flag(item)]) for claim, item in items], options)
    rows = [_row(claim, item, result) for (claim, item), result in zip(items, results, strict=True)]
    open_ = {
        i: implication
        for i, row in enumerate(rows)
        if row["status"] == "unknown" and "error" not in row and (implication := _implication(*items[i]))
    }
    for i, result in zip(open_, check(list(open_.values()), options) if open_ else (), strict=True):
        if proved(result) or result.error:
            rows[i] = _row(*items[i], result) | {"implied": proved(result)}
    return [(claim, row) for (claim, _), row in zip(items, rows, strict=True)]


def _flag(item: int | str) -> str:
    """What `search --drop` takes for it."""
    return str(item + 1) if isinstance(item, int) else item


def _bounded(claim: Claim) -> list[str]:
    """The variables that a domain restricts. A size stays positive anyway, and a simulator has its range."""
    statement = claim.statement
    sizes = {name for e in walk(*statement.domains.values()) for size in e.shape for name in size.free}
    return [
        name
        for name, domain in statement.variables
        if "measured" not in statement.ops and name not in sizes
        if (domain.op in SCALAR_DOMAINS or (domain.shape and domain.op not in FUNCTION_DOMAINS))
        and unbounded(name, domain) is not domain
    ]


def _implication(claim: Claim, item: int | str) -> Claim | None:
    """The claim that what was dropped follows from what was kept, unless that speaks of a simulator."""
    wider, lost = without(claim.statement, item)
    statement = wider.showing(lost)
    if "measured" in statement.ops:
        return None
    implication = Claim(claim.id, show=statement)
    implication.functions = claim.functions
    return implication


def proved(result: Result) -> bool:
    """The proof of a special case earns only `supported`, but settles the statement that was checked."""
    accepted = result.verdict is not None and Verdict(result.verdict).meets(Verdict.SUPPORTED)
    return accepted and any(item["shows"] == Shows.PROOF for item in result.evidence)


def outcome(result: Result) -> Row:
    """What an audit keeps of the check of a changed claim."""
    points = (item["point"] for item in result.evidence if item["shows"] == Shows.CONTRADICTION)
    doubts = (item["scope"] for item in result.evidence if item["shows"] == Shows.DOUBT)
    row = {
        "verdict": result.verdict,
        "witness": next(points, None) if result.witness is None else result.witness,
        "evidence": [{"method": item["method"], "scope": item["scope"]} for item in result.evidence[:1]],
        "cut_off": result.cut_off,
        "reason": result.cut_off or result.reason or next(doubts, ""),
    }
    return row | ({"error": result.error} if result.error else {})


def _row(claim: Claim, item: int | str, result: Result) -> Row:
    # A proof is about the definitions, which may describe the dynamics only under the hypothesis.
    doubted = any((e["method"], e["shows"]) == (SIMULATION, Shows.DOUBT) for e in result.evidence)
    doubted = doubted or SIMULATION in result.unfinished
    status = (
        "needed" if result.verdict in BROKEN else "unneeded" if proved(result) and not doubted else "unknown"
    )
    return {
        "hypothesis": dropped_text(claim.statement, item),
        "drop": _flag(item),
        "status": status,
        "implied": False,
        "special_case": bool(claim.special_case),
        **outcome(result),
        "certificate": None if status == "unknown" else decisive(result),
    }


def decisive(result: Result) -> dict[str, Any] | None:
    """The result's certificate, cut down to the witness or the proof that decided it."""
    if result.certificate is None or result.verdict == Verdict.REJECTED:
        return None
    statement, findings = restored(result.certificate)
    shows = Shows.COUNTEREXAMPLE if result.verdict == Verdict.REFUTED else Shows.UNDEFINED
    witnesses = (f for f in findings if isinstance(f, Witness) and f.shows is shows)
    proofs = (f for f in findings if isinstance(f, Certificate) and not f.sizes)
    return stored(statement, [next(witnesses) if result.verdict in BROKEN else next(proofs)])
