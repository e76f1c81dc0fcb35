"""Regimes in which one step is exact, at some scale c."""

from collections.abc import Callable

from theorems.lens.model import (
    H,
    Step,
    X,
    d,
    m,
)
from verify.math import (
    Eq,
    Held,
    Implies,
    Matrix,
    symbols,
)

c = symbols("c")
dense = Matrix([[3, 1], [1, 2]])


def iff_for_some_scale(step: Step, found: Held, regime: Callable[[Held], Held]) -> Held:
    """The step is exact if the regime holds at any scale c, and only if it does at the scale ``found``."""
    only_if = Implies(Eq(X, 0), regime(c)) & Implies(step.lands, (found > 0) & regime(found))
    return Implies(regime(c), step.is_exact) & only_if


isotropic_points = [
    {d: 2, m: 2, c: 25, X: Matrix([[3, -4], [4, 3]])},
    {d: 2, m: 3, c: 9, H: dense, X: Matrix([[1, 2, 2], [2, 1, -2]])},
]
