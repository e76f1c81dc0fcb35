"""The built-in functions of the claim language, and how the arguments of each are read."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Protocol

from verify.language import domains, functions, laws
from verify.language.domains import interval, variable_in
from verify.language.means import mean
from verify.language.rewrite import fresh
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, Shape, all_of, integer, node, var
from verify.notation import caps, construct
from verify.notation.binding import called, check_used, covariance, plain_mean, put
from verify.notation.construct import OPEN, Value, made_up
from verify.notation.oracles import ORACLES
from verify.notation.text.scope import Function, Scope
from verify.notation.text.syntax import RESERVED, Syntax, decimal

Parts = list[ast.expr]

# The name as written: the operator, and how it is used.
DOMAINS = {
    d.word: (op, d.usage) for op, d in reversed(domains.DOMAINS.items()) if op not in domains.SCALAR_DOMAINS
}
LAWS = {law.usage.partition("(")[0]: (op, law.usage) for op, law in laws.LAWS.items()}
PLAIN = (
    *functions.FUNCTIONS, "factorial", "binomial", "ceiling", "mod", "min", "max",
    "eye", "zeros", "diag", "outer", "trace", "det", "inv", "pinv", "rank", "dot", "norm", "fro", "opnorm",
    "nuclear", "svals", "eigvals", "eigmin", "eigmax", "cond", "sqrtm", "expm", "logm", "polar",
    "truncated_polar", "is_psd", "is_integer", "implies", "iff", "indicator", "defined",
    "Phi", "norm_1", "norm_inf", "kron", "vec", "spectral_radius", *ORACLES,
)  # fmt: skip
_RANGES = {
    "Sum": "sum",
    "Product": "product",
    "Integral": "integral",
    "root": "root",
    "inf": "inf",
    "sup": "sup",
}
_INTEGERS = interval(integers=True)


class Reader(Protocol):
    """What the reader of formulas offers."""

    syntax: Syntax
    scope: Scope

    def within(self, scope: Scope) -> Reader: ...
    def value(self, part: ast.expr) -> Value: ...
    def expr(self, part: ast.expr) -> Expr: ...
    def end(self, part: ast.expr) -> Expr: ...
    def word(self, part: ast.expr, kind: str = "name") -> str | None: ...
    def domain(self, part: ast.expr) -> Expr: ...
    def function(self, name: str) -> Function | None: ...
    def function_literal(self, part: ast.Lambda, shape: Shape = ()) -> Expr: ...


class _Misused(Exception):
    """The arguments are not laid out as the function's usage shows."""


def _name(reader: Reader, part: ast.expr) -> str:
    name = reader.word(part)
    if name is None or name in RESERVED:
        raise reader.syntax.error(part, "expected the name of a variable")
    return name


def _string(reader: Reader, part: ast.expr) -> str:
    text = reader.word(part, "string")
    if text is None:
        raise _Misused
    return text[1:-1].strip()


def _group(part: ast.expr, length: int) -> Parts:
    if not isinstance(part, ast.Tuple) or len(part.elts) != length:
        raise _Misused
    return part.elts


def _order(reader: Reader, part: ast.expr) -> int:
    order = integer(reader.expr(part))
    if order is None or not 0 <= order <= caps.ORDER:
        raise reader.syntax.error(
            part, f"the order is a constant integer from 0 to the limit of {caps.ORDER}"
        )
    return order


def _ranged(reader: Reader, word: str, parts: Parts) -> Expr:
    body, *ranges = parts
    if not ranges:
        raise _Misused
    index, low, high = _group(ranges[-1], 3)
    name, op, outer = _name(reader, index), _RANGES[word], reader.scope
    over = _INTEGERS if op in ("sum", "product", "root") else None
    scope, k = outer.varying(word, name) if op == "root" else outer.binding(word, var(name), over)
    inner = reader.within(scope)
    term = _ranged(inner, word, parts[:-1]) if ranges[1:] else inner.expr(body)
    return _binder(word, op, [k], [reader.end(low), reader.end(high)], [term])


def _binder(
    word: str, op: str, variables: list[Expr], outside: list[Expr], bodies: list[Expr], value: object = None
) -> Expr:
    for x in variables:
        check_used(word, x, bodies)
        construct.check_varies_alone(x, bodies)
    return node(op, *variables, *outside, *bodies, value=value)


def _diff(reader: Reader, word: str, parts: Parts) -> Expr:
    order = _order(reader, parts[2]) if parts[2:] else 1
    variable, at = _group(parts[1], 2) if isinstance(parts[1], ast.Tuple) else (parts[1], parts[1])
    name, point = _name(reader, variable), reader.expr(at)
    scope, x = reader.scope.varying(word, name, point.shape)
    if variable is at and point.op == "var" and point.value == OPEN + name:
        scope, x = reader.scope, point
    if variable is at and point is not x:
        raise reader.syntax.error(variable, "a derivative is taken in a variable")
    body = reader.within(scope).expr(parts[0])
    check_used(word, x, [body])
    construct.check_varies_alone(x, [body])
    result = construct.slope(x, point, body, order)
    return result if order else called(body, {x.value: point})


def _gradient(reader: Reader, parts: Parts) -> Expr | None:
    """``grad(f, x)``, if ``f`` is given by a formula."""
    name = reader.word(parts[0]) if len(parts) == 2 else None
    if name is None or (f := reader.function(name)) is None:
        return None
    meaning = reader.scope.meaning(name)
    if isinstance(meaning, Expr) and meaning.op == "fvar":
        return None
    point = reader.expr(parts[1])
    declared = reader.scope.declared
    v = made_up(fresh(var("v", *point.shape), declared.names), next(declared.serial))
    return construct.slope(v, point, f.at(v))


def _approach(reader: Reader, word: str, parts: Parts) -> Expr:
    count = 1 if word == "Limit" else 2
    name, point = _name(reader, parts[count]), reader.end(parts[count + 1])
    option = _string(reader, parts[count + 2]) if parts[count + 2 :] else ""
    scope, x = reader.scope.varying(word, name)
    bodies = [reader.within(scope).expr(part) for part in parts[:count]]
    check_used(word, x, bodies)
    sequences = [name for name, domain in scope.declared.domains.items() if domain.op == "sequences"]
    whole = scope.is_integer(x) or construct.counts(x.value, bodies, sequences)
    if option in ("integer", "real"):
        whole, option = option == "integer", ""
    side = "" if option == "+-" else option
    return construct.approach("limit" if count == 1 else word, x, point, bodies, side, whole)


def _quantified(reader: Reader, word: str, parts: Parts) -> Expr:
    name, domain = _name(reader, parts[0]), reader.domain(parts[1])
    scope, x = reader.scope.binding(word, variable_in(name, domain), domain)
    return _binder(word, word, [x], [domain], [reader.within(scope).expr(parts[2])])


def _expectation(reader: Reader, word: str, parts: Parts) -> Expr:
    scope, over = reader.scope, []
    for variable, text in (_group(part, 2) for part in parts[1:]):
        law = reader.within(scope).domain(text)
        scope, z = scope.binding(word, variable_in(_name(reader, variable), law), law)
        over.append((z, law))
    body = reader.within(scope).expr(parts[0])
    body = node("indicator", body) if word == "P" else body
    if over:
        for z, _ in over:
            check_used(word, z, [body])
        return mean(over, body)
    return _average(scope, body)


def _average(scope: Scope, body: Expr) -> Expr:
    for name in sorted(body.free.intersection(scope.declared.laws)):
        scope.check_visible(f"the law of {name}", scope.declared.laws[name].free)
    return plain_mean(body, scope.laws)


def _covariance(reader: Reader, _: str, parts: Parts) -> Expr:
    values = [reader.expr(part) for part in parts]
    return covariance(values[0], values[-1], lambda body: _average(reader.scope, body))


def _both_ways(reader: Reader, _: str, parts: Parts) -> Expr:
    return all_of(_approach(reader, "bigO", [*pair, *parts[2:]]) for pair in (parts[:2], parts[1::-1]))


def _extreme(reader: Reader, word: str, parts: Parts) -> Expr:
    index, low, high = _group(parts[1], 3)
    scope, k = reader.scope.binding(word, var(_name(reader, index)), _INTEGERS)
    body = reader.within(scope).expr(parts[0])
    check_used(word, k, [body])
    return construct.extreme(word, k, reader.expr(low), reader.expr(high), body)


def _system(reader: Reader, word: str, parts: Parts) -> Expr:
    (index, *ends), rows = _group(parts[1], 3), [_group(part, 3) for part in parts[2:]]
    names, starts = [_name(reader, row[0]) for row in rows], [reader.expr(row[1]) for row in rows]
    if _name(reader, parts[0]) not in names or len({*names, _name(reader, index)}) <= len(names):
        raise _Misused
    scope, states = reader.scope, []
    for name, start in zip(names, starts, strict=True):
        scope, state = scope.binding(word, var(name, *start.shape))
        states.append(state)
    scope, t = scope.binding(word, var(_name(reader, index)), _INTEGERS)
    steps = [reader.within(scope).expr(row[2]) for row in rows]
    shown = names.index(_name(reader, parts[0]))
    return _binder(word, word, [*states, t], [*starts, *map(reader.expr, ends)], steps, shown)


def _minimises(reader: Reader, _: str, parts: Parts) -> Expr:
    return node("minimises", *map(reader.expr, parts))


def _piecewise(reader: Reader, _: str, parts: Parts) -> Expr:
    return node("piecewise", *(reader.expr(item) for part in parts for item in _group(part, 2)))


def _iterate(reader: Reader, _: str, parts: Parts) -> Expr:
    start, count = reader.expr(parts[1]), reader.expr(parts[2])
    name, state = reader.word(parts[0]) or "", made_up(var("y", *start.shape))
    if (function := reader.function(name)) is not None:
        step = function.at(state)
    elif name in PLAIN:
        step = construct.applied(name, state)
    elif isinstance(parts[0], ast.Lambda):
        x, body = reader.function_literal(parts[0], start.shape).args
        step = put(body, {x.value: state})
    else:
        raise reader.syntax.error(
            parts[0], 'iterate takes the name of a function, as in define = { "p(x)" = ... }'
        )
    return node("recur", state, made_up(var("j")), start, 0, count, step)


def _recursion(reader: Reader, word: str, parts: Parts) -> Expr:
    names = [_name(reader, part) for part in parts[:2]]
    start, *ends = map(reader.expr, parts[2:-1])
    scope, a = reader.scope.binding(word, var(names[0], *start.shape))
    scope, t = scope.binding(word, var(names[1]), _INTEGERS)
    return _binder(word, word, [a, t], [start, *ends], [reader.within(scope).expr(parts[-1])])


def _tabulate(reader: Reader, word: str, parts: Parts) -> Expr:
    groups, scope, indices = [_group(part, 2) for part in parts[1:]], reader.scope, []
    names, sizes = [_name(reader, g[0]) for g in groups], [reader.expr(g[1]) for g in groups]
    caps.check_sizes(*sizes)
    for name in names:
        scope, index = scope.binding(word, var(name), _INTEGERS)
        indices.append(index)
    body = reader.within(scope).expr(parts[0])
    return _binder(word, "tabulate2" if parts[2:] else "tabulate", indices, sizes, [body])


def _matrix(reader: Reader, _: str, parts: Parts) -> Expr:
    if not isinstance(parts[0], ast.List):
        raise _Misused
    return reader.expr(parts[0])


def _printed(reader: Reader, word: str, parts: Parts) -> Expr:
    text = _string(reader, parts[1]).replace("−", "-")
    decimal(text)
    return node(word, reader.expr(parts[0]), value=text)


def _polygamma(reader: Reader, _: str, parts: Parts) -> Expr:
    return construct.polygamma(*map(reader.expr, parts))


# The name: its reader, the least and greatest number of arguments, and their layout.
_SPECIAL: dict[str, tuple[Callable[[Reader, str, Parts], Expr], int, int, str]] = {
    **dict.fromkeys(["Sum", "Product"], (_ranged, 2, 9, "f, (k, a, b)")),
    "Integral": (_ranged, 2, 9, "f, (t, a, b)"),
    **dict.fromkeys(["root", "inf", "sup"], (_ranged, 2, 2, "f, (x, a, b)")),
    "diff": (_diff, 2, 3, "f, x[, order]"),
    "Limit": (_approach, 3, 4, 'f, x, a[, "+" or "-"]'),
    **dict.fromkeys(["bigO", "littleo", "asymptotic"], (_approach, 4, 5, "f, g, x, point")),
    **dict.fromkeys(["forall", "exists"], (_quantified, 3, 3, 'x, "real (0, oo)", condition')),
    "E": (_expectation, 1, 9, "value"),
    "P": (_expectation, 1, 9, "condition"),
    "Var": (_covariance, 1, 1, "value"),
    "Cov": (_covariance, 2, 2, "value, value"),
    "Theta": (_both_ways, 4, 5, "f, g, x, point"),
    **dict.fromkeys(["min", "max"], (_extreme, 2, 2, "f, (k, a, b)")),
    "system": (_system, 3, 100, "a, (t, first, last), (a, start, next), (b, start, next), ..."),
    "minimizes": (_minimises, 2, 100, "x, f"),
    "Piecewise": (_piecewise, 1, 1000, "(a, condition), (b, True)"),
    "iterate": (_iterate, 3, 3, "f, x, count"),
    "recur": (_recursion, 6, 6, "a, t, start, first, last, next"),
    "sequences": (_recursion, 5, 5, "a, t, start, first, next"),
    "tabulate": (_tabulate, 2, 3, "entry, (i, m)[, (j, n)]"),
    "Matrix": (_matrix, 1, 1, "[[1, 0], [0, 2]]"),
    **dict.fromkeys(["rounds_to", "printed_as"], (_printed, 2, 2, 'value, "0.682"')),
    "polygamma": (_polygamma, 2, 2, "order, x"),
}
FUNCTIONS = frozenset([*PLAIN, *_SPECIAL]) - {"sequences"}


def read_call(reader: Reader, word: str, parts: Parts) -> Expr:
    """The tree of a call of a built-in function."""
    if word == "grad" and (gradient := _gradient(reader, parts)) is not None:
        return gradient
    if word in PLAIN and not (word in _SPECIAL and any(isinstance(part, ast.Tuple) for part in parts)):
        if word == "norm" and parts[1:]:
            args = [construct.column(reader.value(parts[0])), *map(reader.end, parts[1:])]
        elif word in ("norm", "norm_1", "norm_inf", "fro", "min", "max"):
            args = [construct.column(reader.value(part)) for part in parts]
        else:
            args = [reader.expr(part) for part in parts]
        try:
            return construct.applied(word, *args)
        except ShapeError as error:
            raise ShapeError(f"in {word}: {error}") from None
    read, least, most, usage = _SPECIAL[word]
    try:
        if not least <= len(parts) <= most:
            raise _Misused
        return read(reader, word, parts)
    except _Misused:
        raise ShapeError(f"write it as {word}({usage})") from None
