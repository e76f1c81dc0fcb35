"""The formulas of a member that is made of quadratics.

A piece (H, b, c) has the value x·Hx/2 + b·x + c, and the gradient, or as an operator the value, Hx + b.
Only on the line can there be several. At a break the piece on the left counts.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from verify.language.rewrite import transform
from verify.language.tree import Args, Expr, all_of, le, lt, node, num, truth, walk

WRITTEN = ("call", "grad", "image", "prox", "resolvent", "project")


def pieces(member: Expr) -> list[Args]:
    return [member.args[i : i + 3] for i in range(1, len(member.args), 4)]


def breaks(member: Expr) -> Args:
    return member.args[4::4]


def position(x: Expr) -> Expr:
    """The only entry of a point of the line."""
    return node("entry", x, *[0] * len(x.shape))


def on_line(t: Expr, member: Expr) -> Expr:
    return node("array", t, value=(1,) * len(member.shape))


def slope(piece: Args, x: Expr) -> Expr:
    return piece[0] @ x + piece[1]


def height(piece: Args, x: Expr) -> Expr:
    return node("dot", x, piece[0] @ x / 2 + piece[1]) + piece[2]


def _selected(member: Expr, values: Sequence[Expr], places: Sequence[Expr]) -> Expr:
    """The value of the first piece whose place is not past its end."""
    tests = [le(position(x), t) for x, t in zip(places, breaks(member), strict=False)] + [truth(True)]
    cases = [part for case in zip(values, tests, strict=True) for part in case]
    return node("piecewise", *cases) if values[1:] else values[0]


@lru_cache(maxsize=2000)
def formula(e: Expr) -> Expr:
    """An oracle of ``WRITTEN``, on a member that lies in its class and has that oracle."""
    member, x = e.args[0], e.args[-1]
    parts = pieces(member)
    if e.op in ("call", "grad", "image"):
        values = [(height if e.op == "call" else slope)(piece, x) for piece in parts]
        return _selected(member, values, [x] * len(parts))
    step = num(1) if e.op == "project" else e.args[1]
    places = [node("inv", node("eye", H.shape[0]) + step * H) @ (x - step * b) for H, b, _ in parts]
    # An answer that falls short of its piece is caught in the kink before it.
    kept = (
        on_line(node("max", position(p), t), member) for p, t in zip(places[1:], breaks(member), strict=True)
    )
    return node("piecewise", _selected(member, [places[0], *kept], places), lt(0, step))


def is_written(e: Expr) -> bool:
    return e.op in WRITTEN and e.args[0].op == "quadratics"


def in_their_classes(e: Expr) -> Expr:
    """That the member of each such oracle in ``e`` lies in its class, and so has all of its data defined."""
    members = dict.fromkeys(part.args[0] for part in walk(e) if is_written(part))
    return all_of(node("belongs_to", member, member.args[0]) for member in members)


def written_out(e: Expr) -> Expr:
    """``e`` with each such oracle replaced by its formula. It is the same if :func:`in_their_classes`."""
    return transform(e, lambda part: formula(part) if is_written(part) else part)
