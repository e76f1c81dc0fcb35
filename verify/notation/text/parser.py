"""The reader of formulas and domains: from text to the typed tree, with nothing simplified.

>>> parse_formula("-2^2 < 1")
lt(neg(pow(2, 2)), 1)
"""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Set
from dataclasses import replace
from types import MappingProxyType

from verify.language.classes import CLASSES
from verify.language.domains import FUNCTION_DOMAINS, interval, variable_in
from verify.language.infinity import INFINITY
from verify.language.operators import OPERATORS
from verify.language.rewrite import fresh, substitute, transform
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, Shape, all_of, infinity, node, num, product, total, truth, var, walk
from verify.notation import caps, construct
from verify.notation.binding import APPROACHES, VARYING, called, check_used, finished, put
from verify.notation.construct import OPEN, Row, Value, is_made_up, written
from verify.notation.oracles import class_of
from verify.notation.text.calls import DOMAINS, FUNCTIONS, LAWS, read_call
from verify.notation.text.scope import Declarations, Function, Scope, Terms
from verify.notation.text.syntax import Source, Syntax, decimal, suggestion

_ARITHMETIC = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow", ast.MatMult: "matmul",
}  # fmt: skip
_COMPARISONS = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
_CONSTANTS = {"pi": "pi", "π": "pi", "True": "true", "False": "false"}
_ADVICE = {
    **dict.fromkeys(["e", "E"], "; Euler's number is exp(1)"),
    **dict.fromkeys(["inf", "infty", "infinity", "Infinity"], "; infinity is written oo"),
    "I": "; the identity matrix is eye(n)",
}
_SETS = DOMAINS | LAWS
_LONG = 30
_NOTHING: Mapping[str, Expr] = MappingProxyType({})


def parse_formula(text: str, variables: Mapping[str, Expr] = _NOTHING) -> Expr:
    """The tree of a formula. ``variables`` maps each name to its domain, or to the value it stands for."""
    scope = _scope(variables)
    return finished(read_formula(Source(text), scope), scope.declared.laws)


def parse_domain(text: str, variables: Mapping[str, Expr] = _NOTHING, *, undeclared: bool = False) -> Expr:
    """The tree of a domain, such as ``real (0, 1]``, or of a distribution, such as ``normal(0, 1)``.

    With ``undeclared``, any other name in it is a scalar variable.
    """
    e = finished(read_domain(Source(text), replace(_scope(variables), abbreviating=undeclared)), {})
    return substitute(e, {name: var(name.removeprefix(OPEN)) for name in e.free if name.startswith(OPEN)})


def _scope(variables: Mapping[str, Expr]) -> Scope:
    declared = Declarations()
    for name, e in variables.items():
        declared.meanings[name] = variable = variable_in(name, e) if e.kind in ("domain", "law") else e
        if e.kind in ("domain", "law"):
            (declared.domains if e.kind == "domain" else declared.laws)[name] = e
        if variable.kind == "function":
            declared.callable[name] = lambda: True
    return Scope(declared)


def holds_functions(source: Source) -> bool:
    """Whether the text of a domain names a set of functions."""
    word = re.split(r"\W", source.text.strip())[0].lower()
    return word in DOMAINS and DOMAINS[word][0] in FUNCTION_DOMAINS


def read_formula(source: Source, scope: Scope) -> Expr:
    syntax = Syntax(source)
    return Reader(syntax, scope).expr(syntax.root)


def read_domain(source: Source, scope: Scope) -> Expr:
    text = source.text[: source.end].rstrip()
    head = re.compile(r"\s*(\w*)\s*").match(text, source.start)
    assert head is not None
    word, rest = head[1].lower(), text[head.end() :]
    if word in ("real", "integer"):
        if not rest:
            return interval(integers=word == "integer")
        usage = f"write an interval as {word} (a, b], with any brackets and oo for no bound"
        if rest[0] not in "([" or rest[-1] not in ")]" or len(rest) < 3:
            raise source.error(head.end(), usage)
        syntax = Syntax(replace(source, start=head.end()), interval=True)
        if not isinstance(syntax.root, ast.Tuple) or len(syntax.root.elts) != 2 or syntax.root.col_offset:
            raise source.error(head.end(), usage)
        low, high = map(Reader(syntax, scope).end, syntax.root.elts)
        if infinity(low) > 0 or infinity(high) < 0 or any(e.shape or e.kind != "number" for e in (low, high)):
            raise source.error(head.end(), "the bounds must be numbers, the lower one first")
        return interval(low, high, closed=(rest[0] == "[", rest[-1] == "]"), integers=word == "integer")
    if word == "function" and not rest:
        return node("functions")
    if word not in _SETS:
        names = ["real", "integer", *_SETS]
        advice = suggestion(word, names) or f"; use one of {', '.join(names)}, as in real (0, oo)"
        raise source.error(head.start(1), f"unknown domain or distribution {head[1][:40]!r}{advice}")
    syntax = Syntax(source)
    if not isinstance(syntax.root, ast.Call) or not isinstance(syntax.root.func, ast.Name):
        raise source.error(head.end(), f"write it as {_SETS[word][1]}")
    return _read_set(Reader(syntax, scope), word, syntax.root)


def _read_set(reader: Reader, word: str, call: ast.Call) -> Expr:
    """A domain or a law that is written as a call."""

    def inner(part: ast.expr) -> Expr:
        """A value, or where the first argument can be one, a space of points or a law."""
        name = (reader.word(part.func) or "").lower() if isinstance(part, ast.Call) else ""
        nests = name in (LAWS if word == "iid" else ("vector", "matrix"))
        return _read_set(reader, name, part) if nests and isinstance(part, ast.Call) else reader.expr(part)

    (op, usage), parts = _SETS[word], call.args
    try:
        if word == "sequences":
            return read_call(reader, "sequences", parts)
        if op in CLASSES and parts:
            normed = CLASSES[op].normed and len(parts) == len(CLASSES[op].parameters) + 2
            norm = (reader.word(parts[-1]) or "?") if normed else ""
            return class_of(op, inner(parts[0]), list(map(reader.expr, parts[1 : len(parts) - normed])), norm)
        return construct.applied(op, *map(inner if word == "iid" else reader.expr, parts))
    except ShapeError as error:
        raise reader.syntax.error(call, f"{error}; write it as {usage}") from None


class Reader:
    """Lowers the parts of one parsed formula, in one scope."""

    def __init__(self, syntax: Syntax, scope: Scope) -> None:
        self.syntax, self.scope = syntax, scope

    def within(self, scope: Scope) -> Reader:
        return Reader(self.syntax, scope)

    def value(self, part: ast.expr) -> Value:
        try:
            value = self._lower(part)
            caps.within_limits(construct.column(value))
        except ShapeError as error:
            raise self.syntax.error(part, str(error)) from None
        except RecursionError:
            raise self.syntax.error(part, caps.TOO_DEEP) from None
        return value

    def expr(self, part: ast.expr) -> Expr:
        value = self.value(part)
        try:
            return construct.plain(value)
        except ShapeError as error:
            raise self.syntax.error(part, str(error)) from None

    def end(self, part: ast.expr) -> Expr:
        """A bound or a limit point, which may be infinite."""
        infinite = self._infinite(part)
        return self.expr(part) if infinite is None else infinite

    def _infinite(self, part: ast.expr) -> Expr | None:
        sign = part.op if isinstance(part, ast.UnaryOp) else None
        inner = part.operand if isinstance(part, ast.UnaryOp) else part
        if self.word(inner) != "oo" or isinstance(sign, ast.Not):
            return None
        return -node("oo") if isinstance(sign, ast.USub) else node("oo")

    def word(self, part: ast.expr, kind: str = "name") -> str | None:
        """The text of a part that is a single token of this kind."""
        token = self.syntax.token(part)
        return token.text if isinstance(part, ast.Name) and token.kind == kind else None

    def domain(self, part: ast.expr) -> Expr:
        """A domain or a distribution, in quotation marks."""
        text = self.word(part, "string")
        if text is None:
            raise self.syntax.error(part, 'expected a domain in quotation marks, such as "real (0, oo)"')
        start = self.syntax.token(part).position + 1
        return read_domain(replace(self.syntax.source, start=start, end=start + len(text) - 2), self.scope)

    def _lower(self, part: ast.expr) -> Value:
        match part:
            case ast.Name():
                return self._leaf(part)
            case ast.BinOp():
                return self._arithmetic(part)
            case ast.UnaryOp(op=ast.USub()):
                return construct.through(self.value(part.operand), lambda e: -e)
            case ast.UnaryOp(op=ast.UAdd()):
                return self.value(part.operand)
            case ast.UnaryOp():
                return node("not", self.expr(part.operand))
            case ast.BoolOp():
                return node("and" if isinstance(part.op, ast.And) else "or", *map(self.expr, part.values))
            case ast.Compare():
                sides = [
                    self.value(side) if self._infinite(side) is None else self.end(side)
                    for side in (part.left, *part.comparators)
                ]
                ops = [_COMPARISONS[type(op)] for op in part.ops]
                return all_of(map(construct.compared, ops, sides, sides[1:]))
            case ast.Attribute():
                return construct.transposed(self.value(part.value))
            case ast.Subscript():
                return self._entry(part)
            case ast.List() if part.elts and all(isinstance(row, ast.List) for row in part.elts):
                rows = [row.elts for row in part.elts if isinstance(row, ast.List)]
                return construct.matrix([[self.expr(entry) for entry in row] for row in rows])
            case ast.List():
                return construct.array([self.expr(entry) for entry in part.elts], len(part.elts))
            case ast.Call(func=ast.Name(), keywords=[]):
                return self.call(self.syntax.token(part.func).text, part.args)
            case ast.Lambda():
                return self.function_literal(part)
            case ast.Tuple():
                raise ShapeError(
                    "a comma is out of place; a vector is [a, b], and conditions are joined by and"
                )
        raise ShapeError("an operand is missing or misplaced here")

    def function_literal(self, part: ast.Lambda, shape: Shape = ()) -> Expr:
        scope, x = self.scope.binding("->", var(self.syntax.token(part).text, *shape))
        body = self.within(scope).expr(part.body)
        check_used("->", x, [body])
        return node("lambda", x, body)

    def _leaf(self, part: ast.Name) -> Value:
        token, scope = self.syntax.token(part), self.scope
        name = token.text
        if token.kind == "number":
            return num(decimal(name))
        if token.kind == "string":
            raise ShapeError("text in quotation marks cannot stand here; leave the marks out")
        meaning = scope.meaning(name)
        if isinstance(meaning, Function):
            raise ShapeError(f"{name} is a function; write {name}(...)")
        if isinstance(meaning, Terms):
            raise ShapeError(f"{name} is a sequence; write {name}[k]")
        if meaning is not None:
            return (
                meaning if name in scope.bound else construct.through(meaning, lambda e: self._used(name, e))
            )
        if name == "oo":
            raise ShapeError(INFINITY)
        if name in _CONSTANTS:
            return node("pi") if _CONSTANTS[name] == "pi" else truth(name == "True")
        advice = _ADVICE.get(name) or suggestion(name, [*scope.declared.names, *scope.bound, "pi", "True"])
        error = self.syntax.error(part, f"{name} is not declared{advice or '; give it a domain in forall'}")
        if not scope.abbreviating:
            raise error
        scope.declared.unbound.setdefault(name, error)
        return var(OPEN + name)

    def _used(self, short: str, e: Expr) -> Expr:
        """An abbreviation, with the undeclared names in it taken from the binders around its use."""
        declared = self.scope.declared
        if short not in declared.abbreviations:
            return e
        self.scope.check_visible(short, e.free | declared.abbreviations[short])
        for user in declared.abbreviations.keys() & declared.active:
            declared.abbreviations[user] |= {short, *declared.abbreviations[short]}
        values = {}
        for name in sorted(n.removeprefix(OPEN) for n in e.free if n.startswith(OPEN)):
            if isinstance(meaning := self.scope.bound.get(name), Expr):
                values[OPEN + name] = meaning
            elif not self.scope.abbreviating:
                raise declared.unbound[name]
        return put(self._on_parameters(short, e, values.keys()), values)

    def _on_parameters(self, short: str, e: Expr, filled: Set[str]) -> Expr:
        """An operator in an abbreviation varies the parameter of its variable's name, as if written out."""

        def change(part: Expr) -> Expr:
            if part.op not in VARYING:
                return part
            (x,), outside, bodies = OPERATORS[part.op].split(part.args)
            free, name = frozenset().union(*(body.free for body in bodies)), written(x.value)
            new = self.scope.bound.get(name)
            if (
                not isinstance(new, Expr)
                or x.value == name
                or is_made_up(x.value)
                or not free & filled - {x.value}
            ):
                return part
            if x.value == OPEN + name and new.op == "var" and not new.shape:
                renamed = (substitute(body, {x.value: new}) for body in bodies)
                return node(part.op, new, *outside, *renamed, value=part.value)
            if x.value not in free:
                raise ShapeError(f"{short} varies a {name} that it does not use; write {short} out")
            return part

        return e if not filled or e.ops.isdisjoint(VARYING) else transform(e, change)

    def _arithmetic(self, part: ast.BinOp) -> Value:
        additive = isinstance(part.op, ast.Add | ast.Sub)
        family = (ast.Add, ast.Sub) if additive else type(part.op)
        steps = [part]
        while isinstance(left := steps[-1].left, ast.BinOp) and isinstance(left.op, family):
            steps.append(left)
        steps.reverse()
        result = self.value(steps[0].left)
        if len(steps) >= _LONG and (additive or family is ast.Mult):
            terms = [-self.expr(s.right) if isinstance(s.op, ast.Sub) else self.expr(s.right) for s in steps]
            return (total if additive else product)([construct.plain(result), *terms])
        for step in steps:
            try:
                result = construct.arithmetic(_ARITHMETIC[type(step.op)], result, self.value(step.right))
            except ShapeError as error:
                raise self.syntax.error(step, str(error)) from None
        return result

    def _entry(self, part: ast.Subscript) -> Expr:
        indices = [
            self.expr(i) for i in (part.slice.elts if isinstance(part.slice, ast.Tuple) else [part.slice])
        ]
        name = self.word(part.value)
        meaning = self.scope.meaning(name) if name else None
        if isinstance(meaning, Terms):
            if len(indices) != 1:
                raise ShapeError(f"the sequence {name} takes one index")
            return meaning.at(indices[0])
        whole = construct.column(self.value(part.value))
        if whole.kind == "function":
            over = self.scope.range_of(whole) if whole.op == "fvar" else None
            is_stream = over is not None and (over.kind == "law" or over.op == "streams")
            return node("term" if is_stream else "call", whole, *indices)
        if any(i.op == "neg" and i.args[0].op == "num" and i.args[0].value for i in indices):
            raise ShapeError("indices count from 0; the last of n entries is [n - 1]")
        return construct.indexed(whole, *indices)

    def function(self, name: str) -> Function | None:
        """The user's own function of this name. It hides a built-in one, which a number does not."""
        declared, meaning = self.scope.declared, self.scope.bound.get(name)
        if isinstance(meaning, Expr) and meaning.kind != "function":
            meaning = None
        # In gamma = "gamma(x)", and in the like in define, the call is of the built-in.
        own = name in FUNCTIONS and name in declared.active[-1:]
        if meaning is None and not own and declared.callable[name]():
            meaning = declared.meaning(name)
            meaning = self._used(name, meaning) if isinstance(meaning, Expr) else meaning
        if isinstance(meaning, Terms):
            raise ShapeError(f"{name} is a sequence; write {name}[k]")
        if isinstance(meaning, Expr) and meaning.op == "lambda":
            return Function(lambda *args: _lambda_at(meaning, *args))
        if isinstance(meaning, Expr) and meaning.op == "fvar":
            over = self.scope.range_of(meaning)
            maps = over is not None and over.op in CLASSES and CLASSES[over.op].members == "operator"
            return Function(lambda *args: node("image" if maps else "call", meaning, *args))
        return meaning if isinstance(meaning, Function) else None

    def call(self, name: str, parts: list[ast.expr]) -> Expr:
        if (function := self.function(name)) is not None:
            args = list(map(self.expr, parts))
            return self._over_the_same(name, function, args)
        if name in FUNCTIONS:
            return read_call(self, name, parts)
        if isinstance(self.scope.meaning(name), Expr | Row) or name in _CONSTANTS:
            raise ShapeError(f"{name} is not a function; write a product with *")
        others = {"ln": "log", "arctan": "atan", "sgn": "sign", "tr": "trace", "O": "bigO", "lim": "Limit"}
        advice = suggestion(others.get(name, name), [*FUNCTIONS, *self.scope.declared.names])
        raise ShapeError(f"unknown function {name}{advice or '; declare it in define'}")

    def _over_the_same(self, name: str, function: Function, args: list[Expr]) -> Expr:
        """Refuse a call that takes a limit over the reals in an argument which is an integer variable."""
        result = function.at(*args)
        for x in _far_reals(result):
            if x in args and self.scope.is_integer(x):
                # A limit of the function's own may bind the same name.
                other = fresh(x, {e.value for e in walk(result, *args) if e.op in ("var", "fvar")})
                if other in _far_reals(function.at(*(substitute(a, {x.value: other}) for a in args))):
                    raise ShapeError(
                        f'{name} lets an integer argument tend to infinity over the reals; add "integer" '
                        f"to its limit or rate, or write {name} out"
                    )
        return result


def _far_reals(whole: Expr) -> set[Expr]:
    """The variables that tend to an infinity over the reals."""
    parts = () if whole.ops.isdisjoint(APPROACHES) else walk(whole)
    return {e.args[0] for e in parts if e.op in APPROACHES and infinity(e.args[1]) and not e.value[1]}


def _lambda_at(function: Expr, *args: Expr) -> Expr:
    node("call", function, *args)  # checks the number and shape of the arguments
    return called(function.args[1], {function.args[0].value: args[0]})
