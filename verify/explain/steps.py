"""A proof in words. The kernel takes each step again, and it is told from the goals that it leaves."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement, count

from verify.explain import sums
from verify.explain.phrases import ALL_PARTS, PHRASES
from verify.explain.prose import Line, Symbols, Words, listed, phrase
from verify.judge import kernel
from verify.judge.catalogue import method, sentence
from verify.judge.kernel import REFERENCE, Goal, Proof
from verify.judge.rules.arrays.matrices import reduced
from verify.language.definedness import conditions
from verify.language.domains import bounds
from verify.language.logic import parts
from verify.language.tree import Expr, node, var, walk
from verify.symbolic.scalars.field import Algebra

_EASY = frozenset(["algebra.signs", "logic.evaluate"])
_CASEWORK = frozenset(
    ["algebra.laws", "logic.alternatives", "logic.normalise", "logic.forget", "squares.weighted"]
)
_CASES = ("logic.cases", "logic.alternatives")
_CLOSING = frozenset(["algebra.signs", "algebra.z3", "identities.equal", "logic.evaluate", "boxes.cover"])
MOST_FACTS = 8


@dataclass(frozen=True, eq=False)
class Part:
    """A proof with the goal that it shows."""

    proof: Proof
    goal: Goal

    @property
    def fields(self) -> dict:
        return self.proof.data or {}

    @cached_property
    def step(self) -> kernel.Step:
        is_reference = self.proof.rule == REFERENCE
        return kernel.Step() if is_reference else kernel.apply(self.proof.rule, self.goal, self.proof.data)

    @cached_property
    def premises(self) -> list[Part]:
        return [Part(*pair) for pair in zip(self.proof.premises, self.step.subgoals, strict=True)]

    @cached_property
    def rules(self) -> frozenset[str]:
        found, seen, waiting = set(), set(), [self.proof]
        while waiting:
            if id(proof := waiting.pop()) not in seen:
                seen.add(id(proof))
                found.add(proof.rule)
                waiting += proof.premises
        return frozenset(found)

    @property
    def is_easy(self) -> bool:
        return all(name in _EASY or (name != REFERENCE and not method(name)) for name in self.rules)

    @property
    def is_casework(self) -> bool:
        return self.rules <= _CASEWORK | _EASY | {"logic.assumption"}

    def gained(self, other: Part) -> list[Expr]:
        """The hypotheses that a premise has beyond these."""
        new = (p for h in other.goal.hypotheses if h not in self.goal.hypotheses for p in parts(h, "and"))
        return [fact for fact in dict.fromkeys(new) if not _is_about_sense(fact)]


def _is_about_sense(condition: Expr) -> bool:
    return any(p.op in ("defined", "is_integer", "true") for p in parts(condition, "and")[:1])


class Teller:
    """``legend`` explains the names in the lines, and ``folded`` has the rules of the parts left untold."""

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.legend: list[Line] = []
        self.folded: set[str] = set()
        self.numbers = count(1)

    def tell(self, part: Part, symbols: Symbols, depth: int = 0) -> None:
        place: _Place | None = _Place(self, part, symbols, depth)
        while place is not None:
            place = _SPECIAL.get(place.part.proof.rule, _plainly)(place)


@dataclass(frozen=True)
class _Place:
    """Where the telling stands. A way of telling a step returns the place at which it goes on, if any."""

    teller: Teller
    part: Part
    symbols: Symbols
    depth: int

    def say(self, template: str | Words, **values: object) -> None:
        words = phrase(template, **values) if isinstance(template, str) else template
        if self.part.step.numeric and self.part.proof.rule != "boxes.cover":
            words = [*words, " (Numbers are bounded in interval arithmetic.)"]
        self.teller.lines.append(self.symbols.line(self.depth, words))

    def at(self, part: Part, symbols: Symbols | None = None) -> _Place:
        return replace(self, part=part, symbols=symbols or self.symbols)

    def aside(self, heading: Words, part: Part, symbols: Symbols | None = None) -> None:
        """A part under its heading, or on the same line if it takes only one."""
        lines, symbols = self.teller.lines, symbols or self.symbols
        start = len(lines)
        lines.append(symbols.line(self.depth, heading))
        self.teller.tell(part, symbols, self.depth + 1)
        if len(lines) == start + 1:
            lines.append(Line(0, [sentence(part.proof.rule)]))
        if len(lines) == start + 2:
            lines[start:] = [Line(self.depth, [*lines[start].words, " ", *lines[-1].words])]

    def worth_telling(self, *, easy_too: int = 1) -> list[Part]:
        """The premises, less those on definedness and all easy ones after the first ``easy_too``."""
        goal, told = self.part.goal, []
        needs = set(conditions(goal.conclusion))
        for i, part in enumerate(self.part.premises):
            claim = part.goal.conclusion
            is_side = claim in needs or (_is_about_sense(claim) and not _is_about_sense(goal.conclusion))
            if claim is not goal.conclusion and (is_side or (part.is_easy and i >= easy_too)):
                self.teller.folded |= part.rules
            else:
                told.append(part)
        return told

    def show_each(self, needed: list[Part]) -> None:
        for part in needed:
            self.aside(phrase("We need {claim}.", claim=part.goal.conclusion), part)


def _introduction(part: Part) -> Words:
    name, claim = part.proof.rule, part.goal.conclusion
    if name in ("algebra.signs", "identities.equal") and claim.op == "eq" and not claim.args[0].shape:
        is_identity = Algebra().is_zero(claim.args[0] - claim.args[1])
        return ["Both sides expand to the same expression." if is_identity else PHRASES["identities.equal"]]
    if name == "algebra.signs" and (identity := sums.as_squares(claim)) is not None:
        return phrase("Completing squares gives {identity}.", identity=identity)
    if name == "averages.combination" and "function" in part.fields:
        return phrase("Telescope with {function}.", function=part.fields["function"])
    if name == "monotone.factor" and "through" in part.fields:
        return [f"Apply {part.fields['through']}, which increases, to both sides."]
    if name not in PHRASES:
        return [sentence(name).replace("``", "")] if method(name) else []
    values = {key: listed(x) if key == "features" else x for key, x in part.fields.items()}
    return phrase(PHRASES[name], **values | ({"name": var(part.fields["name"])} if "name" in values else {}))


def _plainly(place: _Place) -> _Place | None:
    part, rule = place.part, place.part.proof.rule
    told = place.worth_telling(
        easy_too=0 if rule in _CLOSING else len(part.premises) if rule in ALL_PARTS else 1
    )
    if rule == "logic.rewrite":
        told = [p for p in part.premises[:1] if not p.is_easy] + part.premises[1:]
    if rule == "monotone.factor" and "through" in part.fields:
        place.teller.folded.update(*(side.rules for side in part.premises[:-1]))
        told = told[-1:]
    words = _introduction(part)
    same = [p for p in told if p.goal.conclusion is part.goal.conclusion]
    onward = same[0] if len(same) == 1 else told[-1] if len(told) == 1 or rule == "logic.rewrite" else None
    if onward and words and 0 < len(facts := part.gained(onward)) <= MOST_FACTS:
        if onward in same:
            words += phrase(" This gives {facts}.", facts=listed(facts))
        elif rule == "logic.choose":
            words = phrase("Suppose that {facts}.", facts=listed(facts))
    if words:
        place.say(words)
    for other in (p for p in told if p is not onward):
        given = part.gained(other)[:MOST_FACTS]
        heading = "Where {given}, we need {claim}." if given else "We need {claim}."
        place.aside(phrase(heading, given=listed(given), claim=other.goal.conclusion), other)
    if onward is None:
        return None
    symbols = place.symbols.meaning(_MEANINGS[rule](part)) if rule in _MEANINGS else place.symbols
    following, claim = place.at(onward, symbols), onward.goal.conclusion
    if words and claim.op != "true" and symbols.shown(claim) is not place.symbols.shown(part.goal.conclusion):
        following.say("It remains to show {claim}.", claim=claim)
    return None if claim.op == "true" else following


def _generalised(part: Part) -> dict[str, Expr]:
    names = [name for name in part.premises[0].goal.domains if name not in part.goal.domains]
    return dict(zip(names, part.fields["parts"], strict=True))


def _traces(part: Part) -> dict[str, Expr]:
    """The numbers that the rule named, as far as they are parts of the goal."""
    laws = tuple((name, tuple(operands)) for name, operands in part.fields.get("laws", ()))
    scalar, *_, ring = reduced(part.goal, laws, part.fields.get("distance", False))
    named = scalar.domains.keys() - part.goal.domains.keys()
    found: dict[str, Expr] = {}
    arrays = [part.goal.variable(name) for name in sorted(part.goal.conclusion.free)]
    pairs = combinations_with_replacement([x for x in arrays if x.op == "var" and x.shape], 2)
    for e in walk(part.goal.conclusion, *(node("dot", x, y) for x, y in pairs if x.shape == y.shape)):
        if (
            e.kind == "number"
            and not e.shape
            and any(a.shape for a in e.args)
            and e.free <= part.goal.domains.keys()
        ):
            for candidate in (e, e**2):
                if (value := ring.scalar(candidate)).op == "var" and value.value in named:
                    found.setdefault(value.value, candidate)
    return found


_MEANINGS = {"induction.generalise": _generalised, "matrices.traces": _traces}


def _by_cases(place: _Place) -> _Place | None:
    if place.part.is_casework and "algebra.laws" in place.part.rules:
        return _casework(place)
    for part in place.worth_telling(easy_too=len(place.part.premises)):
        given = place.part.gained(part)
        heading = "Case {given}." if given else "Case in which the claim is {claim}."
        place.aside(phrase(heading, given=listed(given), claim=part.goal.conclusion), part)
    return None


def _by_ranges(place: _Place) -> None:
    x, goal = var(place.part.fields["name"]), place.part.goal
    points = place.part.fields["points"]
    cases = [p for p in place.part.premises if x.value not in p.goal.domains]
    pieces = [
        p for p in place.part.premises if p.goal.domains.get(x.value) not in (None, goal.domains[x.value])
    ]
    sides = (p for p in place.part.premises if p not in cases and p not in pieces)
    place.teller.folded.update(*(side.rules for side in sides))
    for point, part in zip(points, cases, strict=True):
        place.aside(phrase("Case {x} = {point}.", x=x, point=point), part)
    for part in pieces:
        place.aside(phrase("Case {given}.", given=listed(bounds(x, part.goal.domains[x.value]))), part)


def _leaves(part: Part) -> Iterator[Part]:
    if part.proof.rule == "squares.weighted" or part.proof.rule not in _CASEWORK:
        yield part
    else:
        for premise in part.premises:
            yield from _leaves(premise)


def _casework(place: _Place) -> _Place | None:
    """Laws of functions and the cases that they bring, told by the facts that the sums at the end use."""
    leaves = list(_leaves(place.part))
    if len(leaves) == 1:
        if leaves[0].proof.rule != "squares.weighted":
            return _plainly(place)
        return place.at(leaves[0])
    if not place.part.is_casework:
        return _plainly(place)
    sums_ = [leaf for leaf in leaves if leaf.proof.rule == "squares.weighted"]
    used = dict.fromkeys(fact for leaf in sums_ for fact in sums.facts_of(leaf.goal, leaf.fields))
    signs = {fact: side for fact in used for side in fact.args if _is_sign(fact, side)}
    if chosen := list(dict.fromkeys(signs.values())):
        place.say("Distinguish {n} cases, by the signs of {x}.", n=len(leaves), x=listed(chosen))
    others = listed(place.symbols.cited(fact) for fact in used if fact not in signs)
    basis = phrase(" and, where they apply, {facts}", facts=others) if others else []
    place.say("In each case, a weighted sum of those signs{basis} gives the claim or is absurd.", basis=basis)
    return None


def _is_sign(fact: Expr, side: Expr) -> bool:
    return side.op == "var" and any(a.op == "num" and a.value == 0 for a in fact.args)


def _by_a_sum(place: _Place) -> None:
    part = place.part
    place.show_each(place.worth_telling(easy_too=0))
    if part.goal.conclusion.op in ("defined", "member"):
        place.say("This holds by convexity of the set, or by the definition of the oracle.")
        return
    for words in sums.legend(part.goal, part.fields) if "facts" in part.fields else ():
        if (line := place.symbols.line(0, words)) not in place.teller.legend:
            place.teller.legend.append(line)
    write = sums.weighted if part.proof.rule == "squares.weighted" else sums.weighed
    for words in write(part.goal, part.fields, place.symbols):
        replace(place, depth=place.depth + (words[0] == sums.ITEM)).say(words)


def _by_induction(place: _Place) -> None:
    step, *sides, base = place.part.premises
    place.teller.folded.update(*(side.rules for side in sides))
    n, first, more = (
        var(place.part.fields["name"]),
        place.part.fields["first"],
        place.part.fields.get("invariants"),
    )
    beside = phrase(", and show at the same time that {more}", more=listed(more)) if more else []
    place.say("We use induction on {n}{beside}.", n=n, beside=beside)
    place.aside(phrase("For {n} = {first}:", n=n, first=first), base)
    assumed = parts(step.goal.hypotheses[-1], "and") if step.goal.hypotheses else []
    symbols = place.symbols.labelling(assumed, "the induction hypothesis")
    place.aside(phrase("From {n} to {following}:", n=n, following=n + 1), step, symbols)


def _by_lemmas(place: _Place) -> _Place:
    *lemmas, rest = place.part.premises
    symbols = place.symbols
    for part in lemmas:
        claim = part.goal.conclusion
        if part.is_easy or _is_about_sense(claim):
            place.teller.folded |= part.rules
            sources = [x for h in _instantiated(part) if isinstance(x := symbols.cited(h), str)]
            symbols = symbols.labelling([claim], sources[0]) if len(sources) == 1 else symbols
            continue
        label = f"({next(place.teller.numbers)})"
        place.aside(phrase("{label} We first show {claim}.", label=label, claim=claim), part, symbols)
        symbols = symbols.labelling([claim], label)
    return place.at(rest, symbols)


def _instantiated(part: Part) -> Iterator[Expr]:
    if part.proof.rule == "quantifiers.instances":
        yield from (hypothesis for hypothesis, _ in part.fields["uses"])
    for premise in part.premises:
        yield from _instantiated(premise)


def _more_generally(place: _Place, general: Part) -> _Place:
    """A statement of which the goal is a case: with other ranges, or with letters for some terms."""
    goal, values = place.part.goal, place.part.fields["values"]
    for name, value in values.items():
        if value is not general.goal.variable(name):
            place.say("Write {x} for {value}.", x=general.goal.variable(name), value=value)
    known = goal.facts()
    if (
        0
        < len(facts := [f for f in general.goal.facts() if f not in known and not _is_about_sense(f)])
        <= MOST_FACTS
    ):
        place.say("We may take it that {facts}.", facts=listed(facts))
    if general.goal.conclusion is not goal.conclusion:
        place.at(general).say("It remains to show {claim}.", claim=general.goal.conclusion)
    return place.at(general)


def _by_citation(place: _Place) -> _Place | None:
    general, admissible, rest = place.part.premises
    if general.proof.rule != REFERENCE and rest.proof.rule == "logic.assumption":
        place.show_each([admissible] * (not admissible.is_easy))
        place.teller.folded |= admissible.rules
        return _more_generally(place, general)
    told = place.worth_telling(easy_too=0)
    source = next((p for p in told if p.proof.rule == REFERENCE), None)
    onward = next(
        (p for p in told if p.goal.conclusion is place.part.goal.conclusion and p is not source), None
    )
    if source is None or onward is None:
        return _plainly(place)
    facts = listed(place.part.gained(onward)[:MOST_FACTS]) or ["its conclusion holds here"]
    place.say("By {id}, {facts}.", id=_name(source), facts=facts)
    place.show_each([p for p in told if p not in (source, onward)])
    return place.at(onward)


def _name(reference: Part) -> str:
    return reference.proof.data.rpartition("@")[0]


_SPECIAL: dict[str, Callable[[_Place], _Place | None]] = {
    **dict.fromkeys(_CASES, _by_cases),
    **dict.fromkeys(["squares.weighted", "optimisation.weigh"], _by_a_sum),
    "logic.divide": _by_ranges,
    "algebra.laws": _casework,
    "induction.induct": _by_induction,
    "logic.lemmas": _by_lemmas,
    "citations.use": _by_citation,
    REFERENCE: lambda place: place.say("This is {id}.", id=_name(place.part)),
}
