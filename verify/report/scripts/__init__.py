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
from verify.judge.shown import value_text
from verify.judge.storage import restored
from verify.language.domains import membership
from verify.language.members import MEMBERS
from verify.language.rewrite import core
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, integer, walk
from verify.report.scripts import helpers, members
from verify.report.scripts.runs import RunSource
from verify.report.scripts.source import NoScript, Source

# An encoding named in the first two lines would change how the rest is read, so they hold no claim text.
MARK = "#!/usr/bin/env python3\n# Written by lemmacheck.\n"
MAX_LENGTH = 100_000
MAX_NESTING = 2
_CONTINUOUS = ("normal", "uniform", "gaussian", "mvnormal", "sphere")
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


def _nesting(roots: list[Expr]) -> int:
    """How many quadratures lie one inside another."""
    depth: dict[Expr, int] = {}
    for e in walk(*roots):
        is_quadrature = e.op == "integral" or (e.op == "expect" and e.args[1].op in _CONTINUOUS)
        depth[e] = is_quadrature + max((depth[a] for a in e.args), default=0)
    return max(depth.values())


def _written(result: dict[str, Any], statement: Statement, witness: Witness) -> str:
    def prepared(e: Expr) -> Expr:
        return core(e, keep=["quantity"])

    values = {name: prepared(witness.point[name]) for name in statement.domains}
    inside = [
        c
        for name, domain in statement.variables
        for c in membership(statement.variable(name), domain)
        if domain.op != "functions"
    ]
    hypotheses = list(dict.fromkeys(map(prepared, [*inside, *statement.hypotheses])))
    conclusion = prepared(statement.conclusion)
    roots = [*values.values(), *hypotheses, conclusion]
    if _nesting(roots) > MAX_NESTING:
        raise NoScript("the quadratures would take hours")
    suggestions = list(dict.fromkeys(_suggestions(witness.proof)))
    given = {name: value for name, value in values.items() if value.op in MEMBERS}
    source = RunSource(roots, values, suggestions) if given else Source(roots, list(values), suggestions)
    point = [
        (_comment(f"{x}: {value_text(value)}") if x in given else "")
        + f"{source.name(x)} = {source.number(value)}"
        for x, value in values.items()
    ]
    # A member is checked last, at all the points that have been visited.
    hypotheses.sort(key=lambda h: h.op == "belongs_to")
    conditions = "".join(f"\n    {source.text(h)}," for h in hypotheses) + "\n" * bool(hypotheses)
    source.assuming = False
    meets = [f"admissible = all([{conditions}])", 'print("The witness meets every hypothesis:", admissible)']
    breaks = [
        f"conclusion = {source.text(conclusion, loud=True)}",
        'print("The conclusion holds:", conclusion)',
    ]
    checks = [*breaks, *meets] if given else [*meets, *breaks]
    checks.append("raise SystemExit(0 if admissible and not conclusion else 1)")
    body = "\n\n\n".join(filter(None, ["\n".join(point), *source.definitions, "\n".join(checks)]))
    library = _helpers_for(body)
    code = "\n\n\n".join([*library, body])
    parts = list(walk(*roots))
    exact = all(e.op != "pow" or integer(e.args[1]) is not None for e in parts)
    if given:
        exact = all(e.op != "pow" or _is_whole(e.args[1], statement) for e in parts)
        line = all(integer(size) == 1 for value in values.values() for size in value.shape)
        rational = _in_fractions(code, line=line)
        code = rational if exact and "mp." not in rational else code
    exact = exact and "mp." not in code
    opening = [_heading(result, parts, exact), _imports(code, exact), _setting(result, parts, exact)]
    return "\n".join([*opening, "", "", code, ""])


def _is_whole(exponent: Expr, statement: Statement) -> bool:
    """Whether it is plainly an integer. A variable that is not declared is an index."""
    reals = {name for name, domain in statement.variables if domain.op != "integers"}
    plain = exponent.ops <= {"num", "var", "add", "sub", "mul", "neg"} and exponent.free.isdisjoint(reals)
    return plain and all(e.value.denominator == 1 for e in walk(exponent) if e.op == "num")


def _in_fractions(code: str, *, line: bool) -> str:
    """With matrices of fractions in place of mpmath's. On the line a length needs no root."""
    code = code.replace("mp.matrix(", "Matrix(").replace(
        "mp.fdot(list(a), list(b))", "sum(x * y for x, y in zip(a, b))"
    )
    code = code.replace(" if a.rows * a.cols == 1 else mp.sqrt(squared(a))", "") if line else code
    return f"{_library()['Matrix']}\n\n\n{code}"


def _comment(line: str) -> str:
    return f"# {''.join(c if c.isprintable() else ' ' for c in line)[:400]}\n"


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
    found = [n for module in (helpers, members) for n in ast.parse(inspect.getsource(module)).body]
    named = [n for n in found if isinstance(n, ast.FunctionDef | ast.ClassDef)]
    for part in (part for n in named for part in ast.walk(n)):
        if isinstance(part, ast.FunctionDef):
            part.returns = None
        elif isinstance(part, ast.arg):
            part.annotation = None
    return {n.name: ast.unparse(n) for n in named}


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
    if any(e.op in MEMBERS for e in parts):
        lines.append("Each member is held to the inequalities of its class at the points that are visited.")
    return MARK + "".join(map(_comment, lines))


def _imports(code: str, exact: bool) -> str:
    needed = [
        "from contextlib import suppress" * ("def lazy_system" in code),
        "from decimal import Decimal" * ("Decimal(" in code),
        "from fractions import Fraction" * exact,
        "from functools import cache" * ("@cache" in code) + ", partial" * ("def lazy_system" in code),
        "from itertools import product" * ("def gaussian_mean" in code or "def balanced" in code),
        "from random import Random" * ("def gaussian_mean" in code),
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
