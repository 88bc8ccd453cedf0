"""Migrating the models that earlier releases saved to the current format."""

from typing import Any

import numpy as np

from graslab.arrays import Arrays
from graslab.inputs.groups import PERSON, TAKE
from graslab.methods import saved_samples
from graslab.steps.classify.ridge import PENALTIES
from graslab.steps.factors import Factor, geometry_of

# For parameters that were added after release 0.2.0, the values that reproduce it, by step.
FORMAT_1_PARAMETERS = {
    "cdl": {"unit_length": False},
    "pixels": {"short": "loop"},
    "network": {"readout": "hidden"},
}
# Likewise for those that were added after release 0.4.0.
FORMAT_3_PARAMETERS = {"tangents": {"mask_regions": False}, "bundle": {"mask_regions": False}}
STEPS_WITH_REPRESENTATIONS = {"views", "motion", "snippets", "summaries"}
EMBEDDINGS_OF_ARRAYS = {"members", "covariance", "ordered-set", "tangents"}
MIRROR_PHRASE = ", with its mirror image"


def to_format_4(header: dict[str, Any], arrays: Arrays) -> None:
    """Bring the header and the arrays of any earlier format up to date, in place."""
    if header["format"] == 1:
        from_format_1(header, arrays)
    unfitted_steps = header.pop("unadapted", [])  # present if samples were stored as values
    for step in (*header["steps"], *unfitted_steps):
        step["parameters"] = FORMAT_3_PARAMETERS.get(step["step"], {}) | step["parameters"]
    count = len(header["names"])
    header["options"] = {"": unfitted_steps or header["steps"]}
    header["finds_copies"] = header["finds_runs"] = header["form"].get("is_own", False)
    header |= _selection(header["steps"][-1], header.pop("choice"))
    if "primal inverse" in header["fitted"]:  # format 2; refitting gives the same weights
        header["fitted"] = None

    # Groups by person are rebuilt at each fit, as new samples may change which samples are joined.
    # So are groups of similar successive samples, if the values that showed them were stored.
    groups = arrays["groups"]
    people = header.pop("people", None) or [[]] * count
    is_shared = np.bincount(groups)[groups] > 1
    is_found_again = header.pop("has_neighbours", False) and unfitted_steps
    origins = []
    for names, group, shared in zip(people, groups, is_shared, strict=True):
        if names:
            origins.append([(PERSON, name) for name in names])
        elif shared and not is_found_again:
            origins.append([(TAKE, f"#{group}")])
        else:
            origins.append([])
    header["origins"] = origins
    if "landmarks" in arrays:
        arrays["groups"] = groups[arrays["landmarks"]]
    if unfitted_steps:
        _place_values(header["form"], arrays, count)


def add_timeline(
    header: dict[str, Any],
    arrays: Arrays,
    timeline_header: dict[str, Any],
    timeline_arrays: Arrays,
    prefix: str,
) -> None:
    """Merge a migrated method for timelines into a model's header and arrays, in place.

    Its sample values are packed after the model's own, and its arrays' names get the prefix.
    """
    own_values = saved_samples.unpacked(arrays)
    timeline_values = saved_samples.unpacked(timeline_arrays)
    arrays |= saved_samples.packed([*own_values, *timeline_values])
    if "places" in timeline_arrays:
        timeline_arrays["places"][:, 0] += len(own_values)
    header["timeline"] = timeline_header
    arrays |= {prefix + name: array for name, array in timeline_arrays.items()}


def _selection(classifier: dict[str, Any], choice: dict[str, Any]) -> dict[str, Any]:
    """Convert an old header's `choice` into the `classifier` and `representations` of format 4.

    Formats 2 and 3 kept the selected penalty, any ensemble and the landmarks in that one entry.
    """

    def representations(own: dict[str, Any]) -> list[Any]:
        return [own.get("descriptions", []), own.get("weights", []), own.get("mirrored", False)]

    step = classifier["step"]
    parameters = dict(classifier["parameters"])
    if choice.get("ridge"):
        parameters["ridge"] = choice["ridge"]
    if parts := choice.get("parts"):
        usual = parameters["ridge"] or PENALTIES[0]
        members = [[share, representations(own), own["ridge"] or usual] for share, own in parts]
        step = "ensemble"
        parameters["members"] = members
    if choice.get("landmarks"):
        step = "nystroem"
        parameters["count"] = choice["landmarks"]
    return {
        "classifier": classifier | {"step": step, "parameters": parameters},
        "representations": representations(choice),
    }


def _place_values(form: dict[str, Any], arrays: Arrays, count: int) -> None:
    """Add the `places` and `clocks` arrays that format 4 needs for stored values, in place.

    In earlier formats each sample had an array of its own, and a series was already resampled to
    the gallery's rate.
    """
    if "samples" not in arrays:  # format 2
        arrays |= saved_samples.packed([arrays.pop(f"sample-{k}") for k in range(count)])
    arrays["places"] = np.column_stack([np.arange(count), np.zeros((count, 4), int)])
    if form["kind"] == "series" and (form.get("pace") or form.get("seconds")):
        sampling_interval = form.get("pace") or form["seconds"] / max(1, form["length"] - 1)
        seconds_per_step = sampling_interval if form.get("seconds") else np.nan
        seconds = (arrays["sample-shapes"][:, 0] - 1) * seconds_per_step
        arrays["clocks"] = np.column_stack(
            [np.full(count, sampling_interval), seconds, np.zeros(count)]
        )


def from_format_1(header: dict[str, Any], arrays: Arrays) -> None:
    """Bring a header from format 1 up to format 2, in place.

    Format 1 had as text what format 2 has as fields: the key of each embedded array, such as
    "box:mirrored flow", and the representations that were selected, such as "whole + box".
    Only `ridge` selected any. Every other classifier used all representations,
    which an empty `choice` stands for.
    """
    own_steps = {step["step"] for step in header["steps"] if not step["plugin"]}
    for step in header["steps"]:
        step["parameters"] = FORMAT_1_PARAMETERS.get(step["step"], {}) | step["parameters"]
    for k, name in enumerate(header["factors"]):
        description = ""
        is_mirrored = False
        if own_steps & STEPS_WITH_REPRESENTATIONS:
            is_mirrored = "mirrored " in name
            description, _, name = name.replace("mirrored ", "").rpartition(":")
        axes = arrays[f"shapes-{k}"].shape[1]
        geometry = "arrays" if own_steps & EMBEDDINGS_OF_ARRAYS else geometry_of(axes)
        header["factors"][k] = Factor(name, description.replace(":", "/"), geometry, is_mirrored)
    for step in header["steps"]:  # `summaries` had fewer representations by default
        if step["step"] == "summaries" and not step["parameters"].get("descriptions"):
            names = (factor.description.rpartition("/")[2] for factor in header["factors"])
            step["parameters"]["descriptions"] = list(dict.fromkeys(names))
    header["choice"] = {}
    if header["fitted"] == ["weights", "choice"]:
        header["fitted"] = ["weights"]
        phrase = arrays["fitted-1"].item()
        descriptions = phrase.removesuffix(MIRROR_PHRASE).replace(":", "/").split(" + ")
        header["choice"] = {"descriptions": descriptions, "mirrored": MIRROR_PHRASE in phrase}
