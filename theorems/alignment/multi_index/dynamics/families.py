"""Families of weights for `numerics.multi_index`, one for every dimension, and their reductions.

In the *identity family* m = p and W = I, so the rows are unit vectors with second moment I/p, and their
mean has length p^(−1/2). With φ(z) = z and one sample a step depends on three numbers, whatever p is.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from numerics import multi_index
from verify import InputError


def sphere_rows(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Independent uniform unit vectors along the last axis."""
    rows = rng.standard_normal(shape)
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def tilted_rows(m: int, p: int, rng: np.random.Generator, *, tilt: float = 1.0) -> np.ndarray:
    """Random unit rows whose mean is close to tilt·e₁/√p. Their second moment stays O(1/p)."""
    rows = sphere_rows((m, p), rng)
    rows -= rows.mean(axis=0)
    rows[:, 0] += tilt / math.sqrt(p)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def two_frames(n: int, rng: np.random.Generator) -> np.ndarray:
    """Two random sets of n orthonormal rows in dimension 2n, turned so that their mean lies along e₁.

    The AGOP constant is at most 1, and is close to 1 already for small n.
    """
    rows = np.vstack([np.linalg.qr(rng.standard_normal((2 * n, n)))[0].T for _ in range(2)])
    mirror = rows.mean(axis=0)
    mirror[0] -= np.linalg.norm(mirror)
    return rows - 2 * np.outer(rows @ mirror, mirror) / (mirror @ mirror)


def opposite_rows(n: int) -> np.ndarray:
    """The 2n rows ±e₁, …, ±eₙ in dimension 2n."""
    half = np.eye(n, 2 * n)
    return np.vstack([half, -half])


def direction_at_angle(v: np.ndarray, theta: float) -> np.ndarray:
    """The unit vector at the angle θ from v, in the plane of v and the last axis, which must differ."""
    along = v / np.linalg.norm(v)
    across = np.eye(1, len(v), len(v) - 1)[0] - along[-1] * along
    if np.linalg.norm(across) < 1e-8:
        raise InputError("the vector lies on the last axis, so the two span no plane")
    return math.cos(theta) * along + math.sin(theta) * across / np.linalg.norm(across)


def gaussian_grid(p: int) -> tuple[np.ndarray, np.ndarray]:
    """Points and masses of the trapezoid rule for a standard Gaussian of dimension at most 3.

    It is good to about 1e-8 for an integrand of modest growth that is analytic as far out as tanh is.
    """
    if not 1 <= p <= 3:
        raise InputError(f"the dimension is {p}; a grid serves for 1, 2 or 3")
    X = np.stack(np.meshgrid(*[np.arange(-24, 25) / 3] * p), axis=-1).reshape(-1, p)
    X = X[(X * X).sum(axis=1) <= 64]
    masses = np.exp(-(X * X).sum(axis=1) / 2)
    return X, masses / masses.sum()


def centred_covariance(W: np.ndarray) -> np.ndarray:
    """S′ = S − (tr S/p) I, for the covariance S of the rows."""
    centred, p = (W - W.mean(axis=-2, keepdims=True)) / math.sqrt(W.shape[-2]), W.shape[-1]
    S = centred.mT @ centred
    S[..., range(p), range(p)] -= np.linalg.trace(S)[..., None] / p
    return S


def anisotropy(W: np.ndarray) -> np.ndarray:
    """‖S′‖_F."""
    S = centred_covariance(W)
    return np.sqrt(np.einsum("...ij,...ij->...", S, S))


def reduced_inputs(p: int, samples: int, rng: np.random.Generator) -> np.ndarray:
    """Gaussian inputs by three coordinates: along the teacher, across it towards w̄, and the rest's length."""
    if p < 2:
        raise InputError(f"the dimension is {p}; the teacher and the row mean need a plane")
    return np.vstack([rng.standard_normal((2, samples)), np.sqrt(2 * rng.gamma((p - 2) / 2, size=samples))])


def reduced_directions(
    optimizer: str, link: Callable[[np.ndarray], np.ndarray], theta: float, x: np.ndarray
) -> np.ndarray:
    """√p times the mean row of the update direction, in the coordinates of `reduced_inputs`.

    The student is linear and in the identity family, and √p w̄ = (cos θ, sin θ, 0). That row then moves
    as a single neuron does in three dimensions. No step reads the teacher's gradient.
    """
    neuron = np.array([[math.cos(theta), math.sin(theta), 0]])
    teacher = multi_index.Teacher(np.eye(3, 1), lambda z: link(z[..., 0]), np.zeros_like)
    return multi_index.update_direction(optimizer, "identity", neuron, teacher, x.T[:, None])[:, 0].T


def reduced_angle_changes(directions: np.ndarray, theta: float, step_size: float) -> np.ndarray:
    """The change in the angle between w̄ and the teacher after a step along each of `reduced_directions`."""
    moved = np.array([[math.cos(theta)], [math.sin(theta)], [0]]) - step_size * directions
    return np.arctan2(np.hypot(moved[1], moved[2]), np.abs(moved[0])) - theta


def reduced_angle_slopes(directions: np.ndarray, theta: float) -> np.ndarray:
    """The derivative of that change in the step size at 0."""
    return math.sin(theta) * directions[0] - math.cos(theta) * directions[1]
