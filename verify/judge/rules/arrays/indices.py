"""Vectors and matrices of every size, through their entries at indices that are left general."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from verify.judge.kernel import Goal, Refused, Step, require, rule, term
from verify.judge.rules.arrays.matrices import defined_in_turn
from verify.language.definedness import conditions
from verify.language.domains import interval
from verify.language.rewrite import substitute
from verify.language.tree import Expr, eq, infinity, le, ne, node, num, truth, var
from verify.symbolic.indices.index_facts import IndexFacts, below
from verify.symbolic.indices.index_forms import is_diagonal


def _at_any_index(reader: IndexFacts, claim: Expr) -> Expr:
    """A claim about all entries, made of one of which nothing is known."""

    def cell(sizes: tuple[Expr, ...]) -> list[Expr]:
        require(all(map(reader.is_size, sizes)), "a size is not seen to be a positive integer")
        return reader.choose(sizes)

    a = claim.args[0] if claim.args else claim
    if claim.op == "eq" and a.shape:
        place = cell(a.shape)
        return eq(*(node("entry", side, *place) for side in claim.args))
    if claim.op == "is_psd" and is_diagonal(a):
        return le(0, node("entry", a, *cell(a.shape[:1]) * 2))
    if claim.op == "ne" and a.op == "det" and claim.args[1] is num(0) and is_diagonal(a.args[0]):
        return ne(node("entry", a.args[0], *cell(a.args[0].shape[:1]) * 2), 0)
    if (bounded := below(claim)) is not None:
        return node(claim.op, node("entry", bounded[0], *cell(bounded[0].shape)), bounded[1])
    return claim


@lru_cache(maxsize=256)
def in_scalars(goal: Goal) -> tuple[Goal, int]:
    """The goal about scalars, and the work done."""
    reader = IndexFacts(goal, conditions(goal.conclusion))
    claim = reader.condition(_at_any_index(reader, goal.conclusion))
    if claim is None:
        raise Refused("not a comparison")
    if claim.op in ("eq", "le") and claim.args[0] is claim.args[1]:
        return Goal((), (), truth(True)), reader.work
    return reader.statement(claim), reader.work


@rule("indices.generic", "sums over entries at every size")
def generic(goal: Goal, _: Any) -> Step:
    """Expand into basic sums, and replace those and the entries by scalar variables."""
    return Step((in_scalars(goal)[0], *defined_in_turn(goal)))


@rule("indices.entrywise")
def entrywise(goal: Goal, _: Any) -> Step:
    """Two arrays are equal if they agree at every place."""
    claim = goal.conclusion
    require(claim.op == "eq" and claim.args[0].shape, "not an equation between arrays")
    wider, place = goal, []
    for size in claim.args[0].shape:
        wider, index = wider.introducing(var("i"), interval(0, size - 1, integers=True))
        place.append(index)
    return Step(
        (wider.showing(eq(*(node("entry", side, *place) for side in claim.args))), *defined_in_turn(goal))
    )


@rule("indices.same_terms")
def same_terms(goal: Goal, _: Any) -> Step:
    """Two vectors that are given by formulas are equal if the formulas agree at every index."""
    claim = goal.conclusion
    require(claim.op == "eq" and all(side.op == "tabulate" for side in claim.args), "not two formulas")
    (j, size, left), (k, other, right) = (side.args for side in claim.args)
    require(size is other, "the sizes are written differently")
    wider, index = goal.introducing(var("i"), interval(0, size - 1, integers=True))
    terms = eq(substitute(left, {j.value: index}), substitute(right, {k.value: index}))
    return Step((wider.showing(terms), *defined_in_turn(goal)))


@rule("indices.termwise", "term by term")
def termwise(goal: Goal, data: tuple[Expr, bool]) -> Step:
    """A finite sum whose terms are all nonnegative, or with the flag all zero, is so too. Assume that."""
    whole, relation = term(goal, data[0]), eq if data[1] else le
    require(whole.op == "sum" and not whole.shape, "not a sum of scalars")
    k, low, high, body = whole.args
    require(not infinity(low) and not infinity(high), "not a finite sum")
    wider, index = goal.introducing(k, interval(low, high, integers=True))
    ends = goal.showing(node("and", node("is_integer", low), node("is_integer", high)))
    each = wider.showing(relation(0, substitute(body, {k.value: index})))
    return Step((ends, each, goal.assuming(relation(0, whole))))
