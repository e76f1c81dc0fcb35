"""Inequalities and identities of the kind found in competitions and handbooks, each beside a false one."""

from dataclasses import replace
from fractions import Fraction
from itertools import product
from random import Random

import pytest

from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.evaluate.smt.axioms import ranges, taylor
from verify.judge.kernel import check
from verify.language.domains import interval
from verify.language.statement import Statement
from verify.language.tree import all_of, le, lt, node, num, total, var
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover
from verify.prove.scalars import cones
from verify.prove.scalars.normal_form import NormalForm

FORALL = dict.fromkeys("abc", "real (0, oo)") | {
    "f": "function",
    "x": "real",
    "z": "real (0, 1)",
    "n": "integer [0, oo)",
}
NORM = "sqrt(a^2 + 8*b*c)", "sqrt(b^2 + 8*c*a)", "sqrt(c^2 + 8*a*b)"
# Hypotheses and a conclusion with a blank, what makes it true and what false, and a method of the proof.
CLAIMS = [
    ("(a*b + b*c + c*a)*(1/(a + b)^2 + 1/(b + c)^2 + 1/(c + a)^2) >= {}", "9/4", "2.2501", "ordering"),
    ("a*b*c == 1; 1/(a^3*(b + c)) + 1/(b^3*(c + a)) + 1/(c^3*(a + b)) >= {}", "3/2", "1.501", "ordering"),
    ("a + b + c == 3; sqrt(a) + sqrt(b) + sqrt(c) >= {}*(a*b + b*c + c*a)", "1", "1.001", "ordering"),
    ("a + b > c; b + c > a; c + a > b; a^2*b*(a - b) + b^2*c*(b - c) + c^2*a*(c - a) {} 0",
     ">=", ">", "ordering"),
    ("a^2 + b^2 >= 2; a^3/b + b^3/a >= {}", "2", "2.001", ""),
    (f"a/{NORM[0]} + b/{NORM[1]} + c/{NORM[2]} >= {{}}", "1", "1.001", "ordering"),
    ("a + b == 1; a*log(a) + b*log(b) >= -log({})", "2", "1.999", "weighted sum"),
    ("a^2 == 1 + z^2; atan(z) >= {}*z/a", "1", "1.001", ""),
    ("2^x*4^(2*x) == 8^5; x == {}", "3", "4", ""),
    ('forall(i, "integer", f(i + 1) == 2*f(i) + i); f(0) == 1; f(6) == {}', "121", "120", ""),
    ("cos(z) < (sin(z)/z)^{}", "3", "4", ""),
    ("a != 1; log(a)/(a - 1) <= {}/sqrt(a)", "1", "0.999", "monotonicity"),
    ("binomial(x + 1, n + 1) == binomial(x, n) + binomial(x, n + {})", "1", "2", "algebraic identity"),
    ("binomial(n, floor(x)) <= 2^n - {}", "0", "1", ""),
    ("gamma(z)*gamma(1 - z) == pi/sin({}*pi*z)", "1", "1/2", "closed forms"),
    ("Sum((-1)^k/(2*k + 1), (k, 0, oo)) == pi/{}", "4", "3", "closed forms"),
    ("Sum((-1)^k*z^(2*k + 1)/(2*k + 1), (k, 0, oo)) == {}(z)", "atan", "sin", "closed forms"),
    ("Sum((-1)^k*z^(2*k + 1)/factorial(2*k + 1), (k, 0, oo)) == {}(z)", "sin", "atan", "closed forms"),
    ("Product(1 - z^2/k^2, (k, 1, oo)) == sin(pi*z)/({}*z)", "pi", "3", "closed forms"),
    ("not is_integer(x); Sum(1/(k + x)^2, (k, 0, oo)) == polygamma(1, x + {})", "0", "1", "closed forms"),
]  # fmt: skip


class Credulous(Prover):
    """It tries no sample points, so only the rules stand between it and a false claim."""

    def looks_false(self, goal):
        return False


def goal_of(text):
    *assume, show = text.split(";")
    goal = statement(show, forall=FORALL, assume=assume).core()
    used = frozenset().union(*(e.free for e in goal.formulas))
    return replace(goal, variables=tuple(pair for pair in goal.variables if pair[0] in used))


@pytest.mark.parametrize(("text", "true", "false", "method"), CLAIMS)
def test_the_true_claim_is_proved_and_not_the_false(text, true, false, method):
    goal = goal_of(text.format(true))
    proof = Prover().run(goal, steps=2500, cost=Cost.MODERATE)
    assert proof is not None
    assert any(name.startswith(method) for name in check(proof, goal).methods)
    assert Credulous().run(goal_of(text.format(false)), steps=250, cost=Cost.MODERATE) is None


def random_inequality(rng):
    x, y = var("x"), var("y")

    def polynomial():
        return total(rng.randint(-2, 3) * rng.choice([num(1), x, y, x * y, x * x, y * y]) for _ in range(2))

    def side():
        p, q = polynomial(), polynomial()
        return rng.choice([p, p / q, q * node("sqrt", p), p + node("abs", q), (p * p) ** Fraction(1, 3) + q])

    domains = [interval(), interval(0), interval(0, closed=(False, False)), interval(0, 1), interval(None, 0)]
    facts = [rng.choice([le, lt])(0, polynomial())] * rng.randrange(2)
    variables = tuple((name, rng.choice(domains)) for name in "xy")
    return Statement(variables, tuple(facts), rng.choice([le, lt])(side(), side())).core()


def test_what_cones_show_holds_wherever_it_is_defined(monkeypatch):
    monkeypatch.setattr(cones._Search, "broken", lambda *_: False)
    rng, shown = Random(0), 0
    grid = [num(Fraction(k, 2)) for k in (-6, -2, -1, 0, 1, 2, 4, 9)]
    for _ in range(150):
        goal, prover = random_inequality(rng), Prover()
        prover.limit = 1000
        monkeypatch.setattr(prover, "by", lambda *_, **__: True)
        if cones.fits(goal) and cones.by_cones(goal, prover, 20) and goal.conclusion.free == {"x", "y"}:
            shown += 1
            for point in (dict(zip("xy", p, strict=True)) for p in product(grid, grid)):
                if decide(all_of(goal.facts()), point, precisions=(64,)) is Outcome.TRUE:
                    assert decide(goal.conclusion, point, precisions=(64,)) is not Outcome.FALSE, (
                        goal,
                        point,
                    )
    assert shown >= 5


@pytest.mark.parametrize("name", ["sin", "cos", "atan", "exp", "log"])
def test_taylor_bounds_hold_far_from_the_centre_too(name):
    for length, x in product((1, 2, 5), (-30, -3, Fraction(-1, 2), Fraction(1, 9), Fraction(3, 2), 4, 30)):
        if name != "log" or x > 0:
            assert decide(all_of(facts := taylor(node(name, x), num(length)))) is Outcome.TRUE and facts


def test_the_laws_of_binomials_hold_at_negative_and_fractional_arguments():
    x, n = var("x"), var("n")
    goal = Statement((("x", interval()), ("n", interval(0, integers=True))), (), le(0, 1))
    for i, j in product(range(-1, 3), repeat=2):
        y = node("binomial", x + i, n + j)
        algebra = NormalForm(goal, y)
        facts = all_of([node("eq", y, algebra.expression(algebra.forms([y])[0])), *ranges(y)])
        for point in product((-3, -1, Fraction(-1, 2), 0, 1, 4), (0, 1, 3)):
            assert decide(facts, dict(zip("xn", map(num, point), strict=True))) not in (
                Outcome.FALSE,
                Outcome.UNDEFINED,
            )
