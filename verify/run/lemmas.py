"""The proofs of claims that others use, each found once in a run and then referred to.

A claim's proof depends only on the claim and the effort, never on which worker came first.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from verify.files import write_atomically
from verify.judge.certificates import stored_proof
from verify.judge.evidence import Certificate
from verify.judge.kernel import REFERENCE, Checked, Goal, Proof
from verify.judge.storage import restored, stored
from verify.language.rewrite import substitute
from verify.language.statement import Statement
from verify.language.tree import Expr
from verify.prove.citations import Use, prove_using
from verify.prove.engine import Cost, Prover
from verify.prove.scalars.exact import without_z3
from verify.run.advice import open_subgoal

Json = dict[str, Any]


@dataclass(frozen=True)
class _Found:
    """A stored proof, with the class of tactics that found it and what the judge made of it."""

    name: str
    document: Json
    cost: Cost
    checked: Checked


# What this process has read from the folder of a run, so that it checks each proof only once.
_read: dict[Path, _Found] = {}


def _stored(id: str, statement: Statement, proof: Proof) -> tuple[str, Json]:
    """A proof as others refer to it, under a name that no other proof has."""
    document = stored(statement.core(), [Certificate((proof,))])
    return f"{id}@{hashlib.sha256(json.dumps(document).encode()).hexdigest()[:12]}", document


class Lemmas:
    """Proves a claim after those that it uses. The workers of a run share their proofs through ``folder``."""

    def __init__(self, steps: Mapping[Cost, int], folder: Path | None = None) -> None:
        self.checked: dict[str, Checked] = {}
        self._steps, self._folder = steps, folder
        self._found: dict[str, _Found] = {}
        self._attempts: dict[str, tuple[Prover, list[Cost]]] = {}

    def certificate(self, claim: Use, cost: Cost) -> Certificate | None:
        """A proof by tactics up to this class, with the stored proofs that it refers to."""
        *used, _ = order = list(claim.closure())
        if not self._prove_all(order, cost):
            return None
        _, (own,) = restored(self._found[claim.key].document)
        assert isinstance(own, Certificate)
        earlier = (self._found[use.key] for use in used)
        return replace(own, earlier={found.name: found.document for found in earlier})

    def refutation(self, claim: Use, point: Mapping[str, Expr], goal: Goal, cost: Cost) -> Proof | None:
        """A proof of what a counterexample has to show, by the claims that the refuted one uses.

        A witness refers to nothing, so their proofs are written out.
        """
        *used, _ = claim.closure()
        if not self._prove_all(used, cost):
            return None
        written: dict[str, Proof] = {}

        def whole(proof: Proof) -> Proof:
            if proof.rule == REFERENCE:
                return written[proof.data]
            return replace(proof, premises=tuple(map(whole, proof.premises)))

        for found in (self._found[use.key] for use in used):
            _, (certificate,) = restored(found.document)
            assert isinstance(certificate, Certificate)
            written[found.name] = whole(certificate.proofs[0])
        uses = [
            replace(use, values={name: substitute(value, point) for name, value in use.values.items()})
            for use in claim.uses
        ]
        proofs = {use.key: written[self._found[use.key].name] for use in uses}
        return prove_using(Prover(hints=claim.hints), goal, uses, proofs, steps=self._steps[cost], cost=cost)

    def remarks(self, claim: Use) -> list[str]:
        """What the provers have to say of a claim that they did not prove."""
        if claim.key not in self._attempts:
            return []
        prover, goal = self._attempts[claim.key][0], claim.statement.core()
        return prover.remarks or [open_subgoal(goal, prover.trail(goal))]

    def _prove_all(self, uses: Sequence[Use], cost: Cost) -> bool:
        """Each after those that it uses. One that another worker is busy with is put off while it can be."""
        waiting = {use.key: use for use in uses}
        while waiting:
            ready = [use for use in waiting.values() if all(other.key not in waiting for other in use.uses)]
            if not self._prove(waiting.pop(min(ready, key=self._is_taken).key), cost):
                return False
        return True

    def _is_taken(self, use: Use) -> bool:
        path = self._path(use)
        mine = use.key in self._attempts
        return not mine and path is not None and path.with_suffix(".begun").exists() and not path.exists()

    def _prove(self, use: Use, cost: Cost) -> bool:
        """All that this claim uses has been proved."""
        found = self._found.get(use.key) or self._shared(use) or self._search(use, cost)
        if found is None:
            return False
        self._found[use.key], self.checked[found.name] = found, found.checked
        return found.cost <= cost

    def _search(self, use: Use, most: Cost) -> _Found | None:
        prover, tried = self._attempts.setdefault(use.key, (Prover(hints=use.hints), []))
        if path := self._path(use):
            with contextlib.suppress(OSError):
                path.with_suffix(".begun").touch()
        used = {other.key: self._found[other.key] for other in use.uses}
        references = {key: Proof(REFERENCE, found.name) for key, found in used.items()}
        least = max((found.cost for found in used.values()), default=Cost.CHEAP)
        for cost in (cost for cost in Cost if least <= cost <= most and cost not in tried):
            tried.append(cost)
            goal, steps = use.statement.core(), self._steps[cost]
            if proof := prove_using(prover, goal, use.uses, references, steps=steps, cost=cost):
                name, document = _stored(use.id, use.statement, without_z3(proof, goal))
                if path:
                    with contextlib.suppress(OSError):  # the others then prove it for themselves
                        write_atomically(path, json.dumps([name, document, cost]).encode())
                return self._judged(name, document, cost)
        return None

    def _judged(self, name: str, document: Json, cost: int) -> _Found:
        return _Found(name, document, Cost(cost), stored_proof(document).given(self.checked))

    def _path(self, use: Use) -> Path | None:
        return self._folder and self._folder / f"{use.key}.{max(self._steps.values())}.proof"

    def _shared(self, use: Use) -> _Found | None:
        path = self._path(use)
        if path is None or not path.exists():
            return None
        if path not in _read:
            name, document, cost = json.loads(path.read_bytes())
            # A time limit of z3 can make two workers find different proofs of a claim that this one uses.
            if not references(document) <= self.checked.keys():
                return None
            _read[path] = self._judged(name, document, cost)
        return _read[path] if references(_read[path].document) <= self.checked.keys() else None


def references(certificate: Json) -> set[str]:
    """The names of the proofs that a stored certificate refers to."""
    return {data for rule, data, _ in certificate["data"]["steps"] if rule == REFERENCE}


def holders(result: Json) -> Iterator[Json]:
    """The parts of a result that have a certificate: itself, and the rows of its audit."""
    audit = result.get("audit", {})
    parts = (result, *audit.get("hypotheses", ()), *audit.get("bounds", ()))
    ends = (row[side] for row in audit.get("constants", ()) for side in ("lower", "upper") if row[side])
    return (part for part in (*parts, *ends) if part.get("certificate"))


def share(report: Json) -> None:
    """Move the proofs that results refer to into the report's table, which holds each one once."""
    table: Json = report.setdefault("proofs", {})
    for part in (part for result in report["results"] for part in holders(result)):
        part["certificate"] = dict(part["certificate"])
        table |= part["certificate"].pop("earlier", {})
    used = {name.rpartition("@")[0] for name in table}
    for result in report["results"]:
        if result["id"] in used and result["certificate"]:
            result["certificate"] = _referring(result, table)


def _referring(result: Json, table: Json) -> Json:
    """A result's certificate, with a reference in place of its proof if the table has that."""
    statement, findings = restored(result["certificate"])
    for i, finding in enumerate(findings):
        if isinstance(finding, Certificate) and not finding.sizes:
            name, _ = _stored(result["id"], statement, finding.proofs[0])
            findings[i] = Certificate((Proof(REFERENCE, name),)) if name in table else finding
    return stored(statement, findings, result["special_case"])
