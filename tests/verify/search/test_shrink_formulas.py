"""A suggested witness may give an array by a formula."""

from verify import Claim, check


def test_a_size_is_not_lowered_under_an_array_that_is_a_formula():
    claim = Claim(
        "product",
        forall={"n": "integer [1, oo)", "A": "matrix(n, n)", "v": "vector(n)"},
        assume=["A @ v == v"],
        show="trace(A) < 2",
        starts=[{"n": 2, "A": "Matrix([[0, 1], [1, 0]]) @ Matrix([[0, 1], [1, 0]])", "v": "[1, 2]"}],
    )
    assert check(claim, budget=300).verdict == "refuted"
