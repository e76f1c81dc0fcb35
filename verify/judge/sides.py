"""The values that a report shows beside a counterexample. No verdict depends on them."""

from __future__ import annotations

import re
from decimal import Decimal
from itertools import pairwise
from typing import Any

from flint import arb, ctx, fmpq

from verify.evaluate.analysis.members import decide, enclose
from verify.evaluate.point.ball import PRECISIONS, Outcome, Point
from verify.judge.witnesses import at
from verify.language.errors import Undecided, Undefined
from verify.language.logic import normal
from verify.language.rewrite import core
from verify.language.tree import Expr, node

_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
SIDES = ("left", "right", "difference", "least_eigenvalue")
_NUMBER = re.compile(r"\[[^][]*\+/-[^][]*\]|-?\d+(?:/\d+|\.\d*)?(?:e[-+]?\d+)?")


def _failing(claim: Expr) -> Expr:
    """The comparison that is to blame for a false condition, as far as evaluation can tell."""
    if claim.op == "and":
        culprits = (part for part in claim.args if decide(part, precisions=PRECISIONS[:2]) is Outcome.FALSE)
        return next(map(_failing, culprits), claim)
    return _failing(claim.args[-1]) if claim.op == "or" else claim


def _comparisons(claim: Expr) -> list[Expr]:
    joined = claim.op in ("and", "or", "implies")
    return [e for part in claim.args for e in _comparisons(part)] if joined else [claim]


def sides(conclusion: Expr, point: Point) -> dict[str, str]:
    """The two sides of the comparison that fails, the way round that it was written, and their difference."""
    claim = _failing(normal(at(conclusion, point)))
    descending = (e for e in _comparisons(conclusion) if e.op in ("gt", "ge"))
    if claim.op in ("lt", "le") and any(normal(at(e, point)) is claim for e in descending):
        claim = node("gt" if claim.op == "lt" else "ge", *claim.args[::-1])
    if claim.op == "is_psd":
        (a,) = claim.args
        wanted = {"least_eigenvalue": core(node("eigmin", (a + a.T) / 2))}
    elif claim.op in _RELATIONS:
        wanted = {"left": claim.args[0], "right": claim.args[1], "difference": claim.args[0] - claim.args[1]}
    else:
        return {}
    shown = {name: text for name, e in wanted.items() if (text := _digits(e)) is not None}
    relation = _RELATIONS.get(claim.op)
    return shown | ({"relation": relation} if shown and relation else {})


def false_link(conclusion: Expr, point: Point) -> int | None:
    """In a chain such as ``a <= b <= c``, the position of the first comparison that is false at the point."""
    links = conclusion.args if conclusion.op == "and" else ()
    if any(link.op not in _RELATIONS for link in links) or any(
        a.args[1] is not b.args[0] for a, b in pairwise(links)
    ):
        return None
    outcomes = (decide(at(link, point), precisions=PRECISIONS[:2]) for link in links)
    return next((position for position, outcome in enumerate(outcomes) if outcome is Outcome.FALSE), None)


def _digits(e: Expr) -> str | None:
    for bits in PRECISIONS[:2]:
        try:
            value = enclose(e, precision=bits)
        except (Undecided, Undefined):
            continue
        if e.shape or isinstance(value, fmpq) or value.rel_accuracy_bits() > 10 or bits == PRECISIONS[1]:
            return shown_value(value)
    return None


def shown_value(value: Any) -> str:
    """A short rational as it is, and anything else to at most 15 correct digits."""
    if not isinstance(value, fmpq | arb):
        return f"[{', '.join(map(shown_value, value))}]"
    if isinstance(value, fmpq) and value.height_bits() <= 40:
        return str(value)
    with ctx.workprec(128):
        ball = arb(value)
        return ball.str(15, radius=ball.contains(0))


def same_value(one: str, other: str) -> bool:
    """Whether two printed values agree. Another version of Arb may find more digits of a ball, or fewer."""
    return one == other or (
        _NUMBER.sub("", one) == _NUMBER.sub("", other)
        and all(map(_same_number, _NUMBER.findall(one), _NUMBER.findall(other)))
    )


def _same_number(one: str, other: str) -> bool:
    def ball(text: str) -> arb:
        if "+/-" in text:
            return arb(text)
        return arb(text, f"1e{Decimal(text).as_tuple().exponent}")

    rounded = all("." in text or "+/-" in text for text in (one, other))
    with ctx.workprec(128):
        return one == other or (rounded and ball(one).overlaps(ball(other)))
