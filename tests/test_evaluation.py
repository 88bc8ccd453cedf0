from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from graslab.core.splits import training_sets
from graslab.errors import UserError
from graslab.evaluation import ranks, trials
from graslab.evaluation.dependence import Probes, shared_attributes
from graslab.evaluation.open_set import open_set_curve
from graslab.evaluation.protocol import Protocol
from graslab.inputs.groups import allowed, table_of
from graslab.inputs.index import Index
from graslab.steps import Scores

SAMPLES = pd.DataFrame(
    {
        "sample": f"{label}{k}",
        "label": label,
        "person": str(k % 3),
        "kind": "image",
        "path": Path(f"{label}{k}"),
    }
    for label in "abc"
    for k in range(6)
)


def design(seed=0, **settings):
    return trials.design(Protocol(dataset="x", **settings), {"x": Index(SAMPLES, [])}, seed)


@pytest.mark.parametrize(("expected", "is_short"), [(17, False), (18, False), (19, True)])
def test_only_fewer_samples_than_expected_are_partial_data(expected, is_short):
    shortfalls = design(leave_out="sample", expect={"probes": expected}).shortfalls
    assert list(shortfalls.values()) == (["18 of 19 probes"] if is_short else [])


@pytest.mark.parametrize(
    ("attribute", "values", "shared"),
    [
        ("recording", np.arange(18) // 2, ["recording"]),
        ("recording", np.arange(18), []),
        ("session", np.arange(18) % 6, ["session"]),
        ("session", np.arange(18) % 5, []),
    ],
)
def test_intervals_allow_for_shared_recordings_and_many_conditions(attribute, values, shared):
    table = SAMPLES.drop(columns="person").assign(**{attribute: values.astype(str)})
    protocol = Protocol(dataset="x", leave_out="sample")
    found = trials.design(protocol, {"x": Index(table, [])}, 0)
    assert shared_attributes(protocol, found) == shared


def test_a_probe_without_a_person_shares_none():
    people = ["ann", "", "", "ann", "bob", None]
    table = pd.DataFrame({"split": "", "repeat": 0, "probe": range(6), "cluster:person": people})
    (codes,) = Probes.of(table).shared
    assert pd.factorize(codes)[0].tolist() == [0, 1, 2, 0, 3, 4]


def test_ranks_by_hand():
    distances = np.array([[3, 1, 2, 5], [1, 4, 2, 3], [np.inf, 2, 1, 3], [1, 2, 3, 4]])
    ranking = ranks.rank(
        Scores(distances), np.array([0, 2, 0, ranks.ABSENT]), np.array([0, 1, 1, 2])
    )
    assert ranking.rank.tolist() == [2, 3, np.inf, np.inf]
    assert ranking.place.tolist() == [3, 3, np.inf, np.inf]
    assert ranking.match.tolist() == [1, 0, 2, 0]
    assert ranks.cmc(ranking.rank, np.array([1, 2, 3])).tolist() == [0, 0.25, 0.5]


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0]])
def test_ties_count_against_the_method(order):
    labels = np.array(order)
    ranking = ranks.rank(Scores(np.ones((3, 3))), labels, labels)
    assert ranking.rank.tolist() == [3, 3, 3]
    assert (labels[ranking.match] != labels).all()


def test_roc_and_separation(random):
    match, other = random.normal(0, 1, 3000).round(1), random.normal(2, 1, 5000).round(1)
    far, tar = ranks.roc(match, np.sort(other))
    expected = roc_auc_score([0] * 3000 + [1] * 5000, np.r_[match, other])
    assert np.trapezoid(tar, far) == pytest.approx(expected)
    assert ranks.equal_error_rate(far, tar) == pytest.approx(0.1587, abs=0.01)
    assert ranks.separation(np.array([1, 3]), np.array([2, 4, 5, 6])) == (-1, 0.25)
    assert ranks.equal_error_rate(*ranks.roc(np.array([1]), np.array([2]))) == 0


def test_draws_are_disjoint_and_seeded():
    settings = {"draw": {"gallery": 3, "probes": 2}, "repeats": 4, "sets": "label"}

    def draws(seed):
        return [str([s.sources for s in t.gallery]) for t in design(seed, **settings).trials]

    for trial in design(**settings).trials:
        for known, asked in zip(trial.gallery, trial.probes, strict=True):
            assert (len(known.sources), len(asked.sources)) == (3, 2)
            assert not set(known.sources) & set(asked.sources)
    assert len(set(draws(0))) == 4
    assert draws(0) == draws(0) != draws(1)


def test_leaving_out_a_person():
    (trial,) = design(leave_out="person").trials
    people = SAMPLES["person"].to_numpy()
    assert (allowed(trial.probes, trial.gallery) == (people[:, None] != people)).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "both the gallery and the probes"),
        ({"leave_out": "sample", "train": {"where": {"label": "a"}}}, "among its probes: a"),
        ({"gallery": {"person": "9"}}, "no gallery"),
        ({"gallery": {"persn": "1"}}, "Did you mean 'person'"),
    ],
)
def test_a_protocol_that_would_mislead_is_refused(settings, message):
    with pytest.raises(UserError, match=message):
        design(**settings)


def test_a_draw_never_cuts_one_of_the_datas_own_sets():
    (trial,) = design(sets="person", draw={"gallery": 2}).trials
    assert (len(trial.gallery), len(trial.probes)) == (6, 3)
    assert {len(unit.sources) for unit in (*trial.gallery, *trial.probes)} == {2}


def test_sets_that_share_a_person_never_meet():
    table = SAMPLES.assign(set=list("112233") * 3, person=list("xyyzvw") + list("pqrstu") * 2)
    (trial,) = trials.design(
        Protocol(dataset="x", leave_out="person"), {"x": Index(table, [])}, 0
    ).trials
    assert allowed(trial.probes, trial.gallery)[0, :3].tolist() == [False, False, True]
    assert table_of(trial.gallery).units[:3].tolist() == [0, 0, 1]


def test_shared_people_are_noticed_unless_they_are_the_classes():
    assert trials.shares_people(design(leave_out="sample").trials[0])
    assert not trials.shares_people(design(leave_out="person").trials[0])
    faces = {"x": Index(SAMPLES.assign(person=SAMPLES["label"]), [])}
    (trial,) = trials.design(Protocol(dataset="x", leave_out="sample"), faces, 0).trials
    assert not trials.shares_people(trial)
    assert len(set(table_of(trial.gallery).units)) == len(SAMPLES)


@pytest.mark.parametrize("people", [3, 25, 60])
def test_nobody_takes_part_in_their_own_choice(people):
    groups = np.arange(60) % people
    sets = training_sets(np.arange(60) % 2, groups, np.not_equal.outer(groups, groups))
    assert len(sets) == min(people, 10)
    assert sorted(row for rows, _ in sets for row in rows) == list(range(60))
    for rows, members in sets:
        assert not set(groups[rows]) & set(groups[members])


def test_a_label_is_selected_however_its_accents_are_spelt():
    table = SAMPLES.assign(label=SAMPLES["label"].replace("a", "Zoë B"))
    protocol = Protocol(dataset="x", leave_out="sample", probes={"label": "Zoe\u0308\u00a0B"})
    assert len(trials.design(protocol, {"x": Index(table, [])}, 0).trials[0].probes) == 6


def test_a_run_announces_how_often_it_must_train(graslab, generated):
    changes = ["--set", "draw=null", "--set", "leave_out=sample", "--set", "repeats=1"]
    said = graslab("run", "virus", "--data", generated, "--set", "methods=[dcc, msm]", *changes).err
    assert "dcc must train 20 more times" in said
    assert "msm must" not in said


def test_tuning_says_nothing_of_leaving_out_where_the_protocol_draws(graslab, generated):
    changes = ["methods=[dcc]", "tune.dimension=[2, 3]", "repeats=2", "size=8x8"]
    said = graslab("run", "virus", "--data", generated, *(f"--set={one}" for one in changes))
    assert "dimension=" in said.out
    assert "left out" not in said.err


def test_a_probe_without_a_value_shares_its_cluster_with_nobody():
    rows = {"split": "a", "repeat": 0, "probe": list("pqrsp")}
    probes = Probes.of(pd.DataFrame(rows | {"cluster:person": ["", None, "x", "x", ""]}))
    assert pd.factorize(probes.shared[0])[0].tolist() == [0, 1, 2, 2, 0]


def test_every_split_counts_alike_in_a_rate():
    probes = Probes.of(pd.DataFrame({"split": list("abbb"), "repeat": 0, "probe": list("pqrs")}))
    assert probes.rate(np.array([1, 0, 0, 1])).value == pytest.approx((1 + 1 / 3) / 2)


def test_of_classes_that_tie_the_first_wrong_one_is_the_answer():
    scores = Scores(np.array([[1.0, 1, 1, 2], [1, 1, 1, 2], [0, 1, 1, 2]]))
    assert ranks.rank(scores, np.array([0, 1, 0]), np.arange(4)).match.tolist() == [1, 0, 0]


def test_the_open_set_curve_accepts_at_most_its_share_of_impostors():
    known, is_right = np.array([0.5, 1, 2.5, 3.5, 9]), np.array([1, 1, 1, 0, 1], bool)
    shares = np.array([0, 0.24, 0.25, 0.5, 0.75, 1])
    found = open_set_curve(known, is_right, np.array([4.0, 2, 1, 3]), shares)
    assert found.tolist() == [0.2, 0.2, 0.4, 0.6, 0.6, 0.8]


@pytest.mark.parametrize(("probes", "is_large"), [(2**12, False), (2**12 + 1, True)])
def test_a_trial_is_large_beyond_32_million_pairs(probes, is_large):
    assert trials.Trial("", 0, (None,) * 2**13, (None,) * probes).is_large == is_large


def test_the_place_of_a_true_class_counts_every_nearer_sample():
    distances = np.array([[1.0, 2, 3, 4], [4, 1, 2, 3], [2, 1, 3, 4]])
    ranking = ranks.rank(Scores(distances), np.zeros(3, int), np.array([0, 1, 1, 1]))
    assert (ranking.place.tolist(), ranking.rank.tolist()) == ([1, 4, 2], [1, 2, 2])
