"""The search for a potential V(n) that is not negative at the start, stays so, and bounds the claim's gap.

V is a multiple of the gap at N = n, less a combination U of inner products and values of the state. One
program asks for V(first) ≥ 0, V(n + 1) ≥ ρ V(n) and U ≥ 0, with polynomials for the unknown coefficients.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product as product_of
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly

from verify.judge.kernel import Goal
from verify.judge.rules.sequences.induction import tidied
from verify.language.errors import Undecided
from verify.language.tree import Expr, le, num, product, total
from verify.prove.engine import Prover
from verify.prove.optimisation.ansatz import BASE, FINAL, STEP, Ansatz, at
from verify.prove.optimisation.identities import Identity, Search, box, degree, shifted
from verify.prove.optimisation.orthant import RING
from verify.prove.optimisation.sheets import ONE, Powers, Terms, cleared
from verify.prove.optimisation.steps import check_edges
from verify.prove.solvers.cones import Program, Solution, solve
from verify.symbolic.scalars.field import fraction, generators


@dataclass(frozen=True)
class Potential:
    """An ``invariant`` about ``index``, and the fields of the rule for its start, its step and its use."""

    index: Expr
    invariant: Expr
    base: dict[str, Any]
    step: dict[str, Any]
    final: dict[str, Any]


class _Choice(NamedTuple):
    """The level of the templates, and degrees: of the gap's multiple and of the rest of V in the index, of
    both in the other parameters, and of the weights beyond what those need."""

    level: int
    multiple: int
    rest: int
    others: int = 0
    extra: int = 0


_CHOICES = [
    _Choice(0, 0, 0), _Choice(1, 0, 0), _Choice(1, 0, 1), _Choice(1, 1, 1), _Choice(1, 0, 0, 1),
    _Choice(1, 0, 1, 1), _Choice(2, 0, 0), _Choice(1, 0, 2), _Choice(2, 0, 2), _Choice(0, 0, 0, 1, 1),
    _Choice(1, 1, 2), _Choice(2, 1, 2), _Choice(1, 0, 0, 1, 1), _Choice(1, 2, 2, 0, 1),
]  # fmt: skip


class _Attempt:
    """The three identities for one choice of templates and of the rate."""

    def __init__(self, ansatz: Ansatz, templates: list[Expr], rate: Expr, prover: Prover) -> None:
        self.ansatz, self.parts, self.prover = ansatz, [ansatz.gap, *(-e for e in templates)], prover
        n, identities, self.scales = ansatz.n, [], []
        for k in (BASE, STEP, FINAL):
            sheet = ansatz.sheet(k)
            wanted: dict[Any, Expr] = {}
            for j, e in enumerate(self.parts):
                if k == STEP:
                    wanted |= {(j, 1): at(e, n, n + 1), (j, 0): -(rate * e)}
                elif k == BASE or j:
                    wanted[j, 0] = at(e, n, ansatz.first) if k == BASE else -at(e, n, ansatz.N)
            scale, (*terms, assumed) = cleared(
                *map(sheet.reader.form, [*wanted.values(), rate if k == STEP else num(1)])
            )
            # A step has no use for what is known at the start of the run.
            sheet.gather(every_pair=True, about=n.value if k == STEP else "")
            prover.spend(2 + len(sheet.known) // 3 + len(terms) // 2)
            identities.append(Identity(sheet, dict(zip(wanted, terms, strict=True))))
            self.scales.append((scale, RING.from_dict({powers: c for (powers, _), c in assumed.items()})))
        self.length = identities[FINAL].sheet.reader.field.form(ansatz.N - ansatz.first).top
        self.search = Search(ansatz.orthant, identities, [ansatz.unit, *generators(self.length)])
        self.varying = {u for k in (BASE, STEP) for u, d in enumerate(self.search.natural(k)) if d}
        self.varying -= {u for u in self.varying if ansatz.orthant.units[u].expression.op == "pow"}

    def _monomial(self, k: int, shift: int, powers: Powers) -> fmpq_mpoly:
        """A coefficient of V, at the index that an identity speaks of."""
        unit = self.ansatz.unit
        index = (RING.constant(0), RING.gen(unit) + shift, self.length)[k]
        rest = RING.term(exp_vec=[0 if u == unit else d for u, d in enumerate(powers)])
        return rest * index ** powers[unit] if powers[unit] else rest

    def solve(self, choice: _Choice) -> Potential | None:
        search, program, unit = self.search, Program(), self.ansatz.unit
        least = degree(search.targets[STEP][0, 0])
        own = [choice.others * (u in self.varying) for u in range(len(ONE))]
        wider = [d + least[u] * (u in self.varying) for u, d in enumerate(own)]
        own[unit], wider[unit] = choice.multiple, choice.rest
        tops = [tuple(map(max, ONE, ONE, *map(degree, known))) for known in search.known]
        for j in range(len(self.parts)):
            for powers in box(wider if j else own):
                column: dict[Any, fmpq] = defaultdict(fmpq)
                for k, targets in enumerate(search.targets):
                    for shift in (0, 1):
                        terms: Terms = targets.get((j, shift), {})
                        for by, c in self._monomial(k, shift, powers).terms() if terms else ():
                            by = tuple(map(int, by))
                            for row, x in shifted(terms, by, k).items():
                                column[row] -= c * x
                (program.free if j else program.positive)["y", j, powers] = {
                    r: x for r, x in column.items() if x
                }
        for k, powers, _ in (
            row for kind in (program.free, program.positive) for c in kind.values() for row in c
        ):
            tops[k] = tuple(map(max, tops[k], powers))
        program.wanted = {name for name in program.positive if not name[2][unit]}
        for k, top in enumerate(tops):
            search.add_right_side(program, k, tuple(d + choice.extra * bool(d) for d in top))
        solution = solve(program, self.prover.spend)
        return None if solution is None else self._potential(solution)

    def _potential(self, solution: Solution) -> Potential:
        ansatz, search, units = self.ansatz, self.search, self.ansatz.orthant.units
        coefficients: dict[int, list[Expr]] = defaultdict(list)
        multiple = []
        gens = [self.length if u == ansatz.unit else x for u, x in enumerate(RING.gens())]
        for name, c in solution.multiples.items():
            if c and name[0] == "y":
                _, j, flat = name
                powers = search.grading.restored(flat, (1, ("y", j)))
                factors = [
                    u.expression**k if k != 1 else u.expression
                    for u, k in zip(units, powers, strict=False)
                    if k
                ]
                coefficients[j].append(product([num(fraction(c)), *factors]))
                if not j:
                    moved = (
                        self.scales[FINAL][0]
                        * ansatz.bottom.compose(*gens)
                        * self.length ** flat[ansatz.unit]
                    )
                    multiple += search.weight(
                        moved, tuple(0 if u == ansatz.unit else k for u, k in enumerate(powers)), c
                    )
        check_edges(ansatz.orthant, [multiple])
        claim = le(0, total(total(found) * self.parts[j] for j, found in sorted(coefficients.items())))
        invariant = tidied(ansatz.stepping.showing(claim)).conclusion

        def fields(k: int, assumed: Expr | None) -> dict[str, Any]:
            scale, weight = (search.weight(p, ONE, fmpq(1)) for p in self.scales[k])
            further = [] if assumed is None else [(assumed, weight)]
            return search.fields(k, solution, [multiple if k == FINAL else scale], further)

        used = at(invariant, ansatz.n, ansatz.N)
        return Potential(
            ansatz.n, invariant, fields(BASE, None), fields(STEP, invariant), fields(FINAL, used)
        )


def potentials(
    goal: Goal, N: Expr, first: int, depth: int, plain: bool, prover: Prover
) -> Iterator[Potential]:
    """Raises ``Undecided`` if the claim is of no form that is known."""
    ansatz = Ansatz(goal, N, first, depth, plain)
    attempts: dict[tuple[int, Expr], _Attempt] = {}
    for rate, choice in product_of(ansatz.rates, _CHOICES):
        # A rate that is a power leaves no room for polynomials in the index.
        geometric = rate is not num(1) and (choice.multiple or choice.rest)
        if geometric or (key := (goal, depth, plain, rate, choice)) in prover.exhausted:
            continue
        with suppress(Undecided):
            templates = ansatz.templates(choice.level)
            if choice.level > 1 and templates == ansatz.templates(1):
                continue
            if (choice.level, rate) not in attempts:
                attempts[choice.level, rate] = _Attempt(ansatz, templates, rate, prover)
            attempt = attempts[choice.level, rate]
            if (attempt.varying - {ansatz.unit} or not choice.others) and (found := attempt.solve(choice)):
                yield found
        prover.exhausted.add(key)
