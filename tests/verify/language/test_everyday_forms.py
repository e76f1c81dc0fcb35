"""Each everyday form is read, printed back, evaluated in floats, refuted with a script, and mutated."""

import numpy as np
import pytest

from verify import load
from verify import math as m
from verify.estimate.batch import Batch
from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.language.rewrite import canonical, core, substitute
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.notation.text.claimfile import statement
from verify.notation.text.parser import parse_domain, parse_formula
from verify.notation.text.printer import to_text
from verify.report.scripts import helpers
from verify.report.scripts.source import Source
from verify.search.mutants import mutants

VARIABLES = {
    name: parse_domain(text)
    for name, text in {"x": "real", "n": "integer", "w": "vector(2)", "A": "matrix(2, 2)"}.items()
}
POINT = {
    name: core(parse_formula(text))
    for name, text in {"x": "1/2", "n": "2", "w": "[3, -4]", "A": "Matrix([[1, -2], [2, 1]])"}.items()
}
# A formula, and its value at the point, worked out by hand.
VALUES = {
    "spectral_radius(A)": "sqrt(5)",
    "spectral_radius(Matrix([[x, 100], [0, x]]))": "1/2",
    "spectral_radius(exp(x)*A)": "exp(1/2)*sqrt(5)",
    "inf(x/u + n*u, (u, 0, oo))": "2",
    "inf(x + u, (u, 0, 1))": "1/2",
    "sup(u*exp(-n*u), (u, 0, oo))": "exp(-1)/2",
    "sup(x - abs(u - 1), (u, -oo, oo))": "1/2",
    "diff(norm(A @ w)^2, w)[1]": "-40",
    "diff(norm(w - [3, -4])^2, w)[1] + 1": "1",
    "diff(Sum(w[i]^3, (i, 0, 1)), (w, 2*w))[0]": "108",
    "diff(norm(w^2)^2, w)[0]": "108",
    "diff(log(det(A)), A)[0, 1]": "-2/5",
    "diff(w.T @ A @ w, A)[1, 0]": "-12",
    "polygamma(n - 1, x)": "pi^2/2",
    "diff(polygamma(n - 2, x), x)": "pi^2/2",
    "system(a, (t, 0, n + 3), (a, 0, b), (b, 1, a + b))": "5",
    "system(a, (t, 0, n), (a, w, a + b*w), (b, x, Sum(a[i], (i, 0, 1))))[0]": "3/2",
    "Phi(x - 1/2)": "1/2",
    "norm(w, 3)^3 + norm_1(w) + norm_inf(w)": "102",
    "kron(A, A)[0, 3] + vec(A)[1] + A[1][0]": "4",
    "min(k^2 - 3*k, (k, 0, n + 1))": "-2",
    'E(k^2, (k, "binomial(n, x)"))': "3/2",
}


@pytest.mark.parametrize("text", VALUES)
def test_balls_and_floats_give_the_value(text):
    e = parse_formula(text, VARIABLES)
    assert canonical(core(parse_formula(to_text(e), VARIABLES))) is canonical(core(e))
    near = core(parse_formula(f"abs({text} - ({VALUES[text]})) < 1/10^4", VARIABLES))
    assert decide(near, POINT) is Outcome.TRUE
    floats = {name: Batch().evaluate(x, {}) for name, x in POINT.items()}
    floats |= {name: np.stack([floats[name]] * 3) for name in ("x", "w", "A")}
    assert (Batch().evaluate(near, floats) > 0).all()


@pytest.mark.parametrize("text", VALUES)
def test_a_script_gives_the_value(text):
    near = core(parse_formula(f"abs({text} - ({VALUES[text]})) < 1/10^6", VARIABLES))
    source = Source([near], list(POINT), [])
    lines = [f"{source.name(name)} = {source.number(x)}" for name, x in POINT.items()]
    last = f"found = {source.text(near)}"
    space = dict(vars(helpers))
    exec("\n".join([*lines, *source.definitions, last]), space)
    assert space["found"]


@pytest.mark.parametrize("text", VALUES)
def test_mutants_are_made_and_can_be_killed(text):
    pinned = substitute(parse_formula(f"{text} == {VALUES[text]}", VARIABLES), POINT)
    found = mutants(Statement((), (), pinned))
    assert len(found) >= 5
    assert any(decide(core(x.statement.conclusion), steps=20_000) is Outcome.FALSE for x in found)


@pytest.mark.parametrize(
    "text",
    ["inf(u, (u, 1, x))", "polygamma(x, 1)", "polygamma(n - 3, 1)", "diff(sqrt(w[1]), w)[0]"],
)
def test_undefined(text):
    assert decide(core(parse_formula(f"{text} < 1", VARIABLES)), POINT) is Outcome.UNDEFINED


@pytest.mark.parametrize(
    "text", ["inf(-1/u, (u, 0, 1))", "sup(u, (u, 0, oo))", "inf(u/u, (u, -1, 1))", "inf(sqrt(u), (u, -1, 1))"]
)
def test_an_infimum_that_does_not_exist_has_no_value(text):
    found = decide(core(parse_formula(f"{text} < 10 or True", VARIABLES)), POINT, steps=20_000)
    assert found in (Outcome.UNKNOWN, Outcome.UNDEFINED)


@pytest.mark.parametrize("text", ["diff(A @ w, w)", "diff(norm(w), w, 2)", "inf(w, (u, 0, 1))"])
def test_misuse_is_refused(text):
    with pytest.raises(ValueError, match=r"gradient|expected a number"):
        parse_formula(text, VARIABLES)


def test_python_builds_the_same_trees():
    (x, n, u), w, a = m.symbols("x n u"), m.vector("w", 2), m.matrix("A", 2, 2)
    written = {
        "spectral_radius(A)": m.spectral_radius(a),
        "inf(x/u, (u, 0, oo)) + sup(u, (u, 0, x))": m.inf(x / u, (u, 0, m.oo)) + m.sup(u, (u, 0, x)),
        "diff(trace(A), A)": m.diff(m.trace(a), a),
        "diff(dot(w, w), (w, A @ w))": m.grad(lambda v: m.dot(v, v), a @ w),
        "polygamma(n, x)": m.polygamma(n, x),
    }
    for text, held in written.items():
        assert canonical(held.tree) is canonical(parse_formula(text, VARIABLES))
    with pytest.raises(ShapeError):
        m.diff(a @ w, w)


def test_a_gradient_varies_its_variable_as_a_derivative_does(tmp_path):
    shows = [
        "diff(loss, w) == 2*w",
        "grad(f, w) == w",
        "grad(f, 2*w) == w",
        "own(w) == 2*w",
        "own(3*w) == 6*w",
        "of(dot(w, w)) == 2*w",
        "grad(cube, w[0]) == 27",
    ]
    head = """forall = { w = "vector(2)" }
let = { loss = "dot(w, w)" }
define = { "f(v)" = "dot(v, w)", "own(v)" = "diff(dot(v, v), v)", "of(y)" = "diff(y, w)", "cube(y)" = "y^3" }
"""
    path = tmp_path / "claims.toml"
    path.write_text("".join(f'[[claim]]\nid = "c{i}"\n{head}show = "{s}"\n' for i, s in enumerate(shows)))
    for claim in load(path):
        assert decide(core(claim.statement.conclusion), {"w": POINT["w"]}) is Outcome.TRUE, claim.id


@pytest.mark.parametrize("text", ["mod(1, 0)", "factorial(-1)", "norm([1, 2], pi - 3)", "sup(t, (t, 1, 0))"])
def test_an_unused_argument_in_notation_has_to_be_defined(text):
    claim = statement(f"f({text}) == 1", define={"f(u)": "1"})
    assert decide(core(claim.conclusion)) is Outcome.UNDEFINED
