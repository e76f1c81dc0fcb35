"""The real steps, taken in mpmath. The line search reads values of the loss, and uses no closed form."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat

from numerics import quadratic
from verify.simulate import Lab

Rows: TypeAlias = tuple[tuple[Any, ...], ...]

MAX_STEPS = 200


def _is_convex(H: np.ndarray) -> bool:
    """A search that frees H of its bounds may ask about a loss with no minimiser, which is declined."""
    exact = fmpq_mat([[fmpq(x.numerator, x.denominator) for x in row] for row in H])
    # The eigenvalues of a symmetric H are real, so det(t + H) has a negative coefficient if one is negative.
    return np.array_equal(H, H.T) and all(c >= 0 for c in (-exact).charpoly().coeffs())


def _rows(A: np.ndarray) -> Rows:
    return tuple(map(tuple, A))


@lru_cache(maxsize=8)
def _step(
    lab: Lab, check: int, optimizer: quadratic.Optimizer, hessian: Rows, point: Rows
) -> quadratic.Step | None:
    """A claim reads several attributes of one step. Each check has its own lab, and takes its own steps."""
    H, X = np.array(hessian, dtype=object), np.array(point, dtype=object)
    if not _is_convex(H) or not np.any(H @ X):
        return None  # rounding noise would pass for a gradient
    return quadratic.step(quadratic.Quadratic(H), X, optimizer)


@dataclass(frozen=True)
class StepReading:
    """Reads one attribute of `quadratic.Step` after a step of the optimiser from X."""

    optimizer: quadratic.Optimizer
    attribute: str

    def __call__(self, lab: Lab, H: Any, X: Any) -> Any:
        taken = _step(lab, id(lab), self.optimizer, _rows(H), _rows(X))
        return taken and getattr(taken, self.attribute)


@dataclass(frozen=True)
class RayReading:
    """The same for a step along a given direction D."""

    attribute: str

    def __call__(self, lab: Lab, H: Any, X: Any, D: Any) -> Any:
        if not _is_convex(H) or not np.any(H @ D):
            return None  # the loss is flat along D
        fixed = quadratic.Optimizer("fixed", lambda _: quadratic.precise(D))
        return getattr(quadratic.step(quadratic.Quadratic(H), X, fixed), self.attribute)


@dataclass(frozen=True)
class RunReading:
    """Reads the iterate after some steps, each the best that the optimisers offer."""

    optimizers: tuple[quadratic.Optimizer, ...]

    def __call__(self, lab: Lab, H: Any, X: Any, steps: int) -> Any:
        if not _is_convex(H) or not 0 <= steps <= MAX_STEPS:
            return None
        return quadratic.trajectory(quadratic.Quadratic(H), X, self.optimizers, steps).iterates[-1]
