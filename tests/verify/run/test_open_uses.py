"""Claims that are used with open variables, in proofs and in refutations."""

import pytest

from verify import Claim
from verify.judge.evidence import Shows
from verify.judge.kernel import check
from verify.judge.witnesses import obligation
from verify.math import (
    E,
    Eq,
    Exists,
    Functions,
    Normal,
    Rational,
    Real,
    bigO,
    function,
    oo,
    random,
    sin,
    symbols,
)
from verify.prove.engine import Cost
from verify.run.lemmas import Lemmas

x, t = symbols("x t")
f, z = function("f"), random("z", Normal(0, 1))


def ratio(value):
    return value / (1 + value**2)


@pytest.mark.parametrize(
    ("domain", "bound", "holds"),
    [(Real, Rational(1, 2), True), (Real, Rational(1, 3), False), (Real.at_least(3), Rational(1, 3), False)],
)
def test_a_lemma_is_used_under_a_mean_only_if_it_is_true_and_covers_each_draw(domain, bound, holds):
    lemma = Claim("each", forall={x: domain}, show=abs(ratio(x)) <= bound)
    claim = Claim(
        "mean", forall={f: Functions()}, show=abs(E(ratio(f(z)))) <= bound, uses=[(lemma, {x: ...})]
    )
    certificate = Lemmas({Cost.CHEAP: 600}).certificate(claim.as_lemma(), Cost.CHEAP)
    assert (certificate is not None) == holds
    assert not holds or certificate.earlier


@pytest.mark.parametrize(("scale", "refuted"), [(1 / t, True), (1, False)])
def test_a_counterexample_is_checked_with_the_claims_that_are_used(scale, refuted):
    mean = E(2 + sin(t * z**3))
    lemma = Claim("stays", forall={t: Real}, show=abs(mean - 2) <= 1)
    claim = Claim("rate", show=bigO(mean, scale, t, oo), uses=[(lemma, {t: ...})], hints=[1])
    goal = obligation(claim.statement.core(), Shows.COUNTEREXAMPLE, {})
    proof = Lemmas({Cost.CHEAP: 600}).refutation(claim.as_lemma(), {}, goal, Cost.CHEAP)
    assert (proof is not None) == refuted
    assert not refuted or "comparison" in check(proof, goal).methods


@pytest.mark.parametrize(("least", "holds"), [(0, True), (1, False)])
def test_a_lemma_is_used_at_what_a_hypothesis_says_exists(least, holds):
    """Its conclusion does not mention t, so only its hypothesis can choose it."""
    is_a_square = Eq(x, f(t) ** 2)
    forall = {f: Functions(), x: Real}
    lemma = Claim("square", forall={**forall, t: Real}, assume=[is_a_square], show=x >= 0)
    claim = Claim(
        "some",
        forall=forall,
        assume=[Exists(t, Real, is_a_square)],
        show=x >= least,
        uses=[(lemma, {t: ...})],
    )
    certificate = Lemmas({Cost.CHEAP: 600}).certificate(claim.as_lemma(), Cost.CHEAP)
    assert (certificate is not None) == holds
    assert not holds or certificate.proofs[0].premises[0].rule == "citations.use"
