"""A stored result, checked again with no search."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any

from numerics.errors import InputError
from verify.evaluate.point.ball import Point
from verify.judge.constants import bound_at, with_constant
from verify.judge.evidence import SIMULATION, Evidence, Finding, Shows, Survey, Witness
from verify.judge.examine import examine
from verify.judge.kernel import NONE, Checked, Refused, require
from verify.judge.shown import value_latex, value_text
from verify.judge.sides import SIDES, false_link, same_value
from verify.judge.storage import restored
from verify.judge.verdicts import InconsistentEvidence, Verdict, expectation_met, verdict
from verify.language.domains import interval
from verify.language.dropping import without
from verify.language.rewrite import transform
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import node, num, var, walk
from verify.notation.tex.latex import statement_latex, to_latex
from verify.notation.text.printer import to_text
from verify.notation.text.syntax import RESERVED

_RIGOROUS = (
    Shows.PROOF,
    Shows.PARTIAL_PROOF,
    Shows.VACUITY,
    Shows.EXAMPLE,
    Shows.COUNTEREXAMPLE,
    Shows.UNDEFINED,
)
# What the data of a file can raise: a refusal, or an error over something that no run would have written.
DAMAGE = (
    *(Refused, InputError, InconsistentEvidence, ShapeError),
    *(LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError),
)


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


def printed(statement: Statement, findings: Iterable[Finding]) -> dict[str, Any]:
    """The statement as text and typeset, and the witness that breaks it, as a result holds them."""
    points = {f.shows: f.point for f in findings if isinstance(f, Witness)}
    point = points.get(Shows.COUNTEREXAMPLE, points.get(Shows.UNDEFINED))
    latex = asdict(statement_latex(statement))
    if point:
        latex["witness"] = [f"{to_latex(statement.variable(x))} = {value_latex(v)}" for x, v in point.items()]
    witness = None if point is None else {name: value_text(point[name]) for name in statement.domains}
    link, links = None, statement.conclusion.args
    if point is not None and (position := false_link(statement.conclusion, point)) is not None:
        link = {"step": position + 1, "of": len(links), "show": to_text(links[position], statement.domains)}
    return {"statement": as_text(statement), "latex": latex, "witness": witness, "link": link}


def damage(error: Exception) -> str:
    """One of the exceptions in ``DAMAGE``, as the fault of a result."""
    foreseen = isinstance(error, Refused | InputError | InconsistentEvidence)
    return str(error) if foreseen else f"the result is malformed ({type(error).__name__}: {error})"


def recheck(result: dict[str, Any], checked: Mapping[str, Checked] = NONE) -> Recheck:
    """Check one entry of a report: its findings, its verdict, and all that it prints about them.

    ``checked`` has the proofs from the report's table that it refers to.
    """
    try:
        return Recheck(rests_on=_recheck(result, checked))
    except DAMAGE as error:
        return Recheck(damage(error))


def _recheck(result: dict[str, Any], checked: Mapping[str, Checked]) -> tuple[str, ...]:
    require(result["verdict"] is not None, "the run ended in an internal error")
    claimed, unfinished = Verdict(result["verdict"]), result.get("unfinished", ())
    if "met" in result:
        met = expectation_met(claimed, Verdict(result["expected"]), unfinished)
        require(result["met"] is met, f"the expectation is {'' if met else 'not '}met, against what it says")
    if result.get("certificate") is None:
        require(claimed is Verdict.INCONCLUSIVE and result.get("witness") is None, "there is no certificate")
        _require_listed(result, [])
        return ()
    statement, findings = restored(result["certificate"])
    _require_printed(result, statement, findings)
    evidence = [examine(statement, f, checked) for f in findings if not isinstance(f, Survey)]
    _require_listed(result, evidence)
    # Sample points add nothing to a proof or a counterexample, and can take longer to evaluate.
    kinds = {item.shows for item in evidence}
    if not {Shows.PROOF, Shows.EXAMPLE} <= kinds and Shows.COUNTEREXAMPLE not in kinds:
        evidence += [examine(statement, f) for f in findings if isinstance(f, Survey)]
    evidence += [
        Evidence(Shows(e["shows"]), e["method"], e["scope"])
        for e in result["evidence"]
        if e["method"] == SIMULATION and e["shows"] not in _RIGOROUS
    ]
    earned = verdict(evidence, special_case=bool(result.get("special_case")), finished=not unfinished)
    require(earned is claimed, f"the evidence earns {earned}, not {claimed}")
    audit = result.get("audit", {})
    rows = (row for key in ("hypotheses", "bounds") for row in audit.get(key, ()))
    evidence += [_necessity(statement, row, checked) for row in rows if row["status"] != "unknown"]
    evidence += [item for row in audit.get("constants", ()) for item in _bracket(statement, row, checked)]
    simulated = any(e.method == SIMULATION and e.shows is not Shows.NOTHING for e in evidence)
    return (*sorted({key for item in evidence for key in item.trusts}), *[SIMULATION] * simulated)


def _require_printed(result: dict[str, Any], statement: Statement, findings: list[Finding]) -> None:
    due = printed(statement, findings)
    require(
        result["statement"] == due["statement"] and _plainly_named(statement),
        "the certificate is for another statement than the one printed",
    )
    require(result.get("link") in (None, due["link"]), "the link that is named is not the false one")
    require(result["witness"] == due["witness"], "the printed witness is not the one that was checked")
    require(
        json.dumps(result["latex"], sort_keys=True) == json.dumps(due["latex"], sort_keys=True),
        "the typeset statement or witness is not the one that was checked",
    )
    require(
        result.get("special_case", "") == result["certificate"]["data"]["special_case"],
        "the result and its certificate disagree on whether the statement is a special case",
    )


def _require_listed(result: dict[str, Any], evidence: list[Evidence]) -> None:
    """What a result says of its proofs and witnesses, and of what they trust, is what the judge finds."""
    found = {item.shows: item for item in evidence}
    listed = [entry for entry in result.get("evidence", ()) if entry["shows"] in _RIGOROUS]
    for entry in listed:
        fault = f"the {entry['shows']} is not as the result describes it"
        require(entry["shows"] in found, fault)
        item = found[entry["shows"]]
        due = {"method": item.method, "scope": item.scope, "shows": item.shows, **item.details}
        for key, value in entry.items():
            require(
                key in due and (value == due[key] or (key in SIDES and same_value(value, due[key]))), fault
            )
    # The example is left out of a result that has failed.
    shown = {entry["shows"] for entry in listed}
    trusts = {key for e in evidence if e.shows in shown or e.shows is not Shows.EXAMPLE for key in e.trusts}
    require(set(result.get("trusts", ())) == trusts, "the result does not list what its proofs trust")


def _witness_text(point: Point) -> dict[str, str]:
    return {name: value_text(value) for name, value in point.items()}


def dropped_text(statement: Statement, item: int | str) -> str:
    """How an audit prints the hypothesis at a position, or a variable's bounds."""
    if isinstance(item, int):
        return to_text(statement.hypotheses[item], statement.domains)
    return f"{item}: {to_text(statement.domains[item])}"


def _necessity(statement: Statement, row: dict[str, Any], checked: Mapping[str, Checked]) -> Evidence:
    """The evidence for an audit's word that a hypothesis is needed, or is not."""
    item = int(row["drop"]) - 1 if row["drop"].isdecimal() else row["drop"]
    fault = f"the audit does not show that {row['hypothesis']} is {row['status']}"
    require(item != -1 and row["hypothesis"] == dropped_text(statement, item), fault)
    if (row["status"], row["verdict"]) == ("needed", Verdict.REJECTED):
        return Evidence(Shows.CONTRADICTION, "simulation", "")
    wider, lost = without(statement, item)
    stated, (finding,) = restored(row["certificate"])
    require(stated == (wider.showing(lost) if row["implied"] else wider), fault)
    evidence = examine(stated, finding, checked)
    if isinstance(finding, Witness) and finding.shows is not Shows.EXAMPLE:
        require(row["status"] == "needed" and not row["implied"], fault)
        require(row["witness"] == _witness_text(finding.point), fault)
    else:
        require(row["status"] == "unneeded" and evidence.shows is Shows.PROOF, fault)
    return evidence


def constant_text(bound: Statement) -> str:
    """How an audit prints a bound whose best constant it brackets."""
    wider, constant = bound.introducing(var("K"), interval())
    claim = with_constant(wider, constant).conclusion
    plain = transform(
        claim, lambda e: node("norm", *e.args) if e.op == "fro" and not e.args[0].shape[1:] else e
    )
    return to_text(plain, wider.domains)


def _bracket(statement: Statement, row: dict[str, Any], checked: Mapping[str, Checked]) -> list[Evidence]:
    """The evidence that a bound fails with the lower constant of an audit, and holds with the upper."""
    bound = bound_at(statement, {name: Fraction(text) for name, text in row["at"].items()})
    require(row["show"] == constant_text(bound), "the audit brackets the constant of another bound")
    found = []
    for side, shows in (("lower", Shows.COUNTEREXAMPLE), ("upper", Shows.PROOF)):
        if (end := row[side]) is not None:
            fault = f"the audit does not show the {side} bound {end['constant']} on the best constant"
            stated, (finding,) = restored(end["certificate"])
            require(stated == with_constant(bound, num(Fraction(end["constant"]))), fault)
            found.append(examine(stated, finding, checked))
            witness = _witness_text(finding.point) if isinstance(finding, Witness) else None
            require(found[-1].shows is shows and end["witness"] == witness, fault)
    return found
