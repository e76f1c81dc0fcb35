"""GD, SignGD and PolarGD with exact line search on the matrix quadratic (Sections 2 and 4.2).

H is d × d and positive semidefinite. X is d × m and stands for the error X − X*, which the paper also
calls E: the loss and all three directions depend on nothing else.

``PolarGD(H, X)`` is one step, and ``along(H, X, D)`` one along any direction. Its ``direction``, ``size``,
``next``, ``loss``, ``decrease`` and ``progress`` are defined from the loss alone, and each is held against
the real step to 50 digits. All but the first need curvature along the direction, which for the three
methods means a gradient other than 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numerics import quadratic
from theorems.lens.dynamics.simulators import RayReading, StepReading
from verify.math import (
    PD,
    PSD,
    Eq,
    Held,
    Integer,
    Matrices,
    Matrix,
    Ne,
    dot,
    matrix,
    pinv,
    polar,
    quantity,
    rank,
    sign,
    sqrtm,
    symbols,
    trace,
)

d, m = symbols("d m")
H, X = matrix("H", d, d), matrix("X", d, m)

sizes = {d: Integer.at_least(1), m: Integer.at_least(1)}
semidefinite = {**sizes, H: PSD(d), X: Matrices(d, m)}
definite = {**sizes, H: PD(d), X: Matrices(d, m)}

G = H @ X
Sigma = X @ X.T
full_row_rank = Eq(rank(X), d)
not_stationary = Ne(G, 0)

# Where to take real steps. The entries that a point leaves out are drawn at random.
wide_points = [{d: 1, m: 2}, {d: 2, m: 2}, {d: 2, m: 3}, {d: 3, m: 4}]
all_points = [
    *wide_points,
    {d: 3, m: 2},
    {d: 3, m: 3, X: Matrix([[1, 2, 0], [0, 1, -1], [1, 3, -1]])},  # rank 2
]


def loss(H: Held, X: Held) -> Held:
    return trace(X.T @ H @ X) / 2


def curvature(H: Held, D: Held) -> Held:
    """The second derivative of the loss along D."""
    return trace(D.T @ H @ D)


def preconditioner(H: Held, X: Held) -> Held:
    """A(X), as equation 3 defines it."""
    return pinv(sqrtm(H @ X @ X.T @ H)) @ H


@dataclass(frozen=True)
class Step:
    """The step from X to the minimiser of the loss on the line X − γD.

    ``lens/remark-7.minimiser`` shows that ``size`` is that minimiser.
    """

    H: Held
    X: Held
    direction: Held
    label: str
    at: str
    reading: Callable[[str], Any]
    inputs: tuple[Held, ...]

    def _quantity(self, letter: str, definition: Held, attribute: str) -> Held:
        name = rf"{letter}_{{\mathrm{{{self.label}}}}}({self.at})"
        return quantity(name, definition, measure=self.reading(attribute), of=self.inputs)

    @property
    def size(self) -> Held:
        vertex = dot(self.H @ self.X, self.direction) / curvature(self.H, self.direction)
        return self._quantity(r"\gamma", vertex, "step_size")

    @property
    def next(self) -> Held:
        return self._quantity("X^+", self.X - self.size * self.direction, "X")

    @property
    def loss(self) -> Held:
        """The loss after the step."""
        return self._quantity("f^+", loss(self.H, self.next), "loss")

    @property
    def decrease(self) -> Held:
        return self._quantity(r"\Delta", loss(self.H, self.X) - loss(self.H, self.next), "decrease")

    @property
    def progress(self) -> Held:
        """The fraction of the loss that the step removes."""
        return self._quantity("p", self.decrease / loss(self.H, self.X), "progress")

    @property
    def lands(self) -> Held:
        """There is a gradient, and the step ends at X*."""
        return Ne(self.H @ self.X, 0) & Eq(self.next, 0)

    @property
    def is_exact(self) -> Held:
        """One-step exactness as Appendix B.2 defines it. With no gradient, X stays where it is."""
        return Eq(self.X, 0) | self.lands


@dataclass(frozen=True)
class Method:
    """A rule from the gradient to a direction, as a formula and as the optimiser that is simulated."""

    label: str
    rule: Callable[[Held], Held]
    optimizer: quadratic.Optimizer

    def __call__(self, H: Held, X: Held, at: str = "X") -> Step:
        """The step from X, which the report calls ``at``. Two points in one claim need two names."""

        def reading(attribute: str) -> StepReading:
            return StepReading(self.optimizer, attribute)

        name = rf"D_{{\mathrm{{{self.label}}}}}({at})"
        direction = quantity(name, self.rule(H @ X), measure=reading("direction"), of=(H, X))
        return Step(H, X, direction, self.label, at, reading, (H, X))


GD = Method("GD", lambda G: G, quadratic.GD)
SignGD = Method("Sign", sign, quadratic.SIGN_GD)
PolarGD = Method("Pol", polar, quadratic.POLAR_GD)


def along(H: Held, X: Held, D: Held, at: str = "D") -> Step:
    """The step along any direction, which the report calls ``at``."""
    return Step(H, X, D, "ray", at, RayReading, (H, X, D))
