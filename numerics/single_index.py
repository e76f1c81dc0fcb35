"""One neuron σ(w·x) learning a teacher σ(w*·x) from one sample a step, under the loss ½r².

With r = σ(w·x) − σ(w*·x), a step is w ← w − η Δw, where Δw is

==============  ==========================================================================
``sgd``         the gradient r σ′(w·x) x
``muon``        sign(r) x/|x|, Definition 1 of "Separation in Feature Alignment"
``muon-polar``  the gradient over its length, or 0 if it vanishes: that paper's Algorithm 1
``sign``        the sign of each coordinate of the gradient
==============  ==========================================================================

The two forms of Muon agree wherever σ′ > 0. Vectors lie along the last axis and other axes broadcast.
Arrays hold float64, or Arb balls or mpmath numbers (as lists or object arrays), which are computed with
at the current precision. Nothing here uses a formula for the drift.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from numerics.activations import Activation, activation
from numerics.doubled import Doubled
from numerics.errors import InputError
from numerics.quadrature import signs

__all__ = [
    "OPTIMIZERS",
    "alignment",
    "pair_at_angle",
    "sample_directions",
    "sample_first_order",
    "sample_gains",
    "step",
    "trajectories",
    "update_direction",
]

OPTIMIZERS = ("sgd", "muon", "muon-polar", "sign")
_CHUNK = 2**18  # coordinates drawn at a time, which keeps the working arrays in cache


def optimizer_name(optimizer: str) -> str:
    """The member of `OPTIMIZERS` that `optimizer` spells."""
    name = optimizer.strip().lower().replace("_", "-")
    name = "sign" if name in ("sign-sgd", "signsgd") else name
    if name not in OPTIMIZERS:
        raise InputError(f"unknown optimizer {optimizer[:40]!r}; choose from {', '.join(OPTIMIZERS)}")
    return name


def _array(x: Any) -> Any:
    return x if isinstance(x, Doubled) else np.asarray(x)


def _dot(a: Any, b: Any) -> np.ndarray:
    a, b = _array(a), _array(b)
    if isinstance(a, Doubled) or isinstance(b, Doubled):
        return (b @ a)[..., None] if len(a.shape) == 1 else (a * b).sum(axis=-1, keepdims=True)
    if a.dtype == b.dtype == float:
        return np.einsum("...i,...i", a, b)[..., None]  # `sum` is slow along a short axis
    return (a * b).sum(axis=-1, keepdims=True)


def _unit(x: np.ndarray) -> np.ndarray:
    square = _dot(x, x)
    length = np.sqrt(square) if isinstance(x, Doubled) else square**0.5  # np.sqrt refuses mpmath's numbers
    return x / np.where(length == 0, 1, length)


def update_direction(optimizer: str, sigma: str | Activation, w: Any, teacher: Any, x: Any) -> np.ndarray:
    """Δw for the input x."""
    optimizer, sigma, x = optimizer_name(optimizer), activation(sigma), _array(x)
    u = _dot(w, x)
    residual = sigma.value(u) - sigma.value(_dot(teacher, x))
    if optimizer == "muon":
        return signs(residual) * _unit(x)
    if optimizer == "muon-polar":  # the gradient's own length could underflow
        return signs(residual) * signs(sigma.slope(u)) * _unit(x)
    gradient = residual * sigma.slope(u) * x
    return signs(gradient) if optimizer == "sign" else gradient


def step(optimizer: str, sigma: str | Activation, w: Any, teacher: Any, x: Any, step_size: Any) -> np.ndarray:
    """The next weights w − η Δw, not renormalised."""
    return np.asarray(w) - update_direction(optimizer, sigma, w, teacher, x) * step_size


def alignment(w: Any, teacher: Any) -> Any:
    """ρ, the cosine of the angle between w and the teacher."""
    return _dot(_unit(np.asarray(w)), _unit(np.asarray(teacher)))[..., 0][()]


def pair_at_angle(theta: float, difference: Any, bisector: Any) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors w, w* = cos(θ/2) b ± sin(θ/2) a in float64.

    a is `difference` normalised, and b is the normalised part of `bisector` that is orthogonal to a.
    """
    a, b = _unit(np.asarray(difference, float)), _unit(np.asarray(bisector, float))
    b = b - _dot(a, b) * a
    if not a.any() or np.linalg.norm(b) < 1e-8:
        raise InputError("the direction of w - w* and the bisector must be nonzero and not parallel")
    b = _unit(b)
    return np.cos(theta / 2) * b + np.sin(theta / 2) * a, np.cos(theta / 2) * b - np.sin(theta / 2) * a


def _per_sample(
    measure: Callable[[np.ndarray], np.ndarray], dimension: int, samples: int, rng: np.random.Generator
) -> np.ndarray:
    rows = max(1, _CHUNK // dimension)
    sizes = [min(rows, samples - start) for start in range(0, samples, rows)]
    return np.concatenate([measure(rng.standard_normal((size, dimension))) for size in sizes])


def sample_directions(
    optimizer: str, sigma: str | Activation, w: Any, teacher: Any, *, samples: int, rng: np.random.Generator
) -> np.ndarray:
    """Δw for independent standard Gaussian inputs, one row a sample."""
    return _per_sample(lambda x: update_direction(optimizer, sigma, w, teacher, x), len(w), samples, rng)


def sample_gains(
    optimizer: str,
    sigma: str | Activation,
    w: Any,
    teacher: Any,
    step_size: float,
    *,
    samples: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The change in ρ over one full step, for each of `samples` standard Gaussian inputs.

    Equally seeded generators give the same inputs to every sampler here (common random numbers).
    """
    before = alignment(w, teacher)

    def gain(x: np.ndarray) -> np.ndarray:
        return alignment(step(optimizer, sigma, w, teacher, x, step_size), teacher) - before

    return _per_sample(gain, len(w), samples, rng)


def sample_first_order(
    optimizer: str, sigma: str | Activation, w: Any, teacher: Any, *, samples: int, rng: np.random.Generator
) -> np.ndarray:
    """The derivative of the next ρ in η at η = 0, for each of `samples` standard Gaussian inputs."""
    w = np.asarray(w, float)
    ascent = (_unit(np.asarray(teacher, float)) - alignment(w, teacher) * _unit(w)) / np.linalg.norm(w)
    return _per_sample(
        lambda x: -update_direction(optimizer, sigma, w, teacher, x) @ ascent, len(w), samples, rng
    )


def trajectories(
    optimizer: str,
    sigma: str | Activation,
    w: Any,
    teacher: Any,
    step_size: float,
    *,
    steps: int,
    runs: int,
    rng: np.random.Generator,
    renormalize: bool = True,
) -> np.ndarray:
    """ρ along independent runs from w, with shape (steps + 1, runs)."""
    weights = np.tile(np.asarray(w, float), (runs, 1))
    history = [alignment(weights, teacher)]
    for _ in range(steps):
        weights = step(optimizer, sigma, weights, teacher, rng.standard_normal(weights.shape), step_size)
        weights = _unit(weights) if renormalize else weights
        history.append(alignment(weights, teacher))
    return np.array(history)
