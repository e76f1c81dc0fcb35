"""A statement and its findings as JSON, for checking again later without any search."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any

from numerics.errors import InputError
from verify.judge.evidence import Certificate, Finding, Shows, Survey, Vacuity, Witness
from verify.judge.kernel import Proof, frozen
from verify.language.codec import decode, encode
from verify.language.statement import Statement


def stored(statement: Statement, findings: Iterable[Finding], special_case: str = "") -> dict[str, Any]:
    """Proof steps go into one table, premises first, so that a repeated subproof is written once.

    The proofs that a certificate refers to are already stored, and go under the key ``earlier``.
    """
    steps: list[Any] = []
    earlier: dict[str, Any] = {}
    position: dict[Hashable, int] = {}
    visited: dict[int, int] = {}
    findings = list(findings)  # keeps each proof alive while its id is in use

    def step(proof: Proof) -> int:
        if id(proof) not in visited:
            premises = [step(premise) for premise in proof.premises]
            key = (proof.rule, frozen(proof.data), *premises)
            if key not in position:
                position[key] = len(steps)
                steps.append([proof.rule, proof.data, premises])
            visited[id(proof)] = position[key]
        return visited[id(proof)]

    def item(finding: Finding) -> list[Any]:
        match finding:
            case Certificate(proofs, sizes):
                earlier.update(finding.earlier)
                return ["certificate", list(map(step, proofs)), sizes]
            case Vacuity(proof):
                return ["vacuity", step(proof)]
            case Witness(shows, point, Proof() as proof, found_by):
                return ["witness", shows.value, list(point.items()), step(proof), found_by]
            case Survey(points, samples, coverage, doubt):
                return [
                    "survey",
                    [list(p.items()) for p in points],
                    samples,
                    coverage,
                    *filter(None, [doubt]),
                ]
        raise TypeError(f"not a checked finding: {finding!r}")

    data = {"statement": statement, "findings": list(map(item, findings)), "steps": steps}
    document = encode(data | {"special_case": special_case})
    return document | {"earlier": earlier} if earlier else document


def restored(
    document: dict[str, Any], changed: Callable[[Any], Any] = lambda data: data
) -> tuple[Statement, list[Finding]]:
    """The inverse of :func:`stored`. Nothing in the findings has been checked yet.

    ``changed`` gets the decoded data first, which is how an earlier format is read.
    """
    proofs: list[Proof] = []

    def finding(item: Any) -> Finding:
        match item:
            case ["certificate", roots, sizes]:
                return Certificate(
                    tuple(proofs[i] for i in roots), tuple(sizes), dict(document.get("earlier", {}))
                )
            case ["vacuity", root]:
                return Vacuity(proofs[root])
            case ["witness", shows, point, root, found_by]:
                return Witness(Shows(shows), dict(point), proofs[root], found_by)
            case ["survey", points, samples, coverage, *doubt]:
                return Survey(tuple(map(dict, points)), samples, coverage, *doubt)
        raise ValueError("an unknown kind of finding")

    try:
        data = changed(decode(document))
        for rule, datum, premises in data["steps"]:
            proofs.append(Proof(rule, datum, tuple(proofs[i] for i in premises)))
        if not isinstance(data["statement"], Statement):
            raise TypeError("no statement")
        return data["statement"], list(map(finding, data["findings"]))
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"a stored certificate is damaged: {error}") from error
