"""Population moments of the multi-index model in closed form, for sine activations.

The student of `numerics.multi_index` has φ = sin, and the teacher is Σₖ aₖ sin(vₖ·x). Both are odd with
bounded derivatives. Products of sines and cosines turn into sums, and for standard Gaussian x

    E cos(c·x) = exp(−|c|²/2),    E x sin(c·x) = c exp(−|c|²/2),

so every moment here is exact up to rounding, at any dimension and without sampling.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np


def _dampings(A: np.ndarray, B: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """E cos((a − b)·x) and E cos((a + b)·x), for each row a of A and b of B."""
    squares, products = ((A * A).sum(axis=1)[:, None] + (B * B).sum(axis=1)) / 2, A @ B.T
    return np.exp(products - squares), np.exp(-products - squares)


@dataclass(frozen=True, eq=False)
class SineNetwork:
    """The student's m×p `weights`, and the teacher's `amplitudes` aₖ and `frequencies`, with rows vₖ."""

    weights: np.ndarray
    amplitudes: np.ndarray
    frequencies: np.ndarray

    @cached_property
    def _residual(self) -> tuple[np.ndarray, np.ndarray]:
        """The amplitudes and frequencies of e = f − y, which is itself a sum of sines."""
        m = len(self.weights)
        return (
            np.concatenate([np.full(m, 1 / math.sqrt(m)), -self.amplitudes]),
            np.vstack([self.weights, self.frequencies]),
        )

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray]:
        return _dampings(self._residual[1], self._residual[1])

    @property
    def residual_norm(self) -> float:
        """√(E e²)."""
        (c, _), (minus, plus) = self._residual, self._pairs
        return math.sqrt(max(c @ (minus - plus) @ c / 2, 0))

    @property
    def residual_curvatures(self) -> np.ndarray:
        """E e φ″(wⱼ·x) for each row."""
        (c, _), (minus, plus) = self._residual, self._pairs
        return ((plus - minus) @ c / 2)[: len(self.weights)]

    @property
    def mean_slopes(self) -> np.ndarray:
        """E φ′(wⱼ·x) for each row."""
        return np.exp(-(self.weights**2).sum(axis=1) / 2)

    @property
    def slope_kernel(self) -> np.ndarray:
        """E φ′(wᵢ·x) φ′(wⱼ·x)."""
        m, (minus, plus) = len(self.weights), self._pairs
        return (minus + plus)[:m, :m] / 2

    @property
    def mean_teacher_gradient(self) -> np.ndarray:
        """E ∇y."""
        return (self.amplitudes * np.exp(-(self.frequencies**2).sum(axis=1) / 2)) @ self.frequencies

    @property
    def gradient(self) -> np.ndarray:
        """The gradient of ½ E e² in the weights, whose rows are E x e φ′(wⱼ·x)/√m."""
        m, (c, V), (minus, plus) = len(self.weights), self._residual, self._pairs
        along_others = ((minus + plus)[:m] * c / 2) @ V
        return (along_others + self.residual_curvatures[:, None] * self.weights) / math.sqrt(m)
