"""Induction proves true claims on sums and recursions, and its rules leave a false subgoal of a false one."""

from itertools import product

import pytest

from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge.evidence import Shows
from verify.judge.kernel import Refused, apply, check
from verify.judge.witnesses import obligation
from verify.language.rewrite import core
from verify.language.tree import all_of, node, num, var
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover
from verify.prove.sequences.indexed import indexed
from verify.search.functions import family

N, Z = var("n"), var("z")
HALVING = {"a": {"index": "t", "from": 0, "start": "0", "next_at_most": "a[t]/2 + 1"}}


def goal(show, *assume, sequence=None, **forall):
    forall = {"n": "integer [1, oo)", **forall}
    return statement(show, forall=forall, assume=list(assume), sequence=sequence or {}).core()


def proved(g):
    proof = Prover().run(g, steps=3000, cost=Cost.MODERATE)
    return proof is not None and bool(check(proof, g))


def breaks(g):
    """Whether small integers break a goal."""
    admissible = core(all_of(g.facts()))
    for values in product(range(-1, 7), repeat=len(g.variables)):
        point = dict(zip(g.domains, map(num, values), strict=True))
        if decide(admissible, point) is Outcome.TRUE and decide(g.conclusion, point) is not Outcome.TRUE:
            return True
    return False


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


@pytest.mark.parametrize(
    ("g", "first", "invariants"),
    [
        (goal("Sum(k, (k, 1, n)) == n*n"), 1, []),  # the step
        (goal("Sum(k, (k, 1, n)) == n*(n + 1)/2 + 1"), 1, []),  # the base
        (goal("n >= 3"), 3, []),  # the first value
        (goal("n <= 1", "n != 2"), 1, []),  # a hypothesis that breaks the chain
        (goal("m <= 1", m="integer [1, n]"), 1, []),  # a domain that does
        (goal("n <= 1"), 1, [node("lt", N, 0)]),
    ],
    ids=range(6),
)
def test_induction_on_a_false_claim_leaves_a_false_subgoal(g, first, invariants):
    assert any(map(breaks, apply("induction.induct", g, ("n", num(first), invariants)).subgoals))


@pytest.mark.parametrize(
    "g", [goal("n >= 1", n="real [1, oo)"), goal("dot(v, v) >= 0", v="vector(n)")], ids=["real", "size"]
)
def test_induction_refuses_reals_and_sizes(g):
    with pytest.raises(Refused):
        apply("induction.induct", g, ("n", num(1), []))


@pytest.mark.parametrize(
    ("rule", "text", "data"),
    [
        ("unfold", "Sum(1, (k, 2, n)) >= 1", lambda e: (e, "last")),
        ("unfold", "Sum(1, (k, 2, n)) >= 1", lambda e: (e, "first")),
        ("unfold", "Sum(1, (k, 1, n)) == 0", lambda e: (e, "empty")),
        ("unfold", "recur(a, t, 0, 1, n, 1) == 1", lambda e: (e, "last")),
        ("unfold", "recur(a, t, 0, 0, n, Piecewise((1/a, t == 0), (1, True))) == 1", lambda e: (e, "last")),
        ("generalise", "0*Sum(1/(k - 2), (k, 1, n)) == 0", lambda e: [e]),
        ("telescope", "Sum(1/k, (k, 1, n)) >= n", lambda e: ([(num(1), e)], node("lambda", Z, Z), "le")),
        ("telescope", "Sum(1, (k, 4, n)) == n - 3", lambda e: ([(num(1), e)], node("lambda", Z, Z), "eq")),
        ("binomial", "Sum(binomial(n, k), (k, 0, n)) == 3^n", lambda e: (e, num(2), num(1), [num(1)])),
    ],
)
def test_a_step_that_does_not_apply_leaves_a_false_subgoal(rule, text, data):
    g = goal(text)
    assert breaks(g)
    assert any(map(breaks, apply(f"induction.{rule}", g, data(indexed(g.conclusion)[0])).subgoals))


def test_a_recursion_is_not_defined_by_a_partial_step():
    g = goal("recur(a, t, 2, 0, n, 1/(a - 1)) == 0")
    g = g.showing(node("defined", g.conclusion.args[0]))
    assert any(map(breaks, apply("induction.total_step", g).subgoals))


def test_a_sequence_has_no_term_before_its_first():
    _, inside = apply(
        "induction.bounded_terms", goal("a[n - 2] >= 0", sequence=HALVING), ("a", [N - 2])
    ).subgoals
    assert decide(inside.conclusion, {"n": num(1)}) is Outcome.FALSE
