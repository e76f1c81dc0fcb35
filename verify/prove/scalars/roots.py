"""Claims about a root with parameters: that it exists, where it lies, and what its equation implies."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import combinations
from typing import Any

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.conditions import left_to_define
from verify.language.domains import SCALAR_DOMAINS, interval
from verify.language.errors import Undecided, Undefined
from verify.language.rewrite import canonical, core, fresh, replace, substitute
from verify.language.tree import Expr, all_of, eq, infinity, lt, node, num, walk
from verify.prove.chains import Rest, each_by, following, then
from verify.prove.engine import Prover, tactic
from verify.prove.ranges import generalised, special_case
from verify.prove.scalars.convexity import long_sums, under_the_chord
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


def _named(goal: Goal, prover: Prover, root: Expr) -> Proof | None:
    """Show that a root is defined, and then the goal for any zero in its range."""
    x, low, high, f = root.args

    def for_any_zero(g: Goal) -> Proof | None:
        wider, y = g.introducing(x, interval(low, high, closed=(False, False)))
        *hypotheses, claim = (replace(e, {root: y}) for e in g.formulas)
        kept = (h for h in hypotheses if h is not node("defined", y))
        general = Goal(wider.variables, (*kept, eq(substitute(f, {x.value: y}), 0)), claim)
        cite = partial(
            special_case, prover, move=generalised(g, general, **{y.value: root}), show=prover.prove
        )
        return then(prover, g, ("algebra.laws", {"laws": [("definition", [root])]}), cite)

    defined = node("defined", root)
    moves = [("logic.lemmas", {"statements": [defined]})] * (defined not in goal.hypotheses)
    return following(prover, goal, moves, for_any_zero)


def _bracketed(goal: Goal, prover: Prover, root: Expr, a: Expr, b: Expr, sign: int) -> Proof | None:
    """The function has a zero strictly between two points with opposite signs, and the root is that zero."""
    x, low, high, f = root.args
    z = fresh(x, goal.domains)
    at_a, at_b, at_z = (core(substitute(f, {x.value: point})) for point in (a, b, z))
    signs = [lt(0, at_a), lt(at_b, 0)] if sign > 0 else [lt(at_a, 0), lt(0, at_b)]
    zero = node("exists", z, interval(a, b), eq(at_z, 0))
    between = all_of([lt(a, root), lt(root, b)])

    def crossing(g: Goal) -> Proof | None:
        return prover.by(g, "quantifiers.crossing", low=a, high=b, rising=sign < 0)

    def off(end: Expr, g: Goal) -> Proof | None:
        def absurd(h: Goal) -> Proof | None:
            return prover.by(h, "logic.conflict", hypothesis=eq(at_a if end is a else at_b, 0))

        at_the_end = partial(
            then, prover, move=("logic.rewrite", {"old": z, "new": end}), rest=absurd, main=1
        )
        return then(prover, g, ("logic.cases", {"condition": eq(z, end)}), at_the_end)

    def same(g: Goal) -> Proof | None:
        return prover.by(g, "algebra.laws", laws=[("only zero", [root, z, at_z])])

    def inside(g: Goal) -> Proof | None:
        ends = [lt(a, z), lt(z, b), lt(low, z), lt(z, high), eq(root, z)]
        ways: dict[int, Rest] = {0: partial(off, a), 1: partial(off, b), 4: same}
        ways[5] = lambda h: prover.by(h, "logic.rewrite", old=root, new=z)
        return each_by(prover, g, ("logic.lemmas", {"statements": ends}), ways)

    def located(g: Goal) -> Proof | None:
        named = partial(following, prover, moves=[("logic.normalise", None)], rest=inside)
        return each_by(prover, g, ("logic.lemmas", {"statements": [*signs, zero]}), {2: crossing, 3: named})

    move = "logic.lemmas", {"statements": [node("defined", root), between]}
    return each_by(prover, goal, move, {1: located, 2: partial(_named, prover=prover, root=root)})


def _unique(goal: Goal, prover: Prover, fields: dict[str, Any], ways: dict[int, Rest]) -> Proof | None:
    root, scale = fields["root"], fields["scale"]
    f = root.args[3] if scale is num(1) else scale * root.args[3]
    chord = partial(under_the_chord, prover=prover, f=f, x=root.args[0])
    return each_by(prover, goal, ("roots.unique", fields), ways | ({2: chord} if fields["convex"] else {}))


def _only_root(goal: Goal, prover: Prover, convex: bool, scale: Expr, a: Expr, b: Expr) -> Proof | None:
    """Show that a root is defined, given points where the scaled function is negative and positive."""
    fields = {"root": goal.conclusion.args[0], "scale": scale, "convex": convex}
    try:
        others = apply("roots.unique", goal, fields).subgoals[2:]
    except Refused:
        return None
    if any(map(prover.looks_false, others)):
        return None
    signs = [lambda g, point=point: prover.by(g, "logic.exhibit", value=point) for point in (a, b)]
    return _unique(goal, prover, fields, dict(enumerate(signs)))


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
    attempts = (_only_root(goal, prover, False, *option) for option in options)
    return prover.within(prover.remaining // 2, lambda: next(filter(None, attempts), None))


@tactic(45)
def convex_root(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op != "defined" or claim.args[0].op != "root" or infinity(claim.args[0].args[1]):
        return None
    found = _bracket(goal, claim.args[0], prover, inside=True)
    return None if found is None else _only_root(goal, prover, True, num(-found[2]), *found[:2])


def _evaluated_at(goal: Goal, root: Expr) -> list[Expr]:
    """The numbers and variables at which the goal evaluates one of the root's sums."""
    name, present = root.args[0].value, {canonical(e) for e in walk(*goal.formulas) if e.op == "sum"}
    leaves = (e for e in walk(goal.conclusion) if e.op in ("num", "var") and not e.shape)
    return [
        point
        for point in leaves
        if point.free <= goal.domains.keys()
        and any(canonical(substitute(s, {name: point})) in present for s in long_sums(root.args[3], name))
    ]


@tactic(25)
def convex_sum(goal: Goal, prover: Prover) -> Proof | None:
    root = next((e for e in _roots(goal) if long_sums(e.args[3], e.args[0].value)), None)
    if root is None or prover.by(goal, "logic.assumption"):
        return None
    if prover.by(goal.showing(node("defined", root)), "logic.assumption"):
        # The hypotheses say that it exists, and its equation may be all that is needed.
        if goal.conclusion.op == "and":
            return None
        if proof := prover.within(400, partial(_named, goal, prover, root)):
            return proof
    points = _evaluated_at(goal, root)
    last = 4 + len(left_to_define(goal, *points))
    fields = {"root": root, "scale": num(1), "convex": True, "points": points}
    return _unique(goal, prover, fields, {last: partial(_named, prover=prover, root=root)})


@tactic(410)
def named_root(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    root = next(iter(_roots(goal)), None)
    if root is None or claim.op == "defined":
        return None
    if claim.op in ("lt", "le") and (found := _bracket(goal, root, prover, inside=False)):
        attempt = partial(_bracketed, goal, prover, root, *found)
        if proof := prover.within(prover.remaining * 2 // 3, attempt):
            return proof
    return prover.within(prover.remaining * 2 // 3, partial(_named, goal, prover, root))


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
