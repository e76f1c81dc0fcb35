"""Members of classes, built from plain numbers and taken apart again. The judge checks what is built."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

from verify.estimate.samples import literal
from verify.language.classes import CLASSES
from verify.language.tree import Expr, integer, node, rational


class Row(NamedTuple):
    x: tuple[Fraction, ...]
    g: tuple[Fraction, ...]
    f: Fraction
    radius: Fraction = Fraction(0)


class Piece(NamedTuple):
    """a x²/2 + b x + c, from ``start`` on. The first piece has no start."""

    start: Any
    a: Any
    b: Any
    c: Any

    def slope(self, x: Any) -> Any:
        return self.a * x + self.b

    def height(self, x: Any) -> Any:
        return (self.a * x / 2 + self.b) * x + self.c

    @staticmethod
    def through(start: Any, a: Any, x: Any, g: Any, f: Any) -> Piece:
        return Piece(start, a, g - a * x, f - g * x + a * x * x / 2)

    def bent(self, at: Any, a: Any, jump: Any = 0) -> Piece:
        """The piece with another curvature that meets this one there."""
        return Piece.through(at, a, at, self.slope(at) + jump, self.height(at))


def curvatures(name: str, parameters: Sequence[Any]) -> tuple[Any, Any]:
    """The least and the greatest second derivative of a member on the line. None is no bound."""
    record = CLASSES[name]
    named = dict(zip(record.parameters, parameters, strict=True))
    if "M" in named or record.members == "set":
        return 0, 0
    high = 1 / named["beta"] if "beta" in named else named.get("L")
    return named.get("mu", 0) if record.monotone else -named["L"], high


def sizes(domain: Expr) -> tuple[int, ...]:
    return tuple(integer(size) or 0 for size in domain.shape)


def table(domain: Expr, rows: Sequence[Row]) -> Expr:
    shape = sizes(domain)
    data = [part for r in rows for part in (literal(r.x, shape), literal(r.g, shape), r.f, r.radius)]
    return node("interpolant", domain, *data)


def rows_of(member: Expr) -> list[Row] | None:
    """The rows of a table that is written out in rationals."""
    data: list[Any] = [
        tuple(map(rational, a.args)) if a.op == "array" else rational(a) for a in member.args[1:]
    ]
    rows = [Row(*data[i : i + 4]) for i in range(0, len(data), 4)]
    return rows if all(r.x and r.g and None not in (*r.x, *r.g, r.f, r.radius) for r in rows) else None


def quadratic(domain: Expr, H: Sequence[Sequence[Any]], b: Sequence[Any] | None = None) -> Expr:
    shape = sizes(domain)
    square = literal([entry for row in H for entry in row], (len(H), len(H)))
    return node("quadratics", domain, square, literal(b or [0] * prod(shape), shape), 0)


def diagonal(domain: Expr, entries: Sequence[Any]) -> Expr:
    return quadratic(
        domain, [[a if i == j else 0 for j in range(len(entries))] for i, a in enumerate(entries)]
    )


def spline(domain: Expr, parts: Sequence[Piece]) -> Expr:
    """A member on the line. Pieces of no length, and breaks at which nothing changes, are left out."""
    ends = [part.start for part in parts[1:]]
    long = [part for part, end in zip(parts, [*ends, None], strict=True) if end is None or part.start != end]
    kept = long[:1] + [new for old, new in pairwise(long) if old[1:3] != new[1:3]]
    valued = CLASSES[domain.op].members == "function"
    data = [
        (p.start, literal([p.a], (1, 1)), literal([p.b], sizes(domain)), p.c if valued else 0) for p in kept
    ]
    return node("quadratics", domain, *[part for piece in data for part in piece][1:])


def joined(member: Expr) -> Expr | None:
    """A function or map on the line, made of quadratics, that passes through the rows of a table."""
    domain, rows = member.args[0], rows_of(member)
    parameters = list(map(rational, domain.args[1:]))
    if not rows or len(rows[0].x) != 1 or CLASSES[domain.op].members == "set" or None in parameters:
        return None
    low, high = curvatures(domain.op, parameters)
    points = sorted({(row.x[0], row.g[0], row.f) for row in rows})
    valued, kinked = CLASSES[domain.op].members == "function", high is None or domain.op == "lipschitz_convex"
    outer = high if valued and not kinked else max(low, 0)
    parts = [Piece.through(None, outer, *points[0])]
    for (x, g, f), (y, h, k) in pairwise(points):
        if y > x and not valued:
            parts.append(Piece.through(x, (h - g) / (y - x), x, g, f))
        elif kinked:
            old, new = (Piece.through(None, low, *point) for point in ((x, g, f), (y, h, k)))
            crossing = x if x == y or old.b == new.b else (old.c - new.c) / (new.b - old.b)
            parts.append(new._replace(start=crossing))
        elif y > x and high > low and (flat := (high * (y - x) - (h - g)) / (high - low)):
            # The greatest curvature, then the least, then the greatest. The values say where the middle lies.
            lost = (parts[-1].height(y) - k) / (high - low) / flat
            parts.append(parts[-1].bent(y - lost - flat / 2, low))
            parts.append(parts[-1].bent(y - lost + flat / 2, high))
    if not valued and points[1:]:
        parts.append(Piece.through(points[-1][0], outer, *points[-1]))
    return spline(domain, parts)
