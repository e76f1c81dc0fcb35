"""Plain text for the terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

FAILURES = ("refuted", "rejected", "ill-defined", "vacuous")
VERDICTS = ("proved", "certified", "supported", *FAILURES, "inconclusive")
# Classes of finding that no author would call an error.
REMARKS = ("empty", "wording")
_FEW = 5


def is_remark(result: dict[str, Any]) -> bool:
    """A class excuses only the verdict that was expected."""
    return bool(result["met"]) and result["finding"] in REMARKS


def fails(result: dict[str, Any]) -> bool:
    return result["verdict"] in FAILURES and not is_remark(result)


def statement_lines(result: dict[str, Any]) -> Iterator[str]:
    yield ": ".join(filter(None, [result["id"], result["title"]]))
    statement = result["statement"] or {"forall": {}, "assume": [], "show": ""}
    rows = [
        ("source", result["source"]),
        *(("forall", f"{name}: {domain}") for name, domain in statement["forall"].items()),
        *((f"assume {i}", text) for i, text in enumerate(statement["assume"], 1)),
        ("show", statement["show"]),
        ("covers", result["special_case"]),
        ("expect", result["expected"] + (f" ({result['finding']})" if result["finding"] else "")),
        ("note", result["note"]),
    ]
    yield from (f"  {label:<9} {text}" for label, text in rows if text)


def sides(evidence: dict[str, Any]) -> str:
    """The comparison that fails at a witness, in numbers."""
    if "least_eigenvalue" in evidence:
        return f"the least eigenvalue of the symmetric part is {evidence['least_eigenvalue']}"
    if not {"left", "right", "relation"} <= evidence.keys():
        return ""
    gap = f" (left minus right is {evidence['difference']})" if "difference" in evidence else ""
    return f"{evidence['left']} {evidence['relation']} {evidence['right']} is false{gap}"


def false_link(result: dict[str, Any]) -> str:
    link = result.get("link")
    return f"step {link['step']} of {link['of']} is false: {link['show']}" if link else ""


def detail_lines(result: dict[str, Any]) -> Iterator[str]:
    yield from filter(None, [false_link(result)])
    if result["witness"]:
        yield at(result["witness"]).lstrip()
    for evidence in result["evidence"]:
        yield from filter(None, [sides(evidence)])
        # A simulation that came to nothing matters even beside a proof, whose definitions it was to check.
        skipped = evidence["method"] == "simulation" and not result["reason"]
        if evidence["shows"] not in ("example", "nothing", "doubt") or skipped:
            yield f"{evidence['method']}: {evidence['scope']}"
    if result["special_case"]:
        yield f"covers only: {result['special_case']}"
    if result["uses"]:
        unproved = all(evidence["shows"] != "proof" for evidence in result["evidence"])
        why = " (a proof needs theirs, and their hypotheses to hold here)"
        yield f"uses: {', '.join(result['uses'])}" + why * (unproved and result["verdict"] not in FAILURES)
    if result.get("cached"):
        yield "from the cache"
    if result["trusts"]:
        yield f"trusts: {', '.join(result['trusts'])}"
    yield from filter(None, [left_open(result), *result["error"].splitlines()])


def left_open(result: dict[str, Any]) -> str:
    """Why the claim is inconclusive, or where the work on it was stopped."""
    unfinished = " and the ".join(result.get("unfinished", ()))
    return (result["cut_off"] or result["reason"]) + f"; the {unfinished} did not finish" * bool(unfinished)


def cut_off_lines(results: Sequence[dict[str, Any]]) -> list[str]:
    stopped = [f"  {r['id']} ({r['verdict']}): {left_open(r)}" for r in results if r["cut_off"]]
    return ["Cut off:", *stopped] if stopped else []


def headline(result: dict[str, Any]) -> str:
    verdict = result["verdict"] or "internal error"
    if result["special_case"]:
        verdict += " in a special case"
    if result["cut_off"]:
        verdict += ", cut off"
    if not result["met"] and result["expected"] not in ("supported", result["verdict"]):
        verdict += f" (expected {result['expected']})"
    return f"{result['id']}: {verdict}" + (f" [{result['finding']}]" if result["finding"] else "")


def tally(results: Sequence[dict[str, Any]]) -> str:
    counts = Counter(r["finding"] if is_remark(r) else r["verdict"] or "internal error" for r in results)
    verdicts = ", ".join(f"{counts[v]} {v}" for v in (*VERDICTS, *REMARKS, "internal error") if counts[v])
    stopped = sum(bool(result["cut_off"]) for result in results)
    cached = sum(bool(result.get("cached")) for result in results)
    return verdicts + f"; {stopped} cut off" * bool(stopped) + f"; {cached} from the cache" * bool(cached)


def summary(results: Sequence[dict[str, Any]], left_out: Sequence[str] = ()) -> str:
    """Misses first and in full, then the expected failures, what was cut off or left out, and the count."""
    missed = [r for r in results if not r["met"]]
    findings = [r for r in results if r["met"] and fails(r)]
    brief = len(results) > _FEW
    lines = []
    for result in missed + ([] if brief else [r for r in results if r["met"]]):
        lines += [headline(result), *(f"  {line}" for line in detail_lines(result))]
    if brief and findings:
        lines += ["Fail as printed, as expected:", *(f"  {headline(result)}" for result in findings)]
    if brief and (remarks := list(filter(is_remark, results))):
        lines += ["Remarks:", *(f"  {headline(result)}" for result in remarks)]
    lines += cut_off_lines(results) if brief else []
    lines += [f"Left out: {line}" for line in left_out]
    if len(results) > 1:
        lines.append(f"{len(results)} claims: {tally(results)}; {len(missed)} not as expected")
    return "\n".join(lines)


def at(point: dict[str, str] | None) -> str:
    return " at " + ", ".join(f"{name} = {value}" for name, value in point.items()) if point else ""
