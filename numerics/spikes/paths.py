"""Plain simulation of the recursion (1.12), recording the stopping times (2.6), (2.7) and (5.4)."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from numerics.errors import InputError
from numerics.spikes.data import Dataset, Exact, exact, positive
from numerics.spikes.sampling import true_law
from numerics.spikes.scaling import Floats, Scaled

MAX_PATHS = 5_000_000


@dataclass(frozen=True)
class Passage:
    """For each path, when an event first happened and the state then: ∞ and NaN if it did not.

    `log_prediction` is log |μ|, good where `prediction` underflows. `kernel_drop` is λ₀ − λ, good where
    `kernel` rounds to λ₀. `peak` is the largest |μ| so far.
    """

    time: Floats
    prediction: Floats
    log_prediction: Floats
    kernel: Floats
    kernel_drop: Floats
    peak: Floats


@dataclass(frozen=True)
class Paths:
    """The passages |μ| ≥ upper, |μ| ≤ lower and λ < kernel level, and the end of each path."""

    upper: Passage
    lower: Passage
    kernel: Passage
    final: Passage


def simulate_paths(
    data: Dataset,
    *,
    eta: Exact,
    curvature: Exact,
    width: Exact,
    start: Exact,
    paths: int,
    steps: int,
    upper: Exact | None = None,
    lower: Exact | None = None,
    kernel_level: Exact | None = None,
    lower_after_upper: bool = False,
    until: Literal["all", "any", "horizon"] = "all",
    seed: int = 0,
    threads: int | None = None,
) -> Paths:
    """Run `paths` independent paths in float64, without tilting, for at most `steps` steps.

    A path ends once all, or any, of the given levels are passed, as `until` says, or when it diverges
    (ηs⋆²|μ|/√n above 1e50). With `lower_after_upper` the lower level counts only from the passage of
    the upper one. A seed gives the same result for any number of `threads`.

    >>> run = dict(eta=1, curvature=3, width="1e96", start=1, paths=2, steps=50)
    >>> simulate_paths(Dataset.of([1]), upper=1000, **run).upper.time
    array([10., 10.])
    """
    from numerics.spikes.kernels import passage_chunk, run_chunks

    if not 1 <= paths <= MAX_PATHS or steps < 0:
        raise InputError(f"{paths} paths of {steps} steps; give 1 to {MAX_PATHS} paths and 0 or more steps")
    given = sum(level is not None for level in (upper, lower, kernel_level))
    needed = {"all": given or 4, "any": 1, "horizon": 4}.get(until)
    if needed is None:
        raise InputError(f"until is {until!r}; give 'all', 'any' or 'horizon'")
    if lower_after_upper and upper is None:
        raise InputError("lower_after_upper needs an upper level")
    model = Scaled.of(data, eta, curvature, width, start)

    def height(level: Exact | None, name: str, default: float) -> float:
        if level is None:
            return default
        size = positive(level, name)
        # A level equal to the start is passed at time 0, so both must be rounded alike.
        root = math.sqrt(model.height(size, name))
        return root * root

    drop = math.inf
    if kernel_level is not None:
        drop = float(model.sharpness - model.rate * exact(kernel_level, "kernel_level"))
    levels = (height(upper, "upper", math.inf), height(lower, "lower", 0.0), drop)
    # Memory that is never written costs nothing, so only the events that can happen are filled in.
    events, out = (upper, lower, kernel_level, steps), np.empty((4, 5, paths))
    out[:, 0] = np.inf
    out[[level is not None for level in events[:3]] + [False], 1:] = np.nan
    arguments = (true_law(model), float(model.sharpness), model.first, levels, float(steps))
    run_chunks(
        passage_chunk,
        paths,
        out,
        *arguments,
        lower_after_upper,
        needed,
        seed=seed,
        first_path=0,
        threads=threads,
    )

    log_unit = 0.5 * (math.log(model.unit.numerator) - math.log(model.unit.denominator))
    passages = []
    for watched, event in zip(events, out, strict=True):
        if watched is None:
            passages.append(Passage(np.broadcast_to(np.inf, paths), *[np.broadcast_to(np.nan, paths)] * 5))
            continue
        time, log_size, sign, scaled_drop, peak = event
        log_prediction, kernel_drop = log_size - log_unit, scaled_drop / float(model.rate)
        passages.append(
            Passage(
                time=time.copy(),
                prediction=sign * np.exp(log_prediction),
                log_prediction=log_prediction,
                kernel=float(model.sharpness / model.rate) - kernel_drop,
                kernel_drop=kernel_drop,
                peak=np.sqrt(peak) * math.exp(-log_unit),
            )
        )
    return Paths(*passages)
