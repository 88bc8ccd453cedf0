"""Opening the models that earlier releases saved."""

from typing import Any

import numpy as np

from graslab.arrays import Arrays
from graslab.inputs.groups import PERSON, TAKE
from graslab.methods import saved_samples
from graslab.steps.classify.ridge import PENALTIES
from graslab.steps.factors import Factor, geometry_of

# The values with which later parameters do what release 0.2.0 did, by step.
AS_IN_FORMAT_1 = {
    "cdl": {"unit_length": False},
    "pixels": {"short": "loop"},
    "network": {"readout": "hidden"},
}
DESCRIBING_STEPS = {"views", "motion", "snippets", "summaries"}
EMBEDDINGS_OF_ARRAYS = {"members", "covariance", "ordered-set", "tangents"}
MIRROR_PHRASE = ", with its mirror image"


def to_format_4(header: dict[str, Any], arrays: Arrays) -> None:
    """Bring the header and the arrays of any earlier format up to date, in place."""
    if header["format"] == 1:
        from_format_1(header, arrays)
    given, count = header.pop("unadapted", []), len(header["names"])
    header["options"] = {"": given or header["steps"]}
    header["finds_copies"] = header["finds_runs"] = header["form"].get("is_own", False)
    header |= _selection(header["steps"][-1], header.pop("choice"))
    if "primal inverse" in header["fitted"]:  # of format 2; the same weights follow from the points
        header["fitted"] = None

    # Groups that people made are made again, as new samples may change who joins whom. So are
    # neighbours, if the values that showed them are still there.
    groups, people = arrays["groups"], header.pop("people", None) or [[]] * count
    is_shared = np.bincount(groups)[groups] > 1
    is_found_again = header.pop("has_neighbours", False) and given
    header["origins"] = [
        [(PERSON, name) for name in who]
        or [(TAKE, f"#{group}")] * int(shared and not is_found_again)
        for who, group, shared in zip(people, groups, is_shared, strict=True)
    ]
    if "landmarks" in arrays:
        arrays["groups"] = groups[arrays["landmarks"]]
    if given:
        _place_values(header["form"], arrays, count)


def add_timeline(
    header: dict[str, Any],
    arrays: Arrays,
    its_header: dict[str, Any],
    its_arrays: Arrays,
    prefix: str,
) -> None:
    """Merge the migrated method for timelines, whose values then follow the model's own."""
    own_values, its_values = saved_samples.unpacked(arrays), saved_samples.unpacked(its_arrays)
    arrays |= saved_samples.packed([*own_values, *its_values])
    if "places" in its_arrays:
        its_arrays["places"][:, 0] += len(own_values)
    header["timeline"] = its_header
    arrays |= {prefix + name: array for name, array in its_arrays.items()}


def _selection(classifier: dict[str, Any], choice: dict[str, Any]) -> dict[str, Any]:
    """Formats 2 and 3 kept the selected penalty, an ensemble and landmarks in one `choice`."""

    def representations(own: dict[str, Any]) -> list[Any]:
        return [own.get("descriptions", []), own.get("weights", []), own.get("mirrored", False)]

    step, parameters = classifier["step"], dict(classifier["parameters"])
    if choice.get("ridge"):
        parameters["ridge"] = choice["ridge"]
    if parts := choice.get("parts"):
        usual = parameters["ridge"] or PENALTIES[0]
        members = [[share, representations(own), own["ridge"] or usual] for share, own in parts]
        step, parameters["members"] = "ensemble", members
    if choice.get("landmarks"):
        step, parameters["count"] = "nystroem", choice["landmarks"]
    return {
        "classifier": classifier | {"step": step, "parameters": parameters},
        "representations": representations(choice),
    }


def _place_values(form: dict[str, Any], arrays: Arrays, count: int) -> None:
    """Each sample had an array of its own, and a series was at the gallery's rate already."""
    if "samples" not in arrays:  # format 2
        arrays |= saved_samples.packed([arrays.pop(f"sample-{k}") for k in range(count)])
    arrays["places"] = np.column_stack([np.arange(count), np.zeros((count, 4), int)])
    if form["kind"] == "series" and (form.get("pace") or form.get("seconds")):
        sampling_interval = form.get("pace") or form["seconds"] / max(1, form["length"] - 1)
        seconds = (arrays["sample-shapes"][:, 0] - 1) * (
            sampling_interval if form.get("seconds") else np.nan
        )
        arrays["clocks"] = np.column_stack(
            [np.full(count, sampling_interval), seconds, np.zeros(count)]
        )


def from_format_1(header: dict[str, Any], arrays: Arrays) -> None:
    """Bring a header up to format 2, in place.

    Format 1 wrote a factor as "box:mirrored flow", and a choice as the phrase that tables print.
    Only `ridge` chose. Every other classifier used all descriptions, as the empty choice does.
    """
    own_steps = {step["step"] for step in header["steps"] if not step["plugin"]}
    for step in header["steps"]:
        step["parameters"] = AS_IN_FORMAT_1.get(step["step"], {}) | step["parameters"]
    for k, name in enumerate(header["factors"]):
        description, is_mirrored = "", False
        if own_steps & DESCRIBING_STEPS:
            is_mirrored = "mirrored " in name
            description, _, name = name.replace("mirrored ", "").rpartition(":")
        axes = arrays[f"shapes-{k}"].shape[1]
        geometry = "arrays" if own_steps & EMBEDDINGS_OF_ARRAYS else geometry_of(axes)
        header["factors"][k] = Factor(name, description.replace(":", "/"), geometry, is_mirrored)
    for step in header["steps"]:  # its descriptions by default were fewer
        if step["step"] == "summaries" and not step["parameters"].get("descriptions"):
            names = (factor.description.rpartition("/")[2] for factor in header["factors"])
            step["parameters"]["descriptions"] = list(dict.fromkeys(names))
    header["choice"] = {}
    if header["fitted"] == ["weights", "choice"]:
        header["fitted"], phrase = ["weights"], arrays["fitted-1"].item()
        descriptions = phrase.removesuffix(MIRROR_PHRASE).replace(":", "/").split(" + ")
        header["choice"] = {"descriptions": descriptions, "mirrored": MIRROR_PHRASE in phrase}
