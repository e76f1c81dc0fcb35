"""A formula as it is printed: a row of marks, without what only sets its size, colour or spacing.

Braces are invisible in print, so they group nothing unless they hold an argument.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from verify.notation import caps
from verify.notation.tex import remarks
from verify.notation.tex.tokens import Stream, Token, Unreadable, plain


def _commands(words: str) -> list[str]:
    return ["\\" + word for word in words.split()]


GAP, BREAK, FAULT, PROSE = "\\quad", "\\\\", "!", "\\text"
WIDE = 2  # in thin spaces
LETTERS = frozenset(
    _commands(
        "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda mu nu "
        "xi pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda "
        "Xi Pi Sigma Upsilon Phi Psi Omega ell"
    )
)
ACCENTS = frozenset(_commands("hat bar tilde check dot ddot breve underline"))
_SAME = {
    "\\le": "\\leq \\leqslant \\leqq ≤", "\\ge": "\\geq \\geqslant \\geqq ≥", "\\ne": "\\neq ≠", "<": "\\lt",
    ">": "\\gt", "\\preceq": "\\preccurlyeq", "\\succeq": "\\succcurlyeq", "-": "−", "\\cdot": "· \\cdotp",
    ":=": "\\coloneqq \\coloneq \\triangleq \\doteq \\eqqcolon \\defeq \\eqdef \\gets \\leftarrow",
    "\\implies": "\\Rightarrow \\Longrightarrow", "\\iff": "\\Leftrightarrow \\Longleftrightarrow",
    "\\to": "\\rightarrow \\longrightarrow", "|": "\\vert", "\\|": "\\Vert ‖",
    "\\{": "\\lbrace", "\\}": "\\rbrace", "[": "\\lbrack", "]": "\\rbrack", "(": "\\lparen", ")": "\\rparen",
    "*": "\\ast \\star", "\\top": "\\intercal",
    "\\frac": "\\dfrac \\tfrac \\cfrac \\nicefrac \\sfrac", "\\binom": "\\dbinom \\tbinom", "\\times": "×",
    "\\hat": "\\widehat", "\\tilde": "\\widetilde", "\\bar": "\\overline", "\\infty": "∞", ":": "\\colon",
    "\\dots": "\\ldots \\cdots \\dotsc \\dotsb \\dotsm", GAP: "\\qquad \\hfill", BREAK: "\\cr \\newline",
}  # fmt: skip
_SPELLING = {other: text for text, others in _SAME.items() for other in others.split()}
_FONTS = {
    **dict.fromkeys(
        _commands("mathbf bm boldsymbol pmb mathbfit symbf symbfit symbfup bf textbf vec"), "bold"
    ),
    **dict.fromkeys(_commands("mathcal cal mathscr symcal"), "cal"),
    **dict.fromkeys(_commands("mathbb mathbbm mathds Bbb symbb"), "bb"),
    **dict.fromkeys(_commands("mathrm rm mathsf sf mathtt tt operatorname mathup symup"), "rm"),
    **dict.fromkeys(_commands("mathit it mathnormal"), ""),
    "\\mathfrak": "frak",
}
_FONT_COMMANDS = {font: command for command, font in reversed(_FONTS.items())} | {"bold": "\\boldsymbol"}
_CALLED = _commands("exp log ln sin cos tan sinh cosh tanh arcsin arccos arctan det")
_SWITCHES = _commands("bf cal rm sf tt it")
_TEXTS = _commands("text textrm textnormal textup textit textsf texttt textsc emph mbox hbox")
_REFERENCES = _commands("ref eqref cref Cref autoref cite citep citet")
_WIDE = ("~", "\\ ", "\\;", "\\enspace", "\\enskip")  # two in a row part formulas, as \quad does
_SPACES = {
    **dict.fromkeys(("\\,", "\\:", "\\>", "\\thinspace", "\\medspace"), 1),
    **dict.fromkeys((*_WIDE, *_commands("thickspace hspace mspace phantom hphantom")), WIDE),
}
_SILENT = {
    *(" ", "~", "\\ ", "\\,", "\\;", "\\:", "\\!", "\\>", "\\/"),
    *_commands(
        "displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag qedhere qed "
        "allowbreak nobreak thinspace medspace thickspace negthinspace negmedspace negthickspace enspace "
        "enskip mathstrut strut small footnotesize scriptsize tiny normalsize large delimsize middle "
        "boldmath begingroup endgroup"
    ),
}
# With the number of arguments that vanish. Any group after those is printed as it is.
_DROPPED = {
    **dict.fromkeys(_commands("phantom hphantom vphantom vspace color textcolor mspace footnote"), 1),
    **dict.fromkeys(_commands("stepcounter refstepcounter noalign"), 1),
    **dict.fromkeys(_commands("MoveEqLeft displaybreak smash smashoperator"), 0),
    "\\addtocounter": 2,
}
_WRAPPERS = _commands(
    "boxed Aboxed lefteqn mathclap mathllap mathrlap mathop mathrel mathbin mathord mathinner mathopen "
    "mathclose shoveleft shoveright cramped substack"
)
_SIZES = re.compile(r"\\(?:m?(left|right)|[bB]igg?([lrm]?))")
_SIDED = {
    "|": ("\\lvert", "\\rvert"),
    "\\|": ("\\lVert", "\\rVert"),
    "<": ("\\langle",) * 2,
    ">": ("\\rangle",) * 2,
}
_ROWS = re.compile(r"split|aligned(at)?|gathered|multlined")
_TABLES = re.compile(r"[pbvB]?(small)?matrix\*?|array|[dr]?cases\*?")


@dataclass(frozen=True)
class Mark:
    """A symbol, a number, a word, or a command with its ``args``. ``note`` is a text, a label or a fault.

    ``space`` is the width of the explicit space before it.
    """

    text: str
    token: Token
    args: tuple[Marks, ...] = ()
    font: str = ""
    note: str = ""
    space: int = 0

    @property
    def is_letter(self) -> bool:
        """Or a word that is set as one symbol."""
        return self.text in LETTERS or self.text.isalpha()

    @property
    def is_number(self) -> bool:
        return self.text[0] in "0123456789"


Marks = tuple[Mark, ...]


def shown(marks: Sequence[Mark], *, fonts: bool = False) -> str:
    """Source that prints these marks, without spaces, and without fonts unless they are asked for."""

    def one(mark: Mark) -> str:
        args = [shown(arg, fonts=fonts) for arg in mark.args]
        if mark.text == "\\sqrt":
            return "\\sqrt" + f"[{args[1]}]" * bool(args[1]) + f"{{{args[0]}}}"
        if fonts and mark.font:
            return f"{_FONT_COMMANDS[mark.font]}{{{mark.text}}}"
        return mark.text + ("".join(f"{{{arg}}}" for arg in args) or " " * (mark.text[0] == "\\"))

    return re.sub(r" (?![a-zA-Z])", "", "".join(map(one, marks)))


def marks_of(tokens: Sequence[Token], depth: int = 0) -> Marks:
    if depth > caps.BRACKETS:
        raise Unreadable(f"braces are nested beyond the limit of {caps.BRACKETS}")
    reader = _Reader(Stream(tokens), depth + 1)
    while reader.stream:
        count = len(reader.marks)
        reader.step()
        if reader.space and reader.marks[count:]:
            reader.marks[count], reader.space = replace(reader.marks[count], space=reader.space), 0
    marks = reader.marks
    for position, mark in enumerate(marks):
        if mark.text in ("\\over", "\\choose"):
            halves = tuple(marks[:position]), tuple(marks[position + 1 :])
            return (Mark("\\frac" if mark.text == "\\over" else "\\binom", mark.token, halves),)
    return tuple(marks)


def _in_font(marks: Marks, font: str) -> Marks:
    if font in ("rm", "") and marks[1:] and all(m.text.isalpha() for m in marks):
        return (Mark("".join(m.text for m in marks), marks[0].token, font="rm"),)
    return tuple(
        replace(m, font=m.font if font == "rm" and m.font else font)
        if m.is_letter or m.is_number
        else replace(m, args=tuple(_in_font(a, font) for a in m.args)) if m.text in ACCENTS else m
        for m in marks
    )  # fmt: skip


def _has_relation(tokens: Sequence[Token]) -> bool:
    return any(_SPELLING.get(t.text, t.text) in ("=", "<", ">", "\\in", *_RELATIONS) for t in tokens)


def _is_sum(marks: Marks) -> bool:
    """Whether a sign joins two terms outside all brackets and bars."""
    depth = bars = 0
    for position, mark in enumerate(marks):
        depth += (mark.text in _OPENING) - (mark.text in _CLOSING)
        bars += mark.text in ("|", "\\|") and not (position and marks[position - 1].text == mark.text == "|")
        if position and mark.text in ("+", "-") and not depth and bars % 2 == 0:
            return True
    return False


class _Reader:
    def __init__(self, stream: Stream, depth: int) -> None:
        self.stream, self.depth = stream, depth
        self.marks: list[Mark] = []
        self.space = 0  # since the last mark

    def argument(self) -> Marks:
        """An argument without braces, as in ``x_\\text{max}``, may be a command with one of its own."""
        braced, tokens = self.stream.peek() == "{", self.stream.argument()
        if not braced and tokens[0].text in (*_FONTS, *_TEXTS, *ACCENTS, "\\frac"):
            inner = _Reader(self.stream, self.depth + 1)
            self.stream.push(tokens)
            inner.step()
            return tuple(inner.marks)
        return marks_of(tokens, self.depth)

    def step(self) -> None:
        stream, token = self.stream, self.stream.pop()
        text = _SPELLING.get(token.text, token.text)
        if len(text) == 1 and (
            greek := re.fullmatch(r"GREEK (\w+) LETTER (\w+)", unicodedata.name(text, ""))
        ):
            word = greek[2].replace("LAMDA", "LAMBDA")
            text = "\\" + (word.lower() if greek[1] == "SMALL" else word.capitalize())
        add = self.marks.append
        self.space += _SPACES.get(text, 0)
        if text in ("\\phantom", "\\hphantom") and [m.text for m in self.marks[-2:]] == [BREAK, "&"]:
            stream.argument()
            add(Mark(GAP, token))
        elif text in _WIDE and stream.peek() in _WIDE:
            add(Mark(GAP, token))
        elif text in _SILENT or text in _WRAPPERS:
            pass
        elif text == "{":
            self._group(token, marks_of(stream.until("}"), self.depth))
        elif text == "\\tag":
            stream.take("*")
            related = _has_relation(tag := stream.argument())
            if related or re.match(r"for\b", plain(tag)) or remarks.QUALIFYING.search(plain(tag).lower()):
                self._text(token, [*token.spelled("("), *tag, *token.spelled(")")])
        elif text[0] == "!" and text[1:]:
            add(Mark(FAULT, token, note=text[1:]))
        elif text == "!":
            add(Mark("\\!", token))
        elif text in "0123456789" or (text == "." and stream and stream.stack[-1].text in "0123456789"):
            self._number(token)
        elif size := _SIZES.fullmatch(text):
            self._delimiter((size[1] or size[2] or "m")[0])
        elif text in _DROPPED:
            stream.take("*")
            if stream.peek() == "[":
                stream.optional()
            for _ in range(_DROPPED[text]):
                stream.argument()
        elif text in ("\\label", "\\hspace", "\\intertext", "\\shortintertext", *_REFERENCES):
            stream.take("*")
            stream.optional()
            self._aside(token, stream.word())
        elif text == BREAK:
            if stream and stream.stack[-1].text == "*":
                stream.pop()
            if re.match(r"\[ *-?[\d.]+ *([a-z]{2} *\]|\\)", plain(stream.stack[:-16:-1])):
                stream.optional()
            add(Mark(BREAK, token))
        elif text in _FONTS:
            stream.take("*")
            rest = marks_of(stream.stack[::-1], self.depth) if text in _SWITCHES else self.argument()
            if text in _SWITCHES:
                stream.stack.clear()
            self.marks += _in_font(rest, _FONTS[text])
        elif text in _TEXTS:
            self._text(token, stream.argument())
        elif text in ("^", "_", *ACCENTS):
            add(Mark(text, token, (self.argument(),)))
        elif text in ("\\frac", "\\binom"):
            add(Mark(text, token, (self.argument(), self.argument())))
        elif text == "\\sqrt":
            order = marks_of(stream.optional() or [], self.depth)
            add(Mark(text, token, (self.argument(), order)))
        elif text in ("\\underbrace", "\\overbrace", "\\underbracket", "\\overbracket"):
            self._braced(token)
        elif text in ("\\overset", "\\stackrel", "\\underset"):
            self._stacked(token, plain(over := stream.argument()), over, self.argument())
        elif text.startswith(("\\begin ", "\\end ")):
            self._environment(token)
        elif self.marks and (joined := _JOINED.get((self.marks[-1].text, text))):
            self.marks[-1] = Mark(joined, token)
        else:
            add(Mark(text, token))

    def _group(self, token: Token, inside: Marks) -> None:
        last = self.marks[-1] if self.marks else None
        called = last and (last.text in _CALLED or last.font == "bb" or (last.font == "rm" and last.text[1:]))
        if called and inside and inside[0].text not in ("(", "[", "\\{", "\\lVert", "\\lvert", "\\|"):
            signed = any(mark.text in ("+", "-") for mark in inside)
            note = (
                f"braces print nothing, so only a part of {shown(inside)} may be the argument; use brackets"
            )
            self.marks += [Mark(FAULT, token, note=note)] * signed
        self.marks += inside

    def _braced(self, token: Token) -> None:
        """A brace under or over a sum shows in print, so it may be meant as a bracket too."""
        stream, inside = self.stream, self.argument()
        if stream.take("_" if "under" in token.text else "^"):
            self.argument()
        before = self.marks[-1].text if self.marks else ""
        ahead = (_SPELLING.get(t.text, t.text) for t in reversed(stream.stack))
        after = next((text for text in ahead if text not in _SILENT and not _SIZES.fullmatch(text)), "")
        apart = before in (*_APART, *_OPENING) and (
            after in (*_APART, *_CLOSING, "-", ":", "\\tag", *_TEXTS) or after.startswith("\\end ")
        )
        if _is_sum(inside) and not apart:
            note = f"the brace may or may not be a bracket around {shown(inside)}; add brackets"
            self.marks.append(Mark(FAULT, token, note=note))
        self.marks += inside

    def _number(self, token: Token) -> None:
        stack, text = self.stream.stack, token.text
        while stack and (
            stack[-1].text in "0123456789"
            or (stack[-1].text == "." and "." not in text and stack[1:] and stack[-2].text in "0123456789")
        ):
            text += stack.pop().text
        self.marks.append(Mark("0" * (text[0] == ".") + text, token))

    def _delimiter(self, side: str) -> None:
        tokens = self.stream.argument()
        text = _SPELLING.get(plain(tokens), plain(tokens))
        if text in _SIDED and (side != "m" or text in "<>"):
            self.marks.append(Mark(_SIDED[text][side == "r"], tokens[0]))
        elif text != ".":
            self.stream.push(tokens)

    def _aside(self, token: Token, note: str) -> None:
        if token.text == "\\label":
            self.marks.append(Mark("\\label", token, note=note))
        elif token.text in _REFERENCES:
            self.marks.append(Mark(PROSE, token, note="(reference)"))
        elif token.text != "\\hspace":
            # Text between rows is prose, unless it only joins them.
            joins = re.fullmatch(
                r"if|iff|if and only if|when(ever)?|provided( that)?|unless|or|implies", note
            )
            self.marks += [Mark(BREAK, token), Mark(PROSE, token, note=note)] * bool(joins)
            self.marks.append(Mark(BREAK, token, note=note * (not joins and len(note.split()) > 2)))
        elif not re.match(r"-|0?\.[0-2]|\d *pt|[0-2] *mm", note):
            self.marks.append(Mark(GAP, token))

    def _text(self, token: Token, tokens: list[Token]) -> None:
        """A single word may be a name. Other text is kept, with the formulas in it as arguments."""
        tokens = [t for t in tokens if t.text not in (*_SWITCHES, "\\tiny", "\\small", "\\normalfont")]
        pieces: list[list[Token]] = [[]]
        for t in tokens:
            if t.text in ("$", "\\(", "\\)"):
                pieces.append([])
            else:
                pieces[-1].append(t)
        if "".join(t.text for t in tokens).isalpha():
            self.marks.append(Mark(plain(tokens), token, font="rm", note="text"))
            return
        words = "$".join(plain(piece) for piece in pieces[::2])
        formulas = tuple(marks_of(piece, self.depth) for piece in pieces[1::2])
        self.space += WIDE * bool(pieces[0] and words in ("", "$"))
        if words == "$":
            self.marks += formulas[0]
        elif re.fullmatch(r"(\. *){2,}|\\[lc]?dots", words):
            self.marks.append(Mark("\\dots", token))
        elif words:
            self.marks.append(Mark(PROSE, token, formulas, note=words))

    def _stacked(self, token: Token, words: str, tokens: list[Token], base: Marks) -> None:
        """A remark on a relation is dropped, unless it changes the relation's meaning.

        One that may be a condition becomes the relation's argument.
        """
        letters = re.sub(r"\\(text|math)\w*|\\(rm|tiny)|[\s{}.]", "", words)
        if (len(base) == 1 and base[0].is_letter) or (base and base[0].text in ("\\sum", "\\max", "\\min")):
            script = "_" if token.text == "\\underset" else "^"
            self.marks += [*base, Mark(script, token, (marks_of(tokens, self.depth),))]
        elif re.fullmatch(r"def\w*|\\(Delta|triangle|vartriangle)", letters) and shown(base) == "=":
            self.marks.append(Mark(":=", token))
        elif (
            re.fullmatch(r"[dDpP?!]|law|iid|set|\\cdot|\(?wh?p.*", letters)
            or any(_SPELLING.get(t.text, t.text) == "\\to" for t in tokens)
            or (remarks.QUALIFYING.search(words.lower()) and letters != "as" and not _has_relation(tokens))
        ):
            self.marks.append(Mark("\\approx", token, note=f"{shown(base)} under {letters}"))
        elif len(base) == 1 and base[0].text in ("=", "<", ">", *_RELATIONS):
            remark = marks_of(tokens, self.depth) if _has_relation(tokens) else ()
            if re.fullmatch(r"\([^()]*\)", "".join(mark.text for mark in remark)):
                remark = remark[1:-1]
            self.marks.append(replace(base[0], args=(remark,) if remark else ()))
        else:
            self.marks.append(Mark(FAULT, token, note=f"{token.text} on {shown(base)} is not understood"))

    def _environment(self, token: Token) -> None:
        command, _, name = token.text.partition(" ")
        stream = self.stream
        if _ROWS.fullmatch(name):
            if command == "\\begin" and re.match(r"\[[tbc]\]", plain(stream.stack[:-5:-1])):
                stream.optional()
            if command == "\\begin" and name == "alignedat":
                stream.argument()
        elif command == "\\begin" and _TABLES.fullmatch(name):
            if name == "array":
                stream.optional()
                stream.argument()
            self.marks.append(
                Mark(
                    "\\begin table", token, (marks_of(stream.until(f"\\end {name}"), self.depth),), note=name
                )
            )
        else:
            self.marks.append(Mark(FAULT, token, note=f"the environment {name} is not understood"))


_RELATIONS = (
    "\\le",
    "\\ge",
    "\\ne",
    "\\preceq",
    "\\succeq",
    "\\prec",
    "\\succ",
    "\\implies",
    "\\iff",
    "\\approx",
)
_JOINED = {
    (":", "="): ":=", ("=", ":"): ":=", ("\\not", "="): "\\ne", ("<", "="): "\\le", (">", "="): "\\ge",
    (".", "."): "\\dots", ("\\dots", "."): "\\dots",
}  # fmt: skip
_OPENING = ("(", "[", "\\{", "\\langle", "\\lvert", "\\lVert")
_CLOSING = (")", "]", "\\}", "\\rangle", "\\rvert", "\\rVert")
# Beside these, brackets around a sum would change nothing.
_APART = ("", "+", "=", ":=", "<", ">", *_RELATIONS, "&", ",", ".", "|", "\\|", GAP, BREAK, "\\label")
