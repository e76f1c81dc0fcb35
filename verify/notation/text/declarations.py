"""The declarations of a claim: variables, random variables, abbreviations, functions and sequences."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from numerics.errors import InputError
from verify.language.domains import FUNCTION_DOMAINS, variable_in
from verify.language.operators import OPERATORS
from verify.language.rewrite import substitute
from verify.language.shapes import ShapeError, describe
from verify.language.statement import Statement
from verify.language.tree import Expr, node, var, walk
from verify.notation import caps
from verify.notation.binding import RUNS, called, check_used, finished, plain_mean
from verify.notation.construct import OPEN, local, written
from verify.notation.oracles import check_oracles, with_line_minimisers
from verify.notation.text.noise import Noise
from verify.notation.text.parser import Reader, holds_functions, read_domain, read_formula
from verify.notation.text.printer import check_names
from verify.notation.text.scope import Declarations, Function, Meaning, Scope, Terms
from verify.notation.text.sequences import Declared, Sequences
from verify.notation.text.syntax import RESERVED, Source, Syntax
from verify.notation.ties import check_ties


def check_name(name: str, place: str) -> str:
    if not name.isidentifier() or name in RESERVED:
        raise InputError(f"{place}: {name[:40]!r} cannot be a name; use letters, digits and _, as in x_1")
    return name


class Context:
    """Collects declarations in any order, and then reads the statement that uses them."""

    def __init__(self) -> None:
        self.declared = Declarations()
        self.scope = Scope(self.declared)
        self.sequences = Sequences(self.scope)
        self.indices: set[str] = set()
        self.noises: list[Noise] = []
        self.bodies: list[tuple[str, list[Expr], Expr]] = []

    def _declare(self, name: str, place: str, meaning: Callable[[], Meaning]) -> None:
        if check_name(name, place) in self.declared.pending:
            raise InputError(f"{place}: {name} is declared twice; give one of them another name")
        if len(self.declared.pending) >= caps.DECLARATIONS:
            raise InputError(f"{place}: the claim exceeds the limit of {caps.DECLARATIONS:,} declarations")
        self.declared.pending[name] = meaning

    def _fixed(self, e: Expr, source: Source) -> Expr:
        """A whole formula or domain, which must not be random."""
        try:
            e = finished(e, self.declared.laws)
            check_oracles(e, self.declared.domains)
        except ShapeError as error:
            raise source.error(0, str(error)) from None
        for name in sorted(e.free.intersection(self.declared.laws)):
            found = re.search(rf"\b{name}\b", source.text)
            at = found.start() if found else 0
            raise source.error(at, f"{name} is random, so it can stand only inside E, P, Var or Cov")
        return e

    def variable(self, name: str, source: Source, *, random: bool) -> None:
        def meaning() -> Expr:
            domain = self._fixed(read_domain(source, self.scope), source)
            if random and (domain.kind != "law" or OPERATORS[domain.op].of_functions):
                raise source.error(0, "expected a distribution such as normal(0, 1); a domain goes in forall")
            if not random and domain.kind != "domain":
                raise source.error(0, "expected a domain such as real (0, oo); a distribution goes in random")
            (self.declared.laws if random else self.declared.domains)[name] = domain
            return variable_in(name, domain)

        self._declare(name, source.place, meaning)
        self.declared.callable[name] = lambda: holds_functions(source)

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
        self.declared.callable[name] = lambda: domain.op in FUNCTION_DOMAINS

    def abbreviation(self, name: str, source: Source) -> None:
        syntax = Syntax(source)
        reader = Reader(syntax, replace(self.scope, abbreviating=True))
        self._declare(name, source.place, lambda: reader.value(syntax.root))
        self.declared.abbreviations[name] = set()

        def is_function() -> bool:
            other = reader.word(syntax.root)
            return isinstance(syntax.root, ast.Lambda) or (other is not None and self._is_alias(name, other))

        self.declared.callable[name] = is_function

    def _is_alias(self, name: str, other: str) -> bool:
        """Whether an abbreviation that is just another name stands for a function."""
        self.declared.enter(f"{name}()")
        found = self.declared.callable[other]()
        self.declared.active.pop()
        return found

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
            if (key := (self.sequences.drafting, shapes)) not in bodies:
                scope, variables = self.scope, []
                for parameter, shape in zip(parameters, shapes, strict=True):
                    scope, x = scope.binding(f"{name}(...)", var(parameter, *shape))
                    variables.append(x)
                self.declared.enter(name)
                body = Reader(syntax, scope).expr(syntax.root)
                self.declared.active.pop()
                for x in variables:
                    check_used(f"{name}(...)", x, [body])
                bodies[key] = [x.value for x in variables], body
                self.bodies.append((name, variables, body))
            names, body = bodies[key]
            self.declared.spend(sum(1 for _ in walk(body)))
            return called(body, dict(zip(names, args, strict=True)))

        self._declare(name, source.place, lambda: Function(at))
        self.declared.callable[name] = lambda: True

    def sequence(self, name: str, sequence: Declared, *, exact: bool) -> None:
        place = sequence.step.place
        if check_name(sequence.index, place) == name:
            raise InputError(f"{place}: the index needs another name than the sequence")
        self._declare(
            name, place, lambda: self.sequences.meaning(name) if exact else self._bounded(name, sequence)
        )
        self.declared.callable[name] = lambda: True
        self.indices.add(sequence.index)
        if exact:
            self.sequences.declared[name] = sequence

    def _bounded(self, name: str, sequence: Declared) -> Terms:
        """A variable that ranges over the sequences below a step."""
        index, step = sequence.index, sequence.step
        if sequence.starts[1:]:
            raise step.error(0, "a sequence with next_at_most has one starting term")
        begin, value = (read_formula(source, self.scope) for source in (sequence.first, *sequence.starts))
        scope, t = self.scope.counting(index)
        a = local(var(name, *value.shape), next(self.declared.serial))

        def current(k: Expr) -> Expr:
            if k is not t:
                raise ShapeError(f"next_at_most bounds {name}[{index} + 1] from {name}[{index}] alone")
            return a

        following = read_formula(step, replace(scope, bound={**scope.bound, name: Terms(current)}))
        try:
            domain = node("sequences", a, t, value, begin, following)
        except ShapeError as error:
            raise step.error(0, f"the start and the step do not fit: {error}") from None
        self.declared.domains[name] = domain = self._fixed(domain, step)
        return Terms(lambda k: node("call", variable_in(name, domain), k))

    def noise(self, name: str, source: Source) -> None:
        self.noises.append(Noise(name, source, self.scope, self.indices, lambda e: self._fixed(e, source)))
        self._declare(name, source.place, self.noises[-1].meaning)
        self.declared.callable[name] = lambda: True

    def hint(self, source: Source) -> Expr:
        """A formula that may mention random variables, and the index of the sequences as a new variable."""
        try:
            e = finished(read_formula(source, replace(self.scope, abbreviating=True)), self.declared.laws)
        except ShapeError as error:
            raise source.error(0, str(error)) from None
        indices = {sequence.index for sequence in self.sequences.declared.values()}
        for name in sorted({written(name) for name in e.free if name.startswith(OPEN)} - indices):
            raise self.declared.unbound[name]
        return substitute(e, {OPEN + name: var(name) for name in indices})

    def formula(self, source: Source) -> Expr:
        return self._fixed(read_formula(source, self.scope), source)

    def condition(self, source: Source) -> Expr:
        e = self.formula(source)
        if e.kind != "truth":
            raise source.error(0, f"expected a condition, got {describe(e)}; compare it with ==, <= or <")
        return e

    def resolve(self) -> None:
        """Work out every declaration, used or not."""
        if self.sequences.declared:
            self.sequences.draft()
        for name in self.declared.pending:
            self.declared.meaning(name)

    def definitions(self) -> Iterator[tuple[str, tuple[str, ...], Expr]]:
        """The name, parameters and formula of each abbreviation and function that was read."""
        short = [(name, self.declared.meanings.get(name)) for name in self.declared.abbreviations]
        for name, variables, body in [*((n, [], e) for n, e in short if isinstance(e, Expr)), *self.bodies]:
            parameters = tuple(written(x.value) for x in variables)
            unbound = {n: var(written(n)) for n in body.free if n.startswith(OPEN)}
            if body.kind not in ("number", "truth") or {*body.free, *map(written, unbound)} & {*parameters}:
                continue
            plain = {x.value: var(p, *x.shape) for x, p in zip(variables, parameters, strict=True)}
            # A parameter is not random, whatever its name.
            laws = {n: law for n, law in self.declared.laws.items() if n not in parameters}
            with suppress(ShapeError):
                yield name, parameters, finished(substitute(body, unbound | plain), laws)

    def statement(self, hypotheses: Sequence[Source], conclusion: Source) -> Statement:
        self.resolve()
        assumed, shown = tuple(map(self.condition, hypotheses)), self.condition(conclusion)
        radii = [r for noise in self.noises for r in noise.radii()]
        formulas = (*assumed, shown, *radii, *self.declared.domains.values())
        assumed += tuple(h for noise in self.noises for h in noise.hypotheses(formulas))
        statement = Statement(tuple(self.declared.domains.items()), assumed, shown)
        used = {e.args[0].value for e in walk(*formulas) if e.op in RUNS}
        runs = (run for name in sorted(used) for run in self.sequences.as_written.get(name, ()))
        return unambiguous(statement, self.indices, [plain_mean(run, self.declared.laws) for run in runs])


def unambiguous(
    statement: Statement, indices: Collection[str] = (), beside: Sequence[Expr] = ()
) -> Statement:
    """The statement with what it leaves unsaid, unless the whole of it shows a second reading."""
    check_ties(statement, indices, beside)
    check_names(statement)
    return with_line_minimisers(statement)
