"""graslab's main commands as Python functions."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graslab import limits
from graslab.compute.cache import Cache
from graslab.compute.engine import start
from graslab.compute.study import prepare
from graslab.config import loading
from graslab.errors import UserError
from graslab.evaluation.trials import Trial
from graslab.inputs.fingerprints import Fingerprint
from graslab.inputs.index import Index, index
from graslab.methods import Method, Model, Recipe
from graslab.methods.named import MethodLike, name_of
from graslab.methods.outside import ScikitLearn, is_estimator
from graslab.steps.decoded import Kind
from graslab.workflows import auditing, fitting, initialising
from graslab.workflows.running import run_all

Location = str | os.PathLike[str]


def run(
    config: Location,
    data: Location | None = None,
    out: Location = "results",
    *,
    methods: MethodLike | Iterable[MethodLike] | Mapping[str, MethodLike] | None = None,
    overrides: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    synthetic: bool = False,
    cache: Location | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Run a config as `graslab run` does, write its result folder, and return its summary.

    Args:
        config: The path of a config, or the name of a shipped one.
        data: The folder of the data sets. By default, it is `$GRASLAB_DATA`, or else `./data`.
        out: The folder in which the result's own folder is made.
        methods: Methods to run in place of the config's. Each is a name, a recipe, a `Method`
            class or instance, a scikit-learn estimator, or the path of a CSV file of predictions.
            In a mapping, the keys name them in the tables.
        overrides: Changes to settings, as `--set` makes them, such as `{"size": "16x16"}`.
        jobs: The number of worker processes. By default, one per core, or none for a small job.
        synthetic: Whether to run on a tiny generated substitute for the data.
        cache: The cache folder. By default, it is `$GRASLAB_CACHE`, or else the user's own.
        scheduler: The address of a Dask cluster to run on.

    Returns:
        The table of `summary.csv`, which has a row for each method and split.

    Raises:
        graslab.errors.UserError: For a mistake in the config or the data.

    Examples:
        >>> import graslab
        >>> summary = graslab.run("eth80", synthetic=True, methods=["msm"], jobs=1)
        >>> summary["method"].tolist()
        ['msm']
    """
    changes = dict(overrides or {})
    extra: dict[str, MethodLike] = {}
    if methods is not None:
        changes["methods"] = [methods] if isinstance(methods, str) else methods
    if "methods" in changes:
        changes["methods"] = _by_name(changes["methods"], extra, keys_are_names=methods is not None)
    loaded = loading.load(
        Path(config), [_override_text(*change) for change in changes.items()], extra
    )
    with start(_cache(cache), jobs, scheduler) as engine:
        (result,) = run_all([loaded], _data_root(data), Path(out), synthetic, engine)
    return result.summary


def fit(
    gallery: Location | Iterable[Any],
    y: Any = None,
    method: MethodLike | None = None,
    *,
    groups: Any = None,
    add_to: Location | Model | None = None,
    kind: Kind | None = None,
    data: Location | None = None,
    overrides: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cache: Location | None = None,
) -> Model:
    """Fit a method to a gallery of labelled samples, as `graslab fit` does.

    Args:
        gallery: The path of a folder, a manifest, a whole data set or a config. It may also be the
            samples themselves, as one array, (samples, ...), as one DataFrame, or as a list of
            arrays, DataFrames or paths.
        y: The label of each sample, (samples,). A path holds its own labels, so after a path the
            second argument is the method.
        method: A name, a recipe, or a `Method`. By default, it is the config's first method, or
            the one that is recommended for these samples.
        groups: Who is in each sample, (samples,). The cross-validation that selects hyperparameters
            and calibrates probabilities then leaves out whole people, and not single samples.
        add_to: A model, or its file, to enrol the samples in. A file is saved again.
        kind: `image`, `set`, `clip`, `series` or `subspace`, where that cannot be guessed.
        data: The folder of the data sets. By default, it is `$GRASLAB_DATA`, or else `./data`.
        overrides: Changes to settings, as `--set` makes them, such as `{"size": "16x16"}`.
        jobs: The number of worker processes. By default, one per core, or none for a small job.
        cache: The cache folder. By default, it is `$GRASLAB_CACHE`, or else the user's own.

    Returns:
        A model, which can `predict` and `save`.

    Examples:
        >>> import graslab
        >>> sets = np.eye(3).reshape(3, 1, 3)  # three sets, each of one image of three pixels
        >>> model = graslab.fit(sets, ["x", "y", "z"], "chordal", kind="set", jobs=1)
        >>> model.classes
        ['x', 'y', 'z']
    """
    changes = [_override_text(*change) for change in (overrides or {}).items()]
    if add_to is not None and (method is not None or kind is not None):
        raise UserError("'method' and 'kind' cannot be changed when adding samples to a model.")
    if isinstance(gallery, str | os.PathLike):
        is_a_method = method is None and (isinstance(y, str) or _is_object(y))
        if groups is not None or not (y is None or is_a_method):
            raise UserError(
                f"{gallery} is a path, whose files give the labels and groups. Pass neither y nor "
                "groups."
            )
        gallery = Path(gallery)
        method = y if method is None else method
        y = None
    with ExitStack() as stack:
        engine = stack.enter_context(start(_cache(cache), jobs))
        if isinstance(add_to, str | os.PathLike):
            add_to = stack.enter_context(fitting.changing(Path(add_to), Path(add_to)))
        if add_to:
            fitting.add(add_to, gallery, changes, engine, y, groups)
            return add_to
        source: Path | Index
        if isinstance(gallery, Path):
            source = gallery
        else:
            options, changes = loading.reader_options_in(changes, kind)
            source = index(gallery, y, options, groups=groups)
        extra: dict[str, MethodLike] = {}
        (name,) = _by_name([method], extra, keys_are_names=False)
        config = initialising.single_method(source, name, changes, kind, extra)
        return fitting.fit(config, _data_root(data), engine)


def trials(
    config: Location,
    data: Location | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
) -> list[Trial]:
    """Return the samples and splits that `run` would use, for a method outside graslab.

    Args:
        config: The path of a config, or the name of a shipped one.
        data: The folder of the data sets. By default, it is `$GRASLAB_DATA`, or else `./data`.
        overrides: Changes to settings, as `--set` makes them, such as `{"size": "16x16"}`.

    Returns:
        A trial for each draw of each split. Its `gallery` and `probes` are samples, which have a
        `name`, a `label` and `load()`. Where a protocol leaves something out, `folds()` gives the
        galleries that the probes may be compared with. Samples that `run` would find to be
        dependent are kept apart here too, and a second split then lets them meet.

    Examples:
        >>> import graslab
        >>> np.savez("toy.npz", X=np.random.default_rng(0).random((6, 20, 2)), y=[0, 1] * 3)
        >>> protocol = "{dataset: file, path: toy.npz, kind: series, draw: {gallery: 2}}"
        >>> _ = Path("toy.yaml").write_text(f"protocol: {protocol}\\nmethods: [dtw]")
        >>> [(len(t.gallery), len(t.probes)) for t in graslab.trials("toy.yaml")]
        [(4, 2)]
    """
    loaded = loading.load(
        Path(config), [_override_text(*change) for change in (overrides or {}).items()]
    )
    study = prepare(loaded, _data_root(data))
    sources = {source for sample in auditing.samples_to_audit(study) for source in sample.sources}
    fingerprints = {source: Fingerprint.of(source.decode()) for source in sources}
    return auditing.audited(study, fingerprints).trials


def _cache(folder: Location | None) -> Cache:
    folder = folder or os.environ.get("GRASLAB_CACHE")
    cap_gb = float(os.environ.get("GRASLAB_CACHE_SIZE", limits.CACHE_GB))
    return Cache(Path(folder) if folder else None, cap_gb)


def _data_root(data: Location | None) -> Path:
    return Path(data or os.environ.get("GRASLAB_DATA") or "data")


def _by_name(methods: Any, extra: dict[str, MethodLike], keys_are_names: bool) -> Any:
    """Return the methods as a config would list them, with each object replaced by a name.

    The objects are added to `extra` under those names. With `keys_are_names`, an item `{name:
    text}` also gives a name to the method that the text names.
    """
    if isinstance(methods, str):
        return methods
    if isinstance(methods, Mapping):
        methods = [{name: method} for name, method in methods.items()]
    if _is_object(methods):
        methods = [methods]
    listed = []
    for item in methods:
        if _is_object(item):
            item = {_default_name(item): item}
        if isinstance(item, Mapping) and len(item) == 1:
            ((name, method),) = item.items()
            if _is_object(method) or (keys_are_names and isinstance(method, str)):
                if name in extra:
                    raise UserError(f"two methods are called '{name}'. Name them in a dict.")
                extra[name] = method
                item = name
        listed.append(item)
    return listed


def _is_object(method: Any) -> bool:
    """Tell whether a method is given as a Python object, and not as a config would give it."""
    return isinstance(method, Recipe | Method | type | Path) or is_estimator(method)


def _default_name(method: Any) -> str:
    """Make up a name for a method that is given as an object, from its file or its classes."""
    if isinstance(method, Path):
        return method.stem
    if isinstance(method, Recipe):
        if isinstance(method.classify, ScikitLearn) and is_estimator(method.classify.estimator):
            classifier = _default_name(method.classify.estimator)
        else:
            classifier = name_of(type(method.classify))
        return f"{name_of(type(method.embed))}-{classifier}"
    if is_estimator(method) and hasattr(method, "steps"):  # a pipeline
        return "-".join(_default_name(step) for _, step in method.steps if is_estimator(step))
    return name_of(method if isinstance(method, type) else type(method))


def _override_text(key: str, value: Any) -> str:
    """Write an override as the `KEY=VALUE` text that `--set` takes."""

    def plain(item: Any) -> Any:
        if isinstance(item, np.generic | np.ndarray):
            return item.tolist()
        if isinstance(item, range):
            return list(item)
        if isinstance(item, os.PathLike):
            return os.fspath(item)
        raise UserError(
            f"the override '{key}' holds {item!r}, but its value must be a number, text, a list "
            "or a dict."
        )

    text = value if isinstance(value, str) else json.dumps(value, default=plain, ensure_ascii=False)
    return f"{key}={text}"
