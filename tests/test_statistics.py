"""Intervals and paired tests, against exact formulas and by simulation."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import beta, binomtest, norm, t

from graslab.evaluation.statistics import difference, friedman, proportion
from tests.conftest import write_config
from tests.simulation import Layout, Spread, comparisons, coverage

YALE_SUBSET_5, WEIZMANN = Layout(people=10, conditions=19), Layout(9, 1, takes=10)
CASES = [(YALE_SUBSET_5, Spread(0.5, 1.5)), (WEIZMANN, Spread(1, 0))]


@pytest.mark.parametrize(("right", "n"), [(0, 10), (3, 10), (175, 190), (120, 120)])
def test_for_independent_probes_the_interval_is_wilsons(right, n):
    expected = binomtest(right, n).proportion_ci(method="wilson")
    found = proportion(1.0 * (np.arange(n) < right), np.arange(n), [np.arange(n)])
    assert_allclose(found.interval(), expected, atol=1e-9)


@pytest.mark.parametrize(("wins", "losses"), [(8, 2), (0, 6), (3, 3), (0, 0), (27, 1)])
def test_for_independent_probes_the_test_is_mcnemars(wins, losses):
    a = np.repeat([1, 0, 1], [wins, losses, 20])
    b = np.repeat([0, 1, 1], [wins, losses, 20])
    expected = binomtest(wins, wins + losses).pvalue if wins + losses else 1
    assert difference(a, b).p == pytest.approx(expected)


def test_the_design_effect_is_that_of_a_literal_jackknife(random):
    people = np.repeat(np.arange(8), np.arange(20, 28))
    a, b = (random.random(len(people)) < chance for chance in (people / 8, 0.5))
    lead = 1.0 * a - b
    without = np.array([lead[people != person].mean() for person in range(8)])
    variance = np.sum((without - lead.mean()) ** 2)
    assert difference(a, b, [people]).precision == pytest.approx((lead.var() / variance, 7))


def test_draws_that_repeat_the_probes_are_no_new_evidence():
    a, b, probes = np.array([1] * 9 + [0] * 3), np.array([0] * 8 + [1] * 3 + [0]), np.arange(12)
    many_a, many_b, repeated = (np.tile(values, 5) for values in (a, b, probes))
    assert proportion(many_a, repeated).interval() == pytest.approx(
        proportion(a, probes).interval()
    )
    assert difference(many_a, many_b, [repeated]).p >= difference(a, b).p


@pytest.mark.parametrize("rate", [0.8, 0.92])
@pytest.mark.parametrize("case", CASES)
def test_an_interval_covers_the_rate_where_probes_share_people_and_conditions(case, rate, random):
    assert coverage(random, *case, rate, rounds=1500) >= 0.93
    assert coverage(random, *case, rate, rounds=300, allow=False) < 0.88


@pytest.mark.parametrize("case", CASES)
def test_a_paired_test_keeps_its_level_there_and_can_still_reject(case, random):
    assert comparisons(random, *case, rates=(0.7, 0.7), rounds=1000)[0] <= 0.07
    assert comparisons(random, *case, rates=(0.7, 0.7), rounds=300, allow=False)[0] > 0.12
    rejected, covered = comparisons(random, *case, rates=(0.9, 0.4), rounds=1000)
    assert rejected > 0.7
    assert covered >= 0.93


def test_no_test_across_data_sets_is_offered_that_cannot_succeed(random):
    assert friedman(random.random((2, 3)))[1:] == (None, None)
    assert friedman(random.random((2, 20))).critical_difference is None
    assert None not in friedman(random.random((8, 3)))


def test_a_run_allows_for_the_people_in_a_manifest_and_says_so(graslab, faces):
    files = sorted(faces.rglob("*.png"))
    rows = [f"{path},{path.parent.name},{path.stem}" for path in files]
    Path("m.csv").write_text("\n".join(["path,label,person", *rows]))
    protocol = "{dataset: manifest, path: m.csv, leave_out: sample%s}"
    shared = graslab("run", write_config("shared", protocol=protocol % "")).out
    alone = graslab("run", write_config("alone", protocol=protocol % ", clusters: []")).out
    assert "probes of the same person" in shared
    assert "probes of the same" not in alone
    wide, narrow = (pd.read_csv(f"results/{name}/summary.csv") for name in ("shared", "alone"))
    assert wide["ci_low"][0] < narrow["ci_low"][0] - 10
    hits = pd.read_csv("results/shared/hits.csv")
    assert hits["hit:correlation"].sum() == wide["correct"][0]
    assert hits["cluster:person"].tolist() == [0, 1, 2] * 4
    misspelt = write_config("bad", protocol=protocol % ", clusters: persn")
    assert "'clusters' names 'persn'" in graslab("run", misspelt, code=2).err


def test_a_condition_counts_by_default_where_it_has_six_values(graslab, faces):
    files = sorted(faces.rglob("*.png"))
    for count, is_allowed_for in ((5, False), (6, True), (7, True)):
        rows = [f"{path},{path.parent.name},{k % count}" for k, path in enumerate(files)]
        Path("m.csv").write_text("\n".join(["path,label,condition", *rows]))
        config = write_config(
            protocol="{dataset: manifest, path: m.csv, leave_out: sample, copies: allowed}"
        )
        assert ("probes of the same condition" in graslab("run", config).out) == is_allowed_for


def test_a_mark_belongs_to_the_split_whose_data_it_concerns(graslab, generated):
    options = ["--data", generated, "--set", "methods=[csq]", "--set", "size=12x12"]
    assert "Substitute data in protocol4: " in graslab("run", "yaleb_ordering", *options).out
    marks = pd.read_csv("results/yaleb_ordering/summary.csv", index_col="split")["marks"]
    assert marks.str.contains("substitute").to_dict() == {"protocol3": False, "protocol4": True}


def test_the_interval_of_a_lead_is_bonett_and_prices():
    a, b = np.repeat([1, 0, 1], [9, 3, 28]), np.repeat([0, 1, 1], [9, 3, 28])
    wins, losses = 10 / 42, 4 / 42
    half = norm.ppf(0.975) * np.sqrt((wins + losses - (wins - losses) ** 2) / 42)
    assert_allclose(difference(a, b).interval(), wins - losses + np.array([-half, half]))
    assert difference(np.ones(3), np.zeros(3)).interval()[1] == 1
    assert difference(np.zeros(3), np.ones(3)).interval()[0] == -1


def test_two_ways_of_clustering_add_their_variances_and_pool_their_degrees_of_freedom(random):
    people, lights = np.divmod(np.arange(7 * 9), 9)
    a = random.random(63) < people / 5 + lights / 7 - 0.6
    b = random.random(63) < 0.1
    lead = 1.0 * a - b
    variances = [
        sum((lead[way != value].mean() - lead.mean()) ** 2 for value in set(way)) / lead.var()
        for way in (people, lights)
    ]
    total = sum(variances) - 1 / 63
    degrees = total**2 / (variances[0] ** 2 / 6 + variances[1] ** 2 / 8)
    found = difference(a, b, [people, lights])
    assert min(variances) > 1 / 63
    assert found.precision == pytest.approx((1 / total, degrees))
    assert found.precision.quantile(0.05) == pytest.approx(t.ppf(0.975, degrees))
    fewer, more = sorted([found.wins / total, found.losses / total])
    z = norm.ppf(beta.cdf(0.5, more, fewer + 1))
    assert found.p == pytest.approx(2 * t.cdf(z, degrees))


@pytest.mark.parametrize(("errors_a_person", "correlation"), [(0, 0.2), (2, 0.1), (8, 0.1)])
def test_few_errors_do_not_prove_that_a_persons_probes_are_independent(
    errors_a_person, correlation
):
    people, takes = np.divmod(np.arange(100), 10)
    found = proportion(1.0 * (takes >= errors_a_person), np.arange(100), [people])
    assert found.precision == pytest.approx((100 / (1 + 9 * correlation), 9))


def test_the_test_across_data_sets_gives_nemenyis_difference_and_the_exact_p():
    agreeing = friedman(np.tile([90, 80, 70], (4, 1)))
    assert agreeing.mean_ranks == [1, 2, 3]
    assert agreeing.critical_difference == pytest.approx(2.343 * np.sqrt(3 * 4 / (6 * 4)), abs=1e-3)
    assert agreeing.p == pytest.approx(1 / 6**3, abs=2e-3)
    assert friedman(np.ones((4, 3))).p == 1
    assert [friedman(np.tile([9, 8], (sets, 1))).p is None for sets in (5, 6)] == [True, False]
    assert friedman(np.tile([9, 8], (4, 1))).critical_difference == pytest.approx(0.98, abs=1e-3)
