import itertools

import numpy as np
import pytest

from numerics import multi_index as model
from numerics.errors import InputError
from theorems.alignment.multi_index.dynamics import families
from theorems.alignment.multi_index.dynamics.sine_network import SineNetwork


@pytest.mark.parametrize("optimizer", ["sgd", "muon"])
def test_three_coordinates_give_the_same_step_as_the_full_network(optimizer):
    p, theta, W = 7, 0.4, np.eye(7)
    mean = W.mean(axis=0)
    target = families.direction_at_angle(mean, theta)
    across = (mean * p**0.5 - np.cos(theta) * target) / np.sin(theta)
    teacher = model.additive_teacher(target, "tanh")
    X = np.random.default_rng(0).standard_normal((20, p))
    plane = np.stack([X @ target, X @ across])
    x = np.vstack([plane, np.sqrt((X**2).sum(axis=1) - (plane**2).sum(axis=0))])
    directions = families.reduced_directions(optimizer, np.tanh, theta, x)

    def change(eta):
        moved = model.step(optimizer, "identity", W, teacher, X[:, None], eta).mean(axis=-2)
        return model.angle_to_teacher(moved, teacher.basis) - theta

    assert families.reduced_angle_changes(directions, theta, 0.3) == pytest.approx(change(0.3), abs=1e-12)
    slopes = (change(1e-6) - change(-1e-6)) / 2e-6
    assert families.reduced_angle_slopes(directions, theta) == pytest.approx(slopes, abs=1e-7)


@pytest.mark.parametrize("p", [2, 9])
def test_reduced_inputs_have_the_length_of_a_gaussian_vector(p):
    squares = (families.reduced_inputs(p, 100_000, np.random.default_rng(0)) ** 2).sum(axis=0)
    assert (squares.mean(), squares.var()) == pytest.approx((p, 2 * p), rel=0.04)


def test_anisotropy_agrees_with_the_row_statistics():
    W, V = np.random.default_rng(0).standard_normal((2, 3, 6, 4))
    now, before = model.row_statistics(W), model.row_statistics(V)
    assert families.anisotropy(W) == pytest.approx(now.anisotropy)
    change = np.linalg.matrix_norm(model.trace_centred(now.covariance - before.covariance))
    moved = families.centred_covariance(W) - families.centred_covariance(V)
    assert np.linalg.matrix_norm(moved) == pytest.approx(change)
    assert families.anisotropy(families.opposite_rows(8)) == pytest.approx(1 / 4)


def test_the_grid_integrates_a_ridge_function():
    X, masses = families.gaussian_grid(3)
    assert masses @ np.cos(X @ [1, -1, 0.5]) == pytest.approx(np.exp(-2.25 / 2), abs=1e-10)
    with pytest.raises(InputError):
        families.gaussian_grid(4)


def test_two_frames_have_unit_rows_and_a_mean_on_the_first_axis():
    rows = model.row_statistics(families.two_frames(16, np.random.default_rng(0)))
    assert 0.9 < rows.agop_constant <= 1 + 1e-12
    assert rows.norms == pytest.approx(1)
    assert rows.mean[0] == pytest.approx(np.linalg.norm(rows.mean))


def test_tilted_rows_keep_a_bounded_second_moment():
    rows = model.row_statistics(families.tilted_rows(256, 256, np.random.default_rng(0)))
    assert rows.agop_constant < 4
    assert rows.mean[0] * 16 == pytest.approx(1, abs=0.02)


def test_inputs_without_a_reduction_are_refused():
    with pytest.raises(InputError):
        families.direction_at_angle(np.array([0.0, 2.0]), 0.1)
    with pytest.raises(InputError):
        families.reduced_inputs(1, 5, np.random.default_rng(0))
    with pytest.raises(InputError):
        families.reduced_directions("adam", np.tanh, 0.1, np.ones((3, 1)))


def test_the_sine_network_agrees_with_quadrature_of_the_real_network():
    nodes, masses = np.polynomial.hermite_e.hermegauss(40)
    X = np.array(list(itertools.product(nodes, repeat=2)))
    weights = np.outer(masses, masses).ravel() / masses.sum() ** 2
    W, U, a = (
        np.array([[1, 0.3], [-0.4, 0.8], [0.2, 0.5]]),
        np.array([[0.6, 0.8], [-0.8, 0.6]]),
        np.array([2, -1]),
    )
    teacher, network = model.additive_teacher(U, "sin", a), SineNetwork(W, a, U.T)
    e = model.predict("sin", W, X) - teacher(X)
    gradients = model.gradient("sin", W, teacher, X[:, None])
    assert network.residual_norm**2 == pytest.approx(weights @ e**2)
    assert network.gradient == pytest.approx(np.tensordot(weights, gradients, 1))
    assert network.residual_curvatures == pytest.approx(-(weights * e) @ np.sin(X @ W.T))
    assert network.mean_slopes == pytest.approx(weights @ np.cos(X @ W.T))
    assert network.slope_kernel == pytest.approx(model.slope_kernel("sin", W))
    assert network.mean_teacher_gradient == pytest.approx(U @ (weights @ teacher.link_gradient(X @ U)))
