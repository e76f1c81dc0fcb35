"""Induction proves true claims on sums and recursions."""

import pytest

from verify.judge.evidence import Shows
from verify.judge.kernel import check
from verify.judge.witnesses import obligation
from verify.language.tree import num
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover
from verify.search.functions import family

HALVING = {"a": {"index": "t", "from": 0, "start": "0", "next_at_most": "a[t]/2 + 1"}}


def goal(show, *assume, sequence=None, **forall):
    forall = {"n": "integer [1, oo)", **forall}
    return statement(show, forall=forall, assume=list(assume), sequence=sequence or {}).core()


def proved(g):
    proof = Prover().run(g, steps=3000, cost=Cost.MODERATE)
    return proof is not None and bool(check(proof, g))


@pytest.mark.parametrize(
    "g",
    [
        goal("Sum(k, (k, 1, n)) == n*(n + 1)/2"),
        goal("Product(1 - 2/(k + 1), (k, 2, n)) == 2/(n*(n + 1))"),
        goal("Sum(r^k, (k, 0, n - 1)) == (1 - r^n)/(1 - r)", "r != 1", r="real"),
        goal("Sum(1/k, (k, n + 1, 2*n)) >= 1/2"),
        goal("Sum(1/k^2, (k, 1, n)) < 1.645"),
        goal("Sum(1/(n + k), (k, 1, n)) <= 1"),
        goal("Sum(k*binomial(n, k), (k, 0, n)) == n*2^(n - 1)"),
        goal("iterate(z -> 3*z/2 - z^3/2, x, n) >= x", x="real [0, 1]"),
        goal("a[n] < 2", sequence=HALVING),
        goal("f(n) <= f(0) - n", 'forall(t, "integer [0, oo)", f(t + 1) <= f(t) - 1)', f="function"),
        goal("bigO(recur(a, t, 1/2, 0, k, a - a^2), 1/k, k, oo)"),
        goal(
            "bigO(recur(z, t, x, 0, n, f(t)*z + z^3) - Product(f(t), (t, 0, n - 1))*x, x^3, x, 0)",
            f="function",
        ),
        goal("recur(v, t, [x, x], 0, n, Matrix([[0, 2], [2, 0]]) @ v) == 2^n*[x, x]", x="real"),
    ],
    ids=range(13),
)
def test_true_claims_are_proved(g):
    assert proved(g)


@pytest.mark.parametrize(
    "text",
    [
        "Limit(recur(v, t, [1, 2], 0, k, v/2)[0], k, oo) == 1",
        "norm(Sum([1, 1]/k, (k, 1, n))) <= 99",
        "norm(Sum(binomial(n, k)*[1, 1], (k, 0, n))) <= 9^9",
    ],
)
def test_false_claims_on_vector_terms_are_passed_over(text):
    assert Prover().run(goal(text), steps=500, cost=Cost.MODERATE) is None


def test_a_sequence_is_shown_to_be_a_counterexample():
    g = goal("a[n] < 1.99", sequence=HALVING)
    point = {"n": num(9), "a": family(g.domains["a"], {})[0]}
    assert proved(obligation(g, Shows.COUNTEREXAMPLE, point))
