"""GD, SignGD and PolarGD on the matrix quadratic f(X) = ½ tr((X − X*)ᵀ H (X − X*)).

The same code runs on float64 batches, of shape (..., d, n), and on one problem in mpmath at its current
precision: pass mpmath matrices, or arrays from `precise`. The line search reads only values of the loss,
so these steps are independent of every closed form that they are compared with.

>>> with mpmath.workdps(50):
...     problem = Quadratic(precise([[2, 1], [1, 3]]))
...     mpmath.nstr(107 * step(problem, precise([[1, 2], [3, 4]]), POLAR_GD).progress, 45)
'81.0'
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import mpmath
import numpy as np

from numerics import polar
from numerics.polar import as_array, inner, precise

__all__ = [
    "FULL_SVD_POLAR_GD",
    "GD",
    "POLAR_GD",
    "SIGN_GD",
    "Optimizer",
    "Quadratic",
    "Step",
    "Trajectory",
    "damped_polar_gd",
    "greedy_step",
    "line_search",
    "newton_schulz_gd",
    "polar_gd",
    "precise",
    "step",
    "trajectory",
    "truncated_polar_gd",
]


@dataclass(frozen=True)
class Quadratic:
    """The loss with a positive semidefinite `hessian` H and the minimiser `target` X*, by default zero."""

    hessian: Any
    target: Any = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "hessian", as_array(self.hessian))
        object.__setattr__(self, "target", as_array(self.target))

    def gradient(self, X: Any) -> np.ndarray:
        return self.hessian @ (as_array(X) - self.target)

    def loss(self, X: Any) -> Any:
        return self._loss_and_gradient(as_array(X))[0]

    def _loss_and_gradient(self, X: np.ndarray) -> tuple[Any, np.ndarray]:
        error = X - self.target if self.target.shape or self.target else X
        G = self.hessian @ error
        return inner(error, G) / 2, G


@dataclass(frozen=True)
class Optimizer:
    """A rule from the gradient G to a direction D.

    If `normalised`, D has size about 1 in the optimiser's own norm, and ⟨G, D⟩ is the dual norm of G.
    If `contraction`, no singular value of D exceeds 1.
    """

    name: str
    direction: Callable[[np.ndarray], np.ndarray]
    normalised: bool = True
    contraction: bool = False


def _sign(G: np.ndarray) -> np.ndarray:
    """sign(0) = 0. In mpmath an entry that is only rounding noise counts as the zero that it stands for."""
    if G.dtype != object:
        return np.sign(G)
    noise = polar.rank_tolerance(G) * abs(G).max()
    return precise((noise < G).astype(int) - (-noise > G).astype(int))


GD = Optimizer("GD", np.copy, normalised=False)
SIGN_GD = Optimizer("SignGD", _sign)
POLAR_GD = Optimizer("PolarGD", polar.polar, contraction=True)
FULL_SVD_POLAR_GD = Optimizer("PolarGD (full SVD)", polar.full_polar, contraction=True)


def polar_gd(*, rtol: float) -> Optimizer:
    """PolarGD with its own rank tolerance.

    A long float64 run on a low-rank problem needs one, such as 1e-6: early rounding errors stay in the
    null space while the gradient shrinks, and would come to count as rank.
    """
    return Optimizer("PolarGD", partial(polar.polar, rtol=rtol), contraction=True)


def truncated_polar_gd(rank: int) -> Optimizer:
    return Optimizer("truncated PolarGD", partial(polar.truncated_polar, rank=rank), contraction=True)


def damped_polar_gd(damping: Any) -> Optimizer:
    return Optimizer("damped PolarGD", partial(polar.damped_polar, damping=damping), contraction=True)


def newton_schulz_gd(steps: Iterable[Sequence[Any]], *, divisor: Any = 1) -> Optimizer:
    """Muon without momentum, for the coefficients (a, b, c) of each Newton–Schulz step."""
    return Optimizer("Newton–Schulz", partial(polar.newton_schulz, steps=tuple(steps), divisor=divisor))


@dataclass(frozen=True)
class Step:
    """One update to `X`, by `step_size` times `direction`, with the loss before and after it.

    `gradient` is that at the new `X`.
    """

    X: np.ndarray
    direction: np.ndarray
    step_size: Any
    loss_before: Any
    loss: Any
    gradient: np.ndarray

    @property
    def decrease(self) -> Any:
        return self.loss_before - self.loss

    @property
    def progress(self) -> Any:
        """The fraction of the loss that the step removed; undefined at a minimiser."""
        return self.decrease / self.loss_before


@dataclass(frozen=True)
class Trajectory:
    """A run of K steps, with time on the first axis: K + 1 `iterates` and `losses`, K `step_sizes`."""

    iterates: np.ndarray
    losses: np.ndarray
    step_sizes: np.ndarray


def line_search(problem: Quadratic, X: Any, D: Any) -> Any:
    """The γ that minimises f(X − γD): the vertex of the parabola through three losses, or 0 if it is flat."""
    X, D = as_array(X), as_array(D)
    error = X - problem.target
    # Probing as far out as the minimiser is keeps the three losses well apart at every scale of X.
    reach = _ratio(inner(error, error), inner(D, D), floor=0) ** 0.5
    ahead, here, behind = (problem.loss(X - D * _per_matrix(reach * t)) for t in (1, 0, -1))
    epsilon = +mpmath.eps if error.dtype == object else np.finfo(np.float64).eps
    bend = ahead + behind - 2 * here
    return reach * _ratio(behind - ahead, 2 * bend, floor=8 * epsilon * abs(ahead + behind))


def step(
    problem: Quadratic,
    X: Any,
    optimizer: Optimizer,
    *,
    rate: Any = None,
    dual_adapted: bool = False,
    known: tuple[Any, np.ndarray] | None = None,
) -> Step:
    """One step: by exact line search, or at the given `rate` η, which may differ along a batch.

    With `dual_adapted` the step is η‖G‖_* LMO(G), which for GD is the plain ηG. `known` may give the loss
    and the gradient at X, which the step that ended there has computed.
    """
    X = as_array(X)
    loss, G = problem._loss_and_gradient(X) if known is None else known
    D = optimizer.direction(G)
    if rate is None:
        size = line_search(problem, X, D)
    else:
        size = (precise(rate) if G.dtype == object else np.asarray(rate, dtype=np.float64))[()]
        if dual_adapted and optimizer.normalised:
            size = size * inner(G, D)
    moved = X - D * _per_matrix(size)
    return Step(moved, D, size, loss, *problem._loss_and_gradient(moved))


def greedy_step(problem: Quadratic, X: Any, optimizers: Sequence[Optimizer] = (GD, POLAR_GD)) -> Step:
    """The line-search step that ends with the smallest computed loss."""
    best, *others = (step(problem, X, optimizer) for optimizer in optimizers)
    for other in others:
        wins = np.asarray(other.loss < best.loss)
        best = Step(
            np.where(_per_matrix(wins), other.X, best.X),
            np.where(_per_matrix(wins), other.direction, best.direction),
            np.where(wins, other.step_size, best.step_size)[()],
            best.loss_before,
            np.where(wins, other.loss, best.loss)[()],
            np.where(_per_matrix(wins), other.gradient, best.gradient),
        )
    return best


def trajectory(
    problem: Quadratic,
    start: Any,
    optimizer: Optimizer | Sequence[Optimizer],
    steps: int,
    *,
    rate: Any = None,
    dual_adapted: bool = False,
) -> Trajectory:
    """Record `step`, or `greedy_step` among several optimisers. A run that diverges ends in inf or NaN."""
    if rate is not None and not isinstance(optimizer, Optimizer):
        raise ValueError("the greedy policy uses line search, so it takes no rate")
    iterates, losses, sizes = [as_array(start)], [problem.loss(start)], []
    known = None
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(steps):
            if isinstance(optimizer, Optimizer):
                taken = step(
                    problem, iterates[-1], optimizer, rate=rate, dual_adapted=dual_adapted, known=known
                )
                known = taken.loss, taken.gradient
            else:
                taken = greedy_step(problem, iterates[-1], optimizer)
            iterates.append(taken.X)
            losses.append(taken.loss)
            sizes.append(taken.step_size)
    return Trajectory(*(np.array(np.broadcast_arrays(*series)) for series in (iterates, losses, sizes)))


def _per_matrix(values: Any) -> np.ndarray:
    return np.asarray(values)[..., None, None]


def _ratio(top: Any, bottom: Any, *, floor: Any) -> Any:
    """top/bottom where bottom exceeds the floor, and 0 elsewhere."""
    usable = bottom > floor
    return top * usable / np.where(usable, bottom, 1)[()]
