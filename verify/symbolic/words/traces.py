"""Traces of words as scalar variables, with what is known of their signs and of when they vanish."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from verify.language.domains import SCALAR_DOMAINS, interval
from verify.language.rewrite import core, fresh
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, any_of, eq, lt, node, truth, var, walk
from verify.symbolic.scalars.field import Ratio, generators
from verify.symbolic.scalars.signs import ANY, Sign, Signs, sign_of
from verify.symbolic.words.factorisations import Factorisations
from verify.symbolic.words.words import Matrix


def has_arrays(e: Expr) -> bool:
    return any(part.shape for part in walk(e))


@dataclass
class Tables:
    """What has been met. Each value in ``norms`` is nonnegative, and zero exactly when its matrix is."""

    norms: list[tuple[Ratio, Matrix]] = field(default_factory=list)
    ranks: list[tuple[Ratio, Matrix]] = field(default_factory=list)
    spectra: list[tuple[Matrix, Ratio, Ratio]] = field(default_factory=list)
    determinants: list[tuple[Matrix, Ratio]] = field(default_factory=list)
    entrywise: list[tuple[str, Matrix, Matrix]] = field(default_factory=list)


class Traces(Factorisations):
    """A subclass reads expressions. ``facts`` are conditions on scalars alone."""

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
        self._taken = {*goal.domains, *(e.value for e in walk(*goal.formulas) if e.op in ("var", "fvar"))}
        self._squared: set[Hashable] = set()
        self._signs: tuple[int, Signs] | None = None
        self._settling = False
        self._settled: Hashable = None

    def statement(self, conclusion: Expr) -> Statement:
        return Statement(tuple(self.variables), tuple(self.facts), conclusion)

    def is_plain(self, e: Expr) -> bool:
        return e.free <= self._scalars and not has_arrays(e)

    def finish(self) -> None:
        """Tie the traces that were named early to their latest forms, and state what was left unsolved."""
        for word in list(self.traces):
            self.vanishes(self.traces[word] - self.trace(self.spelled(word)))
        for a in list(self.unsolved):
            self.vanishes(self.squared_norm(a))

    def unknown(self) -> Ratio:
        x = fresh(var("τ"), self._taken)
        self._taken.add(x.value)
        self.variables.append((x.value, interval()))
        return self.algebra.atom(x)

    def record(self, op: str, a: Ratio, b: Ratio) -> None:
        if (b - a).constant() is None or (op == "eq" and a != b):
            self.facts[core(node(op, self.algebra.expression(a), self.algebra.expression(b)))] = None

    def vanishes(self, x: Ratio) -> None:
        self.record("eq", Ratio.whole(x.top), self.zero)

    def sign(self, x: Ratio) -> Sign:
        if (value := x.constant()) is not None:
            return sign_of(value)
        atoms = [self.algebra.atoms[i] for p in (x.top, x.bottom) for i in generators(p)]
        if any(not a.free <= self._scalars for a in atoms):
            self.settle()
        return self.known_sign(x)

    def known_sign(self, x: Ratio) -> Sign:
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
        verdicts = [k is None or any(0 not in self.known_sign(v) for v in vs) for k, vs in classes.items()]
        for positive, values in zip(verdicts, classes.values(), strict=True):
            members = list(dict.fromkeys(core(self.algebra.expression(v)) for v in values))
            if positive:
                self.facts.update((lt(0, x), None) for x in members if x.free)
            elif final and len(members) > 1:
                cases = [all_of(lt(0, x) for x in members), all_of(eq(x, 0) for x in members)]
                self.facts[any_of(cases)] = None
        self._settling = False
        self._settled = len(self.traces), len(self.seen.norms), len(self.facts), final

    def _support(self, a: Matrix) -> tuple[Ratio, Matrix]:
        """A scalar and a matrix whose product is zero exactly when ``a`` is."""
        scale = self.one
        for _ in range(4):
            c, a = self.primitive(self.core(a))
            scale *= c
            c, flipped = self.primitive(self.transpose(a))
            if self.lighter(flipped, a):
                scale, a = scale * c, flipped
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
                    self.square(value, left, base, right)

    def square(self, value: Ratio, left: Matrix, base: Matrix, right: Matrix) -> None:
        """``value`` is tr(N w M wᵀ) with M and N semidefinite. It is zero only if N w M is."""
        self.norm(value, self.times(left, base, right))

    def squared_norm(self, a: Matrix) -> Ratio:
        return self._traced_chain([a, self.transpose(a)])

    def _traced_chain(self, chain: list[Matrix]) -> Ratio:
        value = self.trace(*chain)
        self.note_squares(value, chain)
        return value
