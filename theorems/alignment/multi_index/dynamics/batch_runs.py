"""Simulators for the span and the spectrum of a Gaussian batch, and for the slopes' kernel."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from numerics import multi_index as network
from numerics.activations import Activation
from theorems.alignment.multi_index.dynamics import families
from verify.simulate import Approximate, Frequency, Lab


@dataclass(frozen=True)
class OverlapTail:
    """How often ‖Πe₁‖² passes (1 + side·ε) B/p, for the projector Π on the span of a real batch."""

    side: int

    def __call__(self, lab: Lab, p: int, B: int, epsilon: Fraction) -> Frequency:
        X = lab.rng().standard_normal((lab.pick(40_000, 400_000), B, p))
        overlaps = (X[:, :, 0] * np.linalg.solve(X @ X.mT, X[:, :, :1])[..., 0]).sum(axis=1)
        return Frequency.of(self.side * (overlaps * p / B - 1) > float(epsilon))


@dataclass(frozen=True)
class LogBetaTail:
    """The logarithm of the same tail under the law Beta(B/2, (p − B)/2), for even p and B.

    That is the law of an order statistic of uniform draws, so its tail is a binomial sum.
    """

    side: int

    def __call__(self, lab: Lab, p: int, B: int, epsilon: Fraction) -> Approximate:
        from scipy.special import gammaln, logsumexp

        n, x = p // 2 - 1, float((1 + self.side * epsilon) * B / p)
        k = np.arange(B // 2) if self.side > 0 else np.arange(B // 2, n + 1)
        terms = (
            gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1) + k * math.log(x) + (n - k) * math.log1p(-x)
        )
        return Approximate(float(logsumexp(terms)), 1e-6)


def smallest_singular_value_below(lab: Lab, p: int, B: int, level: Fraction) -> Frequency:
    X = lab.rng().standard_normal((lab.pick(4000, 40_000), B, p))
    return Frequency.of(np.sqrt(np.linalg.eigvalsh(X @ X.mT)[:, 0]) < float(level))


def contrast_of_opposite_rows(lab: Lab, n: int) -> Fraction | None:
    """The mean of (v·c)² over a batch, for tanh on the rows ±e₁, …, ±eₙ and v their contrast at ±e₁."""
    if not (isinstance(n, int) and 1 <= n <= 64):
        return None
    teacher = network.additive_teacher(np.eye(2 * n)[-1], "identity")
    X = lab.rng().standard_normal((256, 2 * n))
    C = network.row_coefficients("tanh", families.opposite_rows(n), teacher, X)
    return Fraction(float(np.mean((C[0] - C[n]) ** 2) / 2))


def _rows(lab: Lab, p: int, orthogonal: bool) -> np.ndarray:
    return np.eye(p) if orthogonal else families.sphere_rows((p, p), lab.rng(p))


@dataclass(frozen=True)
class KernelFloor:
    """The least eigenvalue of Σ_g = E g(Wx) g(Wx)ᵀ, for p unit rows that are random or orthogonal."""

    orthogonal: bool

    def __call__(self, lab: Lab, phi: Activation, p: int) -> Approximate:
        kernel = network.slope_kernel(phi, _rows(lab, p, self.orthogonal))
        return Approximate(float(np.linalg.eigvalsh(kernel)[0]), 1e-7)


def squared_gram_floor(lab: Lab, p: int) -> Approximate:
    """The least eigenvalue of the entrywise square of the random rows' Gram matrix."""
    W = _rows(lab, p, False)
    return Approximate(float(np.linalg.eigvalsh((W @ W.T) ** 2)[0]), 1e-10)
