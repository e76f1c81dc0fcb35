"""What a report makes of its results: the headline table, the order of findings, and the counts."""

import pytest

from verify import InputError
from verify.notation.text.claimfile import read_entry
from verify.report import findings, headlines, terminal
from verify.report.outline import counts, papers, verdict_line
from verify.run.claim import from_entry
from verify.run.result import Result, described


def entry(id, verdict, **more):
    return Result(id, verdict, **{"expected": verdict} | more).to_json()


def paper(*entries):
    return papers({"results": entries})[0]


@pytest.mark.parametrize(
    ("verdict", "more", "repair", "status"),
    [
        ("proved", {}, None, "stands"),
        ("supported", {}, None, "tested only"),
        ("inconclusive", {}, None, "not settled"),
        (None, {"expected": "proved"}, None, "not settled"),
        ("refuted", {"finding": "typo"}, "certified", "stands after a small fix"),
        ("refuted", {"finding": "typo"}, "supported", "tested only, after a small fix"),
        ("refuted", {"finding": "typo"}, "refuted", "false"),
        ("refuted", {"finding": "typo"}, None, "false"),
        ("refuted", {"finding": "result"}, "proved", "false"),
        ("refuted", {"finding": "wording"}, None, "not settled"),
        ("refuted", {"finding": "wording", "expected": "proved"}, "proved", "false"),
        ("proved", {"finding": "wording"}, None, "stands"),
        ("rejected", {}, None, "false in simulation"),
        ("supported", {"finding": "empty"}, None, "empty in part"),
        ("vacuous", {}, None, "empty in part"),
    ],
)
def test_a_theorem_is_as_strong_as_its_weakest_part(verdict, more, repair, status):
    entries = [
        entry("t", "proved", source="Theorem 2.1"),
        entry("t.b", verdict, source="Theorem 2.1", **more),
        *([entry("t.b.repaired", repair)] if repair else []),
        entry("step", "refuted", source="Theorem 2.1", finding="proof step"),
    ]
    assert [(row.name, row.status) for row in headlines.rows(paper(*entries))] == [("Theorem 2.1", status)]


def test_a_theorem_is_wholly_empty_if_its_own_claim_is():
    made = paper(entry("theorem-5", "supported", finding="empty"), entry("theorem-5.b", "proved"))
    assert [row.status for row in headlines.rows(made)] == ["empty"]


def test_findings_are_ranked_by_consequence_and_grouped_by_cause():
    def failed(id, finding="result", **more):
        return entry(id, "refuted", finding=finding, **more)

    made = paper(
        failed("loose", "wording"),
        failed("slip", "typo"),
        failed("echo", "wording", cause="slip"),
        failed("one", "typo", cause="other"),
        failed("other", "typo", cause="one"),
        failed("alone", cause="absent"),
        failed("used"),
        entry("user", "proved", cites=["used", "loose"]),
        failed("theorem-1"),
        failed("grave", consequence="The method does not converge."),
        entry("nothing", "supported", finding="empty"),
        failed("surprise", "wording", expected="proved"),
    )
    assert [[[e["id"] for e in group] for group in s.groups] for s in findings.ranked(made)] == [
        [["surprise"]],
        [["grave"], ["theorem-1"], ["used"], ["alone"]],
        [["nothing"]],
        [["slip", "echo"], ["one", "other"]],
        [["loose"]],
    ]
    assert [e["id"] for e in made.failed_upstream(made.entries["user"])] == ["used"]


def test_a_papers_statements_are_counted_apart():
    made = paper(
        entry("a", "proved", source="Lemma 1"),
        entry("a.sampled", "supported", source="Lemma 1"),
        entry("a.b", "proved", source="Lemma 1", auxiliary=False),
        entry("a.c", "refuted", source="Lemma 1", finding="wording"),
        entry("a.c.repaired", "proved"),
        entry("b", "proved", source="A lemma for Lemma 1"),
        entry("a.repaired", "proved", auxiliary=True),
    )
    assert [counts(entries) for entries in made.kinds.values()] == [
        {"proved": 2, "wording": 1},
        {"proved": 1},
        {"proved": 2, "supported": 1},
    ]


def test_a_verdict_says_what_was_tried_and_where():
    simulated = entry("a", "supported", special_case="n = 2")
    simulated["evidence"] = [
        {"method": "simulation", "shows": "agreement"},
        {"method": "search", "shows": "nothing"},
    ]
    assert verdict_line(simulated) == "supported by simulation in a special case"
    assert terminal.headline(simulated) == "a: supported in a special case"
    assert (
        terminal.tally([entry("a", "refuted", finding="wording"), entry("b", "refuted")])
        == "1 refuted, 1 wording"
    )


def test_a_claim_file_marks_a_claims_place():
    marks = {"headline": "Main theorem", "cause": "b", "consequence": "None.", "auxiliary": False}
    result = described(from_entry(read_entry({"id": "a", "show": "1 < 2", **marks})))
    assert marks.items() <= result.to_json().items()
    with pytest.raises(InputError, match="auxiliary: expected true or false"):
        read_entry({"id": "a", "show": "1 < 2", "auxiliary": "yes"})
