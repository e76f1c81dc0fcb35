"""Measurements of the linear model: on real networks where the width is small, else on the recursion.

No function here uses the formula for G or ϑ, or a power law. Each takes the inputs of its quantity in
`model`, in the same order, and declines with None where it cannot measure.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from mpmath import mp

from numerics.spikes import Dataset, Network, State, hitting_probability, step
from verify import InputError
from verify.simulate import Estimate, Lab

# At this prediction the nonlinear term of a step is far below the 50 digits that are compared.
_SMALL_PREDICTION = Fraction(1, 10**40)


def real(x: Any) -> Any:
    """A fraction or an integer at mpmath's working precision."""
    return mp.mpf(x.numerator) / x.denominator


def dataset(squares: Sequence[Any], weights: Sequence[Any]) -> Dataset:
    """The law of s² from the two vectors that `model.Data.inputs` hands to a simulator."""
    return Dataset.of_squares(list(squares), list(weights))


def network_at(prediction: Any, kernel: Any, width: int = 1) -> Network | None:
    """A network of equal neurons with this prediction and kernel, if there is one."""
    product = real(prediction) / mp.sqrt(width)
    if kernel < 0 or 4 * prediction**2 > width * kernel**2:
        return None
    plus, minus = (mp.sqrt(abs(real(kernel) + 2 * side * product)) for side in (1, -1))
    return Network([(plus + minus) / 2] * width, [(plus - minus) / 2] * width)


def network_prediction(lab: Lab, w: Any, a: Any) -> Any:
    return real(Network(list(w), list(a)).unscaled_output()) / mp.sqrt(len(w))


def network_kernel(lab: Lab, w: Any, a: Any) -> Any:
    return Network(list(w), list(a)).kernel()


def stepped_inner_weights(lab: Lab, w: Any, a: Any, s: Any, eta: Any) -> Any:
    return list(Network(list(w), list(a)).step(s, eta=eta).w)


def stepped_outer_weights(lab: Lab, w: Any, a: Any, s: Any, eta: Any) -> Any:
    return list(Network(list(w), list(a)).step(s, eta=eta).a)


def batch_stepped_prediction(lab: Lab, w: Any, a: Any, inputs: Any, weights: Any, eta: Any) -> Any:
    network = Network(list(w), list(a)).batch_step(list(inputs), list(weights), eta=eta)
    return real(network.unscaled_output()) / mp.sqrt(network.width)


def _stepped(prediction: Any, kernel: Any, square: Any, eta: Any, width: Any) -> State | None:
    """One step of a real network of this width, or of the recursion where that would be too wide."""
    s = mp.sqrt(real(square))
    if width != int(width) or width > 256:
        return step(State(real(prediction), real(kernel)), s, eta=real(eta), width=real(width))
    network = network_at(prediction, kernel, int(width))
    if network is None:
        return None
    network = network.step(s, eta=real(eta))
    return State(network.prediction(), network.kernel())


def stepped_prediction(lab: Lab, *inputs: Any) -> Any:
    with mp.extradps(200):
        state = _stepped(*inputs)
    return None if state is None else state.prediction


def stepped_kernel(lab: Lab, *inputs: Any) -> Any:
    with mp.extradps(200):
        state = _stepped(*inputs)
    return None if state is None else state.kernel


def growth_factors(squares: Any, eta: Any, kernel: Any) -> list[Any] | None:
    """For each input, the factor by which a step of a real network multiplies a very small |μ|."""
    start = _SMALL_PREDICTION * kernel
    with mp.extradps(100):
        network = network_at(start, kernel)
        if network is None or start == 0:
            return None
        after = [network.step(mp.sqrt(real(square)), eta=real(eta)).prediction() for square in squares]
        # What is left of a factor that vanishes is the nonlinear term.
        return [x if x > 1e-60 else mp.zero for x in (abs(mu / real(start)) for mu in after)]


def mean_log_growth(lab: Lab, squares: Any, weights: Any, eta: Any, kernel: Any) -> Any:
    """The expected change of log |μ| in a step of a real network whose prediction is very small."""
    factors = growth_factors(squares, eta, kernel)
    if factors is None or not 1e-20 < min(factors) <= max(factors) < 1e10:
        return None
    return mp.fdot(map(real, weights), map(mp.log, factors))


def conserved_power(lab: Lab, squares: Any, weights: Any, eta: Any, kernel: Any) -> Any:
    """The positive power of a very small |μ| whose mean a step of a real network leaves unchanged."""
    factors = growth_factors(squares, eta, kernel)
    if factors is None:
        return None

    def excess(power: Any) -> Any:
        return mp.fdot(map(real, weights), (factor**power for factor in factors)) - 1

    low, high = mp.mpf("1e-6"), mp.mpf("1e6")
    if not excess(low) < 0 < excess(high):
        return None
    for _ in range(200):
        middle = mp.sqrt(low * high)
        low, high = (middle, high) if excess(middle) < 0 else (low, middle)
    return low


def chance_of_reaching(
    lab: Lab, squares: Any, weights: Any, eta: Any, kernel: Any, width: Any, start: Any, level: Any
) -> Estimate | int | None:
    """P(|μ| ever reaches the level), from tilted paths of the nonlinear recursion with exact weights."""
    try:
        found = hitting_probability(
            dataset(squares, weights),
            eta=eta,
            curvature=kernel,
            width=width,
            start=start,
            level=level,
            relative_error=lab.pick(0.005, 0.001),
            min_paths=lab.pick(16_384, 65_536),
            seed=lab.seed,
            threads=1,
            budget=lab.pick(50_000_000, 2_000_000_000),
        )
    except InputError:
        return None
    if found.exact:
        return int(found.probability)
    if found.weights is None or found.probability == 0:
        return None
    # A path that was left undecided is a miss for the lower end, and a hit for the upper end.
    sure, possible = map(Estimate.of, found.weights.T)
    if sure.interval is None or possible.interval is None:
        return possible if sure.interval else sure
    return replace(sure, interval=(sure.interval[0], possible.interval[1]))
