"""No formula is both proved and refuted."""

import pytest

from verify.judge.evidence import Shows, Witness
from verify.judge.examine import examine
from verify.judge.kernel import check
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover
from verify.search.stages import explore


class Unwary(Prover):
    """Offers false goals to the rules, which the real prover's sampling would spare them."""

    def looks_false(self, goal):
        return False


@pytest.mark.parametrize("kind", [{}, {"polynomial": True}, {"matrices": True}])
def test_no_random_formula_is_both_proved_and_refuted(formulas, kind):
    proved, broken = set(), set()
    for seed in range(25):
        formula = formulas(seed, **kind).statement()
        proof = Unwary().run(formula, steps=200, cost=Cost.MODERATE)
        if proof is not None:
            check(proof, formula)
            proved.add(seed)
        witnesses = (f for f in explore(formula, stage=0, seed=seed) if isinstance(f, Witness) and f.proof)
        if any(examine(formula, witness).shows is not Shows.EXAMPLE for witness in witnesses):
            broken.add(seed)
    assert proved.isdisjoint(broken)
    assert proved and broken


def test_the_pseudoinverse_of_an_outer_product_is_rewritten_in_finite_time():
    forall = {"n": "integer [1, oo)", "c": "vector(n)", "x": "vector(n)"}
    claim = statement("rank(outer(c, x)) == 0", forall=forall, assume=["c != 0", "x != 0"])
    assert Unwary().run(claim, steps=200, cost=Cost.MODERATE) is None
