"""Measurements on one real ReLU network, in exact arithmetic up to the final √n."""

from typing import Any

from mpmath import mp

from numerics.spikes import Network
from theorems.spikes.dynamics.simulators import real
from verify.simulate import Lab


def _network(w: Any, a: Any, *step: Any) -> Network:
    """The network, after a step if an input and a step size are given."""
    network = Network(list(w), list(a), "relu")
    return network.step(step[0], eta=step[1]) if step else network


def output(lab: Lab, x: Any, w: Any, *rest: Any) -> Any:
    return real(_network(w, *rest).unscaled_output(x)) / mp.sqrt(len(w))


def tangent_kernel(lab: Lab, x: Any, y: Any, *network: Any) -> Any:
    return _network(*network).kernel(x, y)


def inner_weight(lab: Lab, r: int, *network: Any) -> Any:
    return _network(*network).w[r]


def outer_weight(lab: Lab, r: int, *network: Any) -> Any:
    return _network(*network).a[r]


def trained(lab: Lab, w: Any, a: Any, s: Any, eta: Any, steps: int) -> Any:
    """The weights w and then a, after several steps on one input."""
    network = Network([real(x) for x in w], [real(x) for x in a], "relu")
    for _ in range(steps):
        network = network.step(real(s), eta=real(eta))
    return [*network.w, *network.a]
