"""The checks of Sections 3 to 6 of the spike paper notice a wrong statement, and a planted fault."""

from dataclasses import replace

import pytest

from numerics.spikes import Network
from theorems.spikes import (
    collapse_example,
    concentration,
    large_spikes,
    lucky_runs,
    relu_bounds,
    relu_inflationary,
    relu_step,
    relu_transfer,
    slow_escape,
    tilting,
)
from theorems.spikes.dynamics.ensembles import Ends, Ensemble
from verify import Claim, check
from verify.judge.evidence import Shows
from verify.math import printed_as

CAUGHT = {Shows.CONTRADICTION, Shows.MISMATCH}


def step_size_times(factor, kind=Ensemble):
    def plant(patch):
        real = kind.step
        patch.setattr(kind, "step", lambda net, s, *, eta: real(net, s, eta=eta * factor / 100))

    return plant


def no_likelihood_ratio(patch):
    patch.setattr(Ends, "likelihood_ratio", lambda *_: 0.5)


def linear_activation(patch):
    real = Network.kernel
    patch.setattr(Network, "kernel", lambda net, *a: real(replace(net, activation="linear"), *a))


FAULTS = [
    (collapse_example.numbers_as_printed[1], step_size_times(101, Network)),
    (relu_step.kernel_loses_neurons, step_size_times(101, Network)),
    (relu_step.other_kernel_gains_off_the_kink, linear_activation),
    (relu_transfer.spike_hands_over_curvature, step_size_times(101, Network)),
    (concentration.time_concentrates, step_size_times(125)),
    (tilting.upper_bound, step_size_times(110)),
    (tilting.lower_bound, step_size_times(92)),
    (slow_escape.sampled_sums_agree, step_size_times(110)),
    (large_spikes.spike_rarely_fades, no_likelihood_ratio),
    (lucky_runs.bound_below_the_upper_level, step_size_times(80)),
    (relu_inflationary.positive_drift_suffices, step_size_times(110)),
    (relu_bounds.lower_bound_from_its_own_side, step_size_times(97)),
    (relu_bounds.upper_bound_repaired, step_size_times(103)),
]


@pytest.mark.parametrize(("claim", "plant"), FAULTS, ids=[claim.id for claim, _ in FAULTS])
def test_a_planted_fault_is_caught(claim, plant, monkeypatch, simulated):
    sound = simulated(claim)
    assert sound & {Shows.AGREEMENT, Shows.DYNAMICS} and not sound & CAUGHT
    plant(monkeypatch)
    faulty = simulated(claim)
    # A ladder that is too noisy to reject must still withdraw its support.
    assert faulty & CAUGHT or Shows.AGREEMENT in sound - faulty


def test_the_next_digit_of_the_example_is_refuted():
    assert check(Claim("wrong", show=printed_as(collapse_example.mu(6), "159.40"))).verdict == "refuted"
