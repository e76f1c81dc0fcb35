"""A real line search on f(X) = ⟨MX, X⟩/2 + Σ log cosh(BᵀX), which reads only values of f."""

from dataclasses import dataclass
from typing import Any

import mpmath
import numpy as np

from numerics.quadratic import precise
from verify.simulate import Approximate, Lab

SHRINKS = 80


@dataclass(frozen=True)
class SmoothReading:
    """Reads the "size" or the "decrease" of the best step γ ≥ 0 along −D, for a definite M."""

    attribute: str

    def __call__(self, lab: Lab, M: Any, B: Any, X: Any, D: Any) -> Any:
        if not np.any(D) or np.linalg.eigvalsh(M.astype(float))[0] <= 0:
            return None
        M, B, X, D = map(precise, (M, B, X, D))

        def phi(gamma: Any) -> Any:
            Y = X - D * gamma
            return np.sum(Y * (M @ Y)) / 2 + sum(mpmath.log(mpmath.cosh(z)) for z in (B.T @ Y).flat)

        low, high = mpmath.mpf(0), mpmath.mpf(1)
        while phi(high) <= phi(low):
            high *= 2
        for _ in range(SHRINKS):
            left, right = (11 * low + 9 * high) / 20, (9 * low + 11 * high) / 20
            low, high = (low, right) if phi(left) <= phi(right) else (left, high)
        value = low if self.attribute == "size" else phi(0) - phi(low)
        return Approximate(float(value), 1e-14 * float(1 + abs(value)))
