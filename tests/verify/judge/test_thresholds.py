"""What holds near an end holds somewhere, and beyond a threshold."""

import pytest

from verify.judge.kernel import check
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover


def proof_of(text):
    goal = statement(text, forall={"e": "real (0, oo)"}).core()
    return goal, Prover().run(goal, steps=600, cost=Cost.CHEAP)


@pytest.mark.parametrize(
    "text",
    [
        'exists(x, "real (0, 1)", e*x^(1/9)*log(x)^4 < 10^-9*e^2)',
        'exists(x, "real [-3, 3]", x > 1 and 1/(x - 1)^(1/99) > exp(e))',
        'exists(x, "integer", log(log(-x)) > e)',
        'exists(N, "real (0, oo)", forall(x, "real [N, oo)", log(x)^9 < e*x))',
        'exists(N, "integer [1, oo)", forall(x, "real (N, oo)", log(x)^9 < e*x))',
        'exists(N, "real", forall(n, "integer [N, oo)", log(n)^9 < e*n))',
        'exists(N, "integer", forall(n, "integer [1, oo)", n < N or log(n)^9 < e*n))',
        'exists(N, "real", forall(x, "real", x <= N or sqrt(x) < 2 or log(x)^9 < e*x))',
        'exists(d, "real (0, oo)", forall(x, "real (0, d)", x*log(x)^8 < e))',
        'exists(d, "real (0, 1)", forall(x, "real (0, d]", x*log(x)^8 < e))',
        'exists(d, "real (0, oo)", forall(x, "real (0, 2)", d <= x or x*log(x)^8 < e))',
    ],
)
def test_a_claim_follows_from_an_expansion(text):
    goal, proof = proof_of(text)
    assert "asymptotic expansion" in check(proof, goal).methods


@pytest.mark.parametrize(
    "text",
    [
        'exists(N, "real (0, 1)", forall(x, "real [N, oo)", x > 9))',
        'exists(N, "real (0, oo)", forall(x, "real [N, oo)", x > 2*N))',
        'exists(d, "real (0, 1)", forall(x, "real [0, d)", x > 0))',
        'exists(d, "real (0, 0)", forall(x, "real (0, d)", x < 1))',
    ],
)
def test_a_false_threshold_is_not_found(text):
    assert proof_of(text)[1] is None
