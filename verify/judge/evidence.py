"""What finders hand to the judge, and what the judge makes of each item."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, TypeAlias

from verify.evaluate.point.ball import Point
from verify.judge.kernel import Proof

# The methods whose evidence can support a claim, and only once their work has finished.
SEARCH, SIMULATION = "search", "simulation"


class Shows(StrEnum):
    PROOF = "proof"
    PARTIAL_PROOF = "partial proof"
    VACUITY = "vacuity"
    EXAMPLE = "example"  # an admissible point
    COUNTEREXAMPLE = "counterexample"
    UNDEFINED = "undefined"
    AGREEMENT = "agreement"  # admissible points or simulations at which the conclusion held
    DYNAMICS = "dynamics"  # quantities measured from the dynamics equal their definitions
    MISMATCH = "mismatch"  # one does not
    UNCONFIRMED = "unconfirmed"  # a definition was evaluated, and its simulator said nothing at any point
    UNTESTED = "untested"  # a definition could not be held against its simulator, or not at the witness
    CONTRADICTION = "contradiction"  # a simulation contradicts the conclusion
    DOUBT = "doubt"  # the conclusion seems to fail somewhere, but that was not established
    REMARK = "remark"  # what the provers have to say of a claim that they did not prove
    NOTHING = "nothing"  # an attempt too weak to count, or a reason why none was possible


@dataclass(frozen=True)
class Evidence:
    """One checked finding. ``scope`` says in words what it covers, and ``details`` is plain JSON."""

    shows: Shows
    method: str
    scope: str
    trusts: tuple[str, ...] = ()
    numeric: bool = False
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Certificate:
    """A proof of the statement, or with ``sizes`` only of the cases where integers have those values.

    ``earlier`` has by name the stored proofs that it refers to, each after those that it refers to itself.
    """

    proofs: tuple[Proof, ...]
    sizes: tuple[dict[str, int], ...] = ()
    earlier: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Vacuity:
    """A proof of ``false`` from the domains and hypotheses."""

    proof: Proof


@dataclass(frozen=True)
class Witness:
    """A value for each variable, with a proof of ``witnesses.obligation``.

    ``shows`` is ``EXAMPLE``, ``COUNTEREXAMPLE`` or ``UNDEFINED``. The default proof is evaluation; a
    finder that could not decide the point that way leaves None, for a prover to fill in.
    """

    shows: Shows
    point: Point
    proof: Proof | None = field(default=Proof("logic.evaluate"))
    found_by: str = "search"


@dataclass(frozen=True)
class Survey:
    """Points for the judge to evaluate, and an account of the wider search that found nothing.

    ``doubt`` is a reason to expect a failure at the first point, which the search could not decide.
    """

    points: tuple[Point, ...]
    samples: int = 0
    coverage: str = ""
    doubt: str = ""


Finding: TypeAlias = Certificate | Vacuity | Witness | Survey
