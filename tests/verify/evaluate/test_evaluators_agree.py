"""Balls, mpmath and floats on the same formulas."""

from collections import Counter
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import arb, ctx

from verify.estimate.batch import Batch
from verify.estimate.precise import approximate
from verify.evaluate.analysis.arithmetic import decide, enclose
from verify.evaluate.point.ball import Outcome
from verify.language.errors import Undecided, Undefined
from verify.language.tree import node, num
from verify.notation.text.claimfile import statement


def columns(points):
    def floats(x):
        return np.array([float(a.value) for a in x.args]).reshape(x.value) if x.shape else float(x.value)

    return {name: np.array([floats(point[name]) for point in points]) for name in points[0]}


def side(text, **keys):
    return statement(f"{text} < 0", **keys).core().conclusion.args[0]


@pytest.mark.parametrize("matrices", [False, True])
def test_random_formulas_have_one_value(formulas, matrices):
    seen = Counter()
    for seed in range(250):
        source = formulas(seed, matrices=matrices)
        e, points = source.scalar(3), [source.point() for _ in range(4)]
        batch = np.broadcast_to(Batch().evaluate(e, columns(points)), 4)
        noisy = np.broadcast_to(Batch(noise=np.random.default_rng(0)).evaluate(e, columns(points)), 4)
        for point, value, again in zip(points, batch, noisy, strict=True):
            try:
                ball = enclose(e, point, precision=100)
            except Undecided:
                continue
            except Undefined:
                with pytest.raises((Undefined, Undecided)):
                    approximate(e, point, digits=80)
                seen["undefined"] += 1
                seen["masked"] += bool(np.isnan(value))
                continue
            with ctx.workprec(400):
                reference = arb(approximate(e, point, digits=80))
                slack = (1 + abs(reference)) * arb(0, 1e-60)
                assert (arb(ball) + slack).contains(reference), (e, point)
            if abs(value - again) < 1e-9 * (1 + abs(value)):
                assert value == pytest.approx(float(reference), rel=1e-6, abs=1e-6), (e, point)
                seen["agreed"] += 1
    assert seen["agreed"] > 700
    assert seen["masked"] > 0.95 * seen["undefined"] > 50


def test_the_sign_of_a_margin_is_the_truth(formulas):
    seen = Counter()
    for seed in range(300):
        source = formulas(seed)
        condition, points = source.condition(), [source.point() for _ in range(4)]
        margins = np.broadcast_to(Batch("terms").evaluate(condition, columns(points)), 4)
        for point, margin in zip(points, margins, strict=True):
            outcome = decide(condition, point, precisions=(128,))
            if abs(margin) > 1e-9 and outcome in (Outcome.TRUE, Outcome.FALSE):
                assert (margin > 0) == (outcome is Outcome.TRUE), (condition, point)
                seen[outcome] += 1
    assert min(seen[Outcome.TRUE], seen[Outcome.FALSE]) > 300


LAWS = {"z": "normal(0, x)", "u": "uniform(0, x)", "b": "bernoulli(1/x)"}


@pytest.mark.parametrize(
    ("text", "closed_form"),
    [
        ("Integral(exp(-x*t^2), (t, -oo, oo))", "sqrt(pi/x)"),
        ("Integral(1/sqrt(t), (t, 0, x))", "2*sqrt(x)"),
        ("Integral(exp(t), (t, -oo, x))", "exp(x)"),
        ("Integral(t, (t, x, 0))", "-x^2/2"),
        ("Sum(x^(-k), (k, 0, oo))", "x/(x - 1)"),
        ("E(cos(z))", "exp(-x^2/2)"),
        ("E(u^2) + E(b)", "x^2/3 + 1/x"),
        ("Limit((1 + x/n)^n, n, oo)", "exp(x)"),
        ("Limit(sin(x*h)/h, h, 0)", "x"),
        ("diff(loggamma(x + 1) - loggamma(x), x, 2)", "-1/x^2"),
        ("iterate(f, 0, 3*x)", "2 - 2^(1 - 3*x)"),
    ],
)
def test_calculus(text, closed_form):
    keys = {"forall": {"x": "real (1, oo)"}, "random": LAWS, "define": {"f(a)": "a/2 + 1"}}
    e, points = side(text, **keys), [{"x": num(2)}, {"x": num(3)}]
    expected = [approximate(side(closed_form, **keys), point) for point in points]
    assert Batch().evaluate(e, columns(points)) == pytest.approx(list(map(float, expected)), rel=1e-4)
    assert mpmath.almosteq(approximate(e, points[0], digits=20), expected[0], 1e-9)


@pytest.mark.parametrize(
    "text",
    [
        "Sum((-1)^k, (k, 0, oo))",
        "Sum(1/k, (k, 1, oo))",
        "Integral(1/t, (t, -1, 1))",
        "Limit(1/h, h, 0)",
        "diff(sign(z), (z, 0))",
    ],
)
def test_mpmath_gives_no_value_to_what_diverges(text):
    with pytest.raises((Undecided, Undefined)):
        approximate(side(text), digits=20)


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("x^x == 1", Outcome.TRUE),
        ("x^(-1) > 0", Outcome.UNDEFINED),
        ("(x - 8)^(1/3) < 0", Outcome.UNDEFINED),
        ("(x - 2)^(x + 3) == -8", Outcome.TRUE),
        ("0*log(x) == 0", Outcome.UNDEFINED),
        ("(1/x)^0 == 1", Outcome.UNDEFINED),
        ("x == 0 or 1/x > 0", Outcome.TRUE),
        ("1/x > 0 or x == 0", Outcome.UNDEFINED),
        ("x != 0 and 1/x > 0", Outcome.FALSE),
        ("Piecewise((1/x, x > 0), (2, True)) == 2", Outcome.TRUE),
        ("Piecewise((1, x > 0)) == 1", Outcome.UNDEFINED),
        ("Sum(1/x, (k, 1, x)) == 0", Outcome.TRUE),
        ("Product(k, (k, 3, x)) == 1", Outcome.TRUE),
        ("Sum(k, (k, 0, x + 1/2)) == 0", Outcome.UNDEFINED),
        ("gamma(x) > 0", Outcome.UNDEFINED),
        ("binomial(x - 1, 3) == -1 and binomial(x + 2, 3) == 0", Outcome.TRUE),
        ("sign(x) == 0 and floor(x - 1/2) == -1 and mod(x - 1, 3) == 2", Outcome.TRUE),
        ("trace(inv(x*eye(2))) > 0", Outcome.UNDEFINED),
        ("polar(diag([2, x])) == diag([1, 0])", Outcome.TRUE),
        ("is_psd(Matrix([[1, 1], [x, 1]]))", Outcome.FALSE),
        ("[1, 2][x + 2] > 0", Outcome.UNDEFINED),
    ],
)
def test_corner_cases_at_zero(text, outcome):
    condition = statement(text, forall={"x": "real"}).core().conclusion
    assert decide(condition, {"x": num(0)}) is outcome
    margin = Batch().evaluate(condition, {"x": np.zeros(1)}).item()
    assert (Outcome.UNDEFINED if np.isnan(margin) else Outcome(str(margin > 0).lower())) is outcome


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Sum(1/(k*(k + 1)), (k, 1, 3000))", Fraction(3000, 3001)),
        ("Sum((-1)^k*k, (k, 1, 3000))", Fraction(1500)),
        ("Product(1 - 1/k, (k, 2, 3000))", Fraction(1, 3000)),
        ("a[3000]", Fraction(1, 3000)),
    ],
)
def test_long_runs_are_enclosed_and_at_higher_precision_exact(text, value):
    e = side(text, sequence={"a": {"index": "t", "from": 1, "start": "1", "next": "a[t]*t/(t + 1)"}})
    exact = enclose(e, precision=256)
    assert Fraction(int(exact.p), int(exact.q)) == value
    with ctx.workprec(256):
        assert arb(enclose(e, precision=128)).contains(arb(exact))


@pytest.mark.parametrize("term", ["1/(k - 2500)", "0*log(2500 - k)", "sqrt(2500 - k)^0", "(2500 - k)^(1/2)"])
def test_one_undefined_term_spoils_a_long_sum(term):
    with pytest.raises(Undefined):
        enclose(side(f"Sum({term}, (k, 1, 3000))"), precision=128)


def test_arrays_of_other_sizes_than_declared_decide_nothing():
    keys = {"n": "integer [1, oo)", "u": "vector(n)", "v": "vector(n)"}
    point = {"n": num(2), "u": node("array", 1, 2, value=(2,)), "v": node("array", 1, 2, 3, value=(3,))}
    assert decide(statement("u == v", forall=keys).core().conclusion, point) is Outcome.UNKNOWN


def test_mpmath_builds_a_zero_matrix():
    assert approximate(statement("trace(zeros(2, 2) + eye(2)) == 2").core().conclusion.args[0]) == 2


def test_mpmath_declines_a_huge_exponent_under_an_integral():
    assert float(approximate(side("Integral(t^3, (t, 0, 1))"))) == pytest.approx(1 / 4)
    with pytest.raises(Undecided, match="exponent"):
        approximate(side("Integral(t^(10^400), (t, 0, 1))"))
