"""Proofs, and the loop that checks one.

A goal is a core ``Statement``. A rule takes a goal and some plain data, and either refuses or returns
subgoals that together imply the goal. A proof is a tree of rule applications with no subgoal left open.
Provers may propose anything: only the rules have to be right.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import walk_packages
from types import MappingProxyType
from typing import Any, TypeAlias

from verify.judge.fields import fields_of, fits
from verify.language.errors import NoDerivative, Undecided, Undefined
from verify.language.infinity import check_infinities
from verify.language.rewrite import core, substitute
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity

Goal: TypeAlias = Statement


class Refused(Exception):
    """A certificate or a witness does not show what it is offered for."""


@dataclass(frozen=True)
class Proof:
    """``data`` has the rule's fields by name, or is None. They hold only what ``language.codec`` stores."""

    rule: str
    data: Any = None
    premises: tuple[Proof, ...] = ()


@dataclass(frozen=True)
class Step:
    """What is left to show, the keys of ``facts.FACTS`` that were used, and whether balls were."""

    subgoals: tuple[Goal, ...] = ()
    trusts: tuple[str, ...] = ()
    numeric: bool = False


@dataclass(frozen=True)
class Basis:
    """What a checked proof rests on. ``methods`` names the rules that are more than bookkeeping."""

    methods: tuple[str, ...]
    trusts: tuple[str, ...]
    numeric: bool

    @staticmethod
    def of(parts: Sequence[Basis]) -> Basis:
        methods = dict.fromkeys(method for part in parts for method in part.methods if method)
        trusts = sorted({fact for part in parts for fact in part.trusts})
        return Basis(tuple(methods), tuple(trusts), any(part.numeric for part in parts))


@dataclass(frozen=True)
class Checked:
    """A goal whose proof has been checked. Only such a goal can be referred to, so there is no cycle."""

    goal: Goal
    basis: Basis


@dataclass(frozen=True)
class Pending:
    """A proof whose steps have been checked, with the goals that it leaves to earlier results by name."""

    goal: Goal
    basis: Basis
    references: tuple[tuple[str, Goal], ...]

    def given(self, earlier: Mapping[str, Checked]) -> Checked:
        for name, goal in self.references:
            require(name in earlier, f"the proof refers to {name}, which has not been checked before it")
            require(earlier[name].goal == goal, f"{name} is another statement than the one needed")
        return Checked(
            self.goal, Basis.of([self.basis, *(earlier[name].basis for name, _ in self.references)])
        )


# The step that leaves its goal to an earlier result. Its data is that result's name.
REFERENCE = "reference"
NONE: Mapping[str, Checked] = MappingProxyType({})

Check: TypeAlias = Callable[..., Step]
_PACKAGE = "verify.judge.rules"
_RULES: dict[str, tuple[Check, str]] = {}
_applied: dict[Hashable, Step] = {}


def rule(name: str, method: str = "") -> Callable[[Check], Check]:
    """Declare a function in ``judge.rules`` to be a rule. ``method`` is what a report calls it."""

    def declare(check: Check) -> Check:
        if not check.__module__.startswith(f"{_PACKAGE}.") or name in _RULES:
            raise TypeError(f"rules live in {_PACKAGE}, each under a name of its own")
        _RULES[name] = check, method
        return check

    return declare


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Refused(reason)


def term(goal: Goal, e: object, kind: str = "number") -> Expr:
    """Check that a certificate's expression is finite, of this kind, and in the goal's variables alone."""
    if not isinstance(e, Expr) or e.kind != kind:
        raise Refused(f"expected an expression of the kind {kind}")
    require(e.free <= goal.domains.keys(), "the certificate mentions an unknown variable")
    # `Limit(...) == oo` can be true, and yet neither side may stand for the other.
    require(not infinity(e), "oo is not a number")
    check_infinities(e)
    # Substitution checks that each variable is used with the shape that it was declared with.
    return core(substitute(e, {name: goal.variable(name) for name in e.free}))


def assumed(goal: Goal, hypothesis: Expr) -> Expr:
    """Check that a certificate's condition is one of the goal's hypotheses."""
    require(hypothesis in goal.hypotheses, "no such hypothesis")
    return hypothesis


@cache
def all_rules() -> Mapping[str, tuple[Check, str]]:
    """Each rule by its name, with its method, which is nothing for mere bookkeeping."""
    for module in walk_packages(import_module(_PACKAGE).__path__, f"{_PACKAGE}."):
        import_module(module.name)
    return _RULES


def _find(name: str) -> tuple[Check, str]:
    # The theories are imported only once a proof names a rule that is not there yet.
    require(name in _RULES or name in all_rules(), f"there is no rule {name}")
    return _RULES[name]


def frozen(data: Any) -> Any:
    """A step's data as a key."""
    if isinstance(data, dict):
        return dict, tuple((key, frozen(value)) for key, value in data.items())
    return tuple(map(frozen, data)) if isinstance(data, list | tuple) else (type(data), data)


def _call(check: Check, goal: Goal, data: Any) -> Step:
    """A rule's fields are its keyword-only parameters, and the data gives them by name."""
    given, wanted = {} if data is None else data, fields_of(check)
    require(isinstance(given, dict), "a step gives its fields by name")
    for name, value in given.items():
        require(name in wanted, f"the rule has no field {name}")
        require(fits(value, wanted[name]), f"the field {name} is of another type")
    missing = wanted.keys() - given.keys() - (check.__kwdefaults__ or {}).keys()
    require(not missing, f"the step lacks {' and '.join(sorted(missing))}")
    return check(goal, **given)


def apply(name: str, goal: Goal, data: Any = None) -> Step:
    """One step. Steps are remembered, so that checking a proof just found costs little."""
    key = (name, goal, frozen(data))
    if key not in _applied:
        if len(_applied) > 20_000:
            _applied.clear()
        try:
            step = _call(_find(name)[0], goal, data)
            _applied[key] = Step(tuple(g.core() for g in step.subgoals), step.trusts, step.numeric)
        except (ShapeError, Undecided, Undefined, NoDerivative) as error:
            raise Refused(f"{name}: {error}") from error
    return _applied[key]


def pending(proof: Proof, goal: Goal) -> Pending:
    """Check each step of a proof, up to its references. Raises ``Refused`` at the first bad one."""
    bases, references = [], []
    seen: set[tuple[int, Goal]] = set()
    waiting = [(proof, goal.core())]
    while waiting:
        part, subgoal = waiting.pop()
        if (id(part), subgoal) in seen:
            continue
        seen.add((id(part), subgoal))
        if part.rule == REFERENCE:
            require(isinstance(part.data, str) and not part.premises, "a reference has only a name")
            references.append((part.data, subgoal))
            # A proof that is only a reference stands for the statement's own, in a report's table.
            bases.append(Basis(() if part is proof else ("another claim",), (), False))
            continue
        step = apply(part.rule, subgoal, part.data)
        require(len(step.subgoals) == len(part.premises), f"{part.rule} leaves a subgoal open")
        waiting += reversed(list(zip(part.premises, step.subgoals, strict=True)))
        bases.append(Basis((_find(part.rule)[1],), step.trusts, step.numeric))
    return Pending(goal.core(), Basis.of(bases), tuple(references))


def check(proof: Proof, goal: Goal, earlier: Mapping[str, Checked] = NONE) -> Basis:
    """Check a whole proof of a statement. Raises ``Refused`` unless it holds, given the earlier results."""
    return pending(proof, goal).given(earlier).basis
