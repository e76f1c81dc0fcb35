"""From findings to a verdict."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import TypeAlias

from verify.judge import witnesses
from verify.judge.evidence import SIMULATION, Certificate, Evidence, Shows, Survey, Vacuity, Witness
from verify.judge.kernel import Basis, check, require
from verify.judge.support import survey
from verify.language.statement import Statement
from verify.language.tree import num, truth

Finding: TypeAlias = Certificate | Vacuity | Witness | Survey


class Verdict(StrEnum):
    PROVED = "proved"
    CERTIFIED = "certified"
    SUPPORTED = "supported"
    REFUTED = "refuted"
    REJECTED = "rejected"
    ILL_DEFINED = "ill-defined"
    VACUOUS = "vacuous"
    INCONCLUSIVE = "inconclusive"

    def meets(self, expected: Verdict) -> bool:
        """Whether this verdict is the expected one or a stronger one of its kind."""
        established = (Verdict.PROVED, Verdict.CERTIFIED)
        if expected in (*established, Verdict.SUPPORTED) and self in established:
            return True
        return self is expected or (expected is Verdict.REJECTED and self is Verdict.REFUTED)


class InconsistentEvidence(Exception):
    """Two checked findings cannot both be right: a fault in the toolkit, a model or a simulator."""


def examine(statement: Statement, finding: Finding) -> Evidence:
    """Check one finding against the statement. Raises ``Refused`` if it does not hold up."""
    match finding:
        case Witness():
            return witnesses.examine(statement, finding)
        case Survey():
            return survey.examine(statement, finding)
        case Vacuity():
            basis = check(finding.proof, statement.showing(truth(False)))
            return _proved(Shows.VACUITY, [basis], "no point meets the hypotheses")
        case Certificate(proofs, ()):
            require(len(proofs) == 1, "expected one proof")
            return _proved(Shows.PROOF, [check(proofs[0], statement)], "the whole statement")
        case Certificate(proofs, sizes):
            require(len(proofs) == len(sizes), "expected a proof for each case")
            cases = [statement.core().fixing({name: num(k) for name, k in case.items()}) for case in sizes]
            listed = "; ".join(", ".join(f"{name} = {k}" for name, k in case.items()) for case in sizes)
            return _proved(Shows.PARTIAL_PROOF, list(map(check, proofs, cases)), f"proved only for {listed}")
    raise TypeError(f"not a finding: {finding!r}")


def _proved(shows: Shows, bases: Sequence[Basis], scope: str) -> Evidence:
    methods = list(dict.fromkeys(m for basis in bases for m in basis.methods))
    trusts = tuple(sorted({fact for basis in bases for fact in basis.trusts}))
    return Evidence(
        shows, ", ".join(methods) or "logic", scope, trusts, any(basis.numeric for basis in bases)
    )


_TRUE = {Shows.PROOF, Shows.VACUITY}
_FALSE = {Shows.COUNTEREXAMPLE, Shows.UNDEFINED}
_INCOMPATIBLE = [
    (_TRUE, _FALSE | {Shows.CONTRADICTION}),
    ({Shows.VACUITY}, {Shows.EXAMPLE}),
    # An exact argument about a definition says nothing of dynamics that the definition does not match.
    ({Shows.PROOF} | _FALSE, {Shows.MISMATCH}),
]


def verdict(evidence: Iterable[Evidence], *, special_case: bool = False, finished: bool = True) -> Verdict:
    """The strongest verdict that the evidence allows.

    A proof counts only beside an admissible point, since contradictory hypotheses prove anything. The
    statement of a ``special_case`` stands for a wider claim, which it can refute but only support.
    Nothing is supported unless the planned search and simulation have ``finished``.
    """
    evidence = list(evidence)
    items = {item.shows: item for item in evidence}
    for one, other in _INCOMPATIBLE:
        if one & items.keys() and other & items.keys():
            a, b = items[min(one & items.keys())], items[min(other & items.keys())]
            raise InconsistentEvidence(f"{a.method} ({a.scope}) conflicts with {b.method} ({b.scope})")
    if Shows.COUNTEREXAMPLE in items:
        return Verdict.REFUTED
    if Shows.UNDEFINED in items:
        return Verdict.ILL_DEFINED
    if Shows.VACUITY in items:
        return Verdict.INCONCLUSIVE if special_case else Verdict.VACUOUS
    if Shows.CONTRADICTION in items or Shows.MISMATCH in items:
        return Verdict.REJECTED
    if Shows.PROOF in items and Shows.EXAMPLE in items:
        if special_case:
            return Verdict.SUPPORTED if finished else Verdict.INCONCLUSIVE
        return Verdict.CERTIFIED if items[Shows.PROOF].numeric else Verdict.PROVED
    silent = {item.shows for item in evidence if item.method == SIMULATION} == {Shows.NOTHING}
    agreed = Shows.AGREEMENT in items and Shows.DOUBT not in items and not silent
    return Verdict.SUPPORTED if agreed and finished else Verdict.INCONCLUSIVE
