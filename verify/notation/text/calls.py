"""The built-in functions of the claim language, and how the arguments of each are read."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING

from verify.language.domains import variable_in
from verify.language.operators import OPERATORS
from verify.language.rewrite import substitute
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, integer, node, var
from verify.notation import caps, construct
from verify.notation.text.scope import OPEN
from verify.notation.text.syntax import RESERVED, decimal

if TYPE_CHECKING:
    from verify.notation.text.parser import Reader

Parts = list[ast.expr]

# The name as written: the operator, and how it is used.
DOMAINS = {
    "vector": ("vectors", "vector(n)"),
    "matrix": ("matrices", "matrix(m, n)"),
    **{name: (name, f"{name}(n)") for name in ("unit", "simplex", "symmetric", "psd", "pd", "orthogonal")},
    "function": ("functions", "function, or function(n) for a function of a vector"),
    "sequences": ("sequences", "sequences(a, t, start, first, next)"),
}
LAWS = {
    "normal": ("normal", "normal(mean, sd)"),
    "uniform": ("uniform", "uniform(a, b)"),
    "bernoulli": ("bernoulli", "bernoulli(p)"),
    "discrete": ("discrete", "discrete([values], [weights])"),
    "gaussian": ("gaussian", "gaussian(n) or gaussian(m, n)"),
    "mvnormal": ("mvnormal", "mvnormal(mean, cov)"),
    "sphere": ("sphere", "sphere(n)"),
}
PLAIN = (
    "exp", "log", "sqrt", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "erf", "erfc",
    "gamma", "loggamma", "factorial", "binomial", "abs", "sign", "floor", "ceiling", "mod", "min", "max",
    "eye", "zeros", "diag", "outer", "trace", "det", "inv", "pinv", "rank", "dot", "norm", "fro", "opnorm",
    "nuclear", "svals", "eigvals", "eigmin", "eigmax", "cond", "sqrtm", "expm", "logm", "polar",
    "truncated_polar", "is_psd", "is_integer", "implies", "iff", "indicator", "defined",
)  # fmt: skip
_RANGES = {"Sum": "sum", "Product": "product", "Integral": "integral", "root": "root"}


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


def named(e: Expr, *names: str) -> Expr:
    """A binder with its variables called as they were written, wherever that captures nothing."""
    bound, outside, inside = OPERATORS[e.op].split(e.args)
    variables = list(bound)
    for i, (old, name) in enumerate(zip(bound, names, strict=True)):
        if name not in e.free and all(v.value != name for v in variables):
            variables[i] = node(old.op, *old.args, value=name)
            inside = tuple(substitute(body, {old.value: variables[i]}) for body in inside)
    return node(e.op, *variables, *outside, *inside, value=e.value)


def _ranged(reader: Reader, word: str, parts: Parts) -> Expr:
    body, *ranges = parts
    if not ranges:
        raise _Misused
    index, low, high = _group(ranges[-1], 3)
    name, op = _name(reader, index), _RANGES[word]
    outer = reader.scope
    scope, k = outer.varying(name) if op == "root" else outer.binding(var(name), integer=op != "integral")
    inner = reader.within(scope)
    term = _ranged(inner, word, parts[:-1]) if ranges[1:] else inner.expr(body)
    hidden = k.value != name and name in term.free and name in outer.declared.domains
    if hidden and name not in outer.bound and (op == "integral" or k.value not in term.free):
        used = {inner.word(part) for part in ast.walk(body) if isinstance(part, ast.Name)}
        for short in sorted(outer.declared.abbreviations & used):
            meaning = outer.declared.meanings.get(short)
            if isinstance(meaning, Expr) and name in meaning.free:
                raise ShapeError(
                    f"{short} mentions the declared {name}, and {word} binds another {name}; rename the "
                    f"bound one, or make {short} a function of {name} in define"
                )
    construct.check_varies_alone(k, [term])
    return named(node(op, k, reader.end(low), reader.end(high), term), name)


def _diff(reader: Reader, _: str, parts: Parts) -> Expr:
    order = _order(reader, parts[2]) if parts[2:] else 1
    if isinstance(parts[1], ast.Tuple):
        variable, at = _group(parts[1], 2)
        name, point = _name(reader, variable), reader.expr(at)
        scope, x = reader.scope.binding(var(name))
    else:
        name, scope = _name(reader, parts[1]), reader.scope
        x = point = reader.expr(parts[1])
        if x.op != "var" or x.shape or (name in scope.declared.abbreviations and name not in scope.bound):
            raise reader.syntax.error(parts[1], "a derivative is taken in a scalar variable")
    body = reader.within(scope).expr(parts[0])
    construct.check_varies_alone(x, [body])
    if not order:
        return construct.called(body, {x.value: point})
    result = node("diff", x, point, body, value=order)
    return named(result, name) if x is not point or x.value.startswith(OPEN) else result


def _approach(reader: Reader, word: str, parts: Parts) -> Expr:
    count = 1 if word == "Limit" else 2
    name, point = _name(reader, parts[count]), reader.end(parts[count + 1])
    option = _string(reader, parts[count + 2]) if parts[count + 2 :] else ""
    scope, x = reader.scope.varying(name)
    bodies = [reader.within(scope).expr(part) for part in parts[:count]]
    sequences = [name for name, domain in scope.declared.domains.items() if domain.op == "sequences"]
    whole = scope.is_integer(x) or construct.counts(x.value, bodies, sequences)
    if option in ("integer", "real"):
        whole, option = option == "integer", ""
    side = "" if option == "+-" else option
    return named(construct.approach("limit" if count == 1 else word, x, point, bodies, side, whole), name)


def _quantified(reader: Reader, word: str, parts: Parts) -> Expr:
    name, domain = _name(reader, parts[0]), reader.domain(parts[1])
    scope, x = reader.scope.binding(variable_in(name, domain), integer=domain.op == "integers")
    return named(node(word, x, domain, reader.within(scope).expr(parts[2])), name)


def _expectation(reader: Reader, word: str, parts: Parts) -> Expr:
    if parts[1:]:
        variable, text = _group(parts[1], 2)
        name, law = _name(reader, variable), reader.domain(text)
        scope, z = reader.scope.binding(var(name, *law.shape))
        if parts[2:]:
            rest = _expectation(reader.within(scope), word, [parts[0], *parts[2:]])
            return named(node("expect", z, law, rest, value=True), name)
        body = reader.within(scope).expr(parts[0])
        return named(node("expect", z, law, node("indicator", body) if word == "P" else body), name)
    body = reader.expr(parts[0])
    return construct.expectation(node("indicator", body) if word == "P" else body, reader.scope.declared.laws)


def _piecewise(reader: Reader, _: str, parts: Parts) -> Expr:
    return node("piecewise", *(reader.expr(item) for part in parts for item in _group(part, 2)))


def _iterate(reader: Reader, _: str, parts: Parts) -> Expr:
    start, count = reader.expr(parts[1]), reader.expr(parts[2])
    scope, name = reader.scope, reader.word(parts[0]) or ""
    taken = scope.taken | scope.declared.names
    if (function := reader.function(name)) is not None:
        return construct.iterated(function.at, start, count, taken)
    if name in PLAIN:
        return construct.iterated(lambda y: construct.applied(name, y), start, count, taken)
    if not isinstance(parts[0], ast.Lambda):
        raise reader.syntax.error(
            parts[0], 'iterate takes the name of a function, as in define = { "p(x)" = ... }'
        )
    x, body = reader.expr(parts[0]).args
    return construct.iterated(lambda y: substitute(body, {x.value: y}), start, count, taken | body.free)


def _recursion(reader: Reader, word: str, parts: Parts) -> Expr:
    names = [_name(reader, part) for part in parts[:2]]
    start, *ends = map(reader.expr, parts[2:-1])
    scope, a = reader.scope.binding(var(names[0], *start.shape))
    scope, t = scope.binding(var(names[1]), integer=True)
    return named(node(word, a, t, start, *ends, reader.within(scope).expr(parts[-1])), *names)


def _tabulate(reader: Reader, _: str, parts: Parts) -> Expr:
    groups, scope, indices = [_group(part, 2) for part in parts[1:]], reader.scope, []
    names, sizes = [_name(reader, g[0]) for g in groups], [reader.expr(g[1]) for g in groups]
    caps.check_sizes(*sizes)
    for name in names:
        scope, index = scope.binding(var(name), integer=True)
        indices.append(index)
    body = reader.within(scope).expr(parts[0])
    return named(node("tabulate2" if parts[2:] else "tabulate", *indices, *sizes, body), *names)


def _matrix(reader: Reader, _: str, parts: Parts) -> Expr:
    if not isinstance(parts[0], ast.List):
        raise _Misused
    return reader.expr(parts[0])


def _printed(reader: Reader, word: str, parts: Parts) -> Expr:
    text = _string(reader, parts[1]).replace("−", "-")
    decimal(text)
    return node(word, reader.expr(parts[0]), value=text)


def _polygamma(reader: Reader, _: str, parts: Parts) -> Expr:
    return node("polygamma", reader.expr(parts[1]), value=_order(reader, parts[0]))


# The name: its reader, the least and greatest number of arguments, and their layout.
_SPECIAL: dict[str, tuple[Callable[[Reader, str, Parts], Expr], int, int, str]] = {
    **dict.fromkeys(["Sum", "Product"], (_ranged, 2, 9, "f, (k, a, b)")),
    "Integral": (_ranged, 2, 9, "f, (t, a, b)"),
    "root": (_ranged, 2, 2, "f, (x, a, b)"),
    "diff": (_diff, 2, 3, "f, x[, order]"),
    "Limit": (_approach, 3, 4, 'f, x, a[, "+" or "-"]'),
    **dict.fromkeys(["bigO", "littleo", "asymptotic"], (_approach, 4, 5, "f, g, x, point")),
    **dict.fromkeys(["forall", "exists"], (_quantified, 3, 3, 'x, "real (0, oo)", condition')),
    "E": (_expectation, 1, 9, "value"),
    "P": (_expectation, 1, 9, "condition"),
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
    if word in PLAIN:
        rows_allowed = word in ("norm", "fro", "min", "max")
        args = [construct.column(reader.value(part)) if rows_allowed else reader.expr(part) for part in parts]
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
