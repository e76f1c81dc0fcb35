"""A goal's matrices as words, and its traces, norms, ranks and eigenvalues as new scalar variables.

At each admissible point where the conclusion is defined, the letters and the new variables have values
for which every relation and every fact recorded here is true. Only subexpressions outside guards and
binders are read, since only those are sure to be defined there.
"""

from __future__ import annotations

from functools import partial

from verify.language.operators import OPERATORS
from verify.language.rewrite import canonical, core, fresh, rebuild
from verify.language.statement import Statement
from verify.language.tree import Expr, eq, infinity, integer, node, num, var
from verify.symbolic.scalars.field import Ratio
from verify.symbolic.scalars.signs import NONNEGATIVE
from verify.symbolic.words.factorisations import GENERAL, ISOMETRY, STRUCTURED
from verify.symbolic.words.traces import Traces
from verify.symbolic.words.words import Matrix

MAX_POWER = 12


class Invariants(Traces):
    def __init__(self, goal: Statement) -> None:
        super().__init__(goal)
        self._opaque: dict[Expr, Matrix] = {}
        self._cuts: list[tuple[Matrix, Ratio, Matrix]] = []
        self._values: dict[Expr, Ratio] = {}
        self._read: dict[tuple[int, Expr], Matrix] = {}
        self._translated: dict[tuple[int, Expr], Expr] = {}

    def finish(self) -> None:
        """A matrix that has been factored since it was met is read in another way now. Tie the two."""
        seen = self.seen
        for a, value in list(seen.determinants):
            self.vanishes(value - self.determinant(a))
        for value, a in list(seen.ranks):
            self.vanishes(value - self.rank(a))
        for a, *ends in list(seen.spectra):
            for old, new in zip(ends, self.spectrum(a), strict=True):
                self.vanishes(old - new)
        super().finish()

    # Scalars

    def value(self, e: Expr) -> Ratio:
        return self.algebra.form(core(self.scalar(e)))

    def scalar(self, e: Expr) -> Expr:
        """A scalar expression, with variables for what depends on arrays."""
        if self.is_plain(e):
            return e
        key = self.version, e
        if key not in self._translated:
            self._translated[key] = self._scalar(e)
        return self._translated[key]

    def _scalar(self, e: Expr) -> Expr:
        if e.op == "pow" and e.args[0].op == "fro" and e.args[1] is num(2):
            return self.scalar(node("dot", e.args[0].args[0], e.args[0].args[0]))
        if e.op == "fro":
            return node("sqrt", self.scalar(node("dot", e.args[0], e.args[0])))
        if not (OPERATORS[e.op].binds or any(a.shape or a.kind != "number" for a in e.args)):
            return rebuild(e, [a if infinity(a) else self.scalar(a) for a in e.args])
        found = self._invariant(e)
        if found is None:
            if canonical(e) not in self._values:
                self._values[canonical(e)] = self.unknown()
            found = self._values[canonical(e)]
        return self.algebra.expression(found)

    def _invariant(self, e: Expr) -> Ratio | None:
        if e.op in ("dot", "matmul"):
            return self._traced_chain(self._flip(self.chain(e.args[0])) + self.chain(e.args[1]))
        if e.op == "trace":
            return self._traced_chain(self.chain(e.args[0]))
        if e.op == "sum":
            return self._diagonal_sum(*e.args) or self._spectral_sum(*e.args)
        if e.op == "entry":
            return self._entry(*e.args)
        if e.op not in ("nuclear", "opnorm", "rank", "det", "eigmin", "eigmax", "cond"):
            return None
        a = self.matrix(e.args[0])
        self.trusts_svd = True
        if e.op == "nuclear":
            return self.norm(self.trace(self.polar(a)[0]), a)
        if e.op == "rank":
            return self.rank(a)
        if e.op == "det":
            return self.determinant(a)
        if e.op in ("eigmin", "eigmax"):
            return self.spectrum(a)[e.op == "eigmax"] if self.symmetric(a) else None
        while (step := self.turned(a)) is not None:
            a = step[2]
        r = self.polar(a)[0]
        if e.op == "opnorm":
            return self.norm(self.spectrum(r)[1], a)
        # Where cond is defined, it is the ratio of the extreme positive singular values.
        low, high = self.spectrum(r)
        return high / low if self.invertible(r) else None

    def _unit(self, size: Expr) -> Matrix:
        """A new vector of length 1."""
        index = len(self.letters)
        v = self.letter(size, num(1), GENERAL)
        self.traces[index, index + 1] = self.one
        return v

    def _entry(self, a: Expr, *cell: Expr) -> Ratio:
        """A[i, j] is uᵀ A v for two unit vectors, and the ends of a spectrum have names of their own."""
        if a.op == "svals" and cell[0] is num(0):
            return self.value(node("opnorm", a.args[0]))
        if a.op == "svals" and self.value(cell[0] + 1) == self.value(node("rank", a.args[0])):
            return self.one / self.value(node("opnorm", node("pinv", a.args[0])))
        if a.op == "eigvals" and self.symmetric(whole := self.matrix(a.args[0])):
            for end, place in enumerate([num(0), a.shape[0] - 1]):
                if self.value(cell[0] - place) == self.zero:
                    self.trusts_svd = True
                    return self.spectrum(whole)[end]
        units = []
        for size, i in zip(map(self.size, a.shape), cell, strict=True):
            k = fresh(var("k"), i.free)
            e = canonical(core(node("tabulate", k, size, node("indicator", eq(k, i)))))
            if e not in self._opaque:
                self._opaque[e] = self._unit(size)
            units.append(self._opaque[e])
        return self._traced_chain([self.transpose(units[0]), *self.chain(a), *units[1:]])

    def rank(self, a: Matrix) -> Ratio:
        c, b = self.primitive(self.core(a))
        known = next((r for r, other in self.seen.ranks if self.equal(other, b)), None)
        if b.word is not None or not b.terms or self.invertible(b) or self.is_psd(b):
            q = self.polar(b)[1]
            found = self.trace(q, self.transpose(q))
            if known is not None:
                self.vanishes(known - found)
        else:
            found = self.unknown() if known is None else known
        if known is None:
            self.seen.ranks.append((found, b))
        found *= self.signum(c) ** 2
        self.seen.ranks += [(found, a)] * ((found, a) not in self.seen.ranks)
        return self.norm(found, a)

    def determinant(self, a: Matrix) -> Ratio:
        """Multiplicative over square letters, and homogeneous."""
        c, b = self.upright(a)
        if not b.terms:
            return self.zero
        size = self.algebra.expression(self.value(a.rows))
        if b.word is not None:
            c, b = c * b.terms[b.word], b.like({b.word: self.one})
        found = self.one if c == self.one else self.algebra.form(self.algebra.expression(c) ** size)
        split = b.word is not None and all(self.letters[x].rows is a.rows for x in b.word)
        for part in [self.spelled((x,)) for x in b.word or ()] if split else [b]:
            found *= self._determinant(part)
        if self.invertible(a):
            self.record("ne", found, self.zero)
        if self.is_psd(a):
            self.record("le", self.zero, found)
        return found

    def _cancel(self, a: Matrix, b: Matrix) -> bool:
        return a.shape == b.shape and self.equal(self.times(a, b), self.eye(a.rows))

    def _determinant(self, a: Matrix) -> Ratio:
        for other, value in self.seen.determinants:
            if self.equal(other, a) or self.equal(other, self.transpose(a)):
                return value
            if self._cancel(other, a):
                return self.one / value
        value = self.unknown()
        self.seen.determinants.append((a, value))
        if self.is_psd(a):
            self.record("lt" if self.invertible(a) else "le", self.zero, value)
        elif self.invertible(a):
            self.record("ne", value, self.zero)
        if len(a.terms) < 3 and self._cancel(self.transpose(a), a):
            self.record("eq", value**2, self.one)
        return value

    def spectrum(self, a: Matrix) -> tuple[Ratio, Ratio]:
        """The least and the greatest eigenvalue of a symmetric matrix."""
        a, eye = self.reduced(a), self.eye(a.rows)
        shift = a.terms.get((), self.zero)
        c, b = self.primitive(a - eye.scaled(shift))
        if not b.terms:
            return shift, shift
        if 0 in self.sign(c) and not self.symmetric(b):
            return self._extremes(a)
        low, high = self._spectrum(b)
        centre, radius = (low + high) * c, (high - low) * self.absolute(c)
        two = self.algebra.number(2)
        return shift + (centre - radius) / two, shift + (centre + radius) / two

    def _spectrum(self, a: Matrix) -> tuple[Ratio, Ratio]:
        word = a.word or ()
        if len(word) > 1 and len(set(word)) == 1 and word[0] in self.positive_letters:
            low, high = self.spectrum(self.spelled(word[:1]))
            return low ** len(word), high ** len(word)
        for u in self.isometries:
            if u.shape == a.shape and self._cancel(u, self.transpose(u)):
                b = self.times(self.transpose(u), a, u)
                if self.lighter(b, a):
                    return self.spectrum(b)
        return self._extremes(a)

    def _extremes(self, a: Matrix) -> tuple[Ratio, Ratio]:
        for other, low, high in self.seen.spectra:
            if self.equal(other, a):
                return low, high
            if self._cancel(other, a) and self.is_psd(a):
                return self.one / high, self.one / low
        low, high = self.unknown(), self.unknown()
        self.seen.spectra.append((a, low, high))
        self.record("le", low, high)
        if self.is_psd(a):
            self.record("lt" if self.invertible(a) else "le", self.zero, low)
            self.norm(high, a)
        if len(a.terms) < 3 and self.equal(self.times(a, a), a) and self.is_psd(a):
            self.record("eq", high**2, high)
        return low, high

    # Matrices

    def _flip(self, chain: list[Matrix]) -> list[Matrix]:
        return [self.transpose(a) for a in reversed(chain)]

    def chain(self, e: Expr) -> list[Matrix]:
        """The factors of a product, as they are written."""
        if e.op == "transpose":
            return self._flip(self.chain(e.args[0]))
        if e.op not in ("matmul", "outer"):
            return [self.matrix(e)]
        a, b = map(self.chain, e.args)
        return a + self._flip(b) if e.op == "outer" else a + b if e.args[0].shape[1:] else self._flip(b) + a

    def matrix(self, e: Expr) -> Matrix:
        key = self.version, e
        if key not in self._read:
            found = self._matrix(e)
            self._read[key] = self._symbol(e) if found is None else found
        return self.reduced(self._read[key])

    def _shape(self, e: Expr) -> tuple[Expr, Expr]:
        return self.size(e.shape[0]), self.size(e.shape[1] if e.shape[1:] else num(1))

    def _symbol(self, e: Expr) -> Matrix:
        e, (rows, columns) = canonical(e), self._shape(e)
        if e not in self._opaque:
            kind = self.goal.domains[e.value].op if e.op == "var" else e.op
            if kind in ("psd", "pd"):
                self._opaque[e] = self.positive(rows, STRUCTURED, definite=kind == "pd")[0]
            elif kind == "unit":
                self._opaque[e] = self._unit(rows)
            else:
                symmetric = kind in ("symmetric", "diag") and len(e.shape) == 2
                weight = STRUCTURED if symmetric else ISOMETRY if kind == "orthogonal" else GENERAL
                a = self._opaque[e] = self.letter(rows, columns, weight, symmetric=symmetric)
                others = [b for f, b in self._opaque.items() if f.op == kind == "diag" and f.shape[1:]]
                if symmetric and others:
                    self.relate(*(self.times(a, b) - self.times(b, a) for b in others if b.shape == a.shape))
        return self._opaque[e]

    def _matrix(self, e: Expr) -> Matrix | None:
        args = e.args
        match e.op:
            case "zeros":
                return Matrix(*self._shape(e), {})
            case "eye":
                return self.eye(self._shape(e)[0])
            case "array" if len(args) == 1:
                return self.eye(self._shape(e)[0]).scaled(self.value(args[0]))
            case "add":
                return self.matrix(args[0]) + self.matrix(args[1])
            case "sub":
                return self.matrix(args[0]) - self.matrix(args[1])
            case "neg":
                return -self.matrix(args[0])
            case "mul":
                a, c = args if args[0].shape else args[::-1]
                return self.matrix(a).scaled(self.value(c))
            case "div":
                return self.matrix(args[0]).scaled(self.one / self.value(args[1]))
            case "matmul" | "outer" | "transpose":
                return self._product(self.chain(e))
            case "diag" if args[0].op == "tabulate":
                return self._diagonal(args[0].args[0], args[0].args[2], self._shape(e)[0])
            case "inv":
                return self.inverse(self.matrix(args[0]))
            case "sign" | "abs":
                return self._entrywise(e.op, self.matrix(args[0]))
            case "pinv" | "polar" | "sqrtm" | "mpow" | "truncated_polar":
                return self._spectral(e, self.matrix(args[0]))
        return None

    def _product(self, chain: list[Matrix]) -> Matrix:
        """A product. One of the form w M wᵀ is noted as semidefinite before expansion hides that."""
        found, k = self.times(*chain), len(chain) // 2
        if found.square and len(chain) > 1 and (found.word is None or self.half(found.word) is None):
            mirrored = all(map(self.equal, self._flip(chain[:k]), chain[-k:]))
            if mirrored and (len(chain) % 2 == 0 or self.is_psd(chain[k])) and found not in self.semidefinite:
                self.semidefinite.append(found)
        return found

    def _spectral(self, e: Expr, a: Matrix) -> Matrix | None:
        exponent = self.value(e.args[1]).constant() if e.op == "mpow" else None
        self.trusts_svd |= exponent is None or exponent.denominator != 1
        if e.op == "pinv":
            return self.pinv(a)
        if e.op == "polar":
            return self.polar(a)[1]
        if e.op == "sqrtm":
            return self.root(a) if self.is_psd(a) else None
        if e.op == "truncated_polar":
            return self._truncated(a, self.value(e.args[1]))
        if exponent is None or abs(exponent) > MAX_POWER or exponent.denominator not in (1, 2, 4):
            return None
        for _ in range(exponent.denominator // 2):
            if not self.is_psd(a):
                return None
            a = self.root(a)
        if exponent < 0:
            if not self.invertible(a):
                return None
            a = self.inverse(a)
        return self._product([a] * abs(exponent.numerator) or [self.eye(a.rows)])

    def _truncated(self, a: Matrix, count: Ratio) -> Matrix:
        """Π Q, where Π projects on the leading eigenvectors of R, and so commutes with it."""
        r, q = self.polar(a)
        p = self._leading(a, count)
        if p is None:
            p = self.projector(a.rows)
            self._cuts.append((a, count, p))
            self.relate(self.times(p, r) - self.times(r, p), self.times(p, q, self.transpose(q)) - p)
            self.semidefinite.append(self.times(p, r))
            self.record("eq", self.trace(p), count)
        return self.times(p, q)

    def _leading(self, a: Matrix, count: Ratio) -> Matrix | None:
        """The projector of an earlier cut of a multiple of ``a``. That multiple is not zero."""
        b = self.primitive(a)[1]
        return next((p for other, k, p in self._cuts if k == count and self.primitive(other)[1] == b), None)

    def _diagonal_sum(self, k: Expr, low: Expr, high: Expr, body: Expr) -> Ratio | None:
        """The trace of a diagonal matrix that has been met with these very entries."""
        for e, a in list(self._opaque.items()) if low is num(0) and not infinity(high) else ():
            if e.op == "diag" and e.args[0].op == "tabulate":
                same = canonical(node("diag", node("tabulate", k, e.args[0].args[1], body))) is e
                if same and self.value(high + 1) == self.value(a.rows):
                    return self.trace(a)
        return None

    def _spectral_sum(self, k: Expr, low: Expr, high: Expr, body: Expr) -> Ratio | None:
        """The sum of the leading singular values, or of a power of them."""
        base, power = body.args if body.op == "pow" else (body, num(1))
        if low is not num(0) or infinity(high) or power not in (num(1), num(2)) or base.op != "entry":
            return None
        values = base.args[0]
        if values.op != "svals" or base.args[1] is not k or k.value in values.free:
            return None
        count = self.value(high + 1)
        # An empty sum says nothing about whether its terms, or their sizes, are defined.
        if not self.sign(count - self.one) <= NONNEGATIVE:
            return None
        whole = count in (self.value(size) for size in (*values.shape, *values.args[0].shape))
        if not (whole or self._cuts):
            return None
        a = self.matrix(values.args[0])
        p = self.eye(a.rows) if whole else self._leading(a, count)
        self.trusts_svd = True
        return None if p is None else self._traced_chain([p, *[self.polar(a)[0]] * int(power.value)])

    def _diagonal(self, k: Expr, body: Expr, size: Expr) -> Matrix:
        """The diagonal matrix whose entry k is the body, which is defined for each k."""
        if k.value not in body.free:
            return self.eye(size).scaled(self.value(body))
        part = partial(self._diagonal, k, size=size)
        match body.op, body.args:
            case "entry", (v, i) if i is k and k.value not in v.free and self.size(v.shape[0]) is size:
                return self.matrix(node("diag", v))
            case "add" | "sub", (a, b):
                return part(a) + part(b) if body.op == "add" else part(a) - part(b)
            case "mul" | "div", (a, b):
                return self.times(part(a), part(b) if body.op == "mul" else self.inverse(part(b)))
            case "neg" | "sqrt", (a,):
                return -part(a) if body.op == "neg" else self.root(part(a))
            case "pow", (a, b) if 0 < (n := integer(b) or 0) <= MAX_POWER:
                return self.times(*[part(a)] * n)
        return self._symbol(node("diag", node("tabulate", k, size, body)))

    def _entrywise(self, op: str, a: Matrix) -> Matrix:
        """sign(c A) = sign(c) sign(A), and likewise for abs."""
        c, b = self.primitive(a)
        outer = self.signum if op == "sign" else self.absolute
        if not b.terms:
            return b
        for other_op, other, image in self.seen.entrywise:
            d, known = self.primitive(other)
            if other_op == op and known == b and 0 not in self.sign(d):
                return image.scaled(outer(c / d))
            if other_op == op and self.equal(image, b):
                return image.scaled(outer(c))
        image = self.letter(a.rows, a.columns, STRUCTURED + 1)
        self.seen.entrywise.append((op, b, image))
        if op == "sign":
            self.norm(self.trace(self.transpose(b), image), b)
        return image.scaled(outer(c))
