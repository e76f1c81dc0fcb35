"""Nearby statements that a sound check of the original ought to find false."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, zip_longest
from random import Random

from verify.evaluate.ball import Outcome, Point, decide
from verify.evaluate.points import sample_points
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, rebuild
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, infinity, le, negation, node, num

MUTANTS = 6
_KINDS = ("sign", "constant", "exponent", "direction", "index")
_REVERSED = {"lt": "gt", "le": "gt", "gt": "lt", "ge": "lt"}
_RATES = ("bigO", "littleo", "asymptotic")
# What a simulator is given, and a named definition, belong to the model and not to the claim.
_SEALED = ("quantity", "measured", "var", "fvar", "eye", "zeros")


@dataclass(frozen=True)
class Mutant:
    kind: str
    statement: Statement


def mutants(statement: Statement, seed: int = 0) -> list[Mutant]:
    """A few changes to the conclusion, from each kind in turn, picked before any is checked."""
    admissible = core(all_of(statement.facts()))
    points = list(
        islice((p for p in sample_points(statement.core(), Random(seed), 200) if _true(admissible, p)), 16)
    )
    by_kind: dict[str, list[Expr]] = {kind: [] for kind in _KINDS}
    for kind, changed in islice(_conditions(statement.conclusion, points), 300):
        by_kind[kind].append(changed)
    for found in by_kind.values():
        Random(seed).shuffle(found)
    rounds = zip_longest(*([(kind, e) for e in found] for kind, found in by_kind.items()))
    chosen = {e: kind for row in rounds for kind, e in filter(None, row) if e is not statement.conclusion}
    return [Mutant(kind, statement.showing(e)) for e, kind in islice(chosen.items(), MUTANTS)]


def _true(condition: Expr, point: Point) -> bool:
    return decide(condition, point, precisions=(128,), steps=20_000) is Outcome.TRUE


def _with(e: Expr, position: int, part: Expr) -> Expr:
    return rebuild(e, [part if i == position else a for i, a in enumerate(e.args)])


def _conditions(e: Expr, points: list[Point], *, exact: bool = False) -> Iterator[tuple[str, Expr]]:
    """Changes to a condition that do not merely weaken it. Inside an `iff`, ``exact``, any change counts."""
    if e.op in ("and", "iff", "implies", "or", "forall", "exists"):
        positions = range(len(e.args)) if e.op in ("and", "iff") else [len(e.args) - 1]
        for i in positions:
            for kind, part in _conditions(e.args[i], points, exact=exact or e.op == "iff"):
                yield kind, _with(e, i, part)
    elif e.op in _REVERSED:
        yield "direction", node(_REVERSED[e.op], *e.args)
        for kind, changed in _sides(e):
            if exact or _tightens(e, changed, points):
                yield kind, changed
    elif e.op == "eq":
        yield "direction", node("ne" if e.args[0].shape else "lt", *e.args)
        yield from _sides(e)
    elif e.op in ("rounds_to", "printed_as"):
        yield from _sides(e)
        yield "direction", negation(e)
    elif e.op in _RATES:
        yield from _rates(e)
    else:
        yield "direction", negation(e)
        if e.op == "is_psd":
            yield "sign", node("is_psd", -e.args[0])


def _sides(e: Expr) -> Iterator[tuple[str, Expr]]:
    for i, side in enumerate(e.args):
        if infinity(side):
            continue
        changes = list(_values(side))
        if not any(core(a) is num(0) or a.op == "zeros" for a in e.args):
            changes += [("constant", 2 * side), ("constant", side / 2), ("sign", -side)]
        elif not side.shape and side.op != "num":
            changes += [("constant", side + 1), ("constant", side - 1)]
        yield from ((kind, _with(e, i, changed)) for kind, changed in changes)


def _tightens(old: Expr, new: Expr, points: list[Point]) -> bool:
    """Whether the new inequality has a smaller margin somewhere. Without points, it cannot be told."""
    (a, b), (c, d) = core(old).args, core(new).args
    return any(decide(le(b - a, d - c), p, precisions=(128,), steps=20_000) is Outcome.FALSE for p in points)


def _rates(e: Expr) -> Iterator[tuple[str, Expr]]:
    """A constant factor or a sign of the whole changes no O(·), so only a remainder's terms are changed."""
    x, point, f, g = e.args
    small = 1 / x if infinity(point) else x - point
    yield from (("exponent", _with(e, 3, g * small**k)) for k in (1, 2))
    if e.op == "asymptotic":
        yield from (("constant", _with(e, 3, g * c)) for c in (2, Fraction(1, 2)))
        yield "sign", _with(e, 3, -g)
    elif f.op in ("add", "sub"):
        yield "sign", _with(e, 2, node("sub" if f.op == "add" else "add", *f.args))
        for i, part in enumerate(f.args):
            yield from (("constant", _with(e, 2, _with(f, i, part * c))) for c in (2, Fraction(1, 2)))


def _values(e: Expr) -> Iterator[tuple[str, Expr]]:
    """Changes of one sign, constant, exponent or index inside a number, a vector or a matrix."""
    if e.op in _SEALED or e.kind != "number" or infinity(e):
        return
    if e.op == "num":
        yield "constant", num(e.value + 1)
    if e.op in ("add", "sub"):
        yield "sign", node("sub" if e.op == "add" else "add", *e.args)
    if e.op == "neg":
        yield "sign", e.args[0]
    if e.op == "sqrt":
        yield "exponent", e.args[0]
    inner = range(OPERATORS[e.op].binds, len(e.args))
    if e.op in ("pow", "mpow"):
        yield "exponent", _with(e, 1, core(e.args[1] + 1, keep=OPERATORS))
        inner = range(1)
    if e.op in ("sum", "product"):
        if not infinity(e.args[1]):
            yield "index", _with(e, 1, core(e.args[1] + 1, keep=OPERATORS))
        if not infinity(e.args[2]):
            yield "index", _with(e, 2, core(e.args[2] - 1, keep=OPERATORS))
    if e.op == "recur":
        yield "index", _with(e, 4, e.args[4] + 1)
    if OPERATORS[e.op].binds:
        inner = range(len(e.args) - 1, len(e.args))
    for i in () if e.op == "entry" else inner:
        for kind, part in _values(e.args[i]):
            try:
                yield kind, _with(e, i, part)
            except ShapeError:
                continue
