"""Exact vectors and matrices with planted structure."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from random import Random

from flint import fmpq, fmpq_mat

from verify.estimate.samples import literal, rational_orthogonal
from verify.language.tree import Expr, num


def written(a: fmpq_mat, shape: tuple[int, ...]) -> Expr:
    return literal([_entry(int(x.p), int(x.q)) for x in a.entries()], shape)


@lru_cache(maxsize=4096)
def _entry(numerator: int, denominator: int) -> Expr:
    """Most entries recur, and a fraction is slow to build and to hash."""
    return num(Fraction(numerator, denominator))


def diagonal(values: Sequence[int | fmpq], m: int, n: int) -> fmpq_mat:
    return fmpq_mat(m, n, [values[i] if i == j else 0 for i in range(m) for j in range(n)])


@lru_cache(maxsize=256)
def simple_arrays(kind: str, shape: tuple[int, ...]) -> list[Expr]:
    """The members of a domain that one would try first by hand."""
    m, n = shape[0], shape[-1]
    first, last, ramp = [1] + [0] * n, [0] * (n - 1) + [1], list(range(1, n + 1))
    signs = [(-1) ** i for i in range(n)]
    if len(shape) == 1:
        rows: list[Sequence[int | Fraction]] = [first, last]
        if kind == "vectors":
            rows = [[1] * n, first, [0] * n, ramp, signs, last, [-1] * n, [1 - i % 2 for i in range(n)]]
        elif kind == "simplex":
            rows = [[Fraction(1, n)] * n, [Fraction(k, sum(ramp)) for k in ramp], *rows]
        else:
            rows += [[-x for x in first]] + [[Fraction(3, 5), Fraction(4, 5)] + [0] * n] * (n > 1)
        return list(dict.fromkeys(literal(row[:n], shape) for row in rows))
    one, ones = diagonal([1] * n, m, n), fmpq_mat(m, n, [1] * (m * n))
    found = [one]
    if kind != "orthogonal":
        found += [diagonal(ramp, m, n), one + ones, 2 * one]
    if kind in ("matrices", "symmetric", "psd"):
        found += [diagonal(first, m, n), 0 * one, ones, diagonal(last, m, n)]
    if kind in ("matrices", "symmetric", "orthogonal"):
        flip = fmpq_mat(m, n, [int(i + j == n - 1) for i in range(m) for j in range(n)])
        found += [-one, diagonal(signs, m, n), flip]
    if kind == "matrices":
        shift = fmpq_mat(m, n, [int(j == i + 1) for i in range(m) for j in range(n)])
        found += [shift, one + shift]
    return list(dict.fromkeys(written(a, shape) for a in found))


class Planter:
    """Draws the arrays of one point. They often share their bases, and then commute or are aligned.

    ``wild`` allows entries and singular values of very different sizes.
    """

    def __init__(self, rng: Random, *, wild: bool = False) -> None:
        self.rng, self.wild = rng, wild
        self.sharing = rng.choice([0, 0, 0.5, 1])
        self.bases: dict[int, fmpq_mat] = {}

    def basis(self, n: int) -> fmpq_mat:
        """A rational orthogonal matrix: the identity, one with an invariant subspace, or a dense one."""
        rng = self.rng
        if n not in self.bases or rng.random() >= self.sharing:
            mixed = rng.choice([1, min(2, n), rng.randint(1, n), n, n])
            block, q = rational_orthogonal(mixed, rng), diagonal([1] * n, n, n)
            places = rng.sample(range(n), mixed)
            for i, row in enumerate(places):
                for j, column in enumerate(places):
                    q[row, column] = block[i, j]
            self.bases[n] = q
        return self.bases[n]

    def magnitudes(self, count: int, *, zeros: bool) -> list[fmpq]:
        """Nonnegative numbers that are generic, equal, repeated, sparse or far apart."""
        rng = self.rng
        pool = [fmpq(rng.randint(1, 6)) for _ in range(rng.choice([1, 2, count, count, 3 * count]))]
        values = [rng.choice(pool) for _ in range(count)]
        if self.wild:
            base = fmpq(10) ** rng.choice([1, 1, 2, 4, 12])
            values = [x * base ** rng.randint(-2, 2) for x in values]
        if zeros and rng.random() < 0.4:
            alternate = rng.random() < 0.3
            values = [x * int(i % 2 == 0 if alternate else rng.random() < 0.6) for i, x in enumerate(values)]
        return values

    def signed(self, count: int) -> list[fmpq]:
        return [x * self.rng.choice([-1, 1]) for x in self.magnitudes(count, zeros=True)]

    def factored(self, kind: str, m: int, n: int) -> fmpq_mat:
        """U S Vᵀ with rational factors, so that its spectral functions are rational too."""
        values = self.signed(n) if kind == "symmetric" else self.magnitudes(min(m, n), zeros=kind != "pd")
        if kind in ("psd", "pd") and self.rng.random() < 0.3:
            values = [x * x for x in values]
        left = self.basis(m)
        return left * diagonal(values, m, n) * (self.basis(n) if kind == "matrices" else left).transpose()

    def special(self, kind: str, n: int) -> fmpq_mat:
        """A projection, an involution, a nilpotent or an orthogonal matrix, oblique if the kind allows."""
        rng, q = self.rng, self.basis(n)
        pool = {"pd": (1,), "psd": (0, 1)}.get(kind) or rng.choice([(0, 1), (0, 1), (-1, 1), (0,)])
        a = diagonal([rng.choice(pool) for _ in range(n)], n, n)
        if kind != "matrices":
            return q * a * q.transpose()
        if pool == (-1, 1) and rng.random() < 0.5:
            return q * a
        for i in range(1, n * (pool == (0,))):
            a[i - 1, i] = rng.randint(0, 1)
        shear = fmpq_mat(n, n, [rng.randint(-2, 2) * (j < i) + (j == i) for i in range(n) for j in range(n)])
        return shear * a * shear.inv()

    def draw(self, kind: str, shape: tuple[int, ...]) -> Expr:
        return written(self._vector(kind, shape[0]) if len(shape) == 1 else self._matrix(kind, *shape), shape)

    def _vector(self, kind: str, n: int) -> fmpq_mat:
        if kind == "simplex":
            weights = self.magnitudes(n, zeros=True)
            weights[0] += int(not any(weights))
            return fmpq_mat(n, 1, weights) / sum(weights)
        if kind == "unit":
            return self.basis(n) * fmpq_mat(n, 1, self.rng.sample([1] + [0] * (n - 1), n))
        v = fmpq_mat(n, 1, self.signed(n) if self.rng.random() < 0.7 else self.magnitudes(n, zeros=True))
        return self.basis(n) * v if n in self.bases and self.rng.random() < self.sharing else v

    def _matrix(self, kind: str, m: int, n: int) -> fmpq_mat:
        rng = self.rng
        if kind == "orthogonal":
            return self.basis(n) * diagonal([rng.choice([-1, 1]) for _ in range(n)], n, n)
        if rng.random() < 0.5:
            return self.factored(kind, m, n)
        reach = rng.choice([1, 2, 4])
        entries = self.signed(m * n) if self.wild else [rng.randint(-reach, reach) for _ in range(m * n)]
        a = fmpq_mat(m, n, entries)
        if kind == "symmetric":
            return fmpq_mat(n, n, [a[min(i, j), max(i, j)] for i in range(n) for j in range(n)])
        if kind == "matrices":
            if m == n and rng.random() < 0.2:
                return a + rng.choice([-1, 1]) * a.transpose()
            return a
        columns = n if kind == "pd" else rng.randint(1, n)
        root = fmpq_mat(n, columns, [a[i, j] * int(j <= i) for i in range(n) for j in range(columns)])
        for i in range(n * (kind == "pd")):
            root[i, i] = root[i, i] or 1
        return root * root.transpose()
