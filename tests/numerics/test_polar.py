import mpmath
import numpy as np
import pytest
import scipy.linalg

from numerics import polar

JORDAN = [("3.4445", "-4.7750", "2.0315")] * 5


def planted(m, n, count):
    """Matrices of every rank and scale, some with repeated values, and their true polar factors."""
    rng = np.random.default_rng(m + 10 * n)
    k = min(m, n)
    U, V = (np.linalg.qr(rng.standard_normal((count, side, k)))[0] for side in (m, n))
    values = rng.choice([0, 0.01, 1, 1, 3], (count, 1, k)) * 10.0 ** rng.choice([-200, 0, 200], (count, 1, 1))
    return (U * values) @ V.mT, (U * (values > 0)) @ V.mT


@pytest.mark.parametrize("count", [50, 2100], ids=["lapack", "kernel"])
@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (3, 3), (2, 5), (4, 3), (8, 8)])
def test_batches_drop_null_directions_at_every_scale(shape, count):
    G, truth = planted(*shape, count)
    G[7, 0, 0], G[8, -1, -1], truth[7:9] = np.nan, np.inf, np.nan
    np.testing.assert_allclose(polar.polar(G), truth, atol=1e-12)


@pytest.mark.parametrize("n", [2, 3, 8])
def test_kernels_agree_with_scipy(n):
    G = np.random.default_rng(0).standard_normal((3, 700, n, n))
    np.testing.assert_allclose(
        polar.polar(G)[1, :99], [scipy.linalg.polar(A)[0] for A in G[1, :99]], atol=1e-12
    )


def test_mpmath_factor_is_rank_aware_and_the_full_one_is_not():
    with mpmath.workdps(60):
        G = polar.precise([[3, 6, 6], [4, 8, 8]]) / 7
        assert abs(polar.polar(G) - G * 7 / 15).max() < 1e-55
        full = polar.full_polar(G)
        assert abs(full @ full.T - np.eye(2)).max() < 1e-55
        assert abs(polar.polar(mpmath.zeros(2))).max() == 0


def test_softened_factors_meet_their_definitions():
    G = np.random.default_rng(1).standard_normal((3, 5))
    whitened = np.linalg.solve(scipy.linalg.sqrtm(G @ G.T + 0.3 * np.eye(3)), G)
    np.testing.assert_allclose(polar.damped_polar(G, 0.3), whitened, atol=1e-12)
    np.testing.assert_allclose(
        polar.damped_polar(polar.precise(G), "0.3").astype(float), whitened, atol=1e-12
    )
    np.testing.assert_allclose(polar.truncated_polar(np.diag([1, -3, 2]), 2), np.diag([0, -1, 1]))
    np.testing.assert_allclose(polar.truncated_polar(np.diag([0, -3, 0]), 2), np.diag([0, -1, 0]))
    np.testing.assert_allclose(polar.newton_schulz(G.T, [(1.5, -0.5, 0)] * 30), polar.polar(G.T), atol=1e-12)
    assert not polar.newton_schulz(np.zeros((2, 2)), JORDAN).any()
