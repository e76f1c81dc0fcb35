"""The papers of a report: their statements, corrections and auxiliary claims, and how each fared."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from verify.report.terminal import FAILURES, REMARKS, VERDICTS, fails, is_remark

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
    "empty": "Its hypotheses cannot hold, or its bound says nothing. This is not counted as failing.",
    "wording": "An edge case or a loose remark, and no error. This is not counted as failing.",
}
# Each verdict has a mark as well as a colour, for print and for readers who cannot tell the colours apart.
MARKS = dict(zip((*VERDICTS, "error", *REMARKS), "✓✓~✗✗∅∅?!○✎", strict=True))
PROOFS = ("proved", "certified")
EXTRACTION = "The text was machine-extracted, so some of these may not be the authors'."
LABELLED = (
    "The encodings, their classes and their notes are model-labelled: a language model wrote them from "
    "machine-extracted text. A verdict is about the statement as encoded."
)
_OURS = re.compile(r"a lemma for|this project", re.IGNORECASE)


def verdict_of(entry: Entry) -> str:
    return entry["verdict"] or "error"


def tone(entry: Entry) -> str:
    """What a result is counted and coloured as."""
    return entry["finding"] if is_remark(entry) else verdict_of(entry)


def verdict_line(entry: Entry) -> str:
    """The verdict, with all that qualifies it."""
    words = verdict_of(entry)
    if words == "supported":
        tried = {item["method"] for item in entry["evidence"] if item["shows"] == "agreement"}
        methods = [method for method in ("search", "simulation") if method in tried]
        words += f" by {' and '.join(methods)}" * bool(methods)
    words += " in a special case" * bool(entry["special_case"])
    return f"{entry['finding']} ({words})" if is_remark(entry) else words


@dataclass(frozen=True)
class Paper:
    """The results whose ids share the part before the slash. The steps of LaTeX sources have no key."""

    key: str | None
    entries: dict[str, Entry]

    @property
    def bundled(self) -> bool:
        return any(entry["paper"] for entry in self.entries.values())

    @property
    def title(self) -> str:
        titles = (entry["paper"] or entry.get("file") for entry in self.entries.values())
        return next(filter(None, titles), self.key or ("Steps" if self.key is None else "Claims"))

    @cached_property
    def printed(self) -> list[Entry]:
        """Every entry but the corrections that stand beside another."""
        return [e for id, e in self.entries.items() if not self._corrects(id)]

    def _corrects(self, id: str) -> bool:
        original = id.removesuffix(".repaired")
        beside = original != id and {id, original} <= self.entries.keys() and not self._corrects(original)
        return beside and not self.entries[id].get("auxiliary")

    def repair(self, entry: Entry) -> Entry | None:
        id = f"{entry['id']}.repaired"
        return self.entries.get(id) if self._corrects(id) else None

    def whole(self, entry: Entry) -> Entry | None:
        """The claim X of which X.part is a part or a side check: it has the same source, and no class."""
        other = self.entries.get(entry["id"].rpartition(".")[0])
        same = other and entry["source"] and entry["source"] == other["source"] and not entry["finding"]
        return other if other and same and (other["verdict"] in FAILURES or not fails(entry)) else None

    def is_auxiliary(self, entry: Entry) -> bool:
        if (marked := entry.get("auxiliary")) is not None:
            return bool(marked)
        return not entry.get("headline") and bool(_OURS.match(entry["source"]) or self.whole(entry))

    @cached_property
    def kinds(self) -> dict[str, list[Entry]]:
        """Every entry, under the heading by which it is counted."""
        kinds = {
            "Statements": [e for e in self.printed if not self.is_auxiliary(e)],
            "Corrections": [repair for e in self.printed if (repair := self.repair(e))],
            "Auxiliary lemmas and side checks": [e for e in self.printed if self.is_auxiliary(e)],
        }
        return {heading: entries for heading, entries in kinds.items() if entries}

    def failed_upstream(self, entry: Entry) -> list[Entry]:
        """The failed statements that the paper's own proof of this one uses, directly or through others."""
        reached: dict[str, Entry] = {}
        waiting = list(entry["cites"])
        while waiting:
            id = waiting.pop(0)
            if id in self.entries and id not in reached and id != entry["id"]:
                reached[id] = self.entries[id]
                waiting += reached[id]["cites"]
        return [other for other in reached.values() if fails(other)]


def counts(entries: Iterable[Entry]) -> dict[str, int]:
    found = Counter(map(tone, entries))
    return {verdict: found[verdict] for verdict in MEANINGS if found[verdict]}


def papers(report: dict[str, Any]) -> list[Paper]:
    groups: dict[str | None, dict[str, Entry]] = {None: {}} if "unchecked" in report else {}
    for entry in report["results"]:
        key = None if "order" in entry else entry["id"].rpartition("/")[0]
        groups.setdefault(key, {})[entry["id"]] = entry
    return [Paper(key, entries) for key, entries in groups.items()]
