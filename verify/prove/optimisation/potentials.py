"""The search for a potential V(n) that is not negative at the start, stays so, and bounds the claim's gap.

V is a multiple of the gap at N = n, less a combination U of inner products and values of the state. One
program asks for V(first) ≥ 0, V(n + 1) ≥ ρ V(n) and U ≥ 0, with polynomials for the unknown coefficients.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations_with_replacement
from itertools import product as product_of
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly

from verify.judge.kernel import Goal
from verify.judge.rules.sequences.induction import tidied
from verify.language.classes import CLASSES, NORMS
from verify.language.domains import interval
from verify.language.errors import Undecided
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, fresh, rebuild, substitute, transform
from verify.language.shapes import same_shape
from verify.language.tree import Expr, le, node, num, product, total, var, walk
from verify.prove.engine import Prover
from verify.prove.optimisation.identities import Identity, Search, box, degree, shifted
from verify.prove.optimisation.orthant import RING, Orthant
from verify.prove.optimisation.sheets import ONE, Powers, Sheet, Terms, cleared
from verify.prove.optimisation.steps import check_edges, indices, origins
from verify.prove.solvers.cones import Program, Solution, solve
from verify.symbolic.gram import laws
from verify.symbolic.gram.reader import PLACES, RUNS
from verify.symbolic.scalars.field import fraction, generators

BASE, STEP, FINAL = range(3)
_RANGED = (*RUNS, "sum")


@dataclass(frozen=True)
class Potential:
    """An ``invariant`` about ``index``, and the fields of the rule for its start, its step and its use."""

    index: Expr
    invariant: Expr
    base: dict[str, Any]
    step: dict[str, Any]
    final: dict[str, Any]


def at(e: Expr, index: Expr, value: Expr | int) -> Expr:
    return core(substitute(e, {index.value: value if isinstance(value, Expr) else num(value)}))


def moving(claim: Expr, N: Expr, n: Expr) -> Expr:
    """The claim at n. Where N also sets the steps or the terms of a sum, only the lengths change."""
    parts = (OPERATORS[e.op].split(e.args)[2] for e in walk(claim) if e.op in _RANGED)
    if not any(N.value in body.free for bodies in parts for body in bodies):
        return at(claim, N, n)

    def change(e: Expr) -> Expr:
        if e.op not in _RANGED:
            return e
        bound, (*before, last), inside = OPERATORS[e.op].split(e.args)
        return rebuild(e, [*bound, *before, at(last, N, n), *inside])

    return transform(claim, change)


def states(claim: Expr, index: Expr) -> list[Expr]:
    """The terms at an index of every sequence of arrays that the claim rests on."""
    found = []
    for e in walk(claim):
        if e.op in RUNS and e.free - OPERATORS[e.op].split(e.args)[1][-1].free <= claim.free:
            bound, (*before, _), inside = OPERATORS[e.op].split(e.args)
            # The sequence that the claim speaks of comes first.
            positions = [*range(len(inside)), e.value] if e.op == "system" else [None]
            found += [node(e.op, *bound, *before, index, *inside, value=i) for i in positions]
    return [e for e in dict.fromkeys(reversed(found)) if e.shape]


class Ansatz:
    """The forms of V for one claim, with runs unrolled from one depth."""

    def __init__(self, goal: Goal, N: Expr, first: int, depth: int, plain: bool) -> None:
        self.goal, self.N, self.first, self.depth, self.plain = goal, N, first, depth, plain
        self.stepping, self.n = goal.introducing(
            fresh(var("n"), goal.domains), interval(first, integers=True)
        )
        self.claim = moving(goal.conclusion, N, self.n)
        self.orthant = Orthant(self.stepping)
        if (origin := origins(self.stepping.showing(self.claim))[-depth]) is None:
            raise Undecided("the claim has no index")
        self.origin = origin
        sheet = self.sheet(STEP)
        (self.unit,) = generators(sheet.reader.field.form(self.n - first).top)
        small, large = laws.compared(self.claim)[1]
        self.bottom = cleared(sheet.reader.form(large - small))[0]
        self.gap = core(self.orthant.polynomial(self.bottom) * (large - small))
        self.rates = self._rates(large - small, small is not self.claim.args[0])
        self.basis = self._basis(sheet)

    def sheet(self, k: int) -> Sheet:
        origin = (None, self.origin, at(self.origin, self.n, self.N))[k]
        return Sheet(self.orthant, self.stepping if k == STEP else self.goal, origin, plain=self.plain)

    def _rates(self, gap: Expr, squared: bool) -> list[Expr]:
        """The factors by which the powers in the claim shrink at each step, and 1."""
        field, found = self.sheet(STEP).reader.field, []
        for e in walk(gap):
            if e.op == "pow" and self.n.value in e.args[1].free and e.free <= self.stepping.domains.keys():
                steps = field.whole(at(e.args[1], self.n, self.n + 1) - e.args[1])
                found += [core(e.args[0] ** (steps * (1 + squared)))] if steps else []
        return list(dict.fromkeys([*found[:1], num(1)]))

    def _basis(self, sheet: Sheet) -> list[Expr]:
        """The state as vectors that no translation moves, each with the denominators of its step cleared."""
        start, field = self.sheet(BASE).reader, sheet.reader.field
        ahead = max(field.whole(index - self.origin) or 0 for index in indices(self.stepping, self.claim))
        terms = [
            e for k in range(ahead, -1, -1) for e in states(self.claim, field.simplified(self.origin + k))
        ]
        places = [
            h.args[0] for h in self.goal.hypotheses if h.op in PLACES or (h.op == "eq" and h.args[0].shape)
        ]
        points = [
            e for e in walk(*places, self.claim) if e.op == "var" and e.shape and e.value in self.goal.domains
        ]
        begun = frozenset().union(*(term.free for term in terms))
        self.centre = next((x for x in points if x.value not in begun), points[0] if points else None)
        self.starts = [
            x for x in dict.fromkeys(points) if x is not self.centre and x.value in self.claim.free
        ]
        basis, self.positions = [], list[Expr]()
        for term in terms:
            form = start.form(OPERATORS[term.op].split(term.args)[1][term.value or 0]).terms
            anchors = (v.new for (e, _), v in start.sources.items() if e.op in ("var", "lmo", "line_search"))
            weight = sum(
                (form[key] for new in anchors for key in new.terms if key in form), start.field.number(0)
            )
            if weight.constant() != 1 or self.centre is None or not same_shape(term.shape, self.centre.shape):
                basis.append(term)
            elif not self.positions:
                basis.append(term - self.centre)
            else:
                lead = term - self.positions[0]
                bottom = cleared(sheet.reader.form(at(lead, self.n, self.n + 1)))[0]
                basis.append(at(self.orthant.polynomial(bottom), self.n, self.n - 1) * lead)
            self.positions += [term] * (basis[-1] is not term)
        steps = (body for term in terms for body in OPERATORS[term.op].split(term.args)[2])
        anchored = frozenset().union(*(body.free for body in steps))
        basis += [x - self.centre for x in self.starts if x.value in anchored and self.centre is not None]
        forms = [sheet.reader.form(v).terms for v in basis]
        return [v for i, v in enumerate(basis) if forms[i] and forms[i] not in forms[:i]]

    def templates(self, level: int) -> list[Expr]:
        """The parts of U: none, then from the iterates, then from the oracles' answers at them too."""
        if not level:
            return []
        vectors, numbers = list(self.basis), [num(1)]
        members = [
            self.goal.variable(name)
            for name, d in self.goal.variables
            if d.op in CLASSES and name in self.claim.free
        ]
        fixed = [e for e in walk(self.claim) if e.op == "call" and e.free <= self.goal.domains.keys()]
        for f in members:
            record = CLASSES[self.goal.domains[f.value].op]
            fitting = [x for x in self.positions if same_shape(x.shape, f.shape)]
            valued = [e for e in fixed if e.args[0] is f]
            if record.members == "function" and fitting and self.centre is not None:
                valued += [
                    node("call", f, x)
                    for x in fitting[: 1 if level == 1 else None]
                    if record.total or self.depth
                ]
                numbers += [e - node("call", f, self.centre) for e in valued if e.args[1] is not self.centre]
            for x in fitting if level > 1 and record.total else ():
                answer = node("grad" if record.members == "function" else "image", f, x)
                # What a map that need not be monotone gives is a point too.
                vectors.append(answer - x if record.members == "operator" and not record.monotone else answer)
        if level > 1:
            asked = (e for e in walk(self.claim) if e.op in ("prox", "project", "resolvent"))
            vectors += [
                e - e.args[-1]
                for e in asked
                if self.n.value in e.free and e.free <= self.stepping.domains.keys()
            ]
        numbers += [
            node("dot", x - self.centre, x - self.centre)
            for x in self.starts
            if self.centre is not None and same_shape(x.shape, self.centre.shape)
        ]
        for f, norm in ((f, self.goal.domains[f.value].value) for f in members):
            # In another norm there are no inner products to speak of, only the lengths of errors.
            if norm and self.positions:
                slope, others = node("grad", f, self.positions[0]), [v for v in self.basis if v.op in RUNS]
                numbers += [node(NORMS[norm][1], v) for v in (slope, *others, *(slope - v for v in others))]
                vectors = []
        pairs = combinations_with_replacement(vectors, 2)
        numbers += [node("dot", a, b) for a, b in pairs if same_shape(a.shape, b.shape)]
        return list(dict.fromkeys(map(core, numbers)))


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
