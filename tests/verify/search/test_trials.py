"""What a point seems to be where balls cannot tell."""

import pytest

from verify import Claim
from verify.language.tree import node
from verify.search.trials import Result, Trials


@pytest.mark.parametrize(("relation", "seems"), [("<", Result.OUTSIDE), ("<=", Result.FAILS)])
def test_the_edge_of_a_strict_hypothesis_is_no_suspect(relation, seems):
    claim = Claim("c", forall={"x": "real"}, assume=[f"exp(x) {relation} 2"], show="x < 1/2")
    trials, edge = Trials(claim.statement.core()), {"x": node("log", 2)}
    assert trials.result(edge) is Result.SUSPECT
    assert trials.apparently(edge) is seems
