"""Intervals and Taylor series against point values in balls."""

from fractions import Fraction
from math import factorial
from random import Random

import pytest
from flint import arb, ctx, fmpq

from verify.evaluate.analysis.arithmetic import enclose
from verify.evaluate.boxes.intervals import Interval, IntervalArithmetic, box_of
from verify.evaluate.boxes.ranges import INF, MINUS_INF
from verify.evaluate.boxes.taylor import coefficients
from verify.evaluate.point.ball import Outcome
from verify.evaluate.point.interpreter import Scope
from verify.language.calculus import derivative
from verify.language.errors import Undecided, Undefined
from verify.language.tree import node, num, var
from verify.notation.text.claimfile import statement

UNARY = "exp log sqrt sin cos tan asin acos atan sinh cosh tanh erf erfc gamma loggamma abs sign floor neg"
BINARY = "add sub mul div pow min max binomial"


def range_of(e, box):
    with ctx.workprec(128):
        return IntervalArithmetic(steps=200_000).value(e, Scope(box))


def truth_on(condition, box):
    try:
        return {True: Outcome.TRUE, False: Outcome.FALSE, None: Outcome.UNKNOWN}[range_of(condition, box)]
    except Undefined:
        return Outcome.UNDEFINED
    except Undecided:
        return Outcome.UNKNOWN


def formula(rng, depth):
    if depth == 0:
        return rng.choice([var("x"), var("x"), var("y"), num(Fraction(rng.randint(-4, 6), 2))])
    if rng.random() < 0.05:
        return node("polygamma", formula(rng, depth - 1), value=rng.randint(0, 2))
    if rng.random() < 0.5:
        return node(rng.choice(UNARY.split()), formula(rng, depth - 1))
    return node(rng.choice(BINARY.split()), formula(rng, depth - 1), formula(rng, rng.randrange(depth)))


@pytest.mark.parametrize(
    ("domain", "claim", "expected"),
    [
        ("real", "exp(x) > 0 and -1 < tanh(x) < 1 and erfc(x) > 0", "true"),
        ("real (0, oo)", "1/x > 0 and x**x > 0 and gamma(x) > 0.88", "true"),
        ("real [0, oo)", "1/x > 0", "unknown"),
        ("real (0, 1]", "log(x) <= 0 and sin(x) > 0 and cos(x) < 1", "true"),
        ("real (0, 1]", "log(x) < 0", "unknown"),
        ("real [1/3, 1]", "sqrt(x - 1/3) >= 0", "true"),
        ("real [-1, 1]", "sign(sqrt(x)) < 2", "unknown"),
        ("real [-2, 0)", "sqrt(x) >= 0", "undefined"),
        ("real [7, 12]", "sin(x) > 0", "unknown"),
        ("real [0, 1)", "floor(x) == 0", "true"),
        ("real [-1, 2]", "x*x < 0", "false"),
        ("integer (0, 3)", "abs((-2)**x) < 5 and 1 <= x <= 2", "true"),
        ("integer [0, oo)", "factorial(x) >= 1", "true"),
        ("real [1, 2]", "(-2)**x < 5", "unknown"),
        ("real [1e5, oo)", "0 < exp(-x) < 1e-100 and exp(x) > 1e100", "true"),
    ],
)
def test_truth_over_a_domain(domain, claim, expected):
    goal = statement(claim, forall={"x": domain}).core()
    assert truth_on(goal.conclusion, box_of(goal)) is Outcome(expected)


def test_a_range_holds_every_value():
    rng, checked = Random(1), 0
    for _ in range(2500):
        e, box, point = formula(rng, rng.randint(1, 3)), {}, {}
        for name in "xy":
            low = Fraction(rng.randint(-6, 6), 2)
            high = low + Fraction(rng.choice([1, 2, 4, 16]), 4)
            t = rng.choice([0, 1, Fraction(1, 2), Fraction(rng.randint(1, 99), 100)])
            closed = (t == 0 or rng.random() < 0.5, t == 1 or rng.random() < 0.5)
            a, b = (
                far if rng.random() < 0.1 else Interval.of(x).low
                for x, far in ((low, MINUS_INF), (high, INF))
            )
            box[name] = Interval(a, b, a is MINUS_INF or not closed[0], b is INF or not closed[1])
            point[name] = num(low + t * (high - low))
        try:
            found = range_of(e, box)
        except Undefined:
            with pytest.raises((Undefined, Undecided)):
                enclose(e, point)
            continue
        except Undecided:
            continue
        try:
            value = enclose(e, point)
        except Undecided:
            continue
        with ctx.workprec(256):
            assert found.meet(Interval.of(value)) is not None, (e, box, point)
        checked += 1
    assert checked > 1000


def test_coefficients_hold_the_derivatives():
    rng, checked = Random(2), 0
    for _ in range(400):
        e, x = formula(rng, rng.randint(1, 3)), Fraction(rng.randint(-20, 40), 17)
        at = {"x": arb(fmpq(x.numerator, x.denominator)) + arb(0, 0.01), "y": fmpq(3, 7)}
        point = {"x": num(x + Fraction(1, 150)), "y": num(Fraction(3, 7))}
        if "binomial" in e.ops:
            continue
        try:
            series = coefficients(e, "x", at, 3)
            values = [enclose(derivative(e, "x", k) / factorial(k), point) for k in range(4)]
        except (Undecided, Undefined):
            continue
        assert all(c.overlaps(arb(v)) for c, v in zip(series, values, strict=True)), e
        checked += 1
    assert checked > 150


def test_a_series_is_as_long_as_asked():
    series = coefficients(node("exp", var("x")), "x", {"x": fmpq(0)}, 25)
    assert series[25] > 0 and series[25].overlaps(arb(1) / factorial(25))


@pytest.mark.parametrize(
    "text", ["abs(x)", "max(x, 0)", "floor(x)", "sqrt(x)", "Piecewise((1, x > 0), (0, True))"]
)
def test_no_series_at_a_kink(text):
    e = statement(f"{text} < 1", forall={"x": "real"}).core().conclusion.args[0]
    with pytest.raises(Undecided):
        coefficients(e, "x", {"x": fmpq(0) if "Piece" in text else arb(0, 0.1)}, 2)
