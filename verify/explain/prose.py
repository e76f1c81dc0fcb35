"""Sentences with formulas in them, in the claim's own symbols."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from string import Formatter
from typing import Any, TypeAlias

from verify.judge.rules.sequences.induction import index_form
from verify.language import rewrite
from verify.language.errors import Undecided, Undefined
from verify.language.operators import OPERATORS
from verify.language.statement import Statement
from verify.language.tree import Expr, integer, node, num, var, walk
from verify.symbolic.scalars.field import Algebra

Words: TypeAlias = list[str | Expr]

LONGEST_FORMULA = 250
_RATIONAL = frozenset(["num", "var", "add", "sub", "mul", "div", "neg", "pow"])
_RUNS = ("recur", "system")


@dataclass(frozen=True)
class Line:
    depth: int
    words: Words


def phrase(template: str, **values: Any) -> Words:
    """The template, with formulas or further words in place of its fields."""
    words: Words = []
    for text, name, _, _ in Formatter().parse(template):
        value = values[name] if name else []
        words += [text, *(value if isinstance(value, list) else [value])]
    return [word if isinstance(word, Expr) else str(word) for word in words]


def listed(items: Iterable[Words | Expr | str]) -> Words:
    parts = [item if isinstance(item, list) else [item] for item in items]
    joints = [*[", "] * (len(parts) - 2), " and ", ""][-len(parts) :]
    return [word for part, joint in zip(parts, joints, strict=False) for word in (*part, joint)]


def _negative(e: Expr) -> Expr | None:
    """The opposite of an expression that is written with a leading minus."""
    if e.op == "neg":
        return e.args[0]
    if e.op == "num":
        return num(-e.value) if e.value < 0 else None
    inner = _negative(e.args[0]) if e.op in ("mul", "div") else None
    return None if inner is None else _neat(node(e.op, inner, e.args[1]))


def _neat(e: Expr) -> Expr:
    """One node without the ones, zeros and double signs that a prover leaves."""
    a, b = (*e.args, e, e)[:2]
    if e.op in ("mul", "div", "pow") and b is num(1):
        return a
    if e.op == "mul" and a in (num(1), num(-1)):
        return b if a is num(1) else -b
    if e.op in ("add", "sub") and b is num(0):
        return a
    if e.op in ("add", "sub") and (opposite := _negative(b)) is not None:
        return node("sub" if e.op == "add" else "add", a, opposite)
    if e.op == "mul" and a is num(0) and not e.shape:
        return a
    if e.op == "mul" and a is b:
        return a**2
    if e.op == "mul" and b.op == "neg":
        return -_neat(a * b.args[0])
    if e.op == "mul" and b.op == "pow" and (k := integer(b.args[1]) or 0) < 0:
        return a / _neat(b.args[0] ** -k)
    if e.op == "add" and a.op == "neg":
        return b - a.args[0]
    if e.op == "dot" and a is b:
        return _neat(node("fro", a)) ** 2
    if e.op == "fro" and len(a.shape) == 1:
        return node("norm", a)
    return b if e.op == "add" and a is num(0) else e


@lru_cache(maxsize=5000)
def shortened(e: Expr) -> Expr:
    """A rational function of the variables in normal form, if that is shorter."""
    if e.kind != "number" or e.shape or not e.ops <= _RATIONAL or not 1 < e.size <= 60:
        return e
    try:
        simple = rewrite.transform(Algebra().simplified(e), _neat)
    except (Undecided, Undefined):
        return e
    return simple if simple.size < e.size else e


def plain_name(quantity: Expr) -> str:
    """A quantity's name without its LaTeX."""
    letters = re.sub(r"\\(math\w+|text|operatorname)", "", quantity.value)
    return "_".join(re.findall(r"[^\W_]+|['*]", letters)) or "q"


def by_name(e: Expr) -> Expr:
    """``e`` with a variable in place of each named quantity."""
    if "quantity" not in e.ops:
        return e
    named = (part for part in walk(e) if part.op == "quantity" and part.kind == "number")
    return rewrite.replace(e, {part: var(plain_name(part), *part.shape) for part in named})


def _run(e: Expr) -> tuple[str, Expr, Expr]:
    """A recursion's name, its index, and the rest of it."""
    bound, outside, inside = OPERATORS[e.op].split(e.args)
    rest = node(e.op, *bound, *outside[:-1], num(0), *inside, value=e.value and 0)
    return bound[e.value or 0].value, outside[-1], rewrite.canonical(rest)


def _hidden_runs(e: Expr) -> set[str]:
    """The names of recursions that stand under a binder of their own name, which would capture a term."""
    found: set[str] = set()
    for part in (part for part in walk(e) if OPERATORS[part.op].binds and not part.ops.isdisjoint(_RUNS)):
        bound, _, inside = OPERATORS[part.op].split(part.args)
        found |= {x.value for x in bound} & {_run(run)[0] for run in walk(*inside) if run.op in _RUNS}
    return found


@dataclass(frozen=True)
class Symbols:
    """``meanings`` has what the variables that a proof brought in stand for, and ``labels`` names facts."""

    quantities: Mapping[Expr, Expr]
    sequences: frozenset[Expr]
    meanings: Mapping[str, Expr] = field(default_factory=dict)
    labels: Mapping[Expr, str] = field(default_factory=dict)
    _shown: dict[Expr, Expr] = field(default_factory=dict, compare=False, repr=False)

    @staticmethod
    def of(statement: Statement) -> Symbols:
        quantities = [e for e in walk(*statement.formulas) if e.op == "quantity"]
        uses = Counter([*(plain_name(e) for e in quantities), *statement.domains])
        named = (e for e in quantities if e.size > 3 and uses[plain_name(e)] == 1)
        runs = {_run(e)[::2] for e in walk(*statement.core().formulas) if e.op in _RUNS}
        names = [name for name, _ in runs]
        plain = (rest for name, rest in runs if names.count(name) == 1 and name not in statement.domains)
        return Symbols({rewrite.core(e): e for e in named}, frozenset(plain))

    def meaning(self, meanings: Mapping[str, Expr]) -> Symbols:
        known = {name: rewrite.substitute(e, self.meanings) for name, e in meanings.items()}
        return replace(self, meanings={**self.meanings, **known}, _shown={})

    def labelling(self, facts: Iterable[Expr], label: str) -> Symbols:
        return replace(self, labels={**self.labels, **dict.fromkeys(map(self.shown, facts), label)})

    def shown(self, e: Expr) -> Expr:
        if e not in self._shown:
            self._shown[e] = self._in_own_terms(e)
        return self._shown[e]

    def _in_own_terms(self, e: Expr) -> Expr:
        def term(part: Expr) -> Expr:
            if part.op not in _RUNS or _run(part)[2] not in self.sequences:
                return part
            name, index, _ = _run(part)
            return (
                part
                if name in hidden
                else node("term", node("fvar", *part.shape, value=name), index_form(index))
            )

        if "quantity" in e.ops:
            e = rewrite.transform(e, lambda part: part.args[0] if part.op == "quantity" else part)
        e = rewrite.replace(rewrite.substitute(e, self.meanings), dict(self.quantities))
        if not e.ops.isdisjoint(_RUNS):
            hidden = _hidden_runs(e)
            e = rewrite.transform(e, term)
        return rewrite.transform(e, lambda part: shortened(_neat(part)))

    def cited(self, fact: Expr) -> Expr | str:
        """A fact by its label, if it has one."""
        return self.labels.get(self.shown(fact), fact)

    def line(self, depth: int, words: Words) -> Line:
        shown = (self.shown(word) if isinstance(word, Expr) else word for word in words)
        return Line(depth, [within_reason(word) for word in shown if word != ""])


def within_reason(word: Expr | str) -> Expr | str:
    if isinstance(word, str):
        return word
    visible = by_name(word)
    return word if visible.size <= LONGEST_FORMULA else f"[a formula of {visible.size:,} symbols]"
