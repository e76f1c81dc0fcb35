"""The ways to define a macro, each read into one record."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from verify.notation.tex.tokens import Stream, Token, Unreadable, plain

TRUE, FALSE, NO_VALUE = "\\BooleanTrue", "\\BooleanFalse", "\\NoValue"


@dataclass(frozen=True)
class Parameter:
    """``kind`` is m (mandatory), u (up to ``marks``), t (is the mark there?), d (optional, between two
    marks), or p (marks that must come first, and are no argument)."""

    kind: str
    marks: tuple[str, ...] = ()
    default: tuple[str, ...] = (NO_VALUE,)


@dataclass(frozen=True)
class Macro:
    """``alias`` names a command that has no definition here. ``doubt`` says why the macro has no meaning."""

    parameters: tuple[Parameter, ...] = ()
    body: tuple[str, ...] = ()
    alias: str = ""
    doubt: str = ""

    def expansion(self, call: Token, stream: Stream) -> list[Token]:
        """The body is placed at the call, and the arguments keep their own places."""
        arguments = [a for p in self.parameters if (a := _argument(p, call, stream)) is not None]
        tokens: list[Token] = []
        texts = iter(self.body)
        for text in texts:
            following = next(texts, "#") if text == "#" else ""
            if following.isdecimal() and 1 <= int(following) <= len(arguments):
                tokens += arguments[int(following) - 1]
            else:
                tokens.append(Token(text, call.file, call.line))
        return tokens


def _argument(parameter: Parameter, call: Token, stream: Stream) -> list[Token] | None:
    marks = parameter.marks
    if parameter.kind == "m":
        return stream.argument()
    if parameter.kind == "u":
        return stream.until(*marks)
    if parameter.kind == "t":
        return call.spelled(TRUE if stream.take(marks[0]) else FALSE)
    if parameter.kind == "d":
        given = stream.optional(*marks)
        return call.spelled(*parameter.default) if given is None else given
    if not all(stream.take(mark) for mark in marks if mark != " "):
        raise Unreadable("its use does not match its definition")
    return None


def _texts(tokens: Sequence[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens)


def _counted(stream: Stream) -> tuple[Parameter, ...]:
    count, default = plain(stream.optional() or []) or "0", stream.optional()
    if count not in tuple("0123456789"):
        raise Unreadable("the number of arguments is not a digit")
    first = [] if default is None else [Parameter("d", ("[", "]"), _texts(default))]
    return (*first, *[Parameter("m")] * (int(count) - len(first)))


def latex_command(stream: Stream) -> Macro:
    return Macro(_counted(stream), _texts(stream.argument()))


def tex_command(stream: Stream) -> Macro:
    pieces: list[list[str]] = [[]]
    while (text := stream.pop().text) != "{":
        if text != "#":
            pieces[-1].append(text)
        elif stream.peek() != "{":
            stream.pop()
            pieces.append([])
    parameters = [Parameter("u" if marks else "m", tuple(marks)) for marks in pieces[1:]]
    return Macro((Parameter("p", tuple(pieces[0])), *parameters), _texts(stream.until("}")))


def document_command(stream: Stream) -> Macro:
    """Of xparse."""
    letters, body = Stream(stream.argument()), _texts(stream.argument())
    parameters = []
    while letters.peek():
        letter = letters.word()
        if letter in ("m", "s", "t"):
            marks = () if letter == "m" else ("*" if letter == "s" else letters.word(),)
            parameters.append(Parameter("t" if marks else "m", marks))
        elif letter.lower() in ("o", "g", "d", "r"):
            pair = {"o": "[]", "g": "{}"}.get(letter.lower()) or (letters.word(), letters.word())
            default = _texts(letters.argument()) if letter.isupper() else (NO_VALUE,)
            parameters.append(Parameter("d", tuple(pair), default))
        elif letter not in ("+", "!"):
            return Macro(doubt=f"its argument type {letter} is not understood")
    return Macro(tuple(parameters), body)


def _operator(stream: Stream) -> Macro:
    return Macro(body=("\\operatorname", "{", *_texts(stream.argument()), "}"))


def _paired(extended: int) -> Callable[[Stream], Macro]:
    """Of mathtools: plain, X with a body of its own, or XPP with text before and after too."""

    def read(stream: Stream) -> Macro:
        parameters = _counted(stream) if extended else (Parameter("m"),)
        before = _texts(stream.argument()) if extended == 2 else ()
        left, right = _texts(stream.argument()), _texts(stream.argument())
        after = _texts(stream.argument()) if extended == 2 else ()
        inner = _texts(stream.argument()) if extended else ("#", "1")
        body = (*before, "\\left", *left, *inner, "\\right", *right, *after)
        # The star and the size come first, so each parameter's number goes up by two.
        shifted = [
            str(int(text) + 2) if previous == "#" and text.isdecimal() else text
            for previous, text in zip(("", *body), body, strict=False)
        ]
        return Macro((Parameter("t", ("*",)), Parameter("d", ("[", "]")), *parameters), tuple(shifted))

    return read


# What follows the name of the new macro, for each command that defines one.
DEFINERS: dict[str, Callable[[Stream], Macro]] = {
    **{f"\\{word}command": latex_command for word in ("new", "renew", "provide")},
    **{f"\\{word}robustcmd": latex_command for word in ("new", "renew")},
    "\\DeclareRobustCommand": latex_command,
    **{f"\\{word}def": tex_command for word in ("", "g", "e", "x", "cs", "csg")},
    **{f"\\{word}DocumentCommand": document_command for word in ("New", "Renew", "Provide", "Declare")},
    "\\DeclareMathOperator": _operator,
    **{f"\\DeclarePairedDelimiter{x}": _paired(n) for n, x in enumerate(("", "X", "XPP"))},
}
