"""A display as chains of relations, with the conditions and remarks that stand beside them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile, zip_longest

from verify.notation.tex import remarks
from verify.notation.tex.brackets import outer, split
from verify.notation.tex.formulas import RUN_ON, run_on, shared_ends
from verify.notation.tex.marks import BREAK, FAULT, GAP, PROSE, Mark, Marks, shown
from verify.notation.tex.names import letters
from verify.notation.tex.pieces import (
    ARROWS,
    LINKS,
    OPERATORS,
    PUNCTUATION,
    TENDING,
    is_aside,
    is_list_of_names,
    joined,
    may_be_claim,
    pieces_of,
    tends,
    worded,
)

_OTHER_ARROWS = re.compile(
    r"\\(impliedby|leadsto|(n|x|Long)?(Left|Right|Up|Down)(right|down)?arrow|Longleftarrow)"
)
_SEVERAL = "it is unclear which of the relations beside it belong to the equivalence"
QUANTIFIED = "the quantifier or condition may belong to one side of the arrow alone"
_CASES = "the rows have different conditions, so they may be cases and no chain; give each its left side"
_COLUMNS = ("align", "flalign", "alignat")
_UNCLEAR = "it is unclear whether one part continues another; add punctuation, \\cdot or a left side"
_FOR = re.compile(r"\bfor(?: all| every| any| each)?\b")
_END_OF_PROOF = ("\\blacksquare", "\\square", "\\Box")
_FURTHER = "what follows the gap may be a further condition or a claim; join conditions with \\text{and}"


@dataclass(eq=False)
class Chain:
    """Sides with relations between them.

    ``premises`` are the chains from which an arrow derives it. ``doubt`` says why it may not be claimed as
    it stands, and ``supposed`` that it is a premise, as a whole "row" or as "part" of one. ``asides`` are
    relations beside it that may be conditions, or only reasons, and ``beside`` says that it is one of those.
    ``listed`` says that it follows another in its row, with no arrow between them. ``perhaps`` are the
    chains on other rows that may be premises too, and ``settings`` the equations above it that may define a
    variable. ``remark`` is a text beside it whose meaning is not known.
    """

    marks: list[Mark] = field(default_factory=list)
    conditions: list[Marks] = field(default_factory=list)
    asides: list[Marks] = field(default_factory=list)
    settings: list[Marks] = field(default_factory=list)
    remark: str = ""
    approach: Marks = ()
    premises: tuple[Chain, ...] = ()
    perhaps: tuple[Chain, ...] = ()
    arrow: str = ""
    doubt: str = ""
    supposed: str = ""
    beside: bool = False
    listed: bool = False
    quantified: bool = False
    rows: int = 1

    def links(self) -> tuple[list[Marks], list[Mark]]:
        return split(self.marks, LINKS)

    @property
    def related(self) -> bool:
        return bool(self.links()[1])

    @property
    def unfinished(self) -> bool:
        return bool(self.marks) and self.marks[-1].text in (*LINKS, *OPERATORS)

    def spoil(self, reason: str) -> None:
        """Make the last side unreadable, and so the first of what is added to it."""
        self.marks.append(Mark(FAULT, self.marks[-1].token, note=reason))


def chains(marks: Marks, environment: str, is_free: Callable[[Marks], bool]) -> list[Chain]:
    """``is_free`` tells whether a side is a lone variable that takes every value of its domain."""
    reader = _Rows(environment, is_free)
    rows, breaks = split(tuple(m for m in marks if m.text != "\\label"), [BREAK])
    for row, end in zip_longest(rows, breaks):
        reader.read(row[:-1] if row and row[-1].text in _END_OF_PROOF else row)
        if end and end.note:
            reader.sentences.append(len(reader.chains))
    reader.look_ahead()
    for before, formula in reader.loose:
        if not formula.related:
            before.spoil(f"{shown(formula.marks)[:40]} may continue this side; write \\cdot before a factor")
    exists = any(mark.text in ("\\exists", "\\nexists") for mark in marks)
    arrow = next((mark.text for mark in marks if _OTHER_ARROWS.fullmatch(mark.text)), "")
    for chain in reader.chains:
        relations = chain.links()[1]
        chain.asides += [remark for relation in relations for remark in relation.args]
        if exists:
            chain.doubt = "it may be claimed only for some value"
        elif arrow:
            chain.doubt = f"the arrow {arrow} may make it a premise or a conclusion"
        elif any(relation.text == "\\to" for relation in relations[1:-1]):
            chain.doubt = chain.doubt or "the arrow may be an implication; write \\implies"
    _share_conditions(reader.chains)
    return reader.chains


def _share_conditions(found: list[Chain]) -> None:
    """What limits one row may limit those after it, and what limits a premise may limit its conclusion."""
    earlier: list[Marks] = []
    for chain in reversed(found):
        chain.asides += [aside for premise in chain.premises for aside in premise.asides]
    for chain in found:
        chain.asides += [tuple(other.marks) for other in chain.perhaps if other.related]
        chain.asides += [marks for other in (*chain.premises, *chain.perhaps) for marks in other.conditions]
        chain.asides += [] if chain.conditions else earlier
        earlier += chain.conditions
        known = [*chain.conditions, *(tuple(other.marks) for other in (chain, *chain.premises))]
        chain.asides = [aside for aside in dict.fromkeys(chain.asides) if aside not in known]


class _Rows:
    def __init__(self, environment: str, is_free: Callable[[Marks], bool]) -> None:
        self.environment, self.is_free = environment, is_free
        self.chains: list[Chain] = []
        self.row: list[Chain] = []  # those with a part in this row
        self.before: list[Chain] = []  # those of the last row that had any
        self.crowded = False  # whether the row before had several
        self.parted = False  # whether punctuation or a word stands since the last formula
        self.comma = False  # whether a comma stands just before the next formula
        self.arrow = self.constraint = ""  # the latter is the doubt that a text casts on later rows
        self.loose: list[tuple[Chain, Chain]] = []  # a formula without a relation, after the one before it
        self.sentences = [0]  # how many chains stand above each sentence between the rows

    def read(self, row: Marks) -> None:
        pieces = list(pieces_of(row, self.environment))
        if not pieces:
            return
        self.crowded, self.before, self.row = len(self.row) > 1, self.row or self.before, []
        tab = next((position for position, mark in outer(row) if mark.text == "&"), None)
        aligned = tab is not None and all(mark.text == GAP for mark in row[:tab])
        indented = any(mark.text == GAP for mark in takewhile(lambda m: m.text in (GAP, "&"), row))
        lead = "indented" if indented else "aligned" if aligned else ""
        leading: list[Marks] = []
        doubt, remark, text = self.constraint, "", ""
        while pieces:
            piece, self.comma = pieces.pop(0), text == ","
            text, words = piece[0].text, " ".join(piece[0].note.lower().split()).strip(" ,.:~")
            if text in (GAP, *PUNCTUATION) or (
                text == PROSE and (not words or remarks.JOINING.fullmatch(words))
            ):
                self.parted |= text != GAP
            elif text in ARROWS:
                self.arrow = text
            elif text == "\\forall" and not self.row and (colon := _first(pieces, ":")) is not None:
                leading, pieces = [joined(pieces[:colon])], pieces[colon:]
            elif text == "\\forall" or (text == PROSE and remarks.CONDITION.fullmatch(words)):
                self._conditions([*piece[0].args, *pieces], piece[0])
                break
            elif (
                text == PROSE
                and words in ("as", "as $")
                and any(m.text in TENDING for m in joined([*piece[0].args, *pieces]))
            ):
                for chain in self.row:
                    chain.approach = joined([*piece[0].args, *pieces])
                break
            elif text == "\\because" or (
                text == PROSE and self.row and remarks.REASON.match(words.lstrip("(["))
            ):
                closed = words.startswith(("(", "[")) and words.endswith((")", "]"))
                self._reason([*piece, *(m for later in pieces if not closed for m in later)])
                if not closed:
                    break
            elif text == PROSE and self.row and words in ("where", "where $", "with", "with $"):
                rest = joined([*piece[0].args, *pieces])
                for chain in self.chains:
                    chain.asides.append(rest)
                if rest and not split(rest, LINKS)[1]:
                    self._remark(worded([*piece, *joined(pieces)]), self.chains)
                elif not rest:
                    self._limit(f"the text “{piece[0].note}” may limit it")
                break
            elif text == PROSE:
                apart = words.startswith("(") or not (self.row and joined(pieces))
                if not remarks.is_harmless(piece[0].note) or tends(piece):
                    remark = piece[0].note
                    self._remark(remark, self.row or self.chains * (not joined(pieces)))
                if not apart or remarks.LIMITING.search(words) or (piece[0].args and not self.row):
                    doubt = f"the text “{piece[0].note}” may limit it"
                    self.parted, self.constraint = (
                        True,
                        doubt if remarks.CONSTRAINED.match(words) else self.constraint,
                    )
                    self._doubt(doubt, self.row or self.chains)
                    if not joined(pieces) and (remarks.LEADING_ON.fullmatch(words) or not self.chains):
                        self._limit(doubt)
                for chain in self.row:
                    chain.asides += piece[0].args
            elif self.row and not joined(pieces) and is_aside(piece) and not self.chains[-1].unfinished:
                self._aside(piece)
            else:
                alone = not any(m.text in LINKS for later in (piece, *pieces) for _, m in outer(later))
                at = run_on(piece, LINKS, continuing=piece[0].text in OPERATORS and bool(self.chains))
                if at:
                    piece = (*piece[:at], Mark(FAULT, piece[at].token, note=RUN_ON), *piece[at:])
                self._formula(piece, "" if self.row else lead, alone=alone)
                self._doubt(doubt or RUN_ON * bool(at), self.chains[-1:])
                self._remark(remark, self.chains[-1:])
        for chain in self.row:
            chain.conditions += leading
            chain.quantified |= bool(leading)
            if leading and chain.arrow and letters(leading[0]) - letters(chain.marks):
                self._doubt(QUANTIFIED, [chain])
        self._side_conditions()

    def _doubt(self, reason: str, chains: list[Chain]) -> None:
        for chain in chains:
            chain.doubt = chain.doubt or reason

    def _remark(self, text: str, chains: list[Chain]) -> None:
        for chain in chains:
            chain.remark = chain.remark or " ".join(text.replace("$", " … ").split())

    def _reason(self, marks: list[Mark]) -> None:
        """A reason is passed over, unless it goes on to set a condition."""
        words = worded(marks)
        after = _FOR.split(words, maxsplit=1)[1:]
        if not remarks.is_harmless(words) or tends(marks) or re.search(r"\w", "".join(after)):
            self._remark(words, self.row)
        elif after:
            last = max(p for p, m in enumerate(marks) if _FOR.search(worded([m])))
            for chain in self.row:
                chain.asides += [*marks[last].args[-1:], joined([tuple(marks[last + 1 :])])]

    def _limit(self, reason: str) -> None:
        """Cast doubt on all rows, also those to come."""
        self._doubt(reason, self.chains)
        self.constraint = reason

    def _formula(self, piece: Marks, lead: str, *, alone: bool) -> None:
        """``lead`` says if it is "indented" or "aligned" at a tab. If ``alone``, no relation follows."""
        last, first = self.chains[-1] if self.chains else None, piece[0].text
        whole = self.environment == "multline" and not self.row and not self.parted
        open_ended = bool(last) and not self.arrow and not self.parted
        if (
            last
            and open_ended
            and lead == "indented"
            and first in ("(", "[")
            and not (alone or last.unfinished)
        ):
            last.spoil(_UNCLEAR)
            whole = True
        if last and not self.arrow and (last.unfinished or whole or first in (*LINKS, *OPERATORS)):
            continues = alone or whole or last.unfinished or (lead == "indented" and open_ended)
            signed = first == "-" and not continues and last.related
            if signed and (self.parted or not (self.row or lead or self.environment not in _COLUMNS)):
                return self._begin(piece)
            if signed or (self.crowded and not self.row):
                last.spoil(_UNCLEAR)
            if first in OPERATORS and last.marks[-1].text == first and first != "-":
                piece = piece[1:]  # a sign that is repeated after a break
            elif first == "-" and last.marks[-1].text == "-":
                last.spoil("the minus signs around the break may be one or two")
            elif first in LINKS and last.marks[-1].text == first:
                piece = piece[1:]
            last.marks += piece
            last.rows += not self.row
            self.row += [last] * (last not in self.row)
            self.parted = False
            return None
        return self._begin(piece)

    def _begin(self, piece: Marks) -> None:
        chain, last = Chain(list(piece)), self.chains[-1] if self.chains else None
        if self.arrow and last:
            self._derive(chain, last)
        elif self.arrow:
            chain.doubt = "it follows from something before the display"
        elif last and self.row:
            chain.premises, chain.arrow = last.premises, last.arrow and "\\implies"
            chain.listed, chain.perhaps = True, last.perhaps
            if not last.related:
                chain.marks.insert(0, Mark(FAULT, piece[0].token, note="a list cannot be stated"))
            elif last.arrow == "\\iff":
                last.spoil(_SEVERAL)
                chain.doubt = _SEVERAL
            elif self.comma and (reason := shared_ends(tuple(last.marks), piece)):
                last.spoil(reason)
                chain.marks.insert(0, Mark(FAULT, piece[0].token, note=reason))
        elif last and not last.related and not self.parted:
            chain.marks.insert(0, Mark(FAULT, piece[0].token, note=_UNCLEAR))
        if last and not self.arrow and not self.row:
            chain.perhaps = (*last.premises, *last.perhaps) if last.arrow != "\\iff" else last.perhaps
        if last and not self.arrow and not chain.related and (self.row or not self.parted):
            self.loose.append((last, chain))
        self.chains.append(chain)
        self.row.append(chain)
        self.parted, self.arrow = False, ""

    def _derive(self, chain: Chain, last: Chain) -> None:
        """An equivalence is with the last chain alone: given an earlier one, only half of it would show."""
        chain.arrow, direct = self.arrow, self.row or self.before or [last]
        chain.perhaps = last.perhaps if last.arrow or not self.row else ()
        paragraph = self.chains[max(n for n in self.sentences if n < len(self.chains)) :]
        if self.arrow == "\\iff":
            chain.premises = (last,)
            chain.perhaps += last.premises if last.arrow == "\\implies" else ()
            if last.listed:
                chain.spoil(_SEVERAL)
        elif self.row and last.listed and last.arrow:
            # In A => B, C => D, the second implication may stand alone.
            chain.premises, chain.perhaps = (last,), (*chain.perhaps, *last.premises, *self.row[:-1])
            last.supposed = "part"
        else:
            chain.premises = tuple(dict.fromkeys([*last.premises, *direct]))
            above = (other for other in reversed(self.chains) if other not in direct)
            chain.perhaps += tuple(takewhile(lambda other: not other.arrow, above)) * (not last.arrow)
        if any(premise.quantified for premise in chain.premises):
            chain.doubt = QUANTIFIED
        for premise in (*chain.premises, *(other for other in chain.perhaps if other in paragraph)):
            if premise.rows == 1 and not premise.premises and not premise.supposed:
                premise.supposed = "part" if premise in self.row else "row"

    def _aside(self, piece: Marks) -> None:
        """A bracket after a gap at the end of a row: a tag, a reason or a condition."""
        inside = piece[1:-1]
        words = " ".join(m.note if m.text == PROSE else m.text for m in inside if m.note).lower()
        if any(mark.text in TENDING for mark in inside) and not words:
            self.row[-1].approach = inside
        elif remarks.REASON.match(words) or inside[0].text == "\\because":
            self._reason(list(inside))
        else:
            if not remarks.is_harmless(worded(inside)):
                self._remark(worded(inside), self.row)
            if remarks.LIMITING.search(words):
                self._doubt(f"the text “{words}” may limit it", self.row)
            for chain in self.row:
                chain.asides += [
                    tuple(m for m in inside if not m.note),
                    *(a for m in inside if m.note for a in m.args),
                ]

    def _conditions(self, pieces: list[Marks], word: Mark) -> None:
        rest = joined(pieces)
        for chain in self.row:
            chain.quantified = True
        if not self.row:
            self._limit("a condition stands on a row of its own")
            self.chains.append(
                Chain([Mark(FAULT, word.token, note="the row begins with a condition"), *rest])
            )
            self.chains[-1].doubt = "the row begins with a condition"
            self.row = self.chains[-1:]
        elif not rest:
            self._limit("a condition stands on a row of its own")
        elif not is_list_of_names(rest):
            parts = split([m for piece in pieces for m in piece if m.text not in PUNCTUATION], [GAP])[0]
            if any(not a[-1].note and may_be_claim(b) for a, b in pairwise(filter(None, parts))):
                rest = (*rest, Mark(FAULT, word.token, note=_FURTHER))
            self._doubt(
                "the condition on a later row may be meant for it too",
                [c for c in self.chains if c not in self.row and not c.conditions],
            )
            for chain in self.row:
                if chain.rows > 1 and chain.conditions and shown(rest) not in map(shown, chain.conditions):
                    chain.conditions.append((Mark(FAULT, word.token, note=_CASES),))
                chain.conditions.append(rest)

    def _is_range(self, chain: Chain) -> bool:
        sides = chain.links()[0]
        bounded = letters([side[0] for side in sides if self.is_free(side)])
        return all(self.is_free(side) or (len(side) == 1 and not letters(side) & bounded) for side in sides)

    def look_ahead(self) -> None:
        """A range or an equation for a variable may be supposed in the rows below it."""
        for position, chain in enumerate(self.chains):
            (sides, relations), later = chain.links(), self.chains[position + 1 :]
            if chain.arrow or not relations or not any(map(self.is_free, sides)):
                continue
            if relations[0].text in ("=", ":=") and self.is_free(sides[0]):
                for other in later:
                    shared = letters(sides[0]) <= letters(other.marks)
                    other.settings += [(*sides[0], replace(relations[0], text="="), *sides[1])] * shared
            elif self._is_range(chain) and all(mark.text != "=" for mark in relations):
                self._beside(chain, later)

    def _side_conditions(self) -> None:
        """In ``x^2 \\le x, \\quad 0 \\le x \\le 1``, the second part is no claim."""
        for chain in list(self.row):
            main, others = self.row[0], [other for other in self.chains if other is not chain]
            sides, relations = chain.links()
            unequal, bounds = any(mark.text != "=" for mark in relations), any(map(self.is_free, sides))
            is_range = bounds and self._is_range(chain) and all(mark.text != "=" for mark in relations)
            if chain.arrow and not chain.listed:
                continue
            if chain is main:
                self._beside(chain, others if is_range else [])
            elif chain.arrow or not bounds or self._is_range(main):
                self._beside(chain, others if unequal or bounds or not all(map(letters, sides)) else [])
            elif is_range:
                self._beside(chain, [other for other in others if other is not main])
                main.conditions.append(tuple(chain.marks))
                self.chains.remove(chain)
                self.row.remove(chain)
            else:
                self._doubt("it may be a condition on what stands before it", [chain])
                self._beside(chain, others)
                main.asides += [tuple(chain.marks)] * (tuple(chain.marks) not in main.asides)

    def _beside(self, chain: Chain, others: list[Chain]) -> None:
        """A chain may be a condition on those of the others with which it shares a letter."""
        for other in others:
            used = letters([mark for part in (other, *other.premises) for mark in part.marks])
            if not other.beside and chain not in other.premises and letters(chain.marks) & used:
                other.asides.append(tuple(chain.marks))
                chain.beside = True


def _first(pieces: list[Marks], text: str) -> int | None:
    return next((position for position, piece in enumerate(pieces) if piece[0].text == text), None)
