"""All that the witness of a finite formula needs: that a value lies in a domain, and plain evaluation."""

from __future__ import annotations

from verify.evaluate.point.ball import NOWHERE, Outcome, settle
from verify.judge.kernel import Goal, Step, require, rule
from verify.language.classes import CLASSES
from verify.language.definedness import conditions
from verify.language.domains import FUNCTION_DOMAINS, applied, everywhere, membership
from verify.language.members import MEMBERS
from verify.language.rewrite import fresh
from verify.language.shapes import same_shape
from verify.language.tree import Expr, all_of, eq, le, node


def _index_range(k: Expr, domain: Expr) -> Expr:
    return all_of([node("is_integer", k), le(domain.args[3], k)])


def _ends_with_its_range(value: Expr, domain: Expr) -> bool:
    """Whether a formula visibly has no terms outside the indices of a domain of sequences."""
    (k, body), first = value.args, domain.args[3]
    recursion = body.op == "recur" and body.args[3:5] == (first, k)
    guarded = body.op == "piecewise" and body.args[1:] == (_index_range(k, domain),)
    return k.value not in first.free and (recursion or guarded)


def as_member(value: Expr, domain: Expr) -> Expr:
    """What a value stands for in a domain: a sequence has no terms outside its range of indices."""
    if domain.op != "sequences" or value.op != "lambda" or _ends_with_its_range(value, domain):
        return value
    k = fresh(value.args[0], value.free | domain.free)
    return node("lambda", k, node("piecewise", applied(value, k), _index_range(k, domain)))


def belongs(value: Expr, domain: Expr) -> list[Expr]:
    """Conditions saying that a value and a domain are defined, and that the one lies in the other."""
    require(same_shape(value.shape, domain.shape), "the value has another shape than its domain")
    if domain.op not in FUNCTION_DOMAINS:
        return [node("defined", value), *membership(value, domain)]
    if domain.op in CLASSES and value.op in MEMBERS:
        return [*conditions(domain), *membership(value, domain)]
    if domain.op == "streams" and value.op == "finite_stream":
        return [*conditions(domain), *(node("defined", term) for term in value.args)]
    if domain.op == "centred" and value.op == "finite_law":
        rows, weights = value.args
        spread = node("dot", weights, node("diag", rows @ rows.T))
        return [*conditions(value), eq(weights @ rows, node("zeros", *domain.shape)), le(spread, 1)]
    require(value.op == "lambda", "a function must be given by a formula")
    if domain.op == "sequences":
        require(_ends_with_its_range(value, domain), "the sequence has terms outside its range")
        return [*conditions(domain), *membership(value, domain)]
    require(domain.op == "functions", f"no formula is known to lie in the domain {domain.op}")
    x, body = value.args
    return [*conditions(domain), node("forall", x, everywhere(*x.shape), node("defined", body))]


@rule("logic.evaluate", "evaluation")
def evaluate(goal: Goal) -> Step:
    """A conclusion without variables is true, exactly or in balls."""
    require(not goal.conclusion.free, "the conclusion has variables")
    outcome, rounded = settle(goal.conclusion, NOWHERE)
    require(outcome is Outcome.TRUE, f"the conclusion evaluates to {outcome.value}")
    return Step(numeric=rounded)
