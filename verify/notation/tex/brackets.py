"""Visible brackets, and the ways in which bars can pair."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from verify.notation.tex.marks import Mark, Marks
from verify.notation.tex.tokens import Unreadable

PAIRS = {
    "(": ")", "[": "]", "\\{": "\\}", "\\langle": "\\rangle", "\\lvert": "\\rvert", "\\lVert": "\\rVert",
    "\\lfloor": "\\rfloor", "\\lceil": "\\rceil",
}  # fmt: skip
CLOSING = frozenset(PAIRS.values())
_BARS = {"|": "\\lvert", "\\|": "\\lVert"}
_INFIX = frozenset(["+", "-", "/", ",", "\\cdot", "\\times", "=", "<", ">", "\\le", "\\ge", "\\ne", "\\odot"])
_POSTFIX = frozenset(["^", "_", "'", "\\!"])
_WAYS, _TRIES = 32, 20_000


def depth_change(mark: Mark) -> int:
    return (mark.text in PAIRS) - (mark.text in CLOSING)


def outer(marks: Sequence[Mark]) -> Iterator[tuple[int, Mark]]:
    """The marks outside all brackets, with their positions."""
    depth = 0
    for position, mark in enumerate(marks):
        change = depth_change(mark)
        if not depth and not change:
            yield position, mark
        depth = max(0, depth + change)


def split(marks: Sequence[Mark], texts: Collection[str]) -> tuple[list[Marks], list[Mark]]:
    """The pieces between the outer marks with these texts, and those marks."""
    cuts = [position for position, mark in outer(marks) if mark.text in texts]
    ends = zip([-1, *cuts], [*cuts, len(marks)], strict=True)
    return [tuple(marks[start + 1 : end]) for start, end in ends], [marks[cut] for cut in cuts]


def closing(marks: Sequence[Mark], start: int) -> int:
    """The position of the bracket that closes the one at ``start``."""
    depth = 0
    for position in range(start, len(marks)):
        depth += depth_change(marks[position])
        if depth == 0:
            if marks[position].text == PAIRS[marks[start].text]:
                return position
            break
    raise Unreadable(f"a {marks[start].text} has no matching {PAIRS[marks[start].text]}")


def as_printed(marks: Marks) -> Marks:
    """If opening and closing bars differ in number, one was mistyped, and they are all just bars."""
    for bar, left in _BARS.items():
        sided = [mark for mark in marks if mark.text in (left, PAIRS[left])]
        if sum(map(depth_change, sided)):
            marks = tuple(replace(m, text=bar) if m.text in (left, PAIRS[left]) else m for m in marks)
    return marks


def pairings(marks: Marks) -> list[Marks]:
    """Each way to make every bar an opening or a closing one."""
    if all(mark.text not in _BARS for mark in marks):
        return [marks]
    found: list[Marks] = []
    waiting: list[tuple[Marks, tuple[str, ...]]] = [((), ())]
    for _ in range(_TRIES):
        if not waiting:
            if found:
                return found
            raise Unreadable("a bar has no partner; conditioning and sets cannot be stated")
        done, opened = waiting.pop()
        if len(done) == len(marks):
            found += [] if opened else [done]
            if len(found) > _WAYS:
                break
            continue
        mark = marks[len(done)]
        options = [mark]
        if left := _BARS.get(mark.text):
            after_operand = bool(done) and done[-1].text not in _INFIX and done[-1].text not in PAIRS
            following = marks[len(done) + 1].text if len(done) + 1 < len(marks) else ")"
            signed = following in ("+", "-") and not after_operand
            opens = signed or not (following in _INFIX or following in _POSTFIX or following in CLOSING)
            options = [replace(mark, text=left)] * opens + [replace(mark, text=PAIRS[left])] * after_operand
        for option in options:
            if option.text in PAIRS:
                waiting.append(((*done, option), (*opened, PAIRS[option.text])))
            elif option.text not in CLOSING:
                waiting.append(((*done, option), opened))
            elif opened[-1:] == (option.text,):
                waiting.append(((*done, option), opened[:-1]))
    raise Unreadable("the bars can pair in too many ways; write \\lvert and \\rvert, or \\lVert and \\rVert")
