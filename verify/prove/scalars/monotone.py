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
from itertools import chain, compress, islice, product
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.boxes.intervals import IntervalArithmetic
from verify.evaluate.boxes.ranges import Infinite
from verify.evaluate.point.interpreter import Scope
from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.conditions import is_inequality
from verify.judge.rules.logic import normalised
from verify.judge.rules.scalars.monotone import gap, is_last
from verify.language.calculus import CONTINUOUS, derivative
from verify.language.domains import SCALAR_DOMAINS, interval
from verify.language.errors import NoDerivative, Undecided, Undefined
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, eq, infinity, lt, num
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.ranges import confined, first_integer, peel, special_case
from verify.prove.scalars.algebra import ask_z3
from verify.prove.scalars.boxes import by_boxes
from verify.prove.scalars.identities import by_identities
from verify.prove.scalars.profiles import Factored, plausible, samples, sign_at, transcendental, value_at
from verify.prove.scalars.stirling import by_the_law, guard, replacements
from verify.symbolic.scalars.field import Ratio, generators

# A rule and its data. In a list of moves, each applies to the last subgoal of the one before, or to
# the statement that it cites.
Move: TypeAlias = tuple[str, Any]

MAX_DEPTH = 12
MAX_SIZE = 2500
MAX_VARIABLES = 4
# How many steps that simplify nothing may follow one another's results, in each round of the search.
_PATIENCE = {Cost.CHEAP: (1,), Cost.MODERATE: (1, 3), Cost.HEAVY: (1, 5)}
_SMOOTH = CONTINUOUS - {"abs", "min", "max"} | {"num", "pi", "lt", "le", "binomial"}
# A derivative removes these, if they stand alone.
_REMOVABLE = frozenset(["log", "atan", "asin", "erf", "polygamma"])
_MULTIPLICATIVE = frozenset(["exp", "pow", "gamma", "binomial"])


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


def _divided(name: str, point: Expr) -> Move:
    return "logic.divide", {"name": name, "points": [point]}


def _by_logarithms(small: Expr, large: Expr) -> Move:
    return "monotone.factor", {"scale": num(1), "large": large, "small": small, "through": "log"}


def _bounds(goal: Goal, prover: Prover) -> Iterator[Move]:
    """Moves that turn a hypothesis into an end of a domain."""
    for name in reversed(_movable(goal)):
        domain, x = goal.domains[name], goal.variable(name)
        for h in goal.hypotheses:
            if not is_inequality(h) or name not in h.free or not h.ops <= _SMOOTH:
                continue
            f = h.args[1] - h.args[0]
            slope = Factored(goal, derivative(f, name), prover)
            rate = slope.written(slope.ratio)
            signs = {sign_at(rate, p) for p in samples(goal)}
            if name not in rate.free and signs in ({1}, {-1}):
                shape = Factored(goal, x - f / rate, prover)
                ends, closed, side = list(domain.args), list(domain.value), int(signs == {-1})
                ends[side], closed[side] = shape.written(shape.ratio), h.op == "le"
                narrow = interval(*ends, closed=(closed[0], closed[1]), integers=domain.op == "integers")
                if name not in narrow.free:
                    yield confined(goal, name, narrow, h)


def _ends(goal: Goal) -> Iterator[Move]:
    """Moves that round the ends of a range of integers, or set apart an end where a power has base 0."""
    bases = [e.args[0] for e in transcendental(goal.conclusion) if e.op == "pow"]
    for name in _movable(goal):
        domain, points = goal.domains[name], samples(goal)[:5]
        if domain.op == "integers" and not domain.free:
            members = IntervalArithmetic(constants=AnalyticArithmetic).members(domain, Scope({}))
            ends = [None if isinstance(end, Infinite) else int(end) for end in (members or ())[:2]]
            if ends and (tight := interval(*ends, integers=True)) is not domain:
                yield confined(goal, name, tight)
        for end, base in product(
            (e for e, closed in zip(domain.args, domain.value, strict=True) if closed), bases
        ):
            if name in base.free and not any(sign_at(substitute(base, {name: end}), p) for p in points):
                yield _divided(name, end)


def _factorings(goal: Goal, form: Factored) -> Iterator[Move]:
    """Moves that divide by a factor, if it has one sign."""
    points, hard = samples(goal), form.core

    def factored(first: Expr, second: Ratio) -> Move:
        negative = any(sign_at(first, p) < 0 for p in points[1:4])
        scale, rest = (-first, -second) if negative else (first, second)
        return "monotone.factor", {"scale": scale, "large": form.collected(rest)}

    if hard is None:
        return
    for atom, weight, _ in form.linear(hard):
        if atom.op in _REMOVABLE and atom.free and not weight.is_constant():
            yield factored(form.cofactor() * form.written(weight), Ratio.of(hard, weight))
    if len(form.pieces) > 1 or form.pieces[0][1] != 1:
        yield factored(form.cofactor(), Ratio.whole(hard))


def _logarithms(goal: Goal, form: Factored) -> Iterator[Move]:
    """Moves to the logarithms of two sides, as written or as the terms fall."""
    atoms = [] if form.core is None else [form.algebra.atoms[i] for i in generators(form.core)]
    if form.core is None or not any(e.op in _MULTIPLICATIVE and e.free for e in atoms):
        return
    if all(side is not num(0) and side.op not in ("log", "add", "sub") for side in goal.conclusion.args):
        yield _by_logarithms(*goal.conclusion.args)
    elif len(groups := form.groups(form.core)) == 2:
        terms = [form.cofactor() * form.written(weight) * form.written(value) for value, weight in groups]
        small, large = sorted(terms, key=lambda e: sum(sign_at(e, p) for p in samples(goal)[:4]))
        yield _by_logarithms(-small, large)
    elif all(side is not num(0) and side.op != "log" for side in goal.conclusion.args):
        yield _by_logarithms(*goal.conclusion.args)


def _series(goal: Goal, form: Factored) -> Iterator[tuple[Move, list[Expr]]]:
    """Moves that replace one value of log Γ or of a derivative, with the operands of the law."""
    for atom, weight, _ in form.linear(form.ratio.top):
        if atom.free and (
            atom.op in ("loggamma", "polygamma")
            or (atom.op, atom.args and atom.args[0].op) == ("log", "gamma")
        ):
            yield from replacements(goal, gap(goal), atom, form.written(Ratio.of(weight, form.ratio.bottom)))
            return


def _clear_of_zero(goal: Goal, end: Expr) -> bool:
    """Whether an inequality in one variable holds with room to spare at an end of the domain."""
    return not infinity(end) and sign_at(substitute(gap(goal), {goal.variables[0][0]: end}), Scope({})) > 0


def _critical(goal: Goal, name: str, rate: Factored) -> list[Expr]:
    """Points inside the domain at which the derivative seems to vanish, those of its only turn first."""
    domain, points, slope = goal.domains[name], samples(goal), derivative(gap(goal), name)
    others = [goal.variable(other) for other in goal.domains if other != name]
    simple = [num(Fraction(k, 2)) for k in (0, 2, 1, -2, 4)]
    found = []
    for point in dict.fromkeys(map(core, (*simple, *others, *rate.zeros(name)))):
        inside = [lt(domain.args[0], point), lt(point, domain.args[1])]
        flat = eq(substitute(slope, {name: point}), 0)
        if not any(value_at(c, p) is False for c in (*inside, flat) for p in points[:6]) and any(
            value_at(flat.args[0], p) is not None for p in points[:6]
        ):
            found.append(point)
    x = goal.variable(name)
    return sorted(found, key=lambda c: len({sign_at(slope * (x - c), p) for p in points} - {0}))


def _near_end(goal: Goal, name: str) -> Iterator[Expr]:
    """A point that cuts off an end which boxes cannot reach, and beyond which the function is monotone."""
    slope = derivative(gap(goal), name)
    signs = [(p.values[name], sign) for p in samples(goal) if (sign := sign_at(slope, p))]
    for end, ordered in zip(goal.domains[name].args, (signs, signs[::-1]), strict=True):
        run = next((i for i, (_, sign) in enumerate(ordered) if sign != ordered[0][1]), 0)
        if run and not _clear_of_zero(goal, end):
            yield num(Fraction(f"{float(ordered[max(run - 2, 0)][0]):.3g}"))
            return


def _steps(goal: Goal, name: str, rate: Factored) -> Iterator[Move]:
    """The ways to go on in one variable."""
    domain, strict = goal.domains[name], goal.conclusion.op == "lt"
    for side in (0, 1):
        end = domain.args[side]
        there = substitute(gap(goal), {name: end})
        reached = not infinity(end) and all(value_at(there, p) is not None for p in samples(goal)[:6])
        for as_limit in (False,) if reached else (True,):
            for steep in (True, False) if strict else (False,):
                yield "monotone.slope", {"name": name, "side": side, "as_limit": as_limit, "steep": steep}
    for point in _critical(goal, name, rate):
        yield _divided(name, point)
    yield "monotone.concave", {"name": name, "curved": strict and not any(domain.value)}
    for point in _near_end(goal, name) if len(goal.variables) == 1 else ():
        yield _divided(name, point)


class _Plan(NamedTuple):
    """Moves whose subgoals all look true. It ``stalls`` if the last of them is no simpler than the goal."""

    moves: list[Move]
    stalls: bool = False


_proved: WeakKeyDictionary[Prover, dict[Goal, Proof]] = WeakKeyDictionary()


class _Search:
    """Subgoals that are still transcendental come back here, without the cost of every other tactic."""

    def __init__(self, prover: Prover) -> None:
        self.prover = prover
        self.proved = _proved.setdefault(prover, {})
        self.tried: dict[Goal, int] = {}
        self.forms: dict[tuple[Goal, str], Factored] = {}
        self.plausible: dict[Goal, bool] = {}
        self.cited: dict[Goal, list[Expr]] = {}

    def form(self, goal: Goal, name: str = "") -> Factored:
        """The factors of the gap, or of its derivative in a variable."""
        if (goal, name) not in self.forms:
            e = derivative(gap(goal), name) if name else gap(goal)
            self.forms[goal, name] = Factored(goal, e, self.prover)
        return self.forms[goal, name]

    def result(self, goal: Goal, move: Move) -> Goal | None:
        """The last subgoal of a move, unless the move is refused or a subgoal looks false."""
        self.prover.spend(1)
        try:
            subgoals = apply(move[0], goal, move[1]).subgoals
        except Refused:
            return None
        if move[0] == "citations.use":
            subgoals = subgoals[1::-1]
        # The equation of a factoring holds by construction.
        for subgoal in subgoals[move[0] == "monotone.factor" :]:
            if subgoal not in self.plausible:
                self.plausible[subgoal] = plausible(subgoal, self.prover)
            if not self.plausible[subgoal]:
                return None
        return subgoals[-1]

    def play(self, goal: Goal, moves: list[Move], depth: int, patience: int) -> Proof | None:
        """Prove a goal by moves that ``result`` has accepted."""
        if not moves:
            return self.solve(goal, depth + 1, patience)
        (name, data), premises = moves[0], []
        if name == "citations.use":
            return special_case(
                self.prover, goal, moves[0], lambda g: self.play(g, moves[1:], depth, patience)
            )
        subgoals = apply(name, goal, data).subgoals
        factoring = name == "monotone.factor"
        for i, subgoal in enumerate(subgoals[factoring:], 1 + factoring):
            premise = self.play(subgoal, moves[1:] if i == len(subgoals) else [], depth, patience)
            if premise is None:
                return None
            premises.append(premise)
        if factoring:
            if (same := by_identities(subgoals[0], self.prover)) is None:
                return None
            premises.insert(0, same)
        return Proof(name, data, tuple(premises))

    def solve(self, goal: Goal, depth: int, patience: int) -> Proof | None:
        prover = self.prover
        if goal in self.cited:
            return by_the_law(goal, prover, self.cited[goal])
        if not _fits(goal):
            return prover.within(prover.remaining * 2 // 3, partial(prover.prove, goal))
        if goal not in self.proved and self.tried.get(goal, -1) < patience:
            first, self.tried[goal] = goal not in self.tried, patience
            if normalised(goal) != goal:
                proof = self.play(goal, [("logic.normalise", None)], depth - 1, patience)
            elif goal.relevant() != goal and goal.relevant().hypotheses == goal.hypotheses:
                proof = self.play(goal, [("logic.forget", None)], depth - 1, patience)
            else:
                proof = self.close(goal) if first else None
                proof = proof or (self.explore(goal, depth, patience) if depth < MAX_DEPTH else None)
            if proof is not None:
                self.proved[goal] = proof
        return self.proved.get(goal)

    def close(self, goal: Goal) -> Proof | None:
        """The methods that leave nothing to differentiate."""
        prover = self.prover
        proof = prover.by(goal, "algebra.signs") or by_boxes(goal, prover, 0)
        alone = proof is None and len(goal.variables) == 1 and not goal.hypotheses
        if alone and all(_clear_of_zero(goal, end) for end in goal.variables[0][1].args):
            return by_boxes(goal, prover, prover.remaining // 3)
        return proof

    def explore(self, goal: Goal, depth: int, patience: int) -> Proof | None:
        prover = self.prover
        with suppress(Undecided, Undefined, NoDerivative):
            # z3 knows the signs and the order of function values, but little of their sizes.
            if depth and self.form(goal).is_simple() and (proof := ask_z3(goal, prover, 50)):
                return proof
            for moves, stalls in self.plans(goal, patience):
                attempt = partial(self.play, goal, moves, depth, patience - stalls)
                if proof := prover.within(prover.remaining * 7 // 8, attempt):
                    return proof
        return None

    def shapes(self, goal: Goal, moves: list[Move]) -> Iterator[tuple[list[Move], Goal]]:
        """The goal, which the moves lead to, and its factorings."""
        yield moves, goal
        for move in _factorings(goal, self.form(goal)):
            if shape := self.result(goal, move):
                yield [*moves, move], shape

    def plans(self, goal: Goal, patience: int) -> Iterator[_Plan]:
        """The most promising first."""
        for move in chain(_bounds(goal, self.prover), _ends(goal)):
            if self.result(goal, move):
                yield _Plan([move])
                return
        form = self.form(goal)
        plain = form.cofactor() if form.core is None else form.collected(form.ratio)
        cancelled = len(transcendental(goal.conclusion)) - len(transcendental(plain))
        # Values that cancel must leave the formula too, since they may be undefined at an end.
        tidied = "monotone.factor", {"scale": num(1), "large": plain}
        if cancelled > (form.core is not None) and self.result(goal, tidied):
            yield _Plan([tidied])
            return
        if form.core is None:
            return
        shapes = list(self.shapes(goal, []))
        for move in _logarithms(goal, form):
            if shape := self.result(goal, move):
                if not shape.ops.isdisjoint(["gamma", "binomial"]):
                    yield _Plan([move])
                    return
                shapes += self.shapes(shape, [move])
        series = self.series(goal, form)
        yield from islice(series, len(goal.variables) == 1)
        yield from self.derivatives(shapes, form.difficulty(), patience)
        yield from islice(series, 1)
        for name in _movable(goal) if patience else ():
            if first_integer(goal.domains[name]) is not None:
                yield _Plan([peel(goal, name, 2)], True)
            elif any(goal.domains[name].value):
                ends = compress(goal.domains[name].args, goal.domains[name].value)
                yield _Plan([_divided(name, end) for end in dict.fromkeys(ends)], True)

    def series(self, goal: Goal, form: Factored) -> Iterator[_Plan]:
        for move, operands in _series(goal, form):
            bound = goal.showing(move[1]["terms"][0][1][0]).core()
            # The law holds where its guard does, so only that is sampled.
            self.plausible[bound] = plausible(goal.showing(guard(operands)).core(), self.prover)
            if self.result(goal, move):
                self.cited[bound] = operands
                yield _Plan([move])

    def derivatives(
        self, shapes: list[tuple[list[Move], Goal]], difficulty: tuple[int, int], patience: int
    ) -> Iterator[_Plan]:
        options = [
            (m, shape, name) for m, shape in shapes if "binomial" not in shape.ops for name in _movable(shape)
        ]
        postponed: list[_Plan] = []
        options.sort(key=lambda option: self.form(*option[1:]).difficulty())
        easiest = self.form(*options[0][1:]).difficulty()[0] if options else 0
        for moves, shape, name in options:
            rate = self.form(shape, name)
            stalls = rate.difficulty() >= difficulty
            if stalls or not easiest or rate.difficulty()[0] > easiest + 1:
                yield from postponed
                postponed.clear()
            if stalls and not patience:
                return
            if step := next((m for m in _steps(shape, name, rate) if self.result(shape, m)), None):
                plan = _Plan([*moves, step], stalls and step[0] != "logic.divide")
                # Among derivatives about as simple, one that needs no limit and no cases goes first.
                if not easiest or (step[0] == "monotone.slope" and not step[1]["as_limit"]):
                    yield plan
                else:
                    postponed.append(plan)
        yield from postponed


@tactic(425)
def by_derivatives(goal: Goal, prover: Prover) -> Proof | None:
    if not _fits(goal):
        return None
    search = _Search(prover)
    attempts = (search.explore(goal, 0, patience) for patience in _PATIENCE[prover.cost])
    return prover.within(prover.remaining * 3 // 4, lambda: next(filter(None, attempts), None))


@tactic(426)
def one_sign(goal: Goal, prover: Prover) -> Proof | None:
    """Two sides differ because one is always the smaller."""
    claim = goal.conclusion
    for sides in (claim.args, claim.args[::-1]) if claim.op == "ne" and not claim.args[0].shape else ():
        ordered = goal.showing(lt(*sides))
        if _fits(ordered) and plausible(ordered, prover):
            attempt = partial(prover.by, goal, "logic.lemmas", statements=[ordered.conclusion])
            return prover.within(prover.remaining // 2, attempt)
    return None


@tactic(427, Cost.MODERATE)
def around_a_gap(goal: Goal, prover: Prover) -> Proof | None:
    """A point that a hypothesis leaves out divides the range, and is then an end to start from."""
    for h in goal.hypotheses if _fits(goal) else ():
        x, point = h.args if h.op == "ne" else (h, h)
        if (
            x.op == "var"
            and not point.free
            and x.value in _movable(goal)
            and point not in goal.domains[x.value].args
        ):
            attempt = partial(prover.by, goal, *_divided(x.value, point))
            return prover.within(prover.remaining * 2 // 3, attempt)
    return None
