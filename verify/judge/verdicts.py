"""From findings to a verdict."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from enum import StrEnum

from verify.judge.evidence import SIMULATION, Evidence, Shows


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


def expectation_met(found: Verdict, expected: Verdict, unfinished: Collection[str]) -> bool:
    """Whether the verdict is as expected, and no simulator that could contradict it was cut off."""
    return found.meets(expected) and SIMULATION not in unfinished


class InconsistentEvidence(Exception):
    """Two checked findings cannot both be right: a fault in the toolkit, a model or a simulator."""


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
    if Shows.UNCONFIRMED in items:
        return Verdict.INCONCLUSIVE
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
    silent = {item.shows for item in evidence if item.method == SIMULATION} - {Shows.UNTESTED} == {
        Shows.NOTHING
    }
    agreed = Shows.AGREEMENT in items and Shows.DOUBT not in items and not silent
    return Verdict.SUPPORTED if agreed and finished else Verdict.INCONCLUSIVE
