"""Scalar expressions as rational functions of atoms, with exact coefficients.

An atom is a subexpression that is not built by field operations, with its own arguments in normal form.
Every equality here holds wherever the original expression is defined; definedness is not decided here.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import compress, count
from math import comb
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from verify.language.errors import TooCostly, Undefined
from verify.language.operators import OPERATORS
from verify.language.rewrite import canonical, rebuild
from verify.language.tree import Expr, num, product, total

MAX_ATOMS = 96
MAX_DEGREE = 400
MAX_WORK = 20_000_000


def fraction(x: fmpq) -> Fraction:
    return Fraction(int(x.p), int(x.q))


def _times(a: fmpq_mpoly, b: fmpq_mpoly) -> fmpq_mpoly:
    if len(a) * len(b) > MAX_WORK:
        raise TooCostly("the limit on the size of a polynomial")
    return a * b


def _raised(p: fmpq_mpoly, k: int) -> fmpq_mpoly:
    """A power, refused beforehand if its terms, their degree or their digits would be too many."""
    if k <= 1 or p.is_zero() or p.is_one():
        return p if k else p.context().constant(1)
    degree, unknowns = int(p.total_degree()) * k, len(generators(p))
    terms = min(comb(len(p) + k - 1, k), comb(degree + unknowns, unknowns))
    bits = k * (max(c.height_bits() for c in p.coeffs()) + len(p).bit_length())
    if degree > 5 * MAX_DEGREE or terms * (bits + 64) > 2 * MAX_WORK or bits > 200_000:
        raise TooCostly("the limit on the size of a polynomial")
    return p**k


class Key(tuple[fmpq_mpoly, ...]):
    """Polynomials as the key of a table. FLINT's have no hash, and their text is never freed."""

    def __hash__(self) -> int:
        return hash(tuple((len(p), p.total_degree(), p.leading_coefficient().p) for p in self if len(p)))


def generators(p: fmpq_mpoly) -> list[int]:
    """The indices of the atoms that occur in a polynomial."""
    return [] if p.is_zero() else list(compress(count(), p.degrees()))


def coefficients(p: fmpq_mpoly, index: int) -> list[fmpq_mpoly]:
    """``p`` as a polynomial in one atom, the constant term first."""
    found, x = [], p.context().gen(index)
    while not p.is_zero():
        p, rest = divmod(p, x)
        found.append(rest)
    return found


def factors(p: fmpq_mpoly) -> tuple[Fraction, list[tuple[fmpq_mpoly, int]]]:
    """A constant, and polynomials with multiplicities, whose product is ``p``. A large one is left whole."""
    if len(p) > 300 or (len(p) > 1 and p.total_degree() > 60):
        return Fraction(1), [(p, 1)]
    if len(p) == 1:
        powers = p.monomial(0)
        atoms = [(p.context().gen(i), int(powers[i])) for i in compress(count(), powers)]
        return fraction(p.leading_coefficient()), atoms
    # FLINT's time grows with the unknowns of the ring, used or not.
    ring, used = p.context(), generators(p)
    small = fmpq_mpoly_ctx.get(("y", len(used) or 1), ring.ordering())
    packed = p.project_to_context(small, dict(zip(used, count())))
    content, found = _factored(small, tuple(packed.terms()))
    return fraction(content), [(f.project_to_context(ring, dict(enumerate(used))), int(k)) for f, k in found]


@lru_cache(maxsize=20_000)
def _factored(ring: fmpq_mpoly_ctx, terms: tuple[Any, ...]) -> Any:
    return ring.from_dict(dict(terms)).factor()


@dataclass(slots=True)
class Ratio:
    """A quotient of polynomials in lowest terms, with a monic denominator."""

    top: fmpq_mpoly
    bottom: fmpq_mpoly

    @staticmethod
    def of(top: fmpq_mpoly, bottom: fmpq_mpoly) -> Ratio:
        if bottom.is_zero():
            raise Undefined("a denominator is identically zero")
        if bottom.is_one():
            return Ratio(top, bottom)
        if not (top.is_one() or bottom.is_constant() or (shared := top.gcd(bottom)).is_one()):
            top, bottom = top / shared, bottom / shared
        lead = bottom.leading_coefficient()
        return Ratio(top, bottom) if lead == 1 else Ratio(top / lead, bottom / lead)

    @staticmethod
    def whole(top: fmpq_mpoly) -> Ratio:
        return Ratio(top, top.context().constant(1))

    def __add__(self, other: Ratio) -> Ratio:
        if self.bottom == other.bottom:
            return Ratio.of(self.top + other.top, self.bottom)
        top = _times(self.top, other.bottom) + _times(other.top, self.bottom)
        # Adding a polynomial keeps a quotient in lowest terms.
        lowest = self.bottom.is_one() or other.bottom.is_one()
        return (Ratio if lowest else Ratio.of)(top, _times(self.bottom, other.bottom))

    def __neg__(self) -> Ratio:
        return Ratio(-self.top, self.bottom)

    def __sub__(self, other: Ratio) -> Ratio:
        return self + -other

    def __mul__(self, other: Ratio) -> Ratio:
        for a, b in ((self, other), (other, self)):
            if a.bottom.is_one() and a.top.is_one():
                return b
            if a.bottom.is_one() and (b.bottom.is_one() or (a.top.is_constant() and not a.top.is_zero())):
                return Ratio(_times(a.top, b.top), b.bottom)
        return Ratio.of(_times(self.top, other.top), _times(self.bottom, other.bottom))

    def __truediv__(self, other: Ratio) -> Ratio:
        return Ratio.of(_times(self.top, other.bottom), _times(self.bottom, other.top))

    def __pow__(self, k: int) -> Ratio:
        if abs(k) > MAX_DEGREE:
            raise TooCostly(f"the limit of {MAX_DEGREE} on an exponent that is expanded")
        top, bottom = _raised(self.top, abs(k)), _raised(self.bottom, abs(k))
        return Ratio(top, bottom) if k >= 0 else Ratio.of(bottom, top)

    def constant(self) -> Fraction | None:
        if not (self.top.is_constant() and self.bottom.is_constant()):
            return None
        return Fraction(0) if self.top.is_zero() else fraction(self.top.leading_coefficient())


class Algebra:
    """A field of rational functions. ``atoms[i]`` is the expression that generator ``i`` stands for."""

    ring = fmpq_mpoly_ctx.get(("x", MAX_ATOMS), "degrevlex")

    def __init__(self) -> None:
        self.atoms: list[Expr] = []
        self._known: dict[Expr, Ratio] = {}

    def copy(self) -> Algebra:
        other = Algebra()
        other.atoms, other._known = list(self.atoms), dict(self._known)
        return other

    def number(self, value: Fraction | int) -> Ratio:
        return Ratio(self.ring.constant(fmpq(value.numerator, value.denominator)), self.ring.constant(1))

    def atom(self, e: Expr) -> Ratio:
        if e not in self.atoms:
            if len(self.atoms) == MAX_ATOMS:
                raise TooCostly(f"the limit of {MAX_ATOMS} unknowns in a polynomial")
            self.atoms.append(e)
        return Ratio(self.ring.gen(self.atoms.index(e)), self.ring.constant(1))

    def form(self, e: Expr) -> Ratio:
        """The normal form of a scalar core expression. Raises ``TooCostly`` or ``Undefined``."""
        if e not in self._known:
            self._known[e] = self._form(e)
        return self._known[e]

    def _form(self, e: Expr) -> Ratio:
        match e.op:
            case "num":
                return self.number(e.value)
            case "oo":
                raise TooCostly("oo is not a number")
            case "neg":
                return -self.form(e.args[0])
            case "add" | "sub" | "mul" | "div":
                a, b = map(self.form, e.args)
                return (
                    a + b if e.op == "add" else a - b if e.op == "sub" else a * b if e.op == "mul" else a / b
                )
            case "pow":
                k = self.form(e.args[1]).constant()
                if k is not None and k.denominator == 1 and abs(k) <= MAX_DEGREE:
                    if e.args[0].op == "sqrt" and k % 2 == 0:
                        return self.form(e.args[0].args[0]) ** int(k // 2)
                    return self.form(e.args[0]) ** int(k)
        if OPERATORS[e.op].binds or any(a.shape or a.kind != "number" for a in e.args):
            return self.atom(canonical(e))
        return self.atom(rebuild(e, [self.simplified(a) for a in e.args]))

    def polynomial(self, p: fmpq_mpoly) -> Expr:
        terms = []
        for place, coefficient in enumerate(p.coeffs()):
            powers = zip(self.atoms, p.monomial(place), strict=False)
            used = [a if k == 1 else a ** int(k) for a, k in powers if k]
            terms.append(product(used if coefficient == 1 else [num(fraction(coefficient)), *used]))
        return total(terms)

    def expression(self, ratio: Ratio) -> Expr:
        top = self.polynomial(ratio.top)
        return top if ratio.bottom.is_one() else top / self.polynomial(ratio.bottom)

    def simplified(self, e: Expr) -> Expr:
        """An expression that is defined and equal to ``e`` wherever ``e`` is defined."""
        return self.expression(self.form(e))

    def is_zero(self, e: Expr) -> bool:
        """Whether ``e`` is seen to vanish wherever it is defined. False means "not seen"."""
        return bool(self.form(e).top.is_zero())
