"""A statement typeset with the names from its author's ``let`` and ``define``, and their definitions.

Reading a claim writes those names out. Here a part gets a name back only if it is that name's formula, so
the result says just what the statement says.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from verify.language.operators import OPERATORS
from verify.language.rewrite import rebuild
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, node, rational, walk
from verify.notation.tex.latex import StatementLatex, fenced, statement_latex, to_latex
from verify.notation.tex.latex_names import name_latex

# A name, its parameters and its formula.
Definition: TypeAlias = tuple[str, tuple[str, ...], Expr]


def _bound(e: Expr) -> set[str]:
    return {x.value for x in OPERATORS[e.op].split(e.args)[0]}


def _arguments(parameters: Sequence[str], body: Expr, e: Expr) -> list[Expr] | None:
    """The values of the parameters at which the body is ``e``."""
    values: dict[str, Expr] = {}
    waiting, seen, inner = [(body, e)], set(), set()
    while waiting:
        pattern, part = pair = waiting.pop()
        if pair in seen:
            continue
        seen.add(pair)
        if pattern.free.isdisjoint(parameters):
            fits = pattern is part
        elif pattern.op == "var":
            fits = values.setdefault(pattern.value, part) is part and pattern.shape == part.shape
        else:
            fits = (pattern.op, pattern.value, len(pattern.args)) == (part.op, part.value, len(part.args))
            inner |= _bound(pattern)
            waiting += zip(pattern.args, part.args, strict=False)
        if not fits:
            return None
    captured = any(value.free & inner for value in values.values())
    return None if captured or len(values) < len(parameters) else [values[name] for name in parameters]


class _Naming:
    def __init__(self, statement: Statement, definitions: Sequence[Definition]) -> None:
        parts = walk(*statement.domains.values(), *statement.formulas)
        taken = {name_latex(e.value) for e in parts if e.op in ("var", "fvar")}
        self.declared = frozenset(statement.domains)
        # A number or a variable would be given its other name wherever it stands.
        usable = (d for d in definitions if d[2].args and d[2].op != "var" and rational(d[2]) is None)
        self.definitions = sorted(
            (d for d in usable if name_latex(d[0]) not in taken), key=lambda d: -d[2].size
        )
        self.labels: set[str] = set()
        self.used: list[Definition] = []
        self.done: dict[tuple[Expr, frozenset[str]], Expr] = {}

    def named(self, e: Expr, hidden: frozenset[str] = frozenset()) -> Expr:
        """``hidden`` has the declared names that stand for something else here."""
        if (e, hidden) not in self.done:
            label = self._label(e, hidden)
            self.done[e, hidden] = node("quantity", e, value=label) if label else self.within(e, hidden)
        return self.done[e, hidden]

    def within(self, e: Expr, hidden: frozenset[str]) -> Expr:
        hidden |= _bound(e) & self.declared
        return rebuild(e, [self.named(a, hidden) for a in e.args])

    def _label(self, e: Expr, hidden: frozenset[str]) -> str:
        for name, parameters, body in self.definitions:
            values = _arguments(parameters, body, e)
            if values is not None and hidden.isdisjoint(body.free - set(parameters)):
                self.used += [(name, parameters, body)] * ((name, parameters, body) not in self.used)
                label = _applied(name, [to_latex(self.named(value, hidden)) for value in values])
                self.labels.add(label)
                return label
        return ""


def _applied(name: str, arguments: Sequence[str]) -> str:
    # With braces, the label is taken as LaTeX and not as an identifier.
    return f"{{{name_latex(name)}}}" + (fenced(", ".join(arguments)) if arguments else "")


def named_latex(statement: Statement, definitions: Sequence[Definition]) -> StatementLatex | None:
    """None if no name applies."""
    if not definitions:
        return None
    naming, equations = _Naming(statement, definitions), []
    try:
        hypotheses, conclusion = (
            tuple(map(naming.named, statement.hypotheses)),
            naming.named(statement.conclusion),
        )
        for name, parameters, body in naming.used:  # the list grows by the names that these use
            formula = to_latex(naming.within(body, naming.declared.intersection(parameters)))
            equations.append(f"{_applied(name, list(map(name_latex, parameters)))} := {formula}")
    except (ShapeError, RecursionError):  # such as a name for half of a joint mean
        return None
    if not equations:
        return None
    latex = statement_latex(replace(statement, hypotheses=hypotheses, conclusion=conclusion))
    others = (text for text in latex.definitions if text.partition(" := ")[0] not in naming.labels)
    return replace(latex, definitions=(*dict.fromkeys(equations), *others))
