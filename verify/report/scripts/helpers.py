"""Functions whose source is copied into a stand-alone script that needs them.

A script defines ``Q``, its kind of number, and ``TOLERANCE`` for itself; here they are placeholders.
Vectors are columns.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cache
from itertools import product
from random import Random
from typing import Any

from mpmath import mp

Q: Any = mp.mpf
TOLERANCE: Any = 0
Function = Callable[..., Any]


def close(a: Any, b: Any) -> bool:
    """Equal, but for rounding."""
    return bool(abs(a - b) <= TOLERANCE * (1 + abs(a)))


def holds(a: Any, relation: str, b: Any) -> bool:
    tie = close(a, b)
    return bool({"==": tie, "!=": not tie, "<=": tie or a < b, "<": not tie and a < b}[relation])


def shown(a: Any, relation: str, b: Any) -> bool:
    print(" ", written(a), relation, written(b), "is", holds(a, relation, b))
    return holds(a, relation, b)


def written(x: Any) -> Any:
    long = hasattr(x, "numerator") and abs(x.numerator) + x.denominator > 10**15
    return Decimal(x.numerator) / x.denominator if long else x


def same(a: Any, b: Any) -> bool:
    return all(close(x, y) for x, y in zip(a, b, strict=True))


def defined(compute: Function) -> bool:
    try:
        return not isinstance(compute(), mp.mpc)
    except (ArithmeticError, ValueError):
        return False


def undefined() -> Any:
    raise ValueError("no branch applies")


def whole(x: Any) -> bool:
    return close(x, floor(x))


def floor(x: Any) -> Any:
    below = int(x) - (x < int(x))
    return Q(below + close(x, below + 1))


def sign(x: Any) -> Any:
    return Q(0 if close(x, 0) else 1 if x > 0 else -1)


def sqrt(x: Any) -> Any:
    return mp.sqrt(abs(x) if close(x, 0) else x)


def upto(first: Any, last: Any) -> Iterator[Any]:
    return map(Q, range(int(floor(first)), int(floor(last)) + 1))


def total(terms: Iterator[Any], start: Any) -> Any:
    for term in terms:
        start = start + term
    return start


def multiplied(factors: Iterator[Any]) -> Any:
    result = Q(1)
    for factor in factors:
        result *= factor
    return result


def recur(step: Function, term: Any, first: Any, last: Any) -> Any:
    for index in upto(first, last - 1):
        term = step(term, index)
    return term


def system(step: Function, *given: Any) -> Any:
    *terms, first, last = given
    for index in upto(first, last - 1):
        terms = step(*terms, index)
    return terms


# Matrices


def table(entry: Function, rows: Any, columns: Any = 1) -> Any:
    return mp.matrix([[entry(i, j) for j in upto(0, columns - 1)] for i in upto(0, rows - 1)])


def dot(a: Any, b: Any) -> Any:
    return mp.fdot(list(a), list(b))


def diagonal(a: Any) -> Any:
    return mp.matrix([a[i, i] for i in range(a.rows)])


def svd(a: Any) -> tuple[Any, Any, Any]:
    """U, the singular values and Vᵀ. Values at the level of rounding are zero."""
    u, s, vt = mp.svd_r(a) if a.rows >= a.cols else [m.T for m in mp.svd_r(a.T)][::-1]
    return u, mp.matrix([x if x > mp.eps**0.75 * max(s) else 0 for x in s]), vt


def of_singular_values(f: Function, a: Any, count: Any = mp.inf) -> Any:
    """U f(S) Vᵀ over the leading positive singular values."""
    u, s, vt = svd(a)
    return u * mp.diag([f(x) if x and i < count else 0 for i, x in enumerate(s)]) * vt


def eigenvalues(a: Any) -> Any:
    return mp.matrix(sorted(mp.eigsy((a + a.T) / 2)[0]))


def of_eigenvalues(f: Function, a: Any) -> Any:
    values, basis = mp.eigsy((a + a.T) / 2)
    return basis * mp.diag([f(Q(0) if close(x, 0) else x) for x in values]) * basis.T


def power(a: Any, k: Any) -> Any:
    return a ** int(floor(k)) if whole(k) else of_eigenvalues(lambda x: x**k, a)


def is_psd(a: Any) -> bool:
    return same(a, a.T) and holds(0, "<=", eigenvalues(a)[0])


# Analysis, by numerical estimates


def zeros(f: Function, low: Any, high: Any) -> list[Any]:
    """The points at which f changes sign on a grid, by bisection."""
    ends = [mp.atan(low), mp.atan(high)]
    grid = [mp.tan(ends[0] + (ends[1] - ends[0]) * (k + Q(3) / 7) / 200) for k in range(200)]
    found = []
    for k in range(199):
        a, b = grid[k : k + 2]
        if (f(a) > 0) != (f(b) > 0):
            for _ in range(mp.prec):
                a, b = ((a + b) / 2, b) if (f((a + b) / 2) > 0) == (f(a) > 0) else (a, (a + b) / 2)
            found.append(b)
    return found


def infimum(f: Function, low: Any, high: Any) -> Any:
    """The least value on a grid, and on ever finer ones around the best point."""
    a, b = mp.atan(low), mp.atan(high)
    for count in [200] + [10] * 25:
        step = (b - a) / count
        least, best = min((f(mp.tan(a + k * step)), a + k * step) for k in range(1, count))
        a, b = best - step, best + step
    return least


def integral(f: Function, low: Any, high: Any, *kinks: Function) -> Any:
    """The range is cut where one of the further functions changes sign."""
    if high < low:
        return -integral(f, high, low, *kinks)
    cuts = [t for kink in kinks for t in zeros(kink, low, high)]
    return mp.quad(f, sorted({low, high, *cuts, *(t for t in (-5, 0, 5) if low < t < high)}))


def normal_mean(f: Function, mean: Any, sd: Any, *kinks: Function) -> Any:
    if sd == 0:
        return f(mean)
    return integral(lambda z: f(z) * mp.npdf(z, mean, sd), -mp.inf, mp.inf, *kinks)


@cache
def hermite(count: int) -> list[tuple[Any, Any]]:
    """Nodes and weights for the mean over a standard normal."""
    nodes, weights = mp.gauss_quadrature(count, "hermite")
    return [(x * mp.sqrt(2), w / mp.sqrt(mp.pi)) for x, w in zip(nodes, weights, strict=True)]


def smooth_mean(f: Function, mean: Any, sd: Any) -> Any:
    terms = [w * f(mean + sd * x) for x, w in hermite(48)]
    return total(iter(terms[1:]), terms[0])


def gaussian_mean(f: Function, rows: Any, columns: Any = 1) -> Any:
    """Over a standard Gaussian array: Gauss–Hermite nodes in few dimensions, and else random draws."""
    size, rng = int(rows * columns), Random(0)
    if size > 6:
        rule = [([rng.gauss(0, 1) for _ in range(size)], Q(1) / 4000) for _ in range(4000)]
    else:
        cells = product(hermite(min(48, int(5000 ** (1 / size)))), repeat=size)
        rule = [([x for x, _ in cell], multiplied(w for _, w in cell)) for cell in cells]
    terms = [w * f(table(lambda i, j, x=x: x[int(i * columns + j)], rows, columns)) for x, w in rule]
    return total(iter(terms[1:]), terms[0])


def approach(point: Any, side: str, reach: int) -> list[list[Any]]:
    """For each side, three points ever nearer to a point. The last is at the scale 10**reach."""
    scales = [floor(Q(10) ** (Q(reach) * k / 3)) for k in (1, 2, 3)]
    if mp.isinf(point):
        return [[mp.sign(point) * n for n in scales]]
    return [[point + s / n for n in scales] for s in {"+": [1], "-": [-1], "": [1, -1]}[side]]


def trends(f: Function, ladders: Sequence[Sequence[Any]]) -> list[list[Any]]:
    found = [[f(x) for x in ladder] for ladder in ladders]
    for ladder, values in zip(ladders, found, strict=True):
        pairs = zip(ladder, values, strict=True)
        print("  " + "; ".join(f"{mp.nstr(y, 8)} at {mp.nstr(x, 8)}" for x, y in pairs))
    return found


def limit(f: Function, ladders: Sequence[Sequence[Any]]) -> Any:
    return trends(f, ladders)[0][-1]


def ratio(f: Any, g: Any) -> Any:
    return abs(f / g) if g else Q(0) if close(f, 0) else mp.inf


def grows(values: Sequence[Any]) -> bool:
    return bool(values[-1] == mp.inf or values[-1] > 1.2 * values[-2] > 1.2 * values[-3] > 0)


def vanishes(values: Sequence[Any]) -> bool:
    return close(values[-1], 0) or grows([1 / (abs(y) + TOLERANCE) for y in values])


def trials(low: Any, high: Any, closed: Sequence[bool], integers: bool, reach: int, *more: Any) -> list[Any]:
    """Points of an interval, at scales up to 10**reach. The suggested ones go first."""
    steps = [Q(0), Q(1) / 2, Q(2), Q(3), *(Q(10) ** (k * reach // 4) for k in range(-4, 5))]
    anchors = [end for end in (low, high) if abs(end) < 10**1000] or [Q(0)]
    points = [
        *more,
        sum(anchors) / len(anchors),
        *(a + s * d for d in steps for a in anchors for s in (1, -1)),
    ]
    inside = [x for x in points if (low < x or (closed[0] and low == x))]
    inside = [x for x in inside if (x < high or (closed[1] and x == high))]
    return [x for x in dict.fromkeys(inside) if not integers or x == int(x)]
