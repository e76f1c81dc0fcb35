"""The operators without binders, on float64 arrays whose leading axes run over a batch of points.

NaN stands for "no value": the operator is undefined there, or floats cannot hold the result.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np

from verify.language.errors import TooCostly
from verify.language.functions import FUNCTIONS

RANK_TOLERANCE = 1e-12
Operation: TypeAlias = Callable[..., Any]


def _each(function: Callable[[float], float]) -> Callable[[np.ndarray], np.ndarray]:
    """The standard library's function on arrays. SciPy's would take longer to import than to run."""
    return lambda x: np.fromiter(map(function, np.ravel(x).tolist()), float).reshape(np.shape(x))


def on_floats(name: str) -> Callable[[np.ndarray], np.ndarray]:
    """The function that a record names in NumPy, or else in SciPy."""
    called = FUNCTIONS[name].called("numpy")
    return getattr(np, called, None) or (lambda x: getattr(import_module("scipy.special"), called)(x))


def is_whole(x: np.ndarray) -> np.ndarray:
    return np.abs(x - np.rint(x)) <= 4e-15 * np.abs(x)


def _no_poles(x: np.ndarray) -> np.ndarray:
    return np.where((x <= 0) & is_whole(x), np.nan, x)


def _log_abs_gamma(x: np.ndarray) -> np.ndarray:
    return _each(math.lgamma)(np.where(np.abs(x) < 1e300, _no_poles(x), np.nan))


def _alternating(x: np.ndarray) -> np.ndarray:
    """(-1) to the power of the floor. NumPy's remainder is very slow on huge numbers."""
    return 1 - 2 * (np.floor(x) - 2 * np.floor(x / 2))


def _gamma_sign(x: np.ndarray) -> np.ndarray:
    return np.where(x > 0, 1, _alternating(x))


def _gamma(x: np.ndarray) -> np.ndarray:
    return _each(math.gamma)(np.where((np.abs(x) < 171) & (np.abs(x) > 1e-300), _no_poles(x), np.nan))


def _binomial(n: np.ndarray, k: np.ndarray) -> np.ndarray:
    # For a negative integer n and an integer k, C(n, k) = (-1)^k C(k - n - 1, k).
    reflected = (n < 0) & is_whole(n) & is_whole(k)
    sign, n = np.where(reflected, _alternating(k), 1), np.where(reflected, k - n - 1, n)
    top, left, right = n + 1, k + 1, n - k + 1
    size = np.exp(_log_abs_gamma(top) - _log_abs_gamma(left) - _log_abs_gamma(right))
    size = np.where(is_whole(n) & is_whole(k), np.rint(size), size)
    vanishes = (is_whole(k) & (k < 0)) | (is_whole(right) & (right <= 0))
    return np.where(vanishes, 0.0, sign * size * _gamma_sign(top) * _gamma_sign(left) * _gamma_sign(right))


def _polygamma(x: np.ndarray, order: int) -> np.ndarray:
    """The recurrence up to x + 30, and there the asymptotic series."""
    x = np.where(x > -15, _no_poles(x), np.nan)
    y, factorial = x + 30, math.factorial
    total = -np.log(y) if order == 0 else factorial(order - 1) / y**order
    total = total + factorial(order) * (
        0.5 / y ** (order + 1) + sum((x + j) ** (-order - 1.0) for j in range(30))
    )
    for k, bernoulli in enumerate((1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66), 1):
        total = total + bernoulli * (factorial(2 * k + order - 1) / factorial(2 * k)) / y ** (2 * k + order)
    return total * (-1) ** (order + 1)


def _polygamma_of(order: np.ndarray, x: np.ndarray) -> np.ndarray:
    result = np.nan * (order + x)
    for m in np.unique(order[is_whole(order) & (order >= 0) & (order <= 16)]):
        result = np.where(order == m, _polygamma(x, round(m)), result)
    return result


def _power(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    if not y.ndim and (k := float(y)) in (2, 3, 4):
        return x * x if k == 2 else x * x * x if k == 3 else np.square(x * x)
    return np.power(x, y) + 0 * (x + y)  # NumPy takes nan**0 and 1**nan to be 1


def _floor(x: np.ndarray) -> np.ndarray:
    return np.where(is_whole(x), np.rint(x), np.floor(x))


SCALAR: dict[str, Operation] = {
    **{name: on_floats(name) for name in FUNCTIONS},
    "add": np.add,
    "sub": np.subtract,
    "neg": np.negative,
    "min": np.minimum,
    "max": np.maximum,
    "pi": lambda: np.float64(np.pi),
    "pow": _power,
    "floor": _floor,
    "erf": _each(math.erf),
    "erfc": _each(math.erfc),
    "gamma": _gamma,
    "loggamma": lambda x: _log_abs_gamma(np.where(x > 0, x, np.nan)),
    "binomial": _binomial,
    "polygamma": _polygamma,
    "polygamma_of": _polygamma_of,
}


def padded(x: np.ndarray, rank: int) -> np.ndarray:
    """A batch of scalars with axes added, so that it multiplies a batch of arrays."""
    return np.asarray(x)[(..., *[None] * rank)] if rank else x


def _all_finite(a: np.ndarray) -> bool:
    return np.count_nonzero(np.isfinite(a)) == a.size


def _spoilt(a: np.ndarray, rank: int) -> np.ndarray:
    """One entry without a value leaves the whole array without."""
    return a if _all_finite(a) else a + 0 * a.sum(tuple(range(-rank, 0)), keepdims=True)


def entry(a: np.ndarray, indices: Sequence[np.ndarray]) -> np.ndarray:
    batch, sides = a.shape[: -len(indices)], a.shape[-len(indices) :]
    if not any(i.ndim for i in indices):
        cell = [float(i) for i in indices]
        if all(i.is_integer() and 0 <= i < side for i, side in zip(cell, sides, strict=True)):
            where: Any = (..., *map(int, cell))
            return np.array(a[where])
    place, inside = np.arange(math.prod(batch)).reshape(batch), np.True_
    for i, side in zip(indices, sides, strict=True):
        valid = is_whole(i) & (i >= 0) & (i < side - 0.5)
        place, inside = place * side + np.where(valid, np.rint(i), 0).astype(int), inside & valid
    return np.where(inside, a.take(place), np.nan)


def _stacked(shape: tuple[int, ...], *entries: np.ndarray) -> np.ndarray:
    batch = np.broadcast_shapes(*{x.shape for x in entries})
    result = np.empty((*batch, len(entries)))
    for i, x in enumerate(entries):
        result[..., i] = x
    return result.reshape(batch + shape)


_PRODUCTS: dict[tuple[int, ...], Operation] = {
    (2, 2): np.matmul,
    (2, 1): lambda a, b: (a @ b[..., None])[..., 0],
    (1, 2): lambda a, b: (a[..., None, :] @ b)[..., 0, :],
    (1, 1): lambda a, b: (a[..., None, :] @ b[..., None])[..., 0, 0],
}


@lru_cache(maxsize=500)
def structural(op: str, ranks: tuple[int, ...], datum: Any) -> Operation:
    """An operator that only adds, multiplies or rearranges entries. ``ranks`` count the arguments' axes."""
    rank, own = ranks[0], tuple(range(-ranks[0], 0))
    match op:
        case "mul" | "div":
            combine = np.multiply if op == "mul" else np.divide
            left, right = ((..., *[None] * (max(ranks) - r)) for r in ranks)
            return (lambda a, b: combine(a[left], b[right])) if any(ranks) else combine
        case "array":
            return partial(_stacked, datum)
        case "entry":
            return lambda a, *indices: entry(_spoilt(a, rank), indices)
        case "matmul":
            return _PRODUCTS[ranks]
        case "transpose":
            return lambda a: a.mT
        case "diag" if rank == 1:
            return lambda a: _spoilt(a, 1)[..., None] * np.eye(a.shape[-1])
        case "diag":
            return lambda a: _spoilt(a, 2).diagonal(0, -2, -1)
        case "outer":
            return lambda a, b: a[..., None] * b[..., None, :]
        case "dot":
            return lambda a, b: np.add.reduce(a * b, own)
        case "trace":
            return lambda a: _spoilt(a, 2).trace(0, -2, -1)
        case "fro":
            return lambda a: np.sqrt(np.add.reduce(a * a, own))
        case "largest":
            return lambda a: a.max(-1)
    raise TooCostly(op)


STRUCTURAL = frozenset(
    ["mul", "div", "array", "entry", "matmul", "transpose", "diag", "outer", "dot", "trace", "fro", "largest"]
)


def spectral(op: str, a: np.ndarray, parameter: Any = None) -> np.ndarray:
    """A function of a matrix's eigenvalues or singular values."""
    # LAPACK would fail the whole batch for one matrix without a value.
    if _all_finite(a):
        return np.asarray(_spectral(op, a, parameter), float)
    finite = np.isfinite(a).all((-2, -1))
    a = np.where(padded(finite, 2), a, np.eye(*a.shape[-2:]))
    result = _spectral(op, a, parameter)
    rank = 0 if op in _TO_SCALAR else 1 if op in ("svals", "eigvals") else 2
    return np.where(padded(finite, rank), result, np.nan)


_TO_SCALAR = ("det", "rank", "opnorm", "nuclear", "cond", "eigmin", "eigmax", "spectral_radius")


def _spectral(op: str, a: np.ndarray, parameter: Any) -> np.ndarray:
    if op == "det":
        return np.linalg.det(a)
    if op == "spectral_radius":
        return np.abs(np.linalg.eigvals(a)).max(-1)
    if op == "expm":
        return _exponential(a)
    if op == "inv":
        singular = padded(np.linalg.det(a) == 0, 2)
        inverse = np.linalg.inv(np.where(singular, np.eye(a.shape[-1]), a))
        condition = np.abs(a).max((-2, -1), keepdims=True) * np.abs(inverse).max((-2, -1), keepdims=True)
        return np.where(singular | (condition > 1e14), np.nan, inverse)
    if op == "mpow":
        whole = is_whole(parameter) & (np.abs(parameter) < 2**20)
        result = _whole_power(a, np.where(whole, np.rint(parameter), 0).astype(int))
        return result if whole.all() else np.where(padded(whole, 2), result, _symmetric(op, a, parameter))
    if op in ("eigvals", "eigmin", "eigmax", "sqrtm", "logm"):
        return _symmetric(op, a, np.asarray(0.5))
    if op in OF_SINGULAR_VALUES:
        return OF_SINGULAR_VALUES[op](np.linalg.svd(a, compute_uv=False))
    if op in ("pinv", "polar", "truncated_polar"):
        return _singular(op, a, parameter)
    raise TooCostly(op)


def _whole_power(a: np.ndarray, exponents: np.ndarray) -> np.ndarray:
    """Repeated squaring, with an exponent for each matrix."""
    if (exponents < 0).any():
        a = np.where(padded(exponents < 0, 2), _spectral("inv", a, None), a)
    result = np.eye(a.shape[-1]) + 0 * padded(exponents, 2)
    for bit in range(int(np.abs(exponents).max()).bit_length()):
        a = a @ a if bit else a
        result = np.where(padded(np.abs(exponents) >> bit & 1, 2), result @ a, result)
    return result


def _exponential(a: np.ndarray) -> np.ndarray:
    """Scaling, a Taylor polynomial, and squaring."""
    norm = np.abs(a).sum(-1, keepdims=True).max(-2, keepdims=True)
    halvings = np.clip(np.ceil(np.log2(norm + 1e-300)) + 2, 0, 14)
    small, one = a / 2**halvings, np.eye(a.shape[-1])
    result = one + small / 12
    for k in range(11, 0, -1):
        result = one + small @ result / k
    for done in range(int(halvings.max(initial=0))):
        result = np.where(done < halvings, result @ result, result)
    return np.where(norm <= 2**12, result, np.nan)


def _symmetric(op: str, a: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    lopsided = np.abs(a - a.mT).max((-2, -1)) > 1e-9 * np.abs(a).max((-2, -1))
    if op.startswith("eig"):
        values = np.where(padded(lopsided, 1), np.nan, np.linalg.eigvalsh(a))
        return values if op == "eigvals" else values[..., 0 if op == "eigmin" else -1]
    values, vectors = np.linalg.eigh(a)
    noise = 1e-14 * np.abs(values).max(-1, keepdims=True)
    values = np.where(padded(lopsided, 1) | (values < -noise), np.nan, np.maximum(values, 0))
    images = np.log(values) if op == "logm" else _power(values, padded(exponent, 1))
    return (vectors * images[..., None, :]) @ vectors.mT


def _kept(values: np.ndarray) -> np.ndarray:
    return values > RANK_TOLERANCE * values[..., :1]


OF_SINGULAR_VALUES: dict[str, Operation] = {
    "svals": lambda values: values,
    "opnorm": lambda values: values[..., 0],
    "nuclear": lambda values: values.sum(-1),
    "cond": lambda values: np.where(_kept(values)[..., -1], values[..., 0] / values[..., -1], np.nan),
    "rank": lambda values: np.where(np.isnan(values[..., 0]), np.nan, _kept(values).sum(-1)),
}


def _singular(op: str, a: np.ndarray, count: Any) -> np.ndarray:
    u, values, vt = np.linalg.svd(a, full_matrices=False)
    noise = RANK_TOLERANCE * values[..., :1]
    images = (values > noise).astype(float)
    if op == "pinv":
        return ((u * np.where(values > noise, 1 / values, 0)[..., None, :]) @ vt).mT
    if op == "truncated_polar":
        gaps = values - np.concatenate([values[..., 1:], 0 * noise], -1) - noise
        apart = padded(entry(gaps, [count - 1]) > 0, 1)
        images = np.where(apart, np.arange(values.shape[-1]) < padded(count, 1), np.nan)
    return (u * images[..., None, :]) @ vt


@lru_cache(maxsize=16)
def _identity(n: int) -> np.ndarray:
    return np.eye(n, dtype=np.int8)


@lru_cache(maxsize=16)
def _lower(n: int) -> np.ndarray:
    return np.tri(n, dtype=bool)


def reflection(v: np.ndarray) -> np.ndarray:
    """I - 2vvᵀ/vᵀv, or I for v = 0. It is exact on arrays of fractions."""
    square = padded((v * v).sum(-1), 2)
    return _identity(v.shape[-1]) - 2 * v[..., :, None] * v[..., None, :] / np.where(square == 0, 1, square)


def member(kind: str, free: np.ndarray) -> np.ndarray:
    """A map from all arrays of a domain's shape onto the domain. It is exact on arrays of fractions."""
    match kind:
        case "vectors" | "matrices":
            return free
        case "unit":
            return reflection(free)[..., 0]
        case "simplex":
            weights = free * free
            weights[..., 0] += weights.sum(-1) == 0
            return weights / weights.sum(-1, keepdims=True)
        case "symmetric":
            return np.where(_lower(free.shape[-1]), free, free.mT)
        case "psd" | "pd":
            return free @ free.mT
        case "orthogonal":
            result = reflection(free[..., 0, :])
            for i in range(1, free.shape[-1]):
                result = result @ reflection(free[..., i, :])
            result[..., 0] *= np.where(free[..., :1, 0] < 0, -1, 1)
            return result
    raise TooCostly(kind)
