"""Many simple members at once, in floats: quadratics, and on the line three quadratics joined.

This reaches what a program cannot: late failures, other norms, steps that depend on the run, and
hypotheses about every point. Each member is optimal, or fixed, at the origin.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from math import prod
from typing import Any, NamedTuple

import numpy as np

from verify.estimate.batch import Batch
from verify.estimate.members import Piece, Row, curvatures, diagonal, quadratic, sizes, spline, table
from verify.estimate.samples import literal, midpoint
from verify.evaluate.analysis.arithmetic import enclose
from verify.evaluate.point.ball import Point
from verify.evaluate.point.interpreter import Interpreter, Scope
from verify.judge.witnesses import at
from verify.language.classes import CLASSES
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.rewrite import transform
from verify.language.tree import Expr, all_of, node, num, rational, truth
from verify.search.classes.settings import PLACES, Settings, is_noise_bound

_WORK_A_MILLISECOND = 400_000
_DISTANCES = 2.0 ** np.arange(-8, 9)


class Turn(NamedTuple):
    """The map of the plane that multiplies by the complex number with these two parts."""

    straight: Any
    across: Any


class Runs(Batch):
    """``members`` has for each function its pieces, which act on each entry. Terms of a run are kept."""

    def __init__(self, members: dict[str, list[Any]], limit: int) -> None:
        super().__init__(limit=limit)
        self.members = members

    def constant(self, value: Fraction) -> Any:
        return np.asarray(float(value))

    def integer(self, e: Expr, scope: Scope) -> int:
        found = self.value(e, scope)
        if (
            not np.isfinite(found).all()
            or found.min() != found.max()
            or abs(found.min() - found.round().min()) > 1e-9
        ):
            raise TooCostly("an index that is not one integer")
        return round(found.min())

    def _each(self, k: Expr, low: int, high: int, body: Expr, scope: Scope) -> list[np.ndarray]:
        """The body at each index. The scopes are kept, so that a longer sum costs only its new terms."""
        home = scope.home(body.free - {k.value})
        inner = home.known.setdefault(("each", k), {})
        self.spend(300 * max(0, high - low))
        for i in (i for i in range(low, high + 1) if i not in inner):
            inner[i] = home.bind((k, float(i)))
        return np.broadcast_arrays(*(self.value(body, inner[i]) for i in range(low, high + 1)))  # type: ignore[return-value]

    def _compute(self, e: Expr, scope: Scope) -> np.ndarray:
        op, args = e.op, e.args
        if op in ("recur", "system") and not e.ops.isdisjoint(["fvar", "system"]):
            return np.asarray(getattr(Interpreter, f"_{op}")(self, e, scope))
        if op in ("sum", "tabulate") and not e.ops.isdisjoint(["fvar", "system"]):
            ends = [self.integer(end, scope) for end in args[1:-1]]
            terms = self._each(args[0], *(ends if op == "sum" else (0, ends[0] - 1)), args[-1], scope)  # type: ignore[call-arg]
            return np.stack(terms, -1) if op == "tabulate" else np.asarray(sum(terms, 0.0))
        if op in ("forall", "exists") and args[1].op == "integers" and "oo" not in args[1].ops:
            low, high = (self.integer(end, scope) for end in args[1].args)
            margins = self._each(
                args[0], low + (not args[1].value[0]), high - (not args[1].value[1]), args[2], scope
            )
            return np.min(margins, 0, initial=1) if op == "forall" else np.max(margins, 0, initial=-1)
        if op == "forall" and args[1].op in ("vectors", "matrices"):
            rng, shape = np.random.default_rng(0), self.sizes(args[1].shape, scope)
            tried = (np.sign(rng.normal(size=shape)) * rng.uniform(0.5, 1, shape) * r for r in _DISTANCES)
            inner = (scope.bind((args[0], sign * z)) for z in tried for sign in (1, -1))
            # An equality may come out on either side.
            return reduce(np.minimum, (self.value(args[2], where) for where in inner)) + 1e-12
        if op == "term" and args[0].value in self.members:
            return np.zeros(self.sizes(e.shape, scope))
        if op in ("call", "grad", "image", "prox", "resolvent", "project") and args[0].value in self.members:
            return self._oracle(e, scope)
        return super()._compute(e, scope)

    def _oracle(self, e: Expr, scope: Scope) -> np.ndarray:
        parts, x = self.members[e.args[0].value], self.value(e.args[-1], scope)
        own, found = tuple(range(-len(e.args[-1].shape), 0)), np.zeros(())
        step = np.expand_dims(self.value(e.args[1], scope) if e.args[2:] else 1.0, own)
        step = np.where(step > 0, step, np.nan)
        if isinstance(parts[0], Turn):
            z, factor = x[..., :1] + 1j * x[..., 1:], parts[0].straight + 1j * parts[0].across
            z = z / (1 + step * factor) if e.args[2:] else z * factor
            self.spend(20_000 + 20 * z.size)
            return np.concatenate([z.real, z.imag], -1)
        for part in parts:
            self.spend(8000 + 6 * x.size)
            if e.op in ("call", "grad", "image"):
                place, value = x, part.height(x) if e.op == "call" else part.slope(x)
                found = value if part is parts[0] else np.where(place > part.start, value, found)
            else:
                place = (x - step * part.b) / (1 + step * part.a)
                found = (
                    place
                    if part is parts[0]
                    else np.where(found > part.start, np.maximum(place, part.start), found)
                )
        return found.sum(own) if e.op == "call" else found


def _pieces(
    name: str, parameters: Sequence[Any], genes: Sequence[Any], *, convex: bool, middle: bool
) -> list[Piece]:
    """The genes are three shares of the range of curvatures, two distances, two jumps and a scale.

    The first and the last alone give one quadratic. The origin lies in the ``middle`` piece or the first.
    """
    low, high = curvatures(name, parameters)
    low = low * 0 if convex and not CLASSES[name].monotone else low
    span = genes[-1] if high is None else high - low
    home = Piece(None, low + span * genes[0], 0 * genes[0], 0 * genes[0])
    if not genes[2:]:
        return [home]
    _, second, third, near, far, rise, fall, _ = genes
    kink = parameters[0] if name == "lipschitz_convex" else 1 if high is None else 0
    if middle or name == "lipschitz_convex":
        left = home.bent(-near, low + span * second, -kink * fall)
        return [
            left._replace(start=None),
            home._replace(start=-near),
            home.bent(far, low + span * third, kink * rise),
        ]
    bent = home.bent(near, low + span * second, kink * rise)
    return [home, bent, bent.bent(near + far, low + span * third, kink * fall)]


def _turn(name: str, parameters: Sequence[Any], genes: Sequence[Any]) -> Turn:
    """The genes are a share of the greatest length, one of the greatest angle, and a scale."""
    (low, high), (share, t, scale) = curvatures(name, parameters), genes
    cos, sin = (1 - t * t) / (1 + t * t), 2 * t / (1 + t * t)
    if name in ("cocoercive", "lipschitz_operator"):
        middle, radius = (low + high) / 2, (high - low) / 2 * share
        return Turn(middle + radius * (cos * cos - sin * sin), radius * 2 * sin * cos)
    radius = scale if high is None else high * share
    return Turn(low + radius * cos, radius * sin)


def _short(rng: np.random.Generator, count: int, low: float, high: float) -> np.ndarray:
    """Numbers of two digits between two powers of ten."""
    return _rounded(10 ** rng.uniform(low, high, count), 2)


def _rounded(x: np.ndarray, digits: int) -> np.ndarray:
    unit = 10 ** (np.floor(np.log10(np.where(x, np.abs(x), 1))) + 1 - digits)
    return np.asarray(np.rint(x / unit) * unit)


def _exact(x: float) -> Fraction:
    return Fraction(f"{x:.6g}")


class Sample:
    """Members and points for each of ``count`` draws, each with one of some settings of the same sizes."""

    def __init__(
        self,
        settings: Settings,
        numbers: Sequence[Point],
        count: int,
        *,
        bent: bool = False,
        middle: bool = True,
    ) -> None:
        self.settings, self.numbers, self.middle, self.work = settings, numbers, middle, 0
        self.rng = rng = np.random.default_rng(settings.rng.getrandbits(64))
        # The margins at the number of steps that came nearest.
        self.nearest: tuple[np.ndarray, list[int]] = np.full(count, -np.inf), []
        self.given: dict[str, list[np.ndarray]] = {}
        self.choice = np.arange(count) % len(numbers)
        self.convex = {f.value for h in settings.hypotheses if h.op == "minimises" for f in h.args[1:]}
        self.values = {name: self._floats(settings.statement.variable(name)) for name in numbers[0]}
        self.genes: dict[str, list[np.ndarray]] = {}
        for name, domain in settings.open.items():
            shape = sizes(at(domain, numbers[0]))
            if domain.op in ("vectors", "matrices"):
                entries = rng.choice([1, 1, 1, -1, 2, -2, 0, 0.5, -0.5, 3], (count, *shape))
                entries[3::4] = np.sign(entries[3::4] + 0.1) * (rng.random(len(entries[3::4])) < 0.8).reshape(
                    -1, *[1] * len(shape)
                )
                scale = np.where(np.arange(count) < count // 3, 1, _short(rng, count, -1.5, 1.5))
                entries *= np.expand_dims(scale, tuple(range(1, entries.ndim)))
                self.values[name] = entries * (name not in settings.anchors)
            elif domain.op in CLASSES and domain.op != "bounded_convex_set":
                genes = self._drawn(
                    rng, count, shape[0], bent and prod(shape) == 1, CLASSES[domain.op].smooth
                )
                if shape == (2,) and CLASSES[domain.op].members == "operator":
                    first, scale = self._drawn(rng, count, 2, False, False)
                    genes = [1 - first[::2] * (np.arange(count) % 3 == 2), rng.permutation(first)[::2], scale]
                ones = (1,) * (len(shape) - 1)
                self.genes[name] = [g.reshape(count, -1, *ones) for g in genes]
                self.given[name] = [
                    self._floats(p).reshape(-1, 1, *ones) / _loss(domain, shape) for p in domain.args[1:]
                ]
            elif domain.op != "streams":
                raise TooCostly(domain.op)

    def _member(self, name: str, parameters: Sequence[Any], genes: Sequence[Any]) -> list[Any]:
        kind = self.settings.open[name].op
        if len(genes) == 3:
            return [_turn(kind, parameters, genes)]
        return _pieces(kind, parameters, genes, convex=name in self.convex, middle=self.middle)

    def breed(self, spread: float, digits: int) -> bool:
        """Replace the draws by small changes of the few that came nearest, if any came near."""
        margins, count = self.nearest[0], len(self.choice)
        best = np.argsort(-margins, kind="stable")[:6]
        if not len(best := best[margins[best] > -0.2]):
            return False
        parents = np.resize(best, count)
        self.choice, self.nearest = self.choice[parents], (np.full(count, -np.inf), self.nearest[1])

        def changed(x: np.ndarray) -> np.ndarray:
            steps = self.rng.normal(0, spread, x.shape) * (self.rng.random(x.shape) < 0.3)
            steps[: len(best)] = 0
            return _rounded(x[parents] * np.exp(steps), digits)

        for name, x in self.values.items():
            if name in self.settings.open:
                self.values[name] = changed(x)
            elif x.ndim > len(self.settings.statement.domains[name].shape):
                self.values[name] = x[parents]
        for name, genes in self.genes.items():
            lengths = {len(genes) - 1, 3, 4}
            self.genes[name] = [
                changed(g).clip(max=np.inf if i in lengths else 1) for i, g in enumerate(genes)
            ]
            self.given[name] = [p[parents] if len(p) > 1 else p for p in self.given[name]]
        return True

    def _floats(self, e: Expr) -> np.ndarray:
        found = np.array([np.vectorize(float)(enclose(e, point, precision=64)) for point in self.numbers])
        return found[0] if (found == found[0]).all() else found[self.choice]

    def _drawn(
        self, rng: np.random.Generator, count: int, size: int, bent: bool, smooth: bool
    ) -> list[np.ndarray]:
        def shares(entries: int) -> np.ndarray:
            usual = rng.choice([0, 0, 1, 1, 1, 0.5], count * entries)
            return np.where(
                rng.random(len(usual)) < (0.85 if bent else 0.6), usual, _short(rng, len(usual), -2.5, 0)
            )

        scale = _short(rng, count, -1, 1)
        if not bent:
            alike = np.repeat(np.arange(count) % 4 == 3, size)
            return [np.where(alike, np.repeat(shares(1), size), shares(size)), scale]
        near = _short(rng, count, -2.5 if self.middle else -1, 0.5) * (smooth | (rng.random(count) < 0.3))
        far = np.where(rng.random(count) < 0.6, near, _short(rng, count, -1.5, 0.5))
        first, second = shares(1), shares(1)
        second = np.where(rng.random(count) < 0.8, 1 - first, second)
        third = np.where(rng.random(count) < 0.7, second if self.middle else first, shares(1))
        rise = np.where(rng.random(count) < 0.5, 1, _short(rng, count, -2.5, 0))
        return [
            first,
            second,
            third,
            near,
            far,
            rise,
            np.where(rng.random(count) < 0.7, rise, shares(1)),
            scale,
        ]

    def meeting(self, wanted: Expr, steps: Sequence[int], allowed: int) -> Iterator[Point]:
        """For each number of steps, a few draws that seem admissible and meet a condition.

        Without ``steps``, the counts are those of the settings.
        """

        def granted(e: Expr) -> Expr:
            return truth(True) if e.op in (*PLACES, "has_line_minimisers") else e

        hypotheses = all_of(transform(h, granted) for h in self.settings.hypotheses if not is_noise_bound(h))
        members = {name: self._member(name, self.given[name], genes) for name, genes in self.genes.items()}
        members |= {name: [] for name, domain in self.settings.open.items() if domain.op == "streams"}
        runs, scope = Runs(members, allowed * _WORK_A_MILLISECOND), Scope(self.values)
        try:
            for count in steps or [None]:  # type: ignore[list-item]
                counts = {} if count is None else dict.fromkeys(self.settings.counts[-1:], count)
                inner = Scope({name: float(k) for name, k in counts.items()}, scope) if counts else scope
                admissible = runs.evaluate(hypotheses, inner) > 0
                margin = np.broadcast_to(
                    (runs.evaluate(wanted, inner) * admissible).ravel(), len(self.choice)
                )
                # A tie is most often the trivial one, from which nothing leads on.
                near = np.where(np.abs(margin) > 1e-9, margin, -np.inf)
                if near.max() > self.nearest[0].max():
                    self.nearest = near, [] if count is None else [count]
                hits = np.flatnonzero(margin > 1e-7)
                hits = hits[np.argsort(self.choice[hits], kind="stable")]
                # The first draws are the plainest, and the one with the widest margin is the surest.
                for i in dict.fromkeys([*hits[:2], hits[margin[hits].argmax()]] if len(hits) else []):
                    yield self.point(i, {name: num(k) for name, k in counts.items()})
        except (Undecided, Undefined):
            return
        finally:
            self.work = 2 + runs.work // _WORK_A_MILLISECOND

    def point(self, i: int, counts: Point) -> Point:
        point = {**self.numbers[self.choice[i]], **counts}
        for name, declared in self.settings.open.items():
            domain = at(declared, point)
            shape = sizes(domain)
            if name in self.values:
                point[name] = literal(list(map(_exact, self.values[name][i].flat)), shape)
            elif name not in self.genes:
                point[name] = node("finite_stream", literal([0] * prod(shape), shape))
            else:
                genes = np.broadcast_arrays(*(g[i].ravel() for g in self.genes[name]))
                draws = (list(map(_exact, g)) for g in zip(*genes, strict=True))
                each = [self._member(name, _parameters(domain), draw) for draw in draws]
                point[name] = _written(domain, each)
        return {name: point[name] for name in self.settings.statement.domains}


def _written(domain: Expr, each: list[list[Any]]) -> Expr:
    """The member with these pieces in each coordinate."""
    first, *others = each[0]
    if isinstance(first, Turn):
        return quadratic(domain, [[first.straight, -first.across], [first.across, first.straight]])
    return spline(domain, each[0]) if others else diagonal(domain, [parts[0].a for parts in each])


def _loss(domain: Expr, shape: tuple[int, ...]) -> int:
    return {"norm_inf": prod(shape), "opnorm": min(shape)}.get(domain.value, 1)


def _parameters(domain: Expr) -> list[Fraction]:
    """Those of a class within this one, which are rational."""
    found = []
    for name, p in zip(CLASSES[domain.op].parameters, domain.args[1:], strict=True):
        inward = Fraction(1001, 1000) if name in ("mu", "beta") else Fraction(999, 1000)
        value = rational(p)
        found.append(_exact(float(midpoint(enclose(p)) * inward)) if value is None else value)
    return [value / _loss(domain, sizes(domain)) for value in found]


def plainest(settings: Settings, numbers: Point, curved: bool, *, apart: bool = False) -> Point:
    """Every point at the origin, and each member a multiple of the squared norm.

    With ``apart`` only the points that have to be are there, and a function may be undefined elsewhere.
    """
    placed = {h.args[0].value for h in settings.hypotheses if h.op == "member"} | set(settings.anchors)
    point = dict(numbers)
    for name, declared in settings.open.items():
        domain = at(declared, point)
        shape = sizes(domain)
        zero = (Fraction(0),) * prod(shape)
        if domain.op == "bounded_convex_set" or (apart and domain.op == "closed_convex"):
            point[name] = table(domain, [Row(zero, zero, Fraction(0))])
        elif domain.op in CLASSES:
            genes = [Fraction(curved), Fraction(1)]
            (part,) = _pieces(domain.op, _parameters(domain), genes, convex=True, middle=True)
            point[name] = diagonal(domain, [part.a] * shape[0])
        elif domain.op == "functions":
            point[name] = node("lambda", node("var", *domain.shape, value="x"), 0)
        elif domain.op in ("vectors", "matrices", "streams"):
            origin = literal(
                [int(apart and domain.op != "streams" and name not in placed)] * len(zero), shape
            )
            point[name] = node("finite_stream", origin) if domain.op == "streams" else origin
        else:
            raise TooCostly(domain.op)
    return {name: point[name] for name in settings.statement.domains}
