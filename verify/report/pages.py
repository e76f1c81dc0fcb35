"""The report as HTML, Markdown and LaTeX. In each, the users' text stays text."""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from math_core import LatexError, LatexToMathML

from verify.report import audits, drawings, lettering, outline, scripts, steps, terminal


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
        "tex": lettering.text,
        "tex_math": lettering.formula,
        "verdict": outline.verdict_of,
        "counts": outline.counts,
        "script_name": scripts.file_name,
        "sides": terminal.sides,
        "false_link": terminal.false_link,
        "step_name": steps.name,
        "left_open": terminal.left_open,
    }
    return environment.get_template(template).render(
        report=report,
        papers=outline.papers(report),
        stopped=[result for result in report["results"] if result["cut_off"]],
        steps=steps,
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
