"""Means of homogeneous functions of two standard normals, which are integrals along arcs of a circle."""

from __future__ import annotations

from verify.language.operators import OPERATORS
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, infinity, node, num, walk
from verify.symbolic.scalars.field import Ratio
from verify.symbolic.tables.integral_table import OO, PI, Table
from verify.symbolic.tables.integrands import ONE, ZERO, Expander, NotTabled, Setting


def circle_mean(setting: Setting, body: Expr, x: Expr, y: Expr, degree: int) -> Expr:
    """The mean over the unit circle of a function that is positively homogeneous and piecewise polynomial.

    The point at an angle between -π/2 and π/2 is (1, t) times its cosine, with t the tangent.
    """
    if any((e.shape or OPERATORS[e.op].binds) and e.free & {x.value, y.value} for e in walk(body)):
        raise NotTabled("an array or a binder")
    arcs = _Arcs(setting, y, degree)
    right, left = (core(substitute(body, {x.value: num(s), y.value: s * y})) for s in (1, -1))
    return setting.written(arcs.over(right, -OO, OO) + arcs.over(left, -OO, OO)) / (2 * PI)


class _Arcs(Table):
    def __init__(self, setting: Setting, t: Expr, degree: int) -> None:
        super().__init__(setting, t)
        self.degree = degree

    def smooth(self, body: Expr, low: Expr, high: Expr, *, positive: bool, ordered: bool = True) -> Ratio:
        found = self.zero
        for k, c in enumerate(Expander(self.setting, self.x).polynomial(body, self.degree)):
            if c is not ZERO:
                first, last = (self._primitive(k, self.degree - k, end) for end in (low, high))
                found += self.setting.form(c * (last - first))
        return found

    def _primitive(self, k: int, j: int, t: Expr) -> Expr:
        """Of sin^k cos^j, at the angle with this tangent."""
        if infinity(t):
            sin, cos, angle = num(infinity(t)), ZERO, infinity(t) * PI / 2
        else:
            cos = 1 / node("sqrt", self.setting.simple(1 + t**2))
            sin = t * cos
            angle = ZERO if t is ZERO else node("asin", sin)
        if k >= 2:
            return ((k - 1) * self._primitive(k - 2, j, t) - sin ** (k - 1) * cos ** (j + 1)) / (k + j)
        if j >= 2:
            return ((j - 1) * self._primitive(k, j - 2, t) + sin ** (k + 1) * cos ** (j - 1)) / (k + j)
        return ((angle, sin), (-cos, sin**2 * ONE / 2))[k][j]
