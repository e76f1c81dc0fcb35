"""Statements written in Python, with held or ordinary SymPy expressions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import product
from typing import Any

import sympy as sp

from numerics.errors import InputError
from verify.language.domains import variable_in
from verify.language.infinity import check_infinities
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, substitute
from verify.language.shapes import ShapeError, describe, same_shape
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, le, lt, ne, node, rational, walk
from verify.notation import binding, caps, construct
from verify.notation.oracles import check_oracles
from verify.notation.python.held import Held, Measure, hold, merged
from verify.notation.text.declarations import Context, unambiguous
from verify.notation.text.parser import parse_formula
from verify.notation.text.syntax import Source

_SIGNS = {
    "positive": lambda x: lt(0, x),
    "negative": lambda x: lt(x, 0),
    "nonnegative": lambda x: le(0, x),
    "nonpositive": lambda x: le(x, 0),
    "nonzero": lambda x: ne(x, 0),
}


def lower(expression: Any, variables: Mapping[str, Expr] | None = None) -> Expr:
    """The tree of one value, such as a hint or a witness. ``variables`` maps names to domains."""
    if isinstance(expression, str):
        return parse_formula(expression, variables or {})
    held = hold(expression, variables)
    return binding.finished(construct.plain(held.content), held.carried.laws)


def read_statement(
    show: Any,
    *,
    forall: Mapping[Any, Any] | None = None,
    assume: Any = (),
    random: Mapping[Any, Any] | None = None,
) -> tuple[Statement, dict[str, Measure]]:
    """A statement, and the measures of its quantities by name.

    Domains, laws and conditions may also be text in the claim language. What an ordinary SymPy symbol
    assumes, such as ``positive=True``, is added after the given hypotheses, since SymPy has used it.
    """
    claim, parts = Context(), list[Held]()
    declared = claim.declared

    def held(thing: Any, place: str) -> Held:
        try:
            parts.append(hold(thing, declared.domains | declared.laws))
        except ShapeError as error:
            raise InputError(f"{place}: {error}") from None
        return parts[-1]

    keys = []
    for word, table in (("forall", forall), ("random", random)):
        if not isinstance(table, Mapping | None):
            raise InputError(f"{word}: expected a dict from each symbol to its domain or law")
        for key, domain in (table or {}).items():
            name = key if isinstance(key, str) else _name(held(key, word), word)
            place = f"{word}.{name}"
            keys += [] if isinstance(key, str) else [(name, key, place)]
            if isinstance(domain, str):
                claim.variable(name, Source(domain, place), random=word == "random")
            else:
                tree = held(domain, place).tree
                claim.given(name, tree, place, random=word == "random")
    claim.resolve()
    variables = {name: variable_in(name, d) for name, d in (declared.domains | declared.laws).items()}
    for name, key, place in keys:
        # An ordinary undefined Function does not say what its argument is.
        if not isinstance(key, sp.FunctionClass):
            _fit(held(key, place).tree, variables[name], place)

    implied: dict[str, tuple[Expr, Expr]] = {}

    def finished(e: Expr, place: str) -> Expr:
        for name, meaning in (item for part in parts for item in part.carried.implied.items()):
            if name not in implied and name in variables:
                raise InputError(f"{place}: noise declares {name} itself; rename one of the two")
            if implied.setdefault(name, meaning) != meaning:
                raise InputError(f"{place}: two kinds of noise are called {name}; rename one")
            declared.domains[name], variables[name] = meaning[0], variable_in(name, meaning[0])
        carried = {name: law for part in parts for name, law in part.carried.laws.items()}
        carried = {name: law for name, law in carried.items() if name not in variables}
        try:
            e = binding.finished(binding.joined(e, declared.laws, declared.domains), carried)
        except ShapeError as error:
            raise InputError(f"{place}: {error}") from None
        e = _along_integers(e, declared.domains)
        for name in sorted(e.free - declared.domains.keys()):
            if name in declared.laws or any(name in part.carried.laws for part in parts):
                raise InputError(f"{place}: {name} is random, so it can stand only inside E, P, Var or Cov")
            raise InputError(f"{place}: {name} has no domain; give it one in forall")
        if e.depth > caps.DEPTH:
            raise InputError(f"{place}: {caps.TOO_DEEP}; add many terms with total(...)")
        odd = {v.value for v in walk(e) if v.op in ("var", "fvar") and variables.get(v.value, v) is not v}
        try:
            check_infinities(e)
            _check_binders(e)
            check_oracles(e, declared.domains)
            # Substitution checks that each free occurrence has the shape that its domain gives.
            return substitute(e, {name: variables[name] for name in odd & e.free})
        except ShapeError as error:
            raise InputError(f"{place}: {error}") from None

    def condition(thing: Any, place: str) -> Expr:
        if isinstance(thing, str):
            return claim.condition(Source(thing, place))
        e = held(thing, place).tree
        if e.kind != "truth":
            raise InputError(f"{place}: expected a condition, got {describe(e)}; compare it with Eq, <= or <")
        return finished(e, place)

    listed = assume if isinstance(assume, Iterable) and not isinstance(assume, str | sp.Basic) else [assume]
    hypotheses = tuple(condition(h, f"assume {i}") for i, h in enumerate(listed, 1))
    conclusion = condition(show, "show")
    hypotheses += tuple(finished(h, name) for name, (_, h) in list(implied.items()))
    domains = {name: finished(d, f"forall.{name}") for name, d in list(declared.domains.items())}
    statement = Statement(_ordered(domains), hypotheses, conclusion)
    carried = merged([Held(node("true"), part.carried) for part in parts])
    for symbol in sorted(carried.symbols, key=sp.default_sort_key):
        statement = _with_assumptions(statement, symbol)
    return unambiguous(statement), {
        name: measure for name, measure in carried.measures.items() if measure is not None
    }


def _ordered(domains: dict[str, Expr]) -> tuple[tuple[str, Expr], ...]:
    """Each variable after those that its domain mentions, which an expectation in it may have added to."""
    placed: dict[str, Expr] = {}
    while len(placed) < len(domains):
        name = next((n for n, d in domains.items() if n not in placed and d.free <= placed.keys()), None)
        if name is None:
            raise InputError(
                f"forall: the domains of {', '.join(sorted(domains.keys() - placed))} form a cycle"
            )
        placed[name] = domains[name]
    return tuple(placed.items())


def _name(symbol: Held, place: str) -> str:
    if symbol.tree.op not in ("var", "fvar"):
        raise InputError(f"{place}: each key is a symbol, not {symbol}")
    if symbol.tree.value in symbol.carried.laws:
        raise InputError(f"{place}: {symbol} is a random symbol with a law of its own; leave it out")
    return str(symbol.tree.value)


def _fit(symbol: Expr, member: Expr, place: str) -> None:
    if symbol.kind != member.kind or not same_shape(symbol.shape, member.shape):
        raise InputError(
            f"{place}: the symbol is {describe(symbol)}, but its domain holds {describe(member)}"
        )


def _check_binders(e: Expr) -> None:
    """A binder takes every symbol of its name, which must be neither a fixed size nor of another shape."""
    for part in walk(e):
        bound, _, bodies = OPERATORS[part.op].split(part.args)
        for x, body in product(bound, bodies):
            construct.check_varies_alone(x, [body])
            substitute(body, {x.value: x})


def _along_integers(e: Expr, domains: Mapping[str, Expr]) -> Expr:
    """Limits at infinity run over the integers where declarations, or binders around, say that they must."""
    sequences = [name for name, domain in domains.items() if domain.op == "sequences"]

    @cache
    def visit(part: Expr, integers: frozenset[str]) -> Expr:
        if part.ops.isdisjoint(binding.APPROACHES):
            return part
        bound, outside, inside = OPERATORS[part.op].split(part.args)
        inner, value = integers, part.value
        if part.op not in binding.VARYING:
            ranged = part.op in ("forall", "exists") and part.args[1].op == "integers"
            counted = (
                bound if ranged or part.op in ("sum", "product", "tabulate", "tabulate2") else bound[1:][-1:]
            )
            inner = integers - {v.value for v in bound} | {v.value for v in counted}
        elif part.op in binding.APPROACHES and infinity(part.args[1]):
            name = bound[0].value
            value = ("", True) if name in integers or construct.counts(name, inside, sequences) else value
        args = [*(visit(a, integers) for a in outside), *(visit(a, inner) for a in inside)]
        return node(part.op, *bound, *args, value=value)

    return visit(e, frozenset(name for name, domain in domains.items() if domain.op == "integers"))


def _with_assumptions(statement: Statement, symbol: Any) -> Statement:
    sign = next((word for word in _SIGNS if symbol.assumptions0.get(word)), None)
    whole = bool(symbol.is_integer)
    stated = sp.Dummy(real=True, **dict.fromkeys([str(sign)] * bool(sign) + ["integer"] * whole, True))
    advice = "use a plain symbol, and put what is known of it in forall or assume"
    if not symbol.assumptions0.items() <= stated.assumptions0.items():
        raise InputError(f"the symbol {symbol} has assumptions other than real, integer and a sign; {advice}")
    if not (sign or whole):
        return statement
    x = hold(symbol).tree
    for e in walk(*statement.formulas, *statement.domains.values()):
        varies = e.op == "diff" and e.args[1] is x and not whole
        if x in OPERATORS[e.op].split(e.args)[0] and not varies and not _respects(e, sign, whole):
            raise InputError(f"the bound symbol {symbol} has assumptions that its range may break; {advice}")
    if x.value not in statement.domains:
        return statement
    known = set(map(core, statement.facts()))
    wanted = [node("is_integer", x)] * whole + ([_SIGNS[sign](x)] if sign else [])
    added = tuple(fact for fact in wanted if fact not in known)
    return Statement(statement.variables, statement.hypotheses + added, statement.conclusion)


def _respects(binder: Expr, sign: str | None, whole: bool) -> bool:
    """Whether a bound variable evidently has this sign, and is an integer if it must be."""
    if binder.op in binding.APPROACHES:
        side, integers = binder.value
        point = rational(binder.args[1])
        positive = infinity(binder.args[1]) > 0 or (
            point is not None and (point > 0 or (point, side) == (0, "+"))
        )
        return (integers or not whole) and (
            sign is None or (positive and sign not in ("negative", "nonpositive"))
        )
    if binder.op not in ("sum", "product", "integral") or (whole and binder.op == "integral"):
        return False
    low, high = binder.args[1:3]
    ends = [
        rational(end) for end in ([low, high] if binder.op == "integral" and infinity(high) <= 0 else [low])
    ]
    # An integral ignores the single point 0.
    weak = sign == "nonnegative" or binder.op == "integral"
    positive = all(end is not None and (end > 0 or (weak and end == 0)) for end in ends)
    return sign is None or (positive and sign not in ("negative", "nonpositive"))
