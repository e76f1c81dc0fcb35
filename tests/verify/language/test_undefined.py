"""Where derivatives, sums and quantifiers are defined: every arithmetic agrees with the manual."""

import numpy as np
import pytest

from numerics.errors import InputError
from verify.estimate.batch import Batch
from verify.estimate.precise import approximate
from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.boxes.intervals import IntervalArithmetic, box_of
from verify.evaluate.point import ball
from verify.evaluate.point.ball import Outcome
from verify.evaluate.point.interpreter import Scope
from verify.language.calculus import expand_derivatives
from verify.language.definedness import conditions
from verify.language.errors import Undecided, Undefined
from verify.language.tree import all_of, node, num, var
from verify.notation.text.claimfile import statement


def claim(text, **variables):
    return statement(text, forall={"x": "real", **variables}).core().conclusion


@pytest.mark.parametrize(
    "text",
    [
        "diff(x + (-x^2)^(3/2), (x, 0))",
        "diff(x^(3/2), (x, 0))",
        "diff(x^(5/2), (x, 0), 2)",
        "diff(x^pi, (x, 0))",
        "diff(max(1 + x, sqrt(x)), (x, 0))",
        "diff(min(x - 1, acos(1 + x)), (x, 0))",
        "diff(Sum(x^(k/2), (k, 2, 3)), (x, 0))",
        "diff(diff(x^(7/2), x), (x, 0))",
        "diff([x, x^(3/2)], (x, 0))[0]",
        "diff(diff(x^(3/2)*w[0], (w, [1]))[0], (x, 0))",
        "diff(diff(x, (w, [x^(3/2)]))[0], (x, 0))",
        "diff(Piecewise((x, x^(3/2) < 1), (0, True)), (x, 0))",
    ],
)
def test_there_is_no_derivative_at_an_edge(text):
    e = claim(f"{text} < 9")
    assert decide(e) in (Outcome.UNKNOWN, Outcome.UNDEFINED)
    assert decide(expand_derivatives(e)) is Outcome.UNDEFINED
    assert decide(all_of(conditions(expand_derivatives(e)))) is Outcome.FALSE
    assert np.isnan(Batch().evaluate(e, {}))
    with pytest.raises((Undefined, Undecided)):
        approximate(e)


@pytest.mark.parametrize(
    "text",
    [
        "diff(x^(3/2), (x, 4)) == 3",
        "diff(x^n, (x, 0), 2) == 2",
        "diff(x^n, (x, -1)) == -2",
        "diff(max(1 + x, abs(x)), (x, 0)) == 1",
        "diff(max(1 + x, sqrt(x)), (x, 1)) == 1",
    ],
)
def test_there_is_one_inside(text):
    assert decide(claim(text, n="integer"), {"n": num(2)}) is Outcome.TRUE


@pytest.mark.parametrize(
    "text",
    [
        "Sum(k, (k, 1, 1/2)) == 0",
        "Sum(1/k, (k, 1/2, 0)) == 0",
        "Sum(k, (k, pi, 3)) == 0",
        "Sum(k, (k, 1, 99/100)) == 0",
        "Product(k, (k, 3/2, -7/2)) == 1",
        "Sum([k, 1], (k, 1, 1/2)) == [0, 0]",
        "Sum(k, (k, 1, -oo)) == 0",
        "Sum(k, (k, oo, 1)) == 0",
    ],
)
def test_a_range_that_ends_below_its_start_is_empty(text):
    e = claim(text)
    assert ball.decide(e) is decide(e) is Outcome.TRUE
    assert approximate(e) is True
    assert Batch().evaluate(e, {}) > 0


@pytest.mark.parametrize("ends", ["1, 3/2", "1/2, 1/2", "1/2, 4", "1, 1/0", "1, 5000.5", "1, 50000.5"])
def test_any_other_range_needs_integer_ends(ends):
    e = claim(f"Sum(k, (k, {ends})) >= 0")
    assert ball.decide(e) is decide(e) is Outcome.UNDEFINED
    assert np.isnan(Batch().evaluate(e, {}))


def test_a_box_in_which_a_range_may_be_empty_is_not_undefined():
    def value(domain):
        goal = statement("Sum(k, (k, 1/2, x)) == 0", forall={"x": domain}).core()
        return IntervalArithmetic().value(goal.conclusion, Scope(box_of(goal)))

    assert value("real [-1, 1/4]") is True
    with pytest.raises(Undecided):
        value("real [1/4, 3/4]")
    with pytest.raises(Undefined):
        value("real [5/8, 3/4]")


@pytest.mark.parametrize("quantifier", ["forall", "exists"])
@pytest.mark.parametrize(
    "domain",
    [
        "function(n/2)",
        "function(n - 1)",
        "vector(n - 1)",
        "psd(n/2)",
        "real [0, 1/(n - 1)]",
        "integer [1/(n - 1), oo)",
        "sequences(a, t, 1/(n - 1), 0, a)",
        "sequences(a, t, 1, n/2, a)",
    ],
)
def test_a_quantifier_is_undefined_where_its_domain_is(quantifier, domain):
    e = claim(f'{quantifier}(f, "{domain}", True)', n="integer")
    assert ball.decide(e, {"n": num(1)}) is Outcome.UNDEFINED
    assert [ball.decide(all_of(conditions(e)), {"n": num(n)}) for n in (1, 2)] == [
        Outcome.FALSE,
        Outcome.TRUE,
    ]


def test_a_function_is_undefined_at_a_table_of_no_size():
    goal = statement("two(tabulate(1, (i, n))) == 2", forall={"n": "integer"}, define={"two(u)": "2"}).core()
    assert [decide(goal.conclusion, {"n": num(n)}) for n in (0, 1)] == [Outcome.UNDEFINED, Outcome.TRUE]


@pytest.mark.parametrize(
    "side",
    [
        "norm_1(zeros(x))",
        "norm(tabulate(1, (i, x)), 3)",
        "zeros(x)",
        'Sum(norm_1(zeros(x)*(g + E(g[0], (g, "gaussian(x)")))), (g, 1, 1))',
    ],
)
def test_a_range_over_the_entries_is_undefined_where_the_size_is(side):
    e = claim(f"{side} < 9")
    assert decide(e, {"x": num(2)}) is Outcome.TRUE
    assert decide(e, {"x": num(0)}) is Outcome.UNDEFINED


def test_a_size_that_may_be_undefined_is_no_other_size():
    # Otherwise the first branch would lend its size to the other, at x = 0 too.
    with pytest.raises(InputError, match="shapes differ"):
        claim("Piecewise((zeros(2 + 0*(1/x)), x != 0), ([1, 1], True))[0] >= 0")
    assert decide(claim("zeros(2 + x - x) != [1, 1]"), {"x": num(0)}) is Outcome.TRUE


@pytest.mark.parametrize(
    "build",
    [
        lambda a, t, eye: node("expect", t, node("binomial_law", 3, 1), eye),
        lambda a, t, eye: node("recur", a, t, eye, 5, 6, eye),
        lambda a, t, eye: node("system", a, t, eye, 5, 6, eye, value=0),
        lambda a, t, eye: node("system", a, t, var("s"), eye, 1, 5, 6, eye, t + 1, value=0),
    ],
)
def test_a_bound_variable_is_no_size_of_the_result(build):
    t = var("t")
    with pytest.raises(InputError, match="t varies here"):
        build(var("a", t, t), t, node("eye", t))


@pytest.mark.parametrize("kind", [Undefined, Undecided])
def test_a_quantifier_sees_every_kind_of_missing_value(kind):
    class Special(kind):
        pass

    class Arithmetic(ball.BallArithmetic):
        def analytic(self, e, scope):
            raise Special

    with pytest.raises(kind):
        Arithmetic().value(claim('forall(k, "integer [1, 2]", Integral(k, (u, 0, 1)) < 0)'), Scope({}))
