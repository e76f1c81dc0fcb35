import json
from pathlib import Path

import mpmath
import numpy as np
import pytest

from numerics import polar, quadratic
from numerics.quadratic import GD, POLAR_GD, SIGN_GD, Quadratic, precise, step, trajectory

VALUES = {row["id"]: row for row in json.loads((Path(__file__).parents[1] / "data/lens.json").read_text())}
JORDAN = [("3.4445", "-4.7750", "2.0315")] * 5


@pytest.fixture(autouse=True)
def precision():
    with mpmath.workdps(60):
        yield


def diag(*entries):
    return np.diag(precise(entries))


def advantage(kappa, s):
    problem, X = Quadratic(diag(kappa, 1)), diag(mpmath.mpf(s) / kappa, 1)
    gain = step(problem, X, POLAR_GD).decrease - step(problem, X, GD).decrease
    return gain * 2 * (kappa + 1) * (kappa * s**2 + 1)


def upper_root(kappa):
    return mpmath.findroot(lambda s: advantage(kappa, s), (kappa, 2 * kappa), solver="anderson")


def figure_5(optimizer):
    return trajectory(Quadratic(diag(10, 1)), diag(1, mpmath.sqrt(10)), optimizer, 10).losses


def ratio(losses, k):
    return losses[k + 1] / losses[k]


def near_rank_one(optimizer):
    return trajectory(Quadratic(diag(1, 100, 100)), diag(1, "0.001", "0.001"), optimizer, 2).losses


def progress(name):
    inputs = VALUES[name]["inputs"]
    return step(Quadratic(mpmath.matrix(inputs["H"])), mpmath.matrix(inputs["X"]), POLAR_GD).progress


def covariance_condition():
    values = polar.singular_values(step(Quadratic(diag(1, 1, 1)), diag(4, 2, 1), POLAR_GD).X)
    return (values[0] / values[-1]) ** 2


MEASURED = {
    "g-10-at-kappa": lambda: advantage(10, 10),
    "g-10-at-inv-kappa": lambda: advantage(10, mpmath.mpf("0.1")),
    "g-10-at-sqrt-kappa": lambda: advantage(10, mpmath.sqrt(10)),
    "g-10-at-inv-sqrt-kappa": lambda: advantage(10, 1 / mpmath.sqrt(10)),
    "g-2-at-kappa": lambda: advantage(2, 2),
    "g-2-at-inv-kappa": lambda: advantage(2, 0.5),
    **{f"g-{kappa}-upper-root": lambda kappa=kappa: upper_root(kappa) for kappa in (2, 10, 100)},
    "fig5-gd-ratio": lambda: ratio(figure_5(GD), 7),
    "fig5-greedy-first": lambda: ratio(figure_5([GD, POLAR_GD]), 0),
    "fig5-greedy-later": lambda: ratio(figure_5([GD, POLAR_GD]), 4),
    **{f"fig5-greedy-over-gd-{k}": lambda k=k: (figure_5([GD, POLAR_GD]) / figure_5(GD))[k] for k in (3, 10)},
    **{name: lambda name=name: progress(name) for name in VALUES if name.startswith("p-")},
    "cor37-ratio": lambda: ratio(
        trajectory(Quadratic(precise([[2, 1], [1, 3]])), precise([[1, 2], [3, 4]]), POLAR_GD, 2).losses, 1
    ),
    "remark34": covariance_condition,
    "remark35": lambda: step(Quadratic(diag(1, 1, 1)), diag(3, 3, 2), POLAR_GD).progress,
    "e2-polar": lambda: 1 - ratio(near_rank_one(POLAR_GD), 0),
    "e2-gd": lambda: 1 - ratio(near_rank_one(GD), 0),
    "e2-second-step": lambda: 1 - ratio(near_rank_one(POLAR_GD), 1),
    "ns-slope": lambda: polar.newton_schulz(diag("1e-40"), JORDAN, normalise=False)[0, 0] * 10**40,
    "ns-half": lambda: polar.newton_schulz(diag("0.5"), JORDAN, normalise=False)[0, 0],
    "damped-norm": lambda: polar.damped_polar(diag(3), 16)[0, 0] / 3,
}


@pytest.mark.parametrize("name", VALUES)
def test_reference_values_come_out_of_the_real_steps(name):
    assert abs(MEASURED[name]() / mpmath.mpf(VALUES[name]["value"]) - 1) < 1e-38


@pytest.mark.parametrize(
    "optimizer",
    [
        GD,
        SIGN_GD,
        POLAR_GD,
        quadratic.FULL_SVD_POLAR_GD,
        quadratic.truncated_polar_gd(2),
        quadratic.damped_polar_gd("0.5"),
        quadratic.newton_schulz_gd(JORDAN),
        (GD, SIGN_GD, POLAR_GD),
    ],
)
def test_batches_follow_mpmath_and_each_search_ends_where_the_slope_vanishes(optimizer):
    rng = np.random.default_rng(0)
    Z, X, target = rng.standard_normal((3, 4, 3, 3))
    H = Z @ Z.mT
    batch = trajectory(Quadratic(H, target), X, optimizer, 3)
    problem = Quadratic(precise((H[2] + H[2].T) / 2), precise(target[2]))
    single = trajectory(problem, precise(X[2]), optimizer, 3)
    np.testing.assert_allclose(batch.iterates[:, 2], single.iterates.astype(float), atol=1e-9)
    assert abs(polar.inner(problem.gradient(single.iterates[1]), single.iterates[1] - X[2])) < 1e-50


@pytest.mark.parametrize("convert", [np.array, precise])
@pytest.mark.parametrize("optimizer", [GD, SIGN_GD, POLAR_GD])
def test_a_minimiser_of_a_singular_problem_stays_put(optimizer, convert):
    for X in ([[0, 0], [0, 0]], [[0, 0], [1, 2]]):
        assert step(Quadratic(convert([[1, 0], [0, 0]])), convert(X), optimizer).X.tolist() == X


@pytest.mark.parametrize("convert", [np.array, precise])
@pytest.mark.parametrize(
    ("optimizer", "dual", "expected"),
    [
        (GD, True, [1.5, -2]),
        (SIGN_GD, False, [2.5, -3.5]),
        (SIGN_GD, True, [-0.5, -0.5]),
        (POLAR_GD, True, [-0.5, -0.5]),
    ],
)
def test_fixed_and_dual_adapted_rates(optimizer, dual, expected, convert):
    X = step(Quadratic(np.eye(2)), convert([[3, 0], [0, -4]]), optimizer, rate=0.5, dual_adapted=dual).X
    np.testing.assert_allclose(X.astype(float), np.diag(expected))


def test_one_diverging_rate_leaves_the_others_alone():
    run = trajectory(Quadratic(np.eye(2)), np.eye(2), POLAR_GD, 200, rate=[0.25, 1e4], dual_adapted=True)
    assert run.losses[10, 0] == pytest.approx(0.25**10)
    assert not np.isfinite(run.losses[-1, 1])


@pytest.mark.parametrize("rate", [None, 0.1])
def test_a_run_that_carries_its_gradient_takes_the_same_steps(rate):
    rng = np.random.default_rng(0)
    problem, X = Quadratic(np.diag([1.0, 2, 3]), rng.normal(size=(3, 3))), rng.normal(size=(3, 3))
    for iterate in trajectory(problem, X, POLAR_GD, 4, rate=rate).iterates[1:]:
        taken = step(problem, X, POLAR_GD, rate=rate)
        X = taken.X
        assert np.array_equal(X, iterate)
        assert np.array_equal(taken.gradient, problem.gradient(X))
