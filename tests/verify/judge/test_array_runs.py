"""Induction on a recursion whose state is an array."""

import pytest

from verify import Claim
from verify.judge.kernel import apply, check
from verify.math import Eq, Integer, Matrix, Real, Vectors, diag, iterate, symbols, tabulate, vector
from verify.prove.engine import Prover

a, t = symbols("a t")
run = iterate(lambda Y: Matrix([[1, a], [0, 1]]) @ Y, Matrix([[1, 0], [0, 2]]), 2 * t)


@pytest.mark.parametrize(("corner", "true"), [(4 * a * t, True), (4 * a * t**2, False)])
def test_a_closed_form_is_proved_only_if_it_lasts_beyond_the_first_steps(corner, true):
    show = Eq(run, Matrix([[1, corner], [0, 2]]))
    statement = Claim("shear", forall={a: Real, t: Integer.at_least(0)}, show=show).statement
    proof = Prover().run(statement, steps=1500)
    assert (proof is not None and "induction" in check(proof, statement).methods) is true


n = symbols("n")
v = vector("v", n)
vectors = {n: Integer.at_least(1), v: Vectors(n), t: Integer.at_least(0)}


@pytest.mark.parametrize(("power", "true"), [(2, True), (3, False)])
def test_a_diagonal_recursion_acts_on_each_entry(power, true):
    entries = tabulate(lambda i: iterate(lambda y: y - y**power, v[i], t), n)
    show = Eq(iterate(lambda Y: Y - Y @ Y, diag(v), t), diag(entries))
    statement = Claim("diagonal", forall=vectors, show=show).statement
    proof = Prover().run(statement, steps=800)
    assert (proof is not None and "induction" in check(proof, statement).methods) is true


@pytest.mark.parametrize(
    ("entry", "true"),
    [(lambda i: v[i] + v[i], True), (lambda i: v[i] + v[0], False), (lambda i: 2 * v[i] * i / i, False)],
)
def test_two_formulas_must_agree_and_be_defined_at_every_index(entry, true):
    show = Eq(tabulate(lambda i: 2 * v[i], n), tabulate(entry, n))
    goal = Claim("terms", forall=vectors, show=show).statement.core()
    subgoals = apply("matrix_laws.cite", goal, {"laws": [("entrywise", goal.conclusion.args)]}).subgoals
    assert all(Prover().run(subgoal, steps=200) for subgoal in subgoals) is true
