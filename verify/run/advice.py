"""What a result tells its reader beyond the verdict: where to look, and what to try."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome, Point
from verify.judge.kernel import Goal
from verify.judge.witnesses import at
from verify.language.errors import Undecided, Undefined
from verify.language.logic import normal
from verify.language.rewrite import canonical, core
from verify.language.shapes import ShapeError
from verify.language.tree import OPERATORS, Expr, infinity, integer, negation, node, num
from verify.notation.text.printer import to_text
from verify.symbolic.scalars.field import Algebra

LONGEST = 160
INSTANCES = 64
STEPS = 60_000
_TOTAL = frozenset(["eq", "ne", "lt", "le", "gt", "ge", "not", "add", "sub", "mul", "neg", "abs"])
_NUMBERED = re.compile(r"\b_\d*\b")


def where(point: Point) -> str:
    """A point in a sentence. A long array keeps its first entries."""
    values = (f"{name} = {_cut(to_text(value))}" for name, value in point.items())
    return ", ".join(values)


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST else f"{text[: LONGEST - 4]} ..."


def _is(outcome: Outcome, condition: Expr, point: Point) -> bool:
    with suppress(ShapeError):
        return decide(at(condition, point), precisions=(128,), steps=STEPS) is outcome
    return False


def _reached(e: Expr, point: Point) -> Iterator[tuple[Expr, Point]]:
    """The parts that evaluation comes to, in its order, each with the values of the indices around it."""
    bound, outside, inside = OPERATORS[e.op].split(e.args)
    if e.op in ("and", "or", "implies"):
        for part in e.args:
            yield part, point
            if not _is(Outcome.TRUE, negation(part) if e.op == "or" else part, point):
                return
    elif e.op == "piecewise":
        for value, test in zip(e.args[::2], e.args[1::2], strict=True):
            yield test, point
            if not _is(Outcome.FALSE, test, point):
                yield from [(value, point)] * _is(Outcome.TRUE, test, point)
                return
    elif e.op not in ("defined", "var"):
        yield from (
            (part, point) for part in outside if part.kind in ("number", "truth") and not infinity(part)
        )
        for k in _indices(e, point):
            yield inside[0], {**point, bound[0].value: num(k)}


def _indices(e: Expr, point: Point) -> range:
    """The first values of the index of a sum, a product or a table."""
    if e.op not in ("sum", "product", "tabulate"):
        return range(0)
    ends = (num(0), e.args[1] - 1) if e.op == "tabulate" else e.args[1:3]
    first, last = (integer(at(end, point)) for end in ends)
    if first is None or (last is None and e.args[2].op != "oo"):
        return range(0)
    return range(first, first + INSTANCES if last is None else min(last + 1, first + INSTANCES))


def _culprit(e: Expr, point: Point) -> tuple[Expr, Point] | None:
    """A part of an undefined expression that is seen to be undefined, or is the only one that can be."""
    doubtful = []
    for part, here in _reached(e, point):
        if _is(Outcome.FALSE, node("defined", part), here):
            return part, here
        doubtful += [] if _is(Outcome.TRUE, node("defined", part), here) else [(part, here)]
    return doubtful[0] if len(doubtful) == 1 and e.op in _TOTAL else None


def undefined_term(conclusion: Expr, point: Point) -> str:
    """A sentence on the innermost part that is known to have no value at the point."""
    e, here = conclusion, point
    while found := _culprit(e, here):
        e, here = found
    if e is conclusion:
        return ""
    indices = {name: x for name, x in here.items() if x is not point.get(name)}
    return f"{_cut(to_text(e))} is undefined there" + f", at {where(indices)}" * bool(indices)


def _rearranged(a: Expr, b: Expr) -> bool:
    """Whether two conclusions are the same, but for the side on which terms stand."""
    if not all(e.op in ("lt", "le", "eq") and not e.args[0].shape and "oo" not in e.ops for e in (a, b)):
        return canonical(a) is canonical(b)
    with suppress(Undecided, Undefined):
        return Algebra().is_zero((a.args[1] - a.args[0]) - (b.args[1] - b.args[0]))
    return False


def _lettered(text: str) -> str:
    """With a letter for each variable that the provers only numbered."""
    letters = [c for c in "ijklpqrsuvwyz" if c not in re.findall(r"\w+", text)]
    names = dict(zip(dict.fromkeys(_NUMBERED.findall(text)), letters, strict=False))
    return _NUMBERED.sub(lambda found: names.get(found[0], found[0]), text)


def open_subgoal(claim: Goal, trail: Sequence[Goal]) -> str:
    """The last subgoal on the provers' most successful attempt that a reader can take in."""
    known = [canonical(normal(core(h))) for h in claim.facts()]
    for goal in (goal for goal in reversed(trail) if goal.conclusion.size < LONGEST):
        text = to_text(goal.conclusion, goal.domains)
        new = [f"{x}: {to_text(d)}" for x, d in goal.variables if x not in claim.domains]
        given = (h for h in goal.hypotheses if not any(_rearranged(h, old) for old in known))
        context = "; ".join([*new, *(to_text(h, goal.domains) for h in islice(given, 8))])
        same = goal.conclusion.op == "false" or _rearranged(goal.conclusion, normal(claim.conclusion))
        if max(len(text), len(context)) <= LONGEST and not same:
            given_that = f", given {context}" * bool(context)
            return f"the subgoal {_lettered(f'{text} was left open{given_that}')}; a hint may close it"
    return "the conclusion itself was left open, with no simpler subgoal; a hint may close it"
