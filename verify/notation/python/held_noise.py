"""Noise that ranges over a class, for statements written in Python. It declares its own variable."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from verify.language.domains import interval
from verify.language.rewrite import fresh
from verify.language.tree import Expr, le, node, var
from verify.notation.python.held import Held, build, combine, hold
from verify.notation.python.held_binders import random


@dataclass(frozen=True)
class _Scaled:
    stream: Held
    scale: Held

    def __getitem__(self, index: Any) -> Held:
        return self.scale * self.stream[index]


def _declaring(held: Held, name: str, domain: Held, hypothesis: Held) -> Held:
    implied = {**held.carried.implied, name: (domain.tree, hypothesis.tree)}
    return Held(held.content, replace(held.carried, implied=implied))


def centred(name: str, d: Any, variance: Any = 1) -> _Scaled:
    """Any vectors ``name[t]`` whose mean given the past is 0, and whose mean squared norm given it is at most
    ``variance``. For a variance that changes along the run, leave it at 1 and scale the term."""
    law = combine(lambda size, _: node("drawn", node("fvar", size, value=f"{name}_law")), d, variance)
    stream = _declaring(
        random(name, law), f"{name}_law", build("centred", d), combine(lambda v: le(0, v), variance)
    )
    return _Scaled(stream, build("sqrt", variance))


def bounded(name: str, d: Any, radius: Any = 1) -> Held:
    """Any vectors ``name[t]`` of norm at most ``radius``, which are not random. For a radius that changes
    along the run, leave it at 1 and scale the term."""
    stream = combine(lambda size, _: node("fvar", size, value=name), d, radius)

    def within(e: Expr, r: Expr) -> Expr:
        t = fresh(var("t"), e.free | r.free)
        return node("forall", t, interval(0, integers=True), le(node("norm", node("term", e, t)), r))

    return _declaring(stream, name, build("streams", d), combine(within, stream, hold(radius)))
