"""Determinants, inverses and spectral functions of small matrices whose entries are trees.

Each formula is defined and right wherever the matrix function is. ``NoFormula`` says that there is none.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, lru_cache, reduce
from itertools import combinations
from typing import TypeAlias

from verify.language.errors import Undecided, Undefined
from verify.language.tree import Expr, all_of, any_of, eq, le, ne, node, num, product, total, truth
from verify.symbolic.entries.lowering import ONE, ZERO, added, minus, times, where
from verify.symbolic.scalars.field import Algebra

Grid: TypeAlias = tuple[tuple[Expr, ...], ...]
MAX_ORDER = 6


class NoFormula(Exception):
    """The operator cannot be written out in entries."""


@lru_cache(maxsize=4096)
def _vanishes(e: Expr) -> bool:
    try:
        return e is ZERO or (e.op != "var" and e.size < 2000 and Algebra().is_zero(e))
    except (Undecided, Undefined):
        return False


def diagonal_of(a: Grid) -> list[Expr] | None:
    if all(_vanishes(x) for i, row in enumerate(a) for j, x in enumerate(row) if i != j):
        return [a[i][i] for i in range(min(len(a), len(a[0])))]
    return None


def _asymmetries(a: Grid) -> list[Expr]:
    pairs = ((a[i][j], a[j][i]) for i, j in combinations(range(len(a)), 2))
    return [eq(x, y) for x, y in pairs if x is not y and not _vanishes(x - y)]


@lru_cache(maxsize=64)
def minors(a: Grid) -> Callable[[tuple[int, ...], tuple[int, ...]], Expr]:
    """The determinant of given rows and columns, by Laplace's expansion."""
    if max(len(a), len(a[0])) > MAX_ORDER:
        raise NoFormula

    @cache
    def minor(rows: tuple[int, ...], columns: tuple[int, ...]) -> Expr:
        others = (columns[:k] + columns[k + 1 :] for k in range(len(columns)))
        terms = [times(a[rows[0]][j], minor(rows[1:], rest)) for j, rest in zip(columns, others, strict=True)]
        return minus(added(terms[::2]), added(terms[1::2])) if rows else ONE

    return minor


def determinant(rows: Iterable[Iterable[Expr]]) -> Expr:
    a = tuple(map(tuple, rows))
    values, every = diagonal_of(a), tuple(range(len(a)))
    return minors(a)(every, every) if values is None else product(values)


def _cofactor(a: Grid, i: int, j: int) -> Expr:
    rows, columns = (tuple(k for k in range(len(a)) if k != skipped) for skipped in (i, j))
    return times(num((-1) ** (i + j)), minors(a)(rows, columns))


def extreme(op: str, values: Iterable[Expr]) -> Expr:
    return reduce(lambda x, y: node(op, x, y), dict.fromkeys(values))


def _in_order(values: list[Expr], k: int) -> Expr:
    """The k-th smallest, from 0, is the least over all sets of k + 1 values of their greatest."""
    if len(values) > MAX_ORDER:
        raise NoFormula
    return extreme("min", (extreme("max", some) for some in combinations(values, k + 1)))


def _squares(a: Grid) -> Expr:
    return total(x**2 for row in a for x in row if x is not ZERO)


def _area(a: Grid) -> Expr:
    """The product of the two singular values of a matrix with two rows or columns."""
    a = a if len(a) <= len(a[0]) else tuple(zip(*a, strict=True))
    if len(a) != 2:
        raise NoFormula
    if len(a[0]) == 2:
        return node("abs", determinant(a))
    return node("sqrt", determinant([added(map(times, u, v)) for v in a] for u in a))


def formula(op: str, a: Grid, i: int = 0, j: int = 0) -> Expr:
    """The value of an operator, or for an array its entry at i and j."""
    m, n, values = len(a), len(a[0]), diagonal_of(a)
    match op:
        case "det":
            return determinant(a)
        case "inv":
            return _cofactor(a, j, i) / determinant(a)
        case "rank":  # the order of the largest minor that is not zero
            branches: list[Expr] = []
            for k in range(min(m, n), 0, -1):
                places = ((r, c) for r in combinations(range(m), k) for c in combinations(range(n), k))
                branches += [num(k), any_of(ne(minors(a)(*place), 0) for place in places)]
            return node("piecewise", *branches, 0, truth(True))
        case "is_psd" if values is not None:
            return all_of(le(0, x) for x in values)
        case "is_psd":  # symmetric, with no negative principal minor
            chosen = (rows for k in range(1, n + 1) for rows in combinations(range(n), k))
            return all_of([*_asymmetries(a), *(le(0, minors(a)(rows, rows)) for rows in chosen)])
        case "svals" if values is not None:
            return _in_order([node("abs", x) for x in values], len(values) - 1 - i)
        case "eigvals" if values is not None:
            return _in_order(values, i)
        case "fro" | "nuclear" | "svals" if op == "fro" or min(m, n) == 1:
            return node("sqrt", _squares(a))
        case "nuclear":
            return node("sqrt", _squares(a) + 2 * _area(a))
        case "svals":
            whole, gap = formula("nuclear", a), node("sqrt", _squares(a) - 2 * _area(a))
            return (whole - gap if i else whole + gap) / 2
        case "polar" if min(m, n) == 1 or m == n == 2:
            # For order 2, A + sign(det A) cof(A) = (σ₁ + σ₂) polar(A).
            turn = node("sign", determinant(a)) * a[1 - i][1 - j] if m == n else ZERO
            turned = added([a[i][j], turn]) if i == j else minus(a[i][j], turn)
            return where(ne(scale := formula("nuclear", a), 0), turned / scale)
        case "spectral_radius" if m == 2:
            # Eigenvalues that are conjugate have the determinant as their squared size.
            trace, det = a[0][0] + a[1][1], determinant(a)
            real = (node("abs", trace) + node("sqrt", trace**2 - 4 * det)) / 2
            return node("piecewise", node("sqrt", det), le(trace**2, 4 * det), real, truth(True))
        case "eigvals" if m == 2 and not _asymmetries(a):
            trace, gap = a[0][0] + a[1][1], node("sqrt", (a[0][0] - a[1][1]) ** 2 + 4 * a[0][1] ** 2)
            return (trace + gap if i else trace - gap) / 2
        case "sqrtm" if m == 2 and not _asymmetries(a):
            # By Cayley and Hamilton, A + √(det A) I = tr(√A) √A.
            root = node("sqrt", determinant(a))
            trace = node("sqrt", a[0][0] + a[1][1] + 2 * root)
            return where(ne(trace, 0), (a[i][j] + root if i == j else a[i][j]) / trace)
    raise NoFormula
