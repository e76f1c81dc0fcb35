"""Claim text as a tree, and back. The tree knows brackets and precedence, and nothing of meaning."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple


class Node(NamedTuple):
    """``head`` is an operator or one of number, name, call, index, tuple, list, arrow, quoted and interval.

    ``label`` is the number, the name, the name that is called, or an interval's kind and brackets.
    """

    head: str
    args: tuple = ()
    label: Any = None


TOKEN = re.compile(r"""\s*(\d+\.?\d*(?:e-?\d+)?|\w+|"[^"]*"|'[^']*'|\*\*|->|[=!<>]=|\S)""")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
STRENGTH = {
    "or": 1,
    "and": 2,
    **dict.fromkeys(COMPARISONS, 4),
    "+": 5,
    "-": 5,
    "*": 6,
    "/": 6,
    "@": 6,
    "^": 8,
}
SIDES = ("+", "-")


class Parser:
    def __init__(self, text):
        self.tokens = ["", *reversed(TOKEN.findall(text.replace("**", "^")))]

    def accept(self, token):
        return self.tokens[-1] == token and self.tokens.pop() == token

    def expect(self, *allowed):
        token = self.tokens.pop()
        if token not in allowed:
            raise SyntaxError(f"expected one of {allowed}, not {token!r}")
        return token

    def formula(self, above=0):
        """A formula whose operators are all stronger than ``above``."""
        if self.accept("not"):
            left = Node("not", (self.formula(3),))
        elif self.accept("-"):
            left = Node("negative", (self.formula(7),))
        else:
            left = self.atom()
            while self.accept("["):
                left = Node("index", (left, *self.items("]")))
            if self.accept("."):
                self.expect("T")
                left = Node("call", (left,), "transpose")
        compared = None
        while STRENGTH.get(self.tokens[-1], 0) > above:
            operator = self.tokens.pop()
            right = self.formula(7 if operator == "^" else STRENGTH[operator])
            if operator in COMPARISONS and compared is not None:
                left = Node("and", (left, Node(operator, (compared, right))))
            else:
                left = Node(operator, (left, right))
            compared = right if operator in COMPARISONS else None
        return left

    def items(self, closing):
        found = [self.formula()]
        while self.expect(",", closing) == ",":
            found.append(self.formula())
        return tuple(found)

    def atom(self):
        token = self.tokens.pop()
        if token == "(":
            items = self.items(")")
            return items[0] if len(items) == 1 else Node("tuple", items)
        if token == "[":
            return Node("list", self.items("]"))
        if token[:1] in ("'", '"'):
            text = token[1:-1]
            return Node("quoted", (), text) if text in SIDES else Node("quoted", (parse_domain(text),))
        if token[:1].isdigit():
            return Node("number", (), Fraction(token))
        if not token.isidentifier():
            raise SyntaxError(f"unexpected {token!r}")
        if self.accept("("):
            return Node("call", self.items(")"), token)
        if self.accept("->"):
            return Node("arrow", (name(token), self.formula()))
        return name(token)

    def domain(self):
        """A law, an interval or another domain. Its own name is its head, as no declaration hides it."""
        kind = self.tokens.pop()
        if not self.tokens[-1]:
            return Node("domain", (), kind)
        opening = self.expect("(", "[")
        if kind not in ("real", "integer"):
            return Node("domain", self.items(")"), kind)
        low, _, high = self.formula(), self.expect(","), self.formula()
        return Node("interval", (low, high), (kind, opening, self.expect(")", "]")))


def name(text):
    return Node("name", (), text)


def _whole(text, read):
    parser = Parser(text)
    tree = read(parser)
    parser.expect("")
    return tree


@lru_cache(maxsize=2000)
def parse(text):
    return _whole(text, Parser.formula)


@lru_cache(maxsize=2000)
def parse_domain(text):
    return _whole(text, Parser.domain)


def write(tree):
    """Text that parses to the tree."""
    head, args, label = tree
    if head in STRENGTH or head in ("not", "negative", "index"):
        bare = ("number", "name", "call", "index", "list")
        first, *rest = (write(a) if a.head in bare else f"({write(a)})" for a in args)
        if head == "index":
            return f"{first}[{', '.join(map(write, args[1:]))}]"
        return f"{first} {head} {rest[0]}" if rest else {"not": "not ", "negative": "-"}[head] + first
    listed = ", ".join(map(write, args))
    match head:
        case "number":
            return str(label) if label.denominator == 1 else f"({label})"
        case "name" | "call" | "domain":
            return f"{label}({listed})" if args else label
        case "tuple":
            return f"({listed})"
        case "list":
            return f"[{listed}]"
        case "arrow":
            return f"{write(args[0])} -> {write(args[1])}"
        case "quoted":
            return f'"{label or listed}"'
        case "interval":
            return f"{label[0]} {label[1]}{listed}{label[2]}"
    raise ValueError(head)


def parts(tree, path=()):
    """Each part of a tree, with the positions that lead to it."""
    yield path, tree
    for position, arg in enumerate(tree.args):
        yield from parts(arg, (*path, position))


def replaced(tree, path, new):
    if not path:
        return new
    args = list(tree.args)
    args[path[0]] = replaced(args[path[0]], path[1:], new)
    return tree._replace(args=tuple(args))
