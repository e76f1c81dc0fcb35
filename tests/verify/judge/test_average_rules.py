"""Weighted means, greatest entries and convex sums: true claims are proved."""

import pytest

from verify.judge.kernel import check
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover

DOMAINS = {"m": "integer [1, oo)", "x": "vector(m)", "p": "simplex(m)", "c": "real"}
MEAN = "Sum(p[i]*x[i], (i, 0, m - 1))"
POWERS = "Sum(p[i]*x[i]^t, (i, 0, m - 1)) - 1"


def goal(show, *assume):
    return statement(show, forall=DOMAINS, assume=list(assume)).core()


@pytest.mark.parametrize(
    "claim",
    [
        (f"{MEAN} < max(x)", "min(p) > 0", "min(x) < max(x)"),
        ("Sum(p[i]*(abs(x[i])*abs(c))^m, (i, 0, m - 1)) == abs(c)^m*Sum(p[i]*abs(x[i])^m, (i, 0, m - 1))",),
        (
            f"defined(root({POWERS}, (t, 0, oo)))",
            "min(p) > 0",
            "min(x) > 0",
            "max(x) > 1",
            "Sum(p[i]*log(x[i]), (i, 0, m - 1)) < 0",
        ),
        (f"defined(root({POWERS}, (t, 0, oo)))", "min(p) > 0", "min(x) == 0", "max(x) > 1"),
    ],
)
def test_true_claims_are_proved(claim):
    proof = Prover().run(goal(*claim), steps=4000, cost=Cost.MODERATE)
    assert proof is not None
    check(proof, goal(*claim))
