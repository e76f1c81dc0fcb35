"""TeX source as tokens that know their file and line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream
from pylatexenc.macrospec import LatexContextDb

_COMMENT = re.compile(r"%*\s*lemmacheck\s*:(.*)", re.IGNORECASE)
_INTERNAL_NAME = re.compile(r"[@a-zA-Z]*")
_VERBATIM = re.compile(r"\s*\{((?:[vV]erbatim|lstlisting|minted|comment|filecontents)\*?)\}")
_INLINE_VERBATIM = re.compile(r"\*?(?:\{[^}\n]*\}|(.).*?\1)")


class Unreadable(Exception):
    """Why a part of a paper has no single reading in the claim language."""


class Token(NamedTuple):
    """``text`` is a command, a character, a space, or % and the words of a comment for lemmacheck.

    ``formulas`` has what stands between dollars in such a comment, once its macros are expanded.
    """

    text: str
    file: str
    line: int
    formulas: tuple[tuple[Token, ...], ...] = ()

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    def spelled(self, *texts: str) -> list[Token]:
        """Other tokens at this place."""
        return [Token(text, self.file, self.line) for text in texts]


def tokenise(source: str, file: str, line: int = 1) -> list[Token]:
    """Without ordinary comments and verbatim text. Lines end in a line feed alone."""
    walker = LatexWalker(source, latex_context=LatexContextDb())
    state = walker.make_parsing_state()
    tokens: list[Token] = []
    position = counted = 0
    while True:
        try:
            found = walker.get_token(position, environments=False, parsing_state=state)
        except LatexWalkerEndOfStream:
            return tokens
        if found.pre_space:
            tokens.append(Token(" ", file, line))
        line += source.count("\n", counted, found.pos)
        counted, position, text = found.pos, found.pos + found.len, found.arg
        if found.tok == "comment":
            if comment := _COMMENT.match(text):
                tokens.append(Token("%" + comment[1].strip(), file, line))
            continue
        if found.tok == "macro":
            if text == "@" or (text.isalpha() and source.startswith("@", found.pos + 1 + len(text))):
                text = _INTERNAL_NAME.match(source, found.pos + 1)[0] or text  # type: ignore[index]
                position = found.pos + 1 + len(text)
            if text == "begin" and (verbatim := _VERBATIM.match(source, position)):
                closing = f"\\end{{{verbatim[1]}}}"
                end = source.find(closing, position)
                position = len(source) if end < 0 else end + len(closing)
                continue
            if text in ("verb", "lstinline", "url") and (
                verbatim := _INLINE_VERBATIM.match(source, position)
            ):
                position = verbatim.end()
                continue
            text = "\\" + (" " if text.isspace() else text)
        if text == "$$":
            tokens.append(Token("$", file, line))
            text = "$"
        tokens.append(Token(" " if text.isspace() else text, file, line))


def plain(tokens: Iterable[Token]) -> str:
    """The tokens as source again."""
    texts = (t.text + " " * (t.text[1:].isalpha()) for t in tokens if t.text[0] != "%")
    return "".join(texts).strip()


class Stream:
    """Tokens to be taken from the front, singly or as TeX takes arguments."""

    def __init__(self, tokens: Sequence[Token] = ()) -> None:
        self.stack = list(reversed(tokens))

    def __bool__(self) -> bool:
        return bool(self.stack)

    def push(self, tokens: Sequence[Token]) -> None:
        self.stack.extend(reversed(tokens))

    def pop(self) -> Token:
        if not self.stack:
            raise Unreadable("the text ends in the middle of a command")
        return self.stack.pop()

    def peek(self) -> str:
        """The text of the next token that is no space."""
        return next((token.text for token in reversed(self.stack) if token.text != " "), "")

    def take(self, text: str) -> bool:
        if self.peek() != text:
            return False
        while self.pop().text != text:
            pass
        return True

    def until(self, *closing: str) -> list[Token]:
        """All before the first place outside braces where these tokens follow, which are taken too."""
        found: list[Token] = []
        depth = 0
        while self.stack and depth >= 0:
            found.append(token := self.stack.pop())
            ends = depth == 0 and token.text == closing[-1]
            if ends and tuple(t.text for t in found[-len(closing) :]) == closing:
                return found[: -len(closing)]
            depth += (token.text == "{") - (token.text == "}")
        self.push(found)
        raise Unreadable(f"a closing {''.join(closing)} is missing")

    def argument(self) -> list[Token]:
        """A group without its braces, or one token."""
        while (token := self.pop()).text == " ":
            pass
        if token.text == "}":
            self.push([token])
            raise Unreadable("an argument is missing before }")
        return self.until("}") if token.text == "{" else [token]

    def optional(self, opening: str = "[", closing: str = "]") -> list[Token] | None:
        return self.until(closing) if self.take(opening) else None

    def word(self) -> str:
        return plain(self.argument())
