"""A stored result, checked again with no search."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numerics.errors import InputError
from verify.evaluate.point.ball import Point
from verify.judge.evidence import Evidence, Shows, Survey, Witness
from verify.judge.kernel import Refused, require
from verify.judge.storage import restored
from verify.judge.verdicts import InconsistentEvidence, Verdict, examine, verdict
from verify.language.statement import Statement
from verify.language.tree import walk
from verify.notation.text.printer import to_text
from verify.notation.text.syntax import RESERVED

_SIMULATED = (Shows.AGREEMENT, Shows.DYNAMICS, Shows.MISMATCH, Shows.CONTRADICTION, Shows.NOTHING)


@dataclass(frozen=True)
class Recheck:
    """``fault`` is empty if the result stands. ``rests_on`` names what was taken on trust."""

    fault: str = ""
    rests_on: tuple[str, ...] = ()


def as_text(statement: Statement) -> dict[str, Any]:
    return {
        "forall": {name: to_text(domain, statement.domains) for name, domain in statement.variables},
        "assume": [to_text(h, statement.domains) for h in statement.hypotheses],
        "show": to_text(statement.conclusion, statement.domains),
    }


def _plainly_named(statement: Statement) -> bool:
    """A name that is itself a formula would make the statement print as another."""
    used = (
        e.value for e in walk(*statement.domains.values(), *statement.formulas) if e.op in ("var", "fvar")
    )
    return all(name.isidentifier() and name not in RESERVED for name in (*statement.domains, *used))


def recheck(result: dict[str, Any]) -> Recheck:
    """Check one entry of a report: its findings, that they are about what it prints, and its verdict."""
    return guarded(lambda: _recheck(result))


def guarded(check: Callable[[], Recheck]) -> Recheck:
    """The outcome of a check on data from a file, where an exception is a fault of that data."""
    try:
        return check()
    except (Refused, InputError, InconsistentEvidence) as error:
        return Recheck(str(error))
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        # A rule was handed data that no prover would have written.
        return Recheck(f"the result is malformed ({type(error).__name__}: {error})")


def _recheck(result: dict[str, Any]) -> Recheck:
    if result["verdict"] is None:
        return Recheck("the run ended in an internal error")
    claimed = Verdict(result["verdict"])
    if result.get("certificate") is None:
        return Recheck("" if claimed is Verdict.INCONCLUSIVE else "there is no certificate")
    statement, findings = restored(result["certificate"])
    if as_text(statement) != result["statement"] or not _plainly_named(statement):
        return Recheck("the certificate is for another statement than the one printed")
    evidence = [examine(statement, f) for f in findings if not isinstance(f, Survey)]
    # Sample points add nothing to a proof, and can take longer to evaluate.
    if not {Shows.PROOF, Shows.EXAMPLE} <= {item.shows for item in evidence}:
        evidence += [examine(statement, f) for f in findings if isinstance(f, Survey)]
    failures = [f for f in findings if isinstance(f, Witness) and f.shows is not Shows.EXAMPLE]
    printed = [_witness_text(f.point) for f in failures]
    if result["witness"] not in (printed or (None,)):
        return Recheck("the printed witness is not the one that was checked")
    simulated = [
        Evidence(Shows(e["shows"]), e["method"], e["scope"])
        for e in result["evidence"]
        if e["method"] == "simulation" and e["shows"] in _SIMULATED
    ]
    special_case, finished = bool(result.get("special_case")), not result.get("unfinished")
    earned = verdict(evidence + simulated, special_case=special_case, finished=finished)
    if claimed is not Verdict.INCONCLUSIVE and not earned.meets(claimed):
        return Recheck(f"the evidence earns {earned}, not {claimed}")
    audit = result.get("audit", {})
    rows = [
        row for key in ("hypotheses", "bounds") for row in audit.get(key, ()) if row["status"] != "unknown"
    ]
    evidence += simulated + [_necessity(statement, row) for row in rows]
    trusts = sorted({key for item in evidence for key in item.trusts})
    return Recheck(rests_on=(*trusts, *["simulation"] * any(e.method == "simulation" for e in evidence)))


def _witness_text(point: Point) -> dict[str, str]:
    return {name: to_text(value) for name, value in point.items()}


def dropped_text(statement: Statement, item: int | str) -> str:
    """How an audit prints the hypothesis at a position, or a variable's bounds."""
    if isinstance(item, int):
        return to_text(statement.hypotheses[item], statement.domains)
    return f"{item}: {to_text(statement.domains[item])}"


def _necessity(statement: Statement, row: dict[str, Any]) -> Evidence:
    """The evidence for an audit's word that a hypothesis is needed, or is not."""
    item = int(row["drop"]) - 1 if row["drop"].isdecimal() else row["drop"]
    fault = f"the audit does not show that {row['hypothesis']} is {row['status']}"
    require(item != -1 and row["hypothesis"] == dropped_text(statement, item), fault)
    if (row["status"], row["verdict"]) == ("needed", Verdict.REJECTED):
        return Evidence(Shows.CONTRADICTION, "simulation", "")
    wider, lost = statement.without(item)
    stated, (finding,) = restored(row["certificate"])
    require(stated == (wider.showing(lost) if row["implied"] else wider), fault)
    evidence = examine(stated, finding)
    if isinstance(finding, Witness) and finding.shows is not Shows.EXAMPLE:
        require(row["status"] == "needed" and not row["implied"], fault)
        require(row["witness"] == _witness_text(finding.point), fault)
    else:
        require(row["status"] == "unneeded" and evidence.shows is Shows.PROOF, fault)
    return evidence
