"""Measurements on real networks of any width, linear and ReLU, for Sections 3 to 6.

A tilt only steers the sampling: each path carries its exact likelihood ratio. `setup` stands for the inputs
s, their probabilities, η, n, and the vectors of μ₀ and of λ₀, which have one entry for a linear network and
two, at the inputs 1 and −1, for ReLU. Where it matters whether something ever happens, a path is given up
once |μ| is below 10⁻¹² of its start.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from mpmath import mp

from numerics.spikes import Network
from theorems.spikes.dynamics.ensembles import (
    Ends,
    Ensemble,
    law_with_drift,
    reversed_law,
    tilted,
    train_until,
)
from theorems.spikes.dynamics.simulators import real
from verify.simulate import Estimate, Frequency, Lab

_FOREVER = 20_000


class _Runs:
    def __init__(self, lab: Lab, setup: Any, paths: int = 2000) -> None:
        inputs, weights, eta, width, starts, kernels = setup
        self.inputs, self.weights = np.array(inputs, float), np.array(weights, float)
        self.eta, self.root, self.rng = float(eta), mp.sqrt(real(width)), lab.rng()
        states = [(self.scaled(mu), float(kernel)) for mu, kernel in zip(starts, kernels, strict=True)]
        self.first, self.kernel = abs(states[0][0]), states[0][1]
        self.start = Ensemble.at(states, paths=lab.pick(paths, 10 * paths))

    def scaled(self, prediction: Any) -> float:
        return float(real(prediction) / self.root)

    def factors(self, side: int = 1) -> Any:
        return self.start.only([0]).growth(self.inputs, eta=self.eta, side=side)[0]

    def rare(self, side: int = 1) -> Any:
        return reversed_law(self.weights, self.factors(side))

    def with_drift(self, drift: float) -> Any:
        return law_with_drift(self.weights, self.factors(), drift)

    def train(self, stop: Callable[[Ensemble], Any], laws: Any, steps: Any = _FOREVER, **more: Any) -> Ends:
        options = {"inputs": self.inputs, "eta": self.eta, "steps": math.floor(steps), "rng": self.rng}
        return train_until(self.start, stop, laws=laws, **options, **more)

    def mean(self, values: Any, ends: Ends, laws: Any) -> Estimate:
        return Estimate.of(values * ends.likelihood_ratio(self.weights, laws))

    def above(self, level: Any) -> Callable[[Ensemble], Any]:
        height = self.scaled(level)
        return lambda nets: np.abs(nets.height()) >= height

    def flat(self, drop: Any) -> Callable[[Ensemble], Any]:
        return lambda nets: nets.kernel() < self.kernel - float(drop)

    def faded(self, nets: Ensemble) -> Any:
        return np.abs(nets.height()) < 1e-12 * self.first


def _any(*events: Callable[[Ensemble], Any]) -> Callable[[Ensemble], Any]:
    return lambda nets: np.logical_or.reduce([event(nets) for event in events])


def trained_state(lab: Lab, s: Any, eta: Any, width: Any, start: Any, kernel: Any, steps: int) -> Any:
    """(μ, λ) after some steps on one input, from a network of equal neurons."""
    root = mp.sqrt(real(width))
    network = _one_neuron(real(start) / root, real(kernel))
    if network is None:
        return None
    for _ in range(steps):
        network = network.step(real(s), eta=real(eta))
    return [network.prediction() * root, network.kernel()]


def _one_neuron(height: Any, kernel: Any) -> Network | None:
    if kernel < 2 * abs(height):
        return None
    plus, minus = mp.sqrt(kernel + 2 * height), mp.sqrt(kernel - 2 * height)
    return Network([(plus + minus) / 2], [(plus - minus) / 2])


def chance_of_missing(lab: Lab, *inputs: Any) -> Estimate:
    """P(τ_M is outside [early, late], and the kernel has not fallen by `drop` before it)."""
    *setup, level, early, late, drop = inputs
    runs = _Runs(lab, setup, 24_000)
    climb = math.log(runs.scaled(level) / runs.first)
    ends_of_window = [float(time) for time in (early, late) if 0 < time < _FOREVER]
    laws = [runs.with_drift(climb / time) for time in ends_of_window]
    # A window that misses the typical time needs typical paths.
    typical = climb / (runs.weights @ np.log(runs.factors()))
    laws += [] if early < typical < late else [runs.weights]
    fallen = runs.flat(drop)
    ends = runs.train(_any(runs.above(level), fallen), laws)
    counted = runs.above(level)(ends.networks) | ~fallen(ends.networks)
    return runs.mean(counted & ((ends.time < float(early)) | (ends.time > float(late))), ends, laws)


def chance_of_spiking_first(lab: Lab, *inputs: Any) -> Estimate:
    """P(|μ| reaches the level before the kernel falls by `drop`)."""
    *setup, level, drop = inputs
    runs = _Runs(lab, setup, 8000)
    laws = [runs.rare()]
    ends = runs.train(_any(runs.above(level), runs.flat(drop), runs.faded), laws)
    return runs.mean(runs.above(level)(ends.networks) & ~runs.flat(drop)(ends.networks), ends, laws)


def overshoot_in_time(lab: Lab, *inputs: Any) -> Estimate:
    """The mean of a power of |μ(τ_M)|/M, counting only paths with τ_M at most `time`."""
    *setup, level, power, time = inputs
    runs, power = _Runs(lab, setup, 4000), float(power)
    height, factors, rates = runs.scaled(level), runs.factors(), runs.eta * runs.inputs**2
    laws = [tilted(runs.weights, factors, power)]
    ends = runs.train(runs.above(level), laws, time)
    draws = np.isfinite(ends.time) * (np.abs(ends.networks.height()) / height) ** power
    # A draw is (|μ₀|/M)^power times, for each step, its factor to that power and its likelihood ratio.
    # Below the level a step lowers the kernel by at most 4ηs²μ²/n, which limits how far a factor can move.
    moved = rates * (4 * rates.max() * float(time) + rates) * height**2
    gain = max(1, (runs.weights / laws[0] * (factors + moved) ** power).max())
    most = (runs.first / height) ** power * gain ** float(time)
    return Estimate.of(draws * ends.likelihood_ratio(runs.weights, laws), bounds=(0, most))


def tilted_arrival(lab: Lab, *inputs: Any) -> Frequency:
    """Q(τ_M ≤ time), where Q weights each input by a power of the growth that it would bring."""
    *setup, level, power, time = inputs
    runs = _Runs(lab, setup, 4000)

    def law(nets: Ensemble) -> Any:
        return tilted(runs.weights, nets.growth(runs.inputs, eta=runs.eta), float(power))

    return Frequency.of(np.isfinite(runs.train(runs.above(level), law, time).time))


def _sums_to_exit(lab: Lab, *inputs: Any) -> Any:
    *setup, level, drop, power = inputs
    runs = _Runs(lab, setup, 8000)
    stop, height = _any(runs.above(level), runs.flat(drop), runs.faded), runs.scaled(level)
    return runs.train(stop, [runs.weights], gain=lambda x: np.abs(x.height() / height) ** float(power)).total


def mean_sum_to_exit(lab: Lab, *inputs: Any) -> Estimate:
    """The mean sum of a power of |μ|/M, until |μ| reaches M or the kernel falls by `drop`."""
    return Estimate.of(_sums_to_exit(lab, *inputs))


def exponential_sum_to_exit(lab: Lab, *inputs: Any) -> Estimate:
    """The mean exponential of a multiple of that sum."""
    return Estimate.of(np.exp(float(inputs[-1]) * _sums_to_exit(lab, *inputs[:-1])))


def chance_of_no_earlier_spike(lab: Lab, *inputs: Any) -> Frequency:
    """P(τ_Ker ≤ τ_M), which includes the paths on which both times are infinite."""
    *setup, level, drop = inputs
    runs = _Runs(lab, setup)
    last = runs.train(_any(runs.above(level), runs.flat(drop), runs.faded), [runs.weights]).networks
    return Frequency.of(runs.flat(drop)(last) | ~runs.above(level)(last))


def chance_of_staying_sharp(lab: Lab, *inputs: Any) -> Estimate:
    """P(the kernel has not fallen by `drop` after some steps)."""
    *setup, drop, steps = inputs
    runs = _Runs(lab, setup, 300_000)
    laws = [runs.with_drift(0)]
    ends = runs.train(runs.flat(drop), laws, steps)
    return runs.mean(np.isinf(ends.time), ends, laws)


def _descents(runs: _Runs, floor: Any, drop: Any, laws: Any) -> tuple[Any, Ends]:
    height = runs.scaled(floor)
    ends = runs.train(_any(lambda nets: np.abs(nets.height()) <= height, runs.flat(drop)), laws)
    return runs.flat(drop)(ends.networks), ends


def chance_of_falling_back(lab: Lab, *inputs: Any) -> Estimate:
    """P(|μ| falls to `floor` strictly before the kernel falls by `drop`), from tilted paths."""
    *setup, floor, drop = inputs
    runs = _Runs(lab, setup)
    laws = [runs.rare()]
    flat, ends = _descents(runs, floor, drop, laws)
    return runs.mean(~flat, ends, laws)


def chance_of_flattening_first(lab: Lab, *inputs: Any) -> Frequency:
    """The chance of the opposite event, from untilted paths."""
    *setup, floor, drop = inputs
    runs = _Runs(lab, setup, 40_000)
    return Frequency.of(_descents(runs, floor, drop, [runs.weights])[0])


def chance_of_positive_spike(lab: Lab, *inputs: Any) -> Estimate:
    """P(|μ⁺| ever reaches the level), from paths that are tilted towards that."""
    *setup, level = inputs
    runs = _Runs(lab, setup)
    laws = [runs.rare()]
    ends = runs.train(_any(runs.above(level), runs.faded), laws)
    return runs.mean(runs.above(level)(ends.networks), ends, laws)


def _loss_reaches(runs: _Runs, threshold: Any) -> Callable[[Ensemble], Any]:
    level = float(real(threshold) / runs.root**2)
    shares = [(side, runs.weights @ np.maximum(side * runs.inputs, 0) ** 2 / 2) for side in (1, -1)]
    return lambda nets: sum(share * nets.height(side) ** 2 for side, share in shares) >= level


def chance_of_total_loss(lab: Lab, *inputs: Any) -> Estimate:
    """P(Σ pᵢ F(sᵢ)²/2 reaches the threshold). Each path is tilted towards a spike on one side."""
    runs = _Runs(lab, inputs[:-1], 1000)
    laws, reached = [runs.rare(1), runs.rare(-1)], _loss_reaches(runs, inputs[-1])
    ends = runs.train(reached, laws, 5000)
    return runs.mean(reached(ends.networks), ends, laws)


def time_to_total_loss(lab: Lab, *inputs: Any) -> Estimate | None:
    """The mean time until the total loss reaches the threshold. It declines unless every path gets there."""
    runs = _Runs(lab, inputs[:-1], 1000)
    times = runs.train(_loss_reaches(runs, inputs[-1]), [runs.weights], 5000).time
    return Estimate.of(times) if np.isfinite(times).all() else None
