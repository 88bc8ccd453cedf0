"""Every experiment of the two papers whose data is there."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from graslab.compute.engine import Engine
from graslab.config import loading, shipped
from graslab.config.loading import Config
from graslab.datasets.catalogue import DATASETS, survey
from graslab.errors import UserError
from graslab.report import claims
from graslab.workflows.running import run_all

LEAST_SHARE = 0.95  # of a data set's samples; a smaller part decides nothing


@dataclass
class Agenda:
    ready: list[Config] = field(default_factory=list)
    lacking: dict[str, str] = field(default_factory=dict)  # by data set, what is wrong


def agenda(data: Path) -> Agenda:
    @cache
    def fault(name: str) -> str:
        found, full = survey(name, data), DATASETS[name].samples
        if found.state == "partial" and found.samples < LEAST_SHARE * full:
            return f"{found.samples} of {full} samples"
        return "" if found.state in ("complete", "partial") else found.state

    found = Agenda()
    for name in claims.experiments():
        config = loading.load(shipped.folder("configs") / f"{name}.yaml")
        faults = {dataset: fault(dataset) for dataset in config.datasets() if fault(dataset)}
        found.lacking |= faults
        found.ready += [] if faults else [config]
    return found


def try_to_run(config: Config, data: Path, out: Path, engine: Engine) -> str:
    """Returns what went wrong, if anything, so that one failure does not stop the others."""
    try:
        list(run_all([config], data, out, False, engine))
    except UserError as error:
        return str(error)
    return ""
