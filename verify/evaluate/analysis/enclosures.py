"""Balls around integrals, expectations and infinite series, at a point."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from typing import Any

from flint import arb, ctx, fmpq

from verify.evaluate.analysis import series
from verify.evaluate.analysis.cubature import over_plane, over_square
from verify.evaluate.analysis.quadrature import Quadrature
from verify.evaluate.analysis.tails import Diverges
from verify.evaluate.boxes.ranges import INF, MINUS_INF
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Scope, array
from verify.language.calculus import expand_derivatives
from verify.language.errors import NoDerivative, TooCostly, Undecided, Undefined
from verify.language.means import averaged, mean
from verify.language.rewrite import core, fresh, rebuild, substitute
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, all_of, any_of, infinity, le, ne, node, num, product, total, var, walk
from verify.symbolic.entries.entries import Expansion, dimensions
from verify.symbolic.tables.integrability import jointly_integrable
from verify.symbolic.tables.integrands import ZERO, Expander, NotTabled, Setting, Term
from verify.symbolic.tables.linearity import products
from verify.symbolic.tables.moments import closed_form, in_scalars, without_inner
from verify.symbolic.tables.series import power_series

# Past this precision only closed forms are tried. The steps are for one value at 128 bits.
MAX_BITS = 512
MAX_STEPS = 40_000
_remembered: dict[Hashable, tuple[Any, int]] = {}


def enclosure(arithmetic: BallArithmetic, e: Expr, scope: Scope) -> Any:
    """The value of an integral, an expectation or an infinite sum or product."""
    values = scope.only(e.free).values
    double = e.op != "sum" and (e.args[0].shape or e.args[-1].op == e.op)
    steps = min(arithmetic.steps, MAX_STEPS * (1 + ctx.prec // 200) * (3 if double else 1))
    exact = all(isinstance(x, fmpq) for x in values.values())
    balls = arithmetic.rigorous(steps=steps)
    # A value that is remembered costs what it did, so that no result depends on what ran before.
    key = (e, type(balls), ctx.prec, steps, *values.values()) if exact else None
    if key not in _remembered:
        try:
            found = _enclose(balls, e, Scope(values))
        except (Undecided, Undefined) as error:
            # A derivative from the table can be undefined where the function is smooth.
            kind = Undefined if isinstance(error, Undefined) else type(error)
            found = TooCostly("a derivative") if "diff" in e.ops else kind(*error.args)
        if len(_remembered) > 2000:
            _remembered.clear()
        _remembered[key] = (found, balls.rounded), steps - max(balls.steps, 0)
    (found, rounded), cost = _remembered[key] if exact else _remembered.pop(key)
    arithmetic.spend(cost)
    arithmetic.rounded = arithmetic.rounded or rounded
    if isinstance(found, Exception):
        raise type(found)(*found.args)
    return found


def _setting(balls: BallArithmetic, e: Expr, scope: Scope) -> Setting:
    def holds(condition: Expr) -> bool:
        with suppress(Undecided, Undefined):
            return condition.free <= scope.values.keys() and balls.value(condition, scope) is True
        return False

    return Setting(holds, e, scope.values)


def _looked_up(balls: BallArithmetic, e: Expr, scope: Scope, table: Any) -> Expr | None:
    """The table's formula, if there is one and all that it needs holds at the point."""
    setting = _setting(balls, e, scope)
    try:
        formula = core(table(setting, e))
        if all(granted or balls.value(need, scope) is True for need, granted in setting.needs.items()):
            return formula
    except (Undecided, Undefined, ShapeError, NoDerivative):
        pass
    finally:
        balls.spend(20 + 3 * setting.work)
    return None


def _enclose(balls: BallArithmetic, e: Expr, scope: Scope) -> Any:
    e = _with_sizes(expand_derivatives(e), scope)
    # A name that has left the expression may be made up again, and must then find no value.
    scope, infinite = scope.only(e.free), e.op in ("sum", "product")
    formula = _looked_up(balls, e, scope, power_series if infinite else closed_form)
    if formula is not None:
        with suppress(Undecided):
            return balls.value(formula, scope)
    if e.op == "expect" and e.args[1].op in ("gaussian", "sphere") and e.args[1].args == (num(1),):
        return balls.value(_on_the_line(e), scope)
    if ctx.prec > MAX_BITS:
        raise TooCostly(f"the limit of {MAX_BITS} bits for quadrature and series")
    balls.rounded = True
    if e.op == "expect" and e.args[0].shape:
        formula = _looked_up(balls, e, scope, in_scalars)
        if formula is None:
            raise TooCostly("an expectation over many variables")
        return balls.value(formula, scope)
    x = _unused(e)
    body = _written_out(substitute(e.args[-1], {e.args[0].value: x}))
    if body.op == "array":
        return array((balls.value(rebuild(e, [x, *e.args[1:-1], f]), scope) for f in body.args), body.value)
    if body.shape:
        raise TooCostly("an array under an integral")
    if e.op in ("integral", "sum") and _keeps_swinging(balls, e, x, body, scope):
        raise Undefined("an integral or a series diverges")
    if infinite:
        return series.enclose(balls, node(e.op, x, *e.args[1:3], body), scope)
    if e.op == body.op == "expect" and (found := _factored(balls, e, scope)) is not None:
        return found
    single = _inner_removed(balls, x, body, scope) if e.op == "integral" or jointly_integrable(e) else None
    multiple, simple = _METHODS[e.op]
    if single is None:
        return multiple(balls, x, *e.args[1:-1], body, scope)
    try:
        return simple(balls, x, *e.args[1:-1], single, scope)
    except Undefined as error:
        # The formula of an inner integral may have no value where that has one, or is not asked for.
        if single is body or isinstance(error, Diverges):
            raise
        raise TooCostly("the formula of an inner integral") from None


def _unused(*roots: Expr) -> Expr:
    return fresh(var("x"), {part.value for part in walk(*roots) if part.op in ("var", "fvar")})


def _on_the_line(e: Expr) -> Expr:
    """An expectation over a vector of length 1, as one over its entry."""
    x, law, body = e.args
    t = _unused(e)
    signs, halves = (node("array", *pair, value=(2,)) for pair in ((1, -1), (num(1) / 2,) * 2))
    scalar = node("discrete", signs, halves) if law.op == "sphere" else node("normal", 0, 1)
    return core(rebuild(e, [t, scalar, substitute(body, {x.value: node("array", t, value=(1,))})]))


def _with_sizes(e: Expr, scope: Scope) -> Expr:
    """With integers written in where they are exponents or bounds, which lets the tables expand them."""
    places = [a for part in walk(e) if part.op in ("pow", "sum", "product", "entry") for a in part.args[1:3]]
    names = {name for a in places for name in a.free} & scope.values.keys()
    values = {name: scope.values[name] for name in sorted(names)}
    small = {n: int(v.p) for n, v in values.items() if isinstance(v, fmpq) and v.q == 1 and abs(v) <= 40}
    return core(substitute(e, {name: num(k) for name, k in small.items()})) if small else e


def _written_out(body: Expr) -> Expr:
    """Short sums and small arrays in scalars, where that cannot hide an undefined point."""
    ranges = [part.args[1:3] for part in walk(body) if part.op in ("sum", "product")]
    # Each term of a sum over a literal range stays, so nothing is lost.
    literal = all(a.op == b.op == "num" and a.value <= b.value for a, b in ranges)
    if literal and not any(part.shape for part in walk(body)):
        return core(Expansion().written(body)) if ranges else body
    return core(Expansion(exact=True).written(body)) if not body.shape or dimensions(body) else body


def _inner_removed(balls: BallArithmetic, x: Expr, body: Expr, scope: Scope) -> Expr | None:
    if not any(part.op in ("integral", "expect") and x.value in part.free for part in walk(body)):
        return body
    return _looked_up(balls, body, scope, lambda setting, e: without_inner(setting, x, e))


def _second(inner: Expr, *outer: Expr) -> tuple[Expr, Expr]:
    """A name for the variable of an inner binder that the outer one's parts do not use, and its body."""
    y = _unused(inner, *outer)
    return y, substitute(inner.args[-1], {inner.args[0].value: y})


def _double(balls: BallArithmetic, x: Expr, low: Expr, high: Expr, inner: Expr, scope: Scope) -> arb:
    if inner.op != "integral" or any(map(infinity, (low, high, *inner.args[1:3]))):
        raise TooCostly("a multiple integral")
    (y, body), (a, b) = _second(inner, x, low, high), inner.args[1:3]
    body = substitute(body, {y.value: a + (b - a) * y}) * (b - a)
    body = substitute(body, {x.value: low + (high - low) * x}) * (high - low)
    try:
        return over_square(body, (x, y), (fmpq(1, 2), fmpq(1, 2)), balls, scope)
    except Undefined:
        raise Undecided("whether a range is empty") from None


def _require(balls: BallArithmetic, law: Expr, scope: Scope) -> None:
    """Raise unless a law is defined, which it has to be even if its variable is unused."""
    for parameter in law.args:
        balls.value(parameter, scope)
    balls.require(law, scope)


def _two_normals(balls: BallArithmetic, x: Expr, law: Expr, inner: Expr, scope: Scope) -> arb:
    if inner.op != "expect" or {law.op, inner.args[1].op} != {"normal"} or x.value in inner.args[1].free:
        raise TooCostly("a multiple expectation")
    (y, body), (centre, sd) = _second(inner, x, law), inner.args[1].args
    _require(balls, inner.args[1], scope)
    body = substitute(body, {x.value: law.args[0] + law.args[1] * x, y.value: centre + sd * y})
    return over_plane(body, (x, y), balls, scope)


def _keeps_swinging(balls: BallArithmetic, e: Expr, x: Expr, body: Expr, scope: Scope) -> bool:
    """Whether the body of an integral or a series is seen to be a sum of terms c x^p exp(b x + i w x), one
    of which does not decay towards an infinite end. It then diverges, unless another term cancels that one.
    """
    ends = [infinity(end) for end in e.args[1:3]]
    # Over all the integers, the two halves of a series might cancel.
    if body.ops.isdisjoint(("sin", "cos")) or ends[0] == ends[1] or (e.op == "sum" and ends != [0, 1]):
        return False

    def apart(s: Term, t: Term) -> Expr:
        return any_of([ne(s.b, t.b), ne(node("cos", s.w - t.w), 1) if e.op == "sum" else ne(s.w, t.w)])

    setting = _setting(balls, body, scope)
    try:
        terms = Expander(setting, x).terms(body)
        if any(t.p.op != "num" or not t.logs is t.q is t.a is ZERO for t in terms):
            return False
        for t, c in terms.items():
            lasting = any_of(le(0, side * t.b) for side in ends if side)
            present = any_of(
                ne(setting.written(setting.real(z)), 0) for z in (c, setting.times(c, setting.i))
            )
            alone = (apart(s, t) for s in terms if s != t and s.p is t.p)
            if all(map(setting.holds, (lasting, present, *alone))):
                return all(map(setting.holds, setting.needs))
    except (Undecided, Undefined):
        pass
    finally:
        balls.spend(setting.work)
    return False


def _integral(balls: BallArithmetic, x: Expr, low: Expr, high: Expr, body: Expr, scope: Scope) -> Any:
    ends: list[Any] = [
        (INF if infinity(end) > 0 else MINUS_INF) if infinity(end) else balls.value(end, scope)
        for end in (low, high)
    ]
    scale: Any = fmpq(1)
    if any(isinstance(end, arb) for end in ends):
        if infinity(low) or infinity(high):
            body = substitute(body, {x.value: x + (high if infinity(low) else low)})
            ends = [fmpq(0) if isinstance(end, arb) else end for end in ends]
        else:
            scale = ends[1] - ends[0]
            moved = high * x if low is num(0) else low + (high - low) * x
            body, ends = substitute(body, {x.value: moved}), [fmpq(0), fmpq(1)]
    if ends[0] == ends[1]:
        if infinity(low):
            raise TooCostly("an integral between equal infinities")
        return fmpq(0)
    sign = 1 if ends[0] < ends[1] else -1
    try:
        return (
            sign * scale * Quadrature(x, balls, scope).integral(body, *ends[::sign], spare=balls.steps // 4)
        )
    except Undefined:
        if arb(scale).contains(0):
            raise Undecided("whether the range is empty") from None
        raise


def _mean(balls: BallArithmetic, x: Expr, law: Expr, body: Expr, scope: Scope) -> Any:
    """Quadrature bounds each piece absolutely, so a value shows that the expectation exists."""
    if law.op not in ("normal", "uniform"):
        raise TooCostly(law.op)
    a, b = law.args
    if law.op == "uniform":
        return _integral(balls, x, a, b, body, scope) / balls.value(b - a, scope)
    if balls.compare("eq", balls.value(b, scope), fmpq(0)):
        return balls.value(substitute(body, {x.value: a}), scope)
    oo = node("oo")
    weighted = substitute(body, {x.value: a + b * x}) * node("exp", -(x**2) / 2)
    return _integral(balls, x, -oo, oo, weighted, scope) / (2 * arb.pi()).sqrt()


def _factored(balls: BallArithmetic, e: Expr, scope: Scope) -> Any:
    """A joint expectation from those of its independent factors, or None if it has none."""
    try:
        terms = products(_setting(balls, e, scope), e, expand=False)
    except NotTabled:
        return None
    # A mean that was written in the integrand is a constant factor.
    means = {f for factors in terms for f in factors if f.op == "expect"}.difference(walk(e))
    if any(f.args[2].op == "expect" for f in means):
        return None
    laws, body = averaged(e, nested=True)
    for _, law in laws:
        _require(balls, law, scope)
    try:
        return balls.value(core(total(map(product, terms))), scope)
    except Undefined:
        if mean(laws, body) is not e:
            return None  # nested means may exist where the joint one does not
        # Infinite terms may cancel, and an infinite factor counts only if the others are not 0.
        sizes = (node("expect", *f.args[:2], node("abs", f.args[2])) if f in means else f for f in terms[0])
        zero_free = (node("or", node("not", node("defined", f)), ne(f, 0)) for f in sizes)
        if len(terms) == 1 and balls.value(all_of(zero_free), scope):
            raise
        raise TooCostly("a joint law") from None


_METHODS: dict[str, Any] = {"integral": (_double, _integral), "expect": (_two_normals, _mean)}
