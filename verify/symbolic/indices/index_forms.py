"""Arrays of any size through their entries: polynomials in entries, functions of them, and basic sums.

A basic sum runs over one or more indices from 0, and its summand is a single product. A normal form is
defined, and equal to the original, wherever the original is defined. Under a guard only what is total is
read; there an entry outside its array counts as 0, and any other undefined atom as some number.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import permutations
from typing import TypeAlias

from verify.language.definedness import implied
from verify.language.domains import SCALAR_DOMAINS
from verify.language.errors import TooCostly, Undefined
from verify.language.operators import OPERATORS
from verify.language.rewrite import canonical, core, fresh, rebuild, substitute
from verify.language.shapes import same_size
from verify.language.statement import Statement
from verify.language.tree import Expr, eq, infinity, integer, le, node, num, product, total, truth, var, walk
from verify.symbolic.entries.lowering import Lowering, where
from verify.symbolic.scalars.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    RELATIONS,
    Sign,
    Signs,
)

Monomial: TypeAlias = tuple[tuple[Expr, int], ...]
Poly: TypeAlias = dict[Monomial, Fraction]

MAX_WORK = 40_000
MAX_POWER = 12
MAX_INDICES = 5
ONE: Poly = {(): Fraction(1)}
NOTHING = Statement((), (), truth(True))

_text = lru_cache(maxsize=4096)(repr)


def atom(e: Expr, power: int = 1) -> Poly:
    return {((e, power),): Fraction(1)}


def plus(*polys: Poly) -> Poly:
    found: Poly = {}
    for p in polys:
        for monomial, c in p.items():
            found[monomial] = found.get(monomial, 0) + c
    return {monomial: c for monomial, c in found.items() if c}


def scaled(p: Poly, c: Fraction | int) -> Poly:
    return {monomial: c * d for monomial, d in p.items() if c}


def ordered(powers: Iterable[tuple[Expr, int]]) -> Monomial:
    return tuple(sorted(((a, k) for a, k in powers if k), key=lambda pair: _text(pair[0])))


def written(monomial: Monomial) -> Expr:
    return product(a if k == 1 else a**k for a, k in monomial)


def expression(p: Poly) -> Expr:
    terms = sorted(((written(monomial), c) for monomial, c in p.items()), key=lambda term: _text(term[0]))
    return total(num(c) if e is num(1) else e if c == 1 else c * e for e, c in terms)


def is_total(e: Expr) -> bool:
    """Whether nothing but an index or a size could make the expression undefined."""
    for part in walk(e):
        operator = OPERATORS[part.op]
        if part.op in ("entry", "eye", "zeros", "sum") or (part.op == "div" and integer(part.args[1])):
            continue
        if operator.opaque or part.op in ("defined", "oo") or (operator.needs and operator.needs(*part.args)):
            return False
    return True


def _is_test(e: Expr) -> bool:
    """Whether a condition is built from comparisons of scalars."""
    if e.op in ("true", "false", "not", "and", "or"):
        return all(map(_is_test, e.args))
    return e.op in RELATIONS and not e.args[0].shape


class IndexForms(Lowering):
    """``ranges`` gives the size of each index made here. ``given`` holds at every admissible point.

    The facts about scalars alone are ``plain``. A subclass knows what the other ``hypotheses`` say.
    """

    def __init__(self, goal: Statement, given: Iterable[Expr] = ()) -> None:
        self.goal, self.work = goal, 0
        self.scalars = {name for name, domain in goal.variables if domain.op in SCALAR_DOMAINS}
        self.ranges: dict[str, Expr] = {}
        self.sums: dict[Expr, tuple[tuple[Expr, ...], Monomial]] = {}
        self._sizes: list[Expr] = []
        self._forms: dict[Expr, Poly] = {}
        self._deltas: dict[Expr, Poly] = {}
        facts = implied(*goal.facts(), *given)
        self.plain = [f for f in facts if self.is_plain(f)]
        self.hypotheses = [f for f in facts if not self.is_plain(f)]
        self._basics = Signs(NOTHING, self.plain)

    def sign(self, e: Expr) -> Sign:
        """The signs of a normal form, with each index made here anywhere in its range."""
        return (self._basics.sign(e) or ANY) if e.free <= self.scalars and self.is_plain(e) else ANY

    def is_plain(self, e: Expr) -> bool:
        """Whether it is a formula in scalar variables and indices."""
        return all(name in self.scalars or name in self.ranges for name in e.free) and not any(
            p.shape or OPERATORS[p.op].binds or p.op == "defined" for p in walk(e)
        )

    def is_whole(self, e: Expr, *bounds: Expr) -> bool:
        """Whether ``e`` is an integer of the goal's own that meets some bounds."""
        own = e.free <= self.scalars and self.is_plain(e) and is_total(e)
        return own and self._basics.whole(e) and all(map(self._basics.holds, bounds))

    def is_size(self, e: Expr) -> bool:
        return self.is_plain(e) and self.is_whole(e, le(1, e))

    def inside(self, index: Expr, size: Expr) -> bool:
        if index.op == "var" and index.value in self.ranges:
            own = self.ranges[index.value]
            return own is self.size(size) or (self.is_size(size) and self.is_whole(own, le(own, size)))
        return self.is_size(size) and self.is_whole(index, le(0, index), le(index, size - 1))

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise TooCostly("the limit on sums over entries")

    def size(self, e: Expr) -> Expr:
        """One fixed way to write a size."""
        known = next((size for size in self._sizes if same_size(size, e)), None)
        if known is None:
            known = expression(self.form(e)) if self.is_plain(e) else e
            self._sizes.append(known)
        return known

    def index(self, size: Expr, taken: Iterable[str], stem: str = "ι") -> Expr:
        """An index of this size. A name is never used for two sizes."""
        size = self.size(size)
        k = fresh(var(f"{stem}{self._sizes.index(size)}_"), {*taken, *self.goal.domains})
        self.ranges[k.value] = size
        return k

    # Polynomials

    def times(self, *polys: Poly) -> Poly:
        def both(p: Poly, q: Poly) -> Poly:
            self.spend(len(p) * len(q))
            return plus(*(scaled(self._tidy(u + v), c * d) for u, c in p.items() for v, d in q.items()))

        return reduce(both, polys[1:], polys[0]) if polys else ONE

    def _tidy(self, factors: Monomial) -> Poly:
        """Use δ² = δ, sign(x)³ = sign(x), x sign(x)² = x, and (√x)² = x."""
        powers: dict[Expr, int] = {}
        for a, k in factors:
            powers[a] = powers.get(a, 0) + k
        for a, k in list(powers.items()):
            if a in self._deltas and k > 0:
                powers[a] = 1
            elif a.op == "sign" and k > 0:
                idempotent = k % 2 == 0 or self.sign(a.args[0]) <= NONNEGATIVE
                needless = idempotent and powers.get(a.args[0], 0) > 0
                powers[a] = 0 if needless else 1 if k % 2 or self.sign(a.args[0]) <= NONNEGATIVE else 2
            elif a.op in ("sqrt", "abs") and abs(k) > 1:
                pairs = int(k / 2)
                rest = ordered({**powers, a: k - 2 * pairs}.items())
                inner = self._power(self.form(a.args[0]), pairs * (1 if a.op == "sqrt" else 2))
                return self.times({rest: Fraction(1)}, inner)
        return {ordered(powers.items()): Fraction(1)}

    def _factored(self, p: Poly) -> tuple[Fraction, Monomial, Poly]:
        """A nonzero polynomial as a number times a monomial times the rest."""
        tables = [dict(monomial) for monomial in p]
        shared = ordered((a, min(t.get(a, 0) for t in tables)) for a in {a: 0 for t in tables for a in t})
        rest = {
            ordered({**t, **{a: t.get(a, 0) - k for a, k in shared}}.items()): c
            for t, c in zip(tables, p.values(), strict=True)
        }
        lead = rest[max(rest, key=lambda monomial: _text(written(monomial)))]
        return lead, shared, scaled(rest, 1 / lead)

    def _cases(self, p: Poly) -> list[tuple[Poly, Poly]]:
        """The weights δ and 1 − δ for some δ in the polynomial, each with the value that it then has."""
        delta = next((a for monomial in p for a, k in monomial if a in self._deltas and k > 0), None)
        if delta is None or any(a is delta and k < 0 for monomial in p for a, k in monomial):
            return []
        on = plus(*({tuple(f for f in monomial if f[0] is not delta): c} for monomial, c in p.items()))
        off = {monomial: c for monomial, c in p.items() if delta not in dict(monomial)}
        return [(atom(delta), on), (plus(ONE, scaled(atom(delta), -1)), off)]

    def _power(self, p: Poly, k: int) -> Poly:
        if k >= 0:
            return self.times(*[p] * k)
        if not p:
            raise Undefined("a denominator is identically zero")
        cases = self._cases(p)
        if cases and all(q and 0 not in self.sign(expression(q)) for _, q in cases):
            return plus(*(self.times(weight, self._power(q, k)) for weight, q in cases))
        c, shared, rest = self._factored(p)
        inverse = self.times({tuple((a, n * k) for a, n in shared): c**k}, ONE)
        return inverse if rest == ONE else self.times(inverse, atom(expression(rest), k))

    def _signed(self, op: str, p: Poly) -> Poly:
        """abs or sign, which are multiplicative. For an atom, |x| is x sign(x)."""
        if not p:
            return p
        if cases := self._cases(p):
            return plus(*(self.times(weight, self._signed(op, q)) for weight, q in cases))
        c, shared, rest = self._factored(p)
        found = [scaled(ONE, 1 if c > 0 else -1)]
        found += (self._power(self._sign_of(a), abs(k)) for a, k in shared)
        if op == "sign":
            return self.times(*found, ONE if rest == ONE else self._sign_of(expression(rest)))
        signs = self.sign(expression(rest))
        if not (signs <= NONNEGATIVE or signs <= NONPOSITIVE):
            return self.times({shared: c}, *found, atom(node("abs", expression(rest))))
        return self.times({shared: c}, *found, scaled(rest, 1 if signs <= NONNEGATIVE else -1))

    def _sign_of(self, a: Expr) -> Poly:
        signs = self.sign(a)
        if signs in (POSITIVE, NEGATIVE):
            return scaled(ONE, min(signs))
        return atom(a if a.op == "sign" or a in self._deltas else node("sign", a))

    def _indicator(self, condition: Expr) -> Expr:
        """A polynomial that is 1 where a condition on scalars holds, and 0 elsewhere."""
        if condition.op in ("true", "and"):
            return product(map(self._indicator, condition.args))
        if condition.op in ("false", "or", "not"):
            none = product(1 - self._indicator(c) for c in condition.args)
            return none if condition.op == "not" else 1 - none
        gap = self.form(condition.args[1] - condition.args[0])
        if condition.op in ("eq", "ne") and gap and self.is_plain(expression(gap)):
            gap = scaled(gap, 1 / self._factored(gap)[0])
            delta = where(eq(expression(gap), 0))
            self._deltas[delta] = gap
            zero = delta if 0 in self.sign(expression(gap)) else num(0)
            return zero if condition.op == "eq" else 1 - zero
        s = node("sign", condition.args[1] - condition.args[0])
        return {"eq": 1 - s * s, "ne": s * s, "lt": (s * s + s) / 2, "le": 1 - (s * s - s) / 2}[condition.op]

    # Reading

    def form(self, e: Expr) -> Poly:
        """The normal form of a scalar expression."""
        if e not in self._forms:
            self.spend(1)
            found = self._form(e)
            self._forms[e] = atom(canonical(e)) if found is None else found
        return self._forms[e]

    def _form(self, e: Expr) -> Poly | None:
        args = e.args
        match e.op:
            case "num":
                return scaled(ONE, e.value)
            case "oo":
                raise TooCostly("oo is not a number")
            case "add" | "sub":
                return plus(self.form(args[0]), scaled(self.form(args[1]), 1 if e.op == "add" else -1))
            case "neg":
                return scaled(self.form(args[0]), -1)
            case "mul":
                return self.times(*map(self.form, args))
            case "div":
                return self.times(self.form(args[0]), self._power(self.form(args[1]), -1))
            case "pow" if (k := integer(args[1])) is not None and abs(k) <= MAX_POWER:
                return self._power(self.form(args[0]), k)
            case "abs" | "sign":
                return self._signed(e.op, self.form(args[0]))
            case "piecewise" if e not in self._deltas and is_total(e) and all(map(_is_test, args[1::2])):
                weight, rest = self._indicator(args[1]), node(e.op, *args[2:]) if args[2:] else num(0)
                return atom(e) if weight is e else self.form(weight * args[0] + (1 - weight) * rest)
            case "sum":
                return self._sum(*args)
        if (simpler := self.lowered(e)) is not None:
            return self.form(simpler)
        if e.op == "entry":
            cell = [expression(self.form(i)) for i in args[1:]]
            kind = self.goal.domains[args[0].value].op if args[0].op == "var" else None
            symmetric = kind in ("symmetric", "psd", "pd")
            return atom(node("entry", canonical(args[0]), *(sorted(cell, key=_text) if symmetric else cell)))
        if OPERATORS[e.op].binds or any(a.shape or a.kind != "number" for a in args):
            return None
        return atom(rebuild(e, [expression(self.form(a)) for a in args]))

    def _sum(self, x: Expr, low: Expr, high: Expr, body: Expr) -> Poly | None:
        """The range is not empty, so a factor that is taken out of the sum is defined."""
        if infinity(low) or infinity(high) or not self.is_size(count := core(high - low + 1)):
            return None
        size = self.size(count)
        k = self.index(size, (body.free - x.free) | low.free)
        found = []
        for monomial, c in self.form(substitute(body, {x.value: k if low is num(0) else low + k})).items():
            moving = tuple(f for f in monomial if k.value in f[0].free)
            fixed = {tuple(f for f in monomial if f not in moving): c}
            found.append(self.times(fixed, self._summed(k, moving) if moving else self.form(size)))
        return plus(*found)

    def _summed(self, k: Expr, monomial: Monomial) -> Poly:
        for a, power in monomial:
            if a in self._deltas and power > 0 and (slope := self._deltas[a].get(((k, 1),))):
                place = expression(plus(atom(k), scaled(self._deltas[a], -1 / slope)))
                if k.value not in place.free and self.inside(place, self.ranges[k.value]):
                    rest = written(tuple(f for f in monomial if f[0] is not a))
                    return self.form(substitute(rest, {k.value: place}))
        outer = written(monomial).free - k.free
        indices, factors = [k], []
        for a, power in monomial:
            inner, summand = self.sums.get(a, ((), ()))
            if not inner or power < 0 or len(indices) + power * len(inner) > MAX_INDICES:
                factors.append(a**power)
                continue
            for _ in range(power):
                names = self._renaming(inner, outer | {i.value for i in indices})
                indices += names.values()
                factors.append(substitute(written(summand), names))
        return self._basic(indices, product(factors), outer)

    def _renaming(self, indices: Sequence[Expr], taken: frozenset[str]) -> dict[str, Expr]:
        names: dict[str, Expr] = {}
        for i in indices:
            names[i.value] = self.index(self.ranges[i.value], taken | {new.value for new in names.values()})
        return names

    def _basic(self, indices: list[Expr], body: Expr, outer: frozenset[str]) -> Poly:
        """Finite sums commute. Take the order and the names of the indices that read first."""
        options = []
        for order in permutations(indices):
            sizes = [self._sizes.index(self.ranges[i.value]) for i in order]
            if sizes == sorted(sizes):
                names = self._renaming(order, outer)
                options.append((tuple(names.values()), self.form(substitute(body, names))))
        named, summand = min(options, key=lambda option: _text(expression(option[1])))
        found = []
        for monomial, c in summand.items():
            whole = written(monomial)
            for i in reversed(named):
                whole = node("sum", i, 0, core(self.ranges[i.value] - 1), whole)
            self.sums[whole] = named, monomial
            found.append(scaled(atom(whole), c))
        return plus(*found)
