from dataclasses import replace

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


@pytest.mark.parametrize("threshold", [0, 1e-2, 1e-8, 1e9])
@pytest.mark.parametrize(("hessian", "start"), [("dense", "gaussian"), ("isotropic", "orthogonal")])
def test_stopping_the_runs_that_cannot_win_saves_steps_and_changes_nothing(
    hessian, start, threshold, monkeypatch
):
    monkeypatch.setattr(experiments, "_BATCH_ENTRIES", 40)
    problem, X = (
        Quadratic(experiments.hessian(hessian, 5, default_rng(0))),
        experiments.start(start, 5, default_rng(1)),
    )

    def tuned(contraction):
        sizes = []

        def counted(G):
            sizes.append(G.size)
            return POLAR_GD.direction(G)

        optimizer = replace(POLAR_GD, direction=counted, contraction=contraction)
        return experiments.tune_rate(problem, X, optimizer, steps=40, threshold=threshold, points=20), sum(
            sizes
        )

    (short, few), (full, many) = tuned(True), tuned(False)
    assert (short.rate, short.steps_to_threshold) == (full.rate, full.steps_to_threshold)
    np.testing.assert_array_equal(short.losses, full.losses)
    assert few < many


def test_on_a_rank_one_target_polar_gd_is_gd_unless_the_svd_is_completed():
    problem, zero = experiments.zipf_problem(12, 0.5, rotation=default_rng(0)), np.zeros((12, 12))
    plain, aware, full = (
        trajectory(problem, zero, optimizer, 30, rate=1, dual_adapted=True)
        for optimizer in (GD, polar_gd(rtol=1e-6), FULL_SVD_POLAR_GD)
    )
    np.testing.assert_allclose(aware.losses, plain.losses, rtol=1e-9)
    assert set(experiments.gradient_ranks(problem, aware.iterates)) == {1}
    assert experiments.gradient_ranks(problem, full.iterates)[1] == 12


@pytest.mark.parametrize("likely_top", [0.5, 3.8, 100])
def test_a_guess_at_the_top_of_the_spectrum_never_changes_the_answer(likely_top):
    for kappa, expected in [(299, True), (301, False)]:
        H = experiments.rotated([0.01, 1, 3], default_rng(0))
        assert experiments.is_ill_conditioned(H, kappa, likely_top=likely_top) is expected
    assert not experiments.is_ill_conditioned(np.eye(3), 386, likely_top=likely_top)
