"""A wrong formula, or a wrong simulator, is caught by the checks that accept the right ones."""

import numpy as np
import pytest

from numerics import single_index
from theorems.alignment.single_index import beyond, kappa, muon_drift
from theorems.alignment.single_index import model as m
from theorems.alignment.single_index.dynamics import steps
from verify import Claim, InternalError, check
from verify.math import Eq, Integer, Rational, bigO, gamma, pi, sqrt


def verdict(claim):
    return check(claim, budget=300).verdict


def rate(show, ladders):
    at = [{m.sigma: m.TANH, m.p: 10}]
    return Claim("rate", forall=m.activations, assume=[m.increasing], show=show, at=at, ladders=ladders)


@pytest.mark.parametrize(("shift", "expected"), [(1, "proved"), (2, "refuted")])
def test_a_wrong_gamma_argument_in_kappa_is_refuted(shift, expected):
    ratio = gamma(m.p / 2) / (sqrt(pi) * gamma((m.p + shift) / 2))
    claim = Claim("kappa", forall={m.p: Integer.at_least(2)}, show=Eq(m.kappa, ratio), at=[{m.p: 3}])
    assert verdict(claim) == expected


@pytest.mark.parametrize(("power", "expected"), [(1, "supported"), (2, "rejected")])
def test_a_quadratic_angle_in_muons_drift_is_rejected(power, expected):
    show = bigO(m.muon.slope - m.kappa * m.theta**power, m.theta**3, m.theta, 0, "+")
    assert verdict(rate(show, {m.theta: m.SMALL_ANGLES})) == expected


@pytest.mark.parametrize(("factor", "expected"), [(1, "supported"), (Rational(10, 9), "rejected")])
def test_the_turning_angle_needs_its_factor_in_the_dimension(factor, expected):
    show = bigO(beyond.turning_angle - factor * beyond.estimate, m.eta**2, m.eta, 0, "+")
    assert verdict(rate(show, {m.eta: m.STEP_SIZES})) == expected


def test_a_bug_in_the_step_rejects_the_sampled_drift(monkeypatch):
    right = single_index.update_direction

    def divided_by_the_typical_length(optimizer, sigma, w, teacher, x):
        length = np.linalg.norm(x, axis=-1, keepdims=True)
        return right(optimizer, sigma, w, teacher, x) * length / np.sqrt(x.shape[-1])

    assert verdict(muon_drift.sampled_steps_agree) == "supported"
    monkeypatch.setattr(single_index, "update_direction", divided_by_the_typical_length)
    assert verdict(muon_drift.sampled_steps_agree) == "rejected"


def test_a_bug_in_the_sampler_conflicts_with_a_proof(monkeypatch):
    right = steps._on_sphere
    monkeypatch.setattr(steps, "_on_sphere", lambda lab, p: np.abs(right(lab, p)))
    with pytest.raises(InternalError, match="measures"):
        check(kappa.signed_mean_is_axial, budget=300)
