"""Matrices with orthonormal columns, from which thin singular value decompositions are put together."""

from collections.abc import Callable, Sequence

from theorems.lens.model import d, sizes
from verify import Claim
from verify.math import (
    PSD,
    Eq,
    Held,
    Matrices,
    Matrix,
    Orthogonal,
    Rational,
    diag,
    eye,
    matrix,
    sqrtm,
    tabulate,
)

M, R, P = (matrix(name, d, d) for name in "MRP")


def unique_root() -> Claim:
    """A lemma by which a proof checks a square root that it has guessed."""
    forall = {d: sizes[d], M: Matrices(d, d), R: PSD(d)}
    return Claim("lens/root.lemma", forall=forall, assume=[Eq(M, R @ R)], show=Eq(sqrtm(M), R))


def rotated_root() -> Claim:
    """The same for a root that is given in another basis."""
    forall, root = {d: sizes[d], M: Matrices(d, d), R: PSD(d), P: Orthogonal(d)}, P @ R @ P.T
    return Claim(
        "lens/root.rotated-lemma",
        forall=forall,
        assume=[Eq(M, root @ root)],
        show=Eq(sqrtm(M), root),
        uses=[(unique_root(), {R: root})],
    )


def orthonormal(U: Held, columns: Held) -> Held:
    return Eq(U.T @ U, eye(columns))


def diagonal(entry: Callable[[Held], Held], size: Held) -> Held:
    return diag(tabulate(entry, size))


def _reflection(normal: Sequence[int], i: int, j: int) -> Held:
    length = sum(x * x for x in normal)
    return Rational(length * (i == j) - 2 * normal[i] * normal[j], length)


def frame(normal: Sequence[int], columns: int) -> Held:
    """The first columns of the reflection along a vector: orthonormal, rational and oblique."""
    return Matrix([[_reflection(normal, i, j) for j in range(columns)] for i in range(len(normal))])


def with_values(left: Sequence[int], values: Sequence[int | Held], right: Sequence[int]) -> Held:
    """The matrix with these singular values, and singular vectors from two reflections."""
    return frame(left, len(values)) @ diag(Matrix(list(values))) @ frame(right, len(values)).T
