"""The sequences and running sums under a mean, as one Markov chain.

Its *clock* counts steps, so that at 0 each sequence is at its start and each sum is empty. A step uses one
new draw of each stream, which no earlier step has used.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from verify.language.definedness import conditions
from verify.language.errors import TooCostly
from verify.language.means import averaged, mean
from verify.language.operators import OPERATORS
from verify.language.rewrite import canonical, core, fresh, rebuild, substitute
from verify.language.shapes import linear
from verify.language.tree import Expr, integer, node, num, var, walk

STREAMS = ("iid", "drawn")
RUNS = ("recur", "system")
MAX_AHEAD = 12


class NoChain(TooCostly):
    """The expression is no function of a chain's state and its next draws."""


def is_noisy(e: Expr) -> bool:
    """Whether this is a mean over some stream."""
    return e.op == "expect" and any(law.op in STREAMS for _, law in averaged(e)[0])


def offset(later: Expr, earlier: Expr) -> int | None:
    """The difference, if it is seen to be a constant integer."""
    form = linear(core(later - earlier))
    shift = form.pop(None, 0)
    return int(shift) if not any(form.values()) and shift == int(shift) else None


def _plus(e: Expr, shift: int) -> Expr:
    """With the constants gathered."""
    if e.op in ("add", "sub") and (k := integer(e.args[1])) is not None:
        return _plus(e.args[0], shift + (k if e.op == "add" else -k))
    return core(e + shift) if shift else e


def _elapsed(run: Expr) -> Expr:
    *_, first, last = OPERATORS[run.op].split(run.args)[1]
    if (start := integer(first)) is None:
        raise NoChain("a sequence has no fixed first index")
    return _plus(last, (run.op == "sum") - start)


class Chain:
    """``known`` names the variables that are not random, and ``about`` holds all that will be read.

    ``starts`` and ``steps`` have an entry for each variable of the state. A step is in terms of those, the
    ``clock`` and the first draws. ``draws`` has a variable for each stream at each distance ahead.
    What is drawn only ``once`` is a part of the state that stays. It starts as a draw at distance -1.
    """

    def __init__(self, known: Collection[str], *about: Expr) -> None:
        self.known = frozenset(known)
        self._taken = {*known, *(e.value for e in walk(*about) if e.op in ("var", "fvar"))}
        self.clock = self.fresh(var("t"))
        self.laws: dict[str, Expr] = {}
        self.once: dict[str, Expr] = {}
        self.starts: dict[Expr, Expr] = {}
        self.steps: dict[Expr, Expr] = {}
        self.draws: dict[tuple[int, str], Expr] = {}
        # The values of the state that were passed on the way to a term two or more steps ahead.
        self.passed: list[Expr] = []
        # Each sequence or sum at its first index, with its variables.
        self.runs: dict[Expr, list[Expr]] = {}
        self._shifts: dict[str, int] = {}

    def fresh(self, like: Expr) -> Expr:
        new = fresh(var(like.value.split("#")[0], *like.shape), self._taken)
        self._taken.add(new.value)
        return new

    def opened(self, e: Expr) -> Expr:
        """The body of a mean. Streams of one name are taken to be the same, which changes no mean."""
        laws, body = averaged(e)
        names = {x.value for x, _ in laws}
        if len(names) < len(laws) or not names.isdisjoint(self.known):
            raise NoChain("a stream has the name of another variable")
        for x, law in laws:
            if not law.free <= self.known:
                raise NoChain("a law is itself random")
            if x.op == "var" and x.value not in self.laws:
                self.laws[x.value], self.once[x.value] = node("iid", law), (state := self.fresh(x))
                self.starts[state], self.steps[state] = self.draw(x.value, -1), state
            law = node("iid", law) if x.op == "var" else law
            if self.laws.setdefault(x.value, law) is not law or (x.op == "var") != (x.value in self.once):
                raise NoChain("a stream has two laws")
        return body

    def is_random(self, e: Expr) -> bool:
        return not e.free.isdisjoint(self.laws)

    def _is_timed(self, e: Expr) -> bool:
        """Whether this is a draw, a term of a random sequence, or a sum over the steps of one."""
        if not self.is_random(e) or e.op not in (*RUNS, "term", "sum"):
            return False
        return e.op != "sum" or any(e.args[0].value in t.free for t in self.times(e.args[3]))

    def times(self, e: Expr) -> Iterator[Expr]:
        """The clock at each term in an expression."""
        if self._is_timed(e):
            yield _plus(e.args[1], -self._shifts.get(e.args[0].value, 0)) if e.op == "term" else _elapsed(e)
        elif self.is_random(e):
            for a in dict.fromkeys(e.args):
                yield from self.times(a)

    def earliest(self, e: Expr) -> Expr:
        """The latest clock from which an expression can be read."""
        found = list(self.times(e))
        if any(self.is_random(t) or "oo" in t.ops for t in found):
            raise NoChain("an index is random or infinite")
        found = [t for t in found if t.free] or [t for t in found if t is not num(0) or "term" in e.ops]
        return min(found, key=lambda t: offset(t, found[0]) or 0, default=num(0))

    def draw(self, name: str, ahead: int) -> Expr:
        if (ahead, name) not in self.draws:
            self.draws[ahead, name] = self.fresh(var(name, *self.laws[name].shape))
        return self.draws[ahead, name]

    def drawn_in(self, *expressions: Expr) -> list[tuple[Expr, Expr]]:
        """The draws that occur, the earliest first, each with the law of its stream."""
        used = frozenset().union(*(e.free for e in expressions))
        return [(z, self.laws[key[1]]) for key, z in sorted(self.draws.items()) if z.value in used]

    def read(self, e: Expr, clock: Expr, *, stepping: bool = False) -> Expr:
        """An expression in terms of the state at a clock, and of the draws from then on."""
        done: dict[Expr, Expr] = {}

        def ahead(time: Expr) -> int:
            distance = offset(time, clock)
            if distance is None or not 0 <= distance <= (1 if stepping else MAX_AHEAD):
                raise NoChain("a term lies in the past, or at no fixed distance")
            if not set(conditions(time)) <= set(conditions(clock)):
                raise NoChain("an index may be undefined")
            return distance

        def visit(part: Expr) -> Expr:
            if part not in done:
                done[part] = rewritten(part) if self.is_random(part) else part
            return done[part]

        def rewritten(part: Expr) -> Expr:
            if part.op == "var" and part.value in self.once:
                return self.once[part.value]
            if part.op == "term" and part.args[0].op == "fvar" and part.args[0].value in self.laws:
                name, k = part.args[0].value, part.args[1]
                shift = self._shifts.setdefault(name, max(offset(k, clock) or 0, 0) * stepping)
                if stepping and ahead(k - shift):
                    raise NoChain("two steps share a draw")
                return self.draw(name, ahead(k - shift))
            if part.op != "term" and self._is_timed(part):
                time, state = _elapsed(part), self._state(part)
                if time is not num(0):
                    return self.later(state, clock, ahead(time))
                return substitute(self.starts[state], {self.starts[s].value: s for s in self.once.values()})
            bound, outside, inside = OPERATORS[part.op].split(part.args)
            if part.op == "fvar" or (bound and part.op not in ("sum", "tabulate", "tabulate2")):
                raise NoChain(f"a stream under {part.op}")
            names = {x.value: self.fresh(x) for x in bound}
            bodies = (visit(substitute(a, names)) for a in inside)
            return rebuild(part, [*names.values(), *map(visit, outside), *bodies])

        return core(visit(e))

    def _state(self, run: Expr) -> Expr:
        """The variable for a sequence or a running sum."""
        (*olds, t), (*starts, first, _), steps = OPERATORS[run.op].split(run.args)
        datum = 0 if run.op == "system" else None
        key = canonical(node(run.op, *olds, t, *starts, first, first, *steps, value=datum))
        if key not in self.runs:
            starts = [substitute(e, {name: self.starts[s] for name, s in self.once.items()}) for e in starts]
            fixed = key.free <= self.known | self.laws.keys() and not any(map(self.is_random, starts))
            if not fixed:
                raise NoChain("a sequence has no fixed start")
            states = [self.fresh(old) for old in olds or [var("total", *run.shape)]]
            values = {old.value: new for old, new in zip(olds, states, strict=False)}
            values[t.value] = self.clock if first is num(0) else self.clock + first
            steps = tuple(self.read(substitute(e, values), self.clock, stepping=True) for e in steps)
            if run.op == "sum":
                starts, steps = [node("zeros", *run.shape) if run.shape else num(0)], (states[0] + steps[0],)
            self.starts.update(zip(states, starts, strict=True))
            self.steps.update(zip(states, steps, strict=True))
            self.runs[key] = states
        return self.runs[key][run.value or 0]

    def later(self, e: Expr, clock: Expr, count: int = 1) -> Expr:
        """A function of the state and the clock, so many steps after a clock."""
        values = {s.value: s for s in self.steps}
        for ahead in range(count):
            self.passed += values.values() if ahead else ()
            values[self.clock.value] = clock + ahead if ahead else clock
            values |= {z.value: self.draw(name, ahead) for (i, name), z in list(self.draws.items()) if not i}
            values = {s.value: substitute(step, values) for s, step in self.steps.items()}
        return core(substitute(e, values | {self.clock.value: clock + count if count else clock}))

    def at_start(self, e: Expr) -> Expr:
        values = {s.value: start for s, start in self.starts.items()}
        return core(substitute(e, values | {self.clock.value: num(0)}))

    def initially(self, e: Expr) -> Expr:
        """The mean of a number at the start."""
        return mean([(z, law.args[0]) for z, law in self.drawn_in(self.at_start(e))], self.at_start(e))
