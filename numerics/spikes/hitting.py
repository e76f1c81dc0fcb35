"""The probability that |μ| ever reaches a level, by importance sampling of the true recursion (1.12).

The Cramér exponent only steers the sampling. Each path carries its exact likelihood ratio, so the
estimate tests the power law and does not assume it.
"""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from numerics.errors import InputError
from numerics.spikes.data import Dataset, Exact, positive
from numerics.spikes.sampling import tilted_law
from numerics.spikes.scaling import Floats, Scaled

_Z = 1.959964  # The normal quantile of a two-sided 95% interval.
_UNSEEN = 3.689  # −log 0.025: an outcome absent from N paths has probability below this over N.
_MAX_PATHS = 1 << 22
_ENOUGH_HITS = 30


@dataclass(frozen=True)
class Hitting:
    """An estimate, with a 95% interval from `low` to `high`.

    `log10_probability` keeps its meaning where `probability` underflows. `converged` says that the
    requested relative error was met; if not, `note` says why. An `exact` result needed no simulation.
    `weights` has a row for each path: its likelihood ratio if it reached the level, and again if it may have.
    """

    probability: float
    standard_error: float
    low: float
    high: float
    log10_probability: float
    relative_error: float
    paths: int = 0
    steps: int = 0
    exact: bool = False
    converged: bool = True
    note: str = ""
    weights: Floats | None = field(default=None, repr=False, compare=False)


def hitting_probability(
    data: Dataset,
    *,
    eta: Exact,
    curvature: Exact,
    width: Exact,
    start: Exact,
    level: Exact,
    relative_error: float = 0.01,
    seed: int = 0,
    threads: int | None = None,
    max_steps: int = 1_000_000,
    budget: int = 500_000_000,
    min_paths: int = 2048,
) -> Hitting:
    """Estimate P(|μ(t)| ≥ `level` for some t ≥ 0), from μ(0) = `start` and λ(0) = `curvature`.

    Paths are added until there are `min_paths` and the standard error is `relative_error` of the estimate,
    or about `budget` steps are spent. One still undecided after `max_steps` counts as a miss in the
    estimate and as a hit in the interval's upper end. A seed gives the same result for any number of
    `threads` (default: all cores).

    >>> run = dict(eta=1, curvature="1.4", width="1e10", start=1, level=1000)
    >>> f"{hitting_probability(Dataset.of(['1', '1.3']), **run).probability:.1e}"
    '1.1e-06'
    """
    if not 0 < relative_error < 1:
        raise InputError(f"the relative error is {relative_error}; give a number between 0 and 1")
    if max_steps < 1 or budget < 1:
        raise InputError(f"max_steps is {max_steps} and budget is {budget}; both must be at least 1")
    model, target = Scaled.of(data, eta, curvature, width, start), positive(level, "level")
    if (known := _without_simulation(model, target)) is not None:
        return known
    goal = model.height(target, "level")
    effort = _Effort(relative_error, seed, threads, max_steps, budget, min_paths)
    result, hits = _estimate(model, goal, effort)
    if hits >= _ENOUGH_HITS:
        return result

    # So few paths carry the estimate that their spread says nothing about those not seen. Two bounds
    # need no such knowledge: sampling without a tilt, and the chance of reaching a lower level.
    brief = replace(effort, relative_error=0.1, budget=budget // 16, max_steps=min(max_steps, 20_000))
    high = _estimate(model, goal, replace(brief, seed=seed + 1), tilt=False)[0].high
    for lower_goal in (goal / 4, goal / 64, math.sqrt(goal) * abs(model.first)):
        if lower_goal > model.first**2:
            easier, hits = _estimate(model, lower_goal, replace(brief, seed=seed + 2))
            if hits >= _ENOUGH_HITS:
                high = min(high, easier.high)
                break
    high = max(high, result.probability)
    return replace(
        result,
        low=0.0,
        high=high,
        standard_error=max(result.standard_error, (high - result.probability) / _Z),
        converged=False,
        note=f"Too few paths reached the level, so only the upper bound is reliable. {result.note}".strip(),
    )


def _without_simulation(model: Scaled, level: Fraction) -> Hitting | None:
    if abs(model.start) >= level:
        return Hitting(1.0, 0.0, 1.0, 1.0, 0.0, 0.0, exact=True, note="the start is already at the level")
    if model.start == 0:
        reason = "a prediction of zero never moves"
    elif model.sharpness <= 2:
        reason = "at or below the critical curvature |μ| never grows"
    else:
        from numerics.spikes.kernels import highest_record

        if model.sharpness > 4 or model.unit * level * level <= highest_record(model.sharpness):
            return None
        reason = "at this width no sequence of inputs reaches the level"
    return Hitting(0.0, 0.0, 0.0, 0.0, -math.inf, 0.0, exact=True, note=reason)


@dataclass(frozen=True)
class _Effort:
    relative_error: float
    seed: int
    threads: int | None
    max_steps: int
    budget: int
    min_paths: int


def _estimate(model: Scaled, goal: float, effort: _Effort, *, tilt: bool = True) -> tuple[Hitting, float]:
    """The result, and the effective number of hits behind it."""
    from numerics.spikes.kernels import LANES, hit_chunk, run_chunks

    law = tilted_law(model, goal, tilt=tilt)
    arguments = (law, float(model.sharpness), model.first, goal, float(effort.max_steps))
    rows, more = np.empty((0, 3)), LANES
    while more > 0:
        new = np.empty((more, 3))
        run_chunks(
            hit_chunk, more, new, *arguments, seed=effort.seed, first_path=len(rows), threads=effort.threads
        )
        rows = np.concatenate([rows, new])
        paths, steps = len(rows), int(rows[:, 2].sum())
        log_mean, error, hits = _mean(rows[:, 0])
        if paths >= effort.min_paths and error <= effort.relative_error:
            break
        # Aiming past the target makes the last round decisive, which keeps the effect of stopping small.
        wanted = max(effort.min_paths, paths * min(1.3 * (error / effort.relative_error) ** 2, 8))
        affordable = min(effort.budget * paths / (steps + 16 * paths), _MAX_PATHS)
        more = math.floor(min(wanted + LANES - 1, affordable) / LANES) * LANES - paths

    estimate = math.exp(min(log_mean, 0.0))
    log_possible, possible_error, _ = _mean(rows[:, 1])
    high = math.exp(min(log_possible + math.log1p(_Z * possible_error), 0.0))
    low, spread = max(0.0, math.exp(min(log_mean, 1.0)) * (1 - _Z * error)), estimate * error
    if not tilt:
        high += _UNSEEN / paths
    notes = []
    if log_possible > log_mean:
        # Undecided paths are an error of one sign, which more paths do not shrink.
        gap = math.expm1(min(log_possible - log_mean, 700.0))
        spread = math.hypot(spread, (math.exp(min(log_possible, 0.0)) - estimate) / _Z)
        error = math.hypot(error, gap / _Z)
        if gap > effort.relative_error / 10:
            notes.append(
                "Some paths were cut off, or met the level within rounding; the interval allows for them."
            )
    converged = error <= effort.relative_error
    if not converged and not notes:
        notes.append("The budget ran out before the requested error was met.")
    result = Hitting(
        probability=estimate,
        standard_error=spread,
        low=min(low, estimate),
        high=min(max(high, estimate, math.ulp(0.0)), 1.0),
        log10_probability=min(log_mean, 0.0) / math.log(10),
        relative_error=error if hits else math.inf,
        paths=paths,
        steps=steps,
        converged=converged,
        note=" ".join(notes),
        weights=np.exp(np.minimum(rows[:, :2], 700.0)),
    )
    return result, hits


def _mean(log_weights: Floats) -> tuple[float, float, float]:
    """The log of the mean weight, its relative standard error, and the effective number of hits."""
    top, count = float(log_weights.max()), len(log_weights)
    if top == -math.inf:
        return top, 1.0, 0.0
    weights = np.exp(log_weights - top)
    mean = float(weights.mean())
    # Equal weights have no sample variance, yet an outcome that differs by a whole weight may be unseen.
    error = math.hypot(float(weights.std(ddof=1)) / math.sqrt(count), _UNSEEN / (_Z * count))
    return top + math.log(mean), error / mean, (mean * count) ** 2 / float(np.square(weights).sum())
