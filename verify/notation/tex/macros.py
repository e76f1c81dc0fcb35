"""The expansion of a paper's macros, conditionals and inputs. TeX is never run.

A command without a definition here passes through. One that cannot be expanded becomes a token of ! and
the reason, which no formula can hold.
"""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Callable, Iterator, Sequence

from numerics.errors import InputError
from verify.notation import caps
from verify.notation.tex.definitions import DEFINERS, NO_VALUE, TRUE, Macro, latex_command
from verify.notation.tex.files import Files
from verify.notation.tex.tokens import Stream, Token, Unreadable, plain, tokenise

# Styles redefine these for their looks, and the reader needs them as they are.
_KEPT = re.compile(
    r"\\(begin|end|input|include|label|tag|(eq)?ref|part|chapter|(sub)*section|paragraph|appendix|left|right"
    r"|item|newtheorem|maketitle|(end)?(proof|equation|align)|[][()\\])"
)
_KEPT_ENVIRONMENTS = re.compile(
    r"(document|proof|equation|align|gather|multline|eqnarray|[pb]?matrix|cases)\*?"
)
_PRIMITIVE_TESTS = re.compile(
    r"\\if(x|num|dim|odd|case|cat|defined|csname|[mvh]mode|inner|void|eof|pdf|\w*tex|@\w*|)"
)
# Tests that take their two arms as arguments, with the number of arguments before those.
_TESTS_WITH_ARMS = {
    "\\ifthenelse": 1, "\\iftoggle": 1, "\\ifbool": 1, "\\ifdef": 1, "\\ifundef": 1, "\\ifcsdef": 1,
    "\\@ifundefined": 1, "\\@ifclassloaded": 1, "\\IfFileExists": 1, "\\ifstrequal": 2, "\\ifnumequal": 2,
}  # fmt: skip
_ARGUMENT_TESTS = re.compile(r"\\If(Boolean|NoValue|Value|Blank)(TF|T|F)|\\if(strempty|blank)")
_FORMULA = re.compile(
    r"\\[][]|\$\$|\\(begin|end)\{\w*(equation|align|gather|multline|array|matrix|split|cases)"
)
_ORDER = {"=": operator.eq, "<": operator.lt, ">": operator.gt}
_END_OF_FILE = "\\end of file"


class Expander:
    """``notes`` has a line for each input that was not read, and ``theorems`` each environment's title."""

    def __init__(self, files: Files) -> None:
        self.files, self.stream = files, Stream()
        self.macros: dict[str, Macro] = {}
        self.notes: list[str] = []
        self.theorems: dict[str, str] = {}
        self.packages: set[str] = set()
        self.open_files: list[str] = []
        self.groups: list[dict[str, Macro | None]] = []  # what each open group will restore
        self.tests: list[bool] = []  # whether each open conditional was decided
        self.floor = self.spent = self.total = 0  # the stream is source up to its floor, and expansion above
        self.actions: dict[str, Callable[[Token], None]] = {
            **dict.fromkeys(DEFINERS, self._define),
            **dict.fromkeys(["\\input", "\\include", "\\subfile", "\\import", "\\subimport"], self._input),
            **dict.fromkeys(["\\usepackage", "\\RequirePackage"], self._package),
            **dict.fromkeys(["\\newenvironment", "\\renewenvironment"], self._new_environment),
            **dict.fromkeys(["\\newtheorem", "\\declaretheorem", "\\newmdtheoremenv"], self._new_theorem),
            **dict.fromkeys(["\\ensuremath", "\\AtBeginDocument"], self._unwrap),
            **dict.fromkeys(["\\relax", "\\protect", "\\xspace", "\\long"], lambda _: None),
            "\\let": self._let,
            "\\global": self._global,
            "\\newif": self._new_test,
            "\\csname": self._named,
            "\\expandafter": self._after,
            "\\forcsvlist": self._each,
            "\\@ifpackageloaded": self._loaded,
            "\\@ifstar": self._starred,
            "\\mathchoice": self._choice,
            "\\else": self._else,
            "\\fi": self._fi,
            "\\endinput": self._end_input,
            _END_OF_FILE: self._close,
        }

    def read(self, path: str) -> Iterator[Token]:
        self._open(path)
        return self._run()

    def expanded(self, tokens: Sequence[Token]) -> list[Token]:
        """Some tokens on their own, with the macros as they now are."""
        outer = self.stream, self.floor, self.spent, self.tests, self.groups
        self.stream, self.floor, self.tests, self.groups = Stream(tokens), len(tokens), [], [{}]
        try:
            return list(self._run())
        finally:
            self.stream, self.floor, self.spent, self.tests, self.groups = outer

    def with_formulas(self, comment: Token) -> Token:
        pieces = comment.text.split("$")[1::2]
        formulas = (tuple(self.expanded(tokenise(piece, comment.file, comment.line))) for piece in pieces)
        return comment._replace(formulas=tuple(formulas))

    def _run(self) -> Iterator[Token]:
        while stack := self.stream.stack:
            if len(stack) <= self.floor:
                self.floor, self.spent = len(stack) - 1, 0
            token = stack.pop()
            try:
                if token.text[0] == "\\":
                    yield from self._command(token)
                else:
                    self._group(token.text)
                    yield token
            except (Unreadable, RecursionError) as error:
                reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
                yield from token.spelled(f"!{token.text} cannot be expanded: {reason}")

    def _push(self, call: Token, tokens: Sequence[Token]) -> None:
        self.floor = min(self.floor, len(self.stream.stack))
        self.spent += len(tokens) + 1
        self.total += len(tokens) + 1
        if self.total > caps.TEX_TOKENS:
            raise InputError(
                f"{call.place}: the paper expands beyond the limit of {caps.TEX_TOKENS:,} tokens"
            )
        if self.spent > caps.MACRO_TOKENS:
            del self.stream.stack[self.floor :]
            reason = f"it runs beyond the limit of {caps.MACRO_TOKENS:,} tokens"
            self.notes.append(f"{call.place}: {call.text} was not expanded: {reason}")
            raise Unreadable(reason)
        self.stream.push(tokens)

    def _command(self, token: Token) -> list[Token]:
        macro = self.macros.get(token.text)
        if macro and macro.doubt:
            raise Unreadable(macro.doubt)
        if macro and not macro.alias:
            self._push(token, macro.expansion(token, self.stream))
            return []
        token = token._replace(text=macro.alias) if macro else token
        name = token.text
        if name in self.actions:
            self.actions[name](token)
        elif test := _ARGUMENT_TESTS.fullmatch(name):
            self._test_argument(token, test[1] or "Blank", test[2] or "TF")
        elif name in ("\\begin", "\\end"):
            return self._environment(token)
        elif name in _TESTS_WITH_ARMS or self._is_test(name):
            return self._test(token)
        else:
            self._group(name)
            return [token]
        return []

    # Definitions

    def _group(self, text: str) -> None:
        if text in ("{", "\\begingroup", "\\bgroup"):
            self.groups.append({})
        elif text in ("}", "\\endgroup", "\\egroup") and self.groups:
            for name, macro in self.groups.pop().items():
                if macro is None:
                    self.macros.pop(name, None)
                else:
                    self.macros[name] = macro

    def _set(self, name: str, macro: Macro, *, everywhere: bool = False) -> None:
        if _KEPT.fullmatch(name) or not name.startswith("\\"):
            return
        if not all(self.tests) and self.macros.get(name, macro) != macro:
            macro = Macro(doubt="its definition depends on a conditional that only TeX can decide")
        if everywhere:
            for group in self.groups:
                group.pop(name, None)
        elif self.groups:
            self.groups[-1].setdefault(name, self.macros.get(name))
        self.macros[name] = macro

    def _define(self, token: Token, *, everywhere: bool = False) -> None:
        self.stream.take("*")
        given, word = self.stream.argument(), token.text[1:]
        name = "\\" + plain(self.expanded(given)) if word.startswith("cs") else plain(given)
        macro = DEFINERS[token.text](self.stream)
        if word in ("edef", "xdef"):
            body = self.expanded(token.spelled(*macro.body))
            macro = Macro(macro.parameters, tuple(t.text for t in body))
        if not (word.lower().startswith("provide") and name in self.macros):
            self._set(name, macro, everywhere=everywhere or word in ("gdef", "xdef", "csgdef"))

    def _let(self, _: Token, *, everywhere: bool = False) -> None:
        name = self.stream.word()
        self.stream.take("=")
        while (other := self.stream.pop().text) == " ":
            pass
        meaning = self.macros.get(other, Macro(alias=other))
        self._set(name, meaning, everywhere=everywhere)

    def _global(self, token: Token) -> None:
        self.stream.take("\\long")
        if self.stream.take("\\let"):
            self._let(token, everywhere=True)
        elif self.stream.peek() in DEFINERS:
            self._define(self.stream.argument()[0], everywhere=True)

    def _new_theorem(self, _: Token) -> None:
        self.stream.take("*")
        before, name = plain(self.stream.optional() or []), self.stream.word()
        after = plain(self.stream.optional() or [])
        named = re.search(r"\b(?:name|title) *= *([^,]*)", f"{before},{after}")
        title = named[1] if named else self.stream.word() if self.stream.peek() == "{" else name
        self.theorems[name] = re.sub(r"\\[a-zA-Z]+|[{}]", "", title).strip()

    def _new_environment(self, _: Token) -> None:
        self.stream.take("*")
        name, opening = self.stream.word(), latex_command(self.stream)
        closing = Macro(body=tuple(token.text for token in self.stream.argument()))
        if not _KEPT_ENVIRONMENTS.fullmatch(name):
            self._set(f"\\begin {name}", opening)
            self._set(f"\\end {name}", closing)

    def _environment(self, token: Token) -> list[Token]:
        """One token, such as ``\\begin align``. The author's own environment also gives its text."""
        name = plain(self.expanded(self.stream.argument()))
        (marker,) = token.spelled(f"{token.text} {name}")
        macro = self.macros.get(marker.text)
        if name != "document":
            self._group("{" if token.text == "\\begin" else "}")
        if macro and not macro.doubt:
            self._push(token, macro.expansion(token, self.stream))
            # Its markers would stand inside a display that it opens or closes.
            if _FORMULA.search("".join(macro.body)):
                return []
        return [marker]

    # Expansion

    def _unwrap(self, token: Token) -> None:
        self._push(token, self.stream.argument())

    def _choice(self, token: Token) -> None:
        displayed, *_ = (self.stream.argument() for _ in range(4))
        self._push(token, displayed)

    def _named(self, token: Token) -> None:
        self._push(token, token.spelled("\\" + plain(self.expanded(self.stream.until("\\endcsname")))))

    def _after(self, token: Token) -> None:
        first, second = self.stream.pop(), self.stream.pop()
        known = second.text in self.macros or second.text in ("\\csname", "\\expandafter")
        self._push(token, [first, *(self._command(second) if known else [second])])

    def _each(self, token: Token) -> None:
        command, items = self.stream.argument(), Stream([*self.stream.argument(), *token.spelled(",")])
        calls: list[Token] = []
        while items:
            item = [t for t in items.until(",") if t.text != " "]
            calls += [*command, *token.spelled("{"), *item, *token.spelled("}")] if item else []
        self._push(token, calls)

    # Conditionals

    def _arms(self, token: Token, holds: bool, arms: str = "TF") -> None:
        given = {arm: self.stream.argument() for arm in arms}
        self._push(token, given.get("T" if holds else "F", []))

    def _test_argument(self, token: Token, kind: str, arms: str) -> None:
        given = plain(self.stream.argument())
        holds = {"Boolean": given == TRUE, "NoValue": given == NO_VALUE, "Value": given != NO_VALUE}
        self._arms(token, holds.get(kind, not given), arms)

    def _loaded(self, token: Token) -> None:
        self._arms(token, self.stream.word() in self.packages)

    def _starred(self, token: Token) -> None:
        starred, other = self.stream.argument(), self.stream.argument()
        self._push(token, starred if self.stream.take("*") else other)

    def _new_test(self, _: Token) -> None:
        name = self.stream.word()
        self._set(name, Macro(alias="\\iffalse"))
        for value in ("true", "false"):
            self._set(f"\\{name[3:]}{value}", Macro(body=("\\let", name, f"\\if{value}")))

    def _is_test(self, name: str) -> bool:
        macro = self.macros.get(name)
        if macro:
            name = macro.alias or ("\\if" if macro.doubt and name.startswith("\\if") else "")
        return name in ("\\iftrue", "\\iffalse") or bool(_PRIMITIVE_TESTS.fullmatch(name))

    def _decide(self, name: str) -> bool | None:
        if name in ("\\iftrue", "\\iffalse", "\\ifmmode"):
            return name != "\\iffalse"
        if name == "\\ifdefined":
            return self.stream.word() in self.macros or None
        if name == "\\ifx":
            self.stream.pop(), self.stream.pop()
        if name == "\\ifnum":
            ahead = plain(self.expanded(self.stream.stack[:-4:-1]))
            following = self.stream.stack[-4].text if len(self.stream.stack) > 3 else ""
            if (found := re.fullmatch(r"([0-9]{1,9})([=<>])([0-9]{1,9})", ahead)) and not following.isdigit():
                del self.stream.stack[-3:]
                return bool(_ORDER[found[2]](int(found[1]), int(found[3])))
        return None

    def _test(self, token: Token) -> list[Token]:
        """Of a conditional that cannot be decided, both arms are read."""
        if token.text in _TESTS_WITH_ARMS:
            *_, yes, no = (self.stream.argument() for _ in range(_TESTS_WITH_ARMS[token.text] + 2))
            self._push(token, [*yes, *no, *token.spelled("\\fi")])
        holds = self._decide(token.text)
        if holds is not False or self._skip("\\else", "\\fi") == "\\else":
            self.tests.append(holds is not None)
        return token.spelled(f"!only TeX can decide {token.text}") if holds is None else []

    def _skip(self, *ends: str) -> str:
        depth = 0
        while self.stream and self.stream.stack[-1].text != _END_OF_FILE:
            text = self.stream.pop().text
            if depth == 0 and text in ends:
                return text
            depth += self._is_test(text) - (text == "\\fi")
        return ""

    def _else(self, _: Token) -> None:
        if self.tests and self.tests[-1]:
            self._skip("\\fi")
            self.tests.pop()

    def _fi(self, _: Token) -> None:
        del self.tests[-1:]

    # Files

    def _open(self, path: str) -> None:
        tokens = self.files.tokens(path)
        self.total += len(tokens)
        self.open_files.append(os.path.realpath(path))
        # The line of the last token records how many conditionals were open before the file.
        self._push(Token("\\input", path, 1), [Token(_END_OF_FILE, path, len(self.tests))])
        self.stream.push(tokens)
        self.floor = len(self.stream.stack)

    def _close(self, token: Token) -> None:
        del self.open_files[-1:], self.tests[token.line :]

    def _end_input(self, _: Token) -> None:
        while all(self.tests) and self.stream and self.stream.stack[-1].text != _END_OF_FILE:
            self.stream.pop()

    def _input(self, token: Token) -> None:
        given = self.stream.argument() if self.stream.peek() == "{" else self.stream.until(" ")
        if token.text.endswith("import"):
            given += [*token.spelled("/"), *self.stream.argument()]
        name = plain(self.expanded(given)).strip('"')
        try:
            path = self.files.find(name, ".tex", token.file)
            if os.path.realpath(path) in self.open_files:
                raise Unreadable("includes itself")
            self._open(path)
        except Unreadable as error:
            self.notes.append(f"{token.place}: the input {name} {error}")

    def _package(self, token: Token) -> None:
        self.stream.optional()
        for name in reversed([name.strip() for name in self.stream.word().split(",")]):
            if name not in self.packages:
                self.packages.add(name)
                try:
                    self._open(self.files.find(name, ".sty", token.file))
                except Unreadable as error:
                    if "/" in name:  # any other may be installed with TeX
                        self.notes.append(f"{token.place}: the package {name} {error}")
