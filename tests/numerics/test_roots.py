from fractions import Fraction

import pytest
from flint import arb, ctx

from numerics.rigorous.roots import Undecided, ball, certified_root, has_digits, sign, significant


@pytest.mark.parametrize(
    ("f", "low", "high", "truth"),
    [
        (lambda x: x.cos(), 1, 2, lambda: arb.pi() / 2),
        (lambda x: x.exp() - 3, 50, -50, lambda: arb(3).log()),
        (lambda x: x.log() + 200, 1e-200, 1e9, lambda: arb(-200).exp()),
        (lambda x: (3 * x + 1) * (3 * x + 1) * (3 * x + 1), -1, 2, lambda: ball(Fraction(-1, 3))),
        (lambda x: x.sin(), -1, 2, lambda: arb(0)),
    ],
)
def test_the_enclosure_is_narrow_and_holds_the_root(f, low, high, truth):
    with ctx.workprec(250):
        root = certified_root(f, arb(low), arb(high), digits=50)
    with ctx.workprec(500):
        assert root.contains(truth())
        assert has_digits(root, 50)


def test_a_function_that_is_merely_small_has_no_root():
    with pytest.raises(ValueError, match="same sign"):
        certified_root(lambda x: (-x * x).exp(), arb(0), arb(30), digits=5)


def test_a_pole_is_not_a_root():
    with pytest.raises(Undecided):
        certified_root(lambda x: 1 / (x * x - 2), arb(1), arb(2), digits=5)


def test_too_little_precision_is_undecided():
    with ctx.workprec(53), pytest.raises(Undecided):
        certified_root(lambda x: x * x - 2, arb(1), arb(2), digits=40)


def test_wide_balls_have_no_sign_and_no_digits():
    assert [sign(x) for x in (arb(0, 1), arb.nan(), arb(0), arb(-2, 1))] == [None, None, 0, -1]
    with pytest.raises(Undecided):
        significant(arb(1, 1e-3), 5)
