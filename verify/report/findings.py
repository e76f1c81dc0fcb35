"""A paper's findings, grouped by cause and ranked by consequence."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from verify.report.headlines import headline_of
from verify.report.outline import Entry, Paper
from verify.report.terminal import FAILURES, fails

# From the gravest down. A failure without a class is near the end if it was expected.
CLASSES = {
    "unexpected": "Failed claims",
    "result": "Results that fail as printed",
    "empty": "Statements that say nothing",
    "missing hypothesis": "Missing hypotheses",
    "proof step": "Steps of proofs",
    "typo": "Typos",
    "expected": "Further counterexamples",
    "wording": "Wording",
}


@dataclass(frozen=True)
class Section:
    """Each group is a finding, followed by those that it causes."""

    kind: str
    groups: list[list[Entry]]

    @property
    def heading(self) -> str:
        return CLASSES[self.kind]


def _class(entry: Entry) -> str:
    return (entry["finding"] or "expected") if entry["met"] else "unexpected"


def lacks_correction(entry: Entry) -> bool:
    """For a claim without one: whether a reader would look for it."""
    return bool(entry["finding"]) and fails(entry) and not entry.get("cause")


def _groups(paper: Paper) -> list[list[Entry]]:
    def listed(entry: Entry | None) -> bool:
        return bool(entry and (entry["verdict"] in FAILURES or (entry["finding"] and entry["met"])))

    # A correction that fails is shown beside its statement, which is therefore listed.
    found = {e["id"]: e for e in paper.printed if listed(e) or listed(paper.repair(e))}

    def first_cause(id: str) -> str:
        path: list[str] = []
        while id in found and id not in path:
            path.append(id)
            id = found[id].get("cause") or (paper.whole(found[id]) or {}).get("id", "")
        return min(path[path.index(id) :]) if id in path else path[-1]

    groups: dict[str, list[Entry]] = {}
    for id, entry in found.items():
        group = groups.setdefault(cause := first_cause(id), [found[cause]])
        group += [entry] * (id != cause)
    return list(groups.values())


def ranked(paper: Paper) -> list[Section]:
    """A group has the class of its gravest member.

    Within a class, a stated consequence comes first, then a headline theorem, then the finding with more
    that rests on it, or that fails within it.
    """
    resting = Counter(other["id"] for entry in paper.printed for other in paper.failed_upstream(entry))
    resting += Counter(entry["id"].rpartition(".")[0] for entry in paper.printed if fails(entry))
    order = list(CLASSES)

    def gravest(group: list[Entry]) -> str:
        surprises = [
            repair for e in group if (repair := paper.repair(e)) and fails(repair) and not repair["met"]
        ]
        return min(map(_class, group + surprises), key=order.index)

    def weight(group: list[Entry]) -> tuple[bool, bool, int]:
        return (
            any(e.get("consequence") for e in group),
            any(headline_of(paper, e) for e in group),
            sum(1 + resting[e["id"]] for e in group),
        )

    groups = sorted(_groups(paper), key=weight, reverse=True)
    sections = (Section(kind, [group for group in groups if gravest(group) == kind]) for kind in order)
    return [section for section in sections if section.groups]
