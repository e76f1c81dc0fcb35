"""Members of the classes of functions and sets, on which every operation is exact.

A function is a sum of piecewise quadratics, one in each coordinate, and a set is a box.
"""

from fractions import Fraction
from itertools import pairwise
from math import inf
from typing import NamedTuple

from .values import DontKnow, Undefined


def lowest(f, knots):
    """A minimiser of a convex function that is quadratic between its knots."""
    knots = sorted({*knots, Fraction(0)})
    tried = list(knots)
    for a, b in pairwise([knots[0] - 1, *knots, knots[-1] + 1]):
        middle = (a + b) / 2
        if bend := f(a) + f(b) - 2 * f(middle):
            tried.append(middle - (f(b) - f(a)) * (b - a) / (4 * bend))
    best = min(tried, key=f)
    if min(f(best - 1), f(best + 1)) < f(best):
        raise DontKnow("a function that is not bounded below")
    return best


class Curve(NamedTuple):
    """``curvature*x^2/2 + slope*x`` at first. A bend has a knot and the changes of curvature and slope."""

    curvature: Fraction
    slope: Fraction
    bends: tuple = ()

    def __call__(self, x):
        later = (c * (x - knot) ** 2 / 2 + jump * (x - knot) for knot, c, jump in self.bends if x > knot)
        return self.curvature * x**2 / 2 + self.slope * x + sum(later)

    @property
    def knots(self):
        return [knot for knot, _, _ in self.bends]

    def slopes(self, x):
        """On the left and on the right."""
        left = sum(c * (x - knot) + jump for knot, c, jump in self.bends if x > knot)
        left += self.curvature * x + self.slope
        return left, left + sum(jump for knot, _, jump in self.bends if x == knot)

    def prox(self, step, x):
        return lowest(lambda z: step * self(z) + (z - x) ** 2 / 2, self.knots)


class Function(NamedTuple):
    curves: list

    def __call__(self, x):
        return sum(f(t) for f, t in zip(self.curves, x, strict=True))

    def slopes(self, x):
        return [f.slopes(t) for f, t in zip(self.curves, x, strict=True)]

    def grad(self, x):
        return [left for left, _ in self.slopes(x)]

    def prox(self, step, x):
        if step <= 0:
            raise Undefined("a proximal step that is not positive")
        return [f.prox(step, t) for f, t in zip(self.curves, x, strict=True)]

    def line_search(self, x, way):
        def at(s):
            return [t + s * u for t, u in zip(x, way, strict=True)]

        knots = [(k - t) / u for f, t, u in zip(self.curves, x, way, strict=True) if u for k in f.knots]
        return at(lowest(lambda s: self(at(s)), knots))

    def tilted(self, slopes):
        return Function([f._replace(slope=f.slope + s) for f, s in zip(self.curves, slopes, strict=True)])


class Box(NamedTuple):
    sides: list

    def project(self, x):
        return [min(max(t, low), high) for (low, high), t in zip(self.sides, x, strict=True)]

    def lmo(self, g):
        return [low if t > 0 else high for (low, high), t in zip(self.sides, g, strict=True)]

    def slopes(self, x):
        """The normal cone."""
        pairs = zip(self.sides, x, strict=True)
        return [(-inf if t == low else 0, inf if t == high else 0) for (low, high), t in pairs]


def minimises(x, *parts):
    """For convex parts."""
    if any(isinstance(part, Box) and part.project(x) != x for part in parts):
        return False
    coordinates = zip(*(part.slopes(x) for part in parts), strict=True)
    return all(sum(s[0] for s in slopes) <= 0 <= sum(s[1] for s in slopes) for slopes in coordinates)


OPERATIONS = {
    "grad": Function.grad,
    "prox": Function.prox,
    "line_search": Function.line_search,
    "project": Box.project,
    "lmo": Box.lmo,
    "member": lambda x, box: box.project(x) == x,
    "minimises": minimises,
}


def quarters(rng, size=8):
    return Fraction(rng.randint(-size, size), 4)


def function(rng, size, least, most, jumps=(0,)):
    """Its curvatures lie between ``least`` and ``most``, and are mostly at those ends."""

    def curve():
        curvatures = rng.choices([least, most, (least + most) / 2], [2, 2, 1], k=rng.randint(1, 3))
        knots = sorted(quarters(rng) for _ in curvatures[1:])
        changes = (b - a for a, b in pairwise(curvatures))
        bends = [(k, c, rng.choice(jumps)) for k, c in zip(knots, changes, strict=True)]
        return Curve(curvatures[0], quarters(rng), tuple(bends))

    return Function([curve() for _ in range(size)])


def box(rng, size, diameter):
    lows = [quarters(rng, 4) for _ in range(size)]
    shares = {1: [Fraction(1)], 2: [Fraction(3, 5), Fraction(4, 5)]}[size]
    return Box([(low, low + share * diameter) for low, share in zip(lows, shares, strict=True)])


def drawn(rng, kind, size, *parameters):
    """A member of the class ``kind(size, *parameters)``, or None if that is no class."""
    zero, two = Fraction(0), Fraction(2)
    match kind, *parameters:
        case "smooth", L:
            return function(rng, size, -L, L)
        case "smooth_convex", L:
            return function(rng, size, zero, L)
        case "smooth_strongly_convex", mu, L:
            return function(rng, size, mu, L)
        case ("convex" | "closed_convex",):
            return function(rng, size, zero, two, (0, 1, 3))
        case "strongly_convex", mu:
            return function(rng, size, mu, mu + two, (0, 1, 3))
        case "convex_set", *diameter:
            return box(rng, size, *diameter or [two])
    return None
