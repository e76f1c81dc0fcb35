"""An audit in words, for the terminal and for the report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from verify.report.terminal import at
from verify.search.tightness import SLACK, factor

Audit: TypeAlias = dict[str, Any]

STATUSES = ("needed", "unneeded", "unknown")
_CONTEXT = 40


def dropped(audits: Iterable[Audit]) -> list[dict[str, Any]]:
    return [row for audit in audits for row in audit["hypotheses"] + audit["bounds"]]


def score(audits: Sequence[Audit]) -> str:
    killed, mutants = (sum(audit[key] for audit in audits) for key in ("killed", "mutants"))
    counts = Counter(row["status"] for row in dropped(audits))
    needs = ", ".join(f"{counts[status]} {status}" for status in STATUSES if counts[status])
    rows = [*audits, *dropped(audits), *(row for audit in audits for row in audit["mutations"])]
    stopped = sum(bool(row.get("cut_off")) for row in rows) + sum(len(audit["stopped"]) for audit in audits)
    return (
        f"{killed} of {mutants} mutants killed"
        + f"; of the hypotheses and bounds, {needs}" * bool(needs)
        + f"; {stopped} cut off" * bool(stopped)
    )


def _shared(a: str, b: str) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def excerpt(mutant: str, original: str) -> str:
    """A mutant, without the long stretches that it shares with the original or that lie inside its change."""
    start = _shared(mutant, original)
    end = len(mutant) - _shared(mutant[start:][::-1], original[start:][::-1])
    start, end = max(0, start - _CONTEXT), end + _CONTEXT
    shown = mutant[start:end]
    if len(shown) > 5 * _CONTEXT:
        shown = f"{shown[: 2 * _CONTEXT]} … {shown[-2 * _CONTEXT :]}"
    return "… " * (start > 0) + shown + " …" * (end < len(mutant))


def because(row: dict[str, Any]) -> str:
    """Why a hypothesis has its status."""
    if row["status"] == "needed":
        return f"without it, {row['verdict']}{at(row['witness'])}"
    if row["status"] == "unneeded":
        how = "it follows from the others" if row["implied"] else "proved without it"
        return how + " in the special case" * row["special_case"]
    return row["reason"] or "no counterexample and no proof without it"


def has_slack(item: dict[str, Any]) -> bool:
    """Whether an inequality stayed at least 1% away from equality at every point tried."""
    return abs(factor(item["ratio"]) - 1) >= SLACK


def bracket(row: dict[str, Any]) -> str:
    """What is certified of a best constant."""
    lower, upper = (row[side] and row[side]["constant"] for side in ("lower", "upper"))
    below = f"refuted with {lower}" if lower else "no lower bound was found"
    return f"{below}, " + (f"proved with {upper}" if upper else "no upper bound was proved")


def lines(audit: Audit) -> Iterator[str]:
    yield from filter(None, [audit.get("cut_off")])
    for mutation in audit["mutations"]:
        if mutation["status"] != "killed":
            label = "also true" if mutation["status"] == "true" else "undecided"
            label += ", cut off" * bool(mutation.get("cut_off"))
            yield f"{label} ({mutation['kind']}): {mutation['show']}"
    for row in audit["mutations"] + dropped([audit]):
        if "error" in row:
            yield f"internal error on {row.get('show') or row['hypothesis']}: {row['error'].splitlines()[-1]}"
    for row in dropped([audit]):
        yield f"{row['status']}: {row['hypothesis']}; {because(row)}"
    for item in audit["tightest"]:
        which = f" for {item['inequality']}" * (len(audit["tightest"]) > 1)
        best = f", which suggests the best constant {item['ratio']} on the larger side" * bool(item["ratio"])
        yield f"tightest found{which}: {item['left']} against {item['right']}{at(item['point'])}{best}"
    for row in audit.get("constants", ()):
        yield f"best constant in {row['show']}{at(row['at'])}: {bracket(row)}"
        if "error" in row:
            yield f"internal error on the best constant: {row['error'].splitlines()[-1]}"
    yield from (f"left out for passing the budget: {part}" for part in audit["stopped"])


def summary(audits: Sequence[Audit]) -> str:
    found = []
    for audit in audits:
        audited = audit["mutations"] or audit["stopped"]
        rest = f"; {score([audit])}" if audited else "" if audit["constants"] else "; not audited"
        found.append(f"{audit['id']}: {audit['verdict']}{rest}")
        found += [f"  {line}" for line in lines(audit)]
    return "\n".join(found + [f"In all, {score(audits)}"] * (len(audits) > 1))
