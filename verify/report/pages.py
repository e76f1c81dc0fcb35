"""The report as HTML, Markdown and LaTeX. In each, the users' text stays text."""

from __future__ import annotations

import base64
import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from math_core import LatexError, LatexToMathML

from verify.report import audits, drawings, outline, scripts, terminal

_TEX_SPECIALS = {c: f"\\{c}" for c in "#$%&_{}"} | {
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
_TEX_COMMANDS = (
    r"- \times \cdot \le \ge \ne \approx \to \infty \surd \pm \| {}^\top \vartheta \in \sum \propto \top "
    r"{}' \nabla \lesssim \gtrsim \langle \rangle \ell \partial \ldots \circ \| \asymp \gg \ll \succ \succeq "
    r"\prec \preceq \perp \int \prod \equiv \sim \star"
)
_TEX_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030a\u030c\u0327", "`'^~=.\"rvc", strict=True)
)
_TEX_SYMBOLS = dict(zip("−×·≤≥≠≈→∞√±‖ᵀϑ∈∑∝⊤′∇≲≳⟨⟩ℓ∂…∘∥≍≫≪≻⪰≺⪯⊥∫∏≡∼⋆", _TEX_COMMANDS.split(), strict=True))


@cache
def _converter() -> LatexToMathML:
    return LatexToMathML()


def _mathml(latex: str) -> Markup:
    try:
        return Markup(_converter().convert_with_local_state(f"\\displaystyle {latex}", displaystyle=False))
    except LatexError:
        return Markup("<code>{}</code>").format(latex)


def _data_url(svg: str) -> str:
    """As an image, a picture can run no script and load nothing."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~#])", r"\\\1", " ".join(text.split()))


def _markdown_code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{' '.join(text.split())}{padding}{fence}"


def _tex_character(c: str) -> str:
    if c in _TEX_SPECIALS or c.isascii():
        return _TEX_SPECIALS.get(c, c if c.isprintable() else " ")
    name = unicodedata.name(c, "")
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name)
    plain = unicodedata.normalize("NFKC", c)
    if c in _TEX_SYMBOLS:
        return f"\\ensuremath{{{_TEX_SYMBOLS[c]}}}"
    if greek and (c in "ΓΔΘΛΞΠΣΦΨΩ" or (greek[1] == "SMALL" and c != "ο")):
        letter = greek[2].lower().replace("lamda", "lambda")
        return f"\\ensuremath{{\\{letter if greek[1] == 'SMALL' else letter.capitalize()}}}"
    if plain != c and re.search("SUBSCRIPT|SUPERSCRIPT|MODIFIER LETTER", name):
        return f"\\text{'sub' if 'SUBSCRIPT' in name else 'super'}script{{{_tex_text(plain)}}}"
    return c if "À" <= c <= "ÿ" else f"[U+{ord(c):04X}]"


def _tex_text(text: str) -> str:
    """A letter with a combining accent, such as w̄, is set as one character."""
    # Only letters are taken apart, since ≠ would become = with a stroke.
    apart = "".join(unicodedata.normalize("NFD", c) if c.isalpha() else c for c in text)
    letters = re.findall(f"(?s)(.)([{''.join(_TEX_ACCENTS)}]?)", apart)
    return "".join(
        f"\\{_TEX_ACCENTS[accent]}{{{_tex_character(c)}}}" if accent else _tex_character(c)
        for c, accent in letters
    )


def _tex_math(latex: str) -> str:
    """pdfLaTeX reads no Unicode in formulas."""
    return "".join(c if c.isascii() else f"{{\\text{{{_tex_character(c)}}}}}" for c in latex)


def _render(template: str, report: dict[str, Any], syntax: Any = None, **more: Any) -> str:
    environment = Environment(
        loader=PackageLoader("verify.report"),
        autoescape=template.startswith("index.html"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **(syntax or {}),
    )
    environment.filters |= {
        "math": _mathml,
        "data_url": _data_url,
        "anchor": lambda id: quote(id, safe="/"),
        "md": _markdown_text,
        "code": _markdown_code,
        "tex": _tex_text,
        "tex_math": _tex_math,
        "verdict": outline.verdict_of,
        "counts": outline.counts,
        "script_name": scripts.file_name,
        "sides": terminal.sides,
        "left_open": terminal.left_open,
    }
    return environment.get_template(template).render(
        report=report,
        papers=outline.papers(report),
        stopped=[result for result in report["results"] if result["cut_off"]],
        outline=outline,
        drawings=drawings,
        audits=audits,
        **more,
    )


def page(report: dict[str, Any], refutations: Mapping[str, str]) -> str:
    """``refutations`` has the stand-alone scripts, by the ids of their claims."""
    return _render("index.html.j2", report, refutations=refutations)


def markdown(report: dict[str, Any]) -> str:
    """A summary without times, sample counts or plots, so that equal verdicts give equal text."""
    return _render("report.md.j2", report)


def audit_markdown(report: dict[str, Any]) -> str:
    return _render("audit.md.j2", report)


def errata(report: dict[str, Any]) -> str:
    """A LaTeX document of the findings. Its sections can be pasted into another."""
    marks = {"block": ("<%", "%>"), "variable": ("<<", ">>"), "comment": ("<#", "#>")}
    syntax = {
        f"{k}_{end}_string": m
        for k, pair in marks.items()
        for end, m in zip(("start", "end"), pair, strict=True)
    }
    return _render("errata.tex.j2", report, syntax)
