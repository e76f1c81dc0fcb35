"""Each statistical interval covers the true value, or declines. LEMMACHECK_LONG=1 repeats far more often."""

import math
import os

import mpmath
import numpy as np
import pytest
from scipy import stats

from numerics.errors import InputError
from verify.judge.support import intervals
from verify.judge.support.readings import enclosure, flaw
from verify.simulate import Estimate, Frequency, Quantile, fitted_exponent, with_controls

EFFORT = 100 if os.environ.get("LEMMACHECK_LONG") == "1" else 1
SIZES = {5: 10, 30: 10, 100: 30, 400: 20, 3000: 6, 20_000: 1}  # draws, and how often


def factors(eta, count):
    """The square of SGD's iterate on one noisy coordinate."""

    def draw(rng, size):
        return (1 - eta * rng.standard_normal((size, count)) ** 2).prod(axis=1) ** 2

    return draw, (1 - 2 * eta + 3 * eta**2) ** count


LAWS = {
    **{
        f"coin {p}": (lambda rng, n, p=p: 1.0 * (rng.random(n) < p), p)
        for p in (1e-5, 0.002, 0.05, 0.5, 0.999)
    },
    **{
        f"lognormal {s}": (lambda rng, n, s=s: rng.lognormal(0, s, n), math.exp(s**2 / 2))
        for s in (0.3, 1, 2, 4)
    },
    **{
        f"pareto {a}": (lambda rng, n, a=a: 1 + rng.pareto(a, n), a / (a - 1)) for a in (1.05, 1.5, 2.1, 3, 6)
    },
    **{f"factors {eta} {count}": factors(eta, count) for eta, count in ((0.75, 30), (0.3, 10), (0.05, 10))},
}


def samples(name):
    rng = np.random.default_rng(list(name.encode()))
    return (LAWS[name][0](rng, size) for size, runs in SIZES.items() for _ in range(runs * EFFORT))


def covers(reading, value):
    return enclosure(reading).item().contains(value)


@pytest.mark.parametrize("name", LAWS)
def test_a_mean_covers_or_declines(name):
    rng, mean = np.random.default_rng(0), LAWS[name][1]
    for draws in samples(name):
        noise = rng.standard_normal(len(draws))
        assert covers(Estimate.of(draws), mean)
        assert covers(with_controls(draws * (1 + noise), noise), mean)


@pytest.mark.parametrize("name", ["coin 0.05", "coin 0.5", "lognormal 0.3", "lognormal 1", "factors 0.05 10"])
def test_enough_tame_draws_are_not_declined(name):
    reading = Estimate.of(LAWS[name][0](np.random.default_rng(0), 20_000))
    assert not flaw(reading)
    assert enclosure(reading).item().rad() < 14 * reading.standard_error


def test_a_sample_that_lacks_its_largest_values_covers_or_declines():
    """Such samples are rare, and are the ones that miss. Here the six largest that are due never come."""
    rng = np.random.default_rng(0)
    for index in (1.25, 1.5, 2, 3):
        for size in (400, 3000):
            for _ in range(20 * EFFORT):
                draws = rng.uniform(6 / size, 1, size) ** (-1 / index)
                assert covers(Estimate.of(draws), index / (index - 1))


CUT = {  # the mean of min(x, 50)
    **{name: mean for name, (_, mean) in LAWS.items() if name.startswith("coin")},
    "lognormal 2": math.exp(2) * stats.norm.cdf(math.log(50) / 2 - 2) + 50 * stats.norm.sf(math.log(50) / 2),
    "pareto 1.05": 1 + (1 - 50**-0.05) / 0.05,
}


@pytest.mark.parametrize("name", CUT)
def test_a_mean_with_bounds_always_covers(name):
    for draws in samples(name):
        reading = Estimate.of(np.minimum(draws, 50), bounds=(0, 1 if name.startswith("coin") else 50))
        assert not flaw(reading) and covers(reading, CUT[name])


def test_a_product_of_bounded_factors_is_covered():
    rng = np.random.default_rng(0)
    for _ in range(20 * EFFORT):
        assert covers(Estimate.of(rng.random((500, 12)).prod(axis=1), bounds=(0, 1)), 2.0**-12)


@pytest.mark.parametrize(
    ("name", "level", "quantile"),
    [
        ("coin 0.002", 0.5, 0),
        ("coin 0.5", 0.6, 1),
        ("lognormal 4", 0.9, math.exp(4 * stats.norm.ppf(0.9))),
        ("pareto 1.05", 0.5, 2 ** (1 / 1.05)),
        ("factors 0.75 30", 0.5, None),
    ],
)
def test_quantiles_and_frequencies_cover(name, level, quantile):
    if quantile is None:  # a sample so large that its own error is small beside theirs
        quantile = float(np.quantile(LAWS[name][0](np.random.default_rng(1), 100_000), level))
    chance = 1 - LAWS[name][1] * (quantile < 1) if name.startswith("coin") else level
    for draws in samples(name):
        assert covers(Frequency.of(draws <= quantile), chance)
        if len(draws) >= 400:
            assert covers(Quantile.of(draws, level), quantile)


@pytest.mark.parametrize("name", ["coin 0.05", "lognormal 2", "pareto 1.05", "factors 0.75 30"])
def test_an_exponent_is_covered_under_any_of_these_noises(name):
    rng = np.random.default_rng(0)
    for rungs in (4, 8, 24):
        sizes = 10.0 ** np.arange(rungs)
        for _ in range(10 * EFFORT):
            noise = LAWS[name][0](rng, rungs) + name.startswith("coin")
            assert covers(fitted_exponent(sizes, sizes**-0.7 * noise), -0.7)


@pytest.mark.parametrize(
    ("hits", "trials"),
    [(0, 10), (3, 10), (10, 10), (999, 10**9), (1000, 10**9), (1000, 2 * 10**8), (1, 10**15)],
)
def test_the_ends_of_a_frequency_have_the_stated_tails(hits, trials):
    def at_most(count, p):
        p = mpmath.mpf(p.mid())
        return mpmath.fsum(
            mpmath.binomial(trials, k) * p**k * (1 - p) ** (trials - k) for k in range(count + 1)
        )

    ball, tail = enclosure(Frequency(hits, trials)).item(), intervals.MISS_PROBABILITY / 2
    with mpmath.workdps(40):
        # A ball's radius is rounded up to 30 bits, which blurs an end that is far smaller.
        assert hits <= 1 or 0.99 * tail < 1 - at_most(hits - 1, ball.lower()) <= tail
        assert hits == trials or 0.99 * tail < at_most(hits, ball.upper()) <= tail
    assert enclosure(Frequency(trials - hits, trials)).item().overlaps(1 - ball)


def test_each_column_of_events_has_its_own_frequency():
    events = np.random.default_rng(0).random((1000, 3)) < [0.1, 0.25, 0.9]
    assert all(
        ball.contains(p) and ball.rad() < 0.1
        for ball, p in zip(enclosure(Frequency.of(events)), [0.1, 0.25, 0.9], strict=True)
    )


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_an_interval_does_not_depend_on_units(unit):
    draws = np.random.default_rng(0).exponential(1, 1000)
    assert np.allclose(np.divide(Estimate.of(draws * unit).interval, unit), Estimate.of(draws).interval)


@pytest.mark.parametrize(
    ("reading", "reason"),
    [
        (Estimate.of(np.full(5000, 0.1)), "all agree"),
        (Estimate.of(np.column_stack([np.arange(500), np.zeros(500)])), "all agree"),
        (Estimate.of([1.0, 1.01, 0.99]), "too few"),
        (Estimate.of([1.0, math.nan] * 500), "not finite"),
        (Estimate(1.0, 0.0, 1000), "no draws"),
        (with_controls(np.sin(np.arange(999)), np.sin(np.arange(999))), "rounding"),
    ],
)
def test_a_declined_mean_says_why(reading, reason):
    assert reason in flaw(reading)


@pytest.mark.parametrize(
    "build",
    [
        lambda: Estimate.of([0.5, 1.5], bounds=(0, 1)),
        lambda: Estimate.of([0.5, 0.6], bounds=(1, 0)),
        lambda: Estimate.of([0.5, 0.6], bounds=(0, math.inf)),
        lambda: Estimate.of([0.5, 0.6], bounds=1),
        lambda: Frequency(5, 4),
        lambda: Frequency(0.5, 4),
        lambda: Frequency.of([]),
        lambda: Frequency.of([0.2, 0.7]),
        lambda: Quantile.of(3.0),
        lambda: fitted_exponent([1, 1, 1, 1], [1, 2, 3, 4]),
    ],
)
def test_impossible_readings_are_refused(build):
    with pytest.raises(InputError):
        build()


@pytest.mark.parametrize(("count", "level"), [(20, 0.5), (40, 0.5), (400, 0.1), (400, 0.9)])
def test_spare_draws_are_the_most_that_the_binomial_tail_allows(count, level):
    chances = [math.comb(count, k) * level**k * (1 - level) ** (count - k) for k in range(count + 1)]
    spare = intervals.spare_draws(count, level)
    assert sum(chances[:spare]) <= intervals.MISS_PROBABILITY / 2 < sum(chances[: spare + 1])
