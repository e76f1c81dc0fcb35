"""The search for cones on which coefficients settle an algebraic inequality.

The first cuts put the variables in each order. Later ones go where the negative coefficients are. A side
condition such as a + b + c = 3 is first used to make the inequality homogeneous.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import combinations, permutations
from typing import TypeAlias

from flint import fmpq, fmpq_mpoly

from verify.evaluate.point.interpreter import Scope
from verify.judge.kernel import Goal, Proof
from verify.judge.rules.conditions import is_comparison, is_inequality, rewriting
from verify.judge.rules.scalars.cones import scaled
from verify.language.domains import SCALAR_DOMAINS
from verify.language.errors import TooCostly, Undefined
from verify.language.rewrite import core
from verify.language.tree import Expr, le, node, num, rational, walk
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.scalars.normal_form import identities_for
from verify.prove.scalars.profiles import value_at
from verify.symbolic.scalars.cones import Cone, Form, Space
from verify.symbolic.scalars.field import Algebra, generators
from verify.symbolic.scalars.signs import NONNEGATIVE, Signs

Cut: TypeAlias = tuple[int, int, int]
Powers: TypeAlias = tuple[int, ...]

MAX_VARIABLES = 6
MAX_SIZE = 700
MAX_DEPTH = 60
TERMS_PER_STEP = 300
# Deeper goals are mostly side conditions, which z3 settles or gives up sooner.
NEAR_THE_CLAIM = 3
_ALGEBRAIC = frozenset(["num", "var", "add", "sub", "mul", "div", "neg", "pow", "sqrt", "abs", "lt", "le"])


def is_algebraic(e: Expr) -> bool:
    return e.ops <= _ALGEBRAIC and all(rational(p.args[1]) is not None for p in walk(e) if p.op == "pow")


def degree(e: Expr) -> Fraction | None:
    """The degree of an expression that is homogeneous as written."""
    if not e.free or e.op == "var":
        return Fraction(bool(e.free))
    found = [d for a in e.args if (d := degree(a)) is not None]
    if len(found) < len(e.args):
        return None
    match e.op:
        case "mul" | "div":
            return found[0] + (found[1] if e.op == "mul" else -found[1])
        case "sqrt" | "pow":
            exponent = Fraction(1, 2) if e.op == "sqrt" else rational(e.args[1])
            return None if exponent is None else found[0] * exponent
    degrees = {d for a, d in zip(e.args, found, strict=True) if a is not num(0)}
    return degrees.pop() if len(degrees) == 1 and e.op in _ALGEBRAIC else None


def _unit(condition: Expr) -> tuple[Expr, int] | None:
    """For a comparison of two homogeneous parts: a ratio of degree 1, and 1 if it is above 1 or else -1."""
    algebra, by_degree = Algebra(), dict[int, fmpq_mpoly]()
    ratio = algebra.form(condition.args[1] - condition.args[0])
    if any(atom.op != "var" for atom in algebra.atoms):
        return None
    for powers, c in ratio.top.terms():
        by_degree[int(sum(powers))] = algebra.ring.term(c, powers) + by_degree.get(int(sum(powers)), 0)
    if len(by_degree) != 2:
        return None
    (m, low), (n, high) = sorted(by_degree.items(), key=lambda item: item[0])
    side = 1 if high.leading_coefficient() > 0 else -1
    base = algebra.polynomial(high * side) / algebra.polynomial(low * -side)
    return (base if n - m == 1 else node("sqrt", base) if n - m == 2 else base ** Fraction(1, n - m)), side


@dataclass(frozen=True)
class _Piece:
    """A cone with the ray of each coordinate."""

    cone: Cone
    rays: tuple[Powers, ...]
    depth: int = 0

    def halves(self, cut: Cut) -> list[_Piece]:
        i, j, ratio = cut
        middle = tuple(a + ratio * b for a, b in zip(self.rays[i], self.rays[j], strict=True))
        return [
            _Piece(half, (*self.rays[:k], middle, *self.rays[k + 1 :]), self.depth + 1)
            for half, k in zip(self.cone.halves(*cut), (j, i), strict=True)
        ]

    def size(self, i: int) -> int:
        return sum(map(abs, self.rays[i]))

    def length(self, edge: tuple[int, ...]) -> float:
        i, j = edge
        m, n = self.size(i), self.size(j)
        return sum((a / m - b / n) ** 2 for a, b in zip(self.rays[i], self.rays[j], strict=True))


def _blamed(terms: list[tuple[Powers, bool]], free: list[int]) -> set[int]:
    """The coordinates of the negative terms. Where a form vanishes on a ray, its leading part comes first."""
    for i in free if len(free) > 2 else ():
        most = max(m[i] for m, _ in terms)
        leading = [term for term in terms if term[0][i] == most]
        if any(negative for _, negative in leading) and len(leading) > 1:
            return _blamed(leading, [j for j in free if j != i])
    return {i for m, negative in terms if negative for i in free if m[i]}


class _Search:
    def __init__(self, goal: Goal, facts: list[Expr], unit: Expr | None, prover: Prover) -> None:
        comparisons = scaled(goal, facts, unit)
        self.identities = identities_for(goal, [c.args[1] - c.args[0] for c in comparisons], *comparisons)
        self.space = Space(rewriting(goal, self.identities, *comparisons), comparisons)
        self.prover = prover
        forms = [form.p for pair in self.space.forms for form in pair]
        used = {i for p in (*forms, *(v for _, v in self.space.roots.values())) for i in generators(p)}
        self.free = sorted(used - self.space.roots.keys())
        uniform = unit is not None or all(degree(c) is not None for c in self.space.comparisons)
        if not uniform or len({self._order(i) for i in self.free}) > 1:
            self.free.append(len(self.space.unknowns))

    def _order(self, i: int) -> int:
        """The power of a coordinate that is a variable."""
        exponent = degree(self.space.unknowns[i])
        return exponent.denominator if exponent else 1

    def broken(self, piece: _Piece) -> bool:
        """Whether the conclusion fails at the middle of a cone, and the facts hold."""
        unknowns = self.space.unknowns
        centre = [sum(piece.rays[i][k] for i in self.free) for k in range(len(piece.rays))]
        point = {
            name: fmpq(centre[i], centre[-1] or 1) ** self._order(i)
            for i in self.free
            if i < len(unknowns)
            for name in unknowns[i].free
        }
        if not all(c.free <= point.keys() for c in self.space.comparisons):
            return False
        claim, *facts = self.space.comparisons
        return value_at(claim, Scope(point)) is False and all(value_at(f, Scope(point)) for f in facts)

    def cut(self, piece: _Piece) -> Cut:
        for i, j in permutations(self.free, 2) if len(self.space.forms) > 1 else ():
            self.prover.spend(1)
            if any(map(self.space.excludes, piece.cone.halves(i, j, 1))):
                return i, j, 1
        supports = {i: {k for k, x in enumerate(piece.rays[i]) if x} for i in self.free}
        for i, j in combinations(self.free, 2):
            # Until one support holds the next, the variables are not in order.
            if not (supports[i] <= supports[j] or supports[j] <= supports[i]):
                return self._oriented(piece, i, j, 1)
        # Now and then the longest edge is cut regardless, so that the cones shrink.
        blamed = self._suspects(piece.cone) if piece.depth % 4 else set()
        edges = combinations(sorted(blamed) if len(blamed) > 1 else self.free, 2)
        j, i = sorted(max(edges, key=piece.length), key=piece.size)
        return self._oriented(piece, i, j, max(1, piece.size(i) // (2 * piece.size(j))))

    @staticmethod
    def _oriented(piece: _Piece, i: int, j: int, ratio: int) -> Cut:
        """Keep a coordinate that is known to be positive, for the sake of a strict inequality."""
        return (j, i, 1) if ratio == 1 and j not in piece.cone.positive else (i, j, ratio)

    def _suspects(self, cone: Cone) -> set[int]:
        """Where to cut for the longest form that has one sign near each ray, and coefficients of both."""
        for p in sorted(cone.seen.values(), key=len, reverse=True):
            values = p.coeffs()
            sign = 1 if sum(values) > 0 else -1
            terms = [(tuple(map(int, m)), c * sign < 0) for m, c in zip(p.monoms(), values, strict=True)]
            corners = (
                max((m[i], m[j], m, below) for m, below in terms) for i, j in permutations(self.free, 2)
            )
            if any(below for _, below in terms) and not any(corner[-1] for corner in corners):
                return _blamed(terms, self.free)
        return set()

    def cuts(self) -> list[Cut | None] | None:
        size, found = len(self.space.unknowns) + 1, list[Cut | None]()
        waiting = []
        for cone in reversed(self.space.orthants):
            signs = [int(image.leading_coefficient().p) for image in cone.images]
            rays = tuple(tuple(signs[i] * (i == k) for k in range(size)) for i in range(size))
            waiting.append(_Piece(cone, rays))
        while waiting:
            piece = waiting.pop()
            settled = self.space.excludes(piece.cone) or self.space.shows(0, piece.cone)
            work = sum(len(p) * (10 + int(p.total_degree())) // 20 for p in piece.cone.seen.values())
            self.prover.spend(1 + work // TERMS_PER_STEP)
            if settled:
                found.append(None)
                continue
            if piece.depth >= MAX_DEPTH or len(self.free) < 2 or self.broken(piece):
                return None
            found.append(cut := self.cut(piece))
            waiting += piece.halves(cut)[::-1]
        return found


def _stuck(form: Form) -> bool:
    return form.has_roots and all(_stuck(way.rest) or _stuck(way.weight) for way in form.ways)


def _covered(goal: Goal, facts: list[Expr], unit: Expr | None, prover: Prover) -> Proof | None:
    prover.spend(4 + goal.conclusion.size // 10)
    with suppress(TooCostly, Undefined):
        search = _Search(goal, facts, unit, prover)
        if not any(map(_stuck, search.space.forms[0])) and (cuts := search.cuts()) is not None:
            return prover.by(
                goal, "cones.cover", cuts=cuts, facts=facts, unit=unit, identities=search.identities
            )
    return None


def _rescaled(goal: Goal, unit: Expr, side: int, prover: Prover) -> Proof | None:
    """Sides of different degrees, under a bound on the scale: the worst case is at that bound."""
    small, large = goal.conclusion.args
    m, n = degree(small), degree(large)
    if m is None or n is None or (n - m) * side <= 0 or not Signs(goal).sign(small) <= NONNEGATIVE:
        return None
    scale = unit ** (n - m)
    facts = le(1, scale), node(goal.conclusion.op, small * scale, large)
    denial = node("le" if goal.conclusion.op == "lt" else "lt", large, small)
    terms = [(num(1), [denial]), (num(1), [facts[1]]), (small, [facts[0]])]
    if goal.conclusion.op == "lt":
        terms[:2] = terms[1::-1]
    return prover.by(goal, "squares.weighted", terms=terms)


def _attempts(goal: Goal, prover: Prover) -> Iterator[partial[Proof | None]]:
    claim = goal.conclusion
    facts = [
        f
        for f in map(core, goal.facts())
        if is_inequality(f)
        and is_algebraic(f)
        and f.free <= claim.free
        and not (num(0) in f.args and "var" in (f.args[0].op, f.args[1].op))
    ]
    sides = [h for h in goal.hypotheses if is_comparison(h) and h.op != "ne" and h.free == claim.free]
    with suppress(TooCostly, Undefined):
        units = [(h, *found) for h in sides if degree(claim) is None and (found := _unit(h))]
        unit = next((u for h, u, _ in units if h.op == "eq"), None)
        if unit is not None:
            yield partial(_covered, goal, [], unit, prover)
            yield from [partial(_covered, goal, facts, unit, prover)] * bool(facts)
            return
        yield from (partial(_rescaled, goal, u, side, prover) for _, u, side in units[:1])
        if degree(claim) is not None and any(degree(f) is None for f in facts):
            yield partial(_covered, goal, [f for f in facts if degree(f) is not None], None, prover)
        yield partial(_covered, goal, facts, None, prover)


def fits(goal: Goal) -> bool:
    claim = goal.conclusion
    return (
        is_inequality(claim)
        and 0 < len(claim.free) <= MAX_VARIABLES
        and claim.size <= MAX_SIZE
        and all(goal.domains[name].op in SCALAR_DOMAINS for name in claim.free)
        and is_algebraic(claim)
    )


def by_cones(goal: Goal, prover: Prover, steps: int) -> Proof | None:
    found = (prover.within(min(steps, prover.remaining // 2), a) for a in _attempts(goal, prover))
    return next(filter(None, found), None)


def is_symmetric(goal: Goal) -> bool:
    """Whether several variables range over one half-line, as in the inequalities that ordering suits."""
    domains = {goal.domains[name] for name in goal.conclusion.free}
    return len(goal.conclusion.free) > 1 and len(domains) == 1 and domains.pop().args[0] is num(0)


@tactic(390)
def few_cones(goal: Goal, prover: Prover) -> Proof | None:
    """Ahead of z3, which is slow on many variables and on high roots."""
    if not fits(goal):
        return None
    exponents = (rational(e.args[1]) for e in walk(goal.conclusion) if e.op == "pow" and e.free)
    high_root = len(goal.conclusion.free) == 1 and any(r and r.denominator > 2 for r in exponents)
    early = high_root or (is_symmetric(goal) and prover.depth <= NEAR_THE_CLAIM)
    return by_cones(goal, prover, 250) if early else None


@tactic(415, Cost.MODERATE)
def more_cones(goal: Goal, prover: Prover) -> Proof | None:
    if not fits(goal) or not is_symmetric(goal) or prover.depth > NEAR_THE_CLAIM:
        return None
    return by_cones(goal, prover, prover.remaining // 3)


@tactic(595, Cost.MODERATE)
def other_cones(goal: Goal, prover: Prover) -> Proof | None:
    return by_cones(goal, prover, 150) if prover.depth <= 2 * NEAR_THE_CLAIM and fits(goal) else None


@tactic(860, Cost.HEAVY)
def many_cones(goal: Goal, prover: Prover) -> Proof | None:
    if prover.depth > NEAR_THE_CLAIM or not fits(goal) or is_symmetric(goal):
        return None
    return by_cones(goal, prover, prover.remaining // 3)
