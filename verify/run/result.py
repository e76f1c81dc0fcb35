"""The result of checking one claim, as plain data."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from verify.judge.evidence import Evidence, Finding, Shows, Witness
from verify.judge.facts import in_words
from verify.judge.recheck import as_text, printed
from verify.judge.storage import stored
from verify.judge.verdicts import Verdict, expectation_met, verdict
from verify.notation.tex.latex import statement_latex
from verify.notation.tex.named import named_latex
from verify.run.bundles import command, paper_title
from verify.run.claim import Claim, annotations_of
from verify.run.lemmas import share
from verify.run.options import Options

FORMAT = 2


class InternalError(RuntimeError):
    """An unexpected exception, or evidence that conflicts. It is never turned into a verdict."""


@dataclass(frozen=True)
class Result:
    """``verdict`` is None only beside an ``error``. ``docs/running.md`` describes the other fields."""

    id: str
    verdict: str | None
    expected: str
    witness: dict[str, str] | None = None
    seconds: float = 0.0
    evidence: list[dict[str, Any]] = field(default_factory=list)
    trusts: dict[str, str] = field(default_factory=dict)
    reason: str = ""
    cut_off: str = ""
    error: str = ""
    title: str = ""
    source: str = ""
    paper: str = ""
    command: str = ""
    family: str = ""
    finding: str = ""
    note: str = ""
    special_case: str = ""
    cites: list[str] = field(default_factory=list)
    uses: list[str] = field(default_factory=list)
    statement: dict[str, Any] | None = None
    latex: dict[str, Any] | None = None
    plots: list[dict[str, str]] = field(default_factory=list)
    certificate: dict[str, Any] | None = None
    unfinished: list[str] = field(default_factory=list)
    cached: bool = False
    explanation: list[dict[str, Any]] = field(default_factory=list)
    link: dict[str, Any] | None = None
    cause: str = ""
    consequence: str = ""
    headline: str = ""
    auxiliary: bool | None = None
    named: dict[str, Any] | None = None

    @property
    def met(self) -> bool:
        """Whether the verdict is as expected, and no simulator that could contradict it was cut off."""
        return self.verdict is not None and expectation_met(
            Verdict(self.verdict), Verdict(self.expected), self.unfinished
        )

    @property
    def as_expected(self) -> bool:
        """Whether the verdict is the expected one, or a stronger one of its kind."""
        return self.verdict is not None and Verdict(self.verdict).meets(Verdict(self.expected))

    def to_json(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in dataclasses.fields(self)} | {"met": self.met}

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {value}" for name, value in (self.witness or {}).items())
        return f"<{self.id}: {self.verdict or 'error'}{f' at {values}' if values else ''}>"

    def _repr_latex_(self) -> str | None:
        if self.latex is None:
            return None
        values = ",\\ ".join(self.latex.get("witness", ()))
        where = f"\\text{{ at }} {values}" if values else ""
        return f"$${self.latex['conclusion']} \\qquad \\textbf{{{self.verdict}}} {where}$$"


def from_json(data: dict[str, Any]) -> Result:
    return Result(**{f.name: data[f.name] for f in dataclasses.fields(Result) if f.name in data})


def described(claim: Claim) -> Result:
    """What can be said of a claim before any work on it."""
    stated, named = not claim.unchecked, named_latex(claim.statement, claim.definitions)
    return Result(
        claim.id,
        Verdict.INCONCLUSIVE.value,
        claim.expect.value,
        paper=paper_title(claim),
        command=command(claim),
        named=dataclasses.asdict(named) if named else None,
        cites=list(claim.cites),
        uses=list(dict.fromkeys(use.id for use in claim.uses)),
        statement=as_text(claim.statement) if stated else None,
        latex=dataclasses.asdict(statement_latex(claim.statement)) if stated else None,
        **annotations_of(claim),
    )


def with_findings(claim: Claim, blank: Result, findings: Sequence[Finding]) -> Result:
    """``blank`` with the certificate, and with the witness that breaks the claim if there is one."""
    failed = any(isinstance(f, Witness) and f.shows is not Shows.EXAMPLE for f in findings)
    shown = printed(claim.statement, findings) if failed else {}
    return dataclasses.replace(
        blank,
        witness=shown.get("witness"),
        link=shown.get("link"),
        latex=shown.get("latex", blank.latex),
        certificate=None if claim.unchecked else stored(claim.statement, findings, claim.special_case),
    )


def concluded(result: Result, evidence: Sequence[Evidence], unfinished: list[str]) -> Result:
    """``result`` with the judge's verdict on the evidence."""
    decided = verdict(evidence, special_case=bool(result.special_case), finished=not unfinished)
    listed = _worth_listing(evidence, decided)
    return dataclasses.replace(
        result,
        verdict=decided.value,
        evidence=[
            {"method": e.method, "scope": e.scope, "shows": e.shows.value, **e.details} for e in listed
        ],
        trusts=in_words(key for e in listed for key in e.trusts),
        reason=_reason(evidence) if decided is Verdict.INCONCLUSIVE else "",
        unfinished=unfinished,
    )


def _worth_listing(evidence: Sequence[Evidence], decided: Verdict) -> list[Evidence]:
    """The decisive items first, without those that a failure has overtaken."""
    failed = decided in (Verdict.REFUTED, Verdict.REJECTED, Verdict.ILL_DEFINED)
    # What the provers left open is of no use beside a proof or a failure, nor beside a suspect point.
    moot = (
        any(e.shows in (Shows.PROOF, Shows.DOUBT) for e in evidence) or failed or decided is Verdict.VACUOUS
    )
    evidence = [e for e in evidence if not (moot and e.shows is Shows.REMARK and e.method == "provers")]
    overtaken = {Shows.EXAMPLE, Shows.AGREEMENT, Shows.DOUBT, Shows.NOTHING} if failed else set()
    last = [Shows.DYNAMICS, Shows.EXAMPLE]
    order = [s for s in Shows if s not in last] + last
    return sorted((e for e in evidence if e.shows not in overtaken), key=lambda e: order.index(e.shows))


def _reason(evidence: Sequence[Evidence]) -> str:
    kinds = {e.shows for e in evidence}
    if Shows.UNCONFIRMED in kinds:
        return next(e.scope for e in evidence if e.shows is Shows.UNCONFIRMED)
    if Shows.VACUITY in kinds:
        return "no point meets the hypotheses in the special case that was checked"
    if Shows.PROOF in kinds:
        return "the conclusion follows from the hypotheses, but no point that meets them was found"
    reasons = [e.scope for e in evidence if e.shows in (Shows.DOUBT, Shows.NOTHING)]
    return "; ".join(reasons) or "no proof, no counterexample, and no point at which it could be evaluated"


def exit_status(results: Iterable[Result]) -> int:
    """0 if no claim missed, 4 after an internal error, 3 if all misses were left open, and else 1."""
    missed = {Verdict.INCONCLUSIVE if r.as_expected else r.verdict for r in results if not r.met}
    return 0 if not missed else 4 if None in missed else 3 if missed == {Verdict.INCONCLUSIVE} else 1


def document(
    results: Iterable[Result], options: Options, *, complete: bool = False, left_out: Sequence[str] = ()
) -> dict[str, Any]:
    """What ``--json`` prints and ``report.json`` holds. ``complete`` marks a run of a whole collection."""
    report = {
        "format": FORMAT,
        "complete": complete,
        "seed": options.seed,
        "effort": options.effort,
        "left_out": list(left_out),
        "results": [result.to_json() for result in results],
    }
    share(report)
    return report
