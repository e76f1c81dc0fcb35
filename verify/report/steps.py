"""The steps of a paper, in the form in which a compiler names places."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from verify.report.terminal import detail_lines, summary, tally

Entry = dict[str, Any]
_FEW = 5


def in_order(report: Entry) -> list[Entry]:
    """The steps of papers, checked or not. Only one that was not has no ``id``."""
    entries = [*(r for r in report["results"] if "order" in r), *report.get("unchecked", ())]
    return sorted(entries, key=lambda entry: entry["order"])


def name(entry: Entry) -> str:
    if entry["step"] is None:
        return entry["label"] or "display"
    return f"step {entry['step']}" + (f" of {entry['label']}" if entry["label"] else "")


def count(report: Entry) -> str:
    """Of steps and of displays, both checked and not."""
    results = [result for result in report["results"] if "order" in result]
    touched, left = ({entry["display"] for entry in part} for part in (results, report["unchecked"]))
    partly = f", {len(touched & left)} in part" * bool(touched & left)
    shares = f"{len(touched - left)} checked{partly}, {len(left - touched)} not"
    displays = f"{_several(report['displays'], 'display')}: {shares}"
    steps = f"{_several(len(results), 'step')}: {tally(results)}" if results else "No step was checked"
    return f"{steps}; {len(report['unchecked'])} unchecked. {displays}."


def _several(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _reading(result: Entry) -> Iterator[str]:
    statement = result["statement"]
    yield f"read as: {statement['show']}"
    if statement["forall"]:
        yield "for all: " + "; ".join(f"{name}: {domain}" for name, domain in statement["forall"].items())
    yield from (f"given: {text}" for text in statement["assume"])


def paper_summary(report: Entry, *, brief: bool = False) -> str:
    """Each step in the paper's order, or if ``brief`` only those that fail the run."""
    lines = []
    quiet = [entry for entry in report["unchecked"] if not entry["blocking"]]
    hidden = {entry["order"] for entry in quiet[0 if brief else _FEW :]}
    for entry in in_order(report):
        start = f"{entry['file']}:{entry['line']}: {name(entry)}: "
        if brief and entry.get("met"):
            continue
        if "id" in entry:
            lines.append(
                start + (entry["verdict"] or "internal error") + ", cut off" * bool(entry["cut_off"])
            )
            details = [*_reading(entry), *(() if entry["met"] else detail_lines(entry))]
            lines += [f"  {line}" for line in details]
        elif entry["order"] not in hidden:
            lines.append(f"{start}not checked: {entry['reason']}")
    if hidden and not brief:
        lines.append(
            f"{len(hidden)} more are not checked and do not fail the run; --json and --out list them."
        )
    others = [result for result in report["results"] if "order" not in result]
    lines += filter(None, [summary(others, report["left_out"]), count(report)])
    if len(others) == len(report["results"]):
        lines.append("`lemmacheck draft` suggests the comments that declare a paper's names.")
    return "\n".join(lines)
