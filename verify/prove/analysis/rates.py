"""Rates of recursions through explicit bounds, and quantified claims that say what a rate says."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from verify.judge.kernel import Goal, Proof
from verify.judge.rules.analysis.binders import RATES
from verify.judge.rules.analysis.limits import as_rate
from verify.judge.rules.conditions import is_comparison
from verify.language.domains import SCALAR_DOMAINS, bounds
from verify.language.errors import Undecided, Undefined
from verify.language.logic import parts
from verify.language.rewrite import core, replace, substitute
from verify.language.tree import Expr, all_of, infinity, integer, node, num, total, walk
from verify.prove.analysis.limits import local_parts
from verify.prove.engine import Prover, tactic
from verify.prove.sequences.indexed import indexed
from verify.prove.sequences.invariants import estimate, extremal, fails, fixed_points, settings
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.scalars.signs import NONNEGATIVE, Signs

_INDICES = (0, 1, 2, 3, 5, 10, 30, 100, 300)


@tactic(377)
def uniform_constant(goal: Goal, prover: Prover) -> Proof | None:
    """There is a C such that f <= C g throughout an interval."""
    claim = goal.conclusion
    if claim.op != "exists" or claim.args[2].op != "forall" or claim.args[0].shape:
        return None
    c, (x, domain, body) = claim.args[0], claim.args[2].args
    last = parts(body, "or")[-1]
    if (
        last.op not in ("lt", "le")
        or not is_comparison(last)
        or domain.op not in SCALAR_DOMAINS
        or c.op != "var"
    ):
        return None
    f, high = last.args
    if c.value in f.free:
        return None
    try:
        rest, one = (core(substitute(high, {c.value: num(v)})) for v in (0, 1))
        linear = Algebra().is_zero(high - rest - c * (one - rest))
        f, g = (f, one) if Algebra().is_zero(rest) else (f - rest, Algebra().simplified(one - rest))
    except (Undecided, Undefined):
        return None
    if not linear:
        return None
    candidates = dict.fromkeys([*(e for e in domain.args if not infinity(e)), num(0), num(1)])
    inside = all_of([*bounds(x, domain), node("le", g, 0)])
    points = [
        p
        for p in candidates
        if any(fails(node("not", inside), {**s, x.value: p}, prover) for s in settings(goal, set(), 1))
    ]
    data = {"size": node("lambda", x, f), "scale": node("lambda", x, g), "points": points}
    return prover.within(prover.remaining // 2, partial(prover.by, goal, "far.bounded", data))


def _recursive(goal: Goal, e: Expr, name: str) -> list[Expr]:
    """The terms of recursions at the index, with each bounded sequence at its largest."""
    return [part for part in indexed(extremal(goal, e)) if part.op == "recur" and name in part.args[4].free]


def _rounded(value: Fraction, *, up: bool) -> Expr:
    """A power of two beyond the value."""
    power = Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length() - 1)
    while power * 2 <= value:
        power *= 2
    return num(power * 2 if up else power)


def _comparisons(goal: Goal, rate: Expr, start: int, negated: bool, prover: Prover) -> Iterator[Expr]:
    """Functions that the early terms suggest will bound the rate's own from above, or if negated, below."""
    k, _, f, g = rate.args
    largest = extremal(goal, f)
    if largest is not f and not negated:
        yield largest
    size = g if Signs(goal).sign(g) <= NONNEGATIVE or g.op in ("div", "pow") else node("abs", g)
    root = node("sqrt", k)
    if negated:
        shapes = [size] * (rate.op != "bigO") + [num(1), 1 / root, 1 / k, k, root, size * root, size * k]
    else:
        shapes = [size] * (rate.op == "bigO") + [size / k, size / root]
    for shape in dict.fromkeys(map(core, shapes)):
        ratios = []
        for setting in settings(goal, set(), 2):
            prover.spend(15)
            quotient = node("abs", largest) / shape
            ratios.append([estimate(quotient, {**setting, k.value: num(start + i)}) for i in _INDICES])
        known = [[r for r in row if r is not None] for row in ratios]
        if not known or any(len(row) < 4 for row in known):
            continue
        if negated and all(min(row) > 0 and row[-1] * 4 > row[-2] * 3 for row in known):
            yield _rounded(min(map(min, known)), up=False) * shape
        elif not negated and all(row[-1] * 3 <= max(row[:-1]) * 4 and max(row) > 0 for row in known):
            top = _rounded(max(map(max, known)), up=True)
            yield top * shape
            yield from (c * shape for c in _parameter_sizes(goal, rate, top))


def _parameter_sizes(goal: Goal, rate: Expr, top: Expr) -> Iterator[Expr]:
    """Constants that grow with the parameters, or with their reciprocals."""
    names = extremal(goal, rate).free
    scalars = [goal.variable(n) for n, d in goal.variables if n in names and d.op in SCALAR_DOMAINS]
    positive = [v for v in scalars if Signs(goal).holds(node("lt", 0, v))]
    yield 4 * top
    if positive:
        yield 4 * total([num(1), *positive, *(1 / v for v in positive)])


@tactic(140)
def by_explicit_bounds(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    negated = claim.op == "not"
    rate = as_rate(claim.args[0] if negated else claim)
    if rate.op == "diverges" and not negated:
        rate, negated = node("bigO", *rate.args, 1, value=rate.value), True
    if rate.op not in RATES or infinity(rate.args[1]) != 1 or not rate.value[1]:
        return None
    terms = _recursive(goal, rate.args[2], rate.args[0].value)
    if not terms:
        return None
    start = max(1 + ("log" in rate.args[3].ops), *(integer(e.args[3]) or 0 for e in terms))
    for h in _comparisons(goal, rate, start, negated, prover):
        attempt = partial(prover.by, goal, "limits.compare", bound=core(h), reach=num(start))
        if proof := prover.within(prover.remaining * 2 // 3, attempt):
            return proof
    return None


@tactic(141)
def limit_of_a_recursion(goal: Goal, prover: Prover) -> Proof | None:
    """Guess the limit among the fixed points and the values that the goal names, and bound the distance."""
    for part in local_parts(goal, ("limit",)):
        k, point, f = part.args
        terms = _recursive(goal, f, k.value) if infinity(point) == 1 else []
        if len(terms) != 1 or terms[0].shape:
            continue
        a, t, *_, step = terms[0].args
        levels = [*(fixed_points(a, step) if t.value not in step.free else ()), num(0)]
        values = [core(replace(extremal(goal, f), {terms[0]: level})) for level in levels]
        values += (
            b for e in walk(goal.conclusion) if e.op == "eq" for a, b in (e.args, e.args[::-1]) if a is part
        )
        distances = {}
        for value in values:
            if value.free <= goal.domains.keys() - {k.value} and "limit" not in value.ops:
                prover.spend(10)
                gap = node("abs", extremal(goal, f) - value)
                found = [estimate(gap, {**s, k.value: num(200)}) for s in settings(goal, set(), 2)]
                if found and None not in found:
                    distances[value] = max(filter(None, found), default=Fraction(0))
        if distances:
            best = min(distances, key=distances.__getitem__)
            return prover.within(
                prover.remaining * 3 // 4, partial(prover.by, goal, "logic.rewrite", old=part, new=best)
            )
    return None
