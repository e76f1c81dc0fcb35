"""Simulators that average over a Gaussian of dimension 3 on a grid."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from numerics import multi_index as network
from numerics.activations import Activation
from theorems.alignment.multi_index.dynamics.families import gaussian_grid
from verify.simulate import Approximate, Lab

_RIDGES = np.array([[1, 0], [0.5, -1]])


def _curvature(f: Activation, z: np.ndarray) -> np.ndarray:
    return (f.slope(z + 1e-5) - f.slope(z - 1e-5)) / 2e-5


@dataclass(frozen=True)
class MeanStep:
    """Uᵀh̄/η from the real SGD step, or one of the two means in Lemma 17. σ* is a sum over coordinates."""

    field: str

    def __call__(
        self, lab: Lab, phi: Activation, link: Activation, W: np.ndarray, U: np.ndarray
    ) -> Approximate:
        W, U = W.astype(float), U.astype(float)
        teacher, (X, masses) = network.additive_teacher(U, link), gaussian_grid(W.shape[1])
        if self.field == "step":
            values = (network.step("sgd", phi, W, teacher, X[:, None], 1.0) - W).mean(axis=-2) @ U
        elif self.field == "slopes":
            gap = network.input_gradient(phi, W, X) @ U - teacher.link_gradient(X @ U)
            values = gap * phi.slope(X @ W.T).sum(axis=1, keepdims=True)
        else:
            values = (network.predict(phi, W, X) - teacher(X))[:, None] * (_curvature(phi, X @ W.T) @ W @ U)
        return Approximate(masses @ values, 1e-7)


def centred_pairing(
    lab: Lab, link: Activation, g: Activation, length: Fraction, a: np.ndarray, rho: Fraction
) -> Approximate:
    """E ∇σ*(Z)(g(T) − E g) for σ*(z) = link(z₁) + link(z₁/2 − z₂), where Cov(Z, T) = ρ·length·a."""
    (X, masses), a, r = gaussian_grid(3), a.astype(float), float(rho)
    noise = X[:, 1:] - (1 - math.sqrt(1 - r * r)) * np.outer(X[:, 1:] @ a, a)
    Z, values = r * np.outer(X[:, 0], a) + noise, g.value(float(length) * X[:, 0])
    return Approximate((masses * (values - masses @ values)) @ link.slope(Z @ _RIDGES.T) @ _RIDGES, 1e-8)


def pairing_slope(lab: Lab, link: Activation, g: Activation, rho: Fraction) -> Approximate:
    """The derivative in ρ of E σ*′(Z) g(T), for standard Z and T of correlation ρ, by central differences."""
    X, masses = gaussian_grid(2)
    before, after = (
        masses @ (link.slope(r * X[:, 0] + math.sqrt(1 - r * r) * X[:, 1]) * g.value(X[:, 0]))
        for r in (float(rho) - 1e-5, float(rho) + 1e-5)
    )
    return Approximate(float(after - before) / 2e-5, 1e-7)


def mean_hessian(lab: Lab, link: Activation) -> Approximate:
    Z, masses = gaussian_grid(2)
    return Approximate(_RIDGES.T * (masses @ _curvature(link, Z @ _RIDGES.T)) @ _RIDGES, 1e-8)


def mean_slope(lab: Lab, g: Activation, length: Fraction) -> Approximate:
    z, masses = gaussian_grid(1)
    return Approximate(float(masses @ g.slope(float(length) * z[:, 0])), 1e-8)
