"""Comparisons that follow from a weighted sum of known facts, their products, and squares."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

from flint import fmpq, fmpq_mat

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.conditions import is_comparison, is_definite, left_to_define, scalar
from verify.judge.rules.scalars.algebra import unevaluated
from verify.language.logic import normal
from verify.language.tree import Expr, le, lt, product
from verify.symbolic.scalars.field import Algebra, Ratio
from verify.symbolic.scalars.signs import Signs

Term: TypeAlias = tuple[Expr, Sequence[Expr]]  # a weight, and the facts whose gaps it multiplies
Square: TypeAlias = tuple[Expr, Sequence[Expr], Sequence[Sequence[Fraction]]]  # g, q and G in g qᵀ G q

MAX_BLOCK = 200


def gap(fact: Expr) -> Expr:
    """What a comparison says is positive (``<``, ``!=``), not negative (``<=``) or zero (``==``)."""
    difference = fact.args[1] - fact.args[0]
    return difference**2 if fact.op == "ne" else difference


def _quadratic(algebra: Algebra, members: list[Expr], rows: Sequence[Sequence[Fraction]]) -> Ratio:
    size = len(members)
    require(0 < size <= MAX_BLOCK and [len(row) for row in rows] == [size] * size, "a block has no such size")
    gram = fmpq_mat([[fmpq(x.numerator, x.denominator) for x in row] for row in rows])
    require(is_definite(gram), "a Gram matrix is not positive definite")
    q, zero = [algebra.form(member) for member in members], algebra.ring.constant(0)
    require(all(member.bottom.is_one() for member in q), "a square is not of a polynomial")
    images = (sum((q[j].top * gram[i, j] for j in range(size)), zero) for i in range(size))
    return Ratio.whole(sum((member.top * image for member, image in zip(q, images, strict=True)), zero))


@rule("squares.weighted", "weighted sum")
def weighted(goal: Goal, *, terms: Sequence[Term], squares: Sequence[Square] = ()) -> Step:
    """Were the conclusion false, terms that are not negative, the first positive, would add up to zero.

    A term is its weight times the ``gap`` of each of its facts. A fact is the conclusion's denial, or else
    has to be shown. A weight may be negative only beside an equation.
    """
    denial, algebra, known = normal(goal.conclusion, negated=True), Algebra(), Signs(goal)
    require(terms and all(f.op in ("lt", "ne") for f in terms[0][1]), "the first term may be zero")
    found, used, needed = algebra.number(0), list[Expr](), list[Expr]()
    for place, (weight, listed) in enumerate(terms):
        weight, facts = scalar(goal, weight), [term(goal, fact, "truth") for fact in listed]
        require(all(map(is_comparison, facts)), "a fact does not compare scalars")
        found += algebra.form(product([weight, *map(gap, facts)]))
        further = [f for f in facts if f not in goal.hypotheses]
        used += [weight, *further]
        needed += (f for f in further if f is not denial)
        if all(f.op != "eq" for f in facts):
            needed.append(le(0, weight) if place else lt(0, weight))
    for listed_weight, listed, rows in squares:
        weight, *members = (scalar(goal, e) for e in (listed_weight, *listed))
        found += algebra.form(weight) * _quadratic(algebra, members, rows)
        used += [weight, *members]
        needed.append(le(0, weight))
    require(found.top.is_zero(), "the terms do not add up to zero")
    unseen = [goal.showing(c) for c in dict.fromkeys(needed) if not known.holds(c)]
    return Step((*unseen, *left_to_define(goal, *unevaluated(goal, *used), known=known)))
