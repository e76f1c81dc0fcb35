"""Steps that trust z3 give way to weighted sums, which the judge checks exactly."""

from contextlib import closing
from random import Random

import pytest

from verify.estimate.questions import Cores, Session, counterexample
from verify.judge.kernel import Proof, check
from verify.language.codec import decode, encode
from verify.language.logic import normal
from verify.notation.text.claimfile import statement
from verify.prove.engine import Prover
from verify.prove.scalars.algebra import ask_z3
from verify.prove.scalars.exact import without_z3

DOMAINS = {
    **dict.fromkeys("xyz", "real"),
    **dict.fromkeys("ab", "real (0, oo)"),
    **dict.fromkeys("mn", "integer"),
}


def goal(text):
    show, *assume = text.split(";")
    return statement(show, forall=DOMAINS, assume=assume).core().relevant()


def stored(proof):
    return Proof(proof.rule, decode(encode(proof.data)), tuple(map(stored, proof.premises)))


@pytest.mark.parametrize(
    "text",
    [
        "x < z; x <= y; y < z",
        "x*y <= a*b; 0 <= x; x <= a; y <= b",
        "0 < y; x^2 <= y*z; x != 0; 0 <= y",
        "y != 0; x == 0 or 0 < y; 0 < x",
        "x == y; x*z == y*z; z != 0",
        "x/y <= 1; x <= y; 0 < x",
        "1/sqrt(x^2 + a) <= 1/sqrt(a)",
        "abs(x) <= sqrt(a)*sqrt(b); x^2 <= a*b",
        "2*x <= a + b; x^2 <= a*b",
        "0 <= a*z^2 - 2*x*z + b; x^2 <= a*b",
        "sign(a*x - a*y) == sign(x - y)",
        "max(x, 0)*(1 + sign(x)) == x + abs(x)",
        "min(x, y) <= z and z <= max(x, y); (z - x)*(z - y) <= 0",
        "Piecewise((1/x, 1 < x), (x, True)) <= 1",
        "m + 1 <= n; m < x; x < n",
        "1 - x <= exp(-x)",
        "x <= y; atan(x) <= atan(y)",
        "0 <= log(x); y <= x; 1 <= y",
    ],
)
def test_z3_is_no_longer_trusted(text):
    prover = Prover()
    prover.limit = 2000
    first = ask_z3(goal(text), prover, 50)
    assert check(first, goal(text)).trusts == ("z3",)
    assert check(stored(without_z3(first, goal(text))), goal(text)).trusts == ()


def test_a_step_that_changes_nothing_is_passed():
    claim = goal("x < z; x <= y; y < z")
    proof = Proof("logic.normalise", None, (Proof("algebra.z3", {"solver": "nlsat", "steps": 50}),))
    assert check(without_z3(proof, claim), claim).trusts == ()


def test_a_step_that_cannot_be_replaced_stays():
    claim = goal('exists(t, "real", t^3 == x)')
    proof = Proof("algebra.z3", {"solver": "nlsat", "steps": 50})
    assert without_z3(proof, claim) is proof and check(proof, claim).trusts == ("z3",)


def test_weights_are_found_for_true_linear_claims_only():
    rng, outcomes = Random(0), set()

    def comparison():
        left = " + ".join(f"({rng.randint(-2, 2)})*{name}" for name in "xy")
        return f"{left} {rng.choice(['<', '<=', '<=', '==', '!='])} {rng.randint(-1, 1)}"

    for _ in range(40):
        claim = goal(";".join(comparison() for _ in range(4)))
        offered = Proof("algebra.z3", {"solver": "nlsat", "steps": 50})
        found, true = without_z3(offered, claim), counterexample(claim, "nlsat", 50).status == "unsat"
        assert (found is not offered) == true, claim
        assert not true or check(found, claim).trusts == ()
        outcomes.add(true)
    assert outcomes == {True, False}


def test_a_core_keeps_only_what_is_needed_and_by_choice_the_later():
    claim = goal("x*y < 0; a < b; x^2 < x; 0 < x; y < z; y < 0; z < a")
    denial, listed = normal(claim.conclusion, negated=True), list(claim.hypotheses)
    with closing(Session()) as session:
        cores = Cores(claim, session, lambda _: None)
        assert cores.needed([denial], listed, listed) == [listed[2], listed[4]]
        assert cores.core([denial], listed[:4]) is None


@pytest.mark.parametrize(
    ("text", "roundable"),
    [
        ("x < y; m < n; n <= 3", True),
        ("m + n != 1; m == n", False),
        ("2*m != 1", False),
        ("x != 1/2; m == x", False),
        ("m^2 != 2", False),
    ],
)
def test_integers_are_asked_about_unless_they_are_only_ordered(text, roundable):
    relaxed = counterexample(goal(text), "nlsat", 50)
    assert relaxed.status == "sat" and relaxed.roundable == roundable
    assert counterexample(goal(text), "integers", 50).status == ("sat" if roundable else "unsat")
