"""The experiments of Appendices A and D in floating point, each for one random draw of its problem."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from numerics import quadratic
from numerics.quadratic import FULL_SVD_POLAR_GD, GD, POLAR_GD, SIGN_GD, Optimizer, Quadratic, Trajectory
from numerics.schedules import named_schedules
from theorems.lens.dynamics import experiments as problems
from theorems.lens.dynamics import mlp
from theorems.lens.dynamics.experiments import HESSIANS, STARTS, Tuning, tune_rate
from verify.math import Held, measured
from verify.simulate import Approximate, Lab

DRAWS = 3
STEPS = 150
METHODS = {"GD": GD, "Sign": SIGN_GD, "Polar": POLAR_GD}
# The gradient of the Zipf problem has rank one, and rounding errors must not come to count as rank.
ZIPF_METHODS = METHODS | {"Polar": quadratic.polar_gd(rtol=1e-6), "full SVD": FULL_SVD_POLAR_GD}
ALPHAS = (0.25, 0.5, 1.0)
CIFAR = os.environ.get("LEMMACHECK_CIFAR") or None
SCOPE = f"{DRAWS} seeded draws of the problem, each of which has to agree"
SMALL = f"{SCOPE}; quick effort has d = 16 and 20 rates a grid, and thorough the paper's 100 and 50"

_kept = lru_cache(maxsize=400)


def in_every_draw(name: str, value: Callable[[Lab, int], float]) -> Held:
    """A figure of an experiment, read as the range of its values over the draws."""

    def measure(lab: Lab) -> Approximate:
        values = [float(value(lab, draw)) for draw in range(DRAWS)]
        low, high = min(values), max(values)
        return Approximate((low + high) / 2, (high - low) / 2 + 1e-9 * abs(high))

    return measured(name, measure=measure)


def over_draws(
    name: str, summary: Callable[..., Any], value: Callable[[Lab, int], float], draws: int
) -> Held:
    """A figure that the paper states only for typical runs, or for some."""
    return in_every_draw(name, lambda lab, _: summary([value(lab, draw) for draw in range(draws)]))


def speed(tuning: Tuning) -> float:
    """The decades by which the loss falls in a step, on average, until the threshold or the last step."""
    first, last = tuning.losses[0], max(tuning.losses[-1], 1e-16 * tuning.losses[0])
    return float(np.log10(first / last) / (len(tuning.losses) - 1))


def _tuned(lab: Lab, problem: Quadratic, start: np.ndarray, method: Optimizer, **goal: Any) -> Tuning:
    return tune_rate(problem, start, method, steps=STEPS, points=lab.pick(20, 50), **goal)


def _regime(lab: Lab, draw: int, hessian: Any, start: Any) -> tuple[Quadratic, np.ndarray]:
    d = lab.pick(16, 100)
    return Quadratic(problems.hessian(hessian, d, lab.rng(draw, 0))), problems.start(
        start, d, lab.rng(draw, 1)
    )


@_kept
def regime(lab: Lab, draw: int, method: str, hessian: str, start: str) -> Tuning:
    """One cell of Figure 1."""
    return _tuned(lab, *_regime(lab, draw, hessian, start), METHODS[method], threshold=1e-8)


@_kept
def ranks(lab: Lab, draw: int) -> dict[tuple[str, str, float], np.ndarray]:
    """The rank over d of PolarGD's gradient in each regime, by multiple of the tuned rate.

    A run is followed until it reaches the threshold or has blown up.
    """
    found = {}
    for hessian, start in product(HESSIANS, STARTS):
        problem, X = _regime(lab, draw, hessian, start)
        rate = regime(lab, draw, "Polar", hessian, start).rate
        for factor in (0.1, 1.0, 10.0):
            run = quadratic.trajectory(problem, X, POLAR_GD, STEPS, rate=factor * rate, dual_adapted=True)
            going = np.logical_and.accumulate((run.losses > 1e-8) & (run.losses < 1e12 * run.losses[0]))
            found[str(hessian), str(start), factor] = problems.gradient_ranks(
                problem, run.iterates[going]
            ) / len(X)
    return found


@_kept
def zipf(lab: Lab, draw: int, method: str, alpha: float, rotated: bool) -> Tuning:
    """One curve of Figure 3."""
    if draw and not rotated:
        return zipf(lab, 0, method, alpha, rotated)  # nothing in it is random
    d = lab.pick(16, 100)
    problem = problems.zipf_problem(d, alpha, rotation=lab.rng(draw) if rotated else None)
    return _tuned(lab, problem, np.zeros((d, d)), ZIPF_METHODS[method], threshold=1e-15, relative=True)


@_kept
def zipf_at_full_size(lab: Lab, rotated: bool) -> Tuning:
    """PolarGD in Figure 3 at d = 100 and α = 1. At rank one it takes the steps of GD, which tunes faster."""
    problem = problems.zipf_problem(100, 1.0, rotation=lab.rng(0) if rotated else None)
    start = np.zeros((100, 100))
    tuning = _tuned(lab, problem, start, GD, threshold=1e-15, relative=True)
    steps = len(tuning.losses) - 1
    run = quadratic.trajectory(
        problem, start, ZIPF_METHODS["Polar"], steps, rate=tuning.rate, dual_adapted=True
    )
    return replace(tuning, losses=run.losses)


@_kept
def zipf_with_a_library_svd(lab: Lab, rotated: bool) -> Tuning:
    """The same with the whole orthogonal factor, which also moves in the gradient's null space."""
    problem = problems.zipf_problem(100, 1.0, rotation=lab.rng(0) if rotated else None)
    return _tuned(lab, problem, np.zeros((100, 100)), FULL_SVD_POLAR_GD, threshold=1e-15, relative=True)


def near_singular(lab: Lab, draw: int, method: str, delta: float, steps: int) -> Trajectory:
    """Figure 2. The paper names no coefficients, so Newton–Schulz has those of Muon's first release."""
    muon = quadratic.newton_schulz_gd(named_schedules()["jordan"].steps)
    start = problems.near_singular_start(10, delta, lab.rng(draw))
    return quadratic.trajectory(Quadratic(np.eye(10)), start, METHODS.get(method, muon), steps)


@_kept
def search_or_rate(lab: Lab, draw: int, method: str) -> tuple[Trajectory, Trajectory]:
    """Figure 6, at the paper's size: a run with line search, and one at the tuned rate."""
    problem = Quadratic(problems.hessian("dense", 20, lab.rng(draw, 0)))
    start, optimizer = problems.start("gaussian", 20, lab.rng(draw, 1)), METHODS[method]
    rate = tune_rate(problem, start, optimizer, steps=STEPS, threshold=0).rate
    return (
        quadratic.trajectory(problem, start, optimizer, STEPS),
        quadratic.trajectory(problem, start, optimizer, STEPS, rate=rate, dual_adapted=True),
    )


@_kept
def network(lab: Lab, draw: int, method: str) -> tuple[mlp.Training, mlp.Training]:
    """Figure 7: training with line search, and at the best rate of a grid."""
    images = mlp.load_images(CIFAR, per_class=lab.pick(30, 1000))
    weights = mlp.initial_weights(images, lab.rng(draw), hidden=lab.pick(32, None))
    steps, rates = lab.pick(30, 100), np.geomspace(0.01, 3, lab.pick(6, 11))
    fixed = [mlp.train(images, weights, METHODS[method], steps, rate=rate) for rate in rates]
    best = min(fixed, key=lambda run: np.nan_to_num(run.losses[-1], nan=np.inf))
    return mlp.train(images, weights, METHODS[method], steps), best
