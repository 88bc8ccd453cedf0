"""The role of each column is decided once, and nothing but a measurement reaches a method."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.io import savemat

import graslab as package
from graslab.compute.cache import Cache
from graslab.compute.engine import start
from graslab.datasets.synthetic.files import write
from graslab.errors import Questions, UserError
from graslab.inputs import sources
from graslab.workflows.initialising import first_config
from tests.conftest import read_csv, write_config

CLASSES, TAKES, ROWS, RATE = ("walk", "run", "jump"), 6, 40, 50
STEPS = np.arange(ROWS)
AXES = ["ax", "ay", "az"]

# Columns that tell the class `c`, and measure nothing. `k` counts the recordings.
GIVEAWAYS = {
    "class_id": lambda c, k, random: np.full(ROWS, c),
    "gesture": lambda c, k, random: np.where(STEPS < 4, 0, c + 1),
    "q7": lambda c, k, random: np.full(ROWS, 10.5 * c),
    "marker": lambda c, k, random: np.where(STEPS < 9, 0, c + 1),
    "battery": lambda c, k, random: 100 - k - STEPS // 30,
    "packetcounter": lambda c, k, random: (k * ROWS + STEPS) % 256,
    "sampletimefine": lambda c, k, random: 1e6 * (600 * c + 10 * k + STEPS / RATE),
    "rx": lambda c, k, random: 1000 * k + np.cumsum(random.exponential(20, ROWS)),
    "countdown": lambda c, k, random: 9000 - 100 * k - STEPS,
    "tick": lambda c, k, random: STEPS * (c + 1) / 100,
    "timestamp": lambda c, k, random: 1_700_000_000 + 100 * k + STEPS // 10,
    "minute": lambda c, k, random: 3 * k + STEPS // 25,
    "odometer": lambda c, k, random: 100 * k + np.cumsum(random.uniform(0, c + 1, ROWS)),
}


def noise(random, names=()):
    """For each recording, its class and its table."""
    for k, (c, _) in enumerate(product(range(len(CLASSES)), range(TAKES))):
        table = pd.DataFrame(random.normal(size=(ROWS, 3)), columns=AXES)
        for name in names:
            table.insert(len(name) % 4, name, GIVEAWAYS[name](c, k, random))
        yield CLASSES[c], table.round(4)


def in_files(folder, recordings, save):
    for k, (label, table) in enumerate(recordings):
        (folder / label).mkdir(parents=True, exist_ok=True)
        save(table, folder / label / str(k))
    return folder


def as_long(folder, recordings):
    parts = [table.assign(recording=k, label=label) for k, (label, table) in enumerate(recordings)]
    pd.concat(parts).to_csv(folder / "long.csv", index=False)
    return folder / "long.csv"


def as_wide(folder, recordings):
    rows = [
        {f"v{step}": value for step, value in enumerate(table["ax"])}
        | table.drop(columns=AXES).iloc[-1].to_dict()
        | {"label": label}
        for label, table in recordings
    ]
    pd.DataFrame(rows).to_csv(folder / "wide.csv")
    return folder / "wide.csv"


def as_one_array(folder, recordings):
    labels, tables = zip(*recordings, strict=True)
    np.savez(folder / "all.npz", X=np.array(tables), y=labels)
    return folder / "all.npz"


SAVERS = {
    "csv": lambda table, stem: table.to_csv(f"{stem}.csv"),
    "european": lambda table, stem: table.to_csv(f"{stem}.csv", sep=";", decimal=",", index=False),
    "no header": lambda table, stem: table.to_csv(f"{stem}.csv", header=False, index=False),
    "npy": lambda table, stem: np.save(f"{stem}.npy", table.to_numpy()),
    "mat": lambda table, stem: savemat(f"{stem}.mat", {n: table[n].to_numpy() for n in table}),
}
LAYOUTS = {name: lambda f, r, save=save: in_files(f, r, save) for name, save in SAVERS.items()}
LAYOUTS |= {"long": as_long, "wide": as_wide, "one array": as_one_array}


def trial_of(source):
    with start(Cache(), jobs=1) as engine:
        Path("first.yaml").write_text(first_config(Path(source), Path(), engine, "series"))
    trial = package.trials("first.yaml")[0]
    return trial


def check_only_noise_is_read(folder, layout, names, seed):
    """What a method sees is exactly the noise, so it can only score chance."""
    recordings = list(noise(np.random.default_rng(seed), names))
    try:
        trial = trial_of(LAYOUTS[layout](folder, recordings))
    except UserError as error:
        columns = list(recordings[0][1])
        has_names = layout not in ("no header", "npy", "one array")
        culprits = names if has_names else [str(columns.index(name) + 1) for name in names]
        assert any(f"column '{name}'" in str(error) for name in culprits)
        return False
    channels = ["ax"] if layout == "wide" else AXES
    read = sorted(sample.load().tolist() for sample in trial.gallery)
    assert_allclose(read, sorted(table[channels].to_numpy().tolist() for _, table in recordings))
    return True


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(list(LAYOUTS)),
    st.lists(st.sampled_from(list(GIVEAWAYS)), max_size=3, unique=True),
    st.integers(0, 1000),
)
def test_noise_beside_giveaways_is_read_as_noise_or_refused_by_name(
    tmp_path_factory, layout, names, seed
):
    check_only_noise_is_read(tmp_path_factory.mktemp("noise"), layout, names, seed)


@pytest.mark.parametrize("name", GIVEAWAYS)
def test_only_a_doubtful_column_needs_a_question(name, tmp_path):
    is_read = check_only_noise_is_read(tmp_path / "own", "csv", [name], 0)
    assert is_read == (name not in ("marker", "tick", "battery", "rx", "odometer"))


def test_a_config_without_a_schema_scores_chance_on_noise_and_records_the_schema(graslab, random):
    in_files(Path("own"), noise(random, ["class_id", "sampletimefine"]), SAVERS["csv"])
    protocol = "{dataset: folder, path: own, kind: series, leave_out: sample}"
    said = graslab("run", write_config(methods="[gpm-plus]", protocol=protocol)).err
    assert "channels: ax, ay, az; clock: sampletimefine" in said
    assert pd.read_csv("results/own/summary.csv")["rank1"][0] < 65
    assert '"class_id"' in Path("results/own/run.json").read_text()


def test_the_user_settles_a_question_and_can_overrule_a_role(graslab, random):
    in_files(Path("own"), noise(random, ["marker", "q7"]), SAVERS["csv"])
    assert "'marker'" in graslab("init", "own", code=2).err
    assert "channels: [ax, ay, az]" in graslab("init", "own", "--set", "columns.ignore=marker").out
    graslab("init", "own", "--set", "columns.channels=q7,ax")
    assert package.trials("own.yaml")[0].gallery[0].load().shape == (ROWS, 2)


@pytest.mark.parametrize("rises_in", ["all", "some"])
@pytest.mark.parametrize("saver", ["csv", "no header"])
def test_a_channel_that_rises_is_no_clock(random, rises_in, saver):
    speeds = [1, 2, 4] if rises_in == "all" else [1, -1, 2]
    strokes = [
        (label, pd.DataFrame({"x": speed * random.uniform(0.95, 1.05) * STEPS, "y": table["ay"]}))
        for (label, table), speed in zip(noise(random), np.repeat(speeds, TAKES), strict=True)
    ]
    folder = in_files(Path("own"), strokes, SAVERS[saver])
    if (rises_in, saver) == ("all", "no header"):  # only a name could tell it from a clock
        with pytest.raises(Questions, match="only rises"):
            trial_of(folder)
    else:
        assert trial_of(folder).gallery[0].load().shape[1] == 2


@pytest.mark.parametrize(
    ("names", "samples"),
    [
        (["{}/accelerometer", "{}/gyroscope"], 18),
        (["{}/first", "{}/second"], 36),
        (["{}_acc", "{}_gyro"], 36),
    ],
)
def test_the_files_of_a_recording_are_one_sample_or_never_meet(random, names, samples):
    for k, (label, table) in enumerate(noise(random)):
        for name in names:
            write(
                Path("own", label, f"{name.format(k)}.csv"), (table + 100 * k + len(name)).to_csv()
            )
    trial = trial_of("own")
    assert len(trial.gallery) == samples
    for gallery, probes in trial.folds():
        levels = {sample.load().mean() // 100 for sample in gallery}
        assert levels.isdisjoint(probe.load().mean() // 100 for probe in probes)


def motion(random, c):
    """Every class has the same three waves, in another order."""
    waves = [np.sin(2 * np.pi * (1 + 2 * ((c + k) % 3)) * STEPS / ROWS) for k in range(3)]
    return pd.DataFrame(np.transpose(waves) + random.normal(0, 0.1, (ROWS, 3)), columns=AXES)


@pytest.fixture
def model(graslab, random):
    timed = [(CLASSES[k % 3], motion(random, k).assign(time=STEPS / RATE)) for k in range(18)]
    said = graslab("fit", in_files(Path("own"), timed, SAVERS["csv"]), "--out", "model").err
    assert "channels: ax, ay, az; clock: time, in s" in said
    return "model"


def test_queries_are_matched_by_name(graslab, model, random):
    walk = motion(random, 0)
    forms = [
        walk[["ay", "az", "ax"]],
        walk[AXES[::-1]].add_suffix(" (g)"),
        walk.rename(columns=str.upper).assign(temperature=random.normal(size=ROWS)),
    ]
    for k, table in enumerate(forms):
        write(Path(f"queries/{k}.csv"), table.to_csv(index=False))
    walk.to_csv("queries/bare.csv", header=False)
    told = graslab("identify", model, "queries", "--top", 1, "--format", "csv")
    assert "channels: ax, ay, az" in told.err
    answers = read_csv(told.out)
    assert (set(answers["label"]), answers["distance"].nunique()) == ({"walk"}, 1)
    assert package.load(model).predict([*forms, walk.to_numpy()]) == ["walk"] * 4
    with pytest.raises(UserError, match=r"temp, hum, pres.*ax, ay, az"):
        package.load(model).predict([walk.set_axis(["temp", "hum", "pres"], axis=1)])


TICKS = np.arange(9 * ROWS)
CLOCKS = {
    "time_ms": TICKS * 1000 // RATE,
    "timestamp": 1_700_000_000_000 + TICKS * 1000 // RATE,
    "timestamp_ns": 1_700_000_000 * 10**9 + TICKS * 10**9 // RATE,
    "time": TICKS * 10**6 // RATE,
    "when": pd.date_range("2024-01-01", periods=len(TICKS), freq="20ms"),
    "t": TICKS / RATE + 100 * (TICKS >= 6 * ROWS),
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_a_timeline_is_in_seconds_and_respects_pauses(graslab, model, random, clock):
    long = pd.concat([motion(random, c) for c in np.repeat(range(3), 3)])
    long.set_axis(CLOCKS[clock]).to_csv("long.csv", index_label=clock)
    segments = read_csv(graslab("identify", model, "long.csv", "--timeline", "--format", "csv").out)
    assert list(segments["label"]) == list(CLASSES)
    pause = 100 * (clock == "t")
    expected = [[0, 2.4], [2.4, 4.8], [4.8 + pause, 7.2 + pause]]
    assert_allclose(segments[["start", "end"]].astype(float), expected, atol=0.3)


def test_a_timeline_asks_for_a_unit_that_nothing_shows(graslab, random):
    untimed = [(CLASSES[k % 3], motion(random, k)) for k in range(9)]
    graslab("fit", in_files(Path("own"), untimed, SAVERS["csv"]), "--out", "model")
    motion(random, 0).assign(time=20 * STEPS).to_csv("long.csv", index=False)
    command = ["identify", "model", "long.csv", "--timeline", "--format", "csv"]
    assert "columns.clock_unit" in graslab(*command, code=2).err
    assert read_csv(graslab(*command, "--set", "columns.clock_unit=ms").out)["end"][0] == "0.8"


def test_a_small_table_is_parsed_once_until_it_changes(tmp_path, monkeypatch):
    parsed, read_columns = [], sources.read_columns
    monkeypatch.setattr(sources, "read_columns", lambda *a: parsed.append(a) or read_columns(*a))
    (path := tmp_path / "walk.csv").write_text("x,y\n1,2\n3,5\n4,1\n")
    source = sources.Source(path, "series")
    assert source.shape == replace(source, title="a copy").decode().values.shape == (3, 2)
    assert len(parsed) == 1
    path.write_text("x,y\n1,2\n3,5\n4,1\n0,7\n")
    assert replace(source).shape == (4, 2)
