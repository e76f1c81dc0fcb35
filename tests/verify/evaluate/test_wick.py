"""Wick's theorem on words, against the moments of the entries and against integrals over the length."""

from math import prod

import pytest

from verify.evaluate.analysis.arithmetic import decide, enclose
from verify.evaluate.point.ball import Outcome
from verify.language.rewrite import core
from verify.language.tree import all_of, eq, num
from verify.notation.text.claimfile import statement
from verify.symbolic.tables.integrands import NotTabled, Setting
from verify.symbolic.tables.moments import _Vector
from verify.symbolic.tables.wick import wick_mean

GIVEN = {"u": "[1, -2, 3]", "v": "[2, 5]", "A": "[[1, 2, 0], [0, 3, -1], [4, 1, 1]]"}
GIVEN["B"] = "[[1, 2], [-3, 0], [5, 7]]"
CORRELATED = "mvnormal(zeros(3), [[2, 1, 0], [1, 3, -1], [0, -1, 1]])"


def part(text, **keys):
    return statement(f"defined({text})", let=GIVEN, **keys).core().conclusion.args[0]


def tabled(body, law):
    mean = part(f"E({body})", random={"X": law})
    setting = Setting(lambda _: False, mean)
    return core(wick_mean(setting, *mean.args)), all_of(setting.needs)


def agrees(body, law):
    """A stream's mean is worked out from polynomials in the entries."""
    streamed = part(f"E({body.replace('X', 'X[0]')})", noise={"X": law})
    return decide(eq(tabled(body, law)[0], streamed)) is Outcome.TRUE


@pytest.mark.parametrize(
    "body",
    [
        "norm(X.T @ X @ u - X.T @ v)^2",
        "trace(X @ A @ X.T @ X @ A.T @ X.T) + dot(X, X)^2",
        "dot(v, X @ u)^2*trace(X @ A @ X.T)/3",
        "dot(X @ B @ X @ u, v) + trace(X @ B)*dot(v @ X, u) + fro(X @ B - outer(v, v))^2",
        "dot(v, X @ u)*(A @ X.T @ v) + X.T @ X @ A @ u",
        "X.T @ X + X.T @ X @ A @ X.T @ X",
        "X @ B @ X + dot(v, X @ u)*X + fro(X)^2*outer(X @ u, X.T @ v)",
    ],
)
def test_the_mean_of_a_matrix_polynomial(body):
    assert agrees(body, "gaussian(2, 3)")


@pytest.mark.parametrize("law", ["gaussian(3)", "sphere(3)", CORRELATED])
@pytest.mark.parametrize(
    "body",
    [
        "dot(X, A @ X)^2*dot(u, X)^2 + norm(X)^4 + norm(X @ B - v)^2",
        "dot(X, A @ X)*dot(u, X)*(X + u) + dot(X, X)*X",
        "outer(X, X) @ A @ outer(X + u, X) + eye(3)*dot(X, X)",
        "(A @ X)[1]*(X + u)[0]*dot(X, A @ X)",
        "dot(u, X)^2*outer(X @ B, A @ X)",
    ],
)
def test_the_mean_of_a_vector_polynomial(body, law):
    assert agrees(body, law)


@pytest.mark.parametrize("law", ["gaussian(3)", CORRELATED])
@pytest.mark.parametrize(
    "body",
    [
        "dot(u, X)^3*(A @ X)[1]^2*(X + u)[0]/3",
        "dot(v, X @ B)*dot(u, outer(X, u) @ u)*(outer(v, A @ X) - outer(X @ B, u) + B.T)",
    ],
)
def test_linear_forms_give_the_same_means(body, law):
    mean = part(f"E({body})", random={"X": law})
    value = _Vector(Setting(lambda _: False, mean), *mean.args[:2]).mean(mean.args[2])
    assert decide(eq(core(value), tabled(body, law)[0])) is Outcome.TRUE


def test_a_power_too_high_to_expand_is_no_constant():
    mean = part("E(X[0]^401*X[0])", random={"X": "gaussian(3)"})
    assert float(enclose(core(mean / num(prod(range(1, 402, 2)))))) == pytest.approx(1)


def test_a_power_of_the_length_is_independent_of_the_direction():
    value, needs = tabled("dot(X, A @ X)^2/norm(X)^6", "gaussian(3)")
    on_sphere = part("E(dot(X[0], A @ X[0])^2)", noise={"X": "sphere(3)"})
    # In three dimensions the mean of 1/|X|² is 1.
    assert decide(needs) is Outcome.TRUE
    assert float(enclose(value)) == pytest.approx(float(enclose(on_sphere)))


@pytest.mark.parametrize("body", ["1/norm(X)^3", "dot(u, X)/dot(X, X)^2"])
def test_a_power_of_the_length_has_to_be_integrable(body):
    assert decide(tabled(body, "gaussian(3)")[1]) is Outcome.FALSE


def test_the_length_of_a_correlated_vector_has_no_formula():
    with pytest.raises(NotTabled):
        tabled("1/norm(X)", CORRELATED)
