import numpy as np
import pytest
from numpy.random import default_rng

from numerics.quadratic import FULL_SVD_POLAR_GD, GD, POLAR_GD, Quadratic, polar_gd, trajectory
from theorems.lens.dynamics import experiments


def test_dense_and_diagonal_hessians_share_a_marchenko_pastur_spectrum():
    dense, diagonal = (experiments.hessian(kind, 200, default_rng(0)) for kind in ("dense", "diagonal"))
    np.testing.assert_allclose(np.linalg.eigvalsh(dense), np.diag(diagonal))
    assert diagonal.max() == pytest.approx((1 + 0.8**0.5) ** 2, rel=0.06)


def test_starts_have_their_structure():
    Q = experiments.start("orthogonal", 6, default_rng(0))
    np.testing.assert_allclose(Q @ Q.T, np.eye(6), atol=1e-14)
    assert set(experiments.start("vertex", 6, default_rng(0)).flat) == {-1, 1}
    X = experiments.near_singular_start(3, 1e-4, default_rng(0))
    np.testing.assert_allclose(np.linalg.eigvalsh(X), [1e-4, 1e-4, 1])


def test_tuning_finds_the_classical_rate_of_gradient_descent():
    problem = Quadratic(np.diag([1.0, 9.0]))
    tuned = experiments.tune_rate(problem, np.eye(2), GD)
    assert tuned.rate == pytest.approx(2 / (1 + 9), rel=0.1)
    assert tuned.losses[tuned.steps_to_threshold] <= 1e-8 < tuned.losses[-2]
    assert experiments.tune_rate(problem, np.diag([1.0, 2.0]), POLAR_GD, steps=2).steps_to_threshold is None


def test_on_a_rank_one_target_polar_gd_is_gd_unless_the_svd_is_completed():
    problem, zero = experiments.zipf_problem(12, 0.5, rotation=default_rng(0)), np.zeros((12, 12))
    plain, aware, full = (
        trajectory(problem, zero, optimizer, 30, rate=1, dual_adapted=True)
        for optimizer in (GD, polar_gd(rtol=1e-6), FULL_SVD_POLAR_GD)
    )
    np.testing.assert_allclose(aware.losses, plain.losses, rtol=1e-9)
    assert set(experiments.gradient_ranks(problem, aware.iterates)) == {1}
    assert experiments.gradient_ranks(problem, full.iterates)[1] == 12
