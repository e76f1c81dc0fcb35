"""Definite integrals in closed form: the range is cut at kinks, and each term is looked up.

Every entry but Dirichlet's converges absolutely under the needs that it notes.
"""

from __future__ import annotations

from fractions import Fraction
from itertools import pairwise
from math import ceil, floor

from verify.language.calculus import derivative
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, replace, substitute
from verify.language.tree import Expr, infinity, integer, le, lt, ne, node, num, rational, truth, walk
from verify.symbolic.scalars.field import Ratio
from verify.symbolic.tables.integrands import (
    MAX_POWER,
    ONE,
    ZERO,
    Expander,
    NeedsSide,
    NotTabled,
    Setting,
    Term,
    Terms,
)

KINKS = frozenset(["abs", "sign", "min", "max", "lt", "le", "eq", "ne"])
MAX_ARCHES = 64
PI, OO = node("pi"), node("oo")


def integral(setting: Setting, x: Expr, low: Expr, high: Expr, body: Expr, *, absolute: bool = True) -> Expr:
    """The integral of a scalar, which with ``absolute`` has to converge absolutely. Raises ``NotTabled``."""
    z = setting.fresh()
    body = substitute(body, {x.value: z})
    if any(z.value in e.free and (e.shape or OPERATORS[e.op].binds) for e in walk(body)) or body.shape:
        raise NotTabled("an array or a binder")
    for end in (low, high):
        if not infinity(end):
            setting.defined(end)
    if infinity(low) > 0 or infinity(high) < 0:
        raise NotTabled("an infinite end on the wrong side")
    table = Table(setting, z, absolute=absolute)
    if infinity(low) or infinity(high) or setting.holds(le(low, high)):
        return setting.written(table.over(body, low, high))
    if setting.holds(le(high, low)):
        return setting.written(-table.over(body, high, low))
    # Without a kink or a singular point, the formulas hold for either order of the ends.
    return setting.written(table.smooth(body, low, high, positive=False, ordered=False))


def on_side(kink: Expr, sign: Expr, size: Expr | None = None) -> Expr:
    """A kink's value where its :func:`gap` has the sign of ``sign``, and the absolute value ``size``."""
    known = rational(sign)
    if kink.op == "sign":
        return node("sign", sign) if known is None else num((known > 0) - (known < 0))
    if kink.op == "abs":
        return size if size is not None else on_side(node("sign", sign), sign) * kink.args[0]
    if kink.op in ("min", "max"):
        above, below = kink.args if kink.op == "min" else kink.args[::-1]
        if known is not None:
            return above if known >= 0 else below
        return node("piecewise", above, le(0, sign), below, truth(True))
    if known is None:
        return node(kink.op, 0, sign)
    return truth({"lt": known > 0, "le": known >= 0, "eq": known == 0, "ne": known != 0}[kink.op])


def gap(kink: Expr) -> Expr:
    return kink.args[0] if len(kink.args) == 1 else kink.args[1] - kink.args[0]


class Table:
    """Integrals over ``x``, which no binder in the integrand may use."""

    def __init__(self, setting: Setting, x: Expr, *, absolute: bool = True) -> None:
        self.setting, self.x, self.absolute = setting, x, absolute
        self.zero, self.one = setting.algebra.number(0), setting.algebra.number(1)

    def _at_most(self, a: Expr, b: Expr) -> bool:
        if infinity(a) or infinity(b):
            return infinity(a) <= infinity(b)
        return a is b or self.setting.holds(le(a, b))

    def _clamped(self, cut: Expr, low: Expr, high: Expr) -> Expr:
        if self._at_most(cut, low) or self._at_most(high, cut):
            return low if self._at_most(cut, low) else high
        raised = cut if self._at_most(low, cut) else node("max", cut, low)
        return raised if self._at_most(cut, high) else node("min", raised, high)

    def over(self, body: Expr, low: Expr, high: Expr) -> Ratio:
        """The integral between ends that are in order."""
        self.setting.spend(10)
        if low is high:
            return self.zero
        kink = next((e for e in walk(body) if e.op in KINKS and self.x.value in e.free), None)
        if kink is not None:
            cuts, values = self._sides(kink, low, high)
            ends = [low, *(self._clamped(cut, low, high) for cut in cuts), high]
            pieces = zip(values, pairwise(ends), strict=True)
            return sum((self.over(replace(body, {kink: v}), *span) for v, span in pieces), self.zero)
        try:
            return self.smooth(body, low, high, positive=self._at_most(ZERO, low))
        except NeedsSide:
            middle = self._clamped(ZERO, low, high)
            mirrored = substitute(body, {self.x.value: -self.x})
            ends = [OO if infinity(end) else self.setting.simple(-end) for end in (middle, low)]
            left = self.zero if middle is low else self.smooth(mirrored, *ends, positive=True)
            return left + (self.zero if middle is high else self.smooth(body, middle, high, positive=True))

    def _sides(self, kink: Expr, low: Expr, high: Expr) -> tuple[list[Expr], list[Expr]]:
        """Ascending cuts, and the kink's value before, between and after them."""
        setting, x, u = self.setting, self.x, gap(kink)
        if any(map(infinity, kink.args)):
            raise NotTabled("a comparison with oo")
        if not u.ops.isdisjoint(("sin", "cos")):
            return self._arches(kink, low, high)
        c, b, a = Expander(setting, x).polynomial(u, 2)
        if a is b is ZERO:
            return [], [on_side(kink, c, node("abs", c))]
        lead = b if a is ZERO else a
        sign = next((s for s in (1, -1) if setting.holds(lt(0, s * lead))), 0)
        if a is c is ZERO and not sign:
            size = b if setting.holds(le(0, b)) else node("abs", b)
            return [ZERO], [on_side(kink, -b, -size * x), on_side(kink, b, size * x)]
        if not sign:
            raise NotTabled("a kink whose side is not known")
        outer, inner = on_side(kink, num(sign)), on_side(kink, num(-sign))
        if a is ZERO:
            return [setting.simple(-c / b)], [inner, outer]
        square = setting.simple((b * b - 4 * a * c) / (4 * a * a))
        if setting.holds(le(square, 0)):
            return [], [outer]
        half = node("sqrt", square if setting.holds(le(0, square)) else node("max", square, 0))
        return [setting.simple(-b / (2 * a) + s * half) for s in (-1, 1)], [outer, inner, outer]

    def _arches(self, kink: Expr, low: Expr, high: Expr) -> tuple[list[Expr], list[Expr]]:
        """The zeros of a multiple of one sine or cosine, whose ends are at rational multiples of π."""
        setting, u = self.setting, gap(kink)
        wave = next((e for e in walk(u) if e.op in ("sin", "cos") and self.x.value in e.free), None)
        y = setting.fresh()
        if wave is None or self.x.value in replace(u, {wave: y}).free or infinity(low) or infinity(high):
            raise NotTabled("a kink of a wave")
        offset, scale = Expander(setting, y).polynomial(replace(u, {wave: y}), 1)
        phase, w = Expander(setting, self.x).polynomial(wave.args[0], 1)
        shift = Fraction(wave.op == "cos", 2)
        first, last = (rational(setting.simple((phase + w * end) / PI + shift)) for end in (low, high))
        if offset is not ZERO or first is None or last is None or not 0 < last - first <= MAX_ARCHES:
            raise NotTabled("a kink of a wave")
        arches = range(floor(first), ceil(last))
        cuts = [setting.simple(low + (high - low) * ((k - first) / (last - first))) for k in arches[1:]]
        return cuts, [on_side(kink, setting.simple(scale * (-1) ** (k % 2))) for k in arches]

    def smooth(self, body: Expr, low: Expr, high: Expr, *, positive: bool, ordered: bool = True) -> Ratio:
        end = high if ordered and not infinity(high) else None
        found = self.zero
        terms = Expander(self.setting, self.x, positive=positive, end=end).terms(body)
        first = next(iter(terms))
        order = -(integer(first.p) or 0)
        if (
            low is ZERO
            and infinity(high)
            and order > self.absolute
            and all(t == Term(first.p, w=t.w) for t in terms)
        ):
            return self._dirichlet(terms, order)
        for term, c in terms.items():
            self.setting.spend(5)
            found += self.setting.real(self.setting.times(c, self._entry(term, low, high)))
        return found

    def _dirichlet(self, terms: Terms, n: int) -> Ratio:
        """The integral of g(x)/x^n from 0 to oo, for a sum of waves g that vanishes to order n at 0.

        By parts it is that of g⁽ⁿ⁻¹⁾(x)/x over (n - 1)!, which Dirichlet's and Frullani's integrals give.
        """
        setting, found = self.setting, self.zero
        setting.trusts.add("classical-sums")
        waves = [(term.w, c) for term, c in terms.items()]
        for j in range(n):
            setting.spend(len(waves))
            if not setting.real(sum((c for _, c in waves), self.zero)).top.is_zero():
                raise NotTabled("a pole at 0")
            if j < n - 1:
                waves = [(w, setting.times(c, setting.i * setting.form(w / (j + 1)))) for w, c in waves]
        for w, c in waves:
            if not c.top.is_zero():
                sign = 1 if setting.holds(lt(0, w)) else -1
                setting.need(lt(0, sign * w))
                size = setting.function("log", sign * w) if len(setting.real(c).top) else self.zero
                found += setting.real(setting.times(c, setting.i * setting.form(sign * PI / 2) - size))
        return found

    def _entry(self, term: Term, low: Expr, high: Expr) -> Ratio:
        k = integer(term.p)
        if k is not None and 0 <= k <= MAX_POWER and term.logs is term.q is ZERO:
            if term == Term(term.p) and not (infinity(low) or infinity(high)):
                return self.setting.form((high ** (k + 1) - low ** (k + 1)) / (k + 1))
            return (self._exponential if term.a is ZERO else self._gaussian)(term, k, low, high)
        # Each logarithm is a derivative in p, and the conditions on p are strict.
        p = self.setting.fresh()
        formula, needs = self._real_power(term, p, low, high)
        formula = derivative(core(formula), p.value, integer(term.logs) or 0)
        formula, *needs = (core(substitute(e, {p.value: term.p})) for e in (formula, *needs))
        self.setting.need(*needs)
        return self.setting.form(self.setting.defined(formula))

    def _real_power(self, term: Term, p: Expr, low: Expr, high: Expr) -> tuple[Expr, list[Expr]]:
        present = {name for name in "qabw" if getattr(term, name) is not ZERO}
        if not present and infinity(low) == 0:
            if term == Term(num(-1)) and not infinity(high):
                return node("log", high) - node("log", low), []
            upper, needs = (ZERO, [lt(p, -1)]) if infinity(high) else (high ** (p + 1), [])
            if low is ZERO:
                return upper / (p + 1), [*needs, lt(-1, p)]
            return (upper - low ** (p + 1)) / (p + 1), [*needs, lt(0, low)]
        if low is ZERO and present == {"q"}:
            self.setting.trusts.add("beta-integral")
            beta = node("gamma", p + 1) * node("gamma", term.q + 1) / node("gamma", p + term.q + 2)
            return high ** (p + term.q + 1) * beta, [lt(-1, p), lt(-1, term.q), lt(0, high)]
        if low is ZERO and infinity(high) and present in ({"a"}, {"b"}):
            self.setting.trusts.add("gaussian-moments")
            rate, order = (-term.a, 2) if "a" in present else (-term.b, 1)
            s = (p + 1) / order
            return node("gamma", s) / (order * self.setting.simple(rate) ** s), [lt(-1, p), lt(0, rate)]
        raise NotTabled("a power with no formula")

    def _exp(self, re: Expr, im: Expr) -> Ratio:
        function = self.setting.function
        return (function("cos", im) + self.setting.i * function("sin", im)) * function("exp", re)

    def _jump(self, term: Term, k: int, low: Expr, high: Expr) -> Ratio:
        """The change of x^k exp(a x² + b x + i w x) between the ends. It vanishes at an infinite one."""
        values = [
            self._exp(term.a * end**2 + term.b * end, term.w * end) * self.setting.form(sign * end**k)
            for sign, end in ((-1, low), (1, high))
            if not infinity(end)
        ]
        return sum(values, self.zero)

    def _exponential(self, term: Term, k: int, low: Expr, high: Expr) -> Ratio:
        setting, size = self.setting, term.b**2 + term.w**2
        if term.b is term.w is ZERO:
            raise NotTabled("a polynomial on an infinite range")
        setting.need(*(lt(infinity(end) * term.b, 0) for end in (low, high) if infinity(end)), ne(size, 0))
        inverse = setting.form(term.b / size) - setting.i * setting.form(term.w / size)
        found = self.zero
        for j in range(k + 1):
            setting.spend(5)
            found = setting.times(self._jump(term, j, low, high) - found * setting.algebra.number(j), inverse)
        return found

    def _gaussian(self, term: Term, k: int, low: Expr, high: Expr) -> Ratio:
        setting, b, w = self.setting, term.b, term.w
        rate = setting.simple(-term.a)
        setting.need(lt(0, rate))
        setting.trusts.add("gaussian-moments")
        mass = self.one
        if not (infinity(low) and infinity(high)):
            if w is not ZERO:
                raise NotTabled("a wave under part of a Gaussian")
            root, centre = node("sqrt", rate), b / (2 * rate)
            if infinity(low) or infinity(high):
                mass = setting.function("erfc", root * (centre - high if infinity(low) else low - centre))
            else:
                first, last = (setting.function("erf", root * (end - centre)) for end in (low, high))
                mass = last - first
            mass *= setting.form(ONE / 2)
        scale = setting.function("sqrt", PI / rate) * mass
        before = self.zero
        found = self._exp((b * b - w * w) / (4 * rate), b * w / (2 * rate)) * scale
        slope, spread = setting.form(b) + setting.i * setting.form(w), setting.form(1 / (2 * rate))
        for j in range(k):
            setting.spend(5)
            by_parts = setting.times(found, slope) + before * setting.algebra.number(j)
            before, found = found, (by_parts - self._jump(term, j, low, high)) * spread
        return found
