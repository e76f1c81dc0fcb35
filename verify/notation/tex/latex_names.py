"""Names and numbers as LaTeX. A variable's name is always treated as text, never as markup."""

from __future__ import annotations

import re
from fractions import Fraction

from verify.notation.text.printer import split_tens, terminating

_LETTERS = (
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi rho "
    "sigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega ell"
)
_SYMBOLS = {word: "\\" + word for word in _LETTERS.split()} | {"eps": r"\varepsilon", "lam": r"\lambda"}
_ACCENTS = {"hat": r"\hat", "bar": r"\bar", "tilde": r"\tilde"}
_RAISED = {"star": r"\star", "prime": r"\prime"}
_ESCAPES = {"\\": r"\textbackslash{}", "^": "ˆ", "~": "˜", **{c: "\\" + c for c in "{}$&#_%"}}


def escaped(text: str) -> str:
    return r"\text{" + "".join(_ESCAPES.get(c, c if c.isprintable() else " ") for c in text) + "}"


def _word(word: str) -> str:
    if word in _SYMBOLS:
        return _SYMBOLS[word]
    if len(word) == 1 or word.isdigit():
        return word
    return rf"\mathrm{{{word}}}" if word.isascii() else escaped(word)


def name_latex(name: str) -> str:
    """``eta_max`` is a Greek letter with a subscript, ``x1`` has one too, and ``w_hat`` has an accent."""
    head, *rest = name.split("_")
    if not name.isidentifier() or not all(word.isalnum() for word in (head, *rest)):
        return escaped(name)
    if numbered := re.fullmatch(r"(\D+)([0-9]+)", head):
        head, rest = numbered[1], [numbered[2], *rest]
    base = _word(head)
    for accent in (word for word in rest if word in _ACCENTS):
        base = f"{_ACCENTS[accent]}{{{base}}}"
    below = ",".join(_word(word) for word in rest if word not in _ACCENTS and word not in _RAISED)
    above = " ".join(_RAISED[word] for word in rest if word in _RAISED)
    return base + f"_{{{below}}}" * bool(below) + f"^{{{above}}}" * bool(above)


def quantity_latex(name: str) -> str:
    """The name of a quantity, which its author gives as an identifier or as LaTeX."""
    return name_latex(name) if name.isidentifier() else name


def _natural(n: int) -> str:
    head, tens = split_tens(n)
    return head if not tens else f"10^{{{tens}}}" if head == "1" else rf"{head} \cdot 10^{{{tens}}}"


def number_latex(value: Fraction) -> str:
    """A nonnegative rational: a decimal where it terminates, except for halves, quarters and eighths."""
    if value.denominator == 1:
        return _natural(value.numerator)
    head, tens = split_tens(value.denominator)
    if head == "1" and tens and value.numerator < 1000:
        return rf"{value.numerator} \cdot " * (value.numerator != 1) + f"10^{{-{tens}}}"
    dyadic = value.denominator & (value.denominator - 1) == 0
    decimal = None if dyadic and value.numerator < 10 else terminating(value)
    return decimal or rf"\frac{{{_natural(value.numerator)}}}{{{_natural(value.denominator)}}}"
