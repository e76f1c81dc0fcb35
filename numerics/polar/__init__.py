"""Floating-point polar factors and their softened variants. None of these results is a certificate.

Each function takes a float64 array of shape (..., m, n), a batch of matrices, or one matrix made by
`precise`, which is handled at mpmath's current precision. It returns an array of the same kind.

Singular values up to `rtol` times the largest count as zero; see `rank_tolerance` for the default.

>>> polar(np.array([[2.0, 0.0], [0.0, 0.0]])).tolist()
[[1.0, 0.0], [0.0, 0.0]]
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import mpmath
import numpy as np

__all__ = [
    "as_array",
    "damped_polar",
    "full_polar",
    "inner",
    "newton_schulz",
    "polar",
    "precise",
    "rank_tolerance",
    "singular_values",
    "truncated_polar",
]

# Loading the compiled kernels takes about a second, which only a large batch of small matrices repays.
_KERNEL_MIN_BATCH = 2048
_KERNEL_MAX_SIDE = 16


def precise(values: Any) -> np.ndarray:
    """An array of mpmath numbers, from an mpmath or SymPy matrix or lists of numbers or decimal strings."""
    entries = np.array(values.tolist() if hasattr(values, "tolist") else values, dtype=object)
    return np.vectorize(mpmath.mpmathify, otypes=[object])(entries)


def as_array(A: Any) -> np.ndarray:
    """A as float64, unless it holds mpmath's or exact numbers, which keep their digits."""
    if isinstance(A, mpmath.matrix) or np.asarray(A).dtype == object:
        return precise(A)
    return np.asarray(A, dtype=np.float64)


def inner(A: np.ndarray, B: np.ndarray) -> Any:
    """The Frobenius product of each pair of matrices."""
    return (A * B).sum(axis=(-2, -1))


def rank_tolerance(G: np.ndarray) -> Any:
    """The relative size of rounding noise: max(m, n)·ε in float64, the last quarter of mpmath's digits."""
    return mpmath.eps**0.75 if G.dtype == object else max(G.shape[-2:]) * np.finfo(np.float64).eps


def singular_values(G: Any) -> np.ndarray:
    """The singular values in descending order."""
    return _svd(as_array(G))[1]


def polar(G: Any, *, rtol: float | None = None) -> np.ndarray:
    """Σ uᵢvᵢᵀ over the non-zero singular values. A matrix with a non-finite entry gives NaN."""
    G = as_array(G)
    tolerance = rank_tolerance(G) if rtol is None else rtol
    m, n = G.shape[-2:]
    if G.dtype == object or max(m, n) > _KERNEL_MAX_SIDE or G.size < max(1, _KERNEL_MIN_BATCH * m * n):
        return _filter(G, lambda values: values > tolerance * values[..., :1])
    if m < n:
        return polar(G.mT, rtol=tolerance).mT
    from numerics.polar import kernels

    kernel = kernels.closed_form if m == n == 2 else kernels.jacobi
    factors = np.empty(G.shape)
    kernel(np.ascontiguousarray(G).reshape(-1, m, n), float(tolerance), factors.reshape(-1, m, n))
    return factors


def full_polar(G: Any) -> np.ndarray:
    """U Vᵀ from a library's thin SVD. It has full rank, and is arbitrary on the null space of G."""
    return _filter(as_array(G), np.ones_like)


def truncated_polar(G: Any, rank: int, *, rtol: float | None = None) -> np.ndarray:
    """Σ uᵢvᵢᵀ over the `rank` largest non-zero singular values. A tie at the cut is broken arbitrarily."""
    G = as_array(G)
    tolerance = rank_tolerance(G) if rtol is None else rtol
    kept = np.arange(min(G.shape[-2:])) < rank
    return _filter(G, lambda values: kept & (values > tolerance * values[..., :1]))


def damped_polar(G: Any, damping: Any) -> np.ndarray:
    """(GGᵀ + εI)^(−1/2) G for a damping ε > 0."""
    G = as_array(G)
    damping = _like(G, damping)
    return _filter(G, lambda values: values / (values * values + damping) ** 0.5)


def newton_schulz(
    G: Any, steps: Iterable[Sequence[Any]], *, divisor: Any = 1, normalise: bool = True
) -> np.ndarray:
    """Run Z → aZ + b(ZZᵀ)Z + c(ZZᵀ)²Z for each (a, b, c), by matrix products as Muon does.

    The start is G/`divisor`, divided also by ‖G‖_F if `normalise` is set.
    """
    G = as_array(G)
    Z = G / _like(G, divisor)
    if normalise:
        norm = np.asarray(inner(G, G) ** 0.5)
        Z = Z / np.where(norm > 0, norm, 1)[..., None, None]
    tall = Z.shape[-2] > Z.shape[-1]
    Z = Z.mT if tall else Z
    for step in steps:
        a, b, c = (_like(G, coefficient) for coefficient in step)
        gram = Z @ Z.mT
        Z = Z * a + (gram * b + gram @ gram * c) @ Z
    return Z.mT if tall else Z


def _like(G: np.ndarray, number: Any) -> Any:
    return mpmath.mpmathify(number) if G.dtype == object else float(number)


def _filter(G: np.ndarray, image: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    U, values, Vt = _svd(G)
    return (U * image(values)[..., None, :]) @ Vt


def _precise_svd(G: mpmath.matrix) -> Any:
    """mpmath can stall on singular values that differ only by rounding. More digits tell them apart."""
    try:
        return mpmath.svd_r(G)
    except RuntimeError:
        with mpmath.extraprec(mpmath.mp.prec):
            return mpmath.svd_r(G)


def _svd(G: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if G.dtype == object:
        U, values, Vt = _precise_svd(mpmath.matrix(G.tolist()))
        return precise(U), precise(values)[:, 0], precise(Vt)
    if np.isfinite(G).all():
        return np.linalg.svd(G, full_matrices=False)
    # LAPACK would fail the whole batch for one run that has diverged.
    finite = np.isfinite(G).all(axis=(-2, -1), keepdims=True)
    U, values, Vt = np.linalg.svd(np.where(finite, G, 0), full_matrices=False)
    return np.where(finite, U, np.nan), np.where(finite[..., 0], values, np.nan), Vt
