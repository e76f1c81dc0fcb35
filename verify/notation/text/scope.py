"""The names that a formula can use: declarations, resolved on demand, and bound variables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from verify.language.rewrite import fresh
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, node
from verify.notation import caps
from verify.notation.construct import Value
from verify.notation.text.syntax import LocatedError

# A name that an abbreviation leaves for a binder at its place of use carries this prefix in the tree.
OPEN = "?"


@dataclass(frozen=True)
class Function:
    """A defined function, as a map from arguments to its value."""

    at: Callable[..., Expr]


@dataclass(frozen=True)
class Terms:
    """A sequence, as a map from an index to its term."""

    at: Callable[[Expr], Expr]


Meaning = Value | Function | Terms


@dataclass
class Declarations:
    """The names of one claim. Each is worked out when first needed, so their order does not matter."""

    pending: dict[str, Callable[[], Meaning]] = field(default_factory=dict)
    meanings: dict[str, Meaning] = field(default_factory=dict)
    domains: dict[str, Expr] = field(default_factory=dict)
    laws: dict[str, Expr] = field(default_factory=dict)
    abbreviations: set[str] = field(default_factory=set)
    unbound: dict[str, LocatedError] = field(default_factory=dict)
    active: list[str] = field(default_factory=list)
    expanded: int = 0

    @property
    def names(self) -> set[str]:
        return {*self.pending, *self.meanings}

    def meaning(self, name: str) -> Meaning | None:
        if name not in self.meanings and name in self.pending:
            self.enter(name)
            self.meanings[name] = self.pending[name]()
            self.active.pop()
        return self.meanings.get(name)

    def enter(self, name: str) -> None:
        if name in self.active:
            cycle = " -> ".join([*self.active[self.active.index(name) :], name])
            raise ShapeError(f"{name} is defined in terms of itself ({cycle}); a recursion is a sequence")
        self.active.append(name)

    def spend(self, nodes: int) -> None:
        self.expanded += nodes
        if self.expanded > caps.EXPANDED_NODES:
            raise ShapeError(f"definitions expand beyond the limit of {caps.EXPANDED_NODES:,} operations")


@dataclass(frozen=True)
class Scope:
    """``bound`` maps names as written to their meanings here. ``taken`` holds their names in the tree."""

    declared: Declarations
    bound: Mapping[str, Meaning] = field(default_factory=dict)
    taken: frozenset[str] = frozenset()
    integers: frozenset[str] = frozenset()
    abbreviating: bool = False

    def meaning(self, name: str) -> Meaning | None:
        return self.bound[name] if name in self.bound else self.declared.meaning(name)

    def is_integer(self, variable: Expr) -> bool:
        domain = self.declared.domains.get(variable.value)
        return variable.value in self.integers or (domain is not None and domain.op == "integers")

    def binding(self, like: Expr, *, integer: bool = False) -> tuple[Scope, Expr]:
        """A scope with a new variable, written as ``like`` is, that can capture no other."""
        new = fresh(like, self.taken | self.declared.names | frozenset().union(*(n.free for n in like.args)))
        integers = self.integers | {new.value} if integer else self.integers
        bound = {**self.bound, like.value: new}
        return replace(self, bound=bound, taken=self.taken | new.free, integers=integers), new

    def varying(self, name: str) -> tuple[Scope, Expr]:
        """A scope in which this scalar varies. If it is declared, it varies inside abbreviations too."""
        declared = self.declared
        known = None if name in declared.abbreviations or name in declared.active else self.meaning(name)
        if isinstance(known, Expr) and known.op == "var" and not known.shape and name not in declared.laws:
            return self, known
        return self.binding(node("var", value=name))
