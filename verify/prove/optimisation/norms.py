"""What is known of norms other than the Euclidean one, at the points of a sheet."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from verify.language.classes import NORMS
from verify.language.rewrite import core
from verify.language.tree import Expr, le, node, total, walk
from verify.prove.optimisation.orthant import is_positive
from verify.symbolic.gram import laws
from verify.symbolic.gram.forms import Form
from verify.symbolic.gram.norms import normed
from verify.symbolic.gram.reader import Reader, is_parameter

Listed = tuple[str, tuple[int, ...], list[Form]]


def facts(reader: Reader, conditions: list[Expr]) -> Iterator[Listed]:
    """Each law with its places and its forms. The bounds on steps that they need join the ``conditions``."""
    listed = [(i, e, member, visit) for i, ((e, member), visit) in enumerate(reader.sources.items())]
    # Of the expressions for one norm, a sign or a polar factor says the most.
    lengths = list(
        {
            id(v): (i, v) for i, _, _, v in sorted(listed, key=lambda item: bool(item[1].shape)) if v.norm
        }.values()
    )
    for (i, p), (k, q) in product(lengths, repeat=2):
        if q.norm in (p.norm, NORMS[p.norm][1]):
            yield "dual", (i, k), laws.dual(reader, p, q, listed[k][1])
    domains = reader.field.goal.domains
    asked = {id(v): (i, e.args[-1], v) for i, e, member, v in listed if member and e.op in ("call", "grad")}
    for (i, x, p), (j, y, q) in product(asked.values(), repeat=2):
        if p is q or p.member != q.member or not (norm := domains[p.member].value):
            continue
        if (bound := _bound(reader, conditions, norm, p.x - q.x, x - y)) is None:
            continue
        conditions += [bound] * (bound not in conditions)
        c = conditions.index(bound)
        yield "smooth", (c, i, j), laws.smooth(reader, bound, p, q)
        for k, u in lengths:
            if u.norm == NORMS[norm][1] and i < j:
                yield "smooth", (c, i, j, k), laws.smooth(reader, bound, p, q, u)


def _bound(reader: Reader, conditions: list[Expr], norm: str, step: Form, written: Expr) -> Expr | None:
    """A bound on the length of a step: from the lengths of its parts, or the length that the goal names."""
    for e in walk(reader.field.goal.conclusion):
        found = normed(e)
        if (
            found
            and found[0] == norm
            and not e.shape
            and e.free <= reader.field.goal.domains.keys()
            and reader.form(found[1]).terms in (step.terms, (-step).terms)
        ):
            return le(e, e)
    radii: list[tuple[Form, Expr | None]] = [
        (v.new, None) for v in reader.sources.values() if v.norm == NORMS[norm][1]
    ]
    for c in conditions:
        if c.op == "le" and (found := normed(c.args[0])) and found[0] == norm and is_parameter(c.args[1]):
            radii.append((reader.form(found[1]), c.args[1]))
    parts = []
    for key, coefficient in step.terms.items():
        known = next(((v, r) for v, r in radii if list(v.terms) == [key]), None)
        if known is None:
            return None
        share = coefficient / known[0].terms[key]
        share = share if is_positive(share.top) else -share
        if not is_positive(share.top):
            return None
        size = reader.field.expression(share)
        parts.append(size if known[1] is None else size * known[1])
    return core(le(node(norm, written), total(parts)))
