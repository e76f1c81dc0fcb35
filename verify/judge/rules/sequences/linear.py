"""Limits and rates of sequences that follow an affine recursion with constant coefficients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from flint import fmpq, fmpq_poly

from verify.judge.kernel import Goal, Refused, Step, require, rule, term
from verify.judge.rules.conditions import left_to_define, scalar
from verify.judge.rules.logic import replacing
from verify.language.domains import interval
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, rebuild, replace, substitute
from verify.language.tree import Expr, infinity, integer, lt, node, num, total, walk
from verify.symbolic.scalars.field import Algebra, Ratio
from verify.symbolic.tables.integrands import leaves_of

MAX_ORDER = 24


def first_terms(algebra: Algebra, run: Expr, count: int) -> tuple[list[Ratio], int, list[Expr]]:
    """The terms from 0, ``count`` more than the order of a recurrence that they obey; that order; and what
    has to be defined."""
    (*states, t), (*starts, first, _), steps = OPERATORS[run.op].split(run.args)
    names = frozenset(s.value for s in states)
    require(first is num(0) and not any(s.shape for s in states), "not numbers from the index 0")
    require(
        all(t.value not in e.free and leaves_of(e, names) is not None for e in steps), "not a steady step"
    )
    require(len(states) + count <= 3 * MAX_ORDER, "too long a recurrence")
    needed, rows = list(starts), []
    for step in steps:
        values = [core(substitute(step, {s.value: num(int(s is u)) for s in states})) for u in (*states, t)]
        needed.append(values[-1])
        rows.append([algebra.form(v - values[-1]) for v in values[:-1]] + [algebra.form(values[-1])])
        affine = sum((c * algebra.form(s) for c, s in zip(rows[-1], states, strict=False)), rows[-1][-1])
        require(algebra.form(step) == affine, "not an affine step")
    state, terms = [algebra.form(e) for e in starts], []
    for _ in range(len(states) + 1 + count):
        terms.append(state[run.value or 0])
        state = [sum((c * x for c, x in zip(row, state, strict=False)), row[-1]) for row in rows]
    return terms, len(states) + 1, needed


def filtered(terms: Sequence[Ratio], factor: Sequence[Ratio]) -> list[Ratio]:
    """The sequence under a monic polynomial in the shift, given by its lower coefficients."""
    order = len(factor)
    return [
        sum((c * x for c, x in zip(factor, terms[i:], strict=False)), terms[i + order])
        for i in range(len(terms) - order)
    ]


def _stable(algebra: Algebra, factor: list[Ratio]) -> list[Expr]:
    """Schur and Cohn's conditions for every root to be less than 1 in size."""
    found, one = [], algebra.number(1)
    while factor:
        k, *rest = factor
        found += [lt(0, algebra.expression(one - k)), lt(0, algebra.expression(one + k))]
        factor = [(a - k * b) / (one - k * k) for a, b in zip(rest, reversed(rest), strict=True)]
    return found


def _tame(x: Expr, e: Expr, runs: Sequence[Expr]) -> None:
    """Require a polynomial in the runs, with coefficients that are rational functions of the index."""
    if x.value not in e.free or e in runs or e.op == "var":
        return
    negative = e.op == "div" or (e.op == "pow" and (integer(e.args[1]) or 0) < 0)
    plain = e.op in ("add", "sub", "neg", "mul", "div") or (e.op == "pow" and integer(e.args[1]) is not None)
    require(
        plain and not (negative and set(runs) & set(walk(e.args[e.op == "div"]))), "it may magnify an error"
    )
    for a in e.args:
        _tame(x, a, runs)


def _far(goal: Goal, part: Expr, run: Expr) -> Expr:
    """Require a term at the index of a limit or a rate at the integers' infinity."""
    x, point = part.args[:2]
    require(infinity(point) == 1 and part.value[1], "not along the integers")
    require(run.op in ("recur", "system"), "not a term of a sequence")
    bound, (*outside, last), steps = OPERATORS[run.op].split(run.args)
    require(last is x, "not the term at that index")
    steady = rebuild(run, [*bound, *outside, num(0), *steps])
    require(x.value not in steady.free, "the sequence changes with the index")
    return term(goal, steady)


# A sequence, a polynomial, and monic polynomials. Each lists its coefficients from the lowest.
Trend: TypeAlias = tuple[Expr, Sequence[Expr], Sequence[Sequence[Expr]]]


@rule("linear.settles", "stability of a linear recursion")
def settles(goal: Goal, *, part: Expr, trends: Sequence[Trend]) -> Step:
    """In a limit or a rate, sequences are replaced by polynomials that they approach exponentially fast.

    Each difference obeys the recurrence of a product of stable polynomials.
    """
    part, algebra = term(goal, part, part.kind), Algebra()
    require(part.op in ("limit", "bigO", "littleo") and trends, "not a limit or a rate")
    x, point, f, *g = part.args
    stable, needed, polynomials = list[Expr](), list[Expr](), dict[Expr, Expr]()
    for run, given, factors in trends:
        trend, *factors = ([scalar(goal, c) for c in p] for p in (given, *factors))
        require(all(x.value not in c.free for c in trend), "the trend mentions the index")
        terms, _, used = first_terms(algebra, _far(goal, part, run), len(trend) + sum(map(len, factors)))
        p = polynomials[run] = total(c * x**i if i else c for i, c in enumerate(trend))
        rest = [u - algebra.form(core(substitute(p, {x.value: num(i)}))) for i, u in enumerate(terms)]
        for factor in factors:
            rest = filtered(rest, lower := list(map(algebra.form, factor)))
            stable += _stable(algebra, lower)
        require(all(u.top.is_zero() for u in rest), "the recurrence does not hold")
        needed += [*used, *trend, *(c for factor in factors for c in factor)]
    _tame(x, f, list(polynomials))
    wider, y = goal.introducing(x, interval(1, integers=True))
    for e in g:
        _tame(x, e, [])
    scales = (wider.showing(lt(0, substitute(e, {x.value: y}))) for e in g)
    new = rebuild(part, [x, point, replace(f, polynomials), *g])
    needs = (*map(goal.showing, dict.fromkeys(stable)), *scales, *left_to_define(goal, *needed))
    return Step((replacing(goal, part, new), *needs), ("linear-recurrences",))


@rule("linear.grows", "instability of a linear recursion")
def grows(goal: Goal) -> Step:
    """A rational sequence whose generating function has a pole inside the unit disc outgrows every power."""
    claim = goal.conclusion
    require(claim.op == "not" and claim.args[0].op in ("bigO", "littleo"), "not the denial of a rate")
    part, algebra = claim.args[0], Algebra()
    x, _, run, g = part.args
    terms, order, needed = first_terms(algebra, _far(goal, part, run), len(run.args))
    values = [u.constant() for u in terms]
    if None in values:
        raise Refused("a term is not rational")
    # Euclid's algorithm finds the generating function in lowest terms, as a Padé approximant.
    a, b = (
        fmpq_poly([0] * 2 * order + [1]),
        fmpq_poly([fmpq(*(v or 0).as_integer_ratio()) for v in values[: 2 * order]]),
    )
    below, bottom = fmpq_poly(0), fmpq_poly(1)
    while b.degree() >= order:
        a, b, below, bottom = b, a % b, bottom, below - a // b * bottom
    poles: list[Any] = (bottom // bottom.gcd(b)).complex_roots()
    require(any(abs(z) < 1 for z, _ in poles), "it may not grow exponentially")
    _tame(x, g, [])
    wider, y = goal.introducing(x, interval(1, integers=True))
    scale = wider.showing(node("defined", substitute(g, {x.value: y})))
    return Step((scale, *left_to_define(goal, *needed)), ("linear-recurrences",), numeric=True)
