"""The Python twin of a claim's table, written with ``verify.math`` as a user would.

An abbreviation is the expression itself, and a defined function is applied with ``.subs``. Python has one
symbol for one name, so a binder takes another name where it would capture one that a definition brings.
"""

import operator
import re

from verify import Claim
from verify import math as m

from .rewritings import declared
from .scope import infinity, starts_of, step_of
from .syntax import parse, parse_domain, parts, write

OPERATORS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": operator.pow,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": m.Eq, "!=": m.Ne,
    "negative": operator.neg, "and": m.And, "or": m.Or, "not": m.Not, "index": operator.getitem,
    "tuple": lambda *items: items, "list": lambda *items: m.hold(list(items)),
}  # fmt: skip
CAPITALISED = ("abs", "min", "max", "implies", "iff")
CONSTANTS = {"pi": m.pi, "oo": m.oo, "True": m.true, "False": m.false}
INTERVALS = {"()": "open", "[]": "closed", "(]": "left_open", "[)": "right_open"}


def twin(table):
    """The statement of the claim, read from Python."""
    writer = Twin(table)
    forall = {
        writer.name(x, {}): writer.domain(parse_domain(text), {}) for x, text in table["forall"].items()
    }
    assume = [writer.held(parse(table["assume"]), {})] if "assume" in table else []
    return Claim("twin", show=writer.held(parse(table["show"]), {}), forall=forall, assume=assume).statement


def has_twin(table):
    """Whether each sequence is one that ``recur`` can write: it has one start, and uses its own term at t.

    In Python no function can call the built-in that it hides.
    """
    for key, text in table.get("define", {}).items():
        if any(part.head == "call" and part.label == parse(key).label for _, part in parts(parse(text))):
            return False
    sequences = table.get("sequence", {})
    for place, (a, fields) in enumerate(sequences.items()):
        terms = [part.args for _, part in parts(step_of(fields)) if part.head == "index"]
        ahead = [write(index) for b, index, *_ in terms if b.label in list(sequences)[place:]]
        own = [index for b, index, *_ in terms if b.label == a and write(index) == fields["index"]]
        if "next" not in fields or len(starts_of(fields)) > 1 or len(own) != len(ahead):
            return False
    return True


class Twin:
    """A scope maps the names that binders have taken to their symbols."""

    def __init__(self, table):
        self.table = {section: table.get(section, {}) for section in ("forall", "random", "let", "sequence")}
        self.functions = {
            parse(key).label: (parse(key).args, text) for key, text in table.get("define", {}).items()
        }
        self.declared = declared(table)
        self.definitions = declared(table, ["random", "let", "define", "sequence"])
        self.renamings = 0
        self.laws = len(re.findall(r"\b(normal|uniform|bernoulli|binomial|discrete)\(", str(table)))

    def name(self, x, scope):
        if x in scope:
            return scope[x]
        if x in self.table["let"]:
            return self.held(
                parse(self.table["let"][x]), {y: s for y, s in scope.items() if y not in self.declared}
            )
        if x in self.table["random"]:
            return m.random(x, self.domain(parse_domain(self.table["random"][x]), {}))
        if x in self.table["forall"]:
            domain = parse_domain(self.table["forall"][x])
            return self.function(x, domain, {}) if domain.label == "function" else m.symbols(x)
        return CONSTANTS[x]

    def function(self, f, domain, scope):
        return m.function(f, *(self.held(size, scope) for size in domain.args))

    def fresh(self, x):
        self.renamings += 1
        return m.symbols(f"{x}_{self.renamings}")

    def new(self, x, *bodies):
        """The symbol of a new variable."""
        used = {part.label for body in bodies for _, part in parts(body)}
        if x in self.declared and (
            x in self.definitions or used & {*self.definitions, "E", "P", "Var", "Cov"}
        ):
            return self.fresh(x)
        return m.symbols(x if x in self.declared else f"{x}_")  # `recur` calls its own variables a and t

    def varied(self, x, scope):
        known = x in scope or x in self.table["random"] or self.table["forall"].get(x, "function")[0] != "f"
        return self.name(x, scope) if known else self.fresh(x)

    def domain(self, tree, scope):
        if tree.head == "quoted":
            return self.domain(tree.args[0], scope)
        ends = [self.held(a, scope) for a in tree.args]
        if tree.head == "interval":
            kind, opening, closing = tree.label
            return getattr(getattr(m, kind.capitalize()), INTERVALS[opening + closing])(*ends)
        if tree.label in ("real", "integer"):
            return getattr(m, tree.label.capitalize())
        return getattr(m, {"function": "Functions"}.get(tree.label, tree.label.capitalize()))(*ends)

    def held(self, tree, scope):
        head, args, label = tree
        if head == "number":
            return m.hold(label)
        if head == "name":
            return self.name(label, scope)
        if infinity(tree):
            return -m.oo
        if head == "index" and args[0].label in self.table["sequence"]:
            return (
                scope.get(f"{args[0].label}[]") if f"{args[0].label}[]" in scope else self.term(*args, scope)
            )
        if head != "call":
            return OPERATORS[head](*(self.held(a, scope) for a in args))
        if label in self.functions or self.table["forall"].get(label, "").startswith("function"):
            return self.apply(label, *(self.held(a, scope) for a in args))
        if label in ("min", "max") and args[-1].head == "tuple":
            return self._Sum(label.capitalize(), args, scope)
        if label == "Matrix":
            return m.Matrix([[self.held(a, scope) for a in row.args] for row in args[0].args])
        if hasattr(self, f"_{label}"):
            return getattr(self, f"_{label}")(label, args, scope)
        return getattr(m, label.capitalize() if label in CAPITALISED else label)(
            *(self.held(a, scope) for a in args)
        )

    def apply(self, f, *arguments):
        if f not in self.functions:
            return m.function(f)(*arguments)
        parameters, body = self.functions[f][0], parse(self.functions[f][1])
        symbols = {u.label: self.new(u.label, body) for u in parameters}
        result = self.held(body, symbols).subs(dict(zip(symbols.values(), arguments, strict=True)))
        # A defined function is undefined wherever an argument is, which `.subs` does not say.
        doubtful = [m.defined(a) for a in arguments if not str(a).isalnum()]
        return m.Piecewise((result, m.And(*doubtful))) if doubtful else result

    def term(self, a, index, scope):
        fields = self.table["sequence"][a.label]
        t, state = self.varied(fields["index"], {}), m.symbols(f"{a.label}_state")
        step = self.held(parse(fields["next"]), {fields["index"]: t, f"{a.label}[]": state})
        start, last = self.held(parse(fields["start"]), {}), self.held(index, scope)
        return m.recur(lambda u, i: step.subs({state: u, t: i}), start, last, first=fields["from"])

    def _recur(self, _, args, scope):
        a, t, *ends, step = args
        start, first, last = (self.held(end, scope) for end in ends)
        return m.recur(
            lambda u, i: self.held(step, scope | {a.label: u, t.label: i}), start, last, first=first
        )

    def _iterate(self, _, args, scope):
        f, start, count = args

        def step(u):
            return self.held(f.args[1], scope | {f.args[0].label: u}) if f.args else self.apply(f.label, u)

        return m.iterate(step, self.held(start, scope), self.held(count, scope))

    def _Sum(self, head, args, scope):
        body, (k, *ends) = args[0], args[1].args
        symbol = self.new(k.label, body)
        limits = (symbol, *(self.held(end, scope) for end in ends))
        return getattr(m, head)(self.held(body, scope | {k.label: symbol}), limits)

    _Product = _Integral = _tabulate = _Sum

    def _forall(self, head, args, scope):
        x, domain, body = args
        functions = domain.args[0].label == "function"
        symbol = self.function(x.label, domain.args[0], scope) if functions else self.new(x.label, body)
        quantifier = m.ForAll if head == "forall" else m.Exists
        return quantifier(symbol, self.domain(domain, scope), self.held(body, scope | {x.label: symbol}))

    _exists = _forall

    def _E(self, head, args, scope):
        """A plain symbol, given its law afterwards, can be told from an argument only if it is alone."""
        averaged = []
        for z, law in (pair.args for pair in args[1:]):
            symbol, law = self.new(z.label, *args), self.domain(law, scope)
            symbol = symbol if self.laws == 1 else m.random(str(self.fresh(z.label)), law)
            averaged.append((symbol, law) if self.laws == 1 else symbol)
            scope = scope | {z.label: symbol}
        return getattr(m, head)(self.held(args[0], scope), *averaged)

    _P = _E

    def _diff(self, _, args, scope):
        x, point = args[1].args or (args[1], None)
        symbol = self.varied(x.label, scope)
        if point is None and x.label in self.definitions and x.label not in scope:
            point = x
        at = point and self.held(point, scope)
        order = int(args[2].label) if args[2:] else 1
        return m.diff(self.held(args[0], scope | {x.label: symbol}), symbol, order, at=at)

    def _root(self, _, args, scope):
        x, *ends = args[1].args
        symbol = self.varied(x.label, scope)
        return m.root(
            self.held(args[0], scope | {x.label: symbol}), (symbol, *(self.held(a, scope) for a in ends))
        )

    def _Limit(self, head, args, scope):
        count = 1 if head == "Limit" else 2
        x, point, *options = args[count:]
        symbol = self.varied(x.label, scope)
        functions = [self.held(f, scope | {x.label: symbol}) for f in args[:count]]
        option = (options[0].label or options[0].args[0].label) if options else ""
        side = option if option in ("+", "-") else ""
        return getattr(m, head)(
            *functions, symbol, self.held(point, scope), side, integer=option == "integer"
        )

    _bigO = _littleo = _asymptotic = _Theta = _Limit
