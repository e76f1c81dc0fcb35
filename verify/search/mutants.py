"""Nearby statements that a sound check of the original ought to find false."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import chain, islice, zip_longest
from random import Random
from typing import TypeAlias

from verify.language.operators import OPERATORS
from verify.language.rewrite import canonical, core
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, negation, node, num
from verify.search.probe import Probe

MUTANTS = 6
LEAST = 5
_KINDS = ("sign", "constant", "exponent", "direction", "index")
_REVERSED = {"lt": "gt", "le": "gt", "gt": "lt", "ge": "lt"}
_DENIED = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}
_RATES = ("bigO", "littleo", "asymptotic")
# What a simulator is given, and a named definition, belong to the model and not to the claim.
_SEALED = ("quantity", "measured", "var", "fvar", "eye", "zeros")

Changes: TypeAlias = Iterator[tuple[str, Expr]]


@dataclass(frozen=True)
class Mutant:
    kind: str
    statement: Statement


def mutants(statement: Statement, seed: int = 0, probe: Probe | None = None) -> list[Mutant]:
    """A few changes to the conclusion, from each kind in turn, picked before any is checked.

    Where the fine changes are too few, coarser ones make up the number.
    """
    probe = probe or Probe.of(statement, seed)
    chosen: dict[Expr, Mutant] = {}
    for coarse, wanted in ((False, MUTANTS), (True, LEAST)):
        by_kind: dict[str, list[_Change]] = {kind: [] for kind in _KINDS}
        for change in islice(_conditions(statement.conclusion, probe, coarse=coarse), 600):
            by_kind[change.kind].append(change)
        for found in by_kind.values():
            Random(seed).shuffle(found)
        streams = [(change for change in found if change.counts()) for found in by_kind.values()]
        for change in filter(None, chain.from_iterable(zip_longest(*streams))):
            if len(chosen) >= wanted:
                break
            if (meaning := _meaning(change.result)) is not _meaning(statement.conclusion):
                chosen.setdefault(meaning, Mutant(change.kind, statement.showing(change.result)))
        if len(chosen) >= LEAST:
            break
    return list(chosen.values())


def _meaning(e: Expr) -> Expr:
    return canonical(core(e, keep=("quantity",)))


@dataclass(frozen=True)
class _Change:
    """``counts`` says whether it is more than a weakening. It is asked only of the changes that come up."""

    kind: str
    result: Expr
    counts: Callable[[], bool] = lambda: True


def _with(e: Expr, position: int, part: Expr) -> Expr:
    return node(e.op, *(part if i == position else a for i, a in enumerate(e.args)), value=e.value)


def _conditions(e: Expr, probe: Probe, *, coarse: bool, exact: bool = False) -> Iterator[_Change]:
    """Changes to a condition. Inside an `iff`, ``exact``, a weakening counts too."""
    if e.op == "not" and e.args[0].op in _DENIED:
        e = node(_DENIED[e.args[0].op], *e.args[0].args)
    if e.op in ("and", "iff", "implies", "or", "forall", "exists"):
        inner = probe.binding(*e.args[:2]) if e.op in ("forall", "exists") else probe
        for i in range(len(e.args)) if e.op in ("and", "iff") else [len(e.args) - 1]:
            for change in _conditions(e.args[i], inner, coarse=coarse, exact=exact or e.op == "iff"):
                # "For some constant" absorbs a change of constant or of sign.
                if e.op != "exists" or change.kind not in ("constant", "sign"):
                    yield replace(change, result=_with(e, i, change.result))
    elif e.op in _REVERSED:
        yield _Change("direction", node(_REVERSED[e.op], *e.args))
        for i, side in enumerate(e.args):
            for kind, new in _side(e, side, coarse):
                lost = new - side if (i == 0) == (e.op in ("lt", "le")) else side - new
                yield _Change(kind, _with(e, i, new), partial(_tightens, lost, probe, exact))
    elif e.op in ("eq", "rounds_to", "printed_as"):
        other = node("ne" if e.args[0].shape else "lt", *e.args) if e.op == "eq" else negation(e)
        yield _Change("direction", other)
        for i, side in enumerate(e.args):
            yield from (_Change(kind, _with(e, i, new)) for kind, new in _side(e, side, coarse))
    elif e.op == "ne":
        for op in ("eq",) if e.args[0].shape else ("eq", "lt", "gt"):
            yield _Change("direction", node(op, *e.args))
    elif e.op in _RATES:
        yield from (_Change(kind, new) for kind, new in _rates(e, coarse))
    else:
        yield _Change("direction", e.args[0] if e.op == "not" else negation(e))
        for kind, new in [("sign", -e.args[0]), *_values(e.args[0])] if e.op == "is_psd" else ():
            lost = node("eigmax", (e.args[0] - new) + (e.args[0] - new).T)
            yield _Change(kind, node("is_psd", new), partial(_tightens, lost, probe, exact))


def _side(e: Expr, side: Expr, coarse: bool) -> Changes:
    """Changes to one side of a comparison. Against 0, a factor would change nothing."""
    if infinity(side):
        return
    against_zero = any(core(a) is num(0) or a.op == "zeros" for a in e.args)
    if not coarse:
        yield from _values(side)
    if not against_zero:
        factor = 10 if coarse else 2
        yield from [("constant", factor * side), ("constant", side / factor), ("sign", -side)]
    if not side.shape and side.op != "num":
        if coarse or against_zero:
            shift = 10 if coarse and against_zero else 1
            yield from [("constant", side + shift), ("constant", side - shift)]
        if coarse and not against_zero:
            yield "exponent", side**2


def _tightens(lost: Expr, probe: Probe, exact: bool) -> bool:
    """Whether a bound loses some of its margin at one of the probe's points."""
    return exact or any(value > 0 for _, (value,) in probe.values(lost))


def _rates(e: Expr, coarse: bool) -> Changes:
    """A constant factor or a sign of the whole changes no O(·), so only a remainder's terms are changed."""
    x, point, f, g = e.args
    small = 1 / x if infinity(point) else x - point
    if coarse:
        yield "direction", node("bigO" if e.op == "littleo" else "littleo", x, point, g, f, value=e.value)
        for power in (Fraction(1, 2), Fraction(3, 2)):
            yield "exponent", _with(e, 3, g * node("abs", small) ** power)
        return
    yield from (("exponent", _with(e, 3, g * factor)) for factor in (small, small**2))
    if e.op == "asymptotic":
        yield from (("constant", _with(e, 3, g * c)) for c in (2, Fraction(1, 2)))
        yield "sign", _with(e, 3, -g)
    elif f.op in ("add", "sub"):
        yield "sign", _with(e, 2, node("sub" if f.op == "add" else "add", *f.args))
        for i, part in enumerate(f.args):
            yield from (("constant", _with(e, 2, _with(f, i, part * c))) for c in (2, Fraction(1, 2)))


def _values(e: Expr) -> Changes:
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
    inner = range(len(OPERATORS[e.op].split(e.args)[0]), len(e.args))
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
    bodies = len(OPERATORS[e.op].split(e.args)[2])
    if e.op == "system":
        yield "index", _with(e, len(e.args) - bodies - 1, e.args[-bodies - 1] + 1)
    if bodies:
        inner = range(len(e.args) - bodies, len(e.args))
    for i in () if e.op == "entry" else inner:
        for kind, part in _values(e.args[i]):
            try:
                yield kind, _with(e, i, part)
            except ShapeError:
                continue
