"""The checks of the truncated, damped and Newton–Schulz steps catch a wrong formula or a wrong step."""

import numpy as np
import pytest

from numerics import polar
from theorems.lens import damping, soft_filters, spectral_bound, truncation
from theorems.lens.amplification import points
from theorems.lens.model import H, X, amplification, loss, semidefinite
from verify import Claim, InternalError, check
from verify.math import Eq, Exists, Integer, Rational, opnorm


def floats(matrix):
    return np.array(matrix.doit().tolist(), dtype=float)


@pytest.mark.parametrize("case", [0, 1, 3])  # the other has a tie at the cut
def test_the_planted_singular_vectors_give_the_real_truncated_direction(case):
    point, gradient = truncation.planted[case]
    real = polar.truncated_polar(floats(gradient), point[truncation.s])
    np.testing.assert_allclose(real, floats(point[truncation.U]) @ floats(point[truncation.V]).T, atol=1e-12)


def test_a_wrong_damping_conflicts_with_a_proof(monkeypatch):
    right = polar.damped_polar
    monkeypatch.setattr(polar, "damped_polar", lambda G, epsilon: right(G, 2 * epsilon))
    with pytest.raises(InternalError, match="measures"):
        check(damping.damping_shrinks_each_mode, budget=300)


def test_a_polynomial_step_is_no_filter_unless_the_right_vectors_are_orthonormal():
    f = soft_filters
    show = Eq(f.matrix_step(f.thin, 0), f.filtered(lambda x: f.scalar_step(x, 0)))
    claim = Claim("oblique", forall=f.polynomials, assume=f.both_orthonormal[:1], show=show)
    assert check(claim, budget=300).verdict == "refuted"


def test_the_sharp_spectral_bound_cannot_be_lowered():
    show = loss(H, X) <= Rational(49, 100) * spectral_bound.paired
    assert check(Claim("lower", forall=semidefinite, show=show), budget=300).verdict == "refuted"


def test_the_bound_on_the_amplification_cannot_be_lowered():
    a = amplification
    bound = Rational(99, 100) * a.multiplier(a.scaled_value) / a.alpha
    show = Exists(a.i, Integer.closed(0, a.d - 1), opnorm(a.P) <= bound)
    claim = Claim("lower", forall=a.setting, assume=[opnorm(a.G) <= a.alpha], show=show, starts=points)
    assert check(claim, budget=300).verdict == "refuted"
