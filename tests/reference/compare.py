"""The product against the reference, on generated claims.

A *case* is a claim's table whose ``show`` is only a term. It is posed as "the term is r", with r the value
that the reference finds at each point, so that a wrong value shows as a false claim.
"""

import re
from collections import Counter
from contextlib import suppress
from random import Random

from verify import InputError

from . import product, rewritings, semantics
from .ambiguity import Refused
from .generator import Draft
from .scope import Reading
from .twin import has_twin, twin
from .values import DontKnow, as_text

POINTS = 3


class Fault(Exception):
    """Its first argument names the kind of disagreement."""


def gist(error):
    """The first words of a message, without its place."""
    return " ".join(re.findall(r"\b[a-z]{3,}\b", str(error).splitlines()[0].partition(": ")[2])[:4])


def generated(seed):
    draft = Draft(seed)
    table = rewritings.without_unused(draft.table | {"show": draft.subject})
    return table, [draft.point() for _ in range(POINTS)]


def posed(case):
    return case | {"forall": case["forall"] | {"r": "real"}, "show": f"(({case['show']}) - r)^2 < 1e-18"}


def read_by_both(table, tally):
    """The reference's reading and the product's statement, or None if the claim is rightly refused."""
    reading = statement = None
    try:
        reading = Reading(table)
    except Refused as refusal:
        objection = refusal
    except DontKnow:
        tally["no rule"] += 1
        with suppress(InputError):
            product.read(table)
        return None
    try:
        statement = product.read(table)
    except InputError as error:
        if reading and not reading.doubts:
            raise Fault(f"refused without grounds: {gist(error)}", error) from None
    if statement and not reading:
        raise Fault(f"read, though {objection}")
    tally["read" if statement else "refused"] += 1
    return statement and (reading, statement)


def agree(kind, expected, found, point, tally):
    if "unknown" not in (expected, found):
        tally[kind] += 1
        if found != expected:
            raise Fault(kind, f"{found} in place of {expected} at {point}")


def check_statement(kind, statement, point, expected, tally):
    """Where the product's evaluation cannot tell, as of a limit, the reference evaluates what it prints."""
    if expected == "unknown":
        return
    found = product.outcome(statement, point)
    if found == "unknown":
        with suppress(DontKnow, Refused):
            found = semantics.outcome(Reading(product.printed(statement)), point)
    agree(kind, expected, found, point, tally)


def check_values(case, points, rewriting, rng, tally):
    table = posed(case)
    if not (both := read_by_both(table, tally)):
        return
    reading, statement = both
    term = reading.conclusion.args[0].args[0].args[0]
    for point in points:
        point = point | {"r": "0"}
        expected = semantics.result(reading, term, point)
        if not isinstance(expected, str):
            point["r"], expected = as_text(expected), "true"
        tally[expected] += 1
        check_statement("value", statement, point, expected, tally)
        if expected == "true":
            break
    if rewriting:
        rewriting(table, reading, statement, point, expected, rng, tally)


def check_variant(kind, table, point, expected, tally):
    if both := read_by_both(table, Counter()):
        agree(f"{kind}, in the reference", expected, semantics.outcome(both[0], point), point, Counter())
        check_statement(kind, both[1], point, expected, tally)
    return both


def renaming(table, reading, statement, point, expected, rng, tally):
    table, old, new = rewritings.renamed(table, rng)
    moved = {new if x == old else x: value for x, value in point.items() if x != new}
    if not check_variant("renamed", table, moved, expected, tally):
        raise Fault("refused once renamed", f"{old} to {new}")


def abbreviating(table, reading, statement, point, expected, rng, tally):
    if table := rewritings.abbreviated(table, rng):
        check_variant("abbreviated", table, point, expected, tally)


def printing(table, reading, statement, point, expected, rng, tally):
    text = product.printed(statement)
    try:
        again = product.read(text)
    except InputError as error:
        raise Fault("refused once printed", str(error), text) from None
    if not product.same(again, statement):
        raise Fault("read differently once printed", text)
    with suppress(DontKnow, Refused):
        agree("printed", expected, semantics.outcome(Reading(text), point), point, tally)


def in_python(table, reading, statement, point, expected, rng, tally):
    if reading.doubts or not has_twin(table):
        return
    try:
        statement = twin(table)
    except InputError as error:
        raise Fault(f"refused in Python: {gist(error)}", error) from None
    check_statement("in Python", statement, point, expected, tally)


REWRITINGS = [renaming, abbreviating, printing, in_python, *[None] * 8]  # taken in turn, by seed


def check_verdict(case, points, rng, tally):
    """Compare the term with the reference's closed form for it, or else with its value at one point."""
    try:
        reading = Reading(case)
    except (Refused, DontKnow):
        return
    numbers = [x for x, domain in case["forall"].items() if not domain.startswith("function")]
    guesses = (
        semantics.closed_form(reading, reading.conclusion, points[0], u) for u in (numbers, numbers[:1], ())
    )
    relation = rng.choice(["== {}"] * 4 + ["<= {}", ">= {}", "< {}", "!= {}", "== {} + 1", "< {} + 1"])
    table = case | {"show": f"({case['show']}) {relation.format(next(filter(None, guesses), '0'))}"}
    check_claim(table, points, tally)


def check_claim(table, points, tally):
    if not (both := read_by_both(table, Counter())):
        return
    reading, statement = both
    check_statement("value", statement, points[0], semantics.outcome(reading, points[0]), tally)
    verdict, witnesses = product.judged(statement)
    verdict = verdict.replace("certified", "proved")
    tally[f"verdict {verdict}"] += 1
    for claimed, point in witnesses.items():
        found = semantics.outcome(reading, point)
        found = "admitted" if claimed == "admitted" and found not in ("left out", "unknown") else found
        agree("witness", found, claimed, (table["show"], point), tally)
    allowed = {"proved": ["true"], "vacuous": []}.get(verdict)
    for point in [*points, *witnesses.values()] if allowed is not None else ():
        found = semantics.outcome(reading, point)
        tally["proof"] += found in allowed
        if found not in (*allowed, "left out", "unknown"):
            raise Fault("proof", f"{table['show']} is {verdict}, but {found} at {point}")


def fault_in(case, points, seed, verdicts, tally):
    """The disagreement on a case, or None. With ``verdicts`` the search and the provers work on it too."""
    try:
        check_values(case, points, REWRITINGS[seed % len(REWRITINGS)], Random(seed), tally)
        if verdicts:
            check_verdict(case, points, Random(seed), tally)
    except Fault as fault:
        return fault.args
    except Exception as error:
        return f"crash with {type(error).__name__}", error
    return None


def shrunk(case, points, seed, verdicts, fault):
    """A smaller case with a fault of the same kind, and that fault."""
    for other in rewritings.smaller(case):
        found = fault_in(other, points, seed, verdicts, Counter())
        if found and found[0] == fault[0]:
            return shrunk(other, points, seed, verdicts, found)
    return {key: entry for key, entry in case.items() if entry}, fault


def faults(seeds, tally, verdict_every=0):
    """Each seed whose claim shows a disagreement, with that claim reduced and the disagreement."""
    for seed in seeds:
        case, points = generated(seed)
        verdicts = bool(verdict_every) and seed % verdict_every == 0
        tally["generated"] += 1
        if fault := fault_in(case, points, seed, verdicts, tally):
            yield seed, *shrunk(case, points, seed, verdicts, fault)
