import json
import math
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
from flint import arb

from numerics import multi_index, quadrature, single_index
from numerics.activations import activation, polynomial
from numerics.drift import drift, exact_drift, first_order, kappa, sign_first_order, sign_pair
from numerics.errors import InputError
from numerics.quadrature import gaussian_mean, gaussian_pair_mean, quad

VALUES = {
    entry["id"].removeprefix("alignment/"): Fraction(entry["value"])
    for entry in json.loads((Path(__file__).parents[1] / "data" / "alignment.json").read_text())
}
CUBIC = polynomial(0, 1, 0, -3)
POINT = {"dimension": 10, "rho": "0.9"}


def assert_matches(result, name, digits):
    """The digits asked for are confirmed, and every digit that is called confirmed is right."""
    assert result.digits >= digits
    assert abs(result.value / VALUES[name] - 1) < 10.0 ** -min(result.digits, 30)


@pytest.mark.parametrize("p", [2, 3, 10, 100, 1000])
def test_kappa_matches_the_reference(p):
    assert_matches(kappa(p, digits=25), f"kappa.p{p}", 25)


def test_gaussian_moments_of_tanh_match_the_reference():
    tanh = activation("tanh")
    assert_matches(gaussian_mean(tanh.slope, digits=25), "tanh.mean-slope", 25)
    assert_matches(gaussian_mean(lambda z: tanh.slope(z) ** 2, digits=25), "tanh.C-sgd", 25)
    curvature = gaussian_mean(lambda z: (2 * tanh.value(z) * tanh.slope(z)) ** 2, digits=25)
    assert_matches(curvature, "tanh.curvature", 25)


@pytest.mark.parametrize("name", ["tanh", "erf"])
@pytest.mark.parametrize("rho", ["0.5", "0.9"])
def test_slope_kernel_matches_the_reference(name, rho):
    sigma = activation(name)
    assert_matches(
        gaussian_pair_mean(lambda u, v: sigma.slope(u) * sigma.slope(v), rho), f"B.{name}.rho{rho}", 12
    )


@pytest.mark.parametrize(("digits", "confirmed"), [(None, 12), (25, 25)])
def test_drifts_match_the_reference(digits, confirmed):
    for optimizer, finite, slope in [
        ("muon", "muon.finite-step.p10.rho0.9", "muon.first-order.p10"),
        ("sgd", "sgd.finite-step.tanh", "sgd.first-order.tanh"),
    ]:
        assert_matches(exact_drift(optimizer, "tanh", **POINT, eta="0.01", digits=digits), finite, confirmed)
        assert_matches(first_order(optimizer, "tanh", **POINT, digits=digits), slope, confirmed)


def test_the_two_forms_of_muon_drift_apart_for_a_cubic():
    with mpmath.workdps(40):
        place = {"dimension": 2, "rho": str(mpmath.cos(mpmath.mpf("0.1")))}
    assert_matches(first_order("muon", CUBIC, **place, digits=14), "muon.first-order.cubic", 14)
    assert float(first_order("muon-polar", CUBIC, **place)) > 0


def test_sign_first_order_matches_the_reference():
    result = sign_first_order(dimension=4, rho="0.9", direction="1,2,2,4", bisector=[2, -1, 4, -2])
    assert_matches(result, "sign-sgd.first-order", 25)


@pytest.mark.parametrize(
    ("optimizer", "sigma", "p", "rho", "eta"),
    [
        ("muon", "tanh", 2, 0.3, 0.4),
        ("muon", "erf", 3, -1, 1.5),
        ("muon", polynomial(0, -1), 6, 0.5, 0.2),
        ("muon", CUBIC, 3, 0.8, 0.3),
        ("muon", "relu", 4, 0.2, 0.3),
        ("muon-polar", "sin", 12, 0.9, 0.1),
        ("sgd", "tanh", 2, -0.4, 0.5),
        ("sgd", "relu", 3, 0.5, 0.1),
        ("sgd", "erf", 30, 0.5, 0.3),
    ],
)
def test_quadrature_agrees_with_the_full_step(optimizer, sigma, p, rho, eta):
    w, teacher = sign_pair(dimension=p, rho=rho)
    rng = np.random.default_rng(1)
    gains = single_index.sample_gains(optimizer, sigma, w, teacher, eta, samples=300_000, rng=rng)
    exact = float(exact_drift(optimizer, sigma, dimension=p, rho=rho, eta=eta))
    assert abs(gains.mean() - exact) < 5 * gains.std() / math.sqrt(len(gains)) < 0.15 * abs(exact)


@pytest.mark.parametrize("rho", [-0.9, 0, 0.999999])
def test_kinks_cost_no_digits(rho):
    result = first_order("sgd", "relu", dimension=5, rho=rho)
    # The mean relu gradient is (w − ((π − θ)w* + w sin θ)/π)/2.
    assert result.digits >= 10
    assert float(result) == pytest.approx((1 - rho**2) * (1 - math.acos(rho) / math.pi) / 2, rel=1e-9)


def test_tiny_angles_and_steps_and_huge_dimensions_keep_their_digits():
    place = {"dimension": 10**12, "rho": 1 - Fraction(1, 10**30)}
    result = exact_drift("muon", "tanh", **place, eta="1e-50", digits=15)
    expected = 1e-50 * math.sqrt(2 / math.pi / 1e12) * math.sqrt(2e-30)
    assert result.digits >= 15
    assert float(result) == pytest.approx(expected, rel=1e-11, abs=0)


def test_digits_that_are_not_confirmed_are_not_printed():
    result = drift("muon", CUBIC, **POINT, eta="0.01", digits=30)
    assert 8 <= result.drift_digits < 16
    assert len(result.drift.lstrip("-0.")) == result.drift_digits
    assert result.notes


@pytest.mark.parametrize("optimizer", single_index.OPTIMIZERS)
def test_an_aligned_neuron_does_not_drift(optimizer):
    result = drift(optimizer, "tanh", dimension=3, rho=1, eta="0.1")
    assert float(result.drift) == float(result.first_order) == 0


@pytest.mark.parametrize("direction", ["spread", "axis", "3,-1,0,2,1"])
def test_simulated_sign_drift_agrees_with_its_first_order_term(direction):
    result = drift("sign", "erf", dimension=5, rho="0.6", eta="1e-6", direction=direction, samples=200_000)
    expected = 1e-6 * float(result.first_order)
    assert abs(float(result.drift) - expected) < 5 * float(result.standard_error) < 0.02 * expected


def test_the_sign_formula_is_not_used_for_an_activation_that_turns():
    result = drift("sign", CUBIC, dimension=5, rho="0.6", eta="0.01", samples=20_000)
    monotone = float(sign_first_order(dimension=5, rho="0.6"))
    assert abs(float(result.first_order) - monotone) > 10 * float(result.first_order_standard_error)


@pytest.mark.parametrize(
    "change",
    [
        {"rho": "1.1"},
        {"rho": "nan"},
        {"rho": "1/0"},
        {"eta": "-1"},
        {"eta": "1e999999999"},
        {"dimension": 1},
        {"dimension": 2.5},
        {"digits": 0},
        {"optimizer": "adam"},
        {"activation": "tan h"},
        {"direction": "axis"},
        {"optimizer": "sign", "direction": "1,2"},
        {"optimizer": "sign", "bisector": "spread"},
    ],
)
def test_bad_input_is_refused(change):
    with pytest.raises(InputError):
        drift(**{"optimizer": "muon", "activation": "tanh", **POINT, "eta": "0.01", **change})


@pytest.mark.parametrize(("p", "eta"), [(3, 0.5), (10, 0.01), (500, 2)])
def test_a_turn_far_out_in_the_tail_leaves_the_monotone_drift(p, eta):
    # z − z³/273 turns only at |z| = 9.5, so the two methods must agree.
    place = {"dimension": p, "rho": 0.99, "eta": eta}
    along_rays = exact_drift("muon", polynomial(0, 1, 0, Fraction(-1, 273)), **place)
    assert along_rays.digits >= 9
    assert abs(along_rays.value / exact_drift("muon", "tanh", **place).value - 1) < 10.0**-along_rays.digits


def test_one_dimensional_limits_match_the_reference():
    spiked = gaussian_mean(lambda z: np.abs(z) / np.sqrt(z * z + 1), digits=25)
    assert_matches(spiked, "remark-2.spiked-limit", 25)
    beta_tail = quad(lambda t: t**4 * (1 - t) ** 44 * (5 * math.comb(49, 5)), [0, "0.05"], digits=25)
    assert_matches(beta_tail, "lemma-22.lower-tail", 25)

    def angle_change(z):
        theta = arb(1) / 10
        across = np.sqrt(z * z * (5 - 4 * theta.cos()) + theta.sin() ** 2)
        return np.array([(x / theta.cos()).atan() - theta for x in across])

    assert_matches(gaussian_mean(angle_change, digits=25), "theorem-4.limit-drift", 25)


def test_simulated_anisotropy_matches_the_reference():
    squares = (
        multi_index.row_statistics(np.random.default_rng(0).normal(0, 0.25, (4000, 16, 16))).anisotropy ** 2
    )
    assert (
        abs(squares.mean() - VALUES["theorem-2.initial-anisotropy"]) < 5 * squares.std() / 4000**0.5 < 0.002
    )


def test_long_steps_keep_the_digits_that_balls_gave():
    result = drift("sgd", CUBIC, **POINT, eta="0.01")
    assert (result.drift, result.first_order) == ("-0.163192417198102", "37.0918000000000")


@pytest.mark.parametrize(
    ("optimizer", "sigma", "p"),
    [("sgd", "relu", 2), ("sgd", "erf", 10**9), ("muon", "tanh", 10**9), ("muon-polar", "relu", 2)],
)
def test_double_doubles_agree_with_balls(optimizer, sigma, p, monkeypatch):
    place = {"dimension": p, "rho": "0.5", "eta": Fraction(1, 1000 * p), "digits": 8}
    quick = exact_drift(optimizer, sigma, **place)
    monkeypatch.setattr(quadrature, "DOUBLED_DIGITS", 0)
    slow = exact_drift(optimizer, sigma, **place)
    assert min(quick.digits, slow.digits) >= 8
    assert abs(quick.value - slow.value) < slow.error / 2


@pytest.mark.parametrize("offset", [10**18, 10**33])
def test_a_residual_that_double_doubles_round_away_is_left_to_balls(offset):
    result = first_order("sgd", polynomial(offset, 1), **POINT, digits=18)
    assert result.digits >= 8
    assert abs(result.value - Fraction(19, 100)) <= 10 * result.error
