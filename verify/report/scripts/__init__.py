"""A short script for each refutation, which an author can run with mpmath or fractions alone."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import cache
from hashlib import sha256
from typing import Any

from verify.judge.evidence import Shows, Witness
from verify.judge.kernel import Proof
from verify.judge.storage import restored
from verify.language.domains import membership
from verify.language.rewrite import core
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, integer, walk
from verify.report.scripts import helpers
from verify.report.scripts.source import NoScript, Source

# An encoding named in the first two lines would change how the rest is read, so they hold no claim text.
MARK = "#!/usr/bin/env python3\n# Written by lemmacheck.\n"
MAX_LENGTH = 100_000
MAX_DIGITS = 5000
_QUADRATURE = frozenset(["integral", "expect"])
_ELEMENTARY = frozenset("num var pi array add sub mul div neg pow sqrt exp abs floor min max".split())  # noqa: SIM905
_TRENDS = frozenset(["limit", "diverges", "bigO", "littleo", "asymptotic"])


def script(result: dict[str, Any]) -> str | None:
    """The script for a result of a report. None unless it is refuted, and a short script can show that."""
    if result["verdict"] != "refuted":
        return None
    statement, findings = restored(result["certificate"])
    witness = next(f for f in findings if isinstance(f, Witness) and f.shows is Shows.COUNTEREXAMPLE)
    try:
        text = _written(result, statement, witness)
    except (NoScript, RecursionError):
        return None
    return text if len(text) <= MAX_LENGTH else None


def file_name(id: str) -> str:
    """Distinct ids get distinct names, and none can leave the folder."""
    plain = re.sub(r"[^a-z0-9./-]|^\.", lambda match: f"_{ord(match[0]):x}_", id)
    if len(plain) > 150:
        plain = f"{plain[:100]}_{sha256(id.encode()).hexdigest()[:20]}"
    return f"{plain.replace('/', '__')}.py"


def _written(result: dict[str, Any], statement: Statement, witness: Witness) -> str:
    def prepared(e: Expr) -> Expr:
        return core(e, keep=["quantity"])

    values = {name: prepared(witness.point[name]) for name in statement.domains}
    members = [
        c
        for name, domain in statement.variables
        for c in membership(statement.variable(name), domain)
        if domain.op != "functions"
    ]
    hypotheses = list(dict.fromkeys(map(prepared, [*members, *statement.hypotheses])))
    conclusion = prepared(statement.conclusion)
    roots = [*values.values(), *hypotheses, conclusion]
    source = Source(roots, list(values), list(dict.fromkeys(_suggestions(witness.proof))))
    point = [f"{source.name(x)} = {source.number(value)}" for x, value in values.items()]
    conditions = "".join(f"\n    {source.text(h)}," for h in hypotheses) + "\n" * bool(hypotheses)
    source.assuming = False
    checks = [
        f"admissible = all([{conditions}])",
        'print("The witness meets every hypothesis:", admissible)',
        f"conclusion = {source.text(conclusion, loud=True)}",
        'print("The conclusion holds:", conclusion)',
        "raise SystemExit(0 if admissible and not conclusion else 1)",
    ]
    body = "\n\n\n".join(filter(None, ["\n".join(point), *source.definitions, "\n".join(checks)]))
    library = _helpers_for(body)
    code = "\n\n\n".join([*library, body])
    parts = list(walk(*roots))
    exact = "mp." not in code and all(e.op != "pow" or integer(e.args[1]) is not None for e in parts)
    opening = [_heading(result, parts, exact), _imports(code, exact), _setting(result, parts, exact)]
    return "\n".join([*opening, "", "", code, ""])


def _suggestions(proof: Proof | None) -> Iterator[Expr]:
    """What the certificate puts in for quantified variables is among these."""

    def within(data: Any) -> Iterator[Expr]:
        if isinstance(data, Expr) and data.kind == "number" and data.ops <= _ELEMENTARY and data.size < 60:
            yield data
        elif isinstance(data, dict | list | tuple):
            for item in data.values() if isinstance(data, dict) else data:
                yield from within(item)

    waiting, seen = [proof] if proof else [], set()
    while waiting:
        step = waiting.pop(0)
        if id(step) not in seen:
            seen.add(id(step))
            yield from within(step.data)
            waiting += step.premises


@cache
def _library() -> dict[str, str]:
    """The source of each helper, without annotations."""
    functions = [n for n in ast.parse(inspect.getsource(helpers)).body if isinstance(n, ast.FunctionDef)]
    for function in functions:
        function.returns = None
        for argument in ast.walk(function.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
    return {function.name: ast.unparse(function) for function in functions}


def _helpers_for(code: str) -> list[str]:
    needed: set[str] = set()
    waiting = [code]
    while waiting:
        named = {n.id for n in ast.walk(ast.parse(waiting.pop())) if isinstance(n, ast.Name)}
        waiting += [_library()[name] for name in named & _library().keys() - needed]
        needed |= named
    return [text for name, text in _library().items() if name in needed]


def _sampled(e: Expr) -> bool:
    finite = e.op in ("forall", "exists") and e.args[1].op == "integers" and all(e.args[1].value)
    return e.op in _TRENDS or (e.op in ("forall", "exists") and not finite)


def _heading(result: dict[str, Any], parts: list[Expr], exact: bool) -> str:
    lines = [
        ": ".join(filter(None, [f"A counterexample to {result['id']}", result["title"]])),
        f"Claim: {result['statement']['show']}",
        "Exits with 0 if the witness meets the hypotheses and breaks the conclusion.",
        "The arithmetic is exact." if exact else "Needs mpmath. Numbers within TOLERANCE count as equal.",
    ]
    if any(map(_sampled, parts)):
        lines.append(
            "Limits and infinite quantifiers are only sampled here; the report has the exact argument."
        )
    comments = ["".join(c if c.isprintable() else " " for c in line)[:400] for line in lines]
    return MARK + "".join(f"# {line}\n" for line in comments)


def _imports(code: str, exact: bool) -> str:
    needed = [
        "from decimal import Decimal" * ("Decimal(" in code),
        "from fractions import Fraction" * exact,
        "from functools import cache" * ("@cache" in code),
        "from itertools import product\nfrom random import Random" * ("def gaussian_mean" in code),
        "from mpmath import mp" * (not exact),
    ]
    return "".join(f"{line}\n" for line in needed if line)


def _setting(result: dict[str, Any], parts: list[Expr], exact: bool) -> str:
    """The tolerance lies well below the gap at the witness, and the precision well below the tolerance."""
    if exact:
        return "Q, TOLERANCE = Fraction, 0"
    gap = 0
    for evidence in result["evidence"]:
        with suppress(InvalidOperation):
            gap = max(gap, -Decimal(evidence.get("difference", "1")).adjusted())
    numbers = [e.value for e in parts if e.op == "num"]
    height = max([0, *(max(abs(x.numerator), x.denominator).bit_length() * 3 // 10 for x in numbers)])
    series = any(e.op in ("sum", "product") and any(map(infinity, e.args[1:3])) for e in parts)
    if series or any(e.op in _QUADRATURE and (e.op != "expect" or e.args[1].op != "discrete") for e in parts):
        tolerance, digits = 8 + gap, 20 + gap + height
    elif any(e.op == "limit" for e in parts):
        tolerance, digits = max(6, gap + 2), 600 + gap
    else:
        tolerance = 25 + gap + 2 * height + 150 * any(map(_sampled, parts))
        digits = 2 * tolerance
    digits, tolerance = min(digits, MAX_DIGITS), min(tolerance, MAX_DIGITS // 2)
    return f"mp.dps = {digits}\nQ, TOLERANCE = mp.mpf, mp.mpf(10) ** -{tolerance}"
