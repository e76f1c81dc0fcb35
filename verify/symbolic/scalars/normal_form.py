"""A normal form that knows the elementary functions, the error function and the gamma function.

Equal forms mean equal values. Unequal forms mean nothing.
"""

from __future__ import annotations

from fractions import Fraction
from functools import reduce
from math import factorial, floor

from verify.language.errors import TooCostly, Undefined
from verify.language.functions import FUNCTIONS
from verify.language.logic import normal
from verify.language.statement import Statement
from verify.language.tree import Expr, node, num
from verify.symbolic.scalars.field import Ratio
from verify.symbolic.scalars.powers import Powers
from verify.symbolic.scalars.signs import NONNEGATIVE, POSITIVE

Angle = tuple[Ratio, Ratio]  # its cosine and its sine

MAX_SHIFT = 60
HALF = Fraction(1, 2)
# The operators that have laws here, apart from those of a field.
LAWFUL = frozenset([*FUNCTIONS, "pow", "min", "max", "piecewise", "polygamma", "binomial"])
# Squares of arguments at which an inverse function is a rational multiple of pi.
_SPECIAL = {
    "atan": {Fraction(1): Fraction(1, 4), Fraction(3): Fraction(1, 3), Fraction(1, 3): Fraction(1, 6)},
    "asin": {Fraction(k, 4): Fraction(1, d) for k, d in ((1, 6), (2, 4), (3, 3), (4, 2))},
}


def _turned(a: Angle, b: Angle) -> Angle:
    return a[0] * b[0] - a[1] * b[1], a[1] * b[0] + a[0] * b[1]


class NormalForm(Powers):
    """Use ``forms`` or ``is_zero``, which settle on common atoms."""

    def __init__(self, goal: Statement, *about: Expr) -> None:
        super().__init__(goal, *about)
        self._highest: dict[tuple[int | None, Expr], int] = {}
        self._gammas: set[Expr] = set()

    def _form(self, e: Expr) -> Ratio:
        if e.op == "piecewise":
            for value, test in zip(e.args[::2], e.args[1::2], strict=True):
                if self.signs.holds(normal(test)):
                    return self.form(value)
                if not self.signs.holds(normal(test, negated=True)):
                    break
        elif e.op in LAWFUL and not (e.op == "pow" and e.args[0].op == "sqrt" and e.args[1] is num(2)):
            return self._reduced(self._function(e, *map(self.form, e.args)))
        elif e.op == "call" and not e.args[1].shape:
            return self.atom(node("call", e.args[0], self.simplified(e.args[1])))
        return self._reduced(super()._form(e))

    def _function(self, e: Expr, x: Ratio, y: Ratio | None = None) -> Ratio:
        two = self.number(2)
        match e.op:
            case "pow" if y is not None:
                return self.power(x, y)
            case "min" | "max" if y is not None:
                gap = self.absolute(x - y)
                return (x + y + (gap if e.op == "max" else -gap)) / two
            case "binomial" if y is not None:
                return self._binomial(x, y)
            case "sqrt":
                return self.power(x, self.number(HALF))
            case "exp":
                return self.exponential(x)
            case "log":
                return self.logarithm(x)
            case "abs":
                return self.absolute(x)
            case "sign":
                return self._signum(x)
            case "floor":
                return self._floor(x)
            case "sin" | "cos" | "tan":
                cosine, sine = self._angle(x)
                return sine if e.op == "sin" else cosine if e.op == "cos" else sine / cosine
            case "sinh" | "cosh":
                up = self.exponential(x)
                return (up + self.number(1 if e.op == "cosh" else -1) / up) / two
            case "tanh":
                up = self.exponential(two * x)
                return (up - self.one) / (up + self.one)
            case "acos":
                return self._pi() / two - self._plain("asin", x)
            case "erfc":
                return self.one - self._plain("erf", x)
            case "gamma":
                return self._gamma(x)
            case "loggamma":
                return self.logarithm(self._reduced(self._gamma(x)))
            case "polygamma":
                return self._polygamma(x, e.value)
        return self._plain(e.op, x)

    def _pi(self) -> Ratio:
        return self.atom(node("pi"))

    def _root(self, x: Ratio | int) -> Ratio:
        return self.power(self.number(x) if isinstance(x, int) else self._reduced(x), self.number(HALF))

    def _signum(self, x: Ratio) -> Ratio:
        signs = self._sign(x)
        if len(signs) == 1:
            return self.number(min(signs))
        if 0 not in signs:
            return self.absolute(x) / x
        self.unsigned.append(self.expression(x))
        return self._plain("sign", x)

    def _floor(self, x: Ratio) -> Ratio:
        if self._whole(x):
            return x
        constant, terms = self._spread(x)
        wholes = (self.number(floor(c)) * m for c, m in terms if self._whole(m))
        outside = reduce(Ratio.__add__, wholes, self.number(floor(constant)))
        rest = x - outside
        for k in (self.zero, -self.one, self.one):
            if self._sign(rest - k) <= NONNEGATIVE and self._sign(k + self.one - rest) <= POSITIVE:
                return outside + k
        return outside + self._applied("floor", rest)

    def _plain(self, op: str, x: Ratio) -> Ratio:
        """A value of a function that is not written in terms of others."""
        parity = FUNCTIONS[op].parity
        if x == self.zero and parity == -1:
            return x
        if parity and x.top.leading_coefficient() < 0:
            return self.number(parity) * self._plain(op, -x)
        square = self._reduced(x * x).constant()
        if square is not None and square in _SPECIAL.get(op, {}) and self._sign(x) <= POSITIVE:
            return self._pi() * self.number(_SPECIAL[op][square])
        if op == "atan" and x.top.total_degree() < x.bottom.total_degree():
            for side in (1, -1):
                if self._sign(x) <= {side}:
                    return self._pi() / self.number(2 * side) - self._applied(op, self.one / x)
        return self._applied(op, x)

    # Trigonometry

    def _angle(self, x: Ratio) -> Angle:
        constant, terms = self._spread(x)
        found = (self.one, self.zero)
        for c, m in terms + [(constant, self.one)] * bool(constant):
            (cosine, sine), k = self._simple_angle(c, m)
            for _ in range(abs(k)):
                turned = _turned(found, (cosine, sine if k > 0 else -sine))
                found = self._reduced(turned[0]), self._reduced(turned[1])
        return found

    def _simple_angle(self, c: Fraction, m: Ratio) -> tuple[Angle, int]:
        """An angle, and how many times it goes into ``c m``."""
        lone, half = self._lone(m), self.number(HALF)
        if lone is not None and lone.op == "pi":
            c = (c + 1) % 2 - 1
            if (2 * c).denominator == 1:
                return (self.zero, self.one), int(2 * c)
            if (3 * c).denominator == 1 or (6 * c).denominator == 1:
                return (self._root(3) * half, half), int(6 * c)
            if (4 * c).denominator == 1:
                return (self._root(2) * half, self._root(2) * half), int(4 * c)
            if (12 * c).denominator == 1:
                six, two = self._root(6) * half * half, self._root(2) * half * half
                return (six + two, six - two), int(12 * c)
            if (10 * c).denominator == 1:
                sine = (self._root(5) - self.one) * half * half
                return (self._root(self.one - sine * sine), sine), int(10 * c)
        elif lone is not None and lone.op in ("atan", "asin") and c.denominator == 1 and abs(c) <= 24:
            u = self.form(lone.args[0])
            if lone.op == "asin":
                return (self._root(self.one - u * u), u), int(c)
            cosine = self.one / self._root(self.one + u * u)
            return (cosine, u * cosine), int(c)
        elif node("pi") in self.atoms and self._whole(turns := self.number(c) * m / self._pi()):
            return (self.alternating(turns), self.zero), 1
        unit, k = self._multiple(("angle", self.expression(m)), c)
        sine, cosine = (self._applied(op, m * self.number(unit)) for op in ("sin", "cos"))
        self._relate(cosine * cosine, self.one - sine * sine)
        return (cosine, sine), k

    # The gamma function

    def _steps_up(self, x: Ratio, order: int | None) -> tuple[list[Ratio], Ratio]:
        """x, x + 1, ... short of the highest integer shift of x met so far, and that shift.

        Going up from a point that is no pole meets neither a pole nor zero.
        """
        shift = floor(self._spread(x)[0])
        key = order, self.expression(x - self.number(shift))
        highest = self._highest.setdefault(key, shift)
        if abs(highest - shift) > MAX_SHIFT:
            return [], x
        if shift > highest:
            self._highest[key], highest, self._stale = shift, shift, True
        return [x + self.number(i) for i in range(highest - shift)], x + self.number(highest - shift)

    def _gamma(self, x: Ratio) -> Ratio:
        value = x.constant()
        if value is not None and value.denominator <= 2 and abs(value) <= 2000:
            if value.denominator == 1 and value <= 0:
                raise Undefined("a pole of the gamma function")
            at, scale = Fraction(1, value.denominator), Fraction(1)
            while at != value:
                scale, at = (scale * at, at + 1) if at < value else (scale / (at - 1), at - 1)
            return self.number(scale) * (self.one if value.denominator == 1 else self._root(self._pi()))
        moving, half = x - self.number(self._spread(x)[0]), self.number(HALF)
        if value is None and self.expression(moving) not in self._gammas:
            self._gammas.add(self.expression(moving))
            self._stale = self._stale or self.expression(moving + moving) in self._gammas
        if value is None and self.expression(moving * half) in self._gammas:
            # Legendre's duplication formula. A pole of either half would be one of the whole.
            halves = self._gamma(x * half) * self._gamma((x + self.one) * half)
            return halves * self.power(self.number(2), x - self.one) / self._root(self._pi())
        steps, top = self._steps_up(x, None)
        return self._applied("gamma", top) / self._product(steps)

    def _polygamma(self, x: Ratio, order: int) -> Ratio:
        if order > 30:
            raise TooCostly("the order of a derivative")
        steps, top = self._steps_up(x, order)
        jumps = (self.number((-1) ** order * factorial(order)) / z ** (order + 1) for z in steps)
        return reduce(Ratio.__sub__, jumps, self._applied("polygamma", top, value=order))

    def _binomial(self, n: Ratio, k: Ratio) -> Ratio:
        rest = n - k
        natural = self._whole(n) and self._sign(n) <= NONNEGATIVE
        for count in (k.constant(), rest.constant() if natural else None):
            if count is not None and count.denominator == 1 and count <= MAX_SHIFT:
                falling = ((n - self.number(i)) / self.number(i + 1) for i in range(int(count)))
                return self._product(falling) if count >= 0 else self.zero
        if self._whole(k) and (self._sign(-k) <= POSITIVE or (natural and self._sign(-rest) <= POSITIVE)):
            return self.zero
        unsure = [z for z in (n, k, rest) if not self._sign(z + self.one) <= POSITIVE]
        if unsure and self._whole(k) and 0 < self._spread(k)[0] <= MAX_SHIFT and self._sign(k) <= POSITIVE:
            # The falling factorial loses its first factor, or its last.
            first = self._spread(n)[0] >= 1
            shorter = self._binomial(n - self.one if first else n, k - self.one)
            return shorter * (n if first else rest + self.one) / k
        if not unsure:
            return self._gamma(n + self.one) / (self._gamma(k + self.one) * self._gamma(rest + self.one))
        self.unsigned += (self.expression(z + self.one) for z in unsure)
        return self._applied("binomial", n, k)
