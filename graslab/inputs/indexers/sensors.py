"""Recordings that have a file for each sensor."""

import os
import re
from pathlib import Path

import pandas as pd

from graslab.errors import UserError, error_context, listing
from graslab.formats.array_files import holds_measurements, read_columns, side_by_side
from graslab.inputs.indexers import single_files
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.samples import UNUSABLE

SENSOR = re.compile(
    r"(?<![a-z])(acc|gyr|mag|baro|pressure|gravity|orientation|quat|imu|gps|e[emc]g|ppg)[a-z]*",
    re.IGNORECASE,
)


def joined(files: pd.DataFrame, inference: Inference) -> pd.DataFrame:
    """Join the files that agree in every field but `sensor` into one multichannel series each."""
    is_used = files["path"].map(holds_measurements)
    inference.leave_out_files("no sensor's measurements", list(files["_name"][~is_used]))
    files = files[is_used].assign(sensor=files["sensor"].str.lower())
    if inference.infers:
        single_files.infer_dialect(list(files["path"]), inference)
    inference.record(kind="series")
    samples = _by_sample(files)
    sensor_sets = pd.Series([frozenset(group["sensor"]) for group in samples])
    usual = sensor_sets.value_counts().index[0]
    complete = [group for group in samples if usual <= set(group["sensor"])]
    used: set[str] = set()
    for group in complete:
        used.update(group["_name"][group["sensor"].isin(usual)])
    reason = f"each sample must have exactly the sensors {', '.join(sorted(usual))}"
    inference.leave_out_files(reason, [name for name in files["_name"] if name not in used])

    # A sample is named by its folder, or where samples share one, by its first file.
    places = [Path(os.path.commonpath(list(group["path"]))) for group in complete]
    if len(set(places)) < len(places):
        places = [group["path"].iloc[0] for group in complete]
    options = inference.options
    rows, problems = [], []
    for place, group in zip(places, complete, strict=True):
        paths = dict(zip(group["sensor"], group["path"], strict=True))
        try:
            tables = {s: read_columns(paths[s], options.variable, options.dialect) for s in usual}
            with error_context(place):
                values = side_by_side(tables)
        except UserError as error:
            problems.append(str(error))
            continue
        fields = group.iloc[0].drop(["sensor", "_name"]).to_dict()
        rows.append(fields | {"path": place, "_title": str(place), "_values": values})
    if problems:
        raise listing(UNUSABLE, problems)
    return pd.DataFrame(rows).assign(kind="series")


def _by_sample(files: pd.DataFrame) -> list[pd.DataFrame]:
    """Group the files of different sensors that belong to one sample.

    Such files agree in every field of the path pattern but `{sensor}`. Their folders count too if
    the fields alone do not tell all the files apart.
    """
    keys = files.drop(columns=["path", "_name"])
    if keys.duplicated().any():
        keys["_folder"] = files["path"].map(lambda path: str(path.parent))
    is_ambiguous = keys.duplicated(keep=False)
    if is_ambiguous.any():
        headline = (
            "These files have the same fields. Add one that tells them apart, as {recording}:"
        )
        raise listing(headline, files["_name"][is_ambiguous])
    others = [keys[name] for name in keys if name != "sensor"]
    return [group for _, group in files.groupby(others, sort=False)]


def kept_together(table: pd.DataFrame, inference: Inference) -> pd.DataFrame:
    """Put files whose names differ only by a sensor's name into one recording, to avoid leakage."""
    recordings = table["path"].map(lambda path: f"{path.parent}/{SENSOR.sub('', path.stem)}")
    if not recordings.duplicated().any():
        return table
    inference.remarks.append(
        "Files whose names differ only by a sensor's name are never compared. To join them into "
        "one sample, put {recording} and {sensor} in the pattern."
    )
    return table.assign(_recording=pd.factorize(recordings)[0].astype(str))
