"""Planning the reproduction of the two papers: which experiments can run, and for how long."""

from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from pathlib import Path

from graslab.config.loading import Config
from graslab.datasets.catalogue import DATASETS, load, survey
from graslab.evaluation.selection import select
from graslab.report import claims
from graslab.report.printout import Printout

LEAST_SHARE = 0.95  # of a data set's samples; a smaller part decides nothing
MINUTE, HOUR = 60, 3600


@dataclass
class Agenda:
    """A plan of which published experiments to reproduce or defer, and of the missing data."""

    ready: list[Config] = field(default_factory=list)  # the main tables come first
    deferred: list[Config] = field(default_factory=list)  # they could run too, on request
    lacking: dict[str, str] = field(default_factory=dict)  # by data set, what is wrong


def agenda(data: Path, synthetic: bool = False, everything: bool = False) -> Agenda:
    """Plan which of Lui's and Chang's experiments to run, given the data sets under `data`.

    Only the main experiments are to run and the rest are deferred, unless `everything` is true.
    """

    @cache
    def fault(name: str) -> str:
        found = survey(name, data)
        full = DATASETS[name].samples
        if found.state == "partial" and found.samples < LEAST_SHARE * full:
            return f"{found.samples} of {full} samples"
        return "" if found.state in ("complete", "partial") else found.state

    found = Agenda()
    for config in map(claims.shipped_config, claims.experiments()):
        needed = list(config.datasets())
        if config.name.endswith("_hand"):
            needed.append("kth_windows")
        faults = {name: fault(name) for name in needed if not synthetic and fault(name)}
        if not synthetic and not faults and _lacks_training_list(config, data):
            faults = {config.protocol.dataset: f"no training list, which only {config.name} needs"}
        if everything or config.name in claims.stages()["main"]:
            found.lacking |= faults
            if not faults:
                found.ready.append(config)
        elif not faults:
            found.deferred.append(config)
    return found


def _lacks_training_list(config: Config, data: Path) -> bool:
    """Tell whether a config trains on a named split that this copy of the data lacks.

    FERET's training list is distributed separately from its images.
    """
    protocol = config.protocol
    if not protocol.train or "split" not in protocol.train.where:
        return False
    return select(load(protocol.dataset, data).table, protocol.train.where).empty


def forecast(agenda: Agenda, workers: int, synthetic: bool = False) -> Printout:
    """Tabulate the experiments that will run and, on real data, when each should be done."""
    configs = agenda.ready
    rows = []
    for config in configs:
        methods = dict.fromkeys(variant.name for variant in config.variants)
        rows.append([config.name, ", ".join(methods)])
    if synthetic:
        title = f"{len(configs)} experiments will run on synthetic data, in a few minutes"
        return Printout(title, ["config", "methods"], rows)
    durations = [claims.experiments()[config.name] / workers for config in configs]
    for row, seconds, total in zip(rows, durations, accumulate(durations), strict=True):
        row += [_duration(seconds), _duration(total)]
    plural = "s" if workers > 1 else ""
    title = (
        f"{len(configs)} experiments will run, in about {_duration(sum(durations))} with {workers} "
        f"worker{plural}"
    )
    notes = [
        "The times are from our machine; yours may differ by a factor of two or three. "
        "Experiments that are already stored are skipped.",
        "You can stop with Ctrl-C, and resume by running the same command. 'graslab table "
        "claims' shows the verdicts so far.",
    ]
    return Printout(title, ["config", "methods", "takes", "done after"], rows, notes)


def the_rest(deferred: list[Config], workers: int) -> str:
    """Say in a sentence how many more experiments `--all` would run, and how long they take."""
    seconds = sum(claims.experiments()[config.name] for config in deferred) / workers
    return f"With --all, {len(deferred)} more experiments would run, in about {_duration(seconds)}."


def _duration(seconds: float) -> str:
    if seconds < 1.5 * MINUTE:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / MINUTE:.0f} min" if seconds < 1.5 * HOUR else f"{seconds / HOUR:.1f} h"
