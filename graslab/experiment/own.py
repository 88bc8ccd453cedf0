"""A user's own samples: a first config for them, and ranking a gallery for unlabelled ones."""

import json
import os
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from graslab.datasets import catalogue
from graslab.datasets.files import IMAGES, VIDEOS, find, suffix
from graslab.datasets.manifests import index as manifest
from graslab.datasets.samples import EYES, Kind
from graslab.errors import UserError
from graslab.evaluation.trials import Design, Trial, design, select, units
from graslab.experiment import config as configs
from graslab.experiment import documents, pictures, shipped
from graslab.experiment.cache import Cache
from graslab.experiment.engine import Engine
from graslab.experiment.study import Study, bind, load_tables
from graslab.experiment.tasks import Pipeline
from graslab.methods.registry import lookup

METHODS = {
    "image": ["grm-plus", "correlation"],
    "set": ["chordal", "msm", "projection-ridge"],
    "clip": ["gpm-plus", "gpm"],
}
SHEETS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")


def first_config(source: Path, folder: Path, kind: Kind | None = None) -> str:
    """The text of a config, to be saved in `folder`, for a folder of classes or a manifest."""
    if not source.exists():
        raise UserError(f"{source}: no such folder or manifest.")
    if (source / "manifest.csv").is_file():
        source /= "manifest.csv"
    dataset = "folder" if source.is_dir() else "manifest"
    samples = catalogue.load_own(dataset, source, kind).samples
    kind = "set" if "set" in samples else samples["kind"].iloc[0]
    count = samples.groupby(["label", "set" if kind == "set" else "sample"]).ngroups
    path = Path(os.path.relpath(source.resolve(), folder.resolve())).as_posix()
    lines = [
        f"# {count} {kind}s in {samples['label'].nunique()} classes.",
        "protocol:",
        f"  dataset: {dataset}",
        f"  path: {json.dumps(path, ensure_ascii=False)}  # relative to this file",
    ]
    if dataset == "folder":
        lines.append(f"  kind: {kind}  # image, set (a folder of images) or clip (video or frames)")
    lines += _split_lines(source, samples)
    lines.append(f"methods: [{', '.join(METHODS[str(kind)])}]  # see docs/methods.md")
    if kind == "clip":
        align = "boxes" if "boxes" in samples else "auto"
        lines += [
            "parameters:",
            f"  align: {align}  # auto follows the actor; none keeps whole frames",
        ]
    return "\n".join(lines) + "\n"


def _split_lines(source: Path, samples: pd.DataFrame) -> list[str]:
    names = list(samples["split"].unique()) if "split" in samples else []
    if len(names) < 2:
        left_out = "person" if "person" in samples else "sample"
        return [f"  leave_out: {left_out}  # a probe meets every {left_out} but its own"]
    if not (gallery := [name for name in ("gallery", "train", "training") if name in names]):
        raise UserError(f"{source}: no split is named 'gallery'; found {', '.join(names)}.")
    lines = [f"  gallery: {{split: {gallery[0]}}}", "  splits_by: split  # the others are probes"]
    return lines + [f"  train: {{where: {{split: {name}}}}}" for name in gallery[1:2]]


def load(source: Path, method: str | None, overrides: Sequence[str]) -> configs.Config:
    """A config, or what `init` would write for a folder or manifest, with just one method."""
    if source.is_dir() or source.suffix.lower() in SHEETS:
        document = documents.parse(first_config(source, Path()), str(source))
        name, folder = source.name, Path()
    else:
        path = shipped.locate("configs", source)
        document, name, folder = documents.read(path), path.stem, path.parent
    names = [v.name for v in configs.build(name, deepcopy(document), folder).variants]
    if method and method not in names:  # it takes those of the config's parameters that it has
        fields = lookup(method).model_fields
        kept = {k: v for k, v in document.content.get("parameters", {}).items() if k in fields}
        document.content |= {"methods": [method], "parameters": kept, "sweep": {}}
    config = configs.build(name, document, folder, overrides)
    return replace(config, variants=[v for v in config.variants if method in (None, v.name)][:1])


def enquiry(config: configs.Config, queries: Sequence[Path], data: Path) -> Study:
    """One trial: the whole gallery of the config's first split, against the queries."""
    tables = load_tables(config, data)
    protocol, known = config.protocol, tables[config.protocol.dataset]
    split = protocol.split(next(iter(protocol.splits), ""))
    sets = split.sets or ("set" if "set" in known else None)
    if not (gallery := units(select(known, split.gallery), sets, None)):
        raise UserError(f"{config.name}: the gallery is empty.")
    kind = "set" if sets else known["kind"].iloc[0]
    train: tuple[int, ...] = ()
    if split.train:
        train = tuple(
            select(tables[split.train.dataset or protocol.dataset], split.train.where).index
        )
    asked = pd.concat([_queries(path, kind, known) for path in queries], ignore_index=True)
    asked.index += sum(map(len, tables.values()))
    asked = asked.assign(
        label="", sample=asked["path"].map(str), path=asked["path"].map(Path.absolute)
    )
    asked = asked.drop_duplicates("sample")
    trial = Trial("query", 0, train, gallery, units(asked, "set" if sets else None, None))
    return bind(config, Design([trial], kind, {}, {}), tables | {"queries": asked})


def _queries(path: Path, kind: str, known: pd.DataFrame) -> pd.DataFrame:
    if path.suffix.lower() in SHEETS:
        asked = manifest(path, labelled=False)
    else:
        files = find(path, IMAGES | VIDEOS) if path.is_dir() else [path]
        if not files or not path.exists():
            raise UserError(f"{path}: no such file, or a folder without images or videos.")
        if kind == "clip" and path.is_dir():
            files = list(dict.fromkeys(p.parent if suffix(p) in IMAGES else p for p in files))
        kinds = ["clip" if p.is_dir() or suffix(p) in VIDEOS else "image" for p in files]
        asked = pd.DataFrame({"path": files, "kind": kinds})
    if "set" not in asked:
        asked["set"] = [str(p.parent if path.is_dir() else path) for p in asked["path"]]
    if set(asked["kind"]) != {known["kind"].iloc[0]}:
        raise UserError(f"{path}: the gallery holds {kind}s, so the queries must be {kind}s too.")
    eyes = [table.reindex(columns=EYES).notna().any(axis=None) for table in (known, asked)]
    if eyes[0] and not eyes[1]:
        raise UserError(
            f"{path}: the gallery's faces are registered by their eyes, so a query needs them "
            f"too. List the queries in a CSV file with the columns path,{','.join(EYES)}."
        )
    if "landmarks" in known and not eyes[1]:  # cropped as the gallery is
        asked["landmarks"] = [known["landmarks"].iloc[0]] * len(asked)
    return asked


def identify(study: Study, engine: Engine, top: int) -> pd.DataFrame:
    """For each query, the nearest sample of each of its `top` nearest classes."""
    (trial,), (variant,) = study.trials, study.config.variants
    (job,) = engine.distances(study)
    engine.cache.prune()
    rows = []
    for probe, distances in zip(trial.probes, job.distances(variant, trial), strict=True):
        nearest: dict[str, int] = {}
        for k in np.argsort(distances, kind="stable"):
            nearest.setdefault(trial.gallery[k].label, k)
        rows += [
            (probe.name, rank, label, round(distances[k], 6), trial.gallery[k].name)
            for rank, (label, k) in enumerate(list(nearest.items())[:top], 1)
        ]
    return pd.DataFrame(rows, columns=["query", "rank", "label", "distance", "match"])


def picture(config: configs.Config, name: str | None, data: Path, cache: Cache) -> bytes:
    """What the method sees of the sample whose name holds this text, or else of the first probe."""
    tables = load_tables(config, data)
    plan = design(config.protocol, tables, config.seed)
    text = (name or "").replace("\\", "/")
    found = [
        (trial, unit)
        for trial in plan.trials
        for unit in (*trial.probes, *trial.gallery)
        if text in unit.name or text.endswith(f"/{unit.name}")
    ]
    if not found:
        example = plan.trials[0].probes[0].name
        raise UserError(f"{config.name} has no sample named '{name}'. Names look like {example}.")
    trial, unit = max(found, key=lambda pair: pair[1].name == text)
    alone = replace(plan, trials=[replace(trial, gallery=(), probes=(unit,))])
    study, method = bind(config, alone, tables), config.variants[0].method
    pipeline = Pipeline(cache, method, study.training(study.trials[0].train))
    return pictures.views(pipeline, method, unit.name, study.item(unit))
