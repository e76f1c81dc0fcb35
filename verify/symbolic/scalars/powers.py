"""The laws of powers, radicals, exponentials, logarithms and absolute values, as a normal form.

Bases are split into factors and exponents into terms, so that equal powers become equal products of
atoms. Everything here holds at the admissible points of a goal where the given expressions are defined.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from fractions import Fraction
from functools import reduce
from math import gcd, lcm, prod

from flint import fmpq_mat, fmpq_mpoly, fmpz

from verify.language.definedness import consequences
from verify.language.errors import TooCostly, Undefined
from verify.language.statement import Statement
from verify.language.tree import Expr, node
from verify.symbolic.scalars.field import MAX_DEGREE, Algebra, Ratio, factors, fraction, generators
from verify.symbolic.scalars.signs import NONNEGATIVE, NONPOSITIVE, POSITIVE, Sign, Signs

Terms = list[tuple[Fraction, Ratio]]

MAX_MULTIPLE = 48
MAX_BASIS = 12


class Powers(Algebra):
    """``about`` must include every expression to be normalised, apart from the goal's hypotheses.

    ``unsigned`` collects the expressions whose signs would have let more laws apply. ``relations`` lists
    monomials, each with a polynomial in earlier atoms that equals it.
    """

    def __init__(self, goal: Statement, *about: Expr) -> None:
        super().__init__()
        self.signs = Signs(goal, [c for e in about for c in consequences(e)])
        self.unsigned: list[Expr] = []
        self.relations: list[tuple[fmpq_mpoly, fmpq_mpoly]] = []
        self.zero, self.one = self.number(0), self.number(1)
        self._stale = False
        self._units: dict[Hashable, tuple[Fraction, Fraction]] = {}
        self._basis: list[Ratio] = []
        # For an atom that is a power: its base (None for e), its exponent, and whether the base is >= 0.
        self._powers: dict[Expr, tuple[Ratio | None, Ratio, bool]] = {}

    def forms(self, expressions: Iterable[Expr]) -> list[Ratio]:
        """Normal forms over common atoms. Meeting exp(x/2) after exp(x), say, calls for another pass."""
        expressions = list(expressions)
        for _ in range(5):
            self._stale = False
            found = [self.form(e) for e in expressions]
            if not self._stale:
                break
            self._known.clear()
        return found

    def is_zero(self, e: Expr) -> bool:
        return bool(self.forms([e])[0].top.is_zero())

    def _relate(self, monomial: Ratio, value: Ratio) -> None:
        if (monomial.top, value.top) not in self.relations:
            self.relations.append((monomial.top, value.top))

    def _remainder(self, p: fmpq_mpoly) -> fmpq_mpoly:
        before = None
        while before is None or p != before:
            before = p
            for monomial, value in reversed(self.relations):
                quotient, rest = divmod(p, monomial)
                if not quotient.is_zero():
                    p = (Ratio.whole(quotient) * Ratio.whole(value)).top + rest
        return p

    def _reduced(self, ratio: Ratio) -> Ratio:
        if not self.relations:
            return ratio
        top, bottom = ratio.top, self._remainder(ratio.bottom)
        for monomial, _ in reversed(self.relations):
            first, *others = generators(monomial)
            x = self.ring.gen(first)
            if not others and divmod(bottom, x)[1].is_zero():
                # An atom that divides a denominator is not zero.
                top, bottom = top * (monomial / x), self._remainder(bottom * (monomial / x))
        return Ratio.of(self._remainder(top), bottom)

    def _sign(self, ratio: Ratio) -> Sign:
        return self.signs.sign(self.expression(ratio))

    def _whole(self, ratio: Ratio) -> bool:
        return self.signs.whole(self.expression(ratio))

    def _applied(self, op: str, *args: Ratio, value: object = None) -> Ratio:
        return self.atom(node(op, *map(self.expression, args), value=value))

    def _product(self, ratios: Iterable[Ratio]) -> Ratio:
        return self._reduced(reduce(Ratio.__mul__, ratios, self.one))

    def _lone(self, ratio: Ratio) -> Expr | None:
        """The atom that a form is, if it is one."""
        used = generators(ratio.top)
        alone = len(used) == 1 and ratio == Ratio.whole(self.ring.gen(used[0]))
        return self.atoms[used[0]] if alone else None

    def _factored(self, ratio: Ratio) -> tuple[Fraction, list[tuple[Ratio, int]]]:
        (a, above), (b, below) = factors(ratio.top), factors(ratio.bottom)
        content, found = a / b, [*above, *((f, -k) for f, k in below)]
        for monomial, value in self.relations:
            # Put back a squared cosine, which was written as -(sin - 1)(sin + 1).
            index = generators(monomial)[0]
            pair = [(f, k) for f, k in found if f * f - 2 * f == -value or f * f + 2 * f == -value]
            if self.atoms[index].op == "cos" and len(pair) == 2 and pair[0][1] == pair[1][1]:
                k = pair[0][1]
                content *= Fraction(-1) ** k
                found = [*(item for item in found if item not in pair), (self.ring.gen(index), 2 * k)]
        return content, [(Ratio.whole(f), k) for f, k in found]

    def _primes(self, value: Fraction) -> list[tuple[Ratio, int]]:
        """The factors of a nonzero rational's absolute value. A long integer is left whole."""
        return [
            (self.number(int(p)), side * int(k))
            for n, side in ((abs(value.numerator), 1), (value.denominator, -1))
            for p, k in (fmpz(n).factor() if n.bit_length() <= 80 else [(n, 1)])
        ]

    def _magnitude(self, f: Ratio) -> Ratio:
        signs = self._sign(f)
        if signs <= NONNEGATIVE or signs <= NONPOSITIVE:
            return f if signs <= NONNEGATIVE else -f
        a = self._applied("abs", f)
        self._relate(a * a, f * f)
        return a

    def _magnitudes(self, ratio: Ratio) -> list[tuple[Ratio, int]]:
        """Nonnegative polynomials, with multiplicities, whose product is the absolute value."""
        content, found = self._factored(ratio)
        sizes = [(self._magnitude(f), k) for f, k in found]
        unknown = [(a, f) for (a, k), (f, _) in zip(sizes, found, strict=True) if k % 2 and a not in (f, -f)]
        if len(unknown) > 1:
            atoms, inside = (reduce(Ratio.__mul__, side) for side in zip(*unknown, strict=True))
            for candidate in (inside, -inside):
                if self._sign(candidate) <= NONNEGATIVE:
                    self._relate(atoms, candidate)
                    break
        return self._primes(content) + sizes

    def absolute(self, x: Ratio) -> Ratio:
        signs = self._sign(x)
        if signs <= NONNEGATIVE or signs <= NONPOSITIVE:
            return x if signs <= NONNEGATIVE else -x
        return self._product(f**k for f, k in self._magnitudes(x))

    def _spread(self, x: Ratio) -> tuple[Fraction, Terms]:
        """``x`` as a constant plus multiples of monomials and of linearly independent fractions."""
        constant = Fraction(0)
        terms: Terms = []
        for p, bottom in zip(divmod(x.top, x.bottom), (self.one.top, x.bottom), strict=True):
            for powers, c in p.terms():
                m = Ratio.of(self.ring.term(1, powers), bottom)
                if m == self.one:
                    constant += fraction(c)
                else:
                    terms += [(fraction(c) * weight, member) for weight, member in self._in_basis(m)]
        members = [m for i, (_, m) in enumerate(terms) if all(m != other for _, other in terms[:i])]
        sums = [(sum((c for c, other in terms if other == m), Fraction(0)), m) for m in members]
        return constant, [(c, m) for c, m in sums if c]

    def _in_basis(self, m: Ratio) -> Terms:
        if not m.bottom.is_one() and m not in self._basis and len(self._basis) < MAX_BASIS:
            columns = [*self._basis, m]
            common = reduce(lambda a, b: a * (b / a.gcd(b)), (c.bottom for c in columns))
            tables = [(c.top * (common / c.bottom)).to_dict() for c in columns]
            rows = sorted({powers for table in tables for powers in table})
            echelon, rank = fmpq_mat([[table.get(row, 0) for table in tables] for row in rows]).rref()
            if rank < len(columns):
                return [(fraction(echelon[i, rank]), member) for i, member in enumerate(self._basis)]
            self._basis.append(m)
        return [(Fraction(1), m)]

    def _multiple(self, key: Hashable, c: Fraction, start: Fraction | None = None) -> tuple[Fraction, int]:
        """``c`` as a multiple of a positive unit, which is shared under the key if that stays small."""
        old, largest = self._units.get(key, (start or abs(c), start or abs(c)))
        unit = Fraction(gcd(old.numerator, c.numerator), lcm(old.denominator, c.denominator))
        largest = max(largest, abs(c))
        if largest > MAX_MULTIPLE * unit:
            return abs(c), 1 if c > 0 else -1
        self._stale = self._stale or (key in self._units and unit != old)
        self._units[key] = unit, largest
        return unit, int(c / unit)

    def _logarithms(self, m: Ratio) -> list[int]:
        return [i for i in generators(m.top * m.bottom) if self.atoms[i].op == "log"]

    def exponential(self, x: Ratio) -> Ratio:
        constant, terms = self._spread(x)
        found = []
        for c, m in terms + [(constant, self.one)] * bool(constant):
            logs = self._logarithms(m)
            if len(logs) == 1 and not self._logarithms(rest := m / Ratio.whole(self.ring.gen(logs[0]))):
                base = self.form(self.atoms[logs[0]].args[0])
                found.append(self._real_power(base, rest * self.number(c)))
                continue
            unit, k = self._multiple(("exp", self.expression(m)), c)
            atom = node("exp", self.expression(m * self.number(unit)))
            self._powers[atom] = None, m * self.number(unit), True
            found.append(self.atom(atom) ** k)
        return self._product(found)

    def logarithm(self, x: Ratio) -> Ratio:
        """The logarithm of a positive number, none of whose factors can vanish."""
        if x == self.zero:
            raise Undefined("the logarithm of zero")
        found = self.zero
        for f, k in self._magnitudes(x):
            atom = self._lone(f)
            if atom is not None and atom in self._powers:
                base, exponent, _ = self._powers[atom]
                if base is None or exponent.constant() is not None or self._sign(base) <= POSITIVE:
                    found += self.number(k) * exponent * (self.one if base is None else self.logarithm(base))
                    continue
            found += self.number(k) * self._applied("log", f)
        return found

    def power(self, base: Ratio, exponent: Ratio) -> Ratio:
        k = exponent.constant()
        if k is not None and k.denominator == 1:
            return base ** int(k) if abs(k) <= MAX_DEGREE else self._applied("pow", base, exponent)
        if base == self.zero:
            if self._sign(exponent) <= POSITIVE:
                return self.zero
            self.unsigned.append(self.expression(exponent))
        elif k is not None or self._sign(base) <= NONNEGATIVE:
            return self._real_power(base, exponent)
        elif self._whole(exponent):
            content, found = self._factored(base)
            pieces, flips = [(p, n, True) for p, n in self._primes(content)], int(content < 0)
            for f, n in found:
                signs = self._sign(f)
                flipped = signs <= NONPOSITIVE
                flips += n * flipped
                pieces.append((-f if flipped else f, n, flipped or signs <= NONNEGATIVE))
            raised = [self._raised(f, exponent * self.number(n), signed) for f, n, signed in pieces]
            return self._product([*raised, self.alternating(exponent) if flips % 2 else self.one])
        else:
            self.unsigned.append(self.expression(base))
        return self._applied("pow", base, exponent)

    def _real_power(self, base: Ratio, exponent: Ratio) -> Ratio:
        """A power of a base that is not negative. Where a factor vanishes, so does the base."""
        if base == self.zero:
            return self._applied("pow", base, exponent)
        return self._product(
            self._raised(f, exponent * self.number(k), True) for f, k in self._magnitudes(base)
        )

    def _whole_terms(self, x: Ratio) -> tuple[Fraction, Terms]:
        """An integer as a sum of integers."""
        constant, terms = self._spread(x)
        if constant.denominator == 1 and all(c.denominator == 1 and self._whole(m) for c, m in terms):
            return constant, terms
        constant = Fraction(constant // 1)
        return constant, [(Fraction(1), x - self.number(constant))]

    def alternating(self, x: Ratio) -> Ratio:
        """-1 to the power of an integer."""
        constant, terms = self._whole_terms(x)
        found = [-self.one] * int(constant % 2)
        for c, m in terms:
            if len(m.top) == 1 and m.bottom.is_one() and m.top.leading_coefficient() == 1:
                # A positive power of an integer has its parity.
                atoms = [Ratio.whole(self.ring.gen(i)) for i in generators(m.top)]
                m = prod(atoms, start=self.one) if all(map(self._whole, atoms)) else m
            if c % 2 and not self._whole(m / self.number(2)):
                found.append(self._applied("pow", -self.one, m))
                self._relate(found[-1] ** 2, self.one)
        return self._product(found)

    def _raised(self, f: Ratio, exponent: Ratio, signed: bool) -> Ratio:
        """A defined power of one factor: ``f`` >= 0 if ``signed``, or else the exponent is whole."""
        lone = self._lone(f)
        if lone is not None and lone in self._powers:
            base, inner, inner_signed = self._powers[lone]
            if base is None:
                return self.exponential(inner * exponent)
            if inner_signed or self._whole(exponent):
                return self._raised(base, self._reduced(inner * exponent), inner_signed)
        constant, terms = self._spread(exponent) if signed else self._whole_terms(exponent)
        nonzero = not terms or 0 not in self._sign(f)
        if not nonzero:
            self.unsigned.append(self.expression(f))
            split = self._nonnegative_terms(constant, terms)
            if split is None:
                return self._applied("pow", f, exponent)
            constant, terms = split
        found = [self._radical(f, constant)]
        for c, m in terms:
            if nonzero and signed and self._logarithms(m):
                found.append(self.exponential(self.number(c) * m * self.logarithm(f)))
                continue
            unit, k = self._multiple((self.expression(f), self.expression(m), signed), c)
            atom = node("pow", self.expression(f), self.expression(m * self.number(unit)))
            self._powers[atom] = f, m * self.number(unit), signed
            found.append(self.atom(atom) ** k)
        return self._product(found)

    def _nonnegative_terms(self, constant: Fraction, terms: Terms) -> tuple[Fraction, Terms] | None:
        """The same sum with no negative part, as splitting a power of zero requires."""
        lumped = [(Fraction(1), reduce(Ratio.__add__, (self.number(c) * m for c, m in terms)))]
        for attempt in (terms, lumped):
            left, shifted = constant, []
            for c, m in attempt:
                least = next(
                    (k for k in range(3, -4, -1) if self._sign(m - self.number(k)) <= NONNEGATIVE), None
                )
                if least is None or c < 0:
                    break
                left += c * least
                shifted.append((c, m - self.number(least)))
            if len(shifted) == len(attempt) and left >= 0:
                return left, shifted
        return None

    def _radical(self, f: Ratio, c: Fraction) -> Ratio:
        whole, part = divmod(c, 1)
        if abs(whole) > MAX_DEGREE:
            raise TooCostly(f"the limit of {MAX_DEGREE} on an exponent that is expanded")
        if not part:
            return f**whole
        unit, k = self._multiple(("root", self.expression(f)), part, Fraction(1))
        atom = node("sqrt", self.expression(f)) if unit == Fraction(1, 2) else self.expression(f) ** unit
        self._powers[atom] = f, self.number(unit), True
        if unit.numerator == 1 and unit.denominator <= MAX_MULTIPLE:
            self._relate(self.atom(atom) ** unit.denominator, f)
        return f**whole * self.atom(atom) ** k
