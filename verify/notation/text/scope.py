"""The names that a formula can use: declarations, resolved on demand, and bound variables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

from verify.language.shapes import ShapeError, same_shape
from verify.language.tree import Expr, Shape, var
from verify.notation import caps
from verify.notation.construct import Value, local
from verify.notation.text.syntax import LocatedError

# These may use their own variable beside a declared one of its name, which an abbreviation then means.
_SIDE_BY_SIDE = ("Sum", "Product", "forall", "exists")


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
    """The names of one claim. Each is worked out when first needed, so their order does not matter.

    ``callable`` tells, without working a name out, whether it is a function or a sequence.
    ``abbreviations`` gives each one the others that it mentions.
    """

    pending: dict[str, Callable[[], Meaning]] = field(default_factory=dict)
    meanings: dict[str, Meaning] = field(default_factory=dict)
    domains: dict[str, Expr] = field(default_factory=dict)
    laws: dict[str, Expr] = field(default_factory=dict)
    callable: dict[str, Callable[[], bool]] = field(default_factory=lambda: defaultdict(lambda: bool))
    abbreviations: dict[str, set[str]] = field(default_factory=dict)
    unbound: dict[str, LocatedError] = field(default_factory=dict)
    active: list[str] = field(default_factory=list)
    serial: Iterator[int] = field(default_factory=lambda: count(1))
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

    def forget(self) -> None:
        """Have every name worked out afresh."""
        for table in (self.meanings, self.domains, self.laws):
            table.clear()
        self.expanded = 0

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
    """``bound`` maps names as written to their meanings here.

    ``integers`` and ``ranges`` are about bound variables, by their names in the tree. ``hiding`` has the
    names whose declared meaning an abbreviation cannot bring here, each with the binder that hides it.
    """

    declared: Declarations
    bound: Mapping[str, Meaning] = field(default_factory=dict)
    integers: frozenset[str] = frozenset()
    ranges: Mapping[str, Expr] = field(default_factory=dict)
    hiding: Mapping[str, str] = field(default_factory=dict)
    abbreviating: bool = False

    @property
    def laws(self) -> dict[str, Expr]:
        """Of all that is random here."""
        return self.declared.laws | {name: over for name, over in self.ranges.items() if over.kind == "law"}

    def meaning(self, name: str) -> Meaning | None:
        return self.bound[name] if name in self.bound else self.declared.meaning(name)

    def is_integer(self, variable: Expr) -> bool:
        domain = self.declared.domains.get(variable.value)
        return variable.value in self.integers or (domain is not None and domain.op == "integers")

    def binding(self, word: str, like: Expr, over: Expr | None = None) -> tuple[Scope, Expr]:
        """The scope inside a binder of a new variable, which ranges ``over`` a domain or a law if given."""
        new, name = local(like, next(self.declared.serial)), like.value
        inner = replace(self, bound={**self.bound, name: new})
        if word not in _SIDE_BY_SIDE or name in self.declared.abbreviations:
            inner = replace(inner, hiding={**self.hiding, name: word})
        if over is not None and over.op == "integers":
            inner = replace(inner, integers=self.integers | {new.value})
        if over is not None:
            inner = replace(inner, ranges={**self.ranges, new.value: over})
        return inner, new

    def varying(self, word: str, name: str, shape: Shape = ()) -> tuple[Scope, Expr]:
        """The scope in which a variable varies. If it is declared, it varies inside abbreviations too."""
        declared = self.declared
        skipped = name not in self.bound and (name in declared.abbreviations or name in declared.active)
        known = None if skipped else self.meaning(name)
        if not isinstance(known, Expr) or known.op != "var" or not same_shape(known.shape, shape):
            return self.binding(word, var(name, *shape))
        if name in self.bound:
            return replace(self, hiding={**self.hiding, name: word}), known
        if name in declared.laws and word != "diff":
            raise ShapeError(f"{name} is random, so {word} cannot vary it; rename the one that varies")
        return self, known

    def counting(self, index: str) -> tuple[Scope, Expr]:
        """The scope of a step, and its index."""
        scope, t = self.varying("the sequence", index)
        return replace(scope, integers=scope.integers | {t.value}), t

    def range_of(self, variable: Expr) -> Expr | None:
        """The domain or the law of a function variable."""
        name, declared = variable.value, self.declared
        return {**declared.domains, **declared.laws, **self.ranges}.get(name)

    def check_visible(self, source: str, mentioned: Collection[str]) -> None:
        """Refuse to bring declared names from an abbreviation or a law under a binder that hides one."""
        for name in sorted(self.hiding.keys() & mentioned):
            raise ShapeError(
                f"{source} mentions the declared {name}, and {self.hiding[name]} binds another {name}; write "
                f"{source} out if they are the same, or rename the bound one if they are not"
            )
