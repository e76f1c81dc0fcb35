"""Simulators for the covariance of the rows, at initialisation and over a few steps."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

from numerics import multi_index as network
from theorems.alignment.multi_index.dynamics import families
from verify.simulate import Approximate, Lab, Quantile

LARGEST = 512
HORIZON = 2


def opposite_rows_anisotropy(lab: Lab, n: int) -> Approximate | None:
    if 2 * n > LARGEST:
        return None
    return Approximate(float(network.row_statistics(families.opposite_rows(n)).anisotropy), 1e-12)


def equal_rows_defect(lab: Lab, p: int) -> Approximate | None:
    if p > LARGEST:
        return None
    return Approximate(float(network.row_statistics(np.eye(p)[[0] * p]).agop_constant) / p, 1e-12)


@dataclass(frozen=True)
class InitialAnisotropy:
    """The median of ‖S′‖_F for p independent rotation-invariant rows of covariance I/p.

    A row has length 1, or if ``heavy`` it has length √(p/4) with probability 4/p and is 0 otherwise.
    """

    heavy: bool

    def __call__(self, lab: Lab, p: int) -> Quantile:
        rng, draws = lab.rng(), []
        for _ in range(lab.pick(120, 600)):
            if self.heavy:
                count, W = rng.binomial(p, 4 / p), np.zeros((p, p))
                W[:count] = math.sqrt(p / 4) * families.sphere_rows((count, p), rng)
            else:
                W = families.sphere_rows((p, p), rng)
            draws.append(float(families.anisotropy(W)))
        return Quantile.of(draws)


def _teacher(p: int) -> network.Teacher:
    return network.additive_teacher(np.eye(p)[0], "tanh")


@lru_cache(maxsize=32)
def _horizon(lab: Lab, optimizer: str, p: int, eta: float) -> tuple[Quantile, Quantile]:
    rng, teacher = lab.rng(), _teacher(p)
    start, runs = families.sphere_rows((p, p), rng), lab.pick(80, 400)
    initial = families.centred_covariance(start)
    largest, moved = np.full(runs, np.linalg.norm(initial)), np.zeros(runs)
    for run in range(runs):
        W = start
        for _ in range(HORIZON):
            W = network.step(optimizer, "tanh", W, teacher, rng.standard_normal((4, p)), eta)
            S = families.centred_covariance(W)
            largest[run] = max(largest[run], np.linalg.norm(S))
            moved[run] = max(moved[run], np.linalg.norm(S - initial))
    return Quantile.of(largest), Quantile.of(moved)


@dataclass(frozen=True)
class AnisotropyOnTheHorizon:
    """The median of max ‖S′ₜ‖_F, or of max ‖S′ₜ − S′₀‖_F, for tanh, B = 4 and random unit rows."""

    optimizer: str
    change: bool = False

    def __call__(self, lab: Lab, p: int, eta: Fraction) -> Quantile:
        return _horizon(lab, self.optimizer, p, float(eta))[self.change]


def anisotropy_after_a_step_from_a_long_mean(lab: Lab, p: int, eta: Fraction) -> Quantile:
    """The median of ‖S′₁‖_F for SGD with tanh and B = 4, from the unit rows (e₁ + eⱼ)/√2, j = 2, …, p.

    The rows at the start are centred orthonormal vectors, so ‖S′₀‖_F is O(1/p).
    """
    W = (np.eye(p)[1:] + np.eye(p)[0]) / math.sqrt(2)
    rng, teacher = lab.rng(), _teacher(p)
    steps = (
        network.step("sgd", "tanh", W, teacher, rng.standard_normal((4, p)), float(eta))
        for _ in range(lab.pick(400, 2000))
    )
    return Quantile.of([float(families.anisotropy(after)) for after in steps])
