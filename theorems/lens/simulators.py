"""The real steps, taken in mpmath. The line search reads values of the loss, and uses no closed form."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from numerics import quadratic
from verify.simulate import Lab

MAX_STEPS = 200


@dataclass(frozen=True)
class StepReading:
    """Reads one attribute of `quadratic.Step` after a step of the optimiser from X."""

    optimizer: quadratic.Optimizer
    attribute: str

    def __call__(self, lab: Lab, H: Any, X: Any) -> Any:
        if not np.any(H @ X):
            return None  # rounding noise would pass for a gradient
        return getattr(quadratic.step(quadratic.Quadratic(H), X, self.optimizer), self.attribute)


@dataclass(frozen=True)
class RayReading:
    """The same for a step along a given direction D."""

    attribute: str

    def __call__(self, lab: Lab, H: Any, X: Any, D: Any) -> Any:
        if not np.any(H @ D):
            return None  # the loss is flat along D
        fixed = quadratic.Optimizer("fixed", lambda _: quadratic.precise(D))
        return getattr(quadratic.step(quadratic.Quadratic(H), X, fixed), self.attribute)


@dataclass(frozen=True)
class RunReading:
    """Reads the iterate after some steps, each the best that the optimisers offer."""

    optimizers: tuple[quadratic.Optimizer, ...]

    def __call__(self, lab: Lab, H: Any, X: Any, steps: int) -> Any:
        if steps > MAX_STEPS:
            return None
        return quadratic.trajectory(quadratic.Quadratic(H), X, self.optimizers, steps).iterates[-1]
