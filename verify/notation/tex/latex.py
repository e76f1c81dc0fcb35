"""Trees as LaTeX, set as a paper would set them.

>>> from verify.language.tree import le, var
>>> print(to_latex(le(var("eta_0") / 2, 1)))
\\frac{\\eta_{0}}{2} \\le 1
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count

from verify.language.classes import CLASSES
from verify.language.domains import DOMAINS
from verify.language.functions import FUNCTIONS
from verify.language.means import averaged
from verify.language.operators import OPERATORS
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, num, rational, var, walk
from verify.notation.construct import counts
from verify.notation.tex.latex_names import escaped, name_latex, number_latex, quantity_latex
from verify.notation.text.printer import is_chain

# A BIG form, such as a sum or a limit, takes in every factor to its right.
QUANTIFIED, ARROW, OR, AND, RELATION, SUM, SIGN, BIG, PRODUCT, FRACTION, SCRIPT, ATOM = range(12)
Printed = tuple[str, int]

_RELATIONS = {"eq": "=", "ne": r"\ne", "lt": "<", "le": r"\le", "gt": ">", "ge": r"\ge"}
_CONSTANTS = {"pi": r"\pi", "oo": r"\infty", "true": r"\text{true}", "false": r"\text{false}"}
_FUNCTIONS = {
    **{op: f.latex for op, f in FUNCTIONS.items()},
    "min": r"\min", "max": r"\max", "det": r"\det", "Phi": r"\Phi", "binomial_law": r"\operatorname{Bin}",
    "spectral_radius": r"\rho", "trace": r"\operatorname{tr}", "largest": r"\max",
    "smallest": r"\min", "eigmin": r"\lambda_{\min}", "eigmax": r"\lambda_{\max}", "expm": r"\exp",
    "logm": r"\log", "normal": r"\mathcal{N}", "mvnormal": r"\mathcal{N}", "uniform": r"\operatorname{Unif}",
    "bernoulli": r"\operatorname{Bernoulli}", "discrete": r"\operatorname{Discrete}",
}  # fmt: skip
# Each <i> is argument i. The form's own level, and the level that its arguments must have.
_FORMS = {
    "div": (r"\frac{<0>}{<1>}", FRACTION, 0),
    "sqrt": (r"\sqrt{<0>}", SCRIPT, 0),
    "binomial": (r"\binom{<0>}{<1>}", ATOM, 0),
    "factorial": ("<0>!", SCRIPT, ATOM),
    "mod": (r"<0> \bmod <1>", SUM, FRACTION),
    "kron": (r"<0> \otimes <1>", SUM, FRACTION),
    "member": (r"<0> \in <1>", RELATION, SUM),
    "belongs_to": (r"<0> \in <1>", RELATION, SUM),
    "grad": (r"\nabla <0>\left(<1>\right)", ATOM, 0),
    "prox": (r"\operatorname{prox}_{<1>\,<0>}\left(<2>\right)", ATOM, 0),
    "project": (r"\Pi_{<0>}\left(<1>\right)", ATOM, 0),
    "resolvent": (r"J_{<1>\,<0>}\left(<2>\right)", ATOM, 0),
    "lmo": (r"\operatorname{lmo}_{<0>}\left(<1>\right)", ATOM, 0),
    "norm_p": (r"\left\lVert <0> \right\rVert_{<1>}", SCRIPT, 0),
    "iid": (r"\text{i.i.d. } <0>", RELATION, 0),
    "drawn": ("<0>", ATOM, 0),
    "eye": ("I_{<0>}", ATOM, 0),
    "is_integer": (r"<0> \in \mathbb{Z}", RELATION, SUM),
    "is_psd": (r"<0> \succeq 0", RELATION, SUM),
    "defined": (r"<0> \text{ is defined}", RELATION, SUM),
    "not": (r"\neg <0>", RELATION, ATOM),
    "implies": (r"<0> \implies <1>", ARROW, OR),
    "iff": (r"<0> \iff <1>", ARROW, OR),
    "lambda": (r"<0> \mapsto <1>", QUANTIFIED, 0),
    **{op: (domain.latex, SCRIPT, 0) for op, domain in DOMAINS.items() if domain.latex},
    "matrices": (r"\mathbb{R}^{<0> \times <1>}", SCRIPT, PRODUCT),
    "sphere": (r"\operatorname{Unif}\{u \in \mathbb{R}^{<0>} : \lVert u \rVert = 1\}", ATOM, 0),
    "inf": (r"\inf_{<1> < <0> < <2>} <3>", BIG, BIG),
    "sup": (r"\sup_{<1> < <0> < <2>} <3>", BIG, BIG),
    "polygamma_of": (r"\psi^{(<0>)}\left(<1>\right)", ATOM, 0),
    "root": (r"\left(\text{the } <0> \in \left(<1>, <2>\right) \text{ with } <3> = 0\right)", ATOM, 0),
    "tabulate": (r"\left(<2>\right)_{0 \le <0> < <1>}", ATOM, 0),
    "tabulate2": (r"\left(<4>\right)_{0 \le <0> < <2>,\ 0 \le <1> < <3>}", ATOM, 0),
}
_FENCES = {
    "abs": (r"\lvert", r"\rvert", ""), "floor": (r"\lfloor", r"\rfloor", ""),
    "ceiling": (r"\lceil", r"\rceil", ""), "dot": (r"\langle", r"\rangle", ""),
    "norm": (r"\lVert", r"\rVert", ""), "fro": (r"\lVert", r"\rVert", "_{F}"),
    "norm_1": (r"\lVert", r"\rVert", "_{1}"), "norm_inf": (r"\lVert", r"\rVert", r"_{\infty}"),
    "opnorm": (r"\lVert", r"\rVert", r"_{\mathrm{op}}"), "nuclear": (r"\lVert", r"\rVert", "_{*}"),
}  # fmt: skip
_SUPERSCRIPTS = {"transpose": r"\top", "inv": "-1", "pinv": "+", "sqrtm": "1/2"}
_CROWDED, _WORTH_A_NAME = 400, 25


@dataclass(frozen=True)
class StatementLatex:
    """The pieces of a statement. ``definitions`` are equations for the names that the others use."""

    variables: tuple[str, ...]
    hypotheses: tuple[str, ...]
    conclusion: str
    laws: tuple[str, ...] = ()
    definitions: tuple[str, ...] = ()
    conjuncts: tuple[str, ...] = ()  # the conclusion again, in parts that can each take a line


def to_latex(e: Expr) -> str:
    """One formula, followed by the laws of its random variables and any large parts that it repeats."""
    printer = _Printer([e])
    notes = [*printer.laws(), *printer.shared()]
    return printer.text(e) + (r",\quad\text{where } " + r",\quad ".join(notes) if notes else "")


def statement_latex(statement: Statement) -> StatementLatex:
    printer = _Printer([*statement.domains.values(), *statement.formulas], statement.domains, expanding=True)
    return StatementLatex(
        tuple(printer.member(name_latex(name), domain) for name, domain in statement.variables),
        tuple(map(printer.text, statement.hypotheses)),
        printer.text(statement.conclusion),
        tuple(printer.laws()),
        (*printer.quantities(), *printer.shared()),
        tuple(map(printer.text, _conjuncts(statement.conclusion))),
    )


def _conjuncts(e: Expr) -> list[Expr]:
    return [c for a in e.args for c in _conjuncts(a)] if e.op == "and" and not is_chain(e) else [e]


def definitions_latex(*formulas: Expr) -> list[str]:
    """An equation for each named quantity in the formulas, those that others depend on first."""
    printer = _Printer(list(formulas), expanding=True)
    return [*printer.quantities(), *printer.shared(), *printer.laws()]


def fenced(text: str, left: str = "(", right: str = ")") -> str:
    tall = re.search(r"\\(frac|sum|prod|int|begin|binom|left|sqrt)", text)
    gap = " " * left[-1].isalpha()
    return rf"\left{left}{gap}{text}\right{right}" if tall else f"{left}{gap}{text}{right}"


def _raised(base: str, script: str) -> str:
    return f"{{{base}}}^{{{script}}}" if re.search(r"[\^'][^)]*$", base) else f"{base}^{{{script}}}"


def _lowered(base: str, script: str) -> str:
    return f"{{{base}}}_{{{script}}}" if re.search(r"_[^)]*$", base) else f"{base}_{{{script}}}"


def _is_centred(e: Expr, laws: list[tuple[Expr, Expr]]) -> bool:
    """Whether this is a value less its own mean over these variables."""
    if e.op != "sub" or e.args[1].op != "expect":
        return False
    return averaged(e.args[1]) == ([(z, law) for z, law in laws if z.value in e.args[0].free], e.args[0])


class _Printer:
    """Sets some formulas that share their notes. With ``expanding``, quantities' definitions are set too."""

    def __init__(
        self, roots: list[Expr], declared: Mapping[str, Expr] | None = None, *, expanding: bool = False
    ) -> None:
        shown = set(roots)
        everything = list(walk(*roots))
        for e in reversed(everything):
            if e in shown:
                shown.update(
                    e.args[:expanding] if e.op == "quantity" else () if e.op == "measured" else e.args
                )
        self.parts = [e for e in everything if e in shown]
        ranges = [(e.args[0].value, e.args[1]) for e in self.parts if e.op in ("forall", "exists")]
        ranges += (declared or {}).items()
        self.sequences = {name for name, domain in ranges if domain.op == "sequences"}
        self.integers = {var(name) for name, domain in ranges if domain.op == "integers"}
        self.integers |= {e.args[0] for e in self.parts if e.op in ("sum", "product")}
        self.random = self._listed_laws(roots)
        self.names = self._short_names()
        self.done: dict[Expr, Printed] = {}
        self.long: dict[Expr, str] = {}
        for e in self.parts:
            self.done[e] = self._print(e)
            if e in self.names:
                self.long[e], self.done[e] = self.done[e][0], (self.names[e], ATOM)

    def _listed_laws(self, roots: list[Expr]) -> dict[Expr, Expr]:
        """The random variables that have one law throughout, which a note can therefore give."""
        free = frozenset().union(*(e.free for e in roots))
        laws: dict[Expr, set[Expr]] = {}
        local = set()
        for e in self.parts:
            if e.op == "expect":
                laws.setdefault(e.args[0], set()).add(e.args[1])
            else:
                local |= {v.value for v in OPERATORS[e.op].split(e.args)[0]}
        names = Counter(z.value for z in laws)
        listed = {
            z: law
            for z, (law, *others) in laws.items()
            if not others and names[z.value] == 1 and z.value not in free | local and law.free <= free - local
        }
        # A bare E averages over every listed variable in it, so one that it holds fixed cannot be listed.
        inner = {e.args[2] for e in self.parts if e.op == "expect" and e.value}
        direct = {a for e in self.parts for a in e.args if e.op != "expect" or not e.value} | set(roots)
        for e in self.parts:
            if e.op == "expect" and (e not in inner or e in direct) and e.free & names.keys():
                return {}
        return listed

    def _short_names(self) -> dict[Expr, str]:
        """Names for large repeated parts, if the formulas would be crowded without them."""
        if all(e.size <= _CROWDED for e in self.parts):
            return {}
        uses = Counter(a for e in self.parts for a in e.args)
        labels = (rf"\mathcal{{T}}_{{{i}}}" for i in count(1))
        sizes: dict[Expr, int] = {}
        names = {}
        for e in self.parts:
            named = e.op in ("quantity", "measured", "var", "fvar")
            sizes[e] = 1 if named else 1 + sum(sizes[a] for a in e.args)
            if uses[e] > 1 and sizes[e] > _WORTH_A_NAME and e.kind in ("number", "truth"):
                names[e], sizes[e] = next(labels), 1
        return names

    def text(self, e: Expr) -> str:
        return self.done[e][0]

    def at(self, e: Expr, level: int) -> str:
        text, own = self.done[e]
        return text if own >= level else fenced(text)

    def laws(self) -> list[str]:
        return [rf"{self.text(z)} \sim {self.text(law)}" for z, law in self.random.items()]

    def shared(self) -> list[str]:
        return [f"{self.names[e]} := {text}" for e, text in self.long.items()]

    def quantities(self) -> list[str]:
        found = (f"{self.text(e)} := {self.text(e.args[0])}" for e in self.parts if e.op == "quantity")
        return list(dict.fromkeys(found))

    def member(self, name: str, domain: Expr) -> str:
        return rf"{name} \in {self.text(domain)}"

    def _print(self, e: Expr) -> Printed:
        op, args = e.op, e.args
        if op in _CONSTANTS:
            return _CONSTANTS[op], ATOM
        if op in _FORMS:
            form, level, needed = _FORMS[op]
            return re.sub(r"<(\d)>", lambda m: self.at(args[int(m[1])], needed), form), level
        if op in _FENCES:
            left, right, mark = _FENCES[op]
            mark = "" if op == "fro" and len(args[0].shape) == 1 else mark
            return fenced(", ".join(map(self.text, args)), left, right) + mark, ATOM
        if op in _SUPERSCRIPTS:
            return _raised(self.at(args[0], ATOM), _SUPERSCRIPTS[op]), SCRIPT
        if op in _RELATIONS or is_chain(e):
            links = args if op == "and" else (e,)
            rest = (f" {_RELATIONS[link.op]} {self.at(link.args[1], SUM)}" for link in links)
            return self.at(links[0].args[0], SUM) + "".join(rest), RELATION
        special = self._algebra(e) or self._analysis(e) or self._sets(e)
        name = _FUNCTIONS.get(op) or r"\operatorname{" + op.replace("_", r"\ ") + "}"
        return special or (name + fenced(", ".join(map(self.text, args))), ATOM)

    def _juxtaposed(self, left: str, right: Expr) -> Printed:
        level = self.done[right][1]
        text = self.at(right, BIG)
        dot = re.match(r"\{*(\d|\\frac\{\d)", text) or (left[-1].isdigit() and text.startswith(r"\frac"))
        return (rf"{left} \cdot {text}" if dot else f"{left} {text}"), BIG if level == BIG else PRODUCT

    def _algebra(self, e: Expr) -> Printed | None:
        args = e.args
        match e.op:
            case "num":
                text = number_latex(abs(e.value))
                level = (
                    PRODUCT
                    if "cdot" in text
                    else FRACTION
                    if "frac" in text
                    else SCRIPT
                    if "^" in text
                    else ATOM
                )
                return ("-" + text, SIGN) if e.value < 0 else (text, level)
            case "var" | "fvar":
                return name_latex(e.value), ATOM
            case "quantity":
                return quantity_latex(e.value), ATOM
            case "measured":
                return quantity_latex(e.value[0]), ATOM
            case "add" | "sub":
                text = self.at(args[1], SUM if e.op == "add" else BIG)
                right = fenced(text) if text.startswith("-") else text
                left = self.at(args[0], SIGN if args[0].op == "mod" else SUM)
                right = self.at(args[1], BIG) if args[1].op == "mod" else right
                return f"{left} {'+' if e.op == 'add' else '-'} {right}", SUM
            case "neg":
                return "-" + self.at(args[0], BIG), SIGN
            case "mul":
                first, level = self.done[args[0]]
                signed = level == SIGN and (
                    args[0].op == "num" or not re.search(r"\\(sum|prod|int|lim|partial|inf|sup|nabla)", first)
                )
                text, level = self._juxtaposed(first if signed else self.at(args[0], PRODUCT), args[1])
                return text, SIGN if signed else level
            case "matmul" if len(args[0].shape) == 1:
                row = _raised(self.at(args[0], ATOM), r"\top")
                if args[0].op == "matmul" and len(args[0].args[0].shape) == 1:
                    x, a = args[0].args
                    row = _raised(self.at(x, ATOM), r"\top") + " " + self.at(a, PRODUCT)
                text = f"{row} {self.at(args[1], PRODUCT)}"
                return (_raised(fenced(text), r"\top"), SCRIPT) if e.shape else (text, PRODUCT)
            case "matmul":
                return self._juxtaposed(self.at(args[0], PRODUCT), args[1])
            case "outer":
                return self.at(args[0], PRODUCT) + " " + _raised(self.at(args[1], ATOM), r"\top"), PRODUCT
            case "pow" | "mpow":
                power, text = args[1], self.text(args[1])
                if power.op == "div" and power.size <= 5:
                    text = f"{self.at(power.args[0], SIGN)}/{self.at(power.args[1], ATOM)}"
                return _raised(self.at(args[0], ATOM), text), SCRIPT
            case "exp" if args[0].size <= 6 and "frac" not in self.text(args[0]):
                return r"\mathrm{e}" + ("" if args[0] is num(1) else f"^{{{self.text(args[0])}}}"), SCRIPT
            case "entry":
                return _lowered(self.at(args[0], ATOM), ",".join(map(self.text, args[1:]))), ATOM
            case "zeros":
                return r"\mathbf{0}", ATOM
            case "array":
                width = e.value[1] if len(e.value) == 2 else 1
                rows = (" & ".join(map(self.text, args[i : i + width])) for i in range(0, len(args), width))
                return r"\begin{pmatrix} " + r" \\ ".join(rows) + r" \end{pmatrix}", ATOM
            case "diag" if args[0].op == "array" and len(args[0].shape) == 1:
                return r"\operatorname{diag}" + fenced(", ".join(map(self.text, args[0].args))), ATOM
            case "truncated_polar":
                return rf"\operatorname{{polar}}_{{{self.text(args[1])}}}" + fenced(self.text(args[0])), ATOM
            case "polygamma":
                return r"\psi" + f"^{{({e.value})}}" * bool(e.value) + fenced(self.text(args[0])), ATOM
            case "and" | "or":
                word = rf" \;\text{{{e.op}}}\; "
                return word.join(self.at(a, RELATION) for a in args), AND if e.op == "and" else OR
            case "rounds_to" | "printed_as":
                verb = "rounds to" if e.op == "rounds_to" else "rounds or truncates to"
                return self.at(args[0], SUM) + " " + escaped(f" {verb} {e.value}"), RELATION
            case "piecewise":
                tests = [
                    r"\text{otherwise}" if c.op == "true" else rf"\text{{if }} {self.text(c)}"
                    for c in args[1::2]
                ]
                rows = (f"{self.text(a)} & {test}" for a, test in zip(args[::2], tests, strict=True))
                return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}", BIG
            case "indicator":
                return r"\mathbf{1}" + fenced(self.text(args[0]), r"\{", r"\}"), ATOM
        return None

    def _approach(self, e: Expr) -> str:
        side, whole = e.value
        x, point = self.text(e.args[0]), e.args[1]
        end = _raised(self.at(point, ATOM), side) if side and not infinity(point) else self.text(point)
        doubtful = infinity(point) and (e.args[0] in self.integers or counts(e.args[0].value, e.args[2:]))
        line = "Z" if whole else "R" if doubtful else ""
        return rf"{x} \to {end}" + rf",\ {x} \in \mathbb{{{line}}}" * bool(line)

    def _analysis(self, e: Expr) -> Printed | None:
        args = e.args
        texts = [self.text(a) for a in args]
        match e.op:
            case "sum" | "product":
                sign = r"\sum" if e.op == "sum" else r"\prod"
                return f"{sign}_{{{texts[0]}={texts[1]}}}^{{{texts[2]}}} {self.at(args[3], BIG)}", BIG
            case "integral":
                return (
                    rf"\int_{{{texts[1]}}}^{{{texts[2]}}} {self.at(args[3], SIGN)} \,\mathrm{{d}}{texts[0]}",
                    BIG,
                )
            case "limit" | "diverges":
                falls = e.op == "diverges" and args[2].op == "neg"
                text = rf"\lim_{{{self._approach(e)}}} {self.at(args[2].args[0] if falls else args[2], BIG)}"
                return (text, BIG) if e.op == "limit" else (rf"{text} = {'-' * falls}\infty", RELATION)
            case "bigO" | "littleo" | "asymptotic":
                mark = {"bigO": "= O", "littleo": "= o"}.get(e.op)
                right = mark + fenced(texts[3]) if mark else rf"\sim {texts[3]}"
                return rf"{texts[2]} {right} \text{{ as }} {self._approach(e)}", RELATION
            case "diff":
                return self._derivative(e)
            case "gradient":
                text = rf"\nabla_{{{texts[0]}}} {self.at(args[2], SCRIPT)}"
                at = rf"\left. {text} \right|_{{{texts[0]} = {texts[1]}}}"
                return text if args[0] is args[1] else at, BIG
            case "term":
                return _lowered(self.at(args[0], ATOM), texts[1]), ATOM
            case "minimises":
                return rf"{texts[0]} \in \operatorname{{argmin}}" + fenced(", ".join(texts[1:])), RELATION
            case "solves":
                return r"0 \in " + fenced(" + ".join(texts[1:])) + fenced(texts[0]), RELATION
            case "system":
                count = len(texts) // 3 - 1
                states, (t, *starts, first, last), steps = texts[:count], texts[count:-count], texts[-count:]
                state, start, step = (fenced(", ".join(part)) for part in (states, starts, steps))
                rule = rf"{state} \leftarrow {step} \text{{ for }} {first} \le {t} < {last}"
                return rf"\left[{states[e.value]} : {state} \leftarrow {start};\ {rule}\right]", ATOM
            case "call" | "image":
                if args[0].value in self.sequences:
                    return _lowered(texts[0], texts[1]), ATOM
                return self.at(args[0], ATOM) + fenced(texts[1]), ATOM
            case "recur":
                a, t, start, first, last, step = texts
                rule = rf"{a} \leftarrow {step} \text{{ for }} {first} \le {t} < {last}"
                return rf"\left[{a} \leftarrow {start};\ {rule}\right]", ATOM
            case "expect":
                return self._expectation(e)
            case "forall" | "exists":
                return rf"\{e.op} {self.member(texts[0], args[1])}:\ {texts[2]}", QUANTIFIED
        return None

    def _derivative(self, e: Expr) -> Printed:
        (x, point, body), order = e.args, e.value
        if body.op == "call" and body.args[1] is x and body.args[0].op == "fvar":
            marks = r"\prime" * order if order < 4 else f"({order})"
            return _raised(self.text(body.args[0]), marks) + fenced(self.text(point)), ATOM
        top, bottom = (r"\partial", self.text(x))
        if order > 1:
            top, bottom = _raised(top, str(order)), _raised(bottom, str(order))
        text = rf"\frac{{{top}}}{{\partial {bottom}}} {self.at(body, SCRIPT)}"
        if point is x:
            return text, BIG
        return rf"\left. {text} \right|_{{{self.text(x)} = {self.text(point)}}}", BIG

    def _expectation(self, e: Expr) -> Printed:
        laws, e = averaged(e)
        over = [
            self.text(z) if z in self.random else rf"{self.text(z)} \sim {self.text(law)}" for z, law in laws
        ]
        below = "_{" + r",\ ".join(over) + "}" if any(r"\sim" in text for text in over) else ""
        centred = e.args if e.op in ("mul", "outer") else e.args[:1] * (e.op == "pow" and e.args[1] is num(2))
        if centred and all(_is_centred(part, laws) for part in centred):
            values = dict.fromkeys(self.text(part.args[0]) for part in centred)
            name = "Cov" if len(values) == 2 else "Var"
            return rf"\operatorname{{{name}}}{below}" + fenced(", ".join(values)), ATOM
        if e.op == "indicator":
            return rf"\mathbb{{P}}{below}" + fenced(self.text(e.args[0])), ATOM
        return rf"\mathbb{{E}}{below}" + fenced(self.text(e), "[", "]"), ATOM

    def _sets(self, e: Expr) -> Printed | None:
        texts = [self.text(a) for a in e.args]
        match e.op:
            case "reals" | "integers":
                whole = r"\mathbb{R}" if e.op == "reals" else r"\mathbb{Z}"
                if infinity(e.args[0]) < 0 < infinity(e.args[1]):
                    return whole, ATOM
                span = fenced(", ".join(texts), "(["[e.value[0]], ")]"[e.value[1]])
                return (span, ATOM) if e.op == "reals" else (rf"{whole} \cap {span}", SUM)
            case op if op in CLASSES:
                norm = [rf"\lVert \cdot \rVert{_FENCES[e.value][2]}"] if e.value else []
                name = op.removeprefix("bounded_").replace("_", " ")
                return rf"\text{{{name}}}" + fenced(", ".join(texts + norm)), ATOM
            case "functions":
                sizes = r" \times ".join(texts)
                return r"\{\mathbb{R}" + f"^{{{sizes}}}" * bool(sizes) + r" \to \mathbb{R}\}", ATOM
            case "sequences":
                a, t, start, first, step = texts
                rule = rf"0 \le {_lowered(a, t + '+1')} \le {step} \text{{ at }} {a} = {_lowered(a, t)}"
                return rf"\left\{{{a} : {_lowered(a, first)} = {start},\ {rule}\right\}}", ATOM
            case "gaussian" if len(texts) == 1:
                return rf"\mathcal{{N}}(0, I_{{{texts[0]}}})", ATOM
            case "gaussian":
                sizes = r" \times ".join(self.at(a, PRODUCT) for a in e.args)
                return rf"\mathcal{{N}}(0, 1)^{{{sizes}}}", SCRIPT
            case "normal":
                sd = e.args[1]
                variance = texts[1] if rational(sd) in (0, 1) else _raised(self.at(sd, ATOM), "2")
                return r"\mathcal{N}" + fenced(f"{texts[0]}, {variance}"), ATOM
        return None
