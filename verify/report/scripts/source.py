"""A core expression as Python source that calls only mpmath and the functions of ``helpers``.

Names pass through :meth:`Source.name` and all else is built from the tree, so no text of a claim's
author becomes code.
"""

from __future__ import annotations

import builtins
import keyword
import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

from verify.language.calculus import partials
from verify.language.domains import SCALAR_DOMAINS, membership
from verify.language.functions import FUNCTIONS, SMOOTH
from verify.language.operators import OPERATORS
from verify.language.rewrite import core
from verify.language.shapes import same_shape
from verify.language.tree import Expr, all_of, infinity, walk
from verify.notation.text.printer import split_tens
from verify.report.scripts import helpers, members

# The text, and how tightly it binds.
Code: TypeAlias = tuple[str, int]
OR, AND, NOT, SUM, PRODUCT, UNARY, POWER, ATOM = range(8)

RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<="}
_INFIX = {"add": (" + ", SUM), "sub": (" - ", SUM), "mul": (" * ", PRODUCT), "div": (" / ", PRODUCT)}
_CALLS = {
    **{name: f"mp.{FUNCTIONS[name].called('mpmath')}({{all}})" for name in SMOOTH},
    **{name: f"mp.{name}({{all}})" for name in ("binomial", "det", "expm")},
    **{name: f"{name}({{all}})" for name in ("abs", "sign", "sqrt", "floor", "min", "max", "dot", "is_psd")},
    "true": "True",
    "false": "False",
    "pi": "mp.pi",
    "oo": "mp.inf",
    "polygamma": "mp.psi({datum}, {0})",
    "polygamma_of": "mp.psi(int({0}), {1})",
    "spectral_radius": "max(map(abs, mp.eig({0})[0]))",
    "is_integer": "whole({0})",
    "defined": "defined(lambda: {0})",
    "zeros": "table(lambda i, j: 0, {all})",
    "eye": "mp.eye(int({0}))",
    "trace": "mp.fsum(diagonal({0}))",
    "fro": "mp.norm(list({0}))",
    "largest": "max({0})",
    "inv": "mp.inverse({0})",
    "mpow": "power({all})",
    "svals": "svd({0})[1]",
    "rank": "Q(sum(map(bool, svd({0})[1])))",
    "opnorm": "max(svd({0})[1])",
    "nuclear": "mp.fsum(svd({0})[1])",
    "cond": "(max(svd({0})[1]) / min(svd({0})[1]))",
    "pinv": "of_singular_values(lambda s: 1 / s, {0}).T",
    **dict.fromkeys(["polar", "truncated_polar"], "of_singular_values(lambda s: 1, {all})"),
    "eigvals": "eigenvalues({0})",
    "eigmin": "min(eigenvalues({0}))",
    "eigmax": "max(eigenvalues({0}))",
    "sqrtm": "of_eigenvalues(mp.sqrt, {0})",
    "logm": "of_eigenvalues(mp.log, {0})",
}
_RESERVED = {*keyword.kwlist, *vars(builtins), *vars(helpers), *vars(members), "admissible", "conclusion"}
_RESERVED |= {"cache", "Fraction", "g_", "p_", "v_", "x_", "y_"}
_KINKED = frozenset(["abs", "sign", "min", "max", "piecewise"])
_LONG_RUNS = frozenset(["sum", "product", "recur", "system", "tabulate", "tabulate2", "mpow", "eye", "zeros"])


class NoScript(Exception):
    """The statement has a part that a short script cannot evaluate."""


class Source:
    """Writes expressions. A part that is named or repeated becomes a function in ``definitions``.

    ``suggestions`` are values to try for a quantifier, whose range is otherwise only sampled.
    ``assuming`` is set while the hypotheses are written.
    """

    def __init__(self, roots: Sequence[Expr], outer: Sequence[str], suggestions: Sequence[Expr]) -> None:
        self.definitions: list[str] = []
        self.suggestions = suggestions
        self._names: dict[object, str] = {}
        self._bound: list[str] = []
        self._defined: set[tuple[Expr, tuple[str, ...]]] = set()
        self._uses = Counter(a for e in walk(*roots) for a in e.args)
        self._quantifiers = 0
        self.assuming = True
        for name in outer:
            self.name(name)

    def name(self, wanted: str, key: object = None) -> str:
        key = wanted if key is None else key
        if key not in self._names:
            spelled = re.sub(r"\\(math\w+|text|operatorname)", "", wanted)
            name = re.sub(r"[^A-Za-z0-9]+", "_", spelled.replace("*", "_star").replace("+", "_next"))
            name = name.strip("_") if re.match("_*[A-Za-z]", name) else "v" + name.strip("_")
            while name in _RESERVED or name in self._names.values():
                name += "_"
            self._names[key] = name
        return self._names[key]

    def text(self, e: Expr, level: int = OR, *, loud: bool = False) -> str:
        """``loud`` makes the comparisons print their sides."""
        text, own = self._shared(e) or self._code(e, loud)
        return text if own >= level else f"({text})"

    def number(self, e: Expr, level: int = OR) -> str:
        """Text whose value is never a Python ``int``, which would divide in floating point."""
        return self.text(e, level) if e.shape or _never_int(e) else f"Q({self.text(e)})"

    def _shared(self, e: Expr) -> Code | None:
        if e.op != "quantity" and (e.kind != "number" or e.size < 12 or self._uses[e] < 2):
            return None
        body = e.args[0] if e.op == "quantity" else e
        parameters = tuple(self.name(x) for x in dict.fromkeys(self._bound) if x in body.free)
        wanted = e.value if e.op == "quantity" else f"part{len(self._defined) + 1}"
        call = f"{self.name(wanted, (e, parameters))}({', '.join(parameters)})"
        if (e, parameters) not in self._defined:
            self._defined.add((e, parameters))
            text = self.text(body) if e.op == "quantity" else self._code(e, False)[0]
            self.definitions.append("@cache\n" * (not parameters) + f"def {call}:\n    return {text}")
        return call, ATOM

    def _under(self, variables: Sequence[Expr], body: Expr) -> str:
        self._bound += [x.value for x in variables]
        text = self.number(body) if body.kind == "number" else self.text(body)
        del self._bound[-len(variables) :]
        return text

    def _function(self, variables: Sequence[Expr], body: Expr, extra: str = "") -> str:
        names = ", ".join(self.name(x.value) for x in variables)
        return f"lambda {names}{extra}: {self._under(variables, body)}"

    def _code(self, e: Expr, loud: bool) -> Code:
        op, args = e.op, e.args
        if OPERATORS[op].binds:
            return self._binder(e)
        if op in _INFIX:
            symbol, level = _INFIX[op]
            left = self.number(args[0], level) if op == "div" else self.text(args[0], level)
            return f"{left}{symbol}{self.text(args[1], level + 1)}", level
        if op in RELATIONS:
            a, b = map(self.text, args)
            if args[0].shape:
                return (f"same({a}, {b})", ATOM) if op == "eq" else (f"not same({a}, {b})", NOT)
            if infinity(args[0]) or infinity(args[1]):
                return f"({a} {RELATIONS[op]} {b})", ATOM
            if op == "lt" and self.assuming and self._quantifiers:
                op = "le"  # at the far sample points, rounding hides a strict inequality
            return f'{"shown" if loud else "holds"}({a}, "{RELATIONS[op]}", {b})', ATOM
        match op:
            case "num":
                return _literal(e)
            case "var" | "fvar":
                return self.name(e.value), ATOM
            case "neg":
                return f"-{self.text(args[0], UNARY)}", UNARY
            case "pow":
                return f"{self.number(args[0], ATOM)} ** {self.text(args[1], UNARY)}", POWER
            case "and" | "or":
                level = AND if op == "and" else OR
                return f" {op} ".join(self.text(a, level + 1, loud=loud) for a in args), level
            case "not":
                return f"not {self.text(args[0], NOT, loud=loud)}", NOT
            case "iff":
                return f"({' == '.join(self.text(a, ATOM, loud=loud) for a in args)})", ATOM
            case "piecewise":
                cases = [
                    f"{self.text(v)} if {self.text(c)}" for v, c in zip(args[::2], args[1::2], strict=True)
                ]
                last = self.text(args[-2]) if args[-1].op == "true" else f"{cases[-1]} else undefined()"
                return f"({' else '.join([*cases[:-1], last])})", ATOM
            case "call":
                return f"{self.text(args[0], ATOM)}({self.number(args[1])})", ATOM
        return self._array_code(e) or self._call(e)

    def _call(self, e: Expr) -> Code:
        if e.op not in _CALLS:
            raise NoScript(e.op)
        args = list(map(self.text, e.args))
        return _CALLS[e.op].format(*args, all=", ".join(args), datum=e.value), ATOM

    def _array_code(self, e: Expr) -> Code | None:
        args = e.args
        match e.op:
            case "array":
                cells, width = list(map(self.text, args)), e.value[-1]
                rows = [f"[{', '.join(cells[i : i + width])}]" for i in range(0, len(cells), width)]
                return f"mp.matrix({rows[0] if len(e.value) == 1 else '[' + ', '.join(rows) + ']'})", ATOM
            case "abs" | "sign" if e.shape:
                return f"{self.text(args[0], ATOM)}.apply({e.op})", ATOM
            case "entry":
                indices = (self.text(i) if i.op == "num" else f"int({self.text(i)})" for i in args[1:])
                return f"{self.text(args[0], ATOM)}[{', '.join(indices)}]", ATOM
            case "transpose":
                return f"{self.text(args[0], ATOM)}.T", ATOM
            case "diag":
                return f"{'mp.diag' if len(e.shape) == 2 else 'diagonal'}({self.text(args[0])})", ATOM
            case "outer":
                return f"{self.text(args[0], PRODUCT)} * {self.text(args[1], ATOM)}.T", PRODUCT
            case "matmul" if not e.shape:
                return f"dot({self.text(args[0])}, {self.text(args[1])})", ATOM
            case "matmul" if len(args[0].shape) == 1:
                return f"{self.text(args[1], ATOM)}.T * {self.text(args[0], UNARY)}", PRODUCT
            case "matmul":
                return f"{self.text(args[0], PRODUCT)} * {self.text(args[1], UNARY)}", PRODUCT
        return None

    def _binder(self, e: Expr) -> Code:
        bound, outside, bodies = OPERATORS[e.op].split(e.args)
        body = bodies[-1]
        if e.op in ("forall", "exists"):
            return self._quantified(e), ATOM
        if e.op == "gradient":
            return self._binder(partials(e))
        if e.op == "system":
            steps = ", ".join(self._under(bound, step) for step in bodies)
            names, starts = ", ".join(self.name(x.value) for x in bound), ", ".join(map(self.number, outside))
            return f"system(lambda {names}: ({steps},), {starts})[{e.value}]", ATOM
        if e.op == "expect":
            return self._mean(*e.args), ATOM
        if e.op in ("limit", "diverges", "bigO", "littleo", "asymptotic"):
            return self._rate(e), ATOM
        ends = ", ".join(
            map(self.number if e.op in ("recur", "integral", "root", "inf") else self.text, outside)
        )
        f = self._function(bound, body, ", _" * (e.op == "tabulate"))
        if e.op in ("sum", "product") and not any(map(infinity, outside)):
            terms = f"({self._under(bound, body)} for {self.name(bound[0].value)} in upto({ends}))"
            zero = f"table(lambda i, j: 0, {', '.join(map(self.text, e.shape))})" if e.shape else "Q(0)"
            return f"total({terms}, {zero})" if e.op == "sum" else f"multiplied{terms}", ATOM
        forms = {
            "lambda": f"({f})",
            "tabulate": f"table({f}, {ends})",
            "tabulate2": f"table({f}, {ends})",
            "recur": f"recur({f}, {ends})",
            "diff": f"mp.diff({f}, {ends}, {e.value})",
            "sum": f"mp.nsum({f}, [{ends}], method='r+s+e')",
            "product": f"mp.nprod({f}, [{ends}])",
            "inf": f"infimum({f}, {ends})",
            "root": f"zeros({f}, {ends})[0]",
        }
        if e.op == "integral":
            return f"integral({f}, {ends}{self._kinks(bound[0], body)})", ATOM
        if e.op not in forms:
            raise NoScript(e.op)
        return forms[e.op], ATOM

    def _kinks(self, x: Expr, body: Expr) -> str:
        inside = [e for e in walk(body) if x.value in e.free and e.free <= body.free and e.args]
        scalar = [e for e in inside if not e.args[0].shape and "oo" not in e.ops]
        gaps = [e.args[0] for e in scalar if e.op in ("abs", "sign")]
        gaps += [e.args[0] - e.args[1] for e in scalar if e.op in ("min", "max", "lt", "le")]
        return "".join(f", {self._function([x], gap)}" for gap in dict.fromkeys(gaps))

    def _mean(self, x: Expr, law: Expr, body: Expr) -> str:
        f, given = self._function([x], body), ", ".join(map(self.number, law.args))
        nested = "expect" in body.ops or self._bound
        match law.op:
            # Adaptive quadrature is too slow to nest.
            case "normal" if body.shape or (nested and body.ops.isdisjoint(_KINKED)):
                return f"smooth_mean({f}, {given})"
            case "normal":
                return f"normal_mean({f}, {given}{self._kinks(x, body)})"
            case "uniform":
                width = self.text(law.args[1] - law.args[0], ATOM)
                return f"(integral({f}, {given}{self._kinks(x, body)}) / {width})"
            case "discrete":
                zero = (
                    f"table(lambda i, j: 0, {', '.join(map(self.text, body.shape))})" if body.shape else "0"
                )
                return f"total((p_ * ({f})(x_) for x_, p_ in zip({given}) if p_), {zero})"
            case "gaussian":
                return f"gaussian_mean({f}, {given})"
            case "sphere":
                return f"gaussian_mean(lambda g_: ({f})(g_ / mp.norm(g_)), {given})"
        if law.op != "mvnormal":
            raise NoScript(law.op)
        mean, covariance = (self.text(a, SUM) for a in law.args)
        draw = f"{mean} + of_eigenvalues(mp.sqrt, {covariance}) * g_"
        return f"gaussian_mean(lambda g_: ({f})({draw}), {self.text(law.shape[0])})"

    def _rate(self, e: Expr) -> str:
        x, point, *bodies = e.args
        far = (90 if e.op == "limit" else 9) if e.ops.isdisjoint(["integral", "expect"]) else 3
        slow = any(part.op in _LONG_RUNS and x.value in part.free for part in walk(*bodies))
        ladders = f'approach({self.number(point)}, "{e.value[0]}", {3 if slow and infinity(point) else far})'
        if e.op == "limit":
            return f"limit({self._function([x], bodies[0])}, {ladders})"
        f, g = self._under([x], bodies[0]), self._under([x], bodies[-1])
        watched = {"diverges": f, "asymptotic": f"ratio({f} - ({g}), {g})"}.get(e.op, f"ratio({f}, {g})")
        test = {"diverges": "grows(y_)", "bigO": "not grows(y_)"}.get(e.op, "vanishes(y_)")
        return f"all({test} for y_ in trends(lambda {self.name(x.value)}: {watched}, {ladders}))"

    def _quantified(self, e: Expr) -> str:
        x, domain, body = e.args
        fitting = [s for s in self.suggestions if s.free <= set(self._bound) and _may_fit(s, x)]
        more = list(map(self.number, fitting[:8]))
        if domain.op in SCALAR_DOMAINS:
            ends = ", ".join(map(self.number, domain.args))
            # An inner quantifier has to outrun the one around it.
            innermost = body.ops.isdisjoint(["forall", "exists"])
            reach = 2 + self._quantifiers
            reach *= 20 if innermost and body.ops.isdisjoint(_LONG_RUNS) else 1
            options = map(str, [domain.value, domain.op == "integers", reach])
            points = f"trials({', '.join([ends, *options, *more])})"
            if domain.op == "integers" and all(domain.value):
                points = f"upto(-floor(-{self.number(domain.args[0], UNARY)}), {self.number(domain.args[1])})"
        elif x.kind == "number":
            sizes = ", ".join(map(self.text, domain.shape))
            plain = [f"table(lambda i, j: {entry}, {sizes})" for entry in ("int(i == j)", "1 + i - 2 * j")]
            shaped = f"(v_.rows, v_.cols) == ({sizes}{', 1' * (len(domain.shape) == 1)})"
            member = self._under([x], core(all_of(membership(x, domain))))
            kept = f"{shaped} and (lambda {self.name(x.value)}: {member})(v_)"
            points = f"[v_ for v_ in [{', '.join(more + plain)}] if {kept}]"
        else:
            raise NoScript("a quantifier over functions")
        self._quantifiers += 1
        text = self._under([x], body)
        self._quantifiers -= 1
        return f"{'all' if e.op == 'forall' else 'any'}({text} for {self.name(x.value)} in {points})"


def _may_fit(value: Expr, x: Expr) -> bool:
    return same_shape(value.shape, x.shape) or (len(value.shape) == len(x.shape) and x.shape[0].op != "num")


def _literal(e: Expr) -> Code:
    def whole(n: int) -> Code:
        digits, tens = split_tens(n)
        if tens > 6:
            return (f"10**{tens}", POWER) if digits == "1" else (f"{digits} * 10**{tens}", PRODUCT)
        # Python reads no more than a few thousand decimal digits.
        return str(n) if n.bit_length() < 10_000 else hex(n), ATOM

    (top, level), (bottom, low) = whole(abs(e.value.numerator)), whole(e.value.denominator)
    minus = "-" * (e.value < 0)
    if e.value.denominator == 1:
        return minus + top, min(level, UNARY) if minus else level
    return f"Q({minus}{top}) / {bottom if low > PRODUCT else f'({bottom})'}", PRODUCT


def _never_int(e: Expr) -> bool:
    if e.op in ("add", "sub", "mul", "neg"):
        return e.size < 200 and any(map(_never_int, e.args))
    if e.op == "quantity":
        return _never_int(e.args[0])
    if e.op == "num":
        return bool(e.value.denominator != 1)
    return e.op not in ("abs", "min", "max", "piecewise")
