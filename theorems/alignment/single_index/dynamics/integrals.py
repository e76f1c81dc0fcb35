"""Simulators that average the real step by quadrature. None uses a closed form or Stein's identity."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import mpmath
import numpy as np
from flint import arb

from numerics import drift as calculator
from numerics import single_index
from numerics.activations import Activation
from numerics.quadrature import Estimate, gaussian_pair_mean, quad
from verify.simulate import Approximate, Lab

LARGEST = 10**15


def _reading(found: Estimate) -> Approximate:
    """The error of a quadrature is indicated, not bounded, so it gets the calculator's tenfold margin."""
    return Approximate(found.value, 10 * found.error)


def kappa(lab: Lab, p: int) -> Any:
    """E|U₁| to 50 digits."""
    if p == 1:
        return 1
    return mpmath.mpmathify(calculator.kappa(p, digits=55).value) if p <= LARGEST else None


def mean_step_length(lab: Lab, sigma: Activation, p: int) -> Approximate:
    """The mean of Muon's step along a = (w − w*)/|w − w*|, to 50 digits.

    The input's angle φ from the plane across a has a density proportional to cos^(p−2) φ.
    """
    w, teacher = np.array([3, 4, 0], object), np.array([-3, 4, 0], object)

    def density(turns: np.ndarray) -> np.ndarray:
        return np.cos(turns * arb.pi()) ** (p - 2)

    def along(turns: np.ndarray) -> np.ndarray:
        sin, cos = np.sin(turns * arb.pi()), np.cos(turns * arb.pi())
        x = np.stack([sin * 13, cos * 5, cos * 12], axis=-1) / 13
        step = single_index.update_direction("muon", sigma, w / arb(5), teacher / arb(5), x)
        return step[:, 0] * density(turns)

    moment, mass = (quad(f, ["-1/2", 0, "1/2"], digits=52) for f in (along, density))
    return _reading(Estimate(moment.value / mass.value, (moment.error + mass.error) / float(mass)))


def drift(optimizer: str, lab: Lab, sigma: Activation, p: int, rho: Any, eta: Any) -> Approximate:
    """The mean change in ρ over one whole step."""
    digits = lab.pick(None, 20 if optimizer == "muon" else None)
    return _reading(calculator.exact_drift(optimizer, sigma, dimension=p, rho=rho, eta=eta, digits=digits))


def first_order(
    optimizer: str, lab: Lab, sigma: Activation, p: int, rho: Any, *, digits: int | None = None
) -> Approximate:
    """Its derivative in η at 0."""
    return _reading(calculator.first_order(optimizer, sigma, dimension=p, rho=rho, digits=digits))


def small_angle_slope(lab: Lab, sigma: Activation, p: int) -> Approximate:
    """Muon's coefficient of ηθ as θ → 0. What it changes by from θ ≈ 1e-2 to 1e-4 serves as the error."""
    coarse, fine = (
        float(calculator.first_order("muon", sigma, dimension=p, rho=1 - chord**2 / 2).value / chord)
        for chord in (Fraction(1, 100), Fraction(1, 10_000))
    )
    return Approximate(fine, abs(fine - coarse))


def turning_angle(lab: Lab, sigma: Activation, p: int, eta: Any) -> Approximate:
    """The angle below π/2 at which Muon's drift over a whole step changes sign."""
    from scipy.optimize import brentq

    def gain(theta: float) -> float:
        rho = 1 - 2 * Fraction(np.sin(theta / 2)) ** 2
        return float(calculator.exact_drift("muon", sigma, dimension=p, rho=rho, eta=eta))

    theta = brentq(gain, float(eta) / 100, np.pi / 2, xtol=1e-12 * float(eta))
    return Approximate(theta, 1e-9 * theta)


def slope_kernel(lab: Lab, f: Activation, rho: Any) -> Approximate:
    """E f′(u) f′(v) for standard Gaussians of correlation ρ."""
    return _reading(gaussian_pair_mean(lambda u, v: f.slope(u) * f.slope(v), rho))


def kernel_derivative(lab: Lab, f: Activation, rho: Any) -> Approximate:
    """The derivative of E f(u) f(v) in ρ, taken on the joint density and so without f′."""
    r, s = float(rho), float(1 - rho * rho)

    def weighted(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        return f.value(u) * f.value(v) * (r / s + (u - r * v) * (v - r * u) / s**2)

    return _reading(gaussian_pair_mean(weighted, rho))


def value_kernel(lab: Lab, f: Activation, rho: Any) -> Approximate:
    """E f(u) f(v)."""
    return _reading(gaussian_pair_mean(lambda u, v: f.value(u) * f.value(v), rho))


def curvature_term(lab: Lab, sigma: Activation, slope: Activation, rho: Any) -> Approximate:
    """E (σ(u) − σ(v)) σ″(u), given σ and σ′."""
    return _reading(gaussian_pair_mean(lambda u, v: (sigma.value(u) - sigma.value(v)) * slope.slope(u), rho))


def mean_sgd_step(lab: Lab, sigma: Activation, w: Any, teacher: Any) -> Approximate:
    """E r σ′(u) x. Given u and v, the mean of x is the point of the plane that has those projections."""
    rho = w @ teacher

    def moment(k: int) -> Estimate:
        return gaussian_pair_mean(
            lambda u, v: (sigma.value(u) - sigma.value(v)) * sigma.slope(u) * (u, v)[k], rho
        )

    on_w, on_teacher = moment(0), moment(1)
    if abs(rho) == 1:
        return Approximate(w * on_w.value, 20 * on_w.error)
    mean = ((w - rho * teacher) * on_w.value + (teacher - rho * w) * on_teacher.value) / (1 - rho**2)
    return Approximate(mean, 20 * (on_w.error + on_teacher.error) / float(1 - rho**2))


def sign_agreement(lab: Lab, c: Any) -> Any:
    """E sign(u) sign(v) at correlation c, in mpmath: given u > 0, the mean of sign(v) is an erf."""
    with mpmath.workdps(56):
        steepness = mpmath.mpmathify(c) / mpmath.sqrt(2 * (1 - mpmath.mpmathify(c) ** 2))
        return 2 * mpmath.quad(
            lambda u: mpmath.npdf(u) * mpmath.erf(steepness * u), [0, 2, 6, 17], method="gauss-legendre"
        )
