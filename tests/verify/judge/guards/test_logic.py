"""The kernel, the rules of logic and the witnesses: each refusal and side condition stops a false goal."""

from fractions import Fraction
from typing import Any, Literal

import pytest

from verify.judge.evidence import Certificate, Shows, Witness
from verify.judge.examine import examine
from verify.judge.fields import fits
from verify.judge.kernel import REFERENCE, Proof, Refused, apply, check, pending
from verify.judge.rules import points
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, node, num, var
from verify.notation.text.claimfile import statement
from verify.notation.text.parser import parse_formula
from verify.prove.engine import Prover
from verify.symbolic.scalars.signs import Signs

EVALUATE = Proof("logic.evaluate")
SEQUENCES = "sequences(a, t, 1, 0, a)"


def goal_of(text):
    """`x: real; hypothesis; conclusion`."""
    *parts, show = text.split("; ")
    forall = dict(part.split(": ") for part in parts if ": " in part)
    return statement(show, forall=forall, assume=[part for part in parts if ": " not in part]).core()


def step(rule, text, given):
    goal = goal_of(text)

    def read(value, field):
        if field == "statement":
            return goal_of(value)
        if isinstance(value, dict):
            return {name: read(item, "") for name, item in value.items()}
        if isinstance(value, list):
            return [read(item, "") for item in value]
        return (
            core(parse_formula(value, goal.domains)) if isinstance(value, str) and field != "name" else value
        )

    return apply(rule, goal, {field: read(value, field) for field, value in given.items()})


def at(name, *points):
    return {"name": name, "points": list(points)}


def use(other, **values):
    return {"statement": other, "values": values}


@pytest.mark.parametrize(
    ("rule", "text", "given", "reason"),
    [
        ("logic.evaluate", "x: real; True and x*0 == 1", {}, "has variables"),
        ("logic.evaluate", "2 < 1", {}, "evaluates to false"),
        ("logic.evaluate", "1/0 == 1/0", {}, "evaluates to undefined"),
        ("logic.assumption", "x: real; x >= 0; x > 0", {}, "not among"),
        ("logic.forget", "x: real; x > 0", {"kept": ["x > 1"]}, "no such hypothesis"),
        ("logic.split", "not 1 < 2", {}, "not a conjunction"),
        ("logic.choose", "1 < 2 and 2 < 1", {"index": 0}, "no such part"),
        ("logic.choose", "1/0 > 0 or 1 < 2", {"index": 2}, "no such part"),
        ("logic.choose", "1/0 > 0 or 1 < 2", {"index": -1}, "no such part"),
        ("logic.conflict", "False", {"hypothesis": "2 < 1"}, "no such hypothesis"),
        ("logic.introduce", 'exists(y, "real (1, 0)", y > 5)', {}, "not a universal"),
        ("logic.exhibit", 'forall(y, "real", y > 0)', {"value": "1"}, "not an existential"),
        ("logic.exhibit", 'exists(y, "real", y > y)', {"value": "1 < 2"}, "of the kind number"),
        (
            "logic.exhibit",
            'x: real; exists(y, "real", y > x and y < x)',
            {"value": var("y")},
            "unknown variable",
        ),
        ("logic.exhibit", 'exists(y, "real", forall(z, "real", z < y))', {"value": node("oo")}, "oo is not"),
        ("logic.exhibit", 'exists(y, "real", y != y)', {"value": node("oo") + 1}, "oo is not"),
        ("logic.exhibit", 'exists(v, "unit(1)", False)', {"value": "[0, 1]"}, "another shape"),
        ("logic.alternatives", "False", {"hypothesis": "2 < 1 or 3 < 1"}, "no such hypothesis"),
        ("logic.alternatives", "not 2 < 1; False", {"hypothesis": "not 2 < 1"}, "not a disjunction"),
        ("logic.lemmas", "x: real; x > 0", {"statements": [node("is_psd", var("x", 1, 1))]}, "x is"),
        ("logic.divide", "n: integer [0, 1]; n < 1", at("m", "0"), "no such scalar"),
        ("logic.divide", "x: vector(2); x[0] < 1", at("x", "0"), "no such scalar"),
        ("logic.divide", "x: real; x < 1", at("x", "x"), "moves with"),
        ("logic.divide", "x: real [0, 0]; x < 0", at("x"), "no point"),
        ("logic.divide", "x: real; y: real [x, x]; y < 0", at("x", "y"), "variables before it"),
        ("logic.differentiate", "not defined(diff(abs(t)^2, (t, 0)))", {}, "being undefined"),
        ("citations.use", "False", use("x: real (1, 0); False"), "a value for each"),
        ("citations.use", "False", use("v: vector(1); v[0]^2 == v @ v", v="[1, 1]"), "another shape"),
        (
            "citations.use",
            f"a: {SEQUENCES}; defined(a[-1])",
            use("f: function; defined(f(-1))", f=node("fvar", value="a")),
            "by a formula",
        ),
    ],
)
def test_a_refusal_stops_a_false_goal(rule, text, given, reason):
    with pytest.raises(Refused, match=reason):
        step(rule, text, given)


def open_subgoals(rule, text, given):
    subgoals = step(rule, text, given).subgoals
    return [i for i, subgoal in enumerate(subgoals) if Prover().run(subgoal, steps=200) is None]


@pytest.mark.parametrize(
    ("rule", "text", "given", "stopped_by"),
    [
        ("logic.normalise", 'x: real; exists(x, "real", x > 0); x > 0', {}, 0),
        ("logic.forget", "x: real; x > -1; x > 0", {"kept": []}, 0),
        ("logic.split", "1 < 2 and 2 < 1", {}, 1),
        ("logic.choose", "2 < 1 or 3 < 1", {"index": 1}, 0),
        ("logic.choose", "x: real; 1/x > 0 or 1 < 2", {"index": 1}, 1),
        ("logic.conflict", "x: real; x > 0; False", {"hypothesis": "x > 0"}, 0),
        ("logic.conflict", "1/2 > 0; False", {"hypothesis": "1/2 > 0", "undefined": True}, 0),
        ("logic.split", "x: real; defined(1/x)", {}, 0),
        ("logic.introduce", 'x: real (0, 1); forall(x, "real", x > 0)', {}, 0),
        ("logic.introduce", 'x: real; forall(y, "real (1/x, oo)", True)', {}, 1),
        ("logic.introduce", 'n: real [1, oo); forall(v, "vector(n)", True)', {}, 1),
        ("logic.introduce", 'n: real [1, oo); forall(f, "function(n)", True)', {}, 1),
        ("logic.introduce", 'n: integer; forall(f, "function(n)", True)', {}, 2),
        ("logic.introduce", 'x: real; forall(a, "sequences(a, t, 1/x, 0, a)", True)', {}, 1),
        ("logic.introduce", 'x: real; forall(a, "sequences(a, t, 1, x, a)", True)', {}, 1),
        ("logic.exhibit", 'exists(y, "real (0, 1)", y > 1)', {"value": "1/2"}, 0),
        ("logic.exhibit", 'exists(y, "real (0, 1)", y > 1)', {"value": "2"}, 1),
        ("logic.exhibit", 'exists(f, "function", not defined(f(0)))', {"value": "u -> 1/u"}, 1),
        (
            "logic.exhibit",
            'n: real [1, oo); exists(f, "function(n)", True)',
            {"value": node("lambda", var("u", var("n")), 0)},
            1,
        ),
        ("logic.exhibit", f'exists(a, "{SEQUENCES}", a[-1] == 1)', {"value": "u -> 1"}, 0),
        ("logic.exhibit", f'exists(a, "{SEQUENCES}", a[1] == 2)', {"value": "u -> u + 1"}, 1),
        ("logic.cases", "x: real; x <= 0", {"condition": "x > 0"}, 0),
        ("logic.cases", "x: real; x > 0", {"condition": "x > 0"}, 1),
        ("logic.cases", "x: real; x != 0", {"condition": "1/x > 0"}, 2),
        ("logic.alternatives", "x: real; x > 1 or x < 0; x > 0", {"hypothesis": "x > 1 or x < 0"}, 1),
        ("logic.lemmas", "x: real; x > 0", {"statements": ["x > 1", "x > 1"]}, 0),
        ("logic.lemmas", "x: real; x > 0", {"statements": ["x^2 >= 0"]}, 1),
        ("logic.rewrite", "x: real; x/x == 1", {"old": "x/x", "new": "1"}, 0),
        ("logic.rewrite", "x: real [0, 0]; Sum(x, (x, 1, 2)) == 0", {"old": "x", "new": "0"}, 1),
        ("logic.divide", "n: integer (0, 2]; n > 1", at("n", "1"), 0),
        ("logic.divide", "n: integer [0, 2]; n < 2", at("n", "0", "1"), 2),
        ("logic.divide", "n: integer [0, 2); n < 1", at("n", "0"), 1),
        ("logic.divide", "n: integer [0, 2]; n != 1", at("n", "0", "2"), 2),
        ("logic.divide", "n: integer [0, 2]; n > 0", at("n", "1"), 1),
        ("logic.divide", "x: real [0, 1]; x*(1 - x) == 0", at("x", "0", "1"), 2),
        ("logic.divide", "x: real [-1, 1]; x < 1", at("x", "1/2", "0"), 4),
        ("logic.divide", "y: real; x: real [0, 1]; y != 0 or x < 0", at("x", "y/y"), 0),
        ("logic.differentiate", "diff(abs(t), (t, 0)) == 0", {}, 0),
        ("citations.use", "2 < 1", use("y: real; y < 1", y="2"), 0),
        ("citations.use", "2 < 1", use("y: real (0, 1); y < 1", y="2"), 1),
        ("citations.use", "2 < 1", use("y: real; y < 0; y < 1", y="2"), 1),
        ("citations.use", "x: real; x != 0", use("y: real; y == y", y="1/x"), 1),
        ("citations.use", "2 < 1", use("y: real; y == y", y="2"), 2),
    ],
)
def test_one_subgoal_alone_stops_a_false_goal(rule, text, given, stopped_by):
    assert open_subgoals(rule, text, given) == [stopped_by]


@pytest.mark.parametrize(
    ("rule", "text", "given"),
    [
        ("logic.evaluate", "exp(1) < 3", {}),
        ("logic.assumption", "x: real; log(x) > 1; x != 0", {}),
        ("logic.normalise", "x: real; not (x < 0 or x > 1); x <= 1", {}),
        ("logic.forget", "x: real; x > 1; x < 2; x > 0", {"kept": ["x > 1"]}),
        ("logic.split", "1 < 2 and 2 < 3", {}),
        ("logic.choose", "x: real; x == 0 or 1/x != 0", {"index": 1}),
        ("logic.conflict", "x: real; x > 1; x < 0; False", {"hypothesis": "x < 0"}),
        ("logic.conflict", "1/0 > 0; False", {"hypothesis": "1/0 > 0", "undefined": True}),
        ("logic.split", "x: real (0, 1); defined(log(x))", {}),
        ("logic.introduce", 'n: integer [1, oo); forall(f, "function(n)", True)', {}),
        ("logic.exhibit", f'exists(a, "{SEQUENCES}", a[3] == 1)', {"value": "u -> 1"}),
        ("logic.cases", "x: real; abs(x) >= x", {"condition": "x > 0"}),
        ("logic.alternatives", "x: real; x > 1 or x < 0; x != 0", {"hypothesis": "x > 1 or x < 0"}),
        ("logic.lemmas", "x: real (1, oo); x^2 > 1", {"statements": ["x^2 > x"]}),
        ("logic.rewrite", "x: real (0, 1); x/x == 1", {"old": "x/x", "new": "1"}),
        ("logic.divide", "n: integer [0, oo); n^2 >= n", at("n", "0", "1")),
        ("logic.assumption", "x: real; defined(log(x)); x > 0", {}),
        ("logic.differentiate", "x: real; diff(x^2, x) == 2*x", {}),
        ("citations.use", "x: real; x^2 < x^2 + 1", use("y: real; y < y + 1", y="x^2")),
    ],
)
def test_a_sound_step_is_accepted(rule, text, given):
    assert open_subgoals(rule, text, given) == []


@pytest.mark.parametrize(
    "term",
    [
        "system(u, (t, 0, 1), (u, 1, u + 1), (v, 1/x, u + v))",
        "system(u, (t, 0, 2), (u, 1/x, v), (v, 1, v))",
    ],
)
def test_what_a_term_does_not_rest_on_need_not_be_defined(term):
    claim = goal_of(f"x: real; {term} >= 0; x != 0")
    apply("members.evaluate", claim.showing(substitute(claim.hypotheses[-1], {"x": num(0)})))
    assert not Signs(claim).holds(claim.conclusion)
    with pytest.raises(Refused, match="not among"):
        apply("logic.assumption", claim)


def test_a_table_is_defined_only_if_each_entry_is_though_an_index_has_the_name_of_a_size():
    i, j = var("i"), var("j")
    table = node("tabulate2", i, j, 2, i, 1 / (i - j))
    subgoals = apply(
        "logic.split", goal_of("i: integer [2, 5]; True").showing(node("defined", table))
    ).subgoals
    with pytest.raises(Refused, match="evaluates to false"):
        apply("logic.evaluate", subgoals[-1].fixing({"i": num(2)}))


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("logic.differentiate", 'forall(f, "sequences(a, t, 1, 0, a + diff(x*abs(x), (x, 0)))", f(1) < 0)'),
        ("entries.expand", 'exists(f, "sequences(a, t, 0, 0, [1, 1/a][0])", True)'),
    ],
)
def test_a_domain_of_sequences_keeps_the_places_where_its_step_is_undefined(rule, text):
    assert step(rule, text, {}).subgoals[0] == goal_of(text)


def resting(step):
    """A term that is undefined at x = 0, if its step names v."""
    return f"system(u, (t, 0, 1), (u, 1, {step}), (v, 1/x, u + v))"


def test_a_tidied_step_still_rests_on_what_it_named():
    claim = goal_of(f"x: real; defined({resting('Sum(1, (k, 0, v - v))')})")
    (tidied,) = apply("induction.tidy", claim).subgoals
    apply("logic.evaluate", claim.showing(substitute(tidied.conclusion, {"x": num(1)})))
    with pytest.raises(Refused, match="evaluates to false"):
        apply("logic.evaluate", claim.showing(substitute(tidied.conclusion, {"x": num(0)})))


def test_a_constant_function_does_not_free_a_step_from_its_argument():
    claim = goal_of(f"x: real; f: function; {resting('f(v)')} >= 0; x != 0")
    point = {"x": num(0), "f": node("lambda", var("u"), 0)}
    with pytest.raises(Refused, match="evaluates to undefined"):
        apply("logic.evaluate", claim.showing(substitute(claim.hypotheses[0], point)))


def test_a_used_sequence_has_no_terms_outside_its_range():
    rest = step("citations.use", "False", use(f"a: {SEQUENCES}; not defined(a[-1])", a="u -> 1")).subgoals[2]
    assert check(EVALUATE, statement("True").showing(rest.hypotheses[0]))


def test_a_formula_is_no_member_of_a_domain_that_nothing_is_known_of(monkeypatch):
    one = parse_formula("u -> 1")
    with pytest.raises(Refused, match="outside its range"):
        points.belongs(one, goal_of(f"a: {SEQUENCES}; True").domains["a"])
    monkeypatch.setattr(points, "FUNCTION_DOMAINS", ("reals",))
    with pytest.raises(Refused, match="no formula is known"):
        points.belongs(one, goal_of("x: real; True").domains["x"])


@pytest.mark.parametrize(
    ("proof", "reason"),
    [
        (Proof("logic.split"), "leaves a subgoal open"),
        (Proof("logic.split", None, (EVALUATE,)), "leaves a subgoal open"),
        (Proof("logic.defined"), "no rule"),
        (Proof("logic.choose", 0), "by name"),
        (Proof("logic.choose", {}), "lacks index"),
        (Proof("logic.choose", {"index": "0"}), "another type"),
        (Proof("logic.split", {"goal": 0}), "no field goal"),
        (Proof("logic.lemmas", {"statements": [[num(1)]]}), "another type"),
        (Proof(REFERENCE, "nothing"), "not been checked"),
        (Proof(REFERENCE, "true"), "another statement"),
        (Proof(REFERENCE, ["true"]), "only a name"),
    ],
)
def test_the_kernel_refuses_a_malformed_proof(proof, reason):
    earlier = {"true": pending(EVALUATE, statement("1 < 2")).given({})}
    with pytest.raises(Refused, match=reason):
        check(proof, statement("1 < 2 and 2 < 1"), earlier)


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        (Fraction, 1, 0.5),
        (Expr | None, None, 1),
        (Literal["+", 1], 1, True),
        (tuple[int, str], [1, "a"], [1, "a", 2]),
        (tuple[int, ...], [1, 2, 3], [1, "a"]),
        (list[str], ("a",), "a"),
        (dict[str, list[Any]], {"a": [None]}, {"a": None}),
    ],
)
def test_a_field_takes_only_its_type(kind, good, bad):
    assert fits(good, kind) and not fits(bad, kind)


@pytest.mark.parametrize(
    ("shows", "point", "proof", "reason"),
    [
        (Shows.PROOF, {"x": num(1)}, EVALUATE, "not a role"),
        (Shows.EXAMPLE, {}, EVALUATE, "a value to each"),
        (Shows.EXAMPLE, {"x": num(1), "y": num(1)}, EVALUATE, "a value to each"),
        (Shows.COUNTEREXAMPLE, {"x": var("x")}, EVALUATE, "no unknowns"),
        (Shows.COUNTEREXAMPLE, {"x": node("oo")}, EVALUATE, "oo is not"),
        (Shows.COUNTEREXAMPLE, {"x": node("oo") + 1}, EVALUATE, "oo is not"),
        (Shows.COUNTEREXAMPLE, {"x": parse_formula("[1]")}, EVALUATE, "x is"),
        (Shows.COUNTEREXAMPLE, {"x": num(1)}, None, "without a proof"),
        (Shows.UNDEFINED, {"x": parse_formula("1/0")}, EVALUATE, "evaluates to false"),
    ],
)
def test_a_point_that_is_no_witness_is_refused(shows, point, proof, reason):
    with pytest.raises(Refused, match=reason):
        examine(goal_of("x: real; x < oo"), Witness(shows, point, proof))


@pytest.mark.parametrize(("proofs", "sizes"), [(0, ()), (2, ()), (1, ({"n": 0}, {"n": 1}))])
def test_a_certificate_has_one_proof_for_each_case(proofs, sizes):
    with pytest.raises(Refused, match="for each case"):
        examine(goal_of("n: integer; n < 1"), Certificate((EVALUATE,) * proofs, sizes))
