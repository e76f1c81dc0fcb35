from fractions import Fraction

import mpmath
import numpy as np
import pytest

from numerics.errors import InputError
from verify import Claim, check
from verify.judge.evidence import Shows, Witness
from verify.judge.support.measuring import Trial
from verify.judge.support.trials import examine
from verify.math import (
    Eq,
    ForAll,
    Functions,
    Lambda,
    Limit,
    Real,
    asymptotic,
    bigO,
    dec,
    diff,
    exp,
    function,
    gamma,
    littleo,
    measured,
    mod,
    oo,
    quantity,
    symbols,
)
from verify.simulate import Approximate, Estimate, Frequency, Lab, fitted_exponent, with_controls
from verify.simulate.lab import instrument

x, n = symbols("x n")


def trial(show, *, seed=0, **options):
    claim = Claim("c", forall={x: Real}, show=show, at=[{x: 2}], **options)
    examples = tuple(Witness(Shows.EXAMPLE, point) for point in claim.at)
    return examine(claim.statement, Trial(examples, instrument(claim.measures, Lab(seed)), claim.ladders))


def shows(show, **options):
    return [evidence.shows for evidence in trial(show, **options)]


def mean(draws):
    return measured("m", measure=lambda lab, x: Estimate.of(lab.rng().normal(x, 1, draws)), of=(x,))


def exactly(function):
    return measured("f", measure=lambda lab, n: function(mpmath.mpf(1) * n), of=(n,))


@pytest.mark.parametrize(("error", "found"), [(0, Shows.DYNAMICS), (Fraction(1, 10**45), Shows.MISMATCH)])
def test_a_definition_is_held_against_the_dynamics_to_fifty_digits(error, found):
    growth = quantity("g", exp(x), measure=lambda lab, x: mpmath.exp(x) + error, of=(x,))
    assert shows(growth > 0) == [found]


def test_a_mean_is_accepted_with_its_power_and_a_nearby_one_rejected():
    (evidence,) = trial(Eq(mean(10**6), x))
    assert evidence.shows is Shows.AGREEMENT
    assert 0.005 < evidence.details["resolution"] < 0.01
    assert shows(Eq(mean(10**6), x * dec("1.01"))) == [Shows.CONTRADICTION]


def test_a_comparison_without_power_counts_for_nothing():
    assert shows(Eq(mean(20), x)) == [Shows.NOTHING]


def test_a_strict_inequality_has_to_clear_the_error_bars():
    assert shows(mean(10**5) > x) == [Shows.NOTHING]
    assert shows(mean(10**5) > x - 1) == [Shows.AGREEMENT]


def test_an_event_that_was_never_seen_is_not_called_impossible():
    rare = measured("p", measure=lambda lab: Frequency(0, 1000), of=())
    assert Shows.CONTRADICTION not in shows(rare >= dec("1e-9"))
    assert shows(rare >= dec("0.1")) == [Shows.CONTRADICTION]


def test_a_bare_float_is_refused():
    with pytest.raises(InputError, match="bare float"):
        trial(measured("v", measure=lambda lab: 0.1, of=()) > 0)


def test_an_approximate_value_keeps_its_error():
    value = measured("v", measure=lambda lab: Approximate(2 + 1e-9, 1e-8), of=())
    assert shows(Eq(value, x)) == [Shows.AGREEMENT]
    assert shows(Eq(value, x + dec("1e-7"))) == [Shows.CONTRADICTION]


@pytest.mark.parametrize(
    ("rate", "function", "found"),
    [
        (bigO, lambda n: 1000 / n + 1 / n**2, Shows.AGREEMENT),
        (bigO, lambda n: 1 / n**2, Shows.AGREEMENT),
        (bigO, lambda n: n**-0.5 / 1000, Shows.CONTRADICTION),
        (bigO, lambda n: n**-0.85, Shows.NOTHING),
        (bigO, lambda n: (1 - 999.9 / n) / n, Shows.NOTHING),  # passes through zero at a middle rung
        (bigO, lambda n: n**-0.85 + 10**6 / n**5, Shows.NOTHING),
        (littleo, lambda n: 1 / n**2, Shows.AGREEMENT),
        (littleo, lambda n: 1 / n, Shows.CONTRADICTION),
        (asymptotic, lambda n: 1 / (n + 1), Shows.AGREEMENT),
        (asymptotic, lambda n: 1.05 / (n + 1), Shows.CONTRADICTION),
    ],
)
def test_a_rate_is_judged_by_its_shape(rate, function, found):
    assert shows(rate(exactly(function), 1 / n, n, oo)) == [found]


def test_true_statements_are_never_rejected_in_a_thousand_seeded_runs():
    def skewed(lab, x):
        return Estimate.of(lab.rng().exponential(x, 4000))

    def coin(lab, x):
        return Frequency.of(lab.rng(1).random(4000) < 1 / x**6)

    def noisy(lab, n):
        return Estimate.of(lab.rng(n).normal(1 / n, 0.01, 200))

    true = (
        Eq(measured("m", measure=skewed, of=(x,)), x)
        & Eq(measured("p", measure=coin, of=(x,)), 1 / x**6)
        & bigO(measured("r", measure=noisy, of=(n,)), 1 / n, n, oo)
    )
    assert not [seed for seed in range(1000) if Shows.CONTRADICTION in shows(true, seed=seed)]


def test_controls_shrink_the_error_without_moving_the_mean():
    z = np.random.default_rng(0).standard_normal(20_000)
    plain, controlled = Estimate.of(np.exp(z / 4)), with_controls(np.exp(z / 4), z)
    assert controlled.standard_error < plain.standard_error / 4
    assert abs(controlled.mean - np.exp(1 / 32)) < 4 * controlled.standard_error


def test_a_fitted_exponent_allows_for_an_oscillating_prefactor():
    sizes = 10.0 ** np.arange(20)
    fit = fitted_exponent(sizes, sizes**-0.7 * (1 + 0.2 * np.sin(np.arange(20))))
    assert abs(fit.mean + 0.7) < 3 * fit.standard_error < 0.01


def test_a_quantified_hypothesis_does_not_stop_the_simulation():
    f = function("f")
    slope = measured("s", measure=lambda lab, g: Approximate(g.value(1.0), 1e-9), of=Lambda(n, diff(f(n), n)))

    def verdict(value):
        odd = ForAll(n, Real, Eq(f(-n), -f(n)))
        at = [{f: Lambda(x, x**3)}]
        return check(Claim("c", forall={f: Functions()}, assume=[odd], show=Eq(slope, value), at=at)).verdict

    assert (verdict(3), verdict(4)) == ("supported", "rejected")


def test_a_quantity_known_only_by_its_reading_may_be_a_divisor():
    hard = Limit(x + mod(n, 1) * gamma(n) ** -n, n, oo)
    size = quantity("q", hard, measure=lambda lab, x: x, of=x)
    assert shows(Eq(measured("m", measure=lambda lab: 4) / size, 2)) == [Shows.AGREEMENT, Shows.UNTESTED]
