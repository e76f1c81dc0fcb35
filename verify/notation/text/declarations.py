"""The declarations of a claim: variables, random variables, abbreviations, functions and sequences."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from numerics.errors import InputError
from verify.language.domains import variable_in
from verify.language.rewrite import fresh
from verify.language.shapes import ShapeError, describe
from verify.language.statement import Statement
from verify.language.tree import Expr, node, var, walk
from verify.notation import caps, construct
from verify.notation.text.calls import named
from verify.notation.text.parser import Reader, read_domain, read_formula
from verify.notation.text.scope import Declarations, Function, Meaning, Scope, Terms
from verify.notation.text.syntax import RESERVED, Source, Syntax


def check_name(name: str, place: str) -> str:
    if not name.isidentifier() or name in RESERVED:
        raise InputError(f"{place}: {name[:40]!r} cannot be a name; use letters, digits and _, as in x_1")
    return name


class Claim:
    """Collects declarations in any order, and then reads the statement that uses them."""

    def __init__(self) -> None:
        self.declared = Declarations()
        self.scope = Scope(self.declared)

    def _declare(self, name: str, place: str, meaning: Callable[[], Meaning]) -> None:
        if check_name(name, place) in self.declared.pending:
            raise InputError(f"{place}: {name} is declared twice; give one of them another name")
        if len(self.declared.pending) >= caps.DECLARATIONS:
            raise InputError(f"{place}: the claim exceeds the limit of {caps.DECLARATIONS:,} declarations")
        self.declared.pending[name] = meaning

    def _fixed(self, e: Expr, source: Source) -> Expr:
        """``e``, which must not be random."""
        for name in sorted(e.free.intersection(self.declared.laws)):
            found = re.search(rf"\b{name}\b", source.text)
            at = found.start() if found else 0
            raise source.error(at, f"{name} is random, so it can stand only inside E(...) or P(...)")
        return e

    def variable(self, name: str, source: Source, *, random: bool) -> None:
        def meaning() -> Expr:
            domain = self._fixed(read_domain(source, self.scope), source)
            if random and domain.kind != "law":
                raise source.error(0, "expected a distribution such as normal(0, 1); a domain goes in forall")
            if not random and domain.kind != "domain":
                raise source.error(0, "expected a domain such as real (0, oo); a distribution goes in random")
            (self.declared.laws if random else self.declared.domains)[name] = domain
            return variable_in(name, domain)

        self._declare(name, source.place, meaning)

    def given(self, name: str, domain: Expr, place: str, *, random: bool) -> None:
        """A variable whose domain or law is already a tree."""

        def meaning() -> Expr:
            for other in sorted(domain.free):
                self.declared.meaning(other)
            if random and not domain.free.isdisjoint(self.declared.laws):
                raise InputError(f"{place}: random variables are independent, so a law cannot mention one")
            (self.declared.laws if random else self.declared.domains)[name] = domain
            return variable_in(name, domain)

        if domain.kind != ("law" if random else "domain"):
            wanted = "a distribution such as Normal(0, 1)" if random else "a domain such as Real.above(0)"
            raise InputError(f"{place}: expected {wanted}, got {describe(domain)}")
        self._declare(name, place, meaning)

    def abbreviation(self, name: str, source: Source) -> None:
        syntax = Syntax(source)
        reader = Reader(syntax, replace(self.scope, abbreviating=True))
        self._declare(name, source.place, lambda: reader.value(syntax.root))
        self.declared.abbreviations.add(name)

    def function(self, name: str, parameters: Sequence[str], source: Source) -> None:
        syntax = Syntax(source)
        if len({check_name(p, source.place) for p in parameters}) < len(parameters):
            raise InputError(f"{source.place}: the parameters of {name} need different names")
        # A parameter has the shape of its argument, so the body is read once for each list of shapes.
        bodies: dict[object, tuple[list[str], Expr]] = {}

        def at(*args: Expr) -> Expr:
            if len(args) != len(parameters) or any(a.kind != "number" for a in args):
                raise ShapeError(f"write it as {name}({', '.join(parameters)}), with a value for each")
            shapes = tuple(a.shape for a in args)
            if shapes not in bodies:
                sizes = frozenset().union(*(n.free for shape in shapes for n in shape))
                scope, names = replace(self.scope, taken=sizes), []
                for parameter, shape in zip(parameters, shapes, strict=True):
                    scope, x = scope.binding(var(parameter, *shape))
                    names.append(x.value)
                self.declared.enter(name)
                bodies[shapes] = names, Reader(syntax, scope).expr(syntax.root)
                self.declared.active.pop()
            names, body = bodies[shapes]
            self.declared.spend(sum(1 for _ in walk(body)))
            return construct.called(body, dict(zip(names, args, strict=True)))

        self._declare(name, source.place, lambda: Function(at))
        self.declared.meanings[name] = Function(at)

    def sequence(
        self, name: str, index: str, *, first: Source, start: Source, step: Source, exact: bool
    ) -> None:
        def meaning() -> Terms:
            begin, value = read_formula(first, self.scope), read_formula(start, self.scope)
            scope, t = self.scope.varying(check_name(index, step.place))
            a = fresh(var(name, *value.shape), {t.value})

            def current(k: Expr) -> Expr:
                if k is not t:
                    raise ShapeError(
                        f"the step gives {name}[{index} + 1] from {name}[{index}] alone; for a longer memory "
                        f"make {name} a vector"
                    )
                return a

            scope = replace(scope, bound={**scope.bound, name: Terms(current)}, integers=frozenset([t.value]))
            following = read_formula(step, scope)
            try:
                if exact:
                    node("recur", a, t, value, begin, begin, following)  # checks the shapes
                    return Terms(
                        lambda k: named(node("recur", a, t, value, begin, k, following), name, index)
                    )
                domain = named(node("sequences", a, t, value, begin, following), name, index)
            except ShapeError as error:
                raise step.error(0, f"the start and the step do not fit: {error}") from None
            self.declared.domains[name] = self._fixed(domain, step)
            return Terms(lambda k: node("call", variable_in(name, domain), k))

        if index == name:
            raise InputError(f"{step.place}: the index needs another name than the sequence")
        self._declare(name, step.place, meaning)

    def formula(self, source: Source) -> Expr:
        return self._fixed(read_formula(source, self.scope), source)

    def condition(self, source: Source) -> Expr:
        e = self.formula(source)
        if e.kind != "truth":
            raise source.error(0, f"expected a condition, got {describe(e)}; compare it with ==, <= or <")
        return e

    def resolve(self) -> None:
        """Work out every declaration, used or not."""
        for name in self.declared.pending:
            self.declared.meaning(name)

    def statement(self, hypotheses: Sequence[Source], conclusion: Source) -> Statement:
        self.resolve()
        assumed, shown = tuple(map(self.condition, hypotheses)), self.condition(conclusion)
        return Statement(tuple(self.declared.domains.items()), assumed, shown)
