import re
from pathlib import Path

import pytest

from graslab import steps
from graslab.config import loading as config
from graslab.config import shipped
from graslab.errors import UserError
from graslab.results.record import Settings
from tests.conftest import write_config


def test_the_schema_does_the_typing():
    protocol = "{dataset: pie, gallery: {lights: off, label: [0007, 0008, 0010]}}"
    loaded = config.load(write_config(methods="[karcher: {tolerance: 1e-3}]", protocol=protocol))
    assert loaded.variants[0].recipe.classify.tolerance == 0.001
    assert loaded.protocol.gallery["lights"].among == ["off"]
    assert loaded.protocol.gallery["label"].among == ["0007", "0008", "0010"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "protocol: muct\nmethods: [lbp]\nseed: 1\nseed: 2",
            "line 4: the key 'seed' is given twice",
        ),
        ("protocol: muct\nmethod: [lbp]", "line 2: unknown key 'method'. Did you mean 'methods'"),
        (
            "protocol: muct\nmethods:\n- lbp:\n    radios: 1",
            "line 4: lbp: unknown key 'radios'. Did you mean 'radius'",
        ),
        (
            "methods: [lbp]\nprotocol:\n  dataset: pie\n  draw:\n    galery: 1",
            "line 5: unknown key 'galery'. Did you mean 'gallery'",
        ),
        ("protocol: muct\nmethods: [lpb]", "line 2: unknown method 'lpb'. Did you mean 'lbp'"),
        ("protocol: muct\nmethods: [os:system]", "unknown method"),
        ("protocol: mukt\nmethods: [lbp]", "Did you mean 'muct'"),
        ("protocol: muct\nmethods: [lbp]\nparameters: {size: 32}", "WIDTHxHEIGHT"),
        (
            "protocol: muct\nmethods: [lbp]\nsweep: {k: [1]}",
            "line 3: no method here has the key 'k'",
        ),
        ("protocol: !!python/object/apply:os.getcwd []", "never imports code"),
        ("protocol: [muct\nmethods: [lbp]", "line 2: not valid YAML"),
        (
            "protocol: muct\nmethods:\n- x: {embed: spam, classify: gda}",
            "line 3: unknown step 'spam' for 'embed'. Did you mean 'span'",
        ),
        (
            "protocol: muct\nmethods:\n- x: {embed: vector, classify: dcc}",
            "line 3: x: DCC classifies subspaces, but Vector gives vectors",
        ),
        (
            "protocol: muct\nmethods:\n- gda: {embed: {span: {dimensoin: 2}}}",
            "Did you mean 'dimension'",
        ),
        ("", "expected 'key: value'"),
        ("a: " + "[" * 5000 + "]" * 5000, "past the limit"),
        ("a: &a [*a]", "past the limit"),
        (
            "a0: &a0 x\n" + "".join(f"a{k + 1}: &a{k + 1} [{f'*a{k},' * 9}]\n" for k in range(9)),
            "past the limit",
        ),
        ("#" * 300_000, "larger than the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_names_its_place(text, message):
    Path("bad.yaml").write_text(text)
    with pytest.raises(UserError, match=f"(?s)bad.yaml.*{re.escape(message)}"):
        config.load("bad.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_from_a_windows_editor(encoding):
    text = "title: Café\r\nprotocol: muct\r\nmethods:\r\n\t- lbp\r\n"
    Path("saved.yaml").write_bytes(text.encode(encoding))
    assert config.load("saved.yaml").title == "Café"


def test_the_most_specific_setting_wins():
    methods = "[msm, chordal: {dimension: 2}, other: {method: msm}]"
    extra = "parameters: {dimension: 5}\nsweep: {size: [8x8, 5x5]}"
    changes = ["other.dimension=7", "seed=3", "repeats=2"]
    loaded = config.load(write_config("c", methods, "eth80", extra), changes)
    found = [(v.name, v.recipe.embed.dimension, v.recipe.read.size[0]) for v in loaded.variants]
    assert found == [
        (n, d, s) for n, d in [("msm", 5), ("chordal", 2), ("other", 7)] for s in (8, 5)
    ]
    assert (loaded.seed, loaded.protocol.repeats) == (3, 2)
    assert {v.recipe.read.size for v in config.load("c.yaml", ["size=4x4"]).variants} == {(4, 4)}


def test_a_shipped_config_works_outside_the_checkout():
    assert Settings.of(config.load("feret_dup2")) == Settings.of(
        config.load("configs/feret_dup2.yaml")
    )
    with pytest.raises(UserError, match=r"--set kk=1: no method here has the key 'kk'"):
        config.load("feret_dup2", ["kk=1"])


def test_an_override_reaches_sweeps_and_splits():
    variant = config.load("feret_k", ["grm-holistic.k=8"]).variants[0]
    assert (variant.swept, variant.recipe.embed.k) == ({"k": "8"}, 8)
    assert config.load("weizmann_ablation", ["repeats=3"]).protocol.split("two-clips").repeats == 3


def test_merge_keys():
    methods = "[msm: &base {dimension: 2, size: 8x8}, chordal: {<<: *base, dimension: 3}]"
    second = config.load(write_config(methods=methods, protocol="eth80")).variants[1].recipe
    assert (second.embed.dimension, second.read.size) == (3, (8, 8))


def test_a_method_composed_of_named_steps():
    methods = """
    - mine: {features: [gradient], embed: {shifted-regions: {k: 4}}, classify: gda, ridge: 0.5}
    - other: {method: projection-ridge, embed: unfoldings, size: 9x9}
    - gpm"""
    path = write_config(methods=methods, protocol="muct")
    mine, other, gpm = (v.recipe for v in config.load(path, ["gpm.classify=nearest-mean"]).variants)
    assert mine.steps == [
        steps.Face(),
        steps.Gradient(),
        steps.ShiftedRegions(k=4),
        steps.GDA(ridge=0.5),
    ]
    assert other.steps == [steps.Pixels(size=(9, 9)), steps.Unfoldings(), steps.Ridge()]
    assert gpm.classify == steps.NearestMean()


def test_an_override_tunes_one_method():
    (gda, other) = config.load("eth80", ["methods=[gda, dcc]", "tune.gda.ridge=[1, 2]"]).variants
    assert (gda.tuned, other.tuned) == ({"ridge": ["1", "2"]}, {})


def test_other_methods_need_not_have_the_files_parameters():
    assert [v.name for v in config.load("eth80", ["methods=[oja]"]).variants] == ["oja"]
    with pytest.raises(UserError, match="no method here has the key 'dimension'"):
        config.load("eth80", ["methods=[oja]", "tune.dimension=[1, 2]"])


def test_the_quick_outline_of_each_shipped_config_is_what_loading_it_gives():
    for name in shipped.names("configs"):
        loaded = config.load(name)
        assert shipped.outline(name) == (loaded.title, loaded.datasets())
