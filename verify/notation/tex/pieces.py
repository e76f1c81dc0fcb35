"""A row of a display, cut into formulas and the marks that part them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from verify.notation.tex import remarks
from verify.notation.tex.brackets import closing, outer, split
from verify.notation.tex.formulas import RELATIONS
from verify.notation.tex.marks import FAULT, GAP, PROSE, Mark, Marks
from verify.notation.tex.names import letters, only_symbol

UNSTATED = (
    ":=", "\\approx", "\\sim", "\\simeq", "\\propto", "\\lesssim", "\\gtrsim", "\\ll", "\\gg", "\\asymp",
    "\\to", "\\in", "\\notin", "\\subset", "\\subseteq", "\\supseteq", "\\equiv", "\\cong", "\\mapsto",
)  # fmt: skip
LINKS = (*RELATIONS, *UNSTATED)
OPERATORS = ("+", "-", "\\cdot", "\\times", "/")
ARROWS = ("\\implies", "\\iff")
PUNCTUATION = (",", ";", ".", ":")
TENDING = ("\\to", "\\downarrow", "\\uparrow", "\\searrow", "\\nearrow")


def _between_relations(row: Marks, start: int, tab: int) -> bool:
    """Whether a whole relation stands on each side of a tab."""
    halves = (tuple(m for m in half if m.text != "&") for half in (row[start:tab], row[tab + 1 :]))
    (left, first), (right, second) = (split(half, LINKS) for half in halves)
    if not (first and second and left[-1] and right[0]):
        return False
    return left[-1][-1].text not in OPERATORS and right[0][0].text not in OPERATORS


def _is_operand(row: Marks, position: int) -> bool:
    """Whether a text is part of a side, as in (I) + (II) = 2, and no remark or joining word."""
    words = row[position].note.lower().strip(" ,.:;~")
    if not words or remarks.REASON.match(words.lstrip("([")) or remarks.NOTE.fullmatch(words):
        return False
    if re.fullmatch(r"[-+].*|[\d.]+", words):
        return True
    if any(
        form.fullmatch(words) for form in (remarks.CONDITION, remarks.JOINING, remarks.WORDS)
    ) or remarks.LIMITING.search(words):
        return False
    before = next((m.text for m in reversed(row[:position]) if m.text != "&"), "")
    after = next((m.text for m in row[position + 1 :] if m.text != "&"), "")
    return bool({before, after} & {*LINKS, *OPERATORS})


def pieces_of(row: Marks, environment: str) -> Iterator[Marks]:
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
            remarks.WORDS.fullmatch(mark.text) or (after_gap and position == len(row) - 1)
        )
        if column or word or mark.text in (GAP, PROSE, "\\forall", "\\because", *ARROWS, *PUNCTUATION):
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


def joined(pieces: list[Marks]) -> Marks:
    """With a comma for each gap between two formulas, and without punctuation at the ends."""
    marks: list[Mark] = []
    gap, joints = False, (*LINKS, *PUNCTUATION, "\\land", "\\wedge", PROSE)
    for mark in (m for piece in pieces for m in piece):
        if mark.text == "\\forall":
            marks = list(_trimmed(marks))
            marks = [] if is_list_of_names(tuple(marks)) else marks
            marks += [Mark("\\land", mark.token)] * (bool(marks) and marks[-1].text not in joints)
        elif mark.text != GAP:
            parted = gap and marks and marks[-1].text not in joints and mark.text not in joints
            marks += [Mark(",", mark.token)] * bool(parted)
            joins = mark.text == PROSE and mark.note.strip() == "and"
            marks.append(Mark("\\land", mark.token) if joins else mark)
        gap = mark.text == GAP
    return _trimmed(marks)


def _trimmed(marks: Sequence[Mark]) -> Marks:
    return tuple(dropwhile(lambda mark: mark.text in PUNCTUATION, reversed(marks)))[::-1]


def worded(marks: Sequence[Mark]) -> str:
    """The words among these marks, with a dollar for each formula."""
    spelled = {"\\forall": "for all", "\\because": "because", GAP: "", **dict.fromkeys(PUNCTUATION, "")}
    words = (m.note if m.text == PROSE else m.text if m.note else spelled.get(m.text, "$") for m in marks)
    return re.sub(r"\$[ $]*\$", "$", " ".join(" ".join(words).replace("$", " $ ").split()))


def tends(marks: Sequence[Mark]) -> bool:
    """Whether they say "as" something tends to a limit."""
    formulas = (m for mark in marks for part in ((mark,), *mark.args) for m in part)
    return bool(re.search(r"\bas\b", worded(marks))) and any(m.text in TENDING for m in formulas)


def may_be_claim(marks: Marks) -> bool:
    """Whether it is a relation, and neither a quantifier nor a bound on a lone name."""
    sides, relations = split(marks, RELATIONS)
    if not relations or marks[0].note or marks[0].text == "\\forall":
        return False
    counts = Counter(letter for side in sides for letter in letters(side))
    return not any(all(m.is_letter for m in side) or only_symbol(side) for side in sides
                   if side and counts[side[0].text.lstrip("\\")] == 1)  # fmt: skip


def is_list_of_names(marks: Marks) -> bool:
    """As after "for all", where they restrict nothing."""
    bare = tuple(mark for mark in marks if mark.text not in ("(", ")"))
    symbols = [only_symbol(piece) for piece in split(bare, [",", "\\land"])[0]]
    return all(symbol and symbol.letter.font != "rm" for symbol in symbols)


def is_aside(piece: Marks) -> bool:
    if (
        piece[0].text not in ("(", "[")
        or len(piece) < 3
        or next(outer(piece), None)
        or closing(piece, 0) < len(piece) - 1
    ):
        return False
    return len(piece) == 3 or any(mark.note or mark.text in (*LINKS, "\\because") for mark in piece)
