"""The default for clips, against a linear probe and `gpm-plus`. It needs graslab[deep]."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from scripts.benchmarks.process import run

# The probe sees whole frames, as a central crop would cut off the sides of a video.
METHODS = "methods=[network-plus, gpm-plus, {probe: {method: linear-probe, central: null}}]"
HELD_OUT = {"kth_small_schuldt": ["--set", "splits=[s1234]"], "msr_depth": []}


def development(data: Path, scratch: Path) -> Iterator[str]:
    """Compare the methods on two of the data sets on which the settings were fixed."""
    lung = _config_of(data / "lung/manifest.csv", scratch)
    yield from _compared({lung: [], "weizmann": []}, data, scratch)


def held_out(data: Path, scratch: Path) -> Iterator[str]:
    """Compare them on two shipped configs, and on each `held_out_clips/*/manifest.csv`."""
    manifests = sorted(data.glob("held_out_clips/*/manifest.csv"))
    configs = {_config_of(manifest, scratch): [] for manifest in manifests}
    yield from _compared(configs | HELD_OUT, data, scratch)


def _config_of(manifest: Path, scratch: Path) -> str:
    """Write a config that leaves out each of a manifest's people, or else each recording."""
    unit = "person" if "person" in pd.read_csv(manifest) else "recording"
    config = scratch / f"{manifest.parent.name}.yaml"
    protocol = f"{{dataset: manifest, path: {manifest}, leave_out: {unit}}}"
    config.write_text(f"protocol: {protocol}\nmethods: [gpm-plus]\n")
    return str(config)


def _compared(configs: dict[str, list[str]], data: Path, scratch: Path) -> Iterator[str]:
    rates = {}
    for config, options in configs.items():
        name = Path(config).stem
        run(scratch, data, config, "--set", METHODS, *options)
        summary = pd.read_csv(scratch / "results" / name / "summary.csv", index_col="method")
        paired = pd.read_csv(scratch / "results" / name / "paired.csv")
        rates[name] = summary["rank1"]
        listed = ", ".join(f"{method} {rate:.1f}" for method, rate in rates[name].items())
        yield f"{name}, {summary['n'].iloc[0]} probes: {listed}"
        yield from paired.to_string(index=False).splitlines()
    errors = 100 - pd.DataFrame(rates).mean(axis=1)
    for method, error in errors.items():
        share = errors["network-plus"] / error
        yield f"{method}: a mean of {100 - error:.1f}; network-plus makes {share:.2f} of its errors"
