"""Matrices with orthonormal columns, from which thin singular value decompositions are put together."""

from collections.abc import Callable, Sequence

from verify.math import (
    Eq,
    Held,
    Matrix,
    Rational,
    diag,
    eye,
    tabulate,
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
