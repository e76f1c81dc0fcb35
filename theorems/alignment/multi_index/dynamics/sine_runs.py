"""Simulators for a nonlinear network on random rows: φ = sin, m = p, and a teacher of rank 2.

The rows are unit vectors with a bounded AGOP constant, and their mean has length about p^(−1/2). The
teacher is K (2 s(z₁) + s(z₂)), at the angle 1/2 from that mean. Population moments are exact.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from numerics import multi_index as network
from theorems.alignment.multi_index.dynamics import families
from theorems.alignment.multi_index.dynamics.sine_network import SineNetwork
from verify.simulate import Approximate, Estimate, Lab, Quantile, with_controls

DESCRIPTION = "φ = sin, m = p random unit rows, and a teacher of rank 2 made of sines and scaled by K"
ANGLE = 0.5
_SCALES = np.array([2.0, 1.0])


def _setting(
    lab: Lab, p: int, K: Any = 1, level: bool = False, draw: int = 0, tilt: float = 1
) -> tuple[SineNetwork, np.ndarray]:
    """The network and U. The link s is sin, or if ``level`` the sum of two sines whose mean slope is 0."""
    W = families.tilted_rows(p, p, lab.rng(p, draw), tilt=tilt)
    mean = W.mean(axis=0)
    first = families.direction_at_angle(mean, ANGLE)
    second = np.linalg.qr(np.column_stack([mean, first, np.eye(p)[1]]))[0][:, 2]
    U, amplitudes = np.column_stack([first, second]), float(K) * _SCALES
    if level:
        amplitudes = np.concatenate([amplitudes, -amplitudes * math.exp(1.5) / 2])
        return SineNetwork(W, amplitudes, np.vstack([U.T, 2 * U.T])), U
    return SineNetwork(W, amplitudes, U.T), U


@lru_cache(maxsize=64)
def _population(lab: Lab, p: int, K: Any, level: bool, draw: int, tilt: float) -> dict[str, float]:
    net, U = _setting(lab, p, K, level, draw, tilt)
    W, y, gradient = net.weights, U[:, 0], net.gradient
    mean, numerator = W.mean(axis=0), gradient.sum(axis=0)
    return {
        "residual": net.residual_norm,
        "mean_norm": float(np.linalg.norm(mean)),
        "teacher_part_of_mean": y @ mean,
        "gradient_norm": float(np.linalg.norm(gradient)),
        "angle_slope": network.tangent_to_teacher(mean, U) @ numerator / p / np.linalg.norm(mean),
        "kappa_m": net.mean_slopes.sum() * (y @ net.mean_teacher_gradient),
        "kappa_r": net.residual_curvatures @ W @ y,
        "kappa_ss": net.slope_kernel.sum(axis=0) @ W @ y / math.sqrt(p),
        "numerator_norm": float(np.linalg.norm(numerator)),
        "numerator_on_teacher": y @ numerator,
    }


@dataclass(frozen=True)
class Population:
    field: str
    level: bool = False
    tilt: float = 1

    def __call__(self, lab: Lab, p: int, K: Any = 1, draw: int = 0) -> Approximate:
        value = float(_population(lab, p, K, self.level, draw, self.tilt)[self.field])
        return Approximate(value, 1e-10 * (1 + abs(value)))


def _batches(lab: Lab, p: int, B: int, samples: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fresh batches, each B × p, with their residuals and their m × B coefficients."""
    net, U = _setting(lab, p)
    X = lab.rng().standard_normal((samples * lab.pick(1, 4) * B, p))
    teacher = network.additive_teacher(U, "sin", _SCALES)
    e = network.predict("sin", net.weights, X) - teacher(X)
    C = network.row_coefficients("sin", net.weights, teacher, X)
    return X.reshape(-1, B, p), e.reshape(-1, B), C.T.reshape(-1, B, p).mT


@lru_cache(maxsize=16)
def _energies(lab: Lab, p: int, B: int) -> dict[str, Estimate]:
    X, e, C = _batches(lab, p, B, max(2500, 60_000 // p, min(60_000, 1_000_000 // p) // B))
    expected = _setting(lab, p)[0].gradient
    if p > B:
        squares = ((C.mT @ C) * (X @ X.mT)).sum(axis=(1, 2)) / B**2
    else:
        squares = ((C @ X / B) ** 2).sum(axis=(1, 2))
    overlaps = (C.mT * (X.reshape(-1, p) @ expected.T).reshape(X.shape)).sum(axis=(1, 2)) / B
    means = (C.mean(axis=1, keepdims=True) @ X)[:, 0] / B
    draws = {
        "weighted_residual": (e**2 * (X**2).sum(axis=2)).mean(axis=1),
        "centred_step": squares - 2 * overlaps + (expected**2).sum(),
        "mean_step": math.sqrt(p) * np.linalg.norm(means, axis=1),
        "centred_mean_step": math.sqrt(p) * np.linalg.norm(means - expected.mean(axis=0), axis=1),
    }
    # The batch gradient is unbiased, so its overlap with the population gradient has a known mean.
    step = with_controls(squares, overlaps - (expected**2).sum())
    return {"step": step} | {name: Estimate.of(values) for name, values in draws.items()}


@dataclass(frozen=True)
class Energy:
    """A mean over fresh batches, for SGD with η = 1."""

    field: str

    def __call__(self, lab: Lab, p: int, B: int) -> Estimate:
        return _energies(lab, p, B)[self.field]


def top_eigenvalue(lab: Lab, p: int, B: int) -> Quantile:
    """The median of the largest eigenvalue of M, from a B × B matrix with the same nonzero spectrum."""
    X, _, C = _batches(lab, p, B, 8000 // B)
    root = np.linalg.cholesky(X @ X.mT)
    return Quantile.of(np.linalg.eigvalsh(root.mT @ (C.mT @ C) @ root)[:, -1] / B**2)


def muon_slope(lab: Lab, p: int, B: int) -> Estimate:
    """The derivative in η at 0 of Muon's mean change in angle."""
    net, U = _setting(lab, p)
    teacher = network.additive_teacher(U, "sin", _SCALES)
    samples = lab.pick(1, 4) * max(160_000 // (p * B), 16_000 // B**3, 500)
    return Estimate.of(
        network.sample_angle_slopes(
            "muon", "sin", net.weights, teacher, batch_size=B, samples=samples, rng=lab.rng()
        )
    )
