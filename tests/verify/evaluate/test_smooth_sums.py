"""Sums too long to visit are enclosed, and only if every term is defined."""

import pytest
from flint import arb, ctx

from verify.evaluate.analysis.arithmetic import decide, enclose
from verify.evaluate.point.ball import Outcome
from verify.notation.text.claimfile import statement


def condition(text):
    return statement(text).core().conclusion


@pytest.mark.parametrize("bits", [128, 512])
@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Sum(1/k, (k, 1, 10^9))", "polygamma(0, 10^9 + 1) - polygamma(0, 1)"),
        ("Sum(1/(k*(k + 1)), (k, 7, 10^8))", "1/7 - 1/(10^8 + 1)"),
        ("Sum(abs(k - 1000), (k, -10^5, 10^6))", "101000*101001/2 + 999000*999001/2"),
        ("Sum((-1)^k*k, (k, 2, 10^7 + 1))", "-10^7/2"),
        ("Sum((-1)^(k + 1)*k, (k, 1, 10^7))", "-10^7/2"),
        ("Sum(log(k), (k, 1, 10^7))", "loggamma(10^7 + 1)"),
        ("Sum(0.9999^k, (k, 0, 99999))", "10000*(1 - exp(100000*log(0.9999)))"),
        ("Product(1 - 1/k^2, (k, 2, 10^6))", "(10^6 + 1)/(2*10^6)"),
        ("Sum(1/(k^2 + 400), (k, 1, oo))", "pi/(40*tanh(20*pi)) - 1/800"),
        ("Sum(exp(-k^2/10^8), (k, 1, oo))", "5000*sqrt(pi) - 1/2"),
    ],
)
def test_a_narrow_ball_holds_the_value(text, value, bits):
    left, right = condition(f"{text} == {value}").args
    with ctx.workprec(1000):
        found = arb(enclose(left, precision=bits))
        assert found.contains(arb(enclose(right, precision=1000)))
    assert found.rel_accuracy_bits() > bits // 4


@pytest.mark.parametrize(
    "term", ["1/(k - 7654321)", "0*log(abs(k - 7654321))", "sqrt(7654321 - k)^0", "indicator(k == 7654321)"]
)
def test_one_odd_term_among_millions_is_not_passed_over(term):
    with_it = condition(f"Sum({term}, (k, 1, 10^7)) != 1")
    assert decide(with_it, precisions=(128,), steps=50_000) is not Outcome.TRUE


def test_a_product_with_a_negative_factor_is_not_taken_for_positive():
    assert decide(condition("Product(1 - 3/(2*k), (k, 1, 10^7)) > 0"), steps=50_000) is not Outcome.TRUE
