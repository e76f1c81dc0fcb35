"""Each rule of algebra proves a true claim, and refuses a nearby false one or leaves a false subgoal."""

from fractions import Fraction

import pytest

from verify.estimate.questions import counterexample
from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge.kernel import Proof, Refused, apply, check
from verify.language.codec import decode, encode
from verify.language.rewrite import core
from verify.language.tree import all_of, num, var
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover

DOMAINS = {
    **dict.fromkeys("xyzw", "real"),
    **dict.fromkeys("abcd", "real (0, oo)"),
    "u": "real [0, 1]",
    "n": "integer [0, oo)",
    "k": "integer",
    "f": "function",
}
X = var("x")
INCREASING = 'forall(s, "real", forall(t, "real", implies(s < t, f(s) < f(t))))'


def goal(text):
    """A conclusion, with its hypotheses after semicolons."""
    show, *assume = text.split(";")
    whole = statement(show, forall=DOMAINS, assume=assume).core()
    names = frozenset().union(*(e.free for e in whole.formulas))
    return type(whole)(tuple(v for v in whole.variables if v[0] in names), whole.hypotheses, whole.conclusion)


def rules(proof):
    return {proof.rule}.union(*map(rules, proof.premises))


def stopped(rule, text, data=None, **point):
    """Whether the rule refuses, or leaves a subgoal that fails at the point."""
    try:
        subgoals = apply(rule, goal(text), data).subgoals
    except Refused:
        return True
    values = {name: num(Fraction(value)) for name, value in point.items()}
    return any(
        decide(core(all_of(g.facts())), values) is Outcome.TRUE
        and decide(g.conclusion, values) in (Outcome.FALSE, Outcome.UNDEFINED)
        for g in subgoals
    )


@pytest.mark.parametrize(
    "text",
    [
        "a/(1 + x^2) + u*(1 - u) > 0",
        "n*(n + 1)/2 >= n",
        "x^2 - x*y + y^2 >= 0",
        "x^(n + 1) == x*x^n",
        "(a*b)^x == a^x*b^x",
        "2^(2*k) == 4^k",
        "sqrt(x^2) == abs(x)",
        "(-1)^(k^2) == cos(k*pi)",
        "exp(1/a + 1/(a + 1)) == exp(1/a)*exp(1/(a + 1))",
        "log(1 + exp(x)) - log(1 + exp(-x)) == x",
        "tanh(x) == 2/(1 + exp(-2*x)) - 1",
        "sqrt(2 - 2*cos(u)) == 2*sin(u/2)",
        "cos(pi/5) == (1 + sqrt(5))/4",
        "erfc(x) + erfc(-x) == 2",
        "gamma(n + 1/2) == factorial(2*n)*sqrt(pi)/(4^n*factorial(n))",
        "exp(-1)*log(exp(-1)) <= -exp(-1)",
        "mod(k^3 - k, 6) == 0",
    ],
)
def test_simple_claims_trust_nothing(text):
    basis = check(Prover().run(goal(text), steps=600, cost=Cost.CHEAP), goal(text))
    assert (basis.trusts, basis.numeric) == ((), False)


@pytest.mark.parametrize(
    "text",
    [
        "sqrt(x^2 + y^2) <= abs(x) + abs(y)",
        "x > 100; x^2 + 1 < 2*x",
        "exp(x)*exp(y) == exp(1); x + y == 1",
        "(x*z + y*w)^2 + (x*w - y*z)^2 == 1; x^2 + y^2 == 1; z^2 + w^2 == 1",
        "exp((x + y)/2) <= (exp(x) + exp(y))/2",
        "mod(k^2, 4) <= 1",
        "log(a) + log(b) <= 2*log((a + b)/2)",
        "exp(u) <= exp(x)*exp(y); u == x + y",
        f"sign(f(x) - f(y)) == sign(x - y); {INCREASING}",
        'exists(t, "real (0, 1)", cos(t) == t)',
        'exists(t, "real", exp(2*t) == a)',
        'exists(m, "integer [1, oo)", forall(j, "integer [m, oo)", 1/j < a))',
        'not exists(C, "real (0, oo)", forall(t, "real [1, oo)", log(t) <= C))',
    ],
)
def test_true_claims_are_proved(text):
    check(Prover().run(goal(text), steps=8000), goal(text))


@pytest.mark.parametrize(
    ("text", "point"),
    [
        ("u*(1 - u) > 0", {}),
        ("x/x == 1", {"x": 0}),
        ("sqrt(x)^2 == x", {"x": -1}),
        ("sqrt(x) >= 0", {"x": -1}),
        ("sqrt(x^2) == x", {}),
        ("(x^2)^(1/2) == x", {}),
        ("log(x^2) == 2*log(x)", {"x": -1}),
        ("x^n == x*x^(n - 1)", {"x": 0, "n": 0}),
        ("u^a > 0", {}),
        ("0^n == 0", {}),
        ("sign(x)^2 == 1", {}),
        ("asin(sin(x)) == x", {}),
        ("atan(x) + atan(1/x) == pi/2; x != 0", {}),
        ("gamma(x + 1) == x*gamma(x)", {"x": 0}),
        ("binomial(k, k) == 1", {}),
        ("k/2 <= 1; k <= 3", {}),
        ("pi < 3.14159265358", {}),
        ("x != 0; x == 0 or 1/x > 0", {}),
    ],
)
def test_false_or_undefined_claims_are_stopped(text, point):
    rules = [("algebra.signs", None), ("identities.equal", None)]
    for solver in ("nlsat", "smt", "integers"):
        laws = counterexample(goal(text), solver, 100, rich=True).laws
        rules.append(("algebra.z3", {"solver": solver, "steps": 5, "laws": laws}))
    for rule, data in rules:
        assert stopped(rule, text, data, **point), rule


@pytest.mark.parametrize(
    "text",
    [
        "(a*x + b*y + c*z + d*w)^2 <= (a^2 + b^2 + c^2 + d^2)*(x^2 + y^2 + z^2 + w^2)",
        "a/(b + c) + b/(c + d) + c/(d + a) + d/(a + b) >= 2",
        "x^4 + y^4 + z^4 + w^4 + 2 > x*y*z*w + x*y*z + w",
    ],
)
def test_a_sum_of_squares_is_found_and_survives_storage(text):
    from verify.prove.scalars.squares import squares as search

    prover = Prover()
    prover.limit = 4000
    proof = search(goal(text), prover)
    stored = Proof(proof.rule, decode(encode(proof.data)), proof.premises)
    assert "weighted sum" in check(stored, goal(text)).methods
