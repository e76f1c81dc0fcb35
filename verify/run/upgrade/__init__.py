"""Opens a report of format 1. The upgrade is untrusted: what it returns still has to pass ``recheck``.

A result keeps its statement, its points and its verdict. Its proofs are fitted to today's rules, and all
that was printed from the statement or from a proof is printed again.
"""

from __future__ import annotations

import dataclasses
import json
import re
from decimal import Decimal
from typing import Any

from numerics.errors import InputError
from verify.judge.certificates import goals
from verify.judge.evidence import Certificate, Finding, Shows, Survey, Vacuity, Witness
from verify.judge.examine import examine
from verify.judge.facts import in_words
from verify.judge.kernel import Goal, Proof, Refused, require
from verify.judge.recheck import as_text, dropped_text, printed
from verify.judge.sides import SIDES, same_value
from verify.judge.storage import restored, stored
from verify.judge.verdicts import Verdict
from verify.judge.witnesses import obligation
from verify.language.rewrite import canonical, core, transform
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, negation, node, truth, walk
from verify.notation.text.claimfile import read_entry
from verify.notation.text.parser import parse_formula
from verify.notation.text.printer import to_text
from verify.run.upgrade.steps import Mender

Json = dict[str, Any]
_REAL = r""", ['"]real['"](?=\))"""


def upgraded(result: Json) -> Json:
    """One result of format 1 in today's format. Raises ``Refused`` if a proof cannot be completed."""
    if result.get("certificate") is None:
        return result
    # The old printer nested the means that it held as one, so the text is compared before they are joined.
    stated = restored(result["certificate"])[0].mapped(lambda e: transform(e, _divergence))
    _require_printed(result["statement"], stated)
    mender = Mender()
    statement, findings = _mended(result["certificate"], mender)
    new = result | printed(statement, findings) | _described(result, statement, findings, mender)
    new["witness"] = _point_text(result, findings)
    new["certificate"] = stored(statement, findings, result.get("special_case", ""))
    if "audit" in result:
        rows = {
            key: [_row(row, result["statement"], statement, mender) for row in result["audit"].get(key, ())]
            for key in ("hypotheses", "bounds")
        }
        new["audit"] = result["audit"] | rows
    return new


def _divergence(e: Expr) -> Expr:
    """In format 1, an equation between a limit and ±oo said that the body diverges."""
    for side, end in (e.args, e.args[::-1]) if e.op in ("eq", "ne") else ():
        limit, sign = side if side.op == "limit" else core(side), infinity(core(end))
        if limit.op == "limit" and sign:
            x, point, body = limit.args
            found = node("diverges", x, point, body if sign > 0 else -body, value=limit.value)
            return found if e.op == "eq" else negation(found)
    return e


def _joint(e: Expr) -> Expr:
    """In format 1, means that are directly nested were one joint mean."""
    if e.op != "expect" or core(e.args[2]).op != "expect":
        return e
    x, law, body = e.args
    return node("expect", x, law, body if body.op == "expect" else core(body), value=True)


def _today(item: Any) -> Any:
    """Stored data, with each formula in the form that now has its meaning."""
    match item:
        case Expr() if not item.ops.isdisjoint(("limit", "expect")):
            return transform(item, lambda e: _joint(_divergence(e)))
        case Statement():
            return item.mapped(_today)
        case dict():
            return {key: _today(value) for key, value in item.items()}
        case list():
            return list(map(_today, item))
    return item


def _mended(certificate: Json, mender: Mender) -> tuple[Statement, list[Finding]]:
    statement, findings = restored(certificate, changed=_today)

    def proof(old: Proof, goal: Goal) -> Proof:
        new = mender.mended(old, goal)
        if new is None:
            raise Refused("a stored proof does not check, and the provers could not complete it")
        return new

    def mended(finding: Finding) -> Finding:
        match finding:
            case Certificate(proofs, sizes):
                pairs = zip(proofs, goals(statement, finding), strict=True)
                return Certificate(tuple(proof(old, goal) for old, goal in pairs), sizes)
            case Vacuity(old):
                return Vacuity(proof(old, statement.showing(truth(False))))
            case Witness(shows, point, Proof() as old):
                return dataclasses.replace(finding, proof=proof(old, obligation(statement, shows, point)))
        return finding

    return statement, list(map(mended, findings))


def _require_printed(text: Json, statement: Statement) -> None:
    """The old text has to be the statement, though its printer did not always call a limit real.

    Nor did it put the name of a measured quantity in quotation marks.
    """
    roots = (*statement.domains.values(), *statement.formulas)
    names = sorted({e.value[0] for e in walk(*roots) if e.op == "measured"})

    def matches(old: str, new: str) -> bool:
        for name in (name for name in names if json.dumps(name) not in old):
            new = new.replace(json.dumps(name), name)
        parts = re.split(_REAL, new)
        return re.fullmatch(f"(?:{_REAL})?".join(map(re.escape, parts)), old) is not None

    def meaning(stated: Statement) -> Statement:
        return stated.core().mapped(canonical)

    old, new = _lines(text), _lines(as_text(statement))
    if len(old) != len(new) or not all(map(matches, old, new)):
        try:
            same = meaning(read_entry({"id": "old", **text}).statement) == meaning(statement)
        except InputError:
            same = False
        require(same, "the certificate is for another statement than the one printed")


def _lines(text: Json) -> list[str]:
    return [*(f"{name}: {domain}" for name, domain in text["forall"].items()), *text["assume"], text["show"]]


def _point_text(result: Json, findings: list[Finding]) -> Json | None:
    """The witness as it is printed today, if the old text reads as the same values."""
    old: Json | None = result["witness"]
    points = {f.shows: f.point for f in findings if isinstance(f, Witness)}
    point = points.get(Shows.COUNTEREXAMPLE, points.get(Shows.UNDEFINED))
    if point is None or old is None or old.keys() != point.keys():
        return old

    def today(text: str, value: Expr) -> str:
        same = text == to_text(value) or canonical(core(parse_formula(text))) is canonical(core(value))
        return to_text(value) if same else text

    return {name: today(text, point[name]) for name, text in old.items()}


def _rounded(text: str) -> str:
    """A side that was a ball may be exact today."""
    exact = re.fullmatch(r"(-?\d+)(?:/(\d+))?", text)
    return f"{Decimal(exact[1]) / Decimal(exact[2] or 1):.20e}" if exact else text


def _described(result: Json, statement: Statement, findings: list[Finding], mender: Mender) -> Json:
    """What a result says of its proofs. One that the provers have completed may need balls, or lose them."""
    evidence = [examine(statement, f) for f in findings if not isinstance(f, Survey)]
    checked = {item.shows.value: item for item in evidence}
    listed = []
    for entry in result["evidence"]:
        if item := checked.get(entry["shows"]):
            entry = entry | {"method": item.method, "scope": item.scope}
            entry |= {key: value for key, value in item.details.items() if key == "checked_by"}
            for key in entry.keys() & item.details.keys() & {*SIDES}:
                if same_value(entry[key], _rounded(item.details[key])):
                    entry[key] = item.details[key]
        listed.append(entry)
    shown = {entry["shows"] for entry in listed}
    trusts = in_words(
        k for e in evidence if e.shows in shown or e.shows is not Shows.EXAMPLE for k in e.trusts
    )
    verdict = result["verdict"]
    if verdict in (Verdict.PROVED, Verdict.CERTIFIED) and statement.core() in mender.filled:
        verdict = (Verdict.CERTIFIED if checked[Shows.PROOF].numeric else Verdict.PROVED).value
    return {"evidence": listed, "trusts": trusts, "verdict": verdict}


def _old_text(text: Json, item: int | str) -> str:
    return str(text["assume"][item] if isinstance(item, int) else f"{item}: {text['forall'][item]}")


def _row(row: Json, text: Json, statement: Statement, mender: Mender) -> Json:
    """An audit's row on one hypothesis, or on one variable's bounds."""
    item = int(row["drop"]) - 1 if row["drop"].isdecimal() else row["drop"]
    if row["hypothesis"] == _old_text(text, item):
        row = row | {"hypothesis": dropped_text(statement, item)}
    if row.get("certificate") is None:
        return row
    wider, findings = _mended(row["certificate"], mender)
    return row | {"certificate": stored(wider, findings), "witness": _point_text(row, findings)}
