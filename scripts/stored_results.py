"""Check the results under results/ against fresh runs on real data, or renew them.

    python scripts/stored_results.py                 rerun those that CI leaves out, and compare
    python scripts/stored_results.py --all           rerun every one
    python scripts/stored_results.py NAME...         rerun these
    python scripts/stored_results.py --renew NAME... rerun these, and store what they give

The data sets are in $GRASLAB_DATA. Fresh results stay in results/.fresh, where a rerun resumes.
"""

import argparse
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

import graslab
from graslab.report.confusion import LABELLED
from graslab.results.folders import Result
from graslab.results.record import HIT

STORED = Path(__file__).parent.parent / "results"
# Another processor may round a pixel the other way, and so change the answer for a probe or two.
TOLERATED_PROBES, TOLERATED_SHARE = 2, 0.002

ALIGNERS = ["brute-force", "tangent-one-sided", "tangent-two-sided"]
# What CI reruns, with the overrides that shorten a config. Together they cover every method of the
# two papers, and every recommended method.
RERUN_BY_CI: dict[str, dict[str, object]] = {
    "muct_baselines": {"splits": ["viewpoint"], "methods": ALIGNERS},
    "weizmann_others": {"methods": ["bof-svm", "lf-svm", "stip-nmf"]},
    "weizmann_plus": {},
    "weizmann_rivals": {"methods": ["stip-svm", "stip-plsa"]},
    "weizmann": {},
    "kth_small_schuldt_hand": {},
    "msr_depth": {"methods": ["gpm-plus"]},
    "msr_skeleton": {},
    "msr_skeleton_arma": {},
    "avletters": {"methods": ["gpm-plus"]},
    "hapt": {},
    "muct": {"splits": ["viewpoint"]},
    "muct_features": {"splits": ["viewpoint"], "methods": ["grm-feature"]},
    "muct_plus": {"methods": ["grm-plus"]},
    "muct_open": {"methods": ["grm-plus"]},
    "muct_rivals": {"splits": ["viewpoint"]},
    "muct_trained": {"splits": ["viewpoint"]},
    "yaleb_protocol3": {},
    "yaleb_protocol3_swapped": {},
    "yaleb_protocol4": {"methods": ["csq"], "splits": ["subset4"]},
    "yaleb_single_gallery": {"methods": ["grm-plus"], "splits": ["subset5"]},
    "yaleb_separability": {"sweep.size": ["42x48"]},
    "pie_protocol2": {"methods": ["csq"]},
    "pie_separability": {"sweep.size": ["8x8"]},
    "pie_karcher": {"sweep.k": [1]},
    "pie_metrics": {"sweep.truncate": [3]},
    "eth80": {"methods": ["chordal", "projection-ridge", "set-plus"]},
    "virus": {"methods": ["set-plus"]},
    "stills_gt": {},
    "stills_yale": {},
    "stills_umist_sets": {},
    "ucr_acsf1": {},
    "ucr_osuleaf": {},
    "objects_aerial": {},
}


def stored_names() -> list[str]:
    return sorted(record.parent.name for record in STORED.glob("[!.]*/run.json"))


def changed_hits(fresh: Result, stored: Result) -> list[str]:
    """Describe each method and split whose right answers differ by more than rounding explains."""
    differences = []
    for split, new in fresh.hits.groupby("split", sort=False):
        old = stored.hits[stored.hits["split"] == split]
        if new["label"].tolist() != old["label"].tolist():
            differences.append(f"{split}: the probes differ")
            continue
        for column in new.columns[new.columns.str.startswith(HIT)]:
            if column not in old:
                differences.append(f"{column.removeprefix(HIT)}, {split}: it is not stored")
                continue
            changed = int((new[column].to_numpy() != old[column].to_numpy()).sum())
            if changed > max(TOLERATED_PROBES, TOLERATED_SHARE * len(new)):
                differences.append(
                    f"{column.removeprefix(HIT)}, {split}: {changed} of {len(new)} probes changed, "
                    f"and {new[column].sum()} are right where {old[column].sum()} were"
                )
    return differences


def renew(fresh: Path, stored: Path) -> None:
    """Replace a stored result by those files of a fresh one that git does not ignore.

    Tables by class ship only if they have few enough classes to read, and are not of a sweep.
    """
    shutil.rmtree(stored, ignore_errors=True)
    shutil.copytree(fresh, stored)
    record = Result(stored).record
    if len(record.classes) > LABELLED or record.config.sweep:
        shutil.rmtree(stored / "confusion")
        (stored / "classes.csv").unlink()
    subprocess.run(["git", "clean", "-fdXq", "."], cwd=stored, check=True)


def largest_change(fresh: Result, stored: Result) -> float:
    """Return the largest difference between the two results' rates, in points."""
    both = pd.merge(fresh.summary, stored.summary, on="file")
    return float((both["rank1_x"] - both["rank1_y"]).abs().max())


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--renew", action="store_true")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", type=Path, default=STORED / ".fresh")
    options = parser.parse_args()
    whole_in_ci = {name for name, overrides in RERUN_BY_CI.items() if not overrides}
    names = options.names or [n for n in stored_names() if options.all or n not in whole_in_ci]

    failures = 0
    for name in names:
        start = time.perf_counter()
        graslab.run(name, out=options.out, jobs=options.jobs)
        fresh, stored = Result(options.out / name), Result(STORED / name)
        report = f"{name} ({time.perf_counter() - start:.0f} s)"
        differences = ["it has no stored hits"]
        if (stored.folder / "hits.csv").exists():
            report += f": rates differ by at most {largest_change(fresh, stored):.2f} points"
            differences = changed_hits(fresh, stored)
        print("\n  ".join([report, *differences]), flush=True)
        if options.renew:
            renew(fresh.folder, stored.folder)
        else:
            failures += bool(differences)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
