"""A claim's own steps, run in mpmath on concrete members of its classes.

The members are built from the definitions of the classes, and share nothing with the inequalities that proofs
and witnesses use. So a fault in those has a chance to show.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

import numpy as np
from mpmath import mp, mpf

from verify.estimate.members import Piece
from verify.estimate.precise import Precise
from verify.evaluate.point.ball import Point
from verify.evaluate.point.interpreter import Array, Scope, array
from verify.judge.evidence import SIMULATION, Evidence, Shows
from verify.judge.shown import value_text
from verify.language.classes import CLASSES
from verify.language.domains import SCALAR_DOMAINS, bounds
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.logic import normal, parts
from verify.language.rewrite import substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, walk
from verify.notation.binding import APPROACHES
from verify.symbolic.members import written_out

DIGITS = 60
ENOUGH = 3
_STEPS = 60_000


def _tiny() -> Any:
    return mp.sqrt(mp.eps)


def _length(v: Array) -> Any:
    return mp.sqrt(v @ v)


def _drawn(rng: Random, size: int) -> Array:
    return array((mpf(rng.gauss(0, 1)) for _ in range(size)), (size,))


def _matrix(a: Any) -> Array:
    return np.array(a.tolist(), object)


class Separable:
    """A sum of functions of one coordinate each, in a reflected basis, plus a linear ``tilt``.

    Each has curvatures from ``low`` to ``high``, and at its two breaks a slope that rises by ``kink``.
    """

    def __init__(self, rng: Random, centre: Array, low: Any, high: Any, kink: Any, *, bent: bool) -> None:
        self.centre, self.tilt, self.floor = centre, centre * 0, mpf(rng.uniform(-1, 1))
        self.mirror = (v := _drawn(rng, len(centre))) / _length(v)
        self.profiles = []
        for _ in centre:
            a, b, c = (low + (high - low) * rng.choice([0, 1, 1, rng.uniform(0.01, 1)]) for _ in range(3))
            home = Piece(
                -mpf(rng.expovariate(2)) * rng.choice([0, 1]), a if bent else (a + 3 * high) / 4, 0, 0
            )
            sides = home.bent(home.start, b, -kink), home.bent(mpf(rng.expovariate(2)), c, kink)
            self.profiles.append([sides[0], home, sides[1]] if bent else [home])

    def _turned(self, v: Array) -> Array:
        return v - self.mirror * (2 * (self.mirror @ v))

    def _located(self, x: Array) -> Iterator[tuple[Piece, Any]]:
        for profile, u in zip(self.profiles, self._turned(x - self.centre), strict=True):
            yield profile[sum(u >= part.start for part in profile[1:])], u

    def value(self, x: Array) -> Any:
        return (
            self.floor + self.tilt @ (x - self.centre) + sum(part.height(u) for part, u in self._located(x))
        )

    def slope(self, x: Array) -> Array:
        return self.tilt + self._turned(array((part.slope(u) for part, u in self._located(x)), x.shape))

    def prox(self, step: Any, w: Array) -> Array:
        found = []
        for profile, u in zip(self.profiles, self._turned(w - self.tilt * step - self.centre), strict=True):
            places = [(u - step * part.b) / (1 + step * part.a) for part in profile]
            for part, place in zip(profile[1:], places[1:], strict=True):
                places[0] = max(place, part.start) if places[0] > part.start else places[0]
            found.append(places[0])
        return self.centre + self._turned(array(found, w.shape))


class Wavy:
    """L (1 - cos) of each entry, which is smooth, not convex, and least at the centre."""

    def __init__(self, centre: Array, L: Any) -> None:
        self.centre, self.L = centre, L

    def value(self, x: Array) -> Any:
        return self.L * sum(1 - mp.cos(u) for u in x - self.centre)

    def slope(self, x: Array) -> Array:
        return array((self.L * mp.sin(u) for u in x - self.centre), x.shape)


class Ridge:
    """L/2 times the square of an inner product. It is L-smooth in a norm if the axis has dual norm 1."""

    def __init__(self, centre: Array, L: Any, axis: Array) -> None:
        self.centre, self.L, self.axis = centre, L, axis

    def value(self, x: Array) -> Any:
        return self.L * (self.axis @ (x - self.centre)) ** 2 / 2

    def slope(self, x: Array) -> Array:
        return self.axis * (self.L * (self.axis @ (x - self.centre)))

    def prox(self, step: Any, w: Array) -> Array:
        return w - self.slope(w) * (step / (1 + step * self.L * (self.axis @ self.axis)))


class Spiral:
    """A multiple of the identity plus a multiple of a rotation about the centre, where it is ``tilt``."""

    def __init__(self, centre: Array, straight: Any, turning: Any, angle: Any) -> None:
        self.centre, self.tilt, rotation = centre, centre * 0, mp.eye(len(centre))
        if len(centre) > 1:
            rotation[:2, :2] = mp.matrix([[mp.cos(angle), -mp.sin(angle)], [mp.sin(angle), mp.cos(angle)]])
        self.matrix = straight * mp.eye(len(centre)) + turning * rotation

    def slope(self, x: Array) -> Array:
        return self.tilt + _matrix(self.matrix) @ (x - self.centre)

    def prox(self, step: Any, w: Array) -> Array:
        inverse = _matrix((mp.eye(len(w)) + step * self.matrix) ** -1)
        return self.centre + inverse @ (w - self.centre - self.tilt * step)


class Ball:
    """A set or its indicator. The given point lies on its boundary, with the outward ``normal``."""

    def __init__(self, rng: Random, point: Array, radius: Any) -> None:
        self.normal = (v := _drawn(rng, len(point))) / _length(v)
        self.middle, self.radius = point - self.normal * radius, radius

    def holds(self, x: Array) -> bool:
        return bool(_length(x - self.middle) <= self.radius + _tiny())

    def value(self, x: Array) -> Any:
        if not self.holds(x):
            raise Undefined("a point outside the domain")
        return mpf(0)

    def prox(self, _: Any, w: Array) -> Array:
        return w if self.holds(w) else self.farthest(w - self.middle)

    def farthest(self, direction: Array) -> Array:
        size = _length(direction)
        return self.middle + direction * (self.radius / size if size else 0)


def _longest(norm: str, shape: tuple[int, ...]) -> Array:
    """In the unit ball of the dual norm, a point of the greatest Euclidean length."""
    ones = (
        norm == "norm_1" or not any(at) or (norm == "nuclear" and at[0] == at[1]) for at in np.ndindex(shape)
    )
    return array((mpf(int(one)) for one in ones), (-1,))


def _member(
    domain: Expr, given: dict[str, Any], centre: Array, shape: tuple[int, ...], rng: Random, *, plain: bool
) -> Any:
    """One that is least, or zero, at the centre. A ``plain`` function is a strongly convex quadratic."""
    record, size = CLASSES[domain.op], mpf(rng.choice([0.2, 1, 5]))
    mu, L = given.get("mu", mpf(0)), given.get("L")
    if record.members == "set" or (domain.op == "closed_convex" and rng.random() < 0.3):
        return Ball(rng, centre, given.get("D", 2 * size) / 2)
    if record.members == "operator":
        angle = mp.pi * rng.choice(
            [0.5, rng.random() / 2] if record.monotone and "beta" not in given else [1, rng.random()]
        )
        half = 1 / (2 * given["beta"]) if "beta" in given else None
        return Spiral(centre, half or mu, half or (size if L is None else L), angle)
    if domain.value and not plain and rng.random() < 0.5:
        return Ridge(centre, L, _longest(domain.value, shape))
    # No norm on points is less than the Euclidean one over the root of the number of entries.
    L = L / len(centre) if L and domain.value in ("norm_inf", "opnorm") else L
    if domain.op == "smooth" and rng.random() < 0.6:
        return Wavy(centre, L)
    if "M" in given:
        return Separable(rng, centre, mu, mu, given["M"] / mp.sqrt(len(centre)), bent=True)
    return Separable(rng, centre, mu, L or mu + size, 0 if L else size, bent=not plain)


def _bounds_errors(e: Expr) -> bool:
    """Whether a condition is that of bounded noise, which the zeros after the last error meet."""
    if e.op != "forall" or e.args[1].op != "integers" or e.args[2].op != "le":
        return False
    size = e.args[2].args[0]
    return size.op == "fro" and size.args[0].op == "term" and size.args[0].args[1] is e.args[0]


class Running(Precise):
    """``optimal`` are the conditions that the members were built to meet, if their point is the centre."""

    def __init__(self, members: dict[str, Any], optimal: dict[Expr, Array]) -> None:
        super().__init__(steps=_STEPS)
        self.members, self.optimal = members, optimal
        self.visited: list[Array] = []
        self.sampled = False

    def compare(self, op: str, a: Any, b: Any) -> bool | None:
        if abs(a - b) <= _tiny() * (1 + abs(a)):
            return None if op == "lt" and (a or b) and a != b else op != "lt"
        return op != "eq" and bool(a < b)

    def _call(self, e: Expr, scope: Scope) -> Any:
        if e.args[0].value not in self.members:
            return super()._call(e, scope)
        member, x = self.members[e.args[0].value], self.value(e.args[-1], scope)
        self.visited.append(x)
        self.spend(5 * x.size)
        step = self.value(e.args[1], scope) if e.args[2:] else 1
        if not step > 0:
            raise Undefined("a step is not positive")
        if e.op == "call":
            return member.value(x.ravel())
        if e.op == "lmo":
            return member.farthest(-x.ravel()).reshape(x.shape)
        found = member.slope(x.ravel()) if e.op in ("grad", "image") else member.prox(step, x.ravel())
        return self.entrywise(lambda entry: mp.chop(entry, mp.eps**0.8), found.reshape(x.shape))

    _grad = _image = _prox = _resolvent = _project = _lmo = _call

    def _line_search(self, e: Expr, scope: Scope) -> Array:
        member, x = self.members[e.args[0].value], self.value(e.args[1], scope)
        best, conjugate = x.ravel(), list[tuple[Array, Array]]()
        for direction in (self.value(v, scope).ravel() for v in e.args[2:]):
            v = direction - sum((u * (turn @ direction / (turn @ u)) for u, turn in conjugate), direction * 0)
            if _length(v) > _tiny() * _length(direction):
                v = v / _length(v)
                conjugate.append((v, turn := member.slope(best + v) - member.slope(best)))
                best = best - v * (member.slope(best) @ v / (turn @ v))
        found: Array = best.reshape(x.shape)
        return found

    def _term(self, e: Expr, scope: Scope) -> Array:
        self.require(e, scope)
        zero = array([mpf(0)] * self.integer(e.shape[0], scope), (-1,))
        found: Array = self.members[e.args[0].value].setdefault(self.integer(e.args[1], scope), zero)
        return found

    def _has_line_minimisers(self, *_: Any) -> bool:
        return True

    def _member(self, e: Expr, scope: Scope) -> bool:
        return bool(self.members[e.args[1].value].holds(self.value(e.args[0], scope).ravel()))

    def _minimises(self, e: Expr, scope: Scope) -> bool | None:
        x = self.value(e.args[0], scope).ravel()
        return (e in self.optimal and bool((x == self.optimal[e]).all())) or None

    _solves = _minimises

    def analytic(self, e: Expr, scope: Scope) -> Any:
        """What is said of every point is tried at the visited ones, and of every step at the first few."""
        if e.op != "forall" or e.args[1].op not in ("vectors", "matrices", "integers"):
            return super().analytic(e, scope)
        x, domain, body = e.args
        if domain.op == "integers":
            first = self.integer(domain.args[0], scope) + (not domain.value[0])
            used = [max(terms, default=0) for terms in self.members.values() if isinstance(terms, dict)]
            tried: list[Any] = list(map(mpf, range(first, max(used, default=first + 12) + 1)))
        else:
            shape = self.sizes(domain.shape, scope)
            seen = [v for v in self.visited[:40] if v.shape == shape]
            tried = seen + [v * factor for v in seen[:4] for factor in (-1, 10)]
        self.sampled = self.sampled or not _bounds_errors(e)
        answers = {self.value(body, scope.bind((x, value))) for value in tried}
        return False if False in answers else None if None in answers or not answers else True


class Run:
    """Members and points for one setting of the numbers, built to meet the hypotheses that place a point."""

    def __init__(self, statement: Statement, numbers: Point, rng: Random) -> None:
        self.statement, self.rng = statement, rng
        self.hypotheses = [part for h in statement.hypotheses for part in parts(normal(h), "and")]
        ranges = ((name, domain) for name, domain in statement.variables if domain.op in SCALAR_DOMAINS)
        self.hypotheses += [c for name, domain in ranges for c in bounds(statement.variable(name), domain)]
        arithmetic, closed = Precise(), Scope({})
        self.values = {name: arithmetic.value(value, closed) for name, value in numbers.items()}
        self.members: dict[str, Any] = {}
        self.centres: dict[str, Array] = {}
        scope, centres = Scope(dict(self.values)), dict[int, Array]()
        zeros = [h for h in self.hypotheses if h.op == "eq" and h.args[0].shape]
        # What looks at a neighbourhood fails only at a kink, and members tend to have one at the centre.
        distances = [0.3, 1, 4, *[0, 0] * (not statement.ops.isdisjoint((*APPROACHES, "diff", "gradient")))]
        for name, domain in statement.variables:
            if name in numbers:
                continue
            if domain.op not in (*CLASSES, "streams", "vectors", "matrices"):
                raise TooCostly(domain.op)
            shape = arithmetic.sizes(domain.shape, scope)
            size = int(np.prod(shape))
            # At the origin a zero of a map is also a fixed point.
            centre = self.centres[name] = centres.setdefault(size, _drawn(rng, size) * (not zeros))
            if domain.op in CLASSES:
                parameters = (arithmetic.value(p, scope) for p in domain.args[1:])
                given = dict(zip(CLASSES[domain.op].parameters, parameters, strict=True))
                plain = "line_search" in statement.ops
                self.members[name] = _member(domain, given, centre, shape, rng, plain=plain)
            elif domain.op == "streams":
                self.members[name] = {}
            else:
                self.values[name] = (centre + _drawn(rng, size) * rng.choice(distances)).reshape(shape)
        self.optimal = self._placed(zeros)

    def _placed(self, zeros: list[Expr]) -> dict[Expr, Array]:
        optimal = [h for h in self.hypotheses if h.op in ("minimises", "solves") and h.args[0].op == "var"]
        pinned = [h.args[0].value for h in optimal]
        for h in zeros:
            points = {e.value for e in walk(h) if e.op == "var" and e.value in self.centres}
            pinned += points if len(points) == 1 else ()
        for name in pinned:
            self.values[name] = self.centres[name].reshape(self.values[name].shape)
        inside = [h.args for h in self.hypotheses if h.op == "member" and h.args[0].op == "var"]
        for x, C in inside:
            shared = sum(other is x for other, _ in inside) > 1
            found = (
                self.centres[x.value]
                if shared
                else self.members[C.value].prox(1, self.values[x.value].ravel())
            )
            self.values[x.value] = found.reshape(self.values[x.value].shape)
        # The terms of one sum pull against each other, where that keeps them in their classes.
        terms = [f.value for f in optimal[0].args[1:]] if len(optimal) == 1 else []
        loose = [self.members[f] for f in terms if self.statement.domains[f].op != "lipschitz_convex"]
        tilting = [member for member in loose if isinstance(member, Separable | Spiral)]
        if tilting and len(loose) > 1 and len(set(terms)) == len(terms):
            other = next(member for member in loose if member is not tilting[0])
            if isinstance(other, Ball):
                tilting[0].tilt = other.normal * -mpf(self.rng.expovariate(2))
            elif other in tilting:
                other.tilt = _drawn(self.rng, len(other.centre)) * self.rng.choice([0.05, 1])
                tilting[0].tilt = -other.tilt
        return {h: self.centres[h.args[0].value] for h in optimal}

    def _errors(self) -> None:
        """Each error that the claim uses, in turn, as large as its bound is found to allow."""
        limits = list(filter(_bounds_errors, self.hypotheses))
        for terms in (member for member in self.members.values() if isinstance(member, dict)):
            for k in sorted(terms):
                direction = _drawn(self.rng, len(terms[k]))
                for scale in (*(mpf(4) ** -i for i in range(8)), 0):
                    terms[k], running = direction * scale, Running(self.members, self.optimal)
                    inner = (Scope(self.values).bind((h.args[0], mpf(k))) for h in limits)
                    if all(running.value(h.args[2], scope) for h, scope in zip(limits, inner, strict=True)):
                        break

    def outcome(self) -> tuple[str, bool] | None:
        """Whether the conclusion is true, false or undefined, and whether a quantifier was only sampled."""
        for _ in range(4):
            if any(isinstance(member, dict) for member in self.members.values()):
                Running(self.members, self.optimal).value(self.statement.conclusion, Scope(self.values))
                self._errors()
            running, scope = Running(self.members, self.optimal), Scope(self.values)
            found = _truth(running, self.statement.conclusion, scope)
            if _truth(running, all_of(self.hypotheses), scope) == "true":
                return None if found is None else (found, running.sampled)
            for name in self.centres.keys() & self.values.keys():
                centre = self.centres[name].reshape(self.values[name].shape)
                self.values[name] = centre + (self.values[name] - centre) / 4
        return None


def _truth(running: Running, condition: Expr, scope: Scope) -> str | None:
    try:
        return {True: "true", False: "false"}.get(running.value(condition, scope))
    except Undefined:
        return "undefined"


def _outcome(statement: Statement, point: Point, seed: str, digits: int) -> tuple[str, bool] | None:
    """A point that has members too is run as it is. The judge has found it admissible."""
    try:
        with mp.workdps(digits):
            if point.keys() != statement.domains.keys():
                return Run(statement, point, Random(seed)).outcome()
            found = _truth(Running({}, {}), written_out(substitute(statement.conclusion, point)), Scope({}))
            return None if found is None else (found, False)
    except (Undecided, Undefined):
        return None


def examine(statement: Statement, points: Sequence[Point], seed: int) -> Evidence:
    """Each point gives the numbers for one run. A failure counts if it stays at twice the digits."""
    held = 0
    for i, point in enumerate(points):
        outcome = _outcome(statement, point, f"{seed} {i}", DIGITS)
        if outcome is not None and outcome[0] == "true":
            held += 1
        elif outcome is not None and outcome == _outcome(statement, point, f"{seed} {i}", 2 * DIGITS):
            numbers = {name: value_text(value) for name, value in point.items()}
            where = ", ".join(f"{name} = {text}" for name, text in numbers.items())
            scope = (
                f"the conclusion is {outcome[0]} in a run on a member of the class"
                + f", at {where}" * bool(where)
            )
            if outcome == ("false", False):
                return Evidence(Shows.CONTRADICTION, SIMULATION, scope, details={"point": numbers})
            return Evidence(Shows.DOUBT, SIMULATION, scope.replace(" is ", " seems to be ", 1))
    if held < ENOUGH:
        return Evidence(
            Shows.NOTHING,
            SIMULATION,
            "too few runs on members of the class were admissible and could be evaluated",
        )
    scope = f"holds to {DIGITS // 2} digits in {held} runs on members of the class"
    return Evidence(Shows.AGREEMENT, SIMULATION, scope, details={"points": held})
