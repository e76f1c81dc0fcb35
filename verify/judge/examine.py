"""Each kind of finding goes to its own check. A survey only supports, so no trusted module imports this."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from verify.judge import certificates, witnesses
from verify.judge.evidence import Certificate, Evidence, Finding, Shows, Survey, Vacuity, Witness
from verify.judge.kernel import NONE, Checked
from verify.judge.sides import sides
from verify.judge.support import survey
from verify.language.statement import Statement


def examine(statement: Statement, finding: Finding, checked: Mapping[str, Checked] = NONE) -> Evidence:
    """Check one finding against the statement. Raises ``Refused`` if it does not hold up.

    ``checked`` has earlier results that a proof may refer to.
    """
    match finding:
        case Witness(Shows.COUNTEREXAMPLE, point):
            evidence = witnesses.examine(statement, finding)
            return replace(evidence, details=evidence.details | sides(statement.conclusion, point))
        case Witness():
            return witnesses.examine(statement, finding)
        case Survey():
            return survey.examine(statement, finding)
        case Certificate() | Vacuity():
            return certificates.examine(statement, finding, checked)
    raise TypeError(f"not a finding: {finding!r}")
