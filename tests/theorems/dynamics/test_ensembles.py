"""Ensembles against single networks, and their tilted paths against an exactly solvable walk."""

import numpy as np
import pytest

from numerics.errors import InputError
from numerics.spikes import Network
from theorems.spikes.dynamics.ensembles import Ensemble, law_with_drift, reversed_law, train_until

HALVES = np.array([0.5, 0.5])


def test_an_ensemble_steps_like_a_network_through_a_sign_change():
    nets = Ensemble.at([(1.2, 3.0), (-0.1, 1.0)], paths=1)
    assert [nets.height(1), nets.kernel(1), nets.height(-1), nets.kernel(-1)] == pytest.approx(
        [1.2, 3, -0.1, 1]
    )
    network = Network(np.repeat(nets.w, 2).tolist(), np.repeat(nets.a, 2).tolist(), "relu")
    for s in (1.4, -0.5, 1.0):
        nets, network = nets.step(s, eta=0.9), network.step(s, eta=0.9)
    assert (np.array(nets.w) < 0).all()
    assert [2 * nets.height(-1), nets.kernel(-1)] == pytest.approx(
        [network.prediction(-1), network.kernel(-1)]
    )


def test_tilted_paths_find_the_chance_of_a_lattice_walk():
    """The factors are 1/4 and 2, so each doubling costs the golden ratio."""
    nets, inputs = Ensemble.at([(1e-9, 0.75)], paths=4000), np.array([1.0, 2.0])
    laws = [reversed_law(HALVES, nets.growth(inputs, eta=1)[0]), HALVES]
    options = {"inputs": inputs, "laws": laws, "eta": 1, "steps": 200, "rng": np.random.default_rng(0)}
    ends = train_until(nets, lambda x: np.abs(x.height()) >= 1e-6, **options)
    chance = np.mean(np.isfinite(ends.time) * ends.likelihood_ratio(HALVES, laws))
    assert chance == pytest.approx(((1 + 5**0.5) / 2) ** -10, rel=0.08)


def test_the_sum_stops_before_the_last_state():
    options = {"inputs": np.ones(1), "laws": [np.ones(1)], "eta": 1, "rng": np.random.default_rng(0)}
    nets = Ensemble.at([(1e-9, 3.0)], paths=1)
    ends = train_until(
        nets, lambda x: x.height() < -7e-9, steps=9, gain=lambda x: 1e9 * x.height(), **options
    )
    assert [ends.time[0], ends.total[0]] == pytest.approx([3, 1 - 2 + 4])


def test_a_tilt_has_the_drift_asked_for():
    factors = np.array([0.25, 2.0])
    assert law_with_drift(HALVES, factors, 0.3) @ np.log(factors) == pytest.approx(0.3, abs=2e-3)


def test_a_state_that_no_network_has_is_refused():
    with pytest.raises(InputError, match="λ ≥ 2"):
        Ensemble.at([(1.0, 1.9)], paths=1)
