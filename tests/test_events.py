"""Long recordings with marked events, and their timelines."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graslab as package
from graslab import limits
from graslab.datasets.synthetic.files import save, write
from graslab.errors import UserError
from graslab.evaluation.timeline_scores import Event, counts
from graslab.inputs.index import index
from graslab.inputs.reader_options import ReaderOptions
from graslab.methods.timelines import Segment
from graslab.results.folders import Result
from tests.conftest import gestures, read_csv

RATE, PERIODS = 50, {"wave": 25, "shake": 7, "tap": 4}
PLAN = [("none", 80), ("wave", 150), ("none", 70), ("tap", 40), ("none", 90), ("shake", 150)] * 2


def recording(random, person="ann", periods=PERIODS):
    """A label in each row."""
    labels = np.repeat(*zip(*PLAN, strict=True))
    steps = np.arange(len(labels))
    waves = np.sin(2 * np.pi * steps / pd.Series(labels).map(periods)).fillna(0)
    channels = {name: waves + random.normal(0, 0.1, len(steps)) for name in "xy"}
    return pd.DataFrame({"time (s)": steps / RATE, **channels, "label": labels, "person": person})


def marks(path, in_seconds=True):
    stops = np.cumsum([length for _, length in PLAN])
    table = pd.DataFrame({"path": path, "label": [label for label, _ in PLAN]})
    table["start"], table["end"] = np.r_[0, stops[:-1]], stops
    if in_seconds:
        table[["start", "end"]] /= RATE
    else:
        table["start"] += 1
    return table[table["label"] != "none"]


def write_people(random, drop=("person",)):
    tables = {name: recording(random, name) for name in ("ann", "bob", "cy")}
    for name, table in tables.items():
        write(Path(f"people/{name}.csv"), table.drop(columns=list(drop)).to_csv(index=False))
    return tables


def events_in(source, **options):
    found = index(Path(source), ReaderOptions(**options))
    return [(sample.label, np.round(sample.load(), 9).tolist()) for sample in found.samples()]


def test_every_way_to_mark_events_gives_the_same_samples(random):
    tables = write_people(random)
    expected = [
        (label, table[["x", "y"]][first - 1 : last].to_numpy().round(9).tolist())
        for table in tables.values()
        for _, label, first, last in marks("", in_seconds=False).to_numpy()
    ]
    assert events_in("people") == expected
    pd.concat(tables.values()).to_csv("all.csv", index=False)
    assert events_in("all.csv") == expected
    for in_seconds, columns in {True: ["time (s)", "x", "y"], False: ["x", "y"]}.items():
        for name, table in tables.items():
            write(Path(f"bare/{name}.csv"), table[columns].to_csv(index=False))
        pd.concat(marks(f"bare/{n}.csv", in_seconds) for n in tables).to_csv("m.csv", index=False)
        assert events_in("m.csv") == expected


def test_an_event_outside_its_recording_is_refused(random):
    write_people(random, ("person", "label"))
    marks("people/ann.csv").assign(end=500).to_csv("m.csv", index=False)
    with pytest.raises(UserError, match=r"hold an event from 1.6 to 500. It has 23.18 seconds"):
        events_in("m.csv")


def test_the_windows_of_one_event_never_meet(graslab, random):
    recording(random).drop(columns="person").to_csv("one.csv", index=False)
    graslab("init", "one.csv", "--out", "own.yaml", "--set", "window=1", "--set", "stride=0.5")
    graslab("run", "own.yaml", "--set", "methods=[gpm-plus]")
    said = pd.read_csv("results/own/predictions.csv")
    assert said["label"].value_counts().to_dict() == {"wave": 10, "shake": 10, "tap": 2}
    starts = [said[side].str.extract(r":(\d+)-")[0].astype(int) for side in ("probe", "match")]
    assert (abs(starts[0] - starts[1]) >= RATE).all()
    assert said["correct"].all()


def test_within_evaluates_each_person_on_their_own_samples(graslab, random):
    """Each has a code of their own, which tells nothing about another's."""
    codes = [dict(zip(PERIODS, np.roll([25, 7, 4], k), strict=True)) for k in range(3)]
    tables = [recording(random, f"p{k}", code) for k, code in enumerate(codes)]
    pd.concat(tables).to_csv("all.csv", index=False)
    rates = {}
    for rule in ("leave_out: person", "within: person, leave_out: sample"):
        protocol = f"{{dataset: file, path: all.csv, {rule}}}"
        Path("own.yaml").write_text(f"protocol: {protocol}\nmethods: [gpm-plus]")
        graslab("run", "own.yaml")
        (rates[rule],) = Result(Path("results/own")).summary[["n", "rank1"]].to_numpy().tolist()
    across, within = rates.values()
    assert across[1] < 50
    assert within == [18, 100]


def test_a_timeline_says_no_event_finds_brief_ones_and_is_scored(graslab, random):
    write_people(random)
    graslab("fit", "people", "--out", "own.model")
    recording(random).drop(columns="person").to_csv("new.csv", index=False)
    marks("new.csv").to_csv("truth.csv", index=False)
    for truth in ("truth.csv", "new.csv"):
        arguments = "new.csv", "--timeline", "--truth", truth, "--format", "csv"
        outcome = graslab("identify", "own.model", *arguments)
        said = list(read_csv(outcome.out)["label"])
        assert said == [label.replace("none", "no event") for label, _ in PLAN]
        (totals,) = (line for line in outcome.err.splitlines() if line.split()[:1] == ["all"])
        assert totals.count("100.0% of 6") == 2
        assert float(totals.split()[1].rstrip("%")) > 90

    model = package.load("own.model")
    model.remove("tap")
    assert {s.label for s in model.timeline("new.csv")} == {"no event", "wave", "shake"}


def test_rows_and_events_are_counted_as_by_hand():
    def segment(label, first, last):
        return Segment(*[None] * len(Segment._fields))._replace(
            label=label, first_frame=first, last_frame=last
        )

    said = [segment("a", 1, 10), segment("b", 11, 20), segment("a", 21, 30)]
    marked = [Event("a", 0, 8), Event("b", 19, 24)]
    assert counts(said, marked, has_background=True).sum().to_dict() == {
        "rows": 30,
        "right": 9,
        "marked": 2,
        "said": 3,
        "found": 1,
    }
    assert counts(said, marked, has_background=False).sum().to_dict() == {
        "rows": 13,
        "right": 9,
        "marked": 2,
        "said": 1,
        "found": 1,
    }


def test_events_of_a_video_are_its_frames(random):
    frames = np.concatenate(gestures(random, 0, 1))
    for k, frame in enumerate(frames):
        save(Path(f"film/{k:03d}.png"), frame)
    write(Path("m.csv"), "path,start,end,label\nfilm,1,20,a\nfilm,21,40,b\n")
    first, second = index(Path("m.csv"), ReaderOptions(kind="clip")).samples()
    assert np.array_equal(np.concatenate([first.load(), second.load()]), frames)


@pytest.mark.data
def test_hapt_events_are_named(graslab, real):
    graslab("run", "hapt", "--data", real, "--set", "methods=[gpm-plus]")
    assert Result(Path("results/hapt")).summary["rank1"][0] >= 96


def rows_in(model_file):
    """Every number that a model's file holds. Its recordings are packed as bytes."""
    with np.load(model_file) as arrays:
        held = [arrays[name] for name in arrays.files if not name.endswith(".json")]
    held += [
        a[: len(a) // 4 * 4].view(np.float32) for a in held if a.dtype == np.uint8 and a.ndim == 1
    ]
    return np.concatenate([np.float32(a).ravel() for a in held if a.dtype.kind == "f"])


def test_a_removed_class_leaves_none_of_its_rows_in_the_file(graslab, random):
    table = pd.concat(write_people(random).values())
    graslab("fit", "people", "--set", "background=none", "--out", "model")
    rows = {label: np.float32(own["x"]) for label, own in table.groupby("label")}
    assert np.isin(rows["wave"], rows_in("model")).all()
    graslab("remove", "model", "wave")
    assert np.isin(rows["wave"], rows_in("model")).mean() < 0.01  # which chance alone can match
    assert np.isin(rows["shake"], rows_in("model")).all()
    labels = {segment.label for segment in package.load("model").timeline("people/ann.csv")}
    assert labels == {"no event", "shake", "tap"}


@pytest.mark.parametrize("is_plain", [False, True])
def test_a_grown_model_of_events_has_the_timeline_of_a_fresh_one(random, is_plain):
    """What is added is a third recording, or else one plain file of a single event."""
    write_people(random, ("person", "label"))
    recording(random).drop(columns=["label", "person"]).to_csv("query.csv", index=False)
    old, new = pd.concat([marks("people/ann.csv"), marks("people/bob.csv")]), marks("people/cy.csv")
    if is_plain:
        pd.read_csv("people/cy.csv")[80:230].to_csv("wave.csv", index=False)
        new = pd.DataFrame({"path": ["wave.csv"], "label": "wave"})
    for name, table in {"old": old, "new": new, "both": pd.concat([old, new])}.items():
        table.to_csv(f"{name}.csv", index=False)
    settings = {"overrides": {"background": "none"}, "jobs": 1}
    package.fit("old.csv", **settings).save("model")
    package.fit("new.csv", add_to="model", jobs=1)
    grown, fresh = package.load("model"), package.fit("both.csv", **settings)
    found, expected = (pd.DataFrame(model.timeline("query.csv")) for model in (grown, fresh))
    pd.testing.assert_frame_equal(found, expected, atol=1e-3)
    assert set(found["label"]) == {"no event", *PERIODS}


@pytest.mark.parametrize(
    ("clock_start", "shift", "stated", "origin"),
    [(1.0, 0, None, "start"), (1.0, 1.0, "clock", "clock"), (1e6, 1e6, None, "clock")],
)
def test_marks_have_one_stated_origin(random, clock_start, shift, stated, origin):
    table = recording(random).drop(columns=["label", "person"])
    table.to_csv("long.csv", index=False)
    marks("long.csv").to_csv("m.csv", index=False)
    expected = events_in("m.csv")
    table["time (s)"] += clock_start
    table.to_csv("long.csv", index=False)
    marks("long.csv").eval(f"start = start + {shift}\nend = end + {shift}").to_csv("m.csv")
    assert events_in("m.csv", marks_from=stated) == expected
    assert index("m.csv", options=ReaderOptions(marks_from=stated)).options.marks_from == origin


def test_a_dropout_is_a_pause_that_is_neither_learnt_nor_labelled(random):
    tables = write_people(random)
    tables["ann"].loc[250:279, ["x", "y"]] = np.nan
    tables["ann"].drop(columns="person").to_csv("people/ann.csv", index=False)
    model = package.fit("people", jobs=1)
    query = recording(random).drop(columns=["label", "person"])
    query.loc[120:169, ["x", "y"]] = np.nan
    labelled = [
        row for s in model.timeline(query) for row in range(s.first_frame - 1, s.last_frame)
    ]
    assert labelled == [*range(120), *range(170, len(query))]


def test_the_limit_on_frames_is_on_a_clip_and_not_on_a_recording(random, monkeypatch):
    clips = gestures(random, 0, 1, 0, 1)
    length = len(clips[0])
    monkeypatch.setattr(limits, "CLIP_FRAMES", 2 * length)
    for k, frame in enumerate(np.concatenate(clips)):
        save(Path(f"long/{k}.png"), np.uint8(frame.clip(0, 255)))
    rows = [f"long,{k % 2},{k * length + 1},{(k + 1) * length}" for k in range(4)]
    write(Path("m.csv"), "\n".join(["path,label,start,end", *rows]))
    model = package.fit("m.csv", "gpm", jobs=1)
    assert model.timeline("long")[-1].last_frame == 4 * length
    with pytest.raises(UserError, match="past the limit"):
        model.predict("long")
