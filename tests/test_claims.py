"""The claims, their verdicts, and `reproduce`."""

import re
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graslab.config import shipped
from graslab.datasets.catalogue import DATASETS
from graslab.evaluation.statistics import Difference, Precision, Proportion
from graslab.geometry import principal_angles
from graslab.report import claims, findings, identities, speed, tables, verdicts
from graslab.report.claims import Claim, Place
from graslab.report.evidence import Evidence, Quoted
from graslab.report.findings import (
    AWAITING,
    CONTRADICTED,
    EXCEEDED,
    INCONCLUSIVE,
    REPRODUCED,
    RatePair,
    find,
)
from graslab.report.verdicts import Words
from graslab.results.folders import Result
from graslab.results.record import Data, Settings
from graslab.results.store import ResultsStore
from graslab.workflows import reproducing, timing
from tests.conftest import CHECKOUT, read_csv

OWN, TWIN, OTHER = "yaleb_protocol3", "yaleb_protocol3_swapped", "weizmann"


def result(config, record=None, **rates):
    """A stored result in which each method has this rate, or these by split, at random probes."""
    found = Result(CHECKOUT / "results" / config)
    splits = found.hits.groupby("split", sort=False)
    noise = pd.Series(np.random.default_rng(0).random(len(found.hits)))
    place = 100 * noise.groupby(splits.ngroup()).rank(pct=True)
    columns = {
        f"hit:{name.replace('_', '-')}": 1
        * (place <= np.resize(rate, len(splits))[splits.ngroup()])
        for name, rate in ({"euclidean": 0, "correlation": 0} | rates).items()
    }
    changed = found.record.model_copy(update=record or {})
    vars(found).update(hits=found.hits.assign(**columns), record=changed)
    return found


def judged(results, kind="beats", method="csq", **keys):
    claim = Claim(says="", source="Table 4.3", kind=kind, method=method, **{"own": OWN} | keys)
    return verdicts.judged(claim, {one.folder.name: one for one in results})


def word(*arguments, **keys):
    return judged(*arguments, **keys).words.as_printed


@pytest.mark.parametrize(
    ("printed", "swapped", "words"),
    [
        ((90, 60), (60, 90), (REPRODUCED, CONTRADICTED)),
        ((60, 90), (90, 60), (CONTRADICTED, REPRODUCED)),
        ((90, 90), (90, 90), (CONTRADICTED, CONTRADICTED)),  # this rules out the published lead
    ],
)
def test_each_reading_has_its_own_verdict(printed, swapped, words):
    own = result(OWN, csq=printed[0], novelty=printed[1])
    twin = result(TWIN, csq_swapped=swapped[0], novelty_swapped=swapped[1])
    assert judged([own, twin], rivals="novelty").words.both == words


def test_each_reading_has_its_own_word_from_a_stand_in():
    crops = {"substitute": {"subset5": ["crops"]}}
    own = result(OWN, record=crops, csq=60, novelty=90, correlation=80)
    twin = result(TWIN, record=crops, csq_swapped=70, novelty_swapped=40)
    stand_in = judged([own, twin], rivals="novelty").stand_in
    assert str(stand_in) == "disagrees as printed, agrees if swapped"


def test_each_reading_has_its_own_tally_even_where_the_counts_are_equal():
    crossed = [Words(REPRODUCED, CONTRADICTED), Words(CONTRADICTED, REPRODUCED)]
    counts = "1 reproduced, 1 contradicted"
    assert verdicts.tally(crossed) == f"as printed, {counts}; in the alternative reading, {counts}"


def test_a_small_lead_is_inconclusive_unless_it_rules_out_the_published_one():
    results = [result(OWN, geodesic=80.5, naive=80, correlation=80)]
    assert word(results, method="geodesic", rivals="correlation") == INCONCLUSIVE
    assert word(results, method="geodesic", rivals="naive") == CONTRADICTED


@pytest.mark.parametrize(
    ("second_rival", "verdict"), [(40, REPRODUCED), (79.5, INCONCLUSIVE), (99, CONTRADICTED)]
)
def test_a_claim_must_hold_against_every_rival(second_rival, verdict):
    results = [result(OWN, a=80, b=40, c=second_rival)]
    assert word(results, method="a", rivals=["b", "c"]) == verdict


def test_the_swapped_reading_alone_waits_for_its_run():
    verdict = judged([result(OWN, csq=60, novelty=90)], rivals="novelty")
    assert verdict.words.both == (CONTRADICTED, AWAITING)
    assert f"graslab run {TWIN}" in verdict.evidence


@pytest.mark.parametrize(
    ("rates", "verdict"),
    [
        ((84.2, 60.8, 60), REPRODUCED),
        ((85, 63, 60), INCONCLUSIVE),
        ((82, 99, 60), CONTRADICTED),
        ((40, 99, 60), CONTRADICTED),
    ],
)
def test_closeness_decides_a_claim_of_rates(rates, verdict):
    """The naive method's published rates are 81.67, 62.86 and 60."""
    assert word([result(OWN, naive=rates)], "rates", "naive") == verdict


def test_rates_that_are_far_too_high_contradict_their_claim():
    """The novelty filter's published rates in protocol IV go down to 9.23."""
    config = "yaleb_protocol4"
    own = as_published(config, ["novelty"])
    own.hits["hit:novelty"] = 1
    claim = Claim(says="", source="", kind="rates", method="novelty", own=[])
    assert find(claim, Evidence([Place.of(config)], {config: own})).verdict == CONTRADICTED


@pytest.mark.parametrize(
    ("rates", "of_own_method", "of_baseline"),
    [
        ((50, 60), EXCEEDED, CONTRADICTED),
        ((50, 53.2), INCONCLUSIVE, INCONCLUSIVE),  # the published rate is inside the interval
        ((46.8, 60), INCONCLUSIVE, CONTRADICTED),
        ((40, 60), CONTRADICTED, CONTRADICTED),
    ],
)
def test_only_the_papers_own_method_exceeds_and_only_significantly(
    rates, of_own_method, of_baseline
):
    cells = [pair(rate, 50) for rate in rates]
    assert findings._closeness(cells, own_methods=["m"]).verdict == of_own_method
    assert findings._closeness(cells, own_methods=["other"]).verdict == of_baseline


def test_the_evidence_gives_the_largest_gap_in_points_and_in_probes():
    evidence = judged([result(OWN, naive=(82, 63, 50))], "rates", "naive").evidence
    assert "naive on subset5 (-10.0 points, -19 of 190 probes)" in evidence


@pytest.mark.parametrize(("misses", "is_close"), [(2, True), (3, False)])
def test_two_probes_are_close_however_few_there_are(misses, is_close):
    measured = Proportion(1 - misses / 36, Precision(36, 35))
    assert RatePair("", "", measured, Quoted(100, 0.05), probes=36).is_close == is_close


@pytest.mark.parametrize(("rivals", "verdict"), [("b", CONTRADICTED), ("bcdef", INCONCLUSIVE)])
def test_a_contradiction_of_a_lead_is_corrected_for_its_rivals(rivals, verdict):
    results = [result(OWN, a=80, **dict.fromkeys(rivals, 82.3))]
    assert word(results, method="a", rivals=list(rivals)) == verdict


def test_a_contradiction_of_rates_is_corrected_for_its_cells():
    found = [judged([result(OWN, naive=(82, 63, r))], "rates", "naive") for r in range(44, 52)]
    alone = [one for one in found if one.own.printed.cells[2].differs_significantly(0.05)]
    assert {str(one.words) for one in alone} == {INCONCLUSIVE, CONTRADICTED}


def as_published(config, methods):
    """A result of the paper's size, in which each method scores what was published for it."""
    protocol = claims.shipped_config(config).protocol
    sizes = {name: protocol.split(name).expect.probes for name in protocol.splits}
    rows = [(split, probe) for split, size in sizes.items() for probe in range(size)]
    hits = pd.DataFrame(rows, columns=["split", "probe"]).sort_values("probe", ignore_index=True)
    labels = np.take(protocol.classes or ["a"], hits["probe"], mode="wrap")
    hits = hits.assign(repeat=0, label=labels).astype(str)
    hits[["hit:euclidean", "hit:correlation"]] = 0
    published = {name: rates for block in protocol.published for name, rates in block.rank1.items()}
    for method in methods:
        column = "label" if hits["label"][0] in published[method] else "split"
        place = 100 * (hits.groupby(column).cumcount() + 0.5)
        rates = hits[column].map(published[method])
        hits[f"hit:{method}"] = 1 * (place / hits.groupby(column).transform("size") < rates)
    data = Data(digest="", counts={split: {} for split in sizes})
    found = result(OWN, record={"config": Settings.of(claims.shipped_config(config)), "data": data})
    vars(found)["hits"] = hits
    return found


CLAIMS_OF_RATES = [claim for claim in claims.catalogue().claims if claim.kind == "rates"]


@pytest.mark.parametrize("claim", CLAIMS_OF_RATES, ids=lambda claim: claim.source)
def test_a_copy_of_the_published_rates_reproduces_every_claim_of_rates(claim):
    results = {config: as_published(config, claim.method) for config, _ in claim.own_places}
    assert find(claim, Evidence(claim.own_places, results)).verdict == REPRODUCED


def test_a_control_reproduces_no_rate_that_it_misses_by_ten_points():
    outcomes = []
    for claim in (one for one in CLAIMS_OF_RATES if one.chapter == "4"):
        (config,) = claim.own
        for method, control in product(claim.method, ["euclidean", "correlation"]):
            stored = Result(CHECKOUT / "results" / config)
            stored.hits[f"hit:{method}"] = stored.hits[f"hit:{control}"]
            alone = claim.model_copy(update={"method": [method]})
            finding = find(alone, Evidence(claim.own_places, {config: stored}))
            if any(abs(cell.gap) >= 10 for cell in finding.cells):
                outcomes.append(finding.verdict)
    assert len(outcomes) >= 20
    assert REPRODUCED not in outcomes


@pytest.mark.parametrize(
    ("misses", "verdict"), [(0, REPRODUCED), (69, REPRODUCED), (72, CONTRADICTED)]
)
def test_a_count_decides_against_a_published_rate_on_the_same_probes(misses, verdict):
    """BOF+SVM's published 91.8 leaves 71 of the 864 answers wrong."""
    own = as_published("kth_schuldt", [])
    own.hits["hit:gpm"] = 1 * (own.hits.index >= misses)
    claim = Claim(says="", source="", kind="beats_quoted", method="gpm", rivals="bof-svm", own=[])
    assert find(claim, Evidence([Place.of("kth_schuldt")], {"kth_schuldt": own})).verdict == verdict


@pytest.mark.parametrize(
    ("flawed_draws", "verdict"), [(0, REPRODUCED), (2, INCONCLUSIVE), (10, CONTRADICTED)]
)
def test_a_miss_is_not_every_probe(flawed_draws, verdict):
    own = result("pie_karcher", record={"substitute": {}}, a=100)
    own.hits.loc[own.hits.drop_duplicates("repeat").index[:flawed_draws], "hit:a"] = 0
    assert word([own], "perfect", "a", own="pie_karcher") == verdict


@pytest.mark.parametrize("mark", ["substitute", "partial"])
def test_a_reduced_copy_is_only_a_stand_in(mark):
    marks = {"substitute": {"subset5": ["crops"]}, "partial": {"subset5": "1 of 2"}}
    copy = result(OWN, record={mark: marks[mark]}, geodesic=90, naive=60)
    keys = {"method": "geodesic", "rivals": "naive"}
    verdict = judged([copy], **keys)
    assert (str(verdict.words), str(verdict.stand_in)) == (AWAITING, "agrees")
    assert f"{mark} data" in verdict.evidence
    assert word([copy], own=f"{OWN}/subset4", **keys) == REPRODUCED


@pytest.mark.parametrize(
    ("rates", "stand_in"),
    [
        ({"geodesic": 95, "naive": 40}, "agrees"),
        ({"geodesic": 40, "naive": 95}, "disagrees"),
        ({"geodesic": 80, "naive": 79}, "inconclusive"),
        ({"geodesic": 95, "naive": 40, "correlation": 95}, "uninformative"),
    ],
)
def test_a_stand_in_never_changes_the_verdict(rates, stand_in):
    keys = {"method": "geodesic", "rivals": "naive", "stand_ins": OTHER}
    own, other = result(OWN, geodesic=90, naive=60), result(OTHER, **rates)
    for results, verdict in (([other], AWAITING), ([own, other], REPRODUCED)):
        found = judged(results, **keys)
        assert (str(found.words), str(found.stand_in)) == (verdict, stand_in)


@pytest.mark.parametrize(("rival", "stand_in"), [(40, "mixed"), (95, "disagrees")])
def test_stand_ins_that_differ_are_mixed_only_if_one_agrees(rival, stand_in):
    results = [result(OTHER, a=95, b=rival), result("msr_depth", a=40, b=95)]
    found = judged(results, method="a", rivals="b", stand_ins=[OTHER, "msr_depth"])
    assert str(found.stand_in) == stand_in


@pytest.mark.parametrize(
    ("kind", "rival", "verdict"),
    [
        ("keeps_up", 50, REPRODUCED),
        ("keeps_up", 85, INCONCLUSIVE),
        ("keeps_up", 100, CONTRADICTED),
        ("same", 80, REPRODUCED),
        ("same", 75, INCONCLUSIVE),
        ("same", 50, CONTRADICTED),
    ],
)
def test_a_claim_of_no_great_difference_needs_an_interval_within_it(kind, rival, verdict):
    found = judged([result(OWN, a=80, b=rival)], kind, "a", rivals="b", within=5)
    assert str(found.words) == verdict


@pytest.mark.parametrize(("published", "verdict"), [(500, CONTRADICTED), (20, REPRODUCED)])
def test_the_speed_up_of_the_search_is_counted(published, verdict):
    (claim,) = (one for one in claims.catalogue().claims if one.published == 500)
    finding = speed.judge(claim.model_copy(update={"published": published}))
    assert finding.verdict == verdict
    assert 14 <= int(re.search(r"needs (\d+) times fewer", finding.text)[1]) <= 20


def test_the_time_of_a_match_is_the_users_own_and_is_not_judged(monkeypatch):
    assert "on our machine" in speed.match_time(Path("results"))
    monkeypatch.setattr(timing, "MATCHES", 1)
    timing.measure_once(Path("results"))
    assert "on your machine" in speed.match_time(Path("results"))
    assert not any(" ms" in claim.says for claim in claims.catalogue().claims)


def test_the_mathematical_statements_hold():
    statements = [claim for claim in claims.catalogue().claims if claim.is_mathematical]
    assert len(statements) >= 10
    assert {identities.check(one).verdict for one in statements} == {REPRODUCED}


def test_a_false_statement_is_contradicted(monkeypatch):
    claim = next(claim for claim in claims.catalogue().claims if claim.is_mathematical)
    monkeypatch.setattr(identities, claim.method[0], lambda random: (1, 1.001))
    assert identities.check(claim).verdict == CONTRADICTED


def test_the_mutual_information_is_half_of_the_misprinted_sum(random):
    """Equation (A.31), for Gaussian variables."""
    x, y = random.normal(size=(2, 12, 4))
    both = np.hstack([x, y])
    logdet = [np.linalg.slogdet(m.T @ m).logabsdet for m in (x, y, both)]
    printed = -np.log(np.sin(principal_angles(x, y)) ** 2).sum()
    assert (logdet[0] + logdet[1] - logdet[2]) / 2 == pytest.approx(printed / 2)


def test_a_method_can_be_its_own_rival_on_other_splits_of_the_same_probes():
    (claim,) = (one for one in claims.catalogue().claims if "falls on Yale B" in one.says)
    falling = result("yaleb_training", novelty=(90, 90, 90, 50, 50, 50))
    found = verdicts.judged(claim, {"yaleb_training": falling})
    assert found.words.as_printed == REPRODUCED
    assert "90.0 against 50.0 for novelty with subset 5" in found.evidence


def test_the_catalogue_is_whole_sentences_about_experiments_that_reproduce_runs():
    catalogue, order = claims.catalogue().claims, list(claims.experiments())
    assert len({claim.says for claim in catalogue}) == len(catalogue) >= 38
    for claim in catalogue:
        assert re.fullmatch(r"[A-Z].{20,}\.", claim.says)
        assert {place.config for place in (*claim.own_places, *claim.stand_in_places)} <= set(order)
    assert {name for spec in tables.dissertation().values() for name in spec.configs} <= set(order)
    assert {name for name in shipped.names("configs") if name.endswith("_swapped")} <= set(order)


def test_the_stored_results_give_the_verdicts_that_the_docs_quote(graslab):
    table = read_csv(graslab("table", "claims", "--format", "csv").out)
    assert " ".join(table) == "claim source verdict evidence stand_in as_printed alternative"
    is_computed = table["evidence"].str.startswith("Computed on random values")
    columns = {"Mathematical statements": table["verdict"][is_computed]}
    table = table[~is_computed]
    columns |= {
        "As printed": table["as_printed"],
        "In the alternative reading": table["alternative"],
    }
    page = (CHECKOUT / "docs/reproduction.md").read_text("utf-8")
    for row in table[table["verdict"] != AWAITING].itertuples():
        assert f"| {row.claim} | {row.source} | {row.as_printed} | {row.alternative} |" in page
    for document in (page, (CHECKOUT / "README.md").read_text("utf-8")):
        for title, column in columns.items():
            counts = [str(sum(column == word)) for word in verdicts.VERDICTS]
            assert f"| {title} | {' | '.join(counts)} |" in document
    evidence = table.set_index("claim")["evidence"]["CGHP beats the novelty filter on Yale B."]
    for part in ("Yale B", "cghp scores 88.8 against 33.7 for novelty", "+55.1, 95%"):
        assert part in evidence


def test_the_table_opens_with_the_decided_claims_and_groups_the_others(graslab):
    brief, whole = (graslab("table", "claims", *more).out for more in ([], ["--all"]))
    decided, waiting = "CSQ beats the geodesic and naive", "GRM-Local beats GRM-Holistic."
    assert len(brief.splitlines()) <= 90
    assert re.search(rf"(?s){decided}.*the original FERET data +\d+", brief)
    assert waiting not in brief
    assert whole.index(decided) < whole.index("GPM beats GM on the") > whole.index(waiting)


def test_neither_synthetic_data_nor_other_settings_decide_a_claim(graslab, generated):
    graslab("run", "pie_separability", "--data", generated, "--set", "sweep.size=[8x8]")
    graslab("run", OWN, "--synthetic", "--set", "methods=[csq]")
    shutil.copytree(f"results/synthetic/{OWN}", f"results/{OWN}")
    outcome = graslab("table", "claims", "--own", "--format", "csv")
    table = read_csv(outcome.out)
    needs_data = ~table["evidence"].str.startswith(("Computed on random", "Counted from"))
    assert set(table["verdict"][needs_data]) == {AWAITING}
    assert f"earlier release: pie_separability, {OWN}" in outcome.err
    assert not set(verdicts.usable(ResultsStore.open(Path("results")))[OWN].summary["marks"]) - {""}


def test_reproduce_first_says_what_will_run_and_for_how_long(graslab, generated, monkeypatch):
    assert "data fetch" in graslab("reproduce", code=2).err
    shutil.copytree(generated / "yaleb", "data/yaleb")
    assert "yaleb (384 of 2414 samples)" in graslab("reproduce", code=2).err
    monkeypatch.setitem(DATASETS, "yaleb", replace(DATASETS["yaleb"], samples=384))
    out = graslab("reproduce", "--dry-run").out
    assert re.match(r"5 experiments will run, in about \d+ (s|min) with 1 worker", out)
    assert OWN in out
    assert "kth (missing)" in " ".join(out.split())
    assert not Path("results").exists()


def test_reproduce_runs_the_main_tables_unless_all_is_asked_for(graslab, generated, monkeypatch):
    for name, samples in {"kth": 72, "kth_windows": 72}.items():
        monkeypatch.setitem(DATASETS, name, replace(DATASETS[name], samples=samples))
    shutil.copytree(generated / "kth", "data/kth")
    main, whole = (graslab("reproduce", "--dry-run", *more).out for more in ([], ["--all"]))
    assert re.findall(r"^kth_\w+", main, re.M) == [
        "kth_windows",
        "kth_schuldt_hand",
        "kth_loo_hand",
    ]
    assert "With --all, 6 more experiments" in main
    assert re.search(r"(?s)kth_loo_hand.*kth_loo_rivals", whole)
    shutil.rmtree("data/kth/lui_annotations")
    assert reproducing.agenda(Path("data")).lacking["kth_windows"] == "missing"
    assert not reproducing.agenda(Path("data")).ready


def pair(measured, published, probes=1000, rounding=0.5):
    rate = Proportion(measured / 100, Precision(probes, np.inf))
    return RatePair("m", "all", rate, Quoted(published, rounding), probes)


@pytest.mark.parametrize(
    ("measured", "probes", "is_close"),
    [
        (53, 1000, True),
        (53.1, 1000, False),
        (46.9, 1000, False),
        (55.5, 40, True),
        (55.6, 40, False),
    ],
)
def test_a_rate_is_close_within_three_points_or_two_probes_and_the_rounding(
    measured, probes, is_close
):
    assert pair(measured, 50, probes).is_close == is_close


@pytest.mark.parametrize(("beyond", "differs"), [(0.49, False), (0.51, True)])
def test_a_rate_differs_only_beyond_the_published_ones_rounding(beyond, differs):
    low, high = pair(50, 0).measured.interval(0.05)
    assert pair(50, 100 * high + beyond).differs_significantly(0.05) == differs
    assert pair(50, 100 * low - beyond).differs_significantly(0.05) == differs


@pytest.mark.parametrize(
    ("rates", "counts", "is_mixed"),
    [
        (
            (50, 51, 60, 46, 20, 21, 22),
            "2 close, 1 higher, 4 lower; 4 significantly",
            True,
        ),
        ((60, 20), "1 higher, 1 lower; 2 significantly", False),
        ((50, 51), "2 close", False),
    ],
)
def test_a_finding_counts_its_rates(rates, counts, is_mixed):
    finding = findings._closeness([pair(rate, 50) for rate in rates])
    assert finding.text.startswith(f"{len(rates)} rates are compared ({counts});")
    assert finding.is_mixed == is_mixed
    assert findings._closeness([pair(52, 50)]).text == (
        "the rate is 52.0 against a published 50 for m on all (+2.0 points, +20 of 1000 probes)"
    )


def contest(wins, losses, published=None):
    lead = Difference(wins / 400, losses / 400, Precision(400, np.inf))
    return findings.Contest("m", "r", (0.8, 0.7), lead, published and Quoted(published, 1))


@pytest.mark.parametrize(
    ("wins", "losses", "is_ahead", "is_refuted"),
    [(30, 15, True, False), (25, 15, False, False), (15, 25, False, False), (15, 30, False, True)],
)
def test_only_a_significant_difference_decides_a_contest(wins, losses, is_ahead, is_refuted):
    found = contest(wins, losses)
    assert (found.is_ahead(), found.is_refuted(0.05)) == (is_ahead, is_refuted)


@pytest.mark.parametrize(("beyond", "is_refuted"), [(0.99, False), (1.01, True)])
def test_a_published_lead_is_refuted_beyond_the_interval_and_its_rounding(beyond, is_refuted):
    low, high = contest(25, 15).interval()
    assert contest(25, 15, high + beyond).is_refuted(0.05) == is_refuted
    assert contest(25, 15, low - beyond).is_refuted(0.05) == is_refuted
    assert not contest(60, 15, 90).is_refuted(0.05)


def test_a_contest_gives_its_rates_lead_interval_and_test():
    one = contest(25, 15, 4)
    text = "70.0 for r (+2.5, 95% interval -0.7 to +5.6; p = 0.15; published +4.0)"
    assert findings._of_contests([one], [False], [False]).text == f"m scores 80.0 against {text}"
    assert findings._of_contests([one] * 4, [True] * 4, [False] * 4).text.count(text) == 4
    many = findings._of_contests([contest(60, 15)] * 4 + [one], [True] * 4 + [False], [False] * 5)
    assert many.text.endswith(
        f"{text}, the best of 5 other methods; the claim holds against 4 of them"
    )


@pytest.mark.parametrize(
    ("percent", "count", "verdict"),
    [(100, 20, REPRODUCED), (50, 10, CONTRADICTED), (0, 0, CONTRADICTED)],
)
def test_separability_must_hold_in_every_draw(percent, count, verdict):
    claim = next(claim for claim in claims.catalogue().claims if claim.kind == "separable")
    place, *_ = claim.own_places
    stored = Result(CHECKOUT / "results" / place.config)
    vars(stored)["summary"] = stored.summary.assign(draws=20, separable=percent)
    claim = claim.model_copy(update={"method": claim.method[:1]})
    split = place.split or stored.summary["split"][0]
    finding = find(claim, Evidence([Place(place.config, split)], {place.config: stored}))
    assert f"in {count} of 20 draws, with {claim.method[0].partition(', ')[2]}" in finding.text
    assert (finding.verdict, finding.is_mixed) == (verdict, percent == 50)


def test_a_flawless_draw_is_counted():
    text = judged([result(OWN, a=(100, 100, 90))], "perfect", "a").own.printed.text
    probes = len(Result(CHECKOUT / "results" / OWN).hits)
    assert text == f"a misses 19 of {probes} probes, and is perfect in 0 of 1 draws"


def test_a_published_rate_is_as_rounded_as_the_finest_of_its_table():
    evidence = Evidence([Place(OWN, "")], {OWN: result(OWN)})
    assert evidence.published_cells("naive")["subset5"] == (60, 0.005)
    assert evidence.published_mean("naive") == pytest.approx((68.1767, 0.005), abs=1e-4)
    assert evidence.published_mean("unpublished") is None


def test_a_result_that_lacks_a_claims_rival_leaves_the_claim_waiting():
    """A config of an earlier release may have had fewer methods."""
    assert word([result(OWN, a=80)], "same", "a", rivals="b", within=5) == AWAITING


def test_the_dissertations_tables_are_brief_and_every_figure_has_a_name(graslab):
    brief = graslab("table").out
    assert len(brief.splitlines()) <= 250 < len(graslab("table", "--all").out.splitlines())
    titles = re.findall(r"^Table (\d\.\d+)\.", brief, re.M)
    assert titles == sorted(titles)
    assert {"4.1", "5.1", "6.2"} <= set(titles)
    assert {"4.3", "5.4", "5.8", "5.9", "6.7"} <= set(re.findall(r"\d\.\d+", brief))
