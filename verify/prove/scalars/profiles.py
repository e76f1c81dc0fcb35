"""What an inequality looks like, at sample points and in factors. It guides a search and proves nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from random import Random

from flint import arb, ctx, fmpq, fmpq_mpoly

from verify.estimate.samples import midpoint
from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.point.interpreter import Scope
from verify.evaluate.point.scalars import Scalar
from verify.judge.kernel import Goal
from verify.language.errors import Undecided, Undefined
from verify.language.functions import SMOOTH
from verify.language.rewrite import substitute
from verify.language.tree import Expr, infinity, integer, node, num, product, total, walk
from verify.prove.engine import Prover
from verify.prove.scalars.normal_form import NormalForm
from verify.symbolic.scalars.field import Ratio, coefficients, factors, generators

GAMMAS = frozenset(["gamma", "loggamma", "polygamma", "binomial"])
ELEMENTARY = SMOOTH - GAMMAS - {"sqrt"}
_SHARES = [Fraction(k, 1009) for k in (1, 10, 50, 120, 210, 320, 440, 570, 690, 800, 890, 960, 999, 1008)]
_DISTANCES = [
    Fraction(k, 997) for k in (2, 30, 150, 400, 700, 1100, 1700, 2600, 4100, 7000, 15000, 60000, 10**7)
]
_BITS = 192


def transcendental(e: Expr, name: str | None = None) -> list[Expr]:
    """The values of transcendental functions that depend on a variable, or on the named one."""
    return [
        part
        for part in walk(e)
        if (name in part.free if name else part.free)
        and (part.op in ELEMENTARY | GAMMAS or (part.op == "pow" and part.args[1].op != "num"))
    ]


def value_at(e: Expr, scope: Scope) -> Scalar | None:
    """None where the value is undefined or unknown."""
    with suppress(Undecided, Undefined), ctx.workprec(_BITS):
        return AnalyticArithmetic(steps=5000).value(e, scope)
    return None


def sign_at(e: Expr, scope: Scope) -> int:
    value = value_at(e, scope)
    return 0 if value is None else int(value > 0) - int(value < 0)


def _grid(domain: Expr, scope: Scope) -> list[fmpq]:
    """Points of a scalar domain in increasing order, crowded towards its ends."""
    ends = [None if infinity(end) else value_at(end, scope) for end in domain.args]
    low, high = (None if end is None else midpoint(end) for end in ends)
    reached = (x for x, closed in zip(ends, domain.value, strict=True) if closed and isinstance(x, fmpq))
    return _between(low, high, domain.op == "integers", *reached)


@lru_cache(maxsize=200)
def _between(low: Fraction | None, high: Fraction | None, whole: bool, *reached: fmpq) -> list[fmpq]:
    if low is not None and high is not None:
        points = [low + (high - low) * t for t in _SHARES]
    else:
        points = [(low or 0) + d for d in _DISTANCES if high is None]
        points += [(high or 0) - d for d in _DISTANCES if low is None]
    if whole:
        points = [Fraction(round(x)) for x in points]
    return sorted({*(fmpq(x.numerator, x.denominator) for x in points), *reached})


@lru_cache(maxsize=200)
def _samples(variables: tuple[tuple[str, Expr], ...], facts: tuple[Expr, ...]) -> list[dict[str, fmpq]]:
    rng, points = Random(0), []
    with suppress(Undecided):
        if len(variables) == 1:
            points = [{variables[0][0]: x} for x in _grid(variables[0][1], Scope({}))]
        for _ in range(0 if len(variables) == 1 else 30 if variables else 1):
            point: dict[str, fmpq] = {}
            for name, domain in variables:
                point[name] = rng.choice(_grid(domain, Scope(point)))
            points.append(point)
    return [p for p in points if all(value_at(fact, Scope(p)) is True for fact in facts)]


def samples(goal: Goal) -> list[Scope]:
    """Admissible points of a goal about scalars. Those of a single variable are in increasing order."""
    return [Scope(point) for point in _samples(goal.variables, tuple(goal.facts()))]


def _tends_above_zero(goal: Goal) -> bool:
    """Whether the limit on the right of an inequality may be finite and at least 0, or above it."""
    x, end, body = (limit := goal.conclusion.args[1]).args
    way = infinity(end) or (1 if limit.value[0] == "+" else -1)
    near = [way * num(10**k) if infinity(end) else end + Fraction(way, 10**k) for k in (8, 12)]
    for scope in samples(goal)[::3]:
        first, last = (value_at(substitute(body, {x.value: point}), scope) for point in near)
        if first is not None and last is not None:
            # Convergence may be slow, so only a value that has all but settled counts.
            a, b = arb(first), arb(last)
            if b < -1000 * abs(b - a) or (goal.conclusion.op == "lt" and abs(b) < abs(a) / 50):
                return False
    return True


def plausible(goal: Goal, prover: Prover) -> bool:
    """Whether no sample shows the conclusion to be false or undefined."""
    if goal.conclusion.op in ("lt", "le") and goal.conclusion.args[1].op == "limit":
        prover.spend(2)
        return _tends_above_zero(goal)
    arithmetic = AnalyticArithmetic(steps=100_000)
    try:
        with ctx.workprec(_BITS):
            for scope in samples(goal):
                with suppress(Undecided):
                    if arithmetic.value(goal.conclusion, scope) is False:
                        return False
    except Undefined:
        return False
    finally:
        prover.spend(1 + (100_000 - arithmetic.steps) // 120)
    return True


class Factored:
    """An expression in normal form, as ``constant`` times powers of ``pieces``.

    Raises ``TooCostly`` or ``Undefined``.
    """

    def __init__(self, goal: Goal, e: Expr, prover: Prover) -> None:
        prover.spend(3 + min(e.size, 600) // 12)
        self.algebra = NormalForm(goal, e)
        (self.ratio,) = self.algebra.forms([e])
        (a, above), (b, below) = factors(self.ratio.top), factors(self.ratio.bottom)
        self.constant, self.pieces = a / b, [*above, *((p, -k) for p, k in below)]
        # The factor whose sign is the real question: the longest that mixes in a transcendental value.
        hard = [(p, k) for p, k in self.pieces if k % 2 and len(p) > 1 and transcendental(self.written(p))]
        self.core = max(hard, key=lambda piece: (piece[1] > 0, len(piece[0])), default=(None, 0))[0]

    def written(self, p: fmpq_mpoly | Ratio) -> Expr:
        return self.algebra.expression(p) if isinstance(p, Ratio) else self.algebra.polynomial(p)

    def groups(self, p: fmpq_mpoly) -> list[tuple[fmpq_mpoly, fmpq_mpoly]]:
        """A polynomial as pairs of a product of transcendental values and its coefficient."""
        ring, found = p.context(), dict[tuple[int, ...], fmpq_mpoly]()
        hard = {i for i in generators(p) if transcendental(self.algebra.atoms[i])}
        for powers, c in p.terms():
            inside = tuple(k if i in hard else 0 for i, k in enumerate(powers))
            rest = tuple(0 if i in hard else k for i, k in enumerate(powers))
            found[inside] = ring.term(c, rest) + found.get(inside, 0)
        return [(ring.term(1, powers), weight) for powers, weight in found.items()]

    def collected(self, ratio: Ratio) -> Expr:
        """A ratio written with each product of transcendental values once."""
        if transcendental(self.written(ratio.bottom)):
            return self.collected(Ratio.whole(ratio.top)) / self.collected(Ratio.whole(ratio.bottom))
        pairs = [
            (self.written(Ratio.of(w, ratio.bottom)), self.written(m)) for m, w in self.groups(ratio.top)
        ]
        return total(w if m is num(1) else m if w is num(1) else w * m for w, m in pairs)

    def cofactor(self) -> Expr:
        """The product of all but the core."""
        powers = [(self.written(p), k - (self.core is not None and p == self.core)) for p, k in self.pieces]
        return product([num(self.constant), *(e if k == 1 else e**k for e, k in powers if k)])

    def is_simple(self) -> bool:
        """Whether the sign is a matter of comparing two terms at most."""
        return self.core is None or len(self.core) <= 2

    def difficulty(self) -> tuple[int, int]:
        if self.core is None:
            return 0, 0
        found = transcendental(self.written(self.core))
        weights = (1 if e.op in ("exp", "pow", "sin", "cos") else 3 if e.op in GAMMAS else 2 for e in found)
        return sum(weights), len(self.core)

    def linear(self, p: fmpq_mpoly) -> Iterator[tuple[Expr, fmpq_mpoly, fmpq_mpoly]]:
        """Each atom in which a polynomial is linear, with its coefficient and the other terms."""
        for i in generators(p):
            if p.degrees()[i] == 1:
                rest, weight = coefficients(p, i)
                yield self.algebra.atoms[i], weight, rest

    def zeros(self, name: str) -> Iterator[Expr]:
        """Values of a variable at which a factor vanishes, where one can be solved for."""
        for p in (p for p, k in self.pieces if k > 0):
            for atom, weight, rest in self.linear(p):
                value = self.written(Ratio.of(-rest, weight))
                if name in atom.free and name not in value.free:
                    yield from _solved(atom, value, name)


def _solved(e: Expr, value: Expr, name: str) -> Iterator[Expr]:
    """Where ``e`` takes a value, by undoing one operator at a time."""
    moving = [name in a.free for a in e.args]
    if e.op == "var":
        yield value
    elif e.op in ("exp", "log", "sqrt"):
        undone = value**2 if e.op == "sqrt" else node("log" if e.op == "exp" else "exp", value)
        yield from _solved(e.args[0], undone, name)
    elif e.op in ("add", "mul", "div", "pow") and moving.count(True) == 1:
        inner, other = e.args if moving[0] else e.args[::-1]
        if e.op in ("add", "mul"):
            yield from _solved(inner, value - other if e.op == "add" else value / other, name)
        elif moving[0] and integer(other) != 0:
            yield from _solved(inner, value * other if e.op == "div" else value ** (1 / other), name)
