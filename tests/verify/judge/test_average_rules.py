"""Weighted means, greatest entries and convex sums: true claims are proved, and the rules stop false ones."""

import pytest

from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge.kernel import Refused, apply, check
from verify.language.rewrite import core
from verify.language.tree import all_of, node, num, walk
from verify.notation.text.claimfile import statement
from verify.notation.text.parser import parse_formula
from verify.prove.engine import Cost, Prover

DOMAINS = {"m": "integer [1, oo)", "x": "vector(m)", "p": "simplex(m)", "c": "real"}
MEAN = "Sum(p[i]*x[i], (i, 0, m - 1))"
POWERS = "Sum(p[i]*x[i]^t, (i, 0, m - 1)) - 1"
POSITIVE = 'exists(t, "real (0, oo)", 0 < {})'
NEGATIVE = 'exists(t, "real (0, oo)", {} < 0)'


def goal(show, *assume):
    return statement(show, forall=DOMAINS, assume=list(assume)).core()


def part(claim, op):
    return next(e for e in walk(claim.conclusion) if e.op == op)


def stopped(rule, claim, data, x, p="[1/2, 1/2]"):
    """Whether the rule refuses, or leaves a subgoal that fails at this point with some index."""
    try:
        subgoals = apply(rule, claim, data).subgoals
    except Refused:
        return True
    given = {"m": "2", "x": x, "p": p, "c": "0"}
    point = {name: core(parse_formula(text, {})) for name, text in given.items()}
    for subgoal in subgoals:
        for k in (0, 1):
            values = {name: point.get(name, num(k)) for name in subgoal.domains}
            admissible = decide(all_of(subgoal.facts()), values) is Outcome.TRUE
            if admissible and decide(subgoal.conclusion, values) in (Outcome.FALSE, Outcome.UNDEFINED):
                return True
    return False


@pytest.mark.parametrize(
    "claim",
    [
        (f"{MEAN} < max(x)", "min(p) > 0", "min(x) < max(x)"),
        ("Sum(p[i]*(abs(x[i])*abs(c))^m, (i, 0, m - 1)) == abs(c)^m*Sum(p[i]*abs(x[i])^m, (i, 0, m - 1))",),
        (
            f"defined(root({POWERS}, (t, 0, oo)))",
            "min(p) > 0",
            "min(x) > 0",
            "max(x) > 1",
            "Sum(p[i]*log(x[i]), (i, 0, m - 1)) < 0",
        ),
    ],
)
def test_true_claims_are_proved(claim):
    proof = Prover().run(goal(*claim), steps=4000, cost=Cost.MODERATE)
    assert proof is not None
    check(proof, goal(*claim))


def test_a_greatest_entry_bounds_only_from_above():
    claim = goal("max(x) <= x[0]")
    assert stopped("averages.extremes", claim, ([], [part(claim, "largest")]), "[0, 1]")
    assert stopped("averages.extremes", claim, ([claim.variable("c")], []), "[0, 0]")


def test_a_combination_needs_every_term_and_one_range():
    claim = goal(f"0 <= {MEAN}")
    data = [(num(1), part(claim, "sum"))]
    assert not stopped("averages.combination", claim, (data, False), "[1, 3]")
    assert stopped("averages.combination", claim, (data, False), "[-1, 3]")
    assert stopped("averages.combination", claim, (data, True), "[1, 3]")
    shorter = node("sum", data[0][1].args[0], 1, *data[0][1].args[2:])
    assert stopped("averages.combination", claim, ([*data, (num(1), shorter)], False), "[1, 3]")


def test_a_power_splits_only_over_nonnegative_factors():
    claim = goal("(x[0]*x[1])^(1/2) == 2")
    assert not stopped("averages.power_of_product", claim, part(claim, "pow"), "[1, 4]")
    assert stopped("averages.power_of_product", claim, part(claim, "pow"), "[-1, -4]")
