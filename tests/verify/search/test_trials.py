"""What a point seems to be where balls cannot tell."""

from random import Random

import pytest

from verify import Claim
from verify.language.tree import node
from verify.search.candidates import Candidates
from verify.search.trials import Result, Trials


@pytest.mark.parametrize(("relation", "seems"), [("<", Result.OUTSIDE), ("<=", Result.FAILS)])
def test_the_edge_of_a_strict_hypothesis_is_no_suspect(relation, seems):
    claim = Claim("c", forall={"x": "real"}, assume=[f"exp(x) {relation} 2"], show="x < 1/2")
    trials, edge = Trials(claim.statement.core()), {"x": node("log", 2)}
    assert trials.result(edge) is Result.SUSPECT
    assert trials.apparently(edge) is seems


@pytest.mark.parametrize(
    ("show", "forall"),
    [
        ("trace(eye(rank(A))) <= n", {"n": "integer [1, oo)", "A": "matrix(n, n)"}),
        ("trace(eye(n)) >= a", {"v": "vector(2)", "a": "real [0, norm(v)]", "n": "integer (a, oo)"}),
    ],
)
def test_large_sizes_give_an_array_to_each_array_that_they_rest_on(show, forall):
    claim = Claim("c", show=show, forall=forall).statement.core()
    point = next(Candidates(Trials(claim), Random(0)).large_sizes())
    assert {name: len(value.shape) for name, value in point.items()} == {
        name: len(domain.shape) for name, domain in claim.variables
    }
