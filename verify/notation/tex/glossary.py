"""The names and hypotheses in force at one place of a paper, and the claim that a step makes with them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from numerics.errors import InputError
from verify.language.domains import variable_in
from verify.notation.construct import Row, Value, column
from verify.notation.tex.comments import Comment
from verify.notation.tex.marks import Marks, marks_of
from verify.notation.tex.names import Symbol, declared_symbol, symbol_at
from verify.notation.tex.terms import MATRIX, NUMBER, ROW, VECTOR, Term
from verify.notation.tex.tokens import Unreadable
from verify.notation.text.claimfile import declared_in
from verify.notation.text.parser import Reader, read_domain
from verify.notation.text.printer import to_text
from verify.notation.text.scope import Function, Scope, Terms
from verify.notation.text.syntax import Source, Syntax

FUNCTION, SEQUENCE = "function", "sequence"
Bound = Mapping[str, str]  # the domain of each variable of a sum, a quantifier or a definition
Table = dict[str, Any]

_FORMULA = re.compile(r"\$(\d+)\$")
_WORD = re.compile(r"(?<![\w.])[^\W\d]\w*")
_DOMAIN_WORD = re.compile(r'(^|")\s*\w+')
_QUANTIFIED = re.compile(r'(?:forall|exists)\(\s*(\w+)\s*,\s*"([^"]*)"')
_ARRAY = re.compile(r"(vector|matrix|symmetric|psd|pd|orthogonal|unit|simplex|function)\b", re.IGNORECASE)
_SIZE = re.compile(r"integer\s*(\[\s*[1-9]\d*|\(\s*\d+)\s*,")


def kind_of(value: Value) -> str:
    if isinstance(value, Row):
        return ROW
    return (NUMBER, VECTOR, MATRIX)[len(value.shape)] if value.kind == "number" else value.kind


def complaint(error: InputError) -> str:
    """Without its place in a claim that the author never saw."""
    return re.sub(r"^.*?column \d+: |^claim( step)?[^:]*: ", "", str(error).partition("\n")[0])


@dataclass
class Declaration:
    """``comments`` has several only for a sequence. ``heads`` are their parameters or indices.

    ``script`` is _ or ^ if the comment writes the index in that place.
    """

    kind: str
    order: int
    symbol: Symbol | None
    comments: list[Comment] = field(default_factory=list)
    heads: list[str] = field(default_factory=list)
    script: str = ""
    redeclared: bool = False


class Glossary:
    """``translate`` reads a formula of a comment, and ``assumed`` the display that a comment names."""

    def __init__(
        self,
        comments: Sequence[Comment],
        translate: Callable[[Glossary, Marks, Bound], Term],
        assumed: Callable[[Glossary, Comment], list[str]],
    ) -> None:
        self.translate, self.assumed = translate, assumed
        self.declarations: dict[str, Declaration] = {}
        self.assumptions = [(n, c) for n, c in enumerate(comments) if c.kind.startswith("assume")]
        self.approach = next((c for c in reversed(comments) if c.kind == "as"), None)
        self._entries: dict[str, Any] = {}
        self._mentions: dict[str, set[str]] = {}
        self._kinds: dict[str, str] = {}
        self._scopes: dict[frozenset[str], Scope] = {}
        self._active: list[str] = []
        heads = [
            (n, c, *_head(c))
            for n, c in enumerate(comments)
            if c.name and c.kind not in ("as", "assume label")
        ]
        fonts: dict[str, set[str]] = defaultdict(set)
        for _, _, name, symbol, _ in heads:
            fonts[name].add(symbol.font if symbol else "")
        for order, comment, name, symbol, head in heads:
            own = f"{name}_{symbol.font}" if symbol and symbol.font and len(fonts[name]) > 1 else name
            self._declare(own, order, comment, symbol, head)

    def _declare(self, name: str, order: int, comment: Comment, symbol: Symbol | None, head: str) -> None:
        old, new = self.declarations.get(name), Declaration(comment.kind, order, symbol)
        if old and old.kind == comment.kind == "sequence" and old.heads[-1].strip().isdecimal():
            new = old
        elif (
            old
            and old.kind == comment.kind
            and "".join(old.comments[0].text.split()) == "".join(comment.text.split())
        ):
            new.order, new.redeclared = old.order, old.redeclared
        else:
            new.redeclared = bool(old) and comment.kind != "let"
        new.comments.append(comment)
        new.script = head[0] if head.startswith(("_", "^")) else ""
        new.heads.append(head.removeprefix(new.script))
        self.declarations[name] = new

    # Names

    def name_of(self, symbol: Symbol) -> str | None:
        names = symbol.names()
        own = [f"{name}_{symbol.font}" for name in names if symbol.font]
        return next((name for name in (*own, *names) if name in self.declarations), None)

    def kind_in_force(self, symbol: Symbol) -> str:
        """The keyword that declares a symbol, if any does."""
        name = self.name_of(symbol)
        return self.declarations[name].kind if name else ""

    def is_free(self, name: str | None) -> bool:
        """Whether it is a variable of ``forall``."""
        return name in self.declarations and self.declarations[name].kind == "forall"

    def kind(self, name: str) -> str:
        if self.declarations[name].kind in ("sequence", "noise"):
            return SEQUENCE
        if name not in self._kinds:
            scope = self._scope([name])
            meaning = scope.meaning(name)
            assert meaning is not None and not isinstance(meaning, Terms)
            self._kinds[name] = FUNCTION if isinstance(meaning, Function) else kind_of(meaning)
        return self._kinds[name]

    def kind_of_terms(self, name: str) -> str:
        declaration = self.declarations[name]
        noise = declaration.kind == "noise"
        return kind_of(self.value(f"{name}[0]" if noise else self.text(declaration.comments[0]), {}))

    def value(self, text: str, bound: Bound) -> Value:
        """What the reader of the claim language makes of some text."""
        words = {word for part in (text, *bound.values()) for word in _WORD.findall(part)}
        scope = self._scope(words & (self.declarations.keys() - bound.keys()))
        try:
            for name, domain in bound.items():
                over = read_domain(Source(domain), scope)
                scope, _ = scope.binding("Sum", variable_in(name, over), over)
            syntax = Syntax(Source(text))
            return Reader(syntax, scope).value(syntax.root)
        except InputError as error:
            raise Unreadable(f"{complaint(error)}, in {text}") from None

    def sizes(self, text: str, bound: Bound) -> tuple[str, ...]:
        return tuple(map(to_text, column(self.value(text, bound)).shape))

    def is_random(self, text: str) -> set[str]:
        """The random variables on which some text depends."""
        return {
            n for n in self._closure(self._words(text)) if self.declarations[n].kind in ("random", "noise")
        }

    def variables(self, text: str) -> set[str]:
        """The variables of ``forall`` on which some text depends."""
        return set(filter(self.is_free, self._closure(self._words(text), domains=False)))

    def _scope(self, names: Iterable[str]) -> Scope:
        needed = frozenset(self._closure(names))
        if needed not in self._scopes:
            try:
                context = declared_in(self._table(needed), "claim")
                context.resolve()
            except InputError as error:
                found = re.match(r"claim, \w+\.(\w+)", str(error))
                culprit = self.declarations.get(found[1]) if found else None
                where = f"the comment at {culprit.comments[0].token.place}" if culprit else "a comment"
                raise Unreadable(f"in {where}: {complaint(error)}") from None
            self._scopes[needed] = context.scope
        return self._scopes[needed]

    # Comments as text

    def text(self, comment: Comment, bound: Bound | None = None, part: str | None = None) -> str:
        """The text of a comment, or a ``part`` of it, with its TeX translated."""
        text = comment.text if part is None else part
        variables = {**(bound or {}), **dict(_QUANTIFIED.findall(text))}

        def translated(found: re.Match[str]) -> str:
            term = self.translate(self, marks_of(comment.token.formulas[int(found[1])]), variables)
            return term.text if found[0] == text or term.text.isidentifier() else f"({term.text})"

        with _within(comment):
            return _FORMULA.sub(translated, text)

    def parameters(self, name: str) -> Bound:
        """In TeX, a parameter has the type of the variable of its name, and is otherwise a number."""
        names = [word.strip() for word in self.declarations[name].heads[0].split(",")]
        arrays = {x: self._entry(x) for x in names if self.is_free(x) and self.kind(x) in (VECTOR, MATRIX)}
        return dict.fromkeys(names, "real") | arrays

    def _entry(self, name: str) -> Any:
        """What a claim file would say of the name."""
        if name not in self._entries:
            if name in self._active:
                raise Unreadable(f"{name} is defined in terms of itself; a recursion is a sequence")
            declaration = self.declarations[name]
            comment = declaration.comments[0]
            self._active.append(name)
            try:
                if declaration.kind == "sequence":
                    self._entries[name] = self._sequence(declaration)
                else:
                    typed = declaration.kind == "define" and "$" in comment.text
                    self._entries[name] = self.text(comment, self.parameters(name) if typed else {})
            finally:
                self._active.pop()
        return self._entries[name]

    def _sequence(self, declaration: Declaration) -> Table:
        *starts, step = ("".join(head.split()) for head in declaration.heads)
        index = re.fullmatch(r"([^\W\d]\w*)\+1", step)
        first = int(starts[0]) if starts and starts[0].isdecimal() and len(starts[0]) < 10 else 0
        if not index or not starts or starts != [str(first + k) for k in range(len(starts))]:
            with _within(declaration.comments[0]):
                raise Unreadable(
                    "give the first terms in order and then the step, as in a[0] = 1; a[t + 1] = a[t]/2"
                )
        texts = [self.text(comment) for comment in declaration.comments[:-1]]
        following = self.text(declaration.comments[-1], {index[1]: "integer"})
        return {"index": index[1], "from": first, "start": texts, "next": following}

    def _words(self, text: str) -> set[str]:
        return self.declarations.keys() & _WORD.findall(text)

    def _mentioned(self, name: str) -> set[str]:
        if name not in self._mentions:
            entry, declaration = self._entry(name), self.declarations[name]
            if declaration.kind == "sequence":
                entry = " ".join([*entry["start"], entry["next"]])
            elif declaration.kind not in ("let", "define"):
                entry = _DOMAIN_WORD.sub("", entry)
            local = _WORD.findall(declaration.heads[-1])
            self._mentions[name] = self._words(entry).difference(local)
        return self._mentions[name]

    def _closure(self, names: Iterable[str], *, domains: bool = True) -> set[str]:
        found, waiting = set(), list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self._mentioned(name) if domains or not self.is_free(name) else ()
        return found

    def _table(self, names: Iterable[str]) -> Table:
        table: Table = defaultdict(dict)
        for name in sorted(names, key=lambda name: self.declarations[name].order):
            declaration = self.declarations[name]
            key = f"{name}({declaration.heads[0]})" if declaration.kind == "define" else name
            table[declaration.kind][key] = self._entry(name)
        return dict(table)

    # Claims

    @cached_property
    def hypotheses(self) -> list[tuple[str, set[str], int, Comment]]:
        """Each with the names that it speaks of."""
        found = []
        for order, comment in self.assumptions:
            with _within(comment):
                texts = self.assumed(self, comment) if comment.name else [self.text(comment)]
                for text in texts:
                    if kind_of(self.value(text, {})) != "truth":
                        raise Unreadable(f"{text} is no condition")
                    found.append((text, self._closure(self._words(text), domains=False), order, comment))
        return found

    @cached_property
    def _bearing(self) -> dict[str, set[str]]:
        """For each name, the variables whose domain says something of it, as ``real [mu, L]`` does."""
        found: dict[str, set[str]] = defaultdict(set)
        for name in filter(self.is_free, self.declarations):
            for other in self._closure(self._mentioned(name), domains=False):
                domain = self._entry(name)
                sized = _ARRAY.match(domain) or re.match(rf"\w+\(\s*{other}\s*[,)]", domain)
                is_size = sized and not domain.startswith(("real", "integer")) and self.is_free(other)
                if not (is_size and _SIZE.match(self._entry(other))):
                    found[other].add(name)
        return found

    def claim(self, show: str, conditions: Sequence[str]) -> Table:
        """The table of a claim file, with all that bears on the names of the step and nothing else."""
        names: set[str] = set()
        wanted = self._words(" ".join([show, *conditions]))
        while wanted - names:
            names = self._closure(wanted | names)
            wanted = {other for name in names for other in self._bearing.get(name, ())}
            wanted = wanted.union(*(spoken for _, spoken, _, _ in self.hypotheses if spoken & names))
        held = [h for h in self.hypotheses if h[1] <= names]
        for _, spoken, order, comment in held:
            for name in sorted(spoken):
                if self.declarations[name].redeclared and self.declarations[name].order > order:
                    raise Unreadable(
                        f"{name} was declared again after the hypothesis at {comment.token.place}, which may "
                        "or may not be about the new one; put that hypothesis inside its lemma or section"
                    )
        self._scope(names)
        assumed = list(dict.fromkeys([*(text for text, *_ in held), *conditions]))
        return {"id": "step", **self._table(names), "assume": assumed, "show": show}


@contextmanager
def _within(comment: Comment) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        placed = str(error).startswith("in the comment at")
        raise Unreadable(
            str(error) if placed else f"in the comment at {comment.token.place}: {error}"
        ) from None


def _head(comment: Comment) -> tuple[str, Symbol | None, str]:
    """The name that a comment declares, its symbol if it is in TeX, and its parameters or index."""
    name, *rest = re.split(r"[(\[]", comment.name, maxsplit=1)

    def symbol_of(found: re.Match[str]) -> Symbol:
        return declared_symbol(marks_of(comment.token.formulas[int(found[1])]))

    try:
        head = _FORMULA.sub(lambda found: symbol_of(found).names()[0], rest[0][:-1]) if rest else ""
        if not (formula := _FORMULA.fullmatch(name.strip())):
            return name.strip(), None, head
        if rest or comment.kind not in ("define", "sequence"):
            return symbol_of(formula).names()[0], symbol_of(formula), head
        marks = marks_of(comment.token.formulas[int(formula[1])])
        found = symbol_at(marks, 0) if marks else None
        if found is None or not (marks[found[1] :] or found[0].below or found[0].above):
            raise Unreadable("write the name with its arguments or its index")
        symbol, inside = found[0], marks[found[1] :]
        if not inside:
            head = "^" if symbol.below is None else "_"
            symbol, inside = symbol.indexed()
        head += "".join(mark.text.lstrip("\\") for mark in inside if mark.text not in "()")
        return symbol.names()[0], symbol, head
    except Unreadable as error:
        raise InputError(f"{comment.token.place}: {error}") from None
