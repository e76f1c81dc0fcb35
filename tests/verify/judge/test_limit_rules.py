"""Expansions agree with values far out, and the rules on limits decide true claims and deny false ones."""

from fractions import Fraction
from random import Random

import pytest
from flint import arb, ctx

from verify.evaluate.analysis.arithmetic import decide, enclose
from verify.evaluate.asymptotics.expansions import NoValue
from verify.evaluate.asymptotics.partial_sums import PartialSums
from verify.evaluate.point.ball import Outcome
from verify.judge.kernel import Refused, apply, check
from verify.language.codec import decode, encode
from verify.language.errors import Undecided, Undefined
from verify.language.rewrite import core
from verify.language.tree import all_of, negation, node, num, truth, var
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover
from verify.prove.scalars.normal_form import NormalForm

X, Y = var("x"), var("y")
UNARY = "exp log sqrt sin cos tan atan asin acos sinh cosh tanh erf erfc abs sign gamma loggamma floor neg"


def goal(show, *assume, **forall):
    return statement(show, forall=forall, assume=list(assume)).core()


def shown(g, conclusion):
    g = g.showing(conclusion)
    proof = Prover().run(g, steps=1500, cost=Cost.CHEAP)
    return proof is not None and bool(check(proof, g))


def random_formula(rng, depth):
    if not depth:
        return rng.choice([Y, 1 / Y, 1 / Y, Y + 1, num(2), num(Fraction(-1, 2)), 1 - 1 / Y])
    if rng.random() < 0.5:
        return node(rng.choice(UNARY.split()), random_formula(rng, depth - 1))
    op = rng.choice(["add", "sub", "mul", "div", "pow", "max", "min"])
    return node(op, random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth)))


def compared_with_values(e, order, points=(10**3 + 1, 10**6 + 1, 10**12 + 1), domain="real [1, oo)"):
    """Whether a germ could be compared. Its error over its remainder must not grow along the points."""
    germs = PartialSums(g := goal("y > 0", y=domain), Y, order, NormalForm(g))
    try:
        germ = germs.of(core(e))
    except NoValue:
        germ = None
    except (Undecided, Undefined):
        return False
    if any(decide(c) is Outcome.FALSE for c in germs.conditions if c.op == "defined"):
        return False
    outcome = decide(node("defined", e), {"y": num(points[-1])}, precisions=(2048,))
    assert outcome is not (Outcome.TRUE if germ is None else Outcome.FALSE), e
    if germ is None:
        return True
    scale = germs.formula([(germ.remainder, germs.algebra.one)]) if germ.remainder else num(1)
    error = core(node("abs", e - germs.formula(germ.terms)) / scale)
    try:
        with ctx.workprec(2048):
            *early, last = (arb(enclose(error, {"y": num(y)}, precision=2048)) for y in points)
    except (Undecided, Undefined):  # An early point may lie outside the domain, or a value overflow.
        return False
    assert not last > (20 * (sum(early) + 1) if germ.remainder else 0), e
    return True


def test_germs_of_random_formulas_match_their_values():
    rng = Random(0)
    assert sum(compared_with_values(random_formula(rng, 3), rng.choice([2, 3, 5])) for _ in range(120)) > 50


@pytest.mark.parametrize(
    "text",
    [
        "Sum(1/k, (k, y + 1, 2*y))",
        "Sum(log(k)/sqrt(k), (k, y, 3*y))",
        "Sum(2^k/k, (k, 1, y))",
        "Sum(sqrt(k)/y^2, (k, y, 2*y))",
        "Sum(factorial(k), (k, 1, y))",
        "Sum(exp(sqrt(k)), (k, 1, y))",
        "Product(1 + 1/k, (k, 1, 2*y))/Product(1 + 1/k, (k, 1, y))",
        "recur(a, t, 1, 0, y, a/2 + 1/(t + 1))",
        "binomial(2*y, y)",
    ],
)
def test_germs_of_sums_match_their_values(text):
    e = goal(f"{text} == 0", y="integer [1, oo)").conclusion.args[0]
    assert compared_with_values(e, 4, (30, 60, 1500), "integer [1, oo)")


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("Limit(sin(x)/x, x, 0) == 1", "Limit(sin(x)/x, x, 0) == 0"),
        ("Limit(1/x^2, x, 0) == oo", "Limit(1/x, x, 0) == oo"),
        ("Limit(x + sin(x), x, oo) == oo", "Limit(x*(1 + sin(x)), x, oo) == oo"),
        ("Limit(x*sin(1/x), x, 0) == 0", "bigO(x*sin(x), 1, x, oo)"),
        ("bigO(sin(h)*cos(h/2) - h, h^3, h, 0)", "littleo(sin(h)*cos(h/2) - h, h^3, h, 0)"),
        ('littleo(exp(1/x), x^9, x, 0, "-")', "littleo(exp(1/x), x^9, x, 0)"),
        (
            "asymptotic(gamma(p + 1/2)/gamma(p), sqrt(p), p, oo)",
            "bigO(gamma(p + 1/2)/gamma(p) - sqrt(p), 1/p, p, oo)",
        ),
        ("asymptotic(erfc(x), exp(-x^2)/(x*sqrt(pi)), x, oo)", "asymptotic(erfc(x), exp(-x^2)/x, x, oo)"),
        ('Limit(sin(pi*n), n, oo, "integer") == 0', 'littleo(sin(pi*n), 1, n, oo, "real")'),
        ("bigO(Sum(1/k^2, (k, 1, n)), 1, n, oo)", "bigO(Sum(1/(k*log(k)), (k, 2, n)), 1, n, oo)"),
        (
            "bigO(recur(a, t, 1, 2, k, (1 - 2/t)*a + 1/t^2), 1/k, k, oo)",
            "bigO(recur(a, t, 1, 2, k, (1 - 1/t)*a + 1/t^2), 1/k, k, oo)",
        ),
        ("diff(x*abs(x), (x, 0)) == 0", "diff(x*abs(x) + x, (x, 0)) == 0"),
        (
            'exists(C, "real (0, oo)", forall(x, "real [-1, 1]", abs(sin(x) - x) <= C*abs(x)^3))',
            'exists(C, "real (0, oo)", forall(x, "real [-1, 1]", abs(sin(x) - x) <= C*x^4))',
        ),
        (
            'exists(N, "integer [1, oo)", forall(n, "integer [N, oo)", n^10 <= 1.1^n))',
            'exists(N, "integer [1, oo)", forall(n, "integer [N, oo)", n^0.1 <= log(n)^5))',
        ),
    ],
)
def test_a_true_claim_is_proved_and_a_nearby_false_one_denied(true, false):
    true, false = goal(true), goal(false)
    assert shown(true, true.conclusion)
    assert shown(false, negation(false.conclusion))


@pytest.mark.parametrize(
    "text",
    [
        "Limit(sin(1/x), x, 0)",
        "Limit(x*sin(1/x)/sin(1/x), x, 0)",
        "Limit(abs(x)/x, x, 0)",
        "Limit((-1)^n, n, oo)",
        "Limit(1/x^2, x, 0)",
        "Limit(sqrt(x), x, 0)",
        "diff(abs(x), (x, 0))",
        "diff(x^(3/2), (x, 0))",
        "diff(x + (-x^2)^(3/2), (x, 0))",
        "diff(x*abs(x), (x, 0), 2)",
    ],
)
def test_what_has_no_value_is_shown_to_have_none(text):
    g = goal(f"{text} == 0")
    assert shown(g, negation(node("defined", g.conclusion)))
    with pytest.raises(Refused):
        apply("limits.expand", g, {"part": g.conclusion.args[0], "order": 4})


def test_a_generic_answer_needs_its_sign():
    text = "Limit(a^2*x/(a^2*x + 1), x, oo) == 1"
    anywhere, apart = goal(text, a="real"), goal(text, "a != 0", a="real")
    with pytest.raises(Refused):
        apply("limits.expand", anywhere, {"part": anywhere.conclusion.args[0], "order": 4})
    assert shown(apart, apart.conclusion)


def test_the_constants_of_a_limit_must_be_defined():
    g = goal("Limit(log(a)/x, x, oo) == 0", a="real")
    subgoals = apply("limits.expand", g, {"part": g.conclusion.args[0], "order": 4}).subgoals
    assert decide(all_of(s.conclusion for s in subgoals), {"a": num(-1)}) is Outcome.FALSE


@pytest.mark.parametrize(
    ("assumed", "usable"),
    [
        ("bigO(f(x) - x, x^3, x, 0)", True),
        ("bigO(f(x) - x, x^2, x, 0)", False),
        ('bigO(f(x) - x, x^3, x, 0, "+")', False),
        ("bigO(f(x) - x, x^3, x, 1)", False),
    ],
)
def test_an_assumed_rate_serves_only_at_its_own_point_and_order(assumed, usable):
    g = goal("bigO(sin(f(x)) - x, x^3, x, 0)", assumed, f="function")
    try:
        found = apply("limits.expand", g, {"part": g.conclusion, "order": 4}).subgoals[0].conclusion
    except Refused:
        found = None
    assert found is (truth(True) if usable else None)


def test_the_data_survive_storage():
    g = goal("bigO(x*sin(x), 1, x, oo)")
    data = decode(encode({"part": g.conclusion, "order": 2, "probes": [(2 * node("pi"), node("pi") / 2)]}))
    assert apply("limits.expand", g, data).subgoals[0].conclusion is truth(False)


@pytest.mark.parametrize(
    ("body", "domain", "true"),
    [
        ("C*x^2.01 < 1 - cos(x)", "real (0, 1]", True),
        ("C*x^2 < 1 - cos(x)", "real (0, 1]", False),
        ("C*x^2.01 < cos(x) - 1", "real (0, 1]", False),
        ("C*x^2.01 < 1 - cos(x)", "real [1/2, 1]", False),
        ("C/x < recur(a, t, 1, 2, x, (1 - 1/t)*a + 1/t^2)", "integer [2, oo)", True),
        ("x^2 > C*x + C and 2^x > C", "integer [-3, oo)", True),
    ],
)
def test_a_constant_is_overtaken_however_slowly(body, domain, true):
    g = goal(f'exists(x, "{domain}", {body})', C="real (0, oo)")
    assert shown(g, g.conclusion) is true


@pytest.mark.parametrize(("value", "true"), [(0, True), (1, False)])
def test_the_limit_of_a_recursion_follows_from_a_bound(value, true):
    g = goal(f"Limit(recur(a, t, 1/2, 0, k, a - a^2), k, oo) == {value}")
    assert shown(g, g.conclusion) is true
