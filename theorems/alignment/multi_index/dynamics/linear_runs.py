"""Simulators for the linear student with W = I."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from numerics import multi_index as network
from numerics.activations import Activation, activation
from theorems.alignment.multi_index.dynamics import families
from verify.simulate import Approximate, Estimate, Lab, Quantile

LARGEST_NETWORK = 512


@lru_cache(maxsize=32)
def _population(p: int, K: float, theta: float) -> dict[str, float]:
    """Means over the batch √p I. It has the Gaussian's second moment, and all of these are quadratic in x."""
    phi, W, X = activation("identity"), np.eye(p), math.sqrt(p) * np.eye(p)
    mean = W.mean(axis=0)
    target = families.direction_at_angle(mean, theta)
    teacher = network.additive_teacher(target, phi, K)
    tangent = network.tangent_to_teacher(mean, teacher.basis)
    e, slopes = network.predict(phi, W, X) - teacher(X), phi.slope(X @ W.T)
    G = network.gradient(phi, W, teacher, X)
    numerator = (e * slopes.sum(axis=1)) @ X / p**1.5
    h = 1e-5 / (1 + abs(K))
    before, after = (network.angle_to_teacher((W - t * G).mean(axis=0), teacher.basis) for t in (-h, h))
    return {
        "residual": math.sqrt(np.mean(e**2)),
        "mean_norm": float(np.linalg.norm(mean)),
        "teacher_part_of_mean": abs(target @ mean),
        "angle_slope": float(after - before) / (2 * h),
        "mean_gradient_norm": math.sqrt(p) * float(np.linalg.norm(G.mean(axis=0))),
        "kappa": slopes.sum(axis=1).mean() * teacher.link_gradient(X @ teacher.basis).mean(),
        "kappa_ss": np.mean(network.input_gradient(phi, W, X) @ target * slopes.sum(axis=1)),
        "numerator_across": tangent @ numerator,
        "numerator_on_teacher": target @ numerator,
        "column_sums_across": tangent @ G.sum(axis=0),
    }


@dataclass(frozen=True)
class Population:
    """Reads one population mean off the full network, away from the angles where differences lose digits."""

    field: str

    def __call__(self, lab: Lab, p: int, K: Fraction, theta: Fraction) -> Approximate | None:
        least = 0.01 if self.field == "angle_slope" else 0.001
        if not (isinstance(p, int) and 2 <= p <= LARGEST_NETWORK and least < theta < 1.5):
            return None
        value = float(_population(p, float(K), float(theta))[self.field])
        return Approximate(value, 1e-7 * (abs(value) + 1e-6))


def _directions(
    lab: Lab, optimizer: str, link: Callable[[np.ndarray], np.ndarray], p: int, theta: Any, samples: int
) -> np.ndarray:
    x = families.reduced_inputs(p, samples * lab.pick(1, 10), lab.rng())
    return families.reduced_directions(optimizer, link, float(theta), x)


def muon_slope(lab: Lab, p: int, K: Fraction, theta: Fraction) -> Estimate:
    """The derivative in η at 0 of the mean change in angle, with one sample a step."""
    directions = _directions(lab, "muon", lambda z: float(K) * z, p, theta, 100_000)
    return Estimate.of(families.reduced_angle_slopes(directions, float(theta)))


def muon_slope_for_link(lab: Lab, link: Activation, p: int, theta: Fraction) -> Estimate:
    directions = _directions(lab, "muon", link.value, p, theta, 600_000)
    return Estimate.of(families.reduced_angle_slopes(directions, float(theta)))


def signed_overlap(lab: Lab, link: Activation, p: int, theta: Fraction) -> Estimate:
    """A′ − B′, which is a∥·Uᵀu/(m ‖Uᵀw̄‖) for the numerator u."""
    return Estimate.of(_directions(lab, "sgd", link.value, p, theta, 200_000)[0] / math.cos(theta))


def rayleigh_quotient(lab: Lab, p: int, K: Fraction, theta: Fraction) -> Quantile:
    """The lower decile of yᵀM^(−1/2)y, over the samples with ‖Πy‖² ≥ 1/2p. M is the gradient's square."""
    gradients = _directions(lab, "sgd", lambda z: float(K) * z, p, theta, 200_000)
    lengths = np.linalg.norm(gradients, axis=0)
    overlaps = (gradients[0] / lengths) ** 2
    return Quantile.of((overlaps / lengths)[overlaps >= 1 / (2 * p)], 0.1)


def top_eigenvalue(lab: Lab, p: int, K: Fraction, theta: Fraction) -> Quantile:
    """The median of the only eigenvalue of M that is not 0, with one sample."""
    return Quantile.of((_directions(lab, "sgd", lambda z: float(K) * z, p, theta, 100_000) ** 2).sum(axis=0))


@dataclass(frozen=True)
class AngleChange:
    """The mean change in angle over a step on one sample. ``beyond_first_order`` removes its linear part."""

    optimizer: str
    beyond_first_order: bool = False

    def __call__(self, lab: Lab, p: int, K: Any, theta: Any, eta: Any) -> Estimate:
        directions = _directions(lab, self.optimizer, lambda z: float(K) * z, p, theta, 50_000)
        changes = families.reduced_angle_changes(directions, float(theta), float(eta))
        if self.beyond_first_order:
            changes -= float(eta) * families.reduced_angle_slopes(directions, float(theta))
        return Estimate.of(changes)


def tanh_angle_change(lab: Lab, p: int, K: float, theta: float, eta: float) -> Estimate:
    """The same for SGD on a tanh student, by running the full network."""
    W = np.eye(p)
    teacher = network.additive_teacher(families.direction_at_angle(W.mean(axis=0), theta), "identity", K)
    return Estimate.of(
        network.sample_angle_changes(
            "sgd", "tanh", W, teacher, eta, batch_size=1, samples=2000, rng=lab.rng()
        )
    )


def mean_polar_numerator(lab: Lab, K: Fraction, theta: Fraction) -> Estimate:
    """The teacher's component of E Qᵀ1 at p = 2, with one sample a step."""
    W = np.eye(2)
    target = families.direction_at_angle(W.mean(axis=0), float(theta))
    teacher = network.additive_teacher(target, "identity", float(K))
    X = lab.rng().standard_normal((lab.pick(20_000, 200_000), 1, 2))
    return Estimate.of(network.update_direction("muon", "identity", W, teacher, X).sum(axis=-2) @ target)
