"""A paper as claims, one for each step, and the places that give none.

The reader writes the text of the claim language. A verdict is about that text, which the result shows.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from numerics.errors import InputError
from verify.notation.tex import instances, roots, steps
from verify.notation.tex.brackets import as_printed, depth_change, split
from verify.notation.tex.comments import Comment
from verify.notation.tex.cursor import sized
from verify.notation.tex.derivations import QUANTIFIED, Chain, chains
from verify.notation.tex.displays import Block, Display, Document, labels_in
from verify.notation.tex.formulas import RELATIONS, parser, translate
from verify.notation.tex.glossary import Glossary, Table, complaint
from verify.notation.tex.marks import BREAK, PROSE, Mark, Marks, marks_of
from verify.notation.tex.names import letters, only_symbol
from verify.notation.tex.pieces import UNSTATED
from verify.notation.tex.tokens import Stream, Unreadable
from verify.notation.text.claimfile import Entry, read_entry

_ASSUMED = "it is taken as a hypothesis"
_BESIDE = "it may be a condition on what stands beside it"
_DECIMAL = re.compile(r"-?\d+\.(\d+)")
_PREMISE = "it is the premise of an implication, and may be supposed or claimed"


@dataclass(frozen=True)
class Step:
    """A claim if it has an ``entry``, and otherwise a step or a display that ``reason`` leaves unchecked.

    With both, the author may not be claiming the entry as it stands, so it cannot be refuted, unless
    ``narrowed`` is too, which assumes all that may be a condition.
    ``blocking`` says that it fails the run to leave this unchecked. ``display`` counts from 1.
    """

    file: str
    line: int
    label: str | None
    number: int | None
    display: int
    reason: str = ""
    blocking: bool = False
    entry: Entry | None = None
    table: Table | None = None
    narrowed: Table | None = None


class Paper:
    def __init__(self, path: str, macros: Sequence[str] = ()) -> None:
        self.document = document = Document(path, macros)
        self._glossaries: dict[tuple[Comment, ...], Glossary] = {}
        self._guards: dict[str, list[str]] = {}  # of each hypothesis that a display gives
        self._assumed: set[Display] = set()
        for block in document.blocks:
            around = document.around([*block.outer, (block, 0)])
            for display in (self._display(c) for c in block.comments if c.kind == "assume label"):
                # The conclusion of another statement or proof is still a claim there.
                home = display.blocks[-1][0]
                if home in around or home.kind not in ("statement", "proof"):
                    self._assumed.add(display)

    def _display(self, comment: Comment) -> Display:
        found = self.document.labelled(comment)
        if isinstance(found, Block):
            raise InputError(f"{comment.token.place}: {comment.name} is not the label of a display")
        return found

    def comments(self, display: Display) -> tuple[Comment, ...]:
        around = self.document.around(display.blocks)
        return tuple(comment for block, count in around.items() for comment in block.comments[:count])

    def glossary(self, comments: tuple[Comment, ...]) -> Glossary:
        if comments not in self._glossaries:
            self._glossaries[comments] = Glossary(comments, translate, self._hypotheses)
        return self._glossaries[comments]

    def _hypotheses(self, glossary: Glossary, comment: Comment) -> list[str]:
        display = self._display(comment)
        marks = _marks(display)
        found = _chains(glossary, display, marks)
        if len(labels_in(display.tokens)) > 1:
            rows = split(marks, [BREAK])[0]
            marks = next(
                (row for row in rows if any(m.text == "\\label" and m.note == comment.name for m in row)), ()
            )
            whole, found = found, _chains(glossary, display, marks)
            if not _links(found) <= _links(whole):
                raise Unreadable(
                    f"the row of {comment.name} is only a part of a relation, so it cannot be assumed"
                )
            found = [_as_in(chain, whole) for chain in found]
        if not found or any(chain.arrow for chain in found):
            raise Unreadable(f"{comment.name} is not a plain relation, so it cannot be assumed")
        if any(chain.quantified for chain in found):
            raise Unreadable(
                f'{comment.name} has a quantifier; write it out, as in assume forall(z, "real", $...$)'
            )
        texts = []
        for chain in found:
            # What stands beside a hypothesis may limit it, or be assumed with it.
            own = [tuple(other.marks) for other in found]
            beside = [marks for marks in chain.asides if marks not in own and _has_relation(marks)]
            guarded = replace(chain, conditions=[*chain.conditions, *beside])
            for text in steps.whole(glossary, guarded):
                self._guards[text] = steps.conditions(glossary, guarded)
                texts.append(text)
        return texts

    def steps(self) -> Iterator[Step]:
        for number, display in enumerate(self.document.displays, 1):
            labels, comments = labels_in(display.tokens), self.comments(display)
            start = Step(
                display.start.file, display.start.line, labels[0] if len(labels) == 1 else None, None, number
            )
            own = [c for c in comments if c.kind == "assume label" and c.name in labels]
            if display.skipped or (own and len(labels) == 1):
                yield replace(start, reason="skipped" if display.skipped else _ASSUMED)
                continue
            start, glossary = replace(start, blocking=bool(comments)), self.glossary(comments)
            try:
                found = list(self._steps(display, glossary, start, {c.name for c in own}))
            except (Unreadable, RecursionError) as error:
                found = [replace(start, reason=_reason(error))]
            yield from found or [replace(start, reason="the display has no relation", blocking=False)]

    def _steps(self, display: Display, glossary: Glossary, start: Step, assumed: set[str]) -> Iterator[Step]:
        marks, counts = _marks(display), Counter[str | None]()
        rows = _row_labels(marks)
        for chain in _chains(glossary, display, marks):
            sides, relations = chain.links()
            if not relations and sum(map(depth_change, chain.marks)) > 0:
                yield replace(start, reason="a bracket is never closed")
            for left, relation, right in zip(sides, relations, sides[1:], strict=False):
                label = start.label or next(filter(None, (rows.get(id(m)) for m in (relation, *right))), None)
                counts[label] += 1
                token = relation.token
                step = replace(start, file=token.file, line=token.line, label=label, number=counts[label])
                if label in assumed or relation.text == ":=":
                    yield replace(
                        step, reason=_ASSUMED if label in assumed else "it is a definition", blocking=False
                    )
                    continue
                if display in self._assumed:
                    step = replace(step, reason=_ASSUMED, blocking=False)
                elif display.blocks[-1][0].kind == "stipulation":
                    step = replace(step, reason="it is part of a definition or an assumption", blocking=False)
                elif chain.supposed:
                    step = replace(step, reason=_PREMISE, blocking=step.blocking and chain.supposed == "row")
                try:
                    step = _claimed(glossary, chain, (left, relation, right), step, self._guards)
                except (Unreadable, RecursionError) as error:
                    step = replace(step, reason=step.reason or _reason(error))
                doubt = step.table and instances.doubt(glossary, step.table)
                yield replace(step, reason=step.reason or doubt, narrowed=None) if doubt else step


def _claimed(
    glossary: Glossary,
    chain: Chain,
    link: tuple[Marks, Mark, Marks],
    step: Step,
    guards: dict[str, list[str]],
) -> Step:
    left, relation, right = link
    show = steps.step(glossary, chain, left, relation.text, right)
    given = steps.conditions(glossary, chain)
    try:
        premises = [steps.whole(glossary, premise) for premise in chain.premises]
    except Unreadable as error:
        premises, step = [], replace(step, reason=step.reason or f"its premise cannot be read: {error}")
    if chain.arrow == "\\iff" and premises:
        show = f"iff({' and '.join(premises.pop())}, {' and '.join(steps.whole(glossary, chain))})"
    given += [text for premise in premises for text in premise]
    table = glossary.claim(show, given)
    try:
        entry = read_entry(table)
    except InputError as error:
        raise Unreadable(f"{complaint(error)}, in {show}") from None
    doubt = (
        chain.doubt
        or QUANTIFIED * (chain.arrow == "\\iff" and chain.quantified)
        or _BESIDE * (chain.beside and chain.rows == 1)
        or _defining(glossary, entry, left, relation.text)
        or f"the text “{chain.remark}” may limit it" * bool(chain.remark)
        or "it may be claimed only in the limit" * steps.is_eventual(glossary, chain, relation.text, right)
    )
    step = replace(step, entry=entry, table=table, reason=step.reason or doubt)
    asides = [guard for text in table["assume"] for guard in guards.get(text, ())]
    for marks in chain.asides:
        try:
            asides.append(sized(parser(glossary).condition(marks)))
        except Unreadable as error:
            # What is no relation, or is about other names, is a reason.
            if _has_relation(marks) and letters(marks) & letters([*left, *right]) - {"e"}:
                step = replace(step, reason=step.reason or f"what may be a condition cannot be read: {error}")
    for marks in chain.settings:
        with suppress(Unreadable):
            setting = sized(parser(glossary).condition(marks))
            asides += [setting] * (setting not in (*table["assume"], *asides))
    if asides and not step.reason:
        reason = (
            f"{' and '.join(asides)} may be a condition or a reason; if it is assumed, say so with `assume`"
        )
        return replace(step, reason=reason, narrowed=glossary.claim(show, given + asides))
    if step.reason:
        return step
    if not entry.statement.conclusion.free and (rounded := _rounded(show)):
        return replace(step, reason="the decimal may be rounded", narrowed=glossary.claim(rounded, given))
    if roots.has_odd_root(entry.statement):
        return replace(step, reason="an odd root may be meant for negative numbers too", narrowed=table)
    return step


def _rounded(show: str) -> str:
    """An equation with a decimal, as the claim that it is right to its last place."""
    sides = show.split(" == ")
    places = [len(found[1]) for found in map(_DECIMAL.fullmatch, sides) if found]
    return f"abs({sides[0]} - ({sides[1]})) < 10^(-{min(places)})" if places and len(sides) == 2 else ""


def _links(found: Sequence[Chain]) -> set[tuple[Marks, Marks]]:
    return {pair for chain in found for pair in pairwise(chain.links()[0])}


def _as_in(chain: Chain, whole: Sequence[Chain]) -> Chain:
    """A chain of one row, with all that the other rows say of it."""
    other = next((other for other in whole if _links([chain]) & _links([other])), chain)
    return replace(other, marks=chain.marks)


def _has_relation(marks: Marks) -> bool:
    """Also inside brackets and text."""
    return any(
        mark.text in (*RELATIONS, *UNSTATED) or (mark.text == PROSE and any(map(_has_relation, mark.args)))
        for mark in marks
    )


def _defining(glossary: Glossary, entry: Entry, left: Marks, relation: str) -> str:
    """An equation for a variable that nothing else constrains is an update or a definition, not a slip."""
    statement = entry.statement
    symbol = only_symbol(left)
    if symbol is None or relation != "=":
        return ""
    name = glossary.name_of(symbol)
    if name is None and symbol.bare and symbol.names()[0] in ("e", "pi", "I"):
        return f"it may define {symbol}, which is not declared"
    others = [*statement.hypotheses, *statement.conclusion.args[1:]]
    if glossary.is_free(name) and all(name not in e.free for e in others):
        return (
            f"it seems to define {name}, which is declared to take any value; give it with `let`, "
            "or take the display as a hypothesis with `assume LABEL`"
        )
    return ""


def _reason(error: Exception) -> str:
    return "the formula is nested too deeply" if isinstance(error, RecursionError) else str(error)


def _marks(display: Display) -> Marks:
    if display.fault:
        raise Unreadable(display.fault)
    stream = Stream(display.tokens)
    if display.environment in ("alignat", "IEEEeqnarray"):
        stream.argument()
    return as_printed(marks_of(stream.stack[::-1]))


def _chains(glossary: Glossary, display: Display, marks: Marks) -> list[Chain]:
    def is_free(side: Marks) -> bool:
        symbol = only_symbol(side)
        return symbol is not None and glossary.is_free(glossary.name_of(symbol))

    return chains(marks, display.environment, is_free)


def _row_labels(marks: Marks) -> dict[int, str]:
    """The label of each mark's row, by the mark's identity."""
    found: dict[int, str] = {}
    for row in split(marks, [BREAK])[0]:
        for label in (mark.note for mark in row if mark.text == "\\label"):
            found |= dict.fromkeys(map(id, row), label)
    return found
