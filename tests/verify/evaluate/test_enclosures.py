"""Every ball must hold a value that is known by other means."""

from math import prod

import mpmath
import pytest
from flint import arb, ctx, fmpq

from verify.evaluate.analysis import enclosures
from verify.evaluate.analysis.arithmetic import AnalyticArithmetic, decide, enclose
from verify.evaluate.point.ball import Outcome
from verify.evaluate.point.interpreter import Scope
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.notation.text.claimfile import statement

RANDOM = {
    "z": "normal(0, 1)",
    "y": "normal(1, 2)",
    "v": "uniform(1, 3)",
    "b": "discrete([-1, 1], [1/2, 1/2])",
    "u": "sphere(3)",
    "g": "gaussian(2)",
    "w": "mvnormal([0, 0], Matrix([[1, 1/2], [1/2, 1]]))",
}


def formula(text):
    return statement(f"{text} == 0", forall={"a": "real"}, random=RANDOM).core().conclusion.args[0]


def ball(text):
    return arb(enclose(formula(text), precision=128))


@pytest.fixture
def without_tables(monkeypatch):
    def refuse(*_):
        raise TooCostly("the table is off")

    monkeypatch.setattr(enclosures, "closed_form", refuse)
    monkeypatch.setattr(enclosures, "_remembered", {})


KNOWN = {
    "Integral(abs(t), (t, -1, 2))": "5/2",
    "Integral(abs(t^3 - 2), (t, 2, 0))": "-3*2^(1/3)",
    "Integral(floor(t^2), (t, 0, 2))": "5 - sqrt(2) - sqrt(3)",
    "Integral(max(sin(t), 0), (t, 0, 4*pi))": "4",
    "Integral(exp(-(t - 100)^2), (t, -oo, oo))": "sqrt(pi)",
    "Integral(exp(-10^6*(t - 0.3)^2), (t, 0, oo))": "sqrt(pi)*erfc(-300)/2000",
    "Integral(1/sqrt(1 - t^2), (t, -1, 1))": "pi",
    "Integral(log(t)/(1 - t), (t, 0, 1))": "-pi^2/6",
    "Integral(t/(exp(t) - 1), (t, 0, oo))": "pi^2/6",
    "Integral(1/(1 + t^2), (t, -oo, sqrt(3)))": "5*pi/6",
    "Integral(log(sin(t)), (t, 0, pi/2))": "-pi*log(2)/2",
    "Integral(1 - tanh(t), (t, 0, oo))": "log(2)",
    "Integral(erfc(t), (t, 0, oo))": "1/sqrt(pi)",
    "Integral(exp(-sqrt(t)), (t, 0, oo))": "2",
    "Integral(Integral(1/(1 + s + t), (s, 0, t)), (t, 0, 1))": "3*log(3)/2 - 2*log(2)",
    "Sum(1/k^2, (k, 1, oo))": "pi^2/6",
    "Sum(k^2*(-1/2)^k, (k, 1, oo))": "-2/27",
    "Sum((-1)^k/(2*k + 1), (k, 0, oo))": "pi/4",
    "Sum(1/factorial(2*k), (k, 0, oo))": "cosh(1)",
    "Sum(1/(1 + k^2), (k, -oo, oo))": "pi/tanh(pi)",
    "Product(1 - 1/(4*k^2), (k, 1, oo))": "2/pi",
    "Product(1 - 9/(4*k^2), (k, 1, oo))": "-2/(3*pi)",
    "Product(4*k^2/(4*k^2 - 1), (k, 1, oo))": "pi/2",
    "Product(1 - 1/(2*k)^2, (k, -oo, -1))": "2/pi",
    "Integral(1/t - 1/(t + 1), (t, 1, oo))": "log(2)",
    "Integral(1/(t - 1) - 1/t, (t, -oo, -1))": "log(2)",
    "Integral(Sum(1/(t + k)^2, (k, 1, 3)), (t, 0, oo))": "11/6",
    "root(t - Sum(sqrt(k^2*t), (k, 1, 4)), (t, 1, oo))": "100",
    "root(t^2 - exp(t)/10^6, (t, 1, oo)) - 2*log(root(t^2 - exp(t)/10^6, (t, 1, oo)))": "6*log(10)",
    "inf(-t*exp(-t), (t, 0, oo))": "-exp(-1)",
    "E(erf(z)^2)": "2*asin(2/3)/pi",
    "E(1/(1 + exp(1 - y)))": "1/2",
    "E(1/v)": "log(3)/2",
    "P(abs(z) > 30)": "erfc(30/sqrt(2))",
    "P(tanh(z) > 0.3)": "erfc(log(13/7)/sqrt(8))/2",
    "E(erf(z)^2*cos(y))": "2*asin(2/3)/pi*cos(1)*exp(-2)",
    "E(exp(u[0]))": "sinh(1)",
    "E(1/norm(g))": "sqrt(pi/2)",
}


@pytest.mark.parametrize("text", KNOWN)
def test_quadrature_encloses_a_known_value_tightly(text, without_tables):
    found, known = ball(text), ball(KNOWN[text])
    assert found.overlaps(known)
    assert found.rel_accuracy_bits() > 25


def test_a_correlated_pair_is_enclosed():
    found = ball("E(erf(w[0])*erf(w[1]))")
    assert found.overlaps(ball("2*asin(1/3)/pi"))
    assert found.rad() < 1e-6


@pytest.mark.parametrize(
    "text",
    [
        "Integral(t^3*exp(-2*t)*sin(3*t + 1), (t, -1, oo))",
        "Integral(t^2*exp(t - t^2)*abs(t - 1), (t, -2, 3))",
        "Integral(t^(3/2)*log(t)^2*exp(-3*t), (t, 0, oo))",
        "Integral(t^2*sqrt(2 - t), (t, 0, 2))",
        "Integral(log(2*t)/t^3, (t, 2, oo))",
        "Integral(min(t^2, 3 - t)*sign(t + 1), (t, -4, 5))",
        "Integral(t*abs(cos(2*t)), (t, 0, 3*pi/2))",
        "E(y^3*cos(2*y)^2*cosh(y))",
        "E(abs(z)^(5/2)*exp(z^2/4))",
        "E(Piecewise((y, y^2 < 3), (2^y, True)))",
        "E(max(v, 2)/v^2)",
        "Sum((k^3 - k + 2)*(-3/2)^(k + 1)/factorial(k), (k, 2, oo))",
        "Sum(-k^2/(3*exp(k/2)), (k, 3, oo))",
    ],
)
def test_the_tables_agree_with_quadrature(text, request):
    tabled = arb(enclose(formula(text), precision=1024))  # at which quadrature is not tried
    request.getfixturevalue("without_tables")
    found = ball(text)
    assert found.overlaps(tabled)
    assert found.rel_accuracy_bits() > 25


def test_a_slow_series_agrees_with_mpmath():
    with mpmath.workdps(30), ctx.workprec(128):
        assert ball("Sum(k^(-3/2), (k, 1, oo))").contains(arb(mpmath.zeta(1.5)))


@pytest.mark.parametrize(
    "text",
    [
        "E(1/z)",
        "E(y/z)",
        "E(b/z)",
        "E(sqrt(z))",
        "E(exp(z^2/2))",
        "E(1/norm(g)^2)",
        "Integral(1/t, (t, -1, 1))",
        "Integral(1/(t - 1/3)^2, (t, 0, 1))",
        "Integral(1/(t*log(t)), (t, 2, oo))",
        "Integral(sin(t), (t, 0, oo))",
        "Integral(exp(-0*t)*cos(t), (t, 0, oo))",
        "Integral(exp(-t)*(1 + t*sin(pi*t)), (t, -oo, sqrt(2)))",
        "Product(1 + 1/k, (k, 1, oo))",
        "Product(1 + 1/k^2, (k, 0, oo))",
        "Product(k - 5/2, (k, 1, oo))",
        "Sum(1/k, (k, 1, oo))",
        "Sum((-1)^k, (k, 0, oo))",
        "Sum(2^k, (k, 0, oo))",
        "Sum(1^k*cos(k), (k, 0, oo))",
        "Sum(1/(k - 20)^2, (k, 0, oo))",
    ],
)
def test_divergence_is_undefined(text):
    with pytest.raises(Undefined):
        ball(text)


@pytest.mark.parametrize(
    "text",
    [
        "E(exp(z^2/2)*sin(z)/z)",
        "Integral(tan(t), (t, 0, 3))",
        "Integral(1/(t^2 - 2)^2, (t, 0, 2))",
        "Sum(1/(k - 10^6)^4, (k, 0, oo))",
    ],
)
def test_what_does_not_converge_gets_no_value(text):
    with pytest.raises((Undefined, Undecided)):
        ball(text)


@pytest.mark.parametrize(
    "text",
    [
        "Integral(sin(t)/sqrt(t), (t, 1, oo))",
        "Integral(exp(-t)*cos(t) + sin(t)^2 + cos(t)^2 - 1, (t, 0, oo))",
        "Integral(sin(sqrt(2)^2*t) - sin(2*t), (t, 0, oo))",
        "Integral(sin(sin(pi)*t), (t, 0, oo))",
        "Sum(sin(pi*k), (k, 0, oo))",
        "Sum(cos(k) - cos(k + 2*pi*k), (k, 0, oo))",
        "Sum((-1)^k/k + 1/k^2, (k, 1, oo))",
        "Integral(Piecewise((exp(-t), sin(t) < 2 - sin(t)^2 + 1), (1/0, True)), (t, 0, oo))",
    ],
)
def test_what_converges_is_never_called_undefined(text):
    assert decide(statement(f"{text} < 100").core().conclusion, precisions=(128,)) in (
        Outcome.TRUE,
        Outcome.UNKNOWN,
    )


@pytest.mark.parametrize("factor", ["1 - 1/k^2", "1 - 1/(2*k)", "1/2", "k - 3"])
def test_a_product_may_tend_to_zero(factor):
    assert ball(f"Product({factor}, (k, 1, oo))") == 0


@pytest.mark.parametrize("factor", ["k - 1000", "-1"])
def test_a_product_with_late_changes_of_sign_is_left_open(factor):
    with pytest.raises(Undecided):
        ball(f"Product({factor}, (k, 2, oo))")


def test_polygamma_of_a_wide_ball_is_bounded_by_its_ends():
    with ctx.workprec(128):
        found = AnalyticArithmetic().value(formula("polygamma(1, a)"), Scope({"a": arb(1000, 100)}))
    assert found.contains(ball("polygamma(1, 901)")) and found.contains(ball("polygamma(1, 1099)"))
    assert found < 0.002


def test_partial_sums_are_shared_only_between_equal_series():
    nested = "Sum(Sum(i*j, (j, 1, 5 - i)) + Sum(j, (j, 1, abs(3 - i))) + Product(j, (j, i, 4)), (i, 1, 6))"
    by_python = sum(
        sum(i * j for j in range(1, 6 - i)) + sum(range(abs(3 - i) + 1)) + prod(range(i, 5))
        for i in range(1, 7)
    )
    assert ball(nested) == by_python


def test_a_huge_exponent_in_an_integrand_is_too_costly(without_tables):
    with pytest.raises(TooCostly):
        ball("Integral(t^(10^400), (t, 0, 1/2))")


def test_a_wide_parameter_gives_a_ball_for_all_its_values():
    e = formula("E(max(tanh(z), a))")
    with ctx.workprec(128):
        wide = AnalyticArithmetic().value(e, Scope({"a": arb(0.5, 0.125)}))
        assert all(wide.contains(AnalyticArithmetic().value(e, Scope({"a": fmpq(k, 8)}))) for k in (3, 5))


def test_work_is_counted_alike_each_time():
    e, used = formula("E(tanh(z)^4)"), []
    for _ in range(2):
        arithmetic = AnalyticArithmetic(steps=100_000)
        arithmetic.value(e, Scope({}))
        used.append(100_000 - arithmetic.steps)
    assert used[0] == used[1] > 100
    with pytest.raises(TooCostly):
        AnalyticArithmetic(steps=100).value(e, Scope({}))


@pytest.mark.parametrize(
    ("text", "exists"),
    [
        ("Integral(Integral(Piecewise((log(x)*t, x > 0), (0, True)), (t, 0, 1)), (x, -1, 1))", True),
        ("Integral(Piecewise((Integral(log(x)*t, (t, 0, 1)), x > 0), (0, True)), (x, -1, 1))", True),
        ('E(Piecewise((E(sqrt(x)*t^2, (t, "normal(0, 1)")), x > 0), (0, True)), (x, "normal(0, 1)"))', True),
        ('E(Piecewise((Integral(t/x, (t, 0, 1)), x > 0), (0, True)), (x, "normal(0, 0)"))', True),
        ("Integral(Integral(log(x - 2), (t, 0, max(0, x - 3))), (x, 0, 1))", True),
        ("Integral(Integral(t/x, (t, 0, 1)), (x, 0, 1))", False),
    ],
)
def test_an_inner_formula_without_a_value_does_not_make_an_integral_undefined(text, exists):
    claim = statement(f"defined({text})").core().conclusion
    assert (decide(claim, precisions=(128,), steps=100_000) is Outcome.FALSE) is not exists


@pytest.mark.parametrize("nothing", ["0*sqrt((-1)^k*k + 1000)", "0/((-1)^k*k + 1001)"])
def test_an_alternating_series_has_no_value_if_late_odd_terms_have_none(nothing):
    with pytest.raises((Undefined, Undecided)):
        ball(f"Sum((-1)^k*(1/k + {nothing}), (k, 1, oo))")
    assert ball(f"Sum((-1)^k*(1/k + {nothing.replace('(-1)^k*', '')}), (k, 1, oo))").overlaps(ball("-log(2)"))


@pytest.mark.parametrize("ends", ["sign(exp(10^-60) - 1), 3", "-1, 2 - sign(exp(10^-60) - 1)"])
def test_an_infimum_leaves_out_an_end_on_the_edge_of_its_ball(ends):
    assert ball(f"inf(Piecewise((-5, t == 1), (0, True)), (t, {ends}))").contains(0)


@pytest.mark.parametrize("name", ["x", "x1"])
@pytest.mark.parametrize(
    "text",
    [
        "Integral(Integral(exp(sin(s*t)), (s, 0, 1)), (t, 0, {0}))",
        'E(cos(sin(s + t)), (t, "normal({0}, 1/2)"), (s, "normal(0, 1/2)"))',
    ],
)
def test_the_inner_variable_of_two_is_not_taken_for_a_parameter_of_the_outer_range(text, name):
    assert ball(f"Sum({text.format(name)}, ({name}, 2, 2))").overlaps(ball(text.format(2)))


@pytest.mark.parametrize(
    "law", ["normal(log(0), 1)", "discrete([log(0), 1], [1/2, 1/2])", "mvnormal([1/0], eye(1))"]
)
@pytest.mark.parametrize("factored", [True, False])
def test_a_mean_needs_the_law_of_a_variable_that_it_does_not_use(law, factored, monkeypatch):
    if not factored:
        monkeypatch.setattr(enclosures, "_factored", lambda *_: None)
        monkeypatch.setattr(enclosures, "_remembered", {})
    with pytest.raises(Undefined if factored else (Undefined, Undecided)):
        ball(f'E(cos(sin(t)), (t, "normal(0, 1)"), (s, "{law}"))')


@pytest.mark.parametrize(("power", "exists"), [(1, True), (2, False)])
def test_a_factor_that_is_a_mean_of_zero_makes_up_for_an_infinite_one(power, exists):
    normal = '"normal(0, 1)"'
    text = f"E(E(r^{power}, (r, {normal}))*(atan(s)/t), (t, {normal}), (s, {normal}))"
    claim = statement(f"defined({text})").core().conclusion
    assert (decide(claim, precisions=(128,)) is Outcome.FALSE) is not exists


@pytest.mark.parametrize(
    "text",
    [
        "Integral(sqrt(1 + t^{0})*Integral(abs(t - s), (s, 0, 1)), (t, 0, 1))",
        'E(sqrt(1 + t^{0})*E(abs(t - s), (s, "uniform(0, 1)")), (t, "uniform(0, 1)"))',
    ],
)
def test_a_variable_of_integration_does_not_get_the_value_of_an_exponent_that_was_written_in(text):
    assert ball(f"Sum({text.format('x')}, (x, 2, 2))").overlaps(ball(text.format(2)))


def test_the_judge_is_not_served_what_another_arithmetic_has_found(monkeypatch):
    class Faulty(AnalyticArithmetic):
        @staticmethod
        def rigorous(*, steps):
            return Faulty(steps=steps)

        def _pi(self, *_):
            return fmpq(3)

    monkeypatch.setattr(enclosures, "_remembered", {})
    e = formula("Integral(pi, (t, 0, 1))")
    assert enclose(e, kind=Faulty) == 3
    assert arb(enclose(e)).overlaps(arb.pi())
