"""The checks of the spike paper notice a wrong exponent, and a fault planted in each simulator."""

import copy
from dataclasses import replace
from fractions import Fraction

import pytest

from numerics.spikes import Network, State, flattening, hitting, step
from numerics.spikes.scaling import Scaled
from theorems.spikes import deflationary, examples, full_batch, heuristics, inflationary, recursion
from theorems.spikes.dynamics import experiments, simulators
from theorems.spikes.model import data_1_30
from verify import Claim, check
from verify.judge.evidence import Shows
from verify.language import rewrite
from verify.math import dec, rounds_to

THETA = deflationary.theta.tree
CAUGHT = {Shows.CONTRADICTION, Shows.MISMATCH}


def with_exponent(claim, factor):
    changed = copy.copy(claim)
    conclusion = rewrite.replace(claim.statement.conclusion, {THETA: factor * THETA})
    assert conclusion is not claim.statement.conclusion
    changed.statement = claim.statement.showing(conclusion)
    return changed


@pytest.mark.parametrize("factor", [2, Fraction(1, 2), Fraction(103, 100)])
def test_a_wrong_tail_exponent_is_rejected(factor, simulated):
    assert Shows.CONTRADICTION in simulated(with_exponent(deflationary.probability_is_a_power_law, factor))


def test_the_next_digit_of_a_printed_exponent_is_refuted():
    claim = Claim("wrong", show=rounds_to(data_1_30.exponent(dec("3.14"), 1), "0.101"))
    assert check(claim).verdict == "refuted"


def frozen_outer_layer(patch):
    real = Network.batch_step
    patch.setattr(Network, "batch_step", lambda net, *a, **k: replace(real(net, *a, **k), a=net.a))


def hasty_network(patch):
    real = Network.step
    patch.setattr(Network, "step", lambda net, s, *, eta: real(net, s, eta=eta * 101 / 100))


def half_a_kernel(patch):
    real = Network.kernel
    patch.setattr(Network, "kernel", lambda net: real(net) / 2)


def doubled_output(patch):
    real = Network.unscaled_output
    patch.setattr(Network, "unscaled_output", lambda net, s=1: 2 * real(net, s))


def longer_step(module, by=Fraction(1, 20)):
    def plant(patch):
        def faulty(state, s, *, eta, width):
            return step(state, s, eta=eta + eta * by, width=width)

        patch.setattr(module, "step", faulty)

    return plant


def wrong_inputs(patch):
    """The compiled kernels step with factors that are 3% too large."""
    real = Scaled.of
    patch.setattr(Scaled, "of", lambda *a: replace(real(*a), c=1.03 * real(*a).c))


def shrinking_steps(patch):
    real = Scaled.of
    patch.setattr(Scaled, "of", lambda *a: replace(real(*a), c=0.3 * real(*a).c))


def wrong_likelihood_ratio(module):
    def plant(patch):
        real = module.tilted_law

        def faulty(*a, **k):
            law = real(*a, **k)
            return law._replace(log_ratio=law.log_ratio - 0.02)

        patch.setattr(module, "tilted_law", faulty)

    return plant


def kernel_falls_early(patch):
    """The kernel's level is moved up as the width grows."""
    real = experiments.simulate_paths

    def faulty(data, *, kernel_level, curvature, width, **options):
        level = curvature - (curvature - kernel_level) * Fraction(10_000, width)
        return real(data, kernel_level=level, curvature=curvature, width=width, **options)

    patch.setattr(experiments, "simulate_paths", faulty)


FAULTS = [
    (recursion.update_descends_the_loss, frozen_outer_layer),
    (recursion.kernel_is_the_squared_gradient, half_a_kernel),
    (recursion.networks_are_realisable, doubled_output),
    (recursion.prediction_closes, frozen_outer_layer),
    (recursion.kernel_closes, frozen_outer_layer),
    (full_batch.full_batch_threshold, frozen_outer_layer),
    (examples.drift_is_irregular, frozen_outer_layer),
    (examples.exponents_as_printed[0], hasty_network),
    (deflationary.probability_is_a_power_law, wrong_likelihood_ratio(hitting)),
    (deflationary.probability_is_bracketed, wrong_inputs),
    (deflationary.flattening_is_polynomially_likely, longer_step(flattening, by=-0.01)),
    (inflationary.spike_comes_soon, wrong_inputs),
    (inflationary.spike_flattens_quickly, wrong_inputs),
    (inflationary.large_spike_in_order, shrinking_steps),
    (heuristics.log_prediction_is_a_random_walk, longer_step(experiments)),
    (heuristics.slow_escape_is_rare, kernel_falls_early),
    (heuristics.random_initialisation, wrong_inputs),
    (heuristics.random_data, longer_step(experiments)),
]


@pytest.mark.parametrize(("claim", "plant"), FAULTS, ids=[claim.id for claim, _ in FAULTS])
def test_a_planted_fault_is_caught(claim, plant, monkeypatch, simulated):
    sound = simulated(claim)
    assert sound & {Shows.AGREEMENT, Shows.DYNAMICS} and not sound & CAUGHT
    plant(monkeypatch)
    faulty = simulated(claim)
    # A ladder that is too short or too noisy to reject must still withdraw its support.
    assert faulty & CAUGHT or (Shows.AGREEMENT in sound - faulty and Shows.NOTHING in faulty)


def test_the_network_for_a_state_has_that_state():
    network = simulators.network_at(Fraction(-3, 2), Fraction(5, 4), 9)
    assert State(network.prediction(), network.kernel()) == pytest.approx((-1.5, 1.25))
    assert simulators.network_at(Fraction(2), Fraction(5, 4), 9) is None
