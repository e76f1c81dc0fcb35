"""Each form has its one reading, and a form with two is refused."""

import pytest

READ = [
    (r"\sum_{1 \le k \le n/2} k", "Sum(k, (k, 1, floor(n/2)))"),
    (
        r"\sum_{a \le k < L} k + \sum_{0 \le k < n} k",
        "Sum(k, (k, ceiling(a), ceiling(L) - 1)) + Sum(k, (k, 0, n - 1))",
    ),
    (r"[a]^2_+ + (a - b)_+^2", "max(a, 0)^2 + max(a - b, 0)^2"),
    (r"(AB)_{11}^2 + A^2_{11} + (A^{-1})_{11}", "(A @ B)[0, 0]^2 + A[0, 0]^2 + inv(A)[0, 0]"),
    (r"\prod_i x_i / \prod_i y_i", "Product(x[i], (i, 0, d - 1))/Product(y[i], (i, 0, d - 1))"),
    (r"\max_i x_i \sum_i y_i", "max(x[i], (i, 0, d - 1))*Sum(y[i], (i, 0, d - 1))"),
    (r"\log n/n + \log a/\log b", "log(n)/n + log(a)/log(b)"),
    (r"\lim_{k \to \infty} \sin(k \pi)", 'Limit(sin(k*pi), k, oo, "integer")'),
    (r"a(b + c)", "a*(b + c)"),
    (r"h(a) b", "h(a)*b"),
    (r"2{a + b}^2", "2*a + b^2"),
    (r"\lVert x \lVert^2 + \lVert y \rVert", "norm(x)^2 + norm(y)"),
    (r"\inf_{t > 0} (t + L/t)", "inf(t + L/t, (t, 0, oo))"),
    (r"\|\nabla_x (x^\top A x)\| + \|\nabla_x f(x)\|", "norm(diff(x.T @ A @ x, x)) + norm(grad(f, x))"),
    (r"a^23", "a^2*3"),
    (r"{a \over b + c} - \tfrac12", "a/(b + c) - 1/2"),
    (r"-a^2 - -b", "-a^2 - (-b)"),
    (r"a/b \cdot c", "a/b*c"),
    (r"\underbrace{a + b}_{\le 1} - L \underbrace{\|x - y\|}_{r}", "a + b - L*norm(x - y)"),
    (r"\frac1T \sum_{k=1}^T h(k) - h(a)", "1/T*Sum(h(k), (k, 1, T)) - h(a)"),
    (r"\log \sum_i x_i y_i + \log a \log b", "log(Sum(x[i]*y[i], (i, 0, d - 1))) + log(a)*log(b)"),
    (r"\nabla_x f(x) \cdot y", "dot(grad(f, x), y)"),
    (r"(1 - x^\top y)^T", "(1 - x.T @ y)^T"),
    (r"x^T A x + x \cdot y", "x.T @ A @ x + dot(x, y)"),
    (r"\operatorname{tr}(x y^\top) + \det A", "trace(outer(x, y)) + det(A)"),
    (r"\|x y^\top x\|", "norm(x*(y.T @ x))"),
    (r"||x|| L ||y||_1 + \bigl\lVert x \bigr\rVert^2_\infty", "norm(x)*L*norm_1(y) + norm_inf(x)^2"),
    (r"\|x - \eta \|y\| y\|", "norm(x - eta*norm(y)*y)"),
    (r"||a| - |b|| + |a||b|", "abs(abs(a) - abs(b)) + abs(a)*abs(b)"),
    (r"\|I - \eta A\|_2 + \|A^{-1}\|_F + \|A\|_*", "opnorm(eye(d) - eta*A) + fro(inv(A)) + nuclear(A)"),
    (r"\|x\|_A + \|x\|_3", "sqrt(x.T @ A @ x) + norm(x, 3)"),
    (r"\lambda_{\max}(A) + \langle A, B \rangle", "eigmax(A) + trace(A.T @ B)"),
    (r"x_1 + x_{d} + A_{12}", "x[0] + x[d - 1] + A[0, 1]"),
    (r"\sum_{k=1}^{n} k^2 + a", "Sum(k^2, (k, 1, n)) + a"),
    (r"\sum^\infty_{k=0} a^k/k!", "Sum(a^k/factorial(k), (k, 0, oo))"),
    (r"\sum_i x_i y_i", "Sum(x[i]*y[i], (i, 0, d - 1))"),
    (r"\sum_{i \in [d]} i x_i", "Sum(i*x[i - 1], (i, 1, d))"),
    (r"\max\{a, b\} + \max_{1 \le i \le d} |x_i|", "max(a, b) + max(abs(x[i]), (i, 0, d - 1))"),
    (r"\int_0^1 t^2 \,\mathrm{d}t", "Integral(t^2, (t, 0, 1))"),
    (r"\lim_{t \to 0^+} t \log t", 'Limit(t*log(t), t, 0, "+")'),
    (r"\frac{\partial}{\partial a} (a^2 b)", "diff(a^2*b, a)"),
    (r"\sin^2 a + \log_2 n + e^{-a} + \pi", "sin(a)^2 + log(n)/log(2) + exp(-a) + pi"),
    (r"\langle \nabla f(x), y \rangle", "dot(grad(f, x), y)"),
    (r"\mathbb{E}[z]^2 + \mathbb{E} z^2 + \mathbb{E}_z [a z]", "E(z)^2 + E(z^2) + E(a*z)"),
    (r"\Pr[z > a] + \mathbf{1}\{a \le b\}", "P(z > a) + indicator(a <= b)"),
    (r"\det \begin{pmatrix} a & b \\ c & 1 \end{pmatrix}", "det(Matrix([[a, b], [c, 1]]))"),
    (
        r"\begin{cases} a & \text{if } a > 0 \\ 0 & \text{otherwise} \end{cases}",
        "Piecewise((a, a > 0), (0, True))",
    ),
    (r"\Big( a \right. \\ & \left. + b \Big) c", "(a + b)*c"),
]
REFUSED = [
    (r"1 + 2 + ... + n", "dots"),
    (r"1 \cdot 2 \cdot . . . \cdot n", "dots"),
    (r"1 + \text{...} + n", "dots"),
    (r"\underbrace{a + b}_{\le 1} c", "the brace may"),
    (r"-\overbrace{a + b}^{S}", "the brace may"),
    (r"\log \frac1d \sum_i e^{x_i}", "how far the argument"),
    (r"\exp a \log b", "how far the argument"),
    (r"\log_2 \sum_i e^{x_i}/L", "inside or outside"),
    (r"1/\sum_i x_i \cdot L", "inside or outside"),
    (r"\sum_{k=1}^T h(k) - h(a)", "inside or outside the sum"),
    (r"\|x\|_T", "an index or a weight"),
    (r"x_{-1}", "not declared"),
    (r"(x^T A y)^T", "transpose of a number"),
    (r"a^{\mathsf{T}}", "transpose of a number"),
    (r"\frac{a}{2}^2", "of its numerator"),
    (r"\max^2(a, b)", "no range"),
    (r"\|\nabla_x \|x\| \cdot \|x\|\|", "brackets around all"),
    (r"A^{-1}_{11}", "an entry of its power"),
    (r"(A + B)^2_{11}", "an entry of its power"),
    (r"\operatorname{tr}(A^\top A)^{-1}", "a power of tr"),
    (r"\log(2n)!", "inside or outside"),
    (r"\log 2/\eta", "how far the argument"),
    (r"\log T/\eta", "how far the argument"),
    (r"\mathbb{E}[z - a]^2", "the mean of a power"),
    (r"\prod_i x_i (\prod_i y_i)", "inside or outside"),
    (r"\overline{a^2}", "not understood"),
    (r"x_{(1)}", "not declared"),
    (r"[a]", "fractional part"),
    (r"1e-3", "power of ten"),
    (r"a \; 0", "beside another factor"),
    (r"\int_0^1 a \,\mathrm{d}h(a)", "part of the measure"),
    (r"\int_0^1 \mathrm{d}a \, a^2", "of the integrand"),
    (r"q", "q is not declared"),
    (r"x_{t+1}", "forall $x_{t+1}$"),
    (r"x_0", "x_{0} is not declared"),
    (r"a^*", "is not declared"),
    (r"a^{(n)}", "is not declared"),
    (r"\exp{a + b}", "braces print nothing"),
    (r"\sup_{t \in [0, 1]} t", "open interval"),
    (r"\|\nabla_x f(2x)\|", "or of the composition"),
    (r"1/2L", "above or below"),
    (r"2\frac{1}{2}", "one number or a product"),
    (r"2\,3", "one number or a product"),
    (r"\log a b", "how far"),
    (r"\log 1/a", "how far"),
    (r"\log(a)^2", "of a power"),
    (r"\mathrm{tr}(A + B)^{-1}", "of a power"),
    (r"\log n/L", "how far"),
    (r"\mathbb{E}_{z \sim p}[z] - \mathbb{E}_{z \sim q}[z]", "a second law"),
    (r"\sin^{-1} a", "inverse or a reciprocal"),
    (r"|a|b|c|", "the bars give both"),
    (r"\|A\|", "which norm"),
    (r"|x|", "takes a number"),
    (r"x^\top A^T x", "transpose or a power"),
    (r"\|x^n\|", "is no power"),
    (r"\|x\|^2 - x", "cannot be added"),
    (r"x y", "cannot be multiplied"),
    (r"x", "one side is a vector"),
    (r"\|\mathbf{x}\| + \|x\|", "would both be x"),
    (r"\sum_{i=1}^d \mathbf{x}_i", "is not declared"),
    (r"\prod_{k=1}^n (1 - a^k) b", "inside or outside"),
    (r"\sum_{n=1}^T n + n", "follows a sum"),
    (r"\max_{0 \le a \le 1} a", "reals or the integers"),
    (r"\mathbb{E}(z - a)^2", "power of the mean"),
    (r"\mathbb{E}[z \mid w]", "conditional"),
    (r"\mathbb{E}_z[z w]", "not over just"),
    (r"\frac{d}{da} a^2", "fraction or a derivative"),
    (r"a + \dots + b", "dots"),
    (r"\foo{a}", "\\foo is not understood"),
    (r"\Phi(a)", "Phi is not declared"),
]


@pytest.mark.parametrize(("source", "text"), READ)
def test_a_form_is_read(display, source, text):
    (step,) = display(rf"{source} \le c + 1")
    assert (step.reason, step.table["show"]) == ("", f"{text} <= c + 1")


@pytest.mark.parametrize(("source", "reason"), REFUSED)
def test_a_form_is_refused_and_the_other_steps_go_on(display, source, reason):
    first, second = display(rf"{source} \le c + 1 \le c + 2")
    assert first.entry is None and first.blocking and reason in first.reason
    assert second.table["show"] == "c + 1 <= c + 2" and not second.reason


@pytest.mark.parametrize(
    ("source", "texts"),
    [
        (r"a + 1 &= b \\ &\quad - c \\ &\le 2, \\ -a &< 3", ["a + 1 == b - c", "b - c <= 2", "-a < 3"]),
        (r"2a &= b \\ -c &= b", ["2*a == b", "-c == b"]),
        (r"& 2a \le b, \\ & -a \le b", ["2*a <= b", "-a <= b"]),
        (r"2a &= b \\ &\quad - c \le 1", ["2*a == b - c", "b - c <= 1"]),
        (r"2a = b \;\; 2c = 3 \hspace{.5cm} 2L = 1", ["2*a == b", "2*c == 3", "2*L == 1"]),
        (r"2a &= b + \\ &+ c", ["2*a == b + c"]),
        (r"2a &= b \\ \text{(Jensen)} &\le c \quad \text{(i)}", ["2*a == b", "b <= c"]),
        (r"2a \le b \quad \text{for all } a, b", ["2*a <= b"]),
        (r"2a &= b & 2c &= 3", ["2*a == b", "2*c == 3"]),
        (r"2a = b \quad\text{and}\quad 2c = 3.", ["2*a == b", "2*c == 3"]),
        (
            r"2a &\overset{(i)}{=} b && \text{(by $u = v$)} \\ \intertext{so} &< c \tag{*}",
            ["2*a == b", "b < c"],
        ),
        (r"A^\top A \succeq 0", ["is_psd(A.T @ A)"]),
        (r"2a \overset{\text{a.s.}}{=} b", ["2*a == b"]),
        (r"\sin a = a + O(a^3) \quad \text{as } a \to 0", ["bigO(sin(a) - a, a^3, a, 0)"]),
    ],
)
def test_rows_become_steps(display, source, texts):
    assert [(step.reason, step.table["show"]) for step in display(source)] == [("", text) for text in texts]


@pytest.mark.parametrize(
    "source",
    [
        r"a^2 \le a \quad \text{for all } a \in [0, 1]",
        r"a^2 \le a \quad \forall\, 0 \le a \le 1",
        r"a^2 \le a, \qquad 0 \le a \le 1",
        r"a^2 \le a \ \ 0 \le a \le 1",
        r"a^2 \le a \hspace{5mm} 0 \le a \le 1",
        r"a^2 \le a & 0 \le a \le 1",
    ],
)
def test_a_condition_beside_a_step_is_its_hypothesis(display, source):
    (step,) = display(source)
    assert not step.reason and step.table["assume"] in (["0 <= a <= 1"], ["0 <= a and a <= 1"])


@pytest.mark.parametrize(
    "source",
    [
        r"2a &= (b + c) \\ &\quad (b - c)",
        r"2a &= (b + c) \\ &\quad (b - c) \le 1",
        r"(a + b) \\ (b - c) \le 1",
        r"& 2a \le b \\ & -a \le b",
        r"2a = 1,000",
        r"1,000 = 2a",
        r"a^2 \le a \quad \text{if $a$ is small}",
        r"a^2 \le a \quad (0 < a < 1)",
        r"2a \le b \quad \text{with high probability}",
        r"2a \overset{d}{=} b",
        r"2a \approx b",
        r"a^2 \le a \tag{if $a$ is small}",
        r"y = x - \eta \nabla f(x)",
        r"c := a + b",
        r"\pi = 1/2",
        r"a \le b \implies 2a \le 2b",
        r"2a = O(n)",
    ],
)
def test_what_may_be_no_claim_is_not_given_as_one(display, source):
    assert display(source)[0].reason


@pytest.mark.parametrize(
    "source",
    [
        r"ab \le 1, \quad 0 \le a, b \le 1",
        r"ab \le 1 \quad \text{for } 0 \le a, b \le 1",
        r"ab \le 1 \quad (0 \le a, b \le 1)",
        r"0 \le a, b \le 1 \implies ab \le 1",
        r"|a| \le 1 \iff a \le 1 \text{ and } a \ge -1",
        r"a > 0 \text{ and } b > 0 \iff ab > 0",
        r"\exists c > 0: a^2 \le c L",
        r"\min_x f(x) \quad \text{s.t.} \quad & 2a \le 1 \\ & 2b \ge 0",
        r"(-1)^n = 1 \quad (n \text{ even})",
        r"(-1)^n = 1 \quad \text{where } n \in 2\mathbb{N}",
        r"a^2 \le a \quad \text{as long as } 2|a - 1/2| \le 1",
        r"a^2 \le a \quad \text{by choosing } a = 1/2",
        r"2a \le 1 \to 2a \le 2",
        r"2a \le 1, \quad \text{which is impossible.}",
        r"\sin a = a \quad \text{to first order}",
        r"2a \le 1 \text{ implies} \\ a^3 \le 1",
        r"2a &\le 1 \\ \intertext{provided that} 4a &\le 1",
        r"2b = 0 \iff ab = 0 \quad \forall a",
        r"ab \le 1 \quad \forall a \\ \implies 2b = 0",
        r"\forall a: ab \le 1 \implies 2b = 0",
        r"2a \le 2 \\ \Leftarrow 3a \le 3",
        r"2a \le 1 \text{ or} \\ 2a \ge 1",
        r"a^3 \le 1 \quad \text{if} \\ 2a \le 1",
        r"\text{if } a > 0, \\ a^3 > 0",
        r"a^3 > 0 \\ a^5 > 0 \\ \text{where } 2a = 1",
        r"(-1)^n = 1 \quad \text{for}\ n\ \text{even}",
        r"x^\top y = 0 \quad \text{if } x \perp y",
        r"|a| \overset{\text{if $a > 0$}}{=} a",
        r"\sin a \underset{a \to 0}{=} a",
        r"2a \overset{\text{(w.h.p.)}}{\le} 1",
    ],
)
def test_no_step_of_a_display_with_two_readings_can_be_refuted(display, source):
    found = display(source)
    assert found and all(step.reason and not step.narrowed for step in found)


@pytest.mark.parametrize(
    ("source", "condition"),
    [
        (r"a^2 \le 1, \quad |a| \le 1", "abs(a) <= 1"),
        (r"a^2 + b^2 \ge 1/2, \quad a + b = 1", "a + b == 1"),
        (r"a^3 \ge 0, \\ a \ge 0", "a >= 0"),
        (r"a^3 \ge 0 \\ a^5 \ge 0 \quad \text{where } a \ge 0", "a >= 0"),
        (r"|a| \overset{a \ge 0}{=} a", "a >= 0"),
        (r"|a| \overset{(a \ge 0)}{=} a", "a >= 0"),
        (r"|a| = a \tag{$a \ge 0$}", "a >= 0"),
    ],
)
def test_a_witness_has_to_meet_what_may_be_a_condition(display, source, condition):
    first, *others = display(source)
    assert first.reason and first.narrowed["assume"] == [condition]
    assert all(step.reason for step in others)


def test_a_condition_after_an_implication_is_no_second_conclusion(display):
    _, conclusion, condition = display(r"ab \le b \implies a \le 1, \quad b > 0")
    assert conclusion.narrowed["assume"] == ["a*b <= b", "b > 0"] and condition.reason


def test_an_odd_root_can_be_refuted_but_not_called_undefined(display):
    (odd,), (even,) = display(r"\sqrt[3]{a^3} = a"), display(r"\sqrt[4]{a^4} = a")
    assert odd.reason and odd.narrowed == odd.table and not even.reason


def test_a_bracket_that_is_never_closed_fails_the_run(display):
    (step,) = display(r"(a + b \le c")
    assert step.blocking and "never closed" in step.reason


def test_an_arrow_gives_its_premise_to_the_conclusion(display):
    assert display(r"a \le b \implies 2a \le 2b")[1].table["assume"] == ["a <= b"]
    assert display(r"a \le b \iff 2a \le 2b")[1].table["show"] == "iff(a <= b, 2*a <= 2*b)"


def test_a_name_with_an_index_is_not_constant_under_a_sum(display):
    (step,) = display(r"\sum_{k=1}^n a_k = n a_k", "% lemmacheck: forall $a_k$: real")
    assert step.entry is None and "k varies here" in step.reason


@pytest.mark.parametrize(
    ("comment", "source", "reason"),
    [
        (r"forall $u_k$: real", r"\sum_{k=1}^n k - u_k \le 1", "follows a sum"),
        (r"forall $u_1$: real", r"u_{(1)} \le 1", "not declared"),
        (r"forall $u_{2k+1}$: real", r"u_{2(k+1)} \le 1", "not declared"),
        (r"define $\beta_t$ = $1/t$", r"\beta (1 + n) \le 1", "another name"),
        (r"sequence $u_0$ = 1; $u_{t+1}$ = $u_t/2$", r"u^n \le 1", "another name"),
        (r"sequence $u^0$ = 1; $u^{t+1}$ = $u^t/2$", r"u_1^n \le 1", "another name"),
        ("as T -> oo", r"\sin a = a + O(a^5)", "another variable"),
        ("as T -> oo", r"1/L = O(1)", "another variable"),
    ],
)
def test_a_declaration_is_not_stretched_to_what_only_resembles_it(display, comment, source, reason):
    (step,) = display(source, f"% lemmacheck: {comment}")
    assert step.entry is None and reason in step.reason


@pytest.mark.parametrize(
    ("comment", "source", "text"),
    [
        (r"forall $u^{(k+1)}$, $u_{(1)}$: real", r"u^{(k+1)} \le u_{(1)}", "u_at_kplus1 <= u_open1close"),
        (r"sequence $u^0$ = 1; $u^{t+1}$ = $u^t/2$", r"u^n \le 1", "u[n] <= 1"),
        ("forall p: real [1, oo)", r"\|x\|_p \le 1", "norm(x, p) <= 1"),
        ("as T -> oo; let s = 1/T", r"\sin s = O(s)", "bigO(sin(s), s, T, oo)"),
        ("as T -> oo", r"\sin T = O(1)", "bigO(sin(T), 1, T, oo)"),
    ],
)
def test_a_declaration_gives_its_reading(display, comment, source, text):
    (step,) = display(source, f"% lemmacheck: {comment}")
    assert (step.reason, step.table["show"]) == ("", text)


@pytest.mark.parametrize(
    "source",
    [
        r"\text{(I)} &= 2a \\ \text{(II)} &= 2b",
        r"\text{Term 1} &\le 2a \\ \eqref{other} &\le 2b",
        r"2a = \text{(I)} + b",
        r"2a = b \text{ + const}",
        r"a^2 &= a \quad \text{if } a \ge 1 \\ &= a^3 \quad \text{if } a \le 1",
    ],
)
def test_no_claim_is_made_of_what_is_left_when_a_part_is_dropped(display, source):
    found = display(source)
    assert found and all(step.entry is None and step.blocking for step in found)


def test_an_equivalence_does_not_assume_the_one_before_it(display):
    step = display(r"2a \le 2 \iff a \le 1 \iff a \le 5")[-1]
    assert (step.reason, step.table["assume"], step.table["show"]) == ("", [], "iff(a <= 1, a <= 5)")


def test_an_arrow_on_a_new_row_has_the_whole_row_before_it_as_its_premise(display):
    *premises, step = display(r"2a \le 1, \quad 2b \le 1 \\ \implies a + b \le 1")
    assert all(premise.reason for premise in premises)
    assert (step.reason, step.table["assume"]) == ("", ["2*a <= 1", "2*b <= 1"])


def test_two_implications_are_apart(display):
    step = display(r"2a > 0 \implies a^3 > 0 \\ 2a < 0 \implies a^3 > 0")[-1]
    assert (step.reason, step.table["assume"]) == ("", ["2*a < 0"])


@pytest.mark.parametrize(
    ("source", "condition"),
    [
        (r"2a \le 1 \\ 2b \le 1 \\ \implies a + b \le 1", "2*a <= 1"),
        (r"2a \le b, \quad b > 0 \\ \implies a < b", "b > 0"),
        (r"2a \le 2b \implies & 3a \le 3b, \\ & 4a \le 4b", "2*a <= 2*b"),
        (r"2a > 0 \implies ab > 0 \iff b > 0", "2*a > 0"),
        (r"\forall a > 0: \quad & a^3 > 0, \\ & a^5 > 0", "a > 0"),
        (r"a^3 > 0 \quad \text{for } a > 0, \\ a^5 > 0", "a > 0"),
    ],
)
def test_a_witness_has_to_meet_what_an_earlier_row_may_suppose(display, source, condition):
    step = display(source)[-1]
    assert step.reason and condition not in step.table["assume"] and condition in step.narrowed["assume"]


@pytest.mark.parametrize(
    "source",
    [
        r"a^2 \le 2a \ a \in [0, 3]",
        r"a^2 \le 2a \, a \in [0, 3]",
        r"a^2 \le 2a ~ a + b = 1",
        r"a^2 \le 2a \hspace{0.2in} |a| \le 1",
        r"a^2 \le 2a \text{ $a \le 1$}",
        r"a^2 \le 1 \; -1 \le a \le 1",
        r"a^2 &\le b \\ &+ 2a \; a \le 1",
        r"ab \ge 4 \quad \text{for } a \ge 2 \ b \ge 2",
        r"a^3 \ge a \quad \forall a > 0, \qquad a^2 \ge a",
        r"2a &= (b + c) \\ &\phantom{=} (b - c) \le 1",
    ],
)
def test_a_space_that_may_part_two_formulas_is_no_product(display, source):
    found = display(source)
    assert found[0].entry is None and all(step.reason and not step.narrowed for step in found)


@pytest.mark.parametrize(
    ("source", "middle"),
    [
        (r"a^2 \le 2\,a\,b \le c", "2*a*b"),
        (r"a^2 &\le 2\;b \\ &\le c", "2*b"),
        (r"a^2 \;\le\; b \;-\; a \;\le\; c", "b - a"),
        (r"a^2 \le \sin\; b \le c", "sin(b)"),
        (r"a^2 \le \int_0^1 \; t \; \mathrm{d}t \le c", "Integral(t, (t, 0, 1))"),
        (r"a^2 \le b \quad \text{(by Jensen)} \quad + a \le c. \quad \blacksquare", "b + a"),
    ],
)
def test_a_space_or_a_reason_inside_a_chain_parts_nothing(display, source, middle):
    found = [(step.reason, step.table["show"]) for step in display(source)]
    assert found == [("", f"a^2 <= {middle}"), ("", f"{middle} <= c")]


@pytest.mark.parametrize(
    ("beside", "assumed"),
    [
        (r"\forall a \ge L \quad \forall b \ge L", "a >= L and b >= L"),
        (r"\forall a, \forall b > 0", "b > 0"),
        (r"\text{for } a > 2 \quad b < 2", "a > 2 and b < 2"),
        (r"\text{for } a > 2 \quad \text{and} \quad |b| < 2", "a > 2 and abs(b) < 2"),
        (r"\text{(by Lemma 1)} \quad \forall a > 0", "a > 0"),
    ],
)
def test_conditions_stay_apart(display, beside, assumed):
    (step,) = display(rf"ab \ge 1 \quad {beside}")
    assert (step.reason, step.table["assume"]) == ("", [assumed])


@pytest.mark.parametrize(
    "beside",
    [
        r"\text{(roughly)}",
        r"\text{near the origin}",
        r"\text{(convex case)}",
        r"(\text{in the worst case})",
        r"\text{(Loosely)}",
        r"\text{a.e.}",
        r"\text{as $n$ grows}",
        r"\text{as } n \text{ grows}",
        r"\text{as } n \to \infty",
        r"\text{(as $n \to \infty$)}",
        r"(a \downarrow 0, \text{ say})",
        r"\text{by Lemma 1, if } a > 0",
        r"\text{by Lemma 1 for } n \text{ odd}",
        r"\text{where } n \text{ is even}",
        r"\text{with } x \perp y",
        r"\tag{in the limit}",
    ],
)
def test_words_that_are_no_known_reason_let_no_step_be_refuted(display, beside):
    (step,) = display(rf"an \le b \quad {beside}")
    assert step.entry and step.reason and not step.narrowed


@pytest.mark.parametrize(
    "beside",
    [
        r"\text{(Cauchy--Schwarz)}",
        r"\text{(\emph{Jensen})}",
        r"(\text{strong convexity})",
        r"(f \text{ is $L$-smooth})",
        r"\text{(triangle inequality)}",
        r"\text{(expanding)}",
        r"\text{as desired.}",
        r"\text{(by what we asked for)}",
        r"\text{(b/c $L$ is fixed)}",
        r"\text{since } L \text{ is positive}",
        r"\text{since } a^2 \ge 0 \text{ for all } a",
        r"(\text{by } \eqref{other})",
        r"\tag{residual}",
    ],
)
def test_a_reason_leaves_a_step_as_it_stands(display, beside):
    (step,) = display(rf"an \le b \quad {beside}")
    assert step.entry and not step.reason


def test_words_before_or_over_a_relation_may_limit_it(display):
    assert display(r"\text{In the worst case, } 2a \le b")[0].reason
    assert display(r"n^2 \overset{n \text{ large}}{\ge} 5n")[0].reason


def test_an_unknown_remark_does_not_stop_a_display_from_being_assumed(display):
    step = display("a < b", "\\[ 2a = b \\quad \\text{(momentum)} \\label{q} \\]\n% lemmacheck: assume q")[-1]
    assert (step.reason, step.table["assume"]) == ("", ["2*a == b"])


@pytest.mark.parametrize(
    ("source", "condition"),
    [
        (r"a \ge 0 \\ a^3 \ge 0", "a >= 0"),
        (r"c &= a + b \\ c^2 &= (a + b)^2", "c == a + b"),
        (r"c &:= a + b \\ c^2 &= (a + b)^2", "c == a + b"),
        (r"a^3 > 0 \quad \text{(by Lemma 1 for $a > 0$)}", "a > 0"),
        (r"a > 1 \implies a^2 > 1, \quad a > 0 \implies a^3 > 1", "a > 1"),
    ],
)
def test_what_a_display_may_suppose_is_not_assumed_but_binds_a_witness(display, source, condition):
    *above, step = display(source)
    assert all(other.reason for other in above)
    assert condition not in step.table["assume"] and condition in step.narrowed["assume"]


def test_a_relation_with_its_variable_on_both_sides_is_no_range(display):
    first, second = display(r"a^3 \le 0, \quad a \le \frac{a}{2}")
    assert first.table["assume"] == [] and second.reason


def test_a_row_that_a_sentence_parts_from_a_premise_is_a_claim(display):
    far, premise, _ = display(r"2a &\le b \intertext{In the same way,} 2c &\le b \\ \implies a + c &\le b")
    assert not far.reason and premise.reason


@pytest.mark.parametrize(
    ("power", "guarded"),
    [
        ("(a^3)^{1/3}", True),
        (r"a^{-\frac{2}{3}}", True),
        ("a^{1/n}", True),
        ("a^{0.2}", True),
        ("s", True),
        ("a^{3/2}", False),
        ("a^{6/3}", False),
        (r"(L/T + |a|)^{2/3} + \sqrt[3]{\|x\|}", False),
    ],
)
def test_a_power_is_guarded_if_it_may_be_an_odd_root_of_a_negative_number(display, power, guarded):
    (step,) = display(rf"{power} \le b", "% lemmacheck: let s = a^(1/5)")
    assert (bool(step.reason), step.narrowed) == (guarded, step.table if guarded else None)
