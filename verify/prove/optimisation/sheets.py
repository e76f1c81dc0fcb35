"""A goal as polynomials in the units and the unknowns, with all that is known at the points it visits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly

from verify.judge.kernel import Goal
from verify.language.domains import membership
from verify.language.errors import Undecided, Undefined
from verify.language.logic import normal, parts
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, substitute
from verify.language.shapes import same_shape
from verify.language.tree import Expr, infinity, lt
from verify.prove.optimisation import norms
from verify.prove.optimisation.orthant import MAX_UNITS, RING, Field, Orthant, is_positive
from verify.symbolic.gram import laws
from verify.symbolic.gram.forms import Form, Key
from verify.symbolic.gram.reader import PLACES, RUNS, Reader, Visit, is_parameter

Powers: TypeAlias = tuple[int, ...]
Terms: TypeAlias = dict[tuple[Powers, Key], fmpq]
ONE: Powers = (0,) * MAX_UNITS
_FEW_VISITS = 4


def cleared(*forms: Form) -> tuple[fmpq_mpoly, list[Terms]]:
    """A common denominator, and the forms times it."""
    bottoms = [c.bottom for form in forms for c in form.terms.values() if not c.bottom.is_one()]
    common = reduce(lambda a, b: a if a == b else a * (b / a.gcd(b)), bottoms, RING.constant(1))
    if not is_positive(common):
        raise Undecided("a denominator has no known sign")
    return common, [
        {
            (powers, key): x
            for key, c in form.terms.items()
            for powers, x in monomials(c.top * (common / c.bottom))
        }
        for form in forms
    ]


def monomials(p: fmpq_mpoly) -> Iterator[tuple[Powers, fmpq]]:
    return ((tuple(map(int, powers)), c) for powers, c in p.terms())


@dataclass(frozen=True)
class Known:
    """A fact as the rule names it, and its ``terms``, which are its form times ``scale``.

    The inequality ``opposite``, if there is one, has the negative of this form.
    """

    law: str
    places: tuple[int, ...]
    which: int
    scale: fmpq_mpoly
    terms: Terms
    opposite: int | None


class Sheet:
    """One goal as forms. Read the targets through ``reader``, and then ``gather`` what is known."""

    def __init__(self, orthant: Orthant, goal: Goal, origin: Expr | None, *, plain: bool = False) -> None:
        self.orthant, self.goal, self.origin = orthant, goal, origin
        self.reader = Reader(Field(orthant, goal, origin), plain=plain)
        # A minimiser comes first, since each later point is measured from the first.
        self.conditions = [h for h in goal.hypotheses if h.op in PLACES]
        self.conditions += [h for h in goal.hypotheses if h.op == "eq" and h.args[0].shape]
        for h in goal.hypotheses:
            if (
                origin is not None
                and h.op == "forall"
                and h.args[1].op == "integers"
                and h.args[2].op in PLACES
            ):
                self.conditions += self._at(h, [origin])
        for condition in self.conditions:
            self.reader.assume(condition)
        self.known: list[Known] = []
        self._seen: set[frozenset[Any]] = set()

    def gather(self, *, every_pair: bool, about: str = "") -> bool:
        """Says whether any pair of visits was left out. ``about`` is a variable that a visit must mention."""
        for h in (*self.goal.hypotheses, *self._instances(), lt(0, 1)):
            if (
                h not in self.conditions
                and h.op in ("lt", "le", "eq")
                and (h is lt(0, 1) or not _of_parameters(h))
            ):
                with suppress(Undecided, Undefined):
                    forms = laws.gaps(self.reader, h, assumed=True)
                    self.conditions.append(h)
                    self._add("holds", (len(self.conditions) - 1,), forms, paired=h.op == "eq")
        for i, (source, _) in enumerate(list(self.reader.sources)):
            if source.op == "line_search":
                self._add("orthogonal", (i,), laws.orthogonal(self.reader, source), paired=True)
        for law, places, forms in norms.facts(self.reader, self.conditions):
            self._add(law, places, forms)
        groups: dict[str, dict[int, tuple[int, Expr, Visit]]] = defaultdict(dict)
        for i, ((source, member), visit) in enumerate(self.reader.sources.items()):
            if member and (not about or about in source.free or source.op in PLACES):
                groups[member].setdefault(id(visit), (i, source, visit))
        skipped = False
        asked = {id(visit) for (source, _), visit in self.reader.sources.items() if source.op != "call"}
        for member, group in groups.items():
            near = every_pair or len(group) <= _FEW_VISITS
            weak = self.reader.plain and self.goal.domains[member].op == "smooth_strongly_convex"
            for (a, (i, p_source, p)), (b, (j, q_source, q)) in product(enumerate(group.values()), repeat=2):
                if not (near or abs(a - b) <= 1 or p_source.op in PLACES or q_source.op in PLACES):
                    skipped = True
                elif q.g is not None and (id(q) in asked or not weak) and (a != b or len(group) == 1):
                    # Plainly read, such a function only lies between two quadratics at each gradient in use.
                    forms = laws.between(self.reader, p, q)
                    self._add("between", (i, j), [Form(), *forms[1:]] if weak else forms)
            self._minima(member, [(i, source) for i, source, _ in group.values()])
        return skipped

    def _minima(self, member: str, sources: list[tuple[int, Expr]]) -> None:
        """Where convexity does not already say that a minimiser is one."""
        if self.reader.record(member)[0].monotone and not self.goal.domains[member].value:
            return
        for c, least in enumerate(self.conditions):
            for i, source in sources if least.op == "minimises" and member in least.free else ():
                with suppress(Undecided):
                    if source.op in ("call", "grad"):
                        self._add("minimum", (c, i), laws.above_minimum(self.reader, least, source.args[-1]))

    def _instances(self) -> list[Expr]:
        """Universal hypotheses, at the points that were visited and at the indices that were read."""
        visits = [e for e, member in self.reader.sources if member and e.op not in PLACES]
        points = [e.args[-1] if e.op in ("call", "grad", "image") else e for e in visits]
        terms = [e for e in self.reader.forms if e.op in (*RUNS, "term") and e.shape]
        found = []
        for h in self.goal.hypotheses:
            if h.op == "forall" and h.args[1].op in ("vectors", "matrices"):
                found += self._at(h, points)
            elif h.op == "forall" and h.args[1].op == "integers":
                streams = [e for e in terms if e.op == "term" and e.args[0].value in h.free]
                found += self._at(h, [OPERATORS[e.op].split(e.args)[1][-1] for e in streams or terms])
        return [part for instance in found for part in parts(instance, "and")]

    def _at(self, universal: Expr, values: list[Expr]) -> list[Expr]:
        x, domain, body = universal.args
        fitting = [v for v in dict.fromkeys(values) if same_shape(v.shape, x.shape)]
        signs = self.reader.field.signs
        inside = (v for v in fitting if v.shape or all(signs.holds(core(c)) for c in membership(v, domain)))
        return [normal(core(substitute(body, {x.value: v}))) for v in inside]

    def _add(self, law: str, places: tuple[int, ...], forms: list[Form], *, paired: bool = False) -> None:
        for which in range(0, len(forms), 1 + paired):
            if forms[which].terms:
                scale, (terms,) = cleared(forms[which])
                size = max(abs(x) for x in terms.values())
                terms = {row: x / size for row, x in terms.items()}
                if (key := frozenset(terms.items())) not in self._seen:
                    self._seen.add(key)
                    self.known.append(
                        Known(law, places, which, scale / size, terms, which + 1 if paired else None)
                    )

    def vectors(self) -> dict[int, int]:
        """Each unknown vector, with the position of the point that brought it."""
        found: dict[int, int] = {}
        for position, visit in enumerate(self.reader.sources.values()):
            if len(visit.new.terms) == 1 and next(iter(visit.new.terms.values())).constant() == 1:
                found.setdefault(next(iter(visit.new.terms))[0], position)
        return found


def _of_parameters(comparison: Expr) -> bool:
    return all(is_parameter(side) or infinity(side) for side in comparison.args)
