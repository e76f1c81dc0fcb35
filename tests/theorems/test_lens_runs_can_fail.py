"""The lens paper's claims about whole runs and low ranks fail when a constant or a hypothesis is changed."""

from fractions import Fraction

import mpmath
import pytest

from numerics import quadratic
from theorems.lens import after_collapse, polar_rate, rates
from theorems.lens.model import H, Sigma, X, active, d, definite, loss, m
from verify import Claim, check
from verify.judge.examine import examine
from verify.math import Eq, ForAll, Functions, Integer, Matrix, diag, exp, pinv
from verify.prove.engine import Cost
from verify.run.lemmas import Lemmas


def refuted(**parts):
    return check(Claim("changed", **parts), budget=300).verdict == "refuted"


@pytest.mark.parametrize(("factor", "holds"), [(1, True), (2, False)])
def test_a_claim_used_in_each_step_proves_the_true_bound_only(factor, holds):
    k, p, T = rates.k, rates.p, rates.T
    claim = Claim(
        "product",
        forall={T: Integer.at_least(0), p: Functions()},
        assume=[ForAll(k, Integer.at_least(0), p(k) <= 1)],
        show=factor * rates.remaining <= exp(-rates.accumulated),
        uses=[(rates.one_more_factor, {rates.x: rates.accumulated, rates.y: rates.remaining, rates.q: p(T)})],
    )
    lemmas = Lemmas(dict.fromkeys(Cost, 2500 if holds else 300))
    certificate = lemmas.certificate(claim.as_lemma(), Cost.MODERATE)
    assert (certificate is not None) == holds
    if holds:
        assert certificate.proofs[0].rule == "induction.induct"
        examine(claim.statement, certificate)


def test_the_rate_of_polar_gd_needs_its_bound_on_the_condition():
    k, K = polar_rate.k, polar_rate.K
    assert refuted(
        forall={**definite, K: Integer.at_least(1), k: Integer.at_least(0)},
        show=loss(H, polar_rate.now) <= (1 - 1 / K) ** k * loss(H, X),
        starts=[{d: 2, m: 2, k: 1, K: 2, H: diag(1, 100), X: diag(1000, 1)}],
    )


def test_the_rate_after_the_collapse_does_not_cover_the_first_step():
    c = after_collapse
    assert refuted(
        forall={**c.setting, c.k: Integer.at_least(0)},
        assume=[c.full_rank],
        show=Eq(loss(c.H, c.later), c.rho**2 * loss(c.H, c.now)),
        starts=[{m: 2, c.k: 0, c.H: diag(1, 2), c.X: diag(3, 1)}],
    )


def test_the_preconditioner_forgets_the_hessian_only_on_an_invariant_range():
    start = {d: 2, m: 1, H: diag(1, 2), X: Matrix([[3], [2]])}
    assert refuted(forall=definite, show=Eq(active.A.T @ active.A, pinv(Sigma)), starts=[start])


def test_a_run_goes_on_when_the_singular_values_differ_only_by_rounding():
    with mpmath.workdps(90):
        problem = quadratic.Quadratic(quadratic.precise([[2, 1], [1, 3]]))
        start = quadratic.precise([[0, Fraction(5, 2)], [3, 2]])
        losses = quadratic.trajectory(problem, start, quadratic.POLAR_GD, 6).losses
        assert all(abs(5 * losses[k + 1] / losses[k] - 1) < 1e-80 for k in range(1, 6))
