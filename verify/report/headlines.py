"""The table of a paper's headline theorems. A row's status is never stronger than its weakest part."""

from __future__ import annotations

import re
from dataclasses import dataclass

from verify.report.outline import PROOFS, Entry, Paper, tone
from verify.report.terminal import FAILURES

# From the worst up, each with the verdict whose colour it takes.
STATUSES = {
    "false": "refuted",
    "ill-defined": "ill-defined",
    "false in simulation": "rejected",
    "empty": "empty",
    "not settled": "inconclusive",
    "tested only": "supported",
    "stands": "proved",
}
_BY_TONE = {tone: status for status, tone in STATUSES.items()} | {"certified": "stands", "vacuous": "empty"}
_SMALL = ("typo", "missing hypothesis", "wording")
_THEOREM = re.compile(r"(?i:theorem)[ _-]*((?:[A-Z]\.?)?\d+(?:\.\d+)*|[A-Z]\b)")


@dataclass(frozen=True)
class Row:
    name: str
    status: str
    tone: str
    parts: list[Entry]
    decisive: Entry  # the first part that has the status


def headline_of(paper: Paper, entry: Entry) -> str:
    """The headline theorem of which the claim states a part, if any."""
    if entry.get("headline"):
        return str(entry["headline"])
    if entry.get("auxiliary") or entry["finding"] == "proof step" or ".repaired" in entry["id"]:
        return ""
    if entry.get("auxiliary") is None and (whole := paper.whole(entry)):
        # An unproved part may be more than a side check, so its theorem cannot be said to stand.
        weaker = whole["verdict"] in PROOFS and entry["verdict"] not in PROOFS
        return headline_of(paper, whole) if weaker else ""
    named = _THEOREM.match(entry["source"] or entry["id"].rpartition("/")[2])
    return f"Theorem {named[1]}" if named else ""


def _status(paper: Paper, entry: Entry) -> tuple[str, bool]:
    """The status of one part, and whether that is after a small fix."""
    repair = paper.repair(entry)
    small = entry["met"] and entry["finding"] in _SMALL
    if small and entry["verdict"] in FAILURES and repair and tone(repair) in (*PROOFS, "supported"):
        return _BY_TONE[tone(repair)], True
    shown = entry["verdict"] if small and entry["verdict"] not in FAILURES else tone(entry)
    return _BY_TONE.get(shown, "not settled"), False


def _row(paper: Paper, name: str, parts: list[Entry]) -> Row:
    statuses, fixes = zip(*(_status(paper, part) for part in parts), strict=True)
    status = worst = min(statuses, key=list(STATUSES).index)
    if any(fixes) and worst in ("stands", "tested only"):
        status += " after a small fix" if worst == "stands" else ", after a small fix"
    decisive = parts[statuses.index(worst)]
    whole = all(f"{part['id']}.".startswith(f"{decisive['id']}.") for part in parts)
    if worst == "empty" and not whole and len(set(statuses)) > 1:
        status += " in part"
    return Row(name, status, STATUSES[worst], parts, decisive)


def rows(paper: Paper) -> list[Row]:
    parts: dict[str, list[Entry]] = {}
    for entry in paper.printed:
        if name := headline_of(paper, entry):
            parts.setdefault(name, []).append(entry)
    theorems_first = sorted(parts, key=lambda name: not name.startswith("Theorem"))
    return [_row(paper, name, parts[name]) for name in theorems_first]
