import json
from fractions import Fraction
from pathlib import Path

import mpmath
import pytest
from flint import arb, ctx

from numerics.errors import InputError
from numerics.spikes import Dataset, cramer_exponent, log_drift, regime, spike_risk
from numerics.spikes.ranges import step_ranges

CASES = json.loads((Path(__file__).parents[2] / "data" / "spikes.json").read_text())["cases"]
KEYS = {
    "log_drift": "G",
    "cramer_exponent": "theta",
    "critical_curvature": "lambda_crit_mb",
    "max_curvature": "lambda_max_mb",
    "full_batch_critical_curvature": "lambda_crit_fb",
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_reference_values_match_to_35_digits(case):
    data = Dataset.of(case["s"], case["p"])
    risk = spike_risk(data, eta=case["eta"], curvature=case["lambda"], digits=36).as_json()
    assert risk["regime"] == case["regime"]
    for ours, theirs in KEYS.items():
        if case[theirs] in (None, "inf", "-inf", "0"):
            assert risk[ours] == case[theirs]
        else:
            assert abs(Fraction(risk[ours]) / Fraction(case[theirs]) - 1) < Fraction(1, 10**35)


@pytest.mark.parametrize("digits", [1, 30, 500])
def test_the_exponent_encloses_a_closed_form(digits):
    theta = cramer_exponent(Dataset.of([1, 2]), eta=1, curvature="0.75", digits=digits)
    with ctx.workprec(4000):
        assert theta.contains(((1 + arb(5).sqrt()) / 2).log() / arb(2).log())
        assert theta.rad() < arb(10) ** -digits


@pytest.mark.parametrize(("shift", "name"), [(0, "zero_drift"), (1, "deflationary"), (-1, "inflationary")])
def test_zero_drift_is_told_from_its_neighbours(shift, name):
    # The factors 2/3, 3/4 and 2 multiply to 1 with no two of them powers of one number.
    data = Dataset.of_squares(["1/3", "1/4", 3], [10**200 + shift, 10**200, 10**200])
    assert regime(data, eta=1, curvature=1) == name
    assert log_drift(data, eta=1, curvature=1).is_zero() == (shift == 0)


@pytest.mark.parametrize(
    ("inputs", "weights", "curvature"),
    [
        ([1, 2], [10**80 + 1, 2 * 10**80], "0.75"),
        (["0.8", 1], [1, 1], 2 + Fraction(1, 10**80)),
        (["0.8", 1], [1, "1e-400"], 3),
        (["0.8", 1], [1, 1], 2 + Fraction(1, 10**400)),
    ],
)
def test_extreme_exponents_have_a_sign_change_in_mpmath(inputs, weights, curvature):
    data = Dataset.of(inputs, weights)
    text = spike_risk(data, eta=1, curvature=curvature, digits=30).cramer_exponent
    with mpmath.workdps(1000):
        law = [(mpmath.mpmathify(abs(1 - Fraction(curvature) * q)), mpmath.mpmathify(p)) for q, p in data.law]
        below, above = (mpmath.mpf(text) * (1 + mpmath.mpf(k) / 10**28) for k in (-1, 1))
        assert sum(p * b**below for b, p in law) < 1 < sum(p * b**above for b, p in law)


def test_boundaries_of_the_regimes_are_exact():
    data = Dataset.of([0.1, 5], [1, 0])
    names = [regime(data, eta=1, curvature=x) for x in ("199.9", 200, "200.1", 400)]
    assert names == ["monotone", "critical_curvature", "inflationary", "above_max"]


@pytest.mark.parametrize(
    "data",
    [
        Dataset.of([1]),
        Dataset.of(["1", "1.3"]),
        Dataset.of_squares([1, 2], ["0.83", "0.17"]),
        Dataset.of(["1", "0.6", "0.65", "0.9"], [70, 3, 3, 24]),
        Dataset.of(["1", "0.5", "0.9"], [55, 34, 11]),
    ],
)
def test_step_ranges_agree_with_the_regime_at_each_step_size(data):
    ranges, certified = step_ranges(data, curvature=2)
    assert certified
    assert [span.low for span in ranges[1:]] == [span.high for span in ranges[:-1]]
    for span in ranges[:-1]:
        low, high = Fraction(span.low), Fraction(span.high)
        for share in [Fraction(1, 10**4), *(Fraction(k, 23) for k in range(1, 23)), Fraction(9999, 10**4)]:
            assert regime(data, eta=low + share * (high - low), curvature=2) == span.regime


def test_ranges_for_many_points_come_from_a_grid_and_say_so():
    data = Dataset.of(Fraction(k, 1000) for k in range(600, 1001))
    ranges, certified = step_ranges(data, curvature=1)
    assert not certified
    assert [span.regime for span in ranges] == ["monotone", "deflationary", "inflationary", "above_max"]
    edge = Fraction(ranges[1].high)
    assert log_drift(data, eta=edge - Fraction(1, 20), curvature=1) < 0
    assert log_drift(data, eta=edge + Fraction(1, 20), curvature=1) > 0


@pytest.mark.parametrize(
    "options",
    [{"eta": 0}, {"eta": "nan"}, {"eta": "1e999999999"}, {"curvature": -1}, {"digits": 0}, {"width": "x"}],
)
def test_bad_parameters_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        spike_risk(Dataset.of([1]), **{"eta": 1, "curvature": 1} | options)
