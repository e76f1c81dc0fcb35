"""The displays of a paper, in order, each with the comments that are in force at it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from numerics.errors import InputError
from verify.notation.tex.comments import Comment, read_comment
from verify.notation.tex.files import Files
from verify.notation.tex.macros import Expander
from verify.notation.tex.tokens import Stream, Token, Unreadable, plain

_DISPLAY = re.compile(r"(equation|(fl)?align|alignat|gather|multline|(IEEE)?eqnarray|displaymath|dmath)\*?")
_STATEMENT = re.compile(
    r"(theorem|thm|lemma|lem|prop(osition)?|cor(ollary)?|claim|fact|remark|example|exercise|observation"
    r"|conjecture|restatable)\*?|.*(theorem|lemma).*",
    re.IGNORECASE,
)
_STIPULATION = re.compile(r"(definition|defn?|assumption|assum|asm|condition|hypothesis)s?\*?", re.IGNORECASE)
_PROOF_TITLE = re.compile(
    r"\[(?:[^]]*?proof of[^]]*?|\s*of\b[^]]*?|\s*(?:(?:th[em]|lem|prop|cor|claim)\w*\.?[ ~]*)?\\\w*?)"
    r"ref \*?[{[]([^]}]*)",
    re.IGNORECASE,
)
_ASIDE = re.compile("remark|note|example", re.IGNORECASE)  # may stand between a statement and its proof
_HEADINGS = ("\\section", "\\subsection", "\\subsubsection", "\\paragraph")
_PARAGRAPH = _HEADINGS.index("\\paragraph")
_RUN_IN = ("\\textbf", "\\textit", "\\textsc", "\\emph", "\\bf", "\\it", "\\em", "\\bfseries")
_PROOF_HEADING = re.compile(
    r".*?proof of.*?ref \*?[{[]([^]}]*)|proof[ .:]*$|(proof of (?:the )?(?:theorem|lemma|prop|cor|claim))",
    re.IGNORECASE,
)
_END_OF_PROOF = ("\\endproof", "\\qed", "\\blacksquare", "\\square", "\\Box", "\\Halmos", "\\QED")
_SECTIONS = ("\\section", "\\chapter", "\\part", "\\appendix")


@dataclass(eq=False)
class Block:
    """The preamble, a section, a statement, a stipulation, a proof, or a proof that only a heading opens.

    ``proves`` is a proof's statement, or the comment that names it. ``prose`` is its text outside displays.
    ``level`` is that of the heading, counted from a section's.
    """

    kind: str
    start: Token
    comments: list[Comment] = field(default_factory=list)
    proves: Block | Comment | None = None
    outer: tuple[tuple[Block, int], ...] = ()
    prose: list[Token] = field(default_factory=list)
    level: int = 0


@dataclass(eq=False)
class Display:
    """``blocks`` are those around it, the innermost last, each with the number of its comments so far."""

    start: Token
    environment: str
    tokens: list[Token]
    blocks: tuple[tuple[Block, int], ...]
    skipped: bool
    fault: str = ""


class Document:
    """``labels`` gives the display or the block that each label stands in."""

    def __init__(self, path: str, macros: Sequence[str] = ()) -> None:
        self.files = Files([path, *macros])
        expander = Expander(self.files)
        tokens: list[Token] = []
        for file in (*macros, path):
            tokens += _with_formulas(expander, expander.read(file))
        self.notes, self._theorems = list(dict.fromkeys(expander.notes)), expander.theorems
        self.displays: list[Display] = []
        self.labels: dict[str, list[Display | Block]] = {}
        self.blocks = [Block("preamble", Token("", path, 1))]
        self._open, self._skip = [self.blocks[0]], False
        self._last_statement: Block | Comment | None = None
        self._restated: dict[str, Block] = {}
        self._proof_of: Comment | None = None
        self._walk(Stream(tokens), whole=any(t.text == "\\begin document" for t in tokens))

    def _enter(self, kind: str, start: Token) -> Block:
        self.blocks.append(block := Block(kind, start, outer=self._here()))
        self._open.append(block)
        return block

    def _here(self) -> tuple[tuple[Block, int], ...]:
        return tuple((block, len(block.comments)) for block in self._open)

    def _kind(self, name: str) -> str:
        if "proof" in name.lower() or name == "pf":
            return "proof"
        if _STIPULATION.fullmatch(name) or _STIPULATION.fullmatch(self._theorems.get(name, "")):
            return "stipulation"
        return "statement" if name in self._theorems or _STATEMENT.fullmatch(name) else ""

    def _walk(self, stream: Stream, *, whole: bool) -> None:
        """Without ``\\begin{document}``, the preamble is all before the first section."""
        inline, documents = False, 0
        while stream:
            token = stream.pop()
            text = token.text
            command, _, name = text.partition(" ") if text[0] == "\\" else (text, "", "")
            in_text = documents > 0 or not whole
            if text[0] == "%":
                self._comment(token)
            elif text == "\\begin document" or (text in _SECTIONS and in_text):
                documents += name == "document"
                self._leave(0)
                del self._open[1:]
                self._enter("section", token)
                inline, self._last_statement = False, None
                if text == "\\section":
                    self._heading(token, stream)
            elif text == "\\end document":
                if (documents := documents - 1) <= 0:
                    return
            elif not in_text:
                continue
            elif text in (*_HEADINGS, "\\proof") or (text in _RUN_IN and _begins_proof(stream)):
                self._heading(token, stream)
            elif text in _END_OF_PROOF and (not inline or stream.peek() == "$"):
                self._leave(_PARAGRAPH)
            elif text == "$" and not inline and stream and stream.stack[-1].text == "$":
                stream.pop()
                self._display(token, "$$", stream, ["$", "$"])
            elif text == "\\[" or (command == "\\begin" and _DISPLAY.fullmatch(name)):
                inline = False
                self._display(token, name.rstrip("*"), stream, [f"\\end {name}" if name else "\\]"])
            elif command in ("\\begin", "\\end") and (kind := self._kind(name)):
                inline = False
                self._block(token, kind, stream)
            elif text == "\\label" and stream.peek() == "{":
                self.labels.setdefault(_label(stream), []).append(self._open[-1])
            elif text in self._restated or (text[1:].isalpha() and _restates(stream)):
                self._last_statement = self._restated.get(text)
            else:
                inline ^= text == "$"
                self._open[-1].prose.append(token)

    def _heading(self, token: Token, stream: Stream) -> None:
        level = _HEADINGS.index(token.text) if token.text in _HEADINGS else len(_HEADINGS)
        self._leave(level)
        title = _title(token, stream)
        found = _PROOF_HEADING.match(title)
        if found and found[1]:
            self._last_statement = Comment("title", token, found[1])
        if (found or token.text == "\\proof") and self._open[-1].kind in ("preamble", "section", "heading"):
            block = self._enter("heading", token)
            unknown = found and found[2] and level < _PARAGRAPH
            block.level, block.proves = level, self._proof_of or (None if unknown else self._last_statement)

    def _leave(self, level: int) -> None:
        """End the proofs under headings of this level or a lower one. Their comments hold on."""
        while self._open[-1].kind == "heading" and self._open[-1].level >= level:
            closed = self._open.pop()
            self._open[-1].comments += closed.comments
            if self._proof_of is closed.proves and self._has_display(closed):
                self._proof_of = None

    def _has_display(self, block: Block) -> bool:
        return bool(self.displays) and block in dict(self.displays[-1].blocks)

    def _block(self, token: Token, kind: str, stream: Stream) -> None:
        command, _, name = token.text.partition(" ")
        if command == "\\end":
            if self._open[-1].kind == kind:
                closed = self._open.pop()
                if kind == "stipulation" and not self._theorems.get(name, name).lower().startswith("def"):
                    self._open[-1].comments += closed.comments
                elif isinstance(closed.proves, Block):
                    self._last_statement = closed.proves
                elif kind == "statement" and not _ASIDE.search(f"{name} {self._theorems.get(name, '')}"):
                    self._last_statement = closed
            return
        self._leave(_PARAGRAPH)
        block = self._enter(kind, token)
        if kind == "proof":
            block.proves = self._proof_of or _named_in_title(token, stream) or self._last_statement
            self._proof_of = None
        elif token.text.startswith("\\begin restatable"):
            with suppress(Unreadable):
                stream.optional(), stream.argument()
                self._restated["\\" + stream.word()] = block

    def _comment(self, token: Token) -> None:
        for comment in read_comment(token):
            if comment.kind == "skip":
                self._skip = True
            elif comment.kind != "proof of":
                self._open[-1].comments.append(comment)
            elif self._open[-1].kind == "proof":
                self._open[-1].proves = comment
            else:
                self._proof_of, block = comment, self._open[-1]
                if block.kind == "heading" and not self._has_display(block):
                    block.proves = comment

    def _display(self, start: Token, environment: str, stream: Stream, closing: list[str]) -> None:
        tokens: list[Token] = []
        fault = "the display is never closed"
        while stream and stream.stack[-1].text not in (*_SECTIONS, "\\[", "\\end document", "\\end proof"):
            if [t.text for t in stream.stack[-len(closing) :]] == closing:
                del stream.stack[-len(closing) :]
                fault = ""
                break
            if (token := stream.pop()).text[0] == "%":
                self._comment(token)
            else:
                tokens.append(token)
        self.displays.append(display := Display(start, environment, tokens, self._here(), self._skip, fault))
        self._skip = False
        for label in labels_in(tokens):
            self.labels.setdefault(label, []).append(display)

    def labelled(self, comment: Comment) -> Display | Block:
        found = self.labels.get(comment.name, [])
        if len(found) != 1:
            count = "more than one place has" if found else "nothing in the paper has"
            raise InputError(f"{comment.token.place}: {count} the label {comment.name}")
        return found[0]

    def around(self, blocks: Sequence[tuple[Block, int]]) -> dict[Block, int]:
        """The blocks whose comments hold, each with how many do: those given, and a proof's statement."""
        seen: dict[Block, int] = {}
        for block, count in blocks:
            # A lemma under the heading of another's proof has only its own hypotheses.
            statement = block.proves if block.kind != "heading" or block is blocks[-1][0] else None
            if isinstance(statement, Comment) and statement.kind == "title":
                named = self.labels.get(statement.name, [])
                statement = named[0] if len(named) == 1 and isinstance(named[0], Block) else None
            elif isinstance(statement, Comment):
                if not isinstance(named_block := self.labelled(statement), Block):
                    raise InputError(
                        f"{statement.token.place}: {statement.name} is a display, not a statement"
                    )
                statement = named_block
            if isinstance(statement, Block):
                # A deferred proof also needs what held where its statement was made.
                for other, held in (*statement.outer, (statement, len(statement.comments))):
                    seen[other] = max(held, seen.get(other, 0))
            seen[block] = max(count, seen.get(block, 0))
        return seen


def _with_formulas(expander: Expander, tokens: Iterator[Token]) -> list[Token]:
    """A comment has the macros of its place. In the preamble, it has those of the whole preamble."""
    found: list[Token] = []
    begun = False
    for token in tokens:
        if token.text == "\\begin document" and not begun:
            begun = True
            found = [expander.with_formulas(t) if t.text[0] == "%" else t for t in found]
        found.append(expander.with_formulas(token) if token.text[0] == "%" else token)
    return found


def _restates(stream: Stream) -> bool:
    """Whether a star and a proof follow, as after a statement that another file made restatable."""
    ahead = [token.text for token in stream.stack[:-5:-1] if token.text != " "]
    return ahead[:2] == ["*", "\\begin proof"]


def _label(stream: Stream) -> str:
    try:
        return stream.word()
    except Unreadable:
        return ""


def labels_in(tokens: Sequence[Token]) -> list[str]:
    stream, found = Stream(tokens), []
    while stream:
        if stream.pop().text == "\\label":
            found.append(_label(stream))
    return found


def _named_in_title(start: Token, stream: Stream) -> Comment | None:
    """The statement of a proof that begins [Proof of Lemma~\\ref{...}]."""
    title = plain(reversed(stream.stack[-200:])) if stream.peek() == "[" else ""
    found = _PROOF_TITLE.match(title)
    return Comment("title", start, found[1]) if found else None


def _title(start: Token, stream: Stream) -> str:
    """The text of a heading, or what a font command begins."""
    ahead = Stream(stream.stack[:-200:-1])
    with suppress(Unreadable):
        ahead.take("*")
        if start.text in _HEADINGS:
            ahead.optional()
        return ahead.word() if ahead.peek() == "{" else plain(ahead.until("}"))
    return ""


def _begins_proof(stream: Stream) -> bool:
    return plain(stream.stack[:-9:-1]).lstrip("{ ").startswith("Proof")
