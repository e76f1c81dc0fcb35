"""A goal's matrices as words, and its traces, norms, ranks and eigenvalues as new scalar variables.

At each admissible point where the conclusion is defined, the letters and the new variables have values
for which every relation and every fact recorded here is true. Only subexpressions outside guards and
binders are read, since only those are sure to be defined there.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from verify.evaluate.algebra import Ratio, generators
from verify.evaluate.factorisations import GENERAL, ISOMETRY, STRUCTURED, Factorisations
from verify.evaluate.signs import ANY, NONNEGATIVE, Sign, Signs
from verify.evaluate.words import Matrix, Word
from verify.language.domains import SCALAR_DOMAINS, interval
from verify.language.operators import OPERATORS
from verify.language.rewrite import canonical, core, fresh, rebuild
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, any_of, eq, infinity, lt, node, num, truth, var, walk

MAX_POWER = 12


def has_arrays(e: Expr) -> bool:
    return any(part.shape for part in walk(e))


@dataclass(frozen=True)
class Square:
    """``value`` is tr(N w M wᵀ) with M and N semidefinite. It is zero only if N w M is."""

    value: Ratio
    left: Matrix
    base: Matrix
    right: Matrix


@dataclass
class Tables:
    """What has been met. Each value in ``norms`` is nonnegative, and zero exactly when its matrix is."""

    squares: list[Square] = field(default_factory=list)
    norms: list[tuple[Ratio, Matrix]] = field(default_factory=list)
    ranks: list[tuple[Ratio, Matrix]] = field(default_factory=list)
    spectra: list[tuple[Matrix, Ratio, Ratio]] = field(default_factory=list)
    determinants: list[tuple[Matrix, Ratio]] = field(default_factory=list)
    entrywise: list[tuple[str, Matrix, Matrix]] = field(default_factory=list)
    products: list[tuple[Matrix, Matrix]] = field(default_factory=list)


class Invariants(Factorisations):
    """Reads expressions. ``facts`` are conditions on scalars alone."""

    def __init__(self, goal: Statement) -> None:
        super().__init__()
        self.goal = goal
        self.seen = Tables()
        self.facts: dict[Expr, None] = {}
        self.variables: list[tuple[str, Expr]] = []
        self.trusts_svd = False
        for name, domain in goal.variables:
            if domain.op in SCALAR_DOMAINS:
                plain = not has_arrays(domain) and domain.free <= dict(self.variables).keys()
                self.variables.append((name, domain if plain else interval()))
        self._scalars = {name for name, _ in self.variables}
        self.stated: list[Matrix] = []
        self._spare: list[Ratio] = []
        self._taken = {*goal.domains, *(e.value for e in walk(*goal.formulas) if e.op in ("var", "fvar"))}
        self._opaque: dict[Expr, Matrix] = {}
        self._units: dict[tuple[Expr, Expr], Matrix] = {}
        self._values: dict[Expr, Ratio] = {}
        self._read: dict[tuple[int, Expr], Matrix] = {}
        self._translated: dict[tuple[int, Expr], Expr] = {}
        self._squared: set[Hashable] = set()
        self._signs: tuple[int, Signs] | None = None
        self._settling = False
        self._settled: Hashable = None

    # Scalars

    def statement(self, conclusion: Expr) -> Statement:
        return Statement(tuple(self.variables), tuple(self.facts), conclusion)

    def is_plain(self, e: Expr) -> bool:
        return e.free <= self._scalars and not has_arrays(e)

    def at_least(self, a: Expr, b: Expr) -> bool:
        return self.is_plain(a - b) and self.sign(self.value(a - b)) <= NONNEGATIVE

    def state(self) -> Hashable:
        return len(self.facts), len(self.seen.norms), len(self.seen.squares), self.version

    def retract(self, traces: dict[Word, Ratio], state: Hashable) -> bool:
        """Free the names of the traces that are not among these, if nothing has been recorded about them."""
        if state != self.state():
            return False
        self._spare += [value for word, value in self.traces.items() if word not in traces]
        self.forget(traces)
        return True

    def finish(self) -> None:
        """Tie the traces that were named early to their latest forms, and state what was left unsolved."""
        for word in list(self.traces):
            self.vanishes(self.traces[word] - self.trace(self.spelled(word)))
        for a in list(self.unsolved):
            self.vanishes(self.squared_norm(a))

    def unknown(self) -> Ratio:
        if self._spare:
            return self._spare.pop()
        x = fresh(var("τ"), self._taken)
        self._taken.add(x.value)
        self.variables.append((x.value, interval()))
        return self.algebra.atom(x)

    def count(self, size: Expr) -> Ratio:
        return self.value(size)

    def record(self, op: str, a: Ratio, b: Ratio) -> None:
        if (b - a).constant() is None or (op == "eq" and a != b):
            self.facts[core(node(op, self.algebra.expression(a), self.algebra.expression(b)))] = None

    def vanishes(self, x: Ratio) -> None:
        self.record("eq", Ratio.whole(x.top), self.zero)

    def sign(self, x: Ratio) -> Sign:
        if (value := x.constant()) is not None:
            return frozenset([(value > 0) - (value < 0)])
        atoms = [self.algebra.atoms[i] for p in (x.top, x.bottom) for i in generators(p)]
        if any(not a.free <= self._scalars for a in atoms):
            self.settle()
        return self._known_sign(x)

    def _known_sign(self, x: Ratio) -> Sign:
        if self._signs is None or self._signs[0] != len(self.facts):
            self.spend(20 * len(self.facts))
            self._signs = len(self.facts), Signs(self.statement(truth(True)))
        return self._signs[1].sign(self.algebra.expression(x)) or ANY

    def settle(self, *, final: bool = False) -> None:
        """State that the norms of matrices of one rank are all zero or all positive."""
        state = len(self.traces), len(self.seen.norms), len(self.facts), final
        if self._settling or state == self._settled:
            return
        self._settling = True
        for word, value in list(self.traces.items()):
            self.note_squares(value, [self.spelled((x,)) for x in word])
        classes: dict[Hashable, list[Ratio]] = {}
        for value, a in list(self.seen.norms):
            c, b = self._support(a)
            if value.constant() is None and not b.terms:
                self.vanishes(value)
            elif b.terms and 0 not in self.sign(c):
                classes.setdefault(None if b.word == () else b.key, []).append(value)
        verdicts = [k is None or any(0 not in self._known_sign(v) for v in vs) for k, vs in classes.items()]
        for positive, values in zip(verdicts, classes.values(), strict=True):
            members = list(dict.fromkeys(core(self.algebra.expression(v)) for v in values))
            if positive:
                self.facts.update((lt(0, x), None) for x in members if x.free)
            elif final and len(members) > 1:
                self.facts[any_of([all_of(lt(0, x) for x in members), all_of(eq(x, 0) for x in members)])] = (
                    None
                )
        self._settling = False
        self._settled = len(self.traces), len(self.seen.norms), len(self.facts), final

    def absorb_zeros(self) -> None:
        """State that a trace vanishes with any factor of its word."""
        for value, a in list(self.seen.norms):
            a = self.reduced(a)
            if not (part := a.word) or 0 in self.sign(a.terms[part]) or 0 not in self._known_sign(value):
                continue
            for word, other in list(self.traces.items()):
                if other != value and any(turn[: len(part)] == part for turn in self.turns(word)):
                    x, y = (core(self.algebra.expression(v)) for v in (value, other))
                    self.facts[any_of([lt(0, x), eq(y, 0)])] = None

    def _support(self, a: Matrix) -> tuple[Ratio, Matrix]:
        """A scalar and a matrix whose product is zero exactly when ``a`` is."""
        scale = self.one
        for _ in range(4):
            c, a = self.primitive(self.core(a))
            scale *= c
            flipped = self.primitive(self.transpose(a))[1]
            a = flipped if self.lighter(flipped, a) else a
            inner = next((b for _, b, image in self.seen.entrywise if self.equal(image, a)), None)
            if inner is None:
                break
            a = inner
        return scale, a

    def norm(self, value: Ratio, a: Matrix) -> Ratio:
        if (value, a) not in self.seen.norms:
            self.seen.norms.append((value, a))
            self.record("le", self.zero, value)
        return value

    def note_squares(self, value: Ratio, chain: list[Matrix]) -> None:
        """Record each way in which the trace of a product, rotated, is tr(N w M wᵀ)."""
        key = tuple(a.key for a in chain)
        if key in self._squared:
            return
        self._squared.add(key)
        n, flips = len(chain), [self.transpose(a) for a in chain]
        chain = [self.reduced(a) for a in chain]
        for start in range(n):
            for first, middle in ((0, 0), (1, 1)) if n % 2 == 0 else ((0, 1), (1, 0)):
                k = (n - first - middle) // 2
                places = [(start + i) % n for i in range(n)]
                half = places[first : first + k]
                if any(flips[i] != chain[j] for i, j in zip(half, reversed(places), strict=False)):
                    continue
                if first and not chain[start].square:
                    continue
                base = self.times(self.eye(chain[start].rows), *(chain[i] for i in half))
                left = chain[start] if first else self.eye(base.rows)
                right = chain[places[first + k]] if middle else self.eye(base.columns)
                if self.is_psd(left) and self.is_psd(right):
                    self.seen.squares.append(Square(value, left, base, right))
                    self.norm(value, self.times(left, base, right))

    def squared_norm(self, a: Matrix) -> Ratio:
        return self._traced_chain([a, self.transpose(a)])

    def _traced_chain(self, chain: list[Matrix]) -> Ratio:
        value = self.trace(*chain)
        self.note_squares(value, chain)
        return value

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
            self.seen.products.append((self.matrix(e.args[0]), self.matrix(e.args[1])))
            return self._traced_chain(self._flip(self.chain(e.args[0])) + self.chain(e.args[1]))
        if e.op == "trace":
            return self._traced_chain(self.chain(e.args[0]))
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
        for key in zip(map(self.size, a.shape), cell, strict=True):
            if key not in self._units:
                self._units[key] = self.letter(key[0], num(1), ISOMETRY)
                self.relate(self.times(self.transpose(self._units[key]), self._units[key]) - self.eye(num(1)))
            units.append(self._units[key])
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
        c, b = self.primitive(a)
        if self.is_psd(-b):
            c, b = -c, -b
        if not b.terms:
            return self.zero
        size = self.algebra.expression(self.count(a.rows))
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

    def _determinant(self, a: Matrix) -> Ratio:
        for other, value in self.seen.determinants:
            if self.equal(other, a) or self.equal(other, self.transpose(a)):
                return value
            if other.shape == a.shape and self.equal(self.times(other, a), self.eye(a.rows)):
                return self.one / value
        value = self.unknown()
        self.seen.determinants.append((a, value))
        if self.is_psd(a):
            self.record("lt" if self.invertible(a) else "le", self.zero, value)
        elif self.invertible(a):
            self.record("ne", value, self.zero)
        if len(a.terms) < 3 and self.equal(self.times(self.transpose(a), a), self.eye(a.rows)):
            self.record("eq", value**2, self.one)
        return value

    def spectrum(self, a: Matrix) -> tuple[Ratio, Ratio]:
        """The least and the greatest eigenvalue of a symmetric matrix."""
        a, eye = self.reduced(a), self.eye(a.rows)
        shift = a.terms.get((), self.zero)
        c, b = self.primitive(a - eye.scaled(shift))
        if not b.terms:
            return shift, shift
        low, high = self._spectrum(b) if 0 not in self.sign(c) or self.symmetric(b) else self._extremes(a)
        if 0 in self.sign(c) and not self.symmetric(b):
            return low, high
        centre, radius = (low + high) * c, (high - low) * self.absolute(c)
        two = self.algebra.number(2)
        return shift + (centre - radius) / two, shift + (centre + radius) / two

    def _spectrum(self, a: Matrix) -> tuple[Ratio, Ratio]:
        word = a.word or ()
        if len(word) > 1 and len(set(word)) == 1 and word[0] in self.positive_letters:
            low, high = self.spectrum(self.spelled(word[:1]))
            return low ** len(word), high ** len(word)
        for u in self.isometries:
            if u.shape == a.shape and self.equal(self.times(u, self.transpose(u)), self.eye(a.rows)):
                b = self.times(self.transpose(u), a, u)
                if self.lighter(b, a):
                    return self.spectrum(b)
        return self._extremes(a)

    def _extremes(self, a: Matrix) -> tuple[Ratio, Ratio]:
        for other, low, high in self.seen.spectra:
            if self.equal(other, a):
                return low, high
            if (
                other.shape == a.shape
                and self.equal(self.times(other, a), self.eye(a.rows))
                and self.is_psd(a)
            ):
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
            elif kind == "orthogonal":
                self._opaque[e] = self.letter(rows, columns, ISOMETRY)
            else:
                symmetric = kind in ("symmetric", "diag") and len(e.shape) == 2
                self._opaque[e] = self.letter(
                    rows, columns, STRUCTURED if symmetric else GENERAL, symmetric=symmetric
                )
            if kind == "diag" and len(e.shape) == 2:
                a = self._opaque[e]
                others = [
                    b
                    for f, b in self._opaque.items()
                    if f.op == "diag" and f.shape[1:] and b.shape == a.shape
                ]
                self.relate(*(self.times(a, b) - self.times(b, a) for b in others))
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
            return self._truncated(e, a)
        if exponent is None or abs(exponent) > MAX_POWER or exponent.denominator > 2:
            return None
        if exponent.denominator == 2:
            if not self.is_psd(a):
                return None
            a = self.root(a)
        if exponent < 0:
            if not self.invertible(a):
                return None
            a = self.inverse(a)
        return self._product([a] * abs(exponent.numerator) or [self.eye(a.rows)])

    def _truncated(self, e: Expr, a: Matrix) -> Matrix:
        """Π Q, where Π projects on the leading eigenvectors of R, and so commutes with it."""
        r, q = self.polar(a)
        if e not in self._opaque:
            p = self._opaque[e] = self.projector(a.rows)
            self.relate(self.times(p, r) - self.times(r, p), self.times(p, q, self.transpose(q)) - p)
            self.semidefinite.append(self.times(p, r))
            self.record("eq", self.trace(p), self.value(e.args[1]))
        return self.times(self._opaque[e], q)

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
