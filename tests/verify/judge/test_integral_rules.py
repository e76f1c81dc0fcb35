import pytest

from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge.kernel import Refused, apply, check
from verify.judge.witnesses import at
from verify.language.tree import all_of, num, var
from verify.notation.text.claimfile import statement
from verify.prove.analysis.primitives import antidifference
from verify.prove.engine import Cost, Prover

FORALL = {
    "n": "integer [1, oo)",
    "s": "real (0, oo)",
    "m": "real",
    "r": "real (-1, 1)",
    "a": "unit(n)",
    "A": "symmetric(n)",
}
RANDOM = {
    "z": "normal(0, 1)",
    "y": "normal(0, 1)",
    "x": "normal(m, s)",
    "v": "uniform(0, s)",
    "u": "sphere(n)",
    "g": "gaussian(n)",
    "w": "mvnormal([0, 0], Matrix([[1, r], [r, 1]]))",
}


def goal(text):
    return statement(text, forall=FORALL, random=RANDOM).core().relevant()


def formula(text):
    """A scalar in the goal's variables and t."""
    return statement(f"{text} == 0", forall=FORALL | {"t": "real"}, random=RANDOM).core().conclusion.args[0]


def proof(g, steps=1200):
    prover = Prover()
    prover.looks_false = lambda _: False  # so that only the rules stand in the way of a false goal
    return prover.run(g, steps=steps, cost=Cost.MODERATE)


def closes(g, rule, part):
    try:
        return all(proof(subgoal, 200) for subgoal in apply(f"integrals.{rule}", g, {"part": part}).subgoals)
    except Refused:
        return False


# The left side, its value, and a wrong value.
VALUES = [
    ("E(x^3)", "m^3 + 3*m*s^2", "m^3 + m*s^2"),
    ("E(exp(r*x))", "exp(r*m + r^2*s^2/2)", "exp(r*m + r^2*s^2)"),
    ("E(abs(m*z))", "abs(m)*sqrt(2/pi)", "m*sqrt(2/pi)"),
    ("P(v < 1)", "min(1, s)/s", "1/s"),
    ("E(abs(dot(a, u)))", "gamma(n/2)/(sqrt(pi)*gamma((n + 1)/2))", "sqrt(2/(pi*n))"),
    ("E(g*sign(dot(a, g)))", "sqrt(2/pi)*a", "a"),
    ("E(dot(g, A @ g)^2)", "trace(A)^2 + 2*trace(A @ A)", "3*trace(A)^2"),
    ("E(dot(g, a)^2*outer(g, g))", "eye(n) + 2*outer(a, a)", "eye(n) + outer(a, a)"),
    ("E(g[0]^2*dot(g, A @ g))", "trace(A) + 2*A[0, 0]", "trace(A)"),
    ("E(outer(g, g)/dot(g, g))", "eye(n)/n", "eye(n)"),
    ("E(g/norm(g))", "zeros(n)", "a"),
    ("E(norm(g)^4)", "n*(n + 2)", "3*n^2"),
    ("P(w[0] > 0 and w[1] > 0)", "1/4 + asin(r)/(2*pi)", "(1 + r)/4"),
    ("E(max(y, z))", "1/sqrt(pi)", "sqrt(2/pi)"),
    ("Integral(sin(s*t)/t, (t, 0, oo))", "pi/2", "pi*s/2"),
    ("Integral(abs(cos(t)), (t, 0, 4*pi))", "8", "4"),
]


@pytest.mark.parametrize(("left", "right", "wrong"), VALUES)
def test_the_table_gives_the_value(left, right, wrong):
    true, false = goal(f"{left} == {right}"), goal(f"{left} == {wrong}")
    assert closes(true, "evaluate", true.conclusion.args[0])
    assert not closes(false, "evaluate", false.conclusion.args[0])


@pytest.mark.parametrize(
    ("text", "point"),
    [
        ("E(exp(s*z^2))", {"s": 1}),
        ("E(abs(z)^m)", {"m": -1}),
        ("E(z/m)", {"m": 0}),
        ("E(1/z - 1/z)", {}),
        ("E(y/z)", {}),
        ("E(sqrt(m*z^2))", {"m": -1}),
        ("E(1/norm(g))", {"n": 1}),
        ("E(g[1]*dot(g, A @ g))", {"n": 1}),
        ("E(g[1]^2)", {"n": 1}),
        ("Integral(t^m, (t, 1, oo))", {"m": -1}),
        ("Integral(exp(m*t), (t, 0, oo))", {"m": 0}),
        ("Integral(1/t^2, (t, m, 1))", {"m": -1}),
        ("Integral(cos(t)/t, (t, 0, oo))", {}),
    ],
)
def test_a_formula_is_not_granted_where_there_is_no_value(text, point):
    g, values = goal(f"{text} == 0"), {name: num(k) for name, k in point.items()}
    part = g.conclusion.args[0]
    try:
        *needs, _ = apply("integrals.evaluate", g, {"part": part}).subgoals
    except Refused:
        return
    assert decide(at(all_of(need.conclusion for need in needs), values)) is not Outcome.TRUE


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("Integral(1/(t^2 + s^2), (t, 0, oo)) == pi/(2*s)", "Integral(1/(t^2 + s^2), (t, 0, oo)) == pi/2"),
        ("E(z*tanh(s*z)) == s*E(1 - tanh(s*z)^2)", "E(z*tanh(s*z)) == E(1 - tanh(s*z)^2)"),
        ("Sum(1/k^(1 + s), (k, 1, oo)) <= 1 + 1/s", "Sum(1/k^(1 + s), (k, 1, oo)) <= 1/s"),
        ("Sum(1/k^2, (k, n + 1, oo)) <= 1/n", "Sum(1/k^2, (k, n, oo)) <= 1/n"),
        ("E(tanh(x))^2 <= E(tanh(x)^2)", "E(tanh(x))^2 >= E(tanh(x)^2)"),
        ("E(tanh(s*z)*erf(y)^2) == 0", "E(tanh(s*z)^2*erf(y)^2) == 0"),
        ("Integral(exp(-t^4), (t, 0, s)) <= s", "Integral(exp(-t^4), (t, 0, m)) <= m"),
        ("Sum(1/(k*(k + 1)), (k, n, oo)) == 1/n", "Sum(1/(k*(k + 1)), (k, n, oo)) == 1"),
        ("Sum(k*r^k, (k, 0, oo)) == r/(1 - r)^2", "Sum(k*r^k, (k, 0, oo)) == 1/(1 - r)^2"),
        (
            "Limit(Integral(c*exp(-c*t), (t, 0, 1)), c, oo) == 1",
            "Limit(Integral(c*exp(-c*t), (t, 0, 1)), c, oo) == 0",
        ),
        ("diff(Integral(exp(-t^4), (t, 0, 2*m)), m) > 0", "diff(Integral(exp(-t^4), (t, 2*m, 0)), m) > 0"),
    ],
)
def test_a_true_claim_is_proved_and_a_false_one_is_not(true, false):
    check(proof(goal(true)), goal(true))
    assert proof(goal(false), 400) is None


def test_a_vector_with_mean_zero_has_to_be_integrable():
    g = goal("E(g/dot(g, g)) == zeros(n)")
    assert not closes(g, "evaluate", g.conclusion.args[0])


def test_symmetry_needs_integrability():
    for text in ("E(1/z) == 0", "E(z*exp(z^4)) == 0", "E(tan(z)) == 0"):
        g = goal(text)
        assert not closes(g, "linear", g.conclusion.args[0])


def test_a_term_of_high_degree_is_not_sent_to_sympy():
    g = goal("1 == 1")
    assert antidifference(g, var("t"), formula("1/(t*(t + 1))")) is not None
    assert antidifference(g, var("t"), formula("1/t^100000")) is None


@pytest.mark.parametrize(("order", "true"), [("<", True), ("<=", False)])
def test_only_a_strictly_increasing_function_keeps_signs(order, true):
    rising = f'forall(s, "real", forall(t, "real (s, oo)", f(s) {order} f(t)))'
    g = statement(
        "E(z*sign(f(z) - f(0))) == sqrt(2/pi)",
        forall={"f": "function"},
        random={"z": RANDOM["z"]},
        assume=[rising],
    )
    assert (proof(g.core(), 1200 if true else 200) is not None) is true


def test_quadrature_covers_a_bounded_parameter():
    def below(bound):
        return statement(f"E(tanh(s*z)^2) < {bound}", forall={"s": "real [1, 2]"}, random={"z": RANDOM["z"]})

    assert check(proof(below("0.7")), below("0.7")).numeric
    assert proof(below("0.635"), 400) is None
