"""Integer arithmetic over finite ranges, point by point."""

from __future__ import annotations

from contextlib import suppress
from math import ceil, floor, prod

from verify.judge.kernel import Goal, Proof
from verify.judge.rules.scalars.enumeration import OPERATIONS, SAFE
from verify.language.tree import Expr, rational, walk
from verify.prove.engine import Cost, Prover, tactic

WORK_PER_STEP = 200_000
# The cost of a node at a point, relative to machine integers, when Python's integers are needed.
_LONG = 40
_KNOWN = frozenset([*OPERATIONS, "num", "var", "div", "integers"])

Range = tuple[int, int]


def _range(e: Expr, known: dict[Expr, Range]) -> Range:
    """Rough bounds on a value. Raises ``OverflowError`` if they are out of all reach."""
    if (value := rational(e)) is not None:
        return floor(value), ceil(value)
    if e not in known:
        ranges = [_range(a, known) for a in e.args]
        (a, b), (c, d) = ranges[0], ranges[-1]
        size, corners = max(-a, b, 1), [x * y for x in (a, b) for y in (c, d)]
        if e.op == "pow" and size.bit_length() * d > 4000:
            raise OverflowError
        top = size ** max(d, 0) if e.op == "pow" else size
        known[e] = {
            "add": (a + c, b + d),
            "sub": (a - d, b - c),
            "neg": (-b, -a),
            "mul": (min(corners), max(corners)),
            "min": (min(a, c), min(b, d)),
            "max": (max(a, c), max(b, d)),
            "floor": (a, b),
            "div": (min(a // c, a // d), max(-(-b // c), -(-b // d))) if c > 0 else (-top, top),
        }.get(e.op, (0 if a >= 0 or e.op == "abs" else -top, top))
    return known[e]


def _enumerated(goal: Goal, prover: Prover, steps: int) -> Proof | None:
    finite = goal.variables and all(domain.op == "integers" for _, domain in goal.variables)
    if not finite or not goal.ops <= _KNOWN:
        return None
    known: dict[Expr, Range] = {}
    with suppress(OverflowError):
        for name, domain in goal.variables:
            known[goal.variable(name)] = _range(domain.args[0], known)[0], _range(domain.args[1], known)[1]
        ranges = [known[goal.variable(name)] for name in goal.domains]
        sizes = [_range(e, known) if e.kind == "number" else (0, 0) for e in walk(*goal.formulas)]
        each = 4 * len(ranges) + sum(1 if max(-low, high) < SAFE else _LONG for low, high in sizes)
        needed = each * prod(max(high - low + 1, 0) for low, high in ranges) // WORK_PER_STEP
        if needed <= steps:
            prover.spend(1 + needed)
            return prover.by(goal, "enumeration.every_point", ranges=ranges)
    return None


@tactic(350)
def few_points(goal: Goal, prover: Prover) -> Proof | None:
    return _enumerated(goal, prover, 30)


@tactic(351, Cost.HEAVY)
def many_points(goal: Goal, prover: Prover) -> Proof | None:
    return _enumerated(goal, prover, prover.remaining // 2)
