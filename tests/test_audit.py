"""No rate is flattered by neighbours, and what gives a class away is named."""

from base64 import b64encode
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graslab as package
from graslab.datasets.synthetic.files import save, write
from graslab.inputs import copies, leakage
from graslab.results.folders import Result
from tests.conftest import samples

CHANCE = 100 / 3


def windows(random, count=30, length=32, stride=4):
    noise = random.normal(size=(count * stride + length, 3)).cumsum(axis=0) / 4
    return np.stack([noise[k * stride :][:length] for k in range(count)])


def drift(random, count=30):
    return random.normal(size=(count, 32, 3)) + random.normal(size=(count, 1, 3)).cumsum(axis=0)


def offsets(random, count=30):
    return random.normal(size=(count, 32, 3)) + random.normal(0, 2, (5, 1, 3)).repeat(count // 5, 0)


def noise_of(kind, random):
    """Three classes that differ in nothing. Each is centred, as a drift would set it apart."""
    classes = [kind(random) for _ in range(3)]
    return np.concatenate([own - own.mean(axis=(0, 1)) for own in classes]), np.arange(3).repeat(
        len(classes[0])
    )


def run(graslab, source, method="gpm-plus", *settings):
    Path("own.yaml").unlink(missing_ok=True)
    graslab("init", source, "--out", "own.yaml", *settings)
    outcome = graslab("run", "own.yaml", "--set", f"methods=[{method}]")
    return " ".join(outcome.out.split()), Result(Path("results/own")).summary


def run_arrays(graslab, **arrays):
    np.savez("set.npz", **arrays)
    return run(graslab, "set.npz", "gpm-plus", "--set", "axes=sample,time,channel")


def test_recordings_are_found_along_the_whole_of_a_long_class(random):
    recordings = np.arange(2250) // 250
    X = random.normal(size=(2250, 8, 3)) + random.normal(0, 2, (9, 1, 3))[recordings]
    runs = leakage.run_groups(leakage.with_fingerprints(samples(X, "series", recordings // 3)))
    assert pd.factorize(pd.Series(runs))[0].tolist() == recordings.tolist()


@pytest.mark.parametrize("kind", [drift, offsets])
def test_noise_in_order_gets_a_range_that_reaches_down_to_chance(graslab, kind):
    rates = []
    for seed in range(2):
        X, y = noise_of(kind, np.random.default_rng(seed))
        text, summary = run_arrays(graslab, X=X, y=y)
        rates.append(summary["rank1"].to_numpy())
    apart, together = np.mean(rates, axis=0)
    assert apart < CHANCE + 15 < together
    assert summary["split"].tolist() == ["test, neighbours apart", "test, with neighbours"]
    lower, upper = rates[-1].round()
    assert f"Accuracy is {upper:.0f}% if each sample is independent" in text
    assert f"{lower:.0f}% if such neighbours were recorded together" in text
    assert "add 'neighbours: allowed'" in text


@pytest.mark.parametrize(
    "people", [{}, {"subject": np.arange(90) % 5}], ids=["alone", "with people"]
)
def test_shuffled_windows_are_found_by_their_shared_rows(graslab, random, people):
    X = np.concatenate([windows(random, 10) for _ in range(9)])
    order = random.permutation(90)
    text, summary = run_arrays(graslab, X=X[order], y=(np.arange(90) // 30)[order], **people)
    assert "90 of the 90 probes have a copy, a near copy or shared rows" in text
    assert summary["rank1"].item() < CHANCE + 15
    graslab("run", "own.yaml", "--set", "methods=[gpm-plus]", "--set", "copies=allowed")
    assert Result(Path("results/own")).summary["rank1"].item() > 90


def test_the_windows_of_one_recording_a_class_never_meet_those_that_they_overlap(graslab, random):
    X, y = noise_of(windows, random)
    assert run_arrays(graslab, X=X, y=y)[1]["rank1"].min() < CHANCE + 15


def test_a_real_signal_survives_and_named_groups_are_used(graslab, random):
    X, y = noise_of(offsets, random)
    X += 4 * np.sin(np.arange(32)[:, None] * (1 + y[:, None, None]) / 3)
    assert (run_arrays(graslab, X=X, y=y)[1]["rank1"] > 95).all()
    text, summary = run_arrays(graslab, X=X, y=y, groups=np.arange(90) // 6)
    assert len(summary) == 1
    assert "neighbours" not in text


def test_both_ends_of_a_range_keep_their_marks(graslab, random):
    X, y = noise_of(offsets, random)
    run_arrays(graslab, X=X, y=y)
    graslab("run", "own.yaml", "--set", "methods=[gpm-plus]", "--set", "expect.gallery=999")
    result = Result(Path("results/own"))
    assert result.summary["marks"].str.contains("partial data").tolist() == [True, True]
    assert list(result.record.selected.values()) == result.summary["chosen"].tolist()


def test_one_line_settles_that_order_means_nothing(graslab, random):
    X, y = noise_of(offsets, random)
    run_arrays(graslab, X=X, y=y)
    graslab("run", "own.yaml", "--set", "methods=[gpm-plus]", "--set", "neighbours=allowed")
    assert len(Result(Path("results/own")).summary) == 1


def test_a_burst_of_photos_is_one_occasion(graslab, random):
    for label, burst in np.ndindex(3, 5):
        scene = random.uniform(0, 235, (16, 16))
        for k in range(6):
            picture = (scene + random.uniform(0, 20, scene.shape)).astype(np.uint8)
            save(Path(f"photos/c{label}/IMG_{6 * burst + k:04d}.png"), picture)
    apart, together = run(graslab, "photos", "correlation")[1]["rank1"]
    assert apart < 70 < 99 < together


def test_independent_samples_raise_no_alarm(random):
    galleries = (
        samples(random.normal(size=(60, 16, 2)), "series", np.arange(60) // 20) for _ in range(100)
    )
    alarms = [any(leakage.run_groups(leakage.with_fingerprints(own))) for own in galleries]
    assert sum(map(bool, alarms)) <= 1


def test_overlaps_are_those_of_a_literal_search(random):
    series = [*windows(random, 6, 20, 7), *random.normal(size=(3, 20, 3))]
    literal = {
        (a, b)
        for a, b in np.ndindex(9, 9)
        for shift in range(1, 17)
        if np.array_equal(series[a][shift:], series[b][:-shift])
    }
    assert set(copies.overlapping(samples(series, "series"))) == literal != set()


def test_a_model_of_noise_stays_modest_also_when_saved(random):
    sureness = []
    for _ in range(3):
        (X, y), new = noise_of(offsets, random), offsets(random)
        models = [package.fit(X, y, kind="series", groups=g, jobs=1) for g in (None, range(90))]
        sureness.append([model.predict_proba(new).max(axis=1).mean() for model in models])
    apart, together = np.mean(sureness, axis=0)
    assert apart < together - 0.1
    models[0].save("noise.model")
    assert np.allclose(package.load("noise.model").predict_proba(new), models[0].predict_proba(new))


def write_noise(random, table_of):
    for label, k in np.ndindex(2, 14):
        write(Path(f"noise/c{label}/{k}.csv"), pd.DataFrame(table_of(label)).to_csv(index=False))


@pytest.mark.parametrize("cue", ["its length", "its padding", "the ignored column 'place'", ""])
def test_what_alone_gives_the_class_away_is_named(graslab, random, cue):
    def table_of(label):
        x = random.normal(size=random.integers(30, 34) + 20 * label * ("length" in cue))
        x[len(x) - 10 * label * ("padding" in cue) :] = 0
        return {"x": x, "place": ["home", "work"][label * ("place" in cue)]}

    write_noise(random, table_of)
    text, _ = run(graslab, "noise")
    assert (
        (f"{cue} alone predicts the class in 100%" in text)
        if cue
        else ("alone predicts" not in text)
    )


def test_picture_size_and_file_type_are_no_content(graslab, random):
    for label, k in np.ndindex(2, 12):
        picture = random.integers(0, 255, (16 + 8 * label,) * 2, np.uint8)
        save(Path(f"photos/c{label}/{k}.{('png', 'bmp')[label]}"), picture)
    text, _ = run(graslab, "photos", "correlation")
    assert "its file type alone predicts the class in 100%" in text
    assert "So does its picture size, in 100%" in text


def test_classes_recorded_at_two_rates_are_brought_to_one(graslab, random):
    def table_of(label):
        smooth = np.convolve(random.normal(size=415), np.hanning(16), "valid")
        return pd.DataFrame({"time (s)": np.arange(400) / 100, "x": smooth})[:: 1 + 3 * label]

    write_noise(random, table_of)
    text, summary = run(graslab, "noise")
    assert summary["rank1"][0] < 80
    assert "its length" not in text


def test_people_in_the_names_of_files_are_left_out(graslab, random):
    for label, person, take in np.ndindex(2, 3, 2):
        table = pd.DataFrame(random.normal(size=(30, 2)), columns=["x", "y"])
        write(Path(f"own/c{label}/subject0{person}_{take}.csv"), table.to_csv(index=False))
    graslab("init", "own", "--out", "own.yaml", "--kind", "series")
    assert "leave_out: person" in Path("own.yaml").read_text()


def test_a_query_with_a_dead_channel_is_named(random, caplog):
    X = random.normal(size=(8, 30, 3))
    model = package.fit(X, np.arange(8) % 2, kind="series", jobs=1)
    model.predict(X[:1] * [1, 0, 1])
    assert "its channel 2 never changes" in caplog.text


def test_all_methods_of_a_run_are_verified_by_class_if_one_is(graslab, random):
    np.savez("set.npz", X=random.normal(size=(24, 20, 2)), y=np.arange(24) % 3)

    def rate_of_dtw(methods):
        summary = run(graslab, "set.npz", methods, "--set", "axes=sample,time,channel")[1]
        return summary.set_index("method")["eer"]["dtw"]

    by_sample, by_class = rate_of_dtw("dtw"), rate_of_dtw("gpm-plus,dtw")
    with np.load(next(Path("results/own/distances").glob("dtw*"))) as stored:
        distances = np.where(np.eye(24, dtype=bool), np.inf, stored["distances"])
        is_own = np.equal.outer(stored["probe_labels"], np.unique(stored["gallery_labels"]))
        columns = np.equal.outer(np.unique(stored["gallery_labels"]), stored["gallery_labels"])
    nearest = np.column_stack([distances[:, own].min(axis=1) for own in columns])
    errors = [((nearest[is_own] > t).mean(), (nearest[~is_own] <= t).mean()) for t in nearest.flat]
    assert by_class == pytest.approx(100 * min(map(max, errors)), abs=2.1)
    assert by_class != by_sample


def test_uneven_classes_are_also_counted_alike_and_mistakes_are_shown(graslab, random):
    from sklearn.metrics import balanced_accuracy_score, f1_score

    text, summary = run_arrays(graslab, X=random.normal(size=(40, 20, 2)), y=np.arange(40) % 5 > 2)
    said = pd.read_csv("results/own/predictions.csv", dtype=str)
    pairs = said["label"], said["predicted"]
    assert summary["balanced"][0] == pytest.approx(100 * balanced_accuracy_score(*pairs), abs=0.01)
    assert summary["macro_f1"][0] == pytest.approx(
        100 * f1_score(*pairs, average="macro"), abs=0.01
    )
    assert "balanced accuracy" in text
    wrong = said[said["correct"] == "0"].sort_values("distance", key=pd.to_numeric).iloc[0]
    graslab("report", "own", "--out", "own.html")
    page = Path("own.html").read_text("utf-8")
    assert "the worst mistakes" in page
    assert wrong["match"] in page
    assert b64encode(Path("results/own/mistakes.png").read_bytes()).decode() in page
