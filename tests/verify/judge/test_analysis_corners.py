"""Jumps behind a minimum, and means that converge only conditionally."""

import pytest

from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge.kernel import Proof, Refused, check
from verify.language.calculus import derivative, expand_derivatives
from verify.language.tree import eq, node, num
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover
from verify.prove.sequences.sums import closed_form

RANDOM = {"z": "normal(0, 1)", "w": "normal(0, 1)", "g": "gaussian(2)"}


def claim(text):
    return statement(text, forall={"x": "real"}, random=RANDOM).core()


def slope(text):
    return derivative(claim(f"{text} == 0").conclusion.args[0], "x")


@pytest.mark.parametrize(
    "text",
    [
        "min(1/2, floor(x))",
        "max(-floor(x), -1/2)",
        "min(1/2, 0^((x - 1)^2))",
        "max(1/2, sign(x - 1))",
        "min(1/2, Piecewise((1, x >= 1), (0, True)))",
    ],
)
def test_an_extreme_has_no_derivative_where_its_other_argument_jumps(text):
    assert decide(node("defined", slope(text)), {"x": num(1)}) is Outcome.FALSE


def test_an_extreme_keeps_its_derivative_past_a_kink_or_between_jumps():
    assert decide(eq(slope("max(abs(x), x + 1)"), 1), {"x": num(0)}) is Outcome.TRUE
    assert decide(eq(slope("min(x/2, floor(2*x + 1/2))"), num(1) / 2), {"x": num(1)}) is Outcome.TRUE


def test_an_index_inside_a_test_does_not_escape_into_the_derivative():
    found = slope("Piecewise((x, Sum(indicator(k < x), (k, 0, 3)) > 3/2), (0, True))")
    assert found.free == {"x"}
    assert decide(eq(found, 1), {"x": num(5) / 2}) is Outcome.TRUE
    assert decide(node("defined", found), {"x": num(1)}) is Outcome.FALSE


def test_a_radial_mean_has_to_converge_absolutely():
    def outcome(text):
        return decide(claim(text).conclusion, precisions=(128,), steps=100_000)

    assert outcome("E(exp(dot(g, g)/2)*sin(norm(g))/norm(g)^2) > 0") is not Outcome.TRUE
    assert outcome("0.74 < E(sin(norm(g))) < 0.77") is Outcome.TRUE


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("P(u[0] == 1) == 1/2", Outcome.TRUE),
        ("P(u[0] == 1) == 0", Outcome.FALSE),
        ("E(1/(1 + u[0])) > 0", Outcome.UNDEFINED),
        ("E(g[0]/dot(g, g)) == 0", Outcome.UNDEFINED),
        ("0.65 < E(1/(1 + g[0]^2)) < 0.66", Outcome.TRUE),
    ],
)
def test_random_vectors_of_length_one(text, outcome):
    goal = statement(text, random={"u": "sphere(1)", "g": "gaussian(1)"}).core()
    assert decide(goal.conclusion, precisions=(128,)) is outcome


def test_a_piece_with_no_bound_is_not_hidden_by_one_with_a_huge_error():
    huge = "Integral(Piecewise((exp(exp(800))*sign(sin(99*t)), t < 0), (1/t, True)), (t, -1, 1))"
    assert decide(claim(f"defined({huge})").conclusion, precisions=(128,)) is not Outcome.TRUE


@pytest.mark.parametrize(
    "form", ["Integral({}, (t, 0, 1))", "Sum({}/2^t, (t, 1, oo))", "Limit(diff({}*t, t), t, 1)"]
)
def test_a_derivative_exists_even_where_the_tables_formula_does_not(form):
    one = "Piecewise((1, defined(diff(s*abs(s), (s, 0)))), (0, True))"
    assert Prover().run(claim(f"{form.format(one)} == 0"), steps=150, cost=Cost.CHEAP) is None


def test_a_root_does_not_lose_a_zero_at_which_the_tables_formula_is_undefined():
    # The slope of t |t| vanishes at 0, so there are two zeros. The table's formula divides by |t|.
    goal = claim("root(diff(t*abs(t), t)*(t - 1), (t, -1, 2)) == x")
    x, low, high, body = goal.conclusion.args[0].args
    goal = goal.assuming(eq(node("root", x, low, high, expand_derivatives(body)), goal.conclusion.args[1]))
    with pytest.raises(Refused, match="not among the hypotheses"):
        check(Proof("logic.differentiate", None, (Proof("logic.assumption"),)), goal)


def test_a_derivative_under_a_root_is_worked_out_where_its_formula_is_defined_throughout():
    assert Prover().run(claim("root(diff(t^2 - 2*x*t, t), (t, x - 1, x + 1)) == x"), steps=2000) is not None


def test_a_product_whose_factors_have_complex_roots_is_left_open():
    assert closed_form(claim("Product(-1 - 1/k^2, (k, 1, x)) > 0").conclusion.args[1]) is None
