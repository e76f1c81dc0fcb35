"""The report as HTML, Markdown and LaTeX. In each, the users' text stays text."""

from __future__ import annotations

import base64
import re
from collections.abc import Collection
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from math_core import LatexError, LatexToMathML

from verify.report import audits, drawings, findings, headlines, lettering, outline, scripts, steps, terminal
from verify.report.places import Places, stem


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


def _typeset(entry: outline.Entry) -> dict[str, Any]:
    """The statement with its author's names for things, and its witness."""
    return (entry["latex"] or {}) | (entry.get("named") or {})


@cache
def _environment(form: str) -> Environment:
    marks = {"block": ("<%", "%>"), "variable": ("<<", ">>"), "comment": ("<#", "#>")}
    syntax: dict[str, Any] = {
        f"{k}_{end}_string": m
        for k, pair in marks.items()
        for end, m in zip(("start", "end"), pair, strict=True)
    }
    environment = Environment(
        loader=PackageLoader("verify.report"),
        autoescape=form == "html",
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **(syntax if form == "tex" else {}),
    )
    environment.filters |= {
        "math": _mathml,
        "data_url": _data_url,
        "stem": stem,
        "tone": outline.tone,
        "verdict_line": outline.verdict_line,
        "typeset": _typeset,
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
    environment.globals |= {
        "steps": steps,
        "outline": outline,
        "findings": findings,
        "headlines": headlines,
        "drawings": drawings,
        "audits": audits,
    }
    return environment


def _render(template: str, report: dict[str, Any], paper: outline.Paper | None = None, **more: Any) -> str:
    """Of one paper, or of all."""
    results = paper.entries.values() if paper else report["results"]
    found = _environment(template.split(".")[1]).get_template(template)
    return found.render(
        report=report,
        only=paper,
        papers=[paper] if paper else outline.papers(report),
        results=list(results),
        stopped=[result for result in results if result["cut_off"]],
        **more,
    )


def documents(report: dict[str, Any], refutations: Collection[str]) -> dict[str, str]:
    """The front page and each paper's files, by name. ``refutations`` has the ids that have a script."""
    papers = outline.papers(report)
    places = Places(papers)
    shared: dict[str, Any] = {"places": places, "refutations": refutations}
    texts = {"index.html": _render("index.html.j2", report, here="index.html", **shared)}
    for paper in papers:
        for name, articles in places.pages(paper).items():
            texts[name] = _render("paper.html.j2", report, paper, here=name, articles=articles, **shared)
        texts[f"{stem(paper)}.md"] = _render("report.md.j2", report, paper)
        texts[f"{stem(paper)}.tex"] = _render("errata.tex.j2", report, paper)
    return texts


def markdown(report: dict[str, Any]) -> str:
    """A summary without times, sample counts or plots, so that equal verdicts give equal text."""
    return _render("report.md.j2", report)


def audit_markdown(report: dict[str, Any]) -> str:
    return _render("audit.md.j2", report)


def errata(report: dict[str, Any]) -> str:
    """A LaTeX document of the findings. Its sections can be pasted into another."""
    return _render("errata.tex.j2", report)
