"""Every experiment of the two papers whose data is there."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from graslab.compute.engine import Engine
from graslab.compute.study import prepare
from graslab.config.loading import Config
from graslab.datasets.catalogue import DATASETS, load, survey
from graslab.errors import UserError
from graslab.evaluation.selection import select
from graslab.report import claims
from graslab.report.printout import Printout
from graslab.results.writing import write_speed
from graslab.workflows import running, timing

LEAST_SHARE = 0.95  # of a data set's samples; a smaller part decides nothing
MINUTE, HOUR = 60, 3600


@dataclass
class Agenda:
    ready: list[Config] = field(default_factory=list)  # the papers' own methods come first
    lacking: dict[str, str] = field(default_factory=dict)  # by data set, what is wrong


def agenda(data: Path, synthetic: bool = False) -> Agenda:
    @cache
    def fault(name: str) -> str:
        found, full = survey(name, data), DATASETS[name].samples
        if found.state == "partial" and found.samples < LEAST_SHARE * full:
            return f"{found.samples} of {full} samples"
        return "" if found.state in ("complete", "partial") else found.state

    found = Agenda()
    for config in map(claims.shipped_config, claims.experiments()):
        faults = {name: fault(name) for name in config.datasets() if not synthetic and fault(name)}
        if not synthetic and not faults and _lacks_training_list(config, data):
            faults = {config.protocol.dataset: f"no training list, which only {config.name} needs"}
        found.lacking |= faults
        found.ready += [] if faults else [config]
    return found


def _lacks_training_list(config: Config, data: Path) -> bool:
    """FERET's comes apart from its images."""
    protocol = config.protocol
    if not protocol.train or "split" not in protocol.train.where:
        return False
    return select(load(protocol.dataset, data).table, protocol.train.where).empty


def forecast(configs: list[Config], workers: int, synthetic: bool = False) -> Printout:
    """What will run, and by when each part should be done."""
    names = [", ".join(dict.fromkeys(v.name for v in config.variants)) for config in configs]
    rows = [[config.name, methods] for config, methods in zip(configs, names, strict=True)]
    if synthetic:
        title = f"{len(configs)} experiments will run on synthetic data, in a few minutes"
        return Printout(title, ["config", "methods"], rows)
    total = 0.0
    for row, config in zip(rows, configs, strict=True):
        seconds = claims.experiments()[config.name] / workers
        total += seconds
        row += [_duration(seconds), _duration(total)]
    title = (
        f"{len(configs)} experiments will run, in about {_duration(total)} with {workers} "
        f"worker{'s' * (workers > 1)}"
    )
    notes = [
        "The times are from our machine; yours may differ by a factor of two or three. Whatever "
        "is stored already takes none.",
        "After Ctrl-C, the same command resumes. 'graslab table claims' works meanwhile.",
    ]
    return Printout(title, ["config", "methods", "takes", "done after"], rows, notes)


def _duration(seconds: float) -> str:
    if seconds < 1.5 * MINUTE:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / MINUTE:.0f} min" if seconds < 1.5 * HOUR else f"{seconds / HOUR:.1f} h"


def try_to_run(config: Config, data: Path, out: Path, engine: Engine, synthetic: bool) -> str:
    """Run a config, and time it if a claim of speed names it.

    Returns what went wrong, if anything, so that one failure does not stop the others.
    """
    timed = [
        claim
        for claim in claims.catalogue().claims
        for place in (*claim.own_places, *claim.stand_in_places)
        if claim.is_timed and place.config == config.name
    ]
    try:
        study = prepare(config, data)
        result = running.run(study, out, engine, synthetic)
        if timed and not result.speed:
            timings = {c.method[0]: timing.measure(c, study, engine.cache) for c in timed}
            write_speed(result, timings)
    except UserError as error:
        return str(error)
    return ""
