"""What a proof of a statement, of some of its cases or of its vacuity establishes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from verify.judge.evidence import Certificate, Evidence, Shows, Vacuity
from verify.judge.kernel import NONE, Basis, Checked, Goal, Pending, Refused, check, pending, require
from verify.judge.storage import restored
from verify.language.statement import Statement
from verify.language.tree import num, truth


def goals(statement: Statement, certificate: Certificate) -> list[Goal]:
    """What each of a certificate's proofs has to show."""
    cases = [{name: num(k) for name, k in case.items()} for case in certificate.sizes]
    return [statement.core().fixing(case) for case in cases] or [statement]


def stored_proof(document: dict[str, Any]) -> Pending:
    """Check the steps of a proof that is stored for others to refer to."""
    match restored(document):
        case statement, [Certificate((proof,), ())]:
            return pending(proof, statement)
    raise Refused("only the proof of a whole statement can be referred to")


def examine(
    statement: Statement, finding: Certificate | Vacuity, checked: Mapping[str, Checked] = NONE
) -> Evidence:
    """``checked`` has the earlier results that need no second look."""
    if isinstance(finding, Vacuity):
        basis = check(finding.proof, statement.showing(truth(False)))
        return _evidence(Shows.VACUITY, [basis], "no point meets the hypotheses")
    checked = dict(checked)
    for name, document in finding.earlier.items():
        if name not in checked:
            checked[name] = stored_proof(document).given(checked)
    cases = goals(statement, finding)
    require(len(finding.proofs) == len(cases), "expected a proof for each case")
    bases = [check(proof, case, checked) for proof, case in zip(finding.proofs, cases, strict=True)]
    if not finding.sizes:
        return _evidence(Shows.PROOF, bases, "the whole statement")
    listed = "; ".join(", ".join(f"{name} = {k}" for name, k in case.items()) for case in finding.sizes)
    return _evidence(Shows.PARTIAL_PROOF, bases, f"proved only for {listed}")


def _evidence(shows: Shows, bases: Sequence[Basis], scope: str) -> Evidence:
    basis = Basis.of(bases)
    return Evidence(shows, ", ".join(basis.methods) or "logic", scope, basis.trusts, basis.numeric)
