"""Inequalities that are tight, or singular, at the centre of a function's series, where boxes get no grip.

Near that point each function value is bounded by Taylor polynomials, which leaves real algebra.
"""

from __future__ import annotations

from fractions import Fraction
from functools import partial

from verify.estimate.questions import counterexample
from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.evaluate.point.interpreter import Scope
from verify.judge.kernel import Goal, Proof, apply
from verify.judge.rules.conditions import is_inequality
from verify.language.rewrite import substitute
from verify.language.tree import Expr, all_of, eq, le, lt, node, num
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.scalars.boxes import by_boxes
from verify.prove.scalars.profiles import transcendental, value_at
from verify.symbolic.scalars.signs import Signs

STEPS = 150
MAX_VALUES = 3
MAX_SIZE = 300
LENGTHS = (2, 4, 6)
RADII = (Fraction(2), Fraction(1), Fraction(1, 4))
_CENTRES = {"sin": 0, "cos": 0, "atan": 0, "exp": 0, "log": 1}


def _by_polynomials(goal: Goal, prover: Prover, values: list[Expr]) -> Proof | None:
    for length in LENGTHS:
        laws = [("taylor", [y, num(length)]) for y in values]
        (bounded,) = apply("algebra.laws", goal, {"laws": laws}).subgoals
        answer = counterexample(bounded, "nlsat", STEPS, rich=False)
        prover.spend(5 + min(answer.steps, STEPS))
        if answer.status == "unsat":
            return prover.by(goal, "algebra.z3", solver="nlsat", steps=STEPS, laws=[*laws, *answer.laws])
        if answer.status != "sat":
            break
    return None


def _attempt(goal: Goal, prover: Prover, values: list[Expr], centre: int) -> Proof | None:
    """Polynomials on the widest range that they settle, and boxes beyond."""
    x = goal.variable(goal.variables[0][0])
    for radius in RADII if len(goal.variables) == 1 else ():
        data = {"condition": all_of([le(centre - radius, x), le(x, centre + radius)])}
        inside, outside, *needs = apply("logic.cases", goal, data).subgoals
        if near := _by_polynomials(inside, prover, values):
            premises = tuple(
                filter(None, [near, by_boxes(outside, prover, prover.remaining), *map(prover.prove, needs)])
            )
            return Proof("logic.cases", data, premises) if len(premises) == 2 + len(needs) else None
    return _by_polynomials(goal, prover, values) if len(goal.variables) > 1 else None


@tactic(423, Cost.MODERATE)
def turn_arctangents(goal: Goal, prover: Prover) -> Proof | None:
    """The arctangent of c/x is smooth on each side of 0, once it is written with that of x/c."""
    if not is_inequality(goal.conclusion) or len(goal.variables) != 1 or "atan" not in goal.conclusion.ops:
        return None
    x = goal.variable(goal.variables[0][0])
    for y in transcendental(goal.conclusion):
        if y.op == "atan" and y.args[0].op == "div" and y.args[0].args[1] is x and not y.args[0].args[0].free:
            if {-1, 1} <= Signs(goal).sign(x):
                attempt = partial(prover.by, goal, "logic.cases", condition=lt(0, x))
            else:
                side = 1 if 1 in Signs(goal).sign(y) else -1
                new = side * node("pi") / 2 - node("atan", x / y.args[0].args[0])
                attempt = partial(prover.by, goal, "logic.rewrite", old=y, new=new)
            return prover.within(prover.remaining * 7 // 8, attempt)
    return None


def _by_taylor(goal: Goal, prover: Prover, *, singular: bool) -> Proof | None:
    claim = goal.conclusion
    if not is_inequality(claim) or claim.size > MAX_SIZE or not 0 < len(goal.variables) <= 2:
        return None
    values = transcendental(claim)
    if not 0 < len(values) <= MAX_VALUES or any(domain.op != "reals" for _, domain in goal.variables):
        return None
    if any(y.op not in _CENTRES or transcendental(y.args[0]) or not y.free <= claim.free for y in values):
        return None
    for centre in (0, 1):
        point = dict.fromkeys(goal.domains, num(centre))
        if all(value_at(substitute(eq(y.args[0], _CENTRES[y.op]), point), Scope({})) for y in values):
            if (decide(claim, point, precisions=(64,)) is Outcome.UNDEFINED) != singular:
                return None
            return prover.within(prover.remaining // 2, partial(_attempt, goal, prover, values, centre))
    return None


@tactic(424, Cost.MODERATE)
def at_a_singular_point(goal: Goal, prover: Prover) -> Proof | None:
    """Ahead of derivatives, which would need a limit there."""
    return _by_taylor(goal, prover, singular=True)


@tactic(587, Cost.MODERATE)
def at_a_regular_point(goal: Goal, prover: Prover) -> Proof | None:
    return _by_taylor(goal, prover, singular=False)
