"""Guesses at what to add to a claim so that induction goes through."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from math import ceil, floor
from random import Random

from verify.estimate.samples import midpoint, sample_points
from verify.evaluate.analysis.arithmetic import decide, enclose
from verify.evaluate.asymptotics.partial_sums import PartialSums
from verify.evaluate.point.ball import Outcome, Point
from verify.judge.kernel import Goal
from verify.language.domains import FUNCTION_DOMAINS, SCALAR_DOMAINS, interval
from verify.language.errors import Undecided, Undefined
from verify.language.rewrite import core, fresh, replace, substitute
from verify.language.tree import Expr, all_of, le, lt, node, num, truth, var
from verify.prove.engine import Prover
from verify.prove.scalars.normal_form import NormalForm
from verify.prove.sequences.indexed import indexed, is_sequence
from verify.symbolic.scalars.field import Algebra, Ratio, coefficients, factors, generators


def extremal(goal: Goal, e: Expr) -> Expr:
    """``e`` for the sequences that meet their bounds at every step."""
    values = {}
    for name, domain in goal.variables:
        if domain.op == "sequences":
            a, t, start, first, step = domain.args
            k = fresh(var("k"), domain.free)
            values[name] = node("lambda", k, node("recur", a, t, start, first, k, step))
    return substitute(e, values)


def settings(goal: Goal, without: set[str], count: int = 3) -> list[Point]:
    """A few values of the variables other than these, which meet the hypotheses on them alone."""
    dropped = set(without)
    for name, domain in goal.variables:
        if domain.op in FUNCTION_DOMAINS or domain.free & dropped:
            dropped.add(name)
    variables = tuple(pair for pair in goal.variables if pair[0] not in dropped)
    rest = Goal(variables, tuple(h for h in goal.hypotheses if h.free.isdisjoint(dropped)), truth(True))
    if not variables:
        return [{}]
    admissible = core(all_of(rest.facts()))
    drawn = list(sample_points(rest, Random(0), 10 * count, spread=2))
    # A size stays as drawn, since the point's arrays have it.
    sizes = {name for _, domain in variables if domain.op not in SCALAR_DOMAINS for name in domain.free}
    edges = [
        {**point, name: end}
        for point in drawn[:1]
        for name, domain in variables
        if domain.op in SCALAR_DOMAINS and name not in sizes
        for end, closed in zip(domain.args, domain.value, strict=True)
        if closed and not end.free
    ]
    inside, ends = (
        [p for p in points if decide(admissible, p, precisions=(64,), steps=500) is Outcome.TRUE]
        for points in (drawn, edges)
    )
    return inside[:count] + ends[:count]


def fails(claim: Expr, point: Point, prover: Prover | None, steps: int = 3000) -> bool:
    """Whether the point gives a value to each variable of the claim, and is seen to break it."""
    if not claim.free <= point.keys():
        return False
    if prover is not None:
        prover.spend(1)
    return decide(claim, point, precisions=(256,), steps=steps) in (Outcome.FALSE, Outcome.UNDEFINED)


def estimate(e: Expr, point: Point, steps: int = 6000) -> Fraction | None:
    with suppress(Undecided, Undefined):
        return midpoint(enclose(e, point, precision=512, steps=steps))
    return None


def fixed_points(a: Expr, step: Expr) -> list[Expr]:
    """The roots of the linear and quadratic factors of step(a) - a."""
    algebra, found = Algebra(), list[Expr]()
    with suppress(Undecided, Undefined):
        algebra.atom(a)
        # For a square root, the fixed points are among those of its square.
        top = algebra.form(step**2 - a**2 if step.op == "sqrt" else step - a).top
        if top.is_zero() or any(i and a.value in algebra.atoms[i].free for i in generators(top)):
            return [num(0)]
        for factor, _ in factors(top)[1]:
            match coefficients(factor, 0):
                case [c, b]:
                    found.append(algebra.expression(Ratio.of(-c, b)))
                case [c, b, lead]:
                    middle = Ratio.of(-b, 2 * lead)
                    spread = node("sqrt", algebra.expression(middle * middle - Ratio.of(c, lead)))
                    found += [algebra.expression(middle) + spread, algebra.expression(middle) - spread]
    return [algebra.simplified(e) for e in found]


def simple_bounds(goal: Goal, name: str, first: Expr, prover: Prover) -> list[Expr]:
    """Bounds, free of the index, that the early terms of each product or sequence are seen to obey."""
    points, found = settings(goal, {name}), list[Expr]()
    for part in indexed(goal.conclusion):
        if part.shape or name not in part.free or (part.op == "call" and not is_sequence(goal, part)):
            continue
        levels, recursion = [num(0), num(1)], extremal(goal, part)
        if recursion.op == "recur":
            a, t, start, _, _, step = recursion.args
            levels += [start, *(fixed_points(a, step) if t.value not in step.free else ())]
        terms = [core(substitute(recursion, {name: first + i})) for i in (1, 2, 3, 5, 8, 25)]
        if recursion.op == "recur" and recursion.free == {name}:
            values = [v for e in terms if (v := estimate(e, {})) is not None and abs(v) < 10**6]
            levels += [num(floor(min(values) * 8) / Fraction(8)), num(ceil(max(values)))] if values else []
        levels = [e for e in dict.fromkeys(levels) if name not in e.free and e.free <= goal.domains.keys()]
        for level in levels if part.op != "sum" else levels[:1]:
            for sides in ((level, part), (part, level))[part.op == "call" :]:
                for relation in (lt, le) if level is num(0) else (le,):
                    early = all_of(relation(*(e if side is part else side for side in sides)) for e in terms)
                    if points and not any(fails(early, p, prover) for p in points):
                        found.append(relation(*sides))
                        break
    return list(dict.fromkeys(found))


def shifted(goal: Goal, name: str) -> Iterator[Expr]:
    """The claim with its explicit side at a nearby index, or if that is constant, with a shrinking margin."""
    claim, n = goal.conclusion, var(name)
    if claim.op in ("lt", "le"):
        explicit = [side for side in claim.args if name in side.free and not indexed(side)]
        if not explicit and any(name not in side.free for side in claim.args):
            yield from (le(claim.args[0] + Fraction(c, 2) / (n + 1), claim.args[1]) for c in (1, 2, 4, 8))
        for side in explicit[:1] if len(explicit) == 1 else ():
            for shift in (Fraction(1, 4), Fraction(1, 2), 1, 2, Fraction(-1, 4), -1):
                yield le(*(substitute(e, {name: n + shift}) if e is side else e for e in claim.args))


def with_tails(goal: Goal, name: str, prover: Prover) -> list[Expr]:
    """For a gap that shrinks to a limit: that it exceeds a little more than all it has yet to lose."""
    claim, n, parts = goal.conclusion, var(name), indexed(goal.conclusion)
    if claim.op not in ("lt", "le") or not parts or any(e.shape or e.args[-2] is not n for e in parts):
        return []
    if any(e.op not in ("sum", "product") or name in e.args[3].free - {e.args[0].value} for e in parts):
        return []
    last = {e: substitute(e.args[3], {e.args[0].value: n}) for e in parts}
    low, high = claim.args
    ratio = parts[0].op == "product"
    if ratio != (parts[-1].op == "product") or any(name in e.args[1].free for e in parts):
        return []
    gap = high / low if ratio else high - low
    unknowns = {e: fresh(var(f"_{i}_"), goal.domains) for i, e in enumerate(parts)}
    before = substitute(replace(gap, unknowns), {name: n - 1})
    now = replace(gap, {e: s * last[e] if ratio else s + last[e] for e, s in unknowns.items()})
    wider, y = goal.introducing(var("y"), interval(1, integers=True))
    germs, found = PartialSums(wider, y, 6, NormalForm(goal)), []
    with suppress(Undecided, Undefined):
        change = Algebra().simplified(now / before if ratio else now - before)
        if change.free <= goal.domains.keys():
            terms, error = germs.antidifference(
                substitute(node("log", change) if ratio else change, {name: y})
            )
            if terms and germs.compare(terms[0][0], germs.unit) < 0:
                options = [terms] * (error is None)
                for count, (m, c) in enumerate(terms[:4]):
                    options.append(
                        [*terms[:count], (m, c + c * germs.algebra.number(Fraction(germs.sign(c), 8)))]
                    )
                for option in options:
                    tail = substitute(germs.written(germs.algebra.form(germs.formula(option))), {y.value: n})
                    found.append(core(le(low * node("exp", tail) if ratio else low + tail, high)))
    prover.spend(5 + germs.work // 40)
    return found
