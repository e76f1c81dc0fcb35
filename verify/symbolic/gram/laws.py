"""Forms that cannot be negative, from classes and from comparisons."""

from __future__ import annotations

from verify.language.classes import CLASSES, NORMS
from verify.language.errors import Undecided
from verify.language.logic import parts
from verify.language.rewrite import core, fresh, substitute
from verify.language.tree import Expr, infinity, integer, le, node, num
from verify.symbolic.gram.forms import Form
from verify.symbolic.gram.norms import normed
from verify.symbolic.gram.reader import MAX_STEPS, Reader, Visit, is_parameter


def between(reader: Reader, p: Visit, q: Visit) -> list[Form]:
    """The inequalities of a class between two visits to one member."""
    record, parameters = reader.record(p.member)
    if p.member != q.member or q.g is None:
        raise Undecided("no inequality joins these visits")
    if reader.field.goal.domains[p.member].value:
        return list(CLASSES["convex"].between(p, q)) if record.monotone else []
    if p.inner and q.inner:
        return list(CLASSES["smooth_convex"].between(p.inner, q.inner, reader.form(num(1))))
    return list(record.between(p, q, *parameters))


def dual(reader: Reader, p: Visit, q: Visit, source: Expr) -> list[Form]:
    """Hölder's inequality against the vector that attains the norm ``q``, which comes from ``source``."""
    if not p.norm or q.norm not in (p.norm, NORMS[p.norm][1]):
        raise Undecided("not a norm and itself or its dual")
    size, pairing = (p.f, p.x @ q.new) if p.norm == q.norm else (reader.form(num(1)), p.new @ q.new)
    if p is not q or not source.shape:
        return [size - pairing, size + pairing]
    # The entries of a sign, and the singular values of a polar factor, are at most 1.
    return [size + pairing, *(reader.form(n) - q.new @ q.new for n in source.shape)]


def smooth(reader: Reader, bound: Expr, p: Visit, q: Visit, *against: Visit) -> list[Form]:
    """Smoothness in another norm, over a step of a length that is bounded: of values, or of gradients."""
    (_, (L, *_)), norm = reader.record(p.member), reader.field.goal.domains[p.member].value
    length = normed(bound.args[0]) if bound.op == "le" else None
    if not length or length[0] != norm or p.member != q.member or p.g is None or q.g is None:
        raise Undecided("no bound on a step in the norm of the class")
    step = p.x - q.x
    if reader.form(length[1]).terms not in (step.terms, (-step).terms) or any(
        u.norm != NORMS[norm][1] for u in against
    ):
        raise Undecided("the bound is on another step, or the vector in another ball")
    size = L * reader.form(bound.args[1] if against else bound.args[1] ** 2 / 2)
    change = (p.g - q.g) @ against[0].new if against else p.f - q.f - q.g @ step
    return [size - change, size + change]


def above_minimum(reader: Reader, least: Expr, point: Expr) -> list[Form]:
    """A sum of finite functions is no smaller at a point, or a gradient step on, than at its minimiser."""
    if least.op != "minimises":
        raise Undecided("not a minimiser")
    best, *members = least.args
    gap = sum((reader.form(node("call", f, point) - node("call", f, best)) for f in members), Form())
    record, parameters = reader.record(members[0].value)
    if members[1:] or not record.smooth or reader.field.goal.domains[members[0].value].value:
        return [gap]
    g = reader.form(node("grad", members[0], point))
    return [gap - g @ g / (2 * parameters[-1])]


def orthogonal(reader: Reader, search: Expr) -> list[Form]:
    """After a line search the gradient is orthogonal to each direction, and so to the move. Both signs."""
    if search.op != "line_search":
        raise Undecided("not a line search")
    f, x, *directions = search.args
    zeros = [reader.form(node("dot", node("grad", f, search), v)) for v in (*directions, search - x)]
    return [form for zero in zeros for form in (zero, -zero)]


def _length(e: Expr) -> tuple[Expr, Expr | None] | None:
    """``e`` as a parameter, times the Euclidean norm of a vector or alone."""
    if is_parameter(e) or e.op == "fro":
        return (num(1), e.args[0]) if e.op == "fro" else (e, None)
    for inner, factor in (e.args, e.args[::-1])[: {"mul": 2, "div": 1}.get(e.op, 0)]:
        if is_parameter(factor) and (found := _length(inner)):
            return node(e.op, found[0], factor), found[1]
    return None


def compared(comparison: Expr) -> tuple[tuple[Expr, Expr] | None, tuple[Expr, Expr]]:
    """The sides of a comparison. Lengths come as their squares, after the factors of their norms."""
    sides = comparison.args
    if comparison.op not in ("lt", "le", "eq") or sides[0].shape or any(map(infinity, sides)):
        raise Undecided("not a comparison of numbers")
    a, b = map(_length, comparison.args)
    if not (a and b) or a[1] is b[1] is None:
        return None, (comparison.args[0], comparison.args[1])
    small, large = (c**2 if v is None else c**2 * node("dot", v, v) for c, v in (a, b))
    return (a[0], b[0]), (small, large)


def gaps(reader: Reader, comparison: Expr, *, assumed: bool) -> list[Form]:
    """Right less left, and for an equation the reverse too.

    The sign of the first follows from a comparison that is ``assumed``, and otherwise implies it.
    """
    factors, (small, large) = compared(comparison)
    if factors:
        reader.field.need(le(0, factors[0] if assumed else factors[1]))
    gap = reader.form(large) - reader.form(small)
    return [gap, -gap] if comparison.op == "eq" else [gap]


def _least_alone(claim: Expr) -> tuple[Expr, Expr]:
    """The sides of an inequality, with what is taken from a minimum on the left moved to the right."""
    small, large = claim.args
    if small.op == "sub" and small.args[0].op in ("min", "neg") and not infinity(large):
        return small.args[0], large + small.args[1]
    return small, large


def some_index(claim: Expr) -> tuple[Expr, Expr, Expr, Expr] | None:
    """A claim that an inequality holds at some index, as the index, its finite ends and the inequality."""
    if claim.op == "exists" and claim.args[1].op == "integers" and claim.args[1].value == (True, True):
        k, domain, body = claim.args
        fits = body.op in ("lt", "le") and "oo" not in domain.ops and not any(map(infinity, body.args))
        return (k, domain.args[0], domain.args[1], body) if fits else None
    # The least entry of an array is the negative of the greatest of their negatives.
    if claim.op not in ("lt", "le") or infinity(claim.args[1]):
        return None
    inner, large = _least_alone(claim)
    for op in ("neg", "largest", "neg", "tabulate"):
        if inner.op != op:
            return None
        inner, last = inner.args[0], inner
    old, size, entry = last.args
    k = fresh(old, claim.free)
    return k, num(0), core(size - 1), node(claim.op, substitute(entry, {old.value: k}), large)


def alternatives(claim: Expr) -> list[Expr]:
    """Inequalities that are all defined only if the claim is, and any one of which then implies it."""
    if (found := some_index(claim)) is not None:
        k, low, high, body = found
        first, last = integer(low), integer(high)
        if first is None or last is None or not 0 <= last - first <= MAX_STEPS:
            raise Undecided("not a short range")
        cases = (core(substitute(body, {k.value: num(i)})) for i in range(first, last + 1))
        return [option for case in cases for option in alternatives(case)]
    if claim.op == "defined" and (e := claim.args[0]).kind == "number":
        return [le(node("dot", e, 0 * e) if e.shape else 0 * e, 0)]
    if claim.op == "member":
        away = claim.args[0] - node("project", *claim.args[::-1])
        return [le(node("dot", away, away), 0)]
    if claim.op not in ("lt", "le", "or"):
        raise Undecided("not an inequality")
    if claim.op == "or":
        return [found for part in claim.args for found in alternatives(part)]
    small, large = _least_alone(claim)
    return [node(claim.op, a, b) for a in parts(small, "min") for b in parts(large, "max")]
