"""Arguments that tactics put together from the plain rules pass the kernel."""

import pytest

from verify.judge.kernel import check
from verify.notation.text.claimfile import statement
from verify.prove.engine import Prover
from verify.prove.scalars import branches, enumeration, identities, roots

HUBER = "Piecewise((x**2/2, abs(x) <= 1), (abs(x) - 1/2, True))"


def attempt(tactic, show, *assume, **domains):
    goal, prover = (
        statement(show, forall=domains or {"x": "real", "y": "real"}, assume=list(assume)).core(),
        Prover(),
    )
    prover.limit = 3000
    proof = tactic(goal, prover)
    return proof and check(proof, goal)


@pytest.mark.parametrize(
    ("tactic", "true", "false"),
    [
        (branches.split, "x <= abs(x)", "x < abs(x)"),
        (branches.split, "abs(x) <= 1 + x**2", "abs(x) <= x**2"),
        (branches.split, "x*sign(x) >= 0", "x*sign(x) > 0"),
        (branches.split, "min(x, y) <= (x + y)/2", "min(x, y) <= x/2"),
        (branches.split, "max(x, y) >= (x + y)/2", "max(x, y) > y"),
        (branches.split, f"{HUBER} <= x**2/2", f"{HUBER} < x**2/2"),
        (branches.settled, "max(x**2, -1) == x*x", "max(x**2, -1) == -1"),
        (branches.settled, "sign(-exp(x)) + abs(-x**2) == x**2 - 1", "sign(-exp(x)) == 1"),
        (identities.outside_domain, "not defined(log(-exp(x)))", "not defined(sqrt(-x**2))"),
    ],
)
def test_cases_give_the_true_claim_and_not_the_false(tactic, true, false):
    assert attempt(tactic, true) and not attempt(tactic, false)


def test_a_root_lies_between_points_with_opposite_signs():
    root = "root((t - 1)*(2 + sin(3*t)) - x, (t, 0, 4))"
    assert attempt(roots.named_root, f"{root} < 3", f"defined({root})", x="real [0, 1]")
    assert not attempt(roots.named_root, f"{root} < 1", f"defined({root})", x="real [0, 1]")


def test_ranges_may_depend_on_one_another():
    domains = {"n": "integer [1, 30]", "m": "integer (n, 2*n]"}
    assert attempt(enumeration.few_points, "m**2 != 2*n**2", **domains)
    assert not attempt(enumeration.few_points, "m**2 != 4*n**2", **domains)


def test_remainders_give_the_true_claim_and_not_the_false():
    assert attempt(branches.residues, "mod(n**2, 4) <= 1", n="integer [3, oo)")
    assert not attempt(branches.residues, "mod(n**2, 4) < 1", n="integer [3, oo)")
