"""Existential goals: values are guessed, sifted at sample points, and only then proved to work.

The denial of "there is a C such that for all x" asks for an x that outgrows C, so the guesses include
fast and slow functions of the outer variables.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import chain, islice, product
from random import Random

from verify.estimate.questions import models
from verify.estimate.samples import midpoint, sample_member
from verify.evaluate.analysis.arithmetic import decide, enclose
from verify.evaluate.point.ball import Outcome
from verify.judge.kernel import Goal, Proof, apply
from verify.judge.rules.conditions import is_comparison
from verify.judge.rules.points import as_member, belongs
from verify.language.domains import FUNCTION_DOMAINS, SCALAR_DOMAINS, interval
from verify.language.errors import Undecided, Undefined
from verify.language.logic import normal, parts
from verify.language.rewrite import core, substitute
from verify.language.shapes import same_shape, same_size
from verify.language.tree import Expr, all_of, infinity, le, negation, node, num, total, truth, walk
from verify.prove.chains import following, then
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.instances import from_instance
from verify.prove.scalars.identities import solutions
from verify.symbolic.scalars.signs import NONNEGATIVE, POSITIVE, Signs

SAMPLES = 24
_CONSTANTS = "0 1 2 1/2 -1 3 4 1/4 10 1/10 -2 -10 100 1/100 1e4 1e-4 1e8 1e-8"
_SCALES = (0, 0, 0, 1, -1, 2, -2, 4, -4, 9, -9, 20, -20)
_SLOW = frozenset(["integral", "expect", "limit", "root", "measured"])


def _opened(goal: Goal) -> Iterator[Goal]:
    """The parts of a goal that can be evaluated, with its universal quantifiers turned into variables."""
    for part in parts(normal(goal.conclusion), "and"):
        *guards, claim = parts(part, "or")
        if claim.op == "forall":
            wider, x = goal.introducing(*claim.args[:2])
            wider = wider.assuming(*(normal(g, negated=True) for g in guards))
            yield from _opened(wider.showing(substitute(claim.args[2], {claim.args[0].value: x})))
        elif claim.op != "exists":
            yield goal.showing(part)


def _sample(goal: Goal, rng: Random) -> dict[str, Expr]:
    """A point of the domains, whose scalars lie at very different distances from their bounds."""
    point: dict[str, Expr] = {}
    sizes = frozenset().union(*(d.free for d in goal.domains.values() if d.shape))
    for name, domain in goal.variables:
        point[name] = value = sample_member(domain, point, rng)
        if domain.op in SCALAR_DOMAINS and name not in sizes:
            ends = [midpoint(enclose(e, point, steps=500)) for e in domain.args if not infinity(e)]
            anchor, scale = rng.choice(ends or [Fraction(0)]), rng.choice(_SCALES)
            moved = anchor + (value.value - anchor) * Fraction(10) ** (-abs(scale) if ends[1:] else scale)
            point[name] = num(moved if domain.op == "reals" else -(-moved // 1))
    return point


def plausible(goal: Goal, prover: Prover) -> bool:
    """Whether no sample point breaks the goal."""
    for part in _opened(goal.core()):
        prover.spend(1)
        if not part.ops.isdisjoint([*_SLOW, *FUNCTION_DOMAINS]):
            continue
        rng, admissible = Random(0), core(all_of(part.facts()))
        for attempt in range(SAMPLES if part.conclusion.free else 1):
            prover.spend(attempt % 4 == 3)
            with suppress(Undecided, Undefined):
                point = _sample(part, rng)
                test = partial(decide, point=point, precisions=(256,), steps=400)
                if (
                    test(part.conclusion) in (Outcome.FALSE, Outcome.UNDEFINED)
                    and test(admissible) is Outcome.TRUE
                ):
                    return False
    return True


def _large(goal: Goal) -> list[Expr]:
    """Expressions, each at least 1, that grow with the outer variables or with their reciprocals."""
    signs = Signs(goal)
    outer = [
        goal.variable(n) for n, d in goal.variables if n in goal.conclusion.free and d.op in SCALAR_DOMAINS
    ]
    sizes = [v if signs.sign(v) <= NONNEGATIVE else node("abs", v) for v in outer]
    inverses = [1 / v for v in outer if signs.sign(v) <= POSITIVE]
    bases = [total(terms) + 1 for terms in (sizes, inverses) if terms]
    bases += [bases[0] * bases[1]] if len(bases) == 2 else []
    forms = [
        lambda c: c,
        lambda c: 4 * c,
        lambda c: 4 * c**2,
        lambda c: node("exp", c),
        lambda c: 100 * c,
        lambda c: (4 * c) ** 4,
        lambda c: node("exp", 4 * c**2),
        lambda c: (4 * c) ** 12,
        lambda c: node("exp", node("exp", c)),
    ]
    return [form(c) for form in forms for c in bases]


def _solved(goal: Goal) -> list[Expr]:
    """Values at which a comparison in the body is an equality, and values beside and between them."""
    x, domain, body = goal.conclusion.args
    found: list[Expr] = []
    for e in walk(body):
        if e.kind == "truth" and is_comparison(e) and x.value in e.free and e.size < 200:
            found += (value for value, _ in solutions(e.args[0] - e.args[1], x.value))
            found += (value for a, b in (e.args, e.args[::-1]) for value in _inverted(a, b, x))
    found += (end for end in domain.args if not infinity(end))
    found = [v for v in dict.fromkeys(found) if v.free <= goal.domains.keys() - {x.value}][:6]
    if domain.op == "integers":
        return [*found, *(node("floor", v) + k for v in found if v.free or v.op != "num" for k in (0, 1))]
    between = [(a + b) / 2 for i, a in enumerate(found) for b in found[:i]]
    return [*found, *between, *(v + k for v in found for k in (1, -1))]


def _inverted(side: Expr, value: Expr, x: Expr) -> Iterator[Expr]:
    """Guess ``x`` from ``side == value`` by undoing one operation after another."""
    moving = [i for i, a in enumerate(side.args) if x.value in a.free]
    if side is x:
        yield value
    elif len(moving) == 1 and not any(a.shape or a.kind != "number" for a in side.args):
        first, other = moving == [0], side.args[-1 - moving[0]]
        undone = {
            "add": [value - other],
            "sub": [value + other if first else other - value],
            "mul": [value / other],
            "div": [value * other if first else other / value],
            "neg": [-value],
            "abs": [value, -value],
            "sqrt": [value**2],
            "pow": [value ** (1 / other) if first else node("log", value) / node("log", other)],
        }
        inverses = {"exp": "log", "log": "exp", "atan": "tan", "tan": "atan", "sin": "asin", "cos": "acos"}
        for inner in [node(inverses[side.op], value)] if side.op in inverses else undone.get(side.op, []):
            yield from _inverted(side.args[moving[0]], core(inner), x)


def _guesses(goal: Goal, prover: Prover) -> Iterator[Expr]:
    x, domain, _ = goal.conclusion.args
    outer = [goal.variable(name) for name in goal.domains]
    for e in (*prover.hints, *outer):
        if e.kind == x.kind and same_shape(e.shape, x.shape) and e.free <= goal.domains.keys():
            yield e
    if domain.op in FUNCTION_DOMAINS:
        return
    if x.shape:
        yield node("zeros", *x.shape)
        yield from [node("eye", x.shape[0])] if len(x.shape) == 2 and same_size(*x.shape) else []
        for e in walk(goal.conclusion):
            if e.kind == "number" and same_shape(e.shape, x.shape) and e.free <= goal.conclusion.free:
                yield from (e, -e, e / node("fro", e))
        return
    yield from _solved(goal)
    yield from (num(Fraction(c)) for c in _CONSTANTS.split())
    low, high = domain.args
    sizes = [*_large(goal), num(2), num(5), num(50), num(10**6)]
    for size in sizes if domain.op == "reals" else ():
        if not infinity(low) and not infinity(high):
            yield from (low + (high - low) / (2 * size), high - (high - low) / (2 * size))
        elif infinity(low) and infinity(high):
            yield from (size, -size, 1 / size)
        elif infinity(low):
            yield from (high - size, high - 1 / size)
        else:
            yield from (size, 1 / size) if low is num(0) else (low + size, low + 1 / size)


def _at(goal: Goal, claim: Expr, value: Expr) -> Goal:
    x, domain, _ = goal.conclusion.args
    value = as_member(value, domain)
    return goal.showing(all_of([*belongs(value, domain), substitute(claim, {x.value: value})]))


def _overtaken(goal: Goal, prover: Prover, point: Expr, side: str) -> Proof | None:
    """Somewhere a < b, since otherwise a nonnegative b would be O(a) at an end of the domain."""
    claim = goal.conclusion
    x, domain, (a, b) = *claim.args[:2], claim.args[2].args
    rate = node("bigO", x, point, b, a, value=(side, domain.op == "integers"))
    never = normal(claim, negated=True)

    def bounded(g: Goal) -> Proof | None:
        y = g.variable(g.variables[-1][0])
        moves = [("logic.lemmas", {"statements": [le(0, substitute(b, {x.value: y}))]})]
        return following(prover, g, moves, partial(from_instance, prover=prover, universal=never, value=y))

    def otherwise(g: Goal) -> Proof | None:
        reach = num(1000 if infinity(point) else Fraction(1, 1000))
        move = "limits.compare", {"bound": a, "reach": reach}
        denial = [("logic.conflict", {"hypothesis": negation(rate)})]
        return following(prover, g, denial, lambda h: then(prover, h, move, bounded, 1))

    def by_cases(g: Goal) -> Proof | None:
        return then(prover, g, ("logic.cases", {"condition": claim}), otherwise, 1)

    return following(prover, goal, [("logic.lemmas", {"statements": [negation(rate)]})], by_cases)


def _on_a_ray(goal: Goal, prover: Prover, throughout: Expr) -> Proof | None:
    """What holds of all integers from some start holds of the first one past it."""
    value = core(node("floor", throughout.args[1].args[0]) + 1)
    last = partial(from_instance, prover=prover, universal=throughout, value=value)
    moves = [("logic.lemmas", {"statements": [throughout]}), ("logic.exhibit", {"value": value})]
    return following(prover, goal, moves, last)


def _attempts(goal: Goal, prover: Prover) -> Iterator[Callable[[], Proof | None]]:
    """What to try, as far as sampling does not rule it out."""
    x, domain, body = goal.conclusion.args

    def exhibiting(values: Iterable[Expr]) -> Iterator[Callable[[], Proof | None]]:
        working = (v for v in values if plausible(_at(goal, body, v), prover))
        return (partial(prover.by, goal, "logic.exhibit", value=v) for v in working)

    guesses = list(dict.fromkeys(map(core, _guesses(goal, prover))))
    guessed = exhibiting(guesses)
    yield from islice(guessed, len(guesses) if "exists" in body.ops else 2)
    if (
        body.op in ("lt", "le")
        and is_comparison(body)
        and domain.op in SCALAR_DOMAINS
        and goal.conclusion.free
    ):
        for end, side in zip(domain.args[::-1], "-+", strict=True):
            if infinity(end) or domain.op == "reals":
                yield partial(_overtaken, goal, prover, end, "" if infinity(end) else side)
    if domain.op == "integers" and infinity(domain.args[1]):
        low, y = domain.args[0], goal.introducing(x, domain)[1]
        for start in _large(goal):
            start = start if infinity(low) or Signs(goal).holds(le(low, start)) else start + node("abs", low)
            ray = interval(start, integers=True)
            throughout = core(node("forall", y, ray, substitute(body, {x.value: y})))
            if plausible(goal.showing(throughout), prover):
                yield partial(_on_a_ray, goal, prover, throughout)
    equation = next((p for p in parts(body, "and") if p.op == "eq" and is_comparison(p)), None)
    if equation is not None and domain.op == "reals":
        below, above = (
            list(islice((v for v in guesses if plausible(_at(goal, le(*sides), v), prover)), 2))
            for sides in (equation.args, equation.args[::-1])
        )
        for a, b in product(below, above):
            yield partial(_crossing, goal, prover, a, b)
    if not goal.conclusion.free and domain.op in SCALAR_DOMAINS and body.ops.isdisjoint(["forall", "exists"]):
        prover.spend(50)
        wider, y = goal.introducing(x, domain)
        search = wider.assuming(substitute(body, {x.value: y})).showing(truth(True))
        fine = (num(Fraction(k, 8 if domain.op == "reals" else 1)) for n in range(1, 100) for k in (n, -n))
        solved = (point[y.value] for point in models(search, "admissible", steps=50))
        yield from exhibiting(chain(solved, fine))
    yield from guessed


def _crossing(goal: Goal, prover: Prover, below: Expr, above: Expr) -> Proof | None:
    """Between a point on each side of an equation, in whichever order they come."""
    order = le(below, above)

    def between(g: Goal, rising: bool) -> Proof | None:
        low, high = (below, above) if rising else (above, below)
        return prover.by(g, "quantifiers.crossing", low=low, high=high, rising=rising)

    for rising in (True, False):
        if plausible(goal.showing(order if rising else le(above, below)), prover):
            return between(goal, rising)
    first, second, *needs = apply("logic.cases", goal, {"condition": order}).subgoals
    premises = [between(first, True), between(second, False), *map(prover.prove, needs)]
    return (
        Proof("logic.cases", {"condition": order}, tuple(filter(None, premises))) if all(premises) else None
    )


@tactic(380)
def existence(goal: Goal, prover: Prover) -> Proof | None:
    if goal.conclusion.op != "exists":
        return None

    def in_turn() -> Proof | None:
        tries = 40 if "exists" in goal.conclusion.args[2].ops else 4 if prover.cost is Cost.CHEAP else 10
        for attempt in islice(_attempts(goal, prover), tries):
            if proof := prover.within(prover.remaining // 3, attempt):
                return proof
        return None

    return prover.within(prover.remaining * 3 // 4, in_turn)
