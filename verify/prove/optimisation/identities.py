"""The search for weights that make known inequalities and squares add up to a target.

Each weight is a polynomial in the units with positive coefficients. A unit that only sets a scale is 1 during
the search, and its powers are restored afterwards from the degree of each unknown.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import product
from operator import add, sub
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mpoly

from verify.prove.optimisation.orthant import Orthant
from verify.prove.optimisation.sheets import ONE, Powers, Sheet, Terms, monomials
from verify.prove.solvers.cones import Block, Program, Solution, rational_kernel
from verify.prove.solvers.elimination import Elimination
from verify.symbolic.gram.reader import PLACES
from verify.symbolic.scalars.field import fraction

_ABOUT_CONDITIONS = ("holds", "minimum", "smooth")


@dataclass
class Identity:
    """Σ y·target = Σ weight·known + squares, where a target's name begins with that of its y."""

    sheet: Sheet
    targets: dict[Any, Terms]


class Grading:
    """The units that are set to 1, and for each the degree of every unknown, form and other unit."""

    def __init__(self, orthant: Orthant, identities: Sequence[Identity], counts: Sequence[int]) -> None:
        self.degrees: dict[int, dict[Any, fmpq]] = {}
        used = range(len(orthant.units))
        forms: list[tuple[int, Any, Terms]] = []
        for k, identity in enumerate(identities):
            forms += [(k, ("target", k, name), terms) for name, terms in identity.targets.items()]
            forms += [(k, ("known", k, i), known.terms) for i, known in enumerate(identity.sheet.known)]
        rows: set[tuple[Any, ...]] = {((("unit", u), 1),) for u in counts}
        for k, name, terms in forms:
            for powers, key in terms:
                row: dict[Any, int] = defaultdict(int, {("unit", u): powers[u] for u in used if powers[u]})
                for unknown in key:
                    row["vector" if len(key) == 2 else "number", k, unknown] += 1
                # A target's degree and that of its y add up to that of its identity.
                own = {("y", name[2][0]): 1, ("identity", k): -1} if name[0] == "target" else {name: -1}
                rows.add(tuple((row | own).items()))
        order = {"known": 0, "y": 1, "identity": 2, "number": 3, "vector": 4, "unit": 5}

        def rank(name: Any) -> int:
            return order[name[0]] + (name[0] == "unit" and orthant.units[name[1]].strict)

        ordered = sorted(rows, key=repr)
        equations = Elimination(({name: fmpq(c) for name, c in row} for row in ordered), rank)
        pivots = {pivot for pivot, _ in equations.solved}
        for u in used:
            if orthant.units[u].strict and ("unit", u) not in pivots:
                degrees = equations.completed({("unit", u): fmpq(1)})
                if all(x.q == 1 for x in degrees.values()):
                    self.degrees[u] = degrees

    def flat(self, terms: Terms) -> Terms:
        if not self.degrees:
            return terms
        return {
            (tuple(0 if u in self.degrees else k for u, k in enumerate(p)), key): x
            for (p, key), x in terms.items()
        }

    def restored(self, powers: Powers, *signed: tuple[int, Any]) -> Powers:
        """The monomial that flattens to this one, with a degree that combines those of some names."""
        found = list(powers)
        for u, degrees in self.degrees.items():
            others = sum((degrees["unit", v] * k for v, k in enumerate(powers) if k), fmpq())
            found[u] = int(sum((sign * degrees[name] for sign, name in signed), -others))
        return tuple(found)


def degree(terms: Terms) -> Powers:
    return tuple(map(max, ONE, *(powers for powers, _ in terms))) if terms else ONE


def box(top: Sequence[int]) -> Iterator[Powers]:
    return product(*(range(k + 1) for k in top))


def shifted(terms: Terms, by: Powers, k: int, sign: int = 1) -> dict[Any, fmpq]:
    """A form times a monomial, as a column in the rows of identity k."""
    if not any(by):
        return {(k, powers, key): x * sign for (powers, key), x in terms.items()}
    return {(k, tuple(map(add, powers, by)), key): x * sign for (powers, key), x in terms.items()}


def _row(k: int, weight: Powers, a: tuple[Powers, int], b: tuple[Powers, int]) -> Any:
    powers = weight if a[0] is ONE and b[0] is ONE else tuple(map(sum, zip(weight, a[0], b[0], strict=True)))
    return k, powers, (a[1], b[1]) if a[1] <= b[1] else (b[1], a[1])


class Search:
    """Builds the right sides of some identities, and reads a solution as the fields of the rule.

    ``counts`` are units that count steps, and so have no degree.
    """

    def __init__(self, orthant: Orthant, identities: Sequence[Identity], counts: Sequence[int] = ()) -> None:
        self.orthant, self.identities = orthant, identities
        self.grading = grading = Grading(orthant, identities, counts)
        self.targets: list[dict[Any, Terms]] = []
        self.known: list[list[Terms]] = []
        self.idle: list[dict[int, dict[int, fmpq]]] = []
        for identity in identities:
            forms = [
                grading.flat(t)
                for t in (*identity.targets.values(), *(k.terms for k in identity.sheet.known))
            ]
            self.idle.append(idle := _idle(forms))
            forms = [
                {row: x for row, x in terms.items() if idle.keys().isdisjoint(row[1])} for terms in forms
            ]
            self.targets.append(dict(zip(identity.targets, forms, strict=False)))
            self.known.append(forms[len(identity.targets) :])

    def natural(self, k: int) -> Powers:
        """The least degrees at which every form of an identity takes part."""
        return tuple(map(max, ONE, *map(degree, [*self.targets[k].values(), *self.known[k]])))

    def add_right_side(self, program: Program, k: int, top: Powers) -> None:
        """The facts and squares of identity k, up to these degrees."""
        squared: set[int] = set()
        for i, (known, terms) in enumerate(zip(self.identities[k].sheet.known, self.known[k], strict=True)):
            for powers in box(list(map(sub, top, degree(terms)))):
                columns = program.positive if known.opposite is None else program.free
                columns["known", k, i, powers] = shifted(terms, powers, k)
        for terms in (*self.known[k], *self.targets[k].values()):
            squared.update(unknown for _, key in terms if len(key) == 2 for unknown in key)
        for weight in box([min(1, d) for d in top]):
            halves = [
                ONE if p == ONE else p for p in box([(d - w) // 2 for d, w in zip(top, weight, strict=True)])
            ]
            members = [{(powers, unknown): fmpq(1)} for unknown in sorted(squared) for powers in halves]
            program.blocks.append(Block((k, weight), members, partial(_row, k, weight)))

    def weight(self, p: fmpq_mpoly, by: Powers, c: fmpq) -> list[tuple[Fraction, list[int]]]:
        count = len(self.orthant.units)
        return [(fraction(x * c), list(map(add, powers, by))[:count]) for powers, x in monomials(p)]

    def fields(
        self, k: int, solution: Solution, multiples: list[Any], further: Sequence[Any] = ()
    ) -> dict[str, Any]:
        """``multiples`` are those of the conclusion, and ``further`` pairs of a condition and its weight."""
        sheet, count, whole = self.identities[k].sheet, len(self.orthant.units), (1, ("identity", k))
        weights: dict[tuple[Any, ...], list[Any]] = defaultdict(list)
        for name, c in solution.multiples.items():
            if c and isinstance(name, tuple) and name[:2] == ("known", k):
                known, powers = sheet.known[name[2]], self.grading.restored(name[3], whole, (-1, name[:3]))
                which = known.which if c > 0 else known.opposite
                weights[known.law, known.places, which] += self.weight(known.scale, powers, abs(c))
        conditions = list(sheet.conditions)
        for condition, weight in further:
            weights["holds", (len(conditions),), 0] = weight
            conditions.append(condition)
        used = {places[0] for law, places, _ in weights if law in _ABOUT_CONDITIONS}
        kept = [i for i, c in enumerate(conditions) if i in used or c.op in PLACES or c.args[0].shape]
        facts = [
            (
                law,
                [kept.index(places[0]), *places[1:]] if law in _ABOUT_CONDITIONS else places,
                which,
                weight,
            )
            for (law, places, which), weight in weights.items()
        ]
        vectors, squares = sheet.vectors(), []
        for block, gram in solution.grams:
            if block.name[0] != k:
                continue
            members = []
            for member in block.members:
                letters = dict(member)
                for pivot, direction in self.idle[k].items():
                    for (powers, unknown), c in member.items():
                        letters[powers, pivot] = letters.get((powers, pivot), 0) - c * direction.get(
                            unknown, 0
                        )
                members.append(
                    [
                        (fraction(c), self.grading.restored(p, (-1, ("vector", k, v)))[:count], vectors[v])
                        for (p, v), c in letters.items()
                        if c
                    ]
                )
            weight = self.grading.restored(block.name[1], whole)[:count]
            squares.append((weight, members, [list(map(fraction, row)) for row in gram.tolist()]))
        found = {
            "conditions": [conditions[i] for i in kept],
            "points": list(sheet.reader.sources),
            "multiples": multiples,
            "facts": facts,
            "squares": squares,
            "values": list(self.orthant.values.items()),
            "origin": sheet.origin,
            "plain": sheet.reader.plain,
        }
        return with_units(found, self.orthant)


def with_units(fields: dict[str, Any], orthant: Orthant) -> dict[str, Any]:
    """The fields with the units that they use, and no others."""
    monomials = [p for weight in (*fields["multiples"], *(f[3] for f in fields["facts"])) for _, p in weight]
    for weight, members, _ in fields["squares"]:
        monomials += [weight, *(p for member in members for _, p, _ in member)]
    used = [u for u in range(len(orthant.units)) if any(p[u] for p in monomials)]

    def short(powers: Sequence[int]) -> list[int]:
        return [powers[u] for u in used]

    def shortened(terms: list[Any]) -> list[Any]:
        added: dict[tuple[int, ...], Fraction] = defaultdict(Fraction)
        for c, powers in terms:
            added[tuple(short(powers))] += c
        return [(c, list(powers)) for powers, c in added.items()]

    return fields | {
        "units": [(orthant.units[u].expression, orthant.units[u].strict) for u in used],
        "multiples": list(map(shortened, fields["multiples"])),
        "facts": [
            (law, list(places), which, shortened(terms)) for law, places, which, terms in fields["facts"]
        ],
        "squares": [
            (short(w), [[(c, short(p), i) for c, p, i in member] for member in members], gram)
            for w, members, gram in fields["squares"]
        ],
    }


def _idle(forms: list[Terms]) -> dict[int, dict[int, fmpq]]:
    """Directions in which the unknown vectors can move together with no effect, such as a translation."""
    unknowns = sorted({v for terms in forms for _, key in terms if len(key) == 2 for v in key})
    place = {v: i for i, v in enumerate(unknowns)}
    rows: dict[Any, int] = {}
    entries = [
        (rows.setdefault((n, powers, a), len(rows)), place[b], float(x))
        for n, terms in enumerate(forms)
        for (powers, key), x in terms.items()
        if len(key) == 2
        for a, b in (key, key[::-1])
    ]
    if not entries:
        return {}
    matrix = np.zeros((len(rows), len(unknowns)))
    *cells, values = zip(*entries, strict=True)
    np.add.at(matrix, tuple(cells), values)
    sizes, vectors = np.linalg.eigh(matrix.T @ matrix)
    kernel = rational_kernel(vectors[:, sizes < 1e-13 * sizes[-1]].T, (1e-9,))
    return {unknowns[p]: {unknowns[j]: c for j, c in vector.items()} for p, vector in kernel.items()}
