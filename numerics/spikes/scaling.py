"""The recursion in the units that the simulators use, where η, n and the size of the inputs drop out.

With r = s²/s⋆², y = ηs⋆²μ/√n, the sharpness a = ηλ₀s⋆² and the drop d = η(λ₀ − λ)s⋆², (1.12) reads

    y ← (c + r (d + r y²)) y,      d ← d + r y² (4 − r (a − d)),      c = 1 − a r.

c is rounded once from its exact value and d is kept apart from a. So a factor that is exactly zero
stays so, and a change of 1e-96 in the kernel is not lost.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from numerics.errors import InputError
from numerics.spikes.data import Dataset, Exact, exact, positive

Floats: TypeAlias = NDArray[np.float64]

SMALLEST_HEIGHT = Fraction(1, 10**180)
LARGEST_HEIGHT = 10**100
_LARGEST_SHARPNESS = 10**20
_LARGEST_PARAMETER = Fraction(10**100)


@dataclass(frozen=True)
class Scaled:
    """One run's parameters. `unit` is y²/μ² and `rate` is ηs⋆²."""

    r: Floats
    c: Floats
    p: Floats
    sharpness: Fraction
    rate: Fraction
    unit: Fraction
    start: Fraction

    @classmethod
    def of(cls, data: Dataset, eta: Exact, curvature: Exact, width: Exact, start: Exact) -> "Scaled":
        """Check a user's parameters, and change units."""
        step, kernel = positive(eta, "eta"), positive(curvature, "curvature")
        n, mu = positive(width, "width"), exact(start, "start")
        if n < 1:
            raise InputError(f"width is {width}; it must be at least 1")
        if 4 * mu * mu > n * kernel * kernel:
            raise InputError(
                f"no network of width {width} has prediction {start} and curvature {curvature}; "
                "|start| can be at most curvature·√width/2"
            )
        rate = step * data.max_square
        if not all(1 / _LARGEST_PARAMETER <= x <= _LARGEST_PARAMETER for x in (step, kernel, rate)):
            raise InputError(
                "eta, curvature and eta·max s² must lie between 1e-100 and 1e100 to be simulated"
            )
        if rate * kernel > _LARGEST_SHARPNESS:
            raise InputError("eta·curvature·max s² exceeds 1e20, the most that can be simulated")
        numerators, denominator = data.factors(step * kernel)
        return cls(
            r=np.array([square / data.squares[-1] for square in data.squares]),
            c=np.array([k / denominator for k in numerators]),
            p=np.array([weight / data.total for weight in data.weights]),
            sharpness=rate * kernel,
            rate=rate,
            unit=rate * rate / n,
            start=mu,
        )

    def height(self, prediction: Fraction, name: str) -> float:
        """y² for this μ."""
        height = self.unit * prediction * prediction
        if not SMALLEST_HEIGHT <= height <= LARGEST_HEIGHT:
            raise InputError(f"|{name}|·eta·max s²/√width must lie between 1e-90 and 1e50 to be simulated")
        return float(height)

    @property
    def first(self) -> float:
        """y at time 0."""
        return math.sqrt(self.height(self.start, "start")) * (1 if self.start > 0 else -1)
