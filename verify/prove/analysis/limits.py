"""Limits, rates and derivatives at special points, by expansions to ever more terms."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from verify.evaluate.asymptotics.germs import Imprecise, NeedsSign
from verify.judge.kernel import Goal, Proof, Refused
from verify.judge.rules.analysis.binders import LOCAL
from verify.judge.rules.analysis.limits import Study
from verify.language.errors import NoDerivative, Undecided, Undefined
from verify.language.tree import Expr, eq, infinity, lt, ne, node, num, walk
from verify.prove.engine import Prover, tactic
from verify.prove.scalars.normal_form import NormalForm

ORDERS = (2, 4, 7, 11, 16)
MAX_SPLITS = 5
WORK_PER_STEP = 40

_splits: WeakKeyDictionary[Prover, int] = WeakKeyDictionary()


def local_parts(goal: Goal, ops: tuple[str, ...]) -> list[Expr]:
    """The limits and the like that depend only on the goal's variables, the conclusion's first."""
    if all(e.ops.isdisjoint(ops) for e in goal.formulas):
        return []
    found = (e for e in walk(*reversed(goal.formulas)) if e.op in ops and not e.shape)
    return [e for e in found if e.free <= goal.domains.keys()]


def _paths(part: Expr) -> Iterator[tuple[int, list[tuple[Expr, Expr]]]]:
    """Periods and probes, for functions that oscillate."""
    yield 1, []
    x, point, *bodies = part.args
    moving = [e for e in walk(*bodies) if x.value in e.free]
    waves = any(e.op in ("sin", "cos", "tan") for e in moving)
    steps = any(e.op == "floor" for e in moving)
    if part.op != "diff" and part.value[1] and infinity(point):
        if waves or steps or any(e.op == "pow" and x.value in e.args[1].free for e in moving):
            yield from ((period, []) for period in ((2, 12) if waves or steps else (2,)))
        return
    if waves:
        pi = node("pi")
        yield 1, [(24 * pi, offset) for offset in (num(0), pi / 2, pi / 4, pi, 3 * pi / 2)]
    if waves or steps:
        yield 1, [(num(24), num(k) / 4) for k in (0, 1, 2)]


def _settings(goal: Goal, part: Expr, prover: Prover) -> dict[str, Any] | NeedsSign | None:
    """Data with which the expansion gets somewhere, or the sign that it waits for."""
    for order in ORDERS:
        for period, probes in _paths(part):
            study = Study(goal, part, order, period, probes, algebra := NormalForm(goal))
            try:
                value, identities = study.outcome(), algebra.instances()
            except Imprecise:
                continue
            except NeedsSign as needed:
                return needed
            except (Undecided, Undefined, Refused, NoDerivative):
                return None
            finally:
                prover.spend(2 + (study.along.work + study.probing.work) // WORK_PER_STEP)
            # Only the constant of a sum is left as a limit, and expanding that gives the same again.
            circular = value is not None and "limit" in value.ops and "sum" in value.ops
            fields = {"part": part, "order": order, "period": period, "probes": probes}
            return None if circular else fields | {"identities": identities}
    return None


def by_sign(goal: Goal, needed: NeedsSign, prover: Prover) -> Proof | None:
    """Prove the sign that an expansion needs, or else take each sign in turn."""
    c, depth = needed.constant, _splits.get(prover, 0)
    if depth >= MAX_SPLITS or "limit" in c.ops:
        return None
    options = [lt(0, c), lt(c, 0), eq(c, 0), *[ne(c, 0)] * needed.only_zero]
    _splits[prover] = depth + 1
    try:
        for option in options:
            show = partial(prover.prove, goal.showing(option))
            if option not in goal.hypotheses and prover.within(prover.remaining // 5, show):
                return prover.by(goal, "logic.lemmas", statements=[option])
        test = lt(0, c) if ne(c, 0) in goal.hypotheses else eq(c, 0)
        return prover.by(goal, "logic.cases", condition=test) if c.free else None
    finally:
        _splits[prover] = depth


def _expanded(goal: Goal, parts: list[Expr], prover: Prover) -> Proof | None:
    for part in parts[:4]:
        found = _settings(goal, part, prover)
        if isinstance(found, NeedsSign):
            return by_sign(goal, found, prover)
        if found is not None and (proof := prover.by(goal, "limits.expand", found)):
            return proof
    return None


@tactic(120)
def limits(goal: Goal, prover: Prover) -> Proof | None:
    return _expanded(goal, local_parts(goal, tuple(op for op in LOCAL if op != "diff")), prover)


@tactic(445)
def kinks(goal: Goal, prover: Prover) -> Proof | None:
    """A derivative at a point where the table of derivatives gives no value."""
    parts = [e for e in local_parts(goal, ("diff",)) if "call" not in e.ops and e.size < 300]
    if not parts:
        return None
    return prover.within(prover.remaining // 3, partial(_expanded, goal, parts, prover))
