"""The multi-index checks accept the right formula, and catch a nearby wrong one or a wrong simulator."""

import numpy as np
import pytest

from numerics import multi_index
from theorems.alignment.multi_index import agop, agop_alignment, price, sgd_drift_steps, slopes_kernel
from theorems.alignment.multi_index.dynamics import agop_runs, families, linear_runs
from theorems.alignment.multi_index.model import linear_family as linear
from theorems.alignment.multi_index.model import m, over_draws, p
from theorems.alignment.multi_index.model import sine_family as sine
from theorems.alignment.multi_index.step_energy import centred_step, ladders, sizes, smallest
from verify import Claim, InternalError, check
from verify.math import Eq, Rational, bigO, measured, oo, sqrt


def verdict(claim):
    return check(claim, budget=300).verdict


@pytest.mark.parametrize(("beta", "expected"), [(1, "supported"), (Rational(9, 10), "rejected")])
def test_the_axial_term_of_the_agop_needs_its_coefficient(beta, expected):
    remainder = measured("R", measure=agop_runs.remainder_along_s, of=(agop.phi, p, agop.spread, beta))
    options = {"forall": agop.students, "at": agop.some_students[:1], "ladders": agop.dimensions}
    assert verdict(Claim("axial", show=bigO(remainder, 1 / p, p, oo), **options)) == expected


@pytest.mark.parametrize(("factor", "expected"), [(1, "supported"), (Rational(3, 2), "rejected")])
def test_a_wrong_normalisation_of_the_cosine_is_rejected(factor, expected):
    error = agop_alignment.cosine - factor * agop_alignment.general_formula(agop_alignment.u_s)
    claim = Claim(
        "cosine",
        forall=agop_alignment.setting,
        show=bigO(over_draws(error), 1 / sqrt(p), p, oo),
        at=[{**agop.some_students[0], **agop_alignment.anisotropic_teacher}],
        ladders=agop.dimensions,
    )
    assert verdict(claim) == expected


@pytest.mark.parametrize(("bound", "expected"), [(p, "supported"), (sqrt(p), "rejected")])
def test_the_energy_of_a_step_grows_like_the_dimension(bound, expected):
    claim = Claim("energy", forall=sizes, show=bigO(centred_step, bound, p, oo), at=smallest, ladders=ladders)
    assert verdict(claim) == expected


@pytest.mark.parametrize(("length", "expected"), [(sine.mean_norm, "supported"), (1, "rejected")])
def test_sgds_drift_needs_the_length_of_the_row_mean(length, expected):
    show = bigO(sine.sgd_slope, sine.kappa_m / (p * sqrt(p) * length), p, oo)
    claim = Claim("drift", forall=sine.teachers, show=show, at=sine.some_teachers, ladders=sine.dimensions)
    assert verdict(claim) == expected


def test_the_residual_term_of_the_mean_step_needs_its_sign():
    right = price.mean_step_by_parts
    wrong = Claim(
        "sign",
        forall={m: "integer [1, oo)", price.rows: "matrix(m, 3)", price.plane: "matrix(3, 2)"}
        | dict.fromkeys((price.phi, price.link), "function"),
        show=Eq(price.projected_step, (price.residual_term - price.slope_term) / (m * sqrt(m))),
        at=right.at,
    )
    assert (verdict(right), verdict(wrong)) == ("supported", "rejected")


def test_an_exact_counterexample_is_held_against_the_real_network(monkeypatch):
    assert verdict(sgd_drift_steps.student_term_is_small) == "refuted"
    right = multi_index.input_gradient
    monkeypatch.setattr(multi_index, "input_gradient", lambda phi, W, X: right(phi, W, X) / len(W) ** 0.5)
    linear_runs._population.cache_clear()
    with pytest.raises(InternalError, match="measures"):
        check(sgd_drift_steps.student_term_is_small, budget=300)
    linear_runs._population.cache_clear()


def test_the_true_order_of_the_student_term_is_not_refuted():
    claim = Claim(
        "order", forall=linear.teachers, show=bigO(linear.kappa_ss, p, p, oo), at=[linear.a_teacher]
    )
    assert verdict(claim) == "proved"


def test_the_null_vector_of_opposite_rows_is_held_against_the_real_network(monkeypatch):
    claim = slopes_kernel.population_moment_is_bounded_below
    assert verdict(claim) == "refuted"
    monkeypatch.setattr(families, "opposite_rows", lambda n: np.eye(2 * n))
    with pytest.raises(InternalError, match="measures"):
        check(claim, budget=300)
