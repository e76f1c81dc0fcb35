import math

import numpy as np
import pytest

from numerics import multi_index as model
from numerics.errors import InputError
from numerics.polar import polar

RNG = np.random.default_rng(0)
W, X = RNG.standard_normal((7, 9)) / 3, RNG.standard_normal((3, 9))
U = np.linalg.qr(RNG.standard_normal((9, 2)))[0]
TEACHER = model.additive_teacher(U, "erf", np.array([2.0, 1.0]))


def differences(f, point):
    steps = 1e-5 * np.eye(point.size).reshape(-1, *point.shape)
    return np.array([(f(point + h) - f(point - h)) / 2e-5 for h in steps]).reshape(point.shape)


def test_gradients_match_numerical_differentiation():
    in_weights = differences(lambda V: model.loss("tanh", V, TEACHER, X), W)
    assert np.allclose(model.gradient("tanh", W, TEACHER, X), in_weights, rtol=0, atol=1e-8)
    assert np.allclose(model.step("sgd", "tanh", W, TEACHER, X, 0.5), W - in_weights / 2, rtol=0, atol=1e-8)
    in_inputs = differences(lambda Y: model.predict("tanh", W, Y).sum(), X)
    assert np.allclose(model.input_gradient("tanh", W, X), in_inputs, rtol=0, atol=1e-8)


@pytest.mark.parametrize("optimizer", ["muon", "muon-right", "muon-left"])
@pytest.mark.parametrize(
    ("phi", "batch", "rank"), [("tanh", 1, 1), ("tanh", 3, 3), ("tanh", 20, 7), ("identity", 4, 1)]
)
def test_muon_is_the_polar_factor_cut_at_the_rank(optimizer, phi, batch, rank):
    inputs = np.random.default_rng(1).standard_normal((batch, 9))
    left, _, right = np.linalg.svd(model.gradient(phi, W, TEACHER, inputs))
    assert np.allclose(
        model.update_direction(optimizer, phi, W, TEACHER, inputs), left[:, :rank] @ right[:rank]
    )


@pytest.mark.parametrize("optimizer", model.OPTIMIZERS)
def test_a_zero_gradient_gives_no_step(optimizer):
    assert not model.update_direction(optimizer, "tanh", 0 * W, model.additive_teacher(U, "erf", 0), X).any()


@pytest.mark.parametrize("optimizer", model.OPTIMIZERS)
@pytest.mark.parametrize("projected", [False, True])
def test_the_sampler_takes_the_full_step(optimizer, projected):
    batches = np.random.default_rng(2).standard_normal((5, 3, 9))
    moved = np.array(
        [model.step(optimizer, "tanh", W, TEACHER, Y, 0.1, projected=projected) for Y in batches]
    )
    assert np.allclose(np.linalg.norm(moved, axis=-1), 1) == projected
    expected = model.angle_to_teacher(moved.mean(axis=1), U) - model.angle_to_teacher(W.mean(axis=0), U)
    options = {"batch_size": 3, "samples": 5, "rng": np.random.default_rng(2), "projected": projected}
    assert np.allclose(model.sample_angle_changes(optimizer, "tanh", W, TEACHER, 0.1, **options), expected)


@pytest.mark.parametrize("optimizer", ["sgd", "muon"])
def test_angle_slopes_are_the_derivative_of_the_change(optimizer):
    place, size = (optimizer, "tanh", W, TEACHER), {"batch_size": 2, "samples": 20}
    changes = model.sample_angle_changes(*place, 1e-8, **size, rng=np.random.default_rng(4))
    slopes = model.sample_angle_slopes(*place, **size, rng=np.random.default_rng(4))
    assert np.allclose(changes / 1e-8, slopes, rtol=0, atol=1e-5)


def test_a_tiny_angle_is_measured_accurately():
    assert model.angle_to_teacher(np.array([-1, 1e-12]), np.eye(2, 1)) == pytest.approx(1e-12, abs=1e-20)


def test_the_student_agop_matches_the_closed_form_for_erf():
    V = np.vstack([W, -W[:1]])
    gram = V @ V.T
    scale = 1 + 2 * np.diag(gram)
    kernel = 4 / math.pi / np.sqrt(np.outer(scale, scale) - 4 * gram**2)
    assert np.allclose(model.student_agop("erf", V), V.T @ kernel @ V / 8, rtol=0, atol=1e-9)


def test_the_teacher_agop_matches_the_closed_form_for_erf():
    square, cross = 4 / math.pi / math.sqrt(5), 4 / math.pi / 3
    expected = U @ np.array([[4 * square, 2 * cross], [2 * cross, square]]) @ U.T
    assert np.allclose(model.teacher_agop(TEACHER), expected, rtol=0, atol=1e-10)
    assert model.frobenius_cosine(expected, -3 * expected) == pytest.approx(-1)


def test_row_statistics_of_opposite_axes():
    rows = model.row_statistics(np.vstack([np.eye(4, 8), -np.eye(4, 8)]))
    assert not rows.mean.any()
    assert rows.anisotropy == pytest.approx(8**-0.5)
    assert rows.agop_constant == pytest.approx(1)


def test_unusable_models_are_refused():
    with pytest.raises(InputError):
        model.additive_teacher(2 * U, "tanh")
    with pytest.raises(InputError):
        model.student_agop("relu", W)
    with pytest.raises(InputError):
        model.student_agop("tanh", 100 * W)


@pytest.mark.parametrize("scale", [0, 1e-200, 1])
def test_muon_on_one_sample_is_the_polar_factor_of_the_gradient(scale):
    rng = np.random.default_rng(0)
    W, X = scale * rng.standard_normal((3, 4)), rng.standard_normal((5, 1, 4))
    teacher = model.additive_teacher(np.eye(4)[0], "sin", scale)
    found = model.update_direction("muon", "tanh", W, teacher, X)
    assert found == pytest.approx(polar(model.gradient("tanh", W, teacher, X)), abs=1e-14)
