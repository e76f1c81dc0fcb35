"""A result's explanation as plain text, or as LaTeX to paste into a paper."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from verify.report import lettering, outline, terminal

_BACKED = ("proved", "certified", "refuted", "ill-defined", "vacuous")


def has_argument(result: dict[str, Any]) -> bool:
    return result["verdict"] in _BACKED


def _lines(result: dict[str, Any]) -> Iterator[tuple[int, list[Any]]]:
    """Each line's depth and words, of which a formula is a pair of text and LaTeX."""
    if result["special_case"]:
        yield 0, [f"This covers only a special case: {result['special_case']}."]
    if not has_argument(result):
        yield 0, [f"There is no proof of the whole claim. {outline.MEANINGS[outline.verdict_of(result)]}"]
    if result["witness"]:
        values = [[f"{x} = {value}", ""] for x, value in result["witness"].items()] + [
            ["", x] for x in result["latex"]["witness"]
        ]
        yield 0, ["Take:"]
        yield from ((1, [value]) for value in values)
    yield from ((line["depth"], line["words"]) for line in result["explanation"])
    if result["witness"] is not None:
        for evidence in result["evidence"]:
            if sides := terminal.sides(evidence):
                yield 0, [f"In numbers, {sides}."]
            if evidence["shows"] in ("counterexample", "undefined"):
                yield 0, [f"This point {evidence['scope']}."]
    if result["trusts"]:
        yield 0, [f"Taken on trust: {' '.join(result['trusts'].values())}"]


def as_text(result: dict[str, Any]) -> str:
    lines = [terminal.headline(result)]
    for depth, words in _lines(result):
        if text := "".join(word if isinstance(word, str) else word[0] for word in words):
            lines.append("  " * (depth + 1) + text)
    return "\n".join(lines)


def as_latex(result: dict[str, Any]) -> str:
    """A ``proof`` environment, which needs amsmath, amssymb and amsthm. Without an argument, a comment."""
    label = " ".join(terminal.headline(result).split())
    if not has_argument(result):
        return f"% {label}; there is no proof to write out"
    heading = "" if result["witness"] is None else "[Counterexample]"
    lines = [f"% {label}", rf"\begin{{proof}}{heading}\raggedright"]
    for depth, words in _lines(result):
        set_ = (
            lettering.text(w) if isinstance(w, str) else w[1] and f"${lettering.formula(w[1])}$"
            for w in words
        )
        if text := "".join(set_):
            lines.append(rf"\par\hangindent={depth + 1}em\hspace*{{{depth}em}}{text}" if lines[2:] else text)
    return "\n".join([*lines, r"\end{proof}"])
