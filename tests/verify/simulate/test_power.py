"""What a simulation is worth: not on units, not on sides, and nothing where it is silent."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest

from verify import Claim, check
from verify.judge.evidence import Shows, Witness
from verify.judge.support.measuring import Trial
from verify.judge.support.trials import examine
from verify.math import Eq, Limit, Rational, Real, littleo, log, measured, oo, quantity, symbols
from verify.simulate import Approximate, Estimate, Frequency, Lab, Quantile, fitted_exponent
from verify.simulate.lab import instrument

x, n = symbols("x n")


def evidence(show):
    claim = Claim("c", show=show)
    (found,) = examine(
        claim.statement, Trial((Witness(Shows.EXAMPLE, {}),), instrument(claim.measures, Lab()))
    )
    return found


def mean(centre, draws, unit=1, name="m"):
    return measured(
        name, measure=lambda lab: Estimate.of(float(unit) * lab.rng(ord(name)).normal(centre, 1, draws))
    )


@pytest.mark.parametrize(("draws", "shows"), [(2000, Shows.NOTHING), (400_000, Shows.AGREEMENT)])
def test_power_is_the_same_on_whichever_side_a_term_is(draws, shows):
    m, c = mean(0.2, draws), Rational(1, 5)
    forms = [
        Eq(m, c),
        Eq(m - c, 0),
        Eq(0, c - m),
        Eq(m + 1000, c + 1000),
        Eq(m / c - 1, 0),
        Eq(-3 * (m - c), 0),
    ]
    found = [evidence(form) for form in [*forms, m <= c, m - c <= 0, (c - m) / 10**9 >= 0]]
    assert {item.shows for item in found} == {shows}
    assert np.ptp([item.details.get("resolution", 0) for item in found]) < 1e-6


def test_a_small_difference_needs_the_same_power_as_a_small_term():
    a, b, gap = mean(100, 2000, name="a"), mean(100, 2000, name="b"), Rational(1, 100)
    assert evidence(Eq(a, b)).shows is evidence(Eq(a - b, 0)).shows is Shows.AGREEMENT
    assert evidence(Eq(a, b + gap)).shows is evidence(Eq(a - b, gap)).shows is Shows.NOTHING


@pytest.mark.parametrize("unit", [Fraction(1, 10**9), 1, 10**9])
def test_power_beside_zero_does_not_depend_on_units(unit):
    assert evidence(Eq(mean(0, 200, unit), 0)).shows is Shows.NOTHING
    assert 0.04 < evidence(Eq(mean(0, 100_000, unit), 0)).details["resolution"] < 0.05
    median = measured("q", measure=lambda lab: Quantile.of(float(unit) * lab.rng().standard_cauchy(20_000)))
    assert 0.05 < evidence(Eq(median, 0)).details["resolution"] < 0.1
    rough = measured("r", measure=lambda lab: Approximate(float(unit) / 10, float(unit)))
    assert evidence(Eq(rough, 0)).shows is Shows.NOTHING
    growing = measured("g", measure=lambda lab, n: Approximate(float(unit) * n, 2.0 * unit * n), of=(n,))
    assert evidence(littleo(growing, 1, n, oo)).shows is Shows.NOTHING


def test_beside_zero_only_a_reading_itself_has_a_scale():
    assert evidence(Eq(log(1 + mean(0, 100_000)), 0)).shows is Shows.NOTHING
    unseen = measured("p", measure=lambda lab: Frequency(0, 10**6))
    assert evidence(Eq(unseen, 0)).shows is Shows.NOTHING
    precise = measured("v", measure=lambda lab: mpmath.sqrt(2) ** 2)
    assert evidence(Eq(log(precise / 2), 0)).shows is Shows.AGREEMENT
    flat = measured(
        "e", measure=lambda lab: fitted_exponent(10.0 ** np.arange(20), 2 + np.sin(np.arange(20)) / 9)
    )
    assert evidence(Eq(flat, 0)).shows is Shows.AGREEMENT


def test_the_evidence_states_what_an_interval_assumes():
    assert "rare values" in evidence(mean(5, 1000) > 0).scope
    assert "rare values" in evidence(mean(5, 1000) < 0).details["assumes"][0]
    bounded = measured("b", measure=lambda lab: Estimate.of(lab.rng().random(1000), bounds=(0, 1)))
    assert evidence(bounded > 0).shows is Shows.AGREEMENT
    assert "assumes" not in evidence(bounded > 0).details


def test_draws_without_spread_neither_reject_nor_support():
    hinge = measured(
        "h", measure=lambda lab: Estimate.of(np.maximum(lab.rng().standard_normal(20_000) - 5, 0))
    )
    for show in (hinge > 0, Eq(hinge, 0)):
        assert evidence(show).shows is Shows.NOTHING
        assert "all agree" in evidence(show).scope


def square(draws):
    return lambda lab: Estimate.of(lab.rng().standard_normal(draws) ** 2)


@pytest.mark.parametrize("measure", [square(50), lambda lab: None, lambda lab: Approximate(1.0, 5.0)])
@pytest.mark.parametrize("holds", [False, True])
def test_a_definition_whose_simulator_said_nothing_settles_nothing(measure, holds):
    wrong = quantity("m2", 2, measure=measure)
    result = check(Claim("c", show=wrong > 1 if holds else wrong <= 1))
    assert result.verdict == "inconclusive"
    assert "m2" in result.reason


def test_a_definition_that_was_borne_out_or_has_no_simulator_settles_a_claim():
    assert check(Claim("c", show=quantity("m2", 1, measure=square(50_000)) > 1)).verdict == "refuted"
    assert check(Claim("c", show=quantity("m2", 1) >= 1)).verdict == "proved"


def test_a_definition_out_of_its_simulator_s_reach_is_named():
    def untested(claim):
        result = check(claim)
        return result.verdict, [e["quantities"] for e in result.evidence if e["shows"] == "untested"]

    near = quantity("q", x, measure=lambda lab, x: x if abs(x) < 10 else None, of=(x,))
    assert untested(Claim("c", forall={x: Real}, show=near < 1000, at=[{x: 1}])) == ("refuted", [["q"]])
    assert untested(Claim("c", show=Eq(Limit(near, x, 11), 2))) == ("refuted", [["q"]])
