"""Determinants, inverses and spectral functions of small or diagonal matrices whose entries are trees.

Each formula is defined and right wherever the matrix function is. ``NoFormula`` says that there is none.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, partial, reduce
from itertools import combinations
from typing import TypeAlias

from verify.language.errors import Undecided, Undefined
from verify.language.tree import Expr, all_of, any_of, eq, integer, le, ne, node, num, product, total, truth
from verify.symbolic.scalars.field import Algebra

Grid: TypeAlias = list[list[Expr]]
MAX_ORDER = 6
MAX_POWER = 12


class NoFormula(Exception):
    """The operator cannot be written out in entries."""


def times(a: Expr, b: Expr) -> Expr:
    if num(0) in (a, b):
        return num(0)
    return b if a is num(1) else a if b is num(1) else a * b


def added(terms: Iterable[Expr]) -> Expr:
    return total(t for t in terms if t is not num(0))


def minus(a: Expr, b: Expr) -> Expr:
    return a if b is num(0) else -b if a is num(0) else a - b


def transposed(a: Grid) -> Grid:
    return [list(column) for column in zip(*a, strict=True)]


def multiplied(a: Grid, b: Grid) -> Grid:
    columns = transposed(b)
    return [[added(map(times, row, column)) for column in columns] for row in a]


def diagonal(values: list[Expr], rows: int, columns: int) -> Grid:
    return [[values[i] if i == j else num(0) for j in range(columns)] for i in range(rows)]


def squares(a: Grid) -> Expr:
    return total(x**2 for row in a for x in row if x is not num(0))


def _vanishes(e: Expr) -> bool:
    try:
        return e is num(0) or (e.op != "var" and e.size < 2000 and Algebra().is_zero(e))
    except (Undecided, Undefined):
        return False


def _diagonal_of(a: Grid) -> list[Expr] | None:
    if all(_vanishes(x) for i, row in enumerate(a) for j, x in enumerate(row) if i != j):
        return [a[i][i] for i in range(min(len(a), len(a[0])))]
    return None


def _asymmetries(a: Grid) -> list[Expr]:
    pairs = ((a[i][j], a[j][i]) for i, j in combinations(range(len(a)), 2))
    return [eq(x, y) for x, y in pairs if x is not y and not _vanishes(x - y)]


def minors(a: Grid) -> Callable[[tuple[int, ...], tuple[int, ...]], Expr]:
    """The determinant of given rows and columns, by Laplace's expansion."""
    if max(len(a), len(a[0])) > MAX_ORDER:
        raise NoFormula

    @cache
    def minor(rows: tuple[int, ...], columns: tuple[int, ...]) -> Expr:
        if not rows:
            return num(1)
        terms = [
            times(a[rows[0]][j], minor(rows[1:], columns[:k] + columns[k + 1 :]))
            for k, j in enumerate(columns)
        ]
        return minus(added(terms[::2]), added(terms[1::2]))

    return minor


def determinant(a: Grid) -> Expr:
    if (values := _diagonal_of(a)) is not None:
        return product(values)
    return minors(a)(tuple(range(len(a))), tuple(range(len(a))))


def _inverse(a: Grid) -> Grid:
    n = len(a)
    minor, whole = minors(a), determinant(a)
    others = [tuple(k for k in range(n) if k != i) for i in range(n)]
    cofactors = [
        [times(num((-1) ** (i + j)), minor(others[j], others[i])) for j in range(n)] for i in range(n)
    ]
    return [[x / whole for x in row] for row in cofactors]


def _unless_zero(x: Expr, value: Expr) -> Expr:
    return node("piecewise", value, ne(x, 0), 0, truth(True))


def rank(a: Grid) -> Expr:
    """The order of the largest minor that is not zero."""
    if (values := _diagonal_of(a)) is not None:
        return total(_unless_zero(x, num(1)) for x in values)
    minor, (m, n) = minors(a), (len(a), len(a[0]))
    branches: list[Expr] = []
    for k in range(min(m, n), 0, -1):
        tests = [ne(minor(r, c), 0) for r in combinations(range(m), k) for c in combinations(range(n), k)]
        branches += [num(k), any_of(tests)]
    return node("piecewise", *branches, 0, truth(True))


def semidefinite(a: Grid) -> Expr:
    """Symmetric, with no negative principal minor."""
    if (values := _diagonal_of(a)) is not None:
        return all_of(le(0, x) for x in values)
    minor, n = minors(a), len(a)
    chosen = (rows for k in range(1, n + 1) for rows in combinations(range(n), k))
    return all_of([*_asymmetries(a), *(le(0, minor(rows, rows)) for rows in chosen)])


def _ascending(values: list[Expr]) -> list[Expr]:
    """The k-th smallest is the least, over all sets of k values, of their greatest."""
    if len(values) > MAX_ORDER:
        raise NoFormula
    subsets = (combinations(values, k + 1) for k in range(len(values)))
    return [extreme("min", [extreme("max", list(some)) for some in sets]) for sets in subsets]


def extreme(op: str, values: list[Expr]) -> Expr:
    return reduce(lambda x, y: node(op, x, y), dict.fromkeys(values))


def _wide(a: Grid) -> Grid:
    return a if len(a) <= len(a[0]) else transposed(a)


def _area(a: Grid) -> Expr:
    """The product of the two singular values of a matrix with two rows."""
    if len(a) != 2:
        raise NoFormula
    if len(a[0]) == 2:
        return node("abs", determinant(a))
    return node("sqrt", determinant(multiplied(a, transposed(a))))


def nuclear(a: Grid) -> Expr:
    if (values := _diagonal_of(a)) is not None:
        return total(node("abs", x) for x in values)
    a = _wide(a)
    return node("sqrt", squares(a) if len(a) == 1 else squares(a) + 2 * _area(a))


def singular_values(a: Grid) -> list[Expr]:
    if (values := _diagonal_of(a)) is not None:
        return _ascending([node("abs", x) for x in values])[::-1]
    a = _wide(a)
    if len(a) == 1:
        return [nuclear(a)]
    plus, gap = nuclear(a), node("sqrt", squares(a) - 2 * _area(a))
    return [(plus + gap) / 2, (plus - gap) / 2]


def eigenvalues(a: Grid) -> list[Expr]:
    if (values := _diagonal_of(a)) is not None:
        return _ascending(values)
    if len(a) != 2 or _asymmetries(a):
        raise NoFormula
    trace, gap = a[0][0] + a[1][1], node("sqrt", (a[0][0] - a[1][1]) ** 2 + 4 * a[0][1] ** 2)
    return [(trace - gap) / 2, (trace + gap) / 2]


def spectral_radius(a: Grid) -> Expr:
    """For order 2, eigenvalues that are conjugate have the determinant as their squared size."""
    if (values := _diagonal_of(a)) is not None:
        return extreme("max", [node("abs", x) for x in values])
    if len(a) != 2:
        raise NoFormula
    trace, det = a[0][0] + a[1][1], determinant(a)
    real = (node("abs", trace) + node("sqrt", trace**2 - 4 * det)) / 2
    return node("piecewise", node("sqrt", det), le(trace**2, 4 * det), real, truth(True))


def _polar(a: Grid) -> Grid:
    """For order 2, A + sign(det A) cof(A) = (σ₁ + σ₂) polar(A)."""
    m, n = len(a), len(a[0])
    scale = nuclear(a)
    if (m, n) == (2, 2):
        (p, q), (r, s) = a
        turn = node("sign", determinant(a))
        a = [[p + turn * s, q - turn * r], [r - turn * q, s + turn * p]]
    elif min(m, n) > 1:
        raise NoFormula
    return [[_unless_zero(scale, x / scale) for x in row] for row in a]


def _square_root(a: Grid) -> Grid:
    """For order 2, by Cayley and Hamilton, A + √(det A) I = tr(√A) √A."""
    if len(a) != 2 or _asymmetries(a):
        raise NoFormula
    (p, q), (r, s) = a
    root = node("sqrt", determinant(a))
    trace = node("sqrt", p + s + 2 * root)
    return [[_unless_zero(trace, x / trace) for x in row] for row in [[p + root, q], [r, s + root]]]


def _power(a: Grid, exponent: Expr) -> Grid:
    n, k = len(a), integer(exponent)
    if k is None and exponent.op == "num" and exponent.value.denominator == 2:
        a, k = _square_root(a), exponent.value.numerator
    if k is None or abs(k) > MAX_POWER:
        raise NoFormula
    return reduce(multiplied, [a if k > 0 else _inverse(a)] * abs(k) if k else [diagonal([num(1)] * n, n, n)])


# What a function of matrices does to each entry on the diagonal of a diagonal one.
ON_DIAGONAL: dict[str, Callable[..., Expr]] = {
    "inv": lambda x: 1 / x,
    "pinv": lambda x: _unless_zero(x, 1 / x),
    "polar": partial(node, "sign"),
    "sqrtm": partial(node, "sqrt"),
    "mpow": partial(node, "pow"),
    "expm": partial(node, "exp"),
    "logm": partial(node, "log"),
}
_FORMULAS: dict[str, Callable[..., Grid]] = {
    "inv": _inverse,
    "polar": _polar,
    "sqrtm": _square_root,
    "mpow": _power,
}


def function(op: str, a: Grid, *exponent: Expr) -> Grid:
    if (values := _diagonal_of(a)) is not None:
        found = diagonal([ON_DIAGONAL[op](x, *exponent) for x in values], len(a), len(a[0]))
        return transposed(found) if op == "pinv" else found
    if op not in _FORMULAS:
        raise NoFormula
    return _FORMULAS[op](a, *exponent)
