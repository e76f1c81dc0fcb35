"""Inverses, square roots and polar factors, as letters with the relations that characterise them.

Every matrix is R Q with R = (W Wᵀ)^½ and Q a partial isometry with the range of R, and R and Q are unique.
So are the pseudoinverse and the semidefinite root: a candidate that meets the definition is the value.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from fractions import Fraction
from math import isqrt

from verify.language.tree import Expr, ne, node
from verify.symbolic.entries.lowering import where
from verify.symbolic.scalars.field import Ratio, factors
from verify.symbolic.scalars.signs import NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE
from verify.symbolic.words.words import Matrix, Word, Words

# Weights of letters: a general matrix is rewritten to its factors, and those to projectors.
PROJECTOR, ISOMETRY, MODULUS, STRUCTURED, GENERAL = 1, 2, 3, 8, 40


class Factorisations(Words):
    """``pairs`` lists matrices with their pseudoinverses. ``semidefinite`` lists matrices known to be so."""

    def __init__(self) -> None:
        super().__init__()
        self.pairs: list[tuple[Matrix, Matrix]] = []
        self.isometries: list[Matrix] = []
        self.semidefinite: list[Matrix] = []
        self.positive_letters: set[int] = set()
        self._polars: list[tuple[Matrix, Matrix, Matrix]] = []
        self._roots: list[tuple[Matrix, Matrix]] = []
        self._cores: dict[Hashable, Matrix] = {}

    # Scalars

    def function(self, op: str, x: Ratio) -> Ratio:
        return self.algebra.form(node(op, self.algebra.expression(x)))

    def absolute(self, x: Ratio) -> Ratio:
        signs = self.sign(x)
        return x if signs <= NONNEGATIVE else -x if signs <= NONPOSITIVE else self.function("abs", x)

    def signum(self, x: Ratio) -> Ratio:
        signs = self.sign(x)
        return self.one if signs == POSITIVE else -self.one if signs == NEGATIVE else self.function("sign", x)

    def reciprocal(self, x: Ratio) -> Ratio:
        """1/x, or 0 at 0."""
        if 0 not in self.sign(x):
            return self.one / x
        e = self.algebra.expression(x)
        return self.algebra.form(where(ne(e, 0), 1 / e))

    def radical(self, x: Ratio) -> Ratio:
        """√|x|, with square factors taken out."""
        if x.top.is_zero():
            return x
        outside = self.one
        for p, direction in ((x.top, 1), (x.bottom, -1)):
            for factor, k in factors(p)[1]:
                outside *= Ratio.whole(factor) ** (direction * (k // 2))
        inside = self.absolute(x / outside**2)
        if (value := inside.constant()) is not None:
            root = Fraction(isqrt(value.numerator), isqrt(value.denominator))
            if root**2 == value:
                return self.absolute(outside) * self.algebra.number(root)
        return self.absolute(outside) * self.function("sqrt", inside)

    # New letters

    def pair(self, a: Matrix, b: Matrix) -> None:
        c, d = self.transpose(a), self.transpose(b)
        for found in ((a, b), (b, a), (c, d), (d, c)):
            self.pairs += [found] * (found not in self.pairs)
        self._cores.clear()

    def _semidefinite_letter(self, size: Expr, weight: int) -> Matrix:
        self.positive_letters.add(len(self.letters))
        self.semidefinite.append(self.letter(size, size, weight, symmetric=True))
        return self.semidefinite[-1]

    def projector(self, size: Expr) -> Matrix:
        p = self._semidefinite_letter(size, PROJECTOR)
        self.relate(self.times(p, p) - p)
        return p

    def positive(self, size: Expr, weight: int, *, definite: bool = False) -> tuple[Matrix, Matrix]:
        """A new semidefinite letter, and the projector on its range."""
        p = self.eye(size) if definite else self.projector(size)
        a, b = (self._semidefinite_letter(size, weight) for _ in range(2))
        self.pair(a, b)
        self.relate(self.times(a, b) - p, self.times(p, a) - a, self.times(p, b) - b)
        return a, p

    def isometry(self, q: Matrix) -> None:
        """Record that Q Qᵀ Q = Q."""
        self.isometries += [q, self.transpose(q)]
        self.pair(q, self.transpose(q))

    # Tests

    def symmetric(self, a: Matrix) -> bool:
        return self.equal(a, self.transpose(a))

    def half(self, word: Word) -> Word | None:
        """For a word w M wᵀ, with M a semidefinite letter or absent, the word w."""
        k = len(word) // 2
        middle = len(word) % 2 == 0 or word[k] in self.positive_letters
        return word[:k] if middle and self.flipped(word[:k]) == word[len(word) - k :] else None

    def is_psd(self, a: Matrix) -> bool:
        """A projector, or a nonnegative sum of words w M wᵀ and at most one known semidefinite matrix."""
        a = self.reduced(a)

        def evident(b: Matrix) -> bool:
            return all(self.half(w) is not None for w in b.terms) and all(
                self.sign(c) <= NONNEGATIVE for c in b.terms.values()
            )

        if not a.square or evident(a):
            return a.square
        for known in map(self.reduced, self.semidefinite):
            if known == a:
                return True
            lead = max(known.terms, key=self.order, default=None)
            if known.shape == a.shape and lead in a.terms and 0 not in self.sign(known.terms[lead]):
                share = a.terms[lead] / known.terms[lead]
                if self.sign(share) <= NONNEGATIVE and evident(a - known.scaled(share)):
                    return True
        return len(a.terms) < 6 and self.symmetric(a) and self.equal(self.times(a, a), a)

    def upright(self, a: Matrix) -> tuple[Ratio, Matrix]:
        """As ``primitive``, with the sign that makes the matrix semidefinite if there is one."""
        c, b = self.primitive(a)
        return (-c, -b) if self.is_psd(-b) else (c, b)

    def invertible(self, a: Matrix) -> bool:
        """It has the rank of the identity, or it is semidefinite with a definite term to spare."""
        a = self.reduced(a)
        core = self.core(a)
        if a.square and core.shape == a.shape and core.word == () and 0 not in self.sign(core.terms[()]):
            return True
        terms = [a.like({w: c}) for w, c in a.terms.items()] if a.square and len(a.terms) > 1 else []
        return any(self.is_psd(t) and self.invertible(t) and self.is_psd(a - t) for t in terms)

    def _peeled(self, a: Matrix, pairs: list[tuple[Matrix, Matrix]]) -> Iterator[tuple[bool, Matrix, Matrix]]:
        """Ways to write ``a`` as U B (flag true) or B U, where B = U⁺ a or a U⁺ is lighter than ``a``."""
        for u, back in pairs:
            if u.rows is a.rows:
                b = self.times(back, a)
                if self.lighter(b, a) and self.equal(self.times(u, b), a):
                    yield True, u, b
            if u.columns is a.columns:
                b = self.times(a, back)
                if self.lighter(b, a) and self.equal(self.times(b, u), a):
                    yield False, u, b

    def turned(self, a: Matrix) -> tuple[bool, Matrix, Matrix] | None:
        """One partial isometry taken off a side, which keeps the positive singular values."""
        return next(self._peeled(a, [(u, self.transpose(u)) for u in self.isometries]), None)

    def core(self, a: Matrix) -> Matrix:
        """A light matrix of the same rank: each of the two is a multiple of the other."""
        a = self.reduced(a)
        key = self.version, a.key
        if key not in self._cores:
            step = next(self._peeled(a, self.pairs), None)
            self._cores[key] = a if step is None else self.core(step[2])
        return self._cores[key]

    # Inverses

    def inverse(self, a: Matrix) -> Matrix:
        """The inverse of a matrix that is known to have one."""
        c, b = self.upright(a)
        word, eye = b.word, self.eye(a.rows)
        if word == ():
            return eye.scaled(self.one / (c * b.terms[()]))
        if word and len(word) > 1 and all(self.letters[x].rows is a.rows for x in word):
            parts = [self.inverse(self.spelled((x,))) for x in reversed(word)]
            return self.times(*parts).scaled(self.one / (c * b.terms[word]))
        found = self._known_pinv(b)
        if found is None:
            if self.is_psd(b):
                found = self._semidefinite_letter(a.rows, STRUCTURED)
            else:
                found = self.letter(a.rows, a.rows, STRUCTURED, symmetric=self.symmetric(b))
            self.pair(b, found)
        self.relate(self.times(b, found) - eye, self.times(found, b) - eye)
        return found.scaled(self.one / c)

    def _partner(self, a: Matrix) -> Matrix | None:
        return next((y for x, y in self.pairs if self.equal(x, a)), None)

    def _known_pinv(self, a: Matrix) -> Matrix | None:
        """A candidate that meets Penrose's four equations."""
        if (found := self._partner(a)) is not None:
            return found
        partners = [self._partner(self.spelled((x,))) for x in reversed(a.word or ())]
        candidates = [self.transpose(a)] if len(a.terms) < 4 else []
        if partners and None not in partners:
            candidates.append(self.times(*(p for p in partners if p is not None)))
        for b in candidates:
            left, right = self.times(a, b), self.times(b, a)
            fixed = self.equal(self.times(left, a), a) and self.equal(self.times(right, b), b)
            if fixed and self.symmetric(left) and self.symmetric(right):
                return b
        return None

    def pinv(self, a: Matrix) -> Matrix:
        c, b = self.upright(a)
        return self._pinv(b).scaled(self.reciprocal(c))

    def _pinv(self, a: Matrix) -> Matrix:
        if (found := self._known_pinv(a)) is not None:
            return found
        if self.invertible(a):
            return self.inverse(a)
        if (step := self.turned(a)) is not None:
            left, u, b = step
            parts = self.pinv(b), self.transpose(u)
            return self.times(*(parts if left else parts[::-1]))
        if not self.is_psd(a):
            r, q = self.polar(a)
            return self.times(self.transpose(q), self.pinv(r))
        # The root of w wᵀ for a vector w is a multiple of it, which would lead back here.
        w = self._gram_factor(a)
        if w is not None and self.primitive(self._known_root(a) or self.eye(a.rows))[1] != a:
            inverse = self.pinv(self.polar(w)[0])
            return self.times(inverse, inverse)
        r, _ = self.positive(a.rows, MODULUS)
        found = self.semidefinite[-1]
        self.relate(a - r)
        return found

    def _gram_factor(self, a: Matrix) -> Matrix | None:
        """For the word w wᵀ, where w is not itself semidefinite, w."""
        word = a.word
        half = self.half(word) if word and len(word) % 2 == 0 and a.terms[word] == self.one else None
        return self.spelled(half) if half and not self.is_psd(self.spelled(half)) else None

    # Roots and polar factors

    def _known_root(self, a: Matrix) -> Matrix | None:
        """For a semidefinite matrix, a known semidefinite one that squares to it, up to a scalar."""
        c, b = self.primitive(a)
        if not b.terms:
            return b
        candidates = [self.eye(a.rows), *self.semidefinite, b, -b]
        if (word := b.word) and len(word) > 1:
            candidates.append(self.spelled(word[: len(word) // 2]))
        for root in candidates:
            if root.shape == a.shape and len(root.terms) < 6:
                d, square = self.primitive(self.times(root, root))
                if square == b and 0 not in self.sign(d) and self.is_psd(root):
                    return self.reduced(root).scaled(self.radical(c / d))
        return None

    def root(self, a: Matrix) -> Matrix:
        """The semidefinite root of a matrix that is known to be semidefinite."""
        a = self.reduced(a)
        found = self._known_root(a) or next((r for b, r in self._roots if self.equal(a, b)), None)
        if found is not None:
            return found
        for u in self.isometries:
            if u.rows is a.rows:
                back = self.transpose(u)
                b = self.times(back, a, u)
                if self.lighter(b, a) and self.equal(self.times(u, b, back), a):
                    return self.times(u, self.root(b), back)
        c, b = self.primitive(a)
        if (w := self._gram_factor(b)) is not None:
            return self.polar(w)[0].scaled(self.radical(c))
        r, _ = self.positive(a.rows, MODULUS, definite=self.invertible(a))
        self._roots.append((a, r))
        self.relate(self.times(r, r) - a)
        return r

    def _two_levels(self, a: Matrix) -> list[tuple[Matrix, Ratio]]:
        """For α P + β (I − P), where the projector P is one word, each projector with its eigenvalue."""
        if len(a.terms) != 2 or () not in a.terms:
            return []
        word = max(a.terms)
        p, rest = self.spelled(word), a.terms[()]
        if not (self.symmetric(p) and self.equal(self.times(p, p), p)):
            return []
        return [(p, rest + a.terms[word]), (self.eye(a.rows) - p, rest)]

    def polar(self, a: Matrix) -> tuple[Matrix, Matrix]:
        """R and Q."""
        if levels := self._two_levels(self.reduced(a)):
            (p, x), (rest, y) = levels
            r, q = (p.scaled(f(x)) + rest.scaled(f(y)) for f in (self.absolute, self.signum))
            return r, q
        c, b = self.upright(a)
        r, q = self._polar(b)
        return self.reduced(r).scaled(self.absolute(c)), self.reduced(q).scaled(self.signum(c))

    def _polar(self, a: Matrix) -> tuple[Matrix, Matrix]:
        for known, r, q in self._polars:
            if self.equal(known, a):
                return r, q
        if self.is_psd(a):
            return a, self.times(a, self.pinv(a))
        if (step := self.turned(a)) is not None:
            left, u, b = step
            r, q = self.polar(b)
            return (self.times(u, r, self.transpose(u)), self.times(u, q)) if left else (r, self.times(q, u))
        if (root := self._known_root(self.times(a, self.transpose(a)))) is not None:
            return root, self.times(self.pinv(root), a)
        r, p = self.positive(a.rows, MODULUS, definite=self.invertible(a))
        q = self.letter(a.rows, a.columns, ISOMETRY)
        self.isometry(q)
        self._polars.append((a, r, q))
        self.relate(self.times(q, self.transpose(q)) - p, self.times(p, q) - q, a - self.times(r, q))
        return r, q
