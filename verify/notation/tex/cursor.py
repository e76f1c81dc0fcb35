"""A place in a formula that is being read, with what the parts of the parser share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from verify.notation.tex.brackets import closing
from verify.notation.tex.glossary import Bound, Glossary, kind_of
from verify.notation.tex.marks import Marks
from verify.notation.tex.names import Symbol
from verify.notation.tex.terms import UNSIZED, Term
from verify.notation.tex.tokens import Unreadable


@dataclass
class Usage:
    """What one formula did with its names.

    ``spellings`` has the symbol that stood for each. ``ranges`` has the sizes of what each index ran over,
    ``laws`` what stood under the means of each random variable, and ``indices`` the variables of the
    sums so far.
    """

    spellings: dict[str, Symbol] = field(default_factory=dict)
    ranges: dict[str, set[str]] = field(default_factory=dict)
    laws: dict[str, str] = field(default_factory=dict)
    indices: set[str] = field(default_factory=set)

    def meet(self, name: str, symbol: Symbol) -> None:
        other = self.spellings.setdefault(name, symbol)
        if (other.font, other.letter.text) != (symbol.font, symbol.letter.text):
            raise Unreadable(
                f"{other} and {symbol} would both be {name}; if they differ, declare each in TeX, as in "
                f"`% lemmacheck: forall ${other}$: ...; ${symbol}$: ...`"
            )


class Cursor(ABC):
    def __init__(self, glossary: Glossary, marks: Marks, bound: Bound, usage: Usage) -> None:
        self.glossary, self.marks, self.bound, self.usage = glossary, marks, bound, usage
        self.position = 0

    def peek(self, ahead: int = 0) -> str:
        position = self.position + ahead
        return self.marks[position].text if position < len(self.marks) else ""

    def take(self, *texts: str) -> str:
        found = self.peek() if self.peek() in texts else ""
        self.position += bool(found)
        return found

    def script(self, text: str) -> Marks | None:
        return self.marks[self.position - 1].args[0] if self.take(text) else None

    def scripts(self) -> tuple[Marks | None, Marks | None]:
        """The lower and the upper, in either order."""
        below, above = self.script("_"), self.script("^")
        return self.script("_") if below is None else below, above

    def bracketed(self) -> Marks:
        """What the bracket here encloses."""
        start, self.position = self.position, closing(self.marks, self.position) + 1
        return self.marks[start + 1 : self.position - 1]

    def sizes(self, term: Term) -> tuple[str, ...]:
        return self.glossary.sizes(sized(term.text), self.bound)

    def typed(self, text: str) -> Term:
        """A call, of the kind that the claim language gives it."""
        return Term(text, kind_of(self.glossary.value(sized(text), self.bound)))

    @abstractmethod
    def read(self, marks: Marks, bound: Bound | None = None, *, whole: bool = False) -> Term:
        """A formula, with further bound variables. With ``whole``, it may be a function or a set."""

    @abstractmethod
    def starts_factor(self) -> bool: ...

    @abstractmethod
    def condition(self, marks: Marks) -> str: ...

    @abstractmethod
    def factor(self) -> Term: ...

    @abstractmethod
    def factors(self) -> list[Term]:
        """Those that stand side by side here."""

    @abstractmethod
    def product(self) -> Term:
        """All before the next outer + or -."""

    @abstractmethod
    def powered(self, base: Term, exponent: Marks) -> Term: ...


def sized(text: str) -> str:
    if UNSIZED in text:
        raise Unreadable("the size of the identity, or of the vector of ones, is not given; write it as I_d")
    return text
