"""A claim's plot as SVG."""

from __future__ import annotations

import io
import re
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, LogFormatterSciNotation

from verify.run.claim import Plot
from verify.run.homes import Home, at_home
from verify.simulate.lab import Lab

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "lemmacheck",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_POWER = re.compile(r"\$\\mathdefault\{(-?(?:[\d.]+\\times)?\d+)\^\{(-?\d+)\}\}\$")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class _Powers(Formatter):
    """The labels of a logarithmic axis as plain text. To typeset one takes as long as to draw a curve."""

    def __init__(self, typeset: Formatter) -> None:
        self.typeset = typeset

    def set_locs(self, locs: Any) -> None:
        self.typeset.set_locs(locs)

    def __call__(self, x: float, pos: int | None = None) -> str:
        label = self.typeset(x, pos)
        if power := _POWER.fullmatch(label):
            return power[1].replace(r"\times", "×").replace("-", "−") + power[2].translate(_RAISED)
        return label


def _label_plainly(figure: Figure) -> None:
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        for ticker in (axis.major, axis.minor):
            if type(ticker.formatter) is LogFormatterSciNotation:
                ticker.formatter = _Powers(ticker.formatter)


def drawn(plot: Plot, home: Home | None, lab: Lab) -> dict[str, str]:
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(6.4, 3.4), dpi=72, layout="constrained")
        FigureCanvasSVG(figure)
        at_home(home, plot.draw, figure, lab)
        _label_plainly(figure)
        # Laid out here, since `savefig` would draw everything once more to do it.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
            figure.set_layout_engine(None)
        image = io.StringIO()
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return {"caption": plot.caption, "svg": image.getvalue()}
