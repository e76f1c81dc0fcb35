"""The translation between trees and ordinary SymPy expressions.

SymPy simplifies as it builds and drops undefined points, so nothing that passes through here is evidence.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from verify.language.domains import variable_in
from verify.language.functions import FUNCTIONS
from verify.language.operators import OPERATORS
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, all_of, any_of, infinity, integer, node, num, product, total, var, walk
from verify.notation import caps, construct
from verify.notation.binding import called

_CLASSES: dict[str, Any] = {
    **{op: getattr(sp, f.called("sympy")) for op, f in FUNCTIONS.items()},
    **{op: getattr(sp, op) for op in ("factorial", "binomial", "ceiling")},
    "mod": sp.Mod, "min": sp.Min, "max": sp.Max, "eq": sp.Eq, "ne": sp.Ne, "lt": sp.Lt,
    "le": sp.Le, "gt": sp.Gt, "ge": sp.Ge, "not": sp.Not, "implies": sp.Implies, "trace": sp.Trace,
    "det": sp.Determinant, "inv": sp.Inverse, "eye": sp.Identity,
}  # fmt: skip
_OPS = {kind: op for op, kind in _CLASSES.items()}
_CONSTANTS = {"pi": sp.pi, "oo": sp.oo, "true": sp.true, "false": sp.false}
_RANGES = {"sum": sp.Sum, "product": sp.Product, "integral": sp.Integral}
_BUILDERS: dict[str, Callable[..., Any]] = {
    **_CLASSES,
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "neg": lambda a: -a,
    "pow": lambda a, b: a**b,
    "mpow": lambda a, b: a**b,
    "and": sp.And,
    "or": sp.Or,
    "iff": sp.Equivalent,
    "is_integer": lambda x: sp.Eq(sp.floor(x), x),
    "piecewise": lambda *a: sp.Piecewise(*zip(a[::2], a[1::2], strict=True)),
    "transpose": lambda a: a.T,
    "polygamma_of": sp.polygamma,
    "trace": sp.trace,
    "det": sp.det,
    "inv": lambda a: a.inv() if isinstance(a, sp.MatrixBase) else sp.Inverse(a),
    "eye": lambda n: sp.ImmutableMatrix.eye(n) if n.is_Integer else sp.Identity(n),
    "zeros": lambda m, n=1: sp.ImmutableMatrix.zeros(m, n) if sp.S(m * n).is_Integer else sp.ZeroMatrix(m, n),
    "entry": lambda a, i, j=0: a[i, j],
    "outer": lambda u, v: u * v.T,
    "dot": lambda a, b: sp.trace(a.T * b),
    "fro": lambda a: sp.sqrt(sp.trace(a.T * a)),
    "lambda": sp.Lambda,
    "call": lambda f, x: f(x),
}
_REWRITTEN: dict[Any, Callable[[Expr], Expr]] = {
    sp.cot: lambda x: node("cos", x) / node("sin", x),
    sp.sec: lambda x: 1 / node("cos", x),
    sp.csc: lambda x: 1 / node("sin", x),
    sp.coth: lambda x: node("cosh", x) / node("sinh", x),
    sp.sech: lambda x: 1 / node("cosh", x),
    sp.csch: lambda x: 1 / node("sinh", x),
    sp.asinh: lambda x: node("log", x + node("sqrt", x**2 + 1)),
    sp.acosh: lambda x: node("log", x + node("sqrt", x**2 - 1)),
    sp.atanh: lambda x: node("log", (1 + x) / (1 - x)) / 2,
    sp.frac: lambda x: x - node("floor", x),
    sp.digamma: lambda x: node("polygamma", x, value=0),
    sp.trigamma: lambda x: node("polygamma", x, value=1),
}


class Untranslatable(ShapeError):
    """An expression has no counterpart on the other side."""


def to_sympy(e: Expr, symbols: Mapping[str, Any] | None = None) -> Any:
    """An ordinary SymPy expression. Scalars are real symbols unless ``symbols`` gives others by name.

    A vector is a column matrix. Raises ``Untranslatable`` for an operator that SymPy lacks.
    """
    done: dict[Expr, Any] = {}

    def visit(part: Expr) -> Any:
        if part not in done:
            try:
                done[part] = build(part)
            except Untranslatable:
                raise
            except (TypeError, ValueError, IndexError, ZeroDivisionError, NotImplementedError) as error:
                raise Untranslatable(f"SymPy cannot build this {part.op}: {error}") from error
        return done[part]

    def build(part: Expr) -> Any:
        op = part.op
        if op in _CONSTANTS:
            return _CONSTANTS[op]
        if op not in _BUILDERS and (means := OPERATORS[op].means) is not None:
            return visit(means(part.args, part.value))
        if op in ("var", "fvar") and symbols and part.value in symbols:
            return symbols[part.value]
        args = [visit(a) for a in part.args]
        match op:
            case "num":
                return sp.Rational(part.value.numerator, part.value.denominator)
            case "var" if args:
                return sp.MatrixSymbol(part.value, *[*args, 1][:2])
            case "var":
                return sp.Symbol(part.value, real=True)
            case "fvar":
                return sp.Function(part.value, real=True)
            case "polygamma":
                return sp.polygamma(part.value, *args)
            case "sum" | "product" | "integral":
                return _RANGES[op](args[3], tuple(args[:3]))
            case "diff":
                slope = sp.Derivative(args[2], (args[0], part.value))
                return slope if args[0] == args[1] else sp.Subs(slope, args[0], args[1])
            case "limit" | "diverges":
                side = "+" if infinity(part.args[1]) else part.value[0] or "+-"
                limit = sp.Limit(args[2], args[0], args[1], side)
                return limit if op == "limit" else sp.Eq(limit, sp.oo, evaluate=False)
            case "array":
                return sp.ImmutableMatrix(*[*part.value, 1][:2], args)
            case "matmul" if len(part.args[0].shape) == 1:
                return (args[0].T * args[1]).T if part.shape else sp.trace(args[0].T * args[1])
            case "matmul":
                return args[0] * args[1]
            case "abs" | "sign" if part.shape:
                return args[0].applyfunc(_CLASSES[op])
            case "diag" if isinstance(args[0], sp.MatrixBase):
                return sp.ImmutableMatrix(sp.diag(*args[0]) if part.shape[1:] else args[0].diagonal().T)
        if op not in _BUILDERS:
            raise Untranslatable(f"SymPy has no counterpart of {op}")
        return _BUILDERS[op](*args)

    return visit(e)


def from_sympy(expression: Any, variables: Mapping[str, Expr] | None = None) -> Expr:
    """The tree of a SymPy expression. Raises ``Untranslatable`` for a Float or a function that it lacks.

    ``variables`` maps names to domains or to variables, and tells vectors from matrices of one column.
    """
    return Lowering(variables or {}).expr(expression)


class Lowering:
    """Lowers SymPy expressions and exact Python numbers. Symbols are told apart by name alone."""

    def __init__(self, variables: Mapping[str, Expr]) -> None:
        self.variables = {
            name: variable_in(name, e) if e.kind in ("domain", "law") else e for name, e in variables.items()
        }
        self.integers = {name for name, e in variables.items() if e.op == "integers"}
        self.done: dict[Any, construct.Value] = {}

    def expr(self, e: Any) -> Expr:
        return construct.plain(self.value(e))

    def value(self, e: Any) -> construct.Value:
        if isinstance(e, Expr):
            return e
        if isinstance(e, bool):
            return node("true" if e else "false")
        if isinstance(e, int | Fraction):
            return num(e)
        if isinstance(e, float | sp.Float):
            raise Untranslatable(
                f'{e} is a floating-point number; write dec("{e}") or a Rational, which is exact'
            )
        if isinstance(e, list | tuple):
            if e and all(isinstance(row, list | tuple) for row in e):
                return construct.matrix([[self.expr(entry) for entry in row] for row in e])
            return construct.array([self.expr(entry) for entry in e], len(e))
        if isinstance(e, sp.FunctionClass):
            if isinstance(e, sp.core.function.UndefinedFunction):
                return self.variables.get(e.__name__, node("fvar", value=e.__name__))
            return self.value(sp.Lambda(sp.Symbol("x"), e(sp.Symbol("x"))))
        e = e.as_immutable() if isinstance(e, sp.MatrixBase) else e
        if not isinstance(e, sp.Basic):
            raise Untranslatable(f"expected a SymPy expression or an exact number, got a {type(e).__name__}")
        if e not in self.done:
            try:
                self.done[e] = self.lower(e)
            except RecursionError:
                raise Untranslatable(caps.TOO_DEEP) from None
        return self.done[e]

    def symbol(self, e: Any) -> Expr:
        name = f"{e.name}_{e.dummy_index}" if isinstance(e, sp.Dummy) else e.name
        known = self.variables.get(name)
        return known if known is not None and not known.shape and known.op == "var" else var(name)

    def lower(self, e: Any) -> construct.Value:
        if e.is_Rational:
            return num(Fraction(int(e.p), int(e.q)))
        if e.is_Symbol and not e.is_Matrix:
            return self.symbol(e)
        for op, constant in _CONSTANTS.items():
            if e is constant:
                return node(op)
        if e is sp.E or e is sp.S.NegativeInfinity:
            return node("exp", 1) if e is sp.E else -node("oo")
        if e is sp.EulerGamma:
            return -node("polygamma", 1, value=0)
        for step in (self._matrix, self._algebra, self._calculus):
            if (found := step(e)) is not None:
                return found
        raise Untranslatable(f"the claim language has no counterpart of SymPy's {type(e).__name__}")

    def _algebra(self, e: Any) -> construct.Value | None:
        kind = type(e)
        if e.is_Relational and kind in _OPS:
            return construct.compared(_OPS[kind], *map(self.value, e.args))
        if kind is sp.log and len(e.args) == 2:
            return node("log", self.expr(e.args[0])) / node("log", self.expr(e.args[1]))
        if kind in _OPS:
            return construct.applied(_OPS[kind], *map(self.expr, e.args))
        if kind in _REWRITTEN:
            return _REWRITTEN[kind](self.expr(e.args[0]))
        match e:
            case sp.UnevaluatedExpr():
                return self.value(e.args[0])
            case sp.Add():
                terms = [self.expr(a) for a in e.args]
                terms.sort(key=lambda term: term.op == "neg")
                return total(terms) if len(terms) > 30 else reduce(_plus, terms)
            case sp.Mul():
                return self._product(e.args)
            case sp.Pow() if e.exp is sp.S.Half:
                return node("sqrt", self.expr(e.base))
            case sp.Pow():
                return self._product([e]) if _reciprocal(e) else self.expr(e.base) ** self.expr(e.exp)
            case sp.And() | sp.Or():
                # SymPy forgets the order, so the parts that can guard others are put first.
                parts = sorted(map(self.expr, e.args), key=_risk)
                return all_of(parts) if isinstance(e, sp.And) else any_of(parts)
            case sp.Equivalent():
                parts = [self.expr(a) for a in e.args]
                return all_of(node("iff", parts[0], other) for other in parts[1:])
            case sp.Xor() if len(e.args) == 2:
                return node("not", node("iff", *map(self.expr, e.args)))
            case sp.ITE():
                test, then, otherwise = map(self.expr, e.args)
                return any_of([all_of([test, then]), all_of([node("not", test), otherwise])])
            case sp.Piecewise():
                return node("piecewise", *(self.expr(item) for pair in e.args for item in pair))
            case sp.Heaviside():
                x, middle = map(self.expr, e.args)
                return node("piecewise", 1, node("lt", 0, x), 0, node("lt", x, 0), middle, node("true"))
            case sp.KroneckerDelta():
                return node("indicator", node("eq", *map(self.expr, e.args[:2])))
            case sp.polygamma() if e.args[0].is_Integer and e.args[0] >= 0:
                return node("polygamma", self.expr(e.args[1]), value=int(e.args[0]))
            case sp.polygamma() if e.args[0].free_symbols:
                return node("polygamma_of", *map(self.expr, e.args))
            case AppliedUndef() if len(e.args) == 1:
                x = self.expr(e.args[0])
                return node("call", node("fvar", *x.shape, value=e.func.__name__), x)
            case sp.Lambda() if len(e.variables) == 1:
                return node("lambda", self.expr(e.variables[0]), self.expr(e.expr))
        return None

    def _product(self, factors: Any) -> Expr:
        above, below, negative = [], [], False
        for factor in factors:
            if factor.is_Rational:
                negative ^= bool(factor.p < 0)
                above += [num(abs(int(factor.p)))] * (abs(factor.p) != 1)
                below += [num(int(factor.q))] * (factor.q != 1)
            elif _reciprocal(factor):
                base, power = self.expr(factor.base), -factor.exp
                below.append(
                    base if power == 1 else node("sqrt", base) if 2 * power == 1 else base ** self.expr(power)
                )
            else:
                above.append(self.expr(factor))
        result = product(above) / product(below) if below else product(above)
        return -result if negative else result

    def _calculus(self, e: Any) -> Expr | None:
        match e:
            case sp.Sum() | sp.Product() | sp.Integral():
                op = next(op for op, kind in _RANGES.items() if isinstance(e, kind))
                body = self.expr(e.function)
                for limit in e.limits:
                    if len(limit) != 3:
                        raise Untranslatable("an integral needs both of its bounds")
                    body = node(op, *map(self.expr, limit), body)
                return body
            case sp.Limit():
                body, x, point = map(self.expr, e.args[:3])
                whole = (
                    bool(e.args[1].is_integer)
                    or x.value in self.integers
                    or construct.counts(x.value, [body])
                )
                side = str(e.args[3])
                return construct.approach("limit", x, point, [body], "" if side == "+-" else side, whole)
            case sp.Derivative():
                body = self.expr(e.expr)
                for symbol, times in e.variable_count:
                    x, order = self.expr(symbol), integer(self.expr(times))
                    if order is None:
                        raise Untranslatable("the order of a derivative must be a constant")
                    body = node("diff", x, x, body, value=order)
                return body
            case sp.Subs():
                names = [self.expr(x).value for x in e.variables]
                return called(self.expr(e.expr), dict(zip(names, map(self.expr, e.point), strict=True)))
        return None

    def _matrix(self, e: Any) -> construct.Value | None:
        """A matrix of one column is a vector, and a product of size 1 by 1 is a number."""
        match e:
            case sp.MatrixSymbol():
                sizes = [self.expr(n) for n in e.shape]
                known = self.variables.get(e.name)
                is_vector = e.shape[1] == 1 and (known is None or len(known.shape) == 1)
                return var(e.name, *sizes[: 1 if is_vector else 2])
            case sp.MatrixBase():
                entries = [self.expr(entry) for entry in e]
                if 1 in e.shape:
                    vector = construct.array(entries, len(entries))
                    return vector if e.cols == 1 else construct.Row(vector)
                return construct.array(entries, *e.shape)
            case sp.ZeroMatrix():
                return node("zeros", *map(self.expr, e.shape[: 1 if e.shape[1] == 1 else 2]))
            case sp.Transpose():
                return construct.transposed(self.value(e.arg))
            case sp.MatAdd():
                return reduce(lambda a, b: construct.arithmetic("add", a, b), map(self.value, e.args))
            case sp.MatMul():
                return reduce(_times, map(self.value, e.args))
            case sp.Inverse():
                a = self.expr(e.arg)
                return node("inv", a) if a.shape else 1 / a
            case sp.MatPow():
                return self.expr(e.base) ** self.expr(e.exp)
            case sp.Trace() | sp.Determinant() if not (a := self.expr(e.arg)).shape:
                return a
            case MatrixElement():
                parent, (i, j) = self.value(e.parent), map(self.expr, e.args[1:])
                whole = construct.column(parent)
                indices = [j] if isinstance(parent, construct.Row) else [i, j][: len(whole.shape)]
                return node("entry", whole, *indices) if indices else whole
        return None


def _reciprocal(e: Any) -> bool:
    return bool(isinstance(e, sp.Pow) and e.exp.is_Rational and e.exp.p < 0)


def _plus(a: Expr, b: Expr) -> Expr:
    if b.op == "num" and b.value < 0:
        return a - num(-b.value)
    return a - b.args[0] if b.op == "neg" and not infinity(b) else a + b


def _times(a: construct.Value, b: construct.Value) -> construct.Value:
    return construct.arithmetic(
        "matmul" if construct.column(a).shape and construct.column(b).shape else "mul", a, b
    )


def _risk(condition: Expr) -> int:
    """How many parts of a condition can be undefined."""
    parts = ((OPERATORS[e.op], e.args) for e in walk(condition))
    return sum(operator.opaque or bool(operator.needs and operator.needs(*args)) for operator, args in parts)
