"""Functions that are given by cases, and the residues of an integer."""

from __future__ import annotations

from verify.judge.kernel import Goal, Step, require, rule
from verify.judge.rules.conditions import left_to_define, scalar
from verify.language.domains import interval
from verify.language.logic import normal
from verify.language.rewrite import replace, substitute
from verify.language.tree import Expr, eq, le, lt, num
from verify.symbolic.scalars.signs import Signs

BRANCHING = frozenset(["abs", "sign", "min", "max", "piecewise"])
MAX_MODULUS = 60


def branches(part: Expr, known: Signs) -> list[tuple[list[Expr], Expr]]:
    """Cases that cover every admissible point where ``part`` is defined, each with its value there."""
    x = part.args[0]
    if part.op == "piecewise":
        denied = [normal(test, negated=True) for test in part.args[1::2]]
        found = [
            ([*denied[:i], normal(part.args[2 * i + 1])], value) for i, value in enumerate(part.args[::2])
        ]
    elif part.op == "sign":
        found = [([lt(0, x)], num(1)), ([lt(x, 0)], num(-1)), ([eq(x, 0)], num(0))]
    elif part.op == "abs":
        found = [([le(0, x)], x), ([le(x, 0)], -x)]
    else:
        found = [([le(a, b) if part.op == "min" else le(b, a)], a) for a, b in (part.args, part.args[::-1])]
    certain = [case for case in found if all(map(known.holds, case[0]))]
    possible = [case for case in found if not any(known.holds(normal(c, negated=True)) for c in case[0])]
    return [([], certain[0][1])] if certain else possible


@rule("branches.split", "case by case")
def split(goal: Goal, *, part: Expr, guarded: bool) -> Step:
    """Show the conclusion with each value that a part can take; if ``guarded``, only where it takes it."""
    part = scalar(goal, part)
    require(part.op in BRANCHING, "not given by cases")
    known = Signs(goal)
    cases = [
        goal.assuming(*(tests if guarded else [])).showing(replace(goal.conclusion, {part: value}))
        for tests, value in branches(part, known)
    ]
    return Step((*cases, *left_to_define(goal, part, known=known)))


@rule("branches.residues", "case by case")
def residues(goal: Goal, *, name: str, modulus: int) -> Step:
    """Write an integer as m q + r for each remainder r in turn, and reuse its name for q."""
    require(name in goal.domains and goal.domains[name].op == "integers", "not an integer variable")
    require(isinstance(modulus, int) and 2 <= modulus <= MAX_MODULUS, "no such modulus")
    require(all(not d.shape for d in goal.domains.values() if name in d.free), "the variable is a size")
    cases = []
    for r in range(modulus):
        values = {name: modulus * goal.variable(name) + r}
        variables = tuple(
            (n, interval(integers=True) if n == name else substitute(d, values)) for n, d in goal.variables
        )
        facts = [f for f in goal.facts() if name in f.free or f in goal.hypotheses]
        cases.append(
            Goal(variables, tuple(substitute(f, values) for f in facts), substitute(goal.conclusion, values))
        )
    return Step(tuple(cases))
