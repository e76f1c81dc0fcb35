"""The germ of an expression as its variable y tends to +oo.

If a germ is returned and the collected ``conditions`` hold, then the expression is defined for all large y
and has that germ. If ``NoValue`` is raised and they hold, it is undefined for all large y.
"""

from __future__ import annotations

from fractions import Fraction
from functools import cache, reduce
from math import factorial, prod

from flint import fmpq

from verify.evaluate.analysis.arithmetic import enclose
from verify.evaluate.asymptotics.germs import Germ, Germs, Imprecise
from verify.language.calculus import derivative, expand_derivatives
from verify.language.errors import NoDerivative, TooCostly, Undecided, Undefined
from verify.language.functions import FUNCTIONS, SMOOTH
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, integer, node, product, var
from verify.symbolic.scalars.field import Algebra, Ratio, fraction
from verify.symbolic.scalars.rewriting import Rewriting
from verify.symbolic.scalars.signs import NONNEGATIVE
from verify.symbolic.tables.series import stirling

MAX_SHIFT = 40
_Z = var("z")
_HALF = Fraction(1, 2)


class NoValue(Undecided):
    """The expression is undefined for all large y."""


@cache
def _derivative(op: str, datum: int | None, order: int) -> Expr:
    if not order:
        return node(op, _Z, value=datum)
    return Algebra().simplified(derivative(_derivative(op, datum, order - 1), "z"))


class Expansions(Germs):
    def __init__(self, goal: Statement, y: Expr, order: int, algebra: Rewriting) -> None:
        super().__init__(goal, y, order, algebra)
        self.conditions = dict.fromkeys(algebra.conditions)
        self.trusts: set[str] = set()
        # Constants that the conditions are enough to define.
        self.convergent: set[Expr] = set()
        self._germs = {y: Germ(((self.levels[0], self.algebra.one),))}

    def of(self, e: Expr) -> Germ:
        if e not in self._germs:
            self.spend(2)
            if e.shape or e.kind != "number" or infinity(e):
                raise Undecided("only finite scalars have expansions")
            moves = self.y.value in e.free
            self._germs[e] = self._expanded(e) if moves else self.constant(self._fixed(e))
        return self._germs[e]

    def given(self, e: Expr, main: Expr, error: Expr) -> None:
        """Take it as known that e - main is O(error), and so that all three are defined."""
        if self.y.value in e.free and e not in self._germs:
            self._germs[e] = self.plus(self.through(main), Germ((), self.through(error).size))

    def through(self, e: Expr) -> Germ:
        """The germ of a rewritten expression, which may be undefined where the original is not."""
        try:
            return self.of(core(e))
        except NoValue as error:
            raise Undecided("a rewritten form is undefined") from error

    def _fixed(self, e: Expr) -> Ratio:
        if e.op not in ("num", "var"):
            self.conditions[node("defined", e)] = None
        if not e.free and e.ops & {"sum", "product", "recur"}:
            try:
                value = enclose(e, steps=5000)
            except (Undecided, Undefined):
                value = None
            if isinstance(value, fmpq):
                return self.algebra.number(fraction(value))
        return self.algebra.form(e)

    def _applied(self, op: str, *args: Ratio) -> Ratio:
        """A function at constants where it is defined."""
        self.spend(20)
        return self.algebra.form(node(op, *map(self.algebra.expression, args)))

    def _expanded(self, e: Expr) -> Germ:
        match e.op:
            case "piecewise":
                for value, test in zip(e.args[::2], e.args[1::2], strict=True):
                    if self.eventually(test):
                        return self.of(value)
                raise NoValue("no branch applies")
            case "diff":
                try:
                    return self.through(expand_derivatives(e, strict=True))
                except NoDerivative as error:
                    raise Undecided("a derivative") from error
            case "sum" | "product" | "recur":
                return self.accumulated(e)
            case op if OPERATORS[op].opaque or OPERATORS[op].binds:
                raise Undecided(f"no expansion of {e.op}")
        germs = [self.of(a) for a in e.args]
        match e.op, germs:
            case "add", [a, b]:
                return self.plus(a, b)
            case "sub", [a, b]:
                return self.minus(a, b)
            case "neg", [a]:
                return self.scaled(a, -1)
            case "mul", [a, b]:
                return self.times(a, b)
            case "div", [a, b]:
                return self.times(a, self._power(e.args[1], b, self.algebra.number(-1)))
            case "sqrt", [a]:
                return self._power(e.args[0], a, self.algebra.number(_HALF))
            case "pow", [a, b] if self.y.value in e.args[1].free:
                return self._moving_power(e.args[0], e.args[1], a, b)
            case "pow", [a, _]:
                return self._power(e.args[0], a, self._fixed(e.args[1]))
            case "min" | "max", [a, b]:
                gap = self.leading(self.minus(a, b))
                if not gap.terms:
                    return self.plus(a, gap)
                return a if (self.eventual_sign(gap) > 0) == (e.op == "max") else b
            case "binomial", _:
                n, k = e.args
                count = integer(k)
                if count is not None and 0 <= count <= MAX_SHIFT:
                    return self.through(product((n - i) / (i + 1) for i in range(count)))
                top, left, right = (node("gamma", z + 1) for z in (n, k, n - k))
                return self.through(top / (left * right))
            case _, [a]:
                return self._function(e, e.args[0], a)
        raise Undecided(f"no expansion of {e.op}")

    def accumulated(self, e: Expr) -> Germ:
        """A sum, a product or a term of a recursion."""
        raise Undecided(f"no expansion of {e.op}")

    def eventually(self, test: Expr) -> bool:
        """The truth value of a condition for all large y."""
        match test.op:
            case "true" | "false":
                return test.op == "true"
            case "not":
                return not self.eventually(test.args[0])
            case "and" | "or":
                return (all if test.op == "and" else any)(map(self.eventually, test.args))
            case "eq" | "ne":
                return (self.lead(self.of(test.args[1] - test.args[0])) is None) == (test.op == "eq")
            case "lt" | "le":
                return self.eventual_sign(self.of(test.args[1] - test.args[0])) >= (test.op == "lt")
        raise Undecided(f"no expansion of {test.op}")

    # Powers

    def _power(self, base: Expr, g: Germ, k: Ratio) -> Germ:
        value, one = k.constant(), self.algebra.one
        if value is not None and value.denominator == 1 and 0 <= value <= 6:
            return reduce(self.times, [g] * int(value), self.constant(1))
        whole, g = self.signs.whole(self.algebra.expression(k)), self.leading(g)
        if g.size is None:
            if self.sign(k) < 0:
                raise NoValue("a division by zero")
            return self.constant(int(not self.sign(k)))
        if not g.terms and (whole or self.signs.sign(base) <= NONNEGATIVE) and self.sign(k) > 0:
            return Germ((), self.raised(g.size, k))
        m, c, small = self.relative(g)
        if not whole and self.sign(c) < 0:
            raise (NoValue if value is not None else Undecided)("a power of a negative number")
        binomials = [one]
        for i in range(self.order - 1):
            binomials.append(binomials[-1] * (k - self.algebra.number(i)) / self.algebra.number(i + 1))
        return self.scaled(self.series(binomials, small), self._applied("pow", c, k), self.raised(m, k))

    def _moving_power(self, base: Expr, exponent: Expr, a: Germ, b: Germ) -> Germ:
        sign = self.eventual_sign(a)
        if not sign:
            return self._power(base, a, self.algebra.number(self.eventual_sign(b)))
        size = self._exp(self.times(b, self._log(self.scaled(a, sign))))
        if sign > 0 or self.signs.whole(exponent / 2):
            return size
        if not self.signs.whole(exponent):
            raise Undecided("a power of a negative number")
        return self.scaled(size, -1) if self.signs.whole((exponent - 1) / 2) else Germ((), size.size)

    def _exp(self, g: Germ) -> Germ:
        if g.remainder and self.compare(g.remainder, self.unit) == 0:
            return Germ((), self.monomial(g.terms))
        if g.remainder and self.compare(g.remainder, self.unit) > 0:
            # The exponent is eventually below its leading term, moved by half its size.
            m, c, _ = self.relative(g)
            return Germ((), self.monomial([(m, c * self.algebra.number(1 + self.sign(c) * _HALF))]))
        large, c, small = self.parts(g)
        taylor = [self.algebra.number(Fraction(1, factorial(i))) for i in range(self.order)]
        return self.scaled(self.series(taylor, small), self._applied("exp", c), self.monomial(large))

    def _log(self, g: Germ) -> Germ:
        if self.eventual_sign(g) <= 0:
            raise NoValue("the logarithm of a number that is not positive")
        m, c, small = self.relative(g)
        taylor = [self.algebra.number(Fraction(-((-1) ** i), i) if i else 0) for i in range(self.order + 1)]
        return self.plus(
            self.germ(self.logarithm(m)), self.constant(self._applied("log", c)), self.series(taylor, small)
        )

    # Other functions

    def _taylor(self, op: str, datum: int | None, c: Ratio, small: Germ) -> Germ:
        """The function must be smooth near c."""
        at = {"z": self.algebra.expression(c)}
        count = self.order + 1 if small.size else 1
        self.spend(20 * count)
        values = [self.algebra.form(substitute(_derivative(op, datum, i), at)) for i in range(count)]
        return self.series([v / self.algebra.number(factorial(i)) for i, v in enumerate(values)], small)

    def _function(self, e: Expr, u: Expr, g: Germ) -> Germ:
        match e.op:
            case "exp":
                return self._exp(g)
            case "log":
                return self._log(g)
            case "abs" | "sign" if not self.leading(g).terms and g.remainder:
                return Germ((), g.remainder if e.op == "abs" else self.unit)
            case "abs" | "sign":
                return self.scaled(g if e.op == "abs" else self.constant(1), self.eventual_sign(g))
            case "sinh" | "cosh":
                up, down = node("exp", u), node("exp", -u)
                return self.through((up + down if e.op == "cosh" else up - down) / 2)
            case "tan":
                return self.through(node("sin", u) / node("cos", u))
            case "acos":
                return self.minus(self.of(node("pi") / 2), self.of(node("asin", u)))
            case "floor":
                return self._floor(u, g)
            case "gamma" | "loggamma" | "polygamma":
                return self._gamma(e, u, g)
            case "sin" | "cos" | "tanh" | "atan" | "erf" | "erfc":
                try:
                    return self._wave(e.op, g) if e.op in ("sin", "cos") else self._sigmoid(e.op, u, g)
                except Imprecise:
                    return Germ((), self.unit)
            case "asin":
                _, c, small = self.parts(g)
                if self.eventual_sign(self.of(1 - u * u)) < 0:
                    raise NoValue("asin beyond 1")
                if self.vanishes(self.algebra.one - c * c):
                    return self.through(2 * node("atan", u / (1 + node("sqrt", 1 - u * u))))
                return self._taylor("asin", None, c, small)
        if e.op in SMOOTH and not FUNCTIONS[e.op].needs(u) and self.below(g, self.unit, strictly=False):
            return self._taylor(e.op, None, *self.parts(g)[1:])
        raise Undecided(f"no expansion of {e.op}")

    def _wave(self, op: str, g: Germ) -> Germ:
        large, c, small = self.parts(g)
        if large and not self.signs.whole(self.formula(large) / (2 * node("pi"))):
            return Germ((), self.unit)
        return self._taylor(op, None, c, small)

    def _sigmoid(self, op: str, u: Expr, g: Germ) -> Germ:
        if self.below(g, self.unit, strictly=False):
            return self._taylor(op, None, *self.parts(g)[1:])
        sign = self.eventual_sign(g)
        if op == "atan":
            return self.through(sign * node("pi") / 2 - node("atan", 1 / u))
        if op == "tanh":
            return self.through(sign * (2 / (1 + node("exp", -2 * sign * u)) - 1))
        # By repeated integration by parts, sign erfc(|u|) is exp(-u²)/(u √π) times a series in 1/(2u²).
        weights = [self.algebra.number((-1) ** k * prod(range(1, 2 * k, 2))) for k in range(self.order)]
        scale = self.through(node("exp", -(u * u)) / (u * node("sqrt", node("pi"))))
        tail = self.times(scale, self.series(weights, self.through(1 / (2 * u * u))))
        return (
            self.minus(self.constant(sign), tail) if op == "erf" else self.plus(self.constant(1 - sign), tail)
        )

    def _floor(self, u: Expr, g: Germ) -> Germ:
        if self.signs.whole(u):
            return g
        try:
            large, c, small = self.parts(g)
            if not large or self.signs.whole(self.formula(large)):
                level = self._applied("floor", c)
                short = self.vanishes(c - level) and self.eventual_sign(small) < 0
                return self.germ([*large, (self.unit, level - self.algebra.number(int(short)))])
        except Imprecise:
            pass
        return self.plus(g, Germ((), self.unit))

    def _gamma(self, e: Expr, u: Expr, g: Germ) -> Germ:
        order = e.value + 1 if e.op == "polygamma" else 0
        if order > 12:
            raise TooCostly("the order of a derivative")
        if e.op == "loggamma" and self.eventual_sign(g) <= 0:
            raise NoValue("log Γ of a number that is not positive")
        if not self.below(g, self.unit, strictly=False):
            if self.eventual_sign(g) < 0:
                raise Undecided("Γ among its poles")
            self.trusts.add("stirling")
            terms = self.order // 2
            main = self.through(stirling(u, order, 0, terms))
            found = self.plus(main, Germ((), self.raised(self.relative(g)[0], -2 * terms - 1 - order)))
            return self._exp(found) if e.op == "gamma" else found
        _, c, small = self.parts(g)
        if self.sign(c) > 0:
            return self._taylor(e.op, e.value, c, small)
        if (value := c.constant()) is None or value < -MAX_SHIFT:
            raise Undecided("Γ may be near a pole")
        above = node(e.op, u + 1, value=e.value)
        if e.op == "gamma":
            return self.through(above / u)
        return self.through(above - substitute(derivative(node("log", _Z), "z", order), {"z": u}))
