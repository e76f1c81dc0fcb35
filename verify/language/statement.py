"""A statement: variables with domains, hypotheses and a conclusion."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from verify.language.domains import membership, variable_in
from verify.language.rewrite import core, fresh, substitute
from verify.language.shapes import ShapeError, describe
from verify.language.tree import Expr


@dataclass(frozen=True)
class Statement:
    """At every admissible point, the conclusion is defined and true.

    A point is admissible if each variable lies in its domain and every hypothesis is defined and true
    there. A domain may mention only the variables before it. The same class serves as the goal of a
    proof step.
    """

    variables: tuple[tuple[str, Expr], ...]
    hypotheses: tuple[Expr, ...]
    conclusion: Expr

    def __post_init__(self) -> None:
        known: set[str] = set()
        for name, domain in self.variables:
            if not name or domain.kind != "domain" or name in known or not domain.free <= known:
                raise ShapeError(f"{name} needs a name and one domain, in terms of the variables before it")
            known.add(name)
        for formula in self.formulas:
            if formula.kind != "truth":
                raise ShapeError(f"expected a condition, got {describe(formula)}")
            if not formula.free <= known:
                raise ShapeError(f"{min(formula.free - known)} has no domain")

    @property
    def domains(self) -> dict[str, Expr]:
        return dict(self.variables)

    @property
    def formulas(self) -> tuple[Expr, ...]:
        return (*self.hypotheses, self.conclusion)

    @property
    def ops(self) -> frozenset[str]:
        """Every operator that occurs, in the domains too."""
        return frozenset().union(*(e.ops for e in (*self.domains.values(), *self.formulas)))

    def variable(self, name: str) -> Expr:
        return variable_in(name, self.domains[name])

    def facts(self) -> list[Expr]:
        """All that is known at an admissible point: membership of the domains, then the hypotheses."""
        return [*_memberships(self.variables), *self.hypotheses]

    def showing(self, conclusion: Expr) -> Statement:
        return Statement(self.variables, self.hypotheses, conclusion)

    def assuming(self, *hypotheses: Expr) -> Statement:
        return Statement(
            self.variables, tuple(dict.fromkeys((*self.hypotheses, *hypotheses))), self.conclusion
        )

    def introducing(self, variable: Expr, domain: Expr) -> tuple[Statement, Expr]:
        """This statement with one more variable, and that variable, renamed if its name is taken."""
        new = variable_in(fresh(variable, self.domains).value, domain)
        return Statement((*self.variables, (new.value, domain)), self.hypotheses, self.conclusion), new

    def mapped(self, change: Callable[[Expr], Expr]) -> Statement:
        variables = tuple((name, change(domain)) for name, domain in self.variables)
        return Statement(variables, tuple(map(change, self.hypotheses)), change(self.conclusion))

    def core(self) -> Statement:
        return self.mapped(core)

    def fixing(self, values: Mapping[str, Expr]) -> Statement:
        """The special case in which some variables equal expressions in the variables before them.

        That each value lies in its variable's domain becomes a hypothesis.
        """

        def fixed(e: Expr) -> Expr:
            return core(substitute(e, values))

        variables = tuple((name, fixed(domain)) for name, domain in self.variables if name not in values)
        inside = [
            core(c) for name, domain in self.variables if name in values
            for c in membership(values[name], fixed(domain))
        ]  # fmt: skip
        return Statement(variables, (*inside, *map(fixed, self.hypotheses)), fixed(self.conclusion))

    def relevant(self) -> Statement:
        """Without the variables and hypotheses that share nothing with the conclusion. It implies this."""
        links = [domain.free | {name} for name, domain in self.variables] + [h.free for h in self.hypotheses]
        names = connected(self.conclusion.free, links)
        return Statement(
            tuple((name, domain) for name, domain in self.variables if name in names),
            tuple(h for h in self.hypotheses if h.free <= names),
            self.conclusion,
        )


@lru_cache(maxsize=2000)
def _memberships(variables: tuple[tuple[str, Expr], ...]) -> tuple[Expr, ...]:
    return tuple(c for name, domain in variables for c in membership(variable_in(name, domain), domain))


def connected(names: frozenset[str], links: Iterable[frozenset[str]]) -> frozenset[str]:
    """The names reached from the given ones through sets that overlap."""
    waiting = list(links)
    while touching := [link for link in waiting if link & names]:
        waiting = [link for link in waiting if not link & names]
        names = names.union(*touching)
    return names
