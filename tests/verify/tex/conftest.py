import pytest

from verify.notation.tex.paper import Paper

DECLARED = r"""
% lemmacheck: forall d, n, T: integer [1, oo); a, b, c: real; L, eta: real (0, oo)
% lemmacheck: forall x, y: vector(d); A, B: matrix(d, d); f: smooth(d, L); h: function
% lemmacheck: random z: normal(0, 1); w: normal(0, 1)
"""


@pytest.fixture
def steps(tmp_path, monkeypatch):
    """The steps of a paper with this text."""
    monkeypatch.chdir(tmp_path)

    def read(text, *macros):
        (tmp_path / "paper.tex").write_bytes(text.encode())
        return list(Paper("paper.tex", macros).steps())

    return read


@pytest.fixture
def display(steps):
    """The steps of one display, with the usual names declared."""
    return lambda body, before="": steps(f"{DECLARED}{before}\n\\begin{{align}}\n{body}\n\\end{{align}}\n")
