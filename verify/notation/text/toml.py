"""From the bytes of a claim file to its tables, refusing what TOML would read otherwise than a reader."""

from __future__ import annotations

import re
import tomllib
from os import PathLike
from typing import Any

from numerics.errors import InputError
from verify.notation import caps

# A comment, a literal string, or a string with escapes, which is the first group.
_STRING = re.compile(
    r"""(?s)#[^\n]*|'{3}.*?(?:'{3,5}|\Z)|'[^'\n]*'?|("{3}(?:\\.|[^\\])*?(?:"{3,5}|\\?\Z)|"(?:\\.|[^\\"\n])*"?)"""
)
_ESCAPE = re.compile(r"(?s)\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|([a-zA-Z]+)|.)")
_WHITE_SPACE = re.compile(r"[ntr]|[nt](and|or)")
_PROSE_KEY = re.compile(r"""\b(title|source|note)["']?[ \t]*=[ \t]*\Z""")
_COMMAND = re.compile(
    r"n(u|abla|e|eq|eg|ot|otin|orm|[lg]eq|mid|ewline|oindent)|r(ho|ight\w*|angle|m|floor|ceil|[vV]ert|ank|ef)"
    r"|t(heta|au|imes|op?|ilde|ext\w*|anh?|r|frac|riangle\w*|t|ag)|[^ntr]\w*"
)


class Numeral(str):
    """A TOML float, kept as it was written so that it stays exact."""


def read_toml(path: str | PathLike[str]) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            data = file.read(caps.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > caps.FILE_BYTES:
        raise InputError(f"{path}: the file exceeds the limit of {caps.FILE_BYTES:,} bytes; split it")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path}: the file is not UTF-8 text; save it as UTF-8")
    _refuse_latex(text, str(path))
    try:
        # The TOML reader takes time quadratic in the number of parts of a dotted key.
        if re.search(r"""(?m)^[ \t\[]*(?:(?:[\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*\.[ \t]*){100}""", text):
            raise RecursionError
        return tomllib.loads(text, parse_float=Numeral)
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}; {_advice(text, str(error))}") from None
    except RecursionError:
        raise InputError(f"{path}: tables or lists are nested beyond the limit of 100 levels") from None


def _refuse_latex(text: str, place: str) -> None:
    r"""Between double quotes, `\nu` is a line break and a `u`, and `\theta` a tab and `heta`."""
    for string in _STRING.finditer(text):
        if "\\" not in (string[1] or ""):
            continue
        prose = _PROSE_KEY.search(text[max(0, string.start() - 80) : string.start()]) and "$" not in string[1]
        for escape in _ESCAPE.finditer(string[1]):
            word = escape[1]
            if word and not _WHITE_SPACE.fullmatch(word) and (not prose or _COMMAND.fullmatch(word)):
                line = text.count("\n", 0, string.start() + escape.start()) + 1
                raise InputError(
                    f"{place}, line {line}: between double quotes, TOML takes the backslash of \\{word[:20]} "
                    "for an escape; leave it out of a formula, and put text with LaTeX in 'single quotes'"
                )


def _advice(text: str, error: str) -> str:
    """What is likeliest to be wrong with the line that an error names."""
    number = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
    outside = _STRING.sub("", line)
    if re.search("[“”„‘’]", outside) or (line.count('"') % 2 and re.search("[“”]", line)):
        return 'write straight quotation marks (") in place of the curly ones'
    if line.startswith("```"):
        return "remove the lines of backticks around the claims"
    if "\r" in line.removesuffix("\r"):
        return "end the lines with a line feed, not a carriage return alone"
    if unseen := next((c for c in outside.removesuffix("\r") if not c.isprintable() and c != "\t"), None):
        return f"remove the invisible character U+{ord(unseen):04X}"
    if "'\\'" in error:
        return "put text with a backslash in 'single quotes'"
    if "overwrite" in error or "twice" in error:
        return "give each key once, and begin each claim with a line [[claim]], in double brackets"
    return 'formulas, and keys such as "p(x)" or "η", go in quotation marks'
