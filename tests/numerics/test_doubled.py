from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx

from numerics.activations import NAMES, activation
from numerics.doubled import ROUNDING, Doubled, Table
from numerics.quadrature import floats
from verify import read_activation


@pytest.fixture(autouse=True)
def precision():
    with ctx.workprec(300):
        yield


def numbers(seed, scale=1.0, size=300):
    return Doubled.of(np.random.default_rng(seed).normal(0, scale, size)) / 3 * 3.1


def errors(found, expected):
    return np.abs(floats(found.balls() - expected))


@pytest.mark.parametrize("operation", [np.multiply, np.divide, lambda a, b: np.sqrt(a * a + b * b)])
def test_products_keep_31_digits(operation):
    a, b = numbers(0, 1e40), numbers(1, 1e-7)
    expected = operation(a.balls(), b.balls())
    assert (errors(operation(a, b), expected) <= ROUNDING * np.abs(floats(expected))).all()


def test_a_difference_is_right_to_the_size_of_its_terms():
    a = numbers(0)
    b = a * (1 + Fraction(1, 10**20))
    assert (errors(b - a, a.balls() / 10**20) <= 2 * ROUNDING * np.abs(floats(a))).all()


@pytest.mark.parametrize("scale", [1e-9, 1, 100])
def test_exp_and_log_agree_with_arb(scale):
    a = numbers(2, scale)
    powers, bound = np.exp(a.balls()), ROUNDING * (1 + np.abs(floats(a)))
    assert (errors(np.exp(a), powers) <= bound * floats(powers)).all()
    assert (errors(np.log(Doubled.of(powers)), a.balls()) <= bound).all()


def test_edges_of_the_range():
    with np.errstate(all="ignore"):
        assert floats(np.exp(Doubled.of([-1e9, 0.0]))).tolist() == [0, 1]
        assert floats(np.sqrt(Doubled.of([0, 4]))).tolist() == [0, 2]
        assert not np.isfinite(floats(np.exp(Doubled.of([800.0, np.nan])))).any()
        assert np.isnan(floats(Doubled.of([arb(0, "inf"), arb.nan()]))).all()


def test_rearranging_and_adding_up_keep_the_low_part():
    a, rows = numbers(3, size=12), np.array([0, 1, 0, 0, 2, 1] * 2)

    def shuffle(x, totals):
        np.add.at(totals, rows, np.where(rows > 0, x, np.cos(x)))
        return np.concatenate([totals, np.stack([x, np.tile(x[:6], 2)]) @ x])

    found, expected = shuffle(a, Doubled.of(np.zeros(3))), shuffle(a.balls(), np.zeros(3, object))
    assert errors(found, expected).max() < 1e-29


@pytest.mark.parametrize("use", [np.asarray, np.cumsum, np.max, lambda a: a**2])
def test_what_would_lose_digits_is_refused(use):
    with pytest.raises(TypeError):
        use(numbers(4))


@pytest.mark.parametrize(
    "sigma",
    [*map(activation, NAMES), *map(read_activation, ["abs(z - 1/3)", "tanh(40*z)"])],
    ids=lambda s: s.name,
)
def test_tables_agree_with_the_activation_beside_kinks_and_far_out(sigma):
    beside = [kink + Fraction(side, 10**25) for kink in sigma.kinks for side in (-1, 1)]
    z = np.concatenate([numbers(5, size=60), Doubled.of([*beside, -70, 1, 64])])
    for f in (sigma.value, sigma.slope):
        for points in (z, np.repeat(z, 3)):
            expected = f(points.balls())
            assert (errors(f(points), expected) <= 1e-29 * (1 + np.abs(floats(expected)))).all()


def test_a_table_calls_its_function_only_to_fit_new_cells():
    calls = []
    table = Table(lambda z: calls.append(z) or z.tanh(), ())
    table(numbers(6, 0.1, size=5000))
    assert 0 < len(calls) < 500
