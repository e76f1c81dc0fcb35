"""Measurements on many paths of the nonlinear recursion (1.12), for the claims of Theorems 1 and 4.

As in `simulators`, nothing here knows the law that it is compared with. A dataset arrives as the vectors of
s² and of p, and `run` stands for (squares, weights, η, λ₀).
"""

from fractions import Fraction
from typing import Any

import numpy as np
from mpmath import mp

from numerics.spikes import Paths, State, flattening_weights, hitting_probability, simulate_paths, step
from theorems.spikes.dynamics.simulators import dataset, real
from verify.simulate import Estimate, Frequency, Lab, fitted_exponent


def _paths(lab: Lab, run: Any, **options: Any) -> Paths:
    squares, weights, eta, kernel = run
    return simulate_paths(
        dataset(squares, weights), eta=eta, curvature=kernel, seed=lab.seed, threads=1, **options
    )


def _chance(seed: int, run: Any, **options: Any) -> float:
    squares, weights, eta, kernel = run
    found = hitting_probability(
        dataset(squares, weights), eta=eta, curvature=kernel, seed=seed, threads=1, **options
    )
    return found.probability


def tail_exponent(lab: Lab, *inputs: Any) -> Estimate | None:
    """The slope of −log P(μ² reaches L) in log L, up to L = 10¹⁰⁰ μ₀², at widths n = 5000 ηL log(L/μ₀²)."""
    *run, start = inputs
    ratios = [Fraction(10) ** int(k) for k in np.linspace(3, 50, lab.pick(24, 48))]
    chances = []
    for number, ratio in enumerate(ratios):
        level, margin = abs(start) * ratio, Fraction(100 * np.log(float(ratio)) ** 0.5)
        width = run[2] * (level * margin) ** 2
        options = {"width": width, "start": start, "level": level, "relative_error": 0.05}
        chances.append(_chance(100 * lab.seed + number, run, **options))
    if min(chances) <= 0:
        return None
    return fitted_exponent([float(ratio**-2) for ratio in ratios], chances)


def _climbs(lab: Lab, *inputs: Any) -> Any:
    *run, width, start, level = inputs
    return _paths(lab, run, width=width, start=start, upper=level, paths=lab.pick(4096, 65536), steps=5000)


def share_reaching(lab: Lab, *inputs: Any) -> Frequency:
    """How many untilted paths reach the level within 5,000 steps."""
    return Frequency.of(np.isfinite(_climbs(lab, *inputs).upper.time))


def time_to_reach(lab: Lab, *inputs: Any) -> Estimate:
    """The mean of the stopping time (2.6), over the paths that reach the level."""
    times = _climbs(lab, *inputs).upper.time
    return Estimate.of(times[np.isfinite(times)])


def time_to_flatten(lab: Lab, *inputs: Any) -> Estimate | None:
    """The mean time from a prediction of `height`·√n until the kernel is below `target`.

    The recursion depends on μ and n only through μ/√n. It declines unless every path gets there.
    """
    *run, height, target = inputs
    options = {"width": 1, "start": height, "kernel_level": target, "steps": 20_000}
    times = _paths(lab, run, paths=lab.pick(1024, 65536), **options).kernel.time
    return Estimate.of(times) if np.isfinite(times).all() else None


def chance_of_flattening(lab: Lab, *inputs: Any) -> Estimate:
    """P(the kernel ever falls below `target`), from tilted paths."""
    squares, weights, eta, kernel, width, start, target = inputs
    run = {"eta": eta, "curvature": kernel, "width": width, "start": start, "drop": kernel - target}
    draws = flattening_weights(dataset(squares, weights), paths=lab.pick(8000, 60_000), rng=lab.rng(), **run)
    return Estimate.of(draws)


def chance_of_slow_escape(lab: Lab, *inputs: Any) -> Frequency:
    """P(the kernel falls by ε before |μ| reaches the level). A path ends once |μ| is 10⁻⁶ of its start."""
    *run, width, start, level, epsilon = inputs
    levels = {"upper": level, "lower": abs(start) * Fraction(1, 10**6), "kernel_level": run[3] - epsilon}
    options = {"width": width, "start": start, "until": "any", "steps": 10_000}
    paths = _paths(lab, run, paths=lab.pick(60_000, 1_000_000), **levels, **options)
    return Frequency.of(paths.kernel.time < paths.upper.time)


def _all_paths(*inputs: Any) -> list[tuple[Any, Any]]:
    """For every sequence of inputs, its probability and |μ| at its end over |μ₀|."""
    squares, weights, eta, kernel, width, start, steps = inputs
    law = [(mp.sqrt(real(square)), real(weight)) for square, weight in zip(squares, weights, strict=True)]
    ends = [(mp.one, State(real(start), real(kernel)))]
    for _ in range(steps):
        ends = [(q * p, step(x, s, eta=real(eta), width=real(width))) for q, x in ends for s, p in law]
    return [(q, abs(x.prediction / real(start))) for q, x in ends]


def mean_log_climb(lab: Lab, *inputs: Any) -> Any:
    """E log |μ(t)/μ₀|, summed exactly over all paths."""
    return mp.fsum(q * mp.log(ratio) for q, ratio in _all_paths(*inputs))


def mean_power_of_climb(lab: Lab, *inputs: Any) -> Any:
    """The mean of a power of |μ(t)/μ₀|, summed exactly over all paths."""
    return mp.fsum(q * ratio ** real(inputs[-1]) for q, ratio in _all_paths(*inputs[:-1]))


def decay_over_initialisations(lab: Lab, *inputs: Any) -> Estimate:
    """The mean, over standard normal weights, of a power of log P(|μ| reaches M) / log(|μ₀|/M)."""
    squares, weights, eta, width, level, power = inputs
    rng, decays = lab.rng(), []
    for number in range(lab.pick(128, 1000)):
        # Σ (w ± a)²/2 are independent χ² variables with n degrees of freedom. Marsaglia and Tsang's
        # proposal has that law to within about 1/n, and keeps the digits that their difference needs.
        shape = real(width) / 2 - mp.one / 3
        plus, minus = (2 * shape * (1 + z / mp.sqrt(9 * shape)) ** 3 for z in rng.standard_normal(2).tolist())
        start, kernel = float((plus - minus) / (2 * mp.sqrt(width))), (plus + minus) / width
        options = {"width": width, "start": start, "level": level, "relative_error": 0.05, "min_paths": 128}
        chance = _chance(1000 * lab.seed + number, (squares, weights, eta, float(kernel)), **options)
        decays.append(np.log(chance) / np.log(abs(start) / float(level)))
    return Estimate.of(np.array(decays) ** power)


def _sampled_factors(lab: Lab, low: Any, high: Any, eta: Any, kernel: Any, size: int) -> Any:
    """The growth of a tiny |μ| on each input, for many datasets drawn uniformly from an interval."""
    inputs = lab.rng(size).uniform(float(low), float(high), (lab.pick(2000, 20_000), size))
    return np.abs(step(State(1.0, float(kernel)), inputs, eta=float(eta), width=1e40).prediction)


def drift_error_over_datasets(lab: Lab, *inputs: Any) -> Estimate:
    """The mean squared distance of a random dataset's mean log-growth from a given centre."""
    return Estimate.of((np.log(_sampled_factors(lab, *inputs[:-1])).mean(axis=1) - float(inputs[-1])) ** 2)


def moment_error_over_datasets(lab: Lab, *inputs: Any) -> Estimate:
    """The same for the mean of a power of the growth."""
    *setting, power, centre = inputs
    return Estimate.of(((_sampled_factors(lab, *setting) ** float(power)).mean(axis=1) - float(centre)) ** 2)
