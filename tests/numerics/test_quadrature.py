import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import arb

from numerics.errors import InputError
from numerics.quadrature import Estimate, gaussian_mean, gaussian_pair_mean, quad, signs


def test_fifty_digits_of_pi():
    with mpmath.workdps(60):
        assert quad(lambda x: 4 / (1 + x * x), [0, 1], digits=50).text(50) == mpmath.nstr(mpmath.pi, 50)


def test_an_end_point_singularity_is_resolved():
    result = quad(np.sqrt, [0, 1], digits=20)
    assert result.digits >= 20
    assert abs(result.value - Fraction(2, 3)) < 1e-20


@pytest.mark.parametrize("digits", [None, 20, 40])
def test_a_divergent_integral_has_no_confirmed_digit(digits):
    assert quad(lambda x: 1 / x, [0, 1], digits=digits).digits == 0


@pytest.mark.parametrize(("power", "confirmed"), [(0.5, 11), (0.8, 2), (0.95, 0)])
def test_the_error_beside_an_integrable_pole_is_not_understated(power, confirmed):
    result = quad(lambda x: x**-power, [0, 1])
    assert result.digits >= confirmed
    assert abs(float(result) - 1 / (1 - power)) < 10 * result.error


def test_an_integral_that_vanishes_prints_no_noise():
    assert gaussian_mean(lambda z: z * z - 1, digits=15).text(15) == "0"


def test_the_cut_off_follows_a_growing_integrand():
    assert float(gaussian_mean(lambda z: np.exp(8 * z))) == pytest.approx(math.exp(32), rel=1e-12)
    with pytest.raises(InputError):
        gaussian_mean(lambda z: np.exp(z * z / 2))


@pytest.mark.parametrize("rho", [-1, -0.3, 0.995, 1])
def test_an_orthant_probability(rho):
    result = gaussian_pair_mean(lambda u, v: (u > 0) * (v > 0) + 1.0, rho, kinks=[Fraction(0)])
    assert float(result) == pytest.approx(1.25 + math.asin(rho) / (2 * math.pi), rel=1e-12)


def test_text_stops_at_the_confirmed_digits():
    assert Estimate(Fraction(2, 3), 1e-6).text(20) == "0.6667"


def test_a_ball_has_a_sign_only_if_all_its_members_do():
    tiny = arb(10) ** -400
    assert signs(np.array([arb(1, 2), arb(0), tiny, -tiny, mpmath.mpf("-1e-400")])).tolist() == [
        0,
        0,
        1,
        -1,
        -1,
    ]
    assert np.array_equal(signs(np.array([-2, 0, 3, math.nan])), [-1, 0, 1, math.nan], equal_nan=True)
