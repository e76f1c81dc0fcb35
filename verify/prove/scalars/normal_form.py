"""Finds the identities that bring the elementary functions and the gamma function into a normal form.

It only suggests: a rule is given its ``instances``, and rewrites by those alone.
"""

from __future__ import annotations

from fractions import Fraction
from functools import reduce
from math import factorial, floor

from verify.language.errors import TooCostly, Undefined
from verify.language.functions import FUNCTIONS
from verify.language.statement import Statement
from verify.language.tree import Expr, node, num
from verify.prove.scalars.powers import Powers
from verify.symbolic.scalars.field import Ratio
from verify.symbolic.scalars.identities import PI
from verify.symbolic.scalars.rewriting import LAWFUL, Instances
from verify.symbolic.scalars.signs import FIELD, NONNEGATIVE, POSITIVE

Angle = tuple[Ratio, Ratio, Ratio]  # its size, its cosine and its sine

MAX_SHIFT = 60
HALF = Fraction(1, 2)
_IN_OTHERS = frozenset(["min", "max", "tan", "sinh", "cosh", "tanh", "acos", "erfc", "loggamma"])
# Squares of arguments at which an inverse function is a rational multiple of pi.
_SPECIAL = {
    "atan": {Fraction(1): Fraction(1, 4), Fraction(3): Fraction(1, 3), Fraction(1, 3): Fraction(1, 6)},
    "asin": {Fraction(k, 4): Fraction(1, d) for k, d in ((1, 6), (2, 4), (3, 3), (4, 2))},
}


class NormalForm(Powers):
    """Use ``forms`` or ``is_zero``, which settle on common atoms."""

    def __init__(self, goal: Statement, *about: Expr) -> None:
        super().__init__(goal, *about)
        self._highest: dict[tuple[int | None, Expr], int] = {}
        self._gammas: set[Expr] = set()

    def _form(self, e: Expr) -> Ratio:
        if e.op in _IN_OTHERS:
            return self._by(e.op, *e.args)
        if e.op in LAWFUL and not (e.op == "pow" and e.args[0].op == "sqrt" and e.args[1] is num(2)):
            return self.reduced(self._function(e, *map(self.form, e.args)))
        count, found = len(self.atoms), super()._form(e)
        if e.op not in FIELD and len(self.atoms) > count and self.atoms[-1].op == e.op != "pow":
            self._spelling.setdefault(self.atoms[-1], e)
        return found

    def _function(self, e: Expr, x: Ratio, y: Ratio | None = None) -> Ratio:
        match e.op:
            case "pow" if y is not None:
                return self.power(x, y)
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
            case "sin" | "cos":
                return self._angle(x)[1 + (e.op == "sin")]
            case "gamma":
                return self._gamma(x)
            case "polygamma":
                return self._polygamma(x, e.value)
        return self._plain(e.op, x)

    def _pi(self) -> Ratio:
        return self.atom(PI)

    def _signum(self, x: Ratio) -> Ratio:
        if len(signs := self._sign(x)) == 1 or 0 not in signs:
            return self._by("sign", x)
        self.unsigned.append(self.expression(x))
        return self._plain("sign", x)

    def _floor(self, x: Ratio) -> Ratio:
        if self._whole(x):
            self._note("floor", x, x)
            return x
        constant, terms = self._spread(x)
        wholes = (self.number(floor(c)) * m for c, m in terms if self._whole(m))
        outside = reduce(Ratio.__add__, wholes, self.number(floor(constant)))
        rest = x - outside
        for k in (self.zero, -self.one, self.one):
            if self._sign(rest - k) <= NONNEGATIVE and self._sign(k + self.one - rest) <= POSITIVE:
                self._note("floor", x, outside + k)
                return outside + k
        if outside != self.zero:
            self._note("floor of a sum", x, outside)
        return outside + self._applied("floor", rest)

    def _plain(self, op: str, x: Ratio) -> Ratio:
        """A value of a function that is not written in terms of others."""
        parity = FUNCTIONS[op].parity
        if (x == self.zero and parity == -1) or (parity and x.top.leading_coefficient() < 0):
            value = x if x == self.zero else self.number(parity) * self._plain(op, -x)
            self._note(f"parity of {op}", x)
            return value
        square = self.reduced(x * x).constant()
        if square is not None and square in _SPECIAL.get(op, {}) and self._sign(x) <= POSITIVE:
            angle = _SPECIAL[op][square] * PI
            self.form(node(op[1:], angle))
            return self._by(f"{op} of a {op[1:]}", angle)
        if op == "atan" and x.top.total_degree() < x.bottom.total_degree() and self._sign(x) in ({1}, {-1}):
            value = self._signum(x) * self._pi() / self.number(2) - self._applied(op, self.one / x)
            self._note("atan of a reciprocal", x)
            return value
        return self._applied(op, x)

    # Trigonometry

    def _turned(self, a: Angle, b: Angle) -> Angle:
        self._note("cos of a sum", a[0], b[0])
        self._note("sin of a sum", a[0], b[0])
        return a[0] + b[0], self.reduced(a[1] * b[1] - a[2] * b[2]), self.reduced(a[2] * b[1] + a[1] * b[2])

    def _opposite(self, a: Angle) -> Angle:
        self._note("parity of cos", -a[0])
        self._note("parity of sin", -a[0])
        return -a[0], a[1], -a[2]

    def _half_turns(self, n: Ratio) -> Angle:
        cosine = self.alternating(n)
        self._note("cos of half turns", n)
        self._note("sin of half turns", n)
        return (n if n == self.zero else n * self._pi()), cosine, self.zero

    def _angle(self, x: Ratio) -> Angle:
        constant, terms = self._spread(x)
        found: list[Angle] = []
        for c, m in terms + [(constant, self.one)] * bool(constant):
            unit, k = self._simple_angle(c, m)
            found += [unit if k >= 0 else self._opposite(unit)] * abs(k)
            if (rest := self.number(c) * m - self.number(k) * unit[0]) != self.zero:
                found.append(self._half_turns(rest / self._pi()))
        return reduce(self._turned, found) if found else self._half_turns(self.zero)

    def _part_of_pi(self, n: int) -> Angle:
        if n == 12:
            return self._turned(self._part_of_pi(4), self._opposite(self._part_of_pi(6)))
        sine = self._by(f"sin of pi/{n}")
        cosine = self.power(self.reduced(self.one - sine * sine), self.number(HALF))
        self._note("cos of an acute angle", PI / n)
        return self._pi() / self.number(n), cosine, sine

    def _simple_angle(self, c: Fraction, m: Ratio) -> tuple[Angle, int]:
        """An angle, and how many times it goes into ``c m``, but for full turns."""
        lone = self._lone(m)
        if lone is PI:
            c = (c + 1) % 2 - 1
            for n in (2, 6, 4, 12, 10):
                if (n * c).denominator == 1:
                    return self._part_of_pi(n), int(n * c)
        elif lone is not None and lone.op in ("atan", "asin") and c.denominator == 1 and abs(c) <= 24:
            cosine, sine = (self._by(f"{op} of an {lone.op}", lone.args[0]) for op in ("cos", "sin"))
            return (m, cosine, sine), int(c)
        elif PI in self.atoms and self._whole(turns := self.number(c) * m / self._pi()):
            return self._half_turns(turns), 1
        unit, k = self._multiple(("angle", self.expression(m)), c)
        angle = m * self.number(unit)
        sine, cosine = (self._applied(op, angle) for op in ("sin", "cos"))
        self.relate(cosine * cosine, self.one - sine * sine)
        self._note("square of a cos", angle)
        return (angle, cosine, sine), k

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
            start, k = self._by(f"gamma of {at}"), int(value - at)
            if k:
                self._note(*(("gamma from below", num(at), k) if k > 0 else ("gamma from above", x, -k)))
            while at != value:
                scale, at = (scale * at, at + 1) if at < value else (scale / (at - 1), at - 1)
            return self.number(scale) * start
        moving, half = x - self.number(self._spread(x)[0]), self.number(HALF)
        if value is None and self.expression(moving) not in self._gammas:
            self._gammas.add(self.expression(moving))
            self._stale = self._stale or self.expression(moving + moving) in self._gammas
        if value is None and self.expression(moving * half) in self._gammas:
            return self._by("duplication", x)
        steps, top = self._steps_up(x, None)
        if steps:
            self._note("gamma from above", x, len(steps))
        return self._applied("gamma", top) / self._product(steps)

    def _polygamma(self, x: Ratio, order: int) -> Ratio:
        if order > 30:
            raise TooCostly("the order of a derivative")
        steps, top = self._steps_up(x, order)
        if steps:
            self._note("polygamma from above", order, x, len(steps))
        jumps = (self.number((-1) ** order * factorial(order)) / z ** (order + 1) for z in steps)
        return reduce(Ratio.__sub__, jumps, self._applied("polygamma", top, value=order))

    def _binomial(self, n: Ratio, k: Ratio) -> Ratio:
        def is_small(count: Ratio) -> bool:
            return (c := count.constant()) is not None and c.denominator == 1 and 0 <= c <= MAX_SHIFT

        def is_negative(count: Ratio) -> bool:
            return self._whole(count) and self._sign(-count) <= POSITIVE

        rest = n - k
        if is_small(k) or is_negative(k):
            return self._by("falling factorial" if is_small(k) else "no factor", n, k)
        if self._whole(n) and self._sign(n) <= NONNEGATIVE and (is_small(rest) or is_negative(rest)):
            return self._by("complement", n, k)
        unsure = [z for z in (n, k, rest) if not self._sign(z + self.one) <= POSITIVE]
        if unsure and self._whole(k) and 0 < self._spread(k)[0] <= MAX_SHIFT and self._sign(k) <= POSITIVE:
            return self._by("first factor" if self._spread(n)[0] >= 1 else "last factor", n, k)
        if not unsure:
            return self._by("binomial", n, k)
        self.unsigned += (self.expression(z + self.one) for z in unsure)
        return self._applied("binomial", n, k)


def identities_for(goal: Statement, expressions: list[Expr], *about: Expr) -> Instances:
    """What a rule needs to bring the expressions into normal form. Raises ``TooCostly`` or ``Undefined``."""
    algebra = NormalForm(goal, *about)
    algebra.forms(expressions)
    return algebra.instances()
