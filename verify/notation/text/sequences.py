"""Sequences that may use one another.

They are read twice. The first time, each term is a placeholder, which shows who uses whom. Then a sequence
that stands alone becomes a recursion, and those that form a cycle or reach further back become one system.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from verify.language.rewrite import substitute, transform
from verify.language.shapes import ShapeError, describe, linear, same_shape, same_size
from verify.language.tree import Expr, eq, node, truth, var, walk
from verify.notation.construct import local, written
from verify.notation.text.parser import read_formula
from verify.notation.text.scope import Scope, Terms
from verify.notation.text.syntax import Source

_PLACEHOLDER = "#sequence"


@dataclass(frozen=True)
class Declared:
    """``starts`` are the terms from ``first`` on, and ``step`` gives each later one."""

    index: str
    first: Source
    starts: tuple[Source, ...]
    step: Source


@dataclass(frozen=True)
class _Draft:
    index: Expr
    first: Expr
    starts: list[Expr]
    step: Expr

    @cached_property
    def uses(self) -> set[str]:
        names = self.step.free.union(self.first.free, *(start.free for start in self.starts))
        return {written(name) for name in names if name.endswith(_PLACEHOLDER)}


def _placeholder(name: str, shape: tuple[Expr, ...], k: Expr) -> Expr:
    return node("term", node("fvar", *shape, value=name + _PLACEHOLDER), k)


def _named(e: Expr) -> str | None:
    """The sequence of which this is a placeholder's term."""
    is_term = e.op == "term" and e.args[0].op == "fvar" and e.args[0].value.endswith(_PLACEHOLDER)
    return written(e.args[0].value) if is_term else None


def _offset(k: Expr, origin: Expr) -> int | None:
    shift = linear(k - origin).get(None, 0)
    return int(shift) if shift == int(shift) and same_size(k, origin + shift) else None


class Sequences:
    """The exact sequences of one claim."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.declared: dict[str, Declared] = {}
        self.drafting = False
        self.drafts: dict[str, _Draft] = {}
        self.built: dict[str, Callable[[Expr], Expr]] = {}
        # Each step as a recursion under the index's own name, which a finished formula may have lost.
        self.as_written: dict[str, list[Expr]] = {}

    def draft(self) -> None:
        """Read every sequence with placeholders. Whatever else was worked out meanwhile is forgotten."""
        self.drafting = True
        for name, sequence in self.declared.items():
            self.scope.declared.meaning(name)
            scope, t = self.scope.counting(sequence.index)
            starts = [read_formula(start, self.scope) for start in sequence.starts]
            step = read_formula(sequence.step, scope)
            for source, e in zip((*sequence.starts, sequence.step), (*starts, step), strict=True):
                if e.kind != "number" or not same_shape(e.shape, starts[0].shape):
                    raise source.error(
                        0, f"the start and the step do not fit: {describe(starts[0])} and {describe(e)}"
                    )
            self.drafts[name] = _Draft(t, read_formula(sequence.first, self.scope), starts, step)
        self.drafting = False
        self.scope.declared.forget()

    def meaning(self, name: str) -> Terms:
        if self.drafting:
            shape = read_formula(self.declared[name].starts[0], self.scope).shape
            return Terms(lambda k: _placeholder(name, shape, k))
        at = self.terms(name)
        for other in sorted(at(self.drafts[name].first).free):
            self.scope.declared.meaning(other)
        return Terms(at)

    def _reached(self, name: str) -> set[str]:
        found, waiting = {name}, [name]
        while waiting:
            waiting += (new := self.drafts[waiting.pop()].uses - found)
            found |= new
        return found

    def terms(self, name: str) -> Callable[[Expr], Expr]:
        if name not in self.built:
            reached = self._reached(name)
            group = [other for other in self.drafts if other in reached and name in self._reached(other)]
            self.built |= _Group(self, group).terms()
        return self.built[name]

    def written_out(self, e: Expr, inner: Callable[[str, Expr], Expr | None]) -> Expr:
        """``e`` without placeholders. ``inner`` gives the terms of the sequences that are being built."""

        def change(part: Expr) -> Expr:
            if (name := _named(part)) is None:
                return part
            own = inner(name, part.args[1])
            return self.terms(name)(part.args[1]) if own is None else own

        return transform(e, change) if "term" in e.ops else e


class _Group:
    """Sequences that all depend on one another."""

    def __init__(self, sequences: Sequences, names: list[str]) -> None:
        self.sequences, self.names = sequences, names
        self.drafts: Mapping[str, _Draft] = {name: sequences.drafts[name] for name in names}
        leader = self.drafts[names[0]]
        self.serial = sequences.scope.declared.serial
        # Starting terms move into the step, where the index must not capture a variable of theirs.
        self.t = local(var(written(leader.index.value)), next(self.serial))
        self.states: dict[tuple[str, int], Expr] = {}
        self.steps: dict[str, Expr] = {}
        self.active: list[str] = []
        for name in names:
            self._state(name, 0)
            if _offset(self.drafts[name].first, leader.first) != 0 or self.drafts[name].first.ops & {"term"}:
                raise self._error(name, f"{', '.join(names)} use one another, so they need one plain from")
        self.first = leader.first

    def _error(self, name: str, message: str) -> Exception:
        return self.sequences.declared[name].step.error(0, message)

    def _state(self, name: str, lag: int) -> Expr:
        """The variable for the term that lies this far before the current one."""
        for back in range(lag + 1):
            if (name, back) not in self.states:
                like = var(name + "_prev" * back, *self._start(name, 0).shape)
                self.states[name, back] = local(like, next(self.serial))
        return self.states[name, lag]

    def _given(self, name: str, k: Expr) -> Expr | None:
        """The term at ``k``, if that is among the starting ones."""
        at = _offset(k, self.drafts[name].first)
        return self._start(name, at) if at is not None and 0 <= at < len(self.drafts[name].starts) else None

    def _start(self, name: str, position: int) -> Expr:
        def inner(other: str, k: Expr) -> Expr | None:
            given = self._given(other, k) if other in self.drafts else None
            if other in self.drafts and given is None:
                raise self._error(name, f"the start of {name} may use only the starting terms of {other}")
            return given

        return self._guarded(f"{name}[start + {position}]", name, self.drafts[name].starts[position], inner)

    def _guarded(self, label: str, name: str, e: Expr, inner: Callable[[str, Expr], Expr | None]) -> Expr:
        if label in self.active:
            cycle = " -> ".join([*self.active[self.active.index(label) :], label])
            raise self._error(name, f"the sequences form a cycle ({cycle}); let one use an earlier term")
        self.active.append(label)
        e = self.sequences.written_out(e, inner)
        self.active.pop()
        return e

    def _step(self, name: str) -> Expr:
        """The term at t + 1, in terms of the states at t."""
        if name in self.steps:
            return self.steps[name]
        draft, t = self.drafts[name], written(self.t.value)

        def inner(other: str, k: Expr) -> Expr | None:
            if other not in self.drafts:
                return None
            shift = _offset(k, self.t)
            if shift is not None and -len(draft.starts) < shift <= 1:
                return self._step(other) if shift == 1 else self._state(other, -shift)
            if (given := self._given(other, k)) is not None:
                return given
            if draft.index.value in k.free:
                raise self._error(name, f"a step holds its own term under a binder of {t}; rename that one")
            raise self._error(
                name,
                f"the step gives {name}[{t} + 1] from starting terms and from terms at {t} or {t} + 1; to "
                f'reach back to {t} - 1, list two starting terms, as in start = ["1", "1"]',
            )

        def kept(other: str, k: Expr) -> Expr | None:
            return _placeholder(other, self.states[other, 0].shape, k) if other in self.drafts else None

        # The other sequences are written out first, since a declared index varies in them too.
        step = substitute(self.sequences.written_out(draft.step, kept), {draft.index.value: self.t})
        step = self._guarded(f"{name}[{t} + 1]", name, step, inner)
        early = [
            part
            for position in range(1, len(draft.starts))
            for part in (self._start(name, position), eq(self.t, _shifted(self.first, position - 1)))
        ]
        self.steps[name] = node("piecewise", *early, step, truth(True)) if early else step
        return self.steps[name]

    def terms(self) -> dict[str, Callable[[Expr], Expr]]:
        try:
            following = {name: self._step(name) for name in self.names}
        except ShapeError as error:
            raise self._error(self.names[0], str(error)) from None
        for name, step in following.items():
            index, state = self.drafts[name].index, self.states[name, 0]
            alone = node(
                "recur", state, index, state, self.first, self.first, substitute(step, {self.t.value: index})
            )
            for other in self.names:
                self.sequences.as_written.setdefault(other, []).append(alone)
        keys = list(self.states)
        head = [*self.states.values(), self.t, *(self._start(name, 0) for name, _ in keys), self.first]
        steps = [self.states[name, lag - 1] if lag else following[name] for name, lag in keys]
        self.sequences.scope.declared.spend(sum(1 for _ in walk(*steps)))
        if len(keys) == 1:
            return {self.names[0]: lambda k: node("recur", *head, k, *steps)}

        def component(position: int) -> Callable[[Expr], Expr]:
            return lambda k: node("system", *head, k, *steps, value=position)

        return {name: component(keys.index((name, 0))) for name in self.names}


def _shifted(e: Expr, by: int) -> Expr:
    return e + by if by else e
