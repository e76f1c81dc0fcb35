"""Finds the instances of laws that relate the traces, norms, ranks and eigenvalues of a goal."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import combinations, islice
from typing import TypeAlias

from verify.judge.rules.arrays.matrix_laws import Use
from verify.language.rewrite import core
from verify.language.tree import Expr, all_of, any_of, eq, le, lt, ne, num
from verify.prove.arrays.drafts import Draft, Operand, Unnamed
from verify.symbolic.scalars.field import Ratio
from verify.symbolic.words.words import Matrix, Word

Cited: TypeAlias = tuple[str, tuple[Operand, ...]]

MAX_FACTS = 160
MAX_TRACES = 40


@dataclass(frozen=True)
class _Bound:
    """A semidefinite matrix, how to write it, and the laws that show it to be semidefinite."""

    matrix: Matrix
    operand: Operand
    reasons: tuple[Cited, ...] = ()


class Bounds:
    """Adds facts to a draft, each only if it brings in at most ``novelty`` new traces.

    ``sources`` says for each fact which laws would give it to the judge.
    """

    def __init__(self, ring: Draft) -> None:
        self.ring, self.novelty = ring, 0
        self.sources: dict[Expr, Callable[[], list[Use]]] = {}

    def families(self) -> list[Callable[[], None]]:
        return [self.entrywise, self.ranks, self.probes, self.pairings, self.cauchy_schwarz, self.products]

    def all(self, novelty: int) -> None:
        self.novelty = novelty
        self.ring.settle()
        for family in self.families():
            family()

    def _written(self, laws: tuple[Cited, ...]) -> list[Use]:
        try:
            return [(name, tuple(map(self.ring.written, operands))) for name, operands in laws]
        except Unnamed:
            return []

    @contextmanager
    def _by(self, *laws: Cited) -> Iterator[None]:
        """Put down to these laws whatever facts are recorded meanwhile."""
        count = len(self.ring.facts)
        yield
        for fact in islice(self.ring.facts, count, None):
            self.sources[core(fact)] = partial(self._written, laws)

    def _add(self, inequality: Callable[[], Ratio], *laws: Cited, novel: bool = True) -> None:
        """State that a quantity is nonnegative."""
        ring = self.ring
        if len(ring.facts) >= MAX_FACTS:
            return
        novelty = self.novelty if novel and len(ring.traces) < MAX_TRACES else 0
        traces, state = dict(ring.traces), ring.state()
        with self._by(*laws):
            value = inequality()
            if len(ring.traces) - len(traces) <= novelty or not ring.retract(traces, state):
                ring.record("le", ring.zero, value)

    def _square(self, a: Matrix) -> None:
        with self._by(("square", (a,))):
            self.ring.squared_norm(a)

    def entrywise(self) -> None:
        """⟨A, sign A⟩ is the sum of the |entries|, which is at least the Frobenius norm."""
        ring = self.ring

        def excess(a: Matrix, signs: Matrix) -> Ratio:
            return ring.trace(ring.transpose(a), signs) ** 2 - ring.trace(ring.transpose(a), a)

        for op, a, image in ring.seen.entrywise:
            if op == "abs":
                with self._by(("absolute", (a,))):
                    ring.record("eq", ring.squared_norm(image), ring.squared_norm(a))
            else:
                self._add(partial(excess, a, image), ("signs", (a,)))

    def ranks(self) -> None:
        """A matrix that a projector fixes, from either side, has at most the rank of the projector."""
        ring = self.ring
        for a, value in list(ring.seen.determinants) if ring.seen.ranks else ():
            with self._by(("singular", (a,))):
                deficit, det = self._scalars(ring.value(a.rows) - ring.rank(a), value)
                cases = [all_of([eq(deficit, 0), ne(det, 0)]), all_of([le(1, deficit), eq(det, 0)])]
                ring.facts[any_of(cases)] = None
        projectors = [ring.times(u, back) for u, back in ring.pairs]
        for rank, a in list(ring.seen.ranks):
            with self._by(("rank-size", (a,))):
                for size in a.shape:
                    ring.record("le", rank, ring.value(size))
            for p in projectors:
                left = p.columns is a.rows and ring.equal(ring.times(p, a), a)
                if left or (p.rows is a.columns and ring.equal(ring.times(a, p), a)):
                    with self._by(("fixed-columns" if left else "fixed-rows", (p, a))):
                        ring.record("le", rank, ring.trace(p))

    def _scalars(self, *values: Ratio) -> list[Expr]:
        return [core(self.ring.algebra.expression(x)) for x in values]

    def probes(self) -> None:
        """‖A v‖² is not negative, which says something where a relation has rewritten it."""
        ring = self.ring
        letters = [ring.spelled((x,)) for x in range(len(ring.letters))]
        for v in (v for v in letters if v.columns is num(1) and v.rows is not num(1) and ring.seen.spectra):
            for a in (a for a in letters if a.columns is v.rows and a.rows is not num(1)):
                image = ring.times(a, v)
                if ring.trace(ring.transpose(image), image) not in ring.traces.values():
                    self._square(image)

    def _ordered(self) -> list[_Bound]:
        """Semidefinite matrices that express bounds. A product of commuting ones is semidefinite too."""
        ring = self.ring
        found = [_Bound(b := ring.reduced(a), b) for a in ring.stated]
        for a, low, high in ring.seen.spectra:
            eye, reasons = ring.eye(a.rows), (("spectrum", (a,)),)
            found += [
                _Bound(ring.reduced(a - eye.scaled(low)), ("sub", a, ("mul", ("eigmin", a), eye)), reasons),
                _Bound(ring.reduced(eye.scaled(high) - a), ("sub", ("mul", ("eigmax", a), eye), a), reasons),
            ]

        def products(pairs: Iterable[tuple[_Bound, _Bound]]) -> Iterator[_Bound]:
            for a, b in pairs:
                both = a.operand, b.operand
                if a.matrix.shape == b.matrix.shape and (
                    (ab := ring.times(a.matrix, b.matrix)) == ring.times(b.matrix, a.matrix)
                ):
                    yield _Bound(ab, ("matmul", *both), (*a.reasons, *b.reasons, ("commuting", both)))

        found += list(products(combinations(found, 2)))
        letters = [ring.spelled((x,)) for x in sorted(ring.positive_letters)]
        shifted = [a for a in found if () in a.matrix.terms and len(a.matrix.terms) > 1]
        found += products((a, _Bound(b, b)) for a in shifted for b in letters)
        complements = [ring.reduced(ring.eye(p.rows) - p) for p in letters if ring.equal(ring.times(p, p), p)]
        return found + [_Bound(a, a) for a in complements]

    def _halves(self) -> Iterator[tuple[Word, Word]]:
        """Each trace in use as tr(u v), where u is semidefinite."""
        ring = self.ring
        for word in list(ring.traces):
            for turn in dict.fromkeys(ring.turns(word)):
                yield from (
                    (turn[:k], turn[k:]) for k in range(1, len(turn) + 1) if ring.half(turn[:k]) is not None
                )

    def pairings(self) -> None:
        """The trace of a product of two semidefinite matrices is not negative."""
        ring = self.ring
        bounds = self._ordered()
        plain = [ring.spelled(u) for u in dict.fromkeys(u for u, _ in self._halves())]
        plain += [ring.eye(size) for size in dict.fromkeys(k.matrix.rows for k in bounds)]
        tests = [_Bound(a, a) for a in plain]
        for s in (s for s in ring.squares if len(s.base.terms) > 1):
            whole = ring.times(s.base, s.right, ring.transpose(s.base))
            tests.append(_Bound(whole, whole, (("congruent", (s.base, s.right)),)))
        for bound in bounds:
            for test in {t.matrix.key: t for t in tests if t.matrix.shape == bound.matrix.shape}.values():
                laws = *bound.reasons, *test.reasons, ("pairing", (bound.operand, test.operand))
                # Only the plainest bounds may bring in a new trace.
                novel = len(bound.matrix.terms) < 3
                self._add(partial(ring.trace, bound.matrix, test.matrix), *laws, novel=novel)

    def products(self) -> None:
        """For semidefinite U, |tr(U V)| ≤ tr(U) ‖V‖₂, and ‖V‖₂ ≤ tr V if V is semidefinite too."""
        ring = self.ring

        def slack(a: Matrix, b: Matrix, norm: Ratio | None, direction: Ratio) -> Ratio:
            return ring.trace(a) * (norm or ring.trace(b)) - direction * ring.trace(a, b)

        for u, v in ((u, v) for u, v in dict.fromkeys(self._halves()) if v):
            a, b = ring.spelled(u), ring.spelled(v)
            if ring.half(v) is not None and u <= v:
                self._add(partial(slack, a, b, None, ring.one), ("trace-product", (a, b)))
            if (found := self._operator_norm(v)) is not None:
                for direction in (ring.one, -ring.one):
                    self._add(partial(slack, a, b, found[0], direction), ("weighted-trace", (a, *found[1])))

    def _operator_norm(self, word: Word) -> tuple[Ratio, list[Operand]] | None:
        """A bound on it, and the letters, of which a partial isometry is written as its own polar factor."""
        ring, found = self.ring, self.ring.one
        factors: list[Operand] = []
        for letter in (ring.spelled((x,)) for x in word):
            if ring.equal(ring.times(letter, ring.transpose(letter), letter), letter):
                factors.append(("polar", letter))
                continue
            high = next((h for a, _, h in ring.seen.spectra if a == letter and ring.is_psd(a)), None)
            if high is None:
                return None
            found *= high
            factors.append(letter)
        return found, factors

    def _absorbed(self, base: Matrix, weight: Matrix) -> tuple[Matrix, Matrix]:
        """w M wᵀ with the plainest M: a projector joins w, and M⁺ = M⁺ M M⁺."""
        ring = self.ring
        if ring.equal(ring.times(weight, weight), weight):
            return ring.times(base, weight), ring.eye(weight.rows)
        other = next((b for a, b in ring.pairs if a == weight and ring.lighter(b, a)), None)
        return (base, weight) if other is None else (ring.times(base, weight), other)

    def cauchy_schwarz(self) -> None:
        """For semidefinite M and N, tr(N u M vᵀ) is an inner product: Gram determinants are not negative."""
        ring = self.ring
        for a in (a for pair in ring.products[: 6 * self.novelty] for a in pair):
            self._square(a)
        spaces: dict[Hashable, tuple[Matrix, Matrix, dict[Hashable, Matrix]]] = {}
        for s in list(ring.squares):
            base, right = self._absorbed(s.base, ring.reduced(s.right))
            flipped, left = self._absorbed(ring.transpose(base), ring.reduced(s.left))
            base = ring.primitive(ring.transpose(flipped))[1]
            # With so few traces, the Gram determinants of single words cover a sum of two.
            if base.terms and not (len(base.terms) == 2 and len(ring.traces) <= 3):
                spaces.setdefault((left.key, right.key), (left, right, {}))[2][base.key] = base
        for left, right, members in spaces.values():
            vectors = sorted(members.values(), key=lambda u: len(u.terms))[:7]
            words = [u for u in vectors if u.word is not None][: 4 * self.novelty]
            for some in (*combinations(vectors, 2), *combinations(words, 3)):
                law = "gram", (left, right, *some)
                self._add(partial(self._gram, left, right, some), law, novel=len(some) == 2)

    def _gram(self, left: Matrix, right: Matrix, members: tuple[Matrix, ...]) -> Ratio:
        ring = self.ring
        g = [[ring.trace(left, u, right, ring.transpose(v)) for u in members] for v in members]
        if len(g) == 2:
            return g[0][0] * g[1][1] - g[0][1] ** 2
        terms = [g[0][i] * (g[1][i - 2] * g[2][i - 1] - g[1][i - 1] * g[2][i - 2]) for i in range(3)]
        return terms[0] + terms[1] + terms[2]

    def zeros(self) -> None:
        """A trace vanishes with any factor of its word."""
        ring = self.ring
        for value, a in list(ring.seen.norms):
            a = ring.reduced(a)
            if not (part := a.word) or 0 in ring.sign(a.terms[part]) or 0 not in ring.known_sign(value):
                continue
            for word, other in list(ring.traces.items()):
                turn = next((turn for turn in ring.turns(word) if turn[: len(part)] == part), None)
                if other != value and turn is not None:
                    rest = ring.spelled(turn[len(part) :]) if turn != part else ring.eye(a.columns)
                    x, y = self._scalars(value, other)
                    with self._by(("vanishing", (ring.spelled(part), rest))):
                        ring.facts[any_of([lt(0, x), eq(y, 0)])] = None
