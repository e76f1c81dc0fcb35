"""The variables of a written-out formula. Two of one name are two objects, so none is ever captured."""

from dataclasses import dataclass

from .syntax import Node

RATES = ("bigO", "littleo", "asymptotic", "Theta")
VARYING = ("diff", "Limit", "root", *RATES)


@dataclass(eq=False)
class Variable:
    name: str
    law: Node | None = None  # of a random variable
    argument: Node | None = None  # what a parameter stands for
    holds: frozenset = frozenset()  # what the bound of a `next_at_most` sequence mentions
    missed: bool = False  # an abbreviation or a law in its binder's body means the declared name instead
    varied: bool = False
    outer: "Variable | None" = None  # the new variable of its name that it hides

    def node(self):
        return Node("variable", (), self)


def bound_by(tree):
    """The variables that a node binds. It binds them in ``bodies(tree)``."""
    return [x for x in tree.label if isinstance(x, Variable)] if isinstance(tree.label, tuple) else []


def bodies(tree):
    return tree.args[: 2 if tree.head in RATES else 1]


def free(tree, opaque=()):
    """The variables on which a value depends. Arguments are looked into, unless they are ``opaque``."""
    if tree.head in ("variable", "apply", "term"):
        x = tree.label
        inside = free(x.argument, opaque) if x.argument and x not in opaque else ()
        return {x}.union(inside, *(free(a, opaque) for a in tree.args))
    if tree.head == "mean":
        found = free(tree.args[0], opaque)
        while random := [z for z in found if z.law]:
            found = found.difference(random).union(*(free(z.law, opaque) for z in random))
        return found
    bound = bound_by(tree)
    if not bound:
        return set().union(*(free(a, opaque) for a in tree.args))
    inside = set().union(*(free(a, opaque) for a in bodies(tree)))
    if tree.head == "explicit mean":
        for z in reversed(bound):
            inside = (inside - {z}) | free(z.law, opaque)
        return inside
    outside = () if tree.head == "given" else tree.args[len(bodies(tree)) :]
    return inside.difference(bound).union(*(free(a, opaque) for a in outside))


def nodes(tree):
    """Every node, with those of arguments and laws."""
    waiting, seen = [tree], set()
    while waiting:
        tree = waiting.pop()
        yield tree
        waiting += tree.args
        for x in [tree.label] if isinstance(tree.label, Variable) else bound_by(tree):
            if x not in seen:
                seen.add(x)
                waiting += filter(None, [x.argument, x.law])
