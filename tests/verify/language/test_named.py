"""A claim file's names come back in its typeset statement, and only where they are right."""

import re

import pytest

from verify.notation.tex.named import named_latex
from verify.notation.text.claimfile import read_entry


def named(show, **keys):
    entry = read_entry({"id": "c", "forall": {"x": "real", "n": "integer [1, oo)"}, "show": show, **keys})
    latex = named_latex(entry.statement, entry.definitions)
    lines = [latex.conclusion, *latex.definitions, *latex.laws] if latex else []
    return [re.sub(r"\\(left|right)|[{} ]", "", line) for line in lines]


def test_quantities_and_functions_keep_their_names():
    shown = named("g(s) > g(1 + n)", let={"s": "abs(x) + 2"}, define={"g(u)": "h(u) - u", "h(v)": "v^2 + 1"})
    assert shown[0] == "g(s)>g(1+n)"
    assert set(shown[1:]) == {"g(u):=h(u)-u", "h(v):=v^2+1", r"s:=\lvertx\rvert+2"}


def test_a_random_quantity_keeps_its_law():
    shown = named("E(y) >= 0", random={"z": "normal(0, 1)"}, let={"y": "(z + x)^2"})
    assert shown == [r"\mathbbE[y]\ge0", "y:=(z+x)^2", r"z\sim\mathcalN(0,1)"]


@pytest.mark.parametrize(
    ("show", "keys"),
    [
        ("Sum(x + 1, (x, 1, n)) > 0", {"let": {"y": "x + 1"}}),
        ("Sum(y + x^2, (y, 1, n)) > 0", {"let": {"y": "x^2"}}),
        ("Sum(k*k, (k, 1, n)) > 0", {"define": {"g(u)": "Sum(k*u, (k, 1, n))"}, "hints": ["g(1)"]}),
        ("x*n > 0", {"define": {"g(u)": "u*u"}, "hints": ["g(1)"]}),
        ("c*x^2 >= 0", {"let": {"c": "2"}}),
    ],
)
def test_a_part_that_only_looks_like_a_definition_is_written_out(show, keys):
    assert named(show, **keys) == []
