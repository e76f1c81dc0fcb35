"""Inequalities between the traces, norms, ranks and eigenvalues that a goal mentions."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from itertools import combinations

from verify.language.rewrite import core
from verify.language.tree import all_of, any_of, eq, le, ne, num
from verify.symbolic.scalars.field import Ratio
from verify.symbolic.words.reader import Invariants
from verify.symbolic.words.words import Matrix, Word

MAX_FACTS = 160
MAX_TRACES = 40


class Bounds:
    """Adds true inequalities, each only if it brings in at most ``novelty`` new traces."""

    def __init__(self, ring: Invariants, novelty: int) -> None:
        self.ring, self.novelty = ring, novelty

    def add(self, inequality: Callable[[], Ratio]) -> None:
        """State that a quantity is nonnegative."""
        ring = self.ring
        if len(ring.facts) >= MAX_FACTS:
            return
        novelty = self.novelty if len(ring.traces) < MAX_TRACES else 0
        traces, state = dict(ring.traces), ring.state()
        value = inequality()
        if len(ring.traces) - len(traces) <= novelty or not ring.retract(traces, state):
            ring.record("le", ring.zero, value)

    def all(self) -> None:
        self.ring.settle()
        self.entrywise()
        self.ranks()
        self.probes()
        self.pairings()
        self.cauchy_schwarz()
        self.products()

    def entrywise(self) -> None:
        """⟨A, sign A⟩ is the sum of the |entries|, which is at least the Frobenius norm."""
        ring = self.ring
        for op, a, image in ring.seen.entrywise:
            if op == "abs":
                ring.record("eq", ring.squared_norm(image), ring.squared_norm(a))
            else:
                flipped = ring.transpose(a)
                self.add(lambda f=flipped, a=a, s=image: ring.trace(f, s) ** 2 - ring.trace(f, a))  # type: ignore[misc]

    def ranks(self) -> None:
        """A matrix that a projector fixes, from either side, has at most the rank of the projector."""
        ring = self.ring
        for a, value in list(ring.seen.determinants) if ring.seen.ranks else ():
            deficit, det = (
                core(ring.algebra.expression(x)) for x in (ring.count(a.rows) - ring.rank(a), value)
            )
            ring.facts[
                any_of([all_of([eq(deficit, 0), ne(det, 0)]), all_of([le(1, deficit), eq(det, 0)])])
            ] = None
        projectors = [ring.times(u, back) for u, back in ring.pairs]
        for rank, a in list(ring.seen.ranks):
            for size in a.shape:
                ring.record("le", rank, ring.count(size))
            for p in projectors:
                left = p.columns is a.rows and ring.equal(ring.times(p, a), a)
                if left or (p.rows is a.columns and ring.equal(ring.times(a, p), a)):
                    ring.record("le", rank, ring.trace(p))

    def probes(self) -> None:
        """‖A v‖² is not negative, which says something where a relation has rewritten it."""
        ring = self.ring
        letters = [ring.spelled((x,)) for x in range(len(ring.letters))]
        for v in (v for v in letters if v.columns is num(1) and v.rows is not num(1) and ring.seen.spectra):
            for a in (a for a in letters if a.columns is v.rows and a.rows is not num(1)):
                image = ring.times(a, v)
                if ring.trace(ring.transpose(image), image) not in ring.traces.values():
                    ring.squared_norm(image)

    def _ordered(self) -> list[Matrix]:
        """Semidefinite matrices that express bounds. A product of commuting ones is semidefinite too."""
        ring = self.ring
        found = [ring.reduced(a) for a in ring.stated]
        for a, low, high in ring.seen.spectra:
            eye = ring.eye(a.rows)
            found += [ring.reduced(a - eye.scaled(low)), ring.reduced(eye.scaled(high) - a)]

        def products(pairs: Iterator[tuple[Matrix, Matrix]]) -> list[Matrix]:
            both = ((ring.times(a, b), ring.times(b, a)) for a, b in pairs if a.shape == b.shape)
            return [ab for ab, ba in both if ab == ba]

        found += products(combinations(found, 2))
        letters = [ring.spelled((x,)) for x in sorted(ring.positive_letters)]
        found += products((a, b) for a in found for b in letters if () in a.terms and len(a.terms) > 1)
        projectors = [p for p in letters if ring.equal(ring.times(p, p), p)]
        return found + [ring.reduced(ring.eye(p.rows) - p) for p in projectors]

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
        tests = [ring.spelled(u) for u in dict.fromkeys(u for u, _ in self._halves())]
        tests += [ring.eye(size) for size in dict.fromkeys(k.rows for k in bounds)]
        for s in ring.seen.squares:
            if len(s.base.terms) > 1:
                tests.append(ring.times(s.base, s.right, ring.transpose(s.base)))
        for bound in bounds:
            # Only the plainest bounds may bring in a new trace.
            plain = Bounds(ring, self.novelty if len(bound.terms) < 3 else 0)
            for test in {t.key: t for t in tests if t.shape == bound.shape}.values():
                plain.add(lambda a=bound, b=test: ring.trace(a, b))  # type: ignore[misc]

    def products(self) -> None:
        """For semidefinite U, |tr(U V)| ≤ tr(U) ‖V‖₂, and ‖V‖₂ ≤ tr V if V is semidefinite too."""
        ring = self.ring
        for u, v in dict.fromkeys(self._halves()):
            if v and ring.half(v) is not None and u <= v:
                a, b = ring.spelled(u), ring.spelled(v)
                self.add(lambda a=a, b=b: ring.trace(a) * ring.trace(b) - ring.trace(a, b))  # type: ignore[misc]
            norm = self._operator_norm(v)
            if v and norm is not None:
                a, b = ring.spelled(u), ring.spelled(v)
                for factor in (ring.one, -ring.one):
                    self.add(lambda a=a, b=b, c=factor, n=norm: ring.trace(a) * n - c * ring.trace(a, b))  # type: ignore[misc]

    def _operator_norm(self, word: Word) -> Ratio | None:
        ring, found = self.ring, self.ring.one
        for letter in (ring.spelled((x,)) for x in word):
            if not ring.equal(ring.times(letter, ring.transpose(letter), letter), letter):
                high = next((h for a, _, h in ring.seen.spectra if a == letter and ring.is_psd(a)), None)
                if high is None:
                    return None
                found *= high
        return found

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
        if self.novelty:
            for a, b in ring.seen.products[:6]:
                ring.squared_norm(a), ring.squared_norm(b)
        spaces: dict[Hashable, tuple[Matrix, Matrix, dict[Hashable, Matrix]]] = {}
        for s in list(ring.seen.squares):
            base, right = self._absorbed(s.base, ring.reduced(s.right))
            flipped, left = self._absorbed(ring.transpose(base), ring.reduced(s.left))
            base = ring.primitive(ring.transpose(flipped))[1]
            if base.terms and (len(base.terms) == 1 or not self._expanded(base)):
                spaces.setdefault((left.key, right.key), (left, right, {}))[2][base.key] = base
        for left, right, members in spaces.values():

            def inner(u: Matrix, v: Matrix, left: Matrix = left, right: Matrix = right) -> Ratio:
                return ring.trace(left, u, right, ring.transpose(v))

            vectors = sorted(members.values(), key=lambda u: len(u.terms))[:7]
            for u, v in combinations(vectors, 2):
                self.add(lambda u=u, v=v: inner(u, u) * inner(v, v) - inner(u, v) ** 2)  # type: ignore[misc]
            for triple in combinations([u for u in vectors if u.word is not None][: 4 * self.novelty], 3):
                Bounds(ring, 0).add(lambda t=triple: _determinant([[inner(u, v) for u in t] for v in t]))  # type: ignore[misc]

    def _expanded(self, base: Matrix) -> bool:
        """Whether the Gram determinants of single words already cover a sum of them."""
        return len(base.terms) == 2 and len(self.ring.traces) <= 3


def _determinant(g: list[list[Ratio]]) -> Ratio:
    terms = [g[0][i] * (g[1][i - 2] * g[2][i - 1] - g[1][i - 1] * g[2][i - 2]) for i in range(3)]
    return terms[0] + terms[1] + terms[2]
