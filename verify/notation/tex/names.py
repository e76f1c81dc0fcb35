"""From a TeX symbol with its accents and scripts to a name of the claim language."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from verify.notation.tex.marks import ACCENTS, Mark, Marks, shown
from verify.notation.tex.tokens import Unreadable

_WORDS = {"+": "plus", "-": "minus", "*": "star", "\\prime": "prime", ",": "_", "\\infty": "inf", "/": "over"}
_WORDS |= {"\\max": "max", "\\min": "min", "\\dagger": "dagger"}
_WORDS |= {"(": "open", ")": "close", "[": "open", "]": "close"}
# Other names that a declaration may have used for a letter.
_VARIANTS = {
    "varepsilon": ("epsilon", "eps"), "epsilon": ("eps",), "varphi": ("phi",), "vartheta": ("theta",),
    "varrho": ("rho",), "lambda": ("lam",),
}  # fmt: skip


def letters(marks: Sequence[Mark]) -> set[str]:
    """All that stand in a formula, at any depth."""
    own = {mark.text.lstrip("\\") for mark in marks if mark.is_letter}
    return own.union(*(letters(arg) for mark in marks for arg in mark.args))


def _word(marks: Marks) -> str:
    """A script as part of a name. It is no identifier if the script cannot be one."""
    words = []
    for mark in marks:
        inner = "".join(map(_word, mark.args))
        if mark.text in ("_", *ACCENTS):
            words.append("_" + inner if mark.text == "_" else inner + mark.text[1:])
        elif mark.text == "^":
            words.append(inner if inner in ("star", "prime") else "up" + inner)
        else:
            word = mark.text.lstrip("\\") if mark.is_letter or mark.is_number else "?"
            words.append(_WORDS.get(mark.text, word))
    return "".join(words)


@dataclass(frozen=True)
class Symbol:
    """A letter or word with all that may belong to its name."""

    letter: Mark
    accents: tuple[str, ...] = ()
    below: Marks | None = None
    primes: int = 0
    above: Marks | None = None

    @property
    def bare(self) -> bool:
        return not self.accents and self.below is None and self.above is None and not self.primes

    @property
    def font(self) -> str:
        """One that can tell two symbols apart."""
        return "" if self.letter.font == "rm" else self.letter.font

    def indexed(self) -> tuple[Symbol, Marks]:
        """As a term of a sequence: the sequence, and the subscript or else the superscript."""
        if self.below is not None:
            return replace(self, below=None), self.below
        return replace(self, above=None), self.above or ()

    def names(self) -> list[str]:
        """Its name, then the other spellings that a declaration may have used."""
        below = [] if self.below is None else [_word(self.below)]
        raised = ["prime"] * self.primes
        if self.above is not None:
            word = _word(self.above)
            if word in ("star", "prime", "plus", "minus", "dagger"):
                raised.append(word)
            elif shown(self.above[:1] + self.above[-1:]) in ("()", "[]"):
                raised += ["at", _word(self.above[1:-1])]
            else:
                raised += ["up", word]
        letter = self.letter.text.lstrip("\\")
        found = []
        for base in (letter, *_VARIANTS.get(letter, ())):
            found.append("_".join([base, *self.accents, *below, *raised]))
            found.append("_".join([base, *below, *self.accents, *raised]))
            found.append("_".join([base, *self.accents, *raised, *below]))
            if below and below[0].isdigit():
                found.append("_".join([base + below[0], *self.accents, *raised]))
        return list(dict.fromkeys(found))

    def mentions(self) -> set[str]:
        """The letters in its scripts."""
        return letters([*(self.below or ()), *(self.above or ())])

    def __str__(self) -> str:
        text = shown([self.letter], fonts=True)
        for accent in self.accents:
            text = f"\\{accent}{{{text}}}"
        text += "'" * self.primes
        return text + "".join(f"{s}{{{shown(m)}}}" for s, m in (("_", self.below), ("^", self.above)) if m)


def symbol_at(marks: Sequence[Mark], position: int) -> tuple[Symbol, int] | None:
    """The symbol that begins here, and the position after it."""
    mark = marks[position]
    if mark.text in ACCENTS:
        inner = symbol_at(mark.args[0], 0) if mark.args[0] else None
        if inner is None or inner[1] < len(mark.args[0]):
            return None
        if mark.text == "\\bar" and shown(inner[0].above or ()).isdecimal():
            return None  # the mean of a power is not the power of the mean
        symbol = replace(inner[0], accents=(*inner[0].accents, mark.text[1:]))
    elif mark.is_letter:
        symbol = Symbol(mark)
    else:
        return None
    for position in range(position + 1, len(marks) + 1):  # noqa: B020
        text = marks[position].text if position < len(marks) else ""
        if text == "_" and symbol.below is None:
            symbol = replace(symbol, below=marks[position].args[0])
        elif text == "'" or (text == "^" and shown(marks[position].args[0]) == "\\prime"):
            symbol = replace(symbol, primes=symbol.primes + 1)
        elif text == "^" and symbol.above is None:
            symbol = replace(symbol, above=marks[position].args[0])
        else:
            break
    return symbol, position


def only_symbol(marks: Sequence[Mark]) -> Symbol | None:
    found = symbol_at(marks, 0) if marks else None
    return found[0] if found and found[1] == len(marks) else None


def declared_symbol(marks: Sequence[Mark]) -> Symbol:
    symbol = only_symbol(marks)
    if symbol is None or not symbol.names()[0].isidentifier():
        raise Unreadable(f"{shown(marks)} is not one symbol, so it cannot be a name")
    return symbol
