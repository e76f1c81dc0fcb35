"""Induction on a recursion whose state is an array."""

import pytest

from verify import Claim
from verify.judge.kernel import check
from verify.math import Eq, Integer, Matrix, Real, iterate, symbols
from verify.prove.engine import Prover

a, t = symbols("a t")
run = iterate(lambda Y: Matrix([[1, a], [0, 1]]) @ Y, Matrix([[1, 0], [0, 2]]), 2 * t)


@pytest.mark.parametrize(("corner", "true"), [(4 * a * t, True), (4 * a * t**2, False)])
def test_a_closed_form_is_proved_only_if_it_lasts_beyond_the_first_steps(corner, true):
    show = Eq(run, Matrix([[1, corner], [0, 2]]))
    statement = Claim("shear", forall={a: Real, t: Integer.at_least(0)}, show=show).statement
    proof = Prover().run(statement, steps=1500)
    assert (proof is not None and "induction" in check(proof, statement).methods) is true
