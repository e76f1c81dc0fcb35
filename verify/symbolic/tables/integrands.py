"""Integrands as sums of terms c x^p (log x)^l (end - x)^q exp(a x² + b x + i w x).

Only operations that are defined at all but finitely many x are taken apart, and what each needs of the
parameters is written down. So where the needs hold, the integrand equals its terms almost everywhere.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Set
from functools import reduce
from typing import NamedTuple, TypeAlias

from verify.language.definedness import conditions
from verify.language.errors import TooCostly
from verify.language.logic import normal
from verify.language.rewrite import core, fresh
from verify.language.tree import Expr, all_of, integer, node, num, truth, var, walk
from verify.symbolic.scalars.field import MAX_DEGREE, Algebra, Ratio

ZERO, ONE = num(0), num(1)
MAX_WORK = 30_000
MAX_POWER = 120


class NotTabled(TooCostly):
    """There is no formula for this."""


class NeedsSide(NotTabled):
    """There may be one on each side of 0."""


class Setting:
    """The parameters of an integral. ``holds`` says that a condition is true wherever it is defined.

    A formula is right, and what it stands for is defined, wherever all of ``needs`` are defined and true.
    Those marked True follow from the earlier ones.
    """

    def __init__(self, holds: Callable[[Expr], bool], about: Expr, taken: Iterable[str] = ()) -> None:
        self._holds, self.algebra = holds, Algebra()
        self.taken = {*taken, *(part.value for part in walk(about) if part.op in ("var", "fvar"))}
        self.needs: dict[Expr, bool] = {}
        self.trusts: set[str] = set()
        self.work = 0
        # Whether a formula may leave integrals to quadrature.
        self.numeric = False
        # The imaginary unit, which no denominator holds.
        self.i = self.algebra.atom(self.fresh())

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise TooCostly("the limit on the work for a closed form")

    def holds(self, condition: Expr) -> bool:
        self.spend(3)
        return self._holds(normal(core(condition)))

    def need(self, *wanted: Expr) -> None:
        for condition in map(core, wanted):
            self.needs.setdefault(condition, False)

    def grant(self, condition: Expr) -> None:
        """Note a theorem: a condition that holds wherever the needs so far do."""
        self.needs.setdefault(core(condition), True)

    def defined(self, e: Expr) -> Expr:
        if needed := conditions(e):
            self.need(*(needed if e.kind == "law" else [node("defined", e)]))
        return e

    def fresh(self, *shape: Expr) -> Expr:
        x = fresh(var("z", *shape), self.taken)
        self.taken.add(x.value)
        return x

    def form(self, e: Expr) -> Ratio:
        return self.algebra.form(e)

    def simple(self, e: Expr) -> Expr:
        """Only for an expression that the needs so far make defined."""
        self.spend(1)
        return e if e.op == "num" else core(self.algebra.simplified(e))

    def written(self, ratio: Ratio) -> Expr:
        self.spend(len(ratio.top))
        return core(self.algebra.expression(ratio))

    def times(self, a: Ratio, b: Ratio) -> Ratio:
        """The product of complex numbers, with i² = -1."""
        return Ratio.of(divmod((c := a * b).top, self.i.top**2 + 1)[1], c.bottom)

    def real(self, c: Ratio) -> Ratio:
        """The real part of a number that is linear in i."""
        return Ratio.of(divmod(c.top, self.i.top)[1], c.bottom)

    def function(self, op: str, *args: Expr) -> Ratio:
        """A function of parameters, which is noted as having to be defined."""
        args = tuple(map(self.simple, args))
        if op in ("exp", "cos", "sin", "erf", "erfc") and args[0] is ZERO:
            return self.algebra.number(int(op in ("exp", "cos", "erfc")))
        if op in ("pow", "sqrt", "log") and args[0] is ONE:
            return self.algebra.number(int(op != "log"))
        return self.form(self.defined(core(node(op, *args))))


class Term(NamedTuple):
    """The exponents in the formula at the top."""

    p: Expr = ZERO
    logs: Expr = ZERO
    q: Expr = ZERO
    a: Expr = ZERO
    b: Expr = ZERO
    w: Expr = ZERO


# A coefficient that cancels is kept, so that each term that was written has to be integrable.
Terms: TypeAlias = dict[Term, Ratio]


class Expander:
    """Takes apart functions of ``x``, which lies below ``end``, and above 0 if ``positive``."""

    def __init__(self, setting: Setting, x: Expr, *, positive: bool = False, end: Expr | None = None) -> None:
        self.setting, self.x, self.positive, self.end = setting, x, positive, end
        self.one = setting.algebra.number(1)
        self._known: dict[Expr, Terms] = {}

    def terms(self, e: Expr) -> Terms:
        if e not in self._known:
            self.setting.spend(1)
            self._known[e] = self._terms(e)
        return self._known[e]

    def polynomial(self, e: Expr, degree: int) -> list[Expr]:
        """The coefficients of a polynomial of at most this degree, the constant first."""
        found = [ZERO] * (degree + 1)
        for term, c in self.terms(e).items():
            k = integer(term.p)
            if k is not None and 0 <= k <= degree and term == Term(term.p):
                found[k] = self.setting.written(self.setting.real(c))
            elif not c.top.is_zero():
                raise NotTabled("not a polynomial of low degree")
        return found

    def _single(self, c: Ratio, **exponents: Expr) -> Terms:
        return {Term(**exponents): c}

    def _terms(self, e: Expr) -> Terms:
        setting, args = self.setting, e.args
        if e.op == "piecewise" and not any(self.x.value in test.free for test in args[1::2]):
            return self._cases(e)
        if self.x.value not in e.free:
            return self._single(setting.form(setting.defined(e)))
        match e.op:
            case "var":
                return self._single(self.one, p=ONE)
            case "neg":
                return {term: -c for term, c in self.terms(args[0]).items()}
            case "add" | "sub":
                return _sum(self.terms(args[0]), self.terms(args[1] if e.op == "add" else -args[1]))
            case "mul":
                return self._product(*map(self.terms, args))
            case "div":
                return self._product(self.terms(args[0]), self._power(args[1], num(-1)))
            case "sqrt":
                return self._power(args[0], core(ONE / 2))
            case "pow" if self.x.value not in args[1].free:
                return self._power(args[0], setting.simple(setting.defined(args[1])))
            case "pow" if self.x.value not in args[0].free:
                return self.terms(node("exp", args[1] * node("log", args[0])))
            case "exp":
                c, b, a = self.polynomial(args[0], 2)
                return self._single(setting.function("exp", c), a=a, b=b)
            case "sinh" | "cosh":
                up, down = node("exp", args[0]), node("exp", -args[0])
                return self.terms((up + down if e.op == "cosh" else up - down) / 2)
            case "sin" | "cos":
                phase, w = self.polynomial(args[0], 1)
                cos, sin = (setting.function(op, phase) / (self.one + self.one) for op in ("cos", "sin"))
                re, im = (cos, sin * setting.i) if e.op == "cos" else (sin, -cos * setting.i)
                return _sum({Term(w=w): re + im}, {Term(w=setting.simple(-w)): re - im})
            case "log":
                term, scale = self._alone(args[0])
                if term != Term(term.p):
                    raise NotTabled("a logarithm")
                self._right_of_zero()
                constant = self._single(setting.function("log", scale))
                return _sum(constant, self._single(setting.form(term.p), logs=ONE))
        raise NotTabled(e.op)

    def _cases(self, e: Expr) -> Terms:
        """Branches between which the parameters choose. Each that may be taken must be integrable."""
        setting, found, failed = self.setting, Terms(), list[Expr]()
        for value, test in zip(e.args[::2], e.args[1::2], strict=True):
            if setting.holds(node("not", setting.defined(test))):
                continue
            certain = setting.holds(test)
            chosen = [*failed, *[test] * (not certain)]
            weight = setting.form(node("piecewise", 1, all_of(chosen), 0, truth(True)) if chosen else ONE)
            found = _sum(found, {term: c * weight for term, c in self.terms(value).items()})
            if certain:
                return found
            failed.append(node("not", test))
        raise NotTabled("no branch may apply")

    def _right_of_zero(self) -> None:
        if not self.positive:
            raise NeedsSide("a power or a logarithm")

    def _product(self, left: Terms, right: Terms) -> Terms:
        self.setting.spend(2 * len(left) * len(right))
        found: Terms = {}
        for s, c in left.items():
            for t, d in right.items():
                term = Term(*map(self._plus, s, t))
                both = self.setting.times(c, d)
                found[term] = found[term] + both if term in found else both
        return found

    def _plus(self, a: Expr, b: Expr) -> Expr:
        if a.op == b.op == "num":
            return num(a.value + b.value)
        return a if b is ZERO else b if a is ZERO else self.setting.simple(a + b)

    def _alone(self, e: Expr) -> tuple[Term, Expr]:
        """``e`` as one real term that does not vanish unless its coefficient does."""
        setting = self.setting
        live = {t: c for t, c in self.terms(e).items() if not c.top.is_zero()}
        if len(live) == 1:
            ((term, c),) = live.items()
            if term.w is term.logs is ZERO:
                return term, setting.written(setting.real(c))
        if live.keys() == {Term(), Term(p=ONE)} and self.end is not None:
            constant, slope = self.polynomial(e, 1)
            if setting.simple(constant + slope * self.end) is ZERO:
                return Term(q=ONE), setting.simple(-slope)
        raise NotTabled("a function of a sum")

    def _power(self, base: Expr, exponent: Expr) -> Terms:
        setting, k = self.setting, integer(exponent)
        if k is not None and 0 <= k <= MAX_POWER:
            return reduce(self._product, [self.terms(base)] * k, self.terms(ONE if k else ONE + 0 * base))
        if self.x.value not in base.free:
            return self._single(setting.function("pow", setting.defined(base), exponent))
        term, c = self._alone(base)
        if term.p is not ZERO:
            self._right_of_zero()
        # All of the term but its coefficient is positive, so the power is defined if the coefficient's is.
        raised = Term(*(part if part is ZERO else setting.simple(part * exponent) for part in term))
        return {raised: setting.function("pow", c, exponent)}


def _sum(left: Terms, right: Terms) -> Terms:
    return left | {term: left[term] + c if term in left else c for term, c in right.items()}


def leaves_of(e: Expr, names: Set[str]) -> list[Expr] | None:
    """If ``e`` is a polynomial in the names, parts without them that are all defined exactly if it is."""
    found: list[Expr] = []
    for part in walk(e):
        if names.isdisjoint(part.free):
            found += [part] * (part is e)
            continue
        # To the algebra a higher power is an atom, which would pass for a constant.
        k = integer(part.args[1]) if part.op == "pow" and part.args[1].op == "num" else None
        if part.op == "div" and names.isdisjoint(part.args[1].free):
            found.append(1 / part.args[1])
        elif not 0 < (k or 0) <= MAX_DEGREE and part.op not in ("var", "add", "sub", "mul", "neg"):
            return None
        found += (a for a in part.args if names.isdisjoint(a.free))
    return found
