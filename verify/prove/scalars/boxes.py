"""The search for a subdivision on which intervals settle a goal."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from flint import ctx

from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.boxes.intervals import PRECISION, Box, Interval, box_of
from verify.evaluate.boxes.ranges import INF, MINUS_INF
from verify.evaluate.point.interpreter import Scope
from verify.judge.kernel import Goal, Proof
from verify.judge.rules.scalars.boxes import Region, halves, region
from verify.language.domains import SCALAR_DOMAINS
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.prove.engine import Cost, Prover, tactic
from verify.symbolic.scalars.field import fraction

NODES_PER_STEP = 60
MAX_CUTS = 36
MAX_VARIABLES = 6
_OUT_OF_REACH = frozenset(
    "integral limit diverges bigO littleo asymptotic fvar measured exists normal uniform gaussian mvnormal "  # noqa: SIM905
    "sphere".split()
)


def cut_point(x: Interval) -> Fraction:
    """0 if it is inside; otherwise the middle, on a logarithmic scale if the interval spans several."""
    if x.low < 0 < x.high:
        return Fraction(0)
    if x.high <= 0:
        return -cut_point(-x)
    low = fraction(x.low)
    if x.high is INF:
        return Fraction(max(1, 2 * int(low), min(int(low) ** 2 // 8, int(low) << 8)))
    high = fraction(x.high)
    if high > 16 * max(low, Fraction(1)) or high > 16 * low > 0:
        base = low or Fraction(1)
        return base * 2 ** (int(high / base).bit_length() // 2)
    # A short point near the middle keeps the ends short, and meets the simple points where bounds touch.
    unit = Fraction(1, 2 ** int(4 / (high - low)).bit_length())
    return round((low + high) / 2 / unit) * unit


def _broken(seen: Region, box: Box) -> bool:
    """Whether the conclusion fails at an admissible point near the middle of the box."""
    point = {
        name: x if x.is_point else Interval.of(cut_point(x) // 1 if x.integral else cut_point(x))
        for name, x in box.items()
    }
    scope = Scope(point)
    with ctx.workprec(PRECISION):
        try:
            admissible = all(seen.forms.plain(c, scope) is True for c in seen.constraints)
            return admissible and seen.forms.plain(seen.conclusion, scope) is False
        except (Undecided, Undefined):
            return False


def subdivision(goal: Goal, prover: Prover, steps: int) -> list[Any] | None:
    """Cuts for the rule ``cover``, found depth first. Gives up where boxes shrink without settling."""
    whole, seen = box_of(goal, AnalyticArithmetic), region(goal)
    if whole is None:
        return []
    names = sorted(seen.conclusion.free.union(*(c.free for c in seen.constraints)))
    stop = prover.used + min(steps, prover.remaining)
    cuts: list[Any] = []
    waiting: list[tuple[Box, dict[str, int]]] = [(whole, dict.fromkeys(names, 0))]
    while waiting:
        box, counts = waiting.pop()
        before, seen.forms.losses = seen.forms.work, {}
        try:
            settled = seen.settles(box)
            hopeless = not settled and _broken(seen, box)
        except TooCostly:
            return None
        finally:
            prover.spend(-((before - seen.forms.work) // NODES_PER_STEP))
        if settled:
            cuts.append(None)
            continue
        free = [name for name in names if not box[name].is_point]
        if hopeless or not free or prover.used >= stop or len(names) > MAX_VARIABLES:
            return None
        name = min(free, key=counts.__getitem__)
        worst = max(free, key=lambda n: float(seen.forms.losses.get(n, 0)))
        if worst in seen.forms.losses and counts[worst] < counts[name] + 6:
            name = worst
        x = box[name]
        far = (x.high is INF and x.low > 2**70) or (x.low is MINUS_INF and x.high < -(2**70))
        if far or counts[name] >= MAX_CUTS * (1 if prover.cost < Cost.HEAVY else 2):
            return None
        cuts.append((name, cut_point(x)))
        waiting += [(part, counts | {name: counts[name] + 1}) for part in halves(box, *cuts[-1])[::-1]]
    return cuts


def _fits(goal: Goal) -> bool:
    claim = goal.conclusion
    return (
        bool(goal.variables)
        and claim.ops.isdisjoint(_OUT_OF_REACH)
        and all(goal.domains[name].op in SCALAR_DOMAINS for name in claim.free)
        and (bool(claim.free) or claim.op == "false")
        and (claim.op != "eq" or bool(goal.hypotheses) or not claim.ops.isdisjoint(_STEPPED))
        and not (claim.op == "eq" and {"sum", "oo"} <= claim.ops)
        and all(h.ops.isdisjoint(_OUT_OF_REACH - {"exists", "fvar"}) for h in goal.hypotheses)
    )


_STEPPED = frozenset(["floor", "sign", "piecewise", "min", "max"])


def by_boxes(goal: Goal, prover: Prover, steps: int) -> Proof | None:
    cuts = subdivision(goal, prover, steps) if _fits(goal) else None
    return None if cuts is None else prover.by(goal, "boxes.cover", cuts=cuts)


@tactic(55)
def range_of_long_formula(goal: Goal, prover: Prover) -> Proof | None:
    """Ahead of the exact methods, which would expand an iterated map."""
    return by_boxes(goal, prover, 0) if goal.conclusion.size > 200 else None


@tactic(70)
def whole_range(goal: Goal, prover: Prover) -> Proof | None:
    return by_boxes(goal, prover, 0)


@tactic(420)
def few_boxes(goal: Goal, prover: Prover) -> Proof | None:
    return by_boxes(goal, prover, 40)


@tactic(422, Cost.MODERATE)
def along_a_segment(goal: Goal, prover: Prover) -> Proof | None:
    """Ahead of derivatives: on a segment, boxes succeed or soon meet a point where the bound is tight."""
    if len(goal.variables) != 1 or "oo" in goal.variables[0][1].ops:
        return None
    return by_boxes(goal, prover, prover.remaining // 2)


@tactic(585, Cost.MODERATE)
def more_boxes(goal: Goal, prover: Prover) -> Proof | None:
    return by_boxes(goal, prover, min(700, prover.remaining // 2))


@tactic(850, Cost.HEAVY)
def many_boxes(goal: Goal, prover: Prover) -> Proof | None:
    return by_boxes(goal, prover, prover.remaining // 2)
