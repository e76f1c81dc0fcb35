"""The laws of the elementary functions, and equations among the hypotheses."""

from __future__ import annotations

from typing import Any

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.scalars.algebra import left_to_define
from verify.language.definedness import consequences
from verify.language.domains import SCALAR_DOMAINS
from verify.language.logic import normal
from verify.language.rewrite import substitute
from verify.language.tree import Expr, eq, infinity, node, total
from verify.symbolic.scalars.normal_form import LAWFUL, NormalForm
from verify.symbolic.scalars.signs import RELATIONS


def is_comparison(e: Expr) -> bool:
    """Whether a condition compares two finite scalars."""
    return e.op in RELATIONS and not e.args[0].shape and not any(map(infinity, e.args))


def equations(goal: Goal) -> list[Expr]:
    """The differences that the hypotheses say are zero."""
    return [h.args[0] - h.args[1] for h in goal.hypotheses if h.op == "eq" and is_comparison(h)]


@rule("identities.equal", "algebraic identity")
def equal(goal: Goal, cofactors: list[Expr]) -> Step:
    """The sides differ by a combination of the equations assumed, or with no cofactors, not at all."""
    claim = goal.conclusion
    require(claim.op in ("eq", "le") and is_comparison(claim), "not a scalar equation")
    weights = [term(goal, c) for c in cofactors]
    require(not any(w.shape for w in weights), "a cofactor is not a scalar")
    combination = total(w * zero for w, zero in zip(weights, equations(goal), strict=False))
    difference = claim.args[0] - claim.args[1] - combination
    require(NormalForm(goal, difference).is_zero(difference), "the sides differ")
    return Step(left_to_define(goal, claim, *weights))


@rule("identities.simplify", "simplification")
def simplify(goal: Goal, _: Any) -> Step:
    """Put a defined conclusion, and the hypotheses beside it, into normal form over the same atoms."""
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


@rule("identities.exponentiate")
def exponentiate(goal: Goal, scale: int) -> Step:
    """Apply the increasing function exp(scale x) to both sides."""
    claim = goal.conclusion
    require(is_comparison(claim) and scale > 0, "not a comparison, or not an increasing function")
    return Step((goal.showing(node(claim.op, *(node("exp", scale * side) for side in claim.args))),))


@rule("identities.eliminate")
def eliminate(goal: Goal, data: tuple[str, Expr]) -> Step:
    """Put for a scalar variable an expression in the others that is shown to equal it."""
    name, value = data[0], term(goal, data[1])
    require(name in goal.domains and goal.domains[name].op in SCALAR_DOMAINS, "not a scalar variable")
    require(name not in value.free and not value.shape, "the value does not eliminate the variable")
    require(not any(d.shape and name in d.free for d in goal.domains.values()), "the variable is a size")
    variables = goal.variables
    if not any(name in domain.free for _, domain in variables):
        variables = tuple(pair for pair in variables if pair[0] != name)
    facts = [f for f in goal.facts() if name in f.free or f in goal.hypotheses]
    *hypotheses, conclusion = (substitute(f, {name: value}) for f in (*facts, goal.conclusion))
    return Step(
        (goal.showing(eq(goal.variable(name), value)), Goal(variables, tuple(hypotheses), conclusion))
    )


@rule("identities.outside_domain")
def outside_domain(goal: Goal, index: int) -> Step:
    """An expression is undefined if a condition that it needs is false."""
    claim = goal.conclusion
    require(claim.op == "not" and claim.args[0].op == "defined", "not a claim of undefinedness")
    needed = consequences(claim.args[0].args[0])
    require(0 <= index < len(needed), "no such condition")
    return Step((goal.showing(normal(needed[index], negated=True)),))
