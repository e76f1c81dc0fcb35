import mpmath
import numpy as np
import pytest

from numerics.activations import NAMES, Activation, activation, monotonicity, polynomial, require_resolved
from numerics.errors import InputError


@pytest.mark.parametrize("sigma", [*map(activation, NAMES), polynomial(1, 1, 0, -3)], ids=lambda s: s.name)
def test_the_arithmetics_agree_and_the_slope_is_the_derivative(sigma):
    require_resolved(sigma)
    for z in (-2.5, -0.3, 0.7, 4.0):
        with mpmath.workdps(50):
            x = mpmath.mpf(z)
            assert abs(mpmath.diff(sigma.value, x) - sigma.slope(x)) < 1e-45
            assert sigma.value(z) == pytest.approx(float(sigma.value(x)), rel=1e-14)
            assert sigma.slope(z) == pytest.approx(float(sigma.slope(x)), rel=1e-14)


@pytest.mark.parametrize(
    ("sigma", "trend"),
    [
        (polynomial(0, 0, 0, 1), 1),
        (polynomial(0, -1, 0, -1), -1),
        (polynomial(0, -1, 0, 10**9), 0),
        (polynomial(3), 0),
        *((activation(name), 0) for name in ("relu", "gelu", "sin")),
    ],
)
def test_monotonicity(sigma, trend):
    assert monotonicity(sigma, 10, 20) == trend


def test_a_jump_is_refused():
    with pytest.raises(InputError):
        require_resolved(Activation("sign", np.sign, np.zeros_like, lambda z: z.sgn(), lambda z: z * 0))
