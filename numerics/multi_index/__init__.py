"""A wide student learning a multi-index teacher from Gaussian mini-batches, in float64.

The teacher is y(x) = σ*(Uᵀx), where U is p×r with orthonormal columns. The student has m×p weights W
and computes f(x) = m^(−1/2) Σⱼ φ(wⱼ·x). A batch X is B×p, and its loss is the mean of ½(f − y)².
Leading axes of W and X broadcast, so many runs go at once. The AGOP of a function is E ∇f ∇fᵀ.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numerics.activations import Activation, activation
from numerics.errors import InputError
from numerics.polar import polar

__all__ = [
    "OPTIMIZERS",
    "RowStatistics",
    "Teacher",
    "additive_teacher",
    "angle_to_teacher",
    "frobenius_cosine",
    "gradient",
    "input_gradient",
    "loss",
    "predict",
    "row_coefficients",
    "row_statistics",
    "sample_angle_changes",
    "sample_angle_slopes",
    "slope_kernel",
    "step",
    "student_agop",
    "tangent_to_teacher",
    "teacher_agop",
    "trace_centred",
    "update_direction",
]

OPTIMIZERS = ("sgd", "muon", "muon-right", "muon-left")
_CHUNK = 2**20  # entries of the largest array that a sampler holds
_HERMITE_TERMS = 400


def _times(X: np.ndarray, A: np.ndarray) -> np.ndarray:
    """X @ A. For a stack of batches and one A, NumPy would make a small product of each batch."""
    if A.ndim > 2 or np.ndim(X) < 3:
        return X @ A
    return (X.reshape(-1, X.shape[-1]) @ A).reshape(*X.shape[:-1], A.shape[-1])


@dataclass(frozen=True, eq=False)
class Teacher:
    """The basis U, the link σ* from (…, r) to (…), and its gradient from (…, r) to (…, r)."""

    basis: np.ndarray
    link: Callable[[np.ndarray], np.ndarray]
    link_gradient: Callable[[np.ndarray], np.ndarray]

    def __post_init__(self) -> None:
        U = self.basis
        if U.ndim != 2 or not np.allclose(U.T @ U, np.eye(U.shape[1]), rtol=0, atol=1e-10):
            raise InputError("the teacher's basis must be a p×r matrix with orthonormal columns")

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.link(_times(X, self.basis))


def additive_teacher(basis: np.ndarray, sigma: str | Activation, scales: float | np.ndarray = 1.0) -> Teacher:
    """The teacher with σ*(z) = Σᵢ scalesᵢ σ(zᵢ). A single vector serves as a basis of rank 1."""
    function, U = activation(sigma), np.asarray(basis, float).reshape(len(basis), -1)
    return Teacher(U, lambda z: (scales * function.value(z)).sum(-1), lambda z: scales * function.slope(z))


def predict(phi: str | Activation, W: np.ndarray, X: np.ndarray) -> np.ndarray:
    """The student's output on each row of X."""
    return activation(phi).value(_times(X, W.mT)).sum(axis=-1) / math.sqrt(W.shape[-2])


def input_gradient(phi: str | Activation, W: np.ndarray, X: np.ndarray) -> np.ndarray:
    """∇f at each row of X."""
    return activation(phi).slope(X @ W.mT) @ W / math.sqrt(W.shape[-2])


def loss(phi: str | Activation, W: np.ndarray, teacher: Teacher, X: np.ndarray) -> np.ndarray:
    """The mini-batch loss."""
    return ((predict(phi, W, X) - teacher(X)) ** 2).mean(axis=-1) / 2


def row_coefficients(phi: str | Activation, W: np.ndarray, teacher: Teacher, X: np.ndarray) -> np.ndarray:
    """The m×B matrix C with entries (f(x_b) − y(x_b)) φ′(wⱼ·x_b)/√m."""
    function, root, inputs = activation(phi), math.sqrt(W.shape[-2]), _times(X, W.mT)
    residuals = function.value(inputs).sum(axis=-1) / root - teacher(X)
    return (function.slope(inputs) * (residuals / root)[..., None]).mT


def gradient(phi: str | Activation, W: np.ndarray, teacher: Teacher, X: np.ndarray) -> np.ndarray:
    """G = CX/B, the gradient of the mini-batch loss in W."""
    return row_coefficients(phi, W, teacher, X) @ X / X.shape[-2]


def _inverse_root(S: np.ndarray) -> np.ndarray:
    """S^(−1/2) on the range of a positive semidefinite S, and 0 on its kernel."""
    values, vectors = np.linalg.eigh(S)
    kept = values > 8 * S.shape[-1] * np.finfo(float).eps * values[..., -1:]
    return (vectors * (kept / np.sqrt(np.where(kept, values, 1)))[..., None, :]) @ vectors.mT


def _direction(A: np.ndarray) -> np.ndarray:
    """Each matrix over its Frobenius norm, or 0 if it vanishes. No square underflows."""
    size = np.einsum("...ij->...", np.abs(A))[..., None, None]
    A = A / np.where(size > 0, size, 1)
    return A / np.where(size > 0, np.sqrt(np.einsum("...ij,...ij->...", A, A))[..., None, None], 1)


def _factors(
    optimizer: str, phi: str | Activation, W: np.ndarray, teacher: Teacher, X: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Two matrices whose product is the update direction; for a small batch, both are thin."""
    if optimizer not in OPTIMIZERS:
        raise InputError(f"unknown optimizer {optimizer!r}; choose from {', '.join(OPTIMIZERS)}")
    C = row_coefficients(phi, W, teacher, X) / X.shape[-2]
    if optimizer == "sgd":
        return C, X
    if optimizer == "muon" and X.shape[-2] == 1:
        # G is a column times a row, and its polar factor is the product of their directions.
        return _direction(C), _direction(X)
    if optimizer == "muon":
        # With Xᵀ = QR, G = (CRᵀ)Qᵀ, and a factor with orthonormal rows passes through the polar map.
        Q, R = np.linalg.qr(X.mT)
        return polar(C @ R.mT), Q.mT
    G = C @ X
    return (G, _inverse_root(G.mT @ G)) if optimizer == "muon-right" else (_inverse_root(G @ G.mT), G)


def update_direction(
    optimizer: str, phi: str | Activation, W: np.ndarray, teacher: Teacher, X: np.ndarray
) -> np.ndarray:
    """G for "sgd", and for "muon" its polar factor from an SVD cut at the rank.

    "muon-right" is G(GᵀG)^(−1/2) and "muon-left" is (GGᵀ)^(−1/2)G, computed as written. They equal
    "muon", but squaring G loses singular values below about 1e-7 of the largest.
    """
    left, right = _factors(optimizer, phi, W, teacher, X)
    return left * right if left.shape[-1] == 1 else left @ right


def _unit(v: np.ndarray) -> np.ndarray:
    return v / np.linalg.norm(v, axis=-1, keepdims=True)


def step(
    optimizer: str,
    phi: str | Activation,
    W: np.ndarray,
    teacher: Teacher,
    X: np.ndarray,
    step_size: float,
    *,
    projected: bool = False,
) -> np.ndarray:
    """The next weights; if `projected`, with each row scaled back to unit length."""
    moved = W - step_size * update_direction(optimizer, phi, W, teacher, X)
    return _unit(moved) if projected else moved


def trace_centred(S: np.ndarray) -> np.ndarray:
    """S − (tr S/p) I."""
    return S - np.linalg.trace(S)[..., None, None] * np.eye(S.shape[-1]) / S.shape[-1]


def frobenius_cosine(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """⟨A, B⟩/(‖A‖‖B‖) in the Frobenius inner product."""
    return (A * B).sum(axis=(-2, -1)) / (np.linalg.matrix_norm(A) * np.linalg.matrix_norm(B))


@dataclass(frozen=True, eq=False)
class RowStatistics:
    """The rows of W as a sample: their mean w̄, covariance S (over m), lengths, and (1/m) Σ ŵⱼŵⱼᵀ."""

    mean: np.ndarray
    covariance: np.ndarray
    norms: np.ndarray
    unit_moment: np.ndarray

    @property
    def anisotropy(self) -> np.ndarray:
        """‖S − (tr S/p) I‖_F."""
        return np.asarray(np.linalg.matrix_norm(trace_centred(self.covariance)))

    @property
    def agop_constant(self) -> np.ndarray:
        """The least C with ‖(1/m) Σ ŵⱼŵⱼᵀ − I/p‖_op ≤ C/p."""
        return np.abs(self.mean.shape[-1] * np.linalg.eigvalsh(self.unit_moment) - 1).max(axis=-1)


def row_statistics(W: np.ndarray) -> RowStatistics:
    """The statistics of the rows of W, none of which may be zero."""
    m, mean, unit = W.shape[-2], W.mean(axis=-2), _unit(W)
    centred = W - mean[..., None, :]
    return RowStatistics(mean, centred.mT @ centred / m, np.linalg.norm(W, axis=-1), unit.mT @ unit / m)


def angle_to_teacher(v: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The angle in [0, π/2] between a vector, such as the row mean, and the span of `basis`."""
    inside = v @ basis
    return np.arctan2(np.linalg.norm(v - inside @ basis.T, axis=-1), np.linalg.norm(inside, axis=-1))


def tangent_to_teacher(v: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The unit vector orthogonal to v along which that angle falls fastest; undefined at 0 and π/2."""
    inside, theta = v @ basis @ basis.T, angle_to_teacher(v, basis)[..., None]
    return np.sin(theta) * _unit(inside) - np.cos(theta) * _unit(v - inside)


def _per_batch(
    measure: Callable[[np.ndarray], np.ndarray],
    shape: tuple[int, int, int],
    entries: int,
    rng: np.random.Generator,
) -> np.ndarray:
    count = max(1, _CHUNK // entries)
    sizes = [min(count, shape[0] - start) for start in range(0, shape[0], count)]
    return np.concatenate([measure(rng.standard_normal((size, *shape[1:]))) for size in sizes])


def _mean_direction(
    optimizer: str, phi: str | Activation, W: np.ndarray, teacher: Teacher, X: np.ndarray
) -> np.ndarray:
    left, right = _factors(optimizer, phi, W, teacher, X)
    return (left.mean(axis=-2, keepdims=True) @ right)[..., 0, :]


def _entries(optimizer: str, W: np.ndarray, batch_size: int, *, dense: bool = False) -> int:
    """The size of the largest array that one batch needs."""
    side = max(W.shape)
    return side * (max(side, batch_size) if dense or optimizer not in ("sgd", "muon") else batch_size)


def sample_angle_changes(
    optimizer: str,
    phi: str | Activation,
    W: np.ndarray,
    teacher: Teacher,
    step_size: float,
    *,
    batch_size: int,
    samples: int,
    rng: np.random.Generator,
    projected: bool = False,
) -> np.ndarray:
    """The change over one step in the angle from the row mean to the teacher, for each fresh batch.

    Equally seeded generators give the same batches to both samplers (common random numbers).
    """
    mean = W.mean(axis=0)

    def change(X: np.ndarray) -> np.ndarray:
        if projected:
            moved = step(optimizer, phi, W, teacher, X, step_size, projected=True).mean(axis=-2)
        else:
            moved = mean - step_size * _mean_direction(optimizer, phi, W, teacher, X)
        return angle_to_teacher(moved, teacher.basis) - angle_to_teacher(mean, teacher.basis)

    entries = _entries(optimizer, W, batch_size, dense=projected)
    return _per_batch(change, (samples, batch_size, W.shape[1]), entries, rng)


def sample_angle_slopes(
    optimizer: str,
    phi: str | Activation,
    W: np.ndarray,
    teacher: Teacher,
    *,
    batch_size: int,
    samples: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The derivative of that change in the step size at 0, without projection, for each fresh batch."""
    mean = W.mean(axis=0)
    towards = tangent_to_teacher(mean, teacher.basis) / np.linalg.norm(mean)
    return _per_batch(
        lambda X: _mean_direction(optimizer, phi, W, teacher, X) @ towards,
        (samples, batch_size, W.shape[1]),
        _entries(optimizer, W, batch_size),
        rng,
    )


def slope_kernel(phi: str | Activation, W: np.ndarray) -> np.ndarray:
    """The m×m matrix E φ′(wᵢ·x) φ′(wⱼ·x) for one W, to about 1e-10 of its largest entry.

    By Mehler's formula an entry is Σₙ cₙ(|wᵢ|) cₙ(|wⱼ|) cosⁿ(wᵢ, wⱼ), where cₙ(s) is the normalised
    Hermite coefficient of φ′(s·). What Parseval's identity leaves over bounds the terms not summed.
    """
    function, norms = activation(phi), np.linalg.norm(W, axis=1)
    if function.kinks:
        raise InputError(f"the kernel needs a smooth activation, and {function.name} has a kink")
    z = np.linspace(-16, 16, 1281)
    weights = np.exp(-z * z / 2) * (z[1] - z[0]) / math.sqrt(2 * math.pi)
    slopes = function.slope(norms[:, None] * z)
    squares = slopes**2 @ weights
    tolerance = 1e-10 * squares.max()
    resolved = np.abs(2 * slopes[:, ::2] ** 2 @ weights[::2] - squares).max() <= tolerance
    unit = W / np.where(norms > 0, norms, 1)[:, None]
    cosines = unit @ unit.T
    np.fill_diagonal(cosines, 0)
    kernel, power, rest = np.zeros_like(cosines), np.ones_like(cosines), squares.copy()
    previous, hermite = np.zeros_like(z), np.ones_like(z)
    for n in range(_HERMITE_TERMS if resolved else 0):
        c = slopes @ (hermite * weights)
        kernel += np.outer(c, c) * power
        rest -= c * c
        power *= cosines
        if rest.max() * np.abs(power).max() <= tolerance:
            np.fill_diagonal(kernel, squares)
            return kernel
        previous, hermite = hermite, (z * hermite - math.sqrt(n) * previous) / math.sqrt(n + 1)
    raise InputError(f"the kernel of {function.name} does not converge for rows as long as {norms.max():.3g}")


def student_agop(phi: str | Activation, W: np.ndarray) -> np.ndarray:
    """The student's p×p AGOP, without sampling; `slope_kernel` gives the accuracy."""
    return W.T @ slope_kernel(phi, W) @ W / len(W)


def teacher_agop(teacher: Teacher) -> np.ndarray:
    """The teacher's p×p AGOP, for rank at most 3, by a trapezoid rule that is confirmed to 1e-8."""
    U = teacher.basis
    rank = U.shape[1]
    if rank > 3:
        raise InputError(f"the teacher has rank {rank}; its AGOP is integrated up to rank 3")

    def moment(points: int) -> np.ndarray:
        z = np.stack(np.meshgrid(*[np.linspace(-9, 9, points)] * rank), axis=-1).reshape(-1, rank)
        weights, slopes = np.exp(-(z * z).sum(axis=1) / 2), teacher.link_gradient(z)
        return (slopes.T * weights) @ slopes / weights.sum()

    coarse, fine = (moment(points * (1 if rank == 3 else 4)) for points in (64, 75))
    if not np.abs(fine - coarse).max() <= 1e-8 * np.abs(fine).max():
        raise InputError("the teacher's AGOP does not converge; its link must be smooth")
    return U @ fine @ U.T
