"""Macros, files, comments and their scope."""

import random
from pathlib import Path

import pytest

from numerics.errors import InputError
from verify.notation.tex.draft import draft
from verify.notation.tex.paper import Paper

EXAMPLE = (Path(__file__).parents[3] / "examples/paper.tex").read_text()


@pytest.mark.parametrize(
    ("definitions", "use", "text"),
    [
        (r"\newcommand{\m}[2][a]{#1 + #2}", r"\m{b} + \m[c]1", "a + b + c + 1"),
        (r"\def\m(#1,#2){#2 - #1}", r"\m(a,{b})", "b - a"),
        (r"\def\m{a}\let\k\m\def\m{b}\providecommand{\m}{c}", r"\k \m", "a*b"),
        (r"\let\old\sqrt\renewcommand{\sqrt}[1]{\old{#1 + 1}}", r"\sqrt a", "sqrt(a + 1)"),
        (r"\def\m{a}{\def\m{b}}\begin{center}\def\m{c}\end{center}", r"\m", "a"),
        (r"\DeclareMathOperator*{\m}{tr}", r"\m A", "trace(A)"),
        (r"\DeclarePairedDelimiter\m\lvert\rvert", r"\m*{a} \m[\big]{b}", "abs(a)*abs(b)"),
        (r"\DeclarePairedDelimiterX\m[2]\langle\rangle{#1,#2}", r"\m{x}{y}", "dot(x, y)"),
        (r"\NewDocumentCommand\m{s o m}{\IfBooleanT{#1}{-}#3\IfValueT{#2}{^{#2}}}", r"\m*[2]{a}", "-a^2"),
        (r"\newcommand\k[1]{\csdef{v#1}{\bm{#1}}}\forcsvlist{\k}{x, y}", r"\vx^\top\vy", "x.T @ y"),
        (r"\expandafter\def\csname m\endcsname{b}", r"\m", "b"),
        (r"\newif\ifk\ktrue\ifk\def\m{a}\else\def\m{b}\fi", r"\m", "a"),
        (r"\def\k{0}\ifnum\k=1 \def\m{a}\else\def\m{b}\fi", r"\m", "b"),
        (r"\def\unused#1{\unused\@weird}\NewDocumentCommand\k{v}{}", "a", "a"),
    ],
)
def test_a_macro_is_expanded(display, definitions, use, text):
    (step,) = display(rf"{use} \le 1", definitions)
    assert step.table["show"] == f"{text} <= 1"


@pytest.mark.parametrize(
    ("definitions", "reason"),
    [
        (r"\def\m{\m}", "limit of 100,000 tokens"),
        (r"\def\m{\m\m}", "limit of 100,000 tokens"),
        (r"\ifx\p\q\def\m{a}\else\def\m{b}\fi", "only TeX can decide"),
        (r"\def\m{a}\ifthenelse{\p}{\def\m{b}}{}", "only TeX can decide"),
    ],
)
def test_a_macro_without_one_meaning_leaves_its_step_unchecked(display, definitions, reason):
    (step,) = display(r"\m \le 1", definitions)
    assert step.entry is None and reason in step.reason


def test_a_runaway_that_begins_the_document_again_and_again_ends(steps):
    (step,) = steps(r"\def\m{\begin{document}\m}\m \[ 1 < 2 \]")
    assert step.table["show"] == "1 < 2"


def test_displays_are_found_where_tex_prints_them(steps):
    text = r"""\newcommand{\eq}[1]{\begin{equation}#1\end{equation}}\newenvironment{E}{\[}{\]}
    $1$$2$ $$1 < 2$$ % \[ 0 < 0 \]
    \iffalse \[ 0 < 0 \] \fi \verb|\[| \begin{verbatim} \[ 0 < 0 \] \end{verbatim}
    \eq{2 < 3
      < 4 \label{one}} \begin{E} 4 < 5 \end{E}
    \begin{alignat}{2} 5 &< 6 \label{two} \\ &< 7 \label{three} \end{alignat}"""
    found = [(step.line, step.label, step.number, step.table["show"][0]) for step in steps(text)]
    assert found == [
        (2, None, 1, "1"), (4, "one", 1, "2"), (5, "one", 2, "3"), (5, None, 1, "4"), (6, "two", 1, "5"),
        (6, "three", 1, "6"),
    ]  # fmt: skip


def test_inputs_are_read_only_inside_the_folder(tmp_path):
    (folder := tmp_path / "paper").mkdir()
    (tmp_path / "outside.tex").write_text(r"\[ 0 < 0 \]")
    (folder / "link.tex").symlink_to(tmp_path / "outside.tex")
    (folder / "own.sty").write_text(r"\def\m{2}")
    (folder / "part.tex").write_text("\n\\[ 1 < \\m \\]\\input{part}")
    (folder / "main.tex").write_text(
        r"\usepackage{own}\input{../outside}\input{link}\input{gone}\include{part}"
    )
    paper = Paper(str(folder / "main.tex"))
    assert [(Path(s.file).name, s.line, s.table["show"]) for s in paper.steps()] == [("part.tex", 2, "1 < 2")]
    assert [note.partition("the input ")[2] for note in paper.document.notes] == [
        "../outside lies outside the paper's folder", "link lies outside the paper's folder",
        "gone is missing", "part includes itself",
    ]  # fmt: skip


def test_comments_hold_to_the_end_of_their_block(steps):
    found = steps(r"""% lemmacheck: forall a: real
    \begin{document} \section{One}
    % lemmacheck: assume a > 1
    \begin{lemma}\label{first}
    % lemmacheck: assume a > 2
    \end{lemma}
    \begin{lemma}
    % lemmacheck: assume a > 3
    \end{lemma}
    \begin{proof} \[ a > 0 \] \end{proof} \subsection{Still one} \[ a > 0 \]
    \section*{Two} \[ a > 0 \]
    \begin{proof}
    % lemmacheck: proof of first
    \[ a > 0 \] \end{proof}
    \begin{proof}[Proof of \hyperref[first]{Lemma~\ref{first}}] \[ a > 0 \] \end{proof}
    \end{document} \[ a > 0 \]""")
    bounds = [[int(text[-1]) for text in step.table["assume"]] for step in found]
    assert bounds == [[1, 3], [1], [], [1, 2], [1, 2]]


def test_an_environment_is_known_by_its_title(steps):
    stipulated, proved = steps(r"""\newtheorem{rem}[lemma]{Remark}\declaretheorem[name=Assumption]{ass}
    % lemmacheck: forall a: real
    \begin{ass} \[ a^2 \le 1 \] \end{ass}
    \begin{lemma} % lemmacheck: assume a > 0
    \end{lemma} \begin{rem} \end{rem} \begin{proof} \[ 2a > 0 \] \end{proof}""")
    assert "assumption" in stipulated.reason and proved.table["assume"] == ["a > 0"]


def test_a_claim_keeps_all_that_bears_on_its_names_and_nothing_else(steps):
    (step,) = steps(r"""% lemmacheck: forall a, b, c, u: real; h: real [a, b]; assume b < c; u > 0
    \[ a < 1 \]""")
    assert (list(step.table["forall"]), step.table["assume"]) == (["a", "b", "c", "h"], ["b < c"])


@pytest.mark.parametrize(
    "comment", [r"assume $a \approx 1$", "assume a > q", "assume a > 0; forall a: integer"]
)
def test_no_step_is_checked_without_a_hypothesis_that_is_in_doubt(display, comment):
    (step,) = display("2a > 0", f"% lemmacheck: {comment}")
    assert step.entry is None and step.blocking and "paper.tex:5" in step.reason


@pytest.mark.parametrize(
    ("before", "source", "in_doubt"),
    [
        (r"% lemmacheck: assume $x_n \ge 0$", r"\sum_{n=1}^d x_n \ge 0", True),
        (r"% lemmacheck: assume $x_n \ge 0$", r"x_n + x_{n+1} \ge 0", True),
        (r"% lemmacheck: assume $x_n \ge 0$", r"2 x_n \ge 1", False),
        (r"% lemmacheck: assume $h(a) = 0$", r"h(b) \ge 0", False),
        (r'% lemmacheck: assume forall(n, "integer [1, d]", $x_n \ge 0$)', r"\sum_{n=1}^d x_n \ge 1", False),
    ],
)
def test_a_hypothesis_that_may_be_meant_for_all_values_lets_no_step_be_refuted(
    display, before, source, in_doubt
):
    step = display(source, before)[-1]
    assert step.entry and ("meant for all" in step.reason if in_doubt else not step.reason)


def test_a_script_like_that_of_a_declared_symbol_is_no_power(display):
    refused, read = display(
        r"a^{k+1} \le a^k \le a^2", "% lemmacheck: forall $a^k$: real; k: integer [1, oo)"
    )
    assert "symbol of its own" in refused.reason and read.table["show"] == "a_up_k <= a^2"


def test_a_display_can_be_assumed_or_skipped(steps):
    update, skipped, claim = steps(r"""% lemmacheck: forall a, $a'$: real
    \begin{equation}\label{eq:update} a' = a/2 \end{equation}
    % lemmacheck: assume eq:update; skip
    \[ 1 < 0 \] \[ |a'| \le |a| \]""")
    assert [(step.reason, step.blocking) for step in (update, skipped)] == [
        ("it is taken as a hypothesis", False), ("skipped", False),
    ]  # fmt: skip
    assert claim.table["assume"] == ["a_prime == a/2"]


def test_a_display_with_a_quantifier_is_not_assumed_at_one_point_only(display):
    before = "\\[ h(a) > 0 \\quad \\forall a \\label{all} \\]\n% lemmacheck: assume all"
    assert "has a quantifier" in display("h(b) > 0", before)[1].reason


def test_functions_and_sequences_are_declared_in_tex(steps):
    (step,) = steps(r"""% lemmacheck: forall T: integer [1, oo); define $\eta_t$ = $1/(t + 1)$
    % lemmacheck: sequence $u_0$ = 1; $u_{t+1}$ = $(1 - \eta_t) u_t$
    \[ \sum_{k=1}^T \eta_k (u_k + 1) \ge 0 \]""")
    assert step.table["sequence"] == {
        "u": {"index": "t", "from": 0, "start": ["1"], "next": "(1 - eta(t))*u[t]"}
    }
    assert step.table["show"] == "Sum(eta(k)*(u[k] + 1), (k, 1, T)) >= 0"


@pytest.mark.parametrize(
    "comment", ["forall x", "asume x > 0", "let $x = 1", "assume eq:gone", "let $a+b$ = 1", ""]
)
def test_a_malformed_comment_is_an_error_with_its_place(steps, comment):
    with pytest.raises(InputError, match=r"paper\.tex:2: "):
        steps(f"\n% lemmacheck: {comment}\n\\[ 1 < 2 \\]")


def test_line_ends_a_byte_order_mark_and_comments_change_nothing(steps):
    commented = EXAMPLE.replace(r"\notag \\", r"\notag \\ % = 0 \end{align}")
    for text in (EXAMPLE.replace("\n", "\r\n"), "\ufeff" + EXAMPLE, commented):
        assert steps(text) == steps(EXAMPLE)


def test_any_damage_gives_steps_or_an_error_with_a_place(steps):
    rng, pieces = (
        random.Random(0),
        [*"{}$&^_|()[]#%=,;\n", r"\\", r"\def", r"\frac", r"\sum", r"\fi", r"\text"],
    )
    for _ in range(150):
        text = EXAMPLE
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.randint(0, 3) :]
        try:
            assert all(step.entry or step.reason for step in steps(text))
            draft(Paper("paper.tex"))
        except InputError as error:
            assert str(error).startswith("paper.tex:"), text


@pytest.mark.parametrize("beside", [r", \quad b > 0", r"\quad (b > 0)", r"\quad \text{where } b > 0"])
def test_what_stands_beside_an_assumed_display_may_limit_it_or_be_assumed(display, beside):
    step = display("a < b", f"\\[ 2a \\le b {beside} \\label{{q}} \\]\n% lemmacheck: assume q")[-1]
    assert step.reason and step.table["assume"] == ["implies(b > 0, 2*a <= b)"]
    assert "b > 0" in step.narrowed["assume"]


@pytest.mark.parametrize(
    ("rows", "assumed"),
    [
        (r"2a &\le b \label{q} \\ 2L &= 1 \label{r}", ["2*a <= b"]),
        (r"2a &\le b \label{q} \\ &\le 1 \label{r}", ["2*a <= b"]),
        (r"2a &\le b \label{q} \\ &\quad + c \notag \\ 2L &= 1 \label{r}", None),
        (r"& 2a \notag \\ &\quad - b \le c \label{q} \\ & 2L = 1 \label{r}", None),
        (r"2a &\le b \label{q} \\ &\le 1 \quad \text{if } c > 0 \label{r}", None),
    ],
)
def test_a_row_is_assumed_only_if_it_is_a_whole_relation(display, rows, assumed):
    step = display("a < b", f"\\begin{{align}} {rows} \\end{{align}}\n% lemmacheck: assume q")[-1]
    assert (step.table and step.table["assume"]) == assumed


@pytest.mark.parametrize(("name", "assumed"), [("assumption", ["a > 0"]), ("definition", [])])
def test_a_comment_holds_after_an_assumption_but_not_after_a_definition(display, name, assumed):
    (step,) = display("a^3 > 0", f"\\begin{{{name}}} % lemmacheck: assume a > 0\n\\end{{{name}}}")
    assert step.table["assume"] == assumed


@pytest.mark.parametrize(
    ("opening", "bound"),
    [
        (r"\section{Proof of Lemma~\ref{first}} \begin{proof}", 1),
        (r"\subsection*{Proof of \Cref{first}} \begin{proof}", 1),
        (r"\begin{proof}[of Lemma \ref{first}]", 1),
        (r"\begin{proof}[Lemma~\ref{first}]", 1),
        (r"\begin{proof}[Proof, using Lemma~\ref{first}]", 2),
        (r"\begin{proof}[via \Cref{first}]", 2),
        (r"\subsection{Tools} See the proof of \ref{first}. \begin{proof}", 2),
    ],
)
def test_a_heading_or_a_title_names_the_statement_of_a_proof(steps, opening, bound):
    (step,) = steps(rf"""% lemmacheck: forall a: real
    \begin{{lemma}}\label{{first}} % lemmacheck: assume a > 1
    \end{{lemma}} \begin{{lemma}} % lemmacheck: assume a > 2
    \end{{lemma}} {opening} \[ 2a > 0 \] \end{{proof}}""")
    assert step.table["assume"] == [f"a > {bound}"]


@pytest.mark.parametrize(
    ("opening", "bounds"),
    [
        (r"\section{Proof of Lemma~\ref{first}}", [1]),
        (r"\subsection{Proof of \cref{first}} \paragraph{Step 1.}", [1]),
        (r"\subsection{Proof of \cref{first}} \begin{lemma} \end{lemma} \begin{proof} \end{proof}", [1]),
        (r"\noindent\textbf{Proof of Lemma~\ref{first}.}", [1]),
        ("\\section{Details} \\subsection{Proof of Lemma 1}\n% lemmacheck: proof of first\n", [1]),
        (r"\paragraph{Proof.}", [2]),
        (r"{\bf Proof:}", [2]),
        (r"\proof{Proof.}", [2]),
        (r"\subsection{Proof of Lemma 1}", []),
        (r"\subsection{Proof of \cref{first}} \subsection{Remarks}", []),
        (r"\subsection{Proof of \cref{first}} \begin{lemma}", []),
        (r"\emph{Proof.} Clear. \hfill $\square$", []),
        (r"\proof Clear. \endproof", []),
        (r"\paragraph{Proof.} Clear. \begin{lemma} \end{lemma}", []),
        (r"\paragraph{Proof of concept.}", []),
    ],
)
def test_a_proof_needs_no_environment_to_see_its_statement(steps, opening, bounds):
    (step,) = steps(rf"""% lemmacheck: forall a: real
    \section{{Results}} \begin{{lemma}}\label{{first}} % lemmacheck: assume a > 1
    \end{{lemma}} \begin{{lemma}} % lemmacheck: assume a > 2
    \end{{lemma}} {opening} \[ 2a > 0 \]""")
    assert step.table["assume"] == [f"a > {bound}" for bound in bounds]


def test_a_comment_under_the_heading_of_a_proof_holds_to_the_end_of_the_section(steps):
    found = steps(r"""\section{One} \subsection{Proof of \ref{gone}} % lemmacheck: forall a: real
    \[ 2a > 0 \] \subsection{More} \[ 2a > 0 \] \section{Two} \[ 2a > 0 \]""")
    assert [bool(step.entry) for step in found] == [True, True, False]
