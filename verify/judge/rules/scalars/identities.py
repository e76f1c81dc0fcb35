"""The laws of the elementary functions, and equations among the hypotheses."""

from __future__ import annotations

from collections.abc import Sequence

from verify.judge.kernel import Goal, Step, assumed, require, rule
from verify.judge.rules.conditions import is_comparison, left_to_define, scalar
from verify.language.definedness import consequences
from verify.language.logic import normal
from verify.language.tree import Expr, node, total
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.scalars.normal_form import LAWFUL, NormalForm


def vanishes(goal: Goal, e: Expr) -> bool:
    """Whether a scalar is seen to be zero wherever it is defined."""
    return Algebra().is_zero(e) or NormalForm(goal, e).is_zero(e)


@rule("identities.equal", "algebraic identity")
def equal(goal: Goal, *, multiples: Sequence[tuple[Expr, Expr]] = ()) -> Step:
    """The two sides are the same, but for the listed multiples of equations among the hypotheses."""
    claim = goal.conclusion
    require(claim.op in ("eq", "le") and is_comparison(claim), "not a scalar equation")
    weights, given = [scalar(goal, c) for c, _ in multiples], [assumed(goal, h) for _, h in multiples]
    require(all(h.op == "eq" and is_comparison(h) for h in given), "a hypothesis is not a scalar equation")
    combination = total(w * (h.args[0] - h.args[1]) for w, h in zip(weights, given, strict=True))
    require(vanishes(goal, claim.args[0] - claim.args[1] - combination), "the sides differ")
    return Step(left_to_define(goal, claim, *weights))


@rule("identities.simplify", "simplification")
def simplify(goal: Goal) -> Step:
    """Put the conclusion, and the hypotheses beside it, into normal form over the same atoms."""
    claim = goal.conclusion
    require(is_comparison(claim) or claim.op in ("is_integer", "false"), "not a scalar claim")
    chosen = [h for h in goal.hypotheses if is_comparison(h) and h.ops & LAWFUL]
    chosen += [claim] * (claim.op != "false")
    sides = [e.args[0] if e.op == "is_integer" else e.args[1] - e.args[0] for e in chosen]
    algebra = NormalForm(goal, claim)
    new = [
        node(e.op, form) if e.op == "is_integer" else node(e.op, 0, form)
        for e, form in zip(chosen, map(algebra.expression, algebra.forms(sides)), strict=True)
    ]
    conclusion = claim if claim.op == "false" else new.pop()
    return Step((goal.assuming(*new).showing(conclusion), *left_to_define(goal, claim)))


@rule("identities.outside_domain")
def outside_domain(goal: Goal, *, condition: Expr) -> Step:
    """An expression is undefined if a condition that it needs is false."""
    claim = goal.conclusion
    require(claim.op == "not" and claim.args[0].op == "defined", "not a claim of undefinedness")
    require(condition in consequences(claim.args[0].args[0]), "no such condition")
    return Step((goal.showing(normal(condition, negated=True)),))
