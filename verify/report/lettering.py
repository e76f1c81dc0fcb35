"""Unicode text as pdfLaTeX can set it, with no package beyond amssymb."""

from __future__ import annotations

import re
import unicodedata

_SPECIALS = {c: f"\\{c}" for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "—": "---",
    "’": "'",
    "“": "``",
    "”": "''",
}
_COMMANDS = (
    r"- \times \cdot \le \ge \ne \approx \to \infty \surd \pm \| {}^\top \vartheta \in \sum \propto \top "
    r"{}' \nabla \lesssim \gtrsim \langle \rangle \ell \partial \ldots \circ \| \asymp \gg \ll \succ \succeq "
    r"\prec \preceq \perp \int \prod \equiv \sim \star"
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0326\u0327\u0328\u0331",
        "`'^~=u.\"rHvdcckb",
        strict=True,
    )
)
_LETTERS = dict(zip("ŁłŒœıȷ", ("L", "l", "OE", "oe", "i", "j"), strict=True))
# These, like the ogonek, are only in the T1 fonts.
_IN_T1 = dict(
    zip(
        "ĐđÐðÞþŊŋ«»„",
        ["DJ", "dj", "DH", "dh", "TH", "th", "NG", "ng", "guillemotleft", "guillemotright", "quotedblbase"],
        strict=True,
    )
)
_VARIANTS = {
    "ϵ": r"\epsilon", "ε": r"\varepsilon", "ϕ": r"\phi", "φ": r"\varphi", "ϱ": r"\varrho", "ϖ": r"\varpi",
    "ϰ": r"\varkappa", "ς": r"\varsigma", "ħ": r"\hbar", "∀": r"\forall", "∃": r"\exists", "∉": r"\notin",
    "⊂": r"\subset", "⊆": r"\subseteq", "∪": r"\cup", "∩": r"\cap", "∅": r"\emptyset", "⊗": r"\otimes",
    "⊙": r"\odot", "⇒": r"\Rightarrow", "⇔": r"\Leftrightarrow", "←": r"\leftarrow", "↦": r"\mapsto",
    "⌊": r"\lfloor", "⌋": r"\rfloor", "⌈": r"\lceil", "⌉": r"\rceil", "∆": r"\Delta",
}  # fmt: skip
_LIKE_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο‘‐‑", "ABEZHIKMNOPTYXo`--", strict=True))
_SYMBOLS = dict(zip("−×·≤≥≠≈→∞√±‖ᵀϑ∈∑∝⊤′∇≲≳⟨⟩ℓ∂…∘∥≍≫≪≻⪰≺⪯⊥∫∏≡∼⋆", _COMMANDS.split(), strict=True)) | _VARIANTS


def _character(c: str) -> str:
    if c in _SPECIALS or c.isascii():
        return _SPECIALS.get(c, c if c.isprintable() else " ")
    name = unicodedata.name(c, "")
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name)
    plain = unicodedata.normalize("NFKC", c)
    if c in _SYMBOLS:
        return f"\\ensuremath{{{_SYMBOLS[c]}}}"
    if c in _LIKE_LATIN:
        return _LIKE_LATIN[c]
    if c in _LETTERS or c in _IN_T1:
        return f"{{\\{_LETTERS[c]}}}" if c in _LETTERS else _in_t1(f"\\{_IN_T1[c]}")
    if greek and c in "ΓΔΘΛΞΠΣΦΨΩαβγδζηθικλμνξπρστυχψω":
        letter = greek[2].lower().replace("lamda", "lambda")
        return f"\\ensuremath{{\\{letter if greek[1] == 'SMALL' else letter.capitalize()}}}"
    if plain != c and re.search("SUBSCRIPT|SUPERSCRIPT|MODIFIER LETTER", name):
        return f"\\text{'sub' if 'SUBSCRIPT' in name else 'super'}script{{{text(plain)}}}"
    if plain.isascii() and plain.isupper() and (style := re.search("DOUBLE-STRUCK|SCRIPT", name)):
        return f"\\ensuremath{{\\math{'cal' if style[0] == 'SCRIPT' else 'bb'}{{{plain}}}}}"
    if plain != c and not "¡" <= c <= "´":
        return text(plain.replace("\u2044", "/"))
    return c if "¡" <= c <= "ÿ" else f"[U+{ord(c):04X}]"


def _in_t1(command: str) -> str:
    return f"{{\\fontencoding{{T1}}\\selectfont{command}}}"


def _accented(letter: str, accents: str) -> str:
    written = _character(letter)
    for accent in accents:
        written = f"\\{_ACCENTS[accent]}{{{written}}}"
    return _in_t1(written) if "\u0328" in accents else written


def text(words: str) -> str:
    """A letter with a combining accent, such as w̄, is set as one character."""
    # Only letters are taken apart, since ≠ would become = with a stroke.
    apart = "".join(unicodedata.normalize("NFD", c) if c.isalpha() else c for c in words)
    letters = re.findall(f"(?s)(.)([{''.join(_ACCENTS)}]*)", apart)
    return "".join(_accented(letter, accents) for letter, accents in letters)


def formula(latex: str) -> str:
    """pdfLaTeX reads no Unicode in formulas."""
    return "".join(c if c.isascii() else f"{{\\text{{{_character(c)}}}}}" for c in latex)
