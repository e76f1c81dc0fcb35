"""Sums that are tight where the variables are equal: each term is bounded by a tangent at that point."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from math import lcm

from flint import fmpq, fmpq_poly

from verify.evaluate.point.interpreter import Scope
from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.conditions import is_comparison, is_inequality
from verify.judge.rules.scalars.squares import Term
from verify.language.calculus import derivative
from verify.language.errors import NoDerivative, Undecided, Undefined
from verify.language.functions import SMOOTH
from verify.language.logic import normal
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, eq, le, node, num, rational, total, walk
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.scalars.cones import by_cones, degree, fits, is_symmetric
from verify.prove.scalars.profiles import Factored, plausible, sign_at, value_at
from verify.symbolic.scalars.field import fraction

MAX_ORDER = 7
MAX_SIZE = 400
_CENTRES = sorted(
    {Fraction(p, q) for p in range(1, 7) for q in range(1, 7)}, key=lambda x: x.numerator * x.denominator
)
_SMOOTH = SMOOTH | {"num", "var", "pi", "add", "sub", "mul", "div", "neg", "pow", "lt", "le", "eq"}


def _at(e: Expr, names: frozenset[str], value: Expr) -> Expr:
    return core(substitute(e, dict.fromkeys(names, value)))


def _plain(goal: Goal, e: Expr, prover: Prover) -> Expr:
    form = Factored(goal, e, prover)
    return core(form.written(form.ratio))


def _vanishes(e: Expr, scope: Scope) -> bool:
    return value_at(e, scope) is not None and not sign_at(e, scope)


def _side_conditions(goal: Goal) -> Iterator[tuple[Expr, Expr]]:
    """Hypotheses about all the variables, each with a common value of them at which it is tight."""
    names = goal.conclusion.free
    for h in goal.hypotheses:
        if h.op in ("eq", "le") and is_comparison(h) and h.free == names and h.ops <= _SMOOTH:
            tight = (
                x for x in map(num, _CENTRES) if _vanishes(_at(h.args[1] - h.args[0], names, x), Scope({}))
            )
            yield from ((h, x) for x in [next(tight, None)] if x is not None)


def _weighted(goal: Goal, main: Expr, others: list[Term]) -> dict[str, list[Term]]:
    """The fields by which a fact as strict as the conclusion, and further terms, add up to it."""
    first: list[Term] = [(num(1), [normal(goal.conclusion, negated=True)]), (num(1), [main])]
    return {"terms": [*(first if main.op == "le" else first[::-1]), *others]}


# Roots


def _summands(e: Expr) -> list[Expr]:
    return [t for a in e.args for t in _summands(a)] if e.op == "add" else [e]


def _order(e: Expr) -> int:
    """The power of a product that removes the roots among its factors."""
    if e.op in ("mul", "div"):
        return lcm(*map(_order, e.args))
    exponent = Fraction(1, 2) if e.op == "sqrt" else rational(e.args[1]) if e.op == "pow" else None
    return exponent.denominator if exponent and e.free else 1


def _rational_bound(term: Expr, w: Expr, above: bool) -> tuple[Expr, list[Term]]:
    """A bound on a root that touches it at w, and terms that add up to the distance between them.

    The root is w z^p, where z^k is rational. By the inequality of means, k z^p <= k - p + p z^k.
    """
    k = _order(term)
    powers = [r for e in walk(term) if e.op == "pow" and (r := rational(e.args[1])) and r.denominator == k]
    p = powers[0].numerator if len(powers) == 1 and 0 < powers[0] < 1 else 1
    z, q = term / w if p == 1 else (term / w) ** Fraction(1, p), p if above else k - p
    x = fmpq_poly([0, 1])
    quotient = (k - q + q * x**k - k * x**q) // (x - 1) ** 2
    excess = (z - 1) ** 2 * total(fraction(c) * z**j for j, c in enumerate(quotient.coeffs()))
    mean = k - q + q * z**k
    same: list[Term] = [(num(1 if above else -1), [eq(term, w * z**p)])] * (p > 1)
    if above:
        return w * mean / k, [(w * excess / k, []), *same]
    return k * w * z**k / mean, [(w * z**p * excess / mean, []), *same]


def _radical(e: Expr) -> Expr:
    """A product without its rational factors."""
    if _order(e) == 1:
        return num(1)
    return node(e.op, *map(_radical, e.args)) if e.op in ("mul", "div") else e


def _references(goal: Goal, side: int) -> Iterator[Callable[[Expr], Expr]]:
    """What a term may be near a multiple of: the other side, or a power of the variables' sum."""
    whole = total(map(goal.variable, sorted(goal.conclusion.free)))

    def like(e: Expr) -> Expr:
        return whole**power if (power := degree(e)) else num(1)

    yield lambda _: goal.conclusion.args[1 - side]
    if goal.conclusion.args[1 - side].free:
        yield like
    if any(_radical(term) is not term for term in _summands(goal.conclusion.args[side])):
        yield lambda term: term / _radical(term) * like(_radical(term))


def _without_roots(
    goal: Goal, prover: Prover, side: int, reference: Callable[[Expr], Expr], centre: Expr
) -> Proof | None:
    claim, bounds, distances = goal.conclusion, [], list[Term]()
    for term in _summands(claim.args[side]):
        if _order(term) > 1:
            share = _plain(goal, _at(term / reference(term), claim.free, centre), prover)
            term, distance = _rational_bound(term, share * reference(term), above=not side)
            distances += distance
        bounds.append(term)
    main = core(node(claim.op, *(total(bounds) if i == side else claim.args[i] for i in (0, 1))))
    if not plausible(goal.showing(main), prover):
        return None
    data = _weighted(goal, main, distances)
    needs = apply("squares.weighted", goal, data).subgoals
    return _all_of(
        data, (by_cones(g, prover, 1000) if g.conclusion is main else prover.prove(g) for g in needs)
    )


def _all_of(data: dict[str, list[Term]], attempts: Iterator[Proof | None]) -> Proof | None:
    premises = []
    for proof in attempts:
        if proof is None:
            return None
        premises.append(proof)
    return Proof("squares.weighted", data, tuple(premises))


@tactic(395)
def roots_by_tangents(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if not fits(goal) or not is_symmetric(goal) or claim.size > MAX_SIZE:
        return None
    for side in (0, 1):
        orders = [k for term in _summands(claim.args[side]) if (k := _order(term)) > 1]
        if len(orders) < 2 or max(orders) > MAX_ORDER:
            continue
        centre = next((x for _, x in _side_conditions(goal)), num(1))
        for reference in _references(goal, side):
            with suppress(Refused, Undecided, Undefined):
                attempt = partial(_without_roots, goal, prover, side, reference, centre)
                if proof := prover.within(prover.remaining // 2, attempt):
                    return proof
    return None


# Sums of functions of one variable


def _separated(goal: Goal, e: Expr, centre: Expr) -> tuple[Expr, list[Expr]] | None:
    """If an expression seems to be a sum of functions of one variable: its value at the centre, and those."""
    names = goal.conclusion.free
    middle = _at(e, names, centre)
    pieces = [_at(e, names - {name}, centre) - middle for name in sorted(names)]
    point = Scope(
        {
            name: fmpq(*(centre.value * Fraction(17 + 3 * i, 23)).as_integer_ratio())
            for i, name in enumerate(sorted(names))
        }
    )
    return (middle, pieces) if _vanishes(e - middle - total(pieces), point) else None


def _alone(goal: Goal, prover: Prover) -> Proof | None:
    """A claim about one variable, without the side condition if it does not seem to need that."""
    if len(goal.conclusion.free) == 1 and plausible(
        Goal(goal.variables, (), goal.conclusion).relevant(), prover
    ):
        return prover.by(goal, "logic.forget", kept=[])
    return prover.prove(goal)


def _by_lagrange(goal: Goal, prover: Prover, condition: Expr, centre: Expr) -> Proof | None:
    claim, names = goal.conclusion, goal.conclusion.free
    f, (low, high) = claim.args[1] - claim.args[0], condition.args
    constraint = _separated(goal, high - low, centre) or _separated(
        goal, node("log", high) - node("log", low), centre
    )
    objective = _separated(goal, f, centre)
    if constraint is None or objective is None:
        return None
    phis, psis = ([_plain(goal, e, prover) for e in pieces] for _, pieces in (objective, constraint))
    first = min(names)
    weight = _plain(goal, _at(derivative(phis[0], first) / derivative(psis[0], first), names, centre), prover)
    others: list[Term] = [(num(1), [le(weight * psi, phi)]) for phi, psi in zip(phis, psis, strict=True)]
    others += [(weight, [node(condition.op, 0, total(psis))]), (num(1), [eq(objective[0] + total(phis), f)])]
    data = _weighted(goal, node(claim.op, 0, objective[0]), others)
    return _all_of(data, (_alone(g, prover) for g in apply("squares.weighted", goal, data).subgoals))


def _in_logarithms(goal: Goal, prover: Prover, condition: Expr, centre: Expr) -> Proof | None:
    small, large = goal.conclusion.args
    data = {"scale": num(1), "large": large, "small": small, "through": "log"}
    *needs, logarithms = apply("monotone.factor", goal, data).subgoals
    last = _by_lagrange(logarithms, prover, condition, centre)
    premises = tuple(filter(None, map(prover.prove, needs))) if last else ()
    return Proof("monotone.factor", data, (*premises, last)) if last and len(premises) == len(needs) else None


@tactic(396, Cost.MODERATE)
def tangent_lines(goal: Goal, prover: Prover) -> Proof | None:
    """With Lagrange's multiplier for the side condition, a separable claim is one about each variable."""
    claim = goal.conclusion
    if not goal.hypotheses or not is_inequality(claim) or not claim.ops <= _SMOOTH or claim.size > MAX_SIZE:
        return None
    if len(claim.free) < 2 or any(goal.domains[name].op != "reals" for name in claim.free):
        return None
    if not is_symmetric(goal) or not any(
        e.op in SMOOTH or (e.op == "pow" and (rational(e.args[1]) is None or _order(e) > 1))
        for e in walk(claim)
    ):
        return None
    for condition, centre in _side_conditions(goal):
        for way in (_by_lagrange, _in_logarithms):
            with suppress(Refused, Undecided, Undefined, NoDerivative):
                if proof := prover.within(
                    prover.remaining // 2, partial(way, goal, prover, condition, centre)
                ):
                    return proof
    return None
