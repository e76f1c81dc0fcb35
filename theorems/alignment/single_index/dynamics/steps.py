"""Simulators that take the optimisers' real steps, once at high precision or on many random inputs."""

from __future__ import annotations

import math
from typing import Any

import mpmath
import numpy as np

from numerics import single_index
from numerics.activations import Activation
from verify.simulate import Estimate, Lab, with_controls


def _precise(values: Any) -> Any:
    return np.frompyfunc(mpmath.mpmathify, 1, 1)(values)


def _floats(*vectors: Any) -> list[np.ndarray]:
    return [np.asarray(v, float) for v in vectors]


def direction(optimizer: str, lab: Lab, sigma: Activation, w: Any, teacher: Any, x: Any) -> Any:
    """Δw for one input, in mpmath."""
    return single_index.update_direction(optimizer, sigma, *map(_precise, (w, teacher, x)))


def next_alignment(lab: Lab, w: Any, teacher: Any, update: Any, eta: Any) -> Any:
    """The cosine to the teacher after a step along a given direction, in mpmath."""
    return single_index.alignment(_precise(w) - _precise(update) * _precise(eta), _precise(teacher))


def _draws(lab: Lab) -> dict[str, Any]:
    return {"samples": lab.pick(150_000, 2_000_000), "rng": lab.rng()}


def pair(p: int, rho: Any) -> list[np.ndarray]:
    """Unit vectors w and w* with this cosine, in a plane that favours no coordinate."""
    return list(single_index.pair_at_angle(math.acos(rho), np.ones(p), (-1.0) ** np.arange(p)))


def mean_direction(optimizer: str, lab: Lab, sigma: Activation, w: Any, teacher: Any) -> Estimate:
    """E Δw over Gaussian inputs."""
    return Estimate.of(single_index.sample_directions(optimizer, sigma, *_floats(w, teacher), **_draws(lab)))


def _on_sphere(lab: Lab, p: int) -> np.ndarray:
    x = lab.rng().standard_normal((_draws(lab)["samples"], p))
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def mean_coordinate(lab: Lab, p: int) -> Estimate:
    """E|U₁| over the sphere."""
    return Estimate.of(np.abs(_on_sphere(lab, p)).mean(axis=1))


def mean_signed_point(lab: Lab, a: Any) -> Estimate:
    """E U sign(a·U) over the sphere."""
    points = _on_sphere(lab, len(a))
    return Estimate.of(points * np.sign(points @ np.asarray(a, float))[:, None])


def mean_radial_step(lab: Lab, sigma: Activation, w: Any, teacher: Any, radius: Any) -> Estimate:
    """Muon's mean step for inputs on a sphere."""
    inputs = float(radius) * _on_sphere(lab, len(w))
    w, teacher = _floats(w, teacher)
    return Estimate.of(single_index.update_direction("muon", sigma, w, teacher, inputs))


def mean_elliptical_step(lab: Lab, variances: Any, a: Any) -> Estimate:
    """Muon's mean step for a linear neuron with w − w* = a, and independent inputs of these variances."""
    variances, a = _floats(variances, a)
    inputs = lab.rng().standard_normal((_draws(lab)["samples"], len(a))) * np.sqrt(variances)
    # The step is a unit vector.
    return Estimate.of(single_index.update_direction("muon", "identity", a, 0 * a, inputs), bounds=(-1, 1))


def mean_spiked_step(lab: Lab, spike: Any, p: int) -> Estimate:
    """That step along a = e₁, for the variances (spike, 1, …, 1). The other coordinates add a χ² to |x|²."""
    rng, samples = lab.rng(), lab.pick(100_000, 2_000_000)
    z, rest = rng.standard_normal(samples), rng.chisquare(p - 1, samples)
    along = math.sqrt(spike) * z
    controls = np.stack([z**2 - 1, np.exp(-(z**2) / 2) - 0.5**0.5, np.exp(-4 * z**2) - 1 / 3], axis=1)
    return with_controls(np.abs(along) / np.sqrt(along**2 + rest), controls)


def first_order(optimizer: str, lab: Lab, sigma: Activation, w: Any, teacher: Any) -> Estimate:
    """The coefficient of η in the drift."""
    return Estimate.of(single_index.sample_first_order(optimizer, sigma, *_floats(w, teacher), **_draws(lab)))


def first_order_at(optimizer: str, lab: Lab, sigma: Activation, p: int, rho: Any) -> Estimate:
    return first_order(optimizer, lab, sigma, *pair(p, rho))


def drift(optimizer: str, lab: Lab, sigma: Activation, p: int, rho: Any, eta: Any) -> Estimate:
    """The change in ρ over one whole step."""
    w, teacher = pair(p, rho)
    return Estimate.of(single_index.sample_gains(optimizer, sigma, w, teacher, float(eta), **_draws(lab)))


def remainder(optimizer: str, lab: Lab, sigma: Activation, w: Any, teacher: Any, eta: Any) -> Estimate:
    """The change in ρ less its tangent at η = 0. Both see the same inputs, so the noise is of order η²."""
    w, teacher = _floats(w, teacher)
    samples = lab.pick(100_000, 1_000_000)
    whole = single_index.sample_gains(
        optimizer, sigma, w, teacher, float(eta), samples=samples, rng=lab.rng()
    )
    slopes = single_index.sample_first_order(optimizer, sigma, w, teacher, samples=samples, rng=lab.rng())
    return Estimate.of(whole - float(eta) * slopes)
