"""A witness's values as a reader sees them: a member of a class by its formula, where it has one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce

from verify.estimate.members import Row, curvatures, joined, rows_of, sizes
from verify.language.classes import CLASSES
from verify.language.members import MEMBERS
from verify.language.tree import Expr, le, node, num, rational, truth, var
from verify.notation.tex.latex import to_latex
from verify.notation.text.printer import to_text
from verify.symbolic.members import breaks, height, pieces, slope

Terms = Sequence[tuple[Fraction, Expr | None]]


def _sum(terms: Terms) -> Expr:
    found: Expr | None = None
    for c, power in (term for term in terms if term[0]):
        factor = c if found is None else abs(c)
        term = (
            num(factor)
            if power is None
            else power
            if factor == 1
            else -power
            if factor == -1
            else factor * power
        )
        found = term if found is None else found + term if c > 0 else found - term
    return num(0) if found is None else found


def _variable(domain: Expr) -> tuple[Expr, list[Expr]]:
    """A point and its entries. On the line it is a number."""
    shape = sizes(domain)
    x = var("x", *shape) if max(shape) > 1 else var("x")
    return x, [node("entry", x, i) for i in range(shape[0])] if len(x.shape) == 1 else [x] * (not x.shape)


def _piece(piece: Sequence[Expr], domain: Expr) -> Expr:
    x, entries = _variable(domain)
    H, b, (c,) = ([rational(e) for e in (part.args if part.op == "array" else [part])] for part in piece)
    valued, n = CLASSES[domain.op].members == "function", len(entries)
    if not entries or None in (*H, *b, c) or len(b) != n:
        return (height if valued else slope)(tuple(piece), var("x", *domain.shape))
    if not valued:
        rows = [_sum([*zip(H[i * n : i * n + n], entries, strict=True), (b[i], None)]) for i in range(n)]  # type: ignore[list-item]
        return node("array", *rows, value=(n,)) if x.shape else rows[0]
    squares = [
        (H[i * n + j] / (1 + (i == j)), u**2 if i == j else u * v)  # type: ignore[operator]
        for i, u in enumerate(entries)
        for j, v in enumerate(entries)
        if i <= j
    ]
    return _sum([*squares, *zip(b, entries, strict=True), (c, None)])  # type: ignore[list-item]


def _envelope(domain: Expr, rows: Sequence[Row]) -> Expr | None:
    """The greatest of the lower models, which is a member if the class is not smooth."""
    record, (x, entries) = CLASSES[domain.op], _variable(domain)
    parameters = list(map(rational, domain.args[1:]))
    if record.smooth or record.members != "function" or not entries or None in parameters:
        return None
    mu = Fraction(curvatures(domain.op, parameters)[0])
    planes = (
        _sum(
            [
                *((g - mu * a, entry) for g, a, entry in zip(r.g, r.x, entries, strict=True)),
                (r.f - sum((g - mu * a / 2) * a for g, a in zip(r.g, r.x, strict=True)), None),
            ]
        )
        for r in rows
    )
    top = reduce(lambda a, b: node("max", a, b), dict.fromkeys(planes))
    return _sum([(mu / 2, node("norm", x) ** 2 if x.shape else x**2), (Fraction(1), top)])


def formula(member: Expr) -> Expr | None:
    """The value at x of a function or a map."""
    domain = member.args[0]
    if member.op == "interpolant":
        line = joined(member)
        return _envelope(domain, rows_of(member) or ()) if line is None else formula(line)
    values = [_piece(piece, domain) for piece in pieces(member)]
    tests = [le(var("x"), end) for end in breaks(member)] + [truth(True)]
    cases = [part for case in zip(values, tests, strict=True) for part in case]
    return node("piecewise", *cases) if values[1:] else values[0]


def _described(value: Expr, write: Callable[[Expr], str], words: Callable[[str], str], arrow: str) -> str:
    if value.op == "finite_stream":
        return ", ".join(map(write, value.args)) + words(", and then zeros")
    if value.op not in MEMBERS or (value.op == "interpolant" and rows_of(value) is None):
        return write(value)
    kind = CLASSES[value.args[0].op].members
    if value.op == "quadratics":
        return words("the whole space") if kind == "set" else f"x {arrow} {write(formula(value))}"  # type: ignore[arg-type]
    columns = {"function": "point, subgradient, value", "operator": "point, value", "set": "point, normal"}[
        kind
    ]
    width = columns.count(",") + 1
    rows = ", ".join(
        f"({', '.join(map(write, value.args[i : i + width]))})" for i in range(1, len(value.args), 4)
    )
    if len(value.args) == 5 and not CLASSES[value.args[0].op].total and value.args[4] is num(0):
        only = words("the single point " if kind == "set" else "defined only at ") + write(value.args[1])
        return only + (words(", where it is ") + write(value.args[3])) * (kind == "function")
    body = formula(value)
    if body is None:
        opening = words("the convex hull of" if kind == "set" else "a member of its class through")
    else:
        opening = f"x {arrow} {write(body)}" + words(", through")
    return opening + words(f" ({columns}) ") + f"= {rows}"


def value_text(value: Expr) -> str:
    return _described(value, to_text, str, "->")


def value_latex(value: Expr) -> str:
    return _described(value, to_latex, lambda text: rf"\text{{{text}}}", r"\mapsto")
