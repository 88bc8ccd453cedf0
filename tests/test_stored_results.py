"""The results that come with graslab still follow from its code, on the real data.

`tests/stored/trials.json` has a digest of each config's samples, labels and folds. After a change
that is meant to move some, renew it with `python -m tests.test_stored_results`.
"""

import json
import os
from itertools import chain

import pytest

import graslab as package
from graslab import digests
from graslab.config import loading
from graslab.methods import recommending
from graslab.methods.named import METHODS
from graslab.networks.network import Pretrained
from graslab.report import claims
from graslab.results.folders import Result
from graslab.results.record import FORMAT
from scripts.stored_results import RERUN_BY_CI, STORED, changed_hits, stored_names
from tests.conftest import CHECKOUT

TRIALS = CHECKOUT / "tests/stored/trials.json"
FLOORS = {
    "pie_protocol2": {"csq": [99.5] * 2},
    "yaleb_protocol3": {"csq": [99.1, 97.8, 85.7]},
    "yaleb_protocol4": {"csq": [95]},
    "yaleb_single_gallery": {"grm-plus": [97.5]},
    "muct": {"grm-holistic": [68], "grm-combined": [77]},
    "muct_plus": {"grm-plus": [96, 90]},
    "weizmann": {"gpm": [85]},
    "weizmann_plus": {"gpm-plus": [97.7]},
    "msr_depth": {"gpm-plus": [95]},
    "msr_skeleton": {"gpm-plus": [92.6]},
    "ucr_acsf1": {"gpm-plus": [87]},
    "ucr_osuleaf": {"gpm-plus": [94]},
    "stills_gt": {"image-plus": [70]},
    "stills_yale": {"image-plus": [97]},
    "stills_umist_sets": {"set-plus": [69]},
    "avletters": {"gpm-plus": [72, 49]},
    "eth80": {"chordal": [86], "projection-ridge": [92], "set-plus": [93.5]},
    "virus": {"set-plus": [78]},
    "muct_open": {"grm-plus": [96, 90]},
}


def digest_of(trials):
    def described(samples):
        return [(sample.name, sample.label, len(sample.sources)) for sample in samples]

    parts = []
    for trial in trials:
        folds = [(len(gallery), described(probes)) for gallery, probes in trial.folds()]
        parts.append((trial.split, described(trial.gallery), described(trial.training), folds))
    return digests.digest(parts)


def variants_of(name):
    wanted = RERUN_BY_CI[name].get("methods")
    return [v for v in loading.load(name).variants if not wanted or v.name in wanted]


def marks_for(name):
    steps = chain.from_iterable(variant.recipe.steps for variant in variants_of(name))
    return [pytest.mark.pretrained] * any(isinstance(step, Pretrained) for step in steps)


@pytest.mark.data
@pytest.mark.parametrize("name", stored_names())
def test_a_config_finds_the_samples_labels_and_folds_of_its_stored_result(name, real):
    trials, hits = package.trials(name, real), Result(STORED / name).hits
    asked = [p.label for t in trials for p in t.probes if p.label not in t.strangers]
    assert asked == hits["label"].tolist()
    assert digest_of(trials) == json.loads(TRIALS.read_text())[name]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.mark.data
@pytest.mark.parametrize("name", [pytest.param(n, marks=marks_for(n)) for n in RERUN_BY_CI])
def test_a_fresh_run_gets_the_same_probes_right_and_meets_its_targets(name, real, cache, tmp_path):
    fresh = package.run(name, real, overrides=RERUN_BY_CI[name], cache=cache, jobs=1)
    assert changed_hits(Result(tmp_path / "results" / name), Result(STORED / name)) == []
    rates = fresh.set_index("method")["rank1"]
    for method, floors in FLOORS.get(name, {}).items():
        assert (rates[[method]] >= floors).all()
    if name.endswith("_separability"):
        assert fresh.query("method == 'msm'")["separable"].tolist() == [100, 100]
    if name == "muct_open":
        assert (fresh["known_named"] >= [94, 80]).all()
        assert (fresh["strangers_accepted"] <= 8).all()
    if name == "pie_karcher":
        assert rates["karcher"] > rates["raw"]


def test_the_reruns_cover_every_method_of_the_papers_and_every_recommended_one():
    of_papers = {v.name for name in claims.experiments() for v in loading.load(name).variants}
    recommended = [*recommending.BY_KIND.values(), recommending.FOR_FACES]
    wanted = {*recommended, recommending.WITH_A_NETWORK} | (of_papers & METHODS.keys())
    assert FLOORS.keys() <= RERUN_BY_CI.keys()
    assert wanted - {variant.name for name in RERUN_BY_CI for variant in variants_of(name)} == set()


def test_a_changed_answer_is_noticed():
    stored, changed = Result(STORED / "weizmann"), Result(STORED / "weizmann")
    changed.hits.loc[:2, "hit:gpm"] ^= 1
    assert "gpm, person: 3 of 90 probes changed" in changed_hits(changed, stored)[0]


def test_every_stored_result_is_in_the_current_format():
    assert {Result(STORED / name).record.format for name in stored_names()} == {FORMAT}


if __name__ == "__main__":
    data = os.environ["GRASLAB_DATA"]
    found = {name: digest_of(package.trials(name, data)) for name in stored_names()}
    TRIALS.write_text(json.dumps(found, indent=1) + "\n")
