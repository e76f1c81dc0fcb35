"""Exact random points of a statement's domains. The hypotheses are left to the caller."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil, floor
from random import Random

from flint import arb, fmpq, fmpq_mat

from verify.evaluate.analysis.arithmetic import enclose
from verify.evaluate.point.ball import Point
from verify.language.domains import FUNCTION_DOMAINS, SCALAR_DOMAINS
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, node, num
from verify.symbolic.scalars.field import fraction

MAX_SAMPLED_SIZE = 40


def literal(entries: Sequence[Fraction | int | Expr], shape: tuple[int, ...]) -> Expr:
    """A vector or a matrix from its entries, row by row."""
    return node("array", *entries, value=shape)


def midpoint(x: fmpq | arb) -> Fraction:
    """A rational, or the centre of a ball. Raises ``Undecided`` if it would be enormous."""
    if isinstance(x, fmpq):
        return fraction(x)
    mantissa, exponent = x.mid().man_exp()
    if abs(exponent) > 100_000:
        raise Undecided("a number is too large to write out")
    return int(mantissa) * Fraction(2) ** int(exponent)


def sample_points(statement: Statement, rng: Random, attempts: int, *, spread: int = 4) -> Iterator[Point]:
    """Points of small rationals. Unbounded integers stay within ``spread`` of their bound.

    About half the matrices are built as U S Vᵀ from rational factors, often with zero or repeated
    singular values, so that their spectral functions are exact.
    """
    if any(domain.op in FUNCTION_DOMAINS for _, domain in statement.variables):
        return
    for _ in range(attempts if statement.variables else 1):
        point: dict[str, Expr] = {}
        try:
            for name, domain in statement.variables:
                point[name] = sample_member(domain, point, rng, spread)
        except (Undecided, Undefined):
            continue
        yield point


def sample_member(domain: Expr, point: Point, rng: Random, spread: int = 4) -> Expr:
    """A member of a core domain whose bounds and sizes are read at the point."""
    point = {name: value for name, value in point.items() if name in domain.free}
    if domain.op in SCALAR_DOMAINS:
        low, high = (
            None if infinity(end) else midpoint(enclose(end, point, steps=5000)) for end in domain.args
        )
        pick = _integer if domain.op == "integers" else _real
        return num(pick(low, high, domain.value, rng, spread))
    if domain.op in FUNCTION_DOMAINS:
        raise TooCostly(domain.op)
    sizes = [midpoint(enclose(size, point, steps=5000)) for size in domain.shape]
    if any(size.denominator != 1 or not 1 <= size <= MAX_SAMPLED_SIZE for size in sizes):
        raise Undecided("a size")
    shape = tuple(map(int, sizes))
    return literal([fraction(x) for x in _array(domain.op, shape, rng)], shape)


def _integer(
    low: Fraction | None, high: Fraction | None, closed: tuple[bool, bool], rng: Random, spread: int
) -> int:
    first = None if low is None else ceil(low) if closed[0] else floor(low) + 1
    last = None if high is None else floor(high) if closed[1] else ceil(high) - 1
    if first is None:
        return rng.randint(-spread, spread) if last is None else last - rng.randint(0, spread)
    if last is not None and last < first:
        raise Undefined("an empty range")
    return rng.randint(first, first + spread if last is None else min(last, first + 2 * spread))


def _real(
    low: Fraction | None, high: Fraction | None, closed: tuple[bool, bool], rng: Random, _: int
) -> Fraction:
    if low is not None and high is not None:
        if low > high or (low == high and not all(closed)):
            raise Undefined("an empty interval")
        return low + (high - low) * Fraction(rng.randint(1, 22), 23)
    distance = Fraction(rng.randint(1, 24), rng.choice([5, 7, 13]))
    return (
        low + distance
        if low is not None
        else high - distance
        if high is not None
        else rng.choice([-1, 1]) * distance
    )


def _diagonal(values: Sequence[int | fmpq], m: int, n: int) -> fmpq_mat:
    return fmpq_mat(m, n, [values[i] if i == j else 0 for i in range(m) for j in range(n)])


def _dense(m: int, n: int, rng: Random) -> fmpq_mat:
    return fmpq_mat(m, n, [fmpq(rng.randint(-6, 6), 2) for _ in range(m * n)])


def rational_orthogonal(n: int, rng: Random) -> fmpq_mat:
    """The Cayley transform of a small skew matrix, times a diagonal of signs."""
    upper = fmpq_mat(n, n, [rng.randint(-2, 2) if i < j else 0 for i in range(n) for j in range(n)])
    skew, one = upper - upper.transpose(), _diagonal([1] * n, n, n)
    return (one - skew) * (one + skew).inv() * _diagonal([rng.choice([-1, 1]) for _ in range(n)], n, n)


def _array(kind: str, shape: tuple[int, ...], rng: Random) -> list[fmpq]:
    m, n = shape[0], shape[-1]
    match kind:
        case "vectors":
            return _dense(n, 1, rng).entries()
        case "unit":
            return rational_orthogonal(n, rng).entries()[:n]
        case "simplex":
            weights = [rng.randint(1, 9) for _ in range(n)]
            return [fmpq(w, sum(weights)) for w in weights]
        case "orthogonal":
            return rational_orthogonal(n, rng).entries()
    if kind not in ("matrices", "symmetric", "psd", "pd"):
        raise TooCostly(kind)
    if rng.random() < 0.5:
        values = [rng.randint({"symmetric": -3, "pd": 1}.get(kind, 0), 4) for _ in range(min(m, n))]
        left = rational_orthogonal(m, rng)
        right = rational_orthogonal(n, rng) if kind == "matrices" else left
        return (left * _diagonal(values, m, n) * right.transpose()).entries()
    a = _dense(m, n, rng)
    if kind == "matrices":
        return a.entries()
    if kind == "symmetric":
        return (a + a.transpose()).entries()
    return (a * a.transpose() + _diagonal([int(kind == "pd")] * n, n, n)).entries()
