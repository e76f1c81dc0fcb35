"""What every form of the report says, and in what order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from verify.report.terminal import FAILURES, VERDICTS

Entry: TypeAlias = dict[str, Any]

MEANINGS = {
    "proved": "An exact argument covers the whole statement.",
    "certified": "Ball arithmetic covers the whole statement.",
    "supported": "Nothing that was tried contradicts it. This is not a proof.",
    "refuted": "It is false: a checked witness meets every hypothesis and breaks the conclusion.",
    "rejected": "Simulation contradicts it. This is not a disproof.",
    "ill-defined": "The conclusion is undefined at a point that meets every hypothesis.",
    "vacuous": "The hypotheses cannot all hold.",
    "inconclusive": "Nothing was established.",
    "error": "The check ended in an internal error, so there is no verdict.",
}
# Each verdict has a mark as well as a colour, for print and for readers who cannot tell the colours apart.
MARKS = dict(zip((*VERDICTS, "error"), "✓✓~✗✗∅∅?!", strict=True))
# From the gravest down. A failure without a class comes first if it is a surprise, and otherwise last.
CLASSES = {
    "unexpected": "Failed claims",
    "result": "Results that fail as printed",
    "missing hypothesis": "Missing hypotheses",
    "proof step": "Steps of proofs",
    "typo": "Typos",
    "expected": "Further counterexamples",
    "empty": "Statements that say nothing",
    "wording": "Wording",
}
EXTRACTION = "Misprints and loose wording. The text was machine-extracted, so some may not be the authors'."


def verdict_of(entry: Entry) -> str:
    return entry["verdict"] or "error"


def _class(entry: Entry) -> str:
    return entry["finding"] or ("expected" if entry["met"] else "unexpected")


@dataclass(frozen=True)
class Paper:
    """The results whose ids share the part before the slash."""

    key: str
    entries: dict[str, Entry]

    @property
    def bundled(self) -> bool:
        return any(entry["paper"] for entry in self.entries.values())

    @property
    def title(self) -> str:
        titles = (entry["paper"] or entry.get("file") for entry in self.entries.values())
        return next(filter(None, titles), self.key or "Claims")

    @property
    def printed(self) -> list[Entry]:
        """Every entry but the corrections that stand beside another."""
        return [
            e
            for id, e in self.entries.items()
            if id.removesuffix(".repaired") not in self.entries.keys() - {id}
        ]

    @property
    def repairs(self) -> list[Entry]:
        return [repair for entry in self.printed if (repair := self.repair(entry))]

    def repair(self, entry: Entry) -> Entry | None:
        return self.entries.get(f"{entry['id']}.repaired")

    @property
    def findings(self) -> dict[str, list[Entry]]:
        failed = [entry for entry in self.printed if entry["verdict"] in FAILURES]
        ranked = {heading: [e for e in failed if _class(e) == kind] for kind, heading in CLASSES.items()}
        return {heading: entries for heading, entries in ranked.items() if entries}

    def failed_upstream(self, entry: Entry) -> list[Entry]:
        """The failed statements that the paper's own proof of this one uses, directly or through others."""
        reached: dict[str, Entry] = {}
        waiting = list(entry["cites"])
        while waiting:
            id = waiting.pop(0)
            if id in self.entries and id not in reached and id != entry["id"]:
                reached[id] = self.entries[id]
                waiting += reached[id]["cites"]
        return [other for other in reached.values() if other["verdict"] in FAILURES]


def counts(entries: Iterable[Entry]) -> dict[str, int]:
    found = Counter(map(verdict_of, entries))
    return {verdict: found[verdict] for verdict in MEANINGS if found[verdict]}


def papers(report: dict[str, Any]) -> list[Paper]:
    groups: dict[str, dict[str, Entry]] = {}
    for entry in report["results"]:
        groups.setdefault(entry["id"].rpartition("/")[0], {})[entry["id"]] = entry
    return [Paper(key, entries) for key, entries in groups.items()]
