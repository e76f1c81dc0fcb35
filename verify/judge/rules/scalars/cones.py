"""Algebraic inequalities, by putting the variables in order and reading the signs of coefficients."""

from __future__ import annotations

from collections.abc import Sequence

from verify.judge.kernel import Goal, Step, require, rule
from verify.judge.rules.conditions import is_inequality, left_to_define, rewriting, scalar
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, eq
from verify.symbolic.scalars.cones import Space
from verify.symbolic.scalars.rewriting import Instances


def scaled(goal: Goal, facts: Sequence[Expr], unit: Expr | None) -> list[Expr]:
    """The conclusion and then the facts, with each real variable divided by the unit."""
    names = [name for name, domain in goal.variables if domain.op == "reals"]
    values = {} if unit is None else {name: goal.variable(name) / unit for name in names}
    return [substitute(c, values) for c in (goal.conclusion, *facts)]


@rule("cones.cover", "ordering substitutions")
def cover(
    goal: Goal,
    *,
    cuts: Sequence[tuple[int, int, int] | None],
    facts: Sequence[Expr] = (),
    unit: Expr | None = None,
    identities: Instances = (),
) -> Step:
    """Cut space into cones, on each of which coefficients show that the conclusion holds or a fact fails.

    ``cuts`` lists the trees depth first: two coordinates and their ratio for a cone that is cut, None for a
    leaf. ``unit`` is shown to be 1, and makes the inequalities homogeneous.
    """
    require(all(map(is_inequality, (goal.conclusion, *facts))), "not an inequality between scalars")
    require(set(facts) <= set(map(core, goal.facts())), "no such fact")
    unit = None if unit is None else scalar(goal, unit)
    comparisons = scaled(goal, facts, unit)
    algebra = rewriting(goal, identities, *comparisons)
    seen = Space(algebra, comparisons)
    waiting = seen.orthants[::-1]
    for cut in cuts:
        require(waiting, "the subdivision has too many entries")
        cone = waiting.pop()
        if cut is None:
            require(seen.excludes(cone) or seen.shows(0, cone), "the coefficients do not show it")
        else:
            i, j, ratio = cut
            require(i != j and {i, j} <= set(range(len(cone.images))) and ratio > 0, "no such cut")
            waiting += cone.halves(i, j, ratio)[::-1]
    require(not waiting, "the subdivision leaves a cone out")
    needed = [] if unit is None else [goal.showing(eq(unit, 1))]
    return Step((*needed, *left_to_define(goal, goal.conclusion), *map(goal.showing, algebra.conditions)))
