"""Polynomial inequalities as sums of squares, weighted by products of the constraints."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import combinations, combinations_with_replacement, product
from math import comb, prod
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx

from verify.evaluate.smt.axioms import definition
from verify.judge.kernel import Goal, Proof
from verify.judge.rules.conditions import is_comparison
from verify.language.errors import TooCostly, Undefined
from verify.language.logic import normal
from verify.language.rewrite import core
from verify.language.tree import Expr, eq, le, lt, num
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.solvers.gram import MAX_ROWS, Block, Decomposition, decompose
from verify.symbolic.scalars.field import Algebra, factors, fraction, generators
from verify.symbolic.scalars.signs import NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, ZERO, Signs

MAX_UNKNOWNS = 32
MAX_DEGREE = 12
MAX_MONOMIALS = 900
MAX_WEIGHTS = 80
MAX_ZEROS = 200
_GRID = np.array([0, 1, -1, 2, -2, 0.5, 3])
_ALGEBRAIC = ("var", "entry", "sqrt", "abs", "pow", "trace", "dot", "fro", "call")
Powers = tuple[int, ...]


def _degrees(p: fmpq_mpoly) -> set[int]:
    return {int(sum(powers)) for powers in p.monoms()}


def _code(powers: Powers) -> int:
    """A monomial as a number, such that multiplying adds."""
    return sum(int(k) << 6 * i for i, k in enumerate(powers))


def _values(p: fmpq_mpoly, points: np.ndarray) -> np.ndarray:
    found = np.zeros(len(points))
    for powers, c in p.terms():
        found += float(c) * prod(points[:, i] ** int(k) for i, k in enumerate(powers) if k)
    return found


class _Problem:
    """Show ``target`` >= 0 where ``constraints`` are >= 0 and ``zeros`` vanish, in a ring of its own.

    The goal's difference times ``below`` is ``outside`` times ``target``.
    """

    def __init__(self, goal: Goal) -> None:
        self.algebra, self.signs = Algebra(), Signs(goal)
        self.denial = normal(goal.conclusion, negated=True)
        ratio = self.algebra.form(goal.conclusion.args[1] - goal.conclusion.args[0])
        if len(ratio.top) > MAX_ROWS or any(
            self.algebra.atoms[i].op not in _ALGEBRAIC for i in generators(ratio.top)
        ):
            raise TooCostly("not an algebraic expression of moderate size")
        sign = self._sign(ratio.bottom) - ZERO
        if sign not in (POSITIVE, NEGATIVE) or ratio.top.is_constant():
            raise TooCostly("a denominator of unknown sign")
        self.below, self.outside = ratio.bottom * min(sign), self.algebra.ring.constant(1)
        for f, k in factors(ratio.top)[1]:
            signs = self._sign(f)
            signed = signs <= NONNEGATIVE or signs <= NONPOSITIVE
            self.outside *= (-f if signs <= NONPOSITIVE else f) ** (k if signed else k - k % 2)
        target = ratio.top * min(sign) / self.outside
        scale = max(abs(c) for c in target.coeffs())
        target, self.outside = target / scale, self.outside * scale
        known = list(self._known([core(f) for f in goal.facts()]))
        used = set(generators(target))
        for _ in range(2):
            for atom in [self.algebra.atoms[i] for i in sorted(used)]:
                facts = (
                    [le(0, atom), eq(atom**2, atom.args[0] ** 2)] if atom.op == "abs" else definition(atom)
                )
                known += (k for k in self._known(facts) if k not in known)
            used.update(*(g for p, _ in known if used & (g := set(generators(p)))))
        self.used = sorted(used)
        if not 0 < len(used) <= MAX_UNKNOWNS or target.total_degree() > MAX_DEGREE:
            raise TooCostly("the limits on a sum of squares")
        self.ring = fmpq_mpoly_ctx.get(("y", len(used)), "degrevlex")
        self.target = self._small(target)
        kept = [(self._small(p), op) for p, op in known if used >= set(generators(p)) and not p.is_constant()]
        self.constraints = [p for p, op in kept if op != "eq"]
        self.zeros = [p for p, op in kept if op == "eq"]

    def _sign(self, p: fmpq_mpoly) -> frozenset[int]:
        return self.signs.sign(self.algebra.polynomial(p))

    def _known(self, facts: list[Expr]) -> Iterator[tuple[fmpq_mpoly, str]]:
        for fact in facts:
            with suppress(TooCostly, Undefined):
                if fact.op != "ne" and is_comparison(fact):
                    ratio = self.algebra.form(fact.args[1] - fact.args[0])
                    sign = POSITIVE if fact.op == "eq" else self._sign(ratio.bottom) & NONZERO
                    if len(sign) == 1 and len(ratio.top) and ratio.top.total_degree() <= MAX_DEGREE:
                        yield ratio.top * min(sign) / max(abs(c) for c in ratio.top.coeffs()), fact.op

    def _small(self, p: fmpq_mpoly) -> fmpq_mpoly:
        return self.ring.from_dict({tuple(powers[i] for i in self.used): c for powers, c in p.terms()})

    def large(self, p: fmpq_mpoly) -> fmpq_mpoly:
        return p.compose(*map(self.algebra.ring.gen, self.used), ctx=self.algebra.ring)

    def written(self, p: fmpq_mpoly) -> Expr:
        return self.algebra.polynomial(self.large(p))

    def zero_points(self) -> np.ndarray:
        """Simple admissible points where the target vanishes. Every square must vanish there too."""
        n, rng = len(self.used), np.random.default_rng(0)
        if n <= 4:
            points = np.array(list(product(_GRID, repeat=n)))
        else:
            points = _GRID[rng.integers(0, rng.integers(2, 5, (4000, 1)), (4000, n))]
            points *= rng.random((4000, n)) < rng.random((4000, 1)) * 1.5
            points = np.unique(np.vstack([points, np.outer(_GRID, np.ones(n))]), axis=0)
        for p in (self.target, *self.zeros):
            points = points[abs(_values(p, points)) < 1e-11]
        for p in self.constraints:
            points = points[_values(p, points) > -1e-11]
        return rng.permutation(points)[:MAX_ZEROS]

    def plans(self) -> Iterator[tuple[fmpq_mpoly, list[fmpq_mpoly], list[fmpq_mpoly], int, bool]]:
        """Multipliers, the constraints and equations to use, a degree, and whether all is homogeneous."""
        one, degree = self.ring.constant(1), int(self.target.total_degree())
        uniform = len(_degrees(self.target)) == 1
        cone = [g for g in self.constraints if len(_degrees(g)) == 1]
        if degree % 2 == 0 and (self.constraints or self.zeros):
            yield one, [], [], degree, uniform
        uniform = uniform and cone == self.constraints and all(len(_degrees(z)) == 1 for z in self.zeros)
        top = degree if uniform else max(int(p.total_degree()) for p in (self.target, *self.zeros))
        top += top % 2 * (not uniform)
        yield one, self.constraints, self.zeros, top, uniform
        linear = [g for g in cone if g.total_degree() == 1]
        if uniform and linear:
            yield sum(linear[1:], linear[0]), self.constraints, self.zeros, top + 1, True
        if not uniform and (self.constraints or self.zeros):
            yield one, self.constraints, self.zeros, top + 2, False
        yield (
            sum((x * x for x in self.ring.gens()), one * int(not uniform)),
            self.constraints,
            self.zeros,
            top + 2,
            uniform,
        )

    def monomials(self, degree: int, exactly: bool) -> list[Powers]:
        n = len(self.used)
        if degree >= 0 and comb(n + degree - exactly, degree) > MAX_MONOMIALS:
            raise TooCostly("the limit on the monomials in a sum of squares")
        picks = combinations_with_replacement(range(n + (not exactly)), degree) if degree >= 0 else ()
        return [tuple(pick.count(i) for i in range(n)) for pick in picks]


def _parity(powers: Powers, span: list[int]) -> int:
    """A monomial's class under the changes of sign that leave the problem alone."""
    bits = sum((int(k) & 1) << i for i, k in enumerate(powers))
    for vector in span:
        bits = min(bits, bits ^ vector)
    return bits


def _pruned(
    target: fmpq_mpoly, bases: list[tuple[fmpq_mpoly, list[Powers]]], free: list[fmpq_mpoly]
) -> list[tuple[fmpq_mpoly, list[Powers]]]:
    """Drop a monomial whose square nothing can cancel. What is left lies in half the Newton polytope."""
    wanted = {_code(powers) for p in (target, *free) for powers in p.monoms()}
    terms = [[(_code(powers), c > 0) for powers, c in weight.terms()] for weight, _ in bases]
    codes = [{_code(m): m for m in members} for _, members in bases]
    while True:
        reached = set(wanted)
        diagonal: dict[int, list[tuple[bool, int, int]]] = defaultdict(list)
        for k, (weight, members) in enumerate(zip(terms, codes, strict=True)):
            for shift, positive in weight:
                reached.update(shift + a + b for a, b in combinations(members, 2))
                for a in members:
                    diagonal[shift + 2 * a].append((positive, k, a))
        lonely = [
            cell
            for code, cells in diagonal.items()
            if code not in reached and len({positive for positive, *_ in cells}) == 1
            for cell in cells
        ]
        if not lonely:
            return [
                (weight, list(members.values())) for (weight, _), members in zip(bases, codes, strict=True)
            ]
        for _, k, a in lonely:
            codes[k].pop(a, None)


def _search(problem: _Problem, plan: Any, points: np.ndarray, prover: Prover) -> dict[str, Any] | None:
    multiplier, constraints, zeros, degree, uniform = plan
    ring, target = problem.ring, multiplier * problem.target
    span: list[int] = []
    for powers in (m for p in (target, *constraints, *zeros) for m in p.monoms()):
        span += filter(None, [_parity(powers, span)])
    subsets: list[tuple[fmpq_mpoly, ...]] = [()]
    for count in range(1, degree + 1):
        if count > 1 and len(subsets) + comb(len(constraints), count) > MAX_WEIGHTS:
            break
        subsets += combinations(constraints, count)
    weights = [prod(subset, start=ring.constant(1)) for subset in subsets]
    bases = []
    for weight in weights:
        room = degree - int(weight.total_degree())
        classes = defaultdict(list)
        for m in () if uniform and room % 2 else problem.monomials(room // 2, uniform):
            classes[_parity(m, span)].append(m)
        bases += [(weight, members) for members in classes.values()]
    multiples = [
        (zero, ring.term(1, m))
        for zero in zeros
        for m in problem.monomials(degree - int(zero.total_degree()), uniform)
        if not _parity(m, span)
    ]
    free = [zero * m for zero, m in multiples]
    prover.spend(2 + sum(len(weight) * len(members) ** 2 for weight, members in bases) // 1000)
    blocks = []
    for weight, members in _pruned(target, bases, free):
        block = Block(weight, [ring.term(1, m) for m in members])
        inside = points[_values(weight, points) > 1e-11]
        if members and len(inside):
            table = np.unique(np.prod(inside[:, None, :] ** np.array(members), axis=2), axis=0)
            prover.spend(table.size // 500)
            block = block.restricted([[fmpq(*x.as_integer_ratio()) for x in row] for row in table.tolist()])
        blocks.append(block)
    found = decompose(target, blocks, free, prover.spend)
    return _certificate(problem, found, multiplier, multiples, subsets, weights) if found else None


def _certificate(
    problem: _Problem,
    found: Decomposition,
    multiplier: fmpq_mpoly,
    multiples: list[tuple[fmpq_mpoly, fmpq_mpoly]],
    subsets: list[tuple[fmpq_mpoly, ...]],
    weights: list[fmpq_mpoly],
) -> dict[str, Any]:
    written, outside = problem.written, problem.algebra.polynomial(problem.outside)
    blocks = [
        (
            prod(map(written, subsets[weights.index(block.weight)]), start=outside),
            [written(q) for q in block.members],
            [[fraction(x) for x in row] for row in gram.tolist()],
        )
        for block, gram in found.blocks
    ]
    cofactors = [
        sum(
            (m * c for (z, m), c in zip(multiples, found.multiples, strict=True) if z == zero),
            problem.ring.constant(0),
        )
        for zero in problem.zeros
    ]
    denial = problem.algebra.polynomial(problem.below) * written(multiplier), [problem.denial]
    zeros = zip(problem.zeros, cofactors, strict=True)
    vanishing = [(outside * written(c), [eq(0, written(z))]) for z, c in zeros if len(c)]
    return {"terms": [denial, *vanishing], "squares": blocks}


def _make_strict(data: dict[str, Any], signs: Signs) -> None:
    """Take a little of a square that is positive out of its block, to be the first term."""
    for weight, members, rows in data["squares"]:
        for i, q in enumerate(members):
            if signs.sign(weight * q**2) <= POSITIVE:
                gram = fmpq_mat([[fmpq(x.numerator, x.denominator) for x in row] for row in rows])
                # The matrix stays definite until 1 / (G⁻¹)ᵢᵢ is taken from its entry.
                share = Fraction(1, int(gram.inv()[i, i].floor()) + 1)
                rows[i][i] -= share
                data["terms"].insert(0, (share * weight * q**2, []))
                return


def _by_squares(goal: Goal, prover: Prover) -> Proof | None:
    prover.spend(5 + goal.conclusion.size // 20)
    with suppress(TooCostly, Undefined):
        problem = _Problem(goal)
        prover.spend(5 + len(problem.target) // 3)
        points = problem.zero_points()
        for plan in problem.plans():
            data = _search(problem, plan, points, prover)
            if data is None:
                continue
            multiplier = problem.written(plan[0])
            if not problem.signs.sign(multiplier) <= POSITIVE and lt(0, multiplier) not in goal.hypotheses:
                return prover.by(goal, "logic.cases", condition=lt(num(0), multiplier))
            if goal.conclusion.op == "lt":
                _make_strict(data, problem.signs)
            if proof := prover.by(goal, "squares.weighted", **data):
                return proof
    return None


@tactic(580, Cost.MODERATE)
def squares(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op not in ("lt", "le") or not is_comparison(claim) or not claim.free or claim.size > 20_000:
        return None
    return prover.within(prover.remaining // 2, partial(_by_squares, goal, prover))
