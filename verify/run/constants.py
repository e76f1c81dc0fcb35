"""The best constant of a bound over a class, between one that is refuted and one that is proved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil, floor, log10
from random import Random
from typing import Any

from verify.judge.constants import bound_at, with_constant
from verify.judge.evidence import Shows, Witness
from verify.judge.kernel import Refused
from verify.judge.recheck import constant_text
from verify.judge.storage import restored
from verify.judge.verdicts import Verdict
from verify.language.domains import SCALAR_DOMAINS
from verify.language.tree import num, rational
from verify.notation.text.printer import terminating
from verify.run.claim import Claim, restated
from verify.run.necessity import Checker, Row, decisive, proved
from verify.run.options import Options
from verify.search.classes.constants import least_constant
from verify.search.classes.settings import Settings

USUAL_STEPS = 3


def estimated(
    claim: Claim, certificate: dict[str, Any], options: Options
) -> list[tuple[dict[str, Fraction], float]]:
    """The numbers of the counterexample, or else usual ones, with the worst case there in floats."""
    settings = Settings(claim.statement.core(), Random(options.seed))
    findings = restored(certificate)[1]
    failures = [f.point for f in findings if isinstance(f, Witness) and f.shows is Shows.COUNTEREXAMPLE]
    scalars = [
        n for n, d in claim.statement.variables if d.op in SCALAR_DOMAINS and n not in settings.elastic
    ]
    for point in (*failures, *settings.several(USUAL_STEPS, 1)):
        numbers = {name: value for name in scalars if (value := rational(point[name])) is not None}
        try:
            constant = (
                least_constant(bound_at(claim.statement, numbers)) if len(numbers) == len(scalars) else None
            )
        except Refused:
            return []
        if constant is not None:
            return [(numbers, constant)]
    return []


def _candidates(estimate: float, side: str) -> Iterator[Fraction]:
    """Ever further from the estimate. A tight bound is often a simple fraction."""
    simple = Fraction(estimate).limit_denominator(max(200, min(10**4, round(30 / estimate))))
    if side == "upper" and abs(simple - estimate) < 3e-6 * estimate:
        yield simple
    for digits in (5, 4, 3, 2):
        unit = Fraction(10) ** (floor(log10(estimate)) + 1 - digits)
        yield unit * (ceil(estimate / unit + 0.5) if side == "upper" else floor(estimate / unit - 0.5))


def _written(constant: Fraction) -> str:
    return terminating(constant) or str(constant)


def bracketed(
    estimates: Sequence[tuple[Claim, tuple[dict[str, Fraction], float]]], options: Options, check: Checker
) -> list[tuple[Claim, Row]]:
    """A row for each estimate. Its ``lower`` or ``upper`` is None if nothing near was refuted or proved."""
    rows, waiting = [], []
    for claim, (numbers, estimate) in estimates:
        bound = bound_at(claim.statement, numbers)
        at = {name: str(value) for name, value in numbers.items()}
        row: Row = {"at": at, "show": constant_text(bound), "lower": None, "upper": None}
        rows.append((claim, row))
        waiting += [(claim, bound, row, side, _candidates(estimate, side)) for side in ("lower", "upper")]
    while trying := [(item, c) for item in waiting if (c := next(item[-1], None)) is not None]:
        changed = [restated(claim, with_constant(bound, num(c))) for (claim, bound, *_), c in trying]
        for other, ((*_, side, _), _) in zip(changed, trying, strict=True):
            other.hints, other.uses, other.starts, other.at, other.prove = (), (), (), (), side == "upper"
        waiting = []
        for (item, constant), result in zip(trying, check(changed, options), strict=True):
            *_, row, side, _ = item
            if proved(result) if side == "upper" else result.verdict == Verdict.REFUTED:
                found = {"constant": _written(constant), "witness": result.witness}
                row[side] = found | {"certificate": decisive(result)}
            elif result.error:
                row["error"] = result.error
            else:
                waiting.append(item)
    return rows
