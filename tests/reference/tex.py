"""Seeded formulas, and their LaTeX as an author would type it: with no brackets that can be left out."""

from random import Random

from .syntax import parse
from .terms import ARRAY_LEAVES, array_point, grown

COMMENT = "% lemmacheck: forall a, eta, r: real; u, w: vector(2); A, S: matrix(2, 2)"
FORMS = {
    "s": ["({s} + {s})", "({s} - {s})", "({s} - {s})", "({s}*{s})", "({s}*{s})", "({s}/{s})", "({s})^2",
          "(-{s})", "abs({s})", "sqrt(1 + ({s})^2)", "sin({s})", "cos({s})^2", "exp(-({s})^2)",
          "max({s}, {s})", "Sum(k*{s}, (k, 1, 3))", "dot({v}, {v})", "norm({v})", "norm({v})^2",
          "norm_1({v})", "norm_inf({v})", "trace({m})", "det({m})", "fro({m})^2", "w[0]", "A[1, 0]"],
    "v": ["({v} + {v})", "({v} - {v})", "({s}*{v})", "({m} @ {v})", "({v}/{s})", "(-{v})"],
    "m": ["({m} - {m})", "({m} @ {m})", "(({m}).T)", "outer({v}, {v})", "({s}*{m})"],
}  # fmt: skip
SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a piece of text holds together
BRACKETS = ["({})", "({})", r"\left( {} \right)", r"\bigl( {} \bigr)"]
# For each head, its spellings: the text, how tight it is, and how tight each part has to be.
SPELLINGS = {
    "+": [("{} + {}", SUM, SUM, PRODUCT)],
    "-": [("{} - {}", SUM, SUM, PRODUCT)],
    "negative": [("-{}", SUM, PRODUCT)],
    "*": [("{} {}", PRODUCT, PRODUCT, PRODUCT), (r"{} \, {}", PRODUCT, PRODUCT, POWER),
          (r"{} \cdot {}", PRODUCT, PRODUCT, POWER)],
    "@": [("{} {}", PRODUCT, PRODUCT, PRODUCT)],
    "/": [(r"\frac{{{}}}{{{}}}", POWER, SUM, SUM), ("{} / {}", SUM, PRODUCT, POWER)],
    "^": [("{}^{}", POWER, ATOM, ATOM), ("{}^{{{}}}", POWER, ATOM, SUM)],
    "abs": [("|{}|", ATOM, SUM), (r"\left| {} \right|", ATOM, SUM), (r"\lvert {} \rvert", ATOM, SUM)],
    "sqrt": [(r"\sqrt{{{}}}", POWER, SUM), ("{}^{{1/2}}", POWER, ATOM)],
    "sin": [(r"\sin({})", POWER, SUM)],
    "cos": [(r"\cos\left({}\right)", POWER, SUM)],
    "exp": [("e^{{{}}}", POWER, SUM), (r"\exp({})", POWER, SUM)],
    "max": [(r"\max\{{{}, {}\}}", POWER, SUM, SUM), (r"\max({}, {})", POWER, SUM, SUM)],
    "Sum": [(r"\sum_{{k=1}}^3 {}", SUM, PRODUCT)],
    "dot": [(r"\langle {}, {} \rangle", ATOM, SUM, SUM), (r"{}^\top {}", PRODUCT, ATOM, POWER)],
    "norm": [(r"\|{}\|", ATOM, SUM), (r"\lVert {} \rVert_2", ATOM, SUM)],
    "norm_1": [(r"\|{}\|_1", ATOM, SUM)],
    "norm_inf": [(r"\left\| {} \right\|_\infty", ATOM, SUM)],
    "fro": [(r"\|{}\|_F", ATOM, SUM)],
    "trace": [(r"\operatorname{{tr}}({})", POWER, SUM)],
    "det": [(r"\det({})", POWER, SUM)],
    "transpose": [(r"{}^\top", POWER, ATOM), ("{}^T", POWER, ATOM)],
    "outer": [(r"{} {}^\top", PRODUCT, POWER, ATOM)],
}  # fmt: skip


def typeset(tree, rng, needed=SUM):
    head, args, label = tree
    if head in ("number", "name"):
        return r"\eta " if label == "eta" else str(label)
    if head == "index":
        return f"{args[0].label}_{{{''.join(str(i.label + 1) for i in args[1:])}}}"
    text, tightness, *parts = rng.choice(SPELLINGS[label or head])
    pieces = [typeset(a, rng, part) for a, part in zip(args, parts, strict=False)]
    if head == "*" and pieces[1][0].isdigit():
        text = r"{} \cdot {}"
    text = text.format(*pieces)
    return text if tightness >= needed else rng.choice(BRACKETS).format(text)


def in_latex(seed):
    """A term, its LaTeX and a point."""
    rng = Random(f"latex {seed}")
    term = grown(rng, "{s}", FORMS, ARRAY_LEAVES | {"s": ["a", "eta", "2", "3"]}, 5)
    point = array_point(rng)
    return term, typeset(parse(term), rng), point | {"eta": array_point(rng)["a"]}


def display(formula):
    return rf"\[ {formula} < r \]"


def paper(formulas):
    return "\n\n".join([COMMENT, r"\begin{document}", *map(display, formulas), r"\end{document}"])
