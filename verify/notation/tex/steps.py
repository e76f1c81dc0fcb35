"""One relation between two sides, as a condition of the claim language."""

from __future__ import annotations

from verify.notation.tex import binders, terms
from verify.notation.tex.brackets import closing, outer
from verify.notation.tex.cursor import sized
from verify.notation.tex.derivations import Chain
from verify.notation.tex.formulas import Parser, parser
from verify.notation.tex.glossary import Glossary
from verify.notation.tex.marks import Marks, shown
from verify.notation.tex.pieces import UNSTATED
from verify.notation.tex.terms import NUMBER, Term
from verify.notation.tex.tokens import Unreadable

_RATES = {"O": "bigO", "o": "littleo", "\\Theta": "Theta", "\\Omega": "Omega"}
_INFINITE = {"\\infty": "oo", "+\\infty": "oo", "-\\infty": "-oo"}


def step(glossary: Glossary, chain: Chain, left: Marks, relation: str, right: Marks) -> str:
    reader = parser(glossary)
    if relation in UNSTATED:
        raise Unreadable(f"the relation {relation} cannot be stated")
    if not left or not right:
        raise Unreadable(f"the {'right' if left else 'left'} side is missing")
    (left, before), (right, after) = _rate(reader, left), _rate(reader, right)
    a, b = (
        Term(_INFINITE[shown(x)]) if shown(x) in _INFINITE else reader.read(x) if x else Term("0")
        for x in (left, right)
    )
    if not (before or after):
        return sized(terms.compared(a, relation, b, reader.sizes))
    if not after or relation not in ("=", "\\le") or (before and (before[0], after[0]) != ("bigO", "bigO")):
        raise Unreadable("a rate is read only on the right of = or \\le")
    word, rate = after
    gap = terms.need(terms.added(a, "-", b, reader.sizes) if right else a, "a rate", NUMBER)
    approach = _approach(reader, chain)
    variable, in_rate = approach.partition(",")[0], glossary.variables(rate.text)
    if not chain.approach and variable not in (in_rate or glossary.variables(gap.text)):
        raise Unreadable(
            f"the rate {rate.text} may be about another variable than {variable}, which `as` names"
        )
    if relation == "\\le":
        if word in ("Theta", "Omega"):
            raise Unreadable(f"\\le before \\{word} is not understood")
        gap = terms.call("max", gap, "0")
    if before:
        gap = terms.added(terms.call("abs", gap), "+", terms.call("abs", before[1]), reader.sizes)
    pair = (rate, gap) if word == "Omega" else (gap, rate)
    return terms.call("bigO" if word == "Omega" else word, *pair, approach).text


def is_eventual(glossary: Glossary, chain: Chain, relation: str, right: Marks) -> bool:
    """Whether the words "as ..." beside a step without a rate may limit it to the end of the approach."""
    sides = chain.links()[0] if relation == "=" else [right]
    rates = {text for text in _RATES if text.lstrip("\\") not in glossary.declarations}
    return bool(chain.approach) and not any(mark.text in rates for side in sides for mark in side)


def _rate(reader: Parser, side: Marks) -> tuple[Marks, tuple[str, Term] | None]:
    """A side without the O(...) that is its last term, and that term."""
    for position, mark in outer(side):
        if mark.text in _RATES and side[position + 1 :] and side[position + 1].text == "(":
            last = closing(side, position + 1) == len(side) - 1
            name = mark.text.lstrip("\\")
            if (
                name not in reader.glossary.declarations
                and last
                and (not position or side[position - 1].text == "+")
            ):
                rate = terms.need(reader.read(side[position + 2 : -1]), "a rate", NUMBER)
                return side[: max(position - 1, 0)], (_RATES[mark.text], rate)
    return side, None


def _approach(reader: Parser, chain: Chain) -> str:
    if chain.approach:
        return ", ".join(binders.approach(reader, chain.approach))
    glossary, comment = reader.glossary, reader.glossary.approach
    if comment is None:
        raise Unreadable(
            "a rate needs its variable and point; add a comment such as `% lemmacheck: as T -> oo`"
        )
    point, side = glossary.text(comment), comment.text[-1]
    return f"{glossary.text(comment, part=comment.name)}, " + (
        f'{point[:-1]}, "{side}"' if side in "+-" else point
    )


def whole(glossary: Glossary, chain: Chain) -> list[str]:
    """Each step of a chain that serves as a hypothesis."""
    sides, relations = chain.links()
    if chain.doubt or not relations:
        raise Unreadable(chain.doubt or "it has no relation")
    found = [
        step(glossary, chain, left, "=" if relation.text == ":=" else relation.text, right)
        for left, relation, right in zip(sides, relations, sides[1:], strict=False)
    ]
    given = conditions(glossary, chain)
    return [f"implies({' and '.join(given)}, {text})" for text in found] if given else found


def conditions(glossary: Glossary, chain: Chain) -> list[str]:
    texts = (sized(parser(glossary).condition(marks)) for marks in chain.conditions)
    return [text for text in texts if text != "True"]
