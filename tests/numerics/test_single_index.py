import math

import mpmath
import numpy as np
import pytest

from numerics import single_index
from numerics.single_index import OPTIMIZERS, update_direction

W, TEACHER = single_index.pair_at_angle(0.5, [1, 2, 2, 4], [1, 0, 0, 0])


def test_the_sgd_step_is_the_gradient_of_the_loss_to_fifty_digits():
    with mpmath.workdps(60):
        w, teacher, x = ([mpmath.mpf(c) / 7 for c in v] for v in ((1, 2, 3), (4, -1, 2), (5, 3, -9)))

        def loss(*w):
            return (mpmath.tanh(mpmath.fdot(w, x)) - mpmath.tanh(mpmath.fdot(teacher, x))) ** 2 / 2

        gradient = [mpmath.diff(loss, w, tuple(order)) for order in np.eye(3, dtype=int).tolist()]
        assert max(abs(update_direction("sgd", "tanh", w, teacher, x) - gradient)) < 1e-50


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_batch_in_floats_matches_single_steps_in_mpmath(optimizer):
    X = np.random.default_rng(0).standard_normal((6, 4)) * 2
    exact = np.frompyfunc(mpmath.mpf, 1, 1)
    for x, moved in zip(X, single_index.step(optimizer, "sin", W, TEACHER, X, 0.1), strict=True):
        precise = single_index.step(optimizer, "sin", exact(W), exact(TEACHER), exact(x), mpmath.mpf("0.1"))
        assert np.allclose(precise.astype(float), moved, rtol=0, atol=1e-14)


def test_the_two_forms_of_muon_are_opposite_where_the_activation_falls():
    place = [1.0, 0.0], [0.0, 1.0], np.array([3.0, 1.0])
    assert np.allclose(update_direction("muon-polar", "sin", *place), place[2] / math.sqrt(10))
    assert np.allclose(update_direction("muon", "sin", *place), -place[2] / math.sqrt(10))


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_no_residual_means_no_step(optimizer):
    assert not update_direction(optimizer, "tanh", W, W, np.ones(4)).any()


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_the_first_order_sampler_is_the_derivative_of_the_gain(optimizer):
    place = optimizer, "tanh", 2 * W, TEACHER
    gains = single_index.sample_gains(*place, 1e-7, samples=50, rng=np.random.default_rng(3))
    slopes = single_index.sample_first_order(*place, samples=50, rng=np.random.default_rng(3))
    assert np.allclose(gains / 1e-7, slopes, rtol=0, atol=1e-5)


def test_trajectories_start_at_the_angle_and_align():
    rng = np.random.default_rng(0)
    rho = single_index.trajectories("muon", "tanh", W, TEACHER, 0.02, steps=200, runs=20, rng=rng)
    assert np.allclose(rho[0], math.cos(0.5))
    assert rho[-1].min() > 0.99
