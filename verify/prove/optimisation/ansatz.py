"""What a potential may be made of: the claim's gap, and inner products and values of the state."""

from __future__ import annotations

from itertools import combinations_with_replacement

from verify.judge.kernel import Goal
from verify.language.classes import CLASSES, NORMS
from verify.language.domains import interval
from verify.language.errors import Undecided
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, fresh, rebuild, substitute, transform
from verify.language.shapes import same_shape
from verify.language.tree import Expr, node, num, var, walk
from verify.prove.optimisation.orthant import Orthant
from verify.prove.optimisation.sheets import Sheet, cleared
from verify.prove.optimisation.steps import indices, origins
from verify.symbolic.gram import laws
from verify.symbolic.gram.reader import PLACES, RUNS
from verify.symbolic.scalars.field import generators

BASE, STEP, FINAL = range(3)
_RANGED = (*RUNS, "sum")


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
                one_step = Sheet(self.orthant, self.stepping, OPERATORS[term.op].split(term.args)[1][-1])
                bottom = cleared(one_step.reader.form(at(lead, self.n, self.n + 1)))[0]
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
