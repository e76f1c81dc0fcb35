"""Boxes, derivatives, Stirling's series and roots: true claims are proved, and false steps are stopped."""

from fractions import Fraction

import pytest
from flint import arb, ctx, fmpq

from verify.evaluate.analysis.arithmetic import decide, enclose
from verify.evaluate.point.ball import Outcome
from verify.judge.kernel import apply, check
from verify.language.errors import Undecided, Undefined
from verify.language.tree import node, num, var, walk
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover
from verify.symbolic.tables.series import stirling

X = var("x")
SCHULZ = "iterate(z -> 3.4445*z - 4.775*z**3 + 2.0315*z**5, x, 5)"
KAPPA = "gamma(p/2)/(sqrt(pi)*gamma((p + 1)/2))"
CRAMER = "root(0.5*0.5**t + 0.5*b**t - 1, (t, 0, oo))"


def goal(text):
    """A conclusion, then domains such as `x: real`, then hypotheses, with semicolons between."""
    show, *rest = map(str.strip, text.split(";"))
    domains = dict(part.split(": ") for part in rest if ": " in part)
    return statement(show, forall=domains, assume=[part for part in rest if ": " not in part]).core()


def rules(proof):
    return {proof.rule}.union(*map(rules, proof.premises))


def root_in(text):
    return next(e for e in walk(goal(text).conclusion) if e.op == "root")


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("boxes.cover", f"{SCHULZ} <= 1.21; x: real [0, 1]"),
        ("boxes.cover", "acos(x)/pi >= 0.878*(1 - x)/2; x: real [-1, 1]"),
        ("monotone.slope", "log(1 + x) >= x - x**2/2; x: real [0, oo)"),
        ("monotone.slope", "erfc(x) < exp(-x**2)/(x*sqrt(pi)); x: real (0, oo)"),
        ("monotone.concave", "gamma(x + s) <= x**s*gamma(x); x: real (0, oo); s: real [0, 1]"),
        ("monotone.factor", "cosh(x) <= exp(x**2/2); x: real"),
        ("monotone.factor", "(1 + x)*log(1 + x) - x >= x**2/(2 + 2*x/3); x: real [0, oo)"),
        ("logic.divide", "(1 - x)**k <= exp(-k*x); x: real [0, 1]; k: integer [0, oo)"),
        ("citations.use", "n**(1/n) <= 3**(1/3); n: integer [1, oo)"),
        ("logic.divide", "p*log(p/q) + (1 - p)*log((1 - p)/(1 - q)) >= 2*(p - q)**2; "
         "p: real (0, 1); q: real (0, 1)"),
        ("algebra.laws", f"{KAPPA} > sqrt(2/(pi*p)); p: integer [1, oo)"),
        ("logic.rewrite", "root(0.5*0.5**t + 0.5*(a*(1.6/a))**t - 1, (t, 0, oo)) < 0.7; a: real (0, oo)"),
        ("roots.unique", "defined(root(a - a*t**3, (t, 0, oo))); a: real (0, oo)"),
        ("roots.unique", "defined(root(a*(t - 1), (t, 0, 2))); a: real; a != 0"),
        ("roots.unique", f"{CRAMER} > 0; b: real [1.2, 1.9]"),
    ],
)  # fmt: skip
def test_a_true_claim_is_proved(rule, text):
    proof = Prover().run(goal(text), steps=2500, cost=Cost.CHEAP)
    assert proof is not None and rule in rules(proof)
    check(proof, goal(text))


@pytest.mark.parametrize(
    "text",
    [
        f"{SCHULZ} <= 1.2; x: real [0, 1]",
        "log(1 + x) > x - x**2/2; x: real [0, oo)",
        "log(1 + x) >= x - x**2/2; x: real [-0.000001, oo)",
        "cosh(x) <= exp(0.499999*x**2); x: real",
        "log(x) <= x**0.01; x: real [10**9, oo)",
        "(1 + 1/n)**n < 2.7182818; n: integer [1, oo)",
        f"{KAPPA} > 1.000001*sqrt(2/(pi*p)); p: integer [1, oo)",
        f"{CRAMER} > 0; b: real [1.2, 2]",
    ],
)
def test_a_nearby_false_claim_has_none_even_if_samples_miss_it(text, monkeypatch):
    monkeypatch.setattr(Prover, "looks_false", lambda *_: False)
    monkeypatch.setattr("verify.prove.scalars.monotone.plausible", lambda *_: True)
    assert Prover().run(goal(text), steps=400, cost=Cost.CHEAP) is None


GAMMA = node("loggamma", X)


@pytest.mark.parametrize("order", range(4))
@pytest.mark.parametrize("shift", [-1, 0, 3])
def test_the_remainder_of_stirlings_series_alternates(order, shift):
    value = node("polygamma", X, value=order - 1) if order else GAMMA
    for terms in range(5):
        remainder = (-1) ** (terms + order) * (value - stirling(X, order, shift, terms))
        assert all(enclose(remainder, {"x": num(x)}) > 0 for x in (Fraction(11, 10), 4, 300))


def test_a_root_is_enclosed_tightly():
    with ctx.workprec(256):
        expected = {
            "root(t*exp(t) - 1, (t, 0, oo))": arb(1).lambertw(),
            "root(cos(t), (t, 0, pi))": arb.pi() / 2,
            "root(0.5*0**t + 0.5*3**t - 1, (t, 0, oo))": arb(2).log() / arb(3).log(),
            "root(exp(t) - t - 2, (t, -oo, 0))": -2 - (-arb(-2).exp()).lambertw(),
        }
    for text, value in expected.items():
        found = enclose(root_in(f"{text} > 0"))
        assert found.overlaps(value) and found.rad() < 1e-60


def test_a_rational_root_is_exact():
    assert enclose(root_in(f"{CRAMER} > 0; b: real"), {"b": num(Fraction(3, 2))}) == fmpq(1)


@pytest.mark.parametrize(("digits", "outcome"), [("0.6309", Outcome.TRUE), ("0.6310", Outcome.FALSE)])
def test_printed_digits_of_a_root_are_decided(digits, outcome):
    assert decide(goal(f'rounds_to(root(3**t/2 - 1, (t, 0, oo)), "{digits}")').conclusion) is outcome


@pytest.mark.parametrize(
    "text", ["0.5*0.5**t + 0.5*3**t - 1", "(t - 1)*(t - 1.000001)*(t - 5)", "0*t", "t", "sin(t)"]
)
def test_a_root_needs_exactly_one_zero(text):
    with pytest.raises(Undefined):
        enclose(root_in(f"root({text}, (t, 0, 20)) > 0"))


@pytest.mark.parametrize("text", ["1/(t - 1/3)", "floor(t) - 1/2", "(t - sqrt(2))**2*(t - 1)"])
def test_a_pole_a_jump_or_a_hidden_double_zero_gives_no_root(text):
    with pytest.raises((Undecided, Undefined)):
        enclose(root_in(f"root({text}, (t, 0, 2)) > 0"))


@pytest.mark.parametrize(("text", "balls"), [("n**2 < 1000", False), ("2**n < 1000", True)])
def test_a_box_says_whether_it_took_balls(text, balls):
    assert apply("boxes.cover", goal(f"{text}; n: integer [1, 9]"), {"cuts": [None]}).numeric is balls
