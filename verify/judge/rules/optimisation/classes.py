"""Claims about a method over classes, from the inequalities of those classes at the points that it visits.

The rule lists the ``conditions`` that it uses and the ``points`` that it reads, each an expression with the
name of the member visited there, or with none for a plain vector. It unrolls runs from their start, or from
the index ``origin``. ``values`` are equations for parameters.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, TypeAlias

from flint import fmpq, fmpq_mat

from verify.judge.kernel import Goal, Refused, Step, require, rule, term
from verify.judge.rules.conditions import is_definite, scalar
from verify.language.definedness import conditions as definedness
from verify.language.logic import normal
from verify.language.rewrite import core
from verify.language.tree import Expr, eq, le, lt, node, var
from verify.symbolic.gram import laws
from verify.symbolic.gram.forms import Form, Parameters
from verify.symbolic.gram.reader import Reader

Powers: TypeAlias = Sequence[int]  # of the units
Weight: TypeAlias = Sequence[tuple[Fraction, Powers]]
# The law, the positions of its points or conditions, which of its inequalities is meant, and its weight.
Fact: TypeAlias = tuple[
    Literal["between", "holds", "minimum", "orthogonal", "dual", "smooth"], Sequence[int], int, Weight
]
# w, q and G in w qᵀ G q. Each vector of q combines the new unknowns of some points.
Square: TypeAlias = tuple[
    Powers, Sequence[Sequence[tuple[Fraction, Powers, int]]], Sequence[Sequence[Fraction]]
]


def _step(goal: Goal, reader: Reader) -> Step:
    """The side conditions, less those that signs settle."""
    left: dict[Expr, None] = {}
    for need in map(core, reader.field.needs):
        unseen = [] if need.op == "defined" or reader.field.signs.holds(normal(need)) else [need]
        inner = need.args[0] if need.op == "defined" else need
        if need not in goal.hypotheses:
            open_ = (c for c in definedness(inner) if not reader.field.signs.holds(normal(c)))
            left |= dict.fromkeys(unseen or open_)
    return Step(tuple(map(goal.showing, left)))


class _Weights:
    """Polynomials with positive coefficients in *units*, which are shown not to be negative."""

    def __init__(self, goal: Goal, reader: Reader, units: Sequence[tuple[Expr, bool]]) -> None:
        self.field, self.strict = reader.field, [strict for _, strict in units]
        expressions = [scalar(goal, e) for e, _ in units]
        self.units = [reader.constant(e).terms.get((), self.field.number(0)) for e in expressions]
        self.field.need(
            *((lt if strict else le)(0, e) for e, strict in zip(expressions, self.strict, strict=True))
        )

    def monomial(self, c: Fraction, powers: Powers) -> Form:
        require(len(powers) == len(self.units), "a monomial has other units")
        require(
            all(k >= 0 or strict for k, strict in zip(powers, self.strict, strict=True)), "a unit may be 0"
        )
        found = self.field.number(c)
        for unit, k in zip(self.units, powers, strict=True):
            found = found * unit**k if k else found
        return Form([((), found)])

    def form(self, weight: Weight) -> Form:
        require(all(c > 0 for c, _ in weight), "a weight may be negative")
        return sum((self.monomial(c, powers) for c, powers in weight), Form())

    def positive(self, weight: Weight) -> bool:
        return any(all(s or not k for k, s in zip(powers, self.strict, strict=True)) for _, powers in weight)


@rule("optimisation.weigh", "inequalities of function classes")
def weigh(
    goal: Goal,
    *,
    conditions: Sequence[Expr],
    points: Sequence[tuple[Expr, str]],
    units: Sequence[tuple[Expr, bool]],
    multiples: Sequence[Weight],
    facts: Sequence[Fact],
    squares: Sequence[Square],
    values: Sequence[tuple[str, Expr]] = (),
    origin: Expr | None = None,
    plain: bool = False,
) -> Step:
    """A positive multiple of the conclusion's gap is a sum of known inequalities and squares, with weights.

    Where the conclusion offers alternatives, each has its own multiple. A unit comes with whether it is
    positive.
    """
    known = {name: scalar(goal, value) for name, value in values}
    require(all(value.free.isdisjoint(known) for value in known.values()), "the values form a cycle")
    reader = Reader(Parameters(goal, known, None if origin is None else scalar(goal, origin)), plain=plain)
    assumed = [term(goal, condition, "truth") for condition in conditions]
    reader.field.need(*assumed, *(eq(scalar(goal, var(name)), value) for name, value in known.items()))
    reader.field.need(*[node("defined", origin)] if origin is not None else ())
    for condition in assumed:
        reader.assume(condition)
    visits = [reader.visit(term(goal, e, e.kind), member) for e, member in points]
    weights, options = _Weights(goal, reader, units), laws.alternatives(goal.conclusion)
    require(len(multiples) == len(options), "each alternative needs its multiple")
    terms = [
        -weights.form(m) * laws.gaps(reader, c, assumed=False)[0]
        for m, c in zip(multiples, options, strict=True)
    ]
    # Were every alternative false, some term would be positive and none negative.
    decisive = any(c.op == "le" and weights.positive(m) for m, c in zip(multiples, options, strict=True))
    for law, places, which, weight in facts:
        limits = [len(assumed if law in ("holds", "minimum", "smooth") else visits), *[len(visits)] * 3]
        require(which >= 0 and all(0 <= i < n for i, n in zip(places, limits, strict=False)), "no such place")
        match law, places:
            case "between", (i, j):
                found = laws.between(reader, visits[i], visits[j])
            case "minimum", (c, i):
                found = laws.above_minimum(reader, assumed[c], term(goal, points[i][0].args[-1]))
            case "orthogonal", (i,):
                found = laws.orthogonal(reader, term(goal, points[i][0]))
            case "dual", (i, k):
                found = laws.dual(reader, visits[i], visits[k], points[k][0])
            case "smooth", (c, i, j, *others) if len(others) < 2:
                found = laws.smooth(reader, assumed[c], *(visits[k] for k in (i, j, *others)))
            case "holds", (c,):
                found = laws.gaps(reader, assumed[c], assumed=True)
                decisive = decisive or (assumed[c].op == "lt" and weights.positive(weight))
            case _:
                raise Refused("the law takes other places")
        require(which < len(found), "the law has no such inequality")
        terms.append(weights.form(weight) * found[which])
    for powers, members, rows in squares:
        gram = fmpq_mat([[fmpq(x.numerator, x.denominator) for x in row] for row in rows])
        require(gram.nrows() == len(members) and is_definite(gram), "a Gram matrix is not positive definite")
        q = [
            sum((weights.monomial(c, k) * visits[i].new for c, k, i in member), Form()) for member in members
        ]
        for vector, row in zip(q, rows, strict=True):
            entries = zip(q, map(reader.field.number, row), strict=True)
            image = Form((key, a * x) for other, x in entries for key, a in other.terms.items())
            terms.append(weights.monomial(Fraction(1), powers) * vector @ image)
    require(decisive, "every weight may vanish")
    rest = Form(item for form in terms for item in form.terms.items())
    require(all(map(reader.field.vanishes, rest.terms.values())), "the terms do not add up")
    return _step(goal, reader)
