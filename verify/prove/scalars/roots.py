"""Claims about a root with parameters: that it exists, where it lies, and what its equation implies."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import chain, combinations, takewhile

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.language.domains import SCALAR_DOMAINS
from verify.language.errors import Undecided, Undefined
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, infinity, num, walk
from verify.prove.engine import Prover, tactic
from verify.prove.scalars.profiles import Factored, samples, sign_at

_OFFSETS = [Fraction(2) ** k for k in (0, 1, -1, 2, -2, 4, -4, 7, -7, 12, -12)]


def _points(goal: Goal, root: Expr, prover: Prover) -> Iterator[tuple[Expr, int]]:
    """Simple points of the closed interval at which the function seems to keep one sign, with that sign."""
    x, low, high, f = root.args
    ends = [end for end in (low, high) if not infinity(end)]
    sides = [side for side in goal.conclusion.args if goal.conclusion.op in ("lt", "le") and not side.shape]
    given = [e for e in (*sides, *prover.hints) if e.kind == "number" and not e.shape and "root" not in e.ops]
    start = ends[0] if ends else num(0)
    steps = [start + way * d for d in _OFFSETS for way in (1, -1)]
    scopes = samples(goal)
    for point in dict.fromkeys(map(core, (*given, *ends, num(0), *steps))):
        prover.spend(2)
        gaps = [point - low] * (not infinity(low)) + [high - point] * (not infinity(high))
        if point.free <= goal.domains.keys() and all(sign_at(gap, s) >= 0 for gap in gaps for s in scopes):
            signs = {sign_at(substitute(f, {x.value: point}), s) for s in scopes}
            if signs in ({1}, {-1}):
                yield point, signs.pop()


def _bracket(goal: Goal, root: Expr, prover: Prover, *, inside: bool) -> tuple[Expr, Expr, int] | None:
    """Two points with opposite signs, the lower first, and the sign at the lower."""
    if any(domain.op not in SCALAR_DOMAINS for _, domain in goal.variables):
        return None
    points = [pair for pair in _points(goal, root, prover) if not (inside and pair[0] in root.args[1:3])]
    for (a, s), (b, t) in combinations(points, 2):
        if s != t:
            return (a, b, s) if sign_at(b - a, samples(goal)[0]) > 0 else (b, a, t)
    return None


def _only_root(goal: Goal, prover: Prover, by: str, scale: Expr, a: Expr, b: Expr) -> Proof | None:
    """Show that a root is defined, given points where the scaled function is negative and positive."""
    fields = {"root": goal.conclusion.args[0], "by": by, "scale": scale}
    try:
        negative, positive, *others = apply("roots.unique", goal, fields).subgoals
    except Refused:
        return None
    if any(map(prover.looks_false, others)):
        return None
    signs = (prover.by(g, "logic.exhibit", value=point) for g, point in ((negative, a), (positive, b)))
    premises = tuple(filter(None, takewhile(bool, chain(signs, map(prover.prove, others)))))
    return Proof("roots.unique", fields, premises) if len(premises) == 2 + len(others) else None


@tactic(40)
def monotone_root(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op != "defined" or claim.args[0].op != "root":
        return None
    x, low, high, f = claim.args[0].args
    options = []
    if not infinity(low) and not infinity(high):
        options = [(scale, low, high) for scale in (num(1), num(-1), substitute(f, {x.value: high}))]
    elif found := _bracket(goal, claim.args[0], prover, inside=False):
        options = [(num(-found[2]), *found[:2])]
    attempts = (_only_root(goal, prover, "slope", *option) for option in options)
    return prover.within(prover.remaining // 2, lambda: next(filter(None, attempts), None))


@tactic(45)
def convex_root(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op != "defined" or claim.args[0].op != "root" or infinity(claim.args[0].args[1]):
        return None
    found = _bracket(goal, claim.args[0], prover, inside=True)
    return None if found is None else _only_root(goal, prover, "curvature", num(-found[2]), *found[:2])


@tactic(410)
def named_root(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    root = next(iter(_roots(goal)), None)
    if root is None or claim.op == "defined":
        return None
    if claim.op in ("lt", "le") and (found := _bracket(goal, root, prover, inside=False)):
        attempt = partial(prover.by, goal, "roots.name", root=root, between=found[:2])
        if proof := prover.within(prover.remaining * 2 // 3, attempt):
            return proof
    return prover.within(prover.remaining * 2 // 3, partial(prover.by, goal, "roots.name", root=root))


def _roots(goal: Goal) -> list[Expr]:
    found = walk(goal.conclusion) if "root" in goal.conclusion.ops else ()
    return [e for e in found if e.op == "root" and e.free <= goal.domains.keys()]


def _parameters(e: Expr, name: str) -> Iterator[Expr]:
    """The largest parts of a function that have variables, but not its own."""
    if name in e.free:
        yield from (part for a in e.args for part in _parameters(a, name))
    elif e.free and e.kind == "number" and not e.shape:
        yield e


@tactic(24)
def spurious_parameter(goal: Goal, prover: Prover) -> Proof | None:
    """A part of a root's function in which the variables cancel is a constant, which balls can work with."""
    for root in _roots(goal):
        for part in _parameters(root.args[3], root.args[0].value):
            with suppress(Undecided, Undefined):
                if part.op != "var" and part.free <= goal.domains.keys():
                    form = Factored(goal, part, prover)
                    if not (plain := form.written(form.ratio)).free:
                        return prover.by(goal, "logic.rewrite", old=part, new=plain)
    return None
