"""Why a claim has its verdict, as plain data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from verify.explain.prose import Line, Symbols, Words, by_name, listed, phrase, within_reason
from verify.explain.steps import Part, Teller
from verify.judge.certificates import goals
from verify.judge.evidence import Certificate, Finding, Shows, Vacuity, Witness
from verify.judge.storage import restored
from verify.language.statement import Statement
from verify.language.tree import Expr, eq, truth, var, walk
from verify.notation.tex.latex import to_latex
from verify.notation.text.printer import to_text

MOST_LINES = 400
_LEFT_TO = {"algebra.z3": "z3", "boxes.cover": "interval arithmetic"}


def _proofs(statement: Statement, finding: Finding) -> Iterator[tuple[Words, Part]]:
    if isinstance(finding, Vacuity):
        yield (
            ["The hypotheses contradict one another."],
            Part(finding.proof, statement.showing(truth(False)).core()),
        )
    elif isinstance(finding, Certificate):
        for proof, goal, sizes in zip(
            finding.proofs, goals(statement, finding), finding.sizes or [{}], strict=True
        ):
            case = listed(eq(var(name), k) for name, k in sizes.items())
            yield phrase("Only for {case}:", case=case) if case else [], Part(proof, goal.core())


def proof_lines(statement: Statement, findings: Iterable[Finding]) -> list[Line]:
    """The proofs among some checked findings."""
    teller, symbols = Teller(), Symbols.of(statement)
    for heading, part in (pair for finding in findings for pair in _proofs(statement, finding)):
        teller.lines += [Line(0, heading)] * bool(heading)
        teller.tell(part, symbols, 1 if heading else 0)
    lines = teller.legend + teller.lines[:MOST_LINES]
    if more := len(teller.lines[MOST_LINES:]):
        lines.append(Line(0, [f"The proof goes on for {more:,} lines, which the certificate holds."]))
    if helpers := [name for rule, name in _LEFT_TO.items() if rule in teller.folded]:
        lines.append(
            Line(0, [f"Some side conditions, not shown here, were left to {' and to '.join(helpers)}."])
        )
    return lines


def _witness_lines(statement: Statement, witness: Witness) -> list[Line]:
    """The point itself is shown with the result, in the form that a reader can use."""
    symbols, failure = (
        Symbols.of(statement),
        "false" if witness.shows is Shows.COUNTEREXAMPLE else "undefined",
    )
    given = listed(statement.hypotheses)
    met = phrase("The hypotheses hold there: {given}.", given=given) if given else []
    words = phrase("But {claim} is {failure} there.", claim=statement.conclusion, failure=failure)
    return [symbols.line(0, line) for line in (met, words) if line]


def _definitions(statement: Statement, lines: list[Line]) -> Iterator[Line]:
    formulas = [word for line in lines for word in line.words if isinstance(word, Expr)]
    for e in walk(*formulas):
        if e.op == "quantity":
            yield Line(0, phrase("Write {name} for {value}.", name=e, value=within_reason(e.args[0])))
    if any(x.startswith("τ") and x not in statement.domains for e in formulas for x in e.free):
        yield Line(0, ["Each τ stands for a trace or an inner product that multiplying out brings in."])


def explanation(certificate: dict[str, Any]) -> list[dict[str, Any]]:
    """Of a stored certificate that has been checked."""
    statement, findings = restored(certificate)
    failures = (Shows.COUNTEREXAMPLE, Shows.UNDEFINED)
    witnesses = [f for shows in failures for f in findings if isinstance(f, Witness) and f.shows is shows]
    whole = [f for f in findings if isinstance(f, Vacuity) or (isinstance(f, Certificate) and not f.sizes)]
    lines = (
        _witness_lines(statement, witnesses[0])
        if witnesses
        else proof_lines(statement, whole[-1:] or findings)
    )
    return as_data([*_definitions(statement, lines), *lines])


def as_data(lines: Iterable[Line]) -> list[dict[str, Any]]:
    """Each line with its depth and its words, of which a formula is a pair of text and LaTeX."""

    @cache
    def word(x: Expr | str) -> str | list[str]:
        return x if isinstance(x, str) else [to_text(by_name(x)).replace("**", "^"), to_latex(x)]

    return [{"depth": line.depth, "words": list(map(word, line.words))} for line in lines]
