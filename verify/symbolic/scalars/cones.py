"""Signs of algebraic expressions on cones, read from the coefficients of polynomials.

The unknowns and the number 1 are linear forms in a cone's coordinates, none of which is negative. A
polynomial in those with no negative coefficient is not negative. Roots are removed by comparing powers.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from flint import fmpq_mpoly, fmpq_mpoly_ctx

from verify.language.errors import TooCostly
from verify.language.tree import Expr
from verify.symbolic.scalars.field import MAX_WORK, Key, coefficients, generators
from verify.symbolic.scalars.rewriting import Rewriting
from verify.symbolic.scalars.signs import NONNEGATIVE, POSITIVE

MAX_UNKNOWNS = 12
MAX_DEGREE = 120


@dataclass(eq=False)
class Cone:
    """``images`` are the parent's coordinates in terms of this cone's. Those in ``positive`` are not 0."""

    parent: Cone | None
    images: list[fmpq_mpoly]
    positive: frozenset[int]
    seen: dict[Form, fmpq_mpoly] = field(default_factory=dict)
    signs: dict[tuple[Form, int, bool], bool] = field(default_factory=dict)

    def polynomial(self, form: Form) -> fmpq_mpoly:
        if form not in self.seen:
            before = self.parent.polynomial(form) if self.parent else form.homogeneous()
            self.seen[form] = before.compose(*self.images)
        return self.seen[form]

    def halves(self, i: int, j: int, ratio: int) -> list[Cone]:
        """Where ``ratio`` times coordinate i is at least coordinate j, and where it is less."""
        y = self.images[0].context().gens()
        first, second = list(y), list(y)
        first[i], first[j] = y[i] + y[j], ratio * y[j]
        second[j] = y[j] + ratio * y[i]
        return [Cone(self, first, self.positive - {i}), Cone(self, second, self.positive | {j})]


@dataclass
class Way:
    """A form as A + B r, where A is the ``rest``, B the ``weight``, r >= 0, and r^order is ``value``."""

    rest: Form
    weight: Form
    order: int
    value: fmpq_mpoly

    @cached_property
    def norm(self) -> Form:
        """A^k - (-B r)^k, but for positive factors."""
        a, b, k, space = self.rest.p, self.weight.p, self.order, self.rest.space
        if max(len(a), len(b)) ** k > MAX_WORK or max(a.total_degree(), b.total_degree()) * k > MAX_DEGREE:
            raise TooCostly("the limit on the size of a polynomial")
        p = a**k - (-b) ** k * self.value
        for factor in space.positives:
            while len(p) and not len((divided := divmod(p, factor))[1]):
                p = divided[0]
        return space.form(p)

    def has_sign(self, sign: int, cone: Cone, strictly: bool) -> bool:
        first, second = self.rest.has_sign(sign, cone), self.weight.has_sign(sign, cone)
        if first and second and self.rest.has_sign(sign, cone, strictly):
            return True
        # A term of the right sign that outweighs the other.
        return (first and self.norm.has_sign(sign**self.order, cone, strictly)) or (
            second and self.norm.has_sign(-((-sign) ** self.order), cone, strictly)
        )


class Form:
    """A polynomial in unknowns and roots, with the ``ways`` to remove a root that is under no other."""

    def __init__(self, space: Space, p: fmpq_mpoly) -> None:
        roots = [i for i in generators(p) if i in space.roots]
        self.space, self.p, self.has_roots, self.ways = space, p, bool(roots), list[Way]()
        for i in reversed(roots):
            (order, value), (rest, *terms) = space.roots[i], coefficients(p, i)
            if sum(not c.is_zero() for c in terms) == 1 and (i == roots[-1] or i not in space.nested):
                self.ways.append(Way(space.form(rest), space.form(terms[-1]), order, value ** len(terms)))

    def homogeneous(self) -> fmpq_mpoly:
        """With powers of the last unknown, which is 1."""
        degree = self.p.total_degree()
        return self.p.context().from_dict({(*m[:-1], degree - sum(m)): c for m, c in self.p.terms()})

    def has_sign(self, sign: int, cone: Cone, strictly: bool = False) -> bool:
        """Whether the form times 1 or -1 is seen to be at least 0, or above it, all over a cone."""
        key = self, sign, strictly
        if key not in cone.signs and self.has_roots:
            cone.signs[key] = any(way.has_sign(sign, cone, strictly) for way in self.ways)
        elif key not in cone.signs:
            p = cone.polynomial(self)
            signed = all(c > 0 for c in (p * sign).coeffs())
            cone.signs[key] = signed and (
                not strictly or any({i for i, k in enumerate(m) if k} <= cone.positive for m in p.monoms())
            )
        return cone.signs[key]


class Space:
    """Comparisons, each as the numerator and denominator of its right side less its left, where defined.

    ``orthants`` cover the values of the ``unknowns``, of which those in ``roots`` are no coordinates.
    """

    def __init__(self, algebra: Rewriting, comparisons: Sequence[Expr]) -> None:
        ratios = [algebra.form(c.args[1] - c.args[0]) for c in comparisons]
        self.unknowns, self.comparisons = list(algebra.atoms), comparisons
        if len(self.unknowns) > MAX_UNKNOWNS:
            raise TooCostly(f"the limit of {MAX_UNKNOWNS} unknowns in a cone")
        signs = [algebra.signs.sign(atom) for atom in self.unknowns]
        ring = fmpq_mpoly_ctx.get(("y", len(signs) + 1), "lex")
        y = ring.gens()
        images = [*y[:-1], *[ring.constant(0)] * (algebra.ring.nvars() - len(signs))]
        roots = {}
        for monomial, value in reversed(algebra.relations):
            (i, *others), inside = generators(monomial), generators(value)
            if not others and signs[i] <= NONNEGATIVE and all(j < i for j in inside):
                roots[i] = int(monomial.total_degree()), value
        for i, (order, value) in list(roots.items()):
            for j in generators(value):
                # The root of a variable takes its place as a coordinate.
                if value == algebra.ring.gen(j) and self.unknowns[j].op == "var" and images[j] == y[j]:
                    images[j] = y[i] ** order
                    del roots[i]
        self.roots = {i: (order, value.compose(*images, ctx=ring)) for i, (order, value) in roots.items()}
        self.positives = [
            v for i, (_, v) in self.roots.items() if signs[i] <= POSITIVE and not v.is_constant()
        ]
        self.nested = {j for _, value in self.roots.values() for j in generators(value)}
        self._forms: dict[Key, Form] = {}
        self.forms = [[self.form(p.compose(*images, ctx=ring)) for p in (r.top, r.bottom)] for r in ratios]
        ways = [
            (1,) if s <= NONNEGATIVE else (-1, 1) if 1 in s else (-1,) for s in (*signs, POSITIVE)
        ]  # fmt: skip
        nonzero = frozenset(i for i, s in enumerate((*signs, POSITIVE)) if 0 not in s)
        self.orthants = [
            Cone(None, [w * x for w, x in zip(way, y, strict=True)], nonzero) for way in product(*ways)
        ]

    def form(self, p: fmpq_mpoly) -> Form:
        """The form of a polynomial, with each root below its order."""
        for i, (order, value) in sorted(self.roots.items(), key=lambda item: -item[0]):
            if p.degrees()[i] >= order:
                root = p.context().gen(i)
                terms = (
                    c * root ** (j % order) * value ** (j // order) for j, c in enumerate(coefficients(p, i))
                )
                p = sum(terms, p * 0)
        if (key := Key([p])) not in self._forms:
            self._forms[key] = Form(self, p)
        return self._forms[key]

    def shows(self, place: int, cone: Cone, *, denied: bool = False) -> bool:
        """Whether the inequality at a place in the list holds, or fails, wherever it is defined in a cone."""
        (top, bottom), strictly = self.forms[place], (self.comparisons[place].op == "lt") != denied
        return any(
            bottom.has_sign(sign, cone) and top.has_sign(-sign if denied else sign, cone, strictly)
            for sign in (1, -1)
        )

    def excludes(self, cone: Cone) -> bool:
        """Whether one of the inequalities after the first fails."""
        return any(self.shows(place, cone, denied=True) for place in range(1, len(self.forms)))
