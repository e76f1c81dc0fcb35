"""Many real networks trained side by side in float64, with or without tilted sampling.

Equal neurons stay equal, so a network of any width that consists of a few equally large groups is stored
as one neuron for each group. Outputs are then in units of √n, and the width drops out of the step.
Nothing here uses the closed recursion, and ReLU neurons may change sign.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numerics.spikes import Network
from verify import InputError

Floats = NDArray[np.float64]

_POWERS = np.linspace(-12, 12, 12_001)


class Ensemble(Network):
    """A network with a neuron for each group, whose weights are arrays with an entry for each path.

    >>> nets = Ensemble.at([(0.5, 1.25)], paths=1).step(1.0, eta=0.1)
    >>> nets.height().round(6), nets.kernel().round(6)
    (array([0.43875]), array([1.153125]))
    """

    @staticmethod
    def at(states: Sequence[tuple[float, float]], *, paths: int) -> "Ensemble":
        """Networks with |w| ≥ |a| at (μ/√n, λ): linear for one state, ReLU for those at inputs 1 and −1."""
        if len(states) not in (1, 2) or any(kernel <= 0 or kernel < 2 * abs(h) for h, kernel in states):
            raise InputError(f"the states are {states}; give one or two, each with λ > 0 and λ ≥ 2|μ|/√n")
        w, a = np.empty((2, len(states), paths))
        for group, (height, kernel) in enumerate(states):
            size = math.sqrt(len(states) * (kernel + math.sqrt(kernel**2 - 4 * height**2)) / 2)
            w[group], a[group] = (-1) ** group * size, len(states) * height / size
        return Ensemble(list(w), list(a), "relu" if len(states) == 2 else "linear")

    def height(self, s: Any = 1) -> Floats:
        """F(s)/√n."""
        return np.asarray(self.unscaled_output(1.0 * s) / self.width)

    def growth(self, inputs: Floats, *, eta: float, side: int = 1) -> Floats:
        """The factors by which each input would multiply |F(side)|, with a row for each network."""
        return np.abs([self.step(s, eta=eta).height(side) / self.height(side) for s in inputs]).T

    def only(self, kept: Any) -> "Ensemble":
        """Some of the networks."""
        return Ensemble([w[kept] for w in self.w], [a[kept] for a in self.a], self.activation)

    def put(self, places: Any, others: "Ensemble") -> None:
        """Overwrite some of the networks."""
        for weights, new in zip((*self.w, *self.a), (*others.w, *others.a), strict=True):
            weights[places] = new


@dataclass(frozen=True)
class Ends:
    """For each path: when it stopped (∞ if it did not), its last network, its draws of each input, and
    the sum of `gain` over the times before it stopped.
    """

    time: Floats
    networks: Ensemble
    counts: Floats
    total: Floats

    def likelihood_ratio(self, weights: Floats, laws: Sequence[Floats]) -> Floats:
        """Each path's probability under `weights`, over that under an even mixture of the laws."""
        logs = self.counts @ np.log(np.array(laws) / weights).T
        return np.asarray(len(laws) * np.exp(-np.logaddexp.reduce(logs, axis=1)))


def train_until(
    networks: Ensemble,
    stop: Callable[[Ensemble], Any],
    *,
    inputs: Floats,
    laws: Sequence[Floats] | Callable[[Ensemble], Floats],
    eta: float,
    steps: int,
    rng: np.random.Generator,
    gain: Callable[[Ensemble], Floats] | None = None,
) -> Ends:
    """Train each network until `stop` holds, for at most `steps` steps.

    Each path picks one of the `laws` at random and draws all its inputs from it. A function in their place
    gives each network the law of its next input.
    """
    paths = len(networks.w[0])
    last = networks.only(np.arange(paths))
    ends = Ends(np.full(paths, np.inf), last, np.zeros((paths, len(inputs))), np.zeros(paths))
    running = np.arange(paths)
    # An input is drawn by counting the edges of its law that a uniform number passes.
    edges: list[Floats] = []
    if not callable(laws):
        edges = list(np.cumsum(laws, axis=1).T[:-1].take(rng.integers(len(laws), size=paths), axis=1))
    passed = [np.zeros(paths, np.int32) for _ in inputs[1:]]

    def end(places: Any, time: int) -> None:
        ended = running[places]
        last.put(ended, networks.only(places))
        at_least = [np.full(len(ended), time), *(n[places] for n in passed)]
        ends.counts[ended] = -np.diff(at_least, axis=0, append=0).T

    for time in range(steps + 1):
        if (done := stop(networks)).any():
            over, going = np.flatnonzero(done), np.flatnonzero(~done)
            end(over, time)
            ends.time[running[over]] = time
            running, networks = running[going], networks.only(going)
            edges, passed = [edge[going] for edge in edges], [n[going] for n in passed]
        if time == steps or not running.size:
            break
        if gain is not None:
            ends.total[running] += gain(networks)
        if callable(laws):
            edges = list(np.cumsum(laws(networks), axis=1).T[:-1])
        uniform, drawn = rng.random(running.size), np.zeros(running.size, np.intp)
        for edge, n in zip(edges, passed, strict=True):
            beyond = uniform >= edge
            n += beyond
            drawn += beyond
        networks = networks.step(inputs.take(drawn), eta=eta)
    end(slice(None), steps)
    return ends


def tilted(weights: Floats, factors: Floats, power: Any) -> Floats:
    """The law proportional to pᵢ bᵢ to a power, along the last axis."""
    law = weights * factors**power
    return np.asarray(law / law.sum(axis=-1, keepdims=True))


def law_with_drift(weights: Floats, factors: Floats, drift: float) -> Floats:
    """The tilt under which log b has about this mean. All factors must be positive."""
    laws = tilted(weights, factors, _POWERS[:, None])
    return np.asarray(laws[np.abs(laws @ np.log(factors) - drift).argmin()])


def reversed_law(weights: Floats, factors: Floats) -> Floats:
    """The tilt that the rare paths follow which travel far against the drift. Factors must be positive."""
    powers = _POWERS[(weights * factors ** _POWERS[:, None]).sum(axis=1) <= 1 + 1e-12]
    return tilted(weights, factors, powers[np.abs(powers).argmax()])
