"""Means of unknown functions: each true goal is proved, and the false one beside it is not."""

import pytest

from verify.evaluate.point.ball import Outcome
from verify.judge.kernel import check
from verify.judge.support.estimates import Estimating
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover

FORALL = {"n": "integer [1, oo)", "k": "integer [1, n]", "f": "function"} | dict.fromkeys("abc", "unit(n)")
RANDOM = {"z": "normal(0, 1)", "x": "gaussian(n)"}
STEEP = "E(diff(f(t), (t, dot(a, x)))^2)"
SMOOTH = ['forall(s, "real", defined(diff(f(t), (t, s))))', "defined(E(f(dot(a, x))^2))", f"defined({STEEP})"]
CHANGE = "abs(E(f(dot(a, x))*f(dot(b, x))) - E(f(dot(a, x))*f(dot(c, x))))"
FAMILY = ['forall(j, "integer [1, n]", E(f(j + z)) == j)']


@pytest.mark.parametrize(
    ("assume", "true", "false"),
    [
        (
            SMOOTH,
            f"{CHANGE} <= abs(dot(a, b) - dot(a, c))*{STEEP}",
            f"{CHANGE} <= (dot(a, b) - dot(a, c))*{STEEP}",
        ),
        (FAMILY, "E(f(k + z)) == k", "E(f(k + 1 + z)) == k + 1"),
    ],
)
def test_only_the_true_goal_is_proved(assume, true, false):
    goal, wrong = (statement(s, forall=FORALL, random=RANDOM, assume=assume).core() for s in (true, false))
    proof = Prover().run(goal, steps=600, cost=Cost.CHEAP)
    assert proof is not None
    assert "z3" not in check(proof, goal).trusts
    assert Prover().run(wrong, steps=300, cost=Cost.CHEAP) is None


@pytest.mark.parametrize(("test", "sampled"), [("j < 2", False), ("x[j] < 1", True)])
def test_a_mean_is_sampled_only_if_its_integrand_jumps_with_the_draw(test, sampled):
    show = f"E(norm(tabulate(Piecewise((x[j], {test}), (1, True)), (j, 3)))^2) < 4"
    arithmetic = Estimating()
    claim = statement(show, random={"x": "gaussian(3)"}).core().conclusion
    assert arithmetic.outcome(claim) is Outcome.TRUE
    assert any("draws" in liberty for liberty in arithmetic.liberties) == sampled
