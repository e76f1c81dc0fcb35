"""Transcendental inequalities, by differentiating until they are algebraic or have room for boxes.

Each inequality is first put into a few equivalent shapes: without its factors of known sign, with a
logarithm or the like standing alone, or as logarithms of both sides. The shape and the variable whose
derivative is simplest go first. Samples decide which end to start from, and where to divide the domain.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

from verify.evaluate.algebra import Ratio, fraction
from verify.evaluate.interpreter import Scope, Undecided, Undefined
from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.monotone import CONTINUOUS, gap, is_inequality, is_last
from verify.judge.rules.stirling import gamma_value
from verify.language.calculus import NoDerivative, derivative
from verify.language.domains import SCALAR_DOMAINS, interval
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, eq, infinity, lt, node, num
from verify.prove.boxes import by_boxes
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.profiles import Factored, plausible, samples, sign_at, transcendental, value_at

# A rule and its data. In a list of moves, each applies to the last subgoal of the one before.
Move: TypeAlias = tuple[str, Any]

MAX_DEPTH = 8
MAX_SIZE = 2500
MAX_VARIABLES = 4
_SMOOTH = CONTINUOUS - {"abs", "min", "max"} | {"num", "pi", "lt", "le"}
# A derivative removes these, if they stand alone.
_REMOVABLE = frozenset(["log", "atan", "asin", "erf", "polygamma"])
_SERIES = sorted(((s, m) for s in (-1, 0, 1, 2, 4) for m in range(6)), key=lambda p: max(p[0], 0) + p[1])


def _fits(goal: Goal) -> bool:
    claim = goal.conclusion
    return (
        is_inequality(claim)
        and claim.ops <= _SMOOTH
        and claim.size <= MAX_SIZE
        and len(goal.variables) <= MAX_VARIABLES
        and all(domain.op in SCALAR_DOMAINS for _, domain in goal.variables)
        and bool(transcendental(claim))
    )


def _movable(goal: Goal) -> list[str]:
    return [name for name, _ in goal.variables if name in goal.conclusion.free and is_last(goal, name)]


def _bounds(goal: Goal, prover: Prover) -> Iterator[Move]:
    """Moves that turn a hypothesis into an end of a domain, or an integer into a real number."""
    for name in reversed(_movable(goal)):
        domain, x = goal.domains[name], goal.variable(name)
        for index, h in enumerate(goal.hypotheses):
            if not is_inequality(h) or name not in h.free or not h.ops <= _SMOOTH:
                continue
            f = h.args[1] - h.args[0]
            rate = Factored(goal, derivative(f, name), prover).ratio.constant()
            if rate:
                shape = Factored(goal, x - f / rate, prover)
                ends, closed, side = list(domain.args), list(domain.value), int(rate < 0)
                ends[side], closed[side] = shape.written(shape.ratio), h.op == "le"
                narrow = interval(*ends, closed=(closed[0], closed[1]), integers=domain.op == "integers")
                yield "monotone.confine", (name, narrow, [index])


def _shapes(goal: Goal, form: Factored) -> Iterator[Move]:
    """Moves to equivalent inequalities, if the signs that they need hold."""
    points, hard = samples(goal), form.core

    def factored(first: Expr, second: Ratio) -> Move:
        negative = any(sign_at(first, p) < 0 for p in points[1:4])
        return "monotone.factor", (
            -first if negative else first,
            form.written(-second if negative else second),
        )

    if hard is None:
        return
    for atom, weight, _ in form.linear(hard):
        if atom.op in _REMOVABLE and atom.free and not weight.is_constant():
            yield factored(form.cofactor() * form.written(weight), Ratio.of(hard, weight))
    yield factored(form.cofactor(), Ratio.whole(hard))
    small, large = goal.conclusion.args
    if any(e.op in ("exp", "pow", "gamma", "cosh") for e in transcendental(goal.conclusion)):
        if small is not num(0) and large is not num(0):
            yield "monotone.logarithms", (small, large)
        elif len(hard) == 2:
            terms = [form.cofactor() * form.written(hard.context().term(c, k)) for k, c in hard.terms()]
            small, large = sorted(terms, key=lambda e: sum(sign_at(e, p) for p in points[:4]))
            yield "monotone.logarithms", (-small, large)


def _series(form: Factored) -> Iterator[Move]:
    """Moves that replace one value of log Γ or of a derivative, by the shortest series first."""
    for atom, weight, _ in form.linear(form.ratio.top):
        if gamma_value(atom) and atom.free:
            c = form.written(Ratio.of(weight, form.ratio.bottom))
            yield from (("stirling.bound", (atom, c, shift, terms)) for shift, terms in _SERIES)
            return


def _clear_of_zero(goal: Goal, end: Expr) -> bool:
    """Whether an inequality in one variable holds with room to spare at an end of the domain."""
    return not infinity(end) and sign_at(substitute(gap(goal), {goal.variables[0][0]: end}), Scope({})) > 0


def _critical(goal: Goal, name: str, rate: Factored) -> Iterator[Expr]:
    """Points inside the domain at which the derivative seems to vanish."""
    domain, points, slope = goal.domains[name], samples(goal)[:6], derivative(gap(goal), name)
    others = [goal.variable(other) for other in goal.domains if other != name]
    simple = [num(Fraction(k, 2)) for k in (0, 2, 1, -2, 4)]
    for point in dict.fromkeys(map(core, (*simple, *others, *rate.zeros(name)))):
        inside = [lt(domain.args[0], point), lt(point, domain.args[1])]
        flat = eq(substitute(slope, {name: point}), 0)
        if not any(value_at(c, p) is False for c in (*inside, flat) for p in points) and any(
            value_at(flat.args[0], p) is not None for p in points
        ):
            yield point


def _near_end(goal: Goal, name: str) -> Iterator[Expr]:
    """A point that cuts off an end which boxes cannot reach, and beyond which the function is monotone."""
    slope = derivative(gap(goal), name)
    signs = [(p.values[name], sign) for p in samples(goal) if (sign := sign_at(slope, p))]
    for end, ordered in zip(goal.domains[name].args, (signs, signs[::-1]), strict=True):
        run = next((i for i, (_, sign) in enumerate(ordered) if sign != ordered[0][1]), 0)
        if run and not _clear_of_zero(goal, end):
            yield num(fraction(ordered[max(run - 2, 0)][0]).limit_denominator(1000))
            return


def _steps(goal: Goal, name: str, rate: Factored) -> Iterator[Move]:
    """The ways to go on in one variable."""
    domain, strict = goal.domains[name], goal.conclusion.op == "lt"
    for side in (0, 1):
        for as_limit in (False, True):
            for steep in (True, False) if strict else (False,):
                yield "monotone.slope", (name, side, as_limit, steep)
    for point in _critical(goal, name, rate):
        yield "monotone.divide", (name, point)
    yield "monotone.concave", (name, strict and not any(domain.value))
    for point in _near_end(goal, name) if len(goal.variables) == 1 else ():
        yield "monotone.divide", (name, point)


class _Search:
    """Subgoals that are still transcendental come back here, without the cost of every other tactic."""

    def __init__(self, prover: Prover) -> None:
        self.prover = prover
        self.seen: dict[Goal, Proof | None] = {}

    def result(self, goal: Goal, move: Move) -> Goal | None:
        """The last subgoal of a move, unless the move is refused or a subgoal looks false."""
        self.prover.spend(2)
        try:
            subgoals = apply(move[0], goal, move[1]).subgoals
        except Refused:
            return None
        return subgoals[-1] if all(plausible(g, self.prover) for g in subgoals) else None

    def play(self, goal: Goal, moves: list[Move], depth: int) -> Proof | None:
        """Prove a goal by moves that ``result`` has accepted."""
        if not moves:
            return self.solve(goal, depth + 1)
        (name, data), premises = moves[0], []
        subgoals = apply(name, goal, data).subgoals
        for i, subgoal in enumerate(subgoals, 1):
            premise = self.play(subgoal, moves[1:] if i == len(subgoals) else [], depth)
            if premise is None:
                return None
            premises.append(premise)
        return Proof(name, data, tuple(premises))

    def solve(self, goal: Goal, depth: int) -> Proof | None:
        if not _fits(goal):
            return self.prover.within(self.prover.remaining * 2 // 3, partial(self.prover.prove, goal))
        if goal not in self.seen:
            self.seen[goal] = None
            if goal.relevant() != goal and goal.relevant().hypotheses == goal.hypotheses:
                proof = self.play(goal, [("logic.forget", None)], depth - 1)
            else:
                proof = self.prover.by(goal, "algebra.signs") or by_boxes(goal, self.prover, 0)
            if proof is None and depth < MAX_DEPTH:
                proof = self.explore(goal, depth)
            self.seen[goal] = proof
        return self.seen[goal]

    def explore(self, goal: Goal, depth: int) -> Proof | None:
        prover = self.prover
        with suppress(Undecided, Undefined, NoDerivative):
            if depth and len(goal.variables) == 1 and not goal.hypotheses:
                roomy = all(_clear_of_zero(goal, end) for end in goal.variables[0][1].args)
                if roomy and (proof := by_boxes(goal, prover, prover.remaining // 3)):
                    return proof
            for moves in self.plans(goal):
                if proof := prover.within(prover.remaining * 5 // 6, partial(self.play, goal, moves, depth)):
                    return proof
        return None

    def plans(self, goal: Goal) -> Iterator[list[Move]]:
        """Sequences of moves whose subgoals all look true, the most promising first."""
        prover = self.prover
        for move in _bounds(goal, prover):
            if self.result(goal, move):
                yield [move]
                return
        form = Factored(goal, gap(goal), prover)
        if form.core is None:
            # Nothing is left to differentiate away, so the factors go to the other tactics.
            move = ("monotone.factor", (num(1), form.cofactor()))
            if gap(goal) is not core(form.cofactor()) and self.result(goal, move):
                yield [move]
            return
        shapes: list[tuple[list[Move], Goal]] = [([], goal)]
        shapes += [([move], shape) for move in _shapes(goal, form) if (shape := self.result(goal, move))]
        options = []
        for moves, shape in shapes:
            if moves and moves[0][0] == "monotone.logarithms":
                # The logarithms may need to be expanded and isolated in their turn.
                expanded = Factored(shape, gap(shape), prover)
                options.append(
                    ((0, 1) if "gamma" in shape.ops else expanded.difficulty(), moves, shape, "", form)
                )
                continue
            for name in _movable(shape):
                rate = Factored(shape, derivative(gap(shape), name), prover)
                options.append((rate.difficulty(), moves, shape, name, rate))
        series = ([move] for move in _series(form) if self.result(goal, move))
        if len(goal.variables) == 1 and (first := next(series, None)):
            yield first
        for _, moves, shape, name, rate in sorted(options, key=lambda option: option[0]):
            if not name:
                yield moves
            elif step := next((m for m in _steps(shape, name, rate) if self.result(shape, m)), None):
                yield [*moves, step]
        if first := next(series, None):
            yield first
        for name in _movable(goal):
            domain = goal.domains[name]
            if any(domain.value) and self.result(goal, ("monotone.interior", name)):
                yield [("monotone.interior", name)]
                break


@tactic(425)
def by_derivatives(goal: Goal, prover: Prover) -> Proof | None:
    if not _fits(goal):
        return None
    return prover.within(prover.remaining * 3 // 4, partial(_Search(prover).explore, goal, 0))
