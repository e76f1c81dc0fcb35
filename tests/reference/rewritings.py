"""Changes to a claim's table, among them those that keep its meaning."""

import re
from copy import deepcopy
from functools import reduce
from operator import getitem

from .syntax import Node, name, parse, parse_domain, parts, replaced, write

NEW_NAMES = [
    "gamma",
    "abs",
    "max",
    "E",
    "P",
    "Sum",
    "Limit",
    "pi",
    "normal",
    "real",
    "lambda",
    "η",
    "t0",
    "_",
]
SECTIONS = ("forall", "random", "let", "define", "sequence")


def formulas(table):
    """The keys that lead to each formula, domain or law, and its tree."""
    for key in ("show", "assume"):
        if key in table:
            yield (key,), parse(table[key])
    for section in SECTIONS:
        for key, text in table.get(section, {}).items():
            if section == "sequence":
                fields = [field for field in text if isinstance(text[field], str)]
                yield from (((section, key, field), parse(text[field])) for field in fields)
                for k, start in enumerate(() if "start" in fields else text["start"]):
                    yield (section, key, "start", k), parse(start)
            else:
                yield (section, key), (parse_domain if section in ("forall", "random") else parse)(text)


def with_formulas(table, changes):
    table = deepcopy(table)
    for keys, tree in changes:
        reduce(getitem, keys[:-1], table)[keys[-1]] = write(tree)
    return table


def declared(table, sections=SECTIONS):
    return [parse(key).label for section in sections for key in table.get(section, {})]


def labels(table, *heads):
    trees = [tree for _, tree in formulas(table)] + [parse(key) for key in table.get("define", {})]
    return {part.label for tree in trees for _, part in parts(tree) if part.head in heads}


def without_unused(table):
    """Without the declarations whose names occur nowhere."""
    texts = {
        parse(key).label: f"{key} {text}"
        for section in SECTIONS
        for key, text in table.get(section, {}).items()
    }
    used, waiting = set(), [table["show"], table.get("assume", "")]
    while waiting:
        found = (set(re.findall(r"\w+", waiting.pop())) & texts.keys()) - used
        waiting += [texts[label] for label in found]
        used |= found
    kept = {
        s: {key: text for key, text in table.get(s, {}).items() if parse(key).label in used} for s in SECTIONS
    }
    return {key: entry for key, entry in (table | kept).items() if entry or key == "forall"}


def renamed(table, rng):
    """The table with one name changed throughout, and the two names. The new one is often a built-in's."""
    callable_names = declared(table, ["define", "sequence"])
    callable_names += [f for f, domain in table["forall"].items() if domain.startswith("function")]
    taken = labels(table, "name") | set(declared(table))
    old = rng.choice(sorted(taken - {"oo", "True", "False", "pi"}))
    # A number may share its name with a built-in that is called, and a function may not.
    taken |= labels(table, "call") if old in callable_names else set()
    if old in callable_names and taken & {"P", "Var", "Cov"}:
        taken.add("E")  # these are printed with it
    new = rng.choice([other for other in NEW_NAMES if other not in taken])

    def change(tree, calls):
        own = tree.label == old and (tree.head == "name" or (tree.head == "call" and calls))
        return Node(tree.head, tuple(change(a, calls) for a in tree.args), new if own else tree.label)

    def is_called(keys):
        """Inside its own definition, a function's name means the built-in."""
        return old in callable_names and not (keys[0] == "define" and parse(keys[1]).label == old)

    table = with_formulas(table, [(keys, change(tree, is_called(keys))) for keys, tree in formulas(table)])
    for section in table.keys() & SECTIONS:
        table[section] = {write(change(parse(key), True)): text for key, text in table[section].items()}
    return table, old, new


def abbreviated(table, rng):
    """The table with one term of a formula moved into a ``let``, or None.

    A term stays if it has a declared name that is also bound somewhere, which an abbreviation would not see,
    or a sequence's term in a step.
    """
    everything = [part for _, tree in formulas(table) for _, part in parts(tree)]
    bound = {x.label for key in table.get("define", {}) for x in parse(key).args}
    for part in everything:
        if part.head == "call" and part.label in ("recur", "forall", "exists"):
            bound |= {x.label for x in part.args[: 1 + (part.label == "recur")]}
        if part.head == "call" and part.label in (
            "Sum",
            "Product",
            "Integral",
            "tabulate",
            "E",
            "P",
            "min",
            "max",
        ):
            bound |= {limits.args[0].label for limits in part.args[1:] if limits.head == "tuple"}
        if part.head == "arrow":
            bound.add(part.args[0].label)
    pinned = (bound | set(declared(table, SECTIONS[2:])) & varied_names(everything, table)) & set(
        declared(table)
    )

    def held_in(keys):
        return set(table["sequence"]) if keys[0] == "sequence" else set()

    candidates = [
        (keys, tree, path, part)
        for keys, tree in formulas(table)
        if keys[0] not in ("forall", "random")
        for path, part in parts(tree)
        if part.head in ("+", "-", "*", "/", "^", "call", "index")
        and not any(p.head == "name" and p.label in pinned | held_in(keys) for _, p in parts(part))
    ]
    if not candidates:
        return None
    keys, tree, path, part = rng.choice(candidates)
    table = with_formulas(table, [(keys, replaced(tree, path, name("moved")))])
    return table | {"let": table.get("let", {}) | {"moved": write(part)}}


def varied_names(everything, table):
    calls = (part for part in everything if part.head == "call")
    places = [a.args[0] if a.head == "tuple" else a for part in calls for a in part.args[1:3]]
    return {a.label for a in places} | {fields["index"] for fields in table.get("sequence", {}).values()}


def smaller(table):
    """Tables with less in them, to reduce a faulty claim."""
    if "assume" in table:
        yield {key: entry for key, entry in table.items() if key != "assume"}
    for section in SECTIONS:
        for key in table.get(section, {}):
            yield table | {section: {other: text for other, text in table[section].items() if other != key}}
    for keys, tree in formulas(table):
        for path, part in parts(tree):
            if part.head not in ("number", "tuple", "list", "quoted", "domain", "interval", "arrow"):
                inner = [
                    p for _, p in parts(part) if p is not part and p.head not in ("tuple", "list", "quoted")
                ]
                for new in [parse("1"), *inner]:
                    yield with_formulas(table, [(keys, replaced(tree, path, new))])
