import math

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.stats import binom

from numerics.errors import InputError
from verify.judge.support.intervals import MISS_PROBABILITY
from verify.judge.support.readings import enclosure, is_random
from verify.simulate import Approximate, Quantile, draw_scaling, exponent_interval


def test_a_quantile_of_a_law_without_a_mean_is_enclosed_and_a_nearby_value_is_not():
    reading = Quantile.of(np.random.default_rng(0).standard_cauchy(20_000), 0.75)
    ball = enclosure(reading).item()
    assert is_random(reading)
    assert ball.contains(1)
    assert not ball.contains(1.3)


@pytest.mark.parametrize(("draws", "level"), [(35, 0.5), (400, 0.1), (1000, 0.9)])
def test_the_order_statistics_are_the_closest_that_keep_the_promised_coverage(draws, level):
    reading = Quantile.of(np.arange(draws), level)
    assert (
        binom.cdf(reading.low, draws, level)
        <= MISS_PROBABILITY / 2
        < binom.cdf(reading.low + 1, draws, level)
    )
    assert (
        binom.sf(reading.high, draws, level)
        <= MISS_PROBABILITY / 2
        < binom.sf(reading.high - 1, draws, level)
    )


@pytest.mark.parametrize(("draws", "level"), [(range(34), 0.5), (range(99), 1), ([math.nan] * 99, 0.5)])
def test_a_quantile_that_cannot_be_bracketed_is_refused(draws, level):
    with pytest.raises(InputError):
        Quantile.of(list(draws), level)


def test_an_exponent_takes_its_width_from_the_readings():
    low, high = exponent_interval([10, 1000], [Approximate(-1.0, 0.1), Approximate(-0.1, 0.01)])
    assert (low, high) == pytest.approx((math.log(0.09 / 1.1, 100), math.log(0.11 / 0.9, 100)), abs=1e-6)
    assert exponent_interval([1, 10], [1, Approximate(0.0, 0.1)])[0] == -math.inf
    with pytest.raises(InputError):
        exponent_interval([10, 1], [1, 1])


def test_the_legend_gives_each_exponent():
    figure = Figure()
    draw_scaling(figure, [2, 4, 8], {"square": lambda n: n * n}, x="n", y="value")
    assert "2.00" in figure.axes[0].get_legend().get_texts()[0].get_text()
