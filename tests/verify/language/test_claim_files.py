import random
import subprocess
import sys
import tomllib
from fractions import Fraction
from pathlib import Path

import pytest

from numerics.errors import InputError
from verify.language.rewrite import canonical, core
from verify.language.tree import num, rational
from verify.notation.tex.latex import statement_latex
from verify.notation.text.claimfile import read_claim_file, read_entry, statement
from verify.notation.text.parser import parse_domain, parse_formula
from verify.notation.text.printer import to_text

CASES = Path(__file__).parents[3] / "benchmarks" / "cases"
FORALL = {"x": "real", "n": "integer [1, oo)", "u": "vector(n)", "v": "vector(n)", "A": "matrix(n, n)"}
DOMAINS = statement("True", forall=FORALL).domains
HALVING = {"index": "t", "from": 0, "start": "1", "next": "a[t]/2"}
FILE = '[[claim]]\nid = "a"\nforall = { x = "real (0, 1]" }\nassume = ["x != 1"]\nshow = """x <\n 1"""\n'


def means(read, text):
    return canonical(read.conclusion) is canonical(parse_formula(text, read.domains))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-2**2", -4), ("2**-1", Fraction(1, 2)), ("2^3^2", 512), ("1 + 2^2*3", 13), ("1 - 2 - 3", -4),
        ("8/2/2", 2), ("0.29*100", 29), ("1e-400", Fraction(1, 10**400)), ("010 + .5 + 1.", Fraction(23, 2)),
    ],
)  # fmt: skip
def test_arithmetic_is_exact_with_pythons_precedence(text, value):
    assert rational(parse_formula(text)) == value


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("0 < x >= 1", "and(lt(0, x), ge(x, 1))"),
        ("u.T @ A @ v", "matmul(matmul(u, A), v)"),
        ("u @ v.T", "outer(u, v)"),
        ("u @ (2*v.T @ A)", "outer(u, matmul(mul(2, v), A))"),
        ("(u.T @ A).T", "matmul(u, A)"),
        ("0 != A", "ne(zeros(n, n), A)"),
        ("min(x, 1, 2) + max(v)", "add(min(min(x, 1), 2), largest(v))"),
        ("diag(x, 1)", "diag(array[(2,)](x, 1))"),
        ("diff(x^3, x, 2)", "diff[2](x, x, pow(x, 3))"),
        ("9**9**9**9", "pow(9, pow(9, pow(9, 9)))"),
    ],
)
def test_lowering(text, tree):
    assert repr(parse_formula(text, DOMAINS)) == tree


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("2x", "column 2: an operator is missing"), ("x = 1", "column 3.*=="), ("(gamma)(x)", "missing"),
        ("x + sinn(x)", "column 5.*did you mean sin"), ("x(1)", "not a function"), ("e^x", r"exp\(1\)"),
        ("(A) * A", "column 5.*@"), ("A <= A", "is_psd"), ("norm(A)", "fro"), ("A @ v.T", "column vector"),
        ("u + v.T", "transposed"), ("u @ A @ v.T", "ambiguous"), ("dot(u.T, v)", "transposed"),
        ("oo - 1", "not a number"), ("v[-1]", "from 0"), ("x²", r"x\^2"), ("(x", "never closed"),
        ("Sum(x, x)", r"\(k, a, b\)"), ("__import__('os')", "unknown function"), ("x.real", "only .T"),
        ('forall(t, "real (0, y)", t > 0)', "column 21: y is not declared"), ("Limit(v[0], n, oo)", "size"),
        ("1e99999", "limit"), ("(" * 5000 + "1" + ")" * 5000, "limit"), ("-" * 10_000 + "1", "limit"),
        ("2**" * 3000 + "2", "limit"), ("x" + "/x" * 400, "limit"), ("1" * 30_000, "limit"),
        ("[" + "1," * 3000 + "]", "limit"), ("eye(9**9**9)", "limit"), ("A" + ".T" * 2000, "limit"),
    ],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_errors_name_the_column_and_the_remedy(text, words):
    with pytest.raises(InputError, match=words):
        parse_formula(text, DOMAINS)


def test_domains():
    assert parse_domain(" Real[0, oo] ") is parse_domain("real [0, oo)")
    assert parse_domain("PSD(2)") is parse_domain("psd(2)")
    for bad in ("matrix(10**6, 10**6)", "reals", "real (0, 1), (2, 3)", "real (oo, 0)", "vector(1/2)", ""):
        with pytest.raises(InputError, match="column"):
            parse_domain(bad)


def test_long_sums_stay_shallow():
    e = parse_formula("1" + " + 2 - 1" * 400)
    assert e.depth < 15 and core(e) is num(401)


def test_any_identifier_is_a_variable():
    names = ["lambda", "gamma", "E", "η", "pi", "if", "None"]
    read = statement(
        "gamma(gamma) > " + "*".join(f"({n})" for n in names), forall=dict.fromkeys(names, "real")
    )
    assert read.conclusion.free == set(names) and "pi" not in read.ops


def test_declarations_come_in_any_order():
    read = statement("y < b", forall={"b": "real (y, oo)", "a": "real"}, let={"y": "z + 1", "z": "a"})
    assert list(read.domains) == ["a", "b"] and means(read, "a + 1 < b")


def test_substitution_captures_nothing():
    keys = {"forall": {"k": "real"}, "let": {"y": "k"}, "define": {"f(x)": "Sum(k*x, (k, 1, 3))"}}
    assert means(statement("f(k) > 0", **keys), "Sum(j*k, (j, 1, 3)) > 0")
    assert means(statement("Sum(k*y, (k, 1, 3)) > 0", **keys), "Sum(j*k, (j, 1, 3)) > 0")
    with pytest.raises(InputError, match="rename"):
        statement("Integral(y, (k, 0, 1)) > 0", **keys)


def test_a_derivative_or_a_limit_reaches_into_abbreviations():
    read = statement("diff(y, x) > Limit(y, x, 0)", forall={"x": "real"}, let={"y": "x^2"})
    assert means(read, "diff(x^2, x) > Limit(t^2, t, 0)")
    assert means(statement("Sum(y, (k, 1, 3)) > 0", let={"y": "1/k"}), "Sum(1/k, (k, 1, 3)) > 0")
    with pytest.raises(InputError, match=r"let\.y, column 3: k is not declared"):
        statement("y > 0", let={"y": "1/k"})


def test_a_function_is_undefined_where_its_argument_is():
    keys = {"forall": {"x": "real"}, "define": {"f(a, b)": "a", "ok(a)": "1 > 0"}}
    assert means(statement("f(x, 1/x) > 0", **keys), "Piecewise((x, defined(1/x))) > 0")
    assert "defined" in statement("ok(1/x)", **keys).ops
    assert "defined" not in statement("f(1/x, x) > 0", **keys).ops


@pytest.mark.parametrize(
    ("show", "whole"),
    [
        ("Limit(a[k], k, oo)", True), ("Limit(b[k], k, oo)", True), ("Limit((-1)^k/k, k, oo)", True),
        ("Limit(Sum(1, (j, 1, k))/k, k, oo)", True), ("Limit(sin(pi*n), n, oo)", True),
        ("Limit(trace(eye(k)), k, oo)", True), ("Limit(sin(pi*k), k, oo)", False),
        ("Limit(a[floor(k)] - k, k, oo)", False), ("Limit(n, n, 0)", False),
    ],
)  # fmt: skip
def test_when_a_limit_runs_over_integers(show, whole):
    bounded = {"index": "t", "from": 0, "start": "1", "next_at_most": "b[t]/2"}
    read = statement(f"{show} == 0", forall={"n": "integer"}, sequence={"a": HALVING, "b": bounded})
    assert read.conclusion.args[0].value == ("", whole)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"asume": []}, "did you mean assume"),
        ({"expect": "prove"}, "did you mean proved"),
        ({"show": "1 + 1"}, "expected a condition"),
        ({"show": "z > 0", "random": {"z": "normal(0, 1)"}}, "inside E"),
        ({"forall": {"z": "normal(0, 1)"}}, "goes in random"),
        ({"forall": {"oo": "real"}}, "cannot be a name"),
        ({"forall": {"x": "real"}, "let": {"x": "1"}}, "twice"),
        ({"let": {"a": "b", "b": "a"}}, "a -> b -> a"),
        ({"let": {"a": 0.1}}, "quotation marks"),
        ({"show": "f(1) > 0", "define": {"f(x)": "f(x)"}}, "itself"),
        ({"let": {"a0": "2"} | {f"a{i + 1}": f"a{i}*a{i}" for i in range(60)}}, "limit"),
        ({"let": {f"a{i}": f"a{i + 1}" for i in range(900)} | {"a900": "1"}}, "limit"),
        (
            {
                "show": "f40(1) > 0",
                "define": {"f0(x)": "x"} | {f"f{i + 1}(x)": f"f{i}(x + 1)*f{i}(2*x)" for i in range(40)},
            },
            "limit",
        ),
    ],
)
def test_errors_name_the_file_and_the_claim(keys, words):
    with pytest.raises(InputError, match=f"(?s)^paper.toml, claim c.*{words}"):
        read_entry({"id": "c", "show": "True"} | keys, place="paper.toml")


def test_files_read_the_same_however_they_were_saved(tmp_path):
    def read(data):
        (tmp_path / "c.toml").write_bytes(data)
        return read_claim_file(tmp_path / "c.toml")

    clean = read(FILE.encode())
    assert read(FILE.replace("\n", "\r\n").encode("utf-8-sig")) == clean
    assert read(FILE.replace('["x != 1"]', '"x != 1"').encode()) == clean
    exact = read(b'[[claim]]\nid = "a"\nlet = { c = 1e-400 }\nshow = "c > 0"')[0]
    assert exact.statement.conclusion.args[0] is num(Fraction(1, 10**400))
    for data, words in [
        (FILE.encode() * 2, "twice"), (FILE.encode("utf-16"), "UTF-8"), (b"#" * 3_000_000, "limit"),
        (b"", "no claims"), (b"a = " + b"[" * 10_000, "limit"), (b"a." * 50_000 + b"a = 1", "limit"),
        (b"[[claim]]\nshow = x", "line 2"), (b'show = "True"', r"\[\[claim"),
    ]:  # fmt: skip
        with pytest.raises(InputError, match=words):
            read(data)


def test_every_damaged_claim_gives_a_statement_or_a_located_error():
    rng = random.Random(0)
    tables = [
        t for path in sorted(CASES.glob("*.toml")) for t in tomllib.loads(path.read_text("utf-8"))["claim"]
    ]
    pieces = [*"()[],*^-@<=.\"'x0 \n\0η", ".T", "oo", " not ", " and ", "E(", "->", "True", "()", "**", "Sum"]

    def damaged(value):
        if isinstance(value, dict) and value:
            key = rng.choice([key for key in value if key not in ("id", "title", "source")] or list(value))
            return value | {key: damaged(value[key])}
        if not isinstance(value, str) or rng.random() < 0.03:
            return rng.choice([1, [], {}, "", [[]], True, None])
        at = rng.randrange(len(value) + 1)
        return value[:at] + rng.choice([*pieces, "", value]) + value[at + rng.choice([0, 1, 1, 2, 5]) :]

    accepted = 0
    for _ in range(4000):
        table = damaged(rng.choice(tables))
        try:
            read = read_entry(table, place="f.toml").statement
        except InputError as error:
            assert str(error).startswith(f"f.toml, claim {table['id']}")
        else:
            accepted += 1
            assert core(parse_formula(to_text(read.conclusion), read.domains)) is core(read.conclusion)
            assert statement_latex(read).conclusion
    assert 50 < accepted < 2000


def test_reading_text_does_not_load_sympy():
    readers = "verify.notation.text.claimfile, verify.notation.tex.latex"
    code = f"import sys, {readers}; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
