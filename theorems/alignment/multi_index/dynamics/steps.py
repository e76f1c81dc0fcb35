"""Simulators for one step from given weights and a given batch, to 50 digits."""

from typing import Any

import mpmath
import numpy as np

from numerics.activations import Activation
from numerics.polar import polar, precise
from verify.simulate import Lab

_TINY = "1e-30"  # a central difference over this step errs by its square


def _length(v: np.ndarray) -> Any:
    return mpmath.sqrt(v @ v)


def _angle(w: np.ndarray, U: np.ndarray) -> Any:
    inside = U @ (U.T @ w)
    return mpmath.atan2(_length(w - inside), _length(inside))


def muon_direction(lab: Lab, G: np.ndarray) -> np.ndarray:
    return polar(precise(G))


def cosine_to_teacher(lab: Lab, w: np.ndarray, U: np.ndarray) -> Any:
    return mpmath.cos(_angle(precise(w), precise(U)))


def tangent_to_teacher(lab: Lab, w: np.ndarray, U: np.ndarray) -> np.ndarray:
    """The direction in which the angle falls fastest, by central differences."""
    w, U, h = precise(w), precise(U), mpmath.mpf(_TINY)
    fall = np.array([_angle(w - d * h, U) - _angle(w + d * h, U) for d in np.eye(len(w), dtype=int)])
    return fall / _length(fall)


def angle_after(lab: Lab, w: np.ndarray, step: np.ndarray) -> Any:
    """The angle between w + step and the span of the first half of the axes."""
    return _angle(precise(w) + precise(step), np.eye(len(w), len(w) // 2, dtype=int))


def covariance_change(lab: Lab, W: np.ndarray, H: np.ndarray) -> np.ndarray:
    """The change in the rows' covariance, in fractions, as the second moment less the mean's square."""

    def covariance(rows: np.ndarray) -> np.ndarray:
        mean = sum(rows) / len(rows)
        return sum(np.outer(row, row) for row in rows) / len(rows) - np.outer(mean, mean)

    return covariance(W + H) - covariance(W)


def loss_gradient(lab: Lab, phi: Activation, W: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The gradient of the mini-batch loss, by central differences of the network's own output."""
    W, X, y, h = precise(W), precise(X), precise(y), mpmath.mpf(_TINY)

    def loss(W: np.ndarray) -> Any:
        residuals = phi.value(W @ X).sum(axis=0) / mpmath.sqrt(len(W)) - y
        return residuals @ residuals / (2 * len(y))

    nudges = np.eye(W.size, dtype=int).reshape(-1, *W.shape) * h
    return np.array([(loss(W + d) - loss(W - d)) / (2 * h) for d in nudges]).reshape(W.shape)
