"""A claim at fixed numbers, as conditions that are linear in inner products and values.

Each answer of an oracle brings new unknowns. Where the conditions of a class are only necessary, the class is
narrowed: a line search gets fixed coefficients, and a Lipschitz monotone map turns each plane by one angle.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice, product
from typing import Any, TypeAlias

from flint import arb, fmpq

from verify.estimate.samples import midpoint
from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.point.ball import Point
from verify.evaluate.point.interpreter import Interpreter, Scope
from verify.language.classes import CLASSES, Class
from verify.language.errors import TooCostly, Undefined
from verify.language.logic import normal
from verify.language.operators import OPERATORS
from verify.language.tree import Expr, infinity, node
from verify.search.classes.settings import PLACES, Settings, is_noise_bound

MAX_CASES = 12
_ONE = fmpq(1)


class Form:
    """A number, by the unknowns that each term multiplies: none, one number, or two vectors."""

    def __init__(self, terms: Iterable[tuple[Any, fmpq]] = ()) -> None:
        found: dict[Any, fmpq] = {}
        for key, c in terms:
            found[key] = found[key] + c if key in found else c
        self.terms = {key: c for key, c in found.items() if c}

    def __add__(self, other: Form) -> Any:
        return type(self)([*self.terms.items(), *other.terms.items()])

    def __sub__(self, other: Form) -> Any:
        return self + other * fmpq(-1)

    def __mul__(self, factor: fmpq) -> Any:
        return type(self)((key, c * factor) for key, c in self.terms.items())


class Vector(Form):
    """A term's key is a coordinate, which is 0 unless planes are turned, and an unknown vector."""

    def __matmul__(self, other: Vector) -> Form:
        pairs = product(self.terms.items(), other.terms.items())
        return Form(((min(i, j), max(i, j)), a * b) for ((c, i), a), ((k, j), b) in pairs if c == k)


@dataclass(frozen=True)
class Length:
    """A sum of multiples of norms, and the rest of the sum."""

    parts: tuple[tuple[fmpq, Vector], ...]
    rest: Form


@dataclass(frozen=True)
class Extreme:
    greatest: bool
    parts: tuple[Any, ...]


@dataclass
class Visit:
    """It is ``stated`` if the claim names its point, which is then reached exactly, and ``spare`` while only
    its value has been used.
    """

    x: Vector
    g: Vector
    f: Form
    stated: bool = False
    spare: bool = False


@dataclass(frozen=True)
class Gap:
    """``more`` is at least ``less``, or equal to it."""

    less: Form
    more: Form
    equal: bool = False


Cases: TypeAlias = list[list[Gap]]


def _is_plain(x: Any) -> bool:
    """Whether it is a constant, or a multiple of one norm."""
    return (len(x.parts) == 1 and not x.rest.terms) if isinstance(x, Length) else x.terms.keys() <= {()}


def _all(conditions: Iterable[Cases]) -> Cases:
    return [[gap for part in case for gap in part] for case in islice(product(*conditions), MAX_CASES)]


def _any(conditions: Iterable[Cases]) -> Cases:
    return [case for cases in conditions for case in cases][-MAX_CASES:]


class Trace(AnalyticArithmetic):
    """``searches`` has the coefficients of each line search. Without them its answer is left free.

    ``turn`` has the cosine and the sine of the angle, and ``lengths`` guesses for the norms that are
    ``bounded`` from above in a sum. ``inexact`` says that a coefficient was rounded.
    """

    def __init__(
        self,
        settings: Settings,
        numbers: Point,
        *,
        searches: Sequence[Sequence[fmpq]] = (),
        turn: tuple[fmpq, fmpq] | None = None,
        lengths: Sequence[fmpq] = (),
    ) -> None:
        super().__init__(steps=60_000)
        self.settings, self.numbers, self.searches, self.turn = settings, numbers, searches, turn
        self.width, self.inexact = 1 if turn is None else 2, False
        self.lengths, self.bounded = lengths, list[Vector]()
        self.vectors: list[int] = []
        self.scalars: list[int] = []
        self.solved: dict[int, Form] = {}
        self.visits: dict[str, list[Visit]] = {name: [] for name in settings.open}
        self.moves: list[tuple[Vector, list[Vector]]] = []
        self.errors: dict[str, dict[int, Vector]] = {}
        self.gaps: list[Gap] = []
        # The minimisers of functions that are not convex.
        self.least: list[tuple[str, Visit]] = []
        self._answers: dict[Hashable, list[tuple[list[Vector], Visit]]] = {}
        self.start = self.scope(numbers)
        self.points = {
            name: self._vector() for name, d in settings.open.items() if d.op in ("vectors", "matrices")
        }
        self.offsets = {
            name: self._vector() for name, d in settings.open.items() if turn and d.op == "lipschitz_monotone"
        }
        self.start.values.update(self.points)  # type: ignore[attr-defined]

    def read(self, wanted: Expr) -> tuple[Cases, Cases]:
        """The cases in which the hypotheses hold, and those in which a condition does."""
        stated = [h for h in self.settings.hypotheses if h not in self.settings.plain]
        # What places a point goes first, so that later visits to it are seen to be the same.
        first = sorted(stated, key=lambda h: not (h.op in PLACES or (h.op == "eq" and bool(h.args[0].shape))))
        assumed = [self.cases(h, self.start) for h in first if not is_noise_bound(h)]
        shown = self.cases(normal(wanted), self.start)
        last = max((k for terms in self.errors.values() for k in terms), default=-1)
        for t, steps, body in (h.args for h in stated if is_noise_bound(h)):
            assumed.append(
                self.cases(
                    node("forall", t, node("integers", steps.args[0], last, value=(True, True)), body),
                    self.start,
                )
            )
        return _all(assumed), shown

    # Unknowns

    def _fresh(self, kind: list[int]) -> int:
        kind.append(len(self.vectors) + len(self.scalars))
        return kind[-1]

    def _vector(self) -> Vector:
        return Vector(((c, self._fresh(self.vectors)), _ONE) for c in range(self.width))

    def reduced(self, form: Any) -> Any:
        """Without the unknowns that an equation has given."""
        if isinstance(form, Vector):
            while given := [key for key in form.terms if key[1] in self.solved]:
                (c, j), terms = given[0], dict(form.terms)
                factor = terms.pop((c, j))
                form = Vector(
                    [*terms.items(), *(((c, i), a * factor) for (_, i), a in self.solved[j].terms.items())]
                )
            return form
        found: list[tuple[Any, fmpq]] = []
        for key, c in form.terms.items():
            if self.solved.keys().isdisjoint(key):
                found.append((key, c))
            elif len(key) == 1:
                found += (self.reduced(self.solved[key[0]]) * c).terms.items()
            else:
                u, v = (self.reduced(Vector([((0, j), _ONE)])) for j in key)
                found += ((u @ v) * c).terms.items()
        return Form(found)

    def _same(self, a: Vector, b: Vector) -> bool:
        return not self.reduced(a - b).terms if self.solved else a.terms == b.terms

    def _solve(self, zero: Vector) -> None:
        for c in range(self.width):
            terms = {j: a for (k, j), a in self.reduced(zero).terms.items() if k == c}
            if terms:
                factor = -1 / terms.pop(pivot := max(terms))
                self.solved[pivot] = Vector(((0, j), a * factor) for j, a in terms.items())

    # Values

    def number(self, x: Any) -> fmpq:
        if isinstance(x, arb):
            self.inexact, near = True, midpoint(x)
            return fmpq(near.numerator, near.denominator)
        if not isinstance(x, fmpq):
            raise TooCostly("a coefficient that depends on the run")
        return x

    def _form(self, x: Any) -> Any:
        return x if isinstance(x, Form | Length | Extreme) else Form([((), self.number(x))])

    def _scaled(self, x: Any, factor: fmpq) -> Any:
        if isinstance(x, Extreme):
            return Extreme(x.greatest == (factor > 0), tuple(self._scaled(part, factor) for part in x.parts))
        if isinstance(x, Length):
            return Length(tuple((c * factor, v) for c, v in x.parts), x.rest * factor)
        return self._form(x) * factor

    def _added(self, a: Any, b: Any) -> Any:
        for one, other in ((a, b), (b, a)):
            if isinstance(one, Extreme):
                return Extreme(one.greatest, tuple(self._added(part, other) for part in one.parts))
        if isinstance(a, Length) or isinstance(b, Length):
            a, b = (x if isinstance(x, Length) else Length((), self._form(x)) for x in (a, b))
            return Length(a.parts + b.parts, a.rest + b.rest)
        return self._form(a) + self._form(b)

    def value(self, e: Expr, scope: Scope) -> Any:
        scope = scope.home(e.free)
        if e not in scope.known:
            self.spend(1)
            scope.known[e] = self._computed(e, scope)
        return scope.known[e]

    def _computed(self, e: Expr, scope: Scope) -> Any:
        op = e.op
        if op in ("recur", "system"):
            return getattr(Interpreter, f"_{op}")(self, e, scope)
        if op in ("var", "num", "piecewise") or (e.kind == "number" and e.args and e.args[0].op == "fvar"):
            return (
                getattr(self, f"_{op}")(e, scope)
                if op in ("var", "num", "piecewise")
                else self._oracle(e, scope)
            )
        if op == "zeros":
            return Vector()
        if op == "sum" and (indices := self.indices(e.args[1], e.args[2], scope)) is not None:
            terms = [self.value(e.args[3], scope.bind((e.args[0], fmpq(k)))) for k in indices]
            if e.shape or not all(isinstance(term, fmpq | arb) for term in terms):
                return reduce(self._added, terms) if terms else Vector()
        if op == "largest":
            return self._largest(e.args[0], scope, _ONE)
        if op == "defined" and e.free & self.settings.open.keys():
            return True
        binder = OPERATORS[op].binds or op in ("and", "or", "defined")
        known = (scope.home(frozenset([name])).values.get(name) for name in e.free)
        if OPERATORS[op].binds and any(isinstance(value, Form | Length | Extreme) for value in known):
            raise TooCostly("an unknown under a binder")
        args = [] if binder else [self.value(a, scope) for a in e.args if not infinity(a)]
        if not any(isinstance(a, Form | Length | Extreme) for a in args):
            if e.shape or ("fvar" in e.ops and binder):
                raise TooCostly("a given array")
            special = getattr(self, f"_{op}", None)
            return special(e, scope) if special else self._strict(e, scope)
        if e.shape and op == "matmul":
            raise TooCostly("a product of matrices")
        return self._operation(op, args)

    def _largest(self, v: Expr, scope: Scope, sign: fmpq) -> Extreme:
        if v.op == "neg":
            return self._largest(v.args[0], scope, -sign)
        if v.op != "tabulate":
            raise TooCostly("the entries of a vector")
        k, size, body = v.args
        entries = (self.value(body, scope.bind((k, fmpq(i)))) for i in range(self.integer(size, scope)))
        return Extreme(True, tuple(self._scaled(entry, sign) for entry in entries))

    def _operation(self, op: str, args: list[Any]) -> Any:
        a, b = args[0], args[-1]
        match op:
            case "add" | "sub":
                return self._added(a, self._scaled(b, fmpq(1 if op == "add" else -1)))
            case "neg":
                return self._scaled(a, -_ONE)
            case "mul":
                return (
                    self._scaled(b, self.number(a))
                    if isinstance(a, fmpq | arb)
                    else self._scaled(a, self.number(b))
                )
            case "div" if self.number(b):
                return self._scaled(a, 1 / self.number(b))
            case "dot" | "matmul" if isinstance(a, Vector) and isinstance(b, Vector):
                return a @ b
            case "fro":
                return Length(((_ONE, a),), Form())
            case "pow" if isinstance(a, Length) and b == 2 and _is_plain(a):
                return (a.parts[0][1] @ a.parts[0][1]) * a.parts[0][0] ** 2
            case "min" | "max":
                return Extreme(op == "max", (self._form(a), self._form(b)))
            case "abs" if not isinstance(a, Vector):
                return Extreme(True, (a, self._scaled(a, -_ONE)))
        raise TooCostly(f"{op} of a term of the run")

    # Oracles

    def record(self, member: str) -> tuple[Class, list[fmpq]]:
        domain = self.settings.open[member]
        if domain.op not in CLASSES:
            raise TooCostly("a function of no class")
        inexact, parameters = self.inexact, [self.number(self.value(p, self.start)) for p in domain.args[1:]]
        self.inexact = inexact
        return CLASSES[domain.op], parameters

    def _visit(self, member: str, x: Vector, g: Vector, *, stated: bool = False) -> Visit:
        same = next((v for v in self.visits[member] if self._same(v.x, x)), None)
        valued = self.record(member)[0].members == "function"
        f = same.f if same else Form([((self._fresh(self.scalars),), _ONE)] if valued else [])
        self.visits[member].append(Visit(x, g, f, stated))
        return self.visits[member][-1]

    def _at(self, member: str, w: Vector, step: fmpq | int = 0, *, another: bool = False) -> Visit:
        """The visit with x + step g = w. Where there is a choice, ``another`` asks for one of its own."""
        record, parameters = self.record(member)
        if member in self.offsets and self.turn:
            cos, sin = (parameters[0] * c for c in self.turn)

            def turned(v: Vector, a: fmpq, b: fmpq) -> Any:
                return v * a + Vector(((1 - c, j), x * (-b if c else b)) for (c, j), x in v.terms.items())

            size = (1 + step * cos) ** 2 + (step * sin) ** 2
            x = turned(w - self.offsets[member] * fmpq(step), (1 + step * cos) / size, -step * sin / size)
            return Visit(x, turned(x, cos, sin) + self.offsets[member], Form())
        shared = step or record.only_slope or not another or self.inexact
        for visit in self.visits[member]:
            if (shared or visit.spare) and self._same(visit.x + visit.g * fmpq(step), w):
                visit.spare = visit.spare and not another
                return visit
            if step and record.members == "set" and self._same(visit.x, w):
                return self._visit(member, w, Vector())
        g = self._vector()
        visit = self._visit(member, w - g * fmpq(step), g, stated=not step and len(w.terms) == self.width)
        visit.spare = not (step or another)
        return visit

    def _oracle(self, e: Expr, scope: Scope) -> Any:
        member, args = e.args[0].value, [self.value(a, scope) for a in e.args[1:]]
        if e.op == "term":
            terms, k = self.errors.setdefault(member, {}), self.integer(e.args[1], scope)
            return terms[k] if k in terms else terms.setdefault(k, self._vector())
        if e.op in ("call", "image"):
            visit = self._at(member, args[0])
            return visit.f if e.op == "call" else visit.g
        if e.op in ("prox", "resolvent", "project"):
            if (step := self.number(args[0]) if args[1:] else _ONE) <= 0:
                raise Undefined("a step is not positive")
            return self._at(member, args[-1], step).x
        answers = self._answers.setdefault((e.op, member, len(args)), [])
        chosen = next((visit for known, visit in answers if all(map(self._same, known, args))), None)
        if chosen is None:
            answers.append((args, chosen := self._chosen(e.op, member, args)))
        return chosen.g if e.op == "grad" else chosen.x

    def _chosen(self, op: str, member: str, args: list[Vector]) -> Visit:
        visits = self.visits[member]
        if op == "line_search":
            x, *directions = args
            fixed = zip(directions, self.searches[len(self.moves)], strict=True) if self.searches else ()
            move = sum((v * c for v, c in fixed), Vector()) if self.searches else self._vector()
            visit = self._at(member, x + move)
            self.moves.append((move, directions))
            self.gaps += [
                Gap(Form(), visit.g @ v, True) for v in (*directions, *[move] * (not self.searches))
            ]
            return visit
        if op == "lmo":
            visit = self._visit(member, self._vector(), args[0] * -_ONE)
        else:
            visit = self._at(member, args[0], another=True)
        # A table answers from its first row that fits.
        fitting = (
            i
            for i, v in enumerate(visits)
            if self._same(*((v.g, visit.g) if op == "lmo" else (v.x, visit.x)))
        )
        place = next(fitting)
        visits[:] = [*visits[:place], visit, *(v for v in visits[place:] if v is not visit)]
        return visit

    # Conditions

    def cases(self, e: Expr, scope: Scope) -> Cases:
        """Of a condition in negation normal form. Each is sufficient, and together they may miss some."""
        if e.free.isdisjoint(self.settings.open):
            return [[]] if self.value(e, scope) else []
        match e.op:
            case "and" | "or":
                return self._joined(e, scope)
            case "forall" | "exists" if e.args[1].op == "integers" and "oo" not in e.args[1].ops:
                (low, high), closed = e.args[1].args, e.args[1].value
                span = range(
                    self.integer(low, scope) + (not closed[0]), self.integer(high, scope) + closed[1]
                )
                each = [self.cases(e.args[2], scope.bind((e.args[0], fmpq(k)))) for k in span]
                return _all(each) if e.op == "forall" else _any(each)
            case op if op in PLACES:
                self._placed(e, self.value(e.args[0], scope))
                return [[]]
            case "not" if e.args[0].op in PLACES:
                return self._displaced(e.args[0], self.value(e.args[0].args[0], scope))
            case "has_line_minimisers":
                return [[]]
            case "eq" | "ne" | "lt" | "le" if not any(map(infinity, e.args)):
                return self._compared(e.op, *(self._form(self.value(side, scope)) for side in e.args))
        raise TooCostly(f"the condition {e.op}")

    def _joined(self, e: Expr, scope: Scope) -> Cases:
        each: list[Cases] = []
        for part in e.args:
            # An equation among vectors cannot be solved for one alternative alone.
            if e.op == "or" and (part.op in PLACES or (part.op == "eq" and part.args[0].shape)):
                continue
            each.append(self.cases(part, scope))
            if each[-1] == ([] if e.op == "and" else [[]]):
                return each[-1]
        return _all(each) if e.op == "and" else _any(each)

    def _compared(self, op: str, a: Any, b: Any) -> Cases:
        if isinstance(a, Vector):
            if op == "ne":
                return [[Gap(Form(), (a - b) @ (a - b))]]
            self._solve(a - b)
            return [[]]
        if op == "ne":
            return _any([self._compared("lt", a, b), self._compared("lt", b, a)])
        if isinstance(a, Extreme) and op != "eq":
            return (_all if a.greatest else _any)([self._compared(op, part, b) for part in a.parts])
        if isinstance(b, Extreme) and op != "eq":
            return (_any if b.greatest else _all)([self._compared(op, a, part) for part in b.parts])
        if isinstance(a, Extreme) or isinstance(b, Extreme):
            raise TooCostly("an equation between extremes")
        if isinstance(a, Length) or isinstance(b, Length):
            if not (_is_plain(a) and _is_plain(b)) and op != "eq":
                return self._without_norms(self._added(b, self._scaled(a, -_ONE)))
            a, b = map(self._squared, (a, b))
        gap = self.reduced(b - a)
        if op == "lt" and not gap.terms:
            return []
        return [[Gap(a, b, op == "eq")]]

    def _squared(self, side: Any) -> Any:
        """The square, with the sign."""
        if not _is_plain(side):
            raise TooCostly("an equation between sums of norms")
        if isinstance(side, Length):
            ((factor, v),) = side.parts
            return (v @ v) * (factor * abs(factor))
        return side * abs(side.terms.get((), _ONE))

    def _without_norms(self, gap: Length) -> Cases:
        """A norm is at least its product with a short vector, and at most (|v|²/t + t)/2 for any t > 0."""
        one, below, short = Form([((), _ONE)]), gap.rest, []
        for factor, v in gap.parts:
            if factor > 0:
                short.append(Gap((u := self._vector()) @ u, one))
                below += (u @ v) * factor
            else:
                t = self.lengths[len(self.bounded)] if self.lengths else _ONE
                below += ((v @ v) * (1 / t) + one * t) * (factor / 2)
                self.bounded.append(v)
        return [[*short, Gap(Form(), below)]]

    def _displaced(self, e: Expr, x: Vector) -> Cases:
        """A normal that separates the point from a set, or gradients that do not add up to zero."""
        members = [f.value for f in e.args[1:]]
        if e.op == "member":
            visit = self._visit(members[0], self._vector(), self._vector())
            return [[Gap(Form(), visit.g @ (x - visit.x))]]
        total = sum((self._at(member, x).g for member in members), Vector())
        return [[Gap(Form(), total @ total)]] if all(self.record(f)[0].only_slope for f in members) else []

    def _placed(self, e: Expr, x: Vector) -> None:
        total = Vector()
        for member in (f.value for f in e.args[1:]):
            record = self.record(member)[0]
            if e.op == "member":
                self._visit(member, x, Vector(), stated=True)
                continue
            visit = self._at(member, x, another=True)
            visit.stated, total = True, total + visit.g
            if record.members == "function" and not record.monotone:
                self._solve(visit.g)
                self.least.append((member, visit))
        self._solve(total)
