"""A display as chains of relations, with the conditions and remarks that stand beside them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from verify.notation.tex.brackets import closing, outer, split
from verify.notation.tex.formulas import RELATIONS, shared_ends
from verify.notation.tex.marks import BREAK, FAULT, GAP, PROSE, Mark, Marks, shown
from verify.notation.tex.names import letters, only_symbol

UNSTATED = (
    ":=", "\\approx", "\\sim", "\\simeq", "\\propto", "\\lesssim", "\\gtrsim", "\\ll", "\\gg", "\\asymp",
    "\\to", "\\in", "\\notin", "\\subset", "\\subseteq", "\\supseteq", "\\equiv", "\\cong", "\\mapsto",
)  # fmt: skip
_LINKS = (*RELATIONS, *UNSTATED)
_OPERATORS = ("+", "-", "\\cdot", "\\times", "/")
_ARROWS = ("\\implies", "\\iff")
_OTHER_ARROWS = re.compile(
    r"\\(impliedby|leadsto|(n|x|Long)?(Left|Right|Up|Down)(right|down)?arrow|Longleftarrow)"
)
_PUNCTUATION = (",", ";", ".", ":")
_SEVERAL = "it is unclear which of the relations beside it belong to the equivalence"
QUANTIFIED = "the quantifier or condition may belong to one side of the arrow alone"
_CASES = "the rows have different conditions, so they may be cases and no chain; give each its left side"
_COLUMNS = ("align", "flalign", "alignat")
_UNCLEAR = "it is unclear whether one part continues another; add punctuation, \\cdot or a left side"
_CONDITION = re.compile(r"(for( all| every| any| each)?|if|when(ever)?|provided( that)?)( ?\$)?")
_JOINING = re.compile(r"and|so|hence|thus|and (so|hence|thus)|therefore")
_REASON = re.compile(
    r"(by(?! (choos|sett|tak|pick)ing)|since|because|from|using|due to|via|see|cf)\b"
    r"|as\b(?!.*\\to| (long|soon) as)"
)
_LIMITING = re.compile(
    r"^\W*(if|iff|for|when\w*|where|unless|provided|with|s\.? ?t|such|subject|otherwise|assum(e|ing)"
    r"|suppos\w*|given|or|not|on|only|in case|case|under|else|at|up to)\b"
    r"|\b(if|when\w*|provided|a\.s|w\.? ?h?\.?p|probability|for some|large|small|almost|eventually)\b"
    r"|\bas (long|soon) as\b|\b(implies|equivalent to|iff)\W*$"
    r"|\b(not hold|impossible|false|absurd|contradict\w*|approximately|asymptotically|in the limit)\b"
    r"|\bto \w+.order\b"
    r"|\b(even|odd|mod(ulo)?|integer|prime|(non-?)?(positive|negative|zero|singular)|invertible|symmetric)\W*$"
)
_LEADING_ON = re.compile(
    r"(or|if|when(ever)?|where|unless|provided( that)?|assum(e|ing)|suppos\w*|given|then|iff|if and only if"
    r"|(which )?(implies|is equivalent to))"
)
_NOTE = re.compile(r"[(\[](?!reference\)).*\b(?!term|part)[a-z]{4}.*[)\]]")
_CONSTRAINED = re.compile(r"\W*(s\.? ?t|subject|such that)\b", re.IGNORECASE)
_WORDS = re.compile(
    r"and|or|if|for|when|where|with|so|as|by|since|hence|thus|then|otherwise|whenever|provided"
)


@dataclass(eq=False)
class Chain:
    """Sides with relations between them.

    ``premises`` are the chains from which an arrow derives it. ``doubt`` says why it may not be claimed as
    it stands, and ``supposed`` that it is a premise, as a whole "row" or as "part" of one. ``asides`` are
    relations beside it that may be conditions, or only reasons, and ``beside`` says that it is one of those.
    ``listed`` says that it follows another in its row, with no arrow between them. ``perhaps`` are the
    chains on other rows that may be premises too.
    """

    marks: list[Mark] = field(default_factory=list)
    conditions: list[Marks] = field(default_factory=list)
    asides: list[Marks] = field(default_factory=list)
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
        return split(self.marks, _LINKS)

    @property
    def related(self) -> bool:
        return bool(self.links()[1])

    @property
    def unfinished(self) -> bool:
        return bool(self.marks) and self.marks[-1].text in (*_LINKS, *_OPERATORS)

    def spoil(self, reason: str) -> None:
        """Make the last side unreadable, and so the first of what is added to it."""
        self.marks.append(Mark(FAULT, self.marks[-1].token, note=reason))


def chains(marks: Marks, environment: str, is_free: Callable[[Marks], bool]) -> list[Chain]:
    """``is_free`` tells whether a side is a lone variable that takes every value of its domain."""
    reader = _Rows(environment, is_free)
    for row in split(tuple(m for m in marks if m.text != "\\label"), [BREAK])[0]:
        reader.read(row)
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


def _between_relations(row: Marks, start: int, tab: int) -> bool:
    """Whether a whole relation stands on each side of a tab."""
    halves = (tuple(m for m in half if m.text != "&") for half in (row[start:tab], row[tab + 1 :]))
    (left, first), (right, second) = (split(half, _LINKS) for half in halves)
    if not (first and second and left[-1] and right[0]):
        return False
    return left[-1][-1].text not in _OPERATORS and right[0][0].text not in _OPERATORS


def _is_operand(row: Marks, position: int) -> bool:
    """Whether a text is part of a side, as in (I) + (II) = 2, and no remark or joining word."""
    words = row[position].note.lower().strip(" ,.:;~")
    if not words or _REASON.match(words.lstrip("([")) or _NOTE.fullmatch(words):
        return False
    if re.fullmatch(r"[-+].*|[\d.]+", words):
        return True
    if any(form.fullmatch(words) for form in (_CONDITION, _JOINING, _WORDS)) or _LIMITING.search(words):
        return False
    before = next((m.text for m in reversed(row[:position]) if m.text != "&"), "")
    after = next((m.text for m in row[position + 1 :] if m.text != "&"), "")
    return bool({before, after} & {*_LINKS, *_OPERATORS})


def _pieces(row: Marks, environment: str) -> Iterator[Marks]:
    """The formulas of a row, and singly the marks that part them. A tab between columns is a gap."""
    tabs, start = 0, 0
    for position in [p for p, mark in outer(row) if mark.text == PROSE and _is_operand(row, p)]:
        note = f"the text “{row[position].note}” stands inside the formula"
        row = (*row[:position], Mark(FAULT, row[position].token, note=note), *row[position + 1 :])
    for position, mark in outer(row):
        tabs += mark.text == "&"
        column = mark.text == "&" and (
            (tabs % 2 == 0 and "eqnarray" not in environment) or _between_relations(row, start, position)
        )
        after_gap = (
            position > 0
            and row[position - 1].text in (GAP, "&")
            and tabs + (row[position - 1].text == GAP) > 1
        )
        word = mark.note == "text" and (
            _WORDS.fullmatch(mark.text) or (after_gap and position == len(row) - 1)
        )
        if column or word or mark.text in (GAP, PROSE, "\\forall", "\\because", *_ARROWS, *_PUNCTUATION):
            if formula := tuple(m for m in row[start:position] if m.text != "&"):
                yield formula
            yield (
                Mark(
                    GAP if column else PROSE if word else mark.text,
                    mark.token,
                    mark.args,
                    note=mark.text if word else mark.note,
                ),
            )
            start = position + 1
    if formula := tuple(m for m in row[start:] if m.text != "&"):
        yield formula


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

    def read(self, row: Marks) -> None:
        pieces = list(_pieces(row, self.environment))
        if not pieces:
            return
        self.crowded, self.before, self.row = len(self.row) > 1, self.row or self.before, []
        tab = next((position for position, mark in outer(row) if mark.text == "&"), None)
        aligned = tab is not None and all(mark.text == GAP for mark in row[:tab])
        indented = any(mark.text == GAP for mark in takewhile(lambda m: m.text in (GAP, "&"), row))
        lead = "indented" if indented else "aligned" if aligned else ""
        leading: list[Marks] = []
        doubt, text = self.constraint, ""
        while pieces:
            piece, self.comma = pieces.pop(0), text == ","
            text, words = piece[0].text, " ".join(piece[0].note.lower().split()).strip(" ,.:~")
            if text in (GAP, *_PUNCTUATION) or (text == PROSE and (not words or _JOINING.fullmatch(words))):
                self.parted |= text != GAP
            elif text in _ARROWS:
                self.arrow = text
            elif text == "\\forall" and not self.row and (colon := _first(pieces, ":")) is not None:
                leading, pieces = [_joined(pieces[:colon])], pieces[colon:]
            elif text == "\\forall" or (text == PROSE and _CONDITION.fullmatch(words)):
                self._conditions([*piece[0].args, *pieces], piece[0])
                break
            elif (
                text == PROSE
                and words in ("as", "as $")
                and any(m.text == "\\to" for m in _joined([*piece[0].args, *pieces]))
            ):
                for chain in self.row:
                    chain.approach = _joined([*piece[0].args, *pieces])
                break
            elif text == "\\because" or (text == PROSE and self.row and _REASON.match(words.lstrip("(["))):
                break
            elif text == PROSE and self.row and words in ("where", "where $", "with", "with $"):
                for chain in self.chains:
                    chain.asides.append(_joined([*piece[0].args, *pieces]))
                if not (piece[0].args or _joined(pieces)):
                    self._limit(f"the text “{piece[0].note}” may limit it")
                break
            elif text == PROSE:
                remark = words.startswith("(") or not (self.row and _joined(pieces))
                if not remark or _LIMITING.search(words) or (piece[0].args and not self.row):
                    doubt = f"the text “{piece[0].note}” may limit it"
                    self.parted, self.constraint = (
                        True,
                        doubt if _CONSTRAINED.match(words) else self.constraint,
                    )
                    self._doubt(doubt, self.row or self.chains)
                    if not _joined(pieces) and (_LEADING_ON.fullmatch(words) or not self.chains):
                        self._limit(doubt)
                for chain in self.row:
                    chain.asides += piece[0].args
            elif self.row and not _joined(pieces) and _is_aside(piece) and not self.chains[-1].unfinished:
                self._aside(piece)
            else:
                alone = not any(m.text in _LINKS for later in (piece, *pieces) for _, m in outer(later))
                self._formula(piece, "" if self.row else lead, alone=alone)
                self.chains[-1].doubt = self.chains[-1].doubt or doubt
        for chain in self.row:
            chain.conditions += leading
            chain.quantified |= bool(leading)
            if leading and chain.arrow and letters(leading[0]) - letters(chain.marks):
                self._doubt(QUANTIFIED, [chain])
        self._side_conditions()

    def _doubt(self, reason: str, chains: list[Chain]) -> None:
        for chain in chains:
            chain.doubt = chain.doubt or reason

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
        if last and not self.arrow and (last.unfinished or whole or first in (*_LINKS, *_OPERATORS)):
            continues = alone or whole or last.unfinished or (lead == "indented" and open_ended)
            signed = first == "-" and not continues and last.related
            if signed and (self.parted or not (self.row or lead or self.environment not in _COLUMNS)):
                return self._begin(piece)
            if signed or (self.crowded and not self.row):
                last.spoil(_UNCLEAR)
            if first in _OPERATORS and last.marks[-1].text == first and first != "-":
                piece = piece[1:]  # a sign that is repeated after a break
            elif first == "-" and last.marks[-1].text == "-":
                last.spoil("the minus signs around the break may be one or two")
            elif first in _LINKS and last.marks[-1].text == first:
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
        if self.arrow == "\\iff":
            chain.premises = (last,)
            chain.perhaps += last.premises if last.arrow == "\\implies" else ()
            if last.listed:
                chain.spoil(_SEVERAL)
        else:
            chain.premises = tuple(dict.fromkeys([*last.premises, *direct]))
            above = (other for other in reversed(self.chains) if other not in direct)
            chain.perhaps += tuple(takewhile(lambda other: not other.arrow, above)) * (not last.arrow)
        if any(premise.quantified for premise in chain.premises):
            chain.doubt = QUANTIFIED
        for premise in (*chain.premises, *chain.perhaps):
            if premise.rows == 1 and not premise.premises and not premise.supposed:
                premise.supposed = "part" if premise in self.row else "row"

    def _aside(self, piece: Marks) -> None:
        """A bracket after a gap at the end of a row: a tag, a reason or a condition."""
        inside = piece[1:-1]
        words = " ".join(m.note if m.text == PROSE else m.text for m in inside if m.note).lower()
        if any(mark.text == "\\to" for mark in inside) and not words:
            self.row[-1].approach = inside
        elif not (_REASON.match(words) or inside[0].text == "\\because"):
            if _LIMITING.search(words):
                self._doubt(f"the text “{words}” may limit it", self.row)
            for chain in self.row:
                chain.asides += [
                    tuple(m for m in inside if not m.note),
                    *(a for m in inside if m.note for a in m.args),
                ]

    def _conditions(self, pieces: list[Marks], word: Mark) -> None:
        rest = _joined(pieces)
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
        elif not _is_list_of_names(rest):
            self._doubt(
                "the condition on a later row may be meant for it too",
                [c for c in self.chains if c not in self.row and not c.conditions],
            )
            for chain in self.row:
                if chain.rows > 1 and chain.conditions and shown(rest) not in map(shown, chain.conditions):
                    chain.conditions.append((Mark(FAULT, word.token, note=_CASES),))
                chain.conditions.append(rest)

    def _is_range(self, chain: Chain) -> bool:
        return all(len(side) == 1 or self.is_free(side) for side in chain.links()[0])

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


def _joined(pieces: list[Marks]) -> Marks:
    """Without gaps, or punctuation at the ends."""
    marks = [m for piece in pieces for m in piece if m.text not in (GAP, "\\forall")]
    marks = [Mark("\\land", m.token) if m.text == PROSE and m.note.strip() == "and" else m for m in marks]
    while marks and marks[-1].text in _PUNCTUATION:
        marks.pop()
    return tuple(marks)


def _is_list_of_names(marks: Marks) -> bool:
    """As after "for all", where they restrict nothing."""
    bare = tuple(mark for mark in marks if mark.text not in ("(", ")"))
    symbols = [only_symbol(piece) for piece in split(bare, [",", "\\land"])[0]]
    return all(symbol and symbol.letter.font != "rm" for symbol in symbols)


def _is_aside(piece: Marks) -> bool:
    if (
        piece[0].text not in ("(", "[")
        or len(piece) < 3
        or next(outer(piece), None)
        or closing(piece, 0) < len(piece) - 1
    ):
        return False
    return len(piece) == 3 or any(mark.note or mark.text in (*_LINKS, "\\because") for mark in piece)
