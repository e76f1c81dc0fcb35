"""Finds the identities that bring powers, exponentials, logarithms and absolute values into a normal form.

Bases are split into factors and exponents into terms, so that equal powers become equal products of atoms.
Each step is noted as an instance from ``symbolic/scalars/identities.py``, after the steps that it rests on.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from math import gcd, lcm, prod

from flint import fmpq_mat, fmpz

from verify.language.errors import TooCostly, Undefined
from verify.language.rewrite import core, replace
from verify.language.statement import Statement
from verify.language.tree import Expr, node, num
from verify.symbolic.scalars.field import MAX_DEGREE, Ratio, factors, fraction, generators
from verify.symbolic.scalars.identities import IDENTITIES
from verify.symbolic.scalars.rewriting import Instances, Rewriting
from verify.symbolic.scalars.signs import NONNEGATIVE, NONPOSITIVE, POSITIVE, Sign

Terms = list[tuple[Fraction, Ratio]]
Pairs = list[tuple[Ratio, int]]  # factors or terms, with their multiplicities
Scalar = Ratio | Expr | int

MAX_MULTIPLE = 48
MAX_BASIS = 12


def _expands(exponent: Ratio) -> bool:
    """Whether the field itself works out a power with this exponent."""
    k = exponent.constant()
    return k is not None and k.denominator == 1 and abs(k) <= MAX_DEGREE


class Powers(Rewriting):
    """``about`` must include every expression to be normalised, apart from the goal's hypotheses.

    ``unsigned`` collects the expressions whose signs would have let more identities apply.
    """

    def __init__(self, goal: Statement, *about: Expr) -> None:
        super().__init__(goal, *about)
        self.unsigned: list[Expr] = []
        self._stale = False
        self._units: dict[Hashable, tuple[Fraction, Fraction]] = {}
        self._basis: list[Ratio] = []
        # For an atom that is a power: its base (None for e), its exponent, and whether the base is >= 0.
        self._powers: dict[Expr, tuple[Ratio | None, Ratio, bool]] = {}
        self._steps: list[tuple[str, Sequence[Scalar]]] = []
        self._asked: dict[Expr, None] = {}
        self._busy = False
        # An atom without identities as the goal writes it, which is the spelling known to be defined.
        self._spelling: dict[Expr, Expr] = {}

    def form(self, e: Expr) -> Ratio:
        return super().form(e) if self._busy else self.forms([e])[0]

    def forms(self, expressions: Iterable[Expr]) -> list[Ratio]:
        """Normal forms over common atoms. Meeting exp(x/2) after exp(x), say, calls for another pass."""
        expressions, self._busy = list(expressions), True
        try:
            for _ in range(5):
                if self._stale:
                    self._known.clear()
                    self._steps.clear()
                self._stale = False
                found = [self.form(e) for e in expressions]
                if not self._stale:
                    break
        finally:
            self._busy = False
        self._asked |= dict.fromkeys(expressions)
        return found

    def instances(self) -> Instances:
        """The identities with which the judge's ``Rewriting`` reaches all the forms asked for so far."""
        self.forms(self._asked)
        found = ((name, tuple(map(self._written, scalars))) for name, scalars in self._steps)
        spelling = {atom: e for atom, e in self._spelling.items() if atom is not e}
        return [
            (name, [core(replace(e, spelling) if spelling else e) for e in scalars])
            for name, scalars in dict.fromkeys(found)
        ]

    def _written(self, x: Scalar) -> Expr:
        return self.expression(x) if isinstance(x, Ratio) else num(x) if isinstance(x, int) else x

    def _note(self, name: str, *scalars: Scalar, pairs: Iterable[tuple[Ratio, int]] = ()) -> None:
        for pair in pairs:
            scalars += pair
        self._steps.append((name, scalars))

    def _by(self, name: str, *scalars: Scalar) -> Ratio:
        """The normal form of the right side of an identity."""
        found = self.form(core(IDENTITIES[name](*map(self._written, scalars))[1]))
        self._note(name, *scalars)
        return found

    def _sign(self, ratio: Ratio) -> Sign:
        return self.signs.sign(self.expression(ratio))

    def _whole(self, ratio: Ratio) -> bool:
        return self.signs.whole(self.expression(ratio))

    def _applied(self, op: str, *args: Ratio, value: object = None) -> Ratio:
        return self.atom(node(op, *map(self.expression, args), value=value))

    def _product(self, ratios: Iterable[Ratio]) -> Ratio:
        return self.reduced(reduce(Ratio.__mul__, ratios, self.one))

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

    def _signed(self, x: Ratio) -> Ratio | None:
        """The absolute value, if it is x or -x throughout."""
        signs = self._sign(x)
        if not (signs <= NONNEGATIVE or signs <= NONPOSITIVE):
            return None
        return x if signs <= NONNEGATIVE else -x

    def _magnitude(self, f: Ratio) -> Ratio:
        if (size := self._signed(f)) is None:
            size = self._applied("abs", f)
            self.relate(size * size, f * f)
            self._note("abs", 1, f, f)
        else:
            self._note("abs", 1 if size == f else -1, f)
        return size

    def _magnitudes(self, x: Ratio) -> tuple[Pairs, Pairs]:
        """Nonnegative polynomials whose product is the absolute value, and the factors that they are of.

        A polynomial that is its own absolute value and has no factors gives none of the second kind.
        """
        content, found = self._factored(x)
        if content == 1 and found == [(x, 1)] and self._signed(x) == x:
            return found, []
        sizes, primes = [(self._magnitude(f), k) for f, k in found], self._primes(content)
        unknown = [(a, f) for (a, k), (f, _) in zip(sizes, found, strict=True) if k % 2 and a not in (f, -f)]
        if len(unknown) > 1:
            atoms, inside = (reduce(Ratio.__mul__, side) for side in zip(*unknown, strict=True))
            if (size := self._signed(inside)) is not None:
                self.relate(atoms, size)
                self._note("abs", 1 if size == inside else -1, *(f for _, f in unknown))
        return primes + sizes, [(-self.one, 1)] * (content < 0) + primes + found

    def absolute(self, x: Ratio) -> Ratio:
        if self._signed(x) is not None:
            return self._magnitude(x)
        sizes, found = self._magnitudes(x)
        if found != [(x, 1)]:
            self._note("abs of a product", pairs=found)
        return self._product(f**k for f, k in sizes)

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
        found, pairs = [], Pairs()
        for c, m in terms + [(constant, self.one)] * bool(constant):
            logs = self._logarithms(m)
            if len(logs) == 1 and not self._logarithms(rest := m / Ratio.whole(self.ring.gen(logs[0]))):
                base, exponent = self.form(self.atoms[logs[0]].args[0]), rest * self.number(c)
                found.append(self._real_power(base, exponent))
                self._note("exp of a log", exponent, base)
                pairs.append((m * self.number(c), 1))
                continue
            unit, k = self._multiple(("exp", self.expression(m)), c)
            pairs.append((part := m * self.number(unit), k))
            atom = node("exp", self.expression(part))
            self._powers[atom] = None, part, True
            found.append(self.atom(atom) ** k)
        if pairs != [(x, 1)]:
            self._note("exp of a sum", pairs=pairs)
        return self._product(found)

    def logarithm(self, x: Ratio) -> Ratio:
        """The logarithm of a positive number, none of whose factors can vanish."""
        if x == self.zero:
            raise Undefined("the logarithm of zero")
        sizes, found = self._magnitudes(x)
        value = reduce(Ratio.__add__, (self.number(k) * self._log_of_factor(f) for f, k in sizes), self.zero)
        if found or not sizes:
            self._note("log of a product", pairs=found)
        return value

    def _log_of_factor(self, f: Ratio) -> Ratio:
        atom = self._lone(f)
        if atom is not None and atom in self._powers:
            base, exponent, _ = self._powers[atom]
            if base is None:
                self._note("log of an exp", exponent)
                return exponent
            if exponent.constant() is not None or self._sign(base) <= POSITIVE:
                value = exponent * self.logarithm(base)
                self._note("log of a power", base, exponent)
                return value
        return self._applied("log", f)

    def power(self, base: Ratio, exponent: Ratio) -> Ratio:
        k = exponent.constant()
        if k is not None and k.denominator == 1:
            return base ** int(k) if abs(k) <= MAX_DEGREE else self._applied("pow", base, exponent)
        if base == self.zero:
            if self._sign(exponent) <= POSITIVE:
                return self._by("power of 0", exponent)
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
            raised += [self.alternating(exponent)] if flips % 2 else []
            pairs = [(f, n) for f, n, _ in pieces] + [(-self.one, 1)] * (flips % 2)
            if pairs != [(base, 1)]:
                self._note("whole power", exponent, pairs=pairs)
            return self._product(raised)
        else:
            self.unsigned.append(self.expression(base))
        return self._applied("pow", base, exponent)

    def _real_power(self, base: Ratio, exponent: Ratio) -> Ratio:
        """A power of a base that is not negative."""
        if base == self.zero:
            return self._applied("pow", base, exponent)
        sizes, found = self._magnitudes(base)
        value = self._product([self._raised(f, exponent * self.number(k), True) for f, k in sizes])
        if (found or not sizes) and not _expands(exponent):
            self._note("power of a product", exponent, pairs=found)
        return value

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
        odd = [self.one] * int(constant % 2)
        found = [-self.one] * len(odd)
        for c, m in terms:
            if len(m.top) == 1 and m.bottom.is_one() and m.top.leading_coefficient() == 1:
                # A positive power of an integer has its parity.
                atoms = [Ratio.whole(self.ring.gen(i)) for i in generators(m.top)]
                m = prod(atoms, start=self.one) if all(map(self._whole, atoms)) else m
            if c % 2 and not self._whole(m / self.number(2)):
                odd.append(m)
                found.append(self._applied("pow", -self.one, m))
                self.relate(found[-1] ** 2, self.one)
                self._note("square of a sign", m)
        if len(odd) > 1:
            self._note("sum of exponents", -1, pairs=[(m, 1) for m in odd])
        if (least := reduce(Ratio.__add__, odd, self.zero)) != x and not _expands(x):
            self._note("power of -1", x, least)
        return self._product(found)

    def _raised(self, f: Ratio, exponent: Ratio, signed: bool) -> Ratio:
        """A defined power of one factor: ``f`` >= 0 if ``signed``, or else the exponent is whole."""
        if _expands(exponent):
            return self.reduced(self.power(f, exponent))
        lone = self._lone(f)
        if lone is not None and lone in self._powers:
            base, inner, inner_signed = self._powers[lone]
            if base is None:
                value = self.exponential(inner * exponent)
                self._note("power of an exp", inner, exponent)
                return value
            if inner_signed or self._whole(exponent):
                value = self._raised(base, self.reduced(inner * exponent), inner_signed)
                self._note("power of a power", base, inner, exponent)
                return value
        constant, terms = self._spread(exponent) if signed else self._whole_terms(exponent)
        nonzero = not terms or 0 not in self._sign(f)
        if not nonzero:
            self.unsigned.append(self.expression(f))
            split = self._nonnegative_terms(constant, terms)
            if split is None:
                return self._applied("pow", f, exponent)
            constant, terms = split
        parts = self._radical(f, constant)
        for c, m in terms:
            if nonzero and signed and self._logarithms(m):
                part = self.number(c) * m
                parts.append((self.exponential(part * self.logarithm(f)), part, 1))
                self._note("power as an exp", f, part)
                continue
            unit, k = self._multiple((self.expression(f), self.expression(m), signed), c)
            atom = node("pow", self.expression(f), self.expression(part := m * self.number(unit)))
            self._powers[atom] = f, part, signed
            parts.append((self.atom(atom), part, k))
        if (pairs := [(part, k) for _, part, k in parts]) != [(exponent, 1)]:
            self._note("sum of exponents", f, pairs=pairs)
        return self._product(value**k for value, _, k in parts)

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

    def _radical(self, f: Ratio, c: Fraction) -> list[tuple[Ratio, Ratio, int]]:
        """A rational power as a product of others: each value, its exponent and its multiplicity."""
        whole, part = divmod(c, 1)
        if abs(whole) > MAX_DEGREE:
            raise TooCostly(f"the limit of {MAX_DEGREE} on an exponent that is expanded")
        found = [(f, self.one, whole)] * bool(whole)
        if not part:
            return found
        unit, k = self._multiple(("root", self.expression(f)), part, Fraction(1))
        atom = node("sqrt", self.expression(f)) if unit == Fraction(1, 2) else self.expression(f) ** unit
        self._powers[atom] = f, self.number(unit), True
        if unit.numerator == 1 and unit.denominator <= MAX_MULTIPLE:
            self.relate(self.atom(atom) ** unit.denominator, f)
            self._note("root", f, unit.denominator)
        return [*found, (self.atom(atom), self.number(unit), k)]
