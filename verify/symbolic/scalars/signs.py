"""Signs and integrality that can be read from an expression's form and from simple known facts.

Every answer is about the points where the facts hold and the expression is defined.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from fractions import Fraction
from functools import cache, lru_cache, reduce
from itertools import product
from math import ceil, floor, lcm
from typing import TypeAlias

from flint import fmpq, fmpq_mpoly

from verify.language.definedness import implied
from verify.language.domains import bounds
from verify.language.errors import TooCostly, Undefined
from verify.language.functions import FUNCTIONS
from verify.language.logic import parts
from verify.language.rewrite import core
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, integer, le, lt, node, num, rational, truth
from verify.symbolic.scalars.field import Algebra, Key, Ratio, coefficients, factors, generators

Sign: TypeAlias = frozenset[int]
Bound: TypeAlias = tuple[Ratio, bool]  # the flag says that it is strict

ANY, ZERO, NONZERO = frozenset([-1, 0, 1]), frozenset([0]), frozenset([-1, 1])
POSITIVE, NONNEGATIVE = frozenset([1]), frozenset([0, 1])
NEGATIVE, NONPOSITIVE = frozenset([-1]), frozenset([-1, 0])
# The signs that the right side less the left may have.
RELATIONS = {"lt": POSITIVE, "le": NONNEGATIVE, "eq": ZERO, "ne": NONZERO}

# Points (x, f(x)) of monotone functions. An odd one passes through (0, 0).
_THROUGH = {"exp": (0, 1), "log": (1, 0), "sqrt": (1, 1), "erfc": (0, 1)}
FIELD = ("num", "add", "sub", "mul", "div", "neg")
MAX_SIZE = 3000
_PATIENCE = 150


@cache
def times(a: Sign, b: Sign) -> Sign:
    return frozenset(x * y for x in a for y in b)


@cache
def plus(a: Sign, b: Sign) -> Sign:
    return frozenset(s for x in a for y in b for s in (ANY if x * y < 0 else [x or y]))


@cache
def power(a: Sign, k: int) -> Sign:
    return frozenset(x ** abs(k) for x in a if x or k >= 0)


def sign_of(value: Fraction | fmpq | int) -> Sign:
    return POSITIVE if value > 0 else NEGATIVE if value < 0 else ZERO


@lru_cache(maxsize=5000)
def ends(y: Expr) -> list[Expr]:
    """Bounds on a scalar that hold because of its operator. It is one side of each."""
    match y.op, y.args:
        case "pi", _:
            return [lt(Fraction(314159265, 10**8), y), lt(y, Fraction(314159266, 10**8))]
        case "floor", (x,):
            return [lt(x - 1, y), le(y, x)]
        case "abs", (x,):
            return [le(x, y), le(-x, y), le(0, y)]
        case "min" | "max", _:
            return [le(y, x) if y.op == "min" else le(x, y) for x in y.args]
        case "fro" | "opnorm" | "nuclear" | "rank" | "cond", _:
            return [le(int(y.op == "cond"), y)]
    if (y.op == "dot" and y.args[0] is y.args[1]) or (y.op == "entry" and y.args[0].op == "svals"):
        return [le(0, y)]
    return bounds(y, core(FUNCTIONS[y.op].values)) if y.op in FUNCTIONS else []


def crossings(y: Expr) -> list[tuple[int, Expr]]:
    """For a value of a monotone function: a level, and a term that has the sign of y less that level."""
    f = FUNCTIONS.get(y.op)
    if f is None or not f.direction or not (f.parity == -1 or y.op in _THROUGH):
        return []
    at, level = _THROUGH.get(y.op, (0, 0))
    beyond = y.args[0] - at if at else y.args[0]
    return [(level, beyond if f.direction > 0 else -beyond)]


class Signs:
    """What a goal's domains and hypotheses, and any further true conditions, show without search."""

    def __init__(self, goal: Statement, further: Iterable[Expr] = ()) -> None:
        self._facts = implied(*goal.facts(), *further)
        self._order = {name: i for i, name in enumerate(goal.domains)}
        self._integers = {fact.args[0] for fact in self._facts if fact.op == "is_integer"}
        self._fractions = [
            f.args[0].args[0] for f in self._facts if f.op == "not" and f.args[0].op == "is_integer"
        ]
        self.algebra, self._unread, self.work, self._deadline = Algebra(), True, 0, 0
        self._stated: dict[tuple[int, ...], list[tuple[fmpq_mpoly, Sign]]] = {}  # by atoms
        self._bounds: dict[tuple[int, int], list[Bound]] = {}  # by atom and side
        self._expressions: dict[Expr, Sign] = {}
        self._polynomials: dict[Key, list[Sign]] = {}
        self._wholes: dict[Expr, bool] = {}

    def holds(self, condition: Expr) -> bool:
        """Whether a condition in negation normal form is seen to be true wherever it is defined."""
        if condition in self._facts or condition.op == "true":
            return True
        if condition.op == "and":
            return all(map(self.holds, condition.args))
        if condition.op == "or":
            return self._some_part_holds(condition)
        if condition.op == "is_integer":
            return self.whole(condition.args[0])
        if condition.op == "not" and condition.args[0].op == "is_integer":
            return self.fractional(condition.args[0].args[0])
        if condition.op not in RELATIONS or condition.args[0].shape:
            return False
        a, b = condition.args
        if infinity(a) or infinity(b):
            return sign_of(infinity(b) - infinity(a)) <= RELATIONS[condition.op]
        difference = b if a is num(0) else -a if b is num(0) else b - a
        return self.sign(difference) <= RELATIONS[condition.op]

    def _some_part_holds(self, disjunction: Expr) -> bool:
        """One part holds, or several each lack only a sign of the same term, and cover its signs."""
        covered: dict[Expr, Sign] = defaultdict(frozenset)
        for option in disjunction.args:
            lacking = [c for c in parts(option, "and") if not self.holds(c)]
            if not lacking:
                return True
            if len(lacking) == 1 and lacking[0].op in RELATIONS:
                (a, b), signs = lacking[0].args, RELATIONS[lacking[0].op]
                if num(0) in (a, b):
                    covered[b if a is num(0) else a] |= signs if a is num(0) else times(NEGATIVE, signs)
        return any(self.sign(e) <= signs for e, signs in covered.items())

    def whole(self, e: Expr) -> bool:
        """Whether ``e`` is seen to be an integer."""
        if e not in self._wholes:
            self._wholes[e] = False
            with suppress(TooCostly, Undefined):
                self._wholes[e] = self._whole(e)
        return self._wholes.get(e, False)

    def fractional(self, e: Expr) -> bool:
        """Whether ``e`` is seen not to be an integer."""
        if self._stated_fraction(e):
            return True
        with suppress(TooCostly, Undefined):
            residues = self._residues(e)
            if residues and 0 not in residues:
                return True
        return any(self.sign(e - k) <= POSITIVE and self.sign(e - (k + 1)) <= NEGATIVE for k in (0, -1, 1))

    def _stated_fraction(self, e: Expr) -> bool:
        return any(self.whole(e - x) or self.whole(e + x) for x in self._fractions)

    def _whole(self, e: Expr) -> bool:
        if e in self._integers or e.op in ("floor", "sign", "rank") or integer(e) is not None:
            return True
        match e.op:
            case "add" | "sub" | "mul" | "neg" | "abs" | "min" | "max" | "binomial" | "gamma" if all(
                map(self.whole, e.args)
            ):
                return True
            case "piecewise":
                return all(map(self.whole, e.args[::2]))
            case "pow" if all(map(self.whole, e.args)):
                return integer(e.args[0]) in (-1, 1) or self.sign(e.args[1]) <= NONNEGATIVE
        return e.op in FIELD and self._residues(e) == {0}

    def _residues(self, e: Expr) -> set[int] | None:
        """For a polynomial in integers with common denominator d, the values of d e modulo d."""
        self._read()
        ratio = self.algebra.form(e)
        used = generators(ratio.top)
        if not ratio.bottom.is_one() or not all(self.whole(self.algebra.atoms[i]) for i in used):
            return None
        d = lcm(*(int(c.q) for c in ratio.top.coeffs()))
        if d ** len(used) > 2000:
            return None
        scaled = ratio.top * d
        values = product(range(d), repeat=len(used))
        points: Iterator[dict[str | int, int]] = (dict(zip(used, v, strict=True)) for v in values)
        return {int(scaled.subs(point).leading_coefficient()) % d for point in points}

    def sign(self, e: Expr) -> Sign:
        """The signs that a scalar expression can take."""
        if e.op == "num":
            return sign_of(e.value)
        self._read()
        self._deadline = self.work + _PATIENCE
        return self._sign(e)

    def _sign(self, e: Expr) -> Sign:
        if e not in self._expressions:
            found = self._expressions[e] = self._by_form(e)
            if 0 in found and self._stated_fraction(e):
                found = self._expressions[e] = found - ZERO
            if len(found) > 1 and e.size < MAX_SIZE:
                with suppress(TooCostly, Undefined):
                    self._expressions[e] = found & self._ratio(self.algebra.form(e))
        return self._expressions[e]

    def _by_form(self, e: Expr) -> Sign:
        match e.op, e.args:
            case "num", _:
                return sign_of(e.value)
            case "neg", (a,):
                return times(NEGATIVE, self._sign(a))
            case "add" | "sub", (a, b):
                first = self._summand(a)
                return (
                    ANY
                    if first == ANY
                    else plus(first, times(self._summand(b), sign_of(1 if e.op == "add" else -1)))
                )
            case "mul", (a, b):
                return power(self._sign(a), 2) if a is b else times(self._sign(a), self._sign(b))
            case "div", (a, b):
                return times(self._sign(a), self._sign(b) - ZERO)
            case "abs", (a,):
                return power(self._sign(a), 2)
            case "sqrt", (a,):
                return self._sign(a) & NONNEGATIVE
            case "sign", (a,):
                return self._sign(a)
            case "piecewise", _:
                return frozenset().union(*map(self._sign, e.args[::2]))
            case "min" | "max", (a, b):
                pick = min if e.op == "min" else max
                return frozenset(pick(x, y) for x in self._sign(a) for y in self._sign(b))
            case "gamma", (a,):
                return POSITIVE if self._sign(a) <= NONNEGATIVE else NONZERO
            case "polygamma", (a,) if e.value and self._sign(a) <= NONNEGATIVE:
                return sign_of(1 if e.value % 2 else -1)
            case "floor", (a,):
                return frozenset(s for x in self._sign(a) for s in ([0, 1] if x > 0 else [x]))
            case "binomial", (n, k) if all(self._sign(x + 1) <= POSITIVE for x in (n, k, n - k)):
                return POSITIVE
            case "binomial", (n, k) if self.whole(n) and self.whole(k) and self._sign(n) <= NONNEGATIVE:
                return NONNEGATIVE
            case "sin", (a,) if self._sign(a) | self._sign(node("pi") - a) <= NONNEGATIVE:
                return self._sign(a) | self._sign(node("pi") - a)
            case "cos", (a,) if (room := self._sign(node("pi") ** 2 - 4 * a**2)) <= NONNEGATIVE:
                return room
            case "pow", (a, b) if b is num(2) and a.size > 100:
                return NONNEGATIVE
            case "pow", (a, b):
                return self._of_power(a, b)
        for bound in ends(e):
            if bound.args[0].op == "num" and bound.args[0].value >= 0:
                return plus(sign_of(bound.args[0].value), RELATIONS[bound.op])
        return next((self._sign(beyond) for level, beyond in crossings(e) if not level), ANY)

    def _summand(self, e: Expr) -> Sign:
        """Expanding every partial sum of a long sum would take quadratic time."""
        if e.op in ("add", "sub") and 40 < e.size < MAX_SIZE and e not in self._expressions:
            return self._by_form(e)
        return self._sign(e)

    def _of_power(self, base: Expr, exponent: Expr) -> Sign:
        signs, k = self._sign(base), rational(exponent)
        if k is not None:
            return (
                power(signs, int(k)) if k.denominator == 1 else signs & (NONNEGATIVE if k > 0 else POSITIVE)
            )
        found = {1} if signs != ZERO or 0 in self._sign(exponent) else set()
        if 0 in signs and 1 in self._sign(exponent):
            found.add(0)
        if -1 in signs and not self.whole(exponent / 2):
            found.add(-1)
        return frozenset(found)

    def _read(self) -> None:
        """Learn from the comparisons among the facts. Goals whose facts begin alike share that work."""
        if not self._unread:
            return
        known = _unlearned(*(f for f in self._facts if f.op in ("is_integer", "not")))
        for fact in self._facts:
            if fact.op in RELATIONS and not fact.args[0].shape and fact.size < 400:
                known = _learned(known, fact, *[(name, self._order.get(name, 0)) for name in fact.free])
        self.algebra, self._stated, self._bounds = known.algebra.copy(), known._stated, known._bounds
        self._unread, self._wholes = False, {}

    def _learn(self, e: Expr, signs: Sign) -> None:
        if signs == POSITIVE and self.whole(e):
            e, signs = e - 1, NONNEGATIVE
        ratio = self.algebra.form(e)
        p, signs = ratio.top, times(signs, self._polynomial(ratio.bottom) - ZERO)
        if p.is_constant():
            return
        nonzero = [] if 0 in signs or p.total_degree() == 1 else [(f, NONZERO) for f, _ in factors(p)[1]]
        used = generators(p)
        for atoms, fact in [(used, (p, signs)), *((generators(f), (f, s)) for f, s in nonzero)]:
            self._stated[tuple(atoms)] = [*self._stated.get(tuple(atoms), ()), fact]
        index = self._leading(used)
        rest, slope, *higher = coefficients(p, index)
        direction = ANY if higher else self._polynomial(slope)
        if direction in (POSITIVE, NEGATIVE):
            root, signs = Ratio.of(-rest, slope), times(signs, direction)
            value = root.constant() if self.whole(self.algebra.atoms[index]) else None
            for side, (allowed, rounded) in enumerate([(NONNEGATIVE, ceil), (NONPOSITIVE, floor)]):
                if signs <= allowed:
                    bound = root if value is None else self.algebra.number(rounded(value))
                    strict = 0 not in signs and bound == root
                    self._bounds[index, side] = [(bound, strict), *self._bounds.get((index, side), ())]

    def _leading(self, used: list[int]) -> int:
        """The atom to eliminate first: the largest function value, or the variable declared last."""

        def rank(index: int) -> tuple[bool, int, int]:
            atom = self.algebra.atoms[index]
            return bool(atom.free), atom.size, self._order.get(atom.value, 0) if atom.op == "var" else index

        return max(used, key=rank)

    def _ratio(self, ratio: Ratio) -> Sign:
        return times(self._polynomial(ratio.top), self._polynomial(ratio.bottom) - ZERO)

    def _polynomial(self, p: fmpq_mpoly) -> Sign:
        if p.is_constant():
            return ZERO if p.is_zero() else sign_of(p.leading_coefficient())
        if len(p) > 1000:
            return ANY
        found = self._polynomials.setdefault(Key([p]), [])  # what is known so far, the newest last
        if not found:
            found.append(ANY)
            self.work += 1 + len(p) // 10
            for signs in self._arguments(p):
                found.append(found[-1] & signs)
                if len(found[-1]) <= 1:
                    break
        return found[-1]

    def _arguments(self, p: fmpq_mpoly) -> Iterator[Sign]:
        """Sets that each contain the signs of ``p``, the cheapest first."""
        used, ring = generators(p), self.algebra.ring
        for stated, signs in self._stated.get(tuple(used), ()):
            scale = p.leading_coefficient() / stated.leading_coefficient()
            rest = p - stated * scale
            if rest.is_constant():
                yield plus(times(signs, sign_of(scale)), self._polynomial(rest))
        if p == ring.gen(used[0]):
            yield self._by_form(self.algebra.atoms[used[0]])
        else:
            each = [(i, self._polynomial(ring.gen(i))) for i in used]
            so_far = ZERO
            for place, c in enumerate(p.coeffs()):
                powers = p.monomial(place)
                term = reduce(times, (power(s, int(powers[i])) for i, s in each if powers[i]), sign_of(c))
                if (so_far := plus(so_far, term)) == ANY:
                    break
            yield so_far
        if self.work > self._deadline:
            return
        content, found = factors(p) if p.total_degree() > 1 else (1, [(p, 1)])
        if len(found) > 1 or found[0][1] > 1:
            yield reduce(times, (power(self._polynomial(f), k) for f, k in found), sign_of(content))
        yield from self._by_bounds(p, self._leading(used))

    def _by_bounds(self, p: fmpq_mpoly, index: int) -> Iterator[Sign]:
        """Expand in the distances from an atom to its bounds, which are not negative."""
        terms = [Ratio.whole(c) for c in coefficients(p, index)]
        degree = len(terms) - 1
        if degree > 24:
            return
        lows, highs = self._limits(index)
        for direction, side in ((1, lows), (-1, highs)):
            for end, strict in side:
                distance = times(sign_of(direction), POSITIVE if strict else NONNEGATIVE)
                yield self._sum((c, power(distance, k)) for k, c in enumerate(_shifted(terms, end)))
        for end, _ in lows[:1] if degree > 1 and self.whole(self.algebra.atoms[index]) else ():
            if (first := end.constant()) is not None and first.denominator == 1:
                # An integer equals its lower bound or exceeds it by at least 1.
                later = enumerate(_shifted(terms, end + self.algebra.number(1)))
                yield self._ratio(_shifted(terms, end)[0]) | self._sum(
                    (c, power(NONNEGATIVE, k)) for k, c in later
                )
        for (low, low_strict), (high, high_strict) in product(lows[:2], highs[:2]):
            # The Bernstein form in t, where the atom is low + t (high - low).
            scaled = [c * (high - low) ** k for k, c in enumerate(_shifted(terms, low))]
            control = _shifted(scaled[::-1], self.algebra.number(1))[::-1]
            inside = self._sum((c, POSITIVE) for c in control)
            reached = [
                c for c, strict in ((control[0], low_strict), (control[-1], high_strict)) if not strict
            ]
            yield inside if inside == ANY else inside.union(*map(self._ratio, reached))
        if degree == 2:
            c, b, a = terms
            lead = self._ratio(a)
            if lead in (POSITIVE, NEGATIVE):
                yield times(lead, plus(NONNEGATIVE, self._ratio(self.algebra.number(4) * a * c - b * b)))

    def _sum(self, terms: Iterable[tuple[Ratio, Sign]]) -> Sign:
        found = ZERO
        for coefficient, signs in terms:
            found = plus(found, times(self._ratio(coefficient), signs))
            if found == ANY:
                break
        return found

    def _limits(self, index: int) -> tuple[list[Bound], list[Bound]]:
        atom = self.algebra.atoms[index]
        levels = [(level, self._sign(beyond)) for level, beyond in crossings(atom)]
        if atom.op == "pow" and self._sign(atom.args[0]) <= NONNEGATIVE:
            levels.append((1, times(self._sign(atom.args[0] - 1), self._sign(atom.args[1]))))
        found = list(ends(atom))
        for level, signs in (*levels, (0, self._by_form(atom))):
            relation = le if 0 in signs else lt
            found += [relation(level, atom)] * (signs <= NONNEGATIVE)
            found += [relation(atom, level)] * (signs <= NONPOSITIVE)
        lows, highs = (list(self._bounds.get((index, side), ())) for side in (0, 1))
        for bound in dict.fromkeys(found):
            above = bound.args[0] is atom
            (highs if above else lows).append((self.algebra.form(bound.args[above]), bound.op == "lt"))
        return lows, highs


@lru_cache(maxsize=200)
def _unlearned(*facts: Expr) -> Signs:
    signs = Signs(Statement((), (), truth(True)), facts)
    signs._unread = False
    return signs


@lru_cache(maxsize=5000)
def _learned(known: Signs, fact: Expr, *order: tuple[str, int]) -> Signs:
    """A copy that also knows a comparison. No list in its tables is ever changed."""
    new = copy(known)
    new.algebra, new._stated, new._bounds = known.algebra.copy(), dict(known._stated), dict(known._bounds)
    new._order, new._deadline = known._order | dict(order), new.work + _PATIENCE // 5
    new._expressions, new._polynomials, new._wholes = {}, {}, {}
    with suppress(TooCostly, Undefined):
        new._learn(fact.args[1] - fact.args[0], RELATIONS[fact.op])
    return new


def _shifted(terms: list[Ratio], centre: Ratio) -> list[Ratio]:
    """The coefficients of a polynomial about another centre, by repeated synthetic division."""
    found = list(terms)
    for start in range(len(found) - 1):
        for k in reversed(range(start, len(found) - 1)):
            found[k] = found[k] + found[k + 1] * centre
    return found
