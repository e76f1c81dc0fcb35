"""Plots become SVG with readable axes."""

import re

import pytest

from verify import Plot
from verify.run.drawing import drawn
from verify.simulate import Lab


def labels(values, scale="log", **settings):
    def draw(figure, lab):
        axes = figure.subplots()
        axes.plot(values)
        axes.set_yscale(scale, **settings)

    return set(re.findall(r">([^<>]+)</text>", drawn(Plot("", draw), None, Lab())["svg"]))


@pytest.mark.parametrize(
    ("values", "settings", "expected"),
    [
        ([1e-12, 1e-10], {}, {"10⁻¹²", "10⁻¹¹", "10⁻¹⁰"}),
        ([200, 600], {}, {"2×10²", "6×10²"}),
        ([2, 16], {"base": 2}, {"2¹", "2⁴"}),
        ([-100, 100], {"scale": "symlog"}, {"−10²", "10²"}),
    ],
)
def test_a_logarithmic_axis_is_labelled_with_its_powers(values, settings, expected):
    assert expected <= labels(values, **settings)
